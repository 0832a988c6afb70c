//! Joins a copy that takes no time with the operation that overwrites it: `mov a, b; add a, c` becomes
//! `a = b + c`. x86-64 code is full of these. It makes the emulator faster and changes no count.

use super::builder::Trace;
use crate::op::{Kind, Op, ZERO};

pub(super) fn simplify(trace: &mut Trace) {
    // `dedup_by` drops the later of two, so the earlier one's place takes the joined operation.
    trace
        .ops
        .dedup_by(|later, earlier| join(&earlier.0, &later.0).map(|op| *earlier = (op, later.1)).is_some());
}

fn join(copy: &Op, op: &Op) -> Option<Op> {
    use Kind::*;
    let is_free_copy = copy.kind == Add { scale: 0 }
        && (copy.b, copy.c, copy.constant) == (ZERO, ZERO, 0)
        && copy.latency == 0.0;
    let overwrites = op.a == copy.d && op.d == copy.d && op.b != copy.d && op.c == ZERO;
    // The copy may clear high bits, which must make no difference.
    let bits_read = match op.kind {
        Add { .. } | Subtract | Multiply | And | Or | Xor | ShiftLeft { .. } => {
            u64::MAX >> op.mask.leading_zeros().min(63)
        }
        ShiftRight { spare, .. } | ShiftRightSigned { spare, .. } => u64::MAX >> spare,
        _ => return None,
    };
    let joined = Op { a: copy.a, dispatch: copy.dispatch + op.dispatch, ..*op };
    (is_free_copy && overwrites && bits_read & !copy.mask == 0).then_some(joined)
}
