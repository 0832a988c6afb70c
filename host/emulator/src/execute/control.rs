//! The steps that leave a trace, and those that only look after time.

use super::data::operands;
use super::{Core, Step, Stop, dispatch, proceed};
use crate::code::Link;
use crate::emulator::Halt;
use crate::timing::{Clock, Time};

impl Core {
    /// Notes when a branch that starts at `start` finishes.
    #[inline(always)]
    fn resolve(&mut self, step: &Step, clock: &mut Clock, start: Time) {
        self.noted = start + Time::from(step.latency);
        clock.retire = clock.retire.max(self.noted);
    }

    /// Leaves the trace at `step`, and gives its exit's target or else the next instruction.
    #[inline(always)]
    fn depart(&mut self, step: &Step, clock: Clock, to_target: bool) -> Link {
        self.clock = clock;
        let exit = &mut self.exits[step.exit()];
        self.pipeline.add(&exit.demand);
        self.starts.follow(if to_target { &mut exit.target } else { &mut exit.next })
    }

    /// Goes on to `link`, at once if the way there was foreseen.
    #[inline(always)]
    fn arrive(&mut self, link: Link, foreseen: bool) -> Link {
        if foreseen && !self.pipeline.is_due() { link } else { self.arrive_slowly(link, foreseen) }
    }

    #[inline(never)]
    fn arrive_slowly(&mut self, link: Link, foreseen: bool) -> Link {
        self.settle();
        if !foreseen {
            self.predictor.misses += 1;
            self.pipeline.redirect(&mut self.clock, self.noted);
        }
        if self.instructions <= self.limit {
            return link;
        }
        self.stop = Some(Stop::Halt(Halt::Limit));
        Link::to(link.address)
    }

    /// Accounts for the traces since the last time.
    #[inline(always)]
    pub(super) fn settle(&mut self) {
        let before = self.clock.retire;
        self.instructions += self.pipeline.settle(&mut self.clock);
        if let Some(profile) = &mut self.profile {
            profile.settle(before, self.clock.retire);
        }
    }
}

#[inline(always)]
pub(super) fn branch<const USES_B: bool>(
    core: &mut Core,
    steps: &[Step],
    mut clock: Clock,
    is_taken: impl FnOnce(u64, u64, &Step) -> bool,
) -> Link {
    let step = dispatch(steps, &mut clock);
    let (a, b, start) = operands::<USES_B>(core, step, clock.dispatch);
    core.resolve(step, &mut clock, start);
    if is_taken(a, b, step) {
        take(core, step, clock)
    } else if core.predictor.is_sure_of(step.site(), 0) {
        proceed(core, steps, clock)
    } else {
        fall_through(core, steps, clock)
    }
}

#[inline(never)]
fn take(core: &mut Core, step: &Step, clock: Clock) -> Link {
    let foreseen = core.predictor.foresees(step.site(), 1);
    let link = core.depart(step, clock, true);
    core.predictor.taken(step.site(), link.address);
    core.arrive(link, foreseen)
}

#[inline(never)]
fn fall_through(core: &mut Core, steps: &[Step], clock: Clock) -> Link {
    if core.predictor.foresees(steps[0].site(), 0) {
        return proceed(core, steps, clock);
    }
    let link = core.depart(&steps[0], clock, false);
    core.arrive(link, false)
}

/// Dispatches the last step of a trace.
#[inline(always)]
fn last<'a>(steps: &'a [Step], clock: &mut Clock) -> &'a Step {
    clock.dispatch += Time::from(steps[0].dispatch);
    &steps[0]
}

pub(super) fn jump<const CALLS: bool>(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    let step = last(steps, &mut clock);
    if CALLS {
        core.predictor.called(step.constant);
    }
    let link = core.depart(step, clock, true);
    core.predictor.taken(step.site(), link.address);
    core.arrive(link, true)
}

pub(super) fn jump_indirectly<const CALLS: bool, const RETURNS: bool>(
    core: &mut Core,
    steps: &[Step],
    mut clock: Clock,
) -> Link {
    let step = last(steps, &mut clock);
    let (target, _, start) = operands::<false>(core, step, clock.dispatch);
    core.resolve(step, &mut clock, start);
    core.clock = clock;
    core.pipeline.add(&core.exits[step.exit()].demand);
    if CALLS {
        core.predictor.called(step.constant);
    }
    let foreseen = match RETURNS {
        true => core.predictor.foresees_return(step.site(), target),
        false => core.predictor.foresees_target(step.site(), target),
    };
    core.predictor.taken(step.site(), target);
    let link = core.starts.find(target);
    core.arrive(link, foreseen)
}

pub(super) fn go_on(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    let link = core.depart(last(steps, &mut clock), clock, false);
    core.arrive(link, true)
}

/// A system call waits for everything before it. What the machine then does takes no time.
pub(super) fn system(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    let link = core.depart(last(steps, &mut clock), clock, false);
    core.stop = Some(Stop::System);
    let link = core.arrive_slowly(Link::to(link.address), true);
    core.pipeline.drain(&mut core.clock);
    link
}

pub(super) fn fetch(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    let address = dispatch(steps, &mut clock).constant;
    if core.caches.quick_code(address, clock.dispatch) {
        return proceed(core, steps, clock);
    }
    fetch_slowly(core, steps, clock)
}

#[cold]
#[inline(never)]
fn fetch_slowly(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    if let Some(delay) = core.caches.fetch(steps[0].constant, clock.dispatch) {
        core.pipeline.wait_for_code(&mut clock, delay);
    }
    proceed(core, steps, clock)
}

/// Comes before each operation of an in-order CPU, and holds up dispatch until the operands are ready.
pub(super) fn stall(core: &mut Core, steps: &[Step], mut clock: Clock) -> Link {
    let step = dispatch(steps, &mut clock);
    clock.dispatch = core.start(clock.dispatch, [step.a, step.b, step.c]);
    proceed(core, steps, clock)
}

/// Comes before each operation while cycles are collected by address.
pub(super) fn watch(core: &mut Core, steps: &[Step], clock: Clock) -> Link {
    if let Some(profile) = &mut core.profile {
        profile.begin(steps[0].constant as usize, clock.retire);
    }
    proceed(core, steps, clock)
}
