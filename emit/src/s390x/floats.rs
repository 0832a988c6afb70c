//! Floating-point operators. An `F32` is the left half of its register.

use inlab_guest_ir::ir::{Binary, Type, Unary, Value};
use regalloc2::VReg;

use super::Opcode::*;
use super::backend::Selector;
use super::integers::{by, typed};
use crate::native::backend::Sink;
use crate::native::code::{Arg, read, update, write};

// Rounding modes.
const TO_NEAREST_EVEN: Arg = Arg::Imm(4);
const TOWARDS_ZERO: Arg = Arg::Imm(5);
const UP: Arg = Arg::Imm(6);
const DOWN: Arg = Arg::Imm(7);

impl Selector<'_> {
    pub(super) fn float_constant(&mut self, to: VReg, bits: u64) {
        if bits == 0 {
            return self.emit(Lzdr, &[write(to)]);
        }
        let pooled = self.pooled(&bits.to_be_bytes());
        self.emit(Ldy, &[write(to), pooled]);
    }

    pub(super) fn float_from_bits(&mut self, to: VReg, ty: Type, bits: VReg) {
        let bits = if ty == Type::F32 { self.shifted_left(bits, 32) } else { bits };
        self.emit(Ldgr, &[write(to), read(bits)]);
    }

    pub(super) fn float_to_bits(&mut self, to: VReg, ty: Type, x: VReg) {
        let whole = if ty == Type::F32 { self.temp(Type::I64) } else { to };
        self.emit(Lgdr, &[write(whole), read(x)]);
        if whole != to {
            self.emit(Srlg, &[write(to), read(whole), by(32)]);
        }
    }

    pub(super) fn float_unary(&mut self, op: Unary, to: VReg, ty: Type, x: Value) {
        let (from, x) = (self.function.ty(x), self.reg(x));
        let round = typed([Fiebr, Fidbr], ty);
        let (opcode, mode) = match op {
            Unary::Reinterpret if ty.is_float() => return self.float_from_bits(to, ty, x),
            Unary::Reinterpret => return self.float_to_bits(to, from, x),
            Unary::Abs => (Lpdfr, None),
            Unary::Neg => (Lcdfr, None),
            Unary::Sqrt => (typed([Sqebr, Sqdbr], ty), None),
            Unary::Demote => (Ledbr, None),
            Unary::Promote => (Ldebr, None),
            Unary::ConvertS => (typed([Cegbr, Cdgbr], ty), None),
            Unary::TruncS => (typed([Cgebr, Cgdbr], from), Some(TOWARDS_ZERO)),
            Unary::Ceil => (round, Some(UP)),
            Unary::Floor => (round, Some(DOWN)),
            Unary::Trunc => (round, Some(TOWARDS_ZERO)),
            Unary::Nearest => (round, Some(TO_NEAREST_EVEN)),
            _ => unreachable!("{op:?} has been legalised away"),
        };
        match mode {
            Some(mode) => self.emit(opcode, &[write(to), mode, read(x)]),
            None => self.emit(opcode, &[write(to), read(x)]),
        }
    }

    pub(super) fn float_binary(&mut self, op: Binary, to: VReg, a: Value, b: Value) {
        let (ty, a, b) = (self.function.ty(a), self.reg(a), self.reg(b));
        let opcodes = match op {
            Binary::Add => [Aebr, Adbr],
            Binary::Sub => [Sebr, Sdbr],
            Binary::Mul => [Meebr, Mdbr],
            Binary::Div => [Debr, Ddbr],
            _ => return self.emit(Cpsdr, &[write(to), read(b), read(a)]),
        };
        self.emit(typed(opcodes, ty), &[update(to, a), read(b)]);
    }
}
