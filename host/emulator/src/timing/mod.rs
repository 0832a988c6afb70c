//! The timing model, the same for every CPU.
//!
//! It does not step from cycle to cycle. It visits operations in program order and works out when each is
//! dispatched and when its result is ready, from times that earlier ones have left behind.
//!
//! The types here hold a CPU's numbers, and their methods are the rules. What changes lies in a [`crate::state::State`].

mod cache;
mod forwarding;
mod hierarchy;
mod pipeline;
mod predictor;

pub(crate) use forwarding::{FLOAT, Forwarding, Shape};
pub(crate) use hierarchy::Hierarchy;
pub(crate) use pipeline::{DEMAND_WORDS, Demand, Pipeline, batch_slots};
pub(crate) use predictor::{FORESEEN, MOST_ENTRIES, Predictor, site_key};

use inlab_guest_ir::ir::PAGE_BYTES;

use crate::cpu::Cpu;
use crate::decode::stack_pointer;
use crate::layout::WAYS;
use crate::op::Reg;
use crate::word::Word;

/// A moment or a duration, in ticks.
pub(crate) type Time = u64;

/// The ticks in a cycle. Every width up to 8 divides it.
pub(crate) const CYCLE: Time = 840;

/// The ticks in so many cycles.
pub(crate) fn ticks(cycles: f64) -> Time {
    (cycles * CYCLE as f64).round() as Time
}

/// The model of one CPU.
pub(crate) struct Model {
    pub pipeline: Pipeline,
    pub forwarding: Forwarding,
    pub caches: Hierarchy,
    pub predictor: Predictor,
    pub stack_pointer: Reg,
}

impl Model {
    pub fn new(cpu: &Cpu) -> Model {
        Model {
            pipeline: Pipeline::new(cpu),
            forwarding: Forwarding::new(&cpu.forwarding),
            caches: Hierarchy::new(&cpu.caches),
            predictor: Predictor::new(&cpu.prediction),
            stack_pointer: stack_pointer(cpu),
        }
    }

    /// Where the program's address space starts among the bytes of the state.
    pub fn space_start(&self) -> u64 {
        (WAYS as u64 + self.caches.way_bytes()).next_multiple_of(PAGE_BYTES.into())
    }
}

/// What a line costs that the nearest cache lacks: the two times of a [`crate::cpu::Delay`] in one word.
#[derive(Clone, Copy)]
pub(crate) struct Delay(u64);

impl Delay {
    fn new(latency: f64, stream: f64) -> Delay {
        Delay(ticks(latency) << 32 | ticks(stream))
    }

    fn word<W: Word>(self) -> W {
        self.0.into()
    }

    /// The `latency` and the `stream` in such a word.
    #[inline(always)]
    fn parts<W: Word>(word: W) -> (W, W) {
        (word >> 32, word.unsigned(32))
    }
}
