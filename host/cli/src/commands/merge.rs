//! `inlab merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use inlab_lab::Study;

use super::{search, sweep};
use crate::output;

/// Join the shards of a sweep, a search or a table of sites
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab sweep big.toml --shard 1/2 --out first
  inlab sweep big.toml --shard 2/2 --out second
  inlab merge first second --out results/big")]
pub struct Options {
    /// The folder of each shard, or its table of sites
    #[arg(required = true, value_name = "PATH")]
    shards: Vec<PathBuf>,
    /// The folder of the results [default: results/NAME], or the table of sites [default: standard output]
    #[arg(long, short, value_name = "PATH")]
    out: Option<PathBuf>,
}

pub fn execute(Options { shards, out }: Options) -> anyhow::Result<ExitCode> {
    if shards[0].is_file() {
        let real = |path: &PathBuf| path.canonicalize().ok();
        let is_input =
            out.as_ref().and_then(real).is_some_and(|out| shards.iter().filter_map(real).any(|it| it == out));
        ensure!(!is_input, "the merged table would replace one of its shards; name another file");
        output::write(out.as_deref(), inlab_lab::merge_sites(&shards)?.to_csv())?;
        return Ok(ExitCode::SUCCESS);
    }
    if Study::is_shard_in(&shards[0]) {
        let study = Study::merge(&shards)?;
        let folder = out.unwrap_or_else(|| Study::default_folder(&study.manifest.experiment));
        Study::check_folder(&study.manifest.experiment, &folder)?;
        return search::publish(&study, &folder);
    }
    let findings = inlab_lab::merge(&shards)?;
    let folder = out.map_or_else(|| findings.manifest.default_folder(), Ok)?;
    sweep::publish(&findings, &folder, None, "")
}
