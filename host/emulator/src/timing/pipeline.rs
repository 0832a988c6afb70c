//! Fetching, dispatch, the out-of-order window and the execution units.
//!
//! Dependencies are followed operation by operation. Everything else is settled once per trace, from sums that
//! were made when the trace was decoded.

use super::{Time, later};
use crate::cpu::{Class, Cpu, Delay, UNIT_KINDS};

/// The most dispatch slots in a trace, give or take its last instruction.
pub(crate) const LONGEST_TRACE: u32 = 32;
/// Retirement is remembered for groups of this many slots.
const GROUP: u64 = 8;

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
    /// Cycles of work for each kind of unit.
    pub work: [f64; UNIT_KINDS],
    /// Cycles of fetching.
    pub fetch: f64,
    pub slots: u32,
}

pub(crate) struct Pipeline {
    /// When each register's latest value is ready.
    pub ready: [Time; 256],
    /// When each kind of unit has done all the work given to it.
    busy: [Time; UNIT_KINDS],
    /// When each of the latest groups of slots retired.
    retired: [Time; 256],
    slots: u64,
    trace_start: Time,
    fetched: Time,
    /// When fetching last started afresh, after a misprediction.
    restart: Time,
    window: u64,
    fetch_ahead: f64,
    mispredict: f64,
    /// The kinds of unit that integer arithmetic needs.
    integer_units: [bool; UNIT_KINDS],
}

impl Pipeline {
    pub fn new(cpu: &Cpu) -> Pipeline {
        Pipeline {
            ready: [0.0; 256],
            busy: [0.0; UNIT_KINDS],
            retired: [0.0; 256],
            slots: 0,
            trace_start: 0.0,
            fetched: 0.0,
            restart: 0.0,
            // A group retires with its last slot, which is half a group later than the average one.
            window: u64::from(cpu.pipeline.window) + GROUP / 2,
            fetch_ahead: cpu.fetch.ahead,
            mispredict: cpu.pipeline.mispredict,
            integer_units: cpu.cost(Class::Alu).work.map(|work| work > 0.0),
        }
    }

    /// Notes that a trace begins.
    #[inline(always)]
    pub fn enter(&mut self, clock: &Clock) {
        self.trace_start = clock.dispatch;
    }

    /// Accounts for the trace that has just been left.
    #[inline(always)]
    pub fn leave(&mut self, clock: &mut Clock, demand: &Demand) {
        // Units work through their queues at full speed, and nothing retires before they are done.
        for (busy, work) in self.busy.iter_mut().zip(demand.work) {
            *busy = later(*busy, self.trace_start) + work;
        }
        let [a, b, c, d, e, f, g, h] = self.busy;
        let done = later(later(later(a, c), later(e, g)), later(later(b, d), later(f, h)));
        clock.retire = later(clock.retire, done);

        // Filling in as many groups as the longest trace has saves a loop. The next trace overwrites the excess.
        let first = self.slots / GROUP;
        for group in 0..=u64::from(LONGEST_TRACE) / GROUP {
            self.retired[usize::from((first + group) as u8)] = clock.retire;
        }
        self.slots += u64::from(demand.slots);
        let room = self.retired[usize::from((self.slots.wrapping_sub(self.window) / GROUP) as u8)];

        self.fetched = later(self.fetched + demand.fetch, clock.dispatch - self.fetch_ahead);
        clock.dispatch = later(clock.dispatch, later(room, self.fetched));
    }

    /// Waits for a line of code. Prediction leads the way, so only the lines just after a misprediction show
    /// their whole latency.
    #[inline(always)]
    pub fn wait_for_code(&mut self, clock: &mut Clock, delay: Delay) {
        self.fetched = later(self.fetched + delay.stream, self.restart + delay.latency);
        clock.dispatch = later(clock.dispatch, self.fetched);
    }

    /// Starts afresh after a mispredicted branch whose operands let it finish at `resolved`.
    #[inline(always)]
    pub fn redirect(&mut self, clock: &mut Clock, resolved: Time) {
        // Older arithmetic goes first, so the branch also waits for that queue.
        let queues = self.busy.iter().zip(self.integer_units).filter(|unit| unit.1);
        self.restart = queues.fold(resolved, |time, (&busy, _)| later(time, busy)) + self.mispredict;
        self.fetched = self.restart;
        clock.dispatch = later(clock.dispatch, self.restart);
    }
}
