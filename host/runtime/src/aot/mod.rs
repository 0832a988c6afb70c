//! Wasm and IR programs, which are compiled ahead of time: a training run, then the compiler, then the
//! measured run.

mod accounts;
mod assemble;
mod basis;
mod compile;
mod compiled;
mod describe;
mod dialogue;
mod execute;
mod finished;
mod growth;
mod intrinsics;
mod native;
mod profile_file;
mod program;
mod read;
mod record;
mod targets;
mod train;
mod wasi;
mod workshop;

pub use compiled::Compiled;
pub use compiled::FunctionRecord;
use execute::Invocation;
use inlab_emit::wasm::Grain;
use inlab_guest_ir::aot::Profile;
pub use program::Program;
pub use train::Training;
pub(crate) use wasi::{ROOT, Tree};

use crate::machine::CodeCosts;
use crate::stopwatch::{self, Phase};
use crate::trace::{Detail, Trace};
use crate::{Metrics, Outcome, Run, Status, Streams, did_you_mean};

pub(crate) fn run(
    run: &Run,
    streams: Streams,
    detail: Detail,
    grain: Option<Grain>,
) -> anyhow::Result<(Outcome, Trace)> {
    let program = Program::shared(run)?;
    let measured = Invocation::new(run, &program)?;
    let training = stopwatch::begin(Phase::Training);
    let trained: Option<(Profile, Training)> =
        run.params.opt_enabled.then(|| program.profile(run)).transpose()?;
    drop(training);
    let profile = trained.as_ref().map(|(profile, _)| profile);
    let mut compiled = program.compile(profile, run, detail)?;
    let counts = grain == Some(Grain::Operator);
    let (mut outcome, mut seen) =
        measured.execute(&compiled, streams, detail, grain.filter(|_| !counts || !run.target.is_wasm()))?;
    if grain == Some(Grain::Function) {
        compiled.trace.accounts = compiled.accounts(&seen.costs)?;
        outcome.take_fuel_from(
            std::mem::take(&mut seen).costs.values().map(CodeCosts::total).sum(),
            &run.params,
        );
    } else if (counts || outcome.has_trapped()) && outcome.can_be_replayed(&run.params) {
        let costs =
            measured.execute(&compiled, Streams::unused(), Detail::Nothing, Some(Grain::Operator))?.1.costs;
        if outcome.has_trapped() {
            // wasmtime writes its fuel down only at calls and returns, so a trap loses all since the last one.
            outcome.metrics.raise_fuel_to(costs.values().map(CodeCosts::total).sum());
        }
        seen.costs = if counts { costs } else { seen.costs };
    }
    (compiled.trace.readings, compiled.trace.costs) = (seen.readings, seen.costs);
    if detail > Detail::Nothing {
        program.describe(&mut compiled.trace, profile, &run.params, detail)?;
    }

    let (self_trained, is_cut_short) = match &trained {
        Some((_, Training::Ran { outcome, on_measured_input })) => {
            (Some(*on_measured_input), Some(outcome.status != Status::Ok))
        }
        _ => (None, None),
    };
    let metrics = Metrics {
        self_trained: self_trained.map(u64::from),
        training_cut_short: is_cut_short.map(u64::from),
        compile_fuel: compiled.fuel,
        total_fuel: outcome.metrics.fuel.zip(compiled.fuel).map(|(run, compile)| run + compile),
        code_bytes: outcome.metrics.code_bytes.or_else(|| Some(compiled.code_bytes())),
        inlined: Some(compiled.inlined() as u64),
        compilations: Some(compiled.functions.len() as u64),
        ..outcome.metrics
    };
    let self_trained = self_trained == Some(true);
    Ok((Outcome { metrics, self_trained, sensitivity: compiled.sensitivity, ..outcome }, compiled.trace))
}

/// One line for each stub of `run` that matches none of its program's imports.
pub fn unmatched_stubs(run: &Run) -> Vec<String> {
    // What cannot be read is reported when the run starts.
    let Some(Ok(program)) = (!run.stubs.is_empty()).then(|| Program::shared(run)) else {
        return Vec::new();
    };
    let known: Vec<String> = program.module.functions.values().flat_map(wasi::stub_names).collect();
    let line = |stub: &String| {
        let hint = did_you_mean(stub, known.iter().map(String::as_str));
        format!("the stub `{stub}` matches no function that {} imports{hint}", run.source.main().name)
    };
    run.stubs.iter().filter(|stub| !known.contains(stub)).map(line).collect()
}
