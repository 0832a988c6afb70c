//! What each kind of micro-operation means: picks the function that runs it.

use super::{Handler, Step, control, data};
use crate::float::Format;
use crate::op::{Condition, FLAGS, Kind, Op, TEMP_VECTOR, ZERO, order, outcome};
use crate::timing::{FLOAT, ticks};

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

/// The steps that run `op`, and charge its time to the `account` of a profile.
pub(crate) fn steps_of(
    op: &Op,
    in_order: bool,
    account: Option<usize>,
) -> impl Iterator<Item = Step> + use<> {
    let (shift, bits) = payload(op);
    let &Op { d, a, b, c, constant, mask, .. } = op;
    let (dispatch, latency) = (ticks(op.dispatch) as u32, ticks(op.latency) as u32);
    let mut step = Step { handler: handler(op), constant, mask, dispatch, latency, d, a, b, c, shift, bits };
    // Stores are not held up by their data, and branches are predicted.
    let stall = (in_order && op.exit().is_none()).then(|| {
        let c = if matches!(op.kind, Kind::Select(_)) { FLAGS } else { ZERO };
        Step { handler: control::stall, dispatch: std::mem::take(&mut step.dispatch), c, ..step }
    });
    let watch = account.map(|account| Step { handler: control::watch, constant: account as u64, ..step });
    watch.into_iter().chain(stall).chain([step])
}

fn payload(op: &Op) -> (u8, u16) {
    use Kind::*;
    let shape = |bytes: u8, reg| u16::from(if reg >= TEMP_VECTOR { bytes | FLOAT } else { bytes });
    match op.kind {
        Add { scale } => (scale, 0),
        Load { scale, bytes, .. } => (scale, shape(bytes, op.d)),
        LoadVector { scale } => (scale, shape(16, op.d)),
        Store { scale, bytes, .. } => (scale, shape(bytes, op.c)),
        ExtendSign { spare } | FlagsOfAdd { spare } | FlagsOfSubtract { spare } | FlagsOfAnd { spare } => {
            (spare, 0)
        }
        ShiftLeft { counts } => (0, counts.into()),
        ShiftRight { counts, spare } | ShiftRightSigned { counts, spare } => (spare, counts.into()),
        BranchSigned { spare, .. } | BranchUnsigned { spare, .. } | BranchOnAnd { spare, .. } => (spare, 0),
        Select(condition) | Test(condition) | BranchOnFlags(condition) => (0, condition),
        _ => (0, 0),
    }
}

fn handler(op: &Op) -> Handler {
    let uses_b = op.b != ZERO;
    let merges = op.c != ZERO && op.mask != u64::MAX;

    macro_rules! compute {
        ($function:expr) => {
            constant!(B = uses_b => constant!(M = merges => |core, steps, clock| {
                data::compute::<B, M>(core, steps, clock, $function)
            }))
        };
    }
    macro_rules! float {
        ($format:expr, $operator:tt) => {
            constant!(F: Format = $format, in [Format::Double, Format::SingleLow, Format::SingleHigh] => |core, steps, clock| {
                data::compute::<true, true>(core, steps, clock, |a, b, _| F.write(F.read(a) $operator F.read(b)))
            })
        };
    }
    macro_rules! flags {
        ($outcome:expr) => {
            constant!(B = uses_b => |core, steps, clock| data::flags::<B>(core, steps, clock, $outcome))
        };
    }
    macro_rules! load {
        ($convert:expr) => {
            constant!(B = uses_b => constant!(M = merges => |core, steps, clock| {
                data::load::<B, M, _>(core, steps, clock, |bytes| $convert(bytes) as u64)
            }))
        };
    }
    macro_rules! store {
        ($convert:expr) => {
            constant!(B = uses_b => |core, steps, clock| {
                data::store::<B, _>(core, steps, clock, |value| $convert(value as _))
            })
        };
    }
    macro_rules! branch {
        ($condition:expr, $operands:expr) => {
            constant!(C: Condition = $condition, in [0, 1, 2, 3, 4, 5, 6, 7] => constant!(B = uses_b => |core, steps, clock| {
                control::branch::<B>(core, steps, clock, |a, b, step| holds(C, $operands(a, b, step.shift)))
            }))
        };
    }

    match op.kind {
        Kind::Add { scale: 0 } => compute!(|a, b, _| a.wrapping_add(b)),
        Kind::Add { .. } => data::add_scaled,
        Kind::Merge => compute!(|_, b, _| b),
        Kind::Subtract => compute!(|a, b, _| a.wrapping_sub(b)),
        Kind::Multiply => compute!(|a, b, _| a.wrapping_mul(b)),
        Kind::And => compute!(|a, b, _| a & b),
        Kind::Or => compute!(|a, b, _| a | b),
        Kind::Xor => compute!(|a, b, _| a ^ b),
        Kind::ShiftLeft { .. } => compute!(|a, b, step| a << count(b, step)),
        Kind::ShiftRight { .. } => compute!(|a, b, step| a << step.shift >> step.shift >> count(b, step)),
        Kind::ShiftRightSigned { .. } => compute!(|a, b, step| (signed(a, step) >> count(b, step)) as u64),
        Kind::RotateLeft32 => compute!(|a, b, _| (a as u32).rotate_left(b as u32).into()),
        Kind::RotateLeft64 => compute!(|a, b, _| a.rotate_left(b as u32)),
        Kind::ExtendSign { .. } => compute!(|a, _, step| signed(a, step) as u64),
        Kind::Select(_) => data::select,
        Kind::Test(_) => compute!(|flags, _, step| u64::from(step.bits) >> flags & 1),
        Kind::FloatAdd(format) => float!(format, +),
        Kind::FloatSubtract(format) => float!(format, -),
        Kind::FloatMultiply(format) => float!(format, *),
        Kind::FloatDivide(format) => float!(format, /),
        Kind::Custom => data::custom,

        Kind::FlagsOfAdd { .. } => flags!(|a, b, step| {
            let (a, b) = (a << step.shift, b << step.shift);
            sum_up(a.overflowing_add(b), (a as i64).overflowing_add(b as i64).1)
        }),
        Kind::FlagsOfSubtract { .. } => flags!(|a, b, step| {
            let (a, b) = (a << step.shift, b << step.shift);
            sum_up(a.overflowing_sub(b), (a as i64).overflowing_sub(b as i64).1)
        }),
        Kind::FlagsOfAnd { .. } => flags!(|a, b, step| sum_up(((a & b) << step.shift, false), false)),
        Kind::FlagsOfFloats(format) => {
            constant!(F: Format = format, in [Format::Double, Format::SingleLow, Format::SingleHigh] => {
                flags!(|a, b, _| compare_floats(F.read(a), F.read(b)))
            })
        }
        Kind::ForgetFlags => unreachable!("translation removes it"),

        Kind::Load { bytes, signed, big_endian, .. } => match (bytes, signed, big_endian) {
            (1, false, _) => load!(u8::from_le_bytes),
            (1, true, _) => load!(i8::from_le_bytes),
            (2, false, false) => load!(u16::from_le_bytes),
            (2, true, false) => load!(i16::from_le_bytes),
            (2, false, true) => load!(u16::from_be_bytes),
            (2, true, true) => load!(i16::from_be_bytes),
            (4, false, false) => load!(u32::from_le_bytes),
            (4, true, false) => load!(i32::from_le_bytes),
            (4, false, true) => load!(u32::from_be_bytes),
            (4, true, true) => load!(i32::from_be_bytes),
            (_, _, false) => load!(i64::from_le_bytes),
            (_, _, true) => load!(i64::from_be_bytes),
        },
        Kind::LoadVector { .. } => data::load_vector,
        Kind::Store { bytes, big_endian, .. } => match (bytes, big_endian) {
            (1, _) => store!(u8::to_le_bytes),
            (2, false) => store!(u16::to_le_bytes),
            (2, true) => store!(u16::to_be_bytes),
            (4, false) => store!(u32::to_le_bytes),
            (4, true) => store!(u32::to_be_bytes),
            (_, false) => store!(u64::to_le_bytes),
            (_, true) => store!(u64::to_be_bytes),
        },

        Kind::Fetch => control::fetch,
        Kind::BranchOnFlags(_) => |core, steps, clock| {
            control::branch::<false>(core, steps, clock, |flags, _, step| {
                u64::from(step.bits) >> flags & 1 != 0
            })
        },
        Kind::BranchSigned { condition, .. } => {
            branch!(condition, |a: u64, b: u64, spare| ((a << spare) as i64, (b << spare) as i64))
        }
        Kind::BranchUnsigned { condition, .. } => {
            branch!(condition, |a: u64, b: u64, spare| (a << spare, b << spare))
        }
        Kind::BranchOnAnd { condition, .. } => {
            branch!(condition, |a: u64, b: u64, spare| (((a & b) << spare) as i64, 0))
        }
        Kind::Jump => control::jump::<false>,
        Kind::Call => control::jump::<true>,
        Kind::JumpIndirect => control::jump_indirectly::<false, false>,
        Kind::CallIndirect => control::jump_indirectly::<true, false>,
        Kind::Return => control::jump_indirectly::<false, true>,
        Kind::Continue => control::go_on,
        Kind::System => control::system,
    }
}

#[inline(always)]
fn count(b: u64, step: &Step) -> u16 {
    b as u16 & step.bits
}

/// `value` without its spare bits, as a signed number.
#[inline(always)]
fn signed(value: u64, step: &Step) -> i64 {
    (value << step.shift) as i64 >> step.shift
}

/// The [`outcome`] of an integer operation.
#[inline(always)]
fn sum_up((result, carry): (u64, bool), overflow: bool) -> u8 {
    u8::from(result == 0) * outcome::ZERO
        + u8::from((result as i64) < 0) * outcome::NEGATIVE
        + u8::from(carry) * outcome::CARRY
        + u8::from(overflow) * outcome::OVERFLOW
}

#[inline(always)]
fn compare_floats(a: f64, b: f64) -> u8 {
    u8::from(a == b) * outcome::ZERO
        + u8::from(a < b) * outcome::CARRY
        + u8::from(a.is_nan() || b.is_nan()) * outcome::UNORDERED
}

/// Whether the two values stand in one of the [`order`]s of `condition`.
#[inline(always)]
fn holds<T: Ord>(condition: Condition, (a, b): (T, T)) -> bool {
    (condition & order::LESS != 0) & (a < b)
        | (condition & order::EQUAL != 0) & (a == b)
        | (condition & order::GREATER != 0) & (a > b)
}
