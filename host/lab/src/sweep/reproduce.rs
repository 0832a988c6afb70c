//! Compares fresh results with stored ones.

use std::collections::HashMap;
use std::path::Path;

use super::{Findings, Manifest};
use crate::groups::distinct;
use crate::results::{ResultTable, Results};
use crate::table::Table;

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

fn compare(stored: &ResultTable, fresh: &ResultTable) -> Vec<String> {
    // Reading may change how a value is written, so both tables go through it.
    let [stored, fresh] = [stored, fresh].map(|table| {
        Table::parse(&String::from_utf8_lossy(&table.cells().to_csv())).as_ref().unwrap_or(table).cells()
    });
    if stored.rows.is_empty() {
        return vec!["no rows are stored".into()];
    }
    // An earlier release had fewer metrics. Those that it had are still compared.
    let dimensions = fresh.dimensions();
    let (metrics, unstored): (Vec<_>, Vec<_>) =
        fresh.columns[dimensions..].iter().cloned().partition(|name| stored.find(name).is_some());
    let shared = [&fresh.columns[..dimensions], &metrics].concat();
    // Columns that were added in a spreadsheet are no difference, unless they tell points apart.
    let aligned = stored.clone().with_columns(&shared).filter(|_| stored.dimensions() == dimensions);
    let Some(stored) = &aligned else {
        let (old, new) = (stored.columns.join(","), fresh.columns.join(","));
        return vec![format!("the columns were {old} and are now {new}")];
    };
    let fresh = &fresh.with_columns(&shared).expect("they are its own");
    fn by_point(table: &Table) -> HashMap<&[String], &[String]> {
        let dimensions = table.dimensions();
        table.rows.iter().map(|row| (&row[..dimensions], &row[..])).collect()
    }
    let (old_rows, new_rows) = (by_point(stored), by_point(fresh));

    let mut lines = Vec::new();
    if !unstored.is_empty() {
        lines.push(format!("these columns are not stored: {}", unstored.join(", ")));
    }
    for key in distinct(fresh.rows.iter().chain(&stored.rows).map(|row| &row[..dimensions])) {
        let point = fresh.describe(key);
        match (old_rows.get(key), new_rows.get(key)) {
            (Some(old), Some(new)) => {
                let show = |cell: &String| if cell.is_empty() { "empty".into() } else { cell.clone() };
                let changed = (dimensions..new.len()).filter(|&column| old[column] != new[column]);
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
    lines
}
