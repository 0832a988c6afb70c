//! Fetching, dispatch, the out-of-order window and the execution units.
//!
//! Dependencies are followed operation by operation. Everything else is settled in batches of a few traces,
//! from sums that were made when the traces were decoded.

use super::{Delay, Time, ticks};
use crate::cpu::{Class, Cpu, UNIT_KINDS};

/// A trace ends once it has this many dispatch slots, and so does a batch. The window is looked at only between
/// batches, so several must fit in it.
pub(crate) fn batch_slots(cpu: &Cpu) -> u32 {
    (cpu.pipeline.window / 4).min(48)
}

/// Retirement is remembered for groups of slots, and the longest batch has about this many of them.
const GROUPS: u64 = 8;

/// The two times that every operation moves. They are kept apart so that they can stay in the host's registers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    /// When the latest operation was dispatched.
    pub dispatch: Time,
    /// When everything so far has finished.
    pub retire: Time,
}

/// What a trace asks of the pipeline, from its start to one of its exits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Demand {
    /// Ticks of work for each kind of unit.
    pub work: [i32; UNIT_KINDS],
    /// How long it takes to fetch.
    pub fetch: u32,
    pub slots: u32,
    pub instructions: u32,
}

/// A time as a double, because every host can add and compare several doubles at once. From 2^52 on, doubles
/// are spaced one apart, so their low bits are the time itself.
type Lane = f64;
const LANE_ZERO: u64 = ((1u64 << 52) as f64).to_bits();

#[inline(always)]
fn to_lane(time: Time) -> Lane {
    Lane::from_bits(LANE_ZERO + time)
}

#[inline(always)]
fn from_lane(lane: Lane) -> Time {
    lane.to_bits() - LANE_ZERO
}

/// Unlike `f64::max`, this need not care for NaNs, and is one instruction.
#[inline(always)]
fn later(a: Lane, b: Lane) -> Lane {
    if a > b { a } else { b }
}

pub(crate) struct Pipeline {
    /// When each register's latest value is ready.
    pub ready: [Time; 256],
    /// When each kind of unit has done all the work given to it.
    busy: [Lane; UNIT_KINDS],
    /// When each of the latest groups of slots retired.
    retired: [Time; 256],
    slots: u64,
    group_bits: u32,
    /// What the traces of this batch have asked for, and when it began.
    batch: Demand,
    batch_start: Time,
    batch_slots: u32,
    fetched: Time,
    /// When fetching last started afresh, after a misprediction.
    restart: Time,
    window: u64,
    fetch_ahead: Time,
    mispredict: Time,
    /// The kinds of unit that integer arithmetic needs.
    integer_units: [bool; UNIT_KINDS],
}

impl Pipeline {
    pub fn new(cpu: &Cpu) -> Pipeline {
        let group = (2 * u64::from(batch_slots(cpu))).div_ceil(GROUPS).next_power_of_two();
        Pipeline {
            ready: [0; 256],
            busy: [to_lane(0); UNIT_KINDS],
            retired: [0; 256],
            slots: 0,
            group_bits: group.ilog2(),
            batch: Demand::default(),
            batch_start: 0,
            batch_slots: batch_slots(cpu),
            fetched: 0,
            restart: 0,
            // A group retires with its last slot, which is half a group later than the average one.
            window: u64::from(cpu.pipeline.window) + group / 2,
            fetch_ahead: ticks(cpu.fetch.ahead),
            mispredict: ticks(cpu.pipeline.mispredict),
            integer_units: cpu.cost(Class::Alu).work.map(|work| work > 0.0),
        }
    }

    /// Adds a trace that has just been left to the batch.
    #[inline(always)]
    pub fn add(&mut self, demand: &Demand) {
        let Demand { work, fetch, slots, instructions } = self.batch;
        self.batch = Demand {
            work: std::array::from_fn(|kind| work[kind] + demand.work[kind]),
            fetch: fetch + demand.fetch,
            slots: slots + demand.slots,
            instructions: instructions + demand.instructions,
        };
    }

    /// Whether the batch is full.
    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.batch.slots >= self.batch_slots
    }

    /// Ends the batch, and gives the number of its instructions.
    #[inline(always)]
    pub fn settle(&mut self, clock: &mut Clock) -> u64 {
        let demand = std::mem::take(&mut self.batch);
        self.fetched =
            (self.fetched + Time::from(demand.fetch)).max(clock.dispatch.saturating_sub(self.fetch_ahead));
        clock.dispatch = clock.dispatch.max(self.fetched);

        // Units work through their queues at full speed, and nothing retires before they are done.
        for (busy, work) in self.busy.iter_mut().zip(demand.work) {
            *busy = later(*busy, to_lane(self.batch_start)) + f64::from(work);
        }
        let [a, b, c, d, e, f, g, h] = self.busy;
        let done = later(later(later(a, c), later(e, g)), later(later(b, d), later(f, h)));
        clock.retire = clock.retire.max(clock.dispatch).max(from_lane(done));

        // A loop of fixed length is quicker, and the next batch overwrites the excess.
        let first = (self.slots >> self.group_bits) as u8;
        for group in 0..GROUPS as u8 {
            self.retired[usize::from(first.wrapping_add(group))] = clock.retire;
        }
        self.slots += u64::from(demand.slots);
        let room = self.retired[usize::from((self.slots.wrapping_sub(self.window) >> self.group_bits) as u8)];
        clock.dispatch = clock.dispatch.max(room);
        self.batch_start = clock.dispatch;
        demand.instructions.into()
    }

    /// Waits until everything has retired.
    pub fn drain(&mut self, clock: &mut Clock) {
        (clock.dispatch, self.fetched, self.batch_start) = (clock.retire, clock.retire, clock.retire);
    }

    /// Waits for a line of code. Prediction leads the way, so only the lines just after a misprediction show
    /// their whole latency.
    #[inline(always)]
    pub fn wait_for_code(&mut self, clock: &mut Clock, delay: Delay) {
        self.fetched = (self.fetched + delay.stream).max(self.restart + delay.latency);
        clock.dispatch = clock.dispatch.max(self.fetched);
    }

    /// Starts afresh after a mispredicted branch whose operands let it finish at `resolved`.
    #[inline(always)]
    pub fn redirect(&mut self, clock: &mut Clock, resolved: Time) {
        // Older arithmetic goes first, so the branch also waits for that queue.
        let queues = self.busy.iter().zip(self.integer_units).filter(|unit| unit.1);
        self.restart = queues.fold(resolved.max(self.fetched), |time, (&busy, _)| time.max(from_lane(busy)))
            + self.mispredict;
        self.fetched = self.restart;
        clock.dispatch = clock.dispatch.max(self.restart);
        self.batch_start = clock.dispatch;
    }
}
