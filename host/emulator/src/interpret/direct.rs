//! The state of the machine as the interpreter sees it: everything happens at once.

use super::{Fixed, Run};
use crate::exit::Field;
use crate::layout::{FLOOR, READY, VALUES, WAYS};
use crate::op::Reg;
use crate::state::{Escape, Flow, Name, Odds, State};
use crate::timing::Time;
use crate::word::{Number, Word};

pub(super) struct Direct<'a, 'r> {
    pub run: &'a mut Run<'r>,
    pub fixed: &'a mut Fixed,
    /// Every operation moves it, so it stays in one of the host's registers.
    pub retirement: Time,
}

impl Direct<'_, '_> {
    #[inline(always)]
    fn at(&mut self, bytes: u8, place: usize, offset: Number) -> &mut [u8] {
        let (all, place) =
            if place < WAYS { (&mut self.fixed[..], place) } else { (&mut *self.run.ways, place - WAYS) };
        let start = place + offset.0 as usize;
        &mut all[start..start + usize::from(bytes)]
    }

    #[inline(always)]
    fn in_space(&mut self, bytes: u8, address: Number) -> &mut [u8] {
        let start = (address - self.get(FLOOR)).0 as usize;
        &mut self.run.space[start..start + usize::from(bytes)]
    }
}

#[inline(always)]
fn number_in(bytes: &[u8]) -> Number {
    Number(match *bytes {
        [a] => a.into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => u64::from_le_bytes(bytes.try_into().expect("a number has 1, 2, 4 or 8 bytes")),
    })
}

#[inline(always)]
fn put(bytes: &mut [u8], value: Number) {
    bytes.copy_from_slice(&value.0.to_le_bytes()[..bytes.len()]);
}

impl State for Direct<'_, '_> {
    type Word = Number;

    #[inline(always)]
    fn value(&mut self, reg: Reg) -> Number {
        self.get(VALUES + 8 * usize::from(reg))
    }

    #[inline(always)]
    fn set_value(&mut self, reg: Reg, value: Number) {
        self.set(VALUES + 8 * usize::from(reg), value);
    }

    #[inline(always)]
    fn ready(&mut self, reg: Reg) -> Number {
        self.get(READY + 8 * usize::from(reg))
    }

    #[inline(always)]
    fn set_ready(&mut self, reg: Reg, time: Number) {
        self.set(READY + 8 * usize::from(reg), time);
    }

    #[inline(always)]
    fn retirement(&mut self) -> Number {
        Number(self.retirement)
    }

    #[inline(always)]
    fn finish_at(&mut self, time: Number) {
        self.retirement = self.retirement().later(time).0;
    }

    #[inline(always)]
    fn load(&mut self, bytes: u8, place: usize, offset: Number) -> Number {
        number_in(self.at(bytes, place, offset))
    }

    #[inline(always)]
    fn store(&mut self, bytes: u8, place: usize, offset: Number, value: Number) {
        put(self.at(bytes, place, offset), value);
    }

    #[inline(always)]
    fn read(&mut self, bytes: u8, address: Number) -> Number {
        number_in(self.in_space(bytes, address))
    }

    #[inline(always)]
    fn write(&mut self, bytes: u8, address: Number, value: Number) {
        put(self.in_space(bytes, address), value);
    }

    #[inline(always)]
    fn exit(&mut self, exit: Number, field: Field) -> Number {
        Number(self.run.exits[exit.0 as usize].get(field))
    }

    #[inline(always)]
    fn when(
        &mut self,
        condition: Number,
        _: Odds,
        body: impl FnOnce(&mut Self) -> Flow<Self, ()>,
    ) -> Flow<Self, ()> {
        if condition.0 != 0 { body(self) } else { Ok(()) }
    }

    #[inline(always)]
    fn scope(&mut self, body: impl FnOnce(&mut Self) -> Flow<Self>) -> Flow<Self> {
        match body(self) {
            Err(Escape::Answer(answer)) => Ok(answer),
            other => other,
        }
    }

    #[inline(always)]
    fn call<const N: usize>(
        &mut self,
        _: Name,
        arguments: [Number; N],
        body: impl FnOnce(&mut Self, [Number; N]) -> Flow<Self>,
    ) -> Flow<Self> {
        self.scope(
            #[inline(always)]
            |s| body(s, arguments),
        )
    }

    #[inline(always)]
    fn note_batch(&mut self, before: Number) {
        if let Some(profile) = self.run.profile {
            profile.settle(before.0, self.retirement);
        }
    }
}
