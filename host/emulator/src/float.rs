//! Floats in registers.
//!
//! Every arithmetic result that is a NaN becomes the canonical one, as in metered Wasm runs. Real processors,
//! and so the hosts that inlab runs on, disagree about the other bits.

use crate::word::{Binary, Number, Unary, Word};

/// A precision, and the bits of a register that hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Double precision.
    Double,
    /// Single precision in the low half, as on x86-64.
    SingleLow,
    /// Single precision in the high half, as on s390x.
    SingleHigh,
}

/// Where a value between two whole numbers goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Down,
    Up,
    TowardZero,
}

impl Rounding {
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Rounding::Nearest => value.round_ties_even(),
            Rounding::Down => value.floor(),
            Rounding::Up => value.ceil(),
            Rounding::TowardZero => value.trunc(),
        }
    }
}

/// Whether a double is no NaN.
#[inline(always)]
pub(crate) fn is_number<W: Word>(double: W) -> W {
    double.binary(Binary::FloatEqual, double)
}

impl Format {
    /// The bits of the register that hold the value.
    pub fn mask(self) -> u64 {
        match self {
            Format::Double => u64::MAX,
            _ => 0xFFFF_FFFF << self.shift(),
        }
    }

    #[inline(always)]
    fn shift(self) -> u64 {
        if self == Format::SingleHigh { 32 } else { 0 }
    }

    /// The value in a register, as a double. Working on singles as doubles is exact for `+ - * /` and square
    /// roots: a double has more than twice their digits, so rounding twice does no harm.
    #[inline(always)]
    pub fn read<W: Word>(self, bits: W) -> W {
        if self == Format::Double { bits } else { (bits >> self.shift()).unary(Unary::SingleToDouble) }
    }

    /// The bits of a double, rounded to this precision.
    #[inline(always)]
    pub fn write<W: Word>(self, double: W) -> W {
        if self == Format::Double {
            is_number(double).select(double, (0x7FF8 << 48).into())
        } else {
            is_number(double).select(double.unary(Unary::DoubleToSingle), 0x7FC0_0000.into()) << self.shift()
        }
    }

    /// The bits of the float nearest to a signed integer.
    #[inline(always)]
    pub fn convert<W: Word>(self, integer: W) -> W {
        let function = if self == Format::Double { Unary::IntegerToDouble } else { Unary::IntegerToSingle };
        integer.unary(function) << self.shift()
    }

    /// The bits of `a * b + c`, rounded once. Here singles cannot be worked on as doubles.
    pub fn multiply_add(self, operands: [u64; 3]) -> u64 {
        let [a, b, c] = operands.map(|bits| f64::from_bits(self.read(Number(bits)).0));
        let sum: f64 = match self {
            Format::Double => a.mul_add(b, c),
            _ => (a as f32).mul_add(b as f32, c as f32).into(),
        };
        self.write(Number(sum.to_bits())).0
    }
}
