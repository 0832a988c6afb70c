//! One view of one run, and its forms for other programs: JSON, CSV and folded stacks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{bail, ensure};
use inlab_guest_ir::observer::Stage;
use inlab_runtime::Run;
use inlab_runtime::policy::Decisions;
use inlab_runtime::trace::Detail;
use serde::Serialize;

use super::outline::{Outlined, narrow};
use super::stages::join;
use super::statistics::pool;
use super::{
    CallRow, ExpansionRow, Explainer, ProfileRow, RunSummary, StagesRow, StatisticsRow, Unit, VERSION,
};
use crate::Table;

/// What to explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    /// [`Explainer::decisions`].
    Decisions,
    /// [`Explainer::profiles`].
    Profiles,
    /// [`Explainer::methods`].
    Methods,
    /// [`Explainer::nodes`].
    Nodes,
    /// The rows of `Methods`, pooled by method.
    MethodStats,
    /// The rows of `Nodes`, pooled by kind of construct.
    NodeStats,
}

/// Which report to make.
#[derive(Clone, Debug)]
pub struct Request {
    /// The view.
    pub view: View,
    /// The stages whose IR nodes are counted.
    pub stages: BTreeSet<Stage>,
    /// Only what is about the function of this name.
    pub function: Option<String>,
    /// How many flips to check by running again.
    pub check_flips: usize,
}

/// The rows of a view.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Rows {
    /// Of `decisions`.
    Calls(Vec<CallRow>),
    /// Of `profiles`.
    Profiles(Vec<ProfileRow>),
    /// Of `methods` and `nodes`.
    Expansions(Vec<ExpansionRow>),
    /// Of `method-stats` and `node-stats`.
    Statistics(Vec<StatisticsRow>),
    /// Of any of those four, at several stages.
    Stages(Vec<StagesRow>),
}

/// One view of one run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// The version of this form.
    pub version: u32,
    /// The view.
    pub view: View,
    /// The stage whose IR nodes are counted, if the view counts any. Several have commas between them.
    pub stage: Option<String>,
    /// The function that it is narrowed to.
    pub function: Option<String>,
    /// The run.
    pub run: RunSummary,
    /// The units that the rows refer to, hottest first.
    pub units: Vec<Unit>,
    /// The rows.
    pub rows: Rows,
}

impl Request {
    /// All of `view`, for optimised code.
    pub fn new(view: View) -> Self {
        Request { view, stages: [Stage::Optimized].into(), function: None, check_flips: 0 }
    }

    fn counts_nodes(&self) -> bool {
        !matches!(self.view, View::Decisions | View::Profiles)
    }

    /// Does `run` in as much detail as this needs.
    pub fn run(&self, run: &Run) -> anyhow::Result<Explainer> {
        ensure!(
            self.check_flips == 0 || self.view == View::Decisions,
            "only the view `decisions` has flips to check"
        );
        match self.view {
            View::Profiles => Explainer::run_unmeasured(run),
            _ => Explainer::run(run, if self.counts_nodes() { Detail::Stages } else { Detail::Events }),
        }
    }
}

impl Explainer {
    /// Does `run` so that [`Explainer::forced_decisions`] can replay it.
    pub fn record(run: &Run) -> anyhow::Result<Self> {
        Explainer::run_unmeasured(&Run {
            decisions: Some(run.decisions.clone().unwrap_or_default()),
            ..run.clone()
        })
    }

    /// The decisions of a run that was [recorded](Explainer::record), for `inline.decisions`; only those that bear
    /// on `function`, if one is named.
    pub fn forced_decisions(&self, function: Option<&str>) -> anyhow::Result<Decisions> {
        let mut decided = self.trace.decided.clone();
        if let Some(function) = function {
            let rows = narrow(self.decisions()?, &self.names_for(function)?, true);
            let shown: BTreeSet<_> = rows.into_iter().filter_map(|row| row.site).collect();
            decided.sites.retain(|site, _| shown.contains(site));
            decided.turns.retain(|site, _| shown.contains(site));
        }
        Ok(decided)
    }

    /// The names of the functions that a user means by `name`.
    pub(super) fn names_for(&self, name: &str) -> anyhow::Result<Vec<String>> {
        Ok(self.trace.functions_called(name)?.into_iter().map(|function| self.trace.name(function)).collect())
    }

    /// The report that `request` asks for.
    pub fn report(&self, request: &Request) -> anyhow::Result<Report> {
        fn only<R: Outlined>(rows: Vec<R>, names: &Option<Vec<String>>, with_ancestors: bool) -> Vec<R> {
            if let Some(names) = names { narrow(rows, names, with_ancestors) } else { rows }
        }
        let (stages, mut units) = (Vec::from_iter(request.stages.clone()), self.units());
        let names = &request.function.as_deref().map(|name| self.names_for(name)).transpose()?;
        let titles: HashMap<_, _> = units.iter().map(|unit| (unit.unit, unit.title.clone())).collect();
        let by_method = matches!(request.view, View::Methods | View::MethodStats);
        let tree = |stage, with_ancestors| {
            only(if by_method { self.methods(stage) } else { self.nodes(stage) }, names, with_ancestors)
        };
        let kind = |row: &ExpansionRow| match row.depth {
            _ if by_method => row.function.clone(),
            0 => "(no construct)".into(),
            _ => row.name.clone(),
        };
        let statistics = |stage| pool(&tree(stage, false), &titles, kind);
        let rows = match request.view {
            View::Decisions => {
                let mut rows = only(self.decisions()?, names, true);
                self.check_flips(&mut rows, request.check_flips)?;
                Rows::Calls(rows)
            }
            View::Profiles => Rows::Profiles(only(self.profiles(), names, true)),
            View::Methods | View::Nodes => match stages[..] {
                [stage] => Rows::Expansions(tree(stage, true)),
                _ => Rows::Stages(join(&stages, |stage| tree(stage, true))),
            },
            View::MethodStats | View::NodeStats => match stages[..] {
                [stage] => Rows::Statistics(statistics(stage)),
                _ => Rows::Stages(join(&stages, statistics)),
            },
        };
        let mentioned: BTreeSet<usize> = match &rows {
            Rows::Calls(rows) => rows.iter().map(|row| row.unit).collect(),
            Rows::Expansions(rows) => rows.iter().map(|row| row.unit).collect(),
            Rows::Statistics(rows) => {
                rows.iter().filter_map(|row| Some(row.largest.as_ref()?.unit)).collect()
            }
            Rows::Stages(rows) => rows.iter().filter_map(|row| row.unit).collect(),
            Rows::Profiles(_) => Default::default(),
        };
        units.retain(|unit| mentioned.contains(&unit.unit));
        let stages: Vec<_> = stages.iter().map(|stage| format!("{stage:?}").to_lowercase()).collect();
        Ok(Report {
            version: VERSION,
            view: request.view,
            stage: request.counts_nodes().then(|| stages.join(",")),
            function: request.function.clone(),
            run: self.summary(),
            units,
            rows,
        })
    }
}

impl Report {
    /// The rows as a table, with a column for each field. Nested fields are joined by `_`.
    pub fn table(&self) -> anyhow::Result<Table> {
        match &self.rows {
            Rows::Calls(rows) => Table::of(rows),
            Rows::Profiles(rows) => Table::of(rows),
            Rows::Expansions(rows) => Table::of(rows),
            Rows::Statistics(rows) => Table::of(rows),
            Rows::Stages(rows) => Table::of(rows),
        }
    }

    /// A line for each chain of inlined rows, with its own cost, as flame-graph tools read.
    pub fn folded(&self) -> anyhow::Result<String> {
        let Rows::Expansions(rows) = &self.rows else {
            bail!("only the views `methods` and `nodes` have stacks, and only at one stage")
        };
        ensure!(self.run.measured.is_some(), "the run's cost could not be measured, so it has no stacks");
        let (mut stacks, mut open) = (BTreeMap::<String, u64>::new(), Vec::new());
        for row in rows {
            open.truncate(row.depth);
            let place = row.source.as_ref().filter(|_| self.view == View::Nodes);
            let name = place.map_or(row.name.clone(), |place| format!("{} {place}", row.name));
            open.push(name.replace(';', ",").replace(char::is_control, " "));
            if let Some(cost) = row.self_cost.filter(|&cost| cost > 0) {
                *stacks.entry(open.join(";")).or_default() += cost;
            }
        }
        Ok(stacks.into_iter().map(|(stack, cost)| format!("{stack} {cost}\n")).collect())
    }
}
