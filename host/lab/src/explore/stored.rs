//! The page as one file: bare for the server, or with the answers to all that it will ask.

use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, PoisonError};

use inlab_runtime::{Language, Run, Target};
use serde_json::{Map, Value, json};

use super::problem::Problem;
use super::views::{self, Inside};
use super::{CURVE_CPUS, MOST_FUEL_TO_EMULATE, THRESHOLDS, description};
use crate::check::Measurement;
use crate::workers;

/// `npm run build` in `host/web` makes it.
const PAGE: &str = include_str!("../../assets/explorer.html");
/// The data that it comes with, which make it the playground.
const PLAYGROUND: &str = r#"{"backend":"worker"}"#;
/// How many compilations an exported page opens up.
const OPENED_UNITS: usize = 3;

/// The page that `inlab serve` shows, which asks the server for all its runs.
pub fn served_page() -> String {
    page(&json!({ "backend": "server" }))
}

/// The page that `inlab explore` writes: `run` as it runs, and at a range of thresholds.
pub fn exported_page(run: &Run) -> anyhow::Result<String> {
    let own = run.params.inline_threshold;
    let thresholds = BTreeSet::from_iter(THRESHOLDS.into_iter().chain([own]));
    // Only a run that finished needs the reference, so a runaway program stops at its own limit.
    let reference = LazyLock::new(|| views::reference(run));
    let exporter = Exporter { run, reference: &|| &reference, measured: Mutex::default() };
    // The slow stops go first, so that no core is left alone with one at the end.
    let jobs = Vec::from_iter([None].into_iter().chain(thresholds.iter().rev().copied().map(Some)));
    let work =
        |job: &Option<u32>| job.map_or_else(|| exporter.insides(), |threshold| exporter.stop(threshold));
    let mut answers = Map::new();
    for found in workers::map(&jobs, None, work)? {
        answers.extend(found?);
    }
    let mut description = description();
    description["thresholds"] = json!(thresholds);
    let main = run.source.main();
    let text =
        if run.source.language == Language::Wasm { "".into() } else { String::from_utf8_lossy(main.bytes()) };
    Ok(page(&json!({
        "backend": "stored",
        "program": { "name": main.base_name(), "text": text },
        "target": run.target.to_string(),
        "threshold": own,
        "description": description,
        "answers": answers,
    })))
}

fn page(data: &Value) -> String {
    // With no `<` in it, the data cannot end its element, whatever the program's text holds.
    PAGE.replacen(PLAYGROUND, &data.to_string().replace('<', "\\u003c"), 1)
}

/// Answers, each under the name by which `host/web/page/backend/stored.ts` looks for it.
type Answers = Vec<(String, Value)>;

fn key(ask: &str, target: impl ToString, run: &Run) -> String {
    format!("{ask} {} {}", target.to_string(), run.params.inline_threshold)
}

struct Exporter<'r> {
    run: &'r Run,
    reference: &'r (dyn Fn() -> &'r Measurement + Sync),
    /// The points so far, each with its target.
    measured: Mutex<Vec<(&'static str, Measurement)>>,
}

impl Exporter<'_> {
    fn insides(&self) -> anyhow::Result<Answers> {
        let (run, inside) = (self.run, Inside::of(self.run)?);
        let mut answers = vec![(key("tree", &run.target, run), inside.tree())];
        for rank in 0..OPENED_UNITS {
            answers.push((key(&format!("unit{rank}"), &run.target, run), inside.unit(rank, OPENED_UNITS)?));
        }
        Ok(answers)
    }

    /// All that the page asks about one stop of its slider.
    fn stop(&self, threshold: u32) -> anyhow::Result<Answers> {
        let mut run = self.run.clone();
        run.params.inline_threshold = threshold;
        let whole = views::run(&run).map(|(answer, measured)| self.checked(answer, &measured));
        let whole = whole.unwrap_or_else(|error| Problem::plain(format!("{error:#}")).into_answer());
        let mut answers = vec![(key("run", &run.target, &run), whole)];
        if !run.target.is_wasm() {
            answers.push((key("point", Target::Wasm, &run), self.point(&run, "wasm")?));
        }
        let fuelled = &answers[answers.len() - 1].1;
        if fuelled["problem"].is_null() && fuelled["metrics"]["fuel"].as_u64() <= Some(MOST_FUEL_TO_EMULATE) {
            for cpu in CURVE_CPUS.into_iter().filter(|&cpu| cpu != run.target.to_string()) {
                answers.push((key("point", cpu, &run), self.point(&run, cpu)?));
            }
        }
        Ok(answers)
    }

    fn checked(&self, mut answer: Value, measured: &Measurement) -> Value {
        if measured.message.is_none() {
            answer["problem"] = json!(views::fault(measured, (self.reference)()));
        }
        answer
    }

    /// A run tells which other thresholds would give the same run, and those are not run again.
    fn point(&self, run: &Run, target: &'static str) -> anyhow::Result<Value> {
        let earlier = || self.measured.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |(on, other): &&(&str, Measurement)| {
            let span = other.spans.get("inline.threshold").filter(|_| *on == target && target != "wasm");
            span.is_some_and(|span| span.contains(run.params.inline_threshold.into()))
        };
        let (known, run) = (earlier().iter().find(is_same).cloned(), run.clone().on(target)?);
        let (_, measured) = known.unwrap_or_else(|| (target, views::measure(&run)));
        let answer = self.checked(views::point(&measured), &measured);
        earlier().push((target, measured));
        Ok(answer)
    }
}
