//! `inlab merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::sweep::publish;

/// Join the shards of a sweep into its results
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab sweep big.toml --shard 1/2 --out first
  inlab sweep big.toml --shard 2/2 --out second
  inlab merge first second --out results/big")]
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
    let folder = options.out.map_or_else(|| findings.manifest.default_folder(), Ok)?;
    publish(&findings, &folder, None, "")
}
