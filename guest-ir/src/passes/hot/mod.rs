//! Passes that spend code on the paths that a training run took most. They work on Wasm.
//!
//! Each estimates the fuel that a change saves and the nodes that it adds, and makes it if that meets a [`Price`].

pub(super) mod bulk;
pub(super) mod switches;
pub(super) mod tails;
pub(super) mod unroll;
pub(super) mod unswitch;

use super::edit::Flow;
use crate::analysis::Loop;
use crate::ir::{Control, Function};

/// The fuel that a new node must save, for each step, that is each call or branch, that the whole training run took.
const FUEL_PER_STEP: f32 = 1e-5;
/// What a call costs. A node must save as much here as it would have to by inlining.
const CALL_FUEL: f32 = 8.0;
/// A function is left alone unless one fuel less in its hottest block is worth this many nodes.
const LEAST_NODES: u32 = 5;

/// The fuel that a new node must save.
#[derive(Clone, Copy, Debug)]
pub struct Price(pub f32);

impl Price {
    /// The price over a whole run that took so many `steps`, where an inlined node must save `least_worth` calls.
    pub fn of_run(steps: u64, least_worth: f32) -> Price {
        Price((steps as f32 * FUEL_PER_STEP).max(least_worth * CALL_FUEL))
    }

    /// The price for each of a function's `entries`, if it has any. That is what the passes go by.
    pub fn per_call(self, entries: u64) -> Option<Price> {
        (entries > 0).then(|| Price(self.0 / entries as f32))
    }

    /// Whether some part of `function` runs often enough for these passes.
    pub(super) fn is_within_reach(self, function: &Function) -> bool {
        let flow = Flow::new(function);
        flow.cfg.order.iter().any(|&block| self.is_met(flow.runs[block], LEAST_NODES))
    }

    /// Whether saving `fuel` is worth `nodes` more.
    fn is_met(self, fuel: f32, nodes: u32) -> bool {
        fuel > self.0 * nodes as f32
    }
}

/// The nodes of a loop, if it has at most `most_nodes`, no loop inside and no handler.
fn size_of_plain_loop(function: &Function, flow: &Flow, id: Loop, most_nodes: u32) -> Option<u32> {
    flow.loops.blocks(id).iter().try_fold(0, |size, &block| {
        let is_plain = flow.loops.innermost(block) == Some(id)
            && function.blocks[block].terminator.control != Control::Catch;
        Some(size + function.block_size(block)).filter(|&size| is_plain && size <= most_nodes)
    })
}
