//! An approximation of Go's inliner with a profile (`inline/inl.go`): one small budget for every callee, and a
//! large one at the hottest sites.
//!
//! Its costs are nodes of the syntax tree, which are estimated from IR nodes. Its discounts for panics and for
//! calls of a parameter are not modelled.

use super::limits::numbers;
use super::{Limits, NO_BUDGET, Policy, Settings};
use crate::inline::{Approval, Features, Reason};

numbers! { Go:
    /// Nodes of the syntax tree per IR node; an estimate.
    CostPerNode "cost_per_node" for "" = 2;
    /// What each call that stays in the callee adds to its cost.
    CallCost "call_cost" for "" = 57;
    /// The most cost at an ordinary site.
    Budget "budget" for "cost" = 80;
    /// The most cost at a hot site.
    HotBudget "hot_budget" for "cost" = 2000;
    /// The hot sites are the busiest ones that together make this share of all calls.
    HotShare "hot_share" for "rank" = 0.99;
    /// The cost from which a caller is big.
    BigCaller "big_caller" for "caller's cost" = 5000;
    /// The most cost at any site of a big caller.
    BigCallerBudget "big_caller_budget" for "cost" = 20;
}

pub(super) struct Go;

impl Policy for Go {
    /// Go guards only the hottest target of an indirect call.
    fn settings(&self) -> Settings {
        &[NO_BUDGET, ("inline.order", "bottom-up"), ("inline.max_targets", "1")]
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        Reason::Recursive.refuse_if(site.recursion > 0)?;
        let per_node = limits.read(Own::CostPerNode);
        let cost = per_node * f64::from(site.callee.size)
            + limits.read(Own::CallCost) * f64::from(site.callee.calls);
        let (budget, reason) =
            if limits.at_least(Own::BigCaller, per_node * f64::from(site.caller_size)).is_ok() {
                (Own::BigCallerBudget, Reason::Cheap)
            } else if site.profile.calls > 0 && limits.at_most(Own::HotShare, site.rank).is_ok() {
                (Own::HotBudget, Reason::HotAndSmall)
            } else {
                (Own::Budget, Reason::Cheap)
            };
        limits.at_most(budget, cost)?;
        Ok(Approval { priority: 1.0, reason })
    }
}
