//! Two settings side by side: the decisions that differ, and what that did to each metric and each method.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::observer::Stage;
use inlab_runtime::Run;
use inlab_runtime::policy::SiteName;
use inlab_runtime::trace::Detail;
use serde::Serialize;

use super::grid::{self, Column, change, grouped, paragraph};
use super::{Explainer, Layout, RunSummary, Source, VERSION};
use crate::{Table, account};

/// How many methods the text names.
const MOST_METHODS: usize = 10;

/// These say how a run was trained, and measure nothing.
const TRAINING_FLAGS: [&str; 2] = ["self_trained", "training_cut_short"];

/// One of the two runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Side {
    /// The `NAME=VALUE` settings that are its own.
    pub settings: Vec<String>,
    /// How it went.
    pub run: RunSummary,
}

/// A figure in both runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    /// The metric or the method.
    pub name: String,
    /// In the first.
    pub a: Option<u64>,
    /// In the second.
    pub b: Option<u64>,
}

/// What one run made of a call. If it was compiled more than once, it counts as inlined if it ever was.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ruling {
    /// Whether it was inlined.
    pub inlined: bool,
    /// Why; `None` if the inliner never met the call on this path.
    pub reason: Option<String>,
}

/// A call that only one of the runs inlined.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DecisionChange {
    /// The functions on the way to the call, from the one being compiled, and then the callee.
    pub chain: Vec<String>,
    /// Where the call is.
    pub source: Option<Source>,
    /// The calls that the policy saw where it was inlined.
    pub calls: u64,
    /// In the first run.
    pub a: Ruling,
    /// In the second.
    pub b: Ruling,
    /// Its name in a file for `inline.decisions`.
    pub site: SiteName,
}

/// How two runs of one program differ.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diff {
    /// The version of this form.
    pub version: u32,
    /// The first run.
    pub a: Side,
    /// The second.
    pub b: Side,
    /// Whether they did the same, by a sweep's check. If not, their figures cannot be compared.
    pub same_result: bool,
    /// Every metric that either has.
    pub metrics: Vec<Change>,
    /// The cost of each method's own code, wherever it was inlined, where that differs; largest change first.
    pub methods: Vec<Change>,
    /// The decisions that differ: those that both runs made first, and then by falling calls.
    pub decisions: Vec<DecisionChange>,
}

impl Diff {
    /// Does two runs, of which `a` and `b` are the own settings. `function` narrows the methods and the decisions.
    pub fn run(runs: &[Run; 2], [a, b]: [&[String]; 2], function: Option<&str>) -> anyhow::Result<Diff> {
        let [first, second] =
            &[Explainer::run(&runs[0], Detail::Events)?, Explainer::run(&runs[1], Detail::Events)?];
        let mut diff = Diff::new([first, second], function)?;
        (diff.a.settings, diff.b.settings) = (a.to_vec(), b.to_vec());
        Ok(diff)
    }

    /// Compares two runs that have been made.
    pub fn new(runs @ [a, b]: [&Explainer; 2], function: Option<&str>) -> anyhow::Result<Diff> {
        let names = function.map(|name| a.names_for(name).or_else(|_| b.names_for(name))).transpose()?;
        let is_wanted = |name: &String| names.as_ref().is_none_or(|names| names.contains(name));
        let columns = a.outcome.metrics.columns().into_iter().zip(b.outcome.metrics.columns());
        let metrics = columns
            .map(|((name, a), (_, b))| Change { name, a, b })
            .filter(|each| each.a.or(each.b).is_some() && !TRAINING_FLAGS.contains(&each.name.as_str()));
        let (mut methods, mut decisions) = (method_changes(runs), decision_changes(runs));
        methods.retain(|method| is_wanted(&method.name));
        decisions.retain(|decision| decision.chain.iter().any(is_wanted));
        Ok(Diff {
            version: VERSION,
            a: Side { settings: Vec::new(), run: a.summary() },
            b: Side { settings: Vec::new(), run: b.summary() },
            same_result: a.measurement.difference(&b.measurement).is_none(),
            metrics: metrics.collect(),
            methods,
            decisions,
        })
    }

    /// Metrics, methods and decisions as one table, told apart by the column `kind`.
    pub fn table(&self) -> Table {
        let mut table = Table::new(["kind", "name", "a", "b", "source", "calls", "a_reason", "b_reason"]);
        for (kind, changes) in [("metric", &self.metrics), ("method", &self.methods)] {
            for Change { name, a, b } in changes {
                let figures =
                    [a, b].map(|figure| figure.map(|figure| figure.to_string()).unwrap_or_default());
                let rest = std::iter::repeat_n(String::new(), 4);
                table.rows.push([kind.into(), name.clone()].into_iter().chain(figures).chain(rest).collect());
            }
        }
        for DecisionChange { chain, source, calls, a, b, .. } in &self.decisions {
            let place = source.as_ref().map(Source::to_string).unwrap_or_default();
            let reasons = [a, b].map(|ruling| ruling.reason.clone().unwrap_or_default());
            let cells = [
                "decision".into(),
                chain.join(" > "),
                a.word().into(),
                b.word().into(),
                place,
                calls.to_string(),
            ];
            table.rows.push(cells.into_iter().chain(reasons).collect());
        }
        table
    }

    /// The comparison for a terminal.
    pub fn text(&self, layout: Layout) -> String {
        let Layout { width, top } = layout;
        let mut text = paragraph(&format!("{} on {}", self.a.run.program, self.a.run.target), width);
        for (letter, Side { settings, run }) in [("a", &self.a), ("b", &self.b)] {
            let settings =
                if settings.is_empty() { "no settings of its own".into() } else { settings.join(" ") };
            let ending = run
                .message
                .as_ref()
                .map(|why| format!("; ended early: {}", why.lines().next().unwrap_or_default()));
            let caveats: String = run.metrics.caveats().map(|caveat| format!("; {caveat}")).collect();
            text +=
                &paragraph(&format!("{letter}: {settings}{caveats}{}", ending.unwrap_or_default()), width);
        }
        if !self.same_result {
            text += &paragraph("The two runs differ in what they wrote or in how they ended.", width);
        }
        text += &change_table("Metric", &self.metrics, width);
        if !self.methods.is_empty() {
            let shown = &self.methods[..self.methods.len().min(top.map_or(usize::MAX, |_| MOST_METHODS))];
            text += &change_table(&format!("Own {} of", self.a.run.cost_unit), shown, width);
        }
        let shown = &self.decisions[..self.decisions.len().min(top.unwrap_or(usize::MAX))];
        text += &match self.decisions.len() {
            0 => return text + "\nNo decision differs.\n",
            1 => "\n1 decision differs:\n".into(),
            all if all == shown.len() => format!("\n{all} decisions differ:\n"),
            all => format!("\n{all} decisions differ; --all shows more than these:\n"),
        };
        let cells = |cell: &dyn Fn(&DecisionChange) -> String| shown.iter().map(cell).collect();
        let refusal = |each: &DecisionChange| {
            let reason = if each.a.inlined { &each.b.reason } else { &each.a.reason };
            reason.clone().unwrap_or_else(|| "the inliner never met it on this path".into())
        };
        let columns = vec![
            Column::numbers("Inlined in", cells(&|each| if each.a.inlined { "a" } else { "b" }.into())),
            Column::numbers("Calls", cells(&|each| grouped(each.calls))),
            Column::text("Call", 32, cells(&DecisionChange::path)),
            Column::text(
                "At",
                18,
                cells(&|each| each.source.as_ref().map(Source::to_string).unwrap_or_default()),
            ),
            Column::text("Why not in the other", 40, cells(&refusal)).spilling(1),
        ];
        text + &grid::render(columns, width)
    }
}

impl DecisionChange {
    /// The way to the call. The number of each call in its caller tells copies of one site apart.
    fn path(&self) -> String {
        let calls =
            self.chain.iter().zip(&self.site.path).map(|(caller, (_, call))| format!("{caller} [{call}]"));
        calls.chain(self.chain.last().cloned()).collect::<Vec<_>>().join(" > ")
    }
}

impl Ruling {
    fn of(decision: Option<&&Decision>) -> Self {
        let inlined = decision.is_some_and(|decision| decision.inlined);
        Ruling { inlined, reason: decision.map(|decision| decision.reason.to_string()) }
    }

    fn word(&self) -> &'static str {
        match self {
            Ruling { inlined: true, .. } => "inlined",
            Ruling { reason: Some(_), .. } => "kept",
            Ruling { reason: None, .. } => "unmet",
        }
    }
}

fn change_table(heading: &str, changes: &[Change], width: usize) -> String {
    let cells = |cell: &dyn Fn(&Change) -> Option<String>| {
        changes.iter().map(|each| cell(each).unwrap_or_default()).collect()
    };
    let columns = vec![
        Column::text(heading, 20, cells(&|each| Some(each.name.clone()))),
        Column::numbers("a", cells(&|each| each.a.map(grouped))),
        Column::numbers("b", cells(&|each| each.b.map(grouped))),
        Column::numbers("Change", cells(&|each| Some(change(each.a?, each.b?)))),
    ];
    format!("\n{}", grid::render(columns, width))
}

fn method_changes(runs: [&Explainer; 2]) -> Vec<Change> {
    let mut costs: BTreeMap<String, [u64; 2]> = BTreeMap::new();
    for (side, run) in runs.into_iter().enumerate() {
        for row in run.methods(Stage::Lowered) {
            let Some(cost) = row.self_cost else { return Vec::new() };
            costs.entry(row.function).or_default()[side] += cost;
        }
    }
    let mut costs: Vec<_> = costs.into_iter().filter(|(_, [a, b])| a != b).collect();
    costs.sort_by_key(|(_, [a, b])| Reverse(a.abs_diff(*b)));
    costs.into_iter().map(|(name, [a, b])| Change { name, a: Some(a), b: Some(b) }).collect()
}

fn decision_changes(runs: [&Explainer; 2]) -> Vec<DecisionChange> {
    let decided = runs.map(|run| account::of(&run.trace).collect::<BTreeMap<_, _>>());
    let mut changes = Vec::new();
    for site in decided.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
        let dynamic = SiteName { callee: String::new(), ..site.clone() };
        let found = decided.each_ref().map(|decided| decided.get(site).or(decided.get(&dynamic)));
        let [a, b] = found.map(Ruling::of);
        let side = usize::from(b.inlined);
        let Some(decision) = found[side].filter(|_| a.inlined != b.inlined) else { continue };
        let functions = decision.path.iter().map(|link| link.caller).chain(decision.callee);
        changes.push(DecisionChange {
            chain: functions.map(|function| runs[side].trace.name(function)).collect(),
            source: decision.path.last().and_then(|link| runs[side].source(link.position)),
            calls: decision.features.profile.calls,
            a,
            b,
            site: site.clone(),
        });
    }
    changes.sort_by_key(|each| (each.a.reason.is_none() || each.b.reason.is_none(), Reverse(each.calls)));
    changes
}
