//! The best setting for each workload, and geometric means over the workloads.

use crate::experiment::is_argument;
use crate::results::{Counterparts, Results};
use crate::table::{Row, Table, cells, distinct, geometric_mean, group_by, number};

/// With more settings than this, only the best is named.
const MAX_RANKED: usize = 32;

/// Tables with their captions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Each table under its caption.
    pub tables: Vec<(String, Table)>,
    /// The workloads that are in no mean, because a point of theirs failed.
    pub left_out: Vec<String>,
}

/// A metric to minimise on one target.
struct Objective<'a> {
    target: &'a str,
    metric: &'static str,
}

/// How a setting did: its value of an objective, and the ratio to the unit's if that is known.
struct Score {
    value: f64,
    ratio: Option<f64>,
}

/// The rows of one sweep, in which the same variables have values.
struct Section<'a> {
    results: &'a Results,
    rows: Vec<&'a Row>,
    /// The columns that say what the program had to do: the workload and its arguments.
    task: Vec<usize>,
    /// The columns that one is free to choose.
    setting: Vec<usize>,
    /// What ratios are relative to, in words and as rows.
    unit_name: String,
    units: Counterparts<'a>,
}

const WORKLOAD: usize = 0;
const TARGET: usize = 1;
const CONFIG: usize = 2;

impl Summary {
    pub(crate) fn new(results: &Results, baseline: Option<&str>) -> Summary {
        let table = &results.table;
        let dimensions = table.dimensions();
        let failed = table.rows.iter().chain(&results.no_inlining.rows).filter(|row| row[dimensions] != "ok");
        let left_out = distinct(failed.map(|row| row[WORKLOAD].clone()));
        let mut tables = Vec::new();
        let filled =
            |row: &&Row| (0..dimensions).filter(|&column| !row[column].is_empty()).collect::<Vec<_>>();
        for (columns, rows) in group_by(&table.rows, filled) {
            let section = Section::new(results, rows, &columns, baseline);
            tables.push(section.best(&left_out));
            tables.extend(section.ranking(&left_out));
        }
        Summary { tables, left_out }
    }
}

impl<'a> Section<'a> {
    fn new(results: &'a Results, rows: Vec<&'a Row>, columns: &[usize], baseline: Option<&str>) -> Self {
        let table = &results.table;
        let varies = |&column: &usize| rows.iter().any(|row| row[column] != rows[0][column]);
        let free = columns.iter().copied().filter(|&column| column >= CONFIG).filter(varies);
        let (mut task, setting): (Vec<usize>, Vec<usize>) =
            free.partition(|&c| is_argument(&table.columns[c]));
        task.insert(0, WORKLOAD);

        let (unit_name, units) = if let Some(baseline) = baseline {
            let units = rows.iter().copied().filter(|row| row[CONFIG] == baseline);
            (format!("`{baseline}`"), Counterparts::new(table, units, |name| name == "config"))
        } else if !results.no_inlining.rows.is_empty() {
            ("no inlining".into(), Counterparts::without_inlining(results))
        } else {
            let first = cells(rows[0], &setting);
            let units = rows.iter().copied().filter(|row| cells(row, &setting) == first);
            let is_setting = |name: &str| setting.iter().any(|&column| table.columns[column] == name);
            (format!("`{}`", first.join(", ")), Counterparts::new(table, units, is_setting))
        };
        Section { results, rows, task, setting, unit_name, units }
    }

    fn objectives(&self) -> Vec<Objective<'a>> {
        let targets = distinct(self.rows.iter().map(|row| row[TARGET].as_str())).into_iter();
        let all = targets
            .flat_map(|target| ["fuel", "total_fuel", "cycles"].map(|metric| Objective { target, metric }));
        all.filter(|objective| self.rows.iter().any(|row| self.value(row, objective).is_some())).collect()
    }

    fn value(&self, row: &Row, objective: &Objective) -> Option<f64> {
        if row[TARGET] == objective.target { self.results.value(row, objective.metric) } else { None }
    }

    fn unit(&self, row: &Row, objective: &Objective) -> Option<f64> {
        self.value(self.units.of(row)?, objective)
    }

    fn names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.results.table.columns[column].clone()).collect()
    }

    fn table(&self, first: &[usize], objectives: &[Objective]) -> Table {
        let heading = |objective: &Objective| match objective.metric {
            "cycles" => format!("{} simulated cycles", objective.target),
            metric => metric.into(),
        };
        Table::new(self.names(first).into_iter().chain(objectives.iter().map(heading)))
    }

    /// The geometric means of the values in `rows` and of their ratios, over the workloads that never failed.
    fn means(&self, rows: &[&Row], objective: &Objective, left_out: &[String]) -> Option<Score> {
        let rows = || {
            rows.iter().filter(|row| row[TARGET] == objective.target && !left_out.contains(&row[WORKLOAD]))
        };
        let mean = geometric_mean(rows().filter_map(|row| self.value(row, objective)))?;
        let units: Option<Vec<f64>> = rows().map(|row| self.unit(row, objective)).collect();
        Some(Score { value: mean, ratio: units.and_then(geometric_mean).map(|unit| mean / unit) })
    }

    fn best(&self, left_out: &[String]) -> (String, Table) {
        let objectives = self.objectives();
        let settings = group_by(self.rows.iter().copied(), |row| cells(row, &self.setting));
        let tasks = group_by(self.rows.iter().copied(), |row| cells(row, &self.task));
        let mut table = self.table(&self.task, &objectives);
        for (task, rows) in &tasks {
            let best = |objective| {
                let scored =
                    |&row: &&'a Row| Some((cells(row, &self.setting), self.means(&[row], objective, &[])?));
                best_cell(rows.iter().filter_map(scored).collect())
            };
            table
                .rows
                .push(task.iter().map(|name| name.to_string()).chain(objectives.iter().map(best)).collect());
        }
        if tasks.len() > 1 {
            let best = |objective| {
                let scored = |(key, rows): &(Vec<&'a str>, Vec<_>)| {
                    Some((key.clone(), self.means(rows, objective, left_out)?))
                };
                best_cell(settings.iter().filter_map(scored).collect())
            };
            let names =
                ["geometric mean".into()].into_iter().chain(self.task[1..].iter().map(|_| String::new()));
            table.rows.push(names.chain(objectives.iter().map(best)).collect());
        }
        let caption = match self.names(&self.setting).join(", ") {
            names if names.is_empty() => "Cost of each workload".into(),
            names => format!("Best {names}, and its speed-up over {}", self.unit_name),
        };
        (caption, table)
    }

    /// Every setting by its geometric mean, if the settings are few and have names.
    fn ranking(&self, left_out: &[String]) -> Option<(String, Table)> {
        let objectives = self.objectives();
        let settings = group_by(self.rows.iter().copied(), |row| cells(row, &self.setting));
        let has_names = settings.iter().flat_map(|(key, _)| key).any(|cell| number(cell).is_none());
        if !has_names || settings.len() > MAX_RANKED || objectives.is_empty() {
            return None;
        }
        let ratios = |rows: &[&Row]| {
            objectives.iter().map(|o| self.means(rows, o, left_out)?.ratio).collect::<Vec<_>>()
        };
        let mut ranked: Vec<_> = settings.iter().map(|(key, rows)| (key, ratios(rows))).collect();
        ranked.sort_by(|a, b| a.1[0].unwrap_or(f64::INFINITY).total_cmp(&b.1[0].unwrap_or(f64::INFINITY)));
        let mut table = self.table(&self.setting, &objectives);
        for (key, ratios) in ranked {
            let ratios =
                ratios.into_iter().map(|ratio| ratio.map_or("-".into(), |ratio| format!("{ratio:.3}")));
            table.rows.push(key.iter().map(|name| name.to_string()).chain(ratios).collect());
        }
        Some((
            format!("Geometric means over the workloads, relative to {} (lower is better)", self.unit_name),
            table,
        ))
    }
}

/// Names the best of some settings, and of equally good ones the first.
fn best_cell(candidates: Vec<(Vec<&str>, Score)>) -> String {
    match candidates.into_iter().min_by(|a, b| a.1.value.total_cmp(&b.1.value)) {
        Some((setting, score)) if setting.is_empty() => format!("{:.0}", score.value),
        Some((setting, Score { ratio: Some(ratio), .. })) => {
            format!("{} ({:.2}x)", setting.join(", "), 1.0 / ratio)
        }
        Some((setting, _)) => setting.join(", "),
        None => "-".into(),
    }
}
