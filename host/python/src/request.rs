//! The keyword arguments of a call, which have the names of an experiment's keys.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use inlab_lab::experiment::{Settings, Variables, Words, Workload};
use inlab_lab::{CommandLine, Experiment, Options, Sweep};
use inlab_runtime::{Run, suggest_key};
use pyo3::prelude::*;
use serde::Deserialize;

/// An experiment's file or a program, and what to change in it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    workload: Workload,
    set: Settings,
    vary: Variables,
    targets: Option<Words>,
    objective: Option<String>,
    pub jobs: Option<NonZeroUsize>,
    cache: bool,
}

impl FromPyObject<'_, '_> for Request {
    type Error = PyErr;

    fn extract(json: Borrowed<PyAny>) -> PyResult<Self> {
        // By way of a value, so that a message names no line of a text that the caller never saw.
        let request = serde_json::from_str(&json.extract::<String>()?).and_then(serde_json::from_value);
        request.map_err(|error| crate::raise(anyhow!("{error}{}", suggest_key(&error.to_string()))))
    }
}

impl Request {
    /// The experiment, as `inlab sweep` makes it of the same options.
    pub fn sweep(&self) -> Result<Sweep> {
        let file = &self.workload.file;
        let mut experiment = if Experiment::accepts(file) {
            let is_bare = self.workload == Workload { file: file.clone(), ..Workload::default() };
            ensure!(is_bare, "an experiment gives its programs' arguments and inputs in its [[workload]]s");
            Experiment::load(file)?
        } else {
            Experiment { workloads: vec![self.workload.clone()], ..Experiment::default() }
        };
        experiment.amend(self.set.clone(), self.vary.clone());
        experiment.objective = self.objective.clone().or(experiment.objective);
        self.targets.iter().for_each(|targets| experiment.set_targets(targets.clone()));
        let command = CommandLine::of(&self.workload, Path::new(""))
            .with("--target", self.targets.iter().map(|targets| targets.0.join(",")))
            .with("--set", self.set.iter().map(|(name, value)| format!("{name}={value}")))
            .with("--vary", self.vary.0.iter().map(|each| format!("{}={}", each.name, each.values.join(","))))
            .with("--objective", &self.objective);
        Sweep::new(experiment, command.text("sweep"))
    }

    /// The one run of a program.
    pub fn run(&self) -> Result<Run> {
        let file = &self.workload.file;
        ensure!(!Experiment::accepts(file), "{} is an experiment; give it to `sweep`", file.display());
        let mut programs = self.sweep()?.programs(None)?;
        ensure!(programs.len() == 1, "a run has one target; `sweep` takes several");
        Ok(programs.remove(0).1)
    }

    pub fn options<'a>(&self, progress: &'a (dyn Fn(usize, usize) + Sync)) -> Options<'a> {
        let usual = Options::default();
        Options { jobs: self.jobs, cache: usual.cache.filter(|_| self.cache), skip: usual.skip, progress }
    }
}
