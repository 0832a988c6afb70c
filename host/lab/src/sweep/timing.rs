//! Wall time, which belongs to one machine and so stays out of `results.csv`.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use inlab_guest_ir::params::FuelModel;
use inlab_runtime::{Run, Status, Times};
use rustc_hash::FxHashMap;

use super::batch::Batch;
use super::{Options, Sweep, runner};
use crate::check::{Measurement, Witness};
use crate::experiment::{Experiment, Point, is_argument};
use crate::folder::Output;
use crate::results::{ResultTable, Row};
use crate::statistics::Interval;
use crate::{Summary, report, workers};

/// The file that timings are written to.
pub const TIMINGS_FILE: &str = "timings.csv";

/// The first three are of whole runs.
pub(crate) const TIMING_METRICS: [&str; 17] = [
    "median_seconds",
    "min_seconds",
    "max_seconds",
    "repeats",
    "compile_seconds",
    "run_seconds",
    "run_low_seconds",
    "run_high_seconds",
    "run_ratio",
    "run_low_ratio",
    "run_high_ratio",
    "steady_seconds",
    "steady_low_seconds",
    "steady_high_seconds",
    "steady_ratio",
    "steady_low_ratio",
    "steady_high_ratio",
];

const MAX_REPEATS: usize = 10_000;

/// The wall times of a sweep's points.
#[derive(Clone, Debug)]
pub struct Timings {
    /// One row per point.
    pub table: ResultTable,
    /// The same for a reader, with the differences that are too small to believe.
    pub summary: Summary,
    /// A line for each point that failed.
    pub failures: Vec<String>,
}

impl Timings {
    /// Writes the table to `folder`.
    pub fn write(&self, folder: &Path) -> anyhow::Result<()> {
        Output::Timings.write(folder, &[(TIMINGS_FILE.into(), self.table.cells().to_csv())])
    }
}

impl Sweep {
    /// Fails if [`Sweep::time`] would refuse, so that this is known before other long work.
    pub fn check_timing(&self, repeat: NonZeroUsize) -> anyhow::Result<()> {
        self.timed_points(repeat).map(drop)
    }

    fn timed_points(&self, repeat: NonZeroUsize) -> anyhow::Result<Vec<Point>> {
        ensure!(repeat.get() <= MAX_REPEATS, "a point may be timed {MAX_REPEATS} times");
        let mut points = self.experiment.points();
        points.retain(|point| point.inlines && self.experiment.targets.0[point.target] == "wasm");
        ensure!(
            !points.is_empty(),
            "only the `wasm` target runs in real time, and the experiment does not use it"
        );
        Ok(points)
    }

    /// Times each point on the `wasm` target `repeat` times, with fuel off, one run at a time.
    pub fn time(
        &self,
        repeat: NonZeroUsize,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> anyhow::Result<Timings> {
        let (experiment, points) = (&self.experiment, self.timed_points(repeat)?);
        // With the cache, a point's time would depend on which points had run before it. With the interpreter, it
        // would not be that of the point's code.
        let unmetered = |Run { params, .. }: &mut Run| {
            (params.fuel_model, params.wasmtime_cache, params.wasmtime_warmup) = (FuelModel::Off, false, 0)
        };
        let batch = Batch::of_points(experiment, &points, unmetered, &self.inputs)?;

        // The first round checks the output and trains. It is not timed.
        let total = points.len() * (repeat.get() + 1);
        let options =
            Options { jobs: None, cache: None, skip: false, progress: &|done, _| progress(done, total) };
        let (mut runs, _) = runner::measure(&batch, &options)?;
        let mut times = vec![Vec::new(); points.len()];
        // Each round has every point, so that a slow minute of the machine does not fall on one alone. Every other
        // round goes backwards, so that none gains from its place.
        for round in 1..=repeat.get() {
            for turn in 0..points.len() {
                let index = if round % 2 == 1 { turn } else { points.len() - 1 - turn };
                let member = &batch.members[index];
                if runs[index].status == Status::Ok {
                    let (run, taken) = take_timed(&batch.families[member.family].run_of(member))?;
                    times[index].push(taken);
                    runs[index] = Arc::new(run.fault(&runs[index]).unwrap_or(run));
                }
                progress(round * points.len() + turn + 1, total);
            }
        }
        times.iter_mut().zip(&runs).filter(|(_, run)| run.status != Status::Ok).for_each(|(t, _)| t.clear());

        let added = ["host", "status"].into_iter().chain(TIMING_METRICS).map(String::from);
        let columns = experiment.dimensions().into_iter().chain(added).collect();
        let mut table = ResultTable { columns, rows: Vec::new() }.with_groups();
        let host = cfg_select! {
            target_family = "wasm" => String::from("browser"),
            _ => hostname::get()?.to_string_lossy().into_owned(),
        };
        let (mut failures, units) = (Vec::new(), units(experiment, &points));
        for (index, (point, run)) in points.iter().zip(runs).enumerate() {
            let (cells, status) = (experiment.cells(point), run.status);
            failures
                .extend(run.message.iter().map(|why| format!("{}: {status}: {why}", table.describe(&cells))));
            let values = metrics(&times[index], units[index].map_or(&[], |unit| &times[unit]));
            table.rows.push(Row {
                point: [cells, vec![host.clone()]].concat(),
                status,
                values,
                group: experiment.group(point),
            });
        }
        let summary = report::of_timings(&table, &units, repeat.get());
        Ok(Timings { table, summary, failures })
    }
}

fn take_timed(run: &Run) -> anyhow::Result<(Measurement, Times)> {
    let witness = Witness::default();
    let (outcome, times) = workers::contain(|| inlab_runtime::time(run, witness.streams(&run.params)))?;
    Ok((Measurement::of(outcome, &witness), times))
}

/// The point that each is compared with: the same under the baseline config, or else the first with its task.
fn units(experiment: &Experiment, points: &[Point]) -> Vec<Option<usize>> {
    let baseline = experiment.baseline.as_ref();
    let shared = |point: &Point| {
        let values = experiment.variables().zip(&point.values);
        let kept = values.filter(|(variable, _)| baseline.is_some() || is_argument(&variable.name));
        (point.workload, kept.map(|(_, &value)| value).collect::<Vec<_>>())
    };
    let mut units = FxHashMap::default();
    for (index, point) in points.iter().enumerate() {
        if baseline.is_none_or(|name| *name == experiment.configs[point.config].name) {
            units.entry(shared(point)).or_insert(index);
        }
    }
    points.iter().map(|point| units.get(&shared(point)).copied()).collect()
}

/// The values of [`TIMING_METRICS`], to six decimals, given each round's times of a point and of its unit.
fn metrics(own: &[Times], unit: &[Times]) -> Vec<Option<f64>> {
    type Part = fn(&Times) -> Option<Duration>;
    let seconds = |times: &[Times], part: Part| -> Vec<f64> {
        times.iter().filter_map(part).map(|time| time.as_secs_f64()).collect()
    };
    let median = |samples| Interval::of_median(samples).map(|median| median.value);
    let whole = seconds(own, |times| Some(times.compiling + times.running));
    let mut values = vec![
        median(whole.clone()),
        whole.iter().copied().reduce(f64::min),
        whole.iter().copied().reduce(f64::max),
        Some(own.len() as f64).filter(|_| !own.is_empty()),
        median(seconds(own, |times| Some(times.compiling))),
    ];
    let parts: [Part; 2] = [|times| Some(times.running), |times| times.steady];
    for part in parts {
        // Two runs of one round met much the same machine, so their ratio is steadier than either.
        let (own, unit) = (seconds(own, part), seconds(unit, part));
        let ratios = own.iter().zip(unit).map(|(own, unit)| own / unit).filter(|r| r.is_finite()).collect();
        for interval in [own, ratios].map(Interval::of_median) {
            values.extend(interval.map_or([None; 3], |at| [at.value, at.low, at.high].map(Some)));
        }
    }
    values.into_iter().map(|value| value.map(|value| (value * 1e6).round() / 1e6)).collect()
}
