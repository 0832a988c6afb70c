//! The functions that do a step and go on to the next.
//!
//! Those that take an [`Action`] are copied for each kind of it, so that the compiler drops all that the kind does
//! not need. They handle only the common case. The rare ones are calls in tail position too, so that the common ones
//! need not save any registers.

use super::{Clock, Direct, Fixed, Onward, Run, Step};
use crate::exit::Field;
use crate::layout::{RESOLVED, RETIREMENT, VALUES};
use crate::meaning::{Action, STAYS, Way};
use crate::op::{Kind, Registers};
use crate::state::{Escape, Flow, State};
use crate::word::Number;

#[cold]
pub(super) fn mismatch() -> ! {
    unreachable!("each step has the handler of its kind, and a trace ends with an exit")
}

/// The state, and the time at which `action` is dispatched.
#[inline(always)]
fn begin<'a, 'r>(
    run: &'a mut Run<'r>,
    fixed: &'a mut Fixed,
    clock: Clock,
    action: &Action,
) -> (Direct<'a, 'r>, Number) {
    (Direct { run, fixed, retirement: clock.retirement }, Number(clock.dispatch) + u64::from(action.dispatch))
}

/// Goes on with the step after the first.
#[inline(always)]
fn proceed(s: Direct, steps: &[Step], now: Number) -> Onward {
    let [_, rest @ ..] = steps else { mismatch() };
    let [next, ..] = rest else { mismatch() };
    (next.handler)(s.run, s.fixed, rest, Clock { dispatch: now.0, retirement: s.retirement })
}

/// The same, unless the first has ended the trace.
#[inline(always)]
fn follow(mut s: Direct, steps: &[Step], now: Number, flow: Flow<Direct, ()>) -> Onward {
    let Err(escape) = flow else { return proceed(s, steps, now) };
    s.set(RETIREMENT, Number(s.retirement));
    if let Escape::Leave { to, now } = escape { Onward { to: to.0, now: now.0 } } else { Onward::STOP }
}

#[inline(always)]
pub(super) fn compute(
    run: &mut Run,
    fixed: &mut Fixed,
    steps: &[Step],
    clock: Clock,
    action: Action,
) -> Onward {
    let (mut s, now) = begin(run, fixed, clock, &action);
    action.compute(&mut s, now);
    proceed(s, steps, now)
}

#[inline(always)]
pub(super) fn flags(
    run: &mut Run,
    fixed: &mut Fixed,
    steps: &[Step],
    clock: Clock,
    action: Action,
) -> Onward {
    let (mut s, now) = begin(run, fixed, clock, &action);
    action.set_flags(&mut s, now);
    proceed(s, steps, now)
}

#[inline(always)]
pub(super) fn load(run: &mut Run, fixed: &mut Fixed, steps: &[Step], clock: Clock, action: Action) -> Onward {
    let (model, (mut s, now)) = (run.model, begin(run, fixed, clock, &action));
    if action.is_quick(&mut s, model).0 == 0 {
        return any(run, fixed, steps, clock);
    }
    let flow = action.load(&mut s, model, now);
    follow(s, steps, now, flow)
}

#[inline(always)]
pub(super) fn store(
    run: &mut Run,
    fixed: &mut Fixed,
    steps: &[Step],
    clock: Clock,
    action: Action,
) -> Onward {
    let (model, (mut s, now)) = (run.model, begin(run, fixed, clock, &action));
    if action.is_quick(&mut s, model).0 == 0 {
        return any(run, fixed, steps, clock);
    }
    let flow = action.store(&mut s, model, now);
    follow(s, steps, now, flow)
}

#[inline(always)]
pub(super) fn fetch(
    run: &mut Run,
    fixed: &mut Fixed,
    steps: &[Step],
    clock: Clock,
    action: Action,
) -> Onward {
    let (model, (mut s, now)) = (run.model, begin(run, fixed, clock, &action));
    if model.caches.has_code(&mut s, Number(action.constant)).0 == 0 {
        return any(run, fixed, steps, clock);
    }
    let now = model.fetch(&mut s, Number(action.constant), now).unwrap_or(now);
    proceed(s, steps, now)
}

#[inline(always)]
pub(super) fn stall(
    run: &mut Run,
    fixed: &mut Fixed,
    steps: &[Step],
    clock: Clock,
    action: Action,
) -> Onward {
    let (mut s, now) = begin(run, fixed, clock, &action);
    let now = action.stall(&mut s, now);
    proceed(s, steps, now)
}

#[inline(always)]
pub(super) fn branch(
    run: &mut Run,
    fixed: &mut Fixed,
    steps: &[Step],
    clock: Clock,
    action: Action,
) -> Onward {
    let (mut s, now) = begin(run, fixed, clock, &action);
    let (is_taken, resolved) = action.test(&mut s, now);
    if is_taken.0 == 0 && action.is_never_taken(&mut s).0 != 0 {
        return proceed(s, steps, now);
    }
    s.set(RESOLVED, resolved);
    let clock = Clock { dispatch: now.0, retirement: s.retirement };
    if is_taken.0 == 0 {
        pass::<false>(run, fixed, steps, clock)
    } else {
        pass::<true>(run, fixed, steps, clock)
    }
}

/// The second half of a conditional branch.
#[inline(never)]
fn pass<const IS_TAKEN: bool>(run: &mut Run, fixed: &mut Fixed, steps: &[Step], clock: Clock) -> Onward {
    let (way, field) = if IS_TAKEN { (Way::Taken, Field::Target) } else { (Way::NotTaken, Field::Next) };
    let (model, exit, now) = (run.model, steps[0].action.exit(), Number(clock.dispatch));
    let to = Number(run.exits[exit].get(field));
    let mut s = Direct { run, fixed, retirement: clock.retirement };
    let flow = model.pass(&mut s, way, [Number(exit as u64), to, now]).and_then(|now| {
        if !IS_TAKEN && now.0 == STAYS {
            return Ok(());
        }
        s.run.exits[exit].departures += 1;
        Err(Escape::Leave { to, now })
    });
    follow(s, steps, now, flow)
}

#[inline(always)]
pub(super) fn leave(
    run: &mut Run,
    fixed: &mut Fixed,
    steps: &[Step],
    clock: Clock,
    action: Action,
) -> Onward {
    let (model, target) = (run.model, Number(run.exits[action.exit()].get(Field::Target)));
    let (mut s, now) = begin(run, fixed, clock, &action);
    let flow = action.leave(&mut s, model, (Number(action.exit() as u64), target), now);
    follow(s, steps, now, flow)
}

pub(super) fn watch(run: &mut Run, fixed: &mut Fixed, steps: &[Step], clock: Clock) -> Onward {
    if let Some(profile) = run.profile {
        profile.begin(steps[0].action.constant as usize, clock.retirement);
    }
    proceed(Direct { run, fixed, retirement: clock.retirement }, steps, Number(clock.dispatch))
}

/// Does a step of a rare kind, or the rare case of a common one.
#[inline(never)]
pub(super) fn any(run: &mut Run, fixed: &mut Fixed, steps: &[Step], clock: Clock) -> Onward {
    let (model, action) = (run.model, &steps[0].action);
    let (mut s, mut now) = begin(run, fixed, clock, action);
    let mut flow = Ok(());
    match action.kind {
        Kind::Load { .. } => flow = action.load(&mut s, model, now),
        Kind::Store { .. } => flow = action.store(&mut s, model, now),
        Kind::LoadVector { .. } => {
            let wanted = s.value(action.c).0;
            flow = action.load_vector(&mut s, model, now, wanted);
        }
        Kind::Fetch => now = model.fetch(&mut s, Number(action.constant), now).unwrap_or(now),
        Kind::Count => action.count(&mut s),
        Kind::Custom => {
            let registers = &mut Registers(s.fixed[VALUES..].as_chunks_mut().0);
            let result = s.run.customs[action.constant as usize](registers);
            action.conclude(&mut s, Number(result), now);
        }
        _ => action.apply(&mut s, now),
    }
    follow(s, steps, now, flow)
}
