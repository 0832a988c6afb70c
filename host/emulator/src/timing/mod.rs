//! The timing model, the same for every CPU.
//!
//! It does not step from cycle to cycle. It visits operations in program order and works out when each is
//! dispatched and when its result is ready, from times that earlier ones have left behind.

mod cache;
mod hierarchy;
mod pipeline;
mod predictor;

pub(crate) use hierarchy::Hierarchy;
pub(crate) use pipeline::{Clock, Demand, LONGEST_TRACE, Pipeline};
pub(crate) use predictor::Predictor;

/// Cycles since the start. Sums of IEEE doubles are the same on every host.
pub(crate) type Time = f64;

/// The later of two times. Unlike `f64::max`, it need not care for NaNs, and is one instruction.
#[inline(always)]
pub(crate) fn later(a: Time, b: Time) -> Time {
    if a > b { a } else { b }
}
