//! `inlab run`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use inlab_lab::plot::{Figure, PlotSpec};
use inlab_lab::timeline::Timeline;
use inlab_runtime::trace::Detail;
use inlab_runtime::{Metrics, Outcome, Status, Streams};
use serde_json::json;

use crate::log::{self, Topic};
use crate::options::ProgramOptions;
use crate::{OWN_ERROR, output};

/// Run a program and say what it cost
///
/// Standard output and the exit status are the program's own. The summary goes to standard error.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab run sum.rb
  inlab run sum.rb --set inline.threshold=100 --target s390x --stats sum.json
  inlab run fib.wat --invoke fib -- 30")]
pub struct Options {
    /// Write the metrics to this file as one JSON object
    #[arg(long, value_name = "OUT.json")]
    stats: Option<PathBuf>,
    /// Write the cost between the program's readings of the clock, with compilations and deoptimisations; a .svg,
    /// .png or .pdf file gets the plot
    #[arg(long, value_name = "OUT.csv")]
    timeline: Option<PathBuf>,
    /// Write what the compiler did to standard error, when the program has ended
    #[arg(long, value_name = "TOPICS", value_delimiter = ',')]
    log: Vec<Topic>,
    /// Leave out the summary
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    program: ProgramOptions,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    options.program.check_outputs(&[options.stats.as_deref(), options.timeline.as_deref()])?;
    let result = run(&options);
    if let Some(file) = &options.stats {
        output::write(Some(file), format!("{:#}\n", stats(&result)))?;
    }
    let outcome = result?;
    if let Some(message) = &outcome.message {
        output::note(message);
    }
    if let [first, rest @ ..] = &outcome.sensitivity.unmet[..] {
        let count = rest.len() + 1;
        output::warn(format!(
            "the compiler never met {count} of the sites in inline.decisions, such as {first}"
        ));
    }
    if !options.quiet {
        output::note(summary(&outcome.metrics));
        if outcome.metrics.scalar_simd.is_some() {
            output::note(format!("inlab: {}", Metrics::SCALAR_SIMD));
        }
    }
    // Like a POSIX shell, keep the low byte of the program's status.
    Ok(ExitCode::from(if outcome.status == Status::Limit { OWN_ERROR } else { outcome.exit_code as u8 }))
}

fn run(options: &Options) -> anyhow::Result<Outcome> {
    let run = options.program.run_with_defaults(&["clock=real"])?;
    // A person wants each line at once; a pipe wants few system calls.
    let stdout: Box<dyn Write + Send> = if io::stdout().is_terminal() {
        Box::new(io::stdout())
    } else {
        Box::new(BufWriter::new(io::stdout()))
    };
    let streams = Streams { stdout, stderr: Box::new(io::stderr()), ..Streams::unused() };
    let least = if options.timeline.is_some() { Detail::Events } else { Detail::Nothing };
    let (outcome, trace) = inlab_runtime::trace(&run, streams, log::detail(&options.log).max(least))?;
    if let Some(file) = &options.timeline {
        write_timeline(file, &Timeline::new(&outcome, &trace)?, run.source.main().base_name())?;
    }
    if !options.log.is_empty() {
        output::note(log::render(&trace, &options.log)?.trim_end());
    }
    Ok(outcome)
}

fn write_timeline(file: &Path, timeline: &Timeline, program: &str) -> anyhow::Result<()> {
    let title = format!("Warm-up of {program}");
    let bytes = match super::plot::encoder(file) {
        Some(encode) => {
            encode(&Figure::of_timeline(timeline, &PlotSpec { title: Some(title), ..PlotSpec::default() })?)?
        }
        None => timeline.table()?.to_csv(),
    };
    output::write(Some(file), bytes)
}

/// What `--stats` writes about a run.
pub fn stats(result: &anyhow::Result<Outcome>) -> serde_json::Value {
    let (status, message, metrics) = match result {
        Ok(outcome) => (outcome.status, outcome.message.clone(), outcome.metrics.clone()),
        Err(error) => (Status::Error, Some(format!("{error:#}")), Metrics::default()),
    };
    let mut stats = json!({ "version": env!("CARGO_PKG_VERSION"), "status": status, "message": message });
    for (name, value) in metrics.columns() {
        stats[name] = json!(value);
    }
    stats["note"] = json!(metrics.scalar_simd.map(|_| Metrics::SCALAR_SIMD));
    stats["self_trained"] = json!(metrics.self_trained == Some(1));
    stats["training_cut_short"] = json!(metrics.training_cut_short == Some(1));
    stats
}

fn summary(metrics: &Metrics) -> String {
    let shown = [
        ("fuel", metrics.fuel),
        ("simulated cycles", metrics.cycles),
        ("instructions", metrics.instructions),
        ("compile fuel", metrics.compile_fuel),
        ("code bytes", metrics.code_bytes),
        ("inlined", metrics.inlined),
        ("deopts", metrics.deopts),
    ];
    let parts: Vec<_> = shown
        .iter()
        .filter_map(|&(name, value)| Some(format!("{name} {}", indicatif::HumanCount(value?))))
        .chain(metrics.caveats())
        .collect();
    format!("inlab: {}", parts.join("; "))
}
