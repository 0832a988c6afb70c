//! The options that several commands share.

mod choice;
mod experiment;
mod program;
mod running;

use std::num::NonZeroUsize;

pub use choice::ChoiceOptions;
pub use experiment::ExperimentOptions;
use inlab_lab::MAX_JOBS;
pub use program::ProgramOptions;
pub use running::RunningOptions;

/// Reads the value of `--jobs`.
pub fn jobs(text: &str) -> Result<NonZeroUsize, String> {
    let jobs = text.parse().ok().filter(|jobs: &NonZeroUsize| jobs.get() <= MAX_JOBS);
    jobs.ok_or(format!("expected a number from 1 to {MAX_JOBS}"))
}
