//! `manifest.json`: everything that the results of a sweep or a search depend on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use inlab_guest_ir::params::Params;
use inlab_runtime::Target;
use inlab_runtime::compiler::MODULE;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::command::CommandLine;
use crate::experiment::{Experiment, Point};
use crate::files;
use crate::inputs::Inputs;
use crate::search::SearchSettings;

pub(crate) const MANIFEST_FILE: &str = "manifest.json";

/// The version of the manifest and shard formats.
pub(crate) const FORMAT: u64 = 1;

const POLICY: &str = "inline.policy";

/// What was run, and by what. It holds no time and no host, so that a second run writes the same bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of this format.
    pub format: u64,
    /// The version of inlab.
    pub version: String,
    /// The command that makes these results.
    pub command: String,
    /// The SHA-256 of the hosted compiler's module.
    pub compiler_module: Option<String>,
    /// The SHA-256 of the file of each CPU among the targets.
    pub cpus: BTreeMap<String, String>,
    /// The SHA-256 of each program, required file, data file, policy and profile.
    pub inputs: BTreeMap<String, String>,
    /// The value of each parameter at points that do not set it.
    pub parameters: BTreeMap<String, String>,
    /// For each policy that some points choose, the values that it brings in the place of those. If they differ
    /// for Ruby programs, those have an entry such as `default on Ruby`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub policy_parameters: BTreeMap<String, BTreeMap<String, String>>,
    /// The experiment, with its defaults filled in.
    pub experiment: Experiment,
    /// How its points were searched, if they were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<SearchSettings>,
}

impl Manifest {
    pub(super) fn new(experiment: &Experiment, command: &str, inputs: &Inputs) -> Manifest {
        let parameters = parameters_under(experiment, None, false);
        let policy_parameters = policy_parameters(experiment, &parameters);
        let cpu = |target: &String| Some((target.clone(), Target::built_in_file(target)?.hash().into()));
        Manifest {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            command: command.into(),
            compiler_module: Some(MODULE).filter(|module| !module.is_empty()).map(files::hash),
            cpus: experiment.targets.0.iter().filter_map(cpu).collect(),
            inputs: inputs.hashes(),
            parameters,
            policy_parameters,
            experiment: experiment.clone(),
            search: None,
        }
    }

    /// The contents of its file.
    pub(crate) fn to_json(&self) -> anyhow::Result<Vec<u8>> {
        Ok((serde_json::to_string_pretty(self)? + "\n").into_bytes())
    }

    /// Reads the manifest in `folder`.
    pub fn read(folder: &Path) -> anyhow::Result<Manifest> {
        read_json(&folder.join(MANIFEST_FILE))
    }

    /// `results/NAME`, unless that holds the results of another experiment file of the same name.
    pub fn default_folder(&self) -> anyhow::Result<PathBuf> {
        default_folder(&self.experiment, &self.command)
    }

    /// The command that runs `point` alone, from the folder that the sweep was run in.
    pub(crate) fn command_of(&self, point: &Point) -> String {
        self.command_line(point).run_once()
    }

    /// The program and the options in that command.
    pub(crate) fn command_line(&self, point: &Point) -> CommandLine {
        let file = swept_file(&self.command).filter(|file| Experiment::accepts(file)).unwrap_or_default();
        let is_file = |name: &str| self.inputs.contains_key(name.trim_start_matches("./"));
        self.experiment.command_line(point, file.parent().unwrap_or(&file), is_file)
    }

    /// The command that checks whether the results still have this `digest`.
    pub(crate) fn reproducing_command(&self, digest: &str) -> String {
        // Anywhere later the options might land among the program's arguments.
        self.command.replacen("inlab sweep", &format!("inlab sweep --reproduce --digest {digest}"), 1)
    }

    /// The fuel model, unless it differs between points.
    pub(crate) fn fuel_model(&self) -> Option<String> {
        let experiment = &self.experiment;
        let tables =
            experiment.workloads.iter().map(|w| &w.set).chain(experiment.configs.iter().map(|c| &c.set));
        let set = tables.flat_map(|table| table.iter()).map(|(name, _)| name);
        let mut names = set.chain(experiment.variables().map(|variable| variable.name.as_str()));
        self.parameters.get("fuel.model").filter(|_| names.all(|name| name != "fuel.model")).cloned()
    }

    /// The entries that differ from `other`'s, such as `inputs: fib.rb`. How the command was spelt is no difference.
    pub(super) fn differences(&self, other: &Manifest) -> Vec<String> {
        let (own, other) = (serde_json::json!(self), serde_json::json!(other));
        let differing = |a: &Value, b: &Value| {
            let names = [a, b].into_iter().filter_map(Value::as_object).flat_map(|object| object.keys());
            crate::groups::distinct(names.filter(|&name| a[name] != b[name]).cloned())
        };
        let describe = |name: String| match differing(&own[&name], &other[&name]) {
            entries if entries.is_empty() => name,
            entries => format!("{name}: {}", entries.join(", ")),
        };
        differing(&own, &other).into_iter().filter(|name| name != "command").map(describe).collect()
    }
}

/// The value of each parameter after the experiment's own `set`, and then the choice of `policy`.
fn parameters_under(
    experiment: &Experiment,
    policy: Option<&str>,
    is_ruby: bool,
) -> BTreeMap<String, String> {
    let mut params = Params::usual(is_ruby);
    for (name, value) in experiment.set.iter().chain(policy.map(|policy| (POLICY, policy))) {
        // An `arg.NAME` is no parameter.
        params.set(name, value).ok();
    }
    let values =
        Params::describe().into_iter().filter_map(|param| Some((param.name.into(), params.get(param.name)?)));
    values.chain(experiment.set.0.iter().cloned()).collect()
}

fn policy_parameters(
    experiment: &Experiment,
    general: &BTreeMap<String, String>,
) -> BTreeMap<String, BTreeMap<String, String>> {
    let named = experiment.every_setting().filter(|&(name, _)| name == POLICY).map(|(_, policy)| policy);
    let mut found = BTreeMap::new();
    for policy in named.chain([general[POLICY].as_str()]) {
        let [own, on_ruby] = [false, true].map(|is_ruby| {
            let mut values = parameters_under(experiment, Some(policy), is_ruby);
            values.retain(|name, value| name != POLICY && general[name] != *value);
            values
        });
        found.extend((on_ruby != own).then(|| (format!("{policy} on Ruby"), on_ruby)));
        found.extend((!own.is_empty()).then(|| (policy.to_owned(), own)));
    }
    found
}

pub(super) fn default_folder(experiment: &Experiment, command: &str) -> anyhow::Result<PathBuf> {
    let folder = experiment.default_folder();
    let owner = Manifest::read(&folder).ok().and_then(|stored| experiment_file(&stored.command));
    match owner {
        Some(owner) if Some(&owner) != experiment_file(command).as_ref() => {
            bail!(
                "{} holds the results of {}; name another folder with --out",
                folder.display(),
                owner.display()
            )
        }
        _ => Ok(folder),
    }
}

/// The experiment or the program that `command` sweeps.
fn swept_file(command: &str) -> Option<PathBuf> {
    shlex::split(command)?.get(2).map(PathBuf::from)
}

/// The experiment file that `command` sweeps, if it still exists.
fn experiment_file(command: &str) -> Option<PathBuf> {
    swept_file(command).filter(|file| Experiment::accepts(file))?.canonicalize().ok()
}

/// Reads a manifest or a shard, after making sure that it has the format which this inlab writes.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }
    let text = files::read_text(path)?;
    let parse = || {
        let Versioned { format } = serde_json::from_str(&text)?;
        ensure!(format == FORMAT, "this inlab reads format {FORMAT}, not {format}");
        Ok(serde_json::from_str(&text)?)
    };
    parse().with_context(|| path.display().to_string())
}
