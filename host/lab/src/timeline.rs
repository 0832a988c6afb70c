//! The warm-up of one run: what it cost between the program's readings of the clock, and what the JIT did meanwhile.

use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use inlab_guest_ir::ir::DeoptReason;
use inlab_runtime::Outcome;
use inlab_runtime::machine::Meter;
use inlab_runtime::trace::Trace;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::table::{Content, Sheet, Table};

const VERSION: u32 = 1;
/// The columns that tell a timeline from results.
const COLUMNS: [&str; 3] = ["event", "readings", "interval"];
const COUNTS: [&str; 5] = ["readings", "at", "interval", "compile_fuel", "version"];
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
        Table::of(&self.events)
    }

    /// Reads a CSV file, also one that a spreadsheet has saved again.
    pub fn read(path: &Path) -> anyhow::Result<Timeline> {
        let timeline =
            Timeline::find(&files::read_text(path)?).and_then(|found| found.context("this is no timeline"));
        timeline.with_context(|| path.display().to_string())
    }

    /// The timeline in CSV text; `None` if the text has no such columns.
    pub(crate) fn find(text: &str) -> anyhow::Result<Option<Timeline>> {
        let Some(mut sheet) = Sheet::find(text, &COLUMNS)? else { return Ok(None) };
        sheet.rename(|name| Some(name.to_lowercase().replace(' ', "_")))?;
        let content =
            |name: &String| if COUNTS.contains(&&**name) { Content::Counts } else { Content::Names };
        sheet.restore_numbers(&sheet.table.columns.iter().map(content).collect::<Vec<_>>())?;
        // Its cells may be empty, so no event would miss the column.
        sheet.table.column("compile_fuel")?;
        let columns = sheet.table.columns.into();
        let mut events = Vec::new();
        for (row, line) in sheet.table.rows.into_iter().zip(sheet.lines) {
            events.push(read_event(&row.into(), &columns).with_context(|| format!("line {line}"))?);
        }
        ensure!(!events.is_empty(), "the timeline has no events");
        Ok(Some(Timeline { events }))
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
    let Event { unit, version, .. } = &event;
    if *version != VERSION {
        bail!("this inlab reads timelines of version {VERSION}, not {version}");
    }
    ensure!([FUEL, CYCLES].contains(&&**unit), "the unit must be `{FUEL}` or `{CYCLES}`, not `{unit}`");
    Ok(event)
}
