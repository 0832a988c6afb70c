//! Finds the stack pointer, and follows it through a function.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use super::events::{Events, Kind, Place};
use super::pointers::{Pointers, STACK_ALIGNMENT};
use super::surroundings::{Maker, Surroundings};
use crate::analysis::{Cfg, Subtraction, Survey};
use crate::ir::{Binary, Block, Control, Function, GlobalId, InstData, Module, Op, Type, Value};

/// The global that is most often read to make a frame, and the size of each frame.
pub fn find_frames(module: &Module, survey: &Survey) -> Option<(GlobalId, BTreeMap<Maker, i64>)> {
    let mut frames: BTreeMap<GlobalId, BTreeMap<_, _>> = BTreeMap::new();
    for &Subtraction { function, global, read, amount } in &survey.subtractions {
        if amount > 0 && amount % STACK_ALIGNMENT == 0 {
            frames.entry(global).or_default().entry((function, read)).or_insert(amount);
        }
    }
    frames.retain(|&global, _| module.globals[global].mutable && module.globals[global].ty == Type::I32);
    frames.into_iter().rev().max_by_key(|(_, sizes)| sizes.len())
}

/// How many bytes the stack pointer stands below where it stood on entry. It is `None` if that depends on the path
/// or on data, as after `alloca` or an exception.
pub type Depth = Option<i64>;

pub struct Depths<'a> {
    pointers: &'a Pointers,
    surroundings: &'a Surroundings,
    at_start: SecondaryMap<Block, Option<Depth>>,
    /// The depth at which each frame is made.
    tops: SecondaryMap<Value, Depth>,
}

impl<'a> Depths<'a> {
    pub fn new(
        function: &Function,
        cfg: &Cfg,
        pointers: &'a Pointers,
        surroundings: &'a Surroundings,
    ) -> Self {
        let mut this =
            Depths { pointers, surroundings, at_start: SecondaryMap::new(), tops: SecondaryMap::new() };
        this.at_start[function.entry] = Some(Some(0));
        let mut again = true;
        while std::mem::take(&mut again) {
            for &block in &cfg.order {
                let mut depth = this.at_start(block);
                for inst in function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]) {
                    if pointers.is_read(inst.op) {
                        this.tops[inst.results[0]] = depth;
                    }
                    depth = this.after(inst.op, &inst.args, depth);
                }
                let terminator = &function.blocks[block].terminator;
                for edge in &terminator.edges {
                    let old = this.at_start[edge.to];
                    this.at_start[edge.to] = Some(depth.filter(|_| old.is_none_or(|old| old == depth)));
                    again |= this.at_start[edge.to] != old && cfg.is_backward(block, edge.to);
                    // The other edges lead to landings. An exception leaves the pointer where it was thrown.
                    depth = depth.filter(|_| terminator.control != Control::Catch);
                }
            }
        }
        this
    }

    pub fn at_start(&self, block: Block) -> Depth {
        self.at_start[block].flatten()
    }

    /// The depth after an operation.
    pub fn after(&self, op: Op, args: &[Value], before: Depth) -> Depth {
        match op {
            _ if op.is_call() => before
                .filter(|_| self.pointers.assumed || self.surroundings.summary_of_call(op).restores_pointer),
            _ if self.pointers.is_move(op) => self.of(args[0]),
            _ => before,
        }
    }

    /// The depth of the address `value`.
    pub fn of(&self, value: Value) -> Depth {
        let (frame, offset) = self.pointers.frame_of(value)?;
        Some(self.tops[frame]? - offset)
    }

    /// Whether the function always returns with the pointer where it found it.
    pub fn is_restored(&self, function: &Function, cfg: &Cfg) -> bool {
        cfg.order.iter().all(|&block| {
            let (data, terminator) = (&function.blocks[block], &function.blocks[block].terminator);
            let ops = data.insts.iter().map(|&inst| (function.insts[inst].op, &function.insts[inst].args));
            let ops = ops.chain(terminator.control.as_call().map(|call| (call, &terminator.args)));
            !terminator.edges.is_empty()
                || matches!(terminator.control, Control::Trap(_))
                || ops.fold(self.at_start(block), |depth, (op, args)| self.after(op, args, depth)) == Some(0)
        })
    }
}

/// Whether a function uses its frames as LLVM's code does. It reads the pointer only to make a frame below it, keeps
/// the pointer aligned, touches nothing above it, and leaves a frame alone once it has given that up.
pub fn keeps_convention(function: &Function, cfg: &Cfg, events: &mut Events) -> bool {
    let pointers = &events.pointers;
    let is_frame = |&value: &Value| pointers.as_frame(Some(value)).is_some();
    let is_aligned_below = |(_, offset): (Value, i64)| offset <= 0 && offset % STACK_ALIGNMENT == 0;
    let is_proper = |inst: &InstData| match (inst.op, &inst.args[..]) {
        (op, &[value]) if pointers.is_move(op) => pointers.frame_of(value).is_none_or(is_aligned_below),
        (Op::Binary(op @ (Binary::Add | Binary::Sub)), [frame, _]) if is_frame(frame) => {
            pointers.frame_of(inst.results[0]).map_or(op == Binary::Sub, is_aligned_below)
        }
        (Op::Load(access) | Op::Store(access), &[address, ..])
            if pointers
                .frame_of(address)
                .is_some_and(|(_, offset)| offset + i64::from(access.offset) >= 0) =>
        {
            false
        }
        (_, args) => !args.iter().any(is_frame),
    };
    let mut keeps = cfg.order.iter().map(|&block| &function.blocks[block]).all(|block| {
        block.insts.iter().all(|&inst| is_proper(&function.insts[inst]))
            && !block.terminator.uses().any(|value| is_frame(&value))
    });

    let bits: BTreeMap<Value, _> =
        pointers.frames.iter().map(|&frame| (frame, events.escapes.own_bit(frame))).collect();
    events.spread(function, cfg, |event, given_up| {
        match event.kind {
            Kind::End(frame) => return given_up | bits[&frame],
            Kind::Load(span, _)
            | Kind::Store(span, _)
            | Kind::Read(Place::Known(span))
            | Kind::Write(Place::Known(span)) => {
                keeps &= span.base.and_then(|base| bits.get(&base)).is_none_or(|bit| bit & given_up == 0);
            }
            Kind::Read(Place::Anywhere(objects)) | Kind::Write(Place::Anywhere(objects)) => {
                keeps &= objects & given_up == 0;
            }
            _ => {}
        }
        given_up
    });
    keeps
}
