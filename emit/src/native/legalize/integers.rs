//! The integer operators that s390x lacks, or has in another form than Wasm's.

use inlab_guest_ir::ir::{Binary, Type, Unary, Value};

use super::Legalizer;
use crate::native::Isa;
use crate::s390x::Level;

impl Legalizer<'_> {
    /// The low bits of `value`, as a `ty`.
    pub(super) fn narrow(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.b.unary(Unary::Wrap, value, ty) }
    }

    /// What replaces a unary operator, unless it is legal.
    pub(super) fn integer_unary(&mut self, op: Unary, x: Value) -> Option<Value> {
        let Isa::S390x(level) = self.options.isa else { return None };
        let ty = self.ty(x);
        let count = match op {
            Unary::Clz if ty == Type::I32 => {
                let zeros = self.leading_zeros(x);
                self.b.binary_const(Binary::Sub, zeros, 32)
            }
            Unary::Ctz => {
                let (less, inverse) =
                    (self.b.binary_const(Binary::Sub, x, 1), self.b.binary_const(Binary::Xor, x, -1));
                let below_lowest_one = self.b.binary(Binary::And, less, inverse);
                let (all, zeros) = (self.b.i64(64), self.leading_zeros(below_lowest_one));
                self.b.binary(Binary::Sub, all, zeros)
            }
            Unary::Popcnt => {
                let x = self.widen(x);
                if level >= Level::Z196 { self.b.unary(op, x, Type::I64) } else { self.count_ones(x) }
            }
            _ => return None,
        };
        Some(self.narrow(count, ty))
    }

    fn leading_zeros(&mut self, x: Value) -> Value {
        let x = self.widen(x);
        self.b.unary(Unary::Clz, x, Type::I64)
    }

    /// Adds neighbouring fields of 1, 2 and 4 bits, and then all the bytes with one multiplication.
    fn count_ones(&mut self, mut x: Value) -> Value {
        for (width, mask) in
            [(1, 0x5555_5555_5555_5555), (2, 0x3333_3333_3333_3333), (4, 0x0F0F_0F0F_0F0F_0F0F)]
        {
            let shifted = self.b.binary_const(Binary::ShrU, x, width);
            let [low, high] = [x, shifted].map(|half| self.b.binary_const(Binary::And, half, mask));
            x = self.b.binary(Binary::Add, low, high);
        }
        let sums = self.b.binary_const(Binary::Mul, x, 0x0101_0101_0101_0101);
        self.b.binary_const(Binary::ShrU, sums, 56)
    }

    /// What replaces a binary operator, unless it is legal.
    pub(super) fn integer_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        if op.can_trap() {
            return Some(self.division(op, a, b));
        }
        if matches!(self.options.isa, Isa::X64 { .. }) || self.b.function.constant(b).is_some() {
            return None;
        }
        match op {
            // s390x takes every count modulo 64, and rotates only to the left.
            Binary::Shl | Binary::ShrS | Binary::ShrU if self.ty(a) == Type::I32 => {
                let count = self.b.binary_const(Binary::And, b, 31);
                Some(self.b.binary(op, a, count))
            }
            Binary::Rotr => {
                let count = self.negate(b);
                Some(self.b.binary(Binary::Rotl, a, count))
            }
            _ => None,
        }
    }

    pub(super) fn negate(&mut self, x: Value) -> Value {
        let zero = self.b.constant(self.ty(x), 0);
        self.b.binary(Binary::Sub, zero, x)
    }
}
