//! What is kept of one run, and how it is held against the unoptimised program.

mod behaviour;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use behaviour::Behaviour;
pub(crate) use behaviour::{Printed, Witness};
use inlab_guest_ir::params::{CompilerKind, FuelModel, Params};
use inlab_runtime::policy::Span;
use inlab_runtime::trace::{Detail, Trace};
use inlab_runtime::{Language, Metrics, Outcome, Run, Source, Status, Streams};
use serde::{Deserialize, Serialize};

use crate::workers;

/// What is kept of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Measurement {
    pub status: Status,
    /// Why it failed, with the end of its standard error.
    pub message: Option<String>,
    pub metrics: Metrics,
    pub spans: BTreeMap<String, Span>,
    /// Whether inlab refused the run or broke, rather than the program.
    pub is_own_error: bool,
    pub self_trained: bool,
    #[serde(flatten)]
    behaviour: Behaviour,
}

impl Measurement {
    /// Does `run`. Whatever goes wrong becomes a status, so that one point never loses a sweep.
    pub fn take(run: &Run) -> Measurement {
        Measurement::take_with(run, |streams| inlab_runtime::trace(run, streams, Detail::Nothing)).0
    }

    /// The same, where `start` does the run and records what the compiler did.
    pub fn take_with(
        run: &Run,
        start: impl FnOnce(Streams) -> Result<(Outcome, Trace)>,
    ) -> (Measurement, Trace) {
        let witness = Witness::default();
        let ended = workers::contain(|| start(witness.streams(&run.params)));
        let failure = match (witness.check_length(), ended) {
            (Err(excess), _) => Measurement::failure(Status::Limit, excess.to_string()),
            (_, Ok((outcome, trace))) => return (Measurement::of(outcome, &witness), trace),
            (_, Err(error)) => Measurement {
                is_own_error: true,
                ..Measurement::failure(Status::Error, format!("{error:#}"))
            },
        };
        (failure, Trace::default())
    }

    /// A run that `witness` has watched.
    pub fn of(outcome: Outcome, witness: &Witness) -> Measurement {
        let Outcome { status, message, exit_code, metrics, self_trained, sensitivity } = outcome;
        let (behaviour, spans) = (witness.behaviour(exit_code), sensitivity.spans);
        let message = message.map(|message| behaviour.quoted_after(&message));
        Measurement { status, message, metrics, spans, is_own_error: false, self_trained, behaviour }
    }

    fn failure(status: Status, message: String) -> Measurement {
        let (message, (metrics, spans, behaviour)) = (Some(message), Default::default());
        Measurement { status, message, metrics, spans, is_own_error: false, self_trained: false, behaviour }
    }

    /// How this run differs from the unoptimised program's, if it does.
    pub fn difference(&self, reference: &Measurement) -> Option<String> {
        match (&self.message, &reference.message) {
            (own, expected) if own == expected => {
                self.behaviour.difference(&reference.behaviour).map(|how| self.behaviour.quoted_after(&how))
            }
            (None, Some(why)) => Some(format!("the unoptimised program failed: {why}")),
            (own, _) => Some(format!("it failed where the unoptimised program does not: {}", own.as_ref()?)),
        }
    }

    /// Why this run cannot be trusted although it finished, given the unoptimised program's.
    pub fn fault(&self, reference: &Measurement) -> Option<Measurement> {
        let message = self.difference(reference).filter(|_| self.status == Status::Ok)?;
        Some(Measurement::failure(
            if reference.is_complete() { Status::Wrong } else { reference.status },
            message,
        ))
    }

    /// Whether the program came to its own end, be that a trap, so that another run must do just the same.
    fn is_complete(&self) -> bool {
        self.status != Status::Limit && !self.is_own_error
    }
}

/// The run that `run` must match. Only what a program can observe is carried over.
pub(crate) fn reference_run(run: &Run) -> Run {
    let usual = Params::default();
    // Unmetered, wasmtime leaves the bits of a NaN to the machine.
    let is_unmetered = run.target.is_wasm() && run.params.fuel_model == FuelModel::Off;
    let params = Params {
        opt_enabled: false,
        fuel_model: if is_unmetered { FuelModel::Off } else { usual.fuel_model },
        clock: run.params.clock,
        limit_fuel: run.params.limit_fuel.max(usual.limit_fuel),
        limit_memory: run.params.limit_memory.max(usual.limit_memory),
        ..usual
    };
    let Run { source, args, invoke, files, dirs, stubs, stdin, .. } = run.clone();
    Run { source, args, params, invoke, files, dirs, stubs, stdin, ..Run::default() }
}

/// Fails unless the module `wasm` does what the program of `run` does on its training input. If that program does
/// not get to its end, nothing can be compared, and the reason is returned.
pub fn check_module(run: &Run, wasm: &[u8]) -> Result<Option<String>> {
    let Params { opt_assume, limit_fuel, limit_memory, .. } = run.params;
    let plain = Params { opt_enabled: false, compiler: CompilerKind::Native, ..Params::default() };
    let params = Params { opt_assume, limit_fuel, limit_memory, ..plain };
    let old = Run { params, ..reference_run(&run.for_training()) };
    // It keeps the name, which a program can read.
    let file = inlab_runtime::File::new(&run.source.main().name, wasm);
    let mut new = Run { source: Source::new(Language::Wasm, file), ..old.clone() };
    // To need a little more fuel is no difference.
    new.params.limit_fuel = limit_fuel.saturating_mul(2);

    let measured = workers::map(&[old, new], None, Measurement::take)?;
    match measured[1].difference(&measured[0]) {
        _ if !measured[0].is_complete() => Ok(measured[0].message.clone()),
        Some(how) => bail!("on the training input, {how}"),
        None => Ok(None),
    }
}
