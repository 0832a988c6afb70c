//! `inlab plot`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::bail;
use inlab_lab::experiment::Settings;
use inlab_lab::plot::{Figure, Kind, PlotSpec};
use inlab_lab::write_atomically;

use crate::output;

/// Draw results again, without running anything
///
/// What is left out follows from the data. Each option is also a key of an experiment's [[plot]].
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab plot results/thresholds/results.csv --x inline.threshold --y total_fuel --where workload=times
  inlab plot results/thresholds/results.csv --x inline.max_size --series target --relative-to inline.policy=none
  inlab plot results/policies/results.csv --x config --relative-to config=llvm -o policies.png")]
pub struct Options {
    /// A results.csv or timings.csv, or a timeline of `inlab run`
    #[arg(value_name = "RESULTS.csv")]
    results: PathBuf,
    /// The column along the horizontal axis; for bars, the one that tells them apart
    #[arg(long, value_name = "NAME")]
    x: Option<String>,
    /// The metrics; `cost` is fuel on wasm and simulated cycles on a CPU [default: cost]
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    y: Vec<String>,
    /// The columns that tell curves apart; for a heat map, its vertical axis
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    series: Vec<String>,
    /// The columns that tell panels apart
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    panels: Vec<String>,
    /// Show only rows with this cell; commas separate alternatives
    #[arg(long = "where", value_name = "NAME=VALUE")]
    filter: Vec<String>,
    /// Divide by the row that has this cell and is otherwise alike
    #[arg(long, value_name = "NAME=VALUE")]
    relative_to: Vec<String>,
    /// Divide by this number
    #[arg(long, value_name = "N", conflicts_with = "relative_to")]
    per: Option<f64>,
    /// curves, steps, bars, heatmap or frontier
    #[arg(long)]
    kind: Option<Kind>,
    /// The heading
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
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
    /// Mark each place where another curve becomes the lowest
    #[arg(long)]
    crossovers: bool,
    /// The .svg or .png file to write [default: plot.svg and plot.png beside the results]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let spec = PlotSpec {
        name: String::new(),
        title: options.title,
        kind: options.kind,
        x: options.x,
        y: options.y.into_iter().collect(),
        series: options.series.into_iter().collect(),
        panels: options.panels.into_iter().collect(),
        filter: Settings::parse(&options.filter)?,
        relative_to: Settings::parse(&options.relative_to)?,
        per: options.per,
        x_label: options.x_label,
        y_label: options.y_label,
        log_x: options.log_x,
        log_y: options.log_y,
        crossovers: options.crossovers,
    };
    let results = if options.results.is_dir() {
        options.results.join(inlab_lab::RESULTS_FILE)
    } else {
        options.results
    };
    let figure = Figure::of_file(&results, &spec)?;
    let beside =
        || ["svg", "png"].map(|kind| results.with_file_name(format!("{}.{kind}", figure.name))).to_vec();
    for file in options.output.map_or_else(beside, |file| vec![file]) {
        let Some(encode) = encoder(&file) else {
            bail!("{}: a plot is written as .svg or .png", file.display())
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
        "svg" => Some(|figure| Ok(figure.svg()?.into())),
        "png" => Some(Figure::png),
        _ => None,
    }
}
