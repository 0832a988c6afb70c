//! The caches together, with a stream prefetcher for data and forwarding from stores to loads.

use super::cache::Cache;
use super::{Time, later};
use crate::cpu::{Caches, Delay};

/// How many recent stores a load can depend on.
const STORES: usize = 1024;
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
    /// The address of a store, and the bits of the time from which a load can give its value.
    stores: [(u64, u64); STORES],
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
            memory: caches.memory,
            stores: [(0, 0); STORES],
            streams: [0; STREAMS],
            prefetched: 0.0,
        }
    }

    pub fn instruction_misses(&self) -> u64 {
        self.undecoded.as_ref().unwrap_or(&self.code).misses
    }

    pub fn data_misses(&self) -> u64 {
        self.data.misses
    }

    /// The earliest time at which a load that is dispatched `now` and starts at `start` can have its value.
    #[inline(always)]
    pub fn load(&mut self, address: u64, now: Time, start: Time) -> Time {
        let (stored_at, stored) = self.stores[Self::store_slot(address)];
        let stored = Time::from_bits(std::hint::select_unpredictable(stored_at == address, stored, 0));
        later(stored, self.touch(address, now, start))
    }

    /// Notes a store whose value can be loaded from the time `visible` on. Nothing waits for its line.
    #[inline(always)]
    pub fn store(&mut self, address: u64, now: Time, visible: Time) {
        self.stores[Self::store_slot(address)] = (address, visible.to_bits());
        self.touch(address, now, now);
    }

    /// What fetching the code at `address` costs, unless it is in the nearest cache.
    #[inline(always)]
    pub fn fetch(&mut self, address: u64, now: Time) -> Option<Delay> {
        let line = address >> self.line_bits;
        if self.code.quick_hit(line, now).is_some() { None } else { self.fetch_slowly(line, now) }
    }

    #[inline(always)]
    fn store_slot(address: u64) -> usize {
        (address ^ address >> 10) as usize % STORES
    }

    #[inline(always)]
    fn touch(&mut self, address: u64, now: Time, start: Time) -> Time {
        let line = address >> self.line_bits;
        match self.data.quick_hit(line, now) {
            Some(arrival) => arrival,
            None => self.touch_slowly(line, now, start),
        }
    }

    #[cold]
    fn touch_slowly(&mut self, line: u64, now: Time, start: Time) -> Time {
        if let Some(arrival) = self.data.access(line, now) {
            return arrival;
        }
        let delay = self.bring(line, now);
        let region = line >> (REGION_BITS - self.line_bits);
        let last = std::mem::replace(&mut self.streams[region as usize % STREAMS], line);
        let mut arrival = start + delay.latency;
        if last.abs_diff(line) == 1 {
            self.prefetched = later(self.prefetched + delay.stream, now);
            arrival = arrival.min(self.prefetched);
        }
        self.data.set_arrival(line, arrival);
        arrival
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
            .find_map(|cache| cache.access(line, now).map(|_| cache.delay))
            .unwrap_or(self.memory)
    }
}
