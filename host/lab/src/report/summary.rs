//! What a sweep comes to: the answer, the rankings, and the best setting for each workload. Each group of workloads
//! stands apart.

use inlab_runtime::Status;

use super::section::{Section, WORKLOAD};
use crate::experiment::Experiment;
use crate::groups::{distinct, group_by};
use crate::results::{Results, Row};
use crate::table::Table;

const NOISE_NOTE: &str = "Cycles are simulated. Noise is how far the placement of the code alone may move them. Settings \
    within it of each other are a tie.";
const INTERVAL_NOTE: &str = "Brackets hold a mean's 95% bootstrap interval: how far it may move with other workloads of \
    the same kind.";

/// Sentences and tables. Each table stands under its caption.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Which settings are the best, in a few sentences.
    pub answer: Vec<String>,
    /// The best settings and the rankings.
    pub tables: Vec<(String, Table)>,
    /// The numbers of the tables that belong to the answer. The others go into detail.
    pub(crate) leading: Vec<usize>,
    /// Sentences that say how to read them.
    pub notes: Vec<String>,
}

impl Summary {
    pub(crate) fn new(results: &Results, experiment: &Experiment) -> Summary {
        let table = &results.table;
        let has_groups = table.rows.iter().any(|row| !row.group.is_empty());
        let filled =
            |row: &Row| (0..table.dimensions()).filter(|&at| !row.point[at].is_empty()).collect::<Vec<_>>();

        let (mut summary, mut has_intervals) = (Summary::default(), false);
        for ((group, columns), rows) in group_by(&table.rows, |row| (row.group.as_str(), filled(row))) {
            let Some(section) = Section::new(results, experiment, rows, &columns) else { continue };
            let heading = match group {
                "" if has_groups => "In no group. ".into(),
                "" => String::new(),
                name => format!("Group `{name}`. "),
            };
            let headed = |(caption, table): (String, Table)| (format!("{heading}{caption}"), table);
            summary.answer.extend(section.unmeasured.map(|objective| {
                format!("{heading}No point has a value of the objective, `{objective}`, so nothing is ranked by it.")
            }));
            summary.answer.extend(section.answer().into_iter().map(|line| format!("{heading}{line}")));
            summary.tables.push(headed(section.best()));
            let mut first_leading = summary.tables.len();
            summary.tables.extend(section.rankings().into_iter().map(headed));
            // If the best setting depends on an argument, a mean over its values is only a detail.
            if let Some(table) = section.best_by_argument() {
                first_leading = summary.tables.len();
                summary.tables.push(headed(table));
            }
            summary.leading.extend(first_leading..summary.tables.len());
            summary.notes.extend(
                section
                    .caveat()
                    .into_iter()
                    .chain(section.lost_reference())
                    .map(|note| format!("{heading}{note}")),
            );
            has_intervals |= section.workload_count() > 1 && !section.setting.is_empty();
        }
        if summary.answer.is_empty() {
            let is_any_ok = table.rows.iter().any(|row| row.status == Status::Ok);
            let names = distinct(table.rows.iter().map(|row| row.name(WORKLOAD))).join(", ");
            summary.answer.push(match is_any_ok {
                true => format!("No settings can be compared by their cost. The workloads are {names}."),
                false => "Every point failed.".into(),
            });
        }
        let has_noise = table.rows.iter().any(|row| results.noise(row, "cycles").is_some());
        let notes = [has_noise.then_some(NOISE_NOTE), has_intervals.then_some(INTERVAL_NOTE)];
        summary.notes.extend(notes.into_iter().flatten().map(String::from));
        summary
    }
}
