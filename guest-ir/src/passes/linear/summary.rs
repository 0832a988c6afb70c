//! What a call to each function of a module may do to memory.

use std::collections::BTreeMap;

use super::events::{Events, Kind, Place, Span};
use super::stack::{Depths, find_frames, keeps_convention};
use super::surroundings::{Reach, Summary, Surroundings, maker};
use crate::analysis::{CallGraph, Cfg, Groups};
use crate::ir::{Bodies, FuncId, Function, GlobalId, Module, Op, PAGE_BYTES};
use crate::params::Assume;

impl Surroundings {
    /// Summarises the functions of `module`, callees first. Within a cycle, the worst is assumed. So it is of
    /// a function that is not `wanted`, unless all have to be checked for what `assume` says.
    pub fn new(
        module: &Module,
        bodies: Bodies,
        graph: &CallGraph,
        assume: Assume,
        wanted: impl Fn(FuncId) -> bool,
    ) -> Self {
        // A global that is imported could be imported twice, and be changed under its other name.
        let is_usable = |&(global, _): &(GlobalId, _)| {
            assume == Assume::Stack || module.globals[global].initial.is_some()
        };
        let (stack_pointer, frame_bytes) = find_frames(module, &graph.survey).filter(is_usable).unzip();
        let mut this = Surroundings {
            stack_pointer,
            frame_bytes: frame_bytes.unwrap_or_default(),
            least_memory: module.memory.map_or(0, |memory| i64::from(memory.initial) * i64::from(PAGE_BYTES)),
            assumed: assume == Assume::Stack && stack_pointer.is_some(),
            ..Surroundings::default()
        };
        let (mut odd, mut callers) = (Vec::new(), Vec::new());
        // Stands for whichever function an indirect call reaches.
        let indirect = module.functions.next_key();
        callers.extend(graph.address_taken.iter().map(|&id| (id, indirect)));
        for &id in graph.callers_first.iter().rev() {
            let Some(function) = &(this.assumed || wanted(id)).then(|| bodies(id)).flatten() else {
                continue;
            };
            let cfg = Cfg::new(function);
            let mut events = Events::with_parameters(function, &cfg, &this, function.params());
            let summary = this.summarize(function, &cfg, &events);
            for &frame in events.pointers.frames.iter().filter(|_| this.assumed) {
                let whole = Span { base: Some(frame), start: i32::MIN.into(), end: 0 };
                if !events.of.values().flatten().any(|event| events.may_read(event, whole)) {
                    this.unread_frames.insert(maker(function, frame));
                }
            }
            if this.assumed && !(summary.restores_pointer && keeps_convention(function, &cfg, &mut events)) {
                odd.push(id);
            }
            this.summaries[id] = Some(summary);
            callers.extend(graph.callees(id).iter().map(|&callee| (callee, id)));
            callers.extend(
                calls(function, &cfg)
                    .any(|op| matches!(op, Op::CallIndirect(..) | Op::CallRef(..)))
                    .then_some((indirect, id)),
            );
        }
        let callers = Groups::new(module.functions.len() + 1, &callers);
        while let Some(id) = odd.pop() {
            if this.unconventional.insert(id) {
                this.summaries[id] = None;
                odd.extend(&callers[id]);
            }
        }
        this
    }

    fn summarize(&self, function: &Function, cfg: &Cfg, events: &Events) -> Summary {
        let nothing = Reach { near: BTreeMap::new(), anywhere: None };
        let mut summary = Summary {
            reads: nothing.clone(),
            writes: nothing,
            escaping: 0,
            uses_stack: !events.pointers.frames.is_empty(),
            restores_pointer: Depths::new(function, cfg, &events.pointers, self).is_restored(function, cfg),
            calls_host: false,
        };
        for callee in calls(function, cfg).map(|call| self.summary_of_call(call)) {
            summary.uses_stack |= callee.uses_stack;
            summary.calls_host |= callee.calls_host;
        }
        for &block in &cfg.order {
            for event in &events.of[block] {
                match event.kind {
                    Kind::Load(span, _) => summary.reads.add(Place::Known(span), function, events),
                    Kind::Store(span, _) => summary.writes.add(Place::Known(span), function, events),
                    Kind::Read(place) => summary.reads.add(place, function, events),
                    Kind::Write(place) => summary.writes.add(place, function, events),
                    Kind::Escape(objects) => summary.escaping |= objects,
                    Kind::Begin(_) | Kind::End(_) | Kind::Leave => {}
                }
            }
        }
        summary
    }
}

impl Reach {
    fn add(&mut self, place: Place, function: &Function, events: &Events) {
        let objects = match place {
            Place::Known(span) if events.private_frame(span).is_some() => return,
            Place::Known(span) => {
                match function.params().iter().position(|&param| Some(param) == span.base) {
                    Some(param) => {
                        let (start, end) = self.near.entry(param).or_insert((span.start, span.end));
                        (*start, *end) = (span.start.min(*start), span.end.max(*end));
                        return;
                    }
                    None => 0,
                }
            }
            Place::Anywhere(objects) => objects,
        };
        *self.anywhere.get_or_insert(0) |= objects;
    }
}

/// Every call and throw, with a tail call as a plain one.
fn calls(function: &Function, cfg: &Cfg) -> impl Iterator<Item = Op> {
    cfg.order.iter().flat_map(|&block| {
        let tail = function.blocks[block].terminator.control.as_call();
        let ops = function.blocks[block].insts.iter().map(|&inst| function.insts[inst].op);
        ops.filter(|op| op.can_throw()).chain(tail)
    })
}
