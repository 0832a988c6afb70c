//! Unrolls a small hot loop. Each copy keeps its tests, so the number of iterations need not be known. It saves jumps
//! back, and lets one iteration reuse what the last one loaded.

use super::{Price, size_of_plain_loop};
use crate::ir::Function;
use crate::passes::duplicate::Duplicator;
use crate::passes::edit::Flow;

/// The most nodes of a loop that is unrolled.
const MOST_NODES: u32 = 40;
/// A loop that makes fewer iterations for each entry is left alone.
const LEAST_ITERATIONS: f32 = 3.0;

/// Doubles the body of each loop where that pays, and says whether there were any.
pub fn run(function: &mut Function, price: Price) -> bool {
    let flow = Flow::new(function);
    let mut duplicator = None;
    for (id, data) in &flow.loops.all {
        let (blocks, runs) = (flow.loops.blocks(id), flow.runs[data.header]);
        let Some(size) = size_of_plain_loop(function, &flow, id, MOST_NODES) else { continue };
        let entries: f32 = flow.entries(id).map(|edge| flow.runs.of_edge(edge)).sum();
        if runs < LEAST_ITERATIONS * entries || !price.is_met(runs / 2.0, size) {
            continue;
        }
        let duplicator = duplicator.get_or_insert_with(|| Duplicator::new(function, &flow.cfg.order));
        let copies = duplicator.copy_together(function, blocks);
        for (bodies, from, to) in [(blocks, data.header, copies[0]), (&copies, copies[0], data.header)] {
            for &block in bodies {
                let edges = function.blocks[block].terminator.edges.iter_mut();
                edges.filter(|edge| edge.to == from).for_each(|edge| edge.to = to);
            }
        }
    }
    duplicator.map(|duplicator| duplicator.finish(function)).is_some()
}
