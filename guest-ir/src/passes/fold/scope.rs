//! Where the walk is in the dominator tree, and what is known there.
//!
//! The tree grows with the walk, from the edges that survive folding: in a reducible graph, a block's immediate
//! dominator is the common ancestor of the sources of its forward edges. An irreducible graph keeps the tree that
//! it had before the walk.

use cranelift_entity::EntityRef;

use crate::analysis::{Cfg, Dominators, EdgeId};
use crate::ir::{Block, Function, Value};

/// A fact about a value.
#[derive(Clone, Copy)]
pub enum Known {
    /// It equals this constant.
    Constant(Value),
    /// This is the same value, with its class on show.
    Cast(Value),
    /// As a condition, it holds.
    NotZero,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: Option<Block>,
    depth: u32,
    /// Some edges to it come from blocks that the walk has not seen yet.
    incomplete: bool,
    /// The index in `arrivals` of the last edge that reached it.
    last_arrival: Option<u32>,
}

pub struct Scope {
    nodes: Vec<Node>,
    /// The edges followed so far, each with the one before it to the same block.
    arrivals: Vec<(EdgeId, Option<u32>)>,
    /// The dominators of the current block, by depth.
    path: Vec<Block>,
    /// The last fact learnt about each value, and the block from which on it holds.
    facts: Vec<Option<(Known, Block)>>,
    irreducible: bool,
}

impl Scope {
    /// The scope before the entry, and the order of the walk.
    pub fn new(function: &Function) -> (Self, Vec<Block>) {
        let cfg = Cfg::new(function);
        let mut nodes = vec![Node::default(); function.blocks.len()];
        cfg.order.iter().for_each(|&block| nodes[block.index()].incomplete = !cfg.backward(block).is_empty());
        let cyclic = nodes.iter().any(|node| node.incomplete);
        let fixed = cyclic.then(|| Dominators::new(&cfg)).filter(|dominators| dominators.irreducible);
        let irreducible = fixed.is_some();
        if let Some(dominators) = fixed {
            for &block in &cfg.order {
                let incomplete = cfg.predecessors(block).len() > 1;
                nodes[block.index()] =
                    Node { parent: dominators.parent(block), incomplete, ..Node::default() };
            }
        }
        let arrivals = Vec::with_capacity(cfg.order.len() * 2);
        (Scope { nodes, arrivals, path: Vec::new(), facts: Vec::new(), irreducible }, cfg.order)
    }

    /// Moves on to `block`, unless nothing reaches it any more.
    pub fn enter(&mut self, block: Block) -> bool {
        let parent = self.nodes[block.index()].parent;
        if parent.is_none() && !self.path.is_empty() {
            return false;
        }
        let depth = parent.map_or(0, |parent| self.nodes[parent.index()].depth + 1);
        self.nodes[block.index()].depth = depth;
        self.path.truncate(depth as usize);
        self.path.resize(depth as usize + 1, block);
        let mut above = parent;
        while let Some(ancestor) = above.filter(|&ancestor| !self.dominates(ancestor)) {
            self.path[self.nodes[ancestor.index()].depth as usize] = ancestor;
            above = self.nodes[ancestor.index()].parent;
        }
        true
    }

    /// The current block.
    pub fn block(&self) -> Block {
        *self.path.last().expect("the walk has begun")
    }

    /// Whether `block`, which the walk has entered, dominates the current block.
    pub fn dominates(&self, block: Block) -> bool {
        self.path.get(self.nodes[block.index()].depth as usize) == Some(&block)
    }

    /// Notes that `edge` of the current block, which leads to `to`, can be taken.
    pub fn follow(&mut self, edge: EdgeId, to: Block) {
        let node = self.nodes[to.index()];
        self.nodes[to.index()].last_arrival = Some(self.arrivals.len() as u32);
        self.arrivals.push((edge, node.last_arrival));
        if !self.irreducible {
            let mut common = node.parent.unwrap_or(edge.from);
            while !self.dominates(common) {
                common = self.nodes[common.index()].parent.expect("the entry dominates every block");
            }
            self.nodes[to.index()].parent = Some(common);
        }
    }

    /// All the edges to the current block, or none if some are still to be seen.
    pub fn incoming(&self) -> impl Iterator<Item = EdgeId> {
        let node = self.nodes[self.block().index()];
        let last = node.last_arrival.filter(|_| !node.incomplete);
        std::iter::successors(last, |&index| self.arrivals[index as usize].1)
            .map(|index| self.arrivals[index as usize].0)
    }

    /// Notes a fact that holds from here on, in the blocks that the current one dominates.
    pub fn learn(&mut self, value: Value, known: Known) {
        if self.facts.len() <= value.index() {
            self.facts.resize(value.index() + 1, None);
        }
        self.facts[value.index()] = Some((known, self.block()));
    }

    /// What is known about `value` here.
    #[inline]
    pub fn known(&self, value: Value) -> Option<Known> {
        let (known, since) = (*self.facts.get(value.index())?)?;
        self.dominates(since).then_some(known)
    }
}
