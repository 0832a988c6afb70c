//! Picks the function that does a step.

use super::Handler;
use super::handlers::{self, mismatch};
use crate::float::Format;
use crate::meaning::Action;
use crate::op::{Condition, Kind};

/// Evaluates `$body` with `$name` as a constant that equals `$value`, which must be one of the cases. Each case
/// gets its own copy of the code, from which the compiler drops the tests.
macro_rules! constant {
    ($name:ident: $ty:ty = $value:expr, in [$($case:expr),*] => $body:expr) => {
        $(if $value == $case {
            const $name: $ty = $case;
            $body
        } else)* {
            unreachable!("no case for {}", stringify!($name))
        }
    };
    ($name:ident = $value:expr => $body:expr) => {
        if $value {
            const $name: bool = true;
            $body
        } else {
            const $name: bool = false;
            $body
        }
    };
}

/// A copy of the handler `$function` that knows the kind to be `$kind`, whose variable parts `$pattern` finds in the
/// step, and that knows the other fields given. `$rest` matches the steps that must follow.
macro_rules! copy {
    ($function:ident, [$($rest:tt)*], $pattern:pat => $kind:expr $(, $field:ident: $value:expr)*) => {
        |run, fixed, steps, clock| {
            let [step, $($rest)*] = steps else { mismatch() };
            #[allow(irrefutable_let_patterns)]
            let $pattern = step.action.kind else { mismatch() };
            handlers::$function(run, fixed, steps, clock, Action { kind: $kind, $($field: $value,)* ..step.action })
        }
    };
}

pub(super) fn handler(action: &Action) -> Handler {
    use Kind::*;
    // A copy for each way in which `b` is used, and then also `c`.
    macro_rules! by_b {
        ($function:ident, $($rest:tt)*) => {
            constant!(B = action.uses_b => copy!($function, [_, ..], $($rest)*, uses_b: B))
        };
    }
    macro_rules! by_c {
        ($($rest:tt)*) => { constant!(M = action.merges => by_b!($($rest)*, merges: M)) };
    }
    macro_rules! by_format {
        ($function:ident, $kind:ident, $format:expr) => {
            constant!(F: Format = $format, in [Format::Double, Format::SingleLow, Format::SingleHigh] => {
                copy!($function, [_, ..], _ => $kind(F))
            })
        };
    }
    macro_rules! branch {
        ($kind:ident, $condition:expr) => {
            constant!(C: Condition = $condition, in [0, 1, 2, 3, 4, 5, 6, 7] => {
                by_b!(branch, $kind { spare, .. } => $kind { spare, condition: C })
            })
        };
    }
    macro_rules! by_width {
        ($width:ident, $order:ident, $bytes:expr, $big_endian:expr => $body:expr) => {
            constant!($width: u8 = $bytes, in [1, 2, 4, 8] => constant!($order = $big_endian => $body))
        };
    }

    match action.kind {
        Add { scale: 0 } => by_c!(compute, _ => Add { scale: 0 }),
        Add { .. } => copy!(compute, [_, ..], Add { scale } => Add { scale }),
        Merge => by_c!(compute, _ => Merge),
        Subtract => by_c!(compute, _ => Subtract),
        Multiply => by_c!(compute, _ => Multiply),
        And => by_c!(compute, _ => And),
        Or => by_c!(compute, _ => Or),
        Xor => by_c!(compute, _ => Xor),
        ShiftLeft { .. } => by_c!(compute, ShiftLeft { counts } => ShiftLeft { counts }),
        ShiftRight { .. } => by_c!(compute, ShiftRight { counts, spare } => ShiftRight { counts, spare }),
        ShiftRightSigned { .. } => {
            by_c!(compute, ShiftRightSigned { counts, spare } => ShiftRightSigned { counts, spare })
        }
        RotateLeft32 => by_c!(compute, _ => RotateLeft32),
        RotateLeft64 => by_c!(compute, _ => RotateLeft64),
        ExtendSign { .. } => by_c!(compute, ExtendSign { spare } => ExtendSign { spare }),
        Select(_) => copy!(compute, [_, ..], Select(condition) => Select(condition)),
        Test(_) => copy!(compute, [_, ..], Test(condition) => Test(condition)),
        FloatAdd(format) => by_format!(compute, FloatAdd, format),
        FloatSubtract(format) => by_format!(compute, FloatSubtract, format),
        FloatMultiply(format) => by_format!(compute, FloatMultiply, format),
        FloatDivide(format) => by_format!(compute, FloatDivide, format),

        FlagsOfAdd { .. } => by_b!(flags, FlagsOfAdd { spare } => FlagsOfAdd { spare }),
        FlagsOfSubtract { .. } => by_b!(flags, FlagsOfSubtract { spare } => FlagsOfSubtract { spare }),
        FlagsOfAnd { .. } => by_b!(flags, FlagsOfAnd { spare } => FlagsOfAnd { spare }),
        FlagsOfFloats(format) => by_format!(flags, FlagsOfFloats, format),
        ForgetFlags => unreachable!("decoding removes it"),

        Load { bytes, signed, big_endian, .. } => {
            by_width!(N, E, bytes, big_endian => constant!(S = signed => {
                by_c!(load, Load { scale, .. } => Load { scale, bytes: N, signed: S, big_endian: E })
            }))
        }
        Store { bytes, big_endian, .. } => by_width!(N, E, bytes, big_endian => {
            by_b!(store, Store { scale, .. } => Store { scale, bytes: N, big_endian: E })
        }),
        Function(_) | Pair(_) | Custom | LoadVector { .. } | Count => handlers::any,
        Fetch => copy!(fetch, [_, ..], _ => Fetch),
        Stall => copy!(stall, [_, ..], _ => Stall),
        Watch => handlers::watch,

        BranchOnFlags(_) => {
            copy!(branch, [_, ..], BranchOnFlags(flags) => BranchOnFlags(flags), uses_b: false)
        }
        BranchSigned { condition, .. } => branch!(BranchSigned, condition),
        BranchUnsigned { condition, .. } => branch!(BranchUnsigned, condition),
        BranchOnAnd { condition, .. } => branch!(BranchOnAnd, condition),
        Jump => copy!(leave, [..], _ => Jump),
        Call => copy!(leave, [..], _ => Call),
        JumpIndirect => copy!(leave, [..], _ => JumpIndirect),
        CallIndirect => copy!(leave, [..], _ => CallIndirect),
        Return => copy!(leave, [..], _ => Return),
        Continue => copy!(leave, [..], _ => Continue),
        System => copy!(leave, [..], _ => System),
    }
}
