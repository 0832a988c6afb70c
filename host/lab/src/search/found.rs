//! What a search found, as tables.

use std::cmp::Reverse;

use inlab_guest_ir::inline::policy::FEATURES;
use inlab_guest_ir::params::Assume;
use inlab_runtime::Status;
use inlab_runtime::policy::Decisions;
use rustc_hash::FxHashMap;

use super::Search;
use super::local::{Flip, Flips};
use super::trial::{Bench, Site, Trial};
use crate::plot::pareto;
use crate::results::{ResultTable, Row, describe_metric};
use crate::statistics::{is_within, percent};
use crate::table::{Table, number};

/// The file that `inline.decisions` replays.
pub(crate) const DECISIONS_FILE: &str = "decisions.toml";
pub(crate) const EVALUATIONS_FILE: &str = "evaluations.csv";

/// What the best set of decisions is called beside the policies.
pub(super) const BEST: &str = "best found";

/// The outcome of a search.
#[derive(Clone, Debug)]
pub struct Found {
    /// The metric that was minimised.
    pub metric: String,
    /// The best decisions.
    pub best: Decisions,
    /// Whether every set of decisions was tried.
    pub is_proved: bool,
    /// On a CPU, the share by which the layout alone may move the metric.
    pub noise: Option<f64>,
    /// The policies that are within that noise of the best decisions.
    pub tied: Vec<String>,
    /// The best decisions and each policy, with its distance from them.
    pub policies: Table,
    /// Every trial: the search's own, then the policies'.
    pub evaluations: ResultTable,
    /// Each site of the best trial or of a flip, with its features and its worth.
    pub sites: Table,
    /// A line for each trial that failed.
    pub failures: Vec<String>,
    /// Each call that a policy decides otherwise than the best decisions do.
    pub differences: Table,
    /// The sites of those two tables, by their names.
    pub(super) known: FxHashMap<String, Site>,
    pub(super) name: String,
    pub(super) target: String,
    pub(super) fuel_model: Option<String>,
    pub(super) assumes_stack: bool,
    pub(super) trials: usize,
}

impl Found {
    pub(super) fn new(
        search: &Search,
        metric: &str,
        bench: &Bench,
        best: usize,
        is_proved: bool,
        policies: &[(String, Trial)],
        flips: &Flips,
    ) -> anyhow::Result<Found> {
        let (name, noise, least) = (search.name(), bench.noise(best)?, bench.trial(best));
        let tied = policies.iter().filter(|(_, trial)| is_tie(trial, least, noise) == Some(true));
        let dimensions = ["workload", "target", "config", "evaluation"].map(String::from);
        let (mut evaluations, mut failures) = (ResultTable::of_metrics(dimensions), Vec::new());
        let own =
            bench.trials.iter().enumerate().map(|(number, (_, trial))| ("search", number.to_string(), trial));
        let ranked = [(BEST, bench.trial(best))]
            .into_iter()
            .chain(policies.iter().map(|(name, trial)| (name.as_str(), trial)));
        for (config, number, trial) in
            own.chain(ranked.clone().map(|(name, trial)| (name, String::new(), trial)))
        {
            let cells = vec![name.clone(), search.run.target.to_string(), config.into(), number];
            if trial.run.status != Status::Ok {
                let why = trial.run.message.as_deref().unwrap_or_default();
                failures.push(format!("{}: {}: {why}", evaluations.describe(&cells), trial.run.status));
            }
            evaluations.rows.push(Row::of_run(
                cells,
                &trial.run,
                noise.filter(|_| metric.ends_with("cycles")),
            ));
        }
        let sites = sites(bench, best, flips, noise);
        let known = flips.values().map(|flip| &flip.site).chain(&least.sites);
        Ok(Found {
            metric: metric.into(),
            best: Decisions::clone(&bench.trials[best].0),
            is_proved,
            noise,
            tied: tied.map(|(name, _)| name.clone()).collect(),
            policies: distances(metric, ranked, least, noise),
            evaluations,
            differences: differences(policies, least, &sites),
            sites,
            known: known.map(|site| (site.name.to_string(), site.clone())).collect(),
            target: search.run.target.to_string(),
            failures,
            name,
            fuel_model: search.run.params.get("fuel.model"),
            assumes_stack: search.run.params.opt_assume == Assume::Stack,
            trials: bench.trials.len(),
        })
    }

    /// How far the result can be trusted, in a sentence.
    pub fn verdict(&self) -> String {
        let (trials, metric) = (self.trials, describe_metric(&self.metric));
        let found = if self.is_proved {
            format!("Proved optimal for {metric}: every set of decisions was tried ({trials} evaluations)")
        } else {
            format!("Not proved optimal: the least {metric} in {trials} evaluations")
        };
        match self.noise.map(percent) {
            None => found,
            Some(noise) if self.tied.is_empty() => {
                format!("{found}, in this layout. Layout noise is {noise}")
            }
            Some(noise) => format!(
                "{found}, in this layout. That is a tie, and no gain, against {}: layout noise is {noise}",
                self.tied.join(", ")
            ),
        }
    }

    /// The trials that no other beats in both cost and size, by size.
    pub fn frontier(&self) -> ResultTable {
        let table = &self.evaluations;
        let point = |row| Some((table.metric(row, "code_bytes")?, table.metric(row, &self.metric)?));
        let points = table.rows.iter().filter_map(|row| Some((point(row)?, row))).collect();
        let rows = pareto(points, |&(point, _)| point).into_iter().map(|(_, row)| row.clone()).collect();
        Table { columns: table.columns.clone(), rows }
    }
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A feature as text. Fractions come from `f32`, whose further digits would be noise.
fn plain(value: f64) -> String {
    if value.fract() == 0.0 { value.to_string() } else { (value as f32).to_string() }
}

/// Whether the costs of two trials are within the `noise` of each other, if all three are known.
fn is_tie(a: &Trial, b: &Trial, noise: Option<f64>) -> Option<bool> {
    Some(is_within(a.cost?.max(1) as f64 / b.cost?.max(1) as f64, noise?))
}

/// The last column of the policies and of the sites, where there is noise.
pub(super) const WITHIN_NOISE: &str = "within_noise";

fn distances<'a>(
    metric: &str,
    ranked: impl Iterator<Item = (&'a str, &'a Trial)>,
    best: &Trial,
    noise: Option<f64>,
) -> Table {
    let mut table = Table::new(["policy", "status", metric, "percent_above_best", "bytes", "calls_inlined"]);
    table.columns.extend(noise.map(|_| WITHIN_NOISE.into()));
    for (name, trial @ Trial { run, cost, .. }) in ranked {
        let ratio =
            cost.zip(best.cost.filter(|&best| best > 0)).map(|(cost, best)| cost as f64 / best as f64);
        let distance = cell(ratio.map(|ratio| format!("{:.2}", (ratio - 1.0) * 100.0)));
        let numbers = [cell(*cost), distance, cell(run.metrics.code_bytes), cell(run.metrics.inlined)];
        let tie = noise.map(|_| cell(is_tie(trial, best, noise).map(u8::from)));
        table
            .rows
            .push([name.into(), run.status.to_string()].into_iter().chain(numbers).chain(tie).collect());
    }
    table
}

/// A call that only one of the two met lies within another, about which they differ.
fn differences(policies: &[(String, Trial)], best: &Trial, sites: &Table) -> Table {
    let mut table = Table::new(["policy", "site", "place", "policy_inlines", "worth"]);
    let worths: FxHashMap<&str, &str> =
        sites.rows.iter().map(|row| (row[0].as_str(), row[3].as_str())).collect();
    for (policy, trial) in policies {
        let differs = |site: &&Site| trial.decided.sites.get(&site.name) == Some(&!site.inlined);
        let row = |site: &Site| {
            let name = site.name.to_string();
            let worth = cell(worths.get(name.as_str()));
            vec![policy.clone(), name, site.place.clone(), u8::from(!site.inlined).to_string(), worth]
        };
        let mut rows: Vec<_> = best.sites.iter().filter(differs).map(row).collect();
        rows.sort_by_key(|row| Reverse(number(&row[4]).map(|worth| worth.abs() as u64)));
        table.rows.extend(rows);
    }
    table
}

const SITE_COLUMNS: [&str; 7] =
    ["site", "place", "in_best", "worth", "added_bytes", "evaluation_inlined", "evaluation_kept"];

/// The most valuable sites come first, and last those that the budget left no room to flip.
fn sites(bench: &Bench, best: usize, flips: &Flips, noise: Option<f64>) -> Table {
    let mut table = Table::new(SITE_COLUMNS.into_iter().chain(FEATURES.iter().map(|feature| feature.name)));
    table.columns.extend(noise.map(|_| WITHIN_NOISE.into()));
    let unflipped = bench.trial(best).sites.iter().filter(|site| !flips.contains_key(&site.name));
    for (site, flip) in
        flips.values().map(|flip| (&flip.site, Some(flip))).chain(unflipped.map(|site| (site, None)))
    {
        let added = |of: fn(&Trial) -> Option<u64>| {
            let &Flip { inlined, kept, .. } = flip?;
            Some(i128::from(of(bench.trial(inlined))?) - i128::from(of(bench.trial(kept))?))
        };
        let in_best = bench.trial(best).decided.sites.get(&site.name).map(|&inlined| u8::from(inlined));
        let cells = [
            site.name.to_string(),
            site.place.clone(),
            cell(in_best),
            cell(added(|trial| trial.cost).map(|cost| -cost)),
            cell(added(|trial| trial.run.metrics.code_bytes)),
            cell(flip.map(|flip| flip.inlined)),
            cell(flip.map(|flip| flip.kept)),
        ];
        let features = FEATURES
            .iter()
            .map(|feature| cell(site.knows_callee.then(|| plain((feature.of)(&site.features)))));
        let tie = flip.and_then(|flip| is_tie(bench.trial(flip.inlined), bench.trial(flip.kept), noise));
        table
            .rows
            .push(cells.into_iter().chain(features).chain(noise.map(|_| cell(tie.map(u8::from)))).collect());
    }
    table.rows.sort_by_key(|row| Reverse(number(&row[3]).map(|worth| worth as i64)));
    table
}
