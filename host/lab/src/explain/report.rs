//! One view of one run, and its forms for other programs: JSON, CSV and folded stacks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{bail, ensure};
use inlab_guest_ir::observer::Stage;
use inlab_runtime::Job;
use inlab_runtime::aot::Input;
use inlab_runtime::policy::Decisions;
use inlab_runtime::trace::Detail;
use serde::Serialize;
use serde_json::{Map, Value};

use super::outline::{Outlined, narrow};
use super::statistics::pool;
use super::{
    CallRow, ExpansionRow, Explainer, ProfileRow, RunSummary, StatisticsRow, Unit, VERSION, Verdict,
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
    /// The stage whose IR nodes are counted.
    pub stage: Stage,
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
}

/// One view of one run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// The version of this form.
    pub version: u32,
    /// The view.
    pub view: View,
    /// The stage whose IR nodes are counted, if the view counts any.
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
        Request { view, stage: Stage::Optimized, function: None, check_flips: 0 }
    }

    fn counts_nodes(&self) -> bool {
        !matches!(self.view, View::Decisions | View::Profiles)
    }

    /// Runs `job` in as much detail as this needs.
    pub fn run(&self, job: &Job, stdin: &Input) -> anyhow::Result<Explainer> {
        ensure!(
            self.check_flips == 0 || self.view == View::Decisions,
            "only the view `decisions` has flips to check"
        );
        match self.view {
            View::Profiles => Explainer::run_unmeasured(job, stdin),
            _ => {
                Explainer::run(job, stdin, if self.counts_nodes() { Detail::Stages } else { Detail::Events })
            }
        }
    }
}

impl Explainer {
    /// The names of the functions that a user means by `name`.
    pub(super) fn names_for(&self, name: &str) -> anyhow::Result<Vec<String>> {
        Ok(self.trace.functions_called(name)?.into_iter().map(|function| self.trace.name(function)).collect())
    }

    /// The report that `request` asks for.
    pub fn report(&self, request: &Request) -> anyhow::Result<Report> {
        fn only<R: Outlined>(rows: Vec<R>, names: &Option<Vec<String>>, with_ancestors: bool) -> Vec<R> {
            if let Some(names) = names { narrow(rows, names, with_ancestors) } else { rows }
        }
        let (stage, mut units) = (request.stage, self.units());
        let names = &request.function.as_deref().map(|name| self.names_for(name)).transpose()?;
        let titles: HashMap<_, _> = units.iter().map(|unit| (unit.unit, unit.title.clone())).collect();
        let rows = match request.view {
            View::Decisions => {
                let mut rows = only(self.decisions()?, names, true);
                self.check_flips(&mut rows, request.check_flips)?;
                Rows::Calls(rows)
            }
            View::Profiles => Rows::Profiles(only(self.profiles(), names, true)),
            View::Methods => Rows::Expansions(only(self.methods(stage), names, true)),
            View::Nodes => Rows::Expansions(only(self.nodes(stage), names, true)),
            View::MethodStats => {
                Rows::Statistics(pool(&only(self.methods(stage), names, false), &titles, |row| {
                    row.function.clone()
                }))
            }
            View::NodeStats => {
                let kind =
                    |row: &ExpansionRow| if row.depth == 0 { "(no construct)" } else { &row.name }.into();
                Rows::Statistics(pool(&only(self.nodes(stage), names, false), &titles, kind))
            }
        };
        let mentioned: BTreeSet<usize> = match &rows {
            Rows::Calls(rows) => rows.iter().map(|row| row.unit).collect(),
            Rows::Expansions(rows) => rows.iter().map(|row| row.unit).collect(),
            Rows::Statistics(rows) => {
                rows.iter().filter_map(|row| Some(row.largest.as_ref()?.unit)).collect()
            }
            Rows::Profiles(_) => Default::default(),
        };
        units.retain(|unit| mentioned.contains(&unit.unit));
        Ok(Report {
            version: VERSION,
            view: request.view,
            stage: request.counts_nodes().then(|| format!("{stage:?}").to_lowercase()),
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
        table_of(serde_json::to_value(&self.rows)?)
    }

    /// The verdicts of a report of decisions, for `inline.decisions`. A call counts as inlined if it ever was.
    pub fn forced_decisions(&self) -> Decisions {
        let mut decisions = Decisions::default();
        for row in if let Rows::Calls(rows) = &self.rows { &rows[..] } else { &[] } {
            if let Some(site) = row.site.clone() {
                *decisions.sites.entry(site).or_default() |= row.verdict == Some(Verdict::Inlined);
            }
        }
        decisions
    }

    /// A line for each chain of inlined rows, with its own cost, as flame-graph tools read.
    pub fn folded(&self) -> anyhow::Result<String> {
        let Rows::Expansions(rows) = &self.rows else {
            bail!("only the views `methods` and `nodes` have stacks")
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

/// A JSON array of objects as a table.
pub(crate) fn table_of(rows: Value) -> anyhow::Result<Table> {
    let Value::Array(rows) = rows else { bail!("rows are a list") };
    let mut flat = Vec::new();
    for row in &rows {
        let mut cells = Map::new();
        flatten("", row, &mut cells);
        flat.push(cells);
    }
    // A null stands where other rows have an object, so the columns are those of all rows less such stand-ins.
    let mut columns: Vec<&String> = Vec::new();
    for cells in &flat {
        let mut next = 0;
        for name in cells.keys() {
            let known = (next..columns.len()).chain(0..next).find(|&index| columns[index] == name);
            next = 1 + known.unwrap_or_else(|| {
                columns.insert(next, name);
                next
            });
        }
    }
    let all = columns.clone();
    let has_parts = |name: &str| {
        all.iter().any(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with('_')))
    };
    columns.retain(|name| {
        !has_parts(name) || flat.iter().any(|cells| cells.get(*name).is_some_and(|cell| !cell.is_null()))
    });
    let mut table = Table::new(columns.iter().map(|name| name.as_str()));
    let cell = |cells: &Map<_, _>, name: &String| cells.get(name).map(cell_text).unwrap_or_default();
    table.rows = flat.iter().map(|cells| columns.iter().map(|name| cell(cells, name)).collect()).collect();
    Ok(table)
}

fn flatten(name: &str, value: &Value, cells: &mut Map<String, Value>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(field, value)| {
            flatten(&if name.is_empty() { field.clone() } else { format!("{name}_{field}") }, value, cells);
        }),
        _ => drop(cells.insert(name.into(), value.clone())),
    }
}

fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let words = |item: &Value| match item {
                Value::Array(words) => words.iter().map(cell_text).collect::<Vec<_>>().join(" "),
                _ => cell_text(item),
            };
            items.iter().map(words).collect::<Vec<_>>().join("; ")
        }
        _ => value.to_string(),
    }
}
