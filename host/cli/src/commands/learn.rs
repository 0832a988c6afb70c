//! `inlab learn`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use inlab_lab::{Learning, Output, shell_word};
use inlab_runtime::File;
use inlab_runtime::policy::Policy;

use crate::options::{ExperimentOptions, RunningOptions};
use crate::{output, progress};

/// Learn a policy from what inlining each call is worth
///
/// It prices the calls of the experiment's group `train`, fits a small decision tree to them, and writes that as a
/// rule, which inline.policy accepts. Then it ranks the policy among the built-in ones on the group `test`.
#[derive(clap::Args)]
#[command(
    mut_arg("program", |arg| arg.value_name("EXPERIMENT.toml").help("An experiment whose workloads have groups")),
    mut_arg("objective", |arg| arg.help("The metric to save [default: fuel, or cycles on a CPU]")),
    mut_arg("target", |arg| arg.help("The targets to test on; it learns on the first [default: the experiment's]")),
    after_help = "\
Examples:
  inlab learn programs.toml -o learned.toml
  inlab learn programs.toml -o small.toml --byte-price 1e-5 --depth 2 --no-test
  inlab run sum.rb --set inline.policy=learned.toml"
)]
pub struct Options {
    /// The file to write the policy to
    #[arg(long, short, value_name = "POLICY")]
    output: PathBuf,
    /// The seed that deals the programs for cross-validation
    #[arg(long, value_name = "N", default_value_t = Learning::default().seed)]
    seed: u64,
    /// The depth of the tree [default: the best from 1 to 4 on programs that are held out]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// The share of a program's cost that each byte of added code must save
    #[arg(long, value_name = "SHARE", default_value_t = Learning::default().byte_price)]
    byte_price: f64,
    /// The most runs in which the calls of each program are priced, the hottest first
    #[arg(long, value_name = "N", default_value_t = Learning::default().evaluations)]
    evaluations: usize,
    /// Leave the group `test` alone, as you should while you try out options
    #[arg(long)]
    no_test: bool,
    /// Compare the policies in wall time too, over this many rounds
    #[arg(long, value_name = "ROUNDS", conflicts_with = "no_test")]
    time: Option<NonZeroUsize>,
    /// The folder of the results on `test` [default: results/NAME-learn]
    #[arg(long, value_name = "DIR", conflicts_with = "no_test")]
    out: Option<PathBuf>,
    #[command(flatten)]
    running: RunningOptions,
    #[command(flatten)]
    experiment: ExperimentOptions,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    let Options {
        output: file,
        seed,
        depth,
        byte_price,
        evaluations,
        no_test,
        time,
        out,
        running,
        experiment,
    } = options;
    let name = file.to_string_lossy();
    let is_rule = matches!(Policy::named(&name, |_| Ok(File::default()))?, Policy::Rule(_));
    ensure!(
        is_rule,
        "inline.policy would not take `{name}` for a rule; name another file, such as learned.toml"
    );
    experiment.program.check_outputs(&[Some(&file)])?;
    let words = experiment.command_line().with("-o", [&name]).with("--seed", [seed]).with("--depth", depth);
    let command = words.with("--byte-price", [byte_price]).with("--evaluations", [evaluations]).text("learn");
    let sweep = experiment.study(command.clone())?;
    sweep.spare_inputs(&file)?;
    let test = if no_test { None } else { Learning::test(&sweep, &file, command)? };
    let test = test.map(|test| (out.unwrap_or_else(|| test.experiment().default_folder()), test));
    if let Some((folder, test)) = &test {
        Output::Sweep.check(folder)?;
        if let Some(rounds) = time {
            Output::Timings.check(folder)?;
            test.check_timing(rounds)?;
        }
    }
    sweep.ignored_parameters()?.iter().for_each(output::warn);

    let learned =
        Learning { evaluations, byte_price, depth, seed }.run(&sweep, &running.with(&progress::bar()))?;
    output::write(Some(&file), &learned.policy)?;
    learned.failures.iter().for_each(output::note);
    let fits: String =
        learned.fits.iter().map(|(caption, table)| output::captioned(caption, table)).collect();
    output::print(format!("{fits}{}\nWrote {}\n\n", learned.policy, shell_word(&name)))?;

    let mut statuses = vec![ExitCode::from(u8::from(!learned.failures.is_empty()))];
    if let Some((folder, test)) = test {
        let progress = progress::bar();
        let running = running.with(&progress);
        statuses.push(super::sweep::publish(&test.run(&running)?, &folder, running.jobs, "")?);
        statuses.extend(time.map(|rounds| super::time::measure(&test, rounds, &folder)).transpose()?);
    } else if !no_test {
        output::warn("no [[workload]] has `group = \"test\"`, so the policy was not tested");
    }
    Ok(statuses.into_iter().find(|&status| status != ExitCode::SUCCESS).unwrap_or(ExitCode::SUCCESS))
}
