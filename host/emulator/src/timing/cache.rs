//! A set-associative cache that evicts the line used longest ago.

use super::Delay;
use crate::cpu;
use crate::layout::{HINT_COUNT, HINTS, MISSES, WAYS};
use crate::state::State;
use crate::word::Word;

/// A way has a line's number, when it was last used, and when its bytes arrive. No address lies in line 0.
const HELD: usize = WAYS;
const USED: usize = WAYS + 8;
pub(super) const ARRIVAL: usize = WAYS + 16;
const WAY_BYTES: u64 = 24;
/// Enough for the offset of a way in any set.
const OFFSET_BITS: u64 = 12;

/// Cache number `N` of the hierarchy.
pub(super) struct Cache<const N: usize> {
    /// The offsets at which its ways start and end.
    first: u64,
    pub end: u64,
    sets: u64,
    associativity: u64,
    line_bits: u64,
    pub delay: Delay,
}

/// Where a line would be if the hints know of it.
#[derive(Clone, Copy)]
pub(super) struct Hint<W> {
    offset: W,
    /// Whether they do.
    pub holds: W,
}

impl<const N: usize> Cache<N> {
    pub const MISSES: usize = MISSES + 8 * N;
    const HINTS: usize = HINTS + 16 * HINT_COUNT * N;

    /// Sets come in powers of two, so a size in between is reached with more ways.
    pub fn new(shape: cpu::Cache, line_bytes: u32, first: u64) -> Self {
        let lines = (u64::from(shape.kib) * 1024 / u64::from(line_bytes)).max(1);
        let sets = 1 << (lines / u64::from(shape.ways)).max(1).ilog2();
        let associativity = lines / sets;
        let (end, delay) =
            (first + sets * associativity * WAY_BYTES, Delay::new(shape.latency, shape.stream));
        Cache { first, end, sets, associativity, line_bits: line_bytes.ilog2().into(), delay }
    }

    #[inline(always)]
    fn hint_offset<W: Word>(&self, address: W) -> W {
        (address >> (self.line_bits - 4)) & (16 * (HINT_COUNT as u64 - 1))
    }

    #[inline(always)]
    fn last_in_line<W: Word>(&self, address: W) -> W {
        address | ((1u64 << self.line_bits) - 1)
    }

    /// Looks for so many `bytes` at `address` without searching. A hint holds only if they all lie in one line
    /// that is in the cache, which also proves that they exist.
    #[inline(always)]
    pub fn hint<S: State>(&self, s: &mut S, address: S::Word, bytes: u8) -> Hint<S::Word> {
        let offset = self.hint_offset(address);
        let wanted = self.last_in_line(address + u64::from(bytes - 1));
        Hint { offset, holds: s.load(8, Self::HINTS, offset).equals(wanted) }
    }

    /// Uses the line of a hint that holds, and gives its way.
    #[inline(always)]
    pub fn follow<S: State>(&self, s: &mut S, hint: Hint<S::Word>, now: S::Word) -> S::Word {
        let way = s.load(4, Self::HINTS + 8, hint.offset);
        s.store(8, USED, way, now);
        way
    }

    /// Uses the line at `address`, and brings it in if it is missing. Gives its way, and whether it was there.
    #[inline(always)]
    pub fn search<S: State>(&self, s: &mut S, address: S::Word, now: S::Word) -> (S::Word, S::Word) {
        let line = address >> self.line_bits;
        let set = (line & (self.sets - 1)) * (self.associativity * WAY_BYTES) + self.first;
        // The line itself if it is there, else the oldest. No step depends on a branch that the host could miss.
        let mut best = S::Word::from(u64::MAX);
        for offset in (0..self.associativity).map(|way| way * WAY_BYTES) {
            let [held, used] = [HELD, USED].map(|field| s.load(8, field + offset as usize, set));
            let rank =
                held.equals(line).select(offset.into(), (used << OFFSET_BITS) + (1 << OFFSET_BITS | offset));
            best = rank.below(best).select(rank, best);
        }
        let way = set + (best & ((1 << OFFSET_BITS) - 1));
        let before = s.load(8, HELD, way);
        s.store(8, HELD, way, line);
        s.store(8, USED, way, now);
        s.store(8, Self::HINTS, self.hint_offset(before << self.line_bits), 0.into());
        s.store(8, Self::HINTS, self.hint_offset(address), self.last_in_line(address));
        s.store(4, Self::HINTS + 8, self.hint_offset(address), way);
        s.add(Self::MISSES, before.differs(line));
        (way, before.equals(line))
    }
}
