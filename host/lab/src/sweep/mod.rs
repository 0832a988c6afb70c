//! Runs every point of an experiment, so that the results depend on nothing but the experiment.

mod batch;
mod cache;
mod exact;
mod findings;
mod layouts;
mod manifest;
mod programs;
mod reproduce;
mod runner;
mod shard;
mod timing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use inlab_guest_ir::params::Params;
use inlab_runtime::Run;

use batch::Batch;
pub(crate) use cache::Cache;
pub use cache::loaded_from;
pub use findings::Findings;
pub(crate) use findings::STEPS_FILE;
use layouts::Plan;
pub use manifest::Manifest;
pub(crate) use manifest::{FORMAT, MANIFEST_FILE};
pub use reproduce::Stored;
pub use runner::Options;
pub(crate) use runner::overall;
pub use shard::{Part, Shard, merge};
pub(crate) use shard::{SHARD_FILE, in_order, read_shards};
pub(crate) use timing::TIMING_METRICS;
pub use timing::{TIMINGS_FILE, Timings};

use crate::check::{Measurement, reference_run};
use crate::experiment::{Experiment, Point};
use crate::files;
use crate::groups::{distinct, group_by};
use crate::inputs::Inputs;
use crate::plot::PlotSpec;
use crate::results::ResultTable;

/// An experiment that has been checked and is ready to run.
///
/// It reads each of its files once, before the first point runs, and sees no later change to them.
#[derive(Clone, Debug)]
pub struct Sweep {
    experiment: Experiment,
    command: String,
    inputs: Arc<Inputs>,
    /// The files that look like policies, and that a `*` did not match.
    passed_over: Vec<String>,
}

impl Sweep {
    /// Reads an experiment file.
    pub fn load(path: impl AsRef<Path>) -> anyhow::Result<Sweep> {
        let path = path.as_ref();
        let command = format!("inlab sweep {}", files::shell_word(&files::portable(path)));
        Sweep::new(Experiment::load(path)?, command).with_context(|| path.display().to_string())
    }

    /// Checks an experiment. `command` is what the report gives as the way to run it again.
    pub fn new(mut experiment: Experiment, command: String) -> anyhow::Result<Sweep> {
        let passed_over = experiment.expand_policy_files()?;
        let experiment = experiment.completed()?;
        experiment.check_settings()?;
        let columns = ResultTable::of_metrics(experiment.dimensions()).with_groups();
        let objective = PlotSpec { y: experiment.objective.iter().collect(), ..PlotSpec::default() };
        objective.check(&columns).context("the objective")?;
        for (index, plot) in experiment.plots.iter().enumerate() {
            plot.check(&columns).with_context(|| format!("plot {}", index + 1))?;
        }
        let inputs = Arc::new(Inputs::within(&experiment.folder));
        experiment.targets.0.iter().try_for_each(|target| inputs.target(target).map(drop))?;
        Ok(Sweep { experiment, command, inputs, passed_over })
    }

    /// The experiment, with its defaults filled in.
    pub fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    /// Where its results go unless `--out` says otherwise; see [`Manifest::default_folder`].
    pub fn default_folder(&self) -> anyhow::Result<PathBuf> {
        manifest::default_folder(&self.experiment, &self.command)
    }

    /// One line for each file that may have been meant as a policy, and is not run.
    pub fn ignored_files(&self) -> impl Iterator<Item = String> {
        self.passed_over
            .iter()
            .map(|file| format!("{file} matches no value of inline.policy, so it is left out"))
    }

    /// One line for each parameter that is set or varied where the policy ignores it, and for each stub that is of no use.
    pub fn ignored_parameters(&self) -> anyhow::Result<Vec<String>> {
        // Two values of a variable tell as much as a thousand: at least one is not the default.
        let is_telling = |point: &&Point| {
            let mut values = self.experiment.variables().zip(&point.values);
            point.inlines
                && values.all(|(variable, value)| {
                    value.is_none_or(|index| index < 2)
                        || ["inline.policy", "inline.rule"].contains(&variable.name.as_str())
                })
        };
        let points = self.experiment.points();
        let runs = points.iter().filter(is_telling).map(|point| self.experiment.run(point, &self.inputs));
        let runs = runs.collect::<anyhow::Result<Vec<Run>>>()?;
        let workloads = group_by(&runs, |run| (&run.source.main().name, &run.stubs));
        let stubs = workloads.iter().flat_map(|(_, runs)| inlab_runtime::aot::unmatched_stubs(runs[0]));
        Ok(distinct(runs.iter().flat_map(Run::ignored_parameters).chain(stubs)))
    }

    /// Each point with its run, but for those of the no-inlining line.
    pub(crate) fn point_runs(&self) -> anyhow::Result<Vec<(Point, Run)>> {
        let points = self.experiment.points().into_iter().filter(|point| point.inlines);
        points.map(|point| self.experiment.run(&point, &self.inputs).map(|run| (point, run))).collect()
    }

    /// Its manifest, with the inputs that have been read so far.
    pub(crate) fn manifest(&self) -> Manifest {
        Manifest::new(&self.experiment, &self.command, &self.inputs)
    }

    /// Refuses an output `file` that is one of the experiment's inputs.
    pub fn spare_inputs(&self, file: &Path) -> anyhow::Result<()> {
        // What is in a folder may be the output of the last run.
        let (mut experiment, inputs) = (self.experiment.clone(), Inputs::within(&self.experiment.folder));
        experiment.workloads.iter_mut().for_each(|workload| workload.dirs.clear());
        experiment.points().iter().for_each(|point| drop(experiment.run(point, &inputs)));
        let is_input = file.is_file() && inputs.contains(file);
        ensure!(
            !is_input,
            "{} is an input of this run, and would be replaced; name another file",
            file.display()
        );
        Ok(())
    }

    /// Runs every point. A point that fails is a row with a status; an error means that none could run.
    pub fn run(&self, options: &Options) -> anyhow::Result<Findings> {
        let (manifest, measurements, runs) = self.measure(Shard::ALL, options)?;
        // If inlab cannot even read the program, earlier results are worth more than a table of errors.
        if measurements.iter().all(|run| run.is_own_error) {
            let run = self.experiment.run(&self.experiment.points()[0], &self.inputs)?;
            let plain = Measurement::take(&reference_run(&run));
            ensure!(!plain.is_own_error, "{}", plain.message.unwrap_or_default());
        }
        Ok(Findings::new(manifest, &measurements, runs))
    }

    /// Measures the points of `shard`. Also returns how many had to be run.
    fn measure(
        &self,
        shard: Shard,
        options: &Options,
    ) -> anyhow::Result<(Manifest, Vec<Arc<Measurement>>, usize)> {
        let Sweep { experiment, inputs, .. } = self;
        let plan = Plan::new(experiment, Params::default().layout_samples.try_into().ok());
        let mut batch = Batch::of_points(experiment, &plan.runs, |_| {}, inputs)?;
        // The manifest names the inputs of all points, so that it is the same in every shard.
        let manifest = self.manifest();
        batch.members = shard.pick(batch.members).collect();
        let (measurements, runs) = runner::measure(&batch, options)?;
        Ok((manifest, measurements, runs))
    }
}
