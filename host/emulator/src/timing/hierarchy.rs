//! The caches together, with a stream prefetcher for data.

use super::Delay;
use super::cache::{ARRIVAL, Cache, Hint};
use crate::cpu::Caches;
use crate::layout::{PREFETCHED, STREAM_COUNT, STREAMS};
use crate::state::{Escape, Flow, Odds, State};
use crate::word::Word;

/// The bits of an address within one of the regions of memory that the prefetcher watches.
const REGION_BITS: u64 = 14;

pub(crate) struct Hierarchy {
    line_bits: u64,
    data: Cache<0>,
    /// The cache that fetching tries first.
    code: Cache<1>,
    /// The instruction cache, if the one above holds decoded instructions.
    undecoded: Option<Cache<2>>,
    l2: Cache<3>,
    l3: Option<Cache<4>>,
    memory: Delay,
}

/// A look at the first-level data cache that has changed nothing yet.
#[derive(Clone, Copy)]
pub(crate) struct Glance<W>(Hint<W>);

impl<W: Word> Glance<W> {
    /// Whether it is plain that the bytes exist and are in the cache.
    #[inline(always)]
    pub fn hits(self) -> W {
        self.0.holds
    }
}

impl Hierarchy {
    /// The place that counts the misses of the data cache.
    pub const DATA_MISSES: usize = Cache::<0>::MISSES;

    pub fn new(caches: &Caches) -> Hierarchy {
        let line = caches.line;
        // Only code that is in the instruction cache stays decoded.
        let decoded = caches.decoded.map(|mut decoded| {
            decoded.kib = decoded.kib.min(caches.instruction.kib);
            decoded
        });
        let data = Cache::new(caches.data, line, 0);
        let code = Cache::new(decoded.unwrap_or(caches.instruction), line, data.end);
        let undecoded = decoded.map(|_| Cache::new(caches.instruction, line, code.end));
        let l2 = Cache::new(caches.l2, line, undecoded.as_ref().map_or(code.end, |cache| cache.end));
        let l3 = caches.l3.map(|shape| Cache::new(shape, line, l2.end));
        let memory = Delay::new(caches.memory.latency, caches.memory.stream);
        Hierarchy { line_bits: line.ilog2().into(), data, code, undecoded, l2, l3, memory }
    }

    /// The bytes that the ways of all caches take.
    pub fn way_bytes(&self) -> u64 {
        self.l3.as_ref().map_or(self.l2.end, |cache| cache.end)
    }

    /// The place that counts the misses of the instruction cache.
    pub fn instruction_misses(&self) -> usize {
        if self.undecoded.is_some() { Cache::<2>::MISSES } else { Cache::<1>::MISSES }
    }

    #[inline(always)]
    pub fn glance<S: State>(&self, s: &mut S, address: S::Word, bytes: u8) -> Glance<S::Word> {
        Glance(self.data.hint(s, address, bytes))
    }

    /// Uses the line of a glance that hits, and gives its way.
    #[inline(always)]
    pub fn touch<S: State>(&self, s: &mut S, glance: Glance<S::Word>, now: S::Word) -> S::Word {
        self.data.follow(s, glance.0, now)
    }

    /// When the line in a way of the data cache arrives.
    #[inline(always)]
    pub fn arrival<S: State>(&self, s: &mut S, way: S::Word) -> S::Word {
        s.load(8, ARRIVAL, way)
    }

    /// When the line at `address` arrives, for an access that is dispatched `now` and starts at `start`.
    pub fn data<S: State>(&self, s: &mut S, address: S::Word, now: S::Word, start: S::Word) -> Flow<S> {
        s.call(("data", 0), [address, now, start], |s, [address, now, start]| {
            let glance = self.glance(s, address, 1);
            s.when(glance.hits(), Odds::Unknown, |s| {
                let way = self.touch(s, glance, now);
                Err(Escape::Answer(self.arrival(s, way)))
            })?;
            let (way, was_there) = self.data.search(s, address, now);
            s.when(was_there, Odds::Rare, |s| Err(Escape::Answer(self.arrival(s, way))))?;

            let (latency, stream) = Delay::parts(self.bring(s, address, now)?);
            let (line, region) =
                (address >> self.line_bits, (address >> REGION_BITS & (STREAM_COUNT as u64 - 1)) << 3);
            let last = s.load(8, STREAMS, region);
            s.store(8, STREAMS, region, line);
            let follows = last.equals(line + 1) | line.equals(last + 1);
            let (demanded, before) = (start + latency, s.get(PREFETCHED));
            let prefetched = now.later(before + stream);
            s.set(PREFETCHED, follows.select(prefetched, before));
            let arrival = (follows & prefetched.below(demanded)).select(prefetched, demanded);
            s.store(8, ARRIVAL, way, arrival);
            Ok(arrival)
        })
    }

    /// Whether it is plain that the code at `address` is in the nearest cache.
    #[inline(always)]
    pub fn has_code<S: State>(&self, s: &mut S, address: S::Word) -> S::Word {
        self.code.hint(s, address, 1).holds
    }

    /// Fetches the code at `address`, and ends the routine with the time from which dispatch goes on. Unless the
    /// code is in the nearest cache, that is what `wait` makes of `now` and its [`Delay`].
    #[inline(always)]
    pub fn fetch<S: State>(
        &self,
        s: &mut S,
        address: S::Word,
        now: S::Word,
        wait: impl Fn(&mut S, S::Word, S::Word) -> S::Word,
    ) -> Flow<S> {
        let hint = self.code.hint(s, address, 1);
        s.unless(hint.holds, |s| self.fetch_slowly(s, [address, now], wait))?;
        self.code.follow(s, hint, now);
        Ok(now)
    }

    #[inline(never)]
    fn fetch_slowly<S: State>(
        &self,
        s: &mut S,
        arguments: [S::Word; 2],
        wait: impl Fn(&mut S, S::Word, S::Word) -> S::Word,
    ) -> Flow<S> {
        s.call(("slow fetch", 0), arguments, |s, [address, now]| {
            let (_, was_there) = self.code.search(s, address, now);
            s.when(was_there, Odds::Rare, |_| Err(Escape::Answer(now)))?;
            if let Some(cache) = &self.undecoded {
                try_cache(cache, s, address, now, |s, delay| wait(s, now, delay))?;
            }
            let delay = self.bring(s, address, now)?;
            Ok(wait(s, now, delay))
        })
    }

    /// Finds a line that the first level lacks, leaves it in every cache on the way, and gives its [`Delay`].
    fn bring<S: State>(&self, s: &mut S, address: S::Word, now: S::Word) -> Flow<S> {
        s.call(("bring", 0), [address, now], |s, [address, now]| {
            try_cache(&self.l2, s, address, now, |_, delay| delay)?;
            if let Some(cache) = &self.l3 {
                try_cache(cache, s, address, now, |_, delay| delay)?;
            }
            Ok(self.memory.word())
        })
    }
}

/// Uses a line of `cache`. If it was there, the routine ends with what `answer` makes of the cache's delay.
#[inline(always)]
fn try_cache<S: State, const N: usize>(
    cache: &Cache<N>,
    s: &mut S,
    address: S::Word,
    now: S::Word,
    answer: impl Fn(&mut S, S::Word) -> S::Word,
) -> Flow<S, ()> {
    let hint = cache.hint(s, address, 1);
    s.when(hint.holds, Odds::Unknown, |s| {
        cache.follow(s, hint, now);
        Err(Escape::Answer(answer(s, cache.delay.word())))
    })?;
    let (_, was_there) = cache.search(s, address, now);
    s.when(was_there, Odds::Unknown, |s| Err(Escape::Answer(answer(s, cache.delay.word()))))
}
