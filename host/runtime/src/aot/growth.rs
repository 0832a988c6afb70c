//! Keeps a module within `inline.module_growth`.
//!
//! The compiler counts nodes, and only the emitter knows bytes. So the limit is met from outside, by a search for
//! the least [`worth`] that an inlined call must have.

use anyhow::Result;
use inlab_guest_ir::aot::{Profile, worth};
use inlab_guest_ir::inline::Reason;

use super::Compiled;

/// The limit allows at least this many bytes, so that it does not stifle a tiny module.
const LEAST_GROWTH: u64 = 512;
/// A node of code must save this share of the training run's calls, however much room there is.
const LEAST_SHARE: f32 = 2e-7;
/// With no training run it must have this worth: a callee of 8 nodes more than its call, or 64 in a loop.
const LEAST_GUESSED_WORTH: f32 = 12.0;
/// How many times the search goes back for room that it has left unused, if there is a profile to spend it by.
const REFINEMENTS: usize = 2;

/// Finds a least worth with which code of `original` bytes grows by at most `percent`, and the result with it.
pub fn fit<'p>(
    original: u64,
    percent: u32,
    profile: Option<&Profile>,
    mut compile: impl FnMut(f32) -> Result<Compiled<'p>>,
) -> Result<(f32, Compiled<'p>)> {
    let limit = original + (original * u64::from(percent) / 100).max(LEAST_GROWTH);
    let mut least = profile.map_or(LEAST_GUESSED_WORTH, |profile| profile.calls() as f32 * LEAST_SHARE);
    let (mut best, mut too_low) = (compile(least)?, None);
    while best.code_bytes() > limit
        && let Some(higher) = worth_to_fit(&best, original, limit)
    {
        (too_low, least) = (Some(least), higher.max(1.25 * least));
        // A result is as large as the program, so only one is held at a time.
        drop(best);
        best = compile(least)?;
    }
    for _ in 0..REFINEMENTS {
        let has_room = profile.is_some() && best.code_bytes() + original / 20 < limit;
        let Some(low) = too_low.filter(|_| has_room) else { break };
        let middle = low.sqrt() * least.sqrt();
        match compile(middle)? {
            compiled if compiled.code_bytes() <= limit => (least, best) = (middle, compiled),
            _ => too_low = Some(middle),
        }
    }
    Ok((least, best))
}

/// The least worth that should bring `compiled` down to `limit`, unless no inlining is left to give up.
fn worth_to_fit(compiled: &Compiled, original: u64, limit: u64) -> Option<f32> {
    // The size is taken to be proportional to what is inlined, on top of a little less than the original.
    let floor = 0.85 * original as f64;
    let excess = 1.0 - 0.95 * (limit as f64 - floor) / (compiled.code_bytes() as f64 - floor);
    let optional = compiled.inlines().filter(|decision| decision.reason != Reason::Forced);
    let mut inlines: Vec<_> = optional
        .map(|decision| (worth(&decision.features), f64::from(decision.features.callee.size)))
        .collect();
    inlines.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Calls that cost nothing go last, and only all at once.
    let costly = &inlines[..inlines.partition_point(|&(worth, _)| worth < f32::MAX)];
    let mut to_drop = excess * costly.iter().map(|&(_, size)| size).sum::<f64>();
    let last_dropped = costly.iter().find(|&&(_, size)| {
        to_drop -= size;
        to_drop <= 0.0
    });
    last_dropped.or(inlines.first()).map(|&(worth, _)| worth.next_up())
}
