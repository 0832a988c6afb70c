//! Fetching, dispatch, the out-of-order window and the execution units.
//!
//! Dependencies are followed operation by operation. Everything else is settled in batches of a few traces,
//! from sums that were made when the traces were decoded.
//!
//! `now` is always the time at which the latest operation was dispatched. A rule that moves it gives the new one.

use super::{Delay, Time, ticks};
use crate::cpu::{Class, Cpu, UNIT_KINDS};
use crate::exit::Field;
use crate::layout::{BATCH, BATCH_START, BUSY, FETCHED, INSTRUCTIONS, RESOLVED, RESTART, RETIRED, SLOTS};
use crate::state::{Flow, Odds, State};
use crate::word::Word;

/// A trace ends once it has this many dispatch slots, and so does a batch. The window is looked at only between
/// batches, so several must fit in it.
pub(crate) fn batch_slots(cpu: &Cpu) -> u32 {
    (cpu.pipeline.window / 4).min(48)
}

/// Retirement is remembered for groups of slots, and the longest batch has about this many of them.
const GROUPS: usize = 8;
/// How many groups are remembered.
const RING: u64 = 256;

/// What a trace asks of the pipeline, from its start to one of its exits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    /// Ticks of work for each kind of unit.
    pub work: [u32; UNIT_KINDS],
    /// How long it takes to fetch.
    pub fetch: u32,
    pub slots: u32,
    pub instructions: u32,
}

/// The words that a packed [`Demand`] takes.
pub(crate) const DEMAND_WORDS: usize = 1 + UNIT_KINDS / 2;

impl Demand {
    /// Its numbers side by side, so that one addition sums several.
    pub fn packed(&self) -> [u64; DEMAND_WORDS] {
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        std::array::from_fn(|word| match word {
            0 => pair(self.slots | self.instructions << 16, self.fetch),
            _ => pair(self.work[2 * word - 2], self.work[2 * word - 1]),
        })
    }
}

pub(crate) struct Pipeline {
    group_bits: u64,
    batch_slots: u64,
    window: u64,
    fetch_ahead: Time,
    mispredict: Time,
    /// The kinds of unit that any operation needs, and those that integer arithmetic does.
    units: [bool; UNIT_KINDS],
    integer_units: [bool; UNIT_KINDS],
}

impl Pipeline {
    pub fn new(cpu: &Cpu) -> Pipeline {
        let group = (2 * u64::from(batch_slots(cpu))).div_ceil(GROUPS as u64).next_power_of_two();
        Pipeline {
            group_bits: group.ilog2().into(),
            batch_slots: batch_slots(cpu).into(),
            // A group retires with its last slot, which is half a group later than the average one.
            window: u64::from(cpu.pipeline.window) + group / 2,
            fetch_ahead: ticks(cpu.fetch.ahead),
            mispredict: ticks(cpu.pipeline.mispredict),
            units: std::array::from_fn(|kind| cpu.costs.iter().any(|cost| cost.work[kind] > 0.0)),
            integer_units: cpu.cost(Class::Alu).work.map(|work| work > 0.0),
        }
    }

    /// Adds a trace that has just been left to the batch, and says whether that has room for more.
    #[inline(always)]
    pub fn add<S: State>(&self, s: &mut S, exit: S::Word) -> S::Word {
        for word in 1..DEMAND_WORDS {
            let work = s.exit(exit, Field::Demand(word));
            s.add(BATCH + 8 * word, work);
        }
        let sums = s.exit(exit, Field::Demand(0)) + s.get(BATCH);
        s.set(BATCH, sums);
        sums.unsigned(48).below(self.batch_slots)
    }

    /// Ends the batch.
    #[inline(always)]
    pub fn settle<S: State>(&self, s: &mut S, now: S::Word) -> Flow<S> {
        let (before, sums) = (s.retirement(), s.get(BATCH));
        s.add(INSTRUCTIONS, sums.unsigned(32) >> 16);
        let fetched = (s.get(FETCHED) + (sums >> 32)).later(now - self.fetch_ahead);
        s.set(FETCHED, fetched);
        let now = now.later(fetched);

        // Units work through their queues at full speed, and nothing retires before they are done.
        let (start, mut done) = (s.get(BATCH_START), now);
        for kind in 0..UNIT_KINDS {
            if self.units[kind] {
                let busy = s.get(BUSY + 8 * kind).later(start) + s.load(4, BATCH + 8 + 4 * kind, 0.into());
                s.set(BUSY + 8 * kind, busy);
                done = done.later(busy);
            }
        }
        (0..DEMAND_WORDS).for_each(|word| s.set(BATCH + 8 * word, 0.into()));
        s.finish_at(done);
        s.note_batch(before);

        // A fixed number of groups is quicker, and the next batch overwrites the excess.
        let (retirement, slots) = (s.retirement(), s.get(SLOTS));
        let offset = |slot: S::Word| ((slot >> self.group_bits & (RING - 1)) + GROUPS as u64) << 3;
        let fill = |s: &mut S, first| {
            (0..GROUPS).for_each(|group| s.store(8, RETIRED + 8 * group, first, retirement))
        };
        let first = offset(slots);
        fill(s, first);
        s.when(first.below(8 * RING).is_zero(), Odds::Rare, |s| {
            fill(s, first - 8 * RING);
            Ok(())
        })?;
        let slots = slots + sums.unsigned(48);
        s.set(SLOTS, slots);
        let now = now.later(s.load(8, RETIRED, offset(slots - self.window)));
        s.set(BATCH_START, now);
        Ok(now)
    }

    /// Waits until everything has retired.
    #[inline(always)]
    pub fn drain<S: State>(&self, s: &mut S) -> S::Word {
        let now = s.retirement();
        s.set(FETCHED, now);
        s.set(BATCH_START, now);
        now
    }

    /// Waits for a line of code with this [`Delay`]. Prediction leads the way, so only the lines just after a
    /// misprediction show their whole latency.
    #[inline(always)]
    pub fn wait_for_code<S: State>(&self, s: &mut S, now: S::Word, delay: S::Word) -> S::Word {
        let (latency, stream) = Delay::parts(delay);
        let fetched = (s.get(FETCHED) + stream).later(s.get(RESTART) + latency);
        s.set(FETCHED, fetched);
        now.later(fetched)
    }

    /// Starts afresh after a mispredicted branch.
    #[inline(always)]
    pub fn redirect<S: State>(&self, s: &mut S, now: S::Word) -> S::Word {
        // Older arithmetic goes first, so the branch also waits for that queue.
        let queues = (0..UNIT_KINDS).filter(|&kind| self.integer_units[kind]);
        let known = s.get(RESOLVED).later(s.get(FETCHED));
        let restart = queues.fold(known, |time, kind| time.later(s.get(BUSY + 8 * kind))) + self.mispredict;
        let now = now.later(restart);
        s.set(RESTART, restart);
        s.set(FETCHED, restart);
        s.set(BATCH_START, now);
        now
    }
}
