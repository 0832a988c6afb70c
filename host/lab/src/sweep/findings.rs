//! What a sweep found, and the folder that it is written to.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use inlab_runtime::{Metrics, Status};

use super::manifest::{MANIFEST_FILE, Manifest, to_json};
use super::runner::Measurement;
use crate::experiment::{Experiment, Point};
use crate::plot::{Figure, usual_plots};
use crate::report::{self, Summary};
use crate::results::{NO_INLINING_FILE, RESULTS_FILE, Results};
use crate::table::{Table, distinct};
use crate::{files, workers};

const STEPS_FILE: &str = "steps.csv";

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
    /// How many points were really run; the others came from the cache or were skipped.
    pub runs: usize,
    /// The workloads whose profile came from the very input that was measured.
    pub self_trained: Vec<String>,
}

/// A table with the columns of the results of `experiment`, and no rows.
pub(super) fn empty_table(experiment: &Experiment) -> Table {
    let metrics = Metrics::default().columns().into_iter().map(|(name, _)| name);
    Table::new(experiment.dimensions().into_iter().chain(["status".into()]).chain(metrics))
}

/// The status and the metrics of a run as cells. A failed run has no numbers.
pub(crate) fn result_cells(run: &Measurement) -> Vec<String> {
    let cell =
        |(_, value): (String, Option<u64>)| value.filter(|_| run.status == Status::Ok).map(|v| v.to_string());
    let metrics = run.metrics.columns().into_iter().map(|metric| cell(metric).unwrap_or_default());
    [run.status.to_string()].into_iter().chain(metrics).collect()
}

impl Findings {
    /// `measurements` has one entry for each point of the manifest's experiment.
    pub(super) fn new(manifest: Manifest, measurements: &[Arc<Measurement>], runs: usize) -> Findings {
        let experiment = &manifest.experiment;
        let points = experiment.points();
        let (mut table, mut no_inlining) = (empty_table(experiment), empty_table(experiment));
        let mut failures =
            Table::new(experiment.dimensions().into_iter().chain(["status".into(), "message".into()]));
        for (point, run) in points.iter().zip(measurements) {
            let rows = if point.inlines { &mut table.rows } else { &mut no_inlining.rows };
            rows.push([experiment.cells(point), result_cells(run)].concat());
            if run.status != Status::Ok {
                let prefix = if point.inlines { "" } else { "without inlining: " };
                let message = format!("{prefix}{}", run.message.as_deref().unwrap_or_default());
                failures.rows.push([experiment.cells(point), vec![run.status.to_string(), message]].concat());
            }
        }
        let self_trained = points.iter().zip(measurements).filter(|(_, run)| run.self_trained);
        let self_trained =
            distinct(self_trained.map(|(point, _)| experiment.workloads[point.workload].name.clone()));
        Findings {
            results: Results { table, no_inlining, fuel_model: manifest.fuel_model() },
            failures,
            steps: steps(experiment, &points, measurements),
            runs,
            self_trained,
            manifest,
        }
    }

    /// The best settings and the geometric means.
    pub fn summary(&self) -> Summary {
        Summary::new(&self.results, self.manifest.experiment.baseline.as_deref())
    }

    /// Writes the tables, plots, report and manifest to `folder`. Returns why any plot could not be drawn.
    ///
    /// Everything is made before the first file is replaced, and each file is replaced in one step.
    pub fn write(&self, folder: &Path, jobs: Option<NonZeroUsize>) -> anyhow::Result<Vec<String>> {
        let (figures, warnings) = self.figures();
        let pictures = workers::map(&figures, jobs, |figure| anyhow::Ok((figure.svg()?, figure.png()?)))?;
        let pictures = pictures.into_iter().collect::<anyhow::Result<Vec<_>>>()?;
        let svgs: Vec<_> =
            figures.iter().zip(&pictures).map(|(figure, (svg, _))| (figure, svg.as_str())).collect();
        let report = report::sweep_page(self, &svgs);

        let write = |name: &str, bytes: &[u8]| files::write_atomically(&folder.join(name), bytes);
        write(RESULTS_FILE, &self.results.table.to_csv())?;
        for (name, table) in [(NO_INLINING_FILE, &self.results.no_inlining), (STEPS_FILE, &self.steps)] {
            if !table.rows.is_empty() {
                write(name, &table.to_csv())?;
            } else if folder.join(name).exists() {
                // It is left from another sweep, and `inlab plot` would take it for this one's.
                std::fs::remove_file(folder.join(name))?;
            }
        }
        write(MANIFEST_FILE, &to_json(&self.manifest)?)?;
        for (figure, (svg, png)) in figures.iter().zip(&pictures) {
            write(&format!("{}.svg", figure.name), svg.as_bytes())?;
            write(&format!("{}.png", figure.name), png)?;
        }
        write("report.html", report.as_bytes())?;
        Ok(warnings)
    }

    fn figures(&self) -> (Vec<Figure>, Vec<String>) {
        let experiment = &self.manifest.experiment;
        let usual = usual_plots(&self.results, experiment.baseline.as_deref());
        let (mut figures, mut warnings) = (Vec::<Figure>::new(), Vec::new());
        for (index, spec) in
            if experiment.plots.is_empty() { &usual } else { &experiment.plots }.iter().enumerate()
        {
            match Figure::new(&self.results, spec) {
                Ok(figure) if figures.iter().all(|other| other.name != figure.name) => figures.push(figure),
                Ok(figure) => figures.push(figure.numbered(index + 1)),
                Err(error) => warnings.push(format!("plot {} was not drawn: {error:#}", index + 1)),
            }
        }
        (figures, warnings)
    }
}

/// Each value of a variable at which a span starts, if the sweep also has a run in the span just below.
fn steps(experiment: &Experiment, points: &[Point], measurements: &[Arc<Measurement>]) -> Table {
    let runs: HashMap<&Point, &Arc<Measurement>> = points.iter().zip(measurements).collect();
    let added = ["parameter", "from", "cost_before", "cost_after", "sites"].map(String::from);
    let mut table = Table::new(experiment.dimensions().into_iter().chain(added));
    for (point, run) in points.iter().zip(measurements) {
        for (place, variable) in experiment.variables().enumerate() {
            let step = || {
                let mut previous = point.clone();
                previous.values[place] = Some(point.values[place]?.checked_sub(1)?);
                let before = runs.get(&previous)?;
                let (below, span) = (before.spans.get(&variable.name)?, run.spans.get(&variable.name)?);
                let cost =
                    |run: &Measurement| run.metrics.cycles.or(run.metrics.fuel).map(|cost| cost.to_string());
                let (before, after) = (cost(before).unwrap_or_default(), cost(run).unwrap_or_default());
                let cells = vec![
                    variable.name.clone(),
                    span.low.to_string(),
                    before,
                    after,
                    [&below.freed_above[..], &span.freed_below].concat().join("; "),
                ];
                (below.high.checked_add(1) == Some(span.low)).then_some(cells)
            };
            table.rows.extend(step().map(|cells| [experiment.cells(point), cells].concat()));
        }
    }
    table
}
