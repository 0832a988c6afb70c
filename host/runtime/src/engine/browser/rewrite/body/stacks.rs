//! Lets calls go deeper than a browser's stack, which is under a megabyte.
//!
//! A browser that can suspend Wasm gives a new stack to each call that may be suspended. So each function guesses how
//! much of the stack is in use. If that is too much, it has the script call it again on a new one, and waits.

use wasm_encoder::{BlockType, ValType};
use wasmparser::{FuncType, Operator};

use super::{Body, Role};
use crate::engine::browser::cells::DEPTH;

/// How much of one stack is used. The rest is for wrong guesses and for the host.
const STACK_BYTES: i64 = 256 << 10;

/// A generous guess at the frame of a function with so many locals and bytes of code.
pub(super) fn frame_bytes(locals: u32, code_bytes: usize) -> i64 {
    96 + 12 * i64::from(locals) + code_bytes as i64 / 8
}

impl Body<'_, '_> {
    /// The start of a function of type `ty`.
    pub fn move_if_deep(&mut self, ty: &FuncType) {
        if !self.module.plan.is_deep {
            return;
        }
        let depth = self.local(Role::Depth, ValType::I64);
        self.load(&DEPTH);
        self.sink().local_set(depth);
        if ty.params().iter().chain(ty.results()).all(|&ty| can_pass_script(ty)) {
            self.sink().local_get(depth).i64_const(STACK_BYTES).i64_gt_s().if_(BlockType::Empty);
            self.store(&DEPTH, |body| _ = body.sink().i64_const(0));
            (0..ty.params().len() as u32).for_each(|param| _ = self.sink().local_get(param));
            // The imports that move a call follow the service, in the order of their functions.
            let moved = self.types.index() + 1;
            self.sink().call(moved).return_().end();
        }
    }

    pub fn depth_before(&mut self, operator: &Operator) {
        use Operator::*;
        let kept = match operator {
            _ if !self.module.plan.is_deep => return,
            Call { .. } | CallIndirect { .. } | CallRef { .. } => self.frame_bytes,
            ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. } => 0,
            _ => return,
        };
        let depth = self.local(Role::Depth, ValType::I64);
        self.store(&DEPTH, |body| _ = body.sink().local_get(depth).i64_const(kept).i64_add());
    }
}

fn can_pass_script(ty: wasmparser::ValType) -> bool {
    use wasmparser::AbstractHeapType::{Exn, NoExn};
    let heap = ty.as_reference_type().map(|reference| reference.heap_type());
    ty != wasmparser::ValType::V128
        && !matches!(heap, Some(wasmparser::HeapType::Abstract { ty: Exn | NoExn, .. }))
}
