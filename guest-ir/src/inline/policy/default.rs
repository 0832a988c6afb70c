//! The default policy: inline what is hot and small, most calls saved per node first.
//!
//! After a training run it also weighs what a copy costs. Hot code that is copied to many places no longer fits the
//! processor's cache of instructions, and that soon costs more than the calls did.

use super::limits::numbers;
use super::{Limits, Policy};
use crate::inline::{Approval, Features, Limit, Reason, SiteProfile};

numbers! { Default:
    /// After a training run: the least calls saved per node of hot code, in a million steps, for a callee without loops.
    MinWorth "min_worth" for "worth" = 2;
    /// After a training run: the largest callee that calls itself.
    RecursiveSize "recursive_size" for "size" = 60;
}

/// How many direct calls an indirect one is worth.
const INDIRECT_CALLS: f64 = 3.0;
/// What a node costs if it never ran, and what it costs if it only moves from the callee to its one hot caller. A hot
/// node that is copied costs 1 more.
const COLD_COST: f64 = 0.1;
const MOVED_COST: f64 = 0.05;

/// Inlining a call that passes a literal block is what lets the block be inlined and its closure vanish.
const BLOCK_BONUS: f32 = 8.0;

/// How many times `inline.max_size` a callee may be together with its own inlines. Programs that dispatch through
/// small methods need more than 1.
const TREE_ALLOWANCE: u32 = 2;

pub(super) struct HotAndSmall;

impl Policy for HotAndSmall {
    fn screen(&self, profile: &SiteProfile, limits: &mut Limits) -> Result<(), Reason> {
        // A loop that is called once is as hot as its block.
        limits.at_least(Limit::Threshold, (profile.calls + profile.block_runs) as f64)
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        limits.at_most(Limit::MaxSize, expected_size(site))?;
        // A threshold of 0 asks for every call, however little it saves.
        if site.profile.run_steps > 0 && limits.at_least(Limit::Threshold, 0).is_err() {
            if site.callee.is_recursive {
                limits.at_most(Own::RecursiveSize, site.callee.trial.size)?;
            }
            // A callee with a loop is exempt. Its loop gains from what the caller knows even if it is seldom called,
            // and stays in the cache while it runs.
            if !site.callee.has_loop && site.added_size() > 0 {
                limits.at_least(Own::MinWorth, worth(site))?;
            }
        }
        Ok(Approval { priority: priority(site), reason: Reason::HotAndSmall })
    }
}

/// The size to compare with `inline.max_size`. A small callee may bring a large tree of calls with it, and the size
/// of its own compiled code shows that.
///
/// An iterator's compiled size includes the blocks of its other callers, so it says nothing about this call. A
/// block's counts only half, since inlining a block also lets its closure vanish.
fn expected_size(site: &Features) -> u32 {
    let tree = match site.profile.block {
        Some(_) => 0,
        None if site.callee.is_block => site.callee.compiled_size / 2,
        None => site.callee.compiled_size,
    };
    site.callee.trial.size.max(tree / TREE_ALLOWANCE)
}

/// The calls saved per node of hot code added, in a million steps of the training run.
fn worth(site: &Features) -> f64 {
    let (SiteProfile { calls, is_indirect, run_steps, .. }, trial) = (site.profile, site.callee.trial);
    let saved = calls as f64 * f64::from(site.saved_calls()) * if is_indirect { INDIRECT_CALLS } else { 1.0 };
    // The callee's own code stays hot for the calls that come from other sites. Only that share of it is a second hot
    // copy.
    let others = (1.0 - calls as f64 / site.callee.entries.max(1) as f64).max(0.0);
    let cold = trial.size.saturating_sub(trial.hot_size);
    let cost = f64::from(site.added_size().saturating_sub(cold)) * (MOVED_COST + others)
        + f64::from(cold) * COLD_COST;
    saved / cost.max(1.0) / run_steps as f64 * 1e6
}

/// Calls saved per node.
pub fn priority(site: &Features) -> f32 {
    let bonus = if site.profile.block.is_some() || site.callee.is_block { BLOCK_BONUS } else { 1.0 };
    bonus * site.frequency * site.saved_calls() / (site.callee.trial.size + 1) as f32
}
