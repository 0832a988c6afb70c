//! A run as a value: all that its result depends on, and no path.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use inlab_guest_ir::params::{Params, SetError};
use sha2::{Digest, Sha256};

use crate::files::{Entry, File, Folder, Stdin};
use crate::hints::did_you_mean;
use crate::machine::Target;
use crate::policy::{self, Chosen, Decisions, Flipper, Policy};
use crate::source::{Language, Source};
use crate::trace::Trace;

/// One run of one program. Its clones share the contents of its files.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The program.
    pub source: Source,
    /// Its arguments.
    pub args: Vec<String>,
    /// Where it runs.
    pub target: Target,
    /// How it is compiled and measured. `inline.policy` and `inline.decisions` are only names here, which
    /// [`Run::set`] turns into the next two fields.
    pub params: Params,
    /// Who decides what to inline.
    pub policy: Policy,
    /// The decisions that overrule the policy.
    pub decisions: Option<Arc<Decisions>>,
    /// For Wasm and IR: the export to call instead of `_start`.
    pub invoke: Option<String>,
    /// The files that it starts with, each under the name that it opens it with.
    pub files: Vec<(String, File)>,
    /// The folders that it starts with, likewise. `files` are added to them.
    pub dirs: Vec<(String, Folder)>,
    /// For Wasm and IR: the imports that do nothing and return zeros, each as `MODULE` or `MODULE.NAME`.
    pub stubs: Vec<String>,
    /// Its standard input.
    pub stdin: Stdin,
    /// For Wasm and IR: the arguments of the training run.
    pub train_args: Option<Vec<String>>,
    /// For Wasm and IR: the standard input of the training run.
    pub train_stdin: Option<Stdin>,
    /// For Wasm and IR: more files for the training run, which take the place of any with the same names.
    pub train_files: Vec<(String, File)>,
    /// For Wasm and IR: a saved profile to use instead of a training run.
    pub profile: Option<File>,
}

impl Run {
    /// A run with no input, on the `wasm` target, of a program of one file. Its `name` gives its language.
    pub fn of(name: &str, contents: impl Into<Vec<u8>>) -> Result<Self> {
        Ok(Run::new(Source::new(Language::of(name)?, File::new(name, contents))))
    }

    /// The same for any program.
    pub fn new(source: Source) -> Self {
        Run { params: Params::usual(source.is_ruby()), source, ..Run::default() }
    }

    /// This run on `wasm` or on a built-in CPU.
    pub fn on(self, target: &str) -> Result<Self> {
        Ok(Run { target: target.parse()?, ..self })
    }

    /// Sets one parameter. If the value names a file with a policy or with decisions, `read` is asked for it.
    pub fn set(&mut self, name: &str, value: &str, read: impl Fn(&str) -> Result<File>) -> Result<()> {
        set_parameter(&mut self.params, name, value)?;
        match name {
            "inline.policy" => self.policy = Policy::named(value, read)?,
            "inline.decisions" if value.is_empty() => self.decisions = None,
            "inline.decisions" => self.decisions = Some(Decisions::of_file(&read(value)?)?.into()),
            _ => {}
        }
        Ok(())
    }

    /// This run with each `NAME=VALUE` set in turn. None of them may name a file.
    pub fn with<S: AsRef<str>>(self, settings: impl IntoIterator<Item = S>) -> Result<Run> {
        self.with_reading(settings, |name| bail!("{name} is a file, and none can be read here"))
    }

    /// The same, with `read` to ask for files.
    pub fn with_reading<S: AsRef<str>>(
        mut self,
        settings: impl IntoIterator<Item = S>,
        read: impl Fn(&str) -> Result<File>,
    ) -> Result<Run> {
        for setting in settings {
            let (name, value) = split_setting(setting.as_ref())?;
            self.set(name, value, &read)?;
        }
        Ok(self)
    }

    /// Whether the training run has any input of its own.
    pub fn has_training_input(&self) -> bool {
        self.train_args.is_some() || self.train_stdin.is_some() || !self.train_files.is_empty()
    }

    /// The run that trains the compiler for this one.
    pub fn for_training(&self) -> Run {
        Run {
            args: self.train_args.as_ref().unwrap_or(&self.args).clone(),
            stdin: self.train_stdin.as_ref().unwrap_or(&self.stdin).clone(),
            files: [&self.files[..], &self.train_files].concat(),
            ..self.clone()
        }
    }

    /// A SHA-256 that two runs share only if they give the same result. It reads standard input.
    pub fn hash(&self) -> String {
        // The debug form has every field, also those that are added later.
        format!("{:x}", Sha256::digest(format!("{self:?}")))
    }

    /// One line for each parameter that differs from its default but means nothing to the policy.
    pub fn ignored_parameters(&self) -> Vec<String> {
        // What cannot be loaded is reported when the run starts.
        let ignored = |chosen: Chosen| chosen.ignored_parameters(&self.params, self.source.is_ruby());
        self.chosen().map(ignored).unwrap_or_default()
    }

    /// What finds the flips of the decisions in `trace`, which this run gave.
    pub fn flipper(&self, trace: &Trace) -> Result<Flipper> {
        Ok(Flipper::new(self.chosen()?, &self.params, self.source.is_ruby(), trace))
    }

    pub(crate) fn chosen(&self) -> Result<Chosen> {
        self.params.check().map_err(anyhow::Error::msg)?;
        Chosen::load(&self.policy, self.decisions.clone(), &self.params)
    }
}

/// Sets one parameter, and reads no file that it names. `--set`, `--vary` and experiments all come through here.
pub fn set_parameter(params: &mut Params, name: &str, value: &str) -> Result<()> {
    match params.set(name, value) {
        Ok(()) => policy::check_setting(name, value),
        Err(SetError::Expected(expected)) => bail!("`{name}` must be {expected}, not `{value}`"),
        Err(SetError::Unknown) => {
            let hint = did_you_mean(name, Params::describe().iter().map(|param| param.name));
            bail!("there is no parameter `{name}`{hint} (`inlab params` lists them all)")
        }
    }
}

/// Splits `NAME=VALUE` at its first `=`.
pub fn split_setting(setting: &str) -> Result<(&str, &str)> {
    let (name, value) =
        setting.split_once('=').with_context(|| format!("expected NAME=VALUE, not `{setting}`"))?;
    Ok((name.trim(), value.trim()))
}

/// What is told all that a program does.
pub struct Streams {
    /// Its standard output.
    pub stdout: Box<dyn Write + Send>,
    /// Its standard error.
    pub stderr: Box<dyn Write + Send>,
    /// For Wasm and IR: it is shown the first memory when the program has ended.
    pub memory: Inspector,
    /// For Wasm and IR: it is then shown each file and folder, a folder before what is in it.
    pub files: Box<dyn FnMut(Entry) + Send>,
}

type Inspector = Box<dyn FnMut(&[u8]) + Send>;

impl Streams {
    /// Output that is dropped.
    pub fn unused() -> Self {
        Streams {
            stdout: Box::new(io::sink()),
            stderr: Box::new(io::sink()),
            memory: Box::new(|_| {}),
            files: Box::new(|_| {}),
        }
    }
}
