//! What is kept of one compiled function.

use std::sync::{Arc, OnceLock};

use inlab_emit::wasm;
use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::ir::{FuncId, Function, Packed};

/// IR that can be edited takes so many times the room of its Wasm.
const IR_BYTES_PER_BYTE: usize = 40;

/// A function that has been compiled and encoded.
pub struct Finished {
    pub decisions: Vec<Decision>,
    /// The nodes that inlining added.
    pub growth: u32,
    /// The functions that the compiler's code for it refers to.
    pub references: Vec<FuncId>,
    /// That code, unless the function keeps the body that it came with.
    pub new: Option<(Packed, wasm::Body)>,
    /// The size of the body that it ends up with.
    pub code_bytes: usize,
    /// Its IR, once a trace has needed that.
    pub unpacked: OnceLock<Arc<Function>>,
}

impl Finished {
    /// About how much room it takes, once it is unpacked.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.decisions[..]) + IR_BYTES_PER_BYTE * self.code_bytes
    }

    /// The IR that it ends up with, which is `body`.
    pub fn unpacked(&self, body: &Packed) -> Arc<Function> {
        self.unpacked.get_or_init(|| body.unpack().into()).clone()
    }
}
