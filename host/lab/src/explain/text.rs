//! Reports as text for a terminal: the hottest rows, with the cold ones folded.

use std::collections::HashSet;

use super::grid::{self, Column, change, grouped, paragraph, percent};
use super::outline::{Line, Outlined, fold};
use super::{
    CallRow, Counts, ExpansionRow, ProfileRow, Report, Rows, RunSummary, Source, Spread, StagesRow,
    StatisticsRow, Tier, Verdict, View,
};
use crate::groups::group_by;

/// Code that is not optimised is folded unless it has one part in this many of the run's cost.
const NOTABLE_PARTS: u64 = 100;

/// Folded rows within a unit get no line unless together they have one part in this many.
const FOLD_PARTS: u64 = 500;

/// How much text there is room for.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The characters in a line.
    pub width: usize,
    /// The most rows; `None` shows all, intrinsics and the core library's too.
    pub top: Option<usize>,
}

impl Default for Layout {
    fn default() -> Self {
        Layout { width: 132, top: Some(60) }
    }
}

/// The lines of a folded tree, from which columns are cut.
struct Lines<'r, R> {
    lines: Vec<Line<'r, R>>,
    run: &'r RunSummary,
}

impl<'r, R: Outlined> Lines<'r, R> {
    fn new(report: &'r Report, rows: &'r [R], layout: Layout, notable: impl Fn(&R) -> bool) -> Self {
        let mut lines =
            fold(rows, layout.top.unwrap_or(usize::MAX), |row| layout.top.is_none() || notable(row));
        let least = report.run.measured.unwrap_or(0) / FOLD_PARTS;
        lines.retain(|line| !matches!(line, Line::Folded { depth: 1.., heat, .. } if *heat < least));
        Lines { lines, run: &report.run }
    }

    fn cells(&self, cell: impl Fn(&R) -> Option<String>) -> Vec<String> {
        let cell = |line: &Line<R>| if let Line::Row(row) = line { cell(row) } else { None };
        self.lines.iter().map(|line| cell(line).unwrap_or_default()).collect()
    }

    /// The indented names.
    fn names(&self, heading: &str, name: impl Fn(&R) -> String) -> Column {
        let indent = |depth: usize| " ".repeat(depth + depth.min(6));
        let cell = |line: &Line<R>| match line {
            Line::Row(row) => indent(row.depth()) + &name(row),
            Line::Folded { depth, siblings, .. } => {
                format!("{}… {} more", indent(*depth), grouped(*siblings as u64))
            }
        };
        Column::text(heading, 34, self.lines.iter().map(cell).collect())
    }

    /// The measured cost of each line, and its share of the run's.
    fn costs(&self) -> [Column; 2] {
        let column = |show: &dyn Fn(u64, u64) -> String| {
            let heat = |line: &Line<R>| match line {
                Line::Row(row) => row.heat(),
                Line::Folded { heat, .. } => *heat,
            };
            let cell = |line| self.run.measured.map(|whole| show(heat(line), whole)).unwrap_or_default();
            self.lines.iter().map(cell).collect()
        };
        let heading = if self.run.cost_unit == "fuel" { "Fuel" } else { "Sim. cycles" };
        [
            Column::numbers(heading, column(&|cost, _| grouped(cost))).optional(1),
            Column::numbers("%", column(&percent)),
        ]
    }
}

impl RunSummary {
    /// What was run and what it cost, then whatever a reader must know about the measured column.
    fn text(&self, is_measured: bool, width: usize) -> String {
        let RunSummary { program, target, metrics, cost_unit, .. } = self;
        let figures = [
            (self.cost(), *cost_unit),
            (metrics.compile_fuel, "compile fuel"),
            (metrics.code_bytes, "code bytes"),
            (metrics.inlined, "inlined"),
            (metrics.deopts, "deopts"),
        ];
        let figures =
            figures.iter().filter_map(|(figure, name)| Some(format!("{} {name}", grouped((*figure)?))));
        let figures = figures.chain(metrics.scalar_simd.map(|_| "SIMD lane by lane".into()));
        let figures: Vec<_> = figures.chain(metrics.caveats()).collect();
        let ending = self
            .message
            .as_ref()
            .map(|why| format!("The run ended early: {}", why.lines().next().unwrap_or_default()));
        let caveat = match self.measured {
            None if is_measured => {
                Some("Costs are not measured: that needs a metered run that ends within limit.fuel.".into())
            }
            Some(sum) if Some(sum) != self.cost() => Some(format!(
                "The measured costs add up to {}. They are not exact after a trap or a stack overflow, or if \
                 the real clock steers the program.",
                grouped(sum)
            )),
            _ => None,
        };
        let lines = [format!("{program} on {target}: {}", figures.join("; "))]
            .into_iter()
            .chain(ending)
            .chain(caveat);
        lines.map(|line| paragraph(&line, width)).collect()
    }
}

impl Report {
    /// The report for a terminal.
    pub fn text(&self, layout: Layout) -> String {
        let stage = self.stage.as_deref().unwrap_or_default();
        let (columns, legend) = match &self.rows {
            Rows::Calls(rows) => {
                (self.call_columns(rows, layout), "A call's cost includes what was inlined there.".into())
            }
            Rows::Profiles(rows) => {
                (self.profile_columns(rows, layout), "Optimised code updates no profiles.".into())
            }
            Rows::Expansions(rows) => (
                self.expansion_columns(rows, layout),
                format!(
                    "IR nodes at the stage `{stage}`, as deep/self. Size and Cycles are static estimates."
                ),
            ),
            Rows::Statistics(rows) => (
                self.statistics_columns(rows, layout),
                format!(
                    "IR nodes at the stage `{stage}`, as sum (min average max). Size and Cycles are static estimates."
                ),
            ),
            Rows::Stages(rows) => (
                self.stage_columns(rows, layout),
                "IR nodes at each stage, with those of descendants. The other columns go from stage to stage. Size and \
                 Cycles are static estimates."
                    .into(),
            ),
        };
        let more = if layout.top.is_some() { " --all shows every row." } else { "" };
        let summary = self.run.text(self.view != View::Profiles, layout.width);
        format!(
            "{summary}\n{}{}",
            grid::render(columns, layout.width),
            paragraph(&(legend + more), layout.width)
        )
    }

    fn is_notable(&self, tier: Tier, cost: Option<u64>) -> bool {
        let is_dear =
            cost.zip(self.run.measured).is_some_and(|(cost, whole)| cost >= whole.div_ceil(NOTABLE_PARTS));
        tier == Tier::Optimized || is_dear || self.function.is_some()
    }

    /// Gives a unit's title, with its number if that is needed to tell recompilations apart.
    fn unit_titles(&self) -> impl Fn(usize, &str) -> String {
        let namesakes = group_by(&self.units, |unit| unit.title.as_str()).into_iter();
        let repeated: HashSet<&str> =
            namesakes.filter(|(_, units)| units.len() > 1).map(|(title, _)| title).collect();
        move |unit, title| if repeated.contains(title) { format!("{title} #{unit}") } else { title.into() }
    }

    fn call_columns(&self, rows: &[CallRow], layout: Layout) -> Vec<Column> {
        let lines = Lines::new(self, rows, layout, |row| match row.verdict {
            Some(Verdict::Expanded) => false,
            // Names like these are the front end's own calls.
            Some(Verdict::Removed) if row.name.starts_with("__") => false,
            Some(Verdict::Removed) => row.source.as_ref().is_some_and(|source| !source.core),
            _ => self.is_notable(row.tier, row.cost),
        });
        let title = self.unit_titles();
        let name = |row: &CallRow| match row.verdict {
            Some(verdict) => format!("{} {}", format!("{verdict:?}").to_lowercase(), row.name),
            None => title(row.unit, &row.name),
        };
        let calls = |row: &CallRow| {
            Some(
                grouped(row.calls?)
                    + &row.block_runs.map(|runs| format!("+{}", grouped(runs))).unwrap_or_default(),
            )
        };
        let size = |row: &CallRow| {
            let tried = row.trial_size.map(|size| format!(">{}", grouped(size))).unwrap_or_default();
            Some(
                grouped(row.size?)
                    + &tried
                    + &row.compiled_size.map(|size| format!("/{size}")).unwrap_or_default(),
            )
        };
        let why = |row: &CallRow| {
            let group = row.grouped.map(|calls| format!(", as a group of {}", calls + 1));
            Some(row.reason.clone()? + &group.unwrap_or_default())
        };
        let receivers = |row: &CallRow| {
            let parts: Vec<_> =
                row.receivers.iter().map(|(name, calls)| format!("{name} {}", grouped(*calls))).collect();
            // A site in the core library sees the receivers of all its callers.
            let is_own = row.source.as_ref().is_some_and(|source| !source.core);
            (parts.len() > 1 && is_own).then(|| parts.join(", "))
        };
        let tried = |row: &CallRow| {
            let check = row.checked.as_ref()?;
            let effect = self
                .run
                .cost()
                .zip(check.cost)
                .map(|(old, new)| format!(", {} {}", self.run.cost_unit, change(old, new)));
            Some(format!(
                "{}{}",
                if check.flipped { "flipped" } else { "did not flip" },
                effect.unwrap_or_default()
            ))
        };
        let mut columns = Vec::from(lines.costs());
        columns.extend([
            lines.names("Call", name),
            Column::text("At", 18, lines.cells(|row| place(&row.source))),
            Column::numbers("Calls", lines.cells(calls)),
            Column::numbers("Size", lines.cells(size)),
            Column::text("Why", 32, lines.cells(why)).spilling(3),
            Column::text("Flip", 20, lines.cells(|row| Some(row.flip.join(" ")))).spilling(2),
            Column::text("Tried", usize::MAX, lines.cells(tried)).spilling(0),
            Column::text("Receivers", usize::MAX, lines.cells(receivers)).spilling(0),
        ]);
        columns
    }

    fn profile_columns(&self, rows: &[ProfileRow], layout: Layout) -> Vec<Column> {
        let is_own = |row: &ProfileRow| row.source.as_ref().is_some_and(|source| !source.core);
        let lines = Lines::new(self, rows, layout, |row| is_own(row) || self.function.is_some());
        vec![
            lines.names(
                "Profile",
                |row| if row.depth == 0 { row.function.clone() } else { row.subject.into() },
            ),
            Column::text("At", 18, lines.cells(|row| place(&row.source).filter(|_| row.depth > 0))),
            Column::text("Kind", usize::MAX, lines.cells(|row| Some(row.kind.into()))),
            Column::text("State", 56, lines.cells(|row| Some(row.state.clone()))).spilling(1),
        ]
    }

    /// What a tree calls an inlined method, or a construct with this `text`.
    fn label(&self, name: &str, text: Option<&str>) -> String {
        match text.filter(|_| self.view == View::Nodes) {
            Some(text) if name.starts_with("call ") || name == "primitive" || text.starts_with(name) => {
                text.into()
            }
            Some(text) => format!("{name} {text}"),
            None => name.into(),
        }
    }

    fn expansion_columns(&self, rows: &[ExpansionRow], layout: Layout) -> Vec<Column> {
        let lines = Lines::new(self, rows, layout, |row| self.is_notable(row.tier, row.cost));
        let title = self.unit_titles();
        let name = |row: &ExpansionRow| match row.depth {
            0 => title(row.unit, &row.name),
            _ => self.label(&row.name, row.text.as_deref()),
        };
        let pair = |heading: &str, importance: u8, figure: fn(&Counts) -> u64| {
            let cell = |row: &ExpansionRow| match figure(&row.deep) {
                _ if matches!(row.tier, Tier::Other | Tier::Host) => None,
                0 => Some("0".into()),
                deep => Some(format!("{deep}/{}", figure(&row.own))),
            };
            Column::numbers(heading, lines.cells(cell)).optional(importance)
        };
        let mut columns = Vec::from(lines.costs());
        columns.extend([
            Column::numbers("Self%", lines.cells(|row| Some(percent(row.self_cost?, self.run.measured?)))),
            lines.names("Name", name),
            Column::numbers("Freq", lines.cells(|row| Some(frequency(row.frequency)))).optional(9),
            pair("Count", u8::MAX, |counts| counts.count),
            pair("Size", 4, |counts| counts.size),
            pair("Cycles", 3, |counts| counts.cycles),
            pair("Ifs", 5, |counts| counts.ifs),
            pair("Loops", 6, |counts| counts.loops),
            pair("Invokes", 8, |counts| counts.invokes),
            pair("Allocs", 7, |counts| counts.allocs),
            Column::numbers("IR", lines.cells(|row| row.first_node.clone())).optional(2),
            Column::text("At", 18, lines.cells(|row| place(&row.source))).optional(10),
        ]);
        columns
    }

    fn stage_columns(&self, rows: &[StagesRow], layout: Layout) -> Vec<Column> {
        let lines =
            Lines::new(self, rows, layout, |row| row.tier.is_none_or(|tier| self.is_notable(tier, row.cost)));
        let title = self.unit_titles();
        let name = |row: &StagesRow| match (row.depth, row.unit) {
            (0, Some(unit)) => title(unit, &row.name),
            _ => self.label(&row.name, row.text.as_deref()),
        };
        let steps = |heading: &str, importance: u8, figure: fn(Counts) -> u64| {
            let cell = |row: &StagesRow| {
                let figures: Vec<_> = row.counts().map(|counts| figure(counts).to_string()).collect();
                row.counts().any(|counts| figure(counts) > 0).then(|| figures.join("→"))
            };
            Column::numbers(heading, lines.cells(cell)).optional(importance)
        };
        let mut columns = Vec::from(lines.costs());
        columns.push(lines.names("Name", name));
        for (index, stage) in self.stage.iter().flat_map(|stages| stages.split(',')).enumerate() {
            let nodes = |row: &StagesRow| Some(row.counts().nth(index)?.count.to_string());
            columns.push(Column::numbers(stage, lines.cells(nodes)));
        }
        columns.extend([
            steps("Size", 3, |counts| counts.size),
            steps("Cycles", 2, |counts| counts.cycles),
            steps("Ifs", 4, |counts| counts.ifs),
            steps("Loops", 5, |counts| counts.loops),
            steps("Invokes", 7, |counts| counts.invokes),
            steps("Allocs", 6, |counts| counts.allocs),
            Column::text("At", 18, lines.cells(|row| place(&row.source))).optional(8),
        ]);
        columns
    }

    fn statistics_columns(&self, rows: &[StatisticsRow], layout: Layout) -> Vec<Column> {
        let lines = Lines::new(self, rows, layout, |_| true);
        let cells =
            |cell: &dyn Fn(&StatisticsRow) -> String| lines.cells(|row| (row.count > 0).then(|| cell(row)));
        let spread = |heading: &str, figure: fn(&StatisticsRow) -> Spread| {
            let show = |Spread { sum, min, average, max }| format!("{sum} ({min} {average:.1} {max})");
            Column::numbers(heading, cells(&|row| show(figure(row))))
        };
        let sum = |heading: &str, figure: fn(&StatisticsRow) -> u64| {
            Column::numbers(heading, cells(&|row| figure(row).to_string()))
        };
        let title = self.unit_titles();
        let largest = |row: &StatisticsRow| {
            let largest = row.largest.as_ref()?;
            Some(
                format!(
                    "{} {}",
                    place(&largest.source).unwrap_or_default(),
                    title(largest.unit, &largest.title)
                )
                .trim()
                .into(),
            )
        };
        let mut columns = Vec::from(lines.costs());
        columns.extend([
            lines.names("Name", |row| row.name.clone()).shrinking_to(20),
            sum("Count", |row| row.count as u64),
            spread("IR nodes", |row| row.nodes),
            spread("Size", |row| row.size).optional(3),
            spread("Cycles", |row| row.cycles).optional(2),
            sum("Ifs", |row| row.ifs).optional(4),
            sum("Loops", |row| row.loops).optional(5),
            sum("Invokes", |row| row.invokes).optional(7),
            sum("Allocs", |row| row.allocs).optional(6),
            Column::text("Largest", 14, lines.cells(largest)).optional(8),
        ]);
        columns
    }
}

fn place(source: &Option<Source>) -> Option<String> {
    source.as_ref().map(Source::to_string)
}

fn frequency(runs: f32) -> String {
    match runs {
        ..100.0 => format!("{runs:.2}"),
        ..1e6 => format!("{runs:.0}"),
        _ => format!("{runs:.0e}"),
    }
}
