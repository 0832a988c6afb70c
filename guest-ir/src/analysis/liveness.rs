//! Which values are still needed at the ends of each block.
//!
//! Each value is followed back from its uses to its definition, so time and memory are those of the answer.

use cranelift_entity::{EntityRef, packed_option::PackedOption};

use super::{Cfg, Groups};
use crate::ir::{Block, Def, Function, Value};

/// The live values of each block, in ascending order.
#[derive(Clone, Debug)]
pub struct Liveness {
    live_in: Groups<Block, Value>,
    live_out: Groups<Block, Value>,
}

/// The last value that a block was found to mention, and to have alive at each of its ends.
#[derive(Clone, Copy, Default)]
struct Visit {
    mentioned: PackedOption<Value>,
    entered: PackedOption<Value>,
    left: PackedOption<Value>,
}

impl Liveness {
    /// The liveness of every value.
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        Self::of(function, cfg, |_| true)
    }

    /// The liveness of the values that are `wanted`; the others never appear.
    pub fn of(function: &Function, cfg: &Cfg, wanted: impl Fn(Value) -> bool) -> Self {
        let (mut live_in, mut live_out) = (Vec::new(), Vec::new());
        let enters = |block, value| live_in.push((block, value));
        Self::walk(function, cfg, wanted, enters, |block, value, _| live_out.push((block, value)));
        Liveness {
            live_in: Groups::new(cfg.capacity(), &live_in),
            live_out: Groups::new(cfg.capacity(), &live_out),
        }
    }

    /// Tells of each `wanted` value in turn which blocks it `enters` and `leaves` alive. The latter is also told
    /// whether the block defines or uses it.
    pub fn walk(
        function: &Function,
        cfg: &Cfg,
        wanted: impl Fn(Value) -> bool,
        mut enters: impl FnMut(Block, Value),
        mut leaves: impl FnMut(Block, Value, bool),
    ) {
        let homes = function.homes(&cfg.order);
        let home = |value| match function.def(value) {
            Def::Inst(inst) => homes[inst.index()],
            Def::Param(block) => Some(block),
        };
        let mut uses = Vec::new();
        // The entry uses only what it defines.
        for &block in &cfg.order[1..] {
            let foreign =
                function.uses_in(block).filter(|&value| wanted(value) && home(value) != Some(block));
            foreign.for_each(|value| uses.push((value, block)));
        }
        let uses = Groups::new(function.values.len(), &uses);
        let (mut visits, mut work) = (vec![Visit::default(); cfg.capacity()], Vec::new());
        for value in function.values.keys().filter(|&value| !uses[value].is_empty()) {
            let now = PackedOption::from(value);
            // The search stops at the definition.
            home(value).into_iter().for_each(|home| {
                visits[home.index()] = Visit { mentioned: now, entered: now, left: None.into() }
            });
            for &block in &uses[value] {
                let visit = &mut visits[block.index()];
                visit.mentioned = now;
                work.extend((std::mem::replace(&mut visit.entered, now) != now).then_some(block));
            }
            while let Some(block) = work.pop() {
                enters(block, value);
                for &from in cfg.predecessors(block) {
                    let visit = &mut visits[from.index()];
                    if std::mem::replace(&mut visit.left, now) != now {
                        leaves(from, value, visit.mentioned == now);
                        if std::mem::replace(&mut visit.entered, now) != now {
                            work.push(from);
                        }
                    }
                }
            }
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
