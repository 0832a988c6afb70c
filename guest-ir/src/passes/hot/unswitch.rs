//! Unswitching. A hot loop that tests something which it does not change gets a copy for each outcome, and the test
//! is made once, before them. `opt.gvn` then finds that it decides the tests inside.

use super::{Price, size_of_plain_loop};
use crate::ir::{Block, Builder, Control, Edge, Function};
use crate::passes::duplicate::Duplicator;
use crate::passes::edit::{Flow, home_of};

/// The most nodes of a loop that is copied.
const MOST_NODES: u32 = 120;
/// What a branch costs.
const SAVED_FUEL: f32 = 3.0;

/// Takes the most frequent such test out of each loop where that pays, and says whether there were any.
pub fn run(function: &mut Function, price: Price) -> bool {
    let flow = Flow::with_preheaders(function);
    let homes = function.homes(&flow.cfg.order);
    let mut duplicator = None;
    for id in flow.loops.all.keys() {
        let Some(size) = size_of_plain_loop(function, &flow, id, MOST_NODES) else { continue };
        let (blocks, preheader) = (flow.loops.blocks(id), flow.preheader(id));
        let is_invariant = |block: &Block| {
            let test = &function.blocks[*block].terminator;
            test.control == Control::Branch
                && home_of(function, &homes, test.args[0]).is_some_and(|home| !flow.loops.contains(id, home))
        };
        let hottest = blocks
            .iter()
            .copied()
            .filter(is_invariant)
            .max_by(|&a, &b| flow.runs[a].total_cmp(&flow.runs[b]));
        let pays =
            |&test: &Block| price.is_met((flow.runs[test] - 2.0 * flow.runs[preheader]) * SAVED_FUEL, size);
        let Some(test) = hottest.filter(pays).map(|test| function.blocks[test].terminator.clone()) else {
            continue;
        };

        let duplicator = duplicator.get_or_insert_with(|| Duplicator::new(function, &flow.cfg.order));
        let headers = [blocks[0], duplicator.copy_together(function, blocks)[0]];
        let args = function.blocks[preheader].terminator.edges[0].args.clone();
        let mut b = Builder::new(function, preheader, test.origin);
        // A block of its own for each outcome is where that outcome is known.
        let [yes, no] = [0, 1].map(|side| {
            b.block = b.function.add_block(&[]);
            b.jump(headers[side], &args);
            Edge::new(b.block, &[]).weighted(test.edges[side].weight)
        });
        b.enter(preheader);
        b.branch(test.args[0], yes, no);
    }
    duplicator.map(|duplicator| duplicator.finish(function)).is_some()
}
