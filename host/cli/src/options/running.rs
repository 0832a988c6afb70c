//! The options of the commands that make many runs and can resume.

use std::num::NonZeroUsize;

/// How the runs are made. None of it changes a result.
#[derive(clap::Args)]
pub struct RunningOptions {
    /// Neither read nor write the cache of finished runs
    #[arg(long)]
    no_cache: bool,
    /// How many runs are made at once [default: one per core]
    #[arg(long, short, value_name = "N", value_parser = super::jobs)]
    jobs: Option<NonZeroUsize>,
}

impl RunningOptions {
    /// The same for the library, which is to report to `progress`.
    pub fn with<'a>(&self, progress: &'a (dyn Fn(usize, usize) + Sync)) -> inlab_lab::Options<'a> {
        let usual = inlab_lab::Options::default();
        inlab_lab::Options {
            jobs: self.jobs,
            cache: usual.cache.filter(|_| !self.no_cache),
            progress,
            ..usual
        }
    }
}
