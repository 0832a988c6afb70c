//! `inlab table`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use inlab_lab::Results;
use inlab_lab::plot::tabulate;

use crate::options::ChoiceOptions;
use crate::output;

/// Print stored results as a table for a paper
///
/// The table has the figures of the bars that `inlab plot` would draw: a row for each workload, their geometric means,
/// and a column for each value of --x.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab table results/policies/results.csv --relative-to config=none --format latex
  inlab table results/thresholds/results.csv --x inline.threshold --y total_fuel --where target=wasm")]
pub struct Options {
    #[command(flatten)]
    choice: ChoiceOptions,
    /// How to write it
    #[arg(long, value_enum, default_value_t = Format::Markdown)]
    format: Format,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A table environment that needs no package
    Latex,
    /// GitHub's kind
    Markdown,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let file = options.choice.file();
    let (caption, table) = tabulate(&Results::read(&file)?, &options.choice.spec()?)?;
    let is_input =
        options.output.as_ref().is_some_and(|output| output.canonicalize().ok() == file.canonicalize().ok());
    ensure!(!is_input, "{} holds the results, and would be replaced; name another file", file.display());
    let text = match options.format {
        Format::Latex => table.to_latex(&caption),
        Format::Markdown => table.to_markdown(&caption),
    };
    output::write(options.output.as_deref(), text)?;
    Ok(ExitCode::SUCCESS)
}
