//! Wall time, which belongs to one machine and so stays out of `results.csv`.

use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::ensure;
use inlab_guest_ir::params::FuelModel;
use inlab_runtime::{Job, Status};

use super::Sweep;
use super::runner::{Measurement, Options, Runner};
use crate::table::Table;
use crate::workers;

/// The file that timings are written to.
pub const TIMINGS_FILE: &str = "timings.csv";

impl Sweep {
    /// Times each point on the `wasm` target `repeat` times, with fuel off, one run at a time.
    ///
    /// A run is timed whole: parsing, training and compiling are part of it. Also returns a line for
    /// each point that failed.
    pub fn time(
        &self,
        repeat: NonZeroUsize,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> anyhow::Result<(Table, Vec<String>)> {
        let experiment = &self.experiment;
        let mut points = experiment.points();
        points.retain(|point| point.inlines && experiment.targets.0[point.target] == "wasm");
        ensure!(
            !points.is_empty(),
            "only the `wasm` target runs in real time, and the experiment does not use it"
        );
        let mut jobs =
            points.iter().map(|point| experiment.job(point)).collect::<anyhow::Result<Vec<Job>>>()?;
        jobs.iter_mut().for_each(|job| job.params.fuel_model = FuelModel::Off);

        // The first round checks the output and warms the caches. It is not timed.
        let total = jobs.len().saturating_mul(repeat.get().saturating_add(1));
        let options =
            Options { jobs: None, cache: None, skip: false, progress: &|done, _| progress(done, total) };
        let checked = Runner::new(&options)?.measure(&jobs, &[])?;
        let mut latest = checked.clone();
        let mut seconds = vec![Vec::new(); jobs.len()];
        // Each round has every point, so that a slow minute of the machine does not fall on one alone.
        for round in 1..=repeat.get() {
            let sound: Vec<usize> =
                (0..jobs.len()).filter(|&index| latest[index].status == Status::Ok).collect();
            let timed = workers::map(&sound, Some(NonZeroUsize::MIN), |&index| {
                let start = Instant::now();
                let run = Measurement::take(&jobs[index]);
                let elapsed = start.elapsed().as_secs_f64();
                progress(round * jobs.len() + index + 1, total);
                (
                    if run.status == Status::Ok { run.fault(&checked[index]).unwrap_or(run) } else { run },
                    elapsed,
                )
            })?;
            for (index, (run, elapsed)) in sound.into_iter().zip(timed) {
                latest[index] = run.into();
                seconds[index].push(elapsed);
            }
        }

        let added =
            ["host", "status", "median_seconds", "min_seconds", "max_seconds", "repeats"].map(String::from);
        let mut table = Table::new(experiment.dimensions().into_iter().chain(added));
        let host = hostname::get()?.to_string_lossy().into_owned();
        let mut failures = Vec::new();
        for ((point, run), seconds) in points.iter().zip(latest).zip(seconds) {
            let (cells, status) = (experiment.cells(point), run.status);
            failures
                .extend(run.message.iter().map(|why| format!("{}: {status}: {why}", table.describe(&cells))));
            let numbers = if status == Status::Ok { spread(seconds) } else { vec![String::new(); 4] };
            table.rows.push([cells, vec![host.clone(), status.to_string()], numbers].concat());
        }
        Ok((table, failures))
    }
}

/// The median, the least, the greatest and the count.
fn spread(mut seconds: Vec<f64>) -> Vec<String> {
    seconds.sort_by(f64::total_cmp);
    let last = seconds.len() - 1;
    let times = [seconds[last / 2].midpoint(seconds[last.div_ceil(2)]), seconds[0], seconds[last]];
    times.iter().map(|time| format!("{time:.6}")).chain([seconds.len().to_string()]).collect()
}
