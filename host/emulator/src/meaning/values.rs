//! What operations compute.

use crate::float::{Format, is_number};
use crate::op::{Condition, Function, Kind, Pair, order, outcome};
use crate::word::{Binary, Unary, Word};

/// The result of an operation that needs nothing but its `A` and `B`.
#[inline(always)]
pub(super) fn result<W: Word>(kind: Kind, a: W, b: W) -> W {
    let float = |format: Format, function| format.write(format.read(a).binary(function, format.read(b)));
    match kind {
        Kind::Merge => b,
        Kind::Subtract => a - b,
        Kind::Multiply => a * b,
        Kind::And => a & b,
        Kind::Or => a | b,
        Kind::Xor => a ^ b,
        Kind::ShiftLeft { counts } => a << (b & u64::from(counts)),
        Kind::ShiftRight { counts, spare } => a.unsigned(spare) >> (b & u64::from(counts)),
        Kind::ShiftRightSigned { counts, spare } => {
            a.signed(spare).binary(Binary::ShiftRightSigned, b & u64::from(counts))
        }
        Kind::RotateLeft32 => a.binary(Binary::RotateLeft32, b),
        Kind::RotateLeft64 => a.binary(Binary::RotateLeft64, b),
        Kind::ExtendSign { spare } => a.signed(spare),
        Kind::Test(condition) => holds(condition, a),
        Kind::FloatAdd(format) => float(format, Binary::FloatAdd),
        Kind::FloatSubtract(format) => float(format, Binary::FloatSubtract),
        Kind::FloatMultiply(format) => float(format, Binary::FloatMultiply),
        Kind::FloatDivide(format) => float(format, Binary::FloatDivide),
        _ => unreachable!("it is no plain computation"),
    }
}

pub(super) fn function<W: Word>(function: Function, a: W, b: W) -> W {
    let (least, float) = (|spare: u8| i64::MIN >> spare, |format: Format, unary| format.read(a).unary(unary));
    match function {
        Function::CountOnes { spare } => a.unsigned(spare).unary(Unary::CountOnes),
        Function::CountOnesByByte => {
            let pairs = a - (a >> 1 & 0x5555_5555_5555_5555);
            let nibbles = (pairs & 0x3333_3333_3333_3333) + (pairs >> 2 & 0x3333_3333_3333_3333);
            (nibbles + (nibbles >> 4)) & 0x0F0F_0F0F_0F0F_0F0F
        }
        Function::LeadingZeros { spare } => a.unsigned(spare).unary(Unary::LeadingZeros) - u64::from(spare),
        Function::TrailingZeros { spare } => (a | !(u64::MAX >> spare)).unary(Unary::TrailingZeros),
        Function::KeepLow => b.unsigned(56).below(64).select(a & ((W::from(1) << b) - 1), a),
        Function::TestUnderMask => {
            let mixed = ((a & b) << b.unary(Unary::LeadingZeros) >> 63) + 1;
            (a & b).select((a & b).equals(b).select(3.into(), mixed), 0.into())
        }
        Function::Root(format) => format.write(float(format, Unary::Root)),
        Function::Round(format, rounding) => format.write(float(format, Unary::Round(rounding))),
        Function::Convert { from, to } => to.write(from.read(a)),
        Function::FromInteger { format, spare } => format.convert(a.signed(spare)),
        Function::Truncate { format, spare } => {
            // What is too small gives the least integer either way.
            let (value, bound) = (format.read(a), -(least(spare) as f64));
            let is_less = |x: W, y: W| x.binary(Binary::FloatLess, y);
            let fits = is_less((-bound).to_bits().into(), value) & is_less(value, bound.to_bits().into());
            fits.select(value.unary(Unary::DoubleToInteger), (least(spare) as u64).into())
        }
        Function::Saturate(format, rounding) => {
            let whole = float(format, Unary::Round(rounding));
            is_number(whole).select(whole.unary(Unary::DoubleToInteger), (least(0) as u64).into())
        }
    }
}

/// Both results of an operation that has two.
pub(super) fn pair<W: Word>(pair: Pair, a: W, b: W) -> (W, W) {
    // The back ends never divide by zero, nor let a quotient overflow. Still, neither may stop the host.
    let divide = |function, a: W, b: W, fails: W| {
        let quotient = a.binary(function, fails.select(1.into(), b));
        (quotient, a - quotient * b)
    };
    match pair {
        Pair::Multiply { spare: 0 } => {
            let [(a0, a1), (b0, b1)] = [a, b].map(|word| (word.unsigned(32), word >> 32));
            let middle = a1 * b0 + ((a0 * b0) >> 32);
            (a * b, a1 * b1 + (middle >> 32) + ((a0 * b1 + middle.unsigned(32)) >> 32))
        }
        Pair::Multiply { spare } => {
            let product = a.unsigned(spare) * b.unsigned(spare);
            (product, product >> u64::from(64 - spare))
        }
        Pair::Divide { spare } => {
            divide(Binary::Divide, a.unsigned(spare), b.unsigned(spare), b.unsigned(spare).is_zero())
        }
        Pair::DivideSigned { spare } => {
            let (a, b) = (a.signed(spare), b.signed(spare));
            divide(Binary::DivideSigned, a, b, b.is_zero() | a.equals(1 << 63) & b.equals(u64::MAX))
        }
        Pair::LeadingOne => {
            let zeros = b.unary(Unary::LeadingZeros);
            (b & (W::from(1 << 63) >> zeros ^ u64::MAX), zeros)
        }
    }
}

/// The [`outcome`] of an operation that sets flags.
#[inline(always)]
pub(super) fn outcome<W: Word>(kind: Kind, a: W, b: W) -> W {
    let bit = |holds: W, bit: u8| holds * u64::from(bit);
    let sum_up = |result: W, carry: W, overflow: W| {
        let of_result = bit(result.is_zero(), outcome::ZERO) | bit(result >> 63, outcome::NEGATIVE);
        of_result | bit(carry, outcome::CARRY) | bit(overflow >> 63, outcome::OVERFLOW)
    };
    match kind {
        Kind::FlagsOfAdd { spare } => {
            let (a, b) = (a << u64::from(spare), b << u64::from(spare));
            let sum = a + b;
            sum_up(sum, sum.below(a), (sum ^ a) & (sum ^ b))
        }
        Kind::FlagsOfSubtract { spare } => {
            let (a, b) = (a << u64::from(spare), b << u64::from(spare));
            let difference = a - b;
            sum_up(difference, a.below(b), (a ^ b) & (a ^ difference))
        }
        Kind::FlagsOfAnd { spare } => sum_up((a & b) << u64::from(spare), 0.into(), 0.into()),
        Kind::FlagsOfFloats(format) => {
            let (a, b) = (format.read(a), format.read(b));
            bit(a.binary(Binary::FloatEqual, b), outcome::ZERO)
                | bit(a.binary(Binary::FloatLess, b), outcome::CARRY)
                | bit((is_number(a) & is_number(b)).is_zero(), outcome::UNORDERED)
        }
        _ => unreachable!("it sets no flags"),
    }
}

/// Whether `condition` holds of `flags`.
#[inline(always)]
pub(super) fn holds<W: Word>(condition: Condition, flags: W) -> W {
    W::from(condition.into()) >> flags & 1
}

/// Whether a branch is taken.
#[inline(always)]
pub(super) fn is_taken<W: Word>(kind: Kind, a: W, b: W) -> W {
    let (less, a, b, spare, condition) = match kind {
        Kind::BranchOnFlags(condition) => return holds(condition, a),
        Kind::BranchSigned { spare, condition } => (Binary::LessSigned, a, b, spare, condition),
        Kind::BranchUnsigned { spare, condition } => (Binary::Below, a, b, spare, condition),
        Kind::BranchOnAnd { spare, condition } => (Binary::LessSigned, a & b, 0.into(), spare, condition),
        _ => unreachable!("it is no branch"),
    };
    let (a, b) = (a << u64::from(spare), b << u64::from(spare));
    // One of two orders holds unless the third does.
    let is_negated = condition.count_ones() > 1;
    let holds = match if is_negated {
        condition ^ (order::LESS | order::EQUAL | order::GREATER)
    } else {
        condition
    } {
        order::LESS => a.binary(less, b),
        order::EQUAL => a.equals(b),
        order::GREATER => b.binary(less, a),
        _ => 0.into(),
    };
    if is_negated { holds.is_zero() } else { holds }
}
