//! An approximation of Binaryen's `Inlining` pass at -O3, which has no profile: tiny callees, callees with one
//! use, and small ones without calls or loops.
//!
//! Its sizes are nodes of expression trees, which are estimated from IR nodes. Binaryen never guesses the target
//! of an indirect call; here a site with one target has already been made direct.

use super::limits::numbers;
use super::{Limits, NO_BUDGET, Policy, Settings};
use crate::inline::{Approval, Features, Reason};

numbers! { Binaryen:
    /// Expression nodes per IR node; an estimate.
    ExpressionsPerNode "expressions_per_node" for "" = 2;
    /// The largest callee that is always inlined.
    AlwaysSize "always_size" for "expressions" = 2;
    /// The largest callee without calls or loops.
    FlexibleSize "flexible_size" for "expressions" = 20;
    /// How many rounds of inlining one function gets.
    Rounds "rounds" for "depth" = 5;
}

pub(super) struct Binaryen;

impl Policy for Binaryen {
    fn settings(&self) -> Settings {
        &[NO_BUDGET]
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        Reason::Recursive.refuse_if(site.recursion > 0)?;
        Reason::Polymorphic.refuse_if(site.profile.targets > 1)?;
        limits.at_most(Own::Rounds, site.depth)?;
        let size = f64::from(site.callee.size) * limits.read(Own::ExpressionsPerNode);
        let reason = if limits.at_most(Own::AlwaysSize, size).is_ok() {
            Reason::Trivial
        } else if site.callee.used_once {
            Reason::OnlyUse
        } else {
            limits.at_most(Own::FlexibleSize, size)?;
            Reason::CallsOrLoops.refuse_if(site.callee.calls > 0 || site.callee.has_loop)?;
            Reason::Small
        };
        Ok(Approval { priority: 1.0, reason })
    }
}
