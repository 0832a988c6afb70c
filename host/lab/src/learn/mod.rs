//! Learns a policy from the worth of calls.
//!
//! `examples` prices the calls of the group `train`. `tree` fits a decision tree to them, and writes it as a rule.
//! `depth` finds out how deep that tree should be, from programs that it was not fitted to.

mod depth;
mod examples;
mod tree;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use inlab_guest_ir::inline::policy::{BuiltIn, Rule};
use inlab_guest_ir::params::ParamValue;
use inlab_runtime::Run;
use inlab_runtime::policy::RuleFile;

use crate::experiment::{Config, Settings};
use crate::sites::{Priced, Pricing};
use crate::sweep::{Options, Sweep};
use crate::table::Table;
use crate::{files, workers};
use examples::{Columns, Example};
use tree::Tree;

/// The groups that a policy is fitted to, and judged on.
const TRAIN: &str = "train";
const TEST: &str = "test";
/// The name of the policy among the built-in ones.
const LEARNED: &str = "learned";

/// How to learn.
#[derive(Clone, Debug)]
pub struct Learning {
    /// The most runs in which the calls of each program are priced.
    pub evaluations: usize,
    /// The share of a program's cost that a byte of code must save.
    pub byte_price: f64,
    /// The depth of the tree; by default the one that does best on programs that it was not fitted to.
    pub depth: Option<usize>,
    /// It decides which programs are held out together.
    pub seed: u64,
}

impl Default for Learning {
    fn default() -> Self {
        Learning { evaluations: 12, byte_price: 2e-6, depth: None, seed: 0 }
    }
}

/// A policy, and how well it fits.
#[derive(Clone, Debug)]
pub struct Learned {
    /// The text of its file.
    pub policy: String,
    /// For each language, under a caption: what a tree of each depth gains.
    pub fits: Vec<(String, Table)>,
    /// A line for each run with a reversed decision that failed.
    pub failures: Vec<String>,
}

impl Learning {
    /// The deepest tree that may be asked for.
    pub const MOST_DEPTH: usize = 8;

    /// Fits a policy to the group `train` of `sweep`, on the first of its targets. No other group is run.
    pub fn run(&self, sweep: &Sweep, options: &Options) -> Result<Learned> {
        ensure!(self.evaluations > 0, "learning needs at least one evaluation");
        ensure!((0.0..=1.0).contains(&self.byte_price), "the price of a byte is a share, from 0 to 1");
        let is_depth = |depth| (1..=Self::MOST_DEPTH).contains(&depth);
        ensure!(self.depth.is_none_or(is_depth), "a tree's depth is from 1 to {}", Self::MOST_DEPTH);
        let mut programs = sweep.programs(Some(TRAIN))?;
        let target = programs[0].1.target.to_string();
        programs.retain(|(_, run)| run.target.to_string() == target);

        let (columns, mut fits, mut rules) = (Columns::new(), Vec::new(), Vec::new());
        let priced = self.price(sweep, &programs, options)?;
        let examples: Vec<_> = programs
            .iter()
            .zip(&priced)
            .map(|((_, run), each)| examples::of(each, run.source.is_ruby(), &columns, self.byte_price))
            .collect();
        // A JIT counts only the calls up to each compilation, so its features mean something else.
        for (language, is_ruby) in [("Wasm", false), ("Ruby", true)] {
            let own = programs.iter().zip(&examples).filter(|((_, run), _)| run.source.is_ruby() == is_ruby);
            let own: Vec<&[Example]> =
                own.map(|(_, each)| &each[..]).filter(|each| !each.is_empty()).collect();
            let all: Vec<&Example> = own.iter().copied().flatten().collect();
            if !all.is_empty() {
                let (depth, table) = depth::choose(&own, self.depth, self.seed)?;
                let (count, priced) = (all.len(), all.iter().filter(|example| example.is_measured).count());
                let programs =
                    if own.len() == 1 { "one program".into() } else { format!("{} programs", own.len()) };
                let caption = format!("{language}: {count} calls in {programs}, {priced} of them priced");
                fits.push((format!("{caption}. The share of the possible gain that a tree gets"), table));
                rules.push(Tree::fit(&all, depth)?);
            }
        }
        let rule = match &rules[..] {
            [] => anyhow::bail!("no program of the group `{TRAIN}` makes a call that could be inlined"),
            [wasm, ruby] => tree::choice("run_steps > 0", &wasm.rule(&columns), &ruby.rule(&columns)),
            [only, ..] => only.rule(&columns),
        };
        ensure!(Rule::parse(&rule).is_ok(), "the tree is too large for a rule; choose a smaller depth");
        let failures = programs.iter().zip(&priced);
        let failures = failures
            .flat_map(|((name, _), each)| each.failures.iter().map(move |why| format!("{name}: {why}")));
        Ok(Learned { policy: self.file(&rule, &target), fits, failures: failures.collect() })
    }

    /// The calls of each program, with the prices of the hottest.
    fn price(&self, sweep: &Sweep, programs: &[(String, Run)], options: &Options) -> Result<Vec<Priced>> {
        let metric = sweep.experiment().objective.clone();
        let pricing = Pricing { metric, most_runs: Some(self.evaluations), checks: 0, ..Pricing::default() };
        let done = AtomicUsize::new(0);
        let of_program = |(name, run): &(String, Run)| {
            let alone = Options { jobs: 1.try_into().ok(), progress: &|_, _| {}, ..options.clone() };
            let priced = pricing.of_run(run, &alone).with_context(|| name.clone())?;
            (options.progress)(done.fetch_add(1, Ordering::Relaxed) + 1, programs.len());
            Ok(priced)
        };
        workers::map(programs, options.jobs, of_program)?.into_iter().collect()
    }

    fn file(&self, rule: &str, target: &str) -> String {
        let (Learning { evaluations, byte_price, seed, .. }, version) = (self, RuleFile::VERSION);
        let (inlab, target) = (env!("CARGO_PKG_VERSION"), target.replace(char::is_control, " "));
        format!(
            "# Learned by inlab {inlab} on {target}, with seed {seed}, {evaluations} evaluations and a byte price of \
             {byte_price}.\n# Use it with --set inline.policy=FILE.\n\
             version = {version}\nkeep_cold = true\nrule = \"\"\"\n{rule}\n\"\"\"\n"
        )
    }

    /// The sweep that compares the policy in `file` with the built-in ones on the group `test`, if there is such a group.
    pub fn test(sweep: &Sweep, file: &Path, command: String) -> Result<Option<Sweep>> {
        let Ok(mut experiment) = sweep.of_group(Some(TEST)) else { return Ok(None) };
        // An experiment's paths start from its own folder.
        let file = if experiment.folder == Path::new("") { file.into() } else { std::path::absolute(file)? };
        let policies = BuiltIn::all().map(|policy| (policy.show(), policy.show()));
        let config = |(name, policy): (String, String)| {
            let set = [("inline.policy".into(), policy), ("inline.rule".into(), String::new())];
            Config { name, set: Settings(set.into()), ..Config::default() }
        };
        experiment.configs =
            [(LEARNED.into(), files::portable(&file))].into_iter().chain(policies).map(config).collect();
        // An interval is then that of the ratio between two policies, and tells whether they differ.
        experiment.baseline = Some(LEARNED.into());
        experiment.name += "-learn";
        experiment.description =
            "How does the learned policy compare on programs that it was not fitted to?".into();
        if !experiment.named_metrics().any(|metric| matches!(metric, "compile_fuel" | "total_fuel")) {
            // Both compilers give the same code, and this one sooner. The experiment's own setting comes later, and holds.
            experiment.set.0.insert(0, ("compiler".into(), "native".into()));
        }
        Sweep::new(experiment, command).map(Some)
    }
}
