//! Wasm and IR programs, which are compiled ahead of time: a training run, then the compiler, then the
//! measured run.

mod compile;
mod describe;
mod execute;
mod growth;
mod intrinsics;
mod measure;
mod memo;
mod native;
mod profile_file;
mod program;
mod read;
mod record;
mod targets;
mod train;
mod wasi;

use std::path::Path;

pub use compile::Compiled;
use execute::Run;
use inlab_guest_ir::aot::Profile;
pub use program::Program;
pub use record::FunctionRecord;
pub use train::Training;
pub use wasi::Input;

use crate::machine::WASM;
use crate::trace::{Detail, Trace};
use crate::{Job, Metrics, Outcome, Streams, files};

/// Whether `file` is a program that is compiled ahead of time.
pub fn accepts(file: &Path) -> bool {
    files::has_extension(file, &["wasm", "wat", "ir"])
}

pub(crate) fn run(
    job: &Job,
    streams: Streams,
    detail: Detail,
    counts: bool,
) -> anyhow::Result<(Outcome, Trace)> {
    let program = Program::read_template(&job.file, &job.template)?;
    let measured = Run::measured(job, &program, streams.stdin)?;
    let needs_profile = job.params.opt_enabled || job.save_profile.is_some();
    let trained: Option<(Profile, Training)> =
        needs_profile.then(|| program.saved_or_trained(job, || measured.for_training())).transpose()?;
    let profile = trained.as_ref().map(|(profile, _)| profile);
    let mut compiled = program.compile(profile, &job.params, detail)?;
    let outputs = [streams.stdout, streams.stderr];
    let (outcome, mut seen) = measured.execute(&compiled, outputs, detail, counts && job.target != WASM)?;
    if counts && outcome.can_be_replayed(&job.params) {
        let Streams { stdout, stderr, .. } = Streams::unused();
        seen.costs = measured.execute(&compiled, [stdout, stderr], Detail::Nothing, true)?.1.costs;
    }
    (compiled.trace.readings, compiled.trace.costs) = (seen.readings, seen.costs);
    if detail > Detail::Nothing {
        program.describe(&mut compiled.trace, profile, detail)?;
    }

    let metrics = Metrics {
        compile_fuel: compiled.fuel,
        total_fuel: outcome.metrics.fuel.zip(compiled.fuel).map(|(run, compile)| run + compile),
        code_bytes: outcome.metrics.code_bytes.or_else(|| Some(compiled.code_bytes())),
        inlined: Some(compiled.inlined() as u64),
        compilations: Some(compiled.functions.len() as u64),
        ..outcome.metrics
    };
    let self_trained = trained
        .is_some_and(|(_, training)| matches!(training, Training::Ran { on_measured_input: true, .. }));
    Ok((Outcome { metrics, self_trained, sensitivity: compiled.sensitivity, ..outcome }, compiled.trace))
}
