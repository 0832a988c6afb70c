//! The figures that bars and tables show: a group for each workload, and the geometric means of each set of workloads.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::select::{Panel, Selection};
use super::style::PALETTE;
use crate::groups::{geometric_mean, group_by};
use crate::results::Row;
use crate::statistics::Interval;

const MEAN: &str = "geometric mean";

pub(super) struct Group<'a> {
    pub name: String,
    pub bars: Vec<Bar<'a>>,
}

#[derive(Clone)]
pub(super) struct Bar<'a> {
    /// Its name in the legend.
    pub name: String,
    /// `None` where the point failed or was not run.
    pub height: Option<f64>,
    /// The ends of its whisker: the interval of a mean, or the layout's noise around a point.
    pub whisker: Option<[f64; 2]>,
    pub has_failed: bool,
    pub is_mean: bool,
    /// Its point, if it has one.
    pub row: Option<&'a Row>,
}

impl Bar<'_> {
    /// Its height, and the interval of a mean. A ratio has three decimals, a count none, and all else four digits or more.
    pub fn text(&self, is_ratio: bool) -> String {
        let Some(height) = self.height else { return if self.has_failed { "failed" } else { "-" }.into() };
        let decimals = match height {
            _ if is_ratio => 3,
            whole if whole.fract() == 0.0 => 0,
            other => (3.0 - libm::log10(other.abs()).floor()).clamp(0.0, 20.0) as usize,
        };
        let interval = self
            .whisker
            .filter(|_| self.is_mean)
            .map(|[low, high]| format!(" [{low:.decimals$}, {high:.decimals$}]"));
        format!("{height:.decimals$}{}", interval.unwrap_or_default())
    }
}

/// The groups of each panel.
pub(super) fn compare<'a>(selection: &Selection<'a>, panels: &[Panel<'a>]) -> Vec<Vec<Group<'a>>> {
    let groups = groups(selection, panels);
    // If colours cannot tell the bars apart, as with the policies of a whole class, they change places with the groups.
    match groups[0][0].bars.len() > groups.iter().map(Vec::len).fold(PALETTE.len(), usize::max) {
        true => groups.iter().map(|groups| transposed(groups)).collect(),
        false => groups,
    }
}

/// The names of the bars. If the experiment has an objective, and they are no numbers, the best comes first.
fn names<'a>(selection: &Selection<'a>) -> Vec<Cow<'a, str>> {
    let mut bars = group_by(selection.rows.iter().copied(), |row| row.text(selection.x));
    let has_names = selection.rows.iter().any(|row| row.number(selection.x).is_none());
    if let Some(objective) = selection.results.objective.as_deref().filter(|_| has_names) {
        // Rows that this plot leaves out count too, so that a name has the same colour in every plot.
        let all: FxHashMap<_, _> =
            group_by(&selection.table().rows, |row| row.text(selection.x)).into_iter().collect();
        bars.sort_by_cached_key(|(name, rows)| {
            let costs = all
                .get(name)
                .unwrap_or(rows)
                .iter()
                .filter_map(|row| selection.results.value(row, objective));
            let mean = geometric_mean(costs);
            // The bits of positive numbers are in the order of the numbers.
            (rows.iter().any(|row| selection.has_failed(row)), mean.map(f64::to_bits))
        });
    }
    bars.into_iter().map(|(name, _)| name).collect()
}

/// The groups that count in the means. A bar that failed anywhere has no mean, so that all means are over the same
/// workloads. Only if that would leave no mean at all are the groups with a failure left out instead.
pub(super) fn counted_groups<'a>(selection: &Selection<'a>) -> (FxHashSet<Vec<&'a str>>, bool) {
    let is_sound = |rows: &[&Row]| !rows.iter().any(|row| selection.has_failed(row));
    let bars = group_by(selection.rows.iter().copied(), |row| row.text(selection.x));
    let are_all = bars.iter().any(|(_, rows)| is_sound(rows));
    let mut groups = group_by(selection.rows.iter().copied(), |row| row.names(&selection.series));
    groups.retain(|(_, rows)| are_all || is_sound(rows));
    (groups.into_iter().map(|(key, _)| key).collect(), are_all)
}

/// The groups whose workloads share a `group` stand together, and are followed by their means.
fn groups<'a>(selection: &Selection<'a>, panels: &[Panel<'a>]) -> Vec<Vec<Group<'a>>> {
    let names = names(selection);
    let (counted, _) = counted_groups(selection);
    let workload = selection.table().find("workload").filter(|column| selection.series.contains(column));
    let of_panel = |panel: &Panel<'a>| {
        let mut groups = Vec::new();
        let sets = group_by(panel.rows.iter().copied(), |row| workload.map_or("", |_| row.group.as_str()));
        let is_divided = sets.len() > 1;
        let has_zeros = panel.rows.iter().any(|row| selection.value(row, panel.metrics[0]) == Some(0.0));
        for (set, rows) in sets {
            let (first, mut averaged) = (groups.len(), Vec::new());
            for (key, rows) in group_by(rows, |row| row.names(&selection.series)) {
                let own = workload.map(|column| rows[0].name(column));
                averaged.extend(counted.contains(&key).then_some((own, groups.len())));
                groups.push(group_of_rows(selection, panel.metrics[0], &rows, &names));
            }
            if groups.len() > first + 1 {
                let workloads = group_by(averaged, |&(workload, _)| workload);
                let mean = |(index, name): (usize, &Cow<str>)| {
                    let heights = |(_, own): &(_, Vec<(_, usize)>)| {
                        own.iter().map(|&(_, at)| groups[at].bars[index].height).collect()
                    };
                    mean_bar(
                        name,
                        has_zeros,
                        &workloads.iter().map(heights).collect::<Option<Vec<_>>>().unwrap_or_default(),
                    )
                };
                let name = match set {
                    "" if is_divided => "mean of no group".into(),
                    "" if has_zeros => "average".into(),
                    "" => MEAN.into(),
                    set => format!("mean of {set}"),
                };
                let bars = names.iter().enumerate().map(mean).collect();
                groups.push(Group { name, bars });
            }
        }
        groups
    };
    panels.iter().map(of_panel).collect()
}

/// A bar for each of `names`.
fn group_of_rows<'a>(selection: &Selection, metric: &str, rows: &[&'a Row], names: &[Cow<str>]) -> Group<'a> {
    let by_name: FxHashMap<_, _> = rows.iter().map(|&row| (row.text(selection.x), row)).collect();
    let bar = |name: &Cow<str>| {
        let row = by_name.get(name);
        let height = row.and_then(|row| selection.value(row, metric));
        // The noise is that of a comparison, so the bar that others are divided by has none of its own.
        let is_unit = selection.is_relative() && height == Some(1.0);
        let noise = row.filter(|_| !is_unit).and_then(|row| selection.results.noise(row, metric));
        let whisker =
            height.zip(noise).map(|(height, noise)| [height / (1.0 + noise), height * (1.0 + noise)]);
        let has_failed = row.is_some_and(|row| selection.has_failed(row));
        Bar { name: name.to_string(), height, whisker, has_failed, is_mean: false, row: row.copied() }
    };
    Group { name: selection.label(rows[0], &selection.series), bars: names.iter().map(bar).collect() }
}

/// The mean of the heights of some `workloads`. If a metric `has_zeros`, it is their plain average.
fn mean_bar(name: &str, has_zeros: bool, workloads: &[Vec<f64>]) -> Bar<'static> {
    let heights = workloads.concat();
    let average =
        Some(heights.iter().sum::<f64>() / heights.len() as f64).filter(|average| average.is_finite());
    let height = if has_zeros { average } else { geometric_mean(heights) };
    let interval = Interval::of_geometric_mean(workloads).filter(|mean| !has_zeros && mean.low < mean.high);
    let whisker = interval.map(|mean| [mean.low, mean.high]);
    Bar { name: name.into(), height, whisker, has_failed: false, is_mean: true, row: None }
}

/// A group for each bar, with a bar for each group.
fn transposed<'a>(groups: &[Group<'a>]) -> Vec<Group<'a>> {
    let group = |(index, first): (usize, &Bar)| {
        let bars = groups.iter().map(|group| Bar { name: group.name.clone(), ..group.bars[index] });
        Group { name: first.name.clone(), bars: bars.collect() }
    };
    groups[0].bars.iter().enumerate().map(group).collect()
}
