//! The options that every command which compiles a program shares.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::Args;
use inlab_lab::experiment::{Settings, Workload};
use inlab_lab::{CommandLine, Inputs};
use inlab_runtime::aot::{Program, unmatched_stubs};
use inlab_runtime::{Run, Stdin, machine};

use crate::output;

const WASM: &str = "Wasm and IR programs";

/// A program, its inputs and its parameters.
#[derive(Args)]
pub struct ProgramOptions {
    /// The program: .rb, .wasm, .wat or .ir
    #[arg(id = "program", index = 1, value_name = "FILE")]
    pub file: PathBuf,
    /// Set a parameter; `inlab params` lists them
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
    /// wasm, x86-64, s390x, the name of a CPU or the path of a CPU file [default: wasm]
    #[arg(long, value_name = "T")]
    pub target: Option<String>,
    /// The program's arguments
    #[arg(index = 2, last = true)]
    pub args: Vec<String>,
    /// A file that the program may open, under NAME if that is given
    #[arg(long = "file", value_name = "PATH[::NAME]")]
    pub files: Vec<PathBuf>,
    /// A folder with all that is in it, likewise; what the program writes stays in memory
    #[arg(long = "dir", value_name = "PATH[::NAME]")]
    pub dirs: Vec<PathBuf>,
    /// The file that is the program's standard input
    #[arg(long, value_name = "PATH")]
    pub stdin: Option<PathBuf>,

    /// Call this export with ARGS instead of _start, and print its results
    #[arg(long, value_name = "EXPORT", help_heading = WASM)]
    pub invoke: Option<String>,
    /// Replace {NAME} in the text of a .wat or .ir file
    #[arg(long = "fill", value_name = "NAME=VALUE", help_heading = WASM)]
    pub fills: Vec<String>,
    /// Make these imports do nothing and return zeros
    #[arg(long = "stub", value_name = "MODULE[.NAME]", help_heading = WASM)]
    pub stubs: Vec<String>,
    /// The arguments of the training run, separated by spaces
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, help_heading = WASM)]
    pub train_args: Option<Vec<String>>,
    /// The file that is the standard input of the training run
    #[arg(long, value_name = "PATH", help_heading = WASM)]
    pub train_stdin: Option<PathBuf>,
    /// The same as --file, for the training run only
    #[arg(long = "train-file", value_name = "PATH[::NAME]", help_heading = WASM)]
    pub train_files: Vec<PathBuf>,
    /// Save the profile of the training run
    #[arg(long, value_name = "PATH", help_heading = WASM)]
    pub save_profile: Option<PathBuf>,
    /// Use a saved profile instead of a training run
    #[arg(long, value_name = "PATH", help_heading = WASM)]
    pub profile: Option<PathBuf>,

    /// The files that have been read for these options.
    #[arg(skip)]
    pub inputs: Inputs,
}

impl ProgramOptions {
    /// The run that these options describe, on inlab's own standard input unless they name another.
    pub fn run(&self) -> anyhow::Result<Run> {
        self.run_with_defaults(&[])
    }

    /// The same, for a command with `NAME=VALUE` defaults of its own, which `--set` overrides.
    pub fn run_with_defaults(&self, defaults: &[&str]) -> anyhow::Result<Run> {
        let run = self.read(defaults, Stdin::stream(io::stdin()))?;
        run.ignored_parameters().iter().chain(&unmatched_stubs(&run)).for_each(output::warn);
        Ok(run)
    }

    /// Reads the run's files, and saves its profile if that is wanted. It has `stdin` unless `--stdin` is given.
    pub fn read(&self, defaults: &[&str], stdin: Stdin) -> anyhow::Result<Run> {
        let mut run =
            self.inputs.set(self.inputs.workload(&self.workload())?.with(defaults)?, &self.settings)?;
        if let Some(target) = &self.target {
            run.target = self.inputs.target(target)?;
        }
        let fills = Settings::parse(&self.fills)?.0.into_iter();
        run.source.template = fills.map(|(name, value)| (format!("{{{name}}}"), value)).collect();
        if self.stdin.is_none() {
            run.stdin = stdin;
        }
        if let Some(file) = self.save_profile.as_deref().filter(|_| !run.source.is_ruby()) {
            // The runtime remembers this training run, so it is not done again.
            let program = Program::new(&run.source)?;
            let (profile, _) = machine::with_stack(|| program.profile(&run))?;
            output::write(Some(file), program.profile_text(&profile)?)?;
        }
        Ok(run)
    }

    /// Refuses, before anything runs, to write files that cannot be written, or that would replace an input or each other.
    pub fn check_outputs(&self, files: &[Option<&Path>]) -> anyhow::Result<()> {
        let files: Vec<&Path> =
            files.iter().copied().chain([self.save_profile.as_deref()]).flatten().collect();
        let place = |file: &Path| file.canonicalize().or_else(|_| std::path::absolute(file)).ok();
        self.ask_for_inputs();
        for (index, &file) in files.iter().enumerate() {
            if file.is_file() && self.inputs.contains(file) {
                bail!("{} is an input of this run, and would be replaced; name another file", file.display());
            }
            let is_stream = file.exists() && !file.is_file();
            let is_repeated = files[..index].iter().any(|other| place(other) == place(file));
            ensure!(is_stream || !is_repeated, "{} would be written twice; name two files", file.display());
            inlab_lab::check_writable(file)?;
        }
        Ok(())
    }

    /// Asks for each input, whatever is wrong with the others. That is reported later, so that --stats can record it.
    /// Folders are left out, since `--dir .` also holds the output of the last run.
    fn ask_for_inputs(&self) {
        let (inputs, streams) = (&self.inputs, [&self.stdin, &self.train_stdin, &self.profile]);
        streams.into_iter().flatten().chain([&self.file]).for_each(|file| drop(inputs.file(file)));
        self.files.iter().chain(&self.train_files).for_each(|file| drop(inputs.named_file(file)));
        self.target.iter().for_each(|target| drop(inputs.target(target)));
        self.settings.iter().for_each(|setting| drop(inputs.set(Run::default(), [setting])));
        inputs.source(&self.file).ok();
    }

    /// These options as words, without those that cannot change a result.
    pub fn command_line(&self) -> CommandLine {
        let line = CommandLine::of(&self.workload(), Path::new("")).with("--fill", &self.fills);
        line.with("--target", &self.target).with("--set", &self.settings)
    }

    /// The program and its inputs, by their names.
    pub fn workload(&self) -> Workload {
        let words = |groups: &Vec<String>| groups.iter().flat_map(|group| group.split_whitespace()).collect();
        Workload {
            file: self.file.clone(),
            args: self.args.iter().collect(),
            invoke: self.invoke.clone(),
            files: self.files.clone(),
            dirs: self.dirs.clone(),
            stubs: self.stubs.clone(),
            stdin: self.stdin.clone(),
            train_args: self.train_args.as_ref().map(words),
            train_stdin: self.train_stdin.clone(),
            train_files: self.train_files.clone(),
            profile: self.profile.clone(),
            ..Workload::default()
        }
    }
}
