//! A baseline that knows nothing: of the calls that ran, it inlines those that a seeded coin picks.
//!
//! The coin depends only on the seed and the site, so a site gets the same answer whenever it is asked about.

use super::limits::numbers;
use super::{Limits, Policy};
use crate::inline::{Approval, Features, Question, Reason};

numbers! { Random:
    /// Which calls are picked.
    Seed "seed" for "" = 1;
    /// The share of the calls that are picked.
    Probability "probability" for "draw" = 0.5;
}

pub(super) struct Random;

impl Policy for Random {
    fn screen_site(&self, question: &Question, limits: &mut Limits) -> Result<(), Reason> {
        Reason::NeverRan.refuse_if(question.features.profile.calls == 0)?;
        let links = question.path.iter().flat_map(|link| [link.caller.as_u32(), link.site.as_u32()]);
        let bits = links.chain([question.callee.as_u32()]).fold(limits.read(Own::Seed).to_bits(), mix);
        // From above 0 up to 1, so that probabilities of 0 and 1 are certain.
        let draw = ((bits >> 40) + 1) as f32 / (1 << 24) as f32;
        limits.at_most(Own::Probability, draw)
    }

    fn judge(&self, _: &Features, _: &mut Limits) -> Result<Approval, Reason> {
        Ok(Approval { priority: 1.0, reason: Reason::Chance })
    }
}

/// A step of SplitMix64, after which each bit depends on all that went in.
fn mix(state: u64, number: u32) -> u64 {
    let bits = (state ^ u64::from(number)).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
