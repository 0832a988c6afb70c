//! The points of an experiment, and the run that each one stands for.

use std::path::Path;

use anyhow::{bail, ensure};
use inlab_guest_ir::params::Params;
use inlab_runtime::{Run, set_parameter};

use super::{Experiment, MAX_POINTS, Variable, Workload};
use crate::command::CommandLine;
use crate::files::portable;
use crate::groups::{distinct, group_by};
use crate::inputs::Inputs;

/// One row of the results, as indices into its experiment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Point {
    pub workload: usize,
    pub target: usize,
    pub config: usize,
    /// The value of each variable. Of those swept one at a time, all but one are `None`.
    pub values: Vec<Option<usize>>,
    /// False for a point of the no-inlining line.
    pub inlines: bool,
    /// What is added to its `layout.seed`. It is 0 unless the point is run again as a sample of the noise.
    pub seed_step: u64,
}

/// Whether `name` is an `arg.NAME`, which changes the program's task rather than how it is compiled.
pub(crate) fn is_argument(name: &str) -> bool {
    name.starts_with("arg.")
}

/// Whether no value of `name` can be called best: an argument changes the task, and a layout is luck.
pub(crate) fn is_no_choice(name: &str) -> bool {
    is_argument(name) || name == "layout.seed"
}

/// Whether the parameter `name` belongs to the inliner.
pub(crate) fn steers_inlining(name: &str) -> bool {
    name.starts_with("inline.") || name.starts_with("policy.")
}

impl Experiment {
    /// The columns that say what was run.
    pub(crate) fn dimensions(&self) -> Vec<String> {
        let variables = self.variables().map(|variable| variable.name.as_str());
        ["workload", "target", "config"].into_iter().chain(variables).map(String::from).collect()
    }

    /// The cells of `point` in those columns.
    pub(crate) fn cells(&self, point: &Point) -> Vec<String> {
        let names = [
            &self.workloads[point.workload].name,
            &self.targets.0[point.target],
            &self.configs[point.config].name,
        ];
        let cell = |(variable, value): (&Variable, &Option<usize>)| {
            value.map(|index| variable.values[index].clone())
        };
        let values = self.variables().zip(&point.values).map(|pair| cell(pair).unwrap_or_default());
        names.into_iter().cloned().chain(values).collect()
    }

    /// Every point, in the order of the results, followed by those of the no-inlining line.
    pub(crate) fn points(&self) -> Vec<Point> {
        let combinations = self.combinations();
        let mut points = Vec::new();
        for workload in 0..self.workloads.len() {
            for (target, config) in self.target_configs() {
                let point = |values: &Vec<_>| Point {
                    workload,
                    target,
                    config,
                    values: values.clone(),
                    inlines: true,
                    seed_step: 0,
                };
                points.extend(combinations.iter().map(point));
            }
        }
        let by_default = self.variables().any(|variable| steers_inlining(&variable.name));
        if self.no_inlining.unwrap_or(by_default) {
            points.extend(distinct(points.iter().map(|point| self.without_inlining(point))));
        }
        points
    }

    fn target_configs(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs =
            (0..self.targets.0.len()).flat_map(|target| (0..self.configs.len()).map(move |c| (target, c)));
        pairs.filter(|&(target, config)| {
            let own = &self.configs[config].targets.0;
            own.is_empty() || own.contains(&self.targets.0[target])
        })
    }

    fn combinations(&self) -> Vec<Vec<Option<usize>>> {
        let choose = |partial: &[Vec<Option<usize>>], place: usize, variable: &Variable| {
            let with =
                |values: &[_], index| [&values[..place], &[Some(index)], &values[place + 1..]].concat();
            let choices =
                partial.iter().flat_map(|values| (0..variable.values.len()).map(move |i| (values, i)));
            choices.map(|(values, index)| with(values, index)).collect::<Vec<_>>()
        };
        let mut crossed = vec![vec![None; self.variables().count()]];
        for (place, variable) in self.vary.0.iter().enumerate() {
            crossed = choose(&crossed, place, variable);
        }
        if self.vary_each.0.is_empty() {
            return crossed;
        }
        let alone = self.variables().enumerate().skip(self.vary.0.len());
        alone.flat_map(|(place, variable)| choose(&crossed, place, variable)).collect()
    }

    fn without_inlining(&self, point: &Point) -> Point {
        let keep = |(variable, value): (&Variable, &Option<usize>)| {
            value.filter(|_| !steers_inlining(&variable.name))
        };
        Point {
            values: self.variables().zip(&point.values).map(keep).collect(),
            inlines: false,
            ..point.clone()
        }
    }

    /// Refuses too many points.
    pub(super) fn check_points(&self) -> anyhow::Result<()> {
        let lengths = |variables: &[Variable]| variables.iter().map(|v| v.values.len()).collect::<Vec<_>>();
        let alone = lengths(&self.vary_each.0).iter().sum::<usize>().max(1);
        let factors =
            [lengths(&self.vary.0), vec![alone, self.workloads.len(), self.target_configs().count()]];
        let count = factors.concat().into_iter().fold(1, usize::saturating_mul);
        let shown = if count == usize::MAX { "far more".into() } else { count.to_string() };
        ensure!(count <= MAX_POINTS, "a sweep may have {MAX_POINTS} points, and this one has {shown}");
        Ok(())
    }

    /// Refuses any setting that could not be made. Stored results may have one that an earlier inlab accepted.
    pub(crate) fn check_settings(&self) -> anyhow::Result<()> {
        let mut scratch = Params::default();
        for (name, value) in self.every_setting() {
            match placeholder(name) {
                Some(hole) if !self.mentions(&hole) => {
                    bail!("`{name}` has no effect: no `args` contain {hole}")
                }
                Some(_) => {}
                None => set_parameter(&mut scratch, name, value)?,
            }
        }
        Ok(())
    }

    /// Each name with each value that it is given anywhere.
    pub(crate) fn every_setting(&self) -> impl Iterator<Item = (&str, &str)> {
        let tables = self.workloads.iter().map(|w| &w.set).chain(self.configs.iter().map(|c| &c.set));
        let varied =
            self.variables().flat_map(|v| v.values.iter().map(|value| (v.name.as_str(), value.as_str())));
        tables.chain([&self.set]).flat_map(|table| table.iter()).chain(varied)
    }

    /// The names of each workload and config whose `set` comes to `opt.assume=stack`.
    pub(crate) fn stack_assumed_in(&self) -> Vec<[String; 2]> {
        let pairs = self.workloads.iter().flat_map(|w| self.configs.iter().map(move |c| (w, c)));
        let assuming = pairs.filter(|(workload, config)| {
            let settings = [&self.set, &workload.set, &config.set].into_iter().flat_map(|table| table.iter());
            settings
                .filter(|&(name, _)| name == "opt.assume")
                .last()
                .is_some_and(|(_, value)| value == "stack")
        });
        assuming.map(|(workload, config)| [workload.name.clone(), config.name.clone()]).collect()
    }

    fn mentions(&self, hole: &str) -> bool {
        self.workloads.iter().any(|workload| {
            let training = workload.train_args.iter().flat_map(|words| &words.0);
            let mut words = workload.args.0.iter().chain(training).chain(&workload.invoke);
            workload.template || words.any(|word| word.contains(hole))
        })
    }

    /// The settings of `point`. Of two with the same name the later one holds.
    fn settings<'a>(&'a self, point: &Point) -> Vec<(&'a str, &'a str)> {
        let tables = [&self.set, &self.workloads[point.workload].set, &self.configs[point.config].set];
        let varied = self.variables().zip(&point.values);
        let varied = varied.filter_map(|(v, &index)| Some((v.name.as_str(), v.values[index?].as_str())));
        let mut settings: Vec<_> = tables.into_iter().flat_map(|table| table.iter()).chain(varied).collect();
        if !point.inlines {
            settings.retain(|(name, _)| !steers_inlining(name));
            settings.push(("inline.policy", "none"));
        }
        settings
    }

    /// What `name` is set to at `point`, if it is set.
    pub(crate) fn setting<'a>(&'a self, point: &'a Point, name: &str) -> Option<&'a str> {
        self.settings(point).into_iter().rfind(|&(set, _)| set == name).map(|(_, value)| value)
    }

    /// The group of the workload of `point`, or nothing.
    pub(crate) fn group(&self, point: &Point) -> String {
        self.workloads[point.workload].group.clone().unwrap_or_default()
    }

    /// The workload of `point` with its placeholders filled in, and the values that fill those of a template.
    fn filled_workload(&self, point: &Point) -> (Workload, Vec<(&str, &str)>) {
        let settings = self.settings(point).into_iter().rev();
        let mut values: Vec<_> =
            settings.filter_map(|(name, value)| Some((name.strip_prefix("arg.")?, value))).collect();
        let mut workload = self.workloads[point.workload].clone();
        let training = workload.train_args.iter_mut().flat_map(|words| &mut words.0);
        for word in workload.args.0.iter_mut().chain(&mut workload.invoke).chain(training) {
            values.iter().for_each(|(name, value)| *word = word.replace(&format!("{{{name}}}"), value));
        }
        values.retain(|_| workload.template);
        (workload, values)
    }

    /// The words that make `inlab run` run `point`. `folder` holds the experiment, and `is_file` tells its inputs.
    pub(crate) fn command_line(
        &self,
        point: &Point,
        folder: &Path,
        is_file: impl Fn(&str) -> bool,
    ) -> CommandLine {
        let found = |value: &str| if is_file(value) { portable(&folder.join(value)) } else { value.into() };
        let last = |(_, mut same): (&str, Vec<_>)| same.remove(same.len() - 1);
        let settings = group_by(self.settings(point), |&(name, _)| name).into_iter().map(last);
        let settings = settings.filter(|(name, _): &(&str, &str)| !is_argument(name));
        let (workload, values) = self.filled_workload(point);
        CommandLine::of(&workload, folder)
            .with("--target", Some(found(&self.targets.0[point.target])).filter(|target| target != "wasm"))
            .with(
                "--fill",
                group_by(values, |&(name, _)| name)
                    .iter()
                    .map(|(name, same)| format!("{name}={}", same[0].1)),
            )
            .with("--set", settings.map(|(name, value)| format!("{name}={}", found(value))))
    }

    /// The run that `point` stands for.
    pub(crate) fn run(&self, point: &Point, inputs: &Inputs) -> anyhow::Result<Run> {
        let ((workload, values), settings) = (self.filled_workload(point), self.settings(point));
        let mut run =
            Run { target: inputs.target(&self.targets.0[point.target])?, ..inputs.workload(&workload)? };
        run.source.template =
            values.iter().map(|(name, value)| (format!("{{{name}}}"), value.to_string())).collect();
        for &(name, value) in settings.iter().filter(|(name, _)| !is_argument(name)) {
            run.set(name, value, |name| inputs.file(name))?;
        }
        run.params.layout_seed = run.params.layout_seed.wrapping_add(point.seed_step);

        for hole in self.variables().filter_map(|variable| placeholder(&variable.name)) {
            let is_filled = run.args.iter().all(|arg| !arg.contains(&hole));
            ensure!(is_filled, "{hole} needs a value in `set` for the points at which other variables vary");
        }
        Ok(run)
    }
}

/// `{rate}` for `arg.rate`.
fn placeholder(name: &str) -> Option<String> {
    name.strip_prefix("arg.").map(|name| format!("{{{name}}}"))
}
