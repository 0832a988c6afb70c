//! The control-flow graph: which blocks are reached, in what order, and from where.

use cranelift_entity::EntityRef;

use super::Groups;
use crate::ir::{Block, Edge, Function};

/// Names one edge of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EdgeId {
    /// The block that it leaves.
    pub from: Block,
    /// Its place among that block's edges.
    pub index: u32,
}

impl Function {
    /// The edge that `id` names.
    pub fn edge(&self, id: EdgeId) -> &Edge {
        &self.blocks[id.from].terminator.edges[id.index as usize]
    }

    /// The edge that `id` names, for changing.
    pub fn edge_mut(&mut self, id: EdgeId) -> &mut Edge {
        &mut self.blocks[id.from].terminator.edges[id.index as usize]
    }
}

/// The reachable part of a function's graph.
#[derive(Clone, Debug)]
pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    ranks: Vec<u32>,
    predecessors: Groups<Block, Block>,
    incoming: Groups<Block, EdgeId>,
}

impl Cfg {
    /// The graph of `function`.
    pub fn new(function: &Function) -> Self {
        let order = function.reverse_postorder();
        let mut ranks = vec![u32::MAX; function.blocks.len()];
        let mut edges = Vec::with_capacity(order.len() * 2);
        for (rank, &from) in (0..).zip(&order) {
            ranks[from.index()] = rank;
            for (index, edge) in (0..).zip(&function.blocks[from].terminator.edges) {
                edges.push((edge.to, EdgeId { from, index }));
            }
        }
        let incoming = Groups::new(ranks.len(), &edges);
        Cfg { order, ranks, predecessors: incoming.map(|edge| edge.from), incoming }
    }

    /// The reachable blocks with an edge to `block`, once per edge, in reverse postorder.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The edges to `block`, in the order of [`Cfg::predecessors`].
    pub fn incoming(&self, block: Block) -> &[EdgeId] {
        &self.incoming[block]
    }

    /// The edges to `block` that close a cycle. They are the last of [`Cfg::incoming`].
    pub fn backward(&self, block: Block) -> &[EdgeId] {
        let incoming = self.incoming(block);
        let count = incoming.iter().rev().take_while(|edge| self.is_backward(edge.from, block)).count();
        &incoming[incoming.len() - count..]
    }

    /// The place of a reachable block in `order`.
    pub fn rank(&self, block: Block) -> u32 {
        self.ranks[block.index()]
    }

    /// Whether the entry reaches `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.ranks.get(block.index()).is_some_and(|&rank| rank != u32::MAX)
    }

    /// Whether an edge between these blocks closes a cycle.
    pub fn is_backward(&self, from: Block, to: Block) -> bool {
        self.rank(to) <= self.rank(from)
    }

    /// The length of a table that is indexed by block.
    pub fn capacity(&self) -> usize {
        self.ranks.len()
    }
}
