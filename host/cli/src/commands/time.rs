//! `inlab time`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use inlab_lab::{Output, Sweep, TIMINGS_FILE};

use crate::options::ExperimentOptions;
use crate::output::{self, captioned};
use crate::progress;

/// Measure the wall time of an experiment's points
///
/// Points on the wasm target take turns, with fuel off. Running is timed apart from compiling, and each point is
/// compared with the baseline config, or else with the first setting. The times go to timings.csv, with the host's name.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab time experiments/policies.toml --repeat 9
  inlab time sum.rb --vary inline.policy=none,default")]
pub struct Options {
    /// How often each point is timed
    #[arg(long, value_name = "N", default_value = "9")]
    repeat: NonZeroUsize,
    /// The folder of timings.csv [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    experiment: ExperimentOptions,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let sweep = options.experiment.sweep()?;
    let folder = options.out.map_or_else(|| sweep.default_folder(), Ok)?;
    Output::Timings.check(&folder)?;
    measure(&sweep, options.repeat, &folder)
}

/// Times `sweep`, writes the times to `folder` and prints them.
pub fn measure(sweep: &Sweep, repeat: NonZeroUsize, folder: &Path) -> anyhow::Result<ExitCode> {
    let timings = sweep.time(repeat, &progress::bar())?;
    timings.write(folder)?;
    timings.failures.iter().for_each(output::note);
    let tables: String =
        timings.summary.tables.iter().map(|(caption, table)| captioned(caption, table)).collect();
    output::print(format!("{tables}Wrote {}\n", folder.join(TIMINGS_FILE).display()))?;
    Ok(ExitCode::from(u8::from(!timings.failures.is_empty())))
}
