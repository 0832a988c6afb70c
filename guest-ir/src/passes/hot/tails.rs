//! Tail duplication. A rare path that joins a hot one gets its own copy of what follows, up to the next loop header.
//!
//! The hot path then has no side entrances. What it knows about memory survives the rare path's calls, and an
//! engine can lay it out in one piece and keep its values in registers.

use cranelift_entity::SecondaryMap;

use super::Price;
use crate::analysis::EdgeId;
use crate::ir::Function;
use crate::passes::duplicate::Duplicator;
use crate::passes::edit::Flow;

/// An edge is a side entrance if it brings less than this share of a block's runs.
const RARE: f32 = 0.03;
/// The copy of a block may take over this share of its runs.
const MOST_DIVERTED: f32 = 0.12;
/// A block is hot if saving one fuel in each of its runs is worth this many nodes.
const NODES: u32 = 30;

/// Copies the tails that pay, and says whether there were any.
pub fn run(function: &mut Function, price: Price) -> bool {
    let flow = Flow::new(function);
    if flow.loops.irreducible || function.has_handlers() {
        return false;
    }
    let (mut tails, mut entrances) = (Vec::new(), Vec::new());
    // The runs that each block's copy takes over, if it gets one.
    let mut diverted: SecondaryMap<_, Option<f32>> = SecondaryMap::new();
    for &block in &flow.cfg.order {
        if flow.loops.headed_by(block).is_some() || !price.is_met(flow.runs[block], NODES) {
            continue;
        }
        let is_rare = |edge: EdgeId| flow.runs.of_edge(edge) < RARE * flow.runs[block];
        let aside = |&edge: &EdgeId| match diverted[edge.from] {
            _ if is_rare(edge) => Some(flow.runs.of_edge(edge)),
            runs => Some(runs? * flow.runs.probability(edge) as f32),
        };
        let incoming = flow.cfg.incoming(block);
        diverted[block] = incoming
            .iter()
            .filter_map(aside)
            .reduce(|a, b| a + b)
            .filter(|&runs| runs < MOST_DIVERTED * flow.runs[block]);
        if diverted[block].is_some() {
            entrances.extend(incoming.iter().filter(|&&edge| is_rare(edge)).map(|&edge| (edge, tails.len())));
            tails.push(block);
        }
    }
    if tails.is_empty() {
        return false;
    }
    let mut duplicator = Duplicator::new(function, &flow.cfg.order);
    let copies = duplicator.copy_together(function, &tails);
    entrances.into_iter().for_each(|(edge, tail)| function.edge_mut(edge).to = copies[tail]);
    duplicator.finish(function);
    true
}
