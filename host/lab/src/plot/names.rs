//! The words on a plot: its title, and the names and units of its axes.

use super::layout::DOT;
use super::scene::{Area, Mark};
use super::select::{Panel, Selection};
use crate::results::{COST, Row, describe_metric};

/// The unit of each parameter that has one.
const UNITS: [(&str, &str); 12] = [
    ("profile.probability_log", "p, for one sample in 2^p"),
    ("inline.threshold", "calls"),
    ("inline.max_size", "IR nodes"),
    ("inline.budget", "IR nodes"),
    ("inline.module_growth", "% over no inlining"),
    ("inline.max_depth", "levels"),
    ("inline.max_recursion", "levels"),
    ("inline.max_targets", "targets"),
    ("bitpermute.unroll_limit", "bits"),
    ("measure.warmup", "clock readings"),
    ("limit.fuel", "fuel"),
    ("limit.memory", "bytes"),
];

impl<'a> Selection<'a> {
    pub fn column_name(&self, column: usize) -> String {
        let name = self.table().columns[column].trim_start_matches("arg.");
        match UNITS.iter().find(|(parameter, _)| *parameter == name) {
            Some((_, unit)) => format!("{name} ({unit})"),
            None => describe_metric(name).into(),
        }
    }

    pub fn x_name(&self) -> String {
        self.spec.x_label.clone().unwrap_or_else(|| self.column_name(self.x))
    }

    /// What `metrics` are called in `rows`, where `cost` may mean one thing only.
    fn metrics_name(&self, rows: &[&Row], metrics: &[&'a str]) -> String {
        let meanings = self.meanings(rows, metrics);
        if meanings.len() > 1 && meanings.iter().all(|metric| unit(metric) == "fuel") {
            return "fuel".into();
        }
        match &meanings.into_iter().map(describe_metric).collect::<Vec<_>>()[..] {
            [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
            one => one.concat(),
        }
    }

    pub fn y_name(&self, panel: &Panel<'a>) -> String {
        let name = self.metrics_name(&panel.rows, &panel.metrics);
        self.spec.y_label.clone().unwrap_or_else(|| match self.spec.per {
            // A ratio has no unit.
            _ if self.is_relative() => format!("{} (ratio)", name.split(" (").next().unwrap_or_default()),
            Some(per) => format!("{name} / {per}"),
            None => name,
        })
    }

    pub fn title(&self) -> String {
        self.spec.title.clone().unwrap_or_else(|| {
            let name = self.metrics_name(&self.rows, &self.metrics);
            let x = describe_metric(self.table().columns[self.x].trim_start_matches("arg."));
            let (initial, rest) = name.split_at(name.chars().next().map_or(0, char::len_utf8));
            let link = if self.kind == super::Kind::Bars { "by" } else { "against" };
            format!("{}{rest} {link} {x}", initial.to_uppercase())
        })
    }

    /// What a page shows when `area`, which stands for `metric` in `row`, is pointed at.
    pub fn mark(&self, area: Area, row: &Row, metric: &str) -> Mark {
        let (point, name) = (self.table().describe(row), describe_metric(self.results.meaning(row, metric)));
        let value = self.results.value(row, metric).map_or(row.status.to_string(), |value| value.to_string());
        let drawn = self.value(row, metric).filter(|_| self.is_relative() || self.spec.per.is_some());
        let drawn = drawn.map(|drawn| format!(", drawn as {drawn:.3}")).unwrap_or_default();
        Mark { area, point: row.point.clone(), text: format!("{point}\n{name}: {value}{drawn}") }
    }

    /// The small print: what was assumed, what all rows share, what ratios are relative to, and the fuel model.
    pub fn conditions(&self) -> String {
        let table = self.table();
        let is_shared =
            |&column: &usize| self.rows.iter().all(|row| row.name(column) == self.rows[0].name(column));
        let shared = (0..table.dimensions())
            .filter(is_shared)
            .filter(|&column| self.rows[0].name(column) != "default");
        let mut parts = vec![self.label(self.rows[0], &shared.collect::<Vec<_>>())];
        match self.rows.iter().filter(|row| self.results.assumes_stack(row)).count() {
            0 => {}
            some if some < self.rows.len() => parts.insert(0, "opt.assume = stack at some points".into()),
            _ if parts[0].contains("opt.assume") => {}
            _ => parts.insert(0, "opt.assume = stack".into()),
        }
        if self.rows.iter().any(|row| self.results.has_scalar_simd(row)) {
            parts.insert(0, "SIMD lane by lane".into());
        }
        if self.spec.is_relative_to_no_inlining(table) {
            parts.push("relative to no inlining".into());
        } else if self.is_relative() {
            let cells: Vec<_> =
                self.spec.relative_to.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            parts.push(format!("relative to {}", cells.join(", ")));
        }
        if let Some(model) = self
            .results
            .fuel_model
            .as_ref()
            .filter(|_| self.metrics_name(&self.rows, &self.metrics).contains("fuel"))
        {
            parts.push(format!("fuel model: {model}"));
        }
        if self.metrics.iter().all(|metric| is_cost(metric)) {
            parts.push("lower is better".into());
        }
        parts.retain(|part| !part.is_empty());
        parts.join(DOT)
    }
}

/// What a metric counts, which is the last word of its name.
pub(super) fn unit(metric: &str) -> &str {
    metric.rsplit('_').next().unwrap_or(metric)
}

/// Whether less of `metric` is plainly better, so that there is a best point to mark.
pub(super) fn is_cost(metric: &str) -> bool {
    metric == COST || ["fuel", "cycles", "seconds", "instructions"].contains(&unit(metric))
}
