//! Does many runs in parallel, through the cache, and checks each against its unoptimised program.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use inlab_runtime::Status;

use super::batch::{Batch, Family, Member};
use super::cache::Cache;
use super::exact::{self, Coverage};
use crate::check::{Measurement, reference_run};
use crate::groups::distinct;
use crate::{cache_folder, workers};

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
        Options { jobs: None, cache: cache_folder::path(), skip: true, progress: &|_, _| {} }
    }
}

/// The total for a progress bar, when some work is `done`, and this point, which has a `total`, is followed by `later`
/// ones. They are taken to be as large.
pub(crate) fn overall(done: usize, total: usize, later: usize) -> usize {
    done + total * (1 + later)
}

/// The checked result of each member of `batch`, and how many of them had to be run.
pub(super) fn measure(batch: &Batch, options: &Options) -> anyhow::Result<(Vec<Arc<Measurement>>, usize)> {
    cache_folder::keep_machine_code();
    let cache = options.cache.as_deref().and_then(Cache::open);
    let (mut results, runs) = Runner { options, cache: cache.as_ref() }.run(batch)?;

    // Only a point that finished needs a reference, so a runaway program stops at its own limit.
    let finished = batch.members.iter().zip(&results).filter(|(_, run)| run.status == Status::Ok);
    let families = distinct(finished.map(|(member, _)| member.family));
    let references = families.iter().map(|&family| reference_run(&batch.families[family].run));
    let references = Batch::of_runs(references);
    let quiet = Options { progress: &|_, _| {}, ..options.clone() };
    let (references, _) = Runner { options: &quiet, cache: cache.as_ref() }.run(&references)?;

    let mut reference_of = vec![None; batch.families.len()];
    for (&family, reference) in families.iter().zip(&references) {
        reference_of[family] = Some(reference);
    }
    for (member, run) in batch.members.iter().zip(&mut results) {
        if let Some(fault) = reference_of[member.family].and_then(|reference| run.fault(reference)) {
            *run = Arc::new(fault);
        }
    }
    if let Some(cache) = cache.filter(|_| runs > 0) {
        cache.trim();
    }
    Ok((results, runs))
}

struct Runner<'a> {
    options: &'a Options<'a>,
    cache: Option<&'a Cache>,
}

impl Runner<'_> {
    /// The unchecked result of each member, and how many had to be run.
    fn run(&self, batch: &Batch) -> anyhow::Result<(Vec<Arc<Measurement>>, usize)> {
        let coverages: Vec<OnceLock<Mutex<Coverage>>> =
            batch.families.iter().map(|_| OnceLock::new()).collect();
        let (done, runs) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let mut results = workers::map(&exact::spread(batch.members.len()), self.options.jobs, |&index| {
            let member = &batch.members[index];
            let family = &batch.families[member.family];
            let coverage = coverages[member.family].get_or_init(|| Mutex::new(self.cached(family)));
            let coverage = || coverage.lock().expect("nothing panics under this lock");
            let known = coverage().find(&member.values, self.options.skip);
            let result = known.unwrap_or_else(|| {
                runs.fetch_add(1, Ordering::Relaxed);
                let run = Arc::new(self.take_and_store(family, member));
                coverage().add(&family.variables, member.values.clone(), run.clone());
                run
            });
            (self.options.progress)(done.fetch_add(1, Ordering::Relaxed) + 1, batch.members.len());
            (index, result)
        })?;
        results.sort_unstable_by_key(|&(index, _)| index);
        Ok((results.into_iter().map(|(_, result)| result).collect(), runs.into_inner()))
    }

    fn cached(&self, family: &Family) -> Coverage {
        let mut coverage = Coverage::default();
        for (values, run) in self.cache.map(|cache| cache.get(&family.key)).unwrap_or_default() {
            coverage.add(&family.variables, values, Arc::new(run));
        }
        coverage
    }

    fn take_and_store(&self, family: &Family, member: &Member) -> Measurement {
        let run = Measurement::take(&family.run_of(member));
        // An error of inlab's own may pass.
        if let Some(cache) = self.cache.filter(|_| !run.is_own_error) {
            cache.put(&family.key, &(&member.values, &run));
        }
        run
    }
}
