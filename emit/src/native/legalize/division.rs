//! Division: the tests that keep it from faulting, and multiplication in its place when the divisor is known,
//! after Granlund and Montgomery, "Division by Invariant Integers using Multiplication".

use inlab_guest_ir::ir::{Binary, Type, Unary, Value};

use super::Legalizer;
use crate::native::abi::Fault;
use crate::native::routines::Routine;

impl Legalizer<'_> {
    /// A quotient or a remainder.
    pub(super) fn division(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let signed = matches!(op, Binary::DivS | Binary::RemS);
        let is_remainder = matches!(op, Binary::RemS | Binary::RemU);
        let spare_bits = 64 - self.ty(a).bits();
        let Some(bits) = self.b.function.constant(b) else { return self.checked(op, a, b) };
        let divisor = (bits << spare_bits) as i64 >> spare_bits;
        let magnitude = if signed { divisor.unsigned_abs() } else { bits };
        if magnitude <= 1 {
            return self.checked(op, a, b);
        }
        if op == Binary::RemU && magnitude.is_power_of_two() {
            return self.b.binary_const(Binary::And, a, (magnitude - 1) as i64);
        }
        let quotient =
            if signed { self.signed_quotient(a, magnitude) } else { self.unsigned_quotient(a, magnitude) };
        if is_remainder {
            let product = self.b.binary_const(Binary::Mul, quotient, magnitude as i64);
            self.b.binary(Binary::Sub, a, product)
        } else if signed && divisor < 0 {
            self.negate(quotient)
        } else {
            quotient
        }
    }

    fn checked(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let check_zero = |this: &mut Self| {
            let is_zero = this.b.unary(Unary::Eqz, b, Type::I32);
            this.trap_if(is_zero, Fault::DivideByZero);
        };
        if matches!(op, Binary::DivU | Binary::RemU) {
            check_zero(self);
            return self.b.binary(op, a, b);
        }
        // One test catches both 0 and -1.
        let next = self.b.binary_const(Binary::Add, b, 1);
        let is_special = self.b.binary_const(Binary::LeU, next, 1);
        let special = |this: &mut Self| {
            check_zero(this);
            if op == Binary::RemS {
                return this.b.constant(ty, 0);
            }
            let overflows = this.b.binary_const(Binary::Eq, a, 1 << (ty.bits() - 1));
            this.trap_if(overflows, Fault::Overflow);
            this.negate(a)
        };
        self.either(is_special, special, |this| this.b.binary(op, a, b))
    }

    /// The high half of an unsigned product, shifted right.
    fn high_product(&mut self, x: Value, factor: u64, shift: u32) -> Value {
        let (ty, wide, factor) = (self.ty(x), self.widen(x), self.b.constant(Type::I64, factor));
        let (product, shift) = match ty {
            Type::I32 => (self.b.binary(Binary::Mul, wide, factor), shift + 32),
            _ => {
                (self.routine(Routine::MultiplyHigh, &[wide, factor], &[ty]).expect("it has a result"), shift)
            }
        };
        let shifted =
            if shift == 0 { product } else { self.b.binary_const(Binary::ShrU, product, shift.into()) };
        self.narrow(shifted, ty)
    }

    fn unsigned_quotient(&mut self, x: Value, divisor: u64) -> Value {
        let (bits, log) = (self.ty(x).bits(), divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.b.binary_const(Binary::ShrU, x, log.into());
        }
        let (divisor, scale) = (u128::from(divisor), 1u128 << (bits + log));
        if divisor - scale % divisor <= 1 << log {
            return self.high_product(x, (scale / divisor + 1) as u64, log);
        }
        // The factor needs one bit more than a register has, and adding `x` makes up for it.
        let factor = (((2 << log) - divisor) << bits) / divisor + 1;
        let high = self.high_product(x, factor as u64, 0);
        let rest = self.b.binary(Binary::Sub, x, high);
        let half = self.b.binary_const(Binary::ShrU, rest, 1);
        let sum = self.b.binary(Binary::Add, half, high);
        self.b.binary_const(Binary::ShrU, sum, log.into())
    }

    fn signed_quotient(&mut self, x: Value, divisor: u64) -> Value {
        let (ty, log) = (self.ty(x), divisor.ilog2());
        let sign = self.b.binary_const(Binary::ShrS, x, (ty.bits() - 1).into());
        if divisor.is_power_of_two() {
            let bias = self.b.binary_const(Binary::ShrU, sign, (ty.bits() - log).into());
            let biased = self.b.binary(Binary::Add, x, bias);
            return self.b.binary_const(Binary::ShrS, biased, log.into());
        }
        let factor = ((1u128 << (ty.bits() + log)) / u128::from(divisor) + 1) as u64;
        let (product, shift) = if ty == Type::I32 {
            let wide = self.b.unary(Unary::ExtendS, x, Type::I64);
            (self.b.binary_const(Binary::Mul, wide, factor as i64), log + 32)
        } else {
            let high = self.high_product(x, factor, 0);
            let excess = self.b.binary_const(Binary::And, sign, factor as i64);
            (self.b.binary(Binary::Sub, high, excess), log)
        };
        let floor = self.b.binary_const(Binary::ShrS, product, shift.into());
        let floor = self.narrow(floor, ty);
        self.b.binary(Binary::Sub, floor, sign)
    }
}
