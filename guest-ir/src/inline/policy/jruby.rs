//! An approximation of JRuby's profiling inliner (`ProfilingCachingCallSite`, `CFGInliner`).
//!
//! It inlines one call per function: a monomorphic one that passes a literal block, and then that block at each
//! `yield`. JRuby takes the first site to reach the threshold and has no size limit; this takes the hottest, and
//! obeys `inline.max_size`. JRuby also refuses callees whose closures use their locals, which is not modelled.

use super::limits::numbers;
use super::{Limits, Policy};
use crate::inline::{Approval, Features, Limit, Reason, SiteProfile};

numbers! { Jruby:
    /// How many calls may be inlined into one function before a call that passes a block is refused.
    MaxEarlier "max_earlier" for "calls already inlined" = 0;
}

pub(super) struct Jruby;

impl Policy for Jruby {
    fn screen(&self, profile: &SiteProfile, limits: &mut Limits) -> Result<(), Reason> {
        limits.at_least(Limit::Threshold, profile.calls as f64)
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        // Deeper than 1, a block is the one that the inlined call was given.
        if !(site.callee.is_block && site.depth > 1) {
            Reason::NoBlock.refuse_if(site.profile.block.is_none())?;
            Reason::Polymorphic.refuse_if(site.profile.targets > 1)?;
            Reason::Recursive.refuse_if(site.recursion > 0)?;
        }
        limits.at_most(Limit::MaxSize, site.callee.size)?;
        Ok(Approval { priority: site.frequency, reason: Reason::CarriesBlock })
    }

    fn admit(&self, site: &Features, limits: &mut Limits) -> Result<(), Reason> {
        if site.callee.is_block { Ok(()) } else { limits.at_most(Own::MaxEarlier, site.inlined) }
    }
}
