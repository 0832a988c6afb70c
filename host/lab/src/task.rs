//! A program as a task for a learner: policies are tried on it, and each gets an exact score.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use inlab_guest_ir::params::CompilerKind;
use inlab_runtime::policy::{Asked, Function, Policy, Verdict};
use inlab_runtime::{Metrics, Run, Status, did_you_mean};
use serde::Serialize;

use crate::check::{Measurement, reference_run};

/// A program, and what it does and costs with no inlining.
pub struct Task {
    run: Run,
    metric: String,
    reference: Measurement,
    base: Metrics,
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
    pub fn new(mut run: Run, metric: Option<&str>) -> Result<Task> {
        let metric = metric.unwrap_or(if run.target.is_wasm() { "fuel" } else { "cycles" }).to_owned();
        let known = Metrics::default().columns();
        let names = || known.iter().map(|(name, _)| name.as_str());
        ensure!(
            names().any(|name| name == metric),
            "there is no metric `{metric}`{}",
            did_you_mean(&metric, names())
        );
        ensure!(run.params.opt_enabled, "with opt.enabled=false nothing is inlined");
        if !matches!(metric.as_str(), "compile_fuel" | "total_fuel") {
            // Both compilers give the same code, and this one sooner.
            run.params.compiler = CompilerKind::Native;
        }
        let (reference, name) = (Measurement::take(&reference_run(&run)), &run.source.main().name);
        let why = reference.message.as_deref().unwrap_or_default();
        ensure!(!reference.is_own_error, "{why}");
        ensure!(reference.status == Status::Ok, "{name} fails even unoptimised: {why}");

        let run = run.with(["inline.policy=default", "inline.rule="])?;
        let mut task = Task { run, metric, reference, base: Metrics::default() };
        task.base = task.checked(&task.run.clone().with(["inline.policy=none", "inline.decisions="])?)?;
        task.cost(&task.base)?;
        Ok(task)
    }

    /// Runs the program under `policy`. A run that fails or does something else than the unoptimised program is an
    /// error, and has no score.
    pub fn score(&self, policy: Policy) -> Result<Score> {
        let metrics = self.checked(&Run { policy, ..self.run.clone() })?;
        let (base, bytes) = (self.cost(&self.base)?, |metrics: &Metrics| metrics.code_bytes.unwrap_or(0));
        let saved = base.wrapping_sub(self.cost(&metrics)?).cast_signed();
        Ok(Score {
            base,
            saved,
            added_bytes: bytes(&metrics).wrapping_sub(bytes(&self.base)).cast_signed(),
            metrics,
        })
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

    fn checked(&self, run: &Run) -> Result<Metrics> {
        let taken = Measurement::take(run);
        let Measurement { status, message, metrics, .. } = taken.fault(&self.reference).unwrap_or(taken);
        ensure!(
            status == Status::Ok,
            "{}: {status}: {}",
            run.source.main().name,
            message.unwrap_or_default()
        );
        Ok(metrics)
    }

    fn cost(&self, metrics: &Metrics) -> Result<u64> {
        let value =
            metrics.columns().into_iter().find(|(name, _)| *name == self.metric).and_then(|column| column.1);
        value.with_context(|| {
            format!("`{}` is not measured on {} with these settings", self.metric, self.run.target)
        })
    }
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
        let task = Task::new(printing(1), None).unwrap();
        assert_eq!(task.episode(false, |_| Ok(false)).unwrap().metrics.inlined, Some(0));
        let miscompiled = Task { run: Run { source: printing(2).source, ..task.run.clone() }, ..task };
        let error = miscompiled.episode(false, |_| Ok(true)).unwrap_err().to_string();
        assert!(error.starts_with("a.rb: wrong: the output differs"), "{error}");
    }
}
