//! Keeps a module within `inline.module_growth`.
//!
//! The compiler counts nodes, and only the emitter knows bytes. So the limit is met from outside, by a search for
//! the least [`worth`] that an inlined call must have.

use anyhow::Result;
use inlab_emit::native::Image;
use inlab_guest_ir::aot::{Profile, worth};
use inlab_guest_ir::inline::Reason;
use inlab_guest_ir::params::Growth;

use super::{Compiled, native};
use crate::Run;

/// `auto` lets the input's code grow by this share, or by this many bytes, so that it does not stifle a tiny module.
const AUTO_SHARE: f64 = 0.15;
const AUTO_BYTES: f64 = 512.0;
/// It does not compile the module without inlining, but takes that to leave this share of the input.
const GUESSED_PLAIN_SHARE: f64 = 0.85;
/// The search starts where a node of code must save this share of the training run's calls. `auto` goes no lower.
const LEAST_SHARE: f32 = 2e-7;
/// With no training run it must have this worth: a callee of 8 nodes more than its call, or 64 in a loop.
const LEAST_GUESSED_WORTH: f32 = 12.0;
/// No call has this worth.
const NO_INLINING: f32 = f32::INFINITY;

/// The size to reach, and how hard to try.
struct Goal {
    /// The size with nothing inlined.
    plain: f64,
    limit: f64,
    /// A result that leaves no more room than this is good enough.
    slack: f64,
    /// How many more attempts there may be once one fits.
    refinements: usize,
}

/// An attempt that came out too large.
struct Excess {
    bytes: f64,
    /// The worth and the size of each call that it inlined and could have kept, the least worth first.
    inlines: Vec<(f32, f64)>,
}

/// Finds a least worth with which the code of `run` stays within its limit, and the result with it. The input has
/// `input_bytes` of code.
pub fn fit<'p>(
    input_bytes: u64,
    run: &Run,
    profile: Option<&Profile>,
    mut compile: impl FnMut(f32) -> Result<Compiled<'p>>,
) -> Result<(f32, Compiled<'p>)> {
    if let Some(replayed) = run.decisions.as_ref().and_then(|file| file.least_worth).map(f32::from_bits) {
        return Ok((replayed, compile(replayed)?));
    }
    let growth = run.params.inline_module_growth;
    let size = |compiled: &Compiled| match growth {
        Growth::Percent(_) => size_on_target(compiled, run),
        _ => Ok(compiled.code_bytes() as f64),
    };
    let mut goal = match growth {
        Growth::Unlimited => return Ok((0.0, compile(0.0)?)),
        Growth::Auto => {
            let input = input_bytes as f64;
            let (plain, limit) = (GUESSED_PLAIN_SHARE * input, input + AUTO_BYTES.max(AUTO_SHARE * input));
            // Without a profile there is nothing to spend unused room by.
            Goal { plain, limit, slack: input / 20.0, refinements: if profile.is_some() { 2 } else { 0 } }
        }
        Growth::Percent(percent) => {
            let plain = size(&compile(NO_INLINING)?)?;
            Goal { plain, limit: plain * (1.0 + percent / 100.0), slack: plain / 1000.0, refinements: 8 }
        }
    };

    let mut least = profile.map_or(LEAST_GUESSED_WORTH, |profile| profile.calls() as f32 * LEAST_SHARE);
    // The answer lies between an attempt that was too large and the least worth that fits.
    let (mut excess, mut fitting, mut best) = (None, (NO_INLINING, goal.plain), None);
    let mut misses = 0;
    loop {
        let compiled = compile(least)?;
        let bytes = size(&compiled)?;
        // Forced calls may exceed any limit.
        if bytes <= goal.limit || least == NO_INLINING {
            (fitting, best, misses) = ((least, bytes), Some(compiled), 0);
        } else {
            // A result is as large as the program, so this one is not kept.
            (excess, misses) = (Some(Excess::new(&compiled, bytes)), misses + 1);
        }
        let next = match &excess {
            Some(excess) => excess.next_worth(fitting, &goal, misses),
            // Room that was asked for goes even to calls that are hardly worth it.
            None => (growth != Growth::Auto && best.as_ref().is_some_and(was_held_back)).then_some(0.0),
        };
        let is_done = next.is_none() || goal.refinements == 0 || fitting.1 + goal.slack >= goal.limit;
        if let Some(best) = best.take_if(|_| is_done) {
            return Ok((fitting.0, best));
        }
        goal.refinements -= usize::from(best.is_some());
        least = next.map_or(NO_INLINING, |next| next.max(if misses > 0 { least.next_up() } else { 0.0 }));
    }
}

fn was_held_back(compiled: &Compiled) -> bool {
    let mut decisions = compiled.functions.iter().flat_map(|function| &function.decisions);
    decisions.any(|decision| decision.reason == Reason::ModuleGrowth)
}

/// The `code_bytes` that a run of `compiled` reports.
fn size_on_target(compiled: &Compiled, run: &Run) -> Result<f64> {
    if run.target.is_wasm() {
        return Ok(compiled.code_bytes() as f64);
    }
    Ok(Image::new(compiled.whole_module()?, native::options(run)?)?.code_bytes() as f64)
}

impl Excess {
    fn new(compiled: &Compiled, bytes: f64) -> Excess {
        let optional = compiled.inlines().filter(|decision| decision.reason != Reason::Forced);
        let mut inlines: Vec<_> = optional
            .map(|decision| (worth(&decision.features), f64::from(decision.features.callee.trial.size)))
            .collect();
        inlines.sort_by(|a, b| a.0.total_cmp(&b.0));
        Excess { bytes, inlines }
    }

    /// The least worth that should just meet the goal, unless none is left to try below that which is `fitting`.
    fn next_worth(&self, (fitting, fitting_bytes): (f32, f64), goal: &Goal, misses: i32) -> Option<f32> {
        let in_doubt = &self.inlines[..self.inlines.partition_point(|&(worth, _)| worth < fitting)];
        // To give up the most valuable of these would be to make the fitting attempt again.
        let &(highest, _) = in_doubt.last()?;
        let choices = &in_doubt[..in_doubt.partition_point(|&(worth, _)| worth < highest)];

        // The size is taken to grow in step with what is inlined. Each further miss in a row halves the hope.
        let room = (goal.limit - goal.slack / 2.0 - fitting_bytes) / (self.bytes - fitting_bytes);
        let kept = room.max(0.5f64.powi(misses.max(1) + 2)) * 0.5f64.powi((misses - 2).max(0));
        let mut to_drop = (1.0 - kept) * in_doubt.iter().map(|&(_, size)| size).sum::<f64>();
        let last_dropped = choices.iter().find(|&&(_, size)| {
            to_drop -= size;
            to_drop <= 0.0
        });
        last_dropped.or(choices.last()).map(|&(worth, _)| worth.next_up())
    }
}
