//! The options that every command which compiles a program shares.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::Args;
use inlab_runtime::Job;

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

    /// Call this export with ARGS instead of _start, and print its results
    #[arg(long, value_name = "EXPORT", help_heading = WASM)]
    pub invoke: Option<String>,
    /// A file that the program may read
    #[arg(long = "file", value_name = "PATH", help_heading = WASM)]
    pub files: Vec<PathBuf>,
    /// The file that is the program's standard input
    #[arg(long, value_name = "PATH", help_heading = WASM)]
    pub stdin: Option<PathBuf>,
    /// The arguments of the training run, separated by spaces
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, help_heading = WASM)]
    pub train_args: Option<Vec<String>>,
    /// The file that is the standard input of the training run
    #[arg(long, value_name = "PATH", help_heading = WASM)]
    pub train_stdin: Option<PathBuf>,
    /// Save the profile of the training run
    #[arg(long, value_name = "PATH", help_heading = WASM)]
    pub save_profile: Option<PathBuf>,
    /// Use a saved profile instead of a training run
    #[arg(long, value_name = "PATH", help_heading = WASM)]
    pub profile: Option<PathBuf>,
}

impl ProgramOptions {
    /// The run that these options describe.
    pub fn job(&self) -> anyhow::Result<Job> {
        self.job_with_defaults(&[])
    }

    /// The same, for a command with `NAME=VALUE` defaults of its own, which `--set` overrides.
    pub fn job_with_defaults(&self, defaults: &[&str]) -> anyhow::Result<Job> {
        let job = self.job_without_settings().with(defaults)?.with(&self.settings)?;
        job.check_target()?;
        job.ignored_parameters().iter().for_each(crate::output::warn);
        Ok(job)
    }

    /// Refuses, before anything runs, to write files that cannot be written, or that would replace an input or each other.
    pub fn check_outputs(&self, files: &[Option<&Path>]) -> anyhow::Result<()> {
        let files: Vec<&Path> =
            files.iter().copied().chain([self.save_profile.as_deref()]).flatten().collect();
        let place = |file: &Path| file.canonicalize().or_else(|_| std::path::absolute(file)).ok();
        // A wrong setting is reported later, so that --stats can record it.
        let with = |job: Job, setting| job.clone().with([setting]).unwrap_or(job);
        let job = self.settings.iter().fold(self.job_without_settings(), with);
        for (index, &file) in files.iter().enumerate() {
            let is_same = |other: &Path| place(other) == place(file);
            if file.is_file() && job.sources().iter().chain(&job.data_files()).any(|input| is_same(input)) {
                bail!("{} is an input of this run, and would be replaced; name another file", file.display());
            }
            let is_stream = file.exists() && !file.is_file();
            let is_repeated = files[..index].iter().any(|other| is_same(other));
            ensure!(is_stream || !is_repeated, "{} would be written twice; name two files", file.display());
            inlab_runtime::files::check_writable(file)?;
        }
        Ok(())
    }

    /// The program and its inputs, with default parameters.
    pub fn job_without_settings(&self) -> Job {
        let mut job = Job::new(&self.file);
        job.args = self.args.clone();
        job.target = self.target.clone().unwrap_or(job.target);
        job.invoke = self.invoke.clone();
        job.files = self.files.clone();
        job.stdin = self.stdin.clone();
        job.train_args = self.train_words();
        job.train_stdin = self.train_stdin.clone();
        job.save_profile = self.save_profile.clone();
        job.profile = self.profile.clone();
        job
    }

    fn train_words(&self) -> Option<Vec<String>> {
        let groups = self.train_args.as_ref()?;
        Some(groups.iter().flat_map(|group| group.split_whitespace()).map(String::from).collect())
    }
}
