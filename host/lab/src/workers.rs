//! Spreads independent tasks over threads.
//!
//! These are threads of their own and not rayon's, which wasmtime compiles on: a point that waited there for
//! its code would pick up another point on the same stack.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Room for the deepest stack that a program may reach. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// Applies `task` to each item, on up to `jobs` threads (by default one per core), keeping the order.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    task: impl Fn(&T) -> R + Sync,
) -> anyhow::Result<Vec<R>> {
    let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|index| Some((index, task(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = Vec::with_capacity(items.len());
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        for worker in (0..jobs.min(items.len())).map(spawn).collect::<Result<Vec<_>, _>>()? {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        anyhow::Ok(())
    })?;
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
