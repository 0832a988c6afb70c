//! The arithmetic in which operations and the timing model are written.
//!
//! The interpreter's [`Word`] is a [`Number`]. The translator's stands for a value that its code will compute.

use std::hint::select_unpredictable;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use crate::float::Rounding;

/// A function of one word. A float is a double's bits, and a single lies in the low half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    /// Reverses the low so many bytes, and clears the others.
    Reverse(u8),
    /// Replaces so many high bits by copies of the one below them.
    ExtendSign(u8),
    Root,
    Round(Rounding),
    SingleToDouble,
    DoubleToSingle,
    IntegerToSingle,
    IntegerToDouble,
    /// Rounds toward zero, and gives the nearest integer that fits.
    DoubleToInteger,
}

/// A function of two words. Sums and shift counts wrap around, and a comparison gives 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    /// The quotient must exist, here and below.
    Divide,
    DivideSigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft32,
    RotateLeft64,
    Equal,
    Below,
    LessSigned,
    /// The greater of two times.
    Later,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    FloatEqual,
    FloatLess,
}

impl Unary {
    #[inline(always)]
    pub fn apply(self, a: u64) -> u64 {
        let float = f64::from_bits(a);
        match self {
            Unary::CountOnes => a.count_ones().into(),
            Unary::LeadingZeros => a.leading_zeros().into(),
            Unary::TrailingZeros => a.trailing_zeros().into(),
            Unary::Reverse(bytes) => a.swap_bytes() >> (64 - 8 * bytes),
            Unary::ExtendSign(spare) => ((a << spare) as i64 >> spare) as u64,
            Unary::Root => float.sqrt().to_bits(),
            Unary::Round(rounding) => rounding.apply(float).to_bits(),
            Unary::SingleToDouble => f64::from(f32::from_bits(a as u32)).to_bits(),
            Unary::DoubleToSingle => (float as f32).to_bits().into(),
            Unary::IntegerToSingle => (a as i64 as f32).to_bits().into(),
            Unary::IntegerToDouble => (a as i64 as f64).to_bits(),
            Unary::DoubleToInteger => float as i64 as u64,
        }
    }
}

impl Binary {
    #[inline(always)]
    pub fn apply(self, a: u64, b: u64) -> u64 {
        let (x, y) = (f64::from_bits(a), f64::from_bits(b));
        match self {
            Binary::Add => a.wrapping_add(b),
            Binary::Subtract => a.wrapping_sub(b),
            Binary::Multiply => a.wrapping_mul(b),
            Binary::Divide => a / b,
            Binary::DivideSigned => (a as i64 / b as i64) as u64,
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::ShiftLeft => a.wrapping_shl(b as u32),
            Binary::ShiftRight => a.wrapping_shr(b as u32),
            Binary::ShiftRightSigned => (a as i64).wrapping_shr(b as u32) as u64,
            Binary::RotateLeft32 => (a as u32).rotate_left(b as u32).into(),
            Binary::RotateLeft64 => a.rotate_left(b as u32),
            Binary::Equal => (a == b).into(),
            Binary::Below => (a < b).into(),
            Binary::LessSigned => ((a as i64) < b as i64).into(),
            Binary::Later => (a as i64).max(b as i64) as u64,
            Binary::FloatAdd => (x + y).to_bits(),
            Binary::FloatSubtract => (x - y).to_bits(),
            Binary::FloatMultiply => (x * y).to_bits(),
            Binary::FloatDivide => (x / y).to_bits(),
            Binary::FloatEqual => (x == y).into(),
            Binary::FloatLess => (x < y).into(),
        }
    }
}

/// Declares that each operator takes a word or a constant on its right.
macro_rules! arithmetic {
    ($($operator:ident)*) => {
        pub(crate) trait Arithmetic: Sized $(+ $operator<Output = Self> + $operator<u64, Output = Self>)* {}
    };
}
arithmetic!(Add Sub Mul BitAnd BitOr BitXor Shl Shr);

/// Gives a [`Word`] its operators.
macro_rules! operators {
    ($word:ty) => {
        impl $crate::word::Arithmetic for $word {}
        operators!($word: Add add Add, Sub sub Subtract, Mul mul Multiply, BitAnd bitand And, BitOr bitor Or,
            BitXor bitxor Xor, Shl shl ShiftLeft, Shr shr ShiftRight);
    };
    ($word:ty: $($operator:ident $method:ident $binary:ident),*) => {
        $(impl<T: Into<Self>> std::ops::$operator<T> for $word {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.binary(Binary::$binary, other.into())
            }
        })*
    };
}
pub(crate) use operators;

/// 64 bits. As a condition, a word holds unless it is 0.
pub(crate) trait Word: Copy + From<u64> + Arithmetic {
    fn unary(self, function: Unary) -> Self;
    fn binary(self, function: Binary, other: Self) -> Self;
    /// `yes` if this condition holds, else `no`.
    fn select(self, yes: Self, no: Self) -> Self;

    #[inline(always)]
    fn equals(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Equal, other.into())
    }

    #[inline(always)]
    fn is_zero(self) -> Self {
        self.equals(0)
    }

    #[inline(always)]
    fn differs(self, other: impl Into<Self>) -> Self {
        self.equals(other).is_zero()
    }

    /// Compares without sign.
    #[inline(always)]
    fn below(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Below, other.into())
    }

    #[inline(always)]
    fn later(self, other: Self) -> Self {
        self.binary(Binary::Later, other)
    }

    /// This time, which is known not to precede `_earlier`. The translator needs less code if it is told.
    #[inline(always)]
    fn not_before(self, _earlier: Self) -> Self {
        self
    }

    /// The number without its `spare` high bits.
    #[inline(always)]
    fn unsigned(self, spare: u8) -> Self {
        self & u64::MAX >> spare
    }

    /// The same, with a sign.
    #[inline(always)]
    fn signed(self, spare: u8) -> Self {
        self.unary(Unary::ExtendSign(spare))
    }
}

/// A word whose value is at hand.
#[derive(Clone, Copy)]
pub(crate) struct Number(pub u64);

operators!(Number);

impl From<u64> for Number {
    #[inline(always)]
    fn from(value: u64) -> Number {
        Number(value)
    }
}

impl Word for Number {
    #[inline(always)]
    fn unary(self, function: Unary) -> Number {
        Number(function.apply(self.0))
    }

    #[inline(always)]
    fn binary(self, function: Binary, other: Number) -> Number {
        Number(function.apply(self.0, other.0))
    }

    #[inline(always)]
    fn select(self, yes: Number, no: Number) -> Number {
        Number(select_unpredictable(self.0 != 0, yes.0, no.0))
    }
}
