//! A set-associative cache that evicts the line used longest ago.

use std::hint::select_unpredictable;

use super::{Delay, Time};
use crate::cpu;

const HINTS: usize = 1 << 14;
/// Enough to number the ways of any set.
const WAY_BITS: u32 = 7;

/// A line's number, when it was last used, and when its bytes arrive. It is a tuple because a vector of zeroed
/// tuples costs nothing until touched, and the outer caches are large. No address lies in line 0.
type Way = (u64, Time, Time);

pub(super) struct Cache {
    ways: Vec<Way>,
    /// Where a line was last found. Most hits need no search.
    hints: [u32; HINTS],
    sets: usize,
    associativity: usize,
    pub delay: Delay,
    pub misses: u64,
}

impl Cache {
    /// Sets come in powers of two, so a size in between is reached with more ways.
    pub fn new(shape: cpu::Cache, line_bytes: u32) -> Cache {
        let lines = (shape.kib as usize * 1024 / line_bytes as usize).max(1);
        let sets = 1 << (lines / shape.ways as usize).max(1).ilog2();
        let associativity = lines / sets;
        let delay = Delay::new(shape.latency, shape.stream);
        Cache {
            ways: vec![(0, 0, 0); sets * associativity],
            hints: [0; HINTS],
            sets,
            associativity,
            delay,
            misses: 0,
        }
    }

    /// Uses a line that is where it was last found, and gives the time at which it arrives.
    #[inline(always)]
    pub fn quick_hit(&mut self, line: u64, now: Time) -> Option<Time> {
        let (held, used, arrival) = self.ways.get_mut(self.hints[line as usize % HINTS] as usize)?;
        if *held != line {
            return None;
        }
        *used = now;
        Some(*arrival)
    }

    /// Uses a line, and gives the time at which it arrives. If it is missing, it is brought in and the answer
    /// is `None`.
    pub fn access(&mut self, line: u64, now: Time) -> Option<Time> {
        let first = (line as usize & (self.sets - 1)) * self.associativity;
        let set = &mut self.ways[first..first + self.associativity];
        // The line itself if it is there, else the oldest. No step depends on a branch that the host could miss.
        let rank = |(way, &(held, used, _)): (usize, &Way)| {
            select_unpredictable(held == line, 0, (used + 1) << WAY_BITS) | way as u64
        };
        let way = set.iter().enumerate().map(rank).fold(u64::MAX, u64::min) as usize % (1 << WAY_BITS);
        let arrival = (set[way].0 == line).then_some(set[way].2);
        set[way] = (line, now, arrival.unwrap_or(now));
        self.hints[line as usize % HINTS] = (first + way) as u32;
        self.misses += u64::from(arrival.is_none());
        arrival
    }

    /// Says when the line that has just been brought in arrives.
    pub fn set_arrival(&mut self, line: u64, arrival: Time) {
        self.ways[self.hints[line as usize % HINTS] as usize].2 = arrival;
    }
}
