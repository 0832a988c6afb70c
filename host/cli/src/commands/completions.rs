//! `inlab completions`.

use std::process::ExitCode;

use clap::CommandFactory;

use crate::{Cli, output};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(inlab completions bash)
  inlab completions fish > ~/.config/fish/completions/inlab.fish")]
pub struct Options {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut Cli::command(), "inlab", &mut script);
    output::print(script)?;
    Ok(ExitCode::SUCCESS)
}
