//! `inlab time`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use inlab_lab::{TIMINGS_FILE, write_atomically};

use super::sweep::{ExperimentOptions, captioned};
use crate::{output, progress};

/// Measure the wall time of an experiment's points
///
/// Points on the wasm target run one at a time with fuel off. The times go to timings.csv, with the host's name.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab time experiments/policies.toml --repeat 9
  inlab time sum.rb --vary inline.policy=none,default")]
pub struct Options {
    /// How often each point is timed
    #[arg(long, value_name = "N", default_value = "5")]
    repeat: NonZeroUsize,
    /// The folder of timings.csv [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    experiment: ExperimentOptions,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let sweep = options.experiment.sweep()?;
    sweep.ignored_parameters()?.iter().try_for_each(output::warn)?;
    let (table, failures) = sweep.time(options.repeat, &progress::bar())?;
    let file = options.out.unwrap_or_else(|| sweep.experiment().default_folder()).join(TIMINGS_FILE);
    write_atomically(&file, &table.to_csv())?;
    failures.iter().try_for_each(output::note)?;
    output::print(format!("{}Wrote {}\n", captioned("Wall time of whole runs", &table), file.display()))?;
    Ok(ExitCode::from(u8::from(!failures.is_empty())))
}
