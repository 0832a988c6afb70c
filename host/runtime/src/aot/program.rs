//! A Wasm or IR program as it was read, and the Wasm modules that are made from it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use cranelift_entity::SecondaryMap;
use inlab_emit::wasm::{self, FunctionIndices, Indices, Rewrite};
use inlab_frontend::wasm::{Original, Text};
use inlab_guest_ir::aot::Outside;
use inlab_guest_ir::ir::{FuncId, Function, Module, Signature};
use inlab_guest_ir::params::Params;
use inlab_guest_ir::text::quoted;

use crate::machine::portable;

/// The export that a command starts at.
pub(super) const START: &str = "_start";
/// What a byte of Wasm code takes as packed IR, or as places in a trace, at most as a rule.
const BYTES_PER_CODE_BYTE: usize = 30;

/// A program before compilation.
#[derive(Debug)]
pub struct Program {
    /// The name of its file, for reports.
    pub(super) name: String,
    /// Its IR.
    pub module: Module,
    /// What a profile belongs to: the binary of Wasm, or IR as it is printed.
    pub(super) bytes: Vec<u8>,
    pub(super) form: Form,
    pub(super) outside: Outside,
    /// Why only the `wasm` target can run it.
    pub(super) unsupported: Option<String>,
    /// A number that no other program of this process has, under which work on it is kept for reuse.
    pub(super) identity: u64,
    /// Whether new bodies may use the operators that extend signs.
    may_extend: OnceLock<bool>,
}

/// What a program was read from.
#[derive(Clone, Debug)]
pub(super) enum Form {
    /// A position is an offset in the binary, also if that was assembled from `text`. The binary lacks the last types
    /// of the IR, which new bodies need for their exception handlers.
    Wasm { originals: SecondaryMap<FuncId, Original>, text: Option<Text>, added_types: Vec<Signature> },
    /// A position is a line of `source`.
    Ir { source: String },
}

impl Program {
    /// A program that has no name yet.
    pub(super) fn of(
        module: Module,
        bytes: Vec<u8>,
        form: Form,
        outside: Outside,
        unsupported: Option<String>,
    ) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (identity, (name, may_extend)) = (COUNT.fetch_add(1, Ordering::Relaxed), Default::default());
        Program { name, module, bytes, form, outside, unsupported, identity, may_extend }
    }

    /// About how much room it takes. So does each other thing that has an entry for every instruction.
    pub(super) fn estimated_bytes(&self) -> usize {
        self.bytes.len()
            + BYTES_PER_CODE_BYTE
                * match self.form {
                    Form::Wasm { .. } => wasm::code_bytes(&self.bytes) as usize,
                    // An instruction takes about ten times as many bytes in text.
                    Form::Ir { .. } => self.bytes.len() / 10,
                }
    }

    /// What the body of the function `id` was like, if it was read from Wasm and can stay as it is.
    pub(super) fn original(&self, id: FuncId) -> Option<&Original> {
        match &self.form {
            Form::Wasm { originals, .. } => Some(&originals[id]).filter(|original| !original.is_legacy),
            Form::Ir { .. } => None,
        }
    }

    /// Whether it is a command, which can run with no `--invoke`.
    pub fn is_command(&self) -> bool {
        self.module.exports.iter().any(|(name, _)| name == START)
    }

    /// `module`, which is this program's at some stage, as text. Where that leaves something out, it cannot be read back.
    pub fn ir_text(&self, module: &Module) -> String {
        let lack = self.unsupported.iter().map(|why| format!("incomplete {}\n", quoted(why.as_bytes())));
        lack.chain([module.to_string()]).collect()
    }

    /// The program as a Wasm module that engines accept, before any other change.
    pub fn wasm(&self, params: &Params) -> anyhow::Result<Cow<'_, [u8]>> {
        let Form::Wasm { originals, added_types, .. } = &self.form else {
            return Ok(crate::machine::encode(&self.module, params)?.into());
        };
        let legacy: Vec<_> = originals.iter().filter(|(_, old)| old.is_legacy).map(|(id, _)| id).collect();
        if legacy.is_empty() && added_types.is_empty() {
            return Ok(Cow::Borrowed(&self.bytes));
        }
        let encode = self.encoder(params);
        let bodies = legacy.into_iter().filter_map(|id| Some((id, encode(&self.module.body(id)?))));
        Ok(Rewrite { signatures: added_types.clone(), ..self.replacing(bodies) }.apply(&self.bytes)?.into())
    }

    /// The change to [`Program::wasm`] that gives it new `bodies`.
    pub(super) fn replacing(&self, bodies: impl IntoIterator<Item = (FuncId, wasm::Body)>) -> Rewrite {
        let indices = FunctionIndices::new(&self.module);
        let bodies: BTreeMap<_, _> =
            bodies.into_iter().map(|(id, body)| (indices.function(id), body)).collect();
        Rewrite { bodies, ..Rewrite::default() }
    }

    /// Encodes functions for [`Program::replacing`].
    pub(super) fn encoder(&self, params: &Params) -> impl Fn(&Function) -> wasm::Body {
        let indices = FunctionIndices::new(&self.module);
        let may_extend = *self.may_extend.get_or_init(|| {
            matches!(self.form, Form::Ir { .. })
                || self.module.bodies().any(|function| wasm::extends_signs(&function))
        });
        move |function| {
            let function = portable(function, params);
            let function = if may_extend { function } else { wasm::with_shifts_for_signs(function) };
            wasm::body_with(
                &function,
                &indices,
                if params.opt_layout { wasm::Layout::Time } else { wasm::Layout::Fuel },
            )
        }
    }
}
