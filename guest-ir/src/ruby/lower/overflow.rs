//! Lowers the tests of whether a result fits a small Integer.

use super::{Lowerer, NO_SITE};
use crate::ir::{Binary, Builder, DeoptReason, Op, RubyOp, Type, Unary, Value};
use crate::ruby::abi::Routine;
use crate::word::{INT_MAX, INT_MIN};

impl Lowerer<'_> {
    /// Lowers `op` if it belongs here.
    pub(super) fn lower_overflow(&mut self, op: RubyOp, args: &[Value], states: &[Value]) -> Option<Value> {
        Some(match op {
            RubyOp::CheckInt { low, high } => {
                let exit = self.guard_exit(DeoptReason::Overflow, states);
                let range = (if low { INT_MIN } else { i64::MIN }, if high { INT_MAX } else { i64::MAX });
                let overflows = self.is_outside(args[0], range);
                self.builder.side_exit(overflows, true, exit);
                args[0]
            }
            RubyOp::CheckedMul => self.checked_mul(args[0], args[1], states),
            RubyOp::FitsInt => {
                let overflows = self.is_outside(args[0], (INT_MIN, INT_MAX));
                self.builder.unary(Unary::Eqz, overflows, Type::I32)
            }
            RubyOp::ProductFits => {
                let (is_large, fits) = (self.has_large_factor(args[1], args[2]), self.builder.i32(1));
                self.unless_rarely(is_large, fits, Type::I32, |lowerer| {
                    ask_whether_product_fits(&mut lowerer.builder, args[1], args[2])
                })
            }
            _ => return None,
        })
    }

    /// Whether `x` lies outside an inclusive range, in one comparison.
    pub(super) fn is_outside(&mut self, x: Value, (low, high): (i64, i64)) -> Value {
        match (low, high) {
            (i64::MIN, _) => self.builder.binary_const(Binary::GtS, x, high),
            (_, i64::MAX) => self.builder.binary_const(Binary::LtS, x, low),
            _ => {
                let shifted = self.builder.binary_const(Binary::Sub, x, low);
                match high - low {
                    i64::MAX => self.builder.binary_const(Binary::LtS, shifted, 0),
                    span => self.builder.binary_const(Binary::GtU, shifted, span),
                }
            }
        }
    }

    /// It multiplies last, so that the product can take the place of a factor that the exit needs.
    fn checked_mul(&mut self, a: Value, b: Value, states: &[Value]) -> Value {
        let exit = self.guard_exit(DeoptReason::Overflow, states);
        let positive = |value| {
            self.builder.function.constant(value).map(|bits| bits as i64).filter(|&factor| factor > 0)
        };
        if let Some((factor, other)) =
            positive(a).map(|factor| (factor, b)).or(positive(b).map(|factor| (factor, a)))
        {
            let overflows = self.is_outside(other, (INT_MIN / factor, INT_MAX / factor));
            self.builder.side_exit(overflows, true, exit);
        } else {
            let is_large = self.has_large_factor(a, b);
            self.builder.rarely(is_large, |builder| {
                let fits = ask_whether_product_fits(builder, a, b);
                builder.side_exit(fits, false, exit);
            });
        }
        self.builder.binary(Binary::Mul, a, b)
    }

    /// Factors of 32 bits cannot overflow, provided that they cannot both be -2^31, or both 2^31.
    fn has_large_factor(&mut self, a: Value, b: Value) -> Value {
        let shifted_a = self.builder.binary_const(Binary::Add, a, 1 << 31);
        let shifted_b = self.builder.binary_const(Binary::Add, b, (1 << 31) - 1);
        let both = self.builder.binary(Binary::Or, shifted_a, shifted_b);
        self.builder.binary_const(Binary::GtU, both, u32::MAX.into())
    }
}

fn ask_whether_product_fits(builder: &mut Builder, a: Value, b: Value) -> Value {
    builder.value(Op::Call(Routine::ProductFits.id(), NO_SITE), &[a, b], Type::I32)
}
