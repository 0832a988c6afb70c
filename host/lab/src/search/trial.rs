//! Runs a program under one set of decisions after another, and remembers how each went.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::ensure;
use inlab_guest_ir::inline::{Decision, Features, Reason};
use inlab_guest_ir::params::CompilerKind;
use inlab_runtime::policy::{Decisions, Policy, SiteName};
use inlab_runtime::trace::Detail;
use inlab_runtime::{Run, Status};

use crate::account;
use crate::check::{Measurement, reference_run};
use crate::groups::distinct;
use crate::statistics::noise_margin;
use crate::sweep::Options;
use crate::workers;

/// A call that a run met, and that could have been decided the other way.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub name: SiteName,
    pub place: String,
    pub features: Features,
    pub inlined: bool,
    /// Whether `features` describes the callee. A policy that refuses on the profile alone never looks at it.
    pub knows_callee: bool,
}

impl Site {
    /// How much the site is likely to matter.
    pub fn heat(&self) -> u64 {
        self.features.profile.calls.saturating_add(self.features.profile.block_runs)
    }
}

/// One checked run.
pub(super) struct Trial {
    pub run: Measurement,
    /// The metric to minimise; `None` if the run failed.
    pub cost: Option<u64>,
    /// The sites of the search space, in the order in which they were first met.
    pub sites: Vec<Site>,
    /// Every decision, those outside the search space included. Like `sites`, it lasts until the next batch of
    /// trials, unless this one is the best.
    pub decided: Decisions,
}

impl Trial {
    /// Lower is better. Of two trials with the same cost the smaller code wins, then the one with fewer inlines.
    pub fn rank(&self) -> (u64, Option<u64>, Option<u64>) {
        (self.cost.unwrap_or(u64::MAX), self.run.metrics.code_bytes, self.run.metrics.inlined)
    }
}

/// The program under test and the trials so far.
pub(super) struct Bench<'a> {
    run: Run,
    metric: &'a str,
    options: &'a Options<'a>,
    reference: Measurement,
    /// How many trials there may be.
    budget: usize,
    /// Each set of decisions that was tried, with its trial.
    pub trials: Vec<(Arc<Decisions>, Trial)>,
    numbers: HashMap<Arc<Decisions>, usize>,
    best: usize,
    /// The trials that still have their sites and decisions.
    detailed: Vec<usize>,
}

impl<'a> Bench<'a> {
    pub fn new(run: &Run, metric: &'a str, budget: usize, options: &'a Options<'a>) -> anyhow::Result<Self> {
        let reference = Measurement::take(&reference_run(run));
        let why = reference.message.clone().unwrap_or_default();
        ensure!(!reference.is_own_error, "{why}");
        ensure!(reference.status == Status::Ok, "the program fails even unoptimised: {why}");

        let mut run = run.clone();
        if !matches!(metric, "compile_fuel" | "total_fuel") {
            // Both compilers give the same code, and this one sooner.
            run.params.compiler = CompilerKind::Native;
        }
        Ok(Bench {
            run,
            metric,
            options,
            reference,
            budget,
            trials: Vec::new(),
            numbers: HashMap::new(),
            best: 0,
            detailed: Vec::new(),
        })
    }

    /// How many more trials there may be.
    pub fn left(&self) -> usize {
        self.budget - self.trials.len()
    }

    pub fn trial(&self, number: usize) -> &Trial {
        &self.trials[number].1
    }

    /// The number of the best trial, and of equals the first.
    pub fn best(&self) -> usize {
        self.best
    }

    /// Frees the sites and decisions of the trials that are beaten, which would take most of a long search's memory.
    /// The first trial keeps them, since the exhaustive search may come upon it again.
    fn forget_beaten(&mut self) {
        let Some((_, best)) = self.trials.get(self.best) else { return };
        let (best, trials) = (best.rank(), &mut self.trials);
        self.detailed.retain(|&number| {
            let trial = &mut trials[number].1;
            let is_needed = number == 0 || trial.rank() == best;
            if !is_needed {
                (trial.sites, trial.decided) = Default::default();
            }
            is_needed
        });
    }

    /// Runs the program under each policy and rule, with nothing forced. These count against no budget.
    pub fn try_policies(&self, policies: &[(Policy, &str)]) -> anyhow::Result<Vec<Trial>> {
        workers::map(policies, self.options.jobs, |&(ref policy, rule)| {
            let mut run = Run { policy: policy.clone(), decisions: None, ..self.run.clone() };
            run.params.set("inline.policy", &policy.to_string()).expect("any text is a name");
            run.params.inline_rule = rule.into();
            let recorded = self.try_one(&Run { decisions: Some(Arc::default()), ..run.clone() });
            // Writing the decisions down takes compile fuel, which is not the policy's.
            match run.params.compiler {
                CompilerKind::Native => recorded,
                CompilerKind::Hosted => Trial { decided: recorded.decided, ..self.try_one(&run) },
            }
        })
    }

    /// The share by which the layout alone may move the metric, if it does. Trial `best` is the luckiest of many in
    /// this layout, so what it loses in others counts towards the noise. These runs count against no budget either.
    pub fn noise(&self, best: usize) -> anyhow::Result<Option<f64>> {
        let moves = !self.run.target.is_wasm()
            && (self.metric.ends_with("cycles") || self.metric.ends_with("misses"));
        let steps = 1..=if moves { u64::from(self.run.params.layout_samples) } else { 0 };
        let samples: Vec<_> = distinct([0, best])
            .into_iter()
            .flat_map(|number| steps.clone().map(move |step| (number, step)))
            .collect();
        let pairs = workers::map(&samples, self.options.jobs, |&(number, step)| {
            let (decisions, trial) = &self.trials[number];
            let mut run = Run { decisions: Some(decisions.clone()), ..self.run.clone() };
            run.params.layout_seed = run.params.layout_seed.wrapping_add(step);
            [trial.cost, self.try_one(&run).cost]
        })?;
        Ok(noise_margin(pairs))
    }

    /// The number of the trial of each candidate; `None` for those that the budget has no room for.
    pub fn try_all(&mut self, candidates: &[Decisions]) -> anyhow::Result<Vec<Option<usize>>> {
        self.forget_beaten();
        let mut fresh =
            distinct(candidates.iter().filter(|&candidate| !self.numbers.contains_key(candidate)));
        fresh.truncate(self.left());
        let fresh: Vec<_> = fresh.into_iter().cloned().map(Arc::new).collect();
        let run = |decisions: &Arc<Decisions>| {
            self.try_one(&Run { decisions: Some(decisions.clone()), ..self.run.clone() })
        };
        let trials = workers::map(&fresh, self.options.jobs, run)?;
        for (decisions, trial) in fresh.into_iter().zip(trials) {
            let number = self.trials.len();
            self.numbers.insert(decisions.clone(), number);
            self.trials.push((decisions, trial));
            self.detailed.push(number);
            if self.trial(number).rank() < self.trial(self.best).rank() {
                self.best = number;
            }
        }
        (self.options.progress)(self.trials.len(), self.budget);
        Ok(candidates.iter().map(|candidate| self.numbers.get(candidate).copied()).collect())
    }

    fn try_one(&self, run: &Run) -> Trial {
        let (run, trace) = Measurement::take_traced(run, Detail::Events);
        let run = run.fault(&self.reference).unwrap_or(run);
        let metric = run.metrics.columns().into_iter().find(|(name, _)| name == self.metric);
        let cost = metric.and_then(|(_, value)| value).filter(|_| run.status == Status::Ok);
        let mut sites = Vec::new();
        for (name, decision) in account::of(&trace).filter(|(_, decision)| decision.callee.is_some()) {
            let Decision { features, inlined, .. } = *decision;
            let place = trace.place(decision.path[decision.path.len() - 1].position);
            let site = Site { name, place, features, inlined, knows_callee: features.callee.blocks > 0 };
            if decision.reason != Reason::Imported && self.is_in_space(&site) {
                sites.push(site);
            }
        }
        Trial { run, cost, sites, decided: trace.decided }
    }

    /// The search space holds the calls that ran, within the limits on depth and recursion that make it finite.
    fn is_in_space(&self, site: &Site) -> bool {
        let (Features { depth, recursion, .. }, params) = (site.features, &self.run.params);
        let matters = site.heat() > 0 || self.metric == "code_bytes";
        matters && depth <= params.inline_max_depth && recursion <= params.inline_max_recursion
    }
}
