//! Works out the settings that would turn a decision round, by putting the site to the policy again.

use std::collections::BTreeMap;

use anyhow::Result;
use inlab_guest_ir::inline::policy::{Decider, Limits, Reply, Setup};
use inlab_guest_ir::inline::{CalleeFacts, Decision, Features, Limit, Reason};
use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::Params;

use super::Chosen;
use crate::Job;
use crate::trace::Trace;

/// A site may have to get past this many limits in turn.
const MOST_HURDLES: usize = 8;

/// Parameters with their new values.
type Changes = BTreeMap<String, String>;

/// Finds flips for the decisions of one run.
pub struct Flipper {
    chosen: Chosen,
    params: Params,
    /// Under the JIT a site's calls go on rising, so no threshold keeps it out for good.
    is_tiered: bool,
    callees: BTreeMap<FuncId, CalleeFacts>,
}

/// The policy under other settings.
struct Trial {
    setup: Setup,
    params: Params,
}

impl Trial {
    /// What the inliner would say, in its order, the budget aside. A policy module is taken to approve.
    fn judge(&self, site: &Features) -> Result<(), Reason> {
        let policy = Decider::new(&self.setup, &|_| Reply::Priority(1.0));
        policy.screen(&site.profile)?;
        Reason::BlocksOff.refuse_if(site.callee.is_block && !self.params.inline_blocks)?;
        Reason::ReplacementsOff.refuse_if(site.callee.is_core && !self.params.inline_replacements)?;
        policy.judge(site)?;
        policy.at_most(Limit::MaxDepth, site.depth)?;
        policy.at_most(Limit::MaxRecursion, site.recursion)?;
        policy.admit(site)
    }
}

impl Flipper {
    /// For the run of `job` that gave `trace`.
    pub fn new(job: &Job, trace: &Trace) -> Result<Self> {
        let decisions = trace.compilations.iter().flat_map(|each| &each.decisions);
        let measured = decisions.filter(|decision| decision.features.callee.size > 0);
        let mut callees = trace.callees.clone();
        callees.extend(measured.filter_map(|decision| Some((decision.callee?, decision.features.callee))));
        let is_tiered = !crate::aot::accepts(&job.file);
        Ok(Flipper { chosen: Chosen::load(&job.params)?, params: job.params.clone(), is_tiered, callees })
    }

    /// What is known of the callee. A call that is refused on its profile alone has it from another decision.
    pub fn callee_facts(&self, decision: &Decision) -> Option<CalleeFacts> {
        let own = Some(decision.features.callee).filter(|facts| facts.size > 0);
        own.or_else(|| self.callees.get(&decision.callee?).copied())
    }

    fn features(&self, decision: &Decision) -> Features {
        Features { callee: self.callee_facts(decision).unwrap_or_default(), ..decision.features }
    }

    /// The `NAME=VALUE` settings that together give `decision` the other verdict; none if no parameter would.
    /// `others` are all the decisions of its compilation.
    pub fn flip(&self, decision: &Decision, others: &[Decision]) -> Vec<String> {
        let changes = match decision.reason {
            Reason::Forced | Reason::Module(false) => None,
            _ if decision.inlined => self.keep_out(decision, others),
            _ => self.let_in(decision, others),
        };
        changes.into_iter().flatten().map(|(name, value)| format!("{name}={value}")).collect()
    }

    /// `None` if a change is not a valid setting.
    fn trial(&self, changes: &Changes) -> Option<Trial> {
        let mut params = self.params.clone();
        changes.iter().try_for_each(|(name, value)| params.set(name, value)).ok()?;
        let value = |(name, value): &(String, f64)| *params.policy_numbers.get(name).unwrap_or(value);
        let numbers: Vec<f64> = self.chosen.numbers.iter().map(value).collect();
        Some(Trial { setup: Setup::new(self.chosen.choice.clone(), &numbers, &params), params })
    }

    /// The nearest whole settings at which one of the policy's comparisons about `site` would go the other way.
    fn neighbours(&self, site: &Features) -> Vec<Changes> {
        let Some(trial) = self.trial(&Changes::new()) else { return Vec::new() };
        trial.judge(site).ok();
        let Limits { shared, own } = trial.setup.limits();
        let own = self.chosen.numbers.iter().map(|(name, _)| name.as_str()).zip(own);
        let mut shared: Vec<_> = Limits::SHARED.iter().map(|limit| limit.names().0).zip(shared).collect();
        // The size is the more telling of the default policy's two numbers.
        shared.swap(0, 1);
        shared.retain(|&(name, _)| !self.is_tiered || name != Limit::Threshold.names().0);
        let beyond = own
            .chain(shared)
            .flat_map(|(name, span)| [(name, span.low.ceil() - 1.0), (name, span.high.floor() + 1.0)]);
        let sensible = beyond.filter(|(_, value)| (0.0..=f64::from(u32::MAX)).contains(value));
        sensible.map(|(name, value)| [(name.into(), value.to_string())].into()).collect()
    }

    /// Prefers a change under which the calls that lead to this one are still inlined.
    fn keep_out(&self, decision: &Decision, others: &[Decision]) -> Option<Changes> {
        let leads_here = |other: &&Decision| {
            let next = decision.path.get(other.path.len()).map(|link| link.caller);
            other.inlined && other.callee == next && decision.path.starts_with(&other.path)
        };
        let callers: Vec<&Decision> = others.iter().filter(leads_here).collect();
        self.neighbours(&decision.features).into_iter().find(|changes| {
            self.trial(changes).is_some_and(|trial| {
                trial.judge(&decision.features).is_err()
                    && callers.iter().all(|caller| trial.judge(&caller.features).is_ok())
            })
        })
    }

    fn let_in(&self, decision: &Decision, others: &[Decision]) -> Option<Changes> {
        let (site, mut reason, mut changes) = (self.features(decision), decision.reason, Changes::new());
        for _ in 0..MOST_HURDLES {
            changes.extend(match reason {
                Reason::Beyond { limit, setting, value } => {
                    [(limit.names().0.into(), just_past(setting, value))].into()
                }
                Reason::BlocksOff => [("inline.blocks".into(), "true".into())].into(),
                Reason::ReplacementsOff => [("inline.replacements".into(), "true".into())].into(),
                Reason::ModuleGrowth => [("inline.module_growth".into(), "unlimited".into())].into(),
                Reason::Rule(false) => {
                    let approves = |changes: &Changes| {
                        self.trial(changes).is_some_and(|trial| trial.judge(&site).is_ok())
                    };
                    self.neighbours(&site).into_iter().find(approves)?
                }
                _ => return None,
            });
            let trial = self.trial(&changes)?;
            // Nothing is known of the targets of a call that stayed dynamic.
            if decision.callee.is_none() {
                return Some(changes);
            }
            // An import is refused on its profile first, and for good after that.
            if !self.is_tiered && site.callee.size == 0 {
                return None;
            }
            match trial.judge(&site) {
                Err(next) => reason = next,
                Ok(()) => {
                    let needed = self.budget_needed(decision, others, &trial);
                    if needed > self.params.inline_budget.into() {
                        changes.insert(Limit::Budget.names().0.into(), needed.to_string());
                    }
                    return Some(changes);
                }
            }
        }
        None
    }

    /// Room for the call, and for the refused calls that would be let in ahead of it.
    fn budget_needed(&self, decision: &Decision, others: &[Decision], trial: &Trial) -> u64 {
        let is_budget = |each: &Decision| matches!(each.reason, Reason::Beyond { limit: Limit::Budget, .. });
        let size = |each: &Decision| u64::from(self.features(each).callee.size);
        let is_let_in = |each: &Decision| {
            matches!(each.reason, Reason::Beyond { .. })
                && each.callee.is_some()
                && trial.judge(&self.features(each)).is_ok()
        };
        // A call that the policy refused never queued for the budget, so any other may come before it.
        let (ahead, growth) = match others.iter().position(|other| std::ptr::eq(other, decision)) {
            Some(index) if is_budget(decision) => (&others[..index], decision.features.growth.into()),
            _ => {
                let grown = |each: &Decision| u64::from(each.features.growth) + size(each);
                (others, others.iter().filter(|each| each.inlined).map(grown).max().unwrap_or(0))
            }
        };
        let rivals = ahead.iter().filter(|each| !std::ptr::eq(*each, decision) && is_let_in(each));
        growth + rivals.map(size).sum::<u64>() + size(decision)
    }
}

/// `value` with few digits, rounded away from `setting`.
fn just_past(setting: f64, value: f64) -> String {
    let round = |scale: f64| {
        if value > setting { (value * scale).ceil() / scale } else { (value * scale).floor() / scale }
    };
    let scales = [1.0, 1e2, 1e4, 1e6, 1e9].into_iter().map(round);
    scales
        .into_iter()
        .find(|rounded| (rounded - value).abs() <= value.abs() / 100.0)
        .unwrap_or(value)
        .to_string()
}
