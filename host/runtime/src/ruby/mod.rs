//! Runs a Ruby program under the tiered JIT, on any machine.
//!
//! `imports` serves generated code, with three parts: the table of `code`, the `tiers` that say when to optimise,
//! and `deopt`, which moves running frames between them. The tiers find `regions` to inline in a `graph` of calls.

mod audit;
mod bitmap;
mod code;
mod deopt;
mod graph;
mod heap;
mod imports;
mod informant;
mod library;
mod memory;
mod process;
mod profiles;
mod record;
mod regions;
mod script;
mod show;
mod tiers;

use imports::Runtime;
use inlab_guest_ir::params::{CompilerKind, Params};
pub use process::outline;
use process::{execute, machine_params};
pub use show::{listing, module_of};

use crate::machine;
use crate::trace::{Detail, Trace};
use crate::{Outcome, Run, Streams};

/// If it `counts`, the trace has the costs.
pub(crate) fn run(
    run: &Run,
    streams: Streams,
    detail: Detail,
    counts: bool,
) -> anyhow::Result<(Outcome, Trace)> {
    let detail = if run.params.profile_audit { detail.max(Detail::Events) } else { detail };
    let (mut outcome, mut trace) = run_once(run, streams, detail, counts && !run.target.is_wasm())?;
    if run.params.profile_audit {
        let (_, exact) = run_once(&audit::exact(run), Streams::unused(), Detail::Events, false)?;
        audit::compare(&trace, &exact, &mut outcome.metrics);
    }
    if counts && outcome.can_be_replayed(&run.params) {
        // The native compiler makes the same code, sooner.
        let params = Params { compiler: CompilerKind::Native, profile_audit: false, ..run.params.clone() };
        trace.costs =
            run_once(&Run { params, ..run.clone() }, Streams::unused(), Detail::Nothing, true)?.1.costs;
    }
    Ok((outcome, trace))
}

fn run_once(run: &Run, streams: Streams, detail: Detail, counts: bool) -> anyhow::Result<(Outcome, Trace)> {
    let runtime = Runtime::new(run, streams, detail)?;
    execute(&mut *machine::launch(&run.target, &outline(), &machine_params(run), runtime, counts)?)
}
