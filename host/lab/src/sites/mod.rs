//! The worth of every call: what changes when that one call is decided the other way, which is called a *flip*.
//!
//! A `subject` runs the program. Its run as the user gave it is the `base`. An `appraisal` measures flips and other
//! `moves` against that, many in one run where their `reach` allows it. The search builds on the same parts.

mod appraisal;
mod base;
mod moves;
mod reach;
mod subject;
mod table;

use std::cmp::Reverse;

use anyhow::Result;
use appraisal::Appraisal;
pub(crate) use appraisal::Request;
pub(crate) use base::Base;
pub use base::Site;
use inlab_runtime::{Metrics, Run, Status};
pub use moves::Price;
pub(crate) use moves::{Effect, Move, Scope};
pub(crate) use reach::Reach;
pub(crate) use subject::{Subject, Trial, Watch, metric_of};
pub use table::{PricedSweep, feature_columns, merge_sites};

use crate::files;
use crate::results::describe_metric;
use crate::statistics::percent;
use crate::sweep::Options;

/// Which sites to price, and in what.
#[derive(Clone, Debug)]
pub struct Pricing {
    /// The metric; by default `fuel`, or `cycles` on a CPU.
    pub metric: Option<String>,
    /// Whether the sites that never ran are priced too. For `code_bytes` they always are.
    pub cold: bool,
    /// The most runs with flips, for each program. The hottest sites come first.
    pub most_runs: Option<usize>,
    /// Whether each flip gets a run of its own, even where they could share one.
    pub alone: bool,
    /// How many of the prices from shared runs are measured again alone.
    pub checks: usize,
}

impl Default for Pricing {
    fn default() -> Self {
        Pricing { metric: None, cold: false, most_runs: None, alone: false, checks: 8 }
    }
}

/// The sites of one run, with their prices.
#[derive(Clone, Debug)]
pub struct Priced {
    /// The metric that worths are in.
    pub metric: String,
    /// Its value in the base.
    pub base_cost: u64,
    /// All the metrics of the base.
    pub base: Metrics,
    /// On a CPU, the share by which the layout alone may move the metric.
    pub noise: Option<f64>,
    /// The sites, in the order in which the compiler met them.
    pub sites: Vec<PricedSite>,
    /// A line for each flip whose run failed.
    pub failures: Vec<String>,
    /// What the base was and how the prices were found, in a few sentences.
    pub summary: String,
    /// A hash of the base, with all its sites.
    digest: String,
}

/// A site, and what its flip has shown.
#[derive(Clone, Debug)]
pub struct PricedSite {
    /// The site as the base met it.
    pub site: Site,
    /// `None` if it was not flipped, or if that run failed.
    pub price: Option<Price>,
    /// How that run ended, if there was one.
    pub status: Option<Status>,
}

impl Pricing {
    /// Prices the sites of one program. The base is `run` as it is given, and a flip forces one site the other way.
    pub fn of_run(&self, run: &Run, options: &Options) -> Result<Priced> {
        self.of_some(run, |_| true, options)
    }

    /// The same for those sites that are `wanted`. It is asked once about each, in order.
    fn of_some(&self, run: &Run, mut wanted: impl FnMut(&Site) -> bool, options: &Options) -> Result<Priced> {
        let subject = &Subject::new(run, self.metric.as_deref(), options)?;
        let mut base =
            Base::new(subject, subject.given_decisions(), !self.alone).map_err(|it| subject.error(&it))?;
        base.measure_callees(subject);
        let listed: Vec<&Site> = base.sites.iter().filter(|site| wanted(site)).collect();

        let mut order: Vec<usize> =
            (0..listed.len()).filter(|&at| self.cold || subject.matters(listed[at])).collect();
        order.sort_by_key(|&at| Reverse(listed[at].heat()));
        let moves = &order.iter().map(|&at| Move::flip(listed[at])).collect::<Vec<_>>();
        // The bar must not end before the checks do.
        let progress = &|done: usize, _| (options.progress)(done.min(moves.len()), moves.len() + 1);
        let (most_runs, checks) = (self.most_runs.unwrap_or(usize::MAX), self.checks);
        let done = Request { subject, base: &base, moves, most_runs, checks, wants_reach: false, progress }
            .fill()?;
        let noise = subject.noise(&[(&base.decisions, Some(base.cost))])?;
        (options.progress)(moves.len() + 1, moves.len() + 1);

        let unpriced = |&site: &&Site| PricedSite { site: site.clone(), price: None, status: None };
        let mut sites: Vec<_> = listed.iter().map(unpriced).collect();
        for (number, &at) in order.iter().enumerate() {
            sites[at].price = done.effect(number).map(|effect| Price::new(listed[at], effect));
            sites[at].status = done.trial(number).map(|trial| trial.run.status);
        }
        let summary = [describe_base(subject, &base), describe_runs(&sites, moves, &done)].into_iter();
        let summary = summary.chain(noise.map(|noise| format!("Layout noise is {}.", percent(noise))));
        Ok(Priced {
            summary: summary.collect::<Vec<_>>().join(" "),
            metric: subject.metric.clone(),
            base_cost: base.cost,
            digest: files::hash(format!("{:?} {}", base.trial.run.metrics, base.decided)),
            base: base.trial.run.metrics,
            noise,
            sites,
            failures: done.failures(moves),
        })
    }
}

fn describe_base(subject: &Subject, base: &Base) -> String {
    let (params, metric) = (&subject.run.params, describe_metric(&subject.metric));
    let mut who = match params.inline_rule.is_empty() {
        true => format!("the policy `{}`", subject.run.policy),
        false => format!("the rule `{}`", params.inline_rule),
    };
    if !params.inline_decisions.is_empty() {
        who = format!("{} and {who}", params.inline_decisions);
    }
    let (cost, bytes) = (base.cost, base.trial.run.metrics.code_bytes.unwrap_or(0));
    format!("The base is the run under {who}, with {cost} in {metric} and {bytes} bytes of code.")
}

fn describe_runs(sites: &[PricedSite], flips: &[Move], done: &Appraisal) -> String {
    let ran = sites.iter().filter(|each| each.site.heat() > 0).count();
    let (priced, runs) = (sites.iter().filter(|each| each.price.is_some()).count(), done.runs.len());
    let text = format!("Of its {} sites {ran} ran, and {priced} were priced in {runs} runs.", sites.len());
    match (done.disproved.map(|number| &flips[number].verdicts[0].0), done.confirmed) {
        (Some(name), _) => {
            format!(
                "{text} A shared run gave {name} another price than its own run did, so no shared run was used."
            )
        }
        (None, 0) => text,
        (None, count) => {
            format!("{text} {count} prices from shared runs were measured again alone, and were the same.")
        }
    }
}
