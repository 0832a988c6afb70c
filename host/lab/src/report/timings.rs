//! Wall times for a reader: running apart from compiling, and which differences can be believed.

use super::Summary;
use super::section::WORKLOAD;
use crate::groups::group_by;
use crate::results::{ResultTable, Row};
use crate::statistics::{Interval, median_bounds};
use crate::table::Table;

/// With fewer rounds, one of two equal points is too often ahead in all of them.
const FEWEST_ROUNDS: usize = 5;

/// The summary of `timings`. `units` has the number of the row that each is compared with.
pub(crate) fn of_timings(timings: &ResultTable, units: &[Option<usize>], rounds: usize) -> Summary {
    let varies =
        |&column: &usize| timings.rows.iter().any(|row| row.name(column) != timings.rows[0].name(column));
    let named: Vec<usize> = [0].into_iter().chain((1..timings.dimensions()).filter(varies)).collect();
    let confidence = 100.0 * median_bounds(rounds).1;

    let mut summary = Summary::default();
    for (part, caption) in [("run", "Running"), ("steady", "Running in the steady state")] {
        let interval = |row: &Row, unit: &str| {
            let [value, low, high] =
                ["", "_low", "_high"].map(|end| timings.metric(row, &format!("{part}{end}_{unit}")));
            Some(Interval { value: value?, low: low?, high: high? })
        };
        let names = named.iter().map(|&column| timings.columns[column].as_str());
        let mut table = Table::new(names.chain(["running (ms)", "ratio", "verdict", "compiling (ms)"]));
        for (index, row) in timings.rows.iter().enumerate() {
            let Some(Interval { value, low, high }) = interval(row, "seconds") else { continue };
            let [value, low, high] = [value, low, high].map(milliseconds);
            let (ratio, verdict) = match interval(row, "ratio") {
                _ if units[index] == Some(index) => ("1".into(), "the baseline"),
                Some(ratio) => (ratio.to_string(), verdict(ratio, rounds)),
                None => ("-".into(), "-"),
            };
            let compiling = timings.metric(row, "compile_seconds").map(milliseconds).unwrap_or_default();
            let figures = [format!("{value} [{low}, {high}]"), ratio, verdict.into(), compiling];
            table.rows.push(row.names(&named).into_iter().map(String::from).chain(figures).collect());
        }
        if part == "steady" {
            table = table.clone().with_columns(&table.columns[..named.len() + 3]).expect("they are its own");
        }
        if !table.rows.is_empty() {
            let caption = format!("{caption}: medians of {rounds} rounds, with {confidence:.0}% intervals");
            summary.tables.push((caption, table));
        }
    }
    summary.tables.extend(means(timings, &named[1..]));
    summary
}

/// The mean ratio of each `setting` over each group of workloads. A setting that failed on one of them has none.
fn means(timings: &ResultTable, setting: &[usize]) -> Option<(String, Table)> {
    let names = setting.iter().map(|&column| timings.columns[column].as_str());
    let mut table = Table::new(["group"].into_iter().chain(names).chain(["ratio"]));
    for (key, rows) in group_by(&timings.rows, |row| [vec![row.group.as_str()], row.names(setting)].concat())
    {
        let ratios =
            |(_, rows): (_, Vec<&Row>)| rows.iter().map(|row| timings.metric(row, "run_ratio")).collect();
        let workloads: Option<Vec<_>> =
            group_by(rows, |row| row.name(WORKLOAD)).into_iter().map(ratios).collect();
        if let Some(mean) = workloads.and_then(|workloads| Interval::of_geometric_mean(&workloads)) {
            table.rows.push(key.into_iter().map(String::from).chain([mean.to_string()]).collect());
        }
    }
    if table.rows.iter().all(|row| row[0].is_empty()) {
        table = table.clone().with_columns(&table.columns[1..]).expect("they are its own");
    }
    let caption = "Running: geometric means over the workloads, with 95% bootstrap intervals";
    (!setting.is_empty() && !table.rows.is_empty()).then(|| (caption.into(), table))
}

fn verdict(ratio: Interval, rounds: usize) -> &'static str {
    match ratio {
        _ if ratio.low <= 1.0 && 1.0 <= ratio.high => "tie: within the interval",
        _ if rounds < FEWEST_ROUNDS => "too few rounds to tell",
        _ if ratio.high < 1.0 => "faster",
        _ => "slower",
    }
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.*}", if seconds < 0.01 { 3 } else { 1 }, seconds * 1e3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_counts_only_if_its_interval_leaves_out_1() {
        let of = |low, high, rounds| verdict(Interval { value: f64::midpoint(low, high), low, high }, rounds);
        assert_eq!([of(0.5, 0.99, 9), of(1.01, 1.1, 9)], ["faster", "slower"]);
        assert!(of(0.5, 1.01, 9).starts_with("tie") && of(0.5, 0.6, 2).starts_with("too few"));
    }
}
