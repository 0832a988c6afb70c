//! An approximation of HotSpot's C2 (`bytecodeInfo.cpp`): small callees anywhere warm, larger ones at hot sites.
//!
//! Its sizes are bytes of bytecode, which are estimated from IR nodes. Frequencies are per entry of the function
//! being compiled, not of the direct caller. The refusal of callees that are already compiled to large code is
//! not modelled.

use super::limits::numbers;
use super::{Limits, NO_BUDGET, Policy, Settings};
use crate::inline::{Approval, Features, Reason, SiteProfile};

numbers! { Hotspot:
    /// Bytes of bytecode per IR node; an estimate.
    BytesPerNode "bytes_per_node" for "" = 2;
    /// The largest callee that is inlined even at a site that never ran.
    TrivialSize "trivial_size" for "bytes" = 6;
    /// The largest callee at an ordinary site.
    MaxSize "max_size" for "bytes" = 35;
    /// The largest callee at a hot site, and the largest constructor. HotSpot has 175 on s390x.
    HotSize "hot_size" for "bytes" = 325;
    /// The frequency from which a site is hot.
    HotFrequency "hot_frequency" for "frequency" = 0.25;
    /// The frequency below which only trivial callees are inlined.
    MinFrequency "min_frequency" for "frequency" = 0.0085;
    /// The share that a receiver needs at a site with more than two.
    DominantShare "dominant_share" for "share" = 0.9;
    /// The most bytes of a function with all that is inlined into it.
    TotalSize "total_size" for "bytes in all" = 8000;
}

pub(super) struct Hotspot;

impl Policy for Hotspot {
    fn settings(&self) -> Settings {
        &[NO_BUDGET, ("inline.max_depth", "15"), ("inline.max_recursion", "1")]
    }

    fn screen(&self, profile: &SiteProfile, limits: &mut Limits) -> Result<(), Reason> {
        if profile.targets > 2 { limits.at_least(Own::DominantShare, profile.share) } else { Ok(()) }
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        let bytes = f64::from(site.callee.size) * limits.read(Own::BytesPerNode);
        let reason = if limits.at_most(Own::TrivialSize, bytes).is_ok() {
            Reason::Trivial
        } else if site.profile.calls == 0 {
            return Err(Reason::NeverRan);
        } else if site.callee.is_constructor {
            // Escape analysis can remove an object only if it sees the constructor.
            limits.at_most(Own::HotSize, bytes)?;
            Reason::Constructor
        } else if limits.at_least(Own::HotFrequency, site.frequency).is_ok() {
            limits.at_most(Own::HotSize, bytes)?;
            Reason::HotAndSmall
        } else {
            limits.at_least(Own::MinFrequency, site.frequency)?;
            limits.at_most(Own::MaxSize, bytes)?;
            Reason::Small
        };
        // C2 inlines as it parses, so the order of the code decides who gets the budget.
        Ok(Approval { priority: 1.0, reason })
    }

    fn admit(&self, site: &Features, limits: &mut Limits) -> Result<(), Reason> {
        let bytes = f64::from(site.size_after()) * limits.read(Own::BytesPerNode);
        limits.at_most(Own::TotalSize, bytes)
    }
}
