//! The record of a decision.

use serde::{Deserialize, Serialize};

use super::policy::Decider;
use super::{CalleeFacts, Features, Link, Question, Reason};
use crate::ir::FuncId;

/// What became of one target of one call site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The site.
    pub path: Vec<Link>,
    /// The target; `None` for a call that stays dynamic.
    pub callee: Option<FuncId>,
    /// What the policy saw.
    pub features: Features,
    /// Whether it was inlined.
    pub inlined: bool,
    /// Why.
    pub reason: Reason,
}

impl Decision {
    /// The record of the `verdict` on `question`.
    pub(super) fn new(question: Question, verdict: Result<Reason, Reason>) -> Self {
        let (Question { path, callee, features, .. }, Ok(reason) | Err(reason)) = (question, verdict);
        Decision { path, callee: Some(callee), features, inlined: verdict.is_ok(), reason }
    }

    /// The reason in words. It also says so if only the callee's head was judged.
    pub fn explanation(&self) -> String {
        let CalleeFacts { left_out, restarts, .. } = self.features.callee;
        match left_out {
            0 => self.reason.to_string(),
            _ => format!(
                "{}, as a head without {left_out} nodes that {:.1}% need",
                self.reason,
                100.0 * restarts
            ),
        }
    }

    /// The question that led to this decision, as a probe. A call that stayed dynamic has none.
    pub fn probe(&self) -> Option<Question> {
        Some(Question::new(self.path.clone(), self.callee?, self.features, true))
    }

    /// Whether a refusal may turn into an approval as the site goes on running. A rule or a module does not say
    /// why it refuses, so it is probed with many more calls.
    pub fn may_be_approved_later(&self, policy: Decider) -> bool {
        const MANY_MORE: u64 = 1 << 20;
        if !matches!(self.reason, Reason::Rule(false) | Reason::Module(false)) {
            return self.reason.is_too_few_calls();
        }
        self.probe().is_some_and(|mut later| {
            let Features { profile, mut callee, .. } = self.features;
            later.features.profile.calls += MANY_MORE;
            later.features.profile.block_runs += profile.block.map_or(0, |_| MANY_MORE);
            callee.entries += MANY_MORE;
            policy.would_approve(&mut later, &mut callee)
        })
    }
}
