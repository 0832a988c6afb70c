//! What to measure: workloads, targets, configs and variables.

mod points;
mod settings;
mod values;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use inlab_runtime::did_you_mean;
use serde::{Deserialize, Serialize};

pub(crate) use points::{Point, is_argument, is_no_choice, steers_inlining};
pub use settings::{Settings, Variable, Variables, Words};
pub use values::parse_values;

use crate::files;
use crate::plot::PlotSpec;

/// The version of the experiment format that this inlab reads.
pub const VERSION: i64 = 1;

/// The most points that one sweep may have.
pub const MAX_POINTS: usize = 200_000;

/// The most variables and the most plots that one experiment may have.
const MAX_VARIABLES: usize = 100;
const MAX_PLOTS: usize = 200;

/// An experiment, as its TOML file gives it. `docs/experiments.md` is the reference.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    /// The version of the format.
    pub version: i64,
    /// The name of its folder under `results/`; by default the name of the file.
    pub name: String,
    /// What it asks, for the report.
    pub description: String,
    /// Where the workloads run; by default on `wasm`.
    pub targets: Words,
    /// The metric that ranks the settings, of which less is better.
    pub objective: Option<String>,
    /// The config that ratios are relative to.
    pub baseline: Option<String>,
    /// Whether to measure each workload without inlining too; by default, if an inlining parameter varies.
    pub no_inlining: Option<bool>,
    /// Parameters of every point.
    pub set: Settings,
    /// Variables that are crossed with each other.
    pub vary: Variables,
    /// Variables that are swept one at a time, the others keeping their set or default values.
    pub vary_each: Variables,
    /// The programs.
    #[serde(rename = "workload")]
    pub workloads: Vec<Workload>,
    /// Named settings to compare.
    #[serde(rename = "config")]
    pub configs: Vec<Config>,
    /// The plots to draw; by default they follow from what varies.
    #[serde(rename = "plot")]
    pub plots: Vec<PlotSpec>,
    /// The folder that its paths are relative to.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// A program and its inputs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workload {
    /// Its name in the results; by default the name of the file.
    pub name: String,
    /// The group that it is summarised in, such as `train` or `test`.
    pub group: Option<String>,
    /// The program.
    pub file: PathBuf,
    /// Its arguments, in which `{NAME}` stands for the value of `arg.NAME`.
    pub args: Words,
    /// The export to call instead of `_start`.
    pub invoke: Option<String>,
    /// Whether `{NAME}` stands for the value of `arg.NAME` in the text of a `.wat` or `.ir` file too.
    pub template: bool,
    /// The files that it starts with, each as `PATH` or `PATH::NAME`.
    pub files: Vec<PathBuf>,
    /// The folders that it starts with, likewise.
    pub dirs: Vec<PathBuf>,
    /// The imports that do nothing and return zeros, each as `MODULE` or `MODULE.NAME`.
    pub stubs: Vec<String>,
    /// Its standard input.
    pub stdin: Option<PathBuf>,
    /// The arguments of the training run.
    pub train_args: Option<Words>,
    /// The standard input of the training run.
    pub train_stdin: Option<PathBuf>,
    /// More files for the training run, which take the place of any with the same names.
    pub train_files: Vec<PathBuf>,
    /// A saved profile to use instead of a training run.
    pub profile: Option<PathBuf>,
    /// Parameters of this workload alone.
    pub set: Settings,
}

/// A named group of settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Its name in the results.
    pub name: String,
    /// Its parameters.
    pub set: Settings,
    /// The experiment's targets that it runs on; by default all.
    pub targets: Words,
}

impl Experiment {
    /// Whether `path` names an experiment rather than a program.
    pub fn accepts(path: &Path) -> bool {
        inlab_runtime::files::has_extension(path, &["toml"])
    }

    /// Reads an experiment file.
    pub fn load(path: &Path) -> anyhow::Result<Experiment> {
        let text = files::read_text(path)?;
        let mut experiment = Experiment::parse(&text).with_context(|| path.display().to_string())?;
        experiment.folder = path.parent().unwrap_or(Path::new("")).into();
        if experiment.name.is_empty() {
            experiment.name = files::stem(path);
        }
        Ok(experiment)
    }

    /// Reads the text of an experiment file.
    pub fn parse(text: &str) -> anyhow::Result<Experiment> {
        inlab_runtime::files::parse_toml(text, "an experiment", VERSION..=VERSION)
    }

    /// Replaces each value of `inline.policy` like `submissions/*.wat` with the files that match it. Returns the files
    /// beside those that look like policies too.
    pub(crate) fn expand_policy_files(&mut self) -> anyhow::Result<Vec<String>> {
        let mut variables = self.vary.0.iter_mut().chain(&mut self.vary_each.0);
        let Some(variable) = variables.find(|variable| variable.name == "inline.policy") else {
            return Ok(Vec::new());
        };
        let mut others = variable.expand_wildcards(&self.folder)?;
        others.retain(|other| {
            let looks_like_one = [".wat", ".wasm"].iter().any(|kind| other.to_lowercase().contains(kind));
            looks_like_one && self.workloads.iter().all(|workload| workload.file != Path::new(other))
        });
        Ok(others)
    }

    /// Fills in the defaults and refuses an experiment that contradicts itself.
    pub(crate) fn completed(mut self) -> anyhow::Result<Experiment> {
        self.version = VERSION;
        ensure!(!self.workloads.is_empty(), "there is no [[workload]]");
        for workload in &mut self.workloads {
            ensure!(!workload.file.as_os_str().is_empty(), "a [[workload]] has no `file`");
            if workload.name.is_empty() {
                workload.name = files::stem(&workload.file);
            }
        }
        if self.name.is_empty() {
            self.name = self.workloads[0].name.clone();
        }
        if self.targets.0.is_empty() {
            self.targets.0.push("wasm".into());
        }
        if self.configs.is_empty() {
            self.configs.push(Config { name: "default".into(), ..Config::default() });
        }
        ensure!(
            self.variables().count() <= MAX_VARIABLES,
            "an experiment may have {MAX_VARIABLES} variables"
        );
        ensure!(self.plots.len() <= MAX_PLOTS, "an experiment may have {MAX_PLOTS} plots");
        self.check_names()?;
        self.check_points()?;
        Ok(self)
    }

    fn check_names(&self) -> anyhow::Result<()> {
        let configs = || self.configs.iter().map(|config| config.name.as_str());
        let targets = || self.targets.0.iter().map(String::as_str);
        ensure!(configs().all(|name| !name.is_empty()), "a [[config]] has no `name`");
        ensure_unique("workload", self.workloads.iter().map(|workload| workload.name.as_str()))?;
        ensure_unique("config", configs())?;
        ensure_unique("target", targets())?;
        ensure_unique("variable", self.variables().map(|variable| variable.name.as_str()))?;
        ensure_unique(
            "plot",
            self.plots.iter().map(|plot| plot.name.as_str()).filter(|name| !name.is_empty()),
        )?;
        if let Some(baseline) = self.baseline.as_deref().filter(|&name| configs().all(|known| known != name))
        {
            bail!("the baseline `{baseline}` is not a [[config]]{}", did_you_mean(baseline, configs()));
        }
        for Config { name, set, targets: own } in &self.configs {
            if let Some(target) = own.0.iter().find(|target| !self.targets.0.contains(target)) {
                let hint = did_you_mean(target, targets());
                bail!("config `{name}`: `{target}` is not among the experiment's targets{hint}");
            }
            if let Some(both) =
                self.vary.0.iter().find(|variable| set.iter().any(|(n, _)| n == variable.name))
            {
                bail!("config `{name}` sets `{}`, which [vary] would override", both.name);
            }
        }
        Ok(())
    }

    /// Adds settings and variables, which take the place of any with the same names.
    pub fn amend(&mut self, set: Settings, vary: Variables) {
        let is_amended =
            |name: &str| set.iter().any(|(n, _)| n == name) || vary.0.iter().any(|v| v.name == name);
        let tables =
            self.workloads.iter_mut().map(|w| &mut w.set).chain(self.configs.iter_mut().map(|c| &mut c.set));
        tables.chain([&mut self.set]).for_each(|table| table.0.retain(|(name, _)| !is_amended(name)));
        self.vary.0.retain(|variable| !is_amended(&variable.name));
        self.vary_each.0.retain(|variable| !is_amended(&variable.name));
        // The plots were chosen for other variables.
        if !vary.0.is_empty() || !set.0.is_empty() {
            self.plots.clear();
        }
        self.set.0.extend(set.0);
        self.vary.0.extend(vary.0);
    }

    /// Replaces the targets. A config that is only for others is dropped.
    pub fn set_targets(&mut self, targets: Words) {
        self.configs.retain_mut(|config| {
            let is_for_all = config.targets.0.is_empty();
            config.targets.0.retain(|target| targets.0.contains(target));
            is_for_all || !config.targets.0.is_empty()
        });
        self.targets = targets;
    }

    /// All variables, in the order of their columns.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.vary.0.iter().chain(&self.vary_each.0)
    }

    /// The objective, and the metrics that its plots show.
    pub(crate) fn named_metrics(&self) -> impl Iterator<Item = &str> {
        self.objective.iter().chain(self.plots.iter().flat_map(|plot| &plot.y.0)).map(String::as_str)
    }

    /// `results/NAME`.
    pub fn default_folder(&self) -> PathBuf {
        crate::folder::named(&self.name)
    }
}

fn ensure_unique<'a>(what: &str, names: impl Iterator<Item = &'a str>) -> anyhow::Result<()> {
    let mut seen = std::collections::HashSet::new();
    for name in names {
        ensure!(seen.insert(name), "the {what} `{name}` occurs twice; each needs a name of its own");
    }
    Ok(())
}
