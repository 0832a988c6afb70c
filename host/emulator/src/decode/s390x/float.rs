//! s390x's binary floating-point instructions.

use inlab_emit::s390x::Opcode;

use super::{Z, code};
use crate::cpu::Class;
use crate::float::{Format, Rounding};
use crate::op::{Function, Kind, Op, Place, Reg, Source, TEMP, ZERO};

const SIGN: u64 = 1 << 63;

impl Z<'_, '_> {
    pub(super) fn float(&mut self) -> bool {
        use Opcode::*;
        let opcode = self.i.opcode;
        let is_single = matches!(
            opcode,
            Aebr | Sebr | Meebr | Maebr | Debr | Sqebr | Cebr | Fiebr | Ledbr | Cegbr | Cgebr
        );
        let format = if is_single { Format::SingleHigh } else { Format::Double };
        let first = self.v(0);
        let whole = Place::whole(first);
        match opcode {
            Ldr => self.b.push(Class::FloatMove, Op::copy(whole, self.v(1))),
            Lzdr => self.b.push(Class::FloatMove, Op::copy(whole, ZERO)),
            Ldgr => self.b.push(Class::ToVector, Op::copy(whole, self.r(1))),
            Lgdr => self.b.push(Class::FromVector, Op::copy(Place::whole(self.r(0)), self.v(1))),
            Lpdfr => self.b.push(Class::FloatLogic, Op::copy(Place::cleared(first, !SIGN), self.v(1))),
            Lcdfr => {
                self.b.push(Class::FloatLogic, Op::new(Kind::Xor, whole, self.v(1), Source::constant(SIGN)))
            }
            Cpsdr => {
                let sign = Place { reg: first, mask: SIGN, rest: self.v(2) };
                self.b.push(Class::FloatLogic, Op::new(Kind::Merge, sign, self.v(2), self.v(1)));
            }
            Aebr | Adbr => self.sum(Kind::FloatAdd(format), format),
            Sebr | Sdbr => self.sum(Kind::FloatSubtract(format), format),
            Meebr | Mdbr => self.binary(Class::FloatMultiply, Kind::FloatMultiply(format), format),
            Maebr | Madbr => self.b.multiply_add(format, [self.v(1), self.v(2), first]),
            Debr | Ddbr => self.binary(Class::FloatDivide, Kind::FloatDivide(format), format),
            Cebr | Cdbr => self.b.push(
                Class::FloatCompare,
                Op::flags(Kind::FlagsOfFloats(format), first, self.v(1), code::float),
            ),
            Sqebr | Sqdbr => self.unary(Class::FloatRoot, format, self.v(1), Function::Root(format)),
            Ldebr | Ledbr => {
                let from = if is_single { Format::Double } else { Format::SingleHigh };
                self.unary(Class::FloatRound, format, self.v(1), Function::Convert { from, to: format });
            }
            Cegbr | Cdgbr => {
                self.unary(Class::IntToFloat, format, self.r(1), Function::FromInteger { format, spare: 0 })
            }
            Fiebr | Fidbr => {
                let Some(mode) = self.rounding() else { return false };
                self.unary(Class::FloatRound, format, self.v(2), Function::Round(format, mode));
            }
            Cgebr | Cgdbr => {
                let Some(mode) = self.rounding() else { return false };
                self.b.compute(
                    Class::FloatToInt,
                    Place::whole(self.r(0)),
                    self.v(2),
                    Function::Saturate(format, mode),
                );
                self.b.forget_flags();
            }
            _ => return false,
        }
        true
    }

    fn rounding(&self) -> Option<Rounding> {
        match self.i.operands[1] {
            0 | 4 => Some(Rounding::Nearest),
            5 => Some(Rounding::TowardZero),
            6 => Some(Rounding::Up),
            7 => Some(Rounding::Down),
            _ => None,
        }
    }

    fn binary(&mut self, class: Class, kind: Kind, format: Format) {
        self.b.push(class, Op::new(kind, Place::part(self.v(0), format.mask()), self.v(0), self.v(1)));
    }

    fn sum(&mut self, kind: Kind, format: Format) {
        self.binary(Class::FloatAdd, kind, format);
        self.b.push_timed(0.0, Op::flags(Kind::FlagsOfFloats(format), self.v(0), ZERO, code::float));
    }

    fn unary(&mut self, class: Class, format: Format, from: Reg, function: Function) {
        // By way of another register, so that it does not wait for the half that it leaves alone.
        self.b.compute(class, Place::whole(TEMP), from, function);
        self.b.push_timed(0.0, Op::copy(Place::part(self.v(0), format.mask()), TEMP));
    }
}
