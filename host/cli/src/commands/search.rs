//! `inlab search`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use inlab_lab::{Output, REPORT_FILE, Search, Shard, Study};
use inlab_runtime::policy::Policy;

use crate::options::{ExperimentOptions, RunningOptions};
use crate::output::{self, captioned};
use crate::progress;

/// Look for the best inlining decisions, and rank the policies against them
///
/// FILE is a program, or an experiment (.toml) whose points are each searched. The search tries every set of decisions
/// if the evaluations suffice, and is a seeded local search otherwise. A command that was interrupted resumes.
#[derive(clap::Args)]
#[command(mut_arg("objective", |arg| arg.help("The same as --minimize")), after_help = "\
Examples:
  inlab search sum.rb
  inlab search lz.wasm --target zen5 --evaluations 1000 --policy mine.wat -- small
  inlab run sum.rb --set inline.decisions=results/sum-search/decisions.toml")]
pub struct Options {
    /// The metric to minimise [default: the experiment's objective, or fuel, or cycles on a CPU]
    #[arg(long, value_name = "COLUMN", conflicts_with = "objective")]
    minimize: Option<String>,
    /// The most sets of decisions to try
    #[arg(long, value_name = "N", default_value = "200")]
    evaluations: usize,
    /// A policy module to rank beside the built-in policies
    #[arg(long = "policy", value_name = "P")]
    policies: Vec<String>,
    /// The seed of the random moves
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// The folder of the results [default: results/NAME-search]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Search only part I of N of the points, for `inlab merge` [default folder: results/NAME-search/shard-I-of-N]
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    running: RunningOptions,
    #[command(flatten)]
    experiment: ExperimentOptions,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let Options { minimize, evaluations, policies, seed, out, shard, running, experiment } = options;
    let command = (experiment.command_line().with("--minimize", &minimize).with("--policy", &policies))
        .with("--evaluations", [evaluations])
        .with("--seed", [seed])
        .with("--out", out.iter().filter(|_| shard.is_none()).map(|out| out.display()))
        .text("search");
    let policy = |name: &String| Policy::named(name, |name| experiment.program.inputs.file(name));
    let policies = policies.iter().map(policy).collect::<anyhow::Result<_>>()?;
    experiment.program.check_outputs(&[])?;
    // Each of the ranked policies takes what it needs of the settings, so none is reported as ignored.
    let sweep = experiment.study(command)?;
    let search = Search { minimize, evaluations, policies, seed };
    let run = || search.of_sweep(&sweep, shard, &running.with(&progress::bar()));

    let usual_folder = Study::default_folder(sweep.experiment());
    let Some(shard) = shard else {
        let folder = out.unwrap_or(usual_folder);
        Study::check_folder(sweep.experiment(), &folder)?;
        return publish(&run()?, &folder);
    };
    let folder = out.unwrap_or(usual_folder.join(shard.folder_name()));
    Output::Shard.check(&folder)?;
    let study = run()?;
    study.write_shard(&folder)?;
    conclude(&study, &format!("{}Wrote {}\n", output::lines(study.verdicts()), folder.display()))
}

/// Writes the results and prints their summary.
pub fn publish(study: &Study, folder: &Path) -> anyhow::Result<ExitCode> {
    study.write(folder)?;
    let summary = match &study.searches[..] {
        [Ok(found)] => captioned(&found.verdict(), &found.policies),
        _ => output::lines(study.verdicts()),
    };
    conclude(study, &format!("{summary}See {}\n", folder.join(REPORT_FILE).display()))
}

fn conclude(study: &Study, summary: &str) -> anyhow::Result<ExitCode> {
    let failures = study.failures();
    failures.iter().for_each(output::note);
    output::print(summary)?;
    Ok(ExitCode::from(u8::from(!failures.is_empty())))
}
