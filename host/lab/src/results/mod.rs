//! The results of a sweep, as plots and summaries read them.

mod row;
mod saved;

use std::path::Path;

use anyhow::Context;
pub use row::{ResultTable, Row};
use rustc_hash::FxHashMap;

use crate::experiment::{Variable, steers_inlining};
use crate::files;
use crate::groups::{distinct, group_by};
use crate::sweep::Manifest;
use crate::table::{Table, number};

/// The file with one row per point.
pub const RESULTS_FILE: &str = "results.csv";

/// The file with the same columns that holds the runs without inlining.
pub const NO_INLINING_FILE: &str = "no-inlining.csv";

/// The metric that means `fuel` on the `wasm` target and `cycles` on a CPU.
pub const COST: &str = "cost";

/// The column that says how far the layout alone may move a point's cycles, in parts per million.
pub(crate) const NOISE: &str = "layout_noise_ppm";

/// The column that names the group of a point's workload.
pub(crate) const GROUP: &str = "group";

/// What a report says of results that assume it.
pub(crate) const STACK_ASSUMPTION: &str = "opt.assume=stack is set: where it holds, a Wasm module is assumed to keep \
    LLVM's shadow-stack convention and to have no undefined behaviour, and its final memory is not checked.";

/// A table of results and what belongs beside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results {
    /// One row per point.
    pub table: ResultTable,
    /// The same programs without inlining, under the same columns. It may have no rows.
    pub no_inlining: ResultTable,
    /// The fuel model, if all points share one and it is known.
    pub fuel_model: Option<String>,
    /// Each workload and config that has `opt.assume=stack`, unless a column says otherwise.
    pub stack_assumed_in: Vec<[String; 2]>,
    /// The metric that the experiment ranks its settings by, if it names one.
    pub objective: Option<String>,
}

impl Results {
    /// Reads a table, and the no-inlining runs and the manifest in its folder if they belong to it.
    pub fn read(path: &Path) -> anyhow::Result<Results> {
        Results::parse(&files::read_text(path)?, path)
    }

    /// The same, given the text of the table.
    pub(crate) fn parse(text: &str, path: &Path) -> anyhow::Result<Results> {
        let table = Table::restored(text).with_context(|| path.display().to_string())?;
        let manifest = path.parent().and_then(|folder| Manifest::read(folder).ok());
        // The first variable is the usual x, and only the manifest knows which was first.
        let order = manifest.as_ref().map(|manifest| manifest.experiment.dimensions()).unwrap_or_default();
        let mut columns = table.columns.clone();
        let place = |name: &String| order.iter().position(|other| other == name).unwrap_or(order.len());
        columns[..table.dimensions()].sort_by_key(place);
        let table = table.with_columns(&columns).expect("they are its own columns");

        let plain = path.with_file_name(NO_INLINING_FILE);
        let plain = plain.exists().then(|| ResultTable::read(&plain)).transpose()?;
        let no_inlining = plain.and_then(|plain| beside(plain.cells(), &table)).unwrap_or_default();
        let mut results =
            Results { table: table.typed(), no_inlining: no_inlining.typed(), ..Results::default() };
        if let Some(manifest) = manifest {
            let experiment = &manifest.experiment;
            (results.fuel_model, results.stack_assumed_in) =
                (manifest.fuel_model(), experiment.stack_assumed_in());
            results.objective =
                experiment.objective.clone().filter(|name| results.table.find(name).is_some());
            experiment.variables().for_each(|variable| results.respell(variable));
        }
        Ok(results)
    }

    /// Gives the values of `variable` the spelling that they have in the experiment, such as `1.10` for `1.1`.
    fn respell(&mut self, variable: &Variable) {
        let Some(column) = self.table.find(&variable.name).filter(|&at| at < self.table.dimensions()) else {
            return;
        };
        let key = |text: &str| number(text).map(f64::to_bits);
        let spellings: FxHashMap<_, _> = group_by(&variable.values, |value| key(value)).into_iter().collect();
        for row in self.table.rows.iter_mut().chain(&mut self.no_inlining.rows) {
            let cell = &mut row.point[column];
            if let Some([only]) = key(cell).and_then(|key| spellings.get(&Some(key))).map(Vec::as_slice) {
                cell.clone_from(only);
            }
        }
    }

    /// Whether the point in `row` was compiled under `opt.assume=stack`.
    pub(crate) fn assumes_stack(&self, row: &Row) -> bool {
        let cell = |name| self.table.find(name).map_or("", |column| row.name(column));
        match cell("opt.assume") {
            "" => self.stack_assumed_in.iter().any(|pair| *pair == [cell("workload"), cell("config")]),
            value => value == "stack",
        }
    }

    /// Whether the point in `row` ran SIMD as scalar code.
    pub(crate) fn has_scalar_simd(&self, row: &Row) -> bool {
        self.table.metric(row, "scalar_simd").is_some()
    }

    /// A sentence that names the workloads whose cycles are not those of vector units, if there are any.
    pub fn simd_caveat(&self) -> Option<String> {
        let rows = self.table.rows.iter().filter(|row| self.has_scalar_simd(row));
        let names = distinct(rows.map(|row| row.name(0))).join(", ");
        (!names.is_empty()).then(|| format!("{}: {names}.", inlab_runtime::Metrics::SCALAR_SIMD))
    }

    /// The column that `metric` stands for in `row`.
    pub(crate) fn meaning<'a>(&self, row: &Row, metric: &'a str) -> &'a str {
        let is_on_a_cpu =
            || self.table.find("target").is_some_and(|at| !row.name(at).eq_ignore_ascii_case("wasm"));
        match metric {
            COST if is_on_a_cpu() => "cycles",
            COST => "fuel",
            _ => metric,
        }
    }

    /// The value of `metric` in `row`; `None` if the point failed or the metric does not apply.
    pub fn value(&self, row: &Row, metric: &str) -> Option<f64> {
        self.table.metric(row, self.meaning(row, metric))
    }

    /// The share by which the layout alone may move `metric` in `row`, if it does and that is known.
    pub fn noise(&self, row: &Row, metric: &str) -> Option<f64> {
        let moves = ["cycles", "steady_cycles"].contains(&self.meaning(row, metric));
        Some(moves.then(|| self.table.metric(row, NOISE))?? / 1e6)
    }

    /// The metric that is shown when nobody says which.
    pub(crate) fn usual_metric(&self) -> &str {
        let has_cost = self.table.find("fuel").or(self.table.find("cycles")).is_some();
        let column = self.table.find("run_seconds").unwrap_or(self.table.dimensions() + 1);
        self.objective
            .as_ref()
            .or(self.table.columns.get(column).filter(|_| !has_cost))
            .map_or(COST, String::as_str)
    }
}

/// `plain` under the columns of `table`, if the two are of one sweep. Metrics that only `table` has are empty.
fn beside(mut plain: Table, table: &Table) -> Option<Table> {
    if plain.dimensions() != table.dimensions() {
        return None;
    }
    for metric in &table.columns[table.dimensions()..] {
        if plain.find(metric).is_none() {
            plain.columns.push(metric.clone());
            plain.rows.iter_mut().for_each(|row| row.push(String::new()));
        }
    }
    plain.with_columns(&table.columns)
}

/// Rows to compare others with, each found by its cells in the columns that the two must share.
pub(crate) struct Counterparts<'a> {
    shared: Vec<usize>,
    rows: FxHashMap<Vec<&'a str>, &'a Row>,
}

impl<'a> Counterparts<'a> {
    /// `rows` as the counterparts of all that differ from them only in dimensions whose names satisfy `may_differ`.
    pub fn new(
        table: &ResultTable,
        rows: impl IntoIterator<Item = &'a Row>,
        may_differ: impl Fn(&str) -> bool,
    ) -> Self {
        let shared: Vec<usize> =
            (0..table.dimensions()).filter(|&column| !may_differ(&table.columns[column])).collect();
        let rows = rows.into_iter().map(|row| (row.names(&shared), row)).collect();
        Counterparts { shared, rows }
    }

    /// The runs without inlining.
    pub fn without_inlining(results: &'a Results) -> Self {
        Counterparts::new(&results.table, &results.no_inlining.rows, steers_inlining)
    }

    pub fn of(&self, row: &Row) -> Option<&'a Row> {
        self.rows.get(&row.names(&self.shared)).copied()
    }
}

/// A metric in words, with its unit.
pub(crate) fn describe_metric(name: &str) -> &str {
    match name {
        "fuel" => "run fuel",
        "compile_fuel" => "compile fuel",
        "total_fuel" => "total fuel",
        "cycles" => "simulated cycles",
        "icache_misses" => "simulated I-cache misses",
        "dcache_misses" => "simulated D-cache misses",
        "branch_misses" => "simulated branch misses",
        "steady_fuel" => "steady-state fuel",
        "steady_cycles" => "steady simulated cycles",
        "code_bytes" => "code size (bytes)",
        "inlined" => "calls inlined",
        "guard_failures" => "failed guards",
        "deopts" => "deoptimisations",
        "count_error_ppm" => "error of the counts (ppm)",
        "flipped_decisions" => "decisions that differ",
        "marked_bytes" => "marked by the collector (bytes)",
        "host_fuel" => "fuel for the host's work",
        "host_cycles" => "simulated cycles for the host's work",
        NOISE => "layout noise (ppm)",
        "scalar_simd" => "SIMD instructions run lane by lane",
        "median_seconds" => "median wall time (s)",
        "run_seconds" => "running time (s)",
        "compile_seconds" => "compiling time (s)",
        "steady_seconds" => "steady-state time (s)",
        other => other,
    }
}
