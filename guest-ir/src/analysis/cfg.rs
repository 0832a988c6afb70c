//! The control-flow graph: which blocks are reached, in what order, and from where.

use cranelift_entity::EntityRef;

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

    /// Whether the entry reaches a cycle.
    pub fn has_cycle(&self) -> bool {
        let mut seen = vec![false; self.blocks.len()];
        self.reverse_postorder().into_iter().any(|block| {
            seen[block.index()] = true;
            self.blocks[block].terminator.edges.iter().any(|edge| seen[edge.to.index()])
        })
    }

    /// The edge that `id` names, for changing.
    pub fn edge_mut(&mut self, id: EdgeId) -> &mut Edge {
        &mut self.blocks[id.from].terminator.edges[id.index as usize]
    }
}

/// A block's place in the order, and where the edges to it are listed: from `start` to `end`, and those that close a
/// cycle from `backward` on.
#[derive(Clone, Copy, Debug)]
struct Node {
    rank: u32,
    start: u32,
    backward: u32,
    end: u32,
}

const UNREACHED: Node = Node { rank: u32::MAX, start: 0, backward: 0, end: 0 };

/// The reachable part of a function's graph.
#[derive(Clone, Debug)]
pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    nodes: Vec<Node>,
    predecessors: Vec<Block>,
    incoming: Vec<EdgeId>,
    is_cyclic: bool,
}

impl Cfg {
    /// The graph of `function`.
    pub fn new(function: &Function) -> Self {
        Self::in_order(function, function.reverse_postorder())
    }

    /// The same, given the [`Function::reverse_postorder`].
    pub fn in_order(function: &Function, order: Vec<Block>) -> Self {
        let mut nodes = vec![UNREACHED; function.blocks.len()];
        for &from in &order {
            function.blocks[from].terminator.edges.iter().for_each(|edge| nodes[edge.to.index()].end += 1);
        }
        let mut edges = 0;
        for (&block, rank) in order.iter().zip(0..) {
            let node = &mut nodes[block.index()];
            let start = edges;
            edges += node.end;
            *node = Node { rank, start, backward: edges, end: start };
        }
        let mut incoming = vec![EdgeId { from: function.entry, index: 0 }; edges as usize];
        let mut is_cyclic = false;
        for &from in &order {
            // The edges to it that are still to come are from itself or from later blocks.
            let node = &mut nodes[from.index()];
            is_cyclic |= std::mem::replace(&mut node.backward, node.end) != node.end;
            for (edge, index) in function.blocks[from].terminator.edges.iter().zip(0..) {
                let end = &mut nodes[edge.to.index()].end;
                incoming[*end as usize] = EdgeId { from, index };
                *end += 1;
            }
        }
        let predecessors = incoming.iter().map(|edge| edge.from).collect();
        Cfg { order, nodes, predecessors, incoming, is_cyclic }
    }

    /// A block that was made after the analysis counts as unreached.
    #[inline]
    fn node(&self, block: Block) -> &Node {
        self.nodes.get(block.index()).unwrap_or(&UNREACHED)
    }

    /// The reachable blocks with an edge to `block`, once per edge, in reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let node = self.node(block);
        &self.predecessors[node.start as usize..node.end as usize]
    }

    /// The edges to `block`, in the order of [`Cfg::predecessors`].
    #[inline]
    pub fn incoming(&self, block: Block) -> &[EdgeId] {
        let node = self.node(block);
        &self.incoming[node.start as usize..node.end as usize]
    }

    /// The edges to `block` that close no cycle. They are the first of [`Cfg::incoming`].
    #[inline]
    pub fn forward(&self, block: Block) -> &[EdgeId] {
        let node = self.node(block);
        &self.incoming[node.start as usize..node.backward as usize]
    }

    /// The other edges to `block`.
    #[inline]
    pub fn backward(&self, block: Block) -> &[EdgeId] {
        let node = self.node(block);
        &self.incoming[node.backward as usize..node.end as usize]
    }

    /// The blocks to which some edge closes a cycle, in reverse postorder.
    pub fn headers(&self) -> impl DoubleEndedIterator<Item = Block> {
        let candidates = if self.is_cyclic { &self.order[..] } else { &[] };
        candidates.iter().copied().filter(|&block| self.node(block).backward != self.node(block).end)
    }

    /// The place of a reachable block in `order`.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes[block.index()].rank
    }

    /// Whether the entry reaches `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).rank != UNREACHED.rank
    }

    /// Whether an edge between these blocks closes a cycle.
    pub fn is_backward(&self, from: Block, to: Block) -> bool {
        self.rank(to) <= self.rank(from)
    }

    /// The length of a table that is indexed by block.
    pub fn capacity(&self) -> usize {
        self.nodes.len()
    }
}
