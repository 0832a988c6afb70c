//! Wasm to IR.
//!
//! Ids are the module's own indices, a [`Position`](inlab_guest_ir::ir::Position) is a byte offset in the binary,
//! and the calls of each function are numbered in order. A function that uses what the IR lacks is
//! [`Body::Opaque`](inlab_guest_ir::ir::Body::Opaque).

mod function;
mod operators;
mod sections;
mod variables;

use std::borrow::Cow;
use std::path::Path;

use inlab_guest_ir::ir::{FuncId, GlobalId, Module, TableId};
use wasmparser::{Validator, WasmFeatures};

/// Why a module could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Its text is not Wasm.
    #[error(transparent)]
    Text(#[from] wat::Error),
    /// It is malformed or invalid.
    #[error("invalid Wasm: {0}")]
    Invalid(#[from] wasmparser::BinaryReaderError),
    /// It is a component.
    #[error("this is a component; only core Wasm modules are supported")]
    Component,
}

/// A module that has been read.
#[derive(Clone, Debug, Default)]
pub struct Lifted {
    /// The module in binary.
    pub bytes: Vec<u8>,
    /// Its IR. Types and state that the IR cannot express are placeholders, which only opaque functions use.
    pub module: Module,
    /// The first thing that `module` does not describe in full. Such a program can only run from `bytes`.
    pub unsupported: Option<String>,
    /// The global called `__stack_pointer`.
    pub stack_pointer: Option<GlobalId>,
    /// The tables whose entries may be set by something other than segments at known places and the IR.
    pub open_tables: Vec<TableId>,
    /// The functions that opaque bodies and initial values refer to.
    pub referenced: Vec<FuncId>,
}

/// Reads a module in binary or in text. `path` is for messages.
pub fn read(source: &[u8], path: Option<&Path>) -> Result<Lifted, Error> {
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let bytes: Cow<[u8]> = wat::Parser::new().parse_bytes(path, source)?;
    if wasmparser::Parser::is_component(&bytes) {
        return Err(Error::Component);
    }
    Validator::new_with_features(WasmFeatures::default() | WasmFeatures::LEGACY_EXCEPTIONS)
        .validate_all(&bytes)?;
    let lifted = sections::read(&bytes)?;
    Ok(Lifted { bytes: bytes.into_owned(), ..lifted })
}
