//! Copies of blocks, for the passes that give a path code of its own.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::edit::home_of;
use crate::ir::{Block, Function, Type, Value};
use crate::ssa::Repair;

/// The most nodes in a block that is copied.
const MOST_NODES: u32 = 7;

/// Whether `block` is small, and free of calls and allocations.
pub fn is_cheap_to_copy(function: &Function, block: Block) -> bool {
    let mut insts = function.blocks[block].insts.iter();
    function.block_size(block) <= MOST_NODES && !insts.any(|&inst| function.insts[inst].op.effects().unique)
}

/// Copies blocks, and afterwards mends the uses of the values that they define.
pub struct Duplicator {
    /// Whether each value is used outside the block that defines it.
    exported: Vec<bool>,
    repair: Repair,
}

fn defined_in(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    let data = &function.blocks[block];
    data.params.iter().chain(data.insts.iter().flat_map(|&inst| &function.insts[inst].results)).copied()
}

impl Duplicator {
    /// Prepares to copy some of the blocks in `order`, which are all that are reachable.
    pub fn new(function: &Function, order: &[Block]) -> Self {
        let homes = function.homes(order);
        let mut exported = vec![false; function.values.len()];
        for &block in order {
            function.uses_in(block).for_each(|value| {
                exported[value.index()] |= home_of(function, &homes, value) != Some(block);
            });
        }
        Duplicator { exported, repair: Repair::default() }
    }

    /// A state cannot pass through a parameter, so a block that exports one cannot be copied.
    pub fn can_copy(&self, function: &Function, block: Block) -> bool {
        !defined_in(function, block)
            .any(|value| function.ty(value) == Type::State && self.exported[value.index()])
    }

    /// A copy of `block`, to which no edge leads yet.
    pub fn copy(&mut self, function: &mut Function, block: Block) -> Block {
        let original = function.blocks[block].clone();
        let types = |function: &Function, values: &[Value]| {
            values.iter().map(|&value| function.ty(value)).collect::<Vec<_>>()
        };
        let copy = function.add_block(&types(function, &original.params));
        for inst in original.insts {
            let data = function.insts[inst].clone();
            let new = function.make_inst(data.op, &data.args, &types(function, &data.results), data.origin);
            function.blocks[copy].insts.push(new);
        }
        function.blocks[copy].terminator = original.terminator;
        let mut pairs: SmallVec<[_; 8]> =
            defined_in(function, block).zip(defined_in(function, copy)).collect();
        pairs.sort_unstable();
        function.rewrite_uses(copy, |value| {
            pairs.binary_search_by_key(&value, |pair| pair.0).map_or(value, |place| pairs[place].1)
        });
        for (old, new) in pairs.into_iter().filter(|(old, _)| self.exported[old.index()]) {
            self.repair.define_at_end(old, copy, new);
        }
        copy
    }

    /// A copy of each of `blocks`. An edge between two of them leads from the one's copy to the other's.
    pub fn copy_together(&mut self, function: &mut Function, blocks: &[Block]) -> Vec<Block> {
        let copies: Vec<_> = blocks.iter().map(|&block| self.copy(function, block)).collect();
        let copy_of: FxHashMap<_, _> = blocks.iter().zip(&copies).collect();
        for &copy in &copies {
            for edge in &mut function.blocks[copy].terminator.edges {
                edge.to = copy_of.get(&edge.to).map_or(edge.to, |&&to| to);
            }
        }
        copies
    }

    /// Restores SSA form, once the edges are as they should be.
    pub fn finish(self, function: &mut Function) {
        self.repair.apply(function);
    }
}
