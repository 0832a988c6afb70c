//! Orders: which calls are decided first, and so what a policy sees as the callee.
//!
//! Top-down is the rounds themselves, where a callee is judged alone. Each other order decides some calls within a
//! callee beforehand, and offers the policy the callee with those as one [`Group`]. The splices are always made from
//! the top, and each call of a group passes the judge on its own. So a site has one name under every order, and can be
//! forced, replayed and explained under each.

mod bottom_up;
mod module;
mod tree;

use std::rc::Rc;

use super::policy::Trial;
use super::{Call, CalleeFacts, Inliner, Language, Link, Question, Reason, TrialFacts};
use crate::ir::{FuncId, Function};
use crate::params::Order;

/// A call in a group: its path from the group's callee inwards, and its target.
pub(super) type Member = (Vec<Link>, FuncId);

/// A callee, and the calls that are inlined with it.
#[derive(Clone, Default)]
pub(super) struct Group {
    /// Those of all its code together.
    pub facts: CalleeFacts,
    pub members: Vec<Member>,
}

impl Group {
    fn alone(facts: CalleeFacts) -> Group {
        Group { facts, members: Vec::new() }
    }

    /// Adds the call of `callee` at `path` to the group. `facts` describe the callee's code, and `members` are the
    /// calls that are grouped with it.
    fn absorb(&mut self, (path, callee): (&[Link], FuncId), facts: &CalleeFacts, members: &[Member]) {
        self.members.push((path.into(), callee));
        self.members.extend(members.iter().map(|(inner, callee)| ([path, inner].concat(), *callee)));
        let (all, TrialFacts { size, hot_size, folded_branches, folded_loads, vanished_allocations }) =
            (&mut self.facts, facts.trial);
        // The code takes the place of the call.
        all.size += size.saturating_sub(1);
        all.trial.size += size.saturating_sub(1);
        all.trial.hot_size += hot_size.saturating_sub(1);
        all.trial.folded_branches += folded_branches;
        all.trial.folded_loads += folded_loads;
        all.trial.vanished_allocations += vanished_allocations;
        all.calls = (all.calls + facts.calls).saturating_sub(1);
        all.blocks += facts.blocks - 1;
        all.has_loop |= facts.has_loop;
        all.grouped = self.members.len() as u32;
    }

    /// Whether the group was formed from the same code as a site would inline. That may be the whole callee or only
    /// its head.
    fn suits(&self, alone: &CalleeFacts) -> bool {
        self.facts.left_out == alone.left_out
    }

    /// Adapts the facts of a group that serves all callers to one site. `alone` has the facts of the callee at that
    /// site, without its group.
    fn at_site(&self, alone: CalleeFacts) -> CalleeFacts {
        if self.members.is_empty() || !self.suits(&alone) {
            return alone;
        }
        let size = self.facts.size.saturating_sub(alone.size.saturating_sub(alone.trial.size));
        let trial = TrialFacts { size, hot_size: self.facts.trial.hot_size.min(size), ..alone.trial };
        let CalleeFacts { size, blocks, calls, has_loop, grouped, .. } = self.facts;
        CalleeFacts { size, blocks, calls, has_loop, grouped, trial, ..alone }
    }
}

/// Measures the callee of one call as the order has it.
pub(super) struct Measure<'m, 'a> {
    pub inliner: &'m mut Inliner<'a>,
    pub language: &'m mut dyn Language,
    pub site: (&'m Function, &'m Call),
    /// What would be inlined with it.
    pub group: Option<Rc<Group>>,
}

impl Trial for Measure<'_, '_> {
    fn screen(&mut self, question: &Question) -> Result<(), Reason> {
        // A decision within a callee holds for all its callers, so no reason of one caller's may refuse a call here.
        // Each caller checks those calls again.
        if self.inliner.waiting > 0 { Ok(()) } else { self.language.screen(question) }
    }

    fn measure(&mut self, question: &Question) -> Result<CalleeFacts, Reason> {
        let Measure { inliner, language, site, group } = self;
        let alone = inliner.trials.measure(*site, question, *language, inliner.params)?;
        if question.grouped_by.is_some() || alone.calls == 0 {
            return Ok(alone);
        }
        *group = match inliner.params.inline_order {
            Order::TopDown => None,
            Order::BottomUp => bottom_up::finished(inliner, *language, question),
            Order::Module => inliner.finished.get(&question.callee).cloned(),
            Order::Tree => {
                return Ok(group
                    .insert(tree::best_group(inliner, *language, *site, question, alone).into())
                    .facts);
            }
        };
        group.take_if(|group| !group.suits(&alone));
        Ok(group.as_ref().map_or(alone, |group| group.at_site(alone)))
    }

    fn veto(&mut self, question: &Question) -> Result<(), Reason> {
        self.language.veto(question)
    }
}
