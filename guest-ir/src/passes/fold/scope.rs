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
    /// This has taken its place everywhere.
    Replaced(Value),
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
    /// The facts learnt so far, each with the block from which on it holds.
    facts: Vec<(Known, Block)>,
    /// For each value, one more than the index of the last fact about it, or 0. Most values have none.
    last_facts: Vec<u32>,
    /// Whether some cycle has several entries. The walk then enters every block.
    pub irreducible: bool,
}

/// Marks the blocks to which some edge closes a cycle, and says whether each is sure to dominate those edges.
fn mark_headers(function: &Function, order: &[Block], nodes: &mut [Node]) -> bool {
    let edges = |block: Block| function.blocks[block].terminator.edges.iter();
    let (mut seen, mut headers) = (vec![false; nodes.len()], 0);
    for &block in order {
        seen[block.index()] = true;
        for edge in edges(block).filter(|edge| seen[edge.to.index()]) {
            headers += u32::from(!std::mem::replace(&mut nodes[edge.to.index()].incomplete, true));
        }
    }
    if headers == 0 || headers > u32::BITS {
        return headers == 0;
    }
    // Each header has a bit. For each block: its own bit, and those of the headers that some path to it avoids.
    let (mut bits, mut avoided, mut next) = (vec![0u32; nodes.len()], vec![0u32; nodes.len()], 1u32);
    avoided[function.entry.index()] = u32::MAX;
    order.iter().all(|&block| {
        if nodes[block.index()].incomplete {
            (bits[block.index()], next) = (next, next << 1);
        }
        let around = avoided[block.index()] & !bits[block.index()];
        edges(block).all(|edge| {
            avoided[edge.to.index()] |= around;
            around & bits[edge.to.index()] == 0
        })
    })
}

impl Scope {
    /// The scope before the entry, for a walk in reverse postorder.
    pub fn new(function: &Function, order: &[Block]) -> Self {
        let (mut nodes, mut irreducible) = (vec![Node::default(); function.blocks.len()], false);
        if !mark_headers(function, order, &mut nodes) {
            let cfg = Cfg::in_order(function, order.into());
            let dominators = Dominators::new(&cfg);
            irreducible = dominators.irreducible;
            for &block in order.iter().filter(|_| irreducible) {
                let incomplete = cfg.predecessors(block).len() > 1;
                nodes[block.index()] =
                    Node { parent: dominators.parent(block), incomplete, ..Node::default() };
            }
        }
        Scope {
            nodes,
            arrivals: Vec::with_capacity(order.len() * 2),
            path: Vec::with_capacity(order.len()),
            facts: Vec::with_capacity(function.values.len()),
            last_facts: vec![0; function.values.len()],
            irreducible,
        }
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
        while self.path.len() <= depth as usize {
            self.path.push(block);
        }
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
        while self.last_facts.len() <= value.index() {
            self.last_facts.push(0);
        }
        self.facts.push((known, self.block()));
        self.last_facts[value.index()] = self.facts.len() as u32;
    }

    /// Notes that `new` takes the place of `old`, which the current block defines.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new != old {
            self.learn(old, Known::Replaced(new));
        }
    }

    #[inline(always)]
    fn last_fact(&self, value: Value) -> Option<&(Known, Block)> {
        self.facts.get(self.last_facts.get(value.index())?.wrapping_sub(1) as usize)
    }

    /// What stands for `value` by now.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&(Known::Replaced(new), _)) = self.last_fact(value) {
            value = new;
        }
        value
    }

    /// The best name for `value` at this point.
    #[inline(always)]
    pub fn current(&self, mut value: Value) -> Value {
        while let Some(&(known, since)) = self.last_fact(value) {
            match known {
                Known::Replaced(new) => value = new,
                Known::Constant(better) | Known::Cast(better) if self.dominates(since) => return better,
                _ => break,
            }
        }
        value
    }

    /// What is known about `value` here.
    #[inline]
    pub fn known(&self, value: Value) -> Option<Known> {
        let &(known, since) = self.last_fact(value)?;
        self.dominates(since).then_some(known)
    }
}
