//! What to run, and where its output goes.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use inlab_guest_ir::params::Params;

/// One run of one program.
#[derive(Clone, Debug)]
pub struct Job {
    /// The program: `.rb`, `.wasm`, `.wat` or `.ir`.
    pub file: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
    /// `wasm`, the name of a CPU, or the path of a CPU file.
    pub target: String,
    /// How it is compiled and measured.
    pub params: Params,
    /// For Ruby: whether `require_relative` may read other files.
    pub may_require: bool,
    /// For Wasm and IR: the export to call instead of `_start`.
    pub invoke: Option<String>,
    /// For Wasm text and IR: placeholders in the program, each with what replaces it.
    pub template: Vec<(String, String)>,
    /// For Wasm and IR: the files that it may read.
    pub files: Vec<PathBuf>,
    /// The folder in which relative `files` lie. The program sees their names as written, wherever that is.
    pub files_root: PathBuf,
    /// For Wasm and IR: the file that is its standard input.
    pub stdin: Option<PathBuf>,
    /// For Wasm and IR: the arguments of the training run.
    pub train_args: Option<Vec<String>>,
    /// For Wasm and IR: the standard input of the training run.
    pub train_stdin: Option<PathBuf>,
    /// For Wasm and IR: a saved profile to use instead of a training run.
    pub profile: Option<PathBuf>,
    /// For Wasm and IR: where to save the profile.
    pub save_profile: Option<PathBuf>,
}

impl Job {
    /// A run of `file` on the `wasm` target with no arguments and default parameters.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Job {
            file: file.into(),
            args: Vec::new(),
            target: "wasm".into(),
            params: Params::default(),
            may_require: true,
            invoke: None,
            template: Vec::new(),
            files: Vec::new(),
            files_root: PathBuf::new(),
            stdin: None,
            train_args: None,
            train_stdin: None,
            profile: None,
            save_profile: None,
        }
    }
}

/// Where a program reads and writes.
pub struct Streams {
    /// Its standard input, unless the job names a file for that.
    pub stdin: Box<dyn Read + Send>,
    /// Its standard output.
    pub stdout: Box<dyn Write + Send>,
    /// Its standard error.
    pub stderr: Box<dyn Write + Send>,
}

impl Streams {
    /// No input, and output that is dropped.
    pub fn unused() -> Self {
        Streams { stdin: Box::new(io::empty()), stdout: Box::new(io::sink()), stderr: Box::new(io::sink()) }
    }
}
