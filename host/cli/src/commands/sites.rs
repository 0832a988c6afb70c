//! `inlab sites`.

use std::path::PathBuf;
use std::process::ExitCode;

use inlab_lab::{Pricing, Shard};

use crate::options::{ExperimentOptions, RunningOptions};
use crate::{output, progress};

/// Measure what inlining each call is worth
///
/// FILE is a program or an experiment (.toml). The table has a row for each call site, with its features, its verdict,
/// and what changes when that one call is forced the other way. A command that was interrupted resumes.
#[derive(clap::Args)]
#[command(
    mut_arg("objective", |arg| arg.help("The metric that worths are in [default: fuel, or cycles on a CPU]")),
    after_help = "\
Examples:
  inlab sites sum.rb -o sites.csv
  inlab sites lz.wasm --set inline.policy=none -o sites.csv -- small
  inlab sites lz.wasm --target zen5 --evaluations 20 -o hottest.csv -- small"
)]
pub struct Options {
    /// The CSV file to write [default: standard output]
    #[arg(long, short, value_name = "PATH", alias = "out")]
    output: Option<PathBuf>,
    /// Price the sites that never ran too
    #[arg(long)]
    cold: bool,
    /// The most runs with flips for each program; the hottest sites come first [default: no limit]
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    evaluations: Option<usize>,
    /// How many of the prices from shared runs to measure again alone
    #[arg(long, value_name = "N", default_value_t = Pricing::default().checks)]
    check: usize,
    /// Give each flip a run of its own
    #[arg(long)]
    alone: bool,
    /// Price only part I of N of the sites, for `inlab merge`
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    running: RunningOptions,
    #[command(flatten)]
    experiment: ExperimentOptions,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let Options { output: file, cold, evaluations, check, alone, shard, running, experiment } = options;
    experiment.program.check_outputs(&[file.as_deref()])?;
    let sweep = experiment.study(experiment.command_line().text("sites"))?;
    file.iter().try_for_each(|file| sweep.spare_inputs(file))?;
    sweep.ignored_parameters()?.iter().for_each(output::warn);

    let pricing = Pricing { metric: None, cold, most_runs: evaluations, alone, checks: check };
    let priced = pricing.of_sweep(&sweep, shard, &running.with(&progress::bar()))?;
    output::write(file.as_deref(), priced.table.to_csv())?;
    priced.failures.iter().for_each(output::note);
    // Without a file, standard output has the table alone.
    if let Some(file) = file {
        output::print(format!("{}Wrote {}\n", output::lines(priced.summary), file.display()))?;
    } else {
        priced.summary.iter().for_each(output::note);
    }
    Ok(ExitCode::from(u8::from(!priced.failures.is_empty())))
}
