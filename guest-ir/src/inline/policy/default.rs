//! The default policy: inline what is hot and small, most calls saved per node first.

use super::{Limits, Policy};
use crate::inline::{Approval, Features, Limit, Reason, SiteProfile};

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
        Ok(Approval { priority: priority(site), reason: Reason::HotAndSmall })
    }
}

/// A small callee may bring a large tree of calls with it, which its own compilation has shown. An iterator's is
/// that of other callers' blocks, and a block is worth more room since its closure can then vanish.
fn expected_size(site: &Features) -> u32 {
    let tree = match site.profile.block {
        Some(_) => 0,
        None if site.callee.is_block => site.callee.compiled_size / 2,
        None => site.callee.compiled_size,
    };
    site.callee.trial.size.max(tree / TREE_ALLOWANCE)
}

/// Calls saved per node.
pub fn priority(site: &Features) -> f32 {
    let bonus = if site.profile.block.is_some() || site.callee.is_block { BLOCK_BONUS } else { 1.0 };
    bonus * site.frequency * site.saved_calls() / (site.callee.trial.size + 1) as f32
}
