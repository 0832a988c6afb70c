//! One run of a Wasm or IR program: its inputs, its entry point and its results.

use anyhow::{Context, bail};
use inlab_emit::wasm::Grain;
use inlab_guest_ir::ir::{FuncId, Type};

use super::program::START;
use super::wasi::{Tree, Wasi};
use super::{Compiled, Program};
use crate::machine::{Process, Stop};
use crate::trace::{Detail, Trace};
use crate::{Metrics, Outcome, Run, Streams, did_you_mean};

/// The export that sets up a library before its first call.
const INITIALIZE: &str = "_initialize";

/// A run, with the calls that it makes of its program.
pub struct Invocation<'r> {
    run: &'r Run,
    program: &'r Program,
    pub tree: Tree,
    pub calls: Vec<(FuncId, Vec<u64>)>,
}

impl<'r> Invocation<'r> {
    pub fn new(run: &'r Run, program: &'r Program) -> anyhow::Result<Self> {
        Ok(Invocation { run, program, tree: Tree::new(run)?, calls: calls(run, program)? })
    }

    /// The host for this run.
    pub fn host(&self, streams: Streams) -> Wasi {
        Wasi::new(&self.program.module, self.run, self.tree.clone(), streams)
    }

    /// Calls the entry point and prints its results.
    pub fn call(&self, process: &mut dyn Process<Wasi>) -> Result<(), Stop> {
        let module = &self.program.module;
        for &(function, ref args) in &self.calls {
            let types = &module.signatures[module.functions[function].signature].results;
            let results = process.call(function, args)?;
            let text: String = types.iter().zip(results).map(|(&ty, bits)| show(ty, bits) + "\n").collect();
            let mut printed = Ok(());
            process.with(&mut |host, _| printed = host.files.print(&text));
            printed.context("cannot print the results")?;
        }
        Ok(())
    }

    /// Runs `compiled` on the run's target. If it `counts`, the trace has the costs; on `wasm`, the outcome then
    /// includes the counters' fuel.
    pub fn execute(
        &self,
        compiled: &Compiled,
        mut streams: Streams,
        detail: Detail,
        counts: Option<Grain>,
    ) -> anyhow::Result<(Outcome, Trace)> {
        let (mut metrics, mut trace) = (Metrics::default(), Trace::default());
        let mut show_memory = std::mem::replace(&mut streams.memory, Box::new(|_| {}));
        let mut show_file = std::mem::replace(&mut streams.files, Box::new(|_| {}));
        let mut host = self.host(streams);
        host.clock = host.clock.recording(detail);
        let end = compiled.launch(self.run, host, counts).and_then(|mut process| {
            let end = self.call(&mut *process);
            process.with(&mut |host, machine| {
                (metrics, trace.readings) = (host.clock.metrics(machine.meter()), host.clock.take_readings());
                show_memory(machine.memory());
                host.files.tree.show(&mut show_file);
            });
            trace.costs = process.costs();
            end
        });
        // Code that is compiled in parts has other frames, and so fills the stack at another depth.
        let may_be_split = self.run.target.is_wasm() && self.run.params.wasmtime_cache;
        if may_be_split && matches!(&end, Err(Stop::Limit(what)) if what == Stop::STACK) {
            let mut whole = self.run.clone();
            whole.params.wasmtime_cache = false;
            let again = Invocation::new(&whole, self.program)?.execute(
                compiled,
                Streams::unused(),
                detail,
                counts,
            )?;
            (metrics, trace) = (again.0.metrics, again.1);
        }
        Ok((Outcome::new(end, metrics).with_context(|| self.run.source.main().name.clone())?, trace))
    }
}

/// The exports that `run` calls in turn, with their arguments.
fn calls(run: &Run, program: &Program) -> anyhow::Result<Vec<(FuncId, Vec<u64>)>> {
    let (module, args) = (&program.module, &run.args);
    let export = |wanted: &str| module.exports.iter().find(|(name, _)| name == wanted).map(|&(_, id)| id);
    let params = |id: FuncId| &module.signatures[module.functions[id].signature].params;
    let (file, name) = (&run.source.main().name, run.invoke.as_deref().unwrap_or(START));
    let Some(function) = export(name) else {
        let names = module.exports.iter().map(|(name, _)| name.as_str());
        let hint = match (&run.invoke, names.clone().next()) {
            (None, Some(first)) => format!("; name one with --invoke, such as `{first}`"),
            _ => did_you_mean(name, names),
        };
        bail!("{file} exports no function `{name}`{hint}");
    };
    let signature = &module.signatures[module.functions[function].signature];
    if signature.params.iter().chain(&signature.results).any(|ty| matches!(ty, Type::V128 | Type::Ref(_))) {
        bail!(
            "{file}: `{name}` has a vector or a reference in its type, so it cannot be called from outside"
        );
    }
    let types = params(function);
    if !types.is_empty() && types.len() != args.len() {
        bail!("{file}: `{name}` takes {} arguments after `--`, not {}", types.len(), args.len());
    }
    let bits = types.iter().zip(args).map(|(&ty, arg)| {
        parse(ty, arg)
            .with_context(|| format!("{file}: the argument `{arg}` of `{name}` is not a valid {ty}"))
    });
    let initialize = export(INITIALIZE).filter(|&id| id != function && params(id).is_empty());
    let initialize = initialize.map(|id| (id, Vec::new()));
    Ok(initialize.into_iter().chain([(function, bits.collect::<anyhow::Result<_>>()?)]).collect())
}

/// An integer may be written as signed or as unsigned.
fn parse(ty: Type, text: &str) -> Option<u64> {
    match ty {
        Type::I32 => text.parse::<u32>().or(text.parse::<i32>().map(i32::cast_unsigned)).ok().map(u64::from),
        Type::I64 => text.parse().or(text.parse().map(i64::cast_unsigned)).ok(),
        Type::F32 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        Type::F64 => text.parse().ok().map(f64::to_bits),
        _ => None,
    }
}

fn show(ty: Type, bits: u64) -> String {
    match ty {
        Type::I32 => (bits as i32).to_string(),
        Type::I64 => (bits as i64).to_string(),
        Type::F32 => f32::from_bits(bits as u32).to_string(),
        Type::F64 => f64::from_bits(bits).to_string(),
        _ => if bits == 0 { "null" } else { "function" }.into(),
    }
}
