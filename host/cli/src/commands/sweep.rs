//! `inlab sweep`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;
use inlab_lab::experiment::{Settings, Variables, Workload};
use inlab_lab::{Experiment, Findings, Shard, Stored, Sweep, Table, shell_word};

use crate::options::ProgramOptions;
use crate::{output, progress};

/// A terminal gets at most this many rows of a table; the report has them all.
const MAX_PRINTED_ROWS: usize = 24;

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
    /// Run only part I of N, for `inlab merge` [default folder: results/NAME/shard-I-of-N]
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run even the points whose result follows from another's
    #[arg(long)]
    no_skip: bool,
    /// Neither read nor write the cache of points
    #[arg(long)]
    no_cache: bool,
    /// How many points run at once [default: one per core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    experiment: ExperimentOptions,
}

/// An experiment file, or a program and what to vary.
#[derive(clap::Args)]
#[command(
    mut_arg("program", |arg| arg.help("An experiment (.toml), or a program: .rb, .wasm, .wat or .ir")),
    mut_arg("target", |arg| arg.value_name("T,T").help("The targets, separated by commas [default: wasm]"))
)]
pub struct ExperimentOptions {
    /// Sweep a parameter, or with arg.NAME the word {NAME} in ARGS; several are crossed
    #[arg(long, value_name = "NAME=VALUES")]
    vary: Vec<String>,
    #[command(flatten)]
    program: ProgramOptions,
}

impl ExperimentOptions {
    /// The experiment. `--set`, `--vary` and `--target` amend one that comes from a file.
    pub fn sweep(&self) -> anyhow::Result<Sweep> {
        let program = &self.program;
        let job = program.job_without_settings();
        let workload = Workload {
            file: job.file,
            args: job.args.into_iter().collect(),
            invoke: job.invoke,
            files: job.files,
            stdin: job.stdin,
            train_args: job.train_args.map(|args| args.into_iter().collect()),
            train_stdin: job.train_stdin,
            profile: job.profile,
            ..Workload::default()
        };
        ensure!(program.save_profile.is_none(), "a sweep has many profiles; save one with `inlab run`");
        let is_experiment =
            program.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let mut experiment = if is_experiment {
            let bare = Workload { file: program.file.clone(), ..Workload::default() };
            ensure!(
                workload == bare,
                "an experiment gives its programs' arguments and inputs in its [[workload]]s"
            );
            if self.vary.is_empty() && program.settings.is_empty() && program.target.is_none() {
                return Sweep::load(&program.file);
            }
            Experiment::load(&program.file)?
        } else {
            Experiment { workloads: vec![workload], ..Experiment::default() }
        };
        experiment.amend(Settings::parse(&program.settings)?, Variables::parse(&self.vary)?);
        if let Some(targets) = &program.target {
            experiment.set_targets(targets.split(',').map(str::trim).collect());
        }
        Sweep::new(experiment, self.command())
    }

    /// These options as a command, without those that cannot change a result.
    fn command(&self) -> String {
        let program = &self.program;
        let text = |path: &PathBuf| path.display().to_string();
        let options = [
            ("--vary", self.vary.clone()),
            ("--set", program.settings.clone()),
            ("--target", program.target.iter().cloned().collect()),
            ("--invoke", program.invoke.iter().cloned().collect()),
            ("--file", program.files.iter().map(text).collect()),
            ("--stdin", program.stdin.iter().map(text).collect()),
            ("--train-args", program.train_args.clone().unwrap_or_default()),
            ("--train-stdin", program.train_stdin.iter().map(text).collect()),
            ("--profile", program.profile.iter().map(text).collect()),
        ];
        let mut words = vec!["inlab".into(), "sweep".into(), text(&program.file)];
        for (name, values) in options {
            words.extend(values.into_iter().flat_map(|value| [name.into(), value]));
        }
        words.extend(program.args.first().map(|_| "--".into()).into_iter().chain(program.args.clone()));
        words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
    }
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let sweep = options.experiment.sweep()?;
    sweep.ignored_parameters()?.iter().try_for_each(output::warn)?;
    let progress = progress::bar();
    let cache = inlab_lab::Options::default().cache.filter(|_| !options.no_cache);
    let running =
        inlab_lab::Options { jobs: options.jobs, cache, skip: !options.no_skip, progress: &progress };
    let usual_folder = sweep.experiment().default_folder();
    if let Some(shard) = options.shard {
        let folder = options.out.unwrap_or(usual_folder.join(shard.folder_name()));
        let part = sweep.run_shard(shard, &running)?;
        part.write(&folder)?;
        let (points, failed) = part.counts();
        output::print(format!("{points} points, {failed} failed. Wrote {}\n", folder.display()))?;
        return Ok(ExitCode::from(u8::from(failed > 0)));
    }
    let folder = options.out.unwrap_or(usual_folder);
    if options.reproduce {
        return reproduce(&sweep, &folder, inlab_lab::Options { cache: None, ..running });
    }
    let findings = sweep.run(&running)?;
    let note = format!(" ({} runs; the rest were cached or follow from those)", findings.runs);
    let total = findings.results.table.rows.len() + findings.results.no_inlining.rows.len();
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
        output::warn(warning)?;
    }
    let failures = &findings.failures;
    for row in failures.rows.iter().take(MAX_PRINTED_ROWS) {
        output::note(format!("{}: {}", failures.describe(row), row[failures.dimensions()..].join(": ")))?;
    }
    let summary = findings.summary();
    let mut text: String = summary.tables.iter().map(|(caption, table)| captioned(caption, table)).collect();
    if !summary.left_out.is_empty() {
        text += &format!("Left out of every mean, because a point failed: {}\n", summary.left_out.join(", "));
    }
    let (points, failed) = (findings.results.table.rows.len(), failures.rows.len());
    let report = folder.join("report.html");
    output::print(format!("{text}{points} points{note}, {failed} failed. See {}\n", report.display()))?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}

/// A table under its caption, without its middle rows if it is long.
pub fn captioned(caption: &str, table: &Table) -> String {
    let mut table = table.clone();
    if table.rows.len() > MAX_PRINTED_ROWS {
        table
            .rows
            .splice(MAX_PRINTED_ROWS - 2..table.rows.len() - 1, [vec!["...".into(); table.columns.len()]]);
    }
    format!("{caption}:\n{}\n", table.to_text())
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
