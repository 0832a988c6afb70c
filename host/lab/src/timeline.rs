//! The warm-up of one run: what it cost between the program's readings of the clock, and what the JIT did meanwhile.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use inlab_guest_ir::ir::DeoptReason;
use inlab_runtime::Outcome;
use inlab_runtime::machine::Meter;
use inlab_runtime::trace::Trace;
use serde::{Deserialize, Serialize};

use crate::{Table, files};

const VERSION: u32 = 1;
/// The columns that tell a timeline from results.
const COLUMNS: [&str; 3] = ["event", "readings", "interval"];
pub(crate) const FUEL: &str = "fuel";
const CYCLES: &str = "simulated cycles";

/// What a timeline records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    /// The program read the clock.
    Reading,
    /// A function got baseline code.
    Baseline,
    /// A function was optimised.
    Compile,
    /// A guess failed, and optimised code was left.
    Deopt,
    /// Optimised code was left for better code. No guess failed.
    Leave,
    /// The run ended.
    End,
}

/// One row of a timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What happened.
    pub event: EventKind,
    /// How often the clock has been read, this reading included.
    pub readings: u64,
    /// The program's fuel or simulated cycles so far.
    pub at: u64,
    /// For a reading and for the end: the same since the reading before.
    pub interval: Option<u64>,
    /// The fuel of a compilation; for a reading and for the end, of all since the reading before.
    pub compile_fuel: Option<u64>,
    /// The function, and why it was left.
    pub what: String,
    /// What `at` counts: `fuel` or `simulated cycles`.
    pub unit: String,
    /// The version of this form.
    pub version: u32,
}

/// The events of a run, in order.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Timeline {
    /// The last is the end.
    pub events: Vec<Event>,
}

impl Timeline {
    /// The timeline of a run. A Wasm module is compiled before it starts, so it has only readings.
    pub fn new(outcome: &Outcome, trace: &Trace) -> anyhow::Result<Timeline> {
        let metrics = &outcome.metrics;
        let end =
            metrics.fuel.or(metrics.cycles).context("a timeline needs a meter, and fuel.model is off")?;
        let unit = if metrics.fuel.is_some() { FUEL } else { CYCLES };
        let event = |event, meter: &Meter, compile_fuel, what| {
            let (at, unit) = (meter.fuel.or(meter.cycles)?, unit.into());
            Some(Event { event, readings: 0, at, interval: None, compile_fuel, what, unit, version: VERSION })
        };
        let mut events = Vec::new();
        for deopt in &trace.deoptimizations {
            let kind = if deopt.reason == DeoptReason::SiteHot { EventKind::Leave } else { EventKind::Deopt };
            let place = deopt.frames.first().map(|&(_, position)| format!(" at {}", trace.place(position)));
            let what = format!(
                "{}: {}{}",
                trace.name(deopt.function),
                deopt.reason.explanation(),
                place.unwrap_or_default()
            );
            events.extend(event(kind, &deopt.meter, None, what));
        }
        for each in &trace.compilations {
            let kind = if each.optimized { EventKind::Compile } else { EventKind::Baseline };
            events.extend(event(kind, &each.meter, each.compile_fuel, trace.title(each)));
        }
        events.extend(
            trace.readings.iter().filter_map(|meter| event(EventKind::Reading, meter, None, String::new())),
        );
        events.sort_by_key(|event| event.at);
        events.extend(event(
            EventKind::End,
            &Meter { fuel: Some(end), ..Meter::default() },
            None,
            String::new(),
        ));

        let is_metered = events.iter().any(|event| event.compile_fuel.is_some());
        let (mut readings, mut last, mut compile_fuel) = (0, 0, 0);
        for event in &mut events {
            compile_fuel += event.compile_fuel.unwrap_or(0);
            readings += u64::from(event.event == EventKind::Reading);
            event.readings = readings;
            if matches!(event.event, EventKind::Reading | EventKind::End) {
                event.interval = Some(event.at.saturating_sub(std::mem::replace(&mut last, event.at)));
                event.compile_fuel = Some(std::mem::take(&mut compile_fuel)).filter(|_| is_metered);
            }
        }
        Ok(Timeline { events })
    }

    /// The timeline as a table, with a row for each event.
    pub fn table(&self) -> anyhow::Result<Table> {
        crate::explain::table_of(serde_json::to_value(&self.events)?)
    }

    /// Whether the file starts as a timeline does.
    pub fn is_in(path: &Path) -> bool {
        let lines = std::fs::File::open(path).map(|file| BufReader::new(file.take(4096)).lines());
        let header = lines.into_iter().flatten().map_while(Result::ok).find(|line| !is_preamble(line));
        header.map(|header| header.to_lowercase()).is_some_and(|header| {
            COLUMNS.iter().all(|column| header.contains(column)) && !header.contains("status")
        })
    }

    /// Reads a CSV file, also one that a spreadsheet has saved again.
    pub fn read(path: &Path) -> anyhow::Result<Timeline> {
        Timeline::parse(&files::read_text(path)?).with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> anyhow::Result<Timeline> {
        let skipped: usize =
            text.split_inclusive('\n').take_while(|line| is_preamble(line)).map(str::len).sum();
        let (preamble, text) = text.split_at(skipped);
        let delimiter = text.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .trim(csv::Trim::All)
            .flexible(true)
            .from_reader(text.as_bytes());
        let columns: csv::StringRecord = reader.headers()?.iter().map(str::to_lowercase).collect();
        let mut events = Vec::<Event>::new();
        for record in reader.records() {
            let record = record?;
            if record.iter().any(|cell| !cell.is_empty()) {
                let line =
                    record.position().map_or(0, csv::Position::line) as usize + preamble.lines().count();
                events.push(read_event(&record, &columns).with_context(|| format!("line {line}"))?);
            }
        }
        if let Some(other) = events.iter().find(|event| event.version != VERSION) {
            bail!("this inlab reads timelines of version {VERSION}, not {}", other.version);
        }
        ensure!(!events.is_empty(), "the timeline has no events");
        Ok(Timeline { events })
    }
}

fn read_event(record: &csv::StringRecord, columns: &csv::StringRecord) -> anyhow::Result<Event> {
    let event: Event = record.deserialize(Some(columns)).map_err(|error| match error.kind() {
        csv::ErrorKind::Deserialize { err, .. } => match err.field().map(|field| field as usize) {
            Some(field) => anyhow!("`{}` must be a whole number, not `{}`", &columns[field], &record[field]),
            None => anyhow!("{err}"),
        },
        _ => error.into(),
    })?;
    ensure!(
        [FUEL, CYCLES].contains(&&*event.unit),
        "the unit must be `{FUEL}` or `{CYCLES}`, not `{}`",
        event.unit
    );
    Ok(event)
}

fn is_preamble(line: &str) -> bool {
    let line = line.trim_start_matches('\u{feff}').trim();
    line.is_empty() || line.starts_with("sep=")
}
