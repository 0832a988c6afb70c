//! The `inlab` command as a library, so that the Python package can give it too.

mod commands;
mod log;
mod options;
mod output;
mod progress;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::Parser;
pub use commands::stats;

/// The exit status of inlab's own errors: usage, unreadable or unsupported input, a limit.
const OWN_ERROR: u8 = 2;

/// A sandbox for research on inlining: what does a decision buy, and what does it cost?
#[derive(Parser)]
#[command(
    name = "inlab",
    version,
    after_help = "\
Examples:
  inlab new study && inlab sweep study/experiment.toml
  inlab run study/shapes.rb --log inlining -- 300
  inlab explain study/shapes.rb -- 300"
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Does the command in `words`, of which the first is the program's name. Help and wrong usage end the process.
pub fn main(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    inlab_lab::keep_machine_code();
    match Cli::parse_from(words).command.execute() {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format!("error: {error:#}"));
            ExitCode::from(OWN_ERROR)
        }
    }
}

/// Whether the reader of a running program went away, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut io_errors = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    io_errors.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
