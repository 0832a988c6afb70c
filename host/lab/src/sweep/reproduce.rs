//! Compares fresh results with stored ones.

use std::collections::HashMap;
use std::path::Path;

use super::{Findings, Manifest};
use crate::results::Results;
use crate::table::{Row, Table, distinct, number};

/// The results in a folder, read so that a new run can be held against them.
pub struct Stored {
    results: Results,
    manifest: Manifest,
}

impl Stored {
    /// Reads the results and the manifest in `folder`.
    pub fn read(folder: &Path) -> anyhow::Result<Stored> {
        let results = Results::read(&folder.join(crate::results::RESULTS_FILE))?;
        Ok(Stored { results, manifest: Manifest::read(folder)? })
    }

    /// One line for each cell, row or column in which `fresh` differs.
    pub fn differences(&self, fresh: &Findings) -> Vec<String> {
        let mut lines = compare(&self.results.table, &fresh.results.table);
        if !(self.results.no_inlining.rows.is_empty() && fresh.results.no_inlining.rows.is_empty()) {
            let plain = compare(&self.results.no_inlining, &fresh.results.no_inlining);
            lines.extend(plain.into_iter().map(|line| format!("without inlining: {line}")));
        }
        lines
    }

    /// The entries of the manifest that have changed, which may explain a difference.
    pub fn changes(&self, fresh: &Findings) -> Vec<String> {
        self.manifest.differences(&fresh.manifest)
    }
}

fn compare(stored: &Table, fresh: &Table) -> Vec<String> {
    if stored.rows.is_empty() {
        return vec!["no rows are stored".into()];
    }
    if stored.columns != fresh.columns {
        return vec![format!(
            "the columns were {} and are now {}",
            stored.columns.join(","),
            fresh.columns.join(",")
        )];
    }
    let dimensions = fresh.dimensions();
    // A spreadsheet may have turned 0.50 into 0.5.
    let plain = |cell: &String| number(cell).map_or(cell.clone(), |value| value.to_string());
    let key = |row: &Row| row[..dimensions].iter().map(plain).collect::<Vec<_>>();
    let index =
        |table: &'_ Table| table.rows.iter().map(|row| (key(row), row.clone())).collect::<HashMap<_, _>>();
    let (old_rows, new_rows) = (index(stored), index(fresh));

    let mut lines = Vec::new();
    for key in distinct(fresh.rows.iter().chain(&stored.rows).map(key)) {
        let point = fresh.describe(&key);
        match (old_rows.get(&key), new_rows.get(&key)) {
            (Some(old), Some(new)) => {
                let show = |cell: &String| if cell.is_empty() { "empty".into() } else { cell.clone() };
                let changed =
                    (dimensions..new.len()).filter(|&column| plain(&old[column]) != plain(&new[column]));
                let line = |c: usize| {
                    format!("{point}: {} was {}, is now {}", fresh.columns[c], show(&old[c]), show(&new[c]))
                };
                lines.extend(changed.map(line));
            }
            (Some(_), None) => {
                lines.push(format!("{point}: is stored, but no longer part of the experiment"))
            }
            _ => lines.push(format!("{point}: is not among the stored results")),
        }
    }
    if old_rows.len() < stored.rows.len() {
        lines.push("a point is stored more than once".into());
    }
    lines
}
