//! Tests for the likeliest cases of a hot switch before it. A jump through a table takes several instructions, and
//! is harder to predict than a branch.

use std::ops::Range;

use super::Price;
use crate::ir::{Binary, Block, Builder, Control, Edge, Function};
use crate::passes::edit::Flow;

/// The most cases that are peeled off one switch.
const MOST_CASES: usize = 8;
/// A test costs the runs that fail it too, so a case needs this share of those that get to it.
const LEAST_SHARE: f32 = 0.2;
/// What a run saves that passes the test, and the nodes that the test takes.
const SAVED_FUEL: f32 = 6.0;
const NODES: u32 = 3;

/// Peels the cases that pay, and says whether there were any.
pub fn run(function: &mut Function, price: Price) -> bool {
    if !function.blocks.values().any(|block| block.terminator.control == Control::Switch) {
        return false;
    }
    let (flow, blocks) = (Flow::new(function), function.blocks.len());
    for &first in &flow.cfg.order {
        let (mut block, mut runs) = (first, flow.runs[first]);
        for _ in 0..MOST_CASES {
            let Some((cases, share)) = likeliest_cases(function, block) else { break };
            if share < LEAST_SHARE || !price.is_met(runs * share * SAVED_FUEL, NODES) {
                break;
            }
            (block, runs) = (peel(function, block, cases), runs * (1.0 - share));
        }
    }
    function.blocks.len() > blocks
}

fn weight_of(edges: &[Edge]) -> u64 {
    edges.iter().map(|edge| u64::from(edge.weight)).sum()
}

/// The heaviest row of indices that lead the same way out of `block`, and its share, if that ends in a switch.
fn likeliest_cases(function: &Function, block: Block) -> Option<(Range<usize>, f32)> {
    let terminator = &function.blocks[block].terminator;
    let edges = &terminator.edges;
    if terminator.control != Control::Switch || edges.iter().all(|edge| edge.weight <= 1) {
        return None;
    }
    let rows = edges.chunk_by(|a, b| (a.to, &a.args) == (b.to, &b.args));
    let row = rows.max_by_key(|row| weight_of(row))?;
    let start = edges.element_offset(&row[0])?;
    Some((start..start + row.len(), weight_of(row) as f32 / weight_of(edges) as f32))
}

/// Makes `block` test for `cases`, and gives the new block that has the switch.
fn peel(function: &mut Function, block: Block, cases: Range<usize>) -> Block {
    let mut switch = function.blocks[block].terminator.clone();
    let narrow = |weight: u64| weight.min(u32::MAX.into()) as u32;
    let hit = switch.edges[cases.start].clone().weighted(narrow(weight_of(&switch.edges[cases.clone()])));
    switch.edges[cases.clone()].iter_mut().for_each(|edge| edge.weight = 0);
    let miss = Edge::new(function.add_block(&[]), &[]).weighted(narrow(weight_of(&switch.edges)));

    let (index, start, rest) = (switch.args[0], cases.start as i64, miss.to);
    let mut b = Builder::new(function, block, switch.origin);
    let is_hit = match cases.len() {
        // The last edge is the default.
        _ if cases.end == switch.edges.len() => b.binary_const(Binary::GeU, index, start),
        1 => b.binary_const(Binary::Eq, index, start),
        count => {
            let distance = b.binary_const(Binary::Sub, index, start);
            b.binary_const(Binary::LtU, distance, count as i64)
        }
    };
    b.branch(is_hit, hit, miss);
    function.blocks[rest].terminator = switch;
    rest
}
