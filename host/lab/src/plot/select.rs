//! Picks the rows that a plot shows, and sorts them into panels and series.

use anyhow::{Context, bail, ensure};
use inlab_runtime::{Status, did_you_mean};

use super::layout::NARROWEST_PANEL;
use super::names::unit;
use super::spec::{Kind, PlotSpec};
use super::width::Width;
use crate::experiment::is_argument;
use crate::groups::{distinct, group_by};
use crate::results::{COST, Counterparts, GROUP, ResultTable, Results, Row};
use crate::table::number;

pub(super) const MAX_PANELS: usize = 96;
pub(super) const MAX_SERIES: usize = 40;

/// Consecutive whole numbers are drawn as steps from this many on.
const FEWEST_STEPS: usize = 40;

/// A plot's specification with nothing left open.
pub(super) struct Selection<'a> {
    pub spec: &'a PlotSpec,
    pub results: &'a Results,
    pub kind: Kind,
    pub width: Option<Width>,
    pub x: usize,
    pub metrics: Vec<&'a str>,
    pub rows: Vec<&'a Row>,
    /// The columns that tell series apart.
    pub series: Vec<usize>,
    /// The columns that tell panels apart.
    panels: Vec<usize>,
    /// Whether each metric has panels of its own.
    pub splits_metrics: bool,
    /// For ratios: the rows that values are divided by.
    divisors: Option<Counterparts<'a>>,
    plain: Counterparts<'a>,
}

/// The rows of one panel.
pub(super) struct Panel<'a> {
    /// Its place in the grid, counted along the rows.
    pub place: usize,
    pub heading: String,
    pub metrics: Vec<&'a str>,
    pub rows: Vec<&'a Row>,
}

impl<'a> Selection<'a> {
    pub fn new(results: &'a Results, spec: &'a PlotSpec) -> anyhow::Result<Self> {
        let table = &results.table;
        spec.check(table)?;
        let mut metrics = distinct(spec.y.0.iter().map(String::as_str));
        if metrics.is_empty() {
            metrics.push(results.usual_metric());
        }
        ensure!(!table.rows.is_empty(), "the table has no rows");
        let mut rows = matching(table, spec.filter.iter())?;
        let x = match &spec.x {
            Some(name) => table.column(name)?,
            None => usual_x(table, &rows, spec)?,
        };
        // A panel without a single number, such as that of compile fuel on a CPU, is left out.
        let applies = |row: &Row| metrics.iter().any(|metric| results.value(row, metric).is_some());
        ensure!(rows.iter().any(|row| applies(row)), "{}", why_no_value(table, &rows, &metrics));
        rows.retain(|row| !row.text(x).is_empty() && (applies(row) || row.status != Status::Ok));
        ensure!(
            rows.iter().any(|row| applies(row)),
            "`{}` is empty in all the chosen rows that have a value to show; choose another `x`, or other rows",
            table.columns[x]
        );

        let kind = spec.kind.unwrap_or_else(|| usual_kind(table, &rows, x));
        let (series, panels, plain) = (Vec::new(), Vec::new(), Counterparts::without_inlining(results));
        let (splits_metrics, divisors) = (false, None);
        let mut selection = Selection {
            spec,
            results,
            kind,
            width: spec.width()?,
            x,
            metrics,
            rows,
            series,
            panels,
            splits_metrics,
            divisors,
            plain,
        };
        selection.find_divisors()?;
        selection.assign_columns()?;
        selection.splits_metrics = !selection.can_share_an_axis();
        selection.check_size()?;
        let why = match selection.is_relative() {
            true => {
                "each row that `relative_to` names has failed, is 0, or is otherwise unlike the chosen rows"
            }
            false => "the values are too large or too small",
        };
        ensure!(
            selection.rows.iter().any(|row| selection.shows(row, &selection.metrics)),
            "nothing can be drawn: {why}"
        );
        Ok(selection)
    }

    pub fn table(&self) -> &'a ResultTable {
        &self.results.table
    }

    /// Gives each column that still varies a role, so that no two rows are drawn in one place.
    fn assign_columns(&mut self) -> anyhow::Result<()> {
        let table = self.table();
        let columns =
            |names: &[String]| names.iter().map(|name| table.column(name)).collect::<Result<Vec<_>, _>>();
        (self.series, self.panels) = (columns(&self.spec.series.0)?, columns(&self.spec.panels.0)?);
        if self.kind == Kind::Bars && self.series.is_empty() {
            self.series.extend(table.find("workload").filter(|&workload| workload != self.x));
        }
        let takes_series = self.series.is_empty() || !self.panels.is_empty();
        for (column, name) in table.columns[..table.dimensions()].iter().enumerate() {
            let has_role = column == self.x || self.series.contains(&column) || self.panels.contains(&column);
            if has_role || !varies(&self.rows, column) {
                continue;
            }
            let is_program = name == "workload" || name == "target";
            match self.kind {
                Kind::Curves | Kind::Steps if takes_series && !is_program => self.series.push(column),
                Kind::Heatmap if self.series.is_empty() && !is_program => self.series.push(column),
                Kind::Frontier if takes_series && name == "config" => self.series.push(column),
                Kind::Frontier if !is_program && !is_argument(name) => {}
                _ => self.panels.push(column),
            }
        }
        if self.spec.panels.0.is_empty() {
            self.panels.sort_by_key(|&column| table.columns[column] == "target");
        }
        Ok(())
    }

    /// How many different cells the rows have in `columns`.
    fn count(&self, columns: &[usize]) -> usize {
        distinct(self.rows.iter().map(|row| row.names(columns))).len()
    }

    /// Several metrics can be read in one panel if they have one unit, and the colours are free to tell them apart.
    fn can_share_an_axis(&self) -> bool {
        let has_one_unit =
            || distinct(self.meanings(&self.rows, &self.metrics).into_iter().map(unit)).len() == 1;
        self.metrics.len() == 1 || self.count(&self.series) == 1 && (self.is_relative() || has_one_unit())
    }

    /// The columns that `metrics` stand for in `rows`.
    pub fn meanings(&self, rows: &[&Row], metrics: &[&'a str]) -> Vec<&'a str> {
        distinct(metrics.iter().flat_map(|metric| rows.iter().map(|row| self.results.meaning(row, metric))))
    }

    fn check_size(&self) -> anyhow::Result<()> {
        let takes_metrics = matches!(self.kind, Kind::Curves | Kind::Steps);
        ensure!(
            takes_metrics || self.metrics.len() == 1,
            "only curves and steps can show more than one metric"
        );
        let advice = "choose fewer rows with `where`";
        let panels = self.count(&self.panels) * if self.splits_metrics { self.metrics.len() } else { 1 };
        ensure!(panels <= MAX_PANELS, "a plot may have {MAX_PANELS} panels; {advice}");
        let in_legend = match self.kind {
            Kind::Heatmap => 0,
            // Bars and groups may change places.
            Kind::Bars => {
                distinct(self.rows.iter().map(|row| row.text(self.x))).len().min(self.count(&self.series))
            }
            _ => self.count(&self.series),
        };
        ensure!(in_legend <= MAX_SERIES, "a plot may have {MAX_SERIES} series; {advice}");
        Ok(())
    }

    fn find_divisors(&mut self) -> anyhow::Result<()> {
        let (table, wanted) = (self.table(), &self.spec.relative_to);
        if wanted.0.is_empty() {
            return Ok(());
        }
        self.divisors = Some(if self.spec.is_relative_to_no_inlining(table) {
            ensure!(!self.results.no_inlining.rows.is_empty(), "these results have no runs without inlining");
            Counterparts::without_inlining(self.results)
        } else {
            let is_named = |column: &str| wanted.iter().any(|(name, _)| name == column);
            Counterparts::new(table, matching(table, wanted.iter())?, is_named)
        });
        Ok(())
    }

    pub fn is_relative(&self) -> bool {
        self.divisors.is_some()
    }

    /// What is drawn for `metric` in `row`; `None` if the point, or the one it is divided by, failed.
    pub fn value(&self, row: &Row, metric: &str) -> Option<f64> {
        let divisor = match &self.divisors {
            Some(divisors) => self.results.value(divisors.of(row)?, metric)?,
            None => self.spec.per.unwrap_or(1.0),
        };
        Some(self.results.value(row, metric)? / divisor).filter(is_drawable)
    }

    /// The rows whose `metric` equals the lowest or is within its noise, and the highest value that they could have;
    /// `None` if the lowest stands alone.
    pub fn tie(&self, rows: &[&'a Row], metric: &str) -> Option<(Vec<&'a Row>, f64)> {
        let values = rows.iter().filter_map(|&row| Some((row, self.value(row, metric)?)));
        let (best, lowest) = values.clone().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let highest = lowest * (1.0 + self.results.noise(best, metric).unwrap_or(0.0));
        let tied: Vec<_> = values.filter(|&(_, value)| value <= highest).map(|(row, _)| row).collect();
        (tied.len() > 1).then_some((tied, highest))
    }

    fn shows(&self, row: &Row, metrics: &[&str]) -> bool {
        metrics.iter().any(|metric| self.value(row, metric).is_some())
    }

    /// The number that says where `row` lies along the horizontal axis.
    pub fn x_of(&self, row: &Row) -> Option<f64> {
        row.number(self.x).filter(is_drawable)
    }

    pub fn has_failed(&self, row: &Row) -> bool {
        row.status != Status::Ok
    }

    /// The panels, and how many stand side by side.
    pub fn panels(&self) -> (Vec<Panel<'a>>, usize) {
        // Each panel with the cells that tell it from the others, of which its own metric is the last.
        let mut groups: Vec<(Vec<&str>, Panel)> = Vec::new();
        for (cells, rows) in group_by(self.rows.iter().copied(), |row| row.names(&self.panels)) {
            let heading = self.label(rows[0], &self.panels);
            for metrics in self.metrics.chunks(if self.splits_metrics { 1 } else { self.metrics.len() }) {
                if self.splits_metrics
                    && !rows.iter().any(|row| self.shows(row, metrics) || self.has_failed(row))
                {
                    continue;
                }
                let key = [&cells[..], if self.splits_metrics { metrics } else { &[] }].concat();
                let (heading, metrics, rows) = (heading.clone(), metrics.to_vec(), rows.clone());
                groups.push((key, Panel { place: groups.len(), heading, metrics, rows }));
            }
        }
        let split = groups[0].0.len().saturating_sub(1);
        let down = distinct(groups.iter().map(|(key, _)| key[..split].to_vec()));
        let across = distinct(groups.iter().map(|(key, _)| key[split..].to_vec()));
        let most = self.width.map_or(6, |width| (width.units() / NARROWEST_PANEL).max(1.0) as usize);
        let is_grid = down.len() > 1 && across.len() <= most && self.kind != Kind::Bars;
        let columns = match groups.len() {
            _ if self.kind == Kind::Bars => 1,
            _ if is_grid => across.len(),
            count @ 0..=3 => count,
            4 => 2,
            5 | 6 | 9 => 3,
            _ => 4,
        }
        .min(most);
        if is_grid {
            let index =
                |keys: &[Vec<&str>], key: &[&str]| keys.iter().position(|other| other == key).unwrap_or(0);
            for (key, panel) in &mut groups {
                panel.place = index(&down, &key[..split]) * columns + index(&across, &key[split..]);
            }
        }
        (groups.into_iter().map(|(_, panel)| panel).collect(), columns)
    }

    /// Names the cells of `row` in `columns`: `fib, z14, inline.budget = 100`.
    pub fn label(&self, row: &Row, columns: &[usize]) -> String {
        let part = |&column: &usize| match self.table().columns[column].as_str() {
            "workload" | "target" | "config" => row.name(column).into(),
            name => format!("{} = {}", name.trim_start_matches("arg."), row.name(column)),
        };
        columns
            .iter()
            .filter(|&&column| !row.name(column).is_empty())
            .map(part)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The runs without inlining that belong to `rows`, each with the row that it stands beside.
    pub fn without_inlining(&self, rows: &[&'a Row]) -> Vec<(&'a Row, &'a Row)> {
        rows.iter().filter_map(|&row| Some((row, self.plain.of(row)?))).collect()
    }
}

impl PlotSpec {
    /// Refuses a plot that names a column which `table` lacks. The rows play no part.
    pub(crate) fn check(&self, table: &ResultTable) -> anyhow::Result<()> {
        if let Some(x) = &self.x {
            ensure!(
                table.column(x)? <= table.dimensions() || x != GROUP,
                "`{GROUP}` cannot be `x`; try `panels`"
            );
        }
        for name in self.y.0.iter().filter(|&name| name != COST) {
            ensure!(table.is_metric(table.column(name)?), "`{name}` is not a metric");
        }
        let divisors = self.relative_to.iter().filter(|_| !self.is_relative_to_no_inlining(table));
        let keys = self.filter.iter().chain(divisors).map(|(name, _)| name);
        for name in self.series.0.iter().chain(&self.panels.0).map(String::as_str).chain(keys) {
            ensure!(!table.is_metric(table.column(name)?), "`{name}` is a metric, which cannot pick rows");
        }
        ensure!(self.per.is_none_or(|per| per > 0.0 && per.is_finite()), "`per` must be a number above 0");
        self.width().map(drop)
    }

    pub(super) fn width(&self) -> anyhow::Result<Option<Width>> {
        self.width.as_deref().map(Width::parse).transpose()
    }

    pub(super) fn is_relative_to_no_inlining(&self, table: &ResultTable) -> bool {
        let is_among_the_points =
            table.find("inline.policy").is_some_and(|at| table.rows.iter().any(|row| row.name(at) == "none"));
        self.relative_to.iter().eq([("inline.policy", "none")]) && !is_among_the_points
    }
}

/// Why none of `rows` has a value of `metrics`, and what they do have.
fn why_no_value(table: &ResultTable, rows: &[&Row], metrics: &[&str]) -> String {
    let has_value = |name: &&str| rows.iter().any(|row| table.metric(row, name).is_some());
    let present = table.columns[table.dimensions() + 1..].iter().map(String::as_str).filter(has_value);
    let why = match metrics[0] {
        _ if rows.iter().all(|row| row.status != Status::Ok) => "every chosen point failed",
        steady if steady.starts_with("steady_") => {
            "it needs a steady state, and cycles need a CPU and fuel `wasm`"
        }
        "compile_fuel" | "total_fuel" => {
            "it needs the hosted compiler and a fuel model, and `total_fuel` needs `wasm`"
        }
        fuel if unit(fuel) == "fuel" => "fuel is counted only on `wasm`, and not under fuel.model=off",
        other if ["cycles", "misses", "instructions"].contains(&unit(other)) => {
            "it is simulated only on a CPU target"
        }
        _ => "it was not measured at the chosen points",
    };
    let others = match present.collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => names,
        names => format!(". They have {names}"),
    };
    format!("no point has a value of `{}` to show: {why}{others}", metrics.join("`, `"))
}

/// Beyond these sizes the arithmetic of an axis would overflow.
fn is_drawable(value: &f64) -> bool {
    *value == 0.0 || (1e-100..1e100).contains(&value.abs())
}

fn varies(rows: &[&Row], column: usize) -> bool {
    rows.iter().any(|row| row.name(column) != rows[0].name(column))
}

fn matching<'a, 'b>(
    table: &'a ResultTable,
    wanted: impl Iterator<Item = (&'b str, &'b str)>,
) -> anyhow::Result<Vec<&'a Row>> {
    let mut rows: Vec<&Row> = table.rows.iter().collect();
    for (name, wanted) in wanted {
        let column = table.column(name)?;
        let present = distinct(rows.iter().map(|row| row.name(column)));
        // A value may be spelt in another way, unless a row has that very spelling.
        let is_same = |cell: &str, value: &str| {
            cell == value
                || number(cell).is_some_and(|cell| Some(cell) == number(value)) && !present.contains(&value)
        };
        let is_present = |value: &str| present.iter().any(|cell| is_same(cell, value));
        let choices: Vec<&str> =
            if is_present(wanted) { vec![wanted] } else { wanted.split(',').map(str::trim).collect() };
        if let Some(absent) = choices.iter().find(|choice| !is_present(choice)) {
            bail!("no row has `{name}` = `{absent}`{}", did_you_mean(absent, present.iter().copied()));
        }
        rows.retain(|row| choices.iter().any(|choice| is_same(row.name(column), choice)));
    }
    Ok(rows)
}

/// The first variable that varies; failing that, what else does.
fn usual_x(table: &ResultTable, rows: &[&Row], spec: &PlotSpec) -> anyhow::Result<usize> {
    if spec.kind == Some(Kind::Frontier) {
        return table.column("code_bytes");
    }
    let is_free = |name: &String| !spec.series.0.contains(name) && !spec.panels.0.contains(name);
    let is_variable = |name: &String| !["workload", "target", "config"].contains(&name.as_str());
    let variables = (0..table.dimensions()).filter(|&column| is_variable(&table.columns[column]));
    let varying = variables.filter(|&column| is_free(&table.columns[column]) && varies(rows, column));
    let has_names =
        |&column: &usize| rows.iter().any(|row| !row.name(column).is_empty() && row.number(column).is_none());
    varying.min_by_key(has_names).or(table.find("config")).context("say which column is `x`")
}

fn usual_kind(table: &ResultTable, rows: &[&Row], x: usize) -> Kind {
    let mut numbers: Option<Vec<f64>> =
        distinct(rows.iter().map(|row| row.text(x))).iter().map(|cell| number(cell)).collect();
    numbers.iter_mut().for_each(|numbers| numbers.sort_by(f64::total_cmp));
    match numbers {
        _ if x > table.dimensions() => Kind::Frontier,
        Some(_) if table.columns[x] == "config" => Kind::Bars,
        // `1.1` and `1.10` are names, such as those of versions.
        Some(xs) if xs.windows(2).any(|pair| pair[0] == pair[1]) => Kind::Bars,
        Some(xs) if xs.len() >= FEWEST_STEPS && xs.windows(2).all(|pair| pair[1] == pair[0] + 1.0) => {
            Kind::Steps
        }
        Some(_) => Kind::Curves,
        None => Kind::Bars,
    }
}
