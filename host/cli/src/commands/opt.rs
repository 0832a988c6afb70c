//! `inlab opt`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use inlab_emit::wasm::{code_bytes, has_dwarf};
use inlab_guest_ir::aot::Profile;
use inlab_runtime::aot::{Program, Training};
use inlab_runtime::trace::Detail;
use inlab_runtime::{Run, files, machine};

use crate::options::ProgramOptions;
use crate::output;

/// What is written here runs in real engines, where its size and its time count and fuel does not.
const DEFAULTS: &[&str] =
    &["inline.module_growth=auto", "opt.unroll=true", "opt.bulk=true", "opt.layout=true"];

/// Write a faster Wasm module with the same interface
///
/// The module is run on the training input, to learn which calls matter. The new one is written only if it does the
/// same on that input. Its code grows by at most 15% or 512 bytes, unless inline.module_growth is set.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab opt lz.wasm -o fast.wasm --train-args small
  inlab opt library.wasm -o fast.wasm --invoke bench --save-profile library.profile
  inlab opt library.wasm -o fast.wasm --static")]
pub struct Options {
    /// The module to write
    #[arg(short, long, value_name = "OUT.wasm")]
    output: PathBuf,
    #[command(flatten)]
    guess: Guess,
    #[command(flatten)]
    program: ProgramOptions,
}

impl Options {
    /// A binary module may be replaced by its faster self. A text would be lost.
    fn is_in_place(&self) -> bool {
        files::has_extension(&self.output, &["wasm"])
            && self.output.canonicalize().ok() == self.program.file.canonicalize().ok()
    }
}

/// The choice not to train.
#[derive(clap::Args)]
pub struct Guess {
    /// Skip the training run, and guess from the loops which calls matter
    #[arg(long = "static", conflicts_with_all = ["profile", "save_profile", "train_args", "train_stdin", "train_files"])]
    pub untrained: bool,
}

impl Guess {
    /// The profile to compile with. A training run that fails is reported, and used as far as it got.
    pub fn profile(&self, program: &Program, run: &Run) -> anyhow::Result<Option<Profile>> {
        if self.untrained || !run.params.opt_enabled {
            return Ok(None);
        }
        let hint = |error: anyhow::Error| match run.profile {
            Some(_) => error,
            None => anyhow::anyhow!("{error:#}\n(--static needs no training run)"),
        };
        let (profile, training) = machine::with_stack(|| program.profile(run)).map_err(hint)?;
        if let Training::Ran { outcome, .. } = training {
            match (outcome.message, outcome.exit_code) {
                (Some(why), _) => {
                    output::note(format!("inlab: the training run ended early ({why}); --static needs none"))
                }
                (None, 0) => {}
                (None, status) => {
                    output::note(format!("inlab: the training run exited with status {status}"))
                }
            }
        }
        Ok(Some(profile))
    }
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    options.program.check_outputs(&[(!options.is_in_place()).then_some(&options.output)])?;
    let run = options.program.run_with_defaults(DEFAULTS)?;
    ensure!(run.target.is_wasm(), "`opt` writes Wasm; `emit --format elf` writes code for a CPU");
    let program = Program::new(&run.source)?;
    let profile = options.guess.profile(&program, &run)?;
    let compiled = machine::with_stack(|| program.compile(profile.as_ref(), &run, Detail::Nothing))?;
    let has_input = run.profile.is_none() || run.has_training_input();
    let unchecked = match profile {
        Some(_) if has_input => inlab_lab::check_module(&run, &compiled.wasm).with_context(|| {
            format!("the new module is wrong, so {} was not written", options.output.display())
        })?,
        _ => Some("there was no training run".into()),
    };
    output::write(Some(&options.output), &compiled.wasm)?;

    if let Some(why) = unchecked {
        output::note(format!("inlab: the new module is not checked: {why}"));
    }
    let original = program.wasm(&run.params)?;
    if (has_dwarf(run.source.main().bytes()) || has_dwarf(&original)) && !has_dwarf(&compiled.wasm) {
        output::note("inlab: the DWARF sections are dropped, since they describe the old code");
    }
    let (before, after) = (code_bytes(&original), compiled.code_bytes());
    output::note(format!(
        "inlab: inlined {} calls; {} functions rewritten, {} emptied; code {before} -> {after} bytes ({:.2}x)",
        compiled.inlined(),
        compiled.improved,
        compiled.removed.len(),
        after as f64 / before.max(1) as f64,
    ));
    Ok(ExitCode::SUCCESS)
}
