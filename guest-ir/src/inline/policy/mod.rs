//! Policies: each sees the features of a site and says whether to inline it, and why.

mod default;

use super::{Approval, Features, Reason};
use crate::params::Params;

/// A rule for what to inline. The limits on depth, recursion and growth bind it, and are not its concern.
pub trait Policy {
    /// Approves the call, or refuses it with a reason.
    fn judge(&mut self, site: &Features) -> Result<Approval, Reason>;
}

/// Optimise, but never inline.
struct Never;

impl Policy for Never {
    fn judge(&mut self, _: &Features) -> Result<Approval, Reason> {
        Err(Reason::NeverInline)
    }
}

/// The policy that `inline.policy` names, if there is one.
pub fn named(params: &Params) -> Option<Box<dyn Policy>> {
    match params.inline_policy.as_str() {
        "default" => Some(Box::new(default::HotAndSmall::new(params))),
        "none" => Some(Box::new(Never)),
        _ => None,
    }
}
