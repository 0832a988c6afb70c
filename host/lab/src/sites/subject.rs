//! The program whose decisions are studied: it runs under one set of them after another, and each run is checked.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use inlab_guest_ir::inline::Features;
use inlab_guest_ir::params::CompilerKind;
use inlab_runtime::policy::Decisions;
use inlab_runtime::trace::{Detail, Trace};
use inlab_runtime::{Metrics, Run, Status, did_you_mean};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::base::Site;
use crate::check::{Measurement, reference_run};
use crate::statistics::noise_margin;
use crate::sweep::{Cache, Options};
use crate::{cache_folder, files, workers};

/// One checked run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub run: Measurement,
    /// The metric that is studied; `None` if the run failed.
    pub cost: Option<u64>,
}

impl Trial {
    /// Lower is better. Of two trials with the same cost the smaller code wins, then the one with fewer inlines.
    pub fn rank(&self) -> (u64, Option<u64>, Option<u64>) {
        (self.cost.unwrap_or(u64::MAX), self.run.metrics.code_bytes, self.run.metrics.inlined)
    }

    /// Its status and the cause, unless it went well.
    pub fn failure(&self) -> Option<String> {
        let Measurement { status, message, .. } = &self.run;
        (*status != Status::Ok).then(|| format!("{status}: {}", message.as_deref().unwrap_or_default()))
    }
}

/// How closely a run is watched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Watch {
    /// Only its metrics are wanted.
    Metrics,
    /// Its decisions too.
    Decisions,
    /// And the fuel and the size of each function, which only a subject that [adds up](Subject::adds_up) has.
    Functions,
}

/// A program with its settings, and the metric to study.
pub(crate) struct Subject<'a> {
    pub run: Run,
    pub metric: String,
    pub options: &'a Options<'a>,
    reference: Measurement,
    /// Where answers are written down, and under which key.
    cache: Option<(Cache, String)>,
    /// The answers of earlier commands, by the hash of the question.
    earlier: FxHashMap<String, Value>,
}

/// `wanted` if there is such a metric; by default `fuel`, or `cycles` on a CPU.
pub(crate) fn metric_of<'m>(run: &Run, wanted: Option<&'m str>) -> Result<&'m str> {
    let metric = wanted.unwrap_or(if run.target.is_wasm() { "fuel" } else { "cycles" });
    let known = Metrics::default().columns();
    if known.iter().all(|(name, _)| name != metric) {
        let hint = did_you_mean(metric, known.iter().map(|(name, _)| name.as_str()));
        bail!("there is no metric `{metric}`{hint}");
    }
    Ok(metric)
}

impl<'a> Subject<'a> {
    pub fn new(run: &Run, metric: Option<&str>, options: &'a Options<'a>) -> Result<Self> {
        let (metric, mut run) = (metric_of(run, metric)?.to_owned(), run.clone());
        ensure!(run.params.opt_enabled, "with opt.enabled=false nothing is inlined");
        cache_folder::keep_machine_code();
        let reference = Measurement::take(&reference_run(&run));
        let why = reference.message.clone().unwrap_or_default();
        ensure!(!reference.is_own_error, "{why}");
        ensure!(reference.status == Status::Ok, "the program fails even unoptimised: {why}");

        if !matches!(metric.as_str(), "compile_fuel" | "total_fuel") {
            // Both compilers give the same code, and this one sooner.
            run.params.compiler = CompilerKind::Native;
        }
        let key = || files::hash(format!("{} {metric}", run.hash()));
        let cache = options.cache.as_deref().and_then(Cache::open).map(|cache| (cache, key()));
        let earlier = cache.iter().flat_map(|(cache, key)| cache.get(key)).collect();
        Ok(Subject { run, metric, options, reference, cache, earlier })
    }

    /// Whether the metric is a sum over functions, each of which is compiled once. Cycles are not, since functions
    /// share the caches, and under a JIT any decision moves the later compilations.
    pub fn adds_up(&self) -> bool {
        let is_sum = matches!(self.metric.as_str(), "fuel" | "code_bytes");
        is_sum && self.run.target.is_wasm() && !self.run.source.is_ruby()
    }

    /// Whether deciding `site` the other way is likely to change the metric.
    pub fn matters(&self, site: &Site) -> bool {
        site.heat() > 0 || self.metric == "code_bytes"
    }

    /// A search decides the calls that matter, within the limits on depth and recursion that make their number finite.
    pub fn may_search(&self, site: &Site) -> bool {
        let (Features { depth, recursion, .. }, params) = (site.features, &self.run.params);
        self.matters(site) && depth <= params.inline_max_depth && recursion <= params.inline_max_recursion
    }

    /// The decisions that the user has forced, be they none.
    pub fn given_decisions(&self) -> Decisions {
        self.run.decisions.as_deref().cloned().unwrap_or_default()
    }

    /// The run with `decisions` in the place of those.
    pub fn under(&self, decisions: Decisions) -> Run {
        Run { decisions: Some(Arc::new(decisions)), ..self.run.clone() }
    }

    /// Does `run`, which is this program under other decisions or settings.
    pub fn observe(&self, run: &Run, watch: Watch) -> (Trial, Trace) {
        let (run, trace) = Measurement::take_with(run, |streams| match watch {
            Watch::Metrics => inlab_runtime::trace(run, streams, Detail::Nothing),
            Watch::Decisions => inlab_runtime::trace(run, streams, Detail::Events),
            Watch::Functions => inlab_runtime::account(run, streams, Detail::Events),
        });
        let run = run.fault(&self.reference).unwrap_or(run);
        let metric = run.metrics.columns().into_iter().find(|(name, _)| *name == self.metric);
        let cost = metric.and_then(|(_, value)| value).filter(|_| run.status == Status::Ok);
        (Trial { run, cost }, trace)
    }

    /// The trial of `run`, from an earlier command if one has made it.
    pub fn measure(&self, run: &Run) -> Trial {
        self.remembered(&run.hash(), || (self.observe(run, Watch::Metrics).0, ())).0
    }

    /// What `work` gives, or gave for the same `question` in an earlier command. That is how a command resumes.
    pub fn remembered<T>(&self, question: &str, work: impl FnOnce() -> (Trial, T)) -> (Trial, T)
    where
        T: Serialize + DeserializeOwned,
    {
        let question = files::hash(question);
        if let Some(answer) = self.earlier.get(&question).and_then(|json| Deserialize::deserialize(json).ok())
        {
            return answer;
        }
        let answer = work();
        // An error of inlab's own may pass.
        if let Some((cache, key)) = self.cache.as_ref().filter(|_| !answer.0.run.is_own_error) {
            cache.put(key, &(question, &answer));
        }
        answer
    }

    /// Why a trial has no cost.
    pub fn error(&self, trial: &Trial) -> anyhow::Error {
        let absent =
            || format!("`{}` is not measured on {} with these settings", self.metric, self.run.target);
        anyhow::Error::msg(trial.run.message.clone().unwrap_or_else(absent))
    }

    /// The share by which the layout alone may move the metric, if it does. Each of the `sets` of decisions, whose
    /// cost in the usual layout is given, is run in others.
    pub fn noise(&self, sets: &[(&Decisions, Option<u64>)]) -> Result<Option<f64>> {
        let moves = !self.run.target.is_wasm()
            && (self.metric.ends_with("cycles") || self.metric.ends_with("misses"));
        let steps = 1..=if moves { u64::from(self.run.params.layout_samples) } else { 0 };
        let samples: Vec<_> =
            sets.iter().flat_map(|set| steps.clone().map(move |step| (set, step))).collect();
        let pairs = workers::map(&samples, self.options.jobs, |&(&(decisions, cost), step)| {
            let mut run = self.under(decisions.clone());
            run.params.layout_seed = run.params.layout_seed.wrapping_add(step);
            [cost, self.measure(&run).cost]
        })?;
        Ok(noise_margin(pairs))
    }
}

impl Drop for Subject<'_> {
    fn drop(&mut self) {
        self.cache.iter().for_each(|(cache, _)| cache.trim());
    }
}
