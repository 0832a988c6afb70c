//! The timing model, the same for every CPU.
//!
//! It does not step from cycle to cycle. It visits operations in program order and works out when each is
//! dispatched and when its result is ready, from times that earlier ones have left behind.

mod cache;
mod forwarding;
mod hierarchy;
mod pipeline;
mod predictor;

pub(crate) use forwarding::{FLOAT, Forwarding, Shape};
pub(crate) use hierarchy::Hierarchy;
pub(crate) use pipeline::{Clock, Demand, Pipeline, batch_slots};
pub(crate) use predictor::{MOST_ENTRIES, Predictor};

/// A moment or a duration, in ticks.
pub(crate) type Time = u64;

/// The ticks in a cycle. Every width up to 8 divides it.
pub(crate) const CYCLE: Time = 840;

/// The ticks in so many cycles.
pub(crate) fn ticks(cycles: f64) -> Time {
    (cycles * CYCLE as f64).round() as Time
}

/// What a line costs that the nearest cache lacks; see [`crate::cpu::Delay`].
#[derive(Clone, Copy)]
pub(crate) struct Delay {
    latency: Time,
    stream: Time,
}

impl Delay {
    fn new(latency: f64, stream: f64) -> Delay {
        Delay { latency: ticks(latency), stream: ticks(stream) }
    }
}
