//! The options that describe an experiment.

use anyhow::ensure;
use inlab_lab::experiment::{Settings, Variables, Workload};
use inlab_lab::{CommandLine, Experiment, Sweep};

use inlab_runtime::Stdin;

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
    pub objective: Option<String>,
    #[command(flatten)]
    pub program: ProgramOptions,
}

impl ExperimentOptions {
    /// The experiment of a sweep. `--set`, `--vary` and `--target` amend one that comes from a file.
    pub fn sweep(&self) -> anyhow::Result<Sweep> {
        let program = &self.program;
        ensure!(program.save_profile.is_none(), "a sweep has many profiles; save one with `inlab run`");
        ensure!(program.fills.is_empty(), "a sweep fills in a [[workload]] that has `template = true`");
        let sweep = self.study(self.command_line().text("sweep"))?;
        sweep.ignored_parameters()?.iter().for_each(output::warn);
        Ok(sweep)
    }

    /// The same for a `command` that studies one point at a time. Its program may take `--fill` and `--save-profile`.
    pub fn study(&self, command: String) -> anyhow::Result<Sweep> {
        let (program, mut workload) = (&self.program, self.program.workload());
        let (mut settings, fills) = (Settings::parse(&program.settings)?, Settings::parse(&program.fills)?);
        let is_file = Experiment::accepts(&program.file);
        let mut experiment = if is_file {
            let bare = Workload { file: program.file.clone(), ..Workload::default() };
            ensure!(
                workload == bare && fills.0.is_empty() && program.save_profile.is_none(),
                "an experiment gives its programs' arguments and inputs in its [[workload]]s"
            );
            Experiment::load(&program.file)?
        } else {
            workload.template = !fills.0.is_empty();
            settings.0.extend(fills.0.into_iter().map(|(name, value)| (format!("arg.{name}"), value)));
            Experiment { workloads: vec![workload], ..Experiment::default() }
        };
        if program.save_profile.is_some() {
            program.read(&[], Stdin::default())?;
        }
        let is_amended = !self.vary.is_empty()
            || !settings.0.is_empty()
            || program.target.is_some()
            || self.objective.is_some();
        experiment.amend(settings, Variables::parse(&self.vary)?);
        experiment.objective = self.objective.clone().or(experiment.objective);
        if let Some(targets) = &program.target {
            experiment.set_targets(targets.split(',').map(str::trim).collect());
        }
        let sweep = match Sweep::new(experiment, command) {
            Err(error) if is_file && !is_amended => Err(error.context(program.file.display().to_string())),
            sweep => sweep,
        }?;
        sweep.ignored_files().for_each(output::warn);
        Ok(sweep)
    }

    /// These options as words, without those that cannot change a result.
    pub fn command_line(&self) -> CommandLine {
        self.program.command_line().with("--vary", &self.vary).with("--objective", &self.objective)
    }
}
