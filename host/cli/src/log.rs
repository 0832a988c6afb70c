//! `--log`: what the compiler did, as text.

use std::fmt::Write;

use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::ir::DeoptReason;
use inlab_guest_ir::observer::{Stage, Step};
use inlab_guest_ir::text::Printer;
use inlab_runtime::trace::{Compilation, Deoptimization, Detail, Trace};

/// What can be logged.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Topic {
    /// Each optimising compilation, and the verdict on each of its calls
    Inlining,
    /// Each deoptimisation, with its reason and its frames
    Deopt,
    /// The graph before inlining, at each step of it, and after
    Cfg,
}

/// How much of a run must be recorded to log these topics.
pub fn detail(topics: &[Topic]) -> Detail {
    let needed = |topic: &Topic| if *topic == Topic::Cfg { Detail::Steps } else { Detail::Events };
    topics.iter().map(needed).max().unwrap_or(Detail::Nothing)
}

/// The log, in the order that things happened.
pub fn render(trace: &Trace, topics: &[Topic]) -> Result<String, std::fmt::Error> {
    let mut log = String::new();
    let mut deoptimizations =
        trace.deoptimizations.iter().filter(|_| topics.contains(&Topic::Deopt)).peekable();
    for (index, compilation) in trace.compilations.iter().enumerate() {
        while let Some(deoptimization) = deoptimizations.next_if(|next| next.compilations_before <= index) {
            write_deoptimization(&mut log, trace, deoptimization)?;
        }
        if compilation.optimized {
            write_compilation(&mut log, trace, compilation, topics)?;
        }
    }
    deoptimizations.try_for_each(|deoptimization| write_deoptimization(&mut log, trace, deoptimization))?;
    Ok(log)
}

fn write_compilation(
    log: &mut String,
    trace: &Trace,
    compilation: &Compilation,
    topics: &[Topic],
) -> std::fmt::Result {
    let title = trace.title(compilation);
    writeln!(log, "compile {title}: {} bytes", compilation.code_bytes)?;
    if topics.contains(&Topic::Inlining) {
        let mut decisions: Vec<&Decision> = compilation.decisions.iter().collect();
        decisions.sort_by_key(|decision| {
            decision.path.iter().map(|link| (link.site, link.caller)).collect::<Vec<_>>()
        });
        decisions.into_iter().try_for_each(|decision| write_decision(log, trace, decision))?;
    }
    for (step, function) in compilation.steps.iter().filter(|_| topics.contains(&Topic::Cfg)) {
        let moment = match step {
            Step::Start => "before inlining",
            Step::Guard => "with guards and direct calls",
            Step::Split => "split at a call",
            Step::Clone => "with the callee cloned in",
            Step::Stage(Stage::Inlined) => "after inlining",
            Step::Stage(Stage::Optimized) => "after optimising",
            Step::Pass(_) | Step::Stage(Stage::Lowered) => continue,
        };
        writeln!(
            log,
            "graph of {title}, {moment}:\n{:#}",
            Printer::with_operators(&trace.operators).function(function)
        )?;
    }
    Ok(())
}

fn write_decision(log: &mut String, trace: &Trace, decision: &Decision) -> std::fmt::Result {
    let indent = "  ".repeat(decision.path.len());
    let verdict = if decision.inlined { "inline" } else { "keep" };
    let callee = decision.callee.map_or("a dynamic call".into(), |callee| trace.name(callee));
    let place = decision.path.last().map(|link| trace.place(link.position)).unwrap_or_default();
    let (profile, size) = (decision.features.profile, decision.features.callee.size);
    write!(
        log,
        "{indent}{verdict} {callee} at {place}: {} ({} calls",
        decision.explanation(),
        profile.calls
    )?;
    if profile.block_runs > 0 {
        write!(log, ", {} runs of its block", profile.block_runs)?;
    }
    if size > 0 {
        write!(log, ", size {size}")?;
    }
    let callee = decision.features.callee;
    if callee.grouped > 0 {
        write!(log, " in a group of {}", callee.grouped + 1)?;
    }
    if callee.trial.size != size {
        write!(log, ", {} after its trial", callee.trial.size)?;
    }
    writeln!(log, ")")
}

fn write_deoptimization(
    log: &mut String,
    trace: &Trace,
    deoptimization: &Deoptimization,
) -> std::fmt::Result {
    let verb = if deoptimization.reason == DeoptReason::SiteHot { "leave" } else { "deopt" };
    write!(log, "{verb} {}: {}", trace.name(deoptimization.function), deoptimization.reason.explanation())?;
    if deoptimization.objects > 0 {
        write!(log, "; objects rebuilt: {}", deoptimization.objects)?;
    }
    writeln!(log)?;
    let mut frames = deoptimization.frames.iter();
    frames.try_for_each(|&(function, position)| {
        writeln!(log, "  in {} at {}", trace.name(function), trace.place(position))
    })
}
