//! What the emitter needs to know about a control-flow graph: an order that keeps hot paths together, and
//! which blocks need a Wasm label.

use cranelift_entity::{EntitySet, SecondaryMap};
use inlab_guest_ir::analysis::{Cfg, Dominators, Frequencies, Loops};
use inlab_guest_ir::ir::{Block, Control, Function};
use smallvec::SmallVec;

/// The shape of a function's graph.
pub struct Shape {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub nest: Loops,
    pub frequencies: Frequencies,
    /// The blocks in a reverse postorder in which a block's likeliest successor comes soonest.
    pub order: Vec<Block>,
    /// Each block's index in `order`.
    pub rank: SecondaryMap<Block, u32>,
    /// The targets of back edges. Each opens a `loop`.
    pub loops: EntitySet<Block>,
    /// The blocks that follow the `end` of a `block`: joins, and the cases of a switch. Any other block has
    /// one forward edge, and stands in that edge's place.
    pub labels: EntitySet<Block>,
    /// The blocks that can be reached without taking an edge of weight 0.
    pub warm: EntitySet<Block>,
}

impl Shape {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let nest = Loops::new(&cfg, &dominators);
        let frequencies = Frequencies::new(function, &cfg, &nest);
        let order = hot_first_order(function);
        let mut rank = SecondaryMap::new();
        for (index, &block) in order.iter().enumerate() {
            rank[block] = index as u32;
        }
        let [mut loops, mut labels, mut warm, mut entered] = [(); 4].map(|()| EntitySet::new());
        warm.insert(function.entry);
        for &block in &order {
            let terminator = &function.blocks[block].terminator;
            for edge in &terminator.edges {
                if rank[edge.to] <= rank[block] {
                    loops.insert(edge.to);
                } else if !entered.insert(edge.to) || terminator.control == Control::Switch {
                    labels.insert(edge.to);
                }
                if edge.weight > 0 && warm.contains(block) {
                    warm.insert(edge.to);
                }
            }
        }
        Shape { cfg, dominators, nest, frequencies, order, rank, loops, labels, warm }
    }

    /// Whether an edge is a `br` (or falls through to a label), rather than its target's place.
    pub fn is_branch(&self, from: Block, to: Block) -> bool {
        self.labels.contains(to) || self.is_back_edge(from, to)
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.rank[to] <= self.rank[from]
    }

    /// The blocks at which a loop is re-entered without having been entered there first.
    pub fn irreducible_entries(&self, function: &Function) -> Vec<Block> {
        let edges = self
            .order
            .iter()
            .flat_map(|&from| function.blocks[from].terminator.edges.iter().map(move |edge| (from, edge.to)));
        edges
            .filter(|&(from, to)| self.is_back_edge(from, to) && !self.dominators.dominates(to, from))
            .map(|(_, to)| to)
            .collect()
    }
}

/// A depth-first search that follows the lightest edge first, so that it is last in reverse postorder.
fn hot_first_order(function: &Function) -> Vec<Block> {
    let heaviest_first = |block: Block| {
        let edges = &function.blocks[block].terminator.edges;
        let mut successors: SmallVec<[_; 2]> = edges.iter().map(|edge| (edge.weight, edge.to)).collect();
        successors.sort_by_key(|&(weight, _)| std::cmp::Reverse(weight));
        successors
    };
    let mut seen = EntitySet::new();
    let mut order = Vec::new();
    let mut stack = vec![(function.entry, heaviest_first(function.entry))];
    while let Some((block, successors)) = stack.last_mut() {
        match successors.pop() {
            Some((_, next)) if seen.insert(next) => stack.push((next, heaviest_first(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
