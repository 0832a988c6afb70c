//! The one place where a verdict is reached: forced decisions first, then the policy, then the limits that bind it.
//!
//! The host reads files of decisions and runs policy modules, so the compiler asks it about those. The compiler never
//! sees a path or the text of a rule, so neither can change compile fuel.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use super::{BuiltIn, Limits, Policy, PolicyKind, Rule, Turn, default};
use crate::inline::{Approval, CalleeFacts, Features, Limit, Link, Question, Reason, SiteProfile};
use crate::ir::FuncId;
use crate::params::Params;

/// Who decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Choice {
    /// One of inlab's policies.
    BuiltIn(BuiltIn),
    /// An expression.
    Rule(Rule),
    /// A Wasm module or a caller's function, which the host runs.
    Module,
}

/// What the compiler asks the host about the policy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PolicyQuery {
    /// Is the call of this function at this site forced either way?
    Forced(Vec<Link>, FuncId),
    /// Tells the host what was decided about the question with this ticket.
    Settled(u32, Turn),
    /// Tells the host that the call of this function at this site was kept, and goes on counting.
    Awaited(Vec<Link>, FuncId),
    /// What priority does the policy module give?
    Priority(Question),
    /// Tells the host, at the end of a task, which other settings would have given that task the same decisions.
    Compared(Limits),
}

/// The answer to a [`PolicyQuery`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// A number by which to refer to the question later, and the forced outcome, if there is one.
    Forced(u32, Option<Turn>),
    /// Above 0 to inline.
    Priority(f32),
    /// The reply to a message that needs no answer.
    Noted,
}

/// The policy of one run, with its numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    choice: Choice,
    limits: RefCell<Limits>,
    /// Whether the host has decisions that overrule the policy.
    pub has_forced: bool,
    /// The kind of the policy, or of the one whose decisions are replayed.
    pub kind: PolicyKind,
    /// Whether a call that never ran is refused before the policy sees it.
    pub keeps_cold: bool,
    inlines_blocks: bool,
    inlines_replacements: bool,
}

impl Setup {
    /// `numbers` are the values of the policy's own numbers, in the order in which it names them.
    pub fn new(choice: Choice, numbers: &[f64], params: &Params) -> Self {
        let limits = RefCell::new(Limits::new(params, numbers));
        let (inlines_blocks, inlines_replacements) = (params.inline_blocks, params.inline_replacements);
        Setup {
            choice,
            limits,
            has_forced: false,
            kind: PolicyKind::BuiltIn,
            keeps_cold: false,
            inlines_blocks,
            inlines_replacements,
        }
    }

    /// Its numbers, with the comparisons since this was last asked.
    pub fn take_limits(&self) -> Limits {
        let limits = self.limits.borrow().clone();
        self.limits.borrow_mut().widen();
        limits
    }

    /// All of it but the values of its numbers.
    pub fn outline(&self) -> impl Serialize {
        let Setup { choice, limits: _, has_forced, kind, keeps_cold, inlines_blocks, inlines_replacements } =
            self;
        (choice, has_forced, kind, keeps_cold, inlines_blocks, inlines_replacements)
    }
}

/// Finds out what inlining a call would give. That is work, so the judge asks only if the profile is not enough.
pub trait Trial {
    /// Refuses a call before any work is spent on it, for a reason that the features do not show.
    fn screen(&mut self, _question: &Question) -> Result<(), Reason> {
        Ok(())
    }

    /// The facts of the code that would take the call's place, or why there is none.
    fn measure(&mut self, question: &Question) -> Result<CalleeFacts, Reason>;

    /// Refuses a call that the policy has approved, for a reason that the features do not show.
    fn veto(&mut self, _question: &Question) -> Result<(), Reason> {
        Ok(())
    }
}

/// A callee that has been measured already.
impl Trial for CalleeFacts {
    fn measure(&mut self, _: &Question) -> Result<CalleeFacts, Reason> {
        Ok(*self)
    }
}

/// A [`Setup`] that can reach the host, for the length of one task.
#[derive(Clone, Copy)]
pub struct Decider<'a> {
    setup: &'a Setup,
    ask: &'a dyn Fn(PolicyQuery) -> Reply,
}

impl<'a> Decider<'a> {
    /// Lets `setup` put its queries to `ask`.
    pub fn new(setup: &'a Setup, ask: &'a dyn Fn(PolicyQuery) -> Reply) -> Self {
        Decider { setup, ask }
    }

    /// Passes if `value` is at most the limit. The limits on depth, recursion and growth can be read in no other way.
    pub fn at_most(self, limit: Limit, value: u32) -> Result<(), Reason> {
        self.setup.limits.borrow_mut().at_most(limit, value)
    }

    /// The verdict on `question`, which gains the callee's features if it comes to a `trial`. An approved call has
    /// yet to find room: see [`Decider::admit`].
    pub fn judge(self, question: &mut Question, trial: &mut dyn Trial) -> Result<Approval, Reason> {
        let forced = self.forced(question);
        self.screen(question, forced)
            .and_then(|()| forced.map_or_else(|| trial.screen(question), |_| Ok(())))
            .inspect_err(|_| self.settle(question, Turn::KeepUnseen))?;
        self.examine(question, trial, forced).inspect_err(|_| self.settle(question, Turn::Keep))
    }

    /// Whether the policy would approve of a site that no file has forced.
    pub fn would_approve(self, question: &mut Question, trial: &mut dyn Trial) -> bool {
        self.screen(question, None).is_ok() && self.examine(question, trial, None).is_ok()
    }

    /// Whether every call that never ran is sure to be refused, so that code which never ran need not be asked about.
    pub fn refuses_all_cold_calls(self) -> bool {
        let screens = |policy: &dyn Policy| {
            policy.screen(&SiteProfile::default(), &mut self.setup.limits.borrow_mut()).is_err()
        };
        !self.setup.has_forced && (self.setup.keeps_cold || self.policy().is_some_and(screens))
    }

    /// Refuses a call without a look at its callee.
    fn screen(self, question: &Question, forced: Option<Turn>) -> Result<(), Reason> {
        match (forced, self.policy()) {
            (Some(turn @ (Turn::KeepUnseen | Turn::WaitUnseen)), _) => Err(turn.reason()),
            (None, policy) if question.grouped_by.is_none() => {
                Reason::NeverRan.refuse_if(self.setup.keeps_cold && question.features.profile.calls == 0)?;
                policy.map_or(Ok(()), |policy| {
                    policy.screen_site(question, &mut self.setup.limits.borrow_mut())
                })
            }
            _ => Ok(()),
        }
    }

    fn examine(
        self,
        question: &mut Question,
        trial: &mut dyn Trial,
        forced: Option<Turn>,
    ) -> Result<Approval, Reason> {
        let callee = trial.measure(question)?;
        question.learn(callee);
        if let Some(turn) = forced {
            turn.reason().refuse_if(matches!(turn, Turn::Keep | Turn::Wait))?;
            return Ok(Approval { priority: default::priority(&question.features), reason: turn.reason() });
        }
        self.allows_kind(&callee)?;
        let approval = match question.grouped_by {
            // The rest of a group gets the highest priority, so that no other call takes its room.
            Some(order) => Approval { priority: f32::MAX, reason: Reason::Grouped(order) },
            None => self.consult(question)?,
        };
        trial.veto(question)?;
        self.at_most(Limit::MaxDepth, question.features.depth)?;
        self.at_most(Limit::MaxRecursion, question.features.recursion)?;
        Ok(approval)
    }

    /// Refuses a block or a core method, if inlining those is switched off.
    pub fn allows_kind(self, callee: &CalleeFacts) -> Result<(), Reason> {
        Reason::BlocksOff.refuse_if(callee.is_block && !self.setup.inlines_blocks)?;
        Reason::ReplacementsOff.refuse_if(callee.is_core && !self.setup.inlines_replacements)
    }

    /// The turn that a decisions file forces, if any. If there is a file, `question` gets a ticket.
    fn forced(self, question: &mut Question) -> Option<Turn> {
        let query = || PolicyQuery::Forced(question.path.clone(), question.callee);
        let Reply::Forced(ticket, turn) = self.setup.has_forced.then(|| (self.ask)(query()))? else {
            unreachable!("asked whether a call is forced")
        };
        question.ticket = Some(ticket);
        turn
    }

    /// Tells the host what has come of `question`, so that it can write a file that replays it.
    pub fn settle(self, question: &Question, turn: Turn) {
        question.ticket.map(|ticket| (self.ask)(PolicyQuery::Settled(ticket, turn)));
    }

    /// Tells the host that a call which was kept goes on counting.
    pub fn await_call(self, path: &[Link], callee: Option<FuncId>) {
        if let (true, Some(callee)) = (self.setup.has_forced, callee) {
            (self.ask)(PolicyQuery::Awaited(path.into(), callee));
        }
    }

    /// The policy, unless it is a module.
    fn policy(self) -> Option<&'a dyn Policy> {
        match &self.setup.choice {
            Choice::BuiltIn(built_in) => Some(built_in.parts().0),
            Choice::Rule(rule) => Some(rule),
            Choice::Module => None,
        }
    }

    /// What the policy alone says.
    fn consult(self, question: &Question) -> Result<Approval, Reason> {
        if let Some(policy) = self.policy() {
            return policy.judge(&question.features, &mut self.setup.limits.borrow_mut());
        }
        match (self.ask)(PolicyQuery::Priority(question.clone())) {
            Reply::Priority(priority) if priority > 0.0 => {
                Ok(Approval { priority, reason: Reason::Module(true) })
            }
            _ => Err(Reason::Module(false)),
        }
    }

    /// See [`Setup::kind`].
    pub fn kind(self) -> PolicyKind {
        self.setup.kind
    }

    /// See [`Policy::admit`].
    pub fn admit(self, site: &Features) -> Result<(), Reason> {
        self.policy().map_or(Ok(()), |policy| policy.admit(site, &mut self.setup.limits.borrow_mut()))
    }
}
