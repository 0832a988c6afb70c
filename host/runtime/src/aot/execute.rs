//! One run of a Wasm or IR program: its inputs, its entry point and its results.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use inlab_guest_ir::ir::{FuncId, Type};
use inlab_guest_ir::params::Params;

use super::wasi::{Files, Input, Wasi};
use super::{Compiled, Program};
use crate::machine::{Process, Stop};
use crate::trace::{Detail, Trace};
use crate::{Job, Metrics, Outcome, did_you_mean};

/// The export that a command starts at.
pub const START: &str = "_start";
/// The export that sets up a library before its first call.
const INITIALIZE: &str = "_initialize";

/// What a run is given.
pub struct Run<'j> {
    job: &'j Job,
    program: &'j Program,
    args: &'j [String],
    pub stdin: Input,
    files: Vec<(String, Input)>,
    calls: Vec<(FuncId, Vec<u64>)>,
}

impl<'j> Run<'j> {
    /// The measured run of `job`.
    pub fn measured(job: &'j Job, program: &'j Program, stdin: Box<dyn Read + Send>) -> anyhow::Result<Self> {
        Self::new(job, program, &job.args, standard_input(job, stdin)?)
    }

    /// The training run of `job`.
    pub fn training(job: &'j Job, program: &'j Program, stdin: Box<dyn Read + Send>) -> anyhow::Result<Self> {
        Self::trained_apart(job, program, standard_input(job, stdin)?)
    }

    /// The training run that goes with this measured one.
    pub fn for_training(&self) -> anyhow::Result<Self> {
        Self::trained_apart(self.job, self.program, self.stdin.clone())
    }

    fn trained_apart(job: &'j Job, program: &'j Program, stdin: Input) -> anyhow::Result<Self> {
        let stdin = job.train_stdin.as_deref().map_or(Ok(stdin), open)?;
        Self::new(job, program, job.train_args.as_ref().unwrap_or(&job.args), stdin)
    }

    fn new(job: &'j Job, program: &'j Program, args: &'j [String], stdin: Input) -> anyhow::Result<Self> {
        let file = |path: &PathBuf| Ok((path.to_string_lossy().into(), open(&job.files_root.join(path))?));
        let files = job.files.iter().map(file).collect::<anyhow::Result<_>>()?;
        Ok(Run { job, program, args, stdin, files, calls: calls(job, program, args)? })
    }

    /// The exports to call in turn, with their arguments.
    pub fn calls(&self) -> impl Iterator<Item = (FuncId, &[u64])> {
        self.calls.iter().map(|(function, args)| (*function, args.as_slice()))
    }

    /// A description of all that the run is given, standard input aside.
    pub fn inputs(&self) -> String {
        let files: Vec<_> = self.files.iter().map(|(name, input)| (name, input.digest())).collect();
        format!("{:?}", (self.job.file.file_name(), self.args, &self.calls, files))
    }

    /// The host for this run. The program's name has no folder, so that results do not depend on where it lies.
    pub fn host(&self, outputs: [Box<dyn Write + Send>; 2], params: &Params) -> Wasi {
        let name = self.job.file.file_name().unwrap_or_default().to_string_lossy();
        let args = [&*name].into_iter().chain(self.args.iter().map(String::as_str));
        let files = Files::new(self.stdin.clone(), outputs, self.files.clone());
        Wasi::new(&self.program.module, args, files, params)
    }

    /// Calls the entry point and prints its results.
    pub fn call(&self, process: &mut dyn Process<Wasi>) -> Result<(), Stop> {
        let module = &self.program.module;
        for (function, args) in self.calls() {
            let types = &module.signatures[module.functions[function].signature].results;
            let results = process.call(function, args)?;
            let text: String = types.iter().zip(results).map(|(&ty, bits)| show(ty, bits) + "\n").collect();
            let mut printed = Ok(());
            process.with(&mut |host, _| printed = host.files.print(&text));
            printed.context("cannot print the results")?;
        }
        Ok(())
    }

    /// Runs `compiled` on the job's target. If it `counts`, the trace has the costs; on `wasm`, the outcome then
    /// includes the counters' fuel.
    pub fn execute(
        &self,
        compiled: &Compiled,
        outputs: [Box<dyn Write + Send>; 2],
        detail: Detail,
        counts: bool,
    ) -> anyhow::Result<(Outcome, Trace)> {
        let (mut metrics, mut trace) = (Metrics::default(), Trace::default());
        let mut host = self.host(outputs, &self.job.params);
        host.clock = host.clock.recording(detail);
        let start = if counts { Compiled::start_counting } else { Compiled::start };
        let end = start(compiled, &self.job.target, &self.job.params, host).and_then(|mut process| {
            let end = self.call(&mut *process);
            process.with(&mut |host, machine| {
                (metrics, trace.readings) = (host.clock.metrics(machine.meter()), host.clock.take_readings());
            });
            trace.costs = process.costs();
            end
        });
        Ok((Outcome::new(end, metrics).with_context(|| self.job.file.display().to_string())?, trace))
    }
}

fn standard_input(job: &Job, stream: Box<dyn Read + Send>) -> anyhow::Result<Input> {
    job.stdin.as_deref().map_or_else(|| Ok(Input::new(stream)), open)
}

fn open(path: &Path) -> anyhow::Result<Input> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    anyhow::ensure!(!path.is_dir(), "cannot read {}: it is a folder", path.display());
    Ok(Input::new(file))
}

/// The calls that make up a run with these arguments.
pub fn calls(job: &Job, program: &Program, args: &[String]) -> anyhow::Result<Vec<(FuncId, Vec<u64>)>> {
    let module = &program.module;
    let export = |wanted: &str| module.exports.iter().find(|(name, _)| name == wanted).map(|&(_, id)| id);
    let params = |id: FuncId| &module.signatures[module.functions[id].signature].params;
    let (file, name) = (job.file.display(), job.invoke.as_deref().unwrap_or(START));
    let Some(function) = export(name) else {
        let names = module.exports.iter().map(|(name, _)| name.as_str());
        let hint = match (&job.invoke, names.clone().next()) {
            (None, Some(first)) => format!("; name one with --invoke, such as `{first}`"),
            _ => did_you_mean(name, names),
        };
        bail!("{file} exports no function `{name}`{hint}");
    };
    if program.uncallable.contains(&function) {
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
