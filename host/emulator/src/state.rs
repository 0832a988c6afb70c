//! The simulated machine, as operations and the timing model see it.
//!
//! Both are written once, against [`State`]. The interpreter's state does at once what it is asked. The
//! translator's writes Wasm that will do it, and works out whatever is already known.

use crate::exit::Field;
use crate::op::Reg;
use crate::word::Word;

/// Why the rest of a description is skipped.
pub(crate) enum Escape<W> {
    /// The innermost [`State::scope`] or [`State::call`] has this result.
    Answer(W),
    /// The trace is left for the code at `to`, with dispatch at `now`.
    Leave { to: W, now: W },
    /// Running ends, for the reason at [`crate::layout::STOP`].
    Stop,
}

/// The result of a description that may be cut short.
pub(crate) type Flow<S, T = <S as State>::Word> = Result<T, Escape<<S as State>::Word>>;

/// How often a condition holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Odds {
    Rare,
    Unknown,
}

/// The name of a routine, and a number that tells its variants apart.
pub(crate) type Name = (&'static str, u64);

/// Registers, tables, memory, and ways to choose between descriptions.
///
/// A description that runs under a condition, or as a routine, uses no registers.
pub(crate) trait State: Sized {
    type Word: Word;

    fn value(&mut self, reg: Reg) -> Self::Word;
    fn set_value(&mut self, reg: Reg, value: Self::Word);
    /// When a register's latest value is ready.
    fn ready(&mut self, reg: Reg) -> Self::Word;
    fn set_ready(&mut self, reg: Reg, time: Self::Word);

    /// When everything so far has finished.
    fn retirement(&mut self) -> Self::Word;
    /// Notes that something finishes at `time`.
    fn finish_at(&mut self, time: Self::Word);

    /// The little-endian number of so many `bytes` that lies `offset` past a place of [`crate::layout`].
    fn load(&mut self, bytes: u8, place: usize, offset: Self::Word) -> Self::Word;
    fn store(&mut self, bytes: u8, place: usize, offset: Self::Word, value: Self::Word);
    /// The same in the program's address space, where the bytes must exist.
    fn read(&mut self, bytes: u8, address: Self::Word) -> Self::Word;
    fn write(&mut self, bytes: u8, address: Self::Word, value: Self::Word);

    /// A field of an exit. Each state has its own way to number exits.
    fn exit(&mut self, exit: Self::Word, field: Field) -> Self::Word;

    /// Does `body` if `condition` holds.
    fn when(
        &mut self,
        condition: Self::Word,
        odds: Odds,
        body: impl FnOnce(&mut Self) -> Flow<Self, ()>,
    ) -> Flow<Self, ()>;

    /// Does `body`, which may give its result early as an [`Escape::Answer`].
    fn scope(&mut self, body: impl FnOnce(&mut Self) -> Flow<Self>) -> Flow<Self>;

    /// The same as a routine, of which translated code has one copy for each `name`. So all that differs
    /// between its calls must be among the `arguments`.
    fn call<const N: usize>(
        &mut self,
        name: Name,
        arguments: [Self::Word; N],
        body: impl FnOnce(&mut Self, [Self::Word; N]) -> Flow<Self>,
    ) -> Flow<Self>;

    /// Ends the routine with the result of `body` unless `condition` holds, which it mostly does. A rare path that
    /// never comes back costs the usual one no registers.
    #[inline(always)]
    fn unless(
        &mut self,
        condition: Self::Word,
        body: impl FnOnce(&mut Self) -> Flow<Self>,
    ) -> Flow<Self, ()> {
        self.when(
            condition.is_zero(),
            Odds::Rare,
            #[inline(always)]
            |s| Err(Escape::Answer(body(s)?)),
        )
    }

    /// Notes that a batch has ended, which has put off retirement from `_before`. Only a profile cares.
    #[inline(always)]
    fn note_batch(&mut self, _before: Self::Word) {}

    /// The word at a place of [`crate::layout`].
    #[inline(always)]
    fn get(&mut self, place: usize) -> Self::Word {
        self.load(8, place, 0.into())
    }

    #[inline(always)]
    fn set(&mut self, place: usize, value: Self::Word) {
        self.store(8, place, 0.into(), value);
    }

    #[inline(always)]
    fn add(&mut self, place: usize, amount: Self::Word) {
        let sum = self.get(place) + amount;
        self.set(place, sum);
    }
}
