//! Natural loops and their nesting. A cycle with several entries is no loop here; its blocks belong to the
//! loop around it, if any.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::{Cfg, Dominators};
use crate::ir::Block;

/// A loop of a function. An inner loop has a lower number than the loop around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// What is known about a loop.
#[derive(Clone, Debug)]
pub struct LoopData {
    /// The block that all its iterations start at.
    pub header: Block,
    /// The loop around it.
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    span: Range<u32>,
}

/// The loops of a function.
#[derive(Clone, Debug)]
pub struct Loops {
    /// Every loop, inner ones first.
    pub all: PrimaryMap<Loop, LoopData>,
    /// A reverse postorder in which the blocks of each loop stand together.
    pub order: Vec<Block>,
    /// Whether some cycle has several entries.
    pub irreducible: bool,
    innermost: Vec<Option<Loop>>,
    places: Vec<u32>,
}

impl Loops {
    /// Finds the loops of `cfg`.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Loops {
            all: PrimaryMap::new(),
            order: cfg.order.clone(),
            irreducible: dominators.irreducible,
            innermost: vec![None; cfg.capacity()],
            places: vec![u32::MAX; cfg.capacity()],
        };
        let mut work = Vec::new();
        // For each loop, one around it that was outermost when last asked for.
        let mut outer: Vec<Loop> = Vec::new();
        for header in cfg.headers().rev() {
            work.extend(
                cfg.backward(header)
                    .iter()
                    .map(|edge| edge.from)
                    .filter(|&from| dominators.dominates(header, from)),
            );
            if !work.is_empty() {
                loops.discover(cfg, header, &mut work, &mut outer);
            }
        }
        if !loops.all.is_empty() {
            loops.lay_out(cfg);
        }
        loops
    }

    /// Walks back from the sources of back edges in `work`, adopting blocks and whole inner loops.
    fn discover(&mut self, cfg: &Cfg, header: Block, work: &mut Vec<Block>, outer: &mut Vec<Loop>) {
        let this = self.all.push(LoopData { header, parent: None, depth: 1, span: 0..1 });
        outer.push(this);
        self.innermost[header.index()] = Some(this);
        while let Some(block) = work.pop() {
            let Some(mut top) = self.innermost[block.index()] else {
                self.innermost[block.index()] = Some(this);
                self.all[this].span.end += 1;
                work.extend(cfg.predecessors(block));
                continue;
            };
            while outer[top.index()] != top {
                top = std::mem::replace(&mut outer[top.index()], this);
            }
            if top != this {
                outer[top.index()] = this;
                self.all[top].parent = Some(this);
                self.all[this].span.end += self.all[top].span.end;
                work.extend(cfg.predecessors(self.all[top].header));
            }
        }
    }

    /// Gives each loop, whose span so far holds only its size, a place within the loop around it.
    fn lay_out(&mut self, cfg: &Cfg) {
        let top_level = self.all.len();
        let slot = |of: Option<Loop>| of.map_or(top_level, Loop::index);
        let mut next = vec![0u32; top_level + 1];
        for &block in &cfg.order {
            if let Some(headed) = self.headed_by(block) {
                let parent = self.all[headed].parent;
                let start = next[slot(parent)];
                next[slot(parent)] += self.all[headed].span.end;
                next[headed.index()] = start;
                self.all[headed].span = start..next[slot(parent)];
                self.all[headed].depth = parent.map_or(1, |parent| self.all[parent].depth + 1);
            }
            let place = &mut next[slot(self.innermost(block))];
            self.places[block.index()] = *place;
            self.order[*place as usize] = block;
            *place += 1;
        }
    }

    /// The smallest loop that holds `block`.
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block.index()]
    }

    /// The loop whose header is `block`.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&inner| self.all[inner].header == block)
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |inner| self.all[inner].depth)
    }

    /// The blocks of a loop and of the loops within it, in reverse postorder, so the header first.
    pub fn blocks(&self, of: Loop) -> &[Block] {
        let span = &self.all[of].span;
        &self.order[span.start as usize..span.end as usize]
    }

    /// Whether `block` lies in that loop, at any depth. A block that was made after the analysis does not.
    pub fn contains(&self, of: Loop, block: Block) -> bool {
        self.places.get(block.index()).is_some_and(|place| self.all[of].span.contains(place))
    }
}
