//! Answers the served page. A request holds a program's text and a few settings, and can name no file.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use inlab_guest_ir::inline::policy::BuiltIn;
use inlab_runtime::Run;
use inlab_runtime::policy::{Decisions, SiteName};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{View, curves};

/// The largest request that is read.
pub const MAX_REQUEST_BYTES: u64 = 1 << 20;
const MAX_PROGRAM_BYTES: usize = 64 << 10;
const LIMITS: [&str; 2] = ["limit.fuel=1000000000", "limit.memory=268435456"];
const MAX_NUMBER: u32 = 100_000;
const MAX_FORCED: usize = 1_000;
const FILE: &str = "program.rb";

/// The parameters that the page may set, each with its choices unless it is a number.
pub(super) const CONTROLS: [(&str, &[&str]); 6] = [
    ("inline.policy", BuiltIn::NAMES),
    ("inline.guard", &["deopt", "fallback"]),
    ("inline.blocks", &["true", "false"]),
    ("inline.max_size", &[]),
    ("inline.max_targets", &[]),
    ("inline.threshold", &[]),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Submission {
    source: String,
    settings: BTreeMap<String, String>,
    /// The sites whose decision is forced, and whether each is inlined.
    forced: Vec<(SiteName, bool)>,
    /// The rank of the compilation to open up.
    unit: u16,
}

impl Submission {
    fn run(&self) -> anyhow::Result<Run> {
        ensure!(
            self.source.len() <= MAX_PROGRAM_BYTES,
            "the program is larger than {MAX_PROGRAM_BYTES} bytes"
        );
        ensure!(self.forced.len() <= MAX_FORCED, "more than {MAX_FORCED} decisions are forced");
        let mut run = Run::of(FILE, self.source.as_str())?.with(LIMITS)?;
        for (name, value) in &self.settings {
            let (_, choices) = CONTROLS
                .iter()
                .find(|control| control.0 == name)
                .with_context(|| format!("{name} cannot be set here"))?;
            let is_number = choices.is_empty() && value.parse().is_ok_and(|number: u32| number <= MAX_NUMBER);
            ensure!(is_number || choices.contains(&value.as_str()), "{name} cannot be {value:?} here");
            run = run.with([format!("{name}={value}")])?;
        }
        if !self.forced.is_empty() {
            let sites = self.forced.iter().cloned().collect();
            run.decisions = Some(Decisions { sites, ..Decisions::default() }.into());
        }
        Ok(run)
    }
}

/// One run of the program in a request, with the value that each control had in it; or why there is none.
pub fn answer_run(request: &[u8]) -> Value {
    answer(request, |request, run| {
        let view = View::new(run, request.unit.into()..usize::from(request.unit) + 1)?;
        let problem = view.summary.message.as_deref().map(problem);
        let settings: BTreeMap<_, _> =
            CONTROLS.iter().map(|&(name, _)| (name, run.params.get(name))).collect();
        Ok(json!({ "view": view, "problem": problem, "settings": settings }))
    })
}

/// The curves of the program in a request, or why there are none. They take many runs, so between those it asks
/// whether the answer `is_wanted`.
pub fn answer_curves(request: &[u8], is_wanted: &(dyn Fn() -> bool + Sync)) -> Value {
    answer(request, |_, run| Ok(json!({ "curves": curves::of(run, is_wanted)? })))
}

fn answer(request: &[u8], work: impl FnOnce(&Submission, &Run) -> anyhow::Result<Value>) -> Value {
    let attempt = || {
        let request: Submission = serde_json::from_slice(request)?;
        work(&request, &request.run()?)
    };
    crate::workers::contain(attempt)
        .unwrap_or_else(|error| json!({ "problem": problem(&format!("{error:#}")) }))
}

/// A message that starts with a place in the program, as a line and the rest; the page shows the line itself.
fn problem(message: &str) -> Value {
    let placed = message.split_once(&format!("{FILE}:")).and_then(|(_, rest)| {
        let (place, text) = rest.split_once(": ")?;
        Some((place.split(':').next()?.parse::<u32>().ok()?, text.lines().next()?))
    });
    let (line, text) = placed.unwrap_or((0, message));
    json!({ "line": line, "text": text })
}
