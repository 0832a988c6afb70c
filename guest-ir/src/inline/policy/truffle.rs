//! An approximation of Truffle's `DefaultInliningPolicy`: the hottest calls first, until the graph is full.
//!
//! Truffle first explores the call tree, and skips a call if inlining it would leave more calls than it removes.
//! That look-ahead is not modelled, and a call that does not fit does not end the search for smaller ones.

use super::limits::numbers;
use super::{Limits, NO_BUDGET, Policy, Settings};
use crate::inline::{Approval, Features, Reason, SiteProfile};

numbers! { Truffle:
    /// The most IR nodes of a function with all that is inlined into it.
    GraphSize "graph_size" for "size in all" = 12000;
    /// The largest callee without calls or loops that is inlined even into a full graph; an estimate.
    TrivialSize "trivial_size" for "size" = 10;
}

pub(super) struct Truffle;

impl Policy for Truffle {
    fn settings(&self) -> Settings {
        &[NO_BUDGET, ("inline.max_depth", "15"), ("inline.max_recursion", "2")]
    }

    fn screen(&self, profile: &SiteProfile, _: &mut Limits) -> Result<(), Reason> {
        Reason::NeverRan.refuse_if(profile.calls == 0)
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        let reason = if is_trivial(site, limits) { Reason::Trivial } else { Reason::RemovesCalls };
        Ok(Approval { priority: site.frequency, reason })
    }

    fn admit(&self, site: &Features, limits: &mut Limits) -> Result<(), Reason> {
        if is_trivial(site, limits) { Ok(()) } else { limits.at_most(Own::GraphSize, site.size_after()) }
    }
}

fn is_trivial(site: &Features, limits: &mut Limits) -> bool {
    site.callee.calls == 0
        && !site.callee.has_loop
        && limits.at_most(Own::TrivialSize, site.callee.size).is_ok()
}
