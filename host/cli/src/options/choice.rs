//! The options that choose figures from stored results.

use std::path::PathBuf;

use inlab_lab::experiment::Settings;
use inlab_lab::plot::PlotSpec;

/// A file of results, and which of its figures to show.
#[derive(clap::Args)]
pub struct ChoiceOptions {
    /// A results.csv or timings.csv, or a timeline of `inlab run`
    #[arg(value_name = "RESULTS.csv")]
    results: PathBuf,
    /// The column along the horizontal axis; for bars and tables, the one whose values are compared
    #[arg(long, value_name = "NAME")]
    x: Option<String>,
    /// The metrics; `cost` is fuel on wasm and simulated cycles on a CPU [default: the objective, or cost]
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
    /// The heading
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
}

impl ChoiceOptions {
    /// The file. A folder stands for the results in it.
    pub fn file(&self) -> PathBuf {
        if self.results.is_dir() { self.results.join(inlab_lab::RESULTS_FILE) } else { self.results.clone() }
    }

    pub fn spec(&self) -> anyhow::Result<PlotSpec> {
        Ok(PlotSpec {
            title: self.title.clone(),
            x: self.x.clone(),
            y: self.y.iter().collect(),
            series: self.series.iter().collect(),
            panels: self.panels.iter().collect(),
            filter: Settings::parse(&self.filter)?,
            relative_to: Settings::parse(&self.relative_to)?,
            per: self.per,
            ..PlotSpec::default()
        })
    }
}
