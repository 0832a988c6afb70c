//! What the compiler did while the program ran, in rows whose compile fuel adds up to that of the run.

use serde::Serialize;

use super::grouped;
use crate::explain::Explainer;
use crate::timeline::{EventKind, Timeline};

const MOST_EVENTS: usize = 600;

#[derive(Serialize)]
pub(super) struct Row {
    /// `None` for a row that stands for all the rest.
    event: Option<EventKind>,
    what: String,
    /// The program's fuel or simulated cycles by then.
    at: Option<u64>,
    compile_fuel: Option<u64>,
}

pub(super) fn rows(Explainer { run, outcome, trace, .. }: &Explainer) -> Vec<Row> {
    let total = outcome.metrics.compile_fuel;
    if !run.source.is_ruby() {
        let what = "the whole module, before it starts".into();
        return vec![Row { event: Some(EventKind::Compile), what, at: Some(0), compile_fuel: total }];
    }
    // With `fuel.model=off` nothing tells when an event happened.
    let mut events = Timeline::new(outcome, trace).map_or(Vec::new(), |timeline| timeline.events);
    events.retain(|event| !matches!(event.event, EventKind::Reading | EventKind::End));
    let left_out = events.len().saturating_sub(MOST_EVENTS) as u64;
    let listed = events.into_iter().take(MOST_EVENTS);
    let mut rows: Vec<_> = listed
        .map(|it| Row {
            event: Some(it.event),
            what: it.what,
            at: Some(it.at),
            compile_fuel: it.compile_fuel,
        })
        .collect();
    let rest = total.map(|total| total.saturating_sub(rows.iter().filter_map(|row| row.compile_fuel).sum()));
    if left_out > 0 || rest > Some(0) {
        let what = match left_out {
            0 => "The compiler's other work, such as setting itself up".into(),
            _ => format!("{} later events, which are not listed", grouped(left_out)),
        };
        rows.push(Row { event: None, what, at: None, compile_fuel: rest });
    }
    rows
}
