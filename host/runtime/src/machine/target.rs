//! Where a program runs.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use inlab_emulator::cpu::{self, Cpu};
use inlab_guest_ir::params::Params;

use crate::files::File;
use crate::hints::{did_you_mean, suggest_key};

const WASM: &str = "wasm";

/// A machine to run on.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Target {
    /// A Wasm engine, which counts fuel.
    #[default]
    Wasm,
    /// The emulator as the CPU of this name, which counts simulated cycles.
    Cpu(String, Arc<Cpu>),
}

impl Target {
    /// The CPU that a CPU file describes, under `name`.
    pub fn of_file(name: &str, file: &File) -> Result<Self> {
        let parsed = Cpu::parse(&file.name, &file.text(u64::MAX)?);
        let cpu = parsed.map_err(|error| anyhow!("{error}{}", suggest_key(&error.cause)))?;
        Ok(Target::Cpu(name.into(), cpu.into()))
    }

    /// The CPU file that is built in under `name`, if there is one.
    pub fn built_in_file(name: &str) -> Option<File> {
        cpu::built_in_text(name).map(|text| File::new(name, text))
    }

    /// The names of the targets that are built in.
    pub fn names() -> impl Iterator<Item = &'static str> {
        [WASM].into_iter().chain(cpu::names())
    }

    /// Whether it is the `wasm` target.
    pub fn is_wasm(&self) -> bool {
        matches!(self, Target::Wasm)
    }

    /// Its CPU, with the `cpu.*` parameters applied.
    pub fn cpu(&self, params: &Params) -> Result<Cpu> {
        match self {
            Target::Wasm => bail!("native code needs a CPU, such as --target x86-64 or --target s390x"),
            Target::Cpu(_, cpu) => Ok(Cpu::clone(cpu).adjusted(params)?),
        }
    }
}

/// `wasm`, or the name of a built-in CPU.
impl FromStr for Target {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        if name == WASM {
            return Ok(Target::Wasm);
        }
        let hint = || did_you_mean(name, cpu::names().chain([WASM]));
        let cpu = Cpu::load(name).map_err(|error| anyhow!("{error}{}", hint()))?;
        Ok(Target::Cpu(name.into(), cpu.into()))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if let Target::Cpu(name, _) = self { name } else { WASM })
    }
}
