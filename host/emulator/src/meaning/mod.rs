//! What each micro-operation does, and when. This is the only description, for the interpreter and the translator.
//!
//! This file has those that work on registers alone. In all of them, `now` is when the operation is dispatched.

mod access;
mod control;
mod values;

pub(crate) use control::{STAYS, Stop, Way};

use crate::op::{FLAGS, Kind, Op, Reg, SECOND, TEMP_VECTOR, ZERO};
use crate::state::State;
use crate::timing::{FLOAT, Shape, ticks};
use crate::word::Word;

/// A micro-operation that is ready to run. [`Op`] explains the fields.
#[derive(Clone, Copy)]
pub(crate) struct Action {
    pub kind: Kind,
    pub d: Reg,
    pub a: Reg,
    pub b: Reg,
    pub c: Reg,
    pub constant: u64,
    pub mask: u64,
    /// In ticks, like the next.
    pub dispatch: u32,
    pub latency: u32,
    /// The shape of an access.
    pub shape: Shape,
    /// Whether `b` is another register than zero, and whether bits of `c` are kept. They only save work.
    pub uses_b: bool,
    pub merges: bool,
}

impl From<Op> for Action {
    fn from(op: Op) -> Action {
        let Op { kind, d, a, b, c, constant, mask, .. } = op;
        let shape = |bytes: u8, reg| if reg >= TEMP_VECTOR { bytes | FLOAT } else { bytes };
        let shape = match kind {
            Kind::Load { bytes, .. } => shape(bytes, d),
            Kind::LoadVector { .. } => shape(16, d),
            Kind::Store { bytes, .. } => shape(bytes, c),
            _ => 0,
        };
        let (dispatch, latency) = (ticks(op.dispatch) as u32, ticks(op.latency) as u32);
        let (uses_b, merges) = (b != ZERO, c != ZERO && mask != u64::MAX);
        Action { kind, d, a, b, c, constant, mask, dispatch, latency, shape, uses_b, merges }
    }
}

impl Action {
    /// `A` and `B`.
    #[inline(always)]
    fn operands<S: State>(&self, s: &mut S) -> (S::Word, S::Word) {
        let b = if self.uses_b { s.value(self.b) } else { 0.into() };
        (s.value(self.a), b + self.constant)
    }

    /// `A + (b << scale) + constant`.
    #[inline(always)]
    fn sum<S: State>(&self, s: &mut S, scale: u8) -> S::Word {
        let index = if self.uses_b { s.value(self.b) << u64::from(scale) } else { 0.into() };
        s.value(self.a) + index + self.constant
    }

    /// When `a` and `b` are ready too.
    #[inline(always)]
    fn start<S: State>(&self, s: &mut S, now: S::Word) -> S::Word {
        let start = now.later(s.ready(self.a));
        if self.uses_b { start.later(s.ready(self.b)) } else { start }
    }

    /// When `a`, `b` and `other` are.
    #[inline(always)]
    fn start_after<S: State>(&self, s: &mut S, now: S::Word, other: Reg) -> S::Word {
        self.start(s, now).later(s.ready(other))
    }

    #[inline(always)]
    fn end<W: Word>(&self, start: W) -> W {
        start + u64::from(self.latency)
    }

    /// Puts a result in its place, where it is ready at `ready`.
    #[inline(always)]
    fn deliver<S: State>(&self, s: &mut S, result: S::Word, ready: S::Word) {
        let rest = if self.merges { s.value(self.c) & !self.mask } else { 0.into() };
        s.set_value(self.d, result & self.mask | rest);
        self.finish(s, ready);
    }

    #[inline(always)]
    fn finish<S: State>(&self, s: &mut S, ready: S::Word) {
        s.set_ready(self.d, ready);
        s.finish_at(ready);
    }

    /// Does an operation that neither has a method of its own below nor touches memory.
    #[inline(always)]
    pub fn compute<S: State>(&self, s: &mut S, now: S::Word) {
        let (a, b) = self.operands(s);
        let (result, start) = match self.kind {
            Kind::Add { scale } => (self.sum(s, scale), self.start(s, now)),
            Kind::Select(condition) => {
                (values::holds(condition, s.value(FLAGS)).select(b, a), self.start_after(s, now, FLAGS))
            }
            kind => (values::result(kind, a, b), self.start(s, now)),
        };
        self.deliver(s, result, self.end(start));
    }

    #[inline(always)]
    pub fn set_flags<S: State>(&self, s: &mut S, now: S::Word) {
        let ((a, b), start) = (self.operands(s), self.start(s, now));
        s.set_value(FLAGS, S::Word::from(self.mask) >> (values::outcome(self.kind, a, b) << 2) & 15);
        self.finish(s, self.end(start));
    }

    /// Does a [`Kind::Function`] or a [`Kind::Pair`].
    #[inline(always)]
    pub fn apply<S: State>(&self, s: &mut S, now: S::Word) {
        let (a, b) = self.operands(s);
        match self.kind {
            Kind::Function(function) => self.conclude(s, values::function(function, a, b), now),
            Kind::Pair(pair) => {
                let (first, second) = values::pair(pair, a, b);
                s.set_value(SECOND, second);
                Action { merges: false, ..*self }.conclude(s, first, now);
            }
            _ => unreachable!("it applies no function"),
        }
    }

    /// Delivers the result of an operation that waits for `c` too.
    #[inline(always)]
    pub fn conclude<S: State>(&self, s: &mut S, result: S::Word, now: S::Word) {
        let start = self.start_after(s, now, self.c);
        self.deliver(s, result, self.end(start));
    }

    /// Gives the time until which a [`Kind::Stall`] holds up dispatch.
    #[inline(always)]
    pub fn stall<S: State>(&self, s: &mut S, now: S::Word) -> S::Word {
        self.start_after(s, now, self.c)
    }

    /// Does a [`Kind::Count`].
    #[inline(always)]
    pub fn count<S: State>(&self, s: &mut S) {
        let count = s.read(8, self.constant.into());
        s.write(8, self.constant.into(), count + 1);
    }
}
