//! The host calls that the core library may make and that the runtime carries out.

use super::call::HostCall;
use super::call::Rep::{Any, Bool, Float, Int};

/// Declares each call once. One that is `pure` depends on its operands alone; one with an `effect` does not.
macro_rules! library {
    (@is_pure pure) => { true };
    (@is_pure effect) => { false };
    ($($call:ident: $kind:ident $name:ident($($param:ident),*) -> $result:ident;)*) => {
        /// A host call that needs nothing of the front end.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum LibraryCall {
            $(#[doc = concat!("`Host.", stringify!($name), "` in the core library.")] $call,)*
        }

        pub(super) const CALLS: &[HostCall<LibraryCall>] = &[$(HostCall {
            name: stringify!($name),
            params: &[$($param),*],
            result: $result,
            pure: library!(@is_pure $kind),
            run: LibraryCall::$call,
        },)*];
    };
}

// Text is passed as a row of bytes and a size. It is given back by filling a row that the caller made large
// enough; the result is then its size.
library! {
    Write: effect write(Int, Any, Int, Bool) -> Int;
    Read: effect read(Any, Any, Int) -> Int;
    Now: effect now() -> Int;
    Exit: effect exit(Int) -> Int;
    Uncaught: effect uncaught(Any, Int) -> Int;
    Unsupported: effect unsupported(Any, Int) -> Int;
    Limit: effect limit(Any, Int) -> Int;
    Compare: effect compare(Any, Int, Any, Int) -> Int;
    Find: effect find(Any, Int, Any, Int) -> Int;
    FindLast: effect find_last(Any, Int, Any, Int) -> Int;
    Hash: effect hash(Any, Int) -> Int;
    IsAscii: effect is_ascii(Any, Int) -> Bool;
    IsUtf8: effect is_utf8(Any, Int) -> Bool;
    Groups: effect groups(Any, Any) -> Int;
    Search: effect search(Any, Any, Int, Any) -> Bool;
    MatchAt: effect match_at(Any, Any, Int, Any) -> Bool;
    Recase: effect recase(Any, Int, Bool, Any) -> Int;
    MoveSlots: effect move_slots(Any, Int, Int, Int) -> Int;
    FloatText: effect float_text(Float, Any) -> Int;
    FormatFloat: effect format_float(Float, Int, Int, Any) -> Int;
    ParseFloat: effect parse_float(Any, Int) -> Float;
    IsFloat: effect is_float(Any, Int) -> Bool;
    PackFloat: effect pack_float(Float, Int, Any) -> Int;
    UnpackFloat: effect unpack_float(Any, Int) -> Float;
    RoundTo: pure round_to(Float, Int) -> Float;
    FloorTo: pure floor_to(Float, Int) -> Float;
    CeilTo: pure ceil_to(Float, Int) -> Float;
    Pow: pure pow(Float, Float) -> Float;
    MultiplyModulo: effect multiply_modulo(Int, Int, Int) -> Int;
    LargeSum: effect large_sum(Any, Any, Any) -> Any;
    LargeDifference: effect large_difference(Any, Any, Any) -> Any;
    LargeAnd: effect large_and(Any, Any, Any) -> Any;
    LargeOr: effect large_or(Any, Any, Any) -> Any;
    LargeXor: effect large_xor(Any, Any, Any) -> Any;
    LargeProduct: effect large_product(Any, Any, Any) -> Any;
    LargeQuotient: effect large_quotient(Any, Any, Any) -> Any;
    LargeModulo: effect large_modulo(Any, Any, Any) -> Any;
    LargeShift: effect large_shift(Any, Int, Any) -> Any;
    LargeOrder: effect large_order(Any, Any) -> Int;
    LargeBits: effect large_bits(Any) -> Int;
    LargeFloat: effect large_float(Any) -> Float;
    LargeText: effect large_text(Any, Int, Any) -> Int;
    Ldexp: pure ldexp(Float, Int) -> Float;
    Sin: pure sin(Float) -> Float;
    Cos: pure cos(Float) -> Float;
    Tan: pure tan(Float) -> Float;
    Asin: pure asin(Float) -> Float;
    Acos: pure acos(Float) -> Float;
    Atan: pure atan(Float) -> Float;
    Sinh: pure sinh(Float) -> Float;
    Cosh: pure cosh(Float) -> Float;
    Tanh: pure tanh(Float) -> Float;
    Exp: pure exp(Float) -> Float;
    Log: pure log(Float) -> Float;
    Log2: pure log2(Float) -> Float;
    Log10: pure log10(Float) -> Float;
    Cbrt: pure cbrt(Float) -> Float;
    Erf: pure erf(Float) -> Float;
    Erfc: pure erfc(Float) -> Float;
    Asinh: pure asinh(Float) -> Float;
    Acosh: pure acosh(Float) -> Float;
    Atanh: pure atanh(Float) -> Float;
    Expm1: pure expm1(Float) -> Float;
    Log1p: pure log1p(Float) -> Float;
    Tgamma: pure tgamma(Float) -> Float;
    Lgamma: pure lgamma(Float) -> Float;
    Atan2: pure atan2(Float, Float) -> Float;
    Hypot: pure hypot(Float, Float) -> Float;
    Fmod: pure fmod(Float, Float) -> Float;
}
