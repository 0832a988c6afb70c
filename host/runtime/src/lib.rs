//! Runs a program on a machine and measures it.

pub mod aot;
mod capture;
pub mod clock;
pub mod compiler;
mod inputs;
mod job;
pub mod machine;
mod outcome;
pub mod policy;
mod settings;
pub mod trace;

pub use capture::{Captured, MAX_CAPTURED_BYTES, SharedBuffer, capture};
pub use inputs::built_in_cpu;
pub use job::{Job, Streams};
pub use outcome::{Metrics, Outcome, Status};
pub use settings::{did_you_mean, explain_toml, split_setting};

/// Runs `job`. An error is inlab's own, such as unreadable input; how the program fared is in the outcome.
pub fn run(job: &Job, streams: Streams) -> anyhow::Result<Outcome> {
    machine::with_stack(|| match job.file.extension().and_then(|extension| extension.to_str()) {
        _ if aot::accepts(&job.file) => Ok(aot::run(job, streams, trace::Detail::Nothing)?.0),
        _ => anyhow::bail!("{}: expected a .rb, .wasm, .wat or .ir file", job.file.display()),
    })
}
