//! Makes a load wait for the latest store to its address.

use super::{Time, ticks};
use crate::cpu;
use crate::layout::{STORE_COUNT, STORES};
use crate::state::State;
use crate::word::Word;

/// The width of an access in bytes, with [`FLOAT`] if it is to or from a floating-point or vector register.
pub(crate) type Shape = u8;
/// See [`Shape`].
pub(crate) const FLOAT: Shape = 128;
const WIDTH: u64 = !FLOAT as u64;
const SHAPES: u64 = Shape::MAX as u64;

pub(crate) struct Forwarding {
    converted: Time,
    blocked: Time,
}

/// The store that a load finds in its address's slot.
#[derive(Clone, Copy)]
pub(crate) struct Latest<W> {
    shape: W,
    /// The bits in which the store's address and shape differ from the load's.
    difference: W,
    visible: W,
}

#[inline(always)]
fn slot<W: Word>(address: W) -> W {
    ((address ^ address >> 10) << 4) & (16 * (STORE_COUNT as u64 - 1))
}

#[inline(always)]
fn tag<W: Word>(address: W, shape: W) -> W {
    (address << u64::from(Shape::BITS)) + shape
}

impl<W: Word> Latest<W> {
    /// Whether the store had another address or the same shape.
    #[inline(always)]
    pub fn is_plain(self) -> W {
        (self.difference - 1).below(SHAPES).is_zero()
    }

    /// When the load can have its value, if the store is plain.
    #[inline(always)]
    pub fn plainly_visible(self) -> W {
        self.difference.select(0.into(), self.visible)
    }
}

impl Forwarding {
    pub fn new(delays: &cpu::Forwarding) -> Forwarding {
        Forwarding { converted: ticks(delays.converted), blocked: ticks(delays.blocked) }
    }

    #[inline(always)]
    pub fn store<S: State>(&self, s: &mut S, address: S::Word, shape: S::Word, visible: S::Word) {
        let slot = slot(address);
        s.store(8, STORES, slot, tag(address, shape));
        s.store(8, STORES + 8, slot, visible);
    }

    #[inline(always)]
    pub fn latest<S: State>(&self, s: &mut S, address: S::Word, shape: S::Word) -> Latest<S::Word> {
        let slot = slot(address);
        let difference = s.load(8, STORES, slot) ^ tag(address, shape);
        Latest { shape, difference, visible: s.load(8, STORES + 8, slot) }
    }

    /// When a load that is dispatched `now` can have what was last stored at its address.
    #[inline(always)]
    pub fn visible<S: State>(&self, s: &mut S, latest: Latest<S::Word>, now: S::Word) -> S::Word {
        let Latest { shape, difference, visible } = latest;
        let stored = (difference ^ shape) & SHAPES;
        let is_word = |shape: S::Word| shape.equals(4) | shape.equals(8);
        let narrower = (is_word(stored) & is_word(shape).is_zero()).select(visible + self.converted, visible);
        // A wider load must wait for the store to reach the cache, which happens only after all before it retire.
        let written = visible.later(s.retirement()) + self.blocked;
        let wider = now.below(visible + self.blocked).select(written, 0.into());
        let reshaped = (stored & WIDTH).below(shape & WIDTH).select(wider, narrower);
        latest.is_plain().select(latest.plainly_visible(), reshaped)
    }
}
