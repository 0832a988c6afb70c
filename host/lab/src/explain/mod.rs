//! Explains a run: what was inlined and why, what each method and construct expanded to, and what it cost.
//!
//! An [`Explainer`] does a run once. Each view is then a list of plain rows, which serialise as they are. The rows of
//! a tree come depth first and hottest first, each with its `depth`.

mod decisions;
mod diff;
mod estimate;
mod expansion;
mod flips;
mod frames;
mod grid;
mod outline;
mod profiles;
mod report;
mod stages;
mod statistics;
mod text;
mod unit;

pub use decisions::{CallRow, Verdict};
pub use diff::{Change, DecisionChange, Diff, Ruling, Side};
pub use estimate::Counts;
pub use expansion::ExpansionRow;
pub use flips::FlipCheck;
use inlab_runtime::trace::{Detail, Trace};
use inlab_runtime::{Metrics, Outcome, Run, Status, Streams};
pub use profiles::ProfileRow;
pub use report::{Report, Request, Rows, View};
use serde::Serialize;
pub use stages::StagesRow;
pub use statistics::{Occurrence, Spread, StatisticsRow};
pub use text::Layout;
pub use unit::{Source, Tier, Unit};

use crate::check::{Measurement, Printed, Witness};

/// The version of the JSON form.
const VERSION: u32 = 1;

/// A finished run, from which all views are made.
pub struct Explainer {
    /// What was run.
    pub run: Run,
    /// How it ended. The metrics are those of a plain run.
    pub outcome: Outcome,
    /// What the compiler did, and what each piece of code cost.
    pub trace: Trace,
    /// The start of what the program printed.
    pub stdout: String,
    /// The same with its length, and then standard error likewise.
    pub(crate) printed: [Printed; 2],
    /// All that it did, to compare with another run.
    pub(crate) measurement: Measurement,
}

/// The run that a report is about.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunSummary {
    /// The name of the program's file.
    pub program: String,
    /// Where it ran.
    pub target: String,
    /// What costs are counted in: `fuel` or `simulated cycles`.
    pub cost_unit: &'static str,
    /// How it ended.
    pub status: Status,
    /// Why, unless it ended well.
    pub message: Option<String>,
    /// Its metrics.
    pub metrics: Metrics,
    /// Whether the profile came from the measured input.
    pub self_trained: bool,
    /// The sum of all measured costs. It equals the run's own total unless a trap or a limit ended the run.
    pub measured: Option<u64>,
}

impl RunSummary {
    /// The run's fuel, or its simulated cycles.
    pub fn cost(&self) -> Option<u64> {
        self.metrics.fuel.or(self.metrics.cycles)
    }
}

impl Explainer {
    /// Does and measures `run`. Views of stages before the last need [`Detail::Stages`].
    pub fn run(run: &Run, detail: Detail) -> anyhow::Result<Self> {
        Self::observe(run, |streams| inlab_runtime::measure(run, streams, detail.max(Detail::Events)))
    }

    /// Does `run` without measuring, so that no row has a cost.
    pub fn run_unmeasured(run: &Run) -> anyhow::Result<Self> {
        Self::observe(run, |streams| inlab_runtime::trace(run, streams, Detail::Events))
    }

    fn observe(
        run: &Run,
        perform: impl FnOnce(Streams) -> anyhow::Result<(Outcome, Trace)>,
    ) -> anyhow::Result<Self> {
        let witness = Witness::default();
        let (outcome, trace) = perform(witness.streams(&run.params))?;
        let measurement = Measurement::of(outcome.clone(), &witness);
        let printed = witness.printed();
        Ok(Explainer {
            run: run.clone(),
            outcome,
            trace,
            stdout: printed[0].text.clone(),
            printed,
            measurement,
        })
    }

    /// The run in brief.
    pub fn summary(&self) -> RunSummary {
        let Outcome { status, message, metrics, self_trained, .. } = self.outcome.clone();
        RunSummary {
            program: self.run.source.main().base_name().into(),
            target: self.run.target.to_string(),
            cost_unit: if self.run.target.is_wasm() { "fuel" } else { "simulated cycles" },
            status,
            message,
            metrics,
            self_trained,
            measured: self.measured(self.trace.costs.values().map(|costs| costs.total()).sum()),
        }
    }

    /// `cost`, unless nothing was measured.
    fn measured(&self, cost: u64) -> Option<u64> {
        (!self.trace.costs.is_empty()).then_some(cost)
    }

    fn is_ruby(&self) -> bool {
        self.run.source.is_ruby()
    }
}
