//! A program as a task for a learner: policies are tried on it, and each gets an exact score.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use inlab_guest_ir::inline::policy::BuiltIn;
use inlab_runtime::policy::{Asked, Function, Policy, Verdict};
use inlab_runtime::{Metrics, Run};
use serde::Serialize;

use crate::sites::{Subject, Watch};
use crate::sweep::Options;

/// Nothing is known of a caller's function, so no run under one could be found in the cache.
static UNCACHED: Options = Options { jobs: None, cache: None, skip: false, progress: &|_, _| {} };

/// A program, and what it does and costs with no inlining.
pub struct Task {
    subject: Subject<'static>,
    base: u64,
    base_bytes: u64,
}

/// How a policy did on a [`Task`].
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    /// The task's metric with no inlining.
    pub base: u64,
    /// How much lower that metric is under the policy.
    pub saved: i64,
    /// How many more bytes of code there are.
    pub added_bytes: i64,
    /// All that the run measured.
    #[serde(flatten)]
    pub metrics: Metrics,
}

impl Task {
    /// Measures `run` with no inlining. The `metric` is by default `fuel`, or `cycles` on a CPU.
    pub fn new(run: Run, metric: Option<&str>) -> Result<Task> {
        let run = run.with(["inline.policy=default", "inline.rule="])?;
        let subject =
            Subject::new(&run, metric, &UNCACHED).with_context(|| run.source.main().name.clone())?;
        let plain = subject.run.clone().with(["inline.policy=none", "inline.decisions="])?;
        let (base, metrics) = checked(&subject, &plain)?;
        Ok(Task { subject, base, base_bytes: metrics.code_bytes.unwrap_or(0) })
    }

    /// One line for each setting of `run` that means nothing to an episode.
    pub fn ignored_parameters(run: &Run) -> Vec<String> {
        let policy = Policy::Function(Function::new(|_| Ok(Verdict::Inline(false))));
        let mut lines = Run { policy, ..run.clone() }.ignored_parameters();
        if !matches!(run.policy, Policy::BuiltIn(BuiltIn::Default)) {
            lines.push(format!("an episode's actions take the place of the policy `{}`", run.policy));
        }
        lines
    }

    /// Runs the program under `policy`. A run that fails or does something else than the unoptimised program is an
    /// error, and has no score.
    pub fn score(&self, policy: Policy) -> Result<Score> {
        let (cost, metrics) = checked(&self.subject, &Run { policy, ..self.subject.run.clone() })?;
        let saved = self.base.wrapping_sub(cost).cast_signed();
        let added_bytes = metrics.code_bytes.unwrap_or(0).wrapping_sub(self.base_bytes).cast_signed();
        Ok(Score { base: self.base, saved, added_bytes, metrics })
    }

    /// The same for an episode, in which `inlines` is asked once about each call that ran, and about the `cold` ones
    /// if that is wanted. Its answer holds when the compiler comes back to a call.
    pub fn episode(
        &self,
        cold: bool,
        inlines: impl Fn(Asked) -> Result<bool> + Send + Sync + 'static,
    ) -> Result<Score> {
        let answers = Mutex::new(HashMap::new());
        let decide = move |asked: Asked| {
            let (mut answers, site) = (answers.lock().expect("one run asks in turn"), asked.site.clone());
            let answer = answers.get(&site).copied().map_or_else(|| inlines(asked), Ok)?;
            answers.insert(site, answer);
            Ok(Verdict::Inline(answer))
        };
        self.score(Policy::Function(Function::new(decide).keeping_cold(!cold)))
    }
}

/// The cost and all the metrics of `run`, provided that it went well.
fn checked(subject: &Subject, run: &Run) -> Result<(u64, Metrics)> {
    let (trial, _) = subject.observe(run, Watch::Metrics);
    if let Some(failure) = trial.failure() {
        bail!("{}: {failure}", run.source.main().name);
    }
    Ok((trial.cost.ok_or_else(|| subject.error(&trial))?, trial.run.metrics))
}

impl Score {
    /// The saving less `byte_price` for each added byte. A `relative` saving is a share of the cost with no inlining.
    pub fn reward(&self, byte_price: f64, relative: bool) -> f64 {
        let unit = if relative { self.base.max(1) as f64 } else { 1.0 };
        self.saved as f64 / unit - byte_price * self.added_bytes as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_result_has_no_score() {
        let printing = |number: u32| Run::of("a.rb", format!("p {number}")).unwrap();
        let mut task = Task::new(printing(1), None).unwrap();
        assert_eq!(task.episode(false, |_| Ok(false)).unwrap().metrics.inlined, Some(0));
        task.subject.run.source = printing(2).source;
        let error = task.episode(false, |_| Ok(true)).unwrap_err().to_string();
        assert!(error.starts_with("a.rb: wrong: the output differs"), "{error}");
    }
}
