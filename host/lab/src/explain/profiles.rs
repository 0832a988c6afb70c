//! The state of every profile at the end of the run, or of the training run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::Explainer;
use super::outline::Outlined;
use super::unit::Source;

/// A function's own counters, or one of its profiles.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProfileRow {
    /// 0 for the function, and 1 for its profiles.
    pub depth: usize,
    /// The function.
    pub function: String,
    /// Its entries and back edges, as far as they were counted. Functions are listed by this.
    pub activity: u64,
    /// What is watched, such as `condition` or `call`.
    pub subject: &'static str,
    /// The kind of profile.
    pub kind: &'static str,
    /// What it has seen.
    pub state: String,
    /// Where it watches. A function has the place of its first profile.
    pub source: Option<Source>,
}

impl Outlined for ProfileRow {
    fn depth(&self) -> usize {
        self.depth
    }

    fn heat(&self) -> u64 {
        self.activity
    }

    fn function(&self) -> &str {
        &self.function
    }
}

impl Explainer {
    /// The profiles of each function that ran: the busiest function first, and within it in the source's order.
    pub fn profiles(&self) -> Vec<ProfileRow> {
        let mut records: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.trace
            .profiles
            .iter()
            .for_each(|record| records.entry(record.function).or_default().push(record));
        let mut rows = Vec::new();
        for (function, &[entries, back_edges]) in &self.trace.counts {
            let records = records.remove(function).unwrap_or_default();
            let row = |depth, subject, kind, state, source| {
                let (function, activity) = (self.trace.name(*function), entries + back_edges);
                ProfileRow { depth, function, activity, subject, kind, state, source }
            };
            let loops = if self.is_ruby() { format!(", {back_edges} back edges") } else { String::new() };
            let first = records.iter().find_map(|record| self.source(record.position));
            rows.push(row(0, "function", "counters", format!("{entries} entries{loops}"), first));
            rows.extend(
                records.iter().map(|r| row(1, r.subject, r.kind, r.state.clone(), self.source(r.position))),
            );
        }
        rows.sort_by_key(|row| Reverse(row.activity));
        rows
    }
}
