//! Loop rotation. A loop that tests at its start and jumps back from its end gets a copy of the test before it.
//! The original test then ends each iteration, which saves the jump.

use super::duplicate::{Duplicator, is_cheap_to_copy};
use super::edit::Flow;
use crate::analysis::Loop;
use crate::ir::{Control, Function};

/// A loop that makes fewer iterations for each entry does not repay the copy.
const LEAST_ITERATIONS: f32 = 3.0;

/// Rotates the loops that gain from it, and says whether there were any.
pub fn run(function: &mut Function) -> bool {
    if !function.has_cycle() {
        return false;
    }
    let flow = Flow::new(function);
    let chosen: Vec<_> = flow.loops.all.keys().filter(|&id| gains(function, &flow, id)).collect();
    if chosen.is_empty() {
        return false;
    }
    let mut duplicator = Duplicator::new(function, &flow.cfg.order);
    let mut changed = false;
    // Later headers come first, so a copy takes along any edge of the original that is redirected.
    for id in chosen {
        let header = flow.loops.all[id].header;
        if duplicator.can_copy(function, header) {
            let copy = duplicator.copy(function, header);
            flow.entries(id).for_each(|edge| function.edge_mut(edge).to = copy);
            changed = true;
        }
    }
    duplicator.finish(function);
    changed
}

fn gains(function: &Function, flow: &Flow, id: Loop) -> bool {
    let header = flow.loops.all[id].header;
    let terminator = &function.blocks[header].terminator;
    let mut staying = terminator.edges.iter().filter(|edge| flow.loops.contains(id, edge.to));
    let (Control::Branch, Some(body), None) = (terminator.control, staying.next(), staying.next()) else {
        return false;
    };
    let jumps =
        flow.back_edges(id).filter(|edge| function.blocks[edge.from].terminator.control == Control::Jump);
    let saved = jumps.map(|edge| flow.runs[edge.from]).fold(0.0, f32::max);
    let entries: f32 = flow.entries(id).map(|edge| flow.runs.of_edge(edge)).sum();
    flow.cfg.predecessors(body.to).len() == 1
        && saved >= (entries * LEAST_ITERATIONS).max(flow.runs[header] / 2.0).max(1.0)
        && is_cheap_to_copy(function, header)
}
