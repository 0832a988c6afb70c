//! Collects the operations of one trace, and adds up what they ask of the pipeline.

use crate::code::Custom;
use crate::cpu::{Class, Cpu};
use crate::exit::{Exit, Field};
use crate::float::Format;
use crate::op::{FLAGS, Function, Kind, Op, Place, Reg, Registers, Source, ZERO};
use crate::timing::{Demand, ticks};

/// A trace whose exits and closures are still numbered from 0.
#[derive(Default)]
pub(super) struct Trace {
    /// Each with the address of its instruction.
    pub ops: Vec<(Op, u64)>,
    pub exits: Vec<Exit>,
    pub customs: Vec<Custom>,
}

/// Everything about a trace so far but its lists.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The address of the current instruction, and of the one after it.
    address: u64,
    next: u64,
    demand: Demand,
    /// How many of the demand's slots operations have been dispatched in.
    dispatched: u32,
    /// The last cache line of code that has been fetched.
    line: u64,
    /// The slots that the last group of each earlier line has left empty.
    padding: u32,
    /// A register, and a constant that has yet to be added to it.
    deferred: (Reg, i64),
    /// The address at which a conditional jump would fuse with the instruction before it.
    fusible_at: u64,
    ended: bool,
}

pub(super) struct Builder<'a> {
    pub cpu: &'a Cpu,
    trace: Trace,
    at: Progress,
}

impl<'a> Builder<'a> {
    pub fn new(cpu: &'a Cpu, address: u64) -> Builder<'a> {
        let line = address / u64::from(cpu.caches.line);
        Builder {
            cpu,
            trace: Trace::default(),
            at: Progress { address, next: address, line, ..Progress::default() },
        }
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn finish(self) -> Trace {
        self.trace
    }

    pub fn has_ended(&self) -> bool {
        self.at.ended
    }

    pub fn instructions(&self) -> u32 {
        self.at.demand.instructions
    }

    pub fn slots(&self) -> u32 {
        self.at.demand.slots
    }

    /// The slots that fetching takes, if a group ends here.
    fn fetched_slots(&self) -> u32 {
        (self.slots() + self.at.padding).next_multiple_of(self.cpu.fetch.group.unwrap_or(1))
    }

    /// The address of the instruction that has been begun.
    pub fn address(&self) -> u64 {
        self.at.address
    }

    /// The address of the instruction after it.
    pub fn next_address(&self) -> u64 {
        self.at.next
    }

    /// Leaves the trace as it was if `decode` fails.
    pub fn attempt<E>(&mut self, decode: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<(), E> {
        let (at, ops) = (self.at, self.trace.ops.len());
        decode(self).inspect_err(|_| {
            self.at = at;
            self.trace.ops.truncate(ops);
        })
    }

    /// Begins the next instruction, which has `length` bytes.
    pub fn begin(&mut self, length: usize) {
        self.at.address = self.at.next;
        self.at.next += length as u64;
        self.at.demand.instructions += 1;
        let last_byte = self.at.next - 1;
        let line = last_byte / u64::from(self.cpu.caches.line);
        if std::mem::replace(&mut self.at.line, line) != line {
            self.at.padding = self.fetched_slots() - self.slots();
            self.push_timed(0.0, Op::control(Kind::Fetch, ZERO, Source::constant(last_byte)));
        }
    }

    /// Asks the pipeline for what `class` needs, and gives its latency.
    pub fn charge(&mut self, class: Class) -> f64 {
        self.at.demand.slots += self.cpu.cost(class).slots;
        self.charge_units(class)
    }

    /// The same, for an operation that shares the dispatch slot of another.
    pub fn charge_units(&mut self, class: Class) -> f64 {
        let cost = self.cpu.cost(class);
        self.at.demand.work.iter_mut().zip(cost.work).for_each(|(sum, work)| *sum += ticks(work) as u32);
        cost.latency
    }

    /// Adds an operation of `class`.
    pub fn push(&mut self, class: Class, op: Op) {
        let latency = self.charge(class);
        self.push_timed(latency, op);
    }

    /// Adds an operation that asks nothing more of the pipeline.
    pub fn push_timed(&mut self, latency: f64, op: Op) {
        let slots = self.at.demand.slots - std::mem::replace(&mut self.at.dispatched, self.at.demand.slots);
        let dispatch = f64::from(slots) / f64::from(self.cpu.pipeline.width);
        self.trace.ops.push((Op { dispatch, latency, ..op }, self.at.address));
    }

    /// An operation that waits for `a`, `b` and the rest of `to`, and gives what `meaning` makes of the registers.
    pub fn custom(
        &mut self,
        to: Place,
        a: Reg,
        b: Reg,
        meaning: impl Fn(&mut Registers) -> u64 + Send + 'static,
    ) -> Op {
        self.trace.customs.push(Box::new(meaning));
        Op::new(Kind::Custom, to, a, Source { reg: b, constant: self.trace.customs.len() as u64 - 1 })
    }

    /// Adds an operation of `class` that gives `function` of `a`.
    pub fn compute(&mut self, class: Class, to: Place, a: Reg, function: Function) {
        self.push(class, Op::new(Kind::Function(function), to, a, ZERO));
    }

    /// Adds the product of `a` and `b` to `sum`. It is timed as a multiplication.
    pub fn multiply_add(&mut self, format: Format, [a, b, sum]: [Reg; 3]) {
        let meaning =
            move |values: &mut Registers| format.multiply_add([a, b, sum].map(|reg| values.get(reg)));
        let op = self.custom(Place::part(sum, format.mask()), a, b, meaning);
        self.push(Class::FloatMultiply, op);
    }

    /// Notes that the instruction sets the flags in a way that no back end relies on.
    pub fn forget_flags(&mut self) {
        self.push_timed(0.0, Op::new(Kind::ForgetFlags, Place::whole(FLAGS), ZERO, ZERO));
    }

    /// Lets a conditional jump that comes next fuse with this instruction.
    pub fn allow_fusion(&mut self) {
        self.at.fusible_at = self.at.next;
    }

    /// Whether the instruction before this one allowed it to fuse.
    pub fn is_fused(&self) -> bool {
        self.at.fusible_at == self.at.address
    }

    /// Adds `amount` to `reg` at no cost, as a stack engine does, once [`Builder::catch_up`] is called. Gives
    /// what had been put off before.
    pub fn defer_add(&mut self, reg: Reg, amount: i64) -> i64 {
        let before = self.at.deferred.1;
        self.at.deferred = (reg, before + amount);
        before
    }

    /// Makes the additions that have been put off.
    pub fn catch_up(&mut self) {
        let (reg, amount) = std::mem::take(&mut self.at.deferred);
        if amount != 0 {
            self.push_timed(0.0, Op::copy(Place::whole(reg), Source { reg, constant: amount as u64 }));
        }
    }

    /// Adds an operation of `class` that can leave the trace; for `target`, if it is direct.
    pub fn exit(&mut self, class: Class, op: Op, target: u64) {
        let latency = self.charge(class);
        self.exit_timed(latency, op, target);
    }

    /// Adds a call of `target`, or of what `indirect` holds.
    pub fn call(&mut self, target: u64, indirect: Option<Reg>) {
        let kind = if indirect.is_some() { Kind::CallIndirect } else { Kind::Call };
        self.exit(
            Class::Branch,
            Op::control(kind, indirect.unwrap_or(ZERO), Source::constant(self.at.next)),
            target,
        );
    }

    /// Ends the trace before the next instruction.
    pub fn end_here(&mut self) {
        self.exit_timed(0.0, Op::control(Kind::Continue, ZERO, ZERO), self.at.next);
    }

    fn exit_timed(&mut self, latency: f64, mut op: Op, target: u64) {
        self.catch_up();
        let fetch = &self.cpu.fetch;
        let (least, ends) = match op.kind {
            Kind::Continue | Kind::System => (0.0, true),
            Kind::Jump => (fetch.jump, true),
            Kind::Call | Kind::Return => (fetch.call, true),
            Kind::JumpIndirect => (fetch.indirect, true),
            Kind::CallIndirect => (fetch.indirect.max(fetch.call), true),
            _ => (fetch.jump, false),
        };
        let fetched =
            if op.kind == Kind::Continue { self.slots() + self.at.padding } else { self.fetched_slots() };
        let demand = Demand {
            fetch: ticks(least.max(f64::from(fetched) / f64::from(fetch.width))) as u32,
            slots: self.slots().max(1),
            ..self.at.demand
        };
        op.set_exit(self.trace.exits.len(), 0);
        let mut exit = Exit::default();
        exit.set(Field::Target, target);
        exit.set(Field::Next, self.at.next);
        demand.packed().into_iter().enumerate().for_each(|(word, sum)| exit.set(Field::Demand(word), sum));
        self.trace.exits.push(exit);
        self.push_timed(latency, op);
        self.at.ended = ends;
    }
}
