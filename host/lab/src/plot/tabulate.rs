//! The figures of a plot of bars, as a table.

use super::comparison::compare;
use super::layout::DOT;
use super::select::Selection;
use super::spec::{Kind, PlotSpec};
use crate::groups::distinct;
use crate::results::Results;
use crate::table::Table;

/// A caption, and a table with a row for each workload and a column for each value of `x`. Each of several panels or
/// metrics has rows of its own.
pub fn tabulate(results: &Results, spec: &PlotSpec) -> anyhow::Result<(String, Table)> {
    let as_bars = |y: &[String]| PlotSpec { kind: Some(Kind::Bars), y: y.iter().collect(), ..spec.clone() };
    let specs: Vec<_> =
        if spec.y.0.is_empty() { vec![as_bars(&[])] } else { spec.y.0.chunks(1).map(as_bars).collect() };
    // Each row is the names of its metric, panel and group, and the text under each heading.
    let (mut rows, mut captions) = (Vec::new(), Vec::new());
    for spec in &specs {
        let selection = Selection::new(results, spec)?;
        let (panels, _) = selection.panels();
        for (panel, groups) in panels.iter().zip(compare(&selection, &panels)) {
            for group in groups {
                let cells: Vec<_> = group
                    .bars
                    .iter()
                    .map(|bar| (bar.name.clone(), bar.text(selection.is_relative())))
                    .collect();
                rows.push(([selection.y_name(panel), panel.heading.clone(), group.name], cells));
            }
        }
        let divisor = spec.per.map(|per| format!(", divided by {per}")).unwrap_or_default();
        let conditions = Some(selection.conditions().replace(DOT, "; ")).filter(|line| !line.is_empty());
        let conditions = conditions.map(|line| format!(" ({line})")).unwrap_or_default();
        captions.push(format!("{}{divisor}{conditions}", selection.title()));
    }

    let named = (0..3).filter(|&at| at == 2 || rows.iter().any(|(names, _)| names[at] != rows[0].0[at]));
    let named: Vec<usize> = named.collect();
    let headings = distinct(rows.iter().flat_map(|(_, cells)| cells).map(|(heading, _)| heading.as_str()));
    let mut table = Table::new(named.iter().map(|_| "").chain(headings.iter().copied()));
    for (names, cells) in &rows {
        let cell = |&heading: &&str| {
            cells.iter().find(|cell| cell.0 == heading).map_or("-".into(), |cell| cell.1.clone())
        };
        table.rows.push(named.iter().map(|&at| names[at].clone()).chain(headings.iter().map(cell)).collect());
    }
    let mut caption = distinct(captions).join(". ");
    if rows.iter().flat_map(|(_, cells)| cells).any(|(_, text)| text.ends_with(']')) {
        caption += ". Brackets hold the 95% bootstrap interval of a mean";
    }
    Ok((caption + ".", table))
}
