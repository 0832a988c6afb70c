//! Which values are still needed at the ends of each block.
//!
//! Each value is followed back from its uses to its definition, so time and memory are those of the answer.

use cranelift_entity::EntityRef;

use super::{Cfg, Groups};
use crate::ir::{Block, Def, Function, Value};

/// The live values of each block, in ascending order.
#[derive(Clone, Debug)]
pub struct Liveness {
    live_in: Groups<Block, Value>,
    live_out: Groups<Block, Value>,
}

impl Liveness {
    /// The liveness of every value.
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        Self::of(function, cfg, |_| true)
    }

    /// The liveness of the values that are `wanted`; the others never appear.
    pub fn of(function: &Function, cfg: &Cfg, wanted: impl Fn(Value) -> bool) -> Self {
        let homes = function.homes(&cfg.order);
        let home = |value| match function.def(value) {
            Def::Inst(inst) => homes[inst.index()],
            Def::Param(block) => Some(block),
        };
        let mut uses = Vec::new();
        for &block in &cfg.order {
            let foreign =
                function.uses_in(block).filter(|&value| home(value) != Some(block) && wanted(value));
            uses.extend(foreign.map(|value| (value, block)));
        }
        let uses = Groups::new(function.values.len(), &uses);
        let (mut live_in, mut live_out, mut work) = (Vec::new(), Vec::new(), Vec::new());
        let (mut last_in, mut last_out) = (vec![None; cfg.capacity()], vec![None; cfg.capacity()]);
        for value in function.values.keys() {
            work.extend_from_slice(&uses[value]);
            while let Some(block) = work.pop() {
                if home(value) == Some(block) || last_in[block.index()].replace(value) == Some(value) {
                    continue;
                }
                live_in.push((block, value));
                for &predecessor in cfg.predecessors(block) {
                    if last_out[predecessor.index()].replace(value) != Some(value) {
                        live_out.push((predecessor, value));
                        work.push(predecessor);
                    }
                }
            }
        }
        Liveness {
            live_in: Groups::new(cfg.capacity(), &live_in),
            live_out: Groups::new(cfg.capacity(), &live_out),
        }
    }

    /// The values needed from before `block`. Its own parameters are not among them.
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block]
    }

    /// The values that are live into some successor. An edge's arguments count as used within `block`.
    pub fn live_out(&self, block: Block) -> &[Value] {
        &self.live_out[block]
    }

    /// Whether `value` is among [`Liveness::live_in`].
    pub fn is_live_in(&self, block: Block, value: Value) -> bool {
        self.live_in(block).binary_search(&value).is_ok()
    }
}
