//! Commands as a user would type them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::experiment::Workload;
use crate::files::{portable, shell_word};

/// A program with its options and arguments, which can be given to any subcommand.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    file: String,
    options: Vec<String>,
    args: Vec<String>,
}

impl CommandLine {
    /// The words that stand for `workload`, whose paths are relative to `folder`. Its parameters are left out.
    pub fn of(workload: &Workload, folder: &Path) -> CommandLine {
        let path = |path: &PathBuf| portable(&folder.join(path));
        // A file that lies elsewhere must keep the name by which the program opens it.
        let named = |given: &PathBuf| match portable(given) {
            name if name.contains("::") || name == path(given) => path(given),
            name => format!("{}::{name}", path(given)),
        };
        CommandLine { file: path(&workload.file), options: Vec::new(), args: workload.args.0.clone() }
            .with("--invoke", &workload.invoke)
            .with("--file", workload.files.iter().map(named))
            .with("--dir", workload.dirs.iter().map(named))
            .with("--stub", &workload.stubs)
            .with("--stdin", workload.stdin.iter().map(path))
            .with("--train-args", workload.train_args.iter().map(|words| words.0.join(" ")))
            .with("--train-stdin", workload.train_stdin.iter().map(path))
            .with("--train-file", workload.train_files.iter().map(named))
            .with("--profile", workload.profile.iter().map(path))
    }

    /// The same with `option` once for each of `values`.
    pub fn with(mut self, option: &str, values: impl IntoIterator<Item = impl Display>) -> CommandLine {
        self.options.extend(values.into_iter().flat_map(|value| [option.into(), value.to_string()]));
        self
    }

    /// The line that runs the program once, with the clock that a sweep or a search gives it.
    pub(crate) fn run_once(mut self) -> String {
        self.options.splice(..0, ["--set".into(), "clock=virtual".into()]);
        self.text("run")
    }

    /// The line for a POSIX shell.
    pub fn text(&self, subcommand: &str) -> String {
        let start = ["inlab", subcommand, &self.file].into_iter();
        let args = self.args.first().map(|_| "--").into_iter().chain(self.args.iter().map(String::as_str));
        start
            .chain(self.options.iter().map(String::as_str))
            .chain(args)
            .map(shell_word)
            .collect::<Vec<_>>()
            .join(" ")
    }
}
