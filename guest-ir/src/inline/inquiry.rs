//! Asks the policy about the calls of one function, and records each decision.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::flow::Flow;
use super::order::{Group, Measure, Member};
use super::policy::Decider;
use super::{Approval, Call, Decision, Features, Inliner, Language, Link, Question, Reason};
use crate::ir::{Frame, FuncId, Function, Site};
use crate::params::Order;

/// How far the inlining of one function has got.
pub struct Inquiry<'i, 'a> {
    inliner: &'i mut Inliner<'a>,
    pub(super) policy: Decider<'a>,
    caller_size: u32,
    pub(super) growth: u32,
    pub(super) inlined: u32,
    /// Whether a call has been refused for the hard limit on growth or depth. No call is inlined after that, since
    /// the rounds would otherwise go on just below the limit.
    pub(super) is_full: bool,
    /// The function's loops and frequencies. They are worked out for the first question, and again once the function
    /// has changed.
    flow: Option<Flow>,
    /// The calls that were dynamic in the latest round.
    dynamic: Vec<Call>,
    /// The direct calls that have a decision, so that each gets only one.
    decided: FxHashSet<(Frame, Site, FuncId)>,
    /// The calls that belong to the groups inlined so far.
    promised: FxHashSet<Member>,
    log: Vec<Decision>,
}

/// A call that the judge has approved.
pub(super) struct Candidate {
    /// Its rank among the function's calls, in the order of the code.
    pub rank: usize,
    pub call: Call,
    pub question: Question,
    pub approval: Approval,
    /// What is inlined with it.
    pub group: Option<Rc<Group>>,
}

impl<'i, 'a> Inquiry<'i, 'a> {
    pub(super) fn new(function: &Function, inliner: &'i mut Inliner<'a>) -> Self {
        let (growth, inlined, is_full, flow, dynamic, decided, log) = Default::default();
        let (policy, caller_size) = (inliner.policy, function.size());
        let planned =
            inliner.finished.get(&function.id).filter(|_| inliner.params.inline_order == Order::Module);
        let promised = planned.iter().flat_map(|group| &group.members).cloned().collect();
        Inquiry {
            inliner,
            policy,
            caller_size,
            growth,
            inlined,
            is_full,
            flow,
            dynamic,
            decided,
            promised,
            log,
        }
    }

    /// Notes the calls that are to be inlined with the one at `path`.
    pub(super) fn promise(&mut self, path: &[Link], group: Option<&Group>) {
        let members = group.iter().flat_map(|group| &group.members);
        self.promised.extend(members.map(|(inner, callee)| ([path, inner].concat(), *callee)));
    }

    /// Takes note of what the last round has made of `function`.
    pub(super) fn begin_round(&mut self, function: &Function) {
        (self.growth, self.flow) = (function.size().saturating_sub(self.caller_size), None);
    }

    /// Whether `callee` would be approved behind a guard at the dynamic `call`. A refusal is the decision on that
    /// target, since no direct call of it will be made.
    pub fn probe(
        &mut self,
        function: &Function,
        language: &mut dyn Language,
        call: &Call,
        callee: FuncId,
    ) -> bool {
        let mut features = self.features(function, language, &Call { callee: Some(callee), ..*call });
        features.frequency *= features.profile.share;
        let mut question = Question::new(call.path(function), callee, features, true);
        let verdict = self.judge((function, call), language, &mut question).map(drop);
        self.log.extend(verdict.err().map(|reason| Decision::new(question, Err(reason))));
        verdict.is_ok()
    }

    /// Gives the direct calls that are approved, and records the refusals.
    pub(super) fn judge_new_calls(
        &mut self,
        function: &Function,
        language: &mut dyn Language,
    ) -> Vec<Candidate> {
        // Guards may have been added since a probe.
        self.flow = None;
        self.dynamic.clear();
        let mut approved = Vec::new();
        for (rank, call) in Call::all_in(function, &function.reverse_postorder()).into_iter().enumerate() {
            let Some(callee) = call.callee else {
                self.dynamic.push(call);
                continue;
            };
            if self.decided.contains(&(call.origin.frame, call.site, callee)) {
                continue;
            }
            let features = self.features(function, language, &call);
            let mut question = Question::new(call.path(function), callee, features, false);
            match self.judge((function, &call), language, &mut question) {
                Ok((approval, group)) => approved.push(Candidate { rank, call, question, approval, group }),
                Err(reason) => self.record(&call, question, Err(reason)),
            }
        }
        approved
    }

    pub(super) fn record(&mut self, call: &Call, question: Question, verdict: Result<Reason, Reason>) {
        self.decided.insert((call.origin.frame, call.site, question.callee));
        self.log.push(Decision::new(question, verdict));
    }

    /// Every decision, with one for each call that has stayed dynamic.
    pub(super) fn finish(mut self, function: &Function, language: &mut dyn Language) -> Vec<Decision> {
        for call in std::mem::take(&mut self.dynamic) {
            let features = self.features(function, language, &call);
            let (path, reason) = (call.path(function), language.why_dynamic(function, &call));
            self.log.push(Decision { path, callee: None, features, inlined: false, reason });
        }
        self.log
    }

    /// Gets the verdict on `question`, which is about `call`. If the callee was measured as a group, gives that group
    /// too.
    fn judge(
        &mut self,
        site: (&Function, &Call),
        language: &mut dyn Language,
        question: &mut Question,
    ) -> Result<(Approval, Option<Rc<Group>>), Reason> {
        let is_promised =
            !self.promised.is_empty() && self.promised.contains(&(question.path.clone(), question.callee));
        question.grouped_by = is_promised.then_some(self.inliner.params.inline_order);
        let mut measure = Measure { inliner: self.inliner, language, site, group: None };
        Ok((self.policy.judge(question, &mut measure)?, measure.group))
    }

    /// All the features of `call` but those that need its callee measured.
    fn features(&mut self, function: &Function, language: &mut dyn Language, call: &Call) -> Features {
        let flow = self.flow.get_or_insert_with(|| Flow::new(function));
        let site = flow.features(function, language, call);
        let rank = self.inliner.rank(&site).unwrap_or_else(|| flow.rank(function, site.frequency));
        Features { rank, caller_size: self.caller_size, growth: self.growth, inlined: self.inlined, ..site }
    }
}
