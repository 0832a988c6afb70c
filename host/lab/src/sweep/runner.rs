//! Runs many jobs in parallel, through the cache, and checks each against its unoptimised program.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use inlab_guest_ir::params::Params;
use inlab_runtime::policy::Span;
use inlab_runtime::trace::{Detail, Trace};
use inlab_runtime::{Captured, Job, Metrics, Outcome, Status};
use serde::{Deserialize, Serialize};

use super::cache::{self, Cache};
use super::exact::{self, Coverage, Place};
use super::inputs::Inputs;
use crate::table::distinct;
use crate::{files, workers};

/// How points are run. None of this changes a result.
#[derive(Clone)]
pub struct Options<'a> {
    /// How many run at once; by default one per core.
    pub jobs: Option<NonZeroUsize>,
    /// The folder of the cache, or `None` to run every point afresh.
    pub cache: Option<PathBuf>,
    /// Whether a point is skipped when another run proves what its result would be.
    pub skip: bool,
    /// Called with the number of points that are done and their total.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options { jobs: None, cache: cache::default_folder(), skip: true, progress: &|_, _| {} }
    }
}

/// What is kept of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Measurement {
    pub status: Status,
    pub message: Option<String>,
    pub metrics: Metrics,
    pub spans: BTreeMap<String, Span>,
    /// Whether inlab refused the job or broke, rather than the program.
    pub is_own_error: bool,
    pub self_trained: bool,
    exit_code: i32,
    output_hash: String,
}

impl Measurement {
    /// Runs `job`. Whatever goes wrong becomes a status, so that one point never loses a sweep.
    pub fn take(job: &Job) -> Measurement {
        Measurement::take_traced(job, Detail::Nothing).0
    }

    /// The same, with a record of what the compiler did.
    pub fn take_traced(job: &Job, detail: Detail) -> (Measurement, Trace) {
        let message =
            match panic::catch_unwind(AssertUnwindSafe(|| inlab_runtime::capture_traced(job, detail))) {
                Ok(Ok((Captured { outcome, stdout, .. }, trace))) => {
                    let Outcome { status, message, exit_code, metrics, self_trained, .. } = outcome;
                    let (spans, output_hash) = (outcome.sensitivity.spans, files::hash(stdout));
                    return (
                        Measurement {
                            status,
                            message,
                            metrics,
                            spans,
                            is_own_error: false,
                            self_trained,
                            exit_code,
                            output_hash,
                        },
                        trace,
                    );
                }
                Ok(Err(error)) => format!("{error:#}"),
                Err(panic) => {
                    let text =
                        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                    format!("inlab panicked, which is a bug: {}", text.unwrap_or("no message"))
                }
            };
        (Measurement { is_own_error: true, ..Measurement::failure(Status::Error, message) }, Trace::default())
    }

    fn failure(status: Status, message: String) -> Measurement {
        let (metrics, spans, output_hash) = Default::default();
        Measurement {
            status,
            message: Some(message),
            metrics,
            spans,
            is_own_error: false,
            self_trained: false,
            exit_code: 0,
            output_hash,
        }
    }

    /// Why this run cannot be trusted, given the unoptimised program's.
    pub fn fault(&self, reference: &Measurement) -> Option<Measurement> {
        let (status, message) = match reference.status {
            Status::Ok if self.exit_code != reference.exit_code => {
                let (own, expected) = (self.exit_code, reference.exit_code);
                (
                    Status::Wrong,
                    format!("the exit status is {own}, and the unoptimised program's is {expected}"),
                )
            }
            Status::Ok if self.output_hash != reference.output_hash => {
                (Status::Wrong, "the output differs from the unoptimised program's".into())
            }
            Status::Ok => return None,
            status => {
                let is_wrong = status == Status::Error && !reference.is_own_error;
                let why = reference.message.as_deref().unwrap_or_default();
                (
                    if is_wrong { Status::Wrong } else { status },
                    format!("the unoptimised program failed: {why}"),
                )
            }
        };
        Some(Measurement::failure(status, message))
    }
}

/// The job whose output `job` must match. Only what a program can observe is carried over.
pub(crate) fn reference_job(job: &Job) -> Job {
    let usual = Params::default();
    let params = Params {
        opt_enabled: false,
        clock: job.params.clock,
        limit_fuel: job.params.limit_fuel.max(usual.limit_fuel),
        limit_memory: job.params.limit_memory.max(usual.limit_memory),
        ..usual
    };
    Job {
        params,
        args: job.args.clone(),
        invoke: job.invoke.clone(),
        template: job.template.clone(),
        files: job.files.clone(),
        files_root: job.files_root.clone(),
        stdin: job.stdin.clone(),
        ..Job::new(&job.file)
    }
}

/// Measures batches of jobs.
pub(crate) struct Runner<'a> {
    options: &'a Options<'a>,
    cache: Option<Cache>,
    inputs: Inputs,
    /// The unoptimised runs so far, by key.
    references: HashMap<String, Arc<Measurement>>,
    /// How many jobs were really run, the references aside.
    pub runs: usize,
}

impl<'a> Runner<'a> {
    pub fn new(options: &'a Options<'a>) -> anyhow::Result<Self> {
        let cache = options.cache.as_deref().map(Cache::open).transpose()?;
        Ok(Runner { options, cache, inputs: Inputs::default(), references: HashMap::new(), runs: 0 })
    }

    /// The hash of every file that `jobs`, and those before them, depend on.
    pub fn input_hashes(&mut self, jobs: &[Job]) -> anyhow::Result<&BTreeMap<PathBuf, String>> {
        jobs.iter().try_for_each(|job| self.inputs.key(job).map(drop))?;
        Ok(&self.inputs.hashes)
    }

    /// The checked result of each job. `variables` are the parameters in which they differ.
    pub fn measure(&mut self, jobs: &[Job], variables: &[String]) -> anyhow::Result<Vec<Arc<Measurement>>> {
        let (mut results, runs) = self.run(jobs, variables, self.options.progress)?;
        self.runs += runs;

        // Only a point that finished needs a reference, so a runaway program stops at its own limit.
        let finished: Vec<usize> =
            (0..jobs.len()).filter(|&index| results[index].status == Status::Ok).collect();
        let keys = finished.iter().map(|&index| self.inputs.key(&reference_job(&jobs[index])));
        let keys = keys.collect::<anyhow::Result<Vec<String>>>()?;
        let examples: HashMap<&String, usize> = keys.iter().zip(finished.iter().copied()).collect();
        let missing = distinct(keys.iter().filter(|&key| !self.references.contains_key(key)));
        let missing_jobs: Vec<Job> = missing.iter().map(|key| reference_job(&jobs[examples[key]])).collect();
        let (references, _) = self.run(&missing_jobs, &[], &|_, _| {})?;
        self.references.extend(missing.into_iter().cloned().zip(references));

        for (&index, key) in finished.iter().zip(&keys) {
            if let Some(fault) = results[index].fault(&self.references[key]) {
                results[index] = Arc::new(fault);
            }
        }
        Ok(results)
    }

    /// The unchecked result of each job, and how many had to be run.
    fn run(
        &mut self,
        jobs: &[Job],
        variables: &[String],
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> anyhow::Result<(Vec<Arc<Measurement>>, usize)> {
        let keys = jobs.iter().map(|job| self.inputs.key(job)).collect::<anyhow::Result<Vec<_>>>()?;
        let variables = if self.options.skip { variables } else { &[] };
        let places: Vec<Place> = jobs.iter().map(|job| Place::of(job, variables)).collect();
        let cached: Vec<_> = keys.iter().map(|key| self.cache.as_ref()?.get(key).map(Arc::new)).collect();
        let mut coverage = Coverage::default();
        for (place, run) in places.iter().zip(&cached) {
            run.iter().for_each(|run| coverage.add(place, run));
        }

        let (coverage, done, runs) = (Mutex::new(coverage), AtomicUsize::new(0), AtomicUsize::new(0));
        let coverage = || coverage.lock().expect("nothing panics under this lock");
        let mut results = workers::map(&exact::spread(jobs.len()), self.options.jobs, |&index| {
            let known = cached[index].clone().or_else(|| coverage().find(&places[index]));
            let result = known.unwrap_or_else(|| {
                runs.fetch_add(1, Ordering::Relaxed);
                let run = Arc::new(self.take_and_store(&jobs[index], &keys[index]));
                coverage().add(&places[index], &run);
                run
            });
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
            (index, result)
        })?;
        results.sort_by_key(|&(index, _)| index);
        Ok((results.into_iter().map(|(_, result)| result).collect(), runs.into_inner()))
    }

    fn take_and_store(&self, job: &Job, key: &str) -> Measurement {
        let run = Measurement::take(job);
        // An error of inlab's own may pass, and a file that was edited meanwhile no longer matches the key.
        if let Some(cache) =
            self.cache.as_ref().filter(|_| !run.is_own_error && self.inputs.are_unchanged(job))
        {
            cache.put(key, &run);
        }
        run
    }
}
