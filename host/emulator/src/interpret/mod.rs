//! Interprets traces.
//!
//! Each micro-operation becomes a [`Step`], which names a function made for its kind and its operands. That
//! function ends by calling the next step's, which an optimising compiler turns into a jump. Without one the
//! stack still grows no deeper than a trace is long, because the step that leaves a trace returns to [`run`].

mod choose;
mod direct;
mod handlers;

use direct::Direct;

use crate::code::{Code, Custom, Entries};
use crate::exit::{Exit, Field};
use crate::layout::{DISPATCH, NEXT, RETIREMENT, STOP, WAYS};
use crate::meaning::Action;
use crate::op::Op;
use crate::profile::Profile;
use crate::state::State;
use crate::timing::{Model, Predictor, Time};
use crate::word::Number;

/// The places of [`crate::layout`] whose sizes are known, so that most accesses need no check.
type Fixed = [u8; WAYS];

/// Does the first of the steps and goes on with the rest. Its arguments just fit in a host's registers.
type Handler = fn(&mut Run, &mut Fixed, &[Step], Clock) -> Onward;

/// An action, and the function that does it.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    handler: Handler,
    pub action: Action,
}

impl From<Op> for Step {
    fn from(op: Op) -> Step {
        let action = Action::from(op);
        Step { handler: choose::handler(&action), action }
    }
}

/// The two times that every operation moves.
#[derive(Clone, Copy)]
struct Clock {
    dispatch: Time,
    retirement: Time,
}

/// Where a trace leads, and when its last operation was dispatched.
struct Onward {
    to: u64,
    now: Time,
}

impl Onward {
    /// Running ends. No code lies at address 0.
    const STOP: Onward = Onward { to: 0, now: 0 };
}

/// All else that steps need.
struct Run<'r> {
    model: &'r Model,
    ways: &'r mut [u8],
    space: &'r mut [u8],
    exits: &'r mut [Exit],
    customs: &'r [Custom],
    profile: &'r mut Option<Profile>,
}

impl<'r> Run<'r> {
    fn new(
        model: &'r Model,
        bytes: &'r mut [u8],
        code: &'r mut Code,
    ) -> (Run<'r>, &'r mut Fixed, Traces<'r>) {
        let Code { steps, exits, customs, entries, profile } = code;
        let (fixed, rest) = bytes.split_first_chunk_mut().expect("the state starts with its fixed places");
        let (ways, space) = rest.split_at_mut(model.space_start() as usize - WAYS);
        (Run { model, ways, space, exits, customs, profile }, fixed, (steps, entries))
    }
}

type Traces<'r> = (&'r [Step], &'r mut Entries);

/// Fetches the code at [`NEXT`]. A trace does that for the one after it, unless it stops.
pub(crate) fn fetch_next(model: &Model, bytes: &mut [u8], code: &mut Code) {
    let (mut run, fixed, _) = Run::new(model, bytes, code);
    let s = &mut Direct { run: &mut run, fixed, retirement: 0 };
    let (next, now) = (s.get(NEXT), s.get(DISPATCH));
    let now = model.fetch(s, next, now).unwrap_or(now);
    s.set(DISPATCH, now);
}

/// Runs on from [`NEXT`] in the machine whose state is `bytes`. It ends at a stop, at code that has not been
/// decoded or that has been translated, or after `patience` traces, which it counts down.
pub(crate) fn run(model: &Model, bytes: &mut [u8], code: &mut Code, patience: &mut u64) {
    let (mut run, fixed, (steps, entries)) = Run::new(model, bytes, code);
    let s = &mut Direct { run: &mut run, fixed, retirement: 0 };
    let mut next = Onward { to: s.get(NEXT).0, now: s.get(DISPATCH).0 };
    while let Some(entry) = entries.find(next.to).filter(|entry| entry.label.is_none() && *patience > 0) {
        (entry.runs, *patience) = (entry.runs + 1, *patience - 1);
        let (trace, clock) =
            (&steps[entry.step..], Clock { dispatch: next.now, retirement: s.get(RETIREMENT).0 });
        next = (trace[0].handler)(s.run, s.fixed, trace, clock);
    }
    if s.get(STOP).0 == 0 {
        s.set(NEXT, Number(next.to));
        s.set(DISPATCH, Number(next.now));
    }
}

/// For each exit, whether its branch has never been taken.
pub(crate) fn guards(model: &Model, bytes: &mut [u8], code: &mut Code) -> Vec<bool> {
    let (mut run, fixed, _) = Run::new(model, bytes, code);
    let s = &mut Direct { run: &mut run, fixed, retirement: 0 };
    let exits = 0..s.run.exits.len();
    let is_guard = |exit: usize| {
        let site = s.exit(Number(exit as u64), Field::Site);
        Predictor::is_sure_of(s, site, Number(0)).0 != 0
    };
    exits.map(is_guard).collect()
}
