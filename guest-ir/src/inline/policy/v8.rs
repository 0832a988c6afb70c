//! An approximation of V8's inliner for Wasm (`inlining-tree.h`): the most calls per byte first, within a budget
//! that is a multiple of the caller's size.
//!
//! Its sizes are bytes of Wasm, which are estimated from IR nodes. V8 scales its budgets with the share of small
//! functions in the module; these lie in the middle of its ranges.

use super::limits::numbers;
use super::{Limits, NO_BUDGET, Policy, Settings};
use crate::inline::{Approval, Features, Reason};

numbers! { V8:
    /// Bytes of Wasm per IR node; an estimate.
    BytesPerNode "bytes_per_node" for "" = 5;
    /// The largest callee that is inlined however rare the site.
    TrivialSize "trivial_size" for "bytes" = 11;
    /// The largest callee.
    MaxSize "max_size" for "bytes" = 500;
    /// The least frequency per byte.
    MinScore "min_score" for "score" = 0.0001;
    /// The most calls that are inlined into one function.
    MaxInlined "max_inlined" for "calls inlined" = 60;
    /// The bytes that any function may reach.
    MinBudget "min_budget" for "bytes in all" = 50;
    /// Beyond that, the most that its size may be multiplied by.
    Factor "factor" for "factor" = 3.5;
    /// The bytes beyond which a function may grow only by a tenth.
    MaxBudget "max_budget" for "bytes in all" = 3300;
}

/// What even the largest function may grow to.
const LEAST_FACTOR: f64 = 1.1;

pub(super) struct V8;

impl Policy for V8 {
    fn settings(&self) -> Settings {
        &[NO_BUDGET, ("inline.max_depth", "7"), ("inline.max_recursion", "7")]
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        let bytes = f64::from(site.callee.size.max(1)) * limits.read(Own::BytesPerNode);
        let score = f64::from(site.frequency) / bytes;
        limits.at_most(Own::MaxSize, bytes)?;
        if limits.at_most(Own::TrivialSize, bytes).is_ok() {
            return Ok(Approval { priority: score as f32, reason: Reason::Trivial });
        }
        limits.at_least(Own::MinScore, score)?;
        Ok(Approval { priority: score as f32, reason: Reason::HotAndSmall })
    }

    fn admit(&self, site: &Features, limits: &mut Limits) -> Result<(), Reason> {
        limits.at_most(Own::MaxInlined, site.inlined + 1)?;
        let bytes = f64::from(site.size_after()) * limits.read(Own::BytesPerNode);
        let factor = f64::from(site.size_after()) / f64::from(site.caller_size.max(1));
        limits.at_most(Own::MinBudget, bytes).or_else(|_| limits.at_most(Own::Factor, factor))?;
        if factor <= LEAST_FACTOR { Ok(()) } else { limits.at_most(Own::MaxBudget, bytes) }
    }
}
