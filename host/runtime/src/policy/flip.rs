//! Works out the settings that would turn a decision round, by putting the site to the policy again.

use std::collections::{BTreeMap, HashMap};

use inlab_guest_ir::inline::policy::{Decider, Limits, Reply, Setup};
use inlab_guest_ir::inline::{CalleeFacts, Decision, Limit, Link, Reason};
use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::Params;

use super::Chosen;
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

/// Finds flips within one compilation, whose calls compete for one budget.
pub struct Flips<'a> {
    flipper: &'a Flipper,
    decisions: &'a [Decision],
    /// The calls that were inlined, by their path and their callee.
    inlined: HashMap<(&'a [Link], FuncId), &'a Decision>,
    final_growth: u64,
    /// For each change so far: the size of the refused calls that it would let in, summed up to each decision.
    rivals: BTreeMap<Changes, Vec<u64>>,
}

/// The policy under other settings.
struct Alternative<'a> {
    flipper: &'a Flipper,
    setup: Setup,
}

impl Alternative<'_> {
    /// What the inliner would say now, the budget aside. Nothing is forced, and a policy module is taken to approve.
    fn judge(&self, decision: &Decision) -> Result<(), Reason> {
        let mut question = decision.probe().ok_or(decision.reason)?;
        let policy = Decider::new(&self.setup, &|_| Reply::Priority(1.0));
        policy.judge(&mut question, &mut self.flipper.callee_facts(decision).unwrap_or_default())?;
        policy.admit(&question.features)
    }
}

impl Flipper {
    /// For the run that gave `trace`.
    pub(crate) fn new(chosen: Chosen, params: &Params, is_tiered: bool, trace: &Trace) -> Self {
        let decisions = trace.compilations.iter().flat_map(|each| &each.decisions);
        let measured = decisions.filter(|decision| decision.features.callee.size > 0);
        let mut callees = trace.callees.clone();
        callees.extend(measured.filter_map(|decision| Some((decision.callee?, decision.features.callee))));
        Flipper { chosen, params: params.clone(), is_tiered, callees }
    }

    /// The flips of the `decisions` of one compilation.
    pub fn among<'a>(&'a self, decisions: &'a [Decision]) -> Flips<'a> {
        let inlined = || decisions.iter().filter(|each| each.inlined);
        let grown = |each: &Decision| u64::from(each.features.growth) + self.size(each);
        Flips {
            flipper: self,
            decisions,
            inlined: inlined().filter_map(|each| Some(((&each.path[..], each.callee?), each))).collect(),
            final_growth: inlined().map(grown).max().unwrap_or(0),
            rivals: BTreeMap::new(),
        }
    }

    /// What is known of the callee. A call that is refused on its profile alone has it from another decision.
    fn callee_facts(&self, decision: &Decision) -> Option<CalleeFacts> {
        let own = Some(decision.features.callee).filter(|facts| facts.size > 0);
        own.or_else(|| self.callees.get(&decision.callee?).copied())
    }

    fn size(&self, decision: &Decision) -> u64 {
        self.callee_facts(decision).map_or(0, |facts| facts.trial.size.into())
    }

    /// `None` if a change is not a valid setting.
    fn under(&self, changes: &Changes) -> Option<Alternative<'_>> {
        let mut params = self.params.clone();
        changes.iter().try_for_each(|(name, value)| params.set(name, value)).ok()?;
        let value = |(name, value): &(String, f64)| *params.policy_numbers.get(name).unwrap_or(value);
        let numbers: Vec<f64> = self.chosen.numbers.iter().map(value).collect();
        let mut setup = Setup::new(self.chosen.choice.clone(), &numbers, &params);
        setup.keeps_cold = self.chosen.keeps_cold;
        Some(Alternative { flipper: self, setup })
    }

    /// The nearest whole settings at which one of the policy's comparisons about `decision` would go the other way.
    fn neighbours(&self, decision: &Decision) -> Vec<Changes> {
        let Some(other) = self.under(&Changes::new()) else { return Vec::new() };
        other.judge(decision).ok();
        let Limits { shared, own } = other.setup.take_limits();
        let own = self.chosen.numbers.iter().map(|(name, _)| name.as_str()).zip(own);
        let mut shared: Vec<_> = Limits::SHARED.iter().map(|limit| limit.names().0).zip(shared).collect();
        // The size is the most telling of the default policy's numbers.
        let size = shared.remove(1);
        shared.retain(|&(name, _)| !self.is_tiered || name != Limit::Threshold.names().0);
        let beyond = std::iter::once(size)
            .chain(own)
            .chain(shared)
            .flat_map(|(name, span)| [(name, span.low.ceil() - 1.0), (name, span.high.floor() + 1.0)]);
        let sensible = beyond.filter(|(_, value)| (0.0..=f64::from(u32::MAX)).contains(value));
        sensible.map(|(name, value)| [(name.into(), value.to_string())].into()).collect()
    }
}

impl Flips<'_> {
    /// The `NAME=VALUE` settings that together give one of the decisions the other verdict; none if no parameter would.
    pub fn of(&mut self, decision: &Decision) -> Vec<String> {
        let changes = match decision.reason {
            Reason::Forced | Reason::Replayed(_) | Reason::Module(false) | Reason::Grouped(_) => None,
            _ if decision.inlined => self.keep_out(decision),
            _ => self.let_in(decision),
        };
        changes.into_iter().flatten().map(|(name, value)| format!("{name}={value}")).collect()
    }

    /// What is known of the callee of a decision.
    pub fn callee_facts(&self, decision: &Decision) -> Option<CalleeFacts> {
        self.flipper.callee_facts(decision)
    }

    /// Prefers a change under which the calls that lead to this one are still inlined.
    fn keep_out(&self, decision: &Decision) -> Option<Changes> {
        let caller = |depth: usize| self.inlined.get(&(&decision.path[..depth], decision.path[depth].caller));
        let callers: Vec<_> = (1..decision.path.len()).filter_map(caller).collect();
        self.flipper.neighbours(decision).into_iter().find(|changes| {
            self.flipper.under(changes).is_some_and(|other| {
                other.judge(decision).is_err()
                    && callers
                        .iter()
                        .all(|caller| caller.reason == Reason::Forced || other.judge(caller).is_ok())
            })
        })
    }

    fn let_in(&mut self, decision: &Decision) -> Option<Changes> {
        let (mut reason, mut changes) = (decision.reason, Changes::new());
        for _ in 0..MOST_HURDLES {
            changes.extend(match reason {
                Reason::Beyond { limit, setting, value } => {
                    [(limit.names().0.into(), just_past(setting, value))].into()
                }
                Reason::BlocksOff => [("inline.blocks".into(), "true".into())].into(),
                Reason::ReplacementsOff => [("inline.replacements".into(), "true".into())].into(),
                Reason::ModuleGrowth => [("inline.module_growth".into(), "unlimited".into())].into(),
                Reason::FrameGrowth => [("inline.frame_growth".into(), "unlimited".into())].into(),
                Reason::Rule(false) => {
                    let approves = |changes: &Changes| {
                        self.flipper.under(changes).is_some_and(|other| other.judge(decision).is_ok())
                    };
                    self.flipper.neighbours(decision).into_iter().find(approves)?
                }
                _ => return None,
            });
            let other = self.flipper.under(&changes)?;
            // Nothing is known of the targets of a call that stayed dynamic.
            if decision.callee.is_none() {
                return Some(changes);
            }
            // An import is refused on its profile first, and for good after that.
            if !self.flipper.is_tiered && self.flipper.size(decision) == 0 {
                return None;
            }
            match other.judge(decision) {
                Err(next) => reason = next,
                Ok(()) => {
                    let needed = self.budget_needed(decision, &changes, &other);
                    if needed > self.flipper.params.inline_budget.into() {
                        changes.insert(Limit::Budget.names().0.into(), needed.to_string());
                    }
                    return Some(changes);
                }
            }
        }
        None
    }

    /// Room for the call, and for the refused calls that `changes` would let in ahead of it.
    fn budget_needed(&mut self, decision: &Decision, changes: &Changes, other: &Alternative) -> u64 {
        let Flips { flipper, decisions, final_growth, .. } = *self;
        // The policy does not look at the budget, so many changes have the same rivals.
        let mut changes = changes.clone();
        changes.remove(Limit::Budget.names().0);
        let sizes_before = self.rivals.entry(changes).or_insert_with(|| {
            let mut sums = vec![0];
            for each in decisions {
                let is_let_in = matches!(each.reason, Reason::Beyond { .. }) && other.judge(each).is_ok();
                sums.push(sums[sums.len() - 1] + if is_let_in { flipper.size(each) } else { 0 });
            }
            sums
        });
        let index = decisions.element_offset(decision).expect("it is one of the compilation's decisions");
        let ahead = match decision.reason {
            Reason::Beyond { limit: Limit::Budget, .. } => {
                u64::from(decision.features.growth) + sizes_before[index]
            }
            // A call that the policy refused never queued for the budget, so any other may come before it.
            _ => {
                final_growth + sizes_before[decisions.len()] - (sizes_before[index + 1] - sizes_before[index])
            }
        };
        ahead + flipper.size(decision)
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
