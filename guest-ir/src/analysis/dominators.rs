//! The dominator tree, after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::{Cfg, Groups};
use crate::ir::Block;

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    parent: Option<Block>,
    /// The block's subtree is `preorder[start..start + size]`.
    start: u32,
    size: u32,
    depth: u32,
}

/// Which blocks lie on every path to which.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// The tree in preorder, children in reverse postorder. So a block follows its predecessors, back edges aside.
    pub preorder: Vec<Block>,
    /// Whether some cycle has several entries, so that no block of it dominates the others.
    pub irreducible: bool,
    nodes: Vec<Node>,
}

impl Dominators {
    /// The tree of `cfg`.
    pub fn new(cfg: &Cfg) -> Self {
        let mut parents = vec![UNSEEN; cfg.order.len()];
        parents[0] = 0;
        improve(cfg, &mut parents);
        // Forward edges alone give the answer, if each back edge then leads to a dominator of its source.
        let tree = Self::from_parents(cfg, &parents);
        let closes_loops = |block| cfg.backward(block).iter().all(|edge| tree.dominates(block, edge.from));
        if cfg.headers().all(closes_loops) {
            return tree;
        }
        while improve(cfg, &mut parents) {}
        Dominators { irreducible: true, ..Self::from_parents(cfg, &parents) }
    }

    fn from_parents(cfg: &Cfg, parents: &[u32]) -> Self {
        let mut sizes = vec![1u32; parents.len()];
        for rank in (1..parents.len()).rev() {
            sizes[parents[rank] as usize] += sizes[rank];
        }
        let mut nodes = vec![Node::default(); cfg.capacity()];
        let mut preorder = cfg.order.clone();
        let mut next_child = vec![1u32; parents.len()];
        nodes[cfg.order[0].index()].size = sizes[0];
        for (rank, &block) in cfg.order.iter().enumerate().skip(1) {
            let above = parents[rank] as usize;
            let (parent, start) = (cfg.order[above], next_child[above]);
            next_child[above] += sizes[rank];
            next_child[rank] = start + 1;
            preorder[start as usize] = block;
            let depth = nodes[parent.index()].depth + 1;
            nodes[block.index()] = Node { parent: Some(parent), start, size: sizes[rank], depth };
        }
        Dominators { preorder, irreducible: false, nodes }
    }

    /// The immediate dominator of `block`; the entry has none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let mut rest = &self.subtree(block)[1..];
        std::iter::from_fn(move || {
            let &child = rest.first()?;
            rest = &rest[self.nodes[child.index()].size as usize..];
            Some(child)
        })
    }

    /// The blocks that `block` dominates, itself first.
    pub fn subtree(&self, block: Block) -> &[Block] {
        let node = self.nodes[block.index()];
        &self.preorder[node.start as usize..][..node.size as usize]
    }

    /// Where in `preorder` the [`Dominators::subtree`] of `block` lies.
    pub fn span(&self, block: Block) -> Range<u32> {
        let node = &self.nodes[block.index()];
        node.start..node.start + node.size
    }

    /// How many blocks strictly dominate `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    /// Whether every path to the reachable block `b` passes through `a`. A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (&self.nodes[a.index()], &self.nodes[b.index()]);
        b.start.wrapping_sub(a.start) < a.size
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut a: Block, b: Block) -> Block {
        if self.dominates(b, a) {
            return b;
        }
        while !self.dominates(a, b) {
            a = self.parent(a).expect("the entry dominates every block");
        }
        a
    }

    /// For each block, the joins at which its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> Groups<Block, Block> {
        let mut pairs = Vec::new();
        let mut last_join = vec![None; cfg.capacity()];
        for &join in &cfg.order {
            for &predecessor in cfg.predecessors(join) {
                let mut runner = Some(predecessor);
                while let Some(block) = runner.filter(|_| runner != self.parent(join)) {
                    if last_join[block.index()].replace(join) == Some(join) {
                        break;
                    }
                    pairs.push((block, join));
                    runner = self.parent(block);
                }
            }
        }
        Groups::new(cfg.capacity(), &pairs)
    }
}

const UNSEEN: u32 = u32::MAX;

/// Makes a pass over `parents`, the rank of each block's immediate dominator by rank. Says whether any changed.
fn improve(cfg: &Cfg, parents: &mut [u32]) -> bool {
    let mut changed = false;
    for (rank, &block) in cfg.order.iter().enumerate().skip(1) {
        let mut common = UNSEEN;
        // Last to first, so that a long chain of blocks with one shared exit is climbed only once.
        for mut other in cfg.predecessors(block).iter().rev().map(|&from| cfg.rank(from)) {
            if parents[other as usize] == UNSEEN {
                continue;
            }
            common = if common == UNSEEN { other } else { common };
            while common != other {
                let deeper = if common > other { &mut common } else { &mut other };
                *deeper = parents[*deeper as usize];
            }
        }
        changed |= std::mem::replace(&mut parents[rank], common) != common;
    }
    changed
}
