//! The answers that take a run.

use inlab_guest_ir::observer::Stage;
use inlab_guest_ir::params::CompilerKind;
use inlab_runtime::trace::Detail;
use inlab_runtime::{Run, Status};
use serde_json::{Value, json};

use super::file::{Chains, MainFile};
use super::problem::Problem;
use super::{code, graph, sites, warmup};
use crate::check::{Measurement, reference_run};
use crate::explain::{ExpansionRow, Explainer, Tier};

const MOST_TREE_ROWS: usize = 600;
/// The parameters that have a control of their own, whose value a policy may choose.
const SHOWN_SETTINGS: [&str; 5] =
    ["inline.threshold", "inline.guard", "inline.blocks", "inline.max_size", "inline.max_targets"];

/// Does `run` once, and also gives what there is to check of it.
pub(super) fn run(run: &Run) -> anyhow::Result<(Value, Measurement)> {
    let explainer = Explainer::run_unmeasured(run)?;
    let (file, outcome) = (MainFile::of(&explainer), &explainer.outcome);
    let (sites, sites_left_out) = sites::of(&explainer, &file)?;
    let settings = SHOWN_SETTINGS.iter().map(|&name| (name, run.params.get(name)));
    let mut notes = run.ignored_parameters();
    notes.extend(outcome.metrics.scalar_simd.map(|_| inlab_runtime::Metrics::SCALAR_SIMD.into()));
    let answer = json!({
        "problem": Problem::of_run(&explainer, &file),
        "exit_code": outcome.exit_code,
        "metrics": outcome.metrics,
        "sites": sites,
        "sites_left_out": sites_left_out,
        "stdout": explainer.printed[0],
        "stderr": explainer.printed[1],
        "warmup": warmup::rows(&explainer),
        "settings": Value::from_iter(settings),
        "notes": notes,
    });
    Ok((answer, explainer.measurement))
}

/// Both compilers give the same code. The native one does so sooner, and has no compile fuel.
fn unmetered(run: &Run) -> Run {
    let mut run = run.clone();
    run.params.compiler = CompilerKind::Native;
    run
}

pub(super) fn reference(run: &Run) -> Measurement {
    Measurement::take(&unmetered(&reference_run(run)))
}

/// Does `run` for a point of a curve. That of cycles has no use for compile fuel.
pub(super) fn measure(run: &Run) -> Measurement {
    Measurement::take(&if run.target.is_wasm() { run.clone() } else { unmetered(run) })
}

pub(super) fn point(measured: &Measurement) -> Value {
    json!({ "problem": measured.message.clone().map(Problem::plain), "metrics": measured.metrics })
}

pub(super) fn fault(measured: &Measurement, reference: &Measurement) -> Option<Problem> {
    let fault = measured.fault(reference)?;
    let verdict =
        if fault.status == Status::Wrong { "The result is wrong" } else { "The result cannot be checked" };
    Some(Problem::plain(format!("{verdict}: {}", fault.message?)))
}

/// A run with every step of the compiler recorded, and the cost of each piece of code measured.
pub(super) struct Inside(Explainer);

impl Inside {
    pub fn of(run: &Run) -> anyhow::Result<Self> {
        Explainer::run(&unmetered(run), Detail::Steps).map(Inside)
    }

    pub fn tree(&self) -> Value {
        let (explainer, file) = (&self.0, MainFile::of(&self.0));
        let mut rows = explainer.methods(Stage::Optimized);
        rows.retain(|row| row.tier == Tier::Optimized);
        let shown = |row: &ExpansionRow| {
            let own = row.source.as_ref().filter(|source| source.file == file.name && !source.core);
            json!({
                "unit": row.unit, "depth": row.depth, "name": row.name, "function": row.function,
                "frequency": row.frequency, "counts": row.deep,
                "cost": row.cost, "own_cost": row.self_cost, "call": own.map(|at| (at.line, at.start, at.end)),
            })
        };
        json!({
            "rows": Value::from_iter(rows.iter().take(MOST_TREE_ROWS).map(shown)),
            "left_out": rows.len().saturating_sub(MOST_TREE_ROWS),
        })
    }

    /// The titles of the first `most` optimised compilations, and the insides of the one at `rank`. They come hottest
    /// first, but those that inlined something before those that did not.
    pub fn unit(&self, rank: usize, most: usize) -> anyhow::Result<Value> {
        let (explainer, file) = (&self.0, MainFile::of(&self.0));
        let compilation = |unit: usize| &explainer.trace.compilations[unit - 1];
        let mut units = explainer.units();
        units.retain(|unit| unit.tier == Tier::Optimized);
        units.sort_by_key(|unit| !compilation(unit.unit).decisions.iter().any(|decision| decision.inlined));
        let titles =
            units.iter().take(most).map(|unit| format!("{} (compilation {})", unit.title, unit.unit));
        let (opened, mut chains) = (units.get(rank).map(|unit| compilation(unit.unit)), Chains::default());
        let graphs = opened.map(|opened| graph::Steps::new(opened, &file, &mut chains));
        let code = opened.map(|opened| code::panes(explainer, opened, &file, &mut chains)).transpose()?;
        Ok(json!({
            "titles": Value::from_iter(titles),
            "left_out": units.len().saturating_sub(most),
            "graphs": graphs,
            "code": code,
            "chains": chains.into_list(),
        }))
    }
}
