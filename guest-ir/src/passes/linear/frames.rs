//! Merges the frames of a function and of all that was inlined into it.
//!
//! Frames that are no longer used take no room. The others are addressed from one base, which is computed once.
//! The stack pointer itself matters only to calls that make frames of their own, so it rests at the depth that
//! suits most of them, and is moved around the others. No other pass over memory may follow this one.

use cranelift_entity::SecondaryMap;

use super::Surroundings;
use super::forward::build;
use super::pointers::{Pointers, STACK_ALIGNMENT};
use super::stack::{Level, Levels};
use crate::ir::{Access, Binary, Block, Builder, Control, Edge, Function, GlobalId, Inst, Op, Type, Value};
use crate::passes::edit::{Flow, Patch};

/// The room that moving the stack pointer takes, counted as this many runs for each call of the function.
const CODE_COST: f32 = 0.04;

/// A call that may make a frame.
struct Call {
    block: Block,
    inst: Inst,
    /// The bytes in use beneath the entry's stack pointer.
    depth: i64,
    may_recurse: bool,
}

impl Call {
    /// The depth that it gets if the pointer rests at `resting`. Recursion must not go deeper than it did.
    fn depth_at(&self, resting: i64) -> i64 {
        if self.may_recurse { self.depth } else { self.depth.max(resting) }
    }
}

/// Where the frames go.
struct Layout {
    /// The depth of the top of each frame.
    tops: SecondaryMap<Value, i64>,
    /// The depth of the base.
    size: i64,
    calls: Vec<Call>,
    /// The blocks that need the base.
    users: Vec<Block>,
}

/// Merges the frames, unless the stack pointer moves by amounts that are not constant.
pub fn merge(function: &mut Function, surroundings: &Surroundings) -> bool {
    let Some(stack_pointer) = surroundings.stack_pointer(function.id) else { return false };
    let flow = Flow::new(function);
    let pointers = Pointers::of(function, &flow.cfg, surroundings);
    if pointers.frames.is_empty() {
        return false;
    }
    let Some(layout) = lay_out(function, &flow, &pointers, surroundings, stack_pointer) else { return false };
    let mut patch = Patch::default();
    for &inst in flow.cfg.order.iter().flat_map(|&block| &function.blocks[block].insts) {
        if function.insts[inst].op == Op::GlobalSet(stack_pointer) {
            patch.remove(inst);
        }
    }
    let Some(first) = layout.users.iter().copied().reduce(|a, b| flow.dominators.common(a, b)) else {
        return patch.apply(function, &flow.cfg.order);
    };
    let dominating = std::iter::successors(Some(first), |&block| flow.dominators.parent(block));
    let home = dominating.min_by(|&a, &b| flow.runs[a].total_cmp(&flow.runs[b])).unwrap_or(first);
    let resting = resting_depth(&layout, &flow, home);

    let old = std::mem::take(&mut function.blocks[home].insts);
    let mut b =
        Builder::new(function, home, function.producer(pointers.frames[0]).expect("a frame is read").origin);
    let top = b.value(Op::GlobalGet(stack_pointer), &[], Type::I32);
    let base =
        Base { value: b.binary_const(Binary::Sub, top, layout.size), size: layout.size, stack_pointer };
    if resting > 0 {
        base.move_to(&mut b, resting);
    }
    let prologue = std::mem::replace(&mut function.blocks[home].insts, old);
    for &block in &layout.users {
        base.readdress(function, &mut patch, block, &pointers, &layout);
    }
    for calls in layout.calls.chunk_by(|a, b| a.block == b.block) {
        let resting = if flow.dominators.dominates(home, calls[0].block) { resting } else { 0 };
        base.move_around(function, &mut patch, calls, resting);
    }
    patch.apply(function, &flow.cfg.order);
    function.blocks[home].insts.splice(0..0, prologue);
    if resting > 0 {
        base.restore_on_exits(function, &flow, home);
    }
    true
}

/// Whether `inst` only adds a constant to the address of a frame, or hands that to the stack pointer.
fn is_bookkeeping(function: &Function, pointers: &Pointers, inst: Inst, stack_pointer: GlobalId) -> bool {
    let data = &function.insts[inst];
    data.op == Op::GlobalSet(stack_pointer)
        || data.results.first().is_some_and(|&v| pointers.frame_of(v).is_some())
}

fn lay_out(
    function: &Function,
    flow: &Flow,
    pointers: &Pointers,
    surroundings: &Surroundings,
    stack_pointer: GlobalId,
) -> Option<Layout> {
    let levels = Levels::new(function, &flow.cfg, pointers, stack_pointer);
    let mut lowest: SecondaryMap<Value, Option<i64>> = SecondaryMap::new();
    let (mut calls, mut users) = (Vec::new(), Vec::new());
    for &block in &flow.cfg.order {
        let mut note = |value: Value| {
            if let Some((frame, offset)) = pointers.frame_of(value) {
                lowest[frame] = Some(lowest[frame].map_or(offset, |lowest| lowest.min(offset)));
                users.push(block);
            }
        };
        let mut level = levels.at_start(block);
        for &inst in &function.blocks[block].insts {
            let data = &function.insts[inst];
            level = levels.after(data, level);
            if !is_bookkeeping(function, pointers, inst, stack_pointer) {
                data.args.iter().copied().for_each(&mut note);
            }
            let callee = surroundings.summary_of_call(data.op);
            if matches!(data.op, Op::Call(..) | Op::CallIndirect(..)) && callee.uses_stack {
                calls.push((Call { block, inst, depth: 0, may_recurse: callee.may_recurse }, level));
            }
        }
        function.blocks[block].terminator.uses().for_each(note);
    }

    let mut tops: SecondaryMap<Value, i64> = SecondaryMap::new();
    let depth = |tops: &SecondaryMap<Value, i64>, level: Level| match level {
        Level::Entry => Some(0),
        Level::Within(frame, bytes) => Some(tops[frame] + if lowest[frame].is_some() { bytes } else { 0 }),
        Level::Unknown => None,
    };
    let mut size = 0;
    for &frame in &pointers.frames {
        tops[frame] = depth(&tops, levels.outer[frame])?;
        size = lowest[frame].map_or(size, |lowest| size.max(tops[frame] - lowest));
    }
    let calls = calls.into_iter().map(|(call, level)| Some(Call { depth: depth(&tops, level)?, ..call }));
    let calls: Vec<Call> = calls.collect::<Option<_>>()?;
    users.extend(calls.iter().filter(|call| call.depth > 0).map(|call| call.block));
    users.sort_unstable();
    users.dedup();
    let size = calls.iter().map(|call| call.depth).fold(size, i64::max);
    Some(Layout { tops, size: (size as u64).next_multiple_of(STACK_ALIGNMENT as u64) as i64, calls, users })
}

/// The depth at which the pointer has to be moved least often, within the blocks that `home` dominates.
fn resting_depth(layout: &Layout, flow: &Flow, home: Block) -> i64 {
    let mut depths: Vec<i64> = layout.calls.iter().map(|call| call.depth).chain([0]).collect();
    depths.sort_unstable();
    depths.dedup();
    let cost = |resting: i64| {
        let within = layout.calls.iter().filter(|call| flow.dominators.dominates(home, call.block));
        let moves = within.filter(|call| call.depth_at(resting) != resting).map(|call| call.block);
        moves.chain((resting > 0).then_some(home)).map(|block| flow.runs[block] + CODE_COST).sum::<f32>()
    };
    depths
        .into_iter()
        .map(|depth| (cost(depth), depth))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0, |best| best.1)
}

/// The lowest address of the merged frame.
struct Base {
    value: Value,
    size: i64,
    stack_pointer: GlobalId,
}

impl Base {
    fn address(&self, b: &mut Builder, depth: i64) -> Value {
        if depth == self.size {
            self.value
        } else {
            b.binary_const(Binary::Add, self.value, self.size - depth)
        }
    }

    fn move_to(&self, b: &mut Builder, depth: i64) {
        let address = self.address(b, depth);
        b.effect(Op::GlobalSet(self.stack_pointer), &[address]);
    }

    /// Makes `block` compute the addresses of frames from the base.
    fn readdress(
        &self,
        function: &mut Function,
        patch: &mut Patch,
        block: Block,
        pointers: &Pointers,
        layout: &Layout,
    ) {
        let depth_of = |value| pointers.frame_of(value).map(|(frame, offset)| layout.tops[frame] - offset);
        let mut replace = |function: &mut Function, place: Option<Inst>, origin, value: &mut Value| {
            if let Some(depth) = depth_of(*value) {
                *value = build(function, patch, block, place, origin, |b| self.address(b, depth));
            }
        };
        for inst in function.blocks[block].insts.clone() {
            if is_bookkeeping(function, pointers, inst, self.stack_pointer) {
                continue;
            }
            let mut data = function.insts[inst].clone();
            if let Op::Load(Access { offset, .. }) | Op::Store(Access { offset, .. }) = &mut data.op
                && let Some(depth) = depth_of(data.args[0])
                && let Ok(sum) = u32::try_from(i64::from(*offset) + self.size - depth)
            {
                (*offset, data.args[0]) = (sum, self.value);
            }
            data.args.iter_mut().for_each(|arg| replace(function, Some(inst), data.origin, arg));
            function.insts[inst] = data;
        }
        let mut terminator = function.blocks[block].terminator.clone();
        let origin = terminator.origin;
        terminator.uses_mut().for_each(|arg| replace(function, None, origin, arg));
        function.blocks[block].terminator = terminator;
    }

    /// Moves the pointer before the calls of one block that need it elsewhere, and back at the block's end.
    fn move_around(&self, function: &mut Function, patch: &mut Patch, calls: &[Call], resting: i64) {
        let (block, mut current) = (calls[0].block, resting);
        for call in calls {
            if call.depth_at(current) != current {
                current = call.depth_at(resting);
                let origin = function.insts[call.inst].origin;
                build(function, patch, block, Some(call.inst), origin, |b| self.move_to(b, current));
            }
        }
        let terminator = &function.blocks[block].terminator;
        if current != resting && !matches!(terminator.control, Control::Trap(_)) {
            build(function, patch, block, None, terminator.origin, |b| self.move_to(b, resting));
        }
    }

    /// Puts the pointer back wherever control leaves the blocks that `home` dominates, or comes to `home` again.
    fn restore_on_exits(&self, function: &mut Function, flow: &Flow, home: Block) {
        for &block in flow.dominators.subtree(home) {
            let terminator = function.blocks[block].terminator.clone();
            let mut b = Builder::new(function, block, terminator.origin);
            if terminator.edges.is_empty() && !matches!(terminator.control, Control::Trap(_)) {
                self.move_to(&mut b, 0);
            }
            for (index, edge) in terminator.edges.iter().enumerate() {
                if edge.to == home || !flow.dominators.dominates(home, edge.to) {
                    b.block = b.function.add_block(&[]);
                    self.move_to(&mut b, 0);
                    b.jump(edge.to, &edge.args);
                    b.function.blocks[block].terminator.edges[index] =
                        Edge::new(b.block, &[]).weighted(edge.weight);
                }
            }
        }
    }
}
