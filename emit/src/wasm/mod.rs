//! Lowered IR to Wasm, in as little fuel as possible.
//!
//! A function passes through four stages: `reduce` gives each loop one entry, `schedule` keeps values on the
//! operand stack, `locals` houses the rest, and `structure` nests the blocks. [`module`] builds a module around
//! the bodies, [`Extension`] one that joins a running instance, and [`Rewrite`] puts them in an existing one.

mod code;
mod counters;
mod counting;
mod extension;
pub mod fuel;
mod handlers;
mod imports;
mod layout;
mod locals;
mod module;
mod operators;
mod partition;
mod parts;
mod producers;
mod reduce;
mod rewrite;
mod schedule;
mod shape;
mod signs;
mod stackify;
mod structure;
mod summary;
mod takeover;
mod template;
mod unset;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use code::{Body, Indices};
pub use counters::CounterMemory;
pub use counting::{Counter, Counting, Grain, body_offsets, is_bulk};
pub use extension::{Constants, Extension, Needs};
pub use handlers::missing_landing_types;
pub use imports::define_imports;
use inlab_guest_ir::ir::{FuncId, Function, Module};
pub use layout::Layout;
pub use module::{FunctionIndices, module};
pub use parts::{Group, Parts};
pub use rewrite::{Rewrite, code_bytes, has_dwarf, main_memory};
use shape::Shape;
pub use signs::{extends_signs, with_shifts_for_signs};
pub use summary::{Summary, summaries};
pub use takeover::{entered_at_loop, of_one_operator};
pub use template::Constant;
pub use wasm_encoder::ExportKind;

/// Why Wasm could not be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The module to rewrite or print is malformed.
    #[error("{0}")]
    Malformed(String),
}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Error::Malformed(error.to_string())
    }
}

/// Encodes one function. It panics if the function has not been lowered.
pub fn body(function: &Function, indices: &dyn Indices) -> Body {
    body_with(function, indices, Layout::Fuel)
}

/// The same with a choice of layout.
pub fn body_with(function: &Function, indices: &dyn Indices, layout: Layout) -> Body {
    let mut function = Cow::Borrowed(function);
    handlers::isolate_caught(&mut function);
    loop {
        let shape = Shape::new(&function);
        let entries = shape.irreducible_entries(&function);
        if entries.is_empty() {
            return structure::write(&function, &shape, indices, layout);
        }
        reduce::add_dispatch_loops(function.to_mut(), &shape, &entries);
    }
}

/// The text form of an encoded module.
pub fn text(bytes: &[u8]) -> Result<String, Error> {
    wasmprinter::print_bytes(bytes).map_err(|error| Error::Malformed(error.to_string()))
}

/// The text form of some functions of `bytes`, which is `module` encoded.
pub fn text_of(bytes: &[u8], module: &Module, functions: &[FuncId]) -> Result<String, Error> {
    let indices = FunctionIndices::new(module);
    let labels: Vec<String> = functions.iter().map(|&id| format!("(;{};)", indices.function(id))).collect();
    let (mut chosen, mut inside) = (String::new(), false);
    for line in text(bytes)?.lines().filter_map(|line| line.strip_prefix("  ")) {
        if line.starts_with('(') {
            inside = line.starts_with("(func ") && labels.iter().any(|label| line.contains(label));
        }
        chosen.extend([line, "\n"].into_iter().filter(|_| inside));
    }
    Ok(chosen)
}

/// The text of each instruction of an encoded module, by its offset.
pub fn lines(bytes: &[u8]) -> Result<BTreeMap<u32, String>, Error> {
    let mut text = String::new();
    let lines = wasmprinter::Config::new().offsets_and_lines(bytes, &mut text);
    let lines = lines.map_err(|error| Error::Malformed(error.to_string()))?;
    Ok(lines.filter_map(|(offset, line)| Some((offset? as u32, line.trim().into()))).collect())
}
