//! Runs a program on a machine and measures it. It touches no file system: a [`Run`] holds all its inputs.

pub mod aot;
mod capture;
pub mod clock;
pub mod compiler;
mod decisions;
mod engine;
pub mod files;
mod hints;
pub mod machine;
mod outcome;
pub mod policy;
mod reuse;
pub mod ruby;
mod run;
mod source;
mod stop;
mod stopwatch;
pub mod trace;

pub use capture::{Captured, capture, capture_traced, check_printed};
pub use files::{File, Folder, Stdin};
pub use hints::{did_you_mean, suggest_key};
use inlab_emit::wasm::Grain;
pub use machine::Target;
pub use outcome::{Metrics, Outcome, Status};
pub use run::{Run, Streams, set_parameter, split_setting};
pub use source::{Language, Source};
pub use stopwatch::Times;
use trace::{Detail, Trace};

/// Does the `run`. An error is inlab's own, such as unreadable input; how the program fared is in the outcome.
pub fn run(run: &Run, streams: Streams) -> anyhow::Result<Outcome> {
    Ok(trace(run, streams, Detail::Nothing)?.0)
}

/// As [`run`], with a record of what the compiler did. Recording changes no metric.
pub fn trace(run: &Run, streams: Streams, detail: Detail) -> anyhow::Result<(Outcome, Trace)> {
    dispatch(run, streams, detail, false)
}

/// As [`trace()`], with the exact cost of each piece of code in [`Trace::costs`]. That changes no metric either: fuel
/// is counted in a replay, which is left out if the run used up `limit.fuel` or was not metered.
pub fn measure(run: &Run, streams: Streams, detail: Detail) -> anyhow::Result<(Outcome, Trace)> {
    dispatch(run, streams, detail, true)
}

/// As [`trace()`], with [`Trace::accounts`], for a Wasm or IR program on the `wasm` target. There is no replay: the
/// program runs once, with a counter for each function, and has no steady fuel or readings of the meter.
pub fn account(run: &Run, streams: Streams, detail: Detail) -> anyhow::Result<(Outcome, Trace)> {
    anyhow::ensure!(run.target.is_wasm() && !run.source.is_ruby(), "only a module on `wasm` has accounts");
    compiler::Compiler::preload(&run.params);
    machine::with_stack(|| aot::run(run, streams, detail, Some(Grain::Function)))
}

/// As [`run`], with its wall time. Only code on the `wasm` target counts as running.
pub fn time(run: &Run, streams: Streams) -> anyhow::Result<(Outcome, Times)> {
    compiler::Compiler::preload(&run.params);
    machine::with_stack(|| {
        let (ended, times) = stopwatch::timed(|| by_language(run, streams, Detail::Nothing, false));
        Ok((ended?.0, times))
    })
}

fn dispatch(run: &Run, streams: Streams, detail: Detail, counts: bool) -> anyhow::Result<(Outcome, Trace)> {
    compiler::Compiler::preload(&run.params);
    machine::with_stack(|| by_language(run, streams, detail, counts))
}

fn by_language(
    run: &Run,
    streams: Streams,
    detail: Detail,
    counts: bool,
) -> anyhow::Result<(Outcome, Trace)> {
    match run.source.language {
        Language::Ruby => ruby::run(run, streams, detail, counts),
        _ => aot::run(run, streams, detail, counts.then_some(Grain::Operator)),
    }
}
