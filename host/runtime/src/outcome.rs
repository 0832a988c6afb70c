//! What a run gives: how it ended and what it cost.

use inlab_guest_ir::params::Params;
use serde::{Deserialize, Serialize};

use crate::machine::Stop;
use crate::policy::Sensitivity;

/// The exit status of a trap, which is that of an abort.
const TRAPPED: i32 = 134;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The program ran to its end, or called `exit`.
    Ok,
    /// It did not do what the unoptimised program does. Only a sweep can tell.
    Wrong,
    /// It trapped, raised an exception that nothing rescued, or left the supported subset.
    Error,
    /// It ran out of fuel, memory or stack.
    Limit,
}

/// The measurements of one run, in the order of the columns of `results.csv`. `None` means "does not apply".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metrics {
    /// Fuel that the program used.
    pub fuel: Option<u64>,
    /// Fuel that the hosted compiler used.
    pub compile_fuel: Option<u64>,
    /// The sum of the two.
    pub total_fuel: Option<u64>,
    /// Simulated cycles.
    pub cycles: Option<u64>,
    /// Machine instructions executed.
    pub instructions: Option<u64>,
    /// Simulated misses of the first-level instruction cache.
    pub icache_misses: Option<u64>,
    /// Simulated misses of the first-level data cache.
    pub dcache_misses: Option<u64>,
    /// Simulated mispredicted branches.
    pub branch_misses: Option<u64>,
    /// Fuel used after the warm-up.
    pub steady_fuel: Option<u64>,
    /// Simulated cycles after the warm-up.
    pub steady_cycles: Option<u64>,
    /// Bytes of generated code.
    pub code_bytes: Option<u64>,
    /// Calls inlined.
    pub inlined: Option<u64>,
    /// Optimising compilations.
    pub compilations: Option<u64>,
    /// Guards that failed, whether they fell back or deoptimised.
    pub guard_failures: Option<u64>,
    /// Deoptimisations.
    pub deopts: Option<u64>,
    /// Garbage collections.
    pub collections: Option<u64>,
    /// The bytes that they found alive, in all.
    pub marked_bytes: Option<u64>,
    /// Under `profile.audit`, how far the counts of profile nodes are from exact ones, in parts per million.
    pub count_error_ppm: Option<u64>,
    /// Under `profile.audit`, the call sites whose verdict differs from that with exact counts.
    pub flipped_decisions: Option<u64>,
    /// The part of `fuel` that was charged for the host's work.
    pub host_fuel: Option<u64>,
    /// The part of `cycles` that was charged for the host's work.
    pub host_cycles: Option<u64>,
    /// On a CPU, how many SIMD instructions the code has, if any. They run lane by lane, so the cycles are then
    /// not those of vector units.
    pub scalar_simd: Option<u64>,
    /// If there was a training run: 1 if it had the measured input, or else 0.
    pub self_trained: Option<u64>,
    /// If there was a training run: 1 if it stopped at a limit or a trap, so that its counts are partial, or else 0.
    pub training_cut_short: Option<u64>,
}

/// The result of running a program once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// Why, unless the status is `Ok`.
    pub message: Option<String>,
    /// The exit status that `inlab run` passes on.
    pub exit_code: i32,
    /// What it cost.
    pub metrics: Metrics,
    /// Whether the profile came from a training run on the measured input, which flatters the result.
    #[serde(default)]
    pub self_trained: bool,
    /// Which settings would have given another outcome.
    #[serde(default)]
    pub sensitivity: Sensitivity,
}

impl Outcome {
    /// The outcome of a run that ended as `end` says.
    pub fn new(end: Result<(), Stop>, metrics: Metrics) -> anyhow::Result<Self> {
        let (status, message, exit_code) = match end {
            Ok(()) => (Status::Ok, None, 0),
            Err(Stop::Exit(code)) => (Status::Ok, None, code),
            Err(trap @ Stop::Trap(_)) => (Status::Error, Some(trap.to_string()), TRAPPED),
            Err(Stop::Limit(message)) => (Status::Limit, Some(message), 2),
            Err(Stop::Failed(message, code)) => (Status::Error, Some(message), code),
            Err(Stop::Internal(error)) => return Err(error),
        };
        Ok(Outcome {
            status,
            message,
            exit_code,
            metrics,
            self_trained: false,
            sensitivity: Sensitivity::default(),
        })
    }

    /// Puts the fuel that was `counted` in the place of the meter's, which includes that of the counters.
    pub(crate) fn take_fuel_from(&mut self, counted: u64, params: &Params) {
        (self.metrics.fuel, self.metrics.steady_fuel) = (self.metrics.fuel.and(Some(counted)), None);
        if self.status == Status::Ok && counted > params.limit_fuel {
            (self.status, self.message) = (Status::Limit, Some("used more than limit.fuel".into()));
        }
    }

    pub(crate) fn has_trapped(&self) -> bool {
        self.status == Status::Error && self.exit_code == TRAPPED
    }

    /// Whether a run with counters would stop where this one did, and has fuel to count.
    pub(crate) fn can_be_replayed(&self, params: &Params) -> bool {
        self.metrics.fuel.is_some_and(|fuel| fuel < params.limit_fuel)
    }
}

impl Status {
    /// All of them.
    pub const ALL: [Status; 4] = [Status::Ok, Status::Wrong, Status::Error, Status::Limit];

    /// What results call it.
    pub fn name(self) -> &'static str {
        ["ok", "wrong", "error", "limit"][self as usize]
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl Metrics {
    /// What must be said wherever the cycles of a run with [`Metrics::scalar_simd`] are shown.
    pub const SCALAR_SIMD: &str = "SIMD ran lane by lane, so the cycles are not those of vector units";

    /// What a summary must say about the training run.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        let flags = [(self.self_trained, "self-trained"), (self.training_cut_short, "training cut short")];
        flags.into_iter().filter(|(flag, _)| *flag == Some(1)).map(|(_, words)| words.into())
    }

    /// Adds the fuel that the meter missed at the end of a run. How much of it was steady is not known.
    pub(crate) fn raise_fuel_to(&mut self, counted: u64) {
        if self.fuel < Some(counted) {
            (self.fuel, self.steady_fuel) = (Some(counted), None);
        }
    }

    /// Each metric's name and value, in the order of the columns.
    pub fn columns(&self) -> Vec<(String, Option<u64>)> {
        let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(self) else {
            unreachable!("a struct of numbers is a JSON object")
        };
        fields.into_iter().map(|(name, value)| (name, value.as_u64())).collect()
    }
}
