//! Spreads independent tasks over threads.
//!
//! These are threads of their own and not rayon's, which wasmtime compiles on: a point that waited there for
//! its code would pick up another point on the same stack.

use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The most threads that may be asked for. Each reserves gigabytes of addresses for its program.
pub const MAX_JOBS: usize = 1_024;

/// As much as a main thread has. A run makes a stack of its own.
const STACK_BYTES: usize = 8 << 20;

/// Applies `task` to each item, on up to `jobs` threads (by default one per core), keeping the order.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    task: impl Fn(&T) -> R + Sync,
) -> anyhow::Result<Vec<R>> {
    let cores = || thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_JOBS));
    let jobs = jobs.map_or_else(cores, NonZeroUsize::get);
    anyhow::ensure!(jobs <= MAX_JOBS, "at most {MAX_JOBS} jobs may run at once");
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|index| Some((index, task(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = Vec::with_capacity(items.len());
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        for worker in (0..jobs.min(items.len())).map(spawn).collect::<Result<Vec<_>, _>>()? {
            results.extend(worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic)));
        }
        anyhow::Ok(())
    })?;
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Does `task`, and makes an error of a panic, so that a bug in one task loses no other.
pub(crate) fn contain<T>(task: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    panic::catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        anyhow::bail!("inlab panicked, which is a bug: {}", text.unwrap_or("no message"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_the_stack_of_a_run_loses_no_other_task() {
        let divide = |&by: &u32| contain(|| inlab_runtime::machine::with_stack(|| Ok(6 / by)));
        let results = map(&[1, 0, 2], NonZeroUsize::new(2), divide).unwrap();
        let [Ok(6), Err(error), Ok(3)] = &results[..] else { panic!("{results:?}") };
        assert_eq!(error.to_string(), "inlab panicked, which is a bug: attempt to divide by zero");
    }
}
