//! `inlab merge`.

use std::path::PathBuf;
use std::process::ExitCode;

/// Join the shards of a sweep into its results
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  parallel inlab sweep big.toml --shard {}/8 ::: $(seq 8)
  inlab merge results/big/shard-* --out results/big")]
pub struct Options {
    /// The folder of each shard
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The folder of the results [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let findings = inlab_lab::merge(&options.shards)?;
    let folder = options.out.unwrap_or_else(|| findings.manifest.experiment.default_folder());
    super::sweep::publish(&findings, &folder, None, "")
}
