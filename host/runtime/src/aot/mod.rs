//! Wasm and IR programs, which are compiled ahead of time: a training run, then the compiler, then the
//! measured run.

mod compile;
mod execute;
mod program;
mod wasi;

pub use compile::Compiled;
pub use program::Program;

use crate::{Job, Metrics, Outcome, Streams};
use execute::Run;

pub(crate) fn run(job: &Job, streams: Streams) -> anyhow::Result<Outcome> {
    let program = Program::read(&job.file)?;
    let measured = Run::measured(job, &program, streams.stdin)?;
    let compiled = program.compile(&job.params)?;
    let outcome = measured.execute(&compiled, streams.stdout, streams.stderr)?;
    Ok(Outcome { metrics: Metrics { ..outcome.metrics }, ..outcome })
}
