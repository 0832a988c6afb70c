//! One heap for all the calls of a module, as in LLVM's module inliner: the call that saves most per node comes first,
//! whichever function holds it.
//!
//! Inlining a call makes its caller larger and its callee's own code colder, so other calls lose worth. A call is
//! therefore priced again when it is taken, and goes back if it is no longer the best. All this is worked out on sizes
//! and counts alone. The calls that only the real code shows, such as those behind guards, are left to the rounds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::rc::Rc;

use super::Group;
use crate::inline::flow::Flow;
use crate::inline::{Call, CalleeFacts, Features, Inliner, Language, Limit, MOST_GROWTH, Question};
use crate::ir::{FuncId, Function};

/// The most calls that the heap is given. Their number can be exponential in the depth.
const MOST_SITES: usize = 200_000;

/// A function that has run, with the size and the calls that it would have after the inlining decided so far.
struct Unit {
    group: Group,
    /// Its size before any inlining.
    own_size: u32,
    /// Its entries that inlining has not done away with.
    entries: f64,
    /// Its calls that have not been inlined, as indices of sites.
    calls: Vec<usize>,
}

/// A call that has run. Its features describe the callee with nothing inlined.
struct Site {
    question: Question,
    /// Its runs for each entry of the function that holds it.
    runs: f64,
}

#[derive(Default)]
struct Plan {
    units: BTreeMap<FuncId, Unit>,
    sites: Vec<Site>,
    /// An entry of the heap: how good a call is, and the index of its site. The first is the bits of a float, which
    /// sort as it does because it is never negative.
    heap: BinaryHeap<(u64, Reverse<usize>)>,
}

impl Inliner<'_> {
    /// Decides the calls of all these `functions` together, before any of them is compiled.
    pub fn plan_module(&mut self, functions: impl Iterator<Item = Function>, language: &mut dyn Language) {
        let mut plan = Plan::default();
        for function in functions {
            let entries = language.descend(&function) as f64;
            if entries > 0.0 {
                self.survey(&function, entries, language, &mut plan);
            }
            language.ascend();
        }
        (0..plan.sites.len()).for_each(|index| plan.offer(index));
        while let Some((worth, Reverse(index))) = plan.heap.pop().filter(|_| plan.sites.len() < MOST_SITES) {
            let mut question = plan.question(index);
            question.features.rank = self.rank(&question.features).unwrap_or(question.features.rank);
            if price(&question.features) < worth {
                plan.offer(index);
            } else if self.would_inline(&mut question, language) {
                plan.take(index, &question);
            }
        }
        *self.finished = plan.units.into_iter().map(|(id, unit)| (id, Rc::new(unit.group))).collect();
    }

    /// Adds `function` and its calls to the plan.
    fn survey(&mut self, function: &Function, entries: f64, language: &mut dyn Language, plan: &mut Plan) {
        let (flow, first) = (Flow::new(function), plan.sites.len());
        for call in Call::all_in(function, &function.reverse_postorder()) {
            let mut features = flow.features(function, language, &call);
            features.rank = flow.rank(function, features.frequency);
            let Some(callee) = call.callee.filter(|_| features.profile.calls > 0) else { continue };
            let mut question = Question::new(call.path(function), callee, features, true);
            if let Ok(facts) = self.trials.measure((function, &call), &question, language, self.params) {
                question.learn(facts);
                plan.sites.push(Site { question, runs: features.profile.calls as f64 / entries });
            }
        }
        let group = Group::alone(CalleeFacts::default().of(function));
        let calls = (first..plan.sites.len()).collect();
        plan.units.insert(function.id, Unit { own_size: group.facts.size, group, entries, calls });
    }

    fn would_inline(&self, question: &mut Question, language: &mut dyn Language) -> bool {
        let (policy, mut site) = (self.policy, question.features);
        policy.would_approve(question, &mut site.callee)
            && language.veto(question).is_ok()
            && policy.admit(&site).is_ok()
            && policy.at_most(Limit::Budget, site.growth + site.callee.trial.size).is_ok()
            && site.size_after() <= MOST_GROWTH
    }
}

/// The calls saved per node, as the bits of a float, so that the heap can order them.
fn price(site: &Features) -> u64 {
    (site.profile.calls as f64 / f64::from(site.added_size().max(1))).to_bits()
}

impl Plan {
    fn offer(&mut self, index: usize) {
        self.heap.push((price(&self.question(index).features), Reverse(index)));
    }

    /// The question about a site, as things stand.
    fn question(&self, index: usize) -> Question {
        let Site { question, runs } = &self.sites[index];
        let (caller, mut question) = (&self.units[&question.path[0].caller], question.clone());
        let site = &mut question.features;
        site.profile.calls = (runs * caller.entries).round() as u64;
        site.callee =
            self.units.get(&question.callee).map_or(site.callee, |unit| unit.group.at_site(site.callee));
        (site.caller_size, site.growth) = (caller.own_size, caller.group.facts.size - caller.own_size);
        site.inlined = caller.group.facts.grouped;
        question
    }

    /// Inlines a site: its function gains the callee's code, and a copy of each call that is left in that.
    fn take(&mut self, index: usize, Question { path, callee, features, .. }: &Question) {
        let (mut members, mut calls) = (Vec::new(), Vec::new());
        if let Some(unit) = self.units.get_mut(callee) {
            unit.entries = (unit.entries - features.profile.calls as f64).max(0.0);
            (members, calls) = (unit.group.members.clone(), unit.calls.clone());
        }
        let first = self.sites.len();
        for inner in calls {
            let mut question = self.sites[inner].question.clone();
            question.path.splice(..0, path.iter().copied());
            question.features.frequency *= features.frequency;
            question.features.loop_depth += features.loop_depth;
            question.features.depth += features.depth;
            self.sites.push(Site { question, runs: self.sites[inner].runs * self.sites[index].runs });
        }
        let caller = self.units.get_mut(&path[0].caller).expect("a site is in a unit");
        caller.group.absorb((path, *callee), &features.callee, &members);
        caller.calls.retain(|&call| call != index);
        caller.calls.extend(first..self.sites.len());
        (first..self.sites.len()).for_each(|index| self.offer(index));
    }
}
