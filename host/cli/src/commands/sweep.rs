//! `inlab sweep`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use inlab_lab::{Findings, Output, REPORT_FILE, Shard, Stored, Sweep};

use crate::options::{ExperimentOptions, RunningOptions};
use crate::output::{self, MAX_PRINTED_ROWS, captioned};
use crate::progress;

/// Run every point of an experiment, and plot the results
///
/// FILE is an experiment (.toml), or a program to sweep with --vary. Every point is checked against the
/// unoptimised program. The exit status is 1 if a point fails or does not reproduce.
#[derive(clap::Args)]
#[command(after_help = "\
VALUES is a,b,c or lo..hi or lo..hi:step or lo..hi:x2.

Examples:
  inlab sweep experiments/thresholds.toml
  inlab sweep sum.rb --vary inline.max_size=0..1000
  inlab sweep sum.rb --vary inline.threshold=1..10000:x10 --target wasm,x86-64,s390x
  inlab sweep experiments/thresholds.toml --reproduce")]
pub struct Options {
    /// The folder of the results [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run again without the cache, write nothing, and name each cell that differs from the stored results
    #[arg(long, conflicts_with = "shard")]
    reproduce: bool,
    /// Compare with this hash of the results, which a report gives, and not with a folder
    #[arg(long, value_name = "HASH", requires = "reproduce", conflicts_with = "out")]
    digest: Option<String>,
    /// Run only part I of N, for `inlab merge` [default folder: results/NAME/shard-I-of-N]
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run even the points whose result follows from another's
    #[arg(long)]
    no_skip: bool,
    #[command(flatten)]
    running: RunningOptions,
    #[command(flatten)]
    experiment: ExperimentOptions,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let sweep = options.experiment.sweep()?;
    let progress = progress::bar();
    let running = inlab_lab::Options { skip: !options.no_skip, ..options.running.with(&progress) };
    let usual_folder = sweep.experiment().default_folder();
    if let Some(shard) = options.shard {
        let folder = options.out.unwrap_or(usual_folder.join(shard.folder_name()));
        Output::Shard.check(&folder)?;
        let part = sweep.run_shard(shard, &running)?;
        part.write(&folder)?;
        let (points, failed) = part.counts();
        output::print(format!("{points} points, {failed} failed. Wrote {}\n", folder.display()))?;
        return Ok(ExitCode::from(u8::from(failed > 0)));
    }
    if let Some(digest) = options.digest {
        return reproduce_digest(&sweep, &digest, inlab_lab::Options { cache: None, ..running });
    }
    if options.reproduce {
        let stored = options.out.unwrap_or(usual_folder);
        return reproduce(&sweep, &stored, inlab_lab::Options { cache: None, ..running });
    }
    let folder = options.out.map_or_else(|| sweep.default_folder(), Ok)?;
    Output::Sweep.check(&folder)?;
    let findings = sweep.run(&running)?;
    let note = format!(" ({} runs; the rest were cached or follow from those)", findings.runs);
    let total =
        findings.results.table.rows.len() + findings.results.no_inlining.rows.len() + findings.samples;
    publish(&findings, &folder, running.jobs, if findings.runs < total { &note } else { "" })
}

/// Writes the results and prints their summary.
pub fn publish(
    findings: &Findings,
    folder: &Path,
    jobs: Option<NonZeroUsize>,
    note: &str,
) -> anyhow::Result<ExitCode> {
    for warning in findings.write(folder, jobs)? {
        output::warn(warning);
    }
    let failures = &findings.failures;
    for row in failures.rows.iter().take(MAX_PRINTED_ROWS) {
        output::note(format!("{}: {}", failures.describe(row), row[failures.dimensions()..].join(": ")));
    }
    let summary = &findings.summary;
    let mut text: String = summary.tables.iter().map(|(caption, table)| captioned(caption, table)).collect();
    let lines =
        summary.notes.iter().cloned().chain(findings.results.simd_caveat()).chain(summary.answer.clone());
    text += &output::lines(lines);
    let (points, failed) = (findings.results.table.rows.len(), failures.rows.len());
    let report = folder.join(REPORT_FILE);
    output::print(format!("{text}{points} points{note}, {failed} failed. See {}\n", report.display()))?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}

fn reproduce_digest(sweep: &Sweep, digest: &str, running: inlab_lab::Options) -> anyhow::Result<ExitCode> {
    let fresh = sweep.run(&running)?;
    let (found, points, failed) = (fresh.digest(), fresh.results.table.rows.len(), fresh.failures.rows.len());
    output::print(match found == digest {
        true => format!("{digest} is reproduced: {points} points, {failed} failed\n"),
        false => format!(
            "{digest} is not reproduced: the results now have the digest {found}. To see which cells differ, \
             give their folder with --out in place of --digest\n"
        ),
    })?;
    Ok(ExitCode::from(u8::from(found != digest || failed > 0)))
}

fn reproduce(sweep: &Sweep, folder: &Path, running: inlab_lab::Options) -> anyhow::Result<ExitCode> {
    let stored = Stored::read(folder)?;
    let fresh = sweep.run(&running)?;
    let differences = stored.differences(&fresh);
    let mut lines = differences.clone();
    lines.extend(
        stored.changes(&fresh).iter().map(|change| format!("changed since the stored run: {change}")),
    );
    let (folder, failed) = (folder.display(), fresh.failures.rows.len());
    lines.push(match differences.len() {
        0 => format!("{folder} is reproduced: {} points, {failed} failed", fresh.results.table.rows.len()),
        count => format!("{folder} is not reproduced: {count} differences"),
    });
    output::print(lines.join("\n") + "\n")?;
    Ok(ExitCode::from(u8::from(!differences.is_empty() || failed > 0)))
}
