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

use cranelift_entity::SecondaryMap;
use inlab_guest_ir::aot::Outside;
use inlab_guest_ir::ir::{FuncId, Module};
use wasmparser::{Validator, WasmFeatures};

/// Why a module could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Its text is not Wasm.
    #[error(transparent)]
    Text(#[from] wat::Error),
    /// It is malformed or invalid.
    #[error("invalid Wasm")]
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
    /// What else the compiler needs to know about it.
    pub outside: Outside,
    /// What each body that has IR was like.
    pub originals: SecondaryMap<FuncId, Original>,
}

/// The measures of a function's Wasm, against which a new body can be judged.
#[derive(Clone, Debug, Default)]
pub struct Original {
    /// Its size.
    pub bytes: usize,
    /// The fuel of the code that each block of the IR was lifted from.
    pub fuel: Vec<u32>,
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
    let mut lifted = sections::read(&bytes)?;
    number_namesakes(&mut lifted.module);
    Ok(Lifted { bytes: bytes.into_owned(), ..lifted })
}

/// Instances of a generic function share a name, and a file of decisions must tell them apart.
fn number_namesakes(module: &mut Module) {
    let mut seen = rustc_hash::FxHashMap::<String, u32>::default();
    for function in module.functions.values_mut() {
        let count = seen.entry(function.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            function.name += &format!("#{count}");
        }
    }
}
