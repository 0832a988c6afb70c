//! The options that describe an experiment.

use anyhow::ensure;
use inlab_lab::experiment::{Settings, Variables, Workload};
use inlab_lab::{Experiment, Sweep};

use super::ProgramOptions;
use crate::output;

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
    /// The metric that ranks the settings [default: fuel, or cycles on a CPU]
    #[arg(long, value_name = "COLUMN")]
    objective: Option<String>,
    #[command(flatten)]
    program: ProgramOptions,
}

impl ExperimentOptions {
    /// The experiment. `--set`, `--vary` and `--target` amend one that comes from a file.
    pub fn sweep(&self) -> anyhow::Result<Sweep> {
        let sweep = self.load()?;
        sweep.ignored_files().for_each(output::warn);
        sweep.ignored_parameters()?.iter().for_each(output::warn);
        Ok(sweep)
    }

    fn load(&self) -> anyhow::Result<Sweep> {
        let (program, workload) = (&self.program, self.program.workload());
        ensure!(program.save_profile.is_none(), "a sweep has many profiles; save one with `inlab run`");
        ensure!(program.fills.is_empty(), "a sweep fills in a [[workload]] that has `template = true`");
        let mut experiment = if Experiment::accepts(&program.file) {
            let bare = Workload { file: program.file.clone(), ..Workload::default() };
            ensure!(
                workload == bare,
                "an experiment gives its programs' arguments and inputs in its [[workload]]s"
            );
            if self.vary.is_empty()
                && program.settings.is_empty()
                && program.target.is_none()
                && self.objective.is_none()
            {
                return Sweep::load(&program.file);
            }
            Experiment::load(&program.file)?
        } else {
            Experiment { workloads: vec![workload], ..Experiment::default() }
        };
        experiment.amend(Settings::parse(&program.settings)?, Variables::parse(&self.vary)?);
        experiment.objective = self.objective.clone().or(experiment.objective);
        if let Some(targets) = &program.target {
            experiment.set_targets(targets.split(',').map(str::trim).collect());
        }
        Sweep::new(experiment, self.command())
    }

    /// These options as a command, without those that cannot change a result.
    fn command(&self) -> String {
        self.program
            .command_line()
            .with("--vary", &self.vary)
            .with("--objective", &self.objective)
            .text("sweep")
    }
}
