//! What a sweep found, and the folder that it is written to.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use inlab_runtime::Status;
use rustc_hash::FxHashMap;

use super::Plan;
use super::manifest::{MANIFEST_FILE, Manifest};
use crate::check::Measurement;
use crate::experiment::{Experiment, Point};
use crate::folder::{Output, REPORT_FILE};
use crate::groups::distinct;
use crate::plot::{Figure, Picture, usual_plots};
use crate::report::{self, Summary};
use crate::results::{NO_INLINING_FILE, RESULTS_FILE, ResultTable, Results, Row};
use crate::table::Table;
use crate::workers;

pub(crate) const STEPS_FILE: &str = "steps.csv";

/// The outcome of a whole sweep.
#[derive(Clone, Debug)]
pub struct Findings {
    /// What was run.
    pub manifest: Manifest,
    /// The numbers.
    pub results: Results,
    /// The points whose status is not `ok`, each with its message.
    pub failures: Table,
    /// The values at which a decision flips, with the call sites concerned.
    pub steps: Table,
    /// How many samples of other layouts were added to the points, to estimate the noise.
    pub samples: usize,
    /// How many points and samples were really run; the others came from the cache or were skipped.
    pub runs: usize,
    /// The workloads whose profile came from the very input that was measured.
    pub self_trained: Vec<String>,
    /// Those whose training run stopped at a limit or a trap.
    pub cut_short: Vec<String>,
    /// The best settings and the geometric means.
    pub summary: Summary,
}

impl Findings {
    /// `measurements` has one entry for each run of the manifest's [`Plan`].
    pub(super) fn new(manifest: Manifest, measurements: &[Arc<Measurement>], runs: usize) -> Findings {
        let experiment = &manifest.experiment;
        let plan = Plan::of(&manifest);
        let (points, noise) = (plan.points(), plan.noise(measurements));
        let [mut table, mut no_inlining] =
            [(); 2].map(|()| ResultTable::of_metrics(experiment.dimensions()).with_groups());
        let mut failures =
            Table::new(experiment.dimensions().into_iter().chain(["status".into(), "message".into()]));
        let mut note_failure = |point: &Point, run: &Measurement, prefix: &str| {
            if run.status != Status::Ok {
                let message = format!("{prefix}{}", run.message.as_deref().unwrap_or_default());
                failures.rows.push([experiment.cells(point), vec![run.status.to_string(), message]].concat());
            }
        };
        // Many skipped points share one run.
        let mut rows = FxHashMap::default();
        for (point, run) in points.iter().zip(measurements) {
            let shared = rows.entry((Arc::as_ptr(run), point.workload, point.target));
            let shared = shared.or_insert_with(|| Row::of_run(Vec::new(), run, noise(point)));
            let row =
                Row { point: experiment.cells(point), group: experiment.group(point), ..shared.clone() };
            if point.inlines { &mut table } else { &mut no_inlining }.rows.push(row);
            note_failure(point, run, if point.inlines { "" } else { "without inlining: " });
        }
        for (sample, [_, run]) in plan.samples(measurements) {
            note_failure(sample, run, &format!("with layout.seed higher by {}: ", sample.seed_step));
        }
        let workloads_with = |has: fn(&Measurement) -> bool| {
            let found = points.iter().zip(measurements).filter(|(_, run)| has(run));
            let found = distinct(found.map(|(point, _)| point.workload));
            found.into_iter().map(|at| experiment.workloads[at].name.clone()).collect()
        };
        let self_trained = workloads_with(|run| run.self_trained);
        let cut_short = workloads_with(|run| run.metrics.training_cut_short == Some(1));
        let (fuel_model, stack_assumed_in) = (manifest.fuel_model(), experiment.stack_assumed_in());
        let results = Results {
            table,
            no_inlining,
            fuel_model,
            stack_assumed_in,
            objective: experiment.objective.clone(),
        };
        Findings {
            summary: Summary::new(&results, experiment),
            results,
            failures,
            steps: steps(experiment, points, measurements),
            samples: plan.runs.len() - points.len(),
            runs,
            self_trained,
            cut_short,
            manifest,
        }
    }

    /// A short hash of all results.
    pub fn digest(&self) -> String {
        let tables = [&self.results.table, &self.results.no_inlining].map(|table| table.cells().to_csv());
        crate::files::hash(tables.concat())[..16].into()
    }

    /// Writes the tables, plots, report and manifest to `folder`. Returns why any plot could not be drawn.
    ///
    /// Everything is made before the first file is replaced, and each file is replaced in one step.
    pub fn write(&self, folder: &Path, jobs: Option<NonZeroUsize>) -> anyhow::Result<Vec<String>> {
        let (pictures, warnings) = self.draw(jobs)?;
        let mut files = vec![(MANIFEST_FILE.to_owned(), self.manifest.to_json()?)];
        let Results { table, no_inlining, .. } = &self.results;
        for (name, table) in [
            (RESULTS_FILE, &table.cells()),
            (NO_INLINING_FILE, &no_inlining.cells()),
            (STEPS_FILE, &self.steps),
        ] {
            if !table.rows.is_empty() {
                files.push((name.into(), table.to_csv()));
            }
        }
        files.push((REPORT_FILE.into(), report::sweep_page(self, &pictures).into()));
        files.extend(pictures.into_iter().flat_map(Picture::into_files));
        Output::Sweep.write(folder, &files)?;
        Ok(warnings)
    }

    /// The plots, and why any could not be drawn. That must not cost the tables.
    fn draw(&self, jobs: Option<NonZeroUsize>) -> anyhow::Result<(Vec<Picture>, Vec<String>)> {
        let experiment = &self.manifest.experiment;
        let specs = match &experiment.plots[..] {
            [] => usual_plots(&self.results, experiment.baseline.as_deref()),
            plots => plots.to_vec(),
        };
        let draw = |spec: &_| workers::contain(|| Figure::new(&self.results, spec)?.picture());
        let (mut pictures, mut warnings) = (Vec::<Picture>::new(), Vec::new());
        for (drawn, number) in workers::map(&specs, jobs, draw)?.into_iter().zip(1..) {
            match drawn {
                Ok(mut picture) => {
                    // Some systems do not tell the names of files apart by their case.
                    while pictures
                        .iter()
                        .any(|other| other.figure.name.eq_ignore_ascii_case(&picture.figure.name))
                    {
                        picture.figure.name += &format!("-{number}");
                    }
                    pictures.push(picture);
                }
                Err(error) => warnings.push(format!("plot {number} was not drawn: {error:#}")),
            }
        }
        Ok((pictures, warnings))
    }
}

/// Each value of a variable at which a span starts, if the sweep also has a run in the span just below.
fn steps(experiment: &Experiment, points: &[Point], measurements: &[Arc<Measurement>]) -> Table {
    let runs: FxHashMap<&Point, &Arc<Measurement>> = points.iter().zip(measurements).collect();
    let added = ["parameter", "from", "cost_before", "cost_after", "sites"].map(String::from);
    let mut table = Table::new(experiment.dimensions().into_iter().chain(added));
    for (point, run) in points.iter().zip(measurements) {
        for (place, variable) in experiment.variables().enumerate() {
            let step = || {
                let mut previous = point.clone();
                previous.values[place] = Some(point.values[place]?.checked_sub(1)?);
                let before = runs.get(&previous)?;
                let (below, span) = (before.spans.get(&variable.name)?, run.spans.get(&variable.name)?);
                if below.high.checked_add(1) != Some(span.low) {
                    return None;
                }
                let cost = |run: &Measurement| {
                    run.metrics.cycles.or(run.metrics.fuel).map(|cost| cost.to_string()).unwrap_or_default()
                };
                let sites = [&below.freed_above[..], &span.freed_below].concat().join("; ");
                Some(vec![variable.name.clone(), span.low.to_string(), cost(before), cost(run), sites])
            };
            table.rows.extend(step().map(|cells| [experiment.cells(point), cells].concat()));
        }
    }
    table
}
