//! What each block does to memory, and which of those things can touch the same bytes.

use cranelift_entity::SecondaryMap;

use super::Surroundings;
use super::pointers::{Objects, Pointers};
use crate::analysis::Cfg;
use crate::ir::{Access, Block, Function, Inst, Op, Value};

/// The bytes from `start` to `end` past a base; without one, past address 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub base: Option<Value>,
    pub start: i64,
    pub end: i64,
}

impl Span {
    pub fn covers(self, other: Span) -> bool {
        self.base == other.base && self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.base == other.base && self.start < other.end && other.start < self.end
    }
}

/// The bytes that something may touch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Known(Span),
    /// Any bytes, except those of frames that have not escaped and are not among these objects.
    Anywhere(Objects),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Load(Span, Access),
    Store(Span, Access),
    /// A call or a bulk operation may read here.
    Read(Place),
    /// It may write here.
    Write(Place),
    /// The addresses of these objects are put where anything can find them.
    Escape(Objects),
    /// A frame is made or given up, so its bytes mean nothing.
    Reset(Value),
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// `None` for a tail call.
    pub inst: Option<Inst>,
    pub kind: Kind,
    /// The objects that have escaped by now.
    pub escaped: Objects,
}

pub struct Events {
    pub pointers: Pointers,
    pub of: SecondaryMap<Block, Vec<Event>>,
}

impl Events {
    /// The events of a function that is being optimised.
    pub fn new(function: &Function, cfg: &Cfg, surroundings: &Surroundings) -> Self {
        Self::with(Pointers::of(function, cfg, surroundings), function, cfg, surroundings)
    }

    /// The events of a function whose objects are those of `pointers`.
    pub fn with(pointers: Pointers, function: &Function, cfg: &Cfg, surroundings: &Surroundings) -> Self {
        let mut of = SecondaryMap::with_capacity(cfg.capacity());
        for &block in &cfg.order {
            let mut list =
                Lister { function, pointers: &pointers, surroundings, inst: None, events: Vec::new() };
            for &inst in &function.blocks[block].insts {
                list.inst = Some(inst);
                list.operation(function.insts[inst].op, &function.insts[inst].args);
            }
            list.inst = None;
            let terminator = &function.blocks[block].terminator;
            if let Some(call) = terminator.control.as_call() {
                list.operation(call, &terminator.args);
            }
            of[block] = list.events;
        }
        let mut events = Events { pointers, of };
        events.spread_escapes(function, cfg);
        events
    }

    fn spread_escapes(&mut self, function: &Function, cfg: &Cfg) {
        let mut at_start: SecondaryMap<Block, Objects> = SecondaryMap::with_capacity(cfg.capacity());
        let mut again = !self.pointers.frames.is_empty();
        while std::mem::take(&mut again) {
            for &block in &cfg.order {
                let mut escaped = at_start[block];
                for event in &mut self.of[block] {
                    match event.kind {
                        Kind::Escape(objects) => escaped |= objects,
                        Kind::Reset(frame) => escaped &= !self.pointers.own_bit(frame),
                        _ => {}
                    }
                    event.escaped = escaped;
                }
                for edge in &function.blocks[block].terminator.edges {
                    again |= escaped & !at_start[edge.to] != 0 && cfg.is_backward(block, edge.to);
                    at_start[edge.to] |= escaped;
                }
            }
        }
    }

    /// The frame that `span` lies in.
    pub fn frame(&self, span: Span) -> Option<Value> {
        span.base.filter(|&base| self.pointers.is_frame(base))
    }

    pub fn may_read(&self, event: &Event, span: Span) -> bool {
        match event.kind {
            Kind::Load(read, _) => self.may_touch(Place::Known(read), event.escaped, span),
            Kind::Read(place) => self.may_touch(place, event.escaped, span),
            _ => false,
        }
    }

    pub fn may_write(&self, event: &Event, span: Span) -> bool {
        match event.kind {
            Kind::Store(written, _) => self.may_touch(Place::Known(written), event.escaped, span),
            Kind::Write(place) => self.may_touch(place, event.escaped, span),
            _ => false,
        }
    }

    fn may_touch(&self, place: Place, escaped: Objects, span: Span) -> bool {
        let pointers = &self.pointers;
        let reaches = |base: Option<Value>, frame: Value| {
            base.is_some_and(|base| {
                let known =
                    pointers.objects_of(base) | if pointers.is_older(base, frame) { 0 } else { escaped };
                known & pointers.objects_of(frame) != 0
            })
        };
        match (place, self.frame(span)) {
            (Place::Anywhere(objects), Some(frame)) => (objects | escaped) & pointers.objects_of(frame) != 0,
            (Place::Anywhere(_), None) => true,
            (Place::Known(other), _) if other.base == span.base => other.overlaps(span),
            (Place::Known(other), frame) => match (self.frame(other), frame) {
                (Some(_), Some(_)) => false,
                (Some(frame), None) => reaches(span.base, frame),
                (None, Some(frame)) => reaches(other.base, frame),
                (None, None) => true,
            },
        }
    }
}

struct Lister<'a> {
    function: &'a Function,
    pointers: &'a Pointers,
    surroundings: &'a Surroundings,
    inst: Option<Inst>,
    events: Vec<Event>,
}

impl Lister<'_> {
    fn add(&mut self, kind: Kind) {
        if kind != Kind::Escape(0) {
            self.events.push(Event { inst: self.inst, kind, escaped: 0 });
        }
    }

    /// The bytes from `start` to `end` past `pointer`. Far from its base, a span could wrap into another.
    fn place(&self, pointer: Value, start: i64, end: i64) -> Place {
        let address = self.pointers.address(pointer);
        let span = Span { base: address.base, start: address.offset + start, end: address.offset + end };
        let near = span.start > i32::MIN.into() && span.end < i32::MAX.into();
        if near { Place::Known(span) } else { self.anywhere(pointer) }
    }

    fn anywhere(&self, pointer: Value) -> Place {
        Place::Anywhere(self.pointers.objects_of(pointer))
    }

    fn bulk(&self, pointer: Value, length: Value) -> Place {
        self.function
            .constant(length)
            .map_or(self.anywhere(pointer), |length| self.place(pointer, 0, length as i64))
    }

    fn operation(&mut self, op: Op, args: &[Value]) {
        let accessed = |access: Access| {
            self.place(args[0], access.offset.into(), i64::from(access.offset) + i64::from(access.bytes))
        };
        match op {
            Op::Load(access) => self.add(match accessed(access) {
                Place::Known(span) => Kind::Load(span, access),
                place => Kind::Read(place),
            }),
            Op::Store(access) => {
                self.add(match accessed(access) {
                    Place::Known(span) => Kind::Store(span, access),
                    place => Kind::Write(place),
                });
                self.add(Kind::Escape(self.pointers.objects_of(args[1])));
            }
            Op::MemoryCopy => {
                self.add(Kind::Read(self.bulk(args[1], args[2])));
                self.add(Kind::Write(self.bulk(args[0], args[2])));
            }
            Op::MemoryFill | Op::MemoryInit(_) => self.add(Kind::Write(self.bulk(args[0], args[2]))),
            Op::BitPermute(_) => self.add(Kind::Read(self.anywhere(args[1]))),
            Op::GlobalGet(global) if Some(global) == self.pointers.stack_pointer => {
                self.add(Kind::Reset(self.function.result(self.inst.expect("it is an instruction"))));
            }
            Op::GlobalSet(global) if Some(global) == self.pointers.stack_pointer => {
                if let Some((frame, 0)) = self.pointers.frame_of(args[0]) {
                    self.add(Kind::Reset(frame));
                }
            }
            Op::GlobalSet(_) => self.add(Kind::Escape(self.pointers.objects_of(args[0]))),
            Op::Call(..) | Op::CallIndirect(..) => self.call(op, args),
            _ => {}
        }
    }

    fn call(&mut self, op: Op, args: &[Value]) {
        let summary = self.surroundings.summary_of_call(op);
        self.add(Kind::Escape(self.pointers.objects_among(args, summary.escaping)));
        for (reach, kind) in
            [(&summary.reads, Kind::Read as fn(Place) -> Kind), (&summary.writes, Kind::Write)]
        {
            for (&param, &(start, end)) in &reach.near {
                self.add(kind(self.place(args[param], start, end)));
            }
            if let Some(params) = reach.anywhere {
                self.add(kind(Place::Anywhere(self.pointers.objects_among(args, params))));
            }
        }
    }
}
