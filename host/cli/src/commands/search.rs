//! `inlab search`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use inlab_lab::{Output, REPORT_FILE, Search};
use inlab_runtime::Stdin;
use inlab_runtime::policy::Policy;

use crate::options::{self, ProgramOptions};
use crate::output::{self, captioned};
use crate::progress;

/// Look for the best inlining decisions, and rank the policies against them
///
/// The search tries every set of decisions if the evaluations suffice, and is a seeded local search otherwise.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab search sum.rb
  inlab search lz.wasm --target zen5 --evaluations 1000 --policy mine.wat -- small
  inlab run sum.rb --set inline.decisions=results/sum-search/decisions.toml")]
pub struct Options {
    /// The metric to minimise [default: fuel, or cycles on a CPU]
    #[arg(long, value_name = "COLUMN")]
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
    /// How many evaluations run at once [default: one per core]
    #[arg(long, short, value_name = "N", value_parser = options::jobs)]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    program: ProgramOptions,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let Options { minimize, evaluations, policies, seed, out, jobs, program } = options;
    let policy = |name: &String| Policy::named(name, |name| program.inputs.file(name));
    let words = program.command_line();
    let options = words.clone().with("--minimize", &minimize).with("--policy", &policies);
    let command = options
        .with("--evaluations", [evaluations])
        .with("--seed", [seed])
        .with("--out", out.iter().map(|out| out.display()))
        .text("search");
    let policies = policies.iter().map(policy).collect::<anyhow::Result<_>>()?;
    program.check_outputs(&[])?;
    // Each of the ranked policies takes what it needs of the settings, so none is reported as ignored.
    let run = program.read(&[], Stdin::default())?;
    let search = Search { run, minimize, evaluations, policies, seed };
    let folder = out.unwrap_or_else(|| search.default_folder());
    Output::Search.check(&folder)?;
    let found = search.run(&inlab_lab::Options { jobs, progress: &progress::bar(), ..Default::default() })?;
    found.write(&folder, &command, &words)?;
    found.failures.iter().for_each(output::note);
    output::print(format!(
        "{}See {}\n",
        captioned(&found.verdict(), &found.policies),
        folder.join(REPORT_FILE).display()
    ))?;
    Ok(ExitCode::from(u8::from(!found.failures.is_empty())))
}
