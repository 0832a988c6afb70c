//! x86-64's scalar floating-point instructions. Only the low 64 bits of their registers are kept.

use std::convert::identity;

use iced_x86::Mnemonic;

use super::{X86, low, spare};
use crate::cpu::Class;
use crate::float::{Format, Rounding};
use crate::op::{Function, Kind, Op, Place, Reg, Source, TEMP2, ZERO};

impl X86<'_, '_> {
    pub(super) fn float(&mut self) -> bool {
        use Mnemonic::*;
        let mnemonic = self.i.mnemonic();
        let is_single = matches!(
            mnemonic,
            Vaddss
                | Vsubss
                | Vmulss
                | Vfmadd231ss
                | Vdivss
                | Vsqrtss
                | Vroundss
                | Vucomiss
                | Vcvtsi2ss
                | Vcvttss2si
                | Vcvtsd2ss
        );
        let format = if is_single { Format::SingleLow } else { Format::Double };
        match mnemonic {
            Vmovss | Vmovsd if self.i.op_count() == 2 => self.move_bits(),
            Vmovd | Vmovq => self.move_bits(),
            Vmovaps if self.is_register(0) && self.is_register(1) => {
                self.b.push(Class::FloatMove, Op::copy(Place::whole(self.reg(0)), self.reg(1)))
            }
            Vxorps if self.i.op1_register() == self.i.op2_register() => {
                self.b.push(Class::Nothing, Op::copy(Place::whole(self.reg(0)), ZERO))
            }
            Vandps => self.logic(Kind::And, self.reg(1)),
            Vorps => self.logic(Kind::Or, self.reg(1)),
            Vxorps => self.logic(Kind::Xor, self.reg(1)),
            Vandnps => {
                let ones = Source::constant(u64::MAX);
                self.b.push_timed(0.0, Op::new(Kind::Xor, Place::whole(TEMP2), self.reg(1), ones));
                self.logic(Kind::And, TEMP2);
            }
            Vaddss | Vaddsd => self.binary(Class::FloatAdd, Kind::FloatAdd(format), format),
            Vsubss | Vsubsd => self.binary(Class::FloatAdd, Kind::FloatSubtract(format), format),
            Vmulss | Vmulsd => self.binary(Class::FloatMultiply, Kind::FloatMultiply(format), format),
            Vfmadd231ss | Vfmadd231sd => {
                let operands = [self.reg(1), self.float_source(2), self.reg(0)];
                self.b.multiply_add(format, operands);
            }
            Vdivss | Vdivsd => self.binary(Class::FloatDivide, Kind::FloatDivide(format), format),
            Vsqrtss | Vsqrtsd => self.unary(Class::FloatRoot, format, Function::Root(format)),
            Vroundss | Vroundsd => {
                let modes = [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::TowardZero];
                let mode = modes[usize::from(self.i.immediate8() & 3)];
                self.unary(Class::FloatRound, format, Function::Round(format, mode));
            }
            Vcvtss2sd | Vcvtsd2ss => {
                let from = if is_single { Format::Double } else { Format::SingleLow };
                self.unary(Class::FloatRound, format, Function::Convert { from, to: format });
            }
            Vcvtsi2ss | Vcvtsi2sd => {
                let spare = spare(self.bytes(2));
                self.unary(Class::IntToFloat, format, Function::FromInteger { format, spare });
            }
            Vcvttss2si | Vcvttsd2si => {
                let (from, spare) = (self.float_source(1), spare(self.bytes(0)));
                self.b.compute(Class::FloatToInt, self.place(), from, Function::Truncate { format, spare });
            }
            Vucomiss | Vucomisd => {
                let other = self.float_source(1);
                self.b.push(
                    Class::FloatCompare,
                    Op::flags(Kind::FlagsOfFloats(format), self.reg(0), other, identity),
                );
            }
            _ => return false,
        }
        true
    }

    fn float_source(&mut self, operand: u32) -> Reg {
        self.source_by(Class::LoadFloat, operand).reg
    }

    /// The result's other bits come from the second operand.
    fn scalar_place(&self, format: Format) -> Place {
        Place { reg: self.reg(0), mask: format.mask(), rest: self.reg(1) }
    }

    fn move_bits(&mut self) {
        let bytes = self.bytes(0).min(self.bytes(1));
        if self.is_memory(0) {
            return self.b.push(Class::StoreFloat, self.address().store(self.reg(1).into(), bytes));
        }
        let to = Place::cleared(self.reg(0), low(bytes));
        if self.is_memory(1) {
            return self.b.push(Class::LoadFloat, self.address().load(to, bytes, false));
        }
        let class = if self.i.op0_register().is_gpr() { Class::FromVector } else { Class::ToVector };
        self.b.push(class, Op::copy(to, self.reg(1)));
    }

    fn logic(&mut self, kind: Kind, a: Reg) {
        let b = self.float_source(2);
        self.b.push(Class::FloatLogic, Op::new(kind, Place::whole(self.reg(0)), a, b));
    }

    fn binary(&mut self, class: Class, kind: Kind, format: Format) {
        let b = self.float_source(2);
        self.b.push(class, Op::new(kind, self.scalar_place(format), self.reg(1), b));
    }

    fn unary(&mut self, class: Class, format: Format, function: Function) {
        let from = self.float_source(2);
        self.b.compute(class, self.scalar_place(format), from, function);
    }
}
