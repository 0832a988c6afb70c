//! Looks for the best set of inlining decisions, and measures policies against it.

mod exhaustive;
mod found;
mod local;
mod report;
mod trial;

use std::path::PathBuf;

use anyhow::{bail, ensure};
use inlab_guest_ir::inline::policy::BuiltIn;
use inlab_runtime::policy::{Decisions, Otherwise, Policy};
use inlab_runtime::{Metrics, Run, did_you_mean};

pub use found::Found;
pub(crate) use found::{DECISIONS_FILE, EVALUATIONS_FILE};
use trial::{Bench, Trial};

use crate::experiment::MAX_POINTS;
use crate::groups::group_by;
use crate::sweep::Options;
use crate::{cache_folder, files, folder};

/// What to search for.
#[derive(Clone, Debug)]
pub struct Search {
    /// The program. Its policy is where the search starts, and decides the sites that are not forced.
    pub run: Run,
    /// The metric to minimise; by default `fuel`, or `cycles` on a CPU.
    pub minimize: Option<String>,
    /// The most sets of decisions to try.
    pub evaluations: usize,
    /// Policy modules to rank beside the built-in policies.
    pub policies: Vec<Policy>,
    /// The seed of the random moves.
    pub seed: u64,
}

/// How many of the best policies lend their decisions as starting points.
const SEEDS: usize = 2;

impl Search {
    /// Where the results go unless `--out` says otherwise.
    pub fn default_folder(&self) -> PathBuf {
        folder::named(&(self.name() + "-search"))
    }

    fn name(&self) -> String {
        files::stem(self.run.source.main().name.as_ref())
    }

    fn metric(&self) -> anyhow::Result<&str> {
        let metric =
            self.minimize.as_deref().unwrap_or(if self.run.target.is_wasm() { "fuel" } else { "cycles" });
        let known = Metrics::default().columns();
        if known.iter().all(|(name, _)| name != metric) {
            bail!(
                "there is no metric `{metric}`{}",
                did_you_mean(metric, known.iter().map(|(name, _)| name.as_str()))
            );
        }
        Ok(metric)
    }

    /// Runs the search. The cache plays no part in it.
    pub fn run(&self, options: &Options) -> anyhow::Result<Found> {
        ensure!(
            (1..=MAX_POINTS).contains(&self.evaluations),
            "a search may have from 1 to {MAX_POINTS} evaluations"
        );
        ensure!(self.run.params.opt_enabled, "with opt.enabled=false nothing is inlined");
        cache_folder::keep_machine_code();
        let (metric, start) = (self.metric()?, self.run.decisions.as_deref().cloned().unwrap_or_default());
        let mut bench = Bench::new(&self.run, metric, self.evaluations, options)?;

        bench.try_all(&[start])?;
        let first = bench.trial(0);
        if first.cost.is_none() {
            let absent = format!("`{metric}` is not measured on {} with these settings", self.run.target);
            bail!("{}", first.run.message.as_ref().unwrap_or(&absent));
        }
        let policies = self.rank_policies(&bench)?;
        let is_proved = exhaustive::search(&mut bench)?;
        let mut flips = local::Flips::new();
        if is_proved {
            local::climb(&mut bench, &mut flips, 0)?;
        } else {
            let lent = policies.iter().take(SEEDS).map(|(_, trial)| trial.decided.clone());
            bench.try_all(&lent.collect::<Vec<_>>())?;
            local::leap(&mut bench)?;
            local::climb(&mut bench, &mut flips, 1)?;
            local::wander(&mut bench, &mut flips, self.seed, 1)?;
        }
        let best = standalone_best(&mut bench)?;
        (options.progress)(self.evaluations, self.evaluations);
        Found::new(self, metric, &bench, best, is_proved, &policies, &flips)
    }

    /// Each policy's name and trial, the best first.
    fn rank_policies(&self, bench: &Bench) -> anyhow::Result<Vec<(String, Trial)>> {
        let built_in = BuiltIn::all().map(Policy::BuiltIn);
        let all = built_in.chain([self.run.policy.clone()]).chain(self.policies.clone());
        let rule = &self.run.params.inline_rule;
        let alone = |(name, mut same): (String, Vec<Policy>)| (name, (same.remove(0), ""));
        let own_rule = (!rule.is_empty()).then(|| ("inline.rule".into(), (Policy::default(), rule.as_str())));
        let (names, policies): (Vec<_>, Vec<_>) =
            group_by(all, Policy::to_string).into_iter().map(alone).chain(own_rule).unzip();
        let mut ranked: Vec<_> = names.into_iter().zip(bench.try_policies(&policies)?).collect();
        ranked.sort_by_key(|(_, trial)| trial.rank());
        Ok(ranked)
    }
}

/// The best trial, or one as good that lists all its inlines and so does not depend on any policy.
fn standalone_best(bench: &mut Bench) -> anyhow::Result<usize> {
    let best = bench.best();
    let mut sites = bench.trial(best).decided.sites.clone();
    sites.retain(|_, &mut inlined| inlined);
    let listed = Decisions { sites, otherwise: Otherwise::Keep, ..Decisions::default() };
    // Under the JIT the shorter list may compile at other moments. The whole record repeats the run exactly.
    let mut tried = bench.try_all(&[listed, bench.trial(best).decided.clone()])?.into_iter().flatten();
    Ok(tried.find(|&number| bench.trial(number).rank() <= bench.trial(best).rank()).unwrap_or(best))
}
