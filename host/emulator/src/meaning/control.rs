//! Fetching code, and leaving a trace.

use super::{Action, values};
use crate::exit::Field;
use crate::layout::{
    BRANCH_MISSES, DISPATCH, FLOOR, INSTRUCTIONS, LIMIT, MARGIN, NEXT, RESOLVED, STOP, VALUES,
};
use crate::op::Kind;
use crate::state::{Escape, Flow, Odds, State};
use crate::timing::{FORESEEN, Model, Predictor};
use crate::word::Word;

/// Why running has ended.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
    System = 1,
    /// [`NEXT`] is the address that does not exist.
    Fault,
    Limit,
    /// The stack has come near its floor.
    Deep,
    /// That, at a system call.
    DeepSystem,
}

impl Stop {
    /// The reason that a word at [`STOP`] gives, if any.
    pub fn of(word: u64) -> Option<Stop> {
        use Stop::*;
        [System, Fault, Limit, Deep, DeepSystem].into_iter().find(|&stop| stop as u64 == word)
    }

    /// Ends running, with `next` as the address at which to go on.
    pub(super) fn at<S: State>(self, s: &mut S, next: S::Word, now: S::Word) -> Escape<S::Word> {
        s.set(STOP, (self as u64).into());
        s.set(NEXT, next);
        s.set(DISPATCH, now);
        Escape::Stop
    }
}

/// How running goes past an exit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    Taken,
    NotTaken,
    Jump,
    Call,
    JumpIndirect,
    CallIndirect,
    Return,
    Continue,
}

/// What [`Model::pass`] gives in the place of a time if running stays in its trace.
pub(crate) const STAYS: u64 = u64::MAX;

impl Action {
    /// The number of the exit of an operation that can leave its trace.
    #[inline(always)]
    pub fn exit(&self) -> usize {
        self.mask as u32 as usize
    }

    /// Gives the time at which a branch or an indirect jump knows its way.
    #[inline(always)]
    fn resolve<S: State>(&self, s: &mut S, now: S::Word) -> S::Word {
        let resolved = self.end(self.start(s, now));
        s.finish_at(resolved);
        resolved
    }

    /// The first half of a conditional branch: whether it is taken, and the time for [`RESOLVED`].
    #[inline(always)]
    pub fn test<S: State>(&self, s: &mut S, now: S::Word) -> (S::Word, S::Word) {
        let (a, b) = self.operands(s);
        (values::is_taken(self.kind, a, b), self.resolve(s, now))
    }

    /// Whether a branch has never been taken. Not to take it then needs no [`Model::pass`].
    #[inline(always)]
    pub fn is_never_taken<S: State>(&self, s: &mut S) -> S::Word {
        Predictor::is_sure_of(s, (self.mask >> 32).into(), 0.into())
    }

    /// Does an operation that always leaves its trace. `target` is that of its `exit`.
    #[inline(always)]
    pub fn leave<S: State>(
        &self,
        s: &mut S,
        model: &Model,
        (exit, target): (S::Word, S::Word),
        now: S::Word,
    ) -> Flow<S, ()> {
        let (way, is_indirect) = match self.kind {
            Kind::Jump => (Way::Jump, false),
            Kind::Call => (Way::Call, false),
            Kind::Continue => (Way::Continue, false),
            Kind::JumpIndirect => (Way::JumpIndirect, true),
            Kind::CallIndirect => (Way::CallIndirect, true),
            Kind::Return => (Way::Return, true),
            _ => return Err(model.call_system(s, exit, now)?),
        };
        let to = if is_indirect { s.value(self.a) } else { target };
        if is_indirect {
            let resolved = self.resolve(s, now);
            s.set(RESOLVED, resolved);
        }
        Err(Escape::Leave { to, now: model.pass(s, way, [exit, to, now])? })
    }
}

impl Model {
    /// Fetches the line of code at `address`, and gives the time from which dispatch goes on.
    #[inline(always)]
    pub fn fetch<S: State>(&self, s: &mut S, address: S::Word, now: S::Word) -> Flow<S> {
        s.call(
            ("fetch", 0),
            [address, now],
            #[inline(always)]
            |s, [address, now]| self.end_by_fetching(s, address, now),
        )
    }

    /// The same, as the last part of a routine.
    #[inline(always)]
    fn end_by_fetching<S: State>(&self, s: &mut S, address: S::Word, now: S::Word) -> Flow<S> {
        self.caches.fetch(s, address, now, |s, now, delay| self.pipeline.wait_for_code(s, now, delay))
    }

    /// Goes past `exit` to the code at `to`, and gives the time from which that is dispatched. A branch that is not
    /// taken, as was foreseen, gives [`STAYS`].
    #[inline(always)]
    pub fn pass<S: State>(&self, s: &mut S, way: Way, arguments: [S::Word; 3]) -> Flow<S> {
        s.call(
            ("pass", way as u64),
            arguments,
            #[inline(always)]
            |s, [exit, to, now]| {
                let predictor = &self.predictor;
                if matches!(way, Way::Call | Way::CallIndirect) {
                    predictor.called(s, exit);
                }
                let verdict = match way {
                    Way::Jump | Way::Call | Way::Continue => FORESEEN.into(),
                    Way::Taken | Way::NotTaken => predictor.directions.judge(s, exit, outcome(way, to))?,
                    Way::JumpIndirect | Way::CallIndirect => {
                        predictor.targets.judge(s, exit, outcome(way, to))?
                    }
                    Way::Return => predictor.judge_return(s, exit, to)?,
                };
                s.unless(verdict.equals(FORESEEN), |s| self.recover(s, way, [exit, to, now, verdict]))?;
                if way == Way::NotTaken {
                    return Ok(STAYS.into());
                }
                let has_room = self.depart(s, way, exit, to);
                s.unless(has_room, |s| self.arrive(s, false, [to, now]))?;
                self.end_by_fetching(s, to, now)
            },
        )
    }

    /// Accounts for the trace that is left, and says whether the batch has room for more.
    #[inline(always)]
    fn depart<S: State>(&self, s: &mut S, way: Way, exit: S::Word, to: S::Word) -> S::Word {
        if !matches!(way, Way::NotTaken | Way::Continue) {
            self.predictor.taken(s, exit, to);
        }
        self.pipeline.add(s, exit)
    }

    /// The rest of [`Model::pass`], if the way was not foreseen.
    #[inline(never)]
    fn recover<S: State>(&self, s: &mut S, way: Way, arguments: [S::Word; 4]) -> Flow<S> {
        s.call(("recover", way as u64), arguments, |s, [exit, to, now, verdict]| {
            let is_branch = matches!(way, Way::Taken | Way::NotTaken);
            let tables = if is_branch { &self.predictor.directions } else { &self.predictor.targets };
            tables.correct(s, [exit, outcome(way, to), verdict])?;
            self.depart(s, way, exit, to);
            s.add(BRANCH_MISSES, 1.into());
            self.arrive(s, true, [to, now])
        })
    }

    /// Ends the batch, because it is full or a branch was missed, and goes on to the code at `to`.
    #[inline(never)]
    fn arrive<S: State>(&self, s: &mut S, was_missed: bool, arguments: [S::Word; 2]) -> Flow<S> {
        s.call(
            ("arrive", was_missed.into()),
            arguments,
            #[inline(always)]
            |s, [to, now]| {
                let now = self.pipeline.settle(s, now)?;
                let now = if was_missed { self.pipeline.redirect(s, now) } else { now };
                self.stop_if_due(s, Stop::Deep, to, now)?;
                self.end_by_fetching(s, to, now)
            },
        )
    }

    /// A system call waits for everything before it. What the machine then does takes no time.
    #[inline(always)]
    fn call_system<S: State>(&self, s: &mut S, exit: S::Word, now: S::Word) -> Flow<S, Escape<S::Word>> {
        self.pipeline.add(s, exit);
        self.end_batch(s, now)?;
        let (now, next) = (self.pipeline.drain(s), s.exit(exit, Field::Next));
        self.stop_if_due(s, Stop::DeepSystem, next, now)?;
        Ok(Stop::System.at(s, next, now))
    }

    /// Stops past the limit, or as `deep` if the stack is near its floor. The registers must be in their places.
    #[inline(always)]
    fn stop_if_due<S: State>(&self, s: &mut S, deep: Stop, next: S::Word, now: S::Word) -> Flow<S, ()> {
        let is_past_limit = s.get(LIMIT).below(s.get(INSTRUCTIONS));
        s.when(is_past_limit, Odds::Rare, |s| Err(Stop::Limit.at(s, next, now)))?;
        let is_near =
            (s.get(VALUES + 8 * usize::from(self.stack_pointer)) - s.get(FLOOR)).below(s.get(MARGIN));
        s.when(is_near, Odds::Rare, |s| Err(deep.at(s, next, now)))
    }

    /// Ends the batch, because running ends.
    #[inline(never)]
    pub(super) fn end_batch<S: State>(&self, s: &mut S, now: S::Word) -> Flow<S> {
        s.call(("end batch", 0), [now], |s, [now]| self.pipeline.settle(s, now))
    }
}

/// What the predictor has to foresee: a direction, or the low half of a target.
#[inline(always)]
fn outcome<W: Word>(way: Way, to: W) -> W {
    match way {
        Way::Taken => 1.into(),
        Way::NotTaken => 0.into(),
        _ => to.unsigned(32),
    }
}
