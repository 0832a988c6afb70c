//! What each block does to memory, and which of those things can touch the same bytes.

use cranelift_entity::SecondaryMap;

use super::escapes::Escapes;
use super::pointers::Pointers;
use super::surroundings::{Objects, Surroundings};
use crate::analysis::Cfg;
use crate::ir::{Access, Block, Function, Inst, InstData, Op, Places, Terminator, Value};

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
    /// Any bytes, except those of private frames that have not escaped and are not among these objects.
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
    /// From here on, anything may know the addresses of these objects.
    Escape(Objects),
    /// A private frame is made. Its bytes mean nothing yet.
    Begin(Value),
    /// A private frame is given up.
    End(Value),
    /// Control may pass to the caller or to the host, which can look at all of memory. A load or a store that may
    /// trap does so too, and has no event for it.
    Leave,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// `None` for the block's terminator.
    pub inst: Option<Inst>,
    pub kind: Kind,
    /// The objects that have escaped by now.
    pub escaped: Objects,
}

pub struct Events {
    pub pointers: Pointers,
    pub escapes: Escapes,
    pub of: SecondaryMap<Block, Vec<Event>>,
}

impl Events {
    /// The events of a function that is being optimised.
    pub fn new(function: &Function, cfg: &Cfg, surroundings: &Surroundings) -> Self {
        Self::with_parameters(function, cfg, surroundings, &[])
    }

    /// The same, where what `parameters` point to are objects too.
    pub fn with_parameters(
        function: &Function,
        cfg: &Cfg,
        surroundings: &Surroundings,
        parameters: &[Value],
    ) -> Self {
        let pointers = Pointers::new(function, cfg, surroundings);
        let escapes = Escapes::new(&pointers, parameters);
        let mut of = SecondaryMap::with_capacity(cfg.capacity());
        for &block in &cfg.order {
            let (pointers, escapes) = (&pointers, &escapes);
            let events = Vec::with_capacity(function.blocks[block].insts.len() + 2);
            let mut list = Lister { function, pointers, escapes, surroundings, inst: None, events };
            for &inst in &function.blocks[block].insts {
                list.inst = Some(inst);
                let InstData { op, args, results, .. } = &function.insts[inst];
                list.operation(*op, args, results);
            }
            list.inst = None;
            list.terminator(&function.blocks[block].terminator);
            of[block] = list.events;
        }
        let mut events = Events { pointers, escapes, of };
        events.spread(function, cfg, |event, escaped| {
            event.escaped = escaped | if let Kind::Escape(objects) = event.kind { objects } else { 0 };
            event.escaped
        });
        events
    }

    /// Carries a set of objects along every path. `step` gives the set after an event from the set before it, and
    /// a frame leaves the set when it is made anew.
    pub fn spread(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        mut step: impl FnMut(&mut Event, Objects) -> Objects,
    ) {
        let mut at_start: SecondaryMap<Block, Objects> = SecondaryMap::new();
        let mut again = self.pointers.assumed && !self.pointers.frames.is_empty();
        while std::mem::take(&mut again) {
            for &block in &cfg.order {
                let mut objects = at_start[block];
                for event in &mut self.of[block] {
                    if let Kind::Begin(frame) = event.kind {
                        objects &= !self.escapes.own_bit(frame);
                    }
                    objects = step(event, objects);
                }
                for edge in &function.blocks[block].terminator.edges {
                    again |= objects & !at_start[edge.to] != 0 && cfg.is_backward(block, edge.to);
                    at_start[edge.to] |= objects;
                }
            }
        }
    }

    /// The private frame that `span` lies in.
    pub fn private_frame(&self, span: Span) -> Option<Value> {
        self.pointers.as_private(span.base)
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
        let reach =
            |objects: Objects, frame: Value| (objects | escaped) & self.escapes.objects_of(Some(frame)) != 0;
        match (place, self.private_frame(span)) {
            (Place::Anywhere(objects), Some(frame)) => reach(objects, frame),
            (Place::Anywhere(_), None) => true,
            (Place::Known(other), _) if other.base == span.base => other.overlaps(span),
            (Place::Known(other), frame) => match (self.private_frame(other), frame) {
                (Some(_), Some(_)) => false,
                (Some(frame), None) | (None, Some(frame)) => reach(0, frame),
                (None, None) => true,
            },
        }
    }
}

struct Lister<'a> {
    function: &'a Function,
    pointers: &'a Pointers,
    escapes: &'a Escapes,
    surroundings: &'a Surroundings,
    inst: Option<Inst>,
    events: Vec<Event>,
}

impl Lister<'_> {
    #[inline]
    fn add(&mut self, kind: Kind) {
        if !matches!(kind, Kind::Escape(0)) {
            self.events.push(Event { inst: self.inst, kind, escaped: 0 });
        }
    }

    /// The bytes from `start` to `end` past `pointer`. Far from its base, a span could wrap into another. Past the
    /// ends of its frame, it is some other object at a place that tells the frame's address.
    fn place(&mut self, pointer: Value, start: i64, end: i64) -> Place {
        let address = self.pointers.address(pointer);
        let span = Span { base: address.base, start: address.offset + start, end: address.offset + end };
        let near = span.start > i32::MIN.into() && span.end < i32::MAX.into();
        if near && !self.pointers.strays(span.base, span.start, span.end) {
            return Place::Known(span);
        }
        self.add(Kind::Escape(self.escapes.objects_of(span.base)));
        Place::Anywhere(0)
    }

    /// Adds the event of a bulk operation on `length` bytes at `pointer`.
    fn bulk(&mut self, kind: fn(Place) -> Kind, pointer: Value, length: Value) {
        let length = self.function.constant(length);
        let place = self.place(pointer, 0, length.unwrap_or(0) as i64);
        // Whatever the length, the start has to lie within the object.
        self.add(kind(place));
        if length.is_none() {
            self.add(kind(Place::Anywhere(self.escapes.objects_of(self.pointers.address(pointer).base))));
        }
    }

    fn operation(&mut self, op: Op, args: &[Value], results: &[Value]) {
        let Lister { pointers, escapes, surroundings, .. } = *self;
        self.add(Kind::Escape(escapes.caused_by(pointers, surroundings, (op, args, results))));
        let mut accessed = |access: Access| {
            self.place(args[0], access.offset.into(), i64::from(access.offset) + i64::from(access.bytes))
        };
        match op {
            Op::Load(access) => match accessed(access) {
                Place::Known(span) => return self.add(Kind::Load(span, access)),
                place => self.add(Kind::Read(place)),
            },
            Op::Store(access) => match accessed(access) {
                Place::Known(span) => return self.add(Kind::Store(span, access)),
                place => self.add(Kind::Write(place)),
            },
            Op::MemoryCopy => {
                self.bulk(Kind::Read, args[1], args[2]);
                self.bulk(Kind::Write, args[0], args[2]);
            }
            Op::MemoryFill | Op::MemoryInit(_) => self.bulk(Kind::Write, args[0], args[2]),
            Op::BitPermute(_) | Op::Carried(..) => {
                let effects = op.effects();
                if effects.reads == Places::MEMORY {
                    self.add(Kind::Read(Place::Anywhere(0)));
                }
                if effects.writes == Places::MEMORY {
                    self.add(Kind::Write(Place::Anywhere(0)));
                }
            }
            // A throw runs a handler, which is as unknown as the callee of an indirect call.
            _ if op.can_throw() => self.call(op, args),
            _ if pointers.assumed && pointers.is_read(op) => self.add(Kind::Begin(results[0])),
            _ if pointers.assumed && pointers.is_move(op) => {
                if let Some((frame, 0)) = pointers.frame_of(args[0]) {
                    self.add(Kind::End(frame));
                }
            }
            _ => {}
        }
        // It is assumed that nobody looks at a private frame after an operation has trapped.
        if op.can_trap() && !pointers.assumed {
            self.add(Kind::Leave);
        }
    }

    fn call(&mut self, op: Op, args: &[Value]) {
        let summary = self.surroundings.summary_of_call(op);
        for (reach, kind) in
            [(&summary.reads, Kind::Read as fn(Place) -> Kind), (&summary.writes, Kind::Write)]
        {
            for (&param, &(start, end)) in &reach.near {
                let place = self.place(args[param], start, end);
                self.add(kind(place));
            }
            if let Some(params) = reach.anywhere {
                self.add(kind(Place::Anywhere(self.escapes.objects_among(self.pointers, args, params))));
            }
        }
        if summary.calls_host && self.pointers.assumed {
            self.add(Kind::Leave);
        }
    }

    fn terminator(&mut self, terminator: &Terminator) {
        self.add(Kind::Escape(self.escapes.caused_at_end(self.pointers, terminator)));
        if let Some(call) = terminator.control.as_call() {
            self.operation(call, &terminator.args, &[]);
        }
        if terminator.edges.is_empty() {
            self.add(Kind::Leave);
        }
    }
}
