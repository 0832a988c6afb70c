//! The steps that compute, load and store.
//!
//! `USES_B` is false where `b` is the zero register, and `MERGES` where no bits of `c` are kept. Leaving out that
//! work changes no result.

use super::{Core, Step, Stop, dispatch, proceed};
use crate::code::Link;
use crate::emulator::Halt;
use crate::op::FLAGS;
use crate::timing::{Clock, Shape, Time};

/// The operation's `A` and `B`, and the time at which it has them.
#[inline(always)]
pub(super) fn operands<const USES_B: bool>(core: &Core, step: &Step, now: Time) -> (u64, u64, Time) {
    if USES_B {
        (
            core.value(step.a),
            core.value(step.b).wrapping_add(step.constant),
            core.start(now, [step.a, step.b]),
        )
    } else {
        (core.value(step.a), step.constant, core.start(now, [step.a]))
    }
}

/// `A + (b << scale) + constant`, and the time at which it is known.
#[inline(always)]
fn address<const USES_B: bool>(core: &Core, step: &Step, now: Time) -> (u64, Time) {
    let (base, _, start) = operands::<USES_B>(core, step, now);
    let index = if USES_B { core.value(step.b) << step.shift } else { 0 };
    (base.wrapping_add(index).wrapping_add(step.constant), start)
}

#[inline(always)]
fn write<const MERGES: bool>(core: &mut Core, step: &Step, result: u64) {
    let rest = if MERGES { core.value(step.c) } else { 0 };
    core.values[usize::from(step.d)] = rest ^ (rest ^ result) & step.mask;
}

/// Notes that the first step's result is ready at `ready`, and goes on.
#[inline(always)]
fn finish(core: &mut Core, steps: &[Step], mut clock: Clock, d: u8, ready: Time) -> Link {
    core.pipeline.ready[usize::from(d)] = ready;
    clock.retire = clock.retire.max(ready);
    proceed(core, steps, clock)
}

#[inline(always)]
fn deliver<const MERGES: bool>(
    core: &mut Core,
    steps: &[Step],
    clock: Clock,
    result: u64,
    start: Time,
) -> Link {
    let step = &steps[0];
    write::<MERGES>(core, step, result);
    finish(core, steps, clock, step.d, start + Time::from(step.latency))
}

#[inline(always)]
pub(super) fn compute<const USES_B: bool, const MERGES: bool>(
    core: &mut Core,
    steps: &[Step],
    mut clock: Clock,
    function: impl FnOnce(u64, u64, &Step) -> u64,
) -> Link {
    let step = dispatch(steps, &mut clock);
    let (a, b, start) = operands::<USES_B>(core, step, clock.dispatch);
    deliver::<MERGES>(core, steps, clock, function(a, b, step), start)
}

pub(super) fn add_scaled(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    let (sum, start) = address::<true>(core, dispatch(steps, &mut clock), clock.dispatch);
    deliver::<true>(core, steps, clock, sum, start)
}

pub(super) fn select(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    let step = dispatch(steps, &mut clock);
    let (a, b, start) = operands::<true>(core, step, core.start(clock.dispatch, [FLAGS]));
    let holds = u64::from(step.bits) >> core.value(FLAGS) & 1 != 0;
    deliver::<true>(core, steps, clock, std::hint::select_unpredictable(holds, b, a), start)
}

pub(super) fn custom(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    let step = dispatch(steps, &mut clock);
    let result = core.customs[step.constant as usize](&mut core.values);
    let start = core.start(clock.dispatch, [step.a, step.b, step.c]);
    deliver::<true>(core, steps, clock, result, start)
}

#[inline(always)]
pub(super) fn flags<const USES_B: bool>(
    core: &mut Core,
    steps: &[Step],
    mut clock: Clock,
    outcome: impl FnOnce(u64, u64, &Step) -> u8,
) -> Link {
    let step = dispatch(steps, &mut clock);
    let (a, b, start) = operands::<USES_B>(core, step, clock.dispatch);
    core.values[usize::from(FLAGS)] = step.mask >> (4 * outcome(a, b, step)) & 15;
    finish(core, steps, clock, FLAGS, start + Time::from(step.latency))
}

#[inline(always)]
pub(super) fn load<const USES_B: bool, const MERGES: bool, const N: usize>(
    core: &mut Core,
    steps: &[Step],
    mut clock: Clock,
    convert: impl FnOnce([u8; N]) -> u64,
) -> Link {
    let step = dispatch(steps, &mut clock);
    let (address, start) = address::<USES_B>(core, step, clock.dispatch);
    let Some(&mut bytes) = core.memory.at(address) else { return fault(core, clock, address) };
    write::<MERGES>(core, step, convert(bytes));
    time_load(core, steps, clock, address, start)
}

pub(super) fn load_vector(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    let step = dispatch(steps, &mut clock);
    let (address, start) = address::<true>(core, step, core.start(clock.dispatch, [step.c]));
    let wanted = core.value(step.c);
    match core.memory.masked(address, wanted) {
        Ok(words) => core.values[usize::from(step.d)..][..words.len()].copy_from_slice(&words),
        Err(address) => return fault(core, clock, address),
    }
    if wanted == 0 {
        return finish(core, steps, clock, step.d, start + Time::from(step.latency));
    }
    time_load(core, steps, clock, address, start)
}

#[inline(always)]
fn time_load(core: &mut Core, steps: &[Step], clock: Clock, address: u64, start: Time) -> Link {
    let step = &steps[0];
    if let Some(forwarded) = core.forwarding.quick_load(address, step.bits as Shape)
        && let Some(arrival) = core.caches.quick_data(address, clock.dispatch)
    {
        return finish(
            core,
            steps,
            clock,
            step.d,
            (start + Time::from(step.latency)).max(forwarded).max(arrival),
        );
    }
    core.noted = start;
    load_slowly(core, steps, clock, address)
}

// The rare paths are calls in tail position too, with no more arguments than a host has registers for, so that
// the common ones need not save any.

#[cold]
#[inline(never)]
fn load_slowly(core: &mut Core, steps: &[Step], clock: Clock, address: u64) -> Link {
    let (step, start, caches) = (&steps[0], core.noted, &mut core.caches);
    let arrival = caches
        .quick_data(address, clock.dispatch)
        .unwrap_or_else(|| caches.data(address, clock.dispatch, start));
    let forwarded = core.forwarding.load(address, step.bits as Shape, clock);
    finish(core, steps, clock, step.d, (start + Time::from(step.latency)).max(forwarded).max(arrival))
}

#[inline(always)]
pub(super) fn store<const USES_B: bool, const N: usize>(
    core: &mut Core,
    steps: &[Step],
    mut clock: Clock,
    convert: impl FnOnce(u64) -> [u8; N],
) -> Link {
    let step = dispatch(steps, &mut clock);
    let (address, start) = address::<USES_B>(core, step, core.start(clock.dispatch, [step.c]));
    let value = core.value(step.c).wrapping_add(step.mask);
    let Some(bytes) = core.memory.at(address) else { return fault(core, clock, address) };
    *bytes = convert(value);
    clock.retire = clock.retire.max(start);
    core.forwarding.store(address, step.bits as Shape, start + Time::from(step.latency));
    match core.caches.quick_data(address, clock.dispatch) {
        Some(_) => proceed(core, steps, clock),
        None => store_slowly(core, steps, clock, address),
    }
}

/// Nothing waits for the line of a store.
#[cold]
#[inline(never)]
fn store_slowly(core: &mut Core, steps: &[Step], clock: Clock, address: u64) -> Link {
    core.caches.data(address, clock.dispatch, clock.dispatch);
    proceed(core, steps, clock)
}

#[cold]
#[inline(never)]
fn fault(core: &mut Core, clock: Clock, address: u64) -> Link {
    core.clock = clock;
    core.settle();
    core.stop = Some(Stop::Halt(Halt::Fault(address)));
    Link::to(0)
}
