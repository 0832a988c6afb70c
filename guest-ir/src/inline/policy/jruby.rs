//! An approximation of JRuby's profiling inliner (`ProfilingCachingCallSite`, `CFGInliner`).
//!
//! It inlines one call per function: one that passes a literal block and has had the same class of receiver
//! `inline.threshold` times in a row, and then that block at each `yield`. JRuby's core methods are native, and only
//! `Integer#times` has a replacement in Ruby. JRuby takes the first site to reach the threshold, and this takes the
//! hottest. JRuby also refuses callees whose closures use their locals, which is not modelled.

use super::limits::numbers;
use super::{Limits, NO_BUDGET, Policy, Settings};
use crate::inline::{Approval, Features, Limit, Reason};

numbers! { Jruby:
    /// How many calls may be inlined into one function before a call that passes a block is refused.
    MaxEarlier "max_earlier" for "calls already inlined" = 0;
}

pub(super) struct Jruby;

impl Policy for Jruby {
    /// JRuby inlines as soon as a site is hot, whatever compiling costs.
    fn settings(&self) -> Settings {
        &[
            NO_BUDGET,
            ("inline.max_size", NO_BUDGET.1),
            ("profile.restart_counts", "true"),
            ("jit.patience", "0"),
        ]
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        // Below the first level, the only block is the one that the inlined call was given.
        if !(site.callee.is_block && site.depth > 1) {
            Reason::NoBlock.refuse_if(site.profile.block.is_none())?;
            Reason::Native.refuse_if(site.callee.is_core && !site.callee.is_times)?;
            Reason::Recursive.refuse_if(site.recursion > 0)?;
        }
        // This test comes after the others, since a site that is refused for its count goes on counting.
        limits.at_least(Limit::Threshold, site.profile.calls as f64)?;
        limits.at_most(Limit::MaxSize, site.callee.size)?;
        Ok(Approval { priority: site.frequency, reason: Reason::CarriesBlock })
    }

    fn admit(&self, site: &Features, limits: &mut Limits) -> Result<(), Reason> {
        if site.callee.is_block { Ok(()) } else { limits.at_most(Own::MaxEarlier, site.inlined) }
    }
}
