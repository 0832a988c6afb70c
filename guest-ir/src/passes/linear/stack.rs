//! Follows the stack pointer through a function.

use cranelift_entity::SecondaryMap;

use super::events::{Events, Kind, Place};
use super::pointers::{Pointers, STACK_ALIGNMENT};
use crate::analysis::Cfg;
use crate::ir::{Binary, Block, Control, Function, GlobalId, InstData, Op, Value};

/// Where the stack pointer stands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Level {
    /// Where it stood on entry.
    #[default]
    Entry,
    /// This many bytes below where it stood when the frame was made.
    Within(Value, i64),
    /// Somewhere that depends on the path or on data, as after `alloca`.
    Unknown,
}

pub struct Levels<'a> {
    pointers: &'a Pointers,
    stack_pointer: GlobalId,
    at_start: SecondaryMap<Block, Option<Level>>,
    /// The level at which each frame is made.
    pub outer: SecondaryMap<Value, Level>,
}

impl<'a> Levels<'a> {
    pub fn new(function: &Function, cfg: &Cfg, pointers: &'a Pointers, stack_pointer: GlobalId) -> Self {
        let mut this =
            Levels { pointers, stack_pointer, at_start: SecondaryMap::new(), outer: SecondaryMap::new() };
        let mut again = true;
        while std::mem::take(&mut again) {
            for &block in &cfg.order {
                let mut level = this.at_start(block);
                for inst in function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]) {
                    if inst.op == Op::GlobalGet(stack_pointer) {
                        this.outer[inst.results[0]] = level;
                    }
                    level = this.after(inst, level);
                }
                for edge in &function.blocks[block].terminator.edges {
                    let old = this.at_start[edge.to];
                    this.at_start[edge.to] =
                        Some(if old.is_none_or(|old| old == level) { level } else { Level::Unknown });
                    again |= this.at_start[edge.to] != old && cfg.is_backward(block, edge.to);
                }
            }
        }
        this
    }

    pub fn at_start(&self, block: Block) -> Level {
        self.at_start[block].unwrap_or_default()
    }

    pub fn after(&self, inst: &InstData, before: Level) -> Level {
        if inst.op != Op::GlobalSet(self.stack_pointer) {
            return before;
        }
        match self.pointers.frame_of(inst.args[0]) {
            Some((frame, 0)) => self.outer[frame],
            Some((frame, offset)) if offset < 0 && offset % STACK_ALIGNMENT == 0 => {
                Level::Within(frame, -offset)
            }
            _ => Level::Unknown,
        }
    }
}

/// Whether a function uses the stack as LLVM's code does: it reads the pointer only to make a frame below it,
/// keeps the pointer aligned, touches nothing above it, and puts it back before it returns.
pub fn keeps_convention(function: &Function, cfg: &Cfg, events: &Events, stack_pointer: GlobalId) -> bool {
    let pointers = &events.pointers;
    let levels = Levels::new(function, cfg, pointers, stack_pointer);
    let is_frame = |&value: &Value| pointers.is_frame(value);
    let is_proper = |inst: &InstData| match (inst.op, &inst.args[..]) {
        (Op::GlobalSet(global), &[value]) if global == stack_pointer => {
            pointers.frame_of(value).is_none_or(|(_, offset)| offset <= 0 && offset % STACK_ALIGNMENT == 0)
        }
        (Op::Binary(Binary::Add | Binary::Sub), [frame, _]) if is_frame(frame) => {
            match pointers.frame_of(inst.results[0]) {
                Some((_, offset)) => offset <= 0 && offset % STACK_ALIGNMENT == 0,
                None => inst.op == Op::Binary(Binary::Sub),
            }
        }
        (_, args) => !args.iter().any(is_frame),
    };
    cfg.order.iter().all(|&block| {
        let (data, mut insts) =
            (&function.blocks[block], function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]));
        let last = insts.clone().fold(levels.at_start(block), |level, inst| levels.after(inst, level));
        let leaves = data.terminator.edges.is_empty() && !matches!(data.terminator.control, Control::Trap(_));
        let stays_below = events.of[block].iter().all(|event| match event.kind {
            Kind::Load(span, _)
            | Kind::Store(span, _)
            | Kind::Read(Place::Known(span))
            | Kind::Write(Place::Known(span)) => events.frame(span).is_none() || span.start < 0,
            _ => true,
        });
        insts.all(is_proper)
            && !data.terminator.uses().any(|v| is_frame(&v))
            && stays_below
            && (!leaves || last == Level::Entry)
    })
}
