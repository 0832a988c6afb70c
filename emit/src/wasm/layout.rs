//! Writes branches so that an engine lays the likely path out in one piece. That takes some fuel and saves time.
//!
//! Cranelift puts the code for a false condition right after the branch, whether that is a `br_if` or an `if`. It
//! moves a block that is hinted as unlikely to the end of the function.

use inlab_guest_ir::analysis::EdgeId;
use inlab_guest_ir::ir::{Block, Control, Edge, Function};

use super::shape::Shape;

/// What the form of a branch is chosen for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// The least fuel.
    Fuel,
    /// The least time in an engine.
    Time,
}

/// An edge is the likely one if it is taken this many times as often as the other.
const LIKELY: f32 = 1.2;
/// An exit is a usual one if this share of a loop's entries end there.
const USUAL: f32 = 0.25;

/// Whether the condition of `block` had better be negated, unless that makes no difference to the layout.
pub fn wants_negation(
    function: &Function,
    shape: &Shape,
    block: Block,
    [yes, no]: [&Edge; 2],
) -> Option<bool> {
    // The start of a loop has its place already, and engines put a block that traps last.
    let is_placed = |edge: &Edge| {
        shape.is_back_edge(block, edge.to)
            || matches!(function.blocks[edge.to].terminator.control, Control::Trap(_))
    };
    let is_biased = yes.weight.max(no.weight) as f32 > LIKELY * yes.weight.min(no.weight) as f32;
    (is_biased && !is_placed(yes) && !is_placed(no)).then_some(yes.weight > no.weight)
}

/// Whether a loop usually ends by `edge`. That is unlikely in any one iteration, but what follows is not rare.
pub fn is_usual_exit(function: &Function, shape: &Shape, edge: EdgeId) -> bool {
    let Shape { cfg, nest, frequencies, .. } = shape;
    nest.innermost(edge.from).is_some_and(|left| {
        let entries =
            cfg.incoming(nest.all[left].header).iter().filter(|entry| !nest.contains(left, entry.from));
        !nest.contains(left, function.edge(edge).to)
            && frequencies.of_edge(edge)
                > USUAL * entries.map(|&entry| frequencies.of_edge(entry)).sum::<f32>()
    })
}
