//! The points that can be compared with each other, and their means.
//!
//! Means can be compared only if they are over the same workloads. So a setting that failed anywhere has no mean.
//! Only if that is true of every setting are the workloads with a failure left out instead.

use std::collections::HashSet;

use inlab_runtime::Status;

use super::ties::{AND, Contest, Score, list};
use crate::experiment::{Experiment, is_no_choice, steers_inlining};
use crate::groups::{distinct, geometric_mean, group_by};
use crate::results::{Counterparts, Results, Row, describe_metric};
use crate::statistics::{Interval, noise_of_mean};

pub(super) const WORKLOAD: usize = 0;
const TARGET: usize = 1;
const CONFIG: usize = 2;

/// A metric to minimise on one target.
#[derive(Clone)]
pub(super) struct Measure<'a> {
    pub target: &'a str,
    metric: &'a str,
    /// Whether it is 0 somewhere, so that it has no ratios and its mean is the arithmetic one.
    pub has_zeros: bool,
    pub heading: String,
}

/// Each setting with its rows.
pub(super) type Settings<'a> = Vec<(Vec<&'a str>, Vec<&'a Row>)>;

/// Some workloads, by name.
pub(super) type Workloads<'a> = HashSet<&'a str>;

/// The rows of one group of workloads, in which the same variables have values.
pub(super) struct Section<'a> {
    pub results: &'a Results,
    pub rows: Vec<&'a Row>,
    /// The columns that say what the program had to do: the workload, its arguments and its layout.
    pub task: Vec<usize>,
    /// The columns that one is free to choose.
    pub setting: Vec<usize>,
    pub settings: Settings<'a>,
    /// The experiment's objective on each target, or the usual costs if it has none. The first one ranks the settings.
    pub objectives: Vec<Measure<'a>>,
    /// The experiment's objective, if no row has a value of it.
    pub unmeasured: Option<&'a str>,
    /// What a ranking shows beside them.
    pub others: Vec<Measure<'a>>,
    /// The workloads that have a failed point, and those that the means leave out.
    pub failed: Workloads<'a>,
    pub left_out: Workloads<'a>,
    /// What ratios are relative to, in words and as rows.
    pub unit_name: String,
    units: Counterparts<'a>,
}

impl<'a> Section<'a> {
    /// `None` if the rows have no cost. `columns` are the dimensions in which they have a value.
    pub fn new(
        results: &'a Results,
        experiment: &'a Experiment,
        rows: Vec<&'a Row>,
        columns: &[usize],
    ) -> Option<Self> {
        let table = &results.table;
        let varies = |&column: &usize| rows.iter().any(|row| row.point[column] != rows[0].point[column]);
        let free = columns.iter().copied().filter(|&column| column >= CONFIG).filter(varies);
        let (mut task, setting): (Vec<usize>, Vec<usize>) =
            free.partition(|&c| is_no_choice(&table.columns[c]));
        task.insert(0, WORKLOAD);

        let (unit_name, units) = units(results, experiment, &rows, &setting);
        let [objectives, others] = measures(results, experiment, &rows);
        let unmeasured = experiment
            .objective
            .as_deref()
            .filter(|name| rows.iter().all(|row| results.value(row, name).is_none()));
        let settings = group_by(rows.iter().copied(), |row| row.names(&setting));
        let has_failed = |row: &&Row| row.status != Status::Ok;
        let failed: Workloads =
            rows.iter().copied().filter(has_failed).map(|row| row.name(WORKLOAD)).collect();
        let is_any_sound = settings.iter().any(|(_, rows)| !rows.iter().any(has_failed));
        let left_out = if is_any_sound { Workloads::new() } else { failed.clone() };
        let section = Section {
            results,
            rows,
            task,
            setting,
            settings,
            objectives,
            unmeasured,
            others,
            failed,
            left_out,
            unit_name,
            units,
        };
        Some(section).filter(|section| !section.objectives.is_empty())
    }

    /// The number of workloads that the means are over.
    pub fn workload_count(&self) -> usize {
        distinct(self.rows.iter().map(|row| row.name(WORKLOAD))).len() - self.left_out.len()
    }

    /// The names of `columns`.
    pub fn names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.results.table.columns[column].clone()).collect()
    }

    fn value(&self, row: &Row, measure: &Measure) -> Option<f64> {
        self.results.value(row, measure.metric).filter(|_| row.point[TARGET] == measure.target)
    }

    fn score(&self, row: &Row, measure: &Measure) -> Option<Score> {
        let value = self.value(row, measure)?;
        let unit =
            self.units.of(row).and_then(|unit| self.value(unit, measure)).filter(|_| !measure.has_zeros);
        let ratio = unit.map(|unit| value / unit).filter(|ratio| ratio.is_normal());
        Some(Score { value, ratio, noise: self.results.noise(row, measure.metric) })
    }

    /// The scores of the `rows` of one task.
    pub fn contest(&self, rows: &[&'a Row], measure: &Measure) -> Contest<'a> {
        let own = rows.iter().filter(|row| row.point[TARGET] == measure.target);
        Contest(own.map(|row| (row.names(&self.setting), self.score(row, measure))).collect())
    }

    /// The scores in `rows`, by workload, without those that are `left_out`. There are none if another row lacks one.
    fn scores(&self, rows: &[&Row], measure: &Measure, left_out: &Workloads) -> Option<Vec<Vec<Score>>> {
        // A metric may not apply to a workload, as the steady state does not to a program that marks none.
        let applies = |row: &Row| row.status != Status::Ok || self.value(row, measure).is_some();
        let counts = |row: &&Row| {
            row.point[TARGET] == measure.target && applies(row) && !left_out.contains(row.name(WORKLOAD))
        };
        let workloads = group_by(rows.iter().copied().filter(counts), |row| row.name(WORKLOAD));
        workloads.iter().map(|(_, rows)| rows.iter().map(|row| self.score(row, measure)).collect()).collect()
    }

    /// The mean of each setting's scores.
    pub fn means(&self, measure: &Measure, left_out: &Workloads) -> Contest<'a> {
        let mean = |rows: &[&Row]| {
            let workloads = self.scores(rows, measure, left_out).filter(|workloads| !workloads.is_empty())?;
            let all = || workloads.iter().flatten();
            let values = all().map(|score| score.value);
            let noises: Option<Vec<_>> =
                workloads.iter().map(|own| Some((own[0].noise?, own.len()))).collect();
            Some(Score {
                value: if measure.has_zeros {
                    values.sum::<f64>() / all().count() as f64
                } else {
                    geometric_mean(values)?
                },
                ratio: all().map(|score| score.ratio).collect::<Option<Vec<_>>>().and_then(geometric_mean),
                noise: noises.map(|noises| noise_of_mean(&noises)),
            })
        };
        Contest(self.settings.iter().map(|(setting, rows)| (setting.clone(), mean(rows))).collect())
    }

    /// The mean `score` of the setting with this `index` as text, with the interval of a ratio.
    pub fn figure(&self, index: usize, score: Score, measure: &Measure, left_out: &Workloads) -> String {
        let ratios = |scores: Vec<Score>| scores.iter().map(|score| score.ratio).collect::<Option<Vec<_>>>();
        let interval = || {
            let workloads = self.scores(&self.settings[index].1, measure, left_out)?.into_iter().map(ratios);
            Interval::of_geometric_mean(&workloads.collect::<Option<Vec<_>>>()?).filter(|at| at.low < at.high)
        };
        interval().map_or_else(|| score.to_string(), |interval| interval.to_string())
    }

    /// Why some figures are no ratios, if their reference failed.
    pub fn lost_reference(&self) -> Option<String> {
        let is_lost = |row: &&&Row| self.units.of(row).is_some_and(|unit| unit.status != Status::Ok);
        let names = distinct(self.rows.iter().filter(is_lost).map(|row| row.name(WORKLOAD))).join(", ");
        (!names.is_empty() && !self.setting.is_empty()).then(|| {
            format!("The reference, {}, failed on {names}. There, and in the means, figures are absolute and not ratios.", self.unit_name)
        })
    }

    /// What a failure does to the means.
    pub fn caveat(&self) -> Option<String> {
        let failures = self.rows.iter().filter(|row| row.status != Status::Ok);
        let names = |columns: &[usize]| {
            let names = distinct(failures.clone().map(|row| row.names(columns).join(AND)));
            list(names.iter().map(|name| format!("`{name}`")), ", ")
        };
        (!self.failed.is_empty()).then(|| match self.left_out.is_empty() {
            true => format!(
                "No rank for what failed: {}. The other ranks and means are not affected.",
                names(&self.setting)
            ),
            false => format!("Left out of every mean, because a point failed: {}.", names(&[WORKLOAD])),
        })
    }
}

/// What the ratios of `rows` are relative to: the baseline, no inlining, or else the first setting. Where that leaves
/// a choice, it is the first, so that all settings of a task are divided by the same number.
fn units<'a>(
    results: &'a Results,
    experiment: &Experiment,
    rows: &[&'a Row],
    setting: &[usize],
) -> (String, Counterparts<'a>) {
    let (table, mut open) = (&results.table, setting.to_vec());
    let is_plain = experiment.baseline.is_none() && !results.no_inlining.rows.is_empty();
    let (name, mut units) = match &experiment.baseline {
        Some(baseline) => {
            open.retain(|&column| column != CONFIG);
            (
                Some(format!("`{baseline}`")),
                rows.iter().copied().filter(|row| row.point[CONFIG] == *baseline).collect(),
            )
        }
        None if is_plain => {
            open.retain(|&column| !steers_inlining(&table.columns[column]));
            (Some("no inlining".into()), results.no_inlining.rows.iter().collect())
        }
        None => (None, rows.to_vec()),
    };
    units.retain(|row| !row.names(&open).contains(&""));
    let first = Some(format!("`{}`", rows[0].names(&open).join(AND))).filter(|_| !open.is_empty());
    let may_differ = |name: &str| {
        name == "config"
            || is_plain && steers_inlining(name)
            || setting.iter().any(|&column| table.columns[column] == name)
    };
    // Of several rows for one task, the last that is given counts.
    (
        name.into_iter().chain(first).collect::<Vec<_>>().join(" at "),
        Counterparts::new(table, units.into_iter().rev(), may_differ),
    )
}

/// The objectives of `rows`, and the other measures that are worth a column.
fn measures<'a>(results: &'a Results, experiment: &'a Experiment, rows: &[&'a Row]) -> [Vec<Measure<'a>>; 2] {
    let targets = group_by(rows.iter().copied(), |row| row.name(TARGET));
    let measure = |(target, rows): &(&'a str, Vec<&'a Row>), metric: &'a str| {
        let metric = results.meaning(rows[0], metric);
        let least = rows.iter().filter_map(|row| results.value(row, metric)).reduce(f64::min)?;
        // Fuel can only be that of `wasm`.
        let is_plain = *target == "wasm" && (targets.len() == 1 || metric.ends_with("fuel"));
        let heading = describe_metric(metric).trim_end_matches(" (bytes)");
        let heading = if is_plain { heading.into() } else { format!("{heading} on {target}") };
        Some(Measure { target, metric, has_zeros: least <= 0.0, heading })
    };
    let on_each_target = |metrics: &[&'a str]| -> Vec<Measure> {
        targets
            .iter()
            .flat_map(|target| metrics.iter().filter_map(|metric| measure(target, metric)))
            .collect()
    };
    let usual = on_each_target(&["fuel", "total_fuel", "cycles"]);
    let named =
        Some(on_each_target(experiment.objective.as_deref().as_slice())).filter(|named| !named.is_empty());
    let objectives = named.unwrap_or(usual);

    let on_first_target = |metric| on_each_target(&[metric]).into_iter().next();
    let metrics =
        distinct(["fuel", "total_fuel"].into_iter().chain(experiment.named_metrics()).chain(["code_bytes"]));
    let others = metrics.into_iter().filter_map(on_first_target);
    let others = group_by(others, |other| other.metric).into_iter().map(|(_, mut same)| same.remove(0));
    let others =
        others.filter(|other| objectives.iter().all(|objective| objective.metric != other.metric)).collect();
    [objectives, others]
}
