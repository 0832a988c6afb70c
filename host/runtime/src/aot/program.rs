//! A Wasm or IR program as it was read.

use std::path::Path;

use anyhow::Context;
use inlab_frontend::wasm::{self, Lifted};
use inlab_guest_ir::ir::Module;

/// A program before compilation.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) lifted: Lifted,
}

impl Program {
    /// Reads a `.wasm`, `.wat` or `.ir` file.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let source = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let lifted = wasm::read(&source, Some(path)).with_context(|| path.display().to_string())?;
        Ok(Program { lifted })
    }

    /// Reads Wasm, in binary or in text.
    pub fn from_wasm(source: &[u8]) -> anyhow::Result<Self> {
        Ok(Program { lifted: wasm::read(source, None)? })
    }

    /// Its IR.
    pub fn module(&self) -> &Module {
        &self.lifted.module
    }
}
