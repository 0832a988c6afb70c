//! What a plot should show, and the plots that results get when nobody says.

use serde::{Deserialize, Serialize};

use crate::experiment::{Settings, Words, is_argument};
use crate::groups::{distinct, group_by};
use crate::results::{COST, Results};
use crate::table::number;

/// One plot: a `[[plot]]` of an experiment, or the options of `inlab plot`. What is left out follows from the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlotSpec {
    /// The name of its files.
    pub name: String,
    /// Its heading.
    pub title: Option<String>,
    /// How it is drawn.
    pub kind: Option<Kind>,
    /// The column along the horizontal axis; for bars, the one that tells them apart.
    pub x: Option<String>,
    /// The metrics that it shows. `cost` is fuel on `wasm` and simulated cycles on a CPU.
    pub y: Words,
    /// The columns that tell curves apart; for a heat map, the one along the vertical axis.
    pub series: Words,
    /// The columns that tell panels apart. The last of two or more runs across the page.
    pub panels: Words,
    /// Only rows with these cells are shown. Commas separate alternatives.
    #[serde(rename = "where")]
    pub filter: Settings,
    /// Each value is divided by that of the row which has these cells and is otherwise alike.
    pub relative_to: Settings,
    /// Each value is divided by this number, such as the count of iterations.
    pub per: Option<f64>,
    /// The name of the horizontal axis.
    pub x_label: Option<String>,
    /// The name of the vertical axis.
    pub y_label: Option<String>,
    /// Whether the horizontal axis is logarithmic.
    pub log_x: Option<bool>,
    /// Whether the vertical axis is logarithmic.
    pub log_y: Option<bool>,
    /// Names the lowest curve, and marks each place where another becomes the lowest.
    pub crossovers: bool,
    /// Its width on paper, such as `8.5cm`.
    pub width: Option<String>,
}

/// How a plot is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Points joined by lines.
    Curves,
    /// A step function.
    Steps,
    /// A group of bars per workload, and their geometric means.
    Bars,
    /// A colour per pair of values.
    Heatmap,
    /// One metric against another, with the points that no other beats in both.
    Frontier,
}

impl std::str::FromStr for Kind {
    type Err = String;

    fn from_str(text: &str) -> Result<Kind, Self::Err> {
        let message = |error: serde::de::value::Error| error.to_string();
        let kind = Kind::deserialize(serde::de::value::StrDeserializer::new(text)).map_err(message);
        kind.map_err(|message| format!("{message}{}", inlab_runtime::suggest_key(&message)))
    }
}

/// More curves than this in one panel cannot be told apart; a heat map shows them better.
const MAX_USUAL_SERIES: usize = 10;

/// The plots of an experiment that names none.
pub(crate) fn usual_plots(results: &Results, baseline: Option<&str>) -> Vec<PlotSpec> {
    let table = &results.table;
    let filled = |column: usize| table.rows.iter().map(move |row| row.name(column)).filter(|c| !c.is_empty());
    let all_values: Vec<Vec<&str>> = (0..table.dimensions()).map(|column| distinct(filled(column))).collect();
    let values = |column: usize| &all_values[column];
    let varies = |name: &str| table.find(name).is_some_and(|column| values(column).len() > 1);
    let has = |metric: &str| table.rows.iter().any(|row| table.metric(row, metric).is_some());
    let variables: Vec<usize> = (3..table.dimensions()).filter(|&column| values(column).len() > 1).collect();
    let is_numeric = |&column: &usize| values(column).iter().all(|cell| number(cell).is_some());
    let (numeric, named): (Vec<usize>, Vec<usize>) = variables.iter().partition(|column| is_numeric(column));
    let crossed =
        |a: usize, b: usize| table.rows.iter().any(|row| !row.name(a).is_empty() && !row.name(b).is_empty());

    let (mut plots, objective) = (Vec::new(), results.objective.as_deref().unwrap_or(COST));
    let plot = |x: &str, y: &[&str]| PlotSpec {
        x: Some(x.into()),
        y: y.iter().copied().collect(),
        ..Default::default()
    };
    for &column in &numeric {
        let x = &table.columns[column];
        let others = || variables.iter().copied().filter(|&other| other != column && crossed(column, other));
        let series = others().map(|other| values(other).len()).fold(values(2).len(), usize::saturating_mul);
        if series > MAX_USUAL_SERIES && others().any(|other| is_numeric(&other)) {
            continue;
        }
        if series == 1 && has("total_fuel") {
            plots.push(plot(x, &["fuel", "compile_fuel", "total_fuel"]));
        } else if has("total_fuel") {
            plots.extend([plot(x, &["compile_fuel"]), plot(x, &["total_fuel"])]);
        }
        plots.extend([plot(x, &[objective]), plot(x, &["code_bytes"])]);
    }
    if let [first, second, ..] = numeric[..]
        && crossed(first, second)
    {
        let series = [&table.columns[second]].into_iter().collect();
        plots.push(PlotSpec {
            kind: Some(Kind::Heatmap),
            series,
            ..plot(&table.columns[first], &[objective])
        });
    }
    if numeric.is_empty() {
        let x =
            named.first().filter(|_| !varies("config")).map_or("config", |&column| &table.columns[column]);
        let first = named.first().filter(|_| x != "config").map(|&column| values(column)[0]);
        let unit = first.or(baseline).or_else(|| varies("config").then(|| values(2)[0]));
        let relative_to = Settings(unit.map(|value| (x.into(), value.into())).into_iter().collect());
        for y in [objective, COST, "total_fuel", "code_bytes"] {
            let has_zeros = table.rows.iter().any(|row| results.value(row, y) == Some(0.0));
            let relative_to = if has_zeros { Settings::default() } else { relative_to.clone() };
            plots.push(PlotSpec { relative_to, ..plot(x, &[y]) });
        }
    }
    if varies("config") || variables.iter().any(|&column| !is_argument(&table.columns[column])) {
        plots.push(PlotSpec {
            name: "frontier".into(),
            ..plot("code_bytes", &[if objective == "code_bytes" { COST } else { objective }])
        });
    }
    // With `compiler=native` or `fuel.model=off`, say, some metrics have no values.
    let is_measured = |name: &String| table.rows.iter().any(|row| results.value(row, name).is_some());
    plots.retain(|plot| plot.y.0.iter().all(is_measured));
    group_by(plots, |plot| (plot.x.clone(), plot.y.0.clone(), plot.kind.is_some()))
        .into_iter()
        .map(|(_, mut same)| same.remove(0))
        .collect()
}
