//! Runs a program on a machine and measures it.

pub mod aot;
mod capture;
pub mod clock;
pub mod compiler;
pub mod files;
mod inputs;
mod job;
pub mod machine;
mod outcome;
pub mod policy;
pub mod ruby;
mod settings;
pub mod trace;

pub use capture::{Captured, MAX_CAPTURED_BYTES, SharedBuffer, capture, capture_traced};
pub use inputs::built_in_cpu;
pub use job::{Job, Streams};
pub use outcome::{Metrics, Outcome, Status};
pub use settings::{did_you_mean, split_setting, suggest_key};
use trace::{Detail, Trace};

/// Runs `job`. An error is inlab's own, such as unreadable input; how the program fared is in the outcome.
pub fn run(job: &Job, streams: Streams) -> anyhow::Result<Outcome> {
    Ok(trace(job, streams, Detail::Nothing)?.0)
}

/// As [`run`], with a record of what the compiler did. Recording changes no metric.
pub fn trace(job: &Job, streams: Streams, detail: Detail) -> anyhow::Result<(Outcome, Trace)> {
    dispatch(job, streams, detail, false)
}

/// As [`trace()`], with the exact cost of each piece of code in [`Trace::costs`]. That changes no metric either: fuel
/// is counted in a replay, which is left out if the run used up `limit.fuel` or was not metered.
pub fn measure(job: &Job, streams: Streams, detail: Detail) -> anyhow::Result<(Outcome, Trace)> {
    dispatch(job, streams, detail, true)
}

fn dispatch(job: &Job, streams: Streams, detail: Detail, counts: bool) -> anyhow::Result<(Outcome, Trace)> {
    compiler::Compiler::preload(&job.params);
    machine::with_stack(|| match &job.file {
        file if ruby::accepts(file) && counts => ruby::measure(job, streams, detail),
        file if ruby::accepts(file) => ruby::run(job, streams, detail),
        file if aot::accepts(file) => aot::run(job, streams, detail, counts),
        file => anyhow::bail!("{}: expected a .rb, .wasm, .wat or .ir file", file.display()),
    })
}
