//! Whole-function queries and rewrites that many passes share.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::{
    Block, Control, Def, Function, Inst, InstData, Op, Origin, RubyOp, Terminator, Trap, Type, Value,
};

/// Values that stand for others. There are no lists of uses, so a pass notes its replacements here and applies
/// them in one sweep.
#[derive(Clone, Debug, Default)]
pub struct Aliases {
    /// Each value's replacement, or the value itself. Values past the end have none.
    targets: Vec<Value>,
}

impl Aliases {
    /// Notes that `new` replaces `old` everywhere.
    pub fn set(&mut self, old: Value, new: Value) {
        let known = self.targets.len();
        self.targets.extend((known..=old.index()).map(Value::new));
        self.targets[old.index()] = self.resolve(new);
    }

    /// What stands for `value` by now.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&target) = self.targets.get(value.index()).filter(|&&target| target != value) {
            value = target;
        }
        value
    }

    /// Whether nothing is replaced.
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// Rewrites every use in `blocks`.
    pub fn apply(&self, function: &mut Function, blocks: &[Block]) {
        if !self.is_empty() {
            for &block in blocks {
                function.rewrite_uses(block, |value| self.resolve(value));
            }
        }
    }
}

impl Op {
    /// Whether it counts towards a function's size. Counters do not: profiling must not change what is inlined.
    pub fn is_node(self) -> bool {
        !self.is_free()
            && !matches!(self, Op::Count { .. } | Op::Ruby(RubyOp::CountInvoke(_) | RubyOp::CountBackEdge(_)))
    }
}

impl Function {
    /// The number of IR nodes: the reachable instructions and terminators that cost code.
    pub fn size(&self) -> u32 {
        self.reverse_postorder().into_iter().map(|block| self.block_size(block)).sum()
    }

    /// The number of IR nodes in `block`.
    pub fn block_size(&self, block: Block) -> u32 {
        let data = &self.blocks[block];
        let insts = data.insts.iter().filter(|&&inst| self.insts[inst].op.is_node()).count();
        insts as u32 + u32::from(data.terminator.control != Control::Jump)
    }

    /// For each instruction, by index, the one of `blocks` that lists it.
    pub fn homes(&self, blocks: &[Block]) -> Vec<Option<Block>> {
        let mut homes = vec![None; self.insts.len()];
        for &block in blocks {
            for &inst in &self.blocks[block].insts {
                homes[inst.index()] = Some(block);
            }
        }
        homes
    }

    /// Every use of a value in `block`, the terminator's included.
    pub fn uses_in(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.blocks[block];
        data.insts.iter().flat_map(|&inst| &self.insts[inst].args).copied().chain(data.terminator.uses())
    }

    /// Passes every use in `block` through `replace`.
    pub fn rewrite_uses(&mut self, block: Block, mut replace: impl FnMut(Value) -> Value) {
        let data = &mut self.blocks[block];
        for &inst in &data.insts {
            self.insts[inst].args.iter_mut().for_each(|arg| *arg = replace(*arg));
        }
        data.terminator.uses_mut().for_each(|arg| *arg = replace(*arg));
    }

    /// Makes `inst`, or else the terminator of `block`, use `new` instead of `old`.
    pub fn replace_use(&mut self, block: Block, inst: Option<Inst>, old: Value, new: Value) {
        let replace = |arg: &mut Value| *arg = if *arg == old { new } else { *arg };
        match inst {
            Some(inst) => self.insts[inst].args.iter_mut().for_each(replace),
            None => self.blocks[block].terminator.uses_mut().for_each(replace),
        }
    }

    /// Makes an instruction with one result that no block lists yet.
    pub fn make_value(
        &mut self,
        op: impl Into<Op>,
        args: &[Value],
        ty: Type,
        origin: Origin,
    ) -> (Inst, Value) {
        let inst = self.make_inst(op.into(), args, &[ty], origin);
        (inst, self.result(inst))
    }

    /// Drops all that the entry does not reach, and numbers the rest in reverse postorder. Frames keep their ids.
    pub fn compact(&mut self) {
        let order = self.reverse_postorder();
        let mut new_blocks = vec![self.entry; self.blocks.len()];
        // A use whose definition is gone gets an id that the verifier refuses.
        let mut new_values = vec![Value::at(u32::MAX - 1); self.values.len()];
        let count = order.iter().map(|&block| self.blocks[block].insts.len()).sum();
        // With no room to spare, the next pass that adds anything would have to copy it all.
        let roomy = |length: usize| length + length / 2;
        let mut blocks = PrimaryMap::with_capacity(roomy(order.len()));
        let mut insts: PrimaryMap<Inst, InstData> = PrimaryMap::with_capacity(roomy(count));
        let params: usize = order.iter().map(|&block| self.blocks[block].params.len()).sum();
        let mut values = PrimaryMap::with_capacity(roomy(count + params));
        let mut renumber = |value: &mut Value, def| {
            let new = values.push((self.values[*value].0, def));
            new_values[value.index()] = new;
            *value = new;
        };
        for &old in &order {
            let data = &mut self.blocks[old];
            let gone = Terminator::exit(Control::Trap(Trap::Unreachable), &[], data.terminator.origin);
            let mut data = super::BlockData {
                params: std::mem::take(&mut data.params),
                insts: std::mem::take(&mut data.insts),
                terminator: std::mem::replace(&mut data.terminator, gone),
            };
            data.params.iter_mut().for_each(|param| renumber(param, Def::Param(blocks.next_key())));
            for inst in &mut data.insts {
                let old = &mut self.insts[*inst];
                let (args, mut results) = (std::mem::take(&mut old.args), std::mem::take(&mut old.results));
                results.iter_mut().for_each(|result| renumber(result, Def::Inst(insts.next_key())));
                *inst = insts.push(InstData { op: old.op, args, results, origin: old.origin });
            }
            new_blocks[old.index()] = blocks.push(data);
        }
        for data in insts.values_mut() {
            data.args.iter_mut().for_each(|arg| *arg = new_values[arg.index()]);
        }
        for data in blocks.values_mut() {
            data.terminator.uses_mut().for_each(|arg| *arg = new_values[arg.index()]);
            data.terminator.edges.iter_mut().for_each(|edge| edge.to = new_blocks[edge.to.index()]);
        }
        (self.entry, self.blocks, self.insts, self.values) = (Block::at(0), blocks, insts, values);
    }
}
