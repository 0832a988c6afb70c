//! An approximation of LLVM's `InlineCost` at -O2 with a profile: a cost per instruction against a threshold that
//! depends on how hot the site is.
//!
//! As in LLVM, callees come first, and only what is left of one after a trial counts. Its discounts for loads and
//! stack slots that vanish, and its bonus for vector code, are not modelled.

use super::limits::numbers;
use super::{Limits, NO_BUDGET, Policy, Settings};
use crate::inline::{Approval, Features, Reason};

numbers! { Llvm:
    /// The most cost at an ordinary site: 250 at -O3, 50 at -Os, 5 at -Oz.
    Threshold "threshold" for "cost" = 225;
    /// The most cost at a site that runs less than once in 50 entries of the function.
    ColdThreshold "cold_threshold" for "cost" = 45;
    /// The most cost at a site that runs 60 times or more per entry: 525 at -O3. At 0, as at -O2, such a site is ordinary.
    LocallyHotThreshold "locally_hot_threshold" for "cost" = 0;
    /// The most cost at a hot site.
    HotThreshold "hot_threshold" for "cost" = 3000;
    /// The hot sites are the busiest ones that together make this share of all calls.
    HotShare "hot_share" for "rank" = 0.99;
    /// The least calls of a hot site.
    HotCalls "hot_calls" for "calls" = 1;
    /// A discount for each constant argument, which can stand in for trials.
    ConstantBonus "constant_bonus" for "" = 0;
    /// The discount for the only call of a function.
    LastCallBonus "last_call_bonus" for "" = 15000;
}

const INSTRUCTION_COST: f64 = 5.0;
const CALL_COST: f64 = 25.0;
/// A callee of one block may cost half as much again.
const SINGLE_BLOCK_BONUS: f64 = 1.5;

pub(super) struct Llvm;

impl Policy for Llvm {
    fn settings(&self) -> Settings {
        &[NO_BUDGET, ("inline.order", "bottom-up"), ("inline.trials", "true")]
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        Reason::Recursive.refuse_if(site.recursion > 0 || site.callee.is_recursive)?;
        let is_hot = limits.at_least(Own::HotCalls, site.profile.calls as f64).is_ok()
            && limits.at_most(Own::HotShare, site.rank).is_ok();
        let threshold = match site.frequency {
            _ if is_hot => Own::HotThreshold,
            60.0.. if limits.at_most(Own::LocallyHotThreshold, 1).is_ok() => Own::LocallyHotThreshold,
            ..0.02 => Own::ColdThreshold,
            _ => Own::Threshold,
        };
        let cost = cost(site, limits);
        let cost =
            if matches!(threshold, Own::ColdThreshold) { cost } else { with_bonuses(cost, site, limits) };
        limits.at_most(threshold, cost)?;
        Ok(Approval { priority: (1.0 / cost.max(1.0)) as f32, reason: Reason::Cheap })
    }
}

fn cost(site: &Features, limits: &mut Limits) -> f64 {
    let body =
        INSTRUCTION_COST * f64::from(site.callee.trial.size) + CALL_COST * f64::from(site.callee.calls);
    let call = INSTRUCTION_COST * f64::from(site.arguments + 1) + CALL_COST;
    let constants = limits.read(Own::ConstantBonus) * f64::from(site.constant_arguments);
    body - call - constants
}

/// A cold site gets none of these.
fn with_bonuses(cost: f64, site: &Features, limits: &mut Limits) -> f64 {
    let cost = if site.callee.used_once { cost - limits.read(Own::LastCallBonus) } else { cost };
    if site.callee.blocks == 1 { cost / SINGLE_BLOCK_BONUS } else { cost }
}
