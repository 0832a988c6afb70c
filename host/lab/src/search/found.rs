//! What a search found, as tables.

use std::cmp::Reverse;

use inlab_guest_ir::inline::policy::FEATURES;
use inlab_runtime::policy::{Decisions, SiteName};
use serde::{Deserialize, Serialize};

use super::exhaustive::Function;
use crate::plot::pareto;
use crate::results::{self, ResultTable, describe_metric};
use crate::sites::{Price, Trial};
use crate::statistics::{is_within, percent};
use crate::table::{Table, cell};

/// The file that `inline.decisions` replays.
pub(crate) const DECISIONS_FILE: &str = "decisions.toml";
pub(crate) const EVALUATIONS_FILE: &str = "evaluations.csv";

/// What the best set of decisions is called beside the policies.
pub(super) const BEST: &str = "best found";

/// All that a search has measured. Its tables follow from this, and a shard stores it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub name: String,
    pub target: String,
    pub metric: String,
    pub fuel_model: Option<String>,
    pub assumes_stack: bool,
    /// The evaluations, in order.
    pub trials: Vec<Trial>,
    pub decisions: Decisions,
    /// The run under those.
    pub best: Trial,
    /// Whether no set of decisions beats them.
    pub is_proved: bool,
    /// If that is not known, the functions that could be searched by themselves.
    pub functions: Vec<Function>,
    /// On a CPU, the share by which the layout alone may move the metric.
    pub noise: Option<f64>,
    pub sites: Vec<Row>,
    /// A line for each flip that failed when its worth was measured.
    pub failed_flips: Vec<String>,
    /// Each policy's name and run, the best first.
    pub policies: Vec<(String, Trial)>,
}

/// A site of the best decisions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Row {
    pub name: SiteName,
    pub place: String,
    pub inlined: bool,
    pub price: Option<Price>,
    /// A cell for each of [`FEATURES`].
    pub features: Vec<String>,
    /// The policies that decide it otherwise. A call that only one side meets lies within another of this kind.
    pub opposed_by: Vec<String>,
}

impl Row {
    pub fn worth(&self) -> Option<i64> {
        self.price.map(|price| price.worth)
    }

    /// Whether its flip would lower the cost.
    fn is_improvable(&self) -> bool {
        self.worth().is_some_and(|worth| if self.inlined { worth < 0 } else { worth > 0 })
    }
}

/// The outcome of a search.
#[derive(Clone, Debug)]
pub struct Found {
    /// The best decisions and each policy, with its distance from them.
    pub policies: Table,
    /// Every trial: the search's own, then the policies'.
    pub evaluations: ResultTable,
    /// A line for each run that failed.
    pub failures: Vec<String>,
    pub(super) record: Record,
}

impl Found {
    pub(super) fn new(mut record: Record) -> Found {
        // The most valuable sites come first, and last those that there was no run left to flip.
        record.sites.sort_by_key(|site| Reverse(site.worth()));
        let Record { name, target, metric, noise, .. } = &record;
        let dimensions = ["workload", "target", "config", "evaluation"].map(String::from);
        let (mut evaluations, mut failures) = (ResultTable::of_metrics(dimensions), Vec::new());
        let own =
            record.trials.iter().enumerate().map(|(number, trial)| ("search", number.to_string(), trial));
        for (config, number, trial) in
            own.chain(record.ranked().map(|(name, trial)| (name, String::new(), trial)))
        {
            let cells = vec![name.clone(), target.clone(), config.into(), number];
            failures.extend(trial.failure().map(|why| format!("{}: {why}", evaluations.describe(&cells))));
            let noise = noise.filter(|_| metric.ends_with("cycles"));
            evaluations.rows.push(results::Row::of_run(cells, &trial.run, noise));
        }
        failures.extend(record.failed_flips.iter().map(|failure| format!("{name}, {target}: {failure}")));
        Found { policies: record.distances(), evaluations, failures, record }
    }

    /// The best decisions.
    pub fn best(&self) -> &Decisions {
        &self.record.decisions
    }

    /// Whether no set of decisions beats those.
    pub fn is_proved(&self) -> bool {
        self.record.is_proved
    }

    /// How far the result can be trusted, in a sentence or a few.
    pub fn verdict(&self) -> String {
        let Record { trials, functions, sites, policies, best, noise, .. } = &self.record;
        let (trials, metric) = (trials.len(), describe_metric(&self.record.metric));
        let mut found = if self.is_proved() {
            format!("Proved optimal for {metric}: every set of decisions was tried ({trials} evaluations)")
        } else {
            format!("Not proved optimal: the least {metric} in {trials} evaluations")
        };
        let tied = policies.iter().filter(|(_, trial)| is_tie(trial, best, *noise) == Some(true));
        let tied = tied.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        found += &match noise.map(percent) {
            None => String::new(),
            Some(noise) if tied.is_empty() => format!(", in this layout. Layout noise is {noise}"),
            Some(noise) => format!(
                ", in this layout. That is a tie, and no gain, against {tied}: layout noise is {noise}"
            ),
        };
        if let proved @ 1.. = functions.iter().filter(|function| function.is_proved).count() {
            found += &format!(
                ". In {proved} of {} functions no other set is better, given the rest",
                functions.len()
            );
        }
        let is_gain = |site: &&Row| site.is_improvable() && self.record.is_noise(site) != Some(true);
        if let gains @ 1.. = sites.iter().filter(is_gain).count() {
            found += &format!(
                ". At {gains} of its sites the other verdict is better, which more evaluations would use"
            );
        }
        found
    }

    /// The trials that no other beats in both cost and size, by size.
    pub fn frontier(&self) -> ResultTable {
        let table = &self.evaluations;
        let point = |row| Some((table.metric(row, "code_bytes")?, table.metric(row, &self.record.metric)?));
        let points = table.rows.iter().filter_map(|row| Some((point(row)?, row))).collect();
        let rows = pareto(points, |&(point, _)| point).into_iter().map(|(_, row)| row.clone()).collect();
        Table { columns: table.columns.clone(), rows }
    }

    /// Each site of the best decisions, with its features and its worth.
    pub fn sites(&self) -> Table {
        let own = ["site", "place", "in_best", "worth", "added_bytes"];
        let mut table = Table::new(own.into_iter().chain(FEATURES.iter().map(|feature| feature.name)));
        table.columns.extend(self.record.noise.map(|_| WITHIN_NOISE.into()));
        for site @ Row { name, place, inlined, price, features, .. } in &self.record.sites {
            let bytes = cell(price.map(|price| price.added_bytes));
            let cells =
                [name.to_string(), place.clone(), u8::from(*inlined).to_string(), cell(site.worth()), bytes];
            let features = (0..FEATURES.len()).map(|at| cell(features.get(at)));
            let tie = self.record.noise.map(|_| cell(self.record.is_noise(site).map(u8::from)));
            table.rows.push(cells.into_iter().chain(features).chain(tie).collect());
        }
        table
    }

    /// Each call that a policy decides otherwise than the best decisions do.
    pub fn differences(&self) -> Table {
        let mut table = Table::new(["policy", "site", "place", "policy_inlines", "worth"]);
        for (policy, sites) in self.record.differences() {
            let row = |site: &Row| {
                let inlines = u8::from(!site.inlined).to_string();
                vec![policy.into(), site.name.to_string(), site.place.clone(), inlines, cell(site.worth())]
            };
            table.rows.extend(sites.into_iter().map(row));
        }
        table
    }

    /// Each function that could be searched by itself, and whether its decisions are proved optimal given the rest.
    pub fn functions(&self) -> Table {
        let row =
            |it: &Function| vec![it.name.clone(), it.sites.to_string(), u8::from(it.is_proved).to_string()];
        Table {
            rows: self.record.functions.iter().map(row).collect(),
            ..Table::new(["function", "sites", "proved"])
        }
    }
}

/// Whether the costs of two trials are within the `noise` of each other, if all three are known.
fn is_tie(a: &Trial, b: &Trial, noise: Option<f64>) -> Option<bool> {
    Some(is_within(a.cost?.max(1) as f64 / b.cost?.max(1) as f64, noise?))
}

/// The last column of the policies and of the sites, where there is noise.
const WITHIN_NOISE: &str = "within_noise";

impl Record {
    /// The best decisions and then the policies, each with its name.
    fn ranked(&self) -> impl Iterator<Item = (&str, &Trial)> {
        [(BEST, &self.best)]
            .into_iter()
            .chain(self.policies.iter().map(|(name, trial)| (name.as_str(), trial)))
    }

    /// Whether the layout alone may explain the worth of `site`, if that can be asked.
    pub fn is_noise(&self, site: &Row) -> Option<bool> {
        Some(site.price?.is_noise(site.inlined, self.best.cost?, self.noise?))
    }

    /// Each policy, with the sites at which it differs. Those that are worth most come first.
    pub fn differences(&self) -> impl Iterator<Item = (&str, Vec<&Row>)> {
        self.policies.iter().map(|(policy, _)| {
            let mut sites: Vec<&Row> =
                self.sites.iter().filter(|site| site.opposed_by.contains(policy)).collect();
            sites.sort_by_key(|site| Reverse(site.worth().map(i64::unsigned_abs)));
            (policy.as_str(), sites)
        })
    }

    fn distances(&self) -> Table {
        let Record { metric, best, noise, .. } = self;
        let mut table =
            Table::new(["policy", "status", metric, "percent_above_best", "bytes", "calls_inlined"]);
        table.columns.extend(noise.map(|_| WITHIN_NOISE.into()));
        for (name, trial @ Trial { run, cost, .. }) in self.ranked() {
            let ratio =
                cost.zip(best.cost.filter(|&best| best > 0)).map(|(cost, best)| cost as f64 / best as f64);
            let distance = cell(ratio.map(|ratio| format!("{:.2}", (ratio - 1.0) * 100.0)));
            let numbers = [cell(*cost), distance, cell(run.metrics.code_bytes), cell(run.metrics.inlined)];
            let tie = noise.map(|_| cell(is_tie(trial, best, *noise).map(u8::from)));
            table
                .rows
                .push([name.into(), run.status.to_string()].into_iter().chain(numbers).chain(tie).collect());
        }
        table
    }
}
