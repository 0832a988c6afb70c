//! The caches together, with a stream prefetcher for data.

use super::cache::Cache;
use super::{Delay, Time};
use crate::cpu::Caches;

/// How many regions of memory the prefetcher watches, and the bits of an address within one.
const STREAMS: usize = 32;
const REGION_BITS: u32 = 14;

pub(crate) struct Hierarchy {
    line_bits: u32,
    data: Cache,
    /// The cache that fetching tries first.
    code: Cache,
    /// The instruction cache, if the one above holds decoded instructions.
    undecoded: Option<Cache>,
    outer: Vec<Cache>,
    memory: Delay,
    /// The last line that missed in each region.
    streams: [u64; STREAMS],
    /// When the last prefetched line arrives.
    prefetched: Time,
}

impl Hierarchy {
    pub fn new(caches: &Caches) -> Hierarchy {
        let cache = |shape| Cache::new(shape, caches.line);
        // Only code that is in the instruction cache stays decoded.
        let decoded = caches.decoded.map(|mut decoded| {
            decoded.kib = decoded.kib.min(caches.instruction.kib);
            decoded
        });
        Hierarchy {
            line_bits: caches.line.ilog2(),
            data: cache(caches.data),
            code: cache(decoded.unwrap_or(caches.instruction)),
            undecoded: decoded.map(|_| cache(caches.instruction)),
            outer: [caches.l2].into_iter().chain(caches.l3).map(cache).collect(),
            memory: Delay::new(caches.memory.latency, caches.memory.stream),
            streams: [0; STREAMS],
            prefetched: 0,
        }
    }

    pub fn instruction_misses(&self) -> u64 {
        self.undecoded.as_ref().unwrap_or(&self.code).misses
    }

    pub fn data_misses(&self) -> u64 {
        self.data.misses
    }

    /// Does what [`Hierarchy::data`] does, if that is easy.
    #[inline(always)]
    pub fn quick_data(&mut self, address: u64, now: Time) -> Option<Time> {
        self.data.quick_hit(address >> self.line_bits, now)
    }

    /// When the line at `address` arrives, for an access that is dispatched `now` and starts at `start`.
    pub fn data(&mut self, address: u64, now: Time, start: Time) -> Time {
        let line = address >> self.line_bits;
        if let Some(arrival) = self.data.access(line, now) {
            return arrival;
        }
        let delay = self.bring(line, now);
        let region = line >> (REGION_BITS - self.line_bits);
        let last = std::mem::replace(&mut self.streams[region as usize % STREAMS], line);
        let mut arrival = start + delay.latency;
        if last.abs_diff(line) == 1 {
            self.prefetched = now.max(self.prefetched + delay.stream);
            arrival = arrival.min(self.prefetched);
        }
        self.data.set_arrival(line, arrival);
        arrival
    }

    /// Fetches the code at `address`, if it is in the nearest cache and that is easy to see.
    #[inline(always)]
    pub fn quick_code(&mut self, address: u64, now: Time) -> bool {
        self.code.quick_hit(address >> self.line_bits, now).is_some()
    }

    /// Fetches the code at `address`, and gives the cost unless it is in the nearest cache.
    #[inline(always)]
    pub fn fetch(&mut self, address: u64, now: Time) -> Option<Delay> {
        if self.quick_code(address, now) { None } else { self.fetch_slowly(address >> self.line_bits, now) }
    }

    #[cold]
    fn fetch_slowly(&mut self, line: u64, now: Time) -> Option<Delay> {
        if self.code.access(line, now).is_some() {
            return None;
        }
        if let Some(cache) = &mut self.undecoded
            && cache.access(line, now).is_some()
        {
            return Some(cache.delay);
        }
        Some(self.bring(line, now))
    }

    /// Finds a line that the first level lacks, and leaves it in every cache on the way.
    fn bring(&mut self, line: u64, now: Time) -> Delay {
        self.outer
            .iter_mut()
            .find_map(|cache| {
                cache.quick_hit(line, now).or_else(|| cache.access(line, now)).map(|_| cache.delay)
            })
            .unwrap_or(self.memory)
    }
}
