//! The default policy: inline what is hot and small, most calls saved per node first.

use super::Policy;
use crate::inline::{Approval, Features, Limit, Reason, SiteProfile};
use crate::params::Params;

/// Inlining a call that passes a literal block is what lets the block be inlined and its closure vanish.
const BLOCK_BONUS: f32 = 8.0;

pub(super) struct HotAndSmall {
    threshold: u32,
    max_size: u32,
}

impl HotAndSmall {
    pub(super) fn new(params: &Params) -> Self {
        HotAndSmall { threshold: params.inline_threshold, max_size: params.inline_max_size }
    }
}

impl Policy for HotAndSmall {
    fn screen(&mut self, profile: &SiteProfile) -> Result<(), Reason> {
        // A loop that is called once is as hot as its block.
        Reason::at_least(Limit::Threshold, self.threshold, profile.calls + profile.block_runs)
    }

    fn judge(&mut self, site: &Features) -> Result<Approval, Reason> {
        Reason::at_most(Limit::MaxSize, self.max_size, site.callee.size)?;
        let bonus = if site.profile.block.is_some() || site.callee.is_block { BLOCK_BONUS } else { 1.0 };
        let priority = bonus * site.frequency / (site.callee.size + 1) as f32;
        Ok(Approval { priority, reason: Reason::HotAndSmall })
    }
}
