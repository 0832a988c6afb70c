//! Policies: each sees the features of a site and says whether to inline it, and why.

mod default;

use super::{Approval, Features, Reason, SiteProfile};
use crate::params::Params;

/// A rule for what to inline. The limits on depth, recursion and growth bind it, and are not its concern.
pub trait Policy {
    /// Refuses a call on its profile alone, which spares preparing the callee.
    fn screen(&mut self, _profile: &SiteProfile) -> Result<(), Reason> {
        Ok(())
    }

    /// Approves the call, or refuses it with a reason.
    fn judge(&mut self, site: &Features) -> Result<Approval, Reason>;
}

/// Optimise, but never inline.
struct Never;

impl Policy for Never {
    fn screen(&mut self, _: &SiteProfile) -> Result<(), Reason> {
        Err(Reason::NeverInline)
    }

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
