//! `inlab new`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::output;

/// Write a starter experiment that runs as it is
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab new study && inlab sweep study/experiment.toml")]
pub struct Options {
    /// The folder to write it to
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let file = inlab_lab::write_starter(&options.folder)?.display().to_string();
    output::print(format!(
        "Wrote {file}, its workload and a policy. Run it with:\n  inlab sweep {}\n",
        inlab_lab::shell_word(&file)
    ))?;
    Ok(ExitCode::SUCCESS)
}
