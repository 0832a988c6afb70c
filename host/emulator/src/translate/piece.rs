//! Translates the steps of one trace, as far as they have been running.

use wasm_encoder::Instruction;

use super::recorder::Recorder;
use super::region::NOW;
use super::symbol::Symbol;
use crate::exit::{Exit, Field};
use crate::layout::RESOLVED;
use crate::meaning::{Action, STAYS, Way};
use crate::op::Kind;
use crate::state::{Escape, Odds, State};
use crate::timing::Model;
use crate::word::Word;

/// Steps to be translated.
pub(super) struct Piece {
    pub address: u64,
    pub actions: Vec<(Action, Option<Fork>)>,
}

/// What is known of an action's exit.
pub(super) struct Fork {
    pub exit: Exit,
    /// Where a copy lies among the [`crate::layout::EXITS`].
    pub offset: u64,
    pub expected: Expected,
}

/// Where an exit has led so far. `rest` is the address of the steps after it, for when it does otherwise.
#[derive(Clone, Copy)]
pub(super) enum Expected {
    Stays { rest: u64 },
    Leaves { rest: u64 },
    Either,
}

type Cut<'g, T = ()> = Result<T, Escape<Symbol<'g>>>;

impl Piece {
    /// Whether it can lead straight back to its start.
    pub fn loops(&self) -> bool {
        self.actions
            .iter()
            .flat_map(|action| &action.1)
            .any(|fork| fork.exit.get(Field::Target) == self.address)
    }

    pub fn translate(&self, s: &mut Recorder, model: &Model) {
        s.body.emit([Instruction::LocalGet(NOW)]);
        let now = s.take(u64::MAX);
        if let Err(end) = self.describe(s, model, now) {
            s.escape(end);
        }
    }

    fn describe<'g>(&self, s: &mut Recorder<'g, '_>, model: &Model, mut now: Symbol<'g>) -> Cut<'g> {
        use Kind::*;
        for (action, fork) in &self.actions {
            now = now + u64::from(action.dispatch);
            match (action.kind, fork) {
                (kind, Some(fork)) if kind.is_conditional() => fork.branch(s, model, action, now)?,
                (_, Some(fork)) => {
                    action.leave(s, model, (fork.offset.into(), fork.field(Field::Target)), now)?
                }
                (Load { .. }, _) => action.load(s, model, now)?,
                (Store { .. }, _) => action.store(s, model, now)?,
                (Fetch, _) => now = model.fetch(s, action.constant.into(), now)?,
                (Stall, _) => now = action.stall(s, now),
                (Count, _) => action.count(s),
                (Function(_) | Pair(_), _) => action.apply(s, now),
                (FlagsOfAdd { .. } | FlagsOfSubtract { .. } | FlagsOfAnd { .. } | FlagsOfFloats(_), _) => {
                    action.set_flags(s, now)
                }
                _ => action.compute(s, now),
            }
        }
        Ok(())
    }
}

impl Fork {
    fn field<'g>(&self, field: Field) -> Symbol<'g> {
        self.exit.get(field).into()
    }

    fn branch<'g>(
        &self,
        s: &mut Recorder<'g, '_>,
        model: &Model,
        action: &Action,
        now: Symbol<'g>,
    ) -> Cut<'g> {
        let (is_taken, resolved) = action.test(s, now);
        let (exit, target, next) = (self.offset.into(), self.field(Field::Target), self.field(Field::Next));
        s.write_back();
        if let Expected::Stays { rest } = self.expected {
            let is_surprise = is_taken | action.is_never_taken(s).is_zero();
            return s.when(is_surprise, Odds::Rare, |s| {
                s.set(RESOLVED, resolved);
                surprise(s, model, [exit, is_taken, rest.into(), now])
            });
        }
        s.set(RESOLVED, resolved);
        s.when(is_taken, Odds::Unknown, |s| {
            Err(Escape::Leave { to: target, now: model.pass(s, Way::Taken, [exit, target, now])? })
        })?;
        if let Expected::Leaves { rest } = self.expected {
            return surprise(s, model, [exit, 0.into(), rest.into(), now]);
        }
        let now = model.pass(s, Way::NotTaken, [exit, next, now])?;
        s.when(now.differs(STAYS), Odds::Rare, |_| Err(Escape::Leave { to: next, now }))
    }
}

/// Goes past a branch that does the unexpected, and leaves the piece either way. That takes the least code.
fn surprise<'g>(s: &mut Recorder<'g, '_>, model: &Model, arguments: [Symbol<'g>; 4]) -> Cut<'g> {
    s.call(("surprise", 0), arguments, |s, [exit, is_taken, rest, now]| {
        let (target, next) = (s.exit(exit, Field::Target), s.exit(exit, Field::Next));
        s.when(is_taken, Odds::Unknown, |s| {
            Err(Escape::Leave { to: target, now: model.pass(s, Way::Taken, [exit, target, now])? })
        })?;
        let later = model.pass(s, Way::NotTaken, [exit, next, now])?;
        let stays = later.equals(STAYS);
        Err(Escape::Leave { to: stays.select(rest, next), now: stays.select(now, later) })
    })?;
    s.paths.as_ref().expect("a piece lies in a region").resume(&mut s.body);
    Ok(())
}
