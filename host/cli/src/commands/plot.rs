//! `inlab plot`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::bail;
use inlab_lab::plot::{Figure, Kind, PlotSpec};
use inlab_lab::write_atomically;

use crate::options::ChoiceOptions;
use crate::output;

/// Draw results again, without running anything
///
/// What is left out follows from the data. Each option is also a key of an experiment's [[plot]].
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab plot results/thresholds/results.csv --x inline.threshold --y total_fuel --where workload=times
  inlab plot results/thresholds/results.csv --x inline.max_size --series target --relative-to inline.policy=none
  inlab plot results/policies/results.csv --x config --relative-to config=llvm --width 17cm -o policies.pdf")]
pub struct Options {
    #[command(flatten)]
    choice: ChoiceOptions,
    /// curves, steps, bars, heatmap or frontier
    #[arg(long)]
    kind: Option<Kind>,
    /// The name of the horizontal axis
    #[arg(long, value_name = "TEXT")]
    x_label: Option<String>,
    /// The name of the vertical axis
    #[arg(long, value_name = "TEXT")]
    y_label: Option<String>,
    /// Whether the horizontal axis is logarithmic
    #[arg(long, value_name = "BOOL")]
    log_x: Option<bool>,
    /// Whether the vertical axis is logarithmic
    #[arg(long, value_name = "BOOL")]
    log_y: Option<bool>,
    /// Name the lowest curve, and mark each place where another becomes the lowest
    #[arg(long)]
    crossovers: bool,
    /// The width on paper, such as 8.5cm, 3.3in or 240pt; the text keeps a size that can be read
    #[arg(long, value_name = "LENGTH")]
    width: Option<String>,
    /// The .svg, .png or .pdf file to write [default: plot.svg and plot.png beside the results]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let spec = PlotSpec {
        kind: options.kind,
        x_label: options.x_label,
        y_label: options.y_label,
        log_x: options.log_x,
        log_y: options.log_y,
        crossovers: options.crossovers,
        width: options.width,
        ..options.choice.spec()?
    };
    let results = options.choice.file();
    let figure = Figure::of_file(&results, &spec)?;
    let beside =
        || ["svg", "png"].map(|kind| results.with_file_name(format!("{}.{kind}", figure.name))).to_vec();
    for file in options.output.map_or_else(beside, |file| vec![file]) {
        let Some(encode) = encoder(&file) else {
            bail!("{}: a plot is written as .svg, .png or .pdf", file.display())
        };
        write_atomically(&file, &encode(&figure)?)?;
        output::print(format!("Wrote {}\n", file.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}

type Encoder = fn(&Figure) -> anyhow::Result<Vec<u8>>;

/// What turns a figure into the contents of `file`, if its name is that of a picture.
pub fn encoder(file: &Path) -> Option<Encoder> {
    match file.extension()?.to_ascii_lowercase().to_str()? {
        "svg" => Some(|figure| Ok(figure.svg().into())),
        "pdf" => Some(Figure::pdf),
        "png" => Some(Figure::png),
        _ => None,
    }
}
