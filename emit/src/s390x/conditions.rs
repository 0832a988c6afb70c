//! Comparisons, and what depends on the condition code.

use inlab_guest_ir::ir::{Binary, Type, Value};
use regalloc2::VReg;

use super::Opcode::{self, *};
use super::backend::{S390x, Selector};
use super::encode::COMPARE_AND_BRANCH;
use super::integers::typed;
use crate::native::backend::{Backend, Sink};
use crate::native::code::{Arg, Label, read, to, update, write};
use crate::native::matching::Test;

/// A set of condition codes, as a branch's mask gives it.
pub type Mask = i64;

pub const EQUAL: Mask = 8;
pub const LOW: Mask = 4;
const HIGH: Mask = 2;
const UNORDERED: Mask = 1;
pub const ALWAYS: Mask = 15;

fn mask(test: Test) -> Mask {
    use Binary::*;
    let mask = match test.op {
        Eq => EQUAL,
        Lt | LtS | LtU => LOW,
        Gt | GtS | GtU => HIGH,
        Le | LeS | LeU => LOW | EQUAL,
        Ge | GeS | GeU => HIGH | EQUAL,
        _ => ALWAYS ^ EQUAL,
    };
    if test.negated { ALWAYS ^ mask } else { mask }
}

impl Selector<'_> {
    /// The instruction that sets the condition code for `test`, with its operands.
    fn comparison(&mut self, test: Test) -> (Opcode, [Arg; 2]) {
        let small_mask = |(value, bits)| Some((value, self.matcher.small::<u16>(bits)?));
        if let Some((value, bits)) = self.matcher.masked(test).and_then(small_mask) {
            return (Tmll, [read(self.reg(value)), Arg::Imm(bits.into())]);
        }
        let (ty, a) = (self.function.ty(test.a), read(self.reg(test.a)));
        let unsigned = matches!(test.op, Binary::LtU | Binary::GtU | Binary::LeU | Binary::GeU);
        let constant = match test.b {
            None => Some(0),
            Some(b) if unsigned => self.function.constant(b).map(|bits| bits as i64),
            Some(b) => self.matcher.integer(b),
        };
        let opcodes = match (constant, unsigned) {
            (Some(0..=0xFFFF_FFFF), true) => Some([Clfi, Clgfi]),
            (Some(-0x8000..=0x7FFF), false) => Some([Chi, Cghi]),
            (Some(-0x8000_0000..=0x7FFF_FFFF), false) => Some([Cfi, Cgfi]),
            _ => None,
        };
        if let (Some(opcodes), Some(constant)) = (opcodes, constant) {
            return (typed(opcodes, ty), [a, Arg::Imm(constant)]);
        }
        let opcodes = match unsigned {
            _ if ty.is_float() => [Cebr, Cdbr],
            true => [Clr, Clgr],
            false => [Cr, Cgr],
        };
        (typed(opcodes, ty), [a, read(self.reg(test.b.expect("zero is an immediate")))])
    }

    pub(super) fn compare(&mut self, test: Test) -> Mask {
        let (opcode, operands) = self.comparison(test);
        self.emit(opcode, &operands);
        mask(test)
    }

    pub(super) fn branch(&mut self, test: Test, label: Label) {
        let (opcode, [a, b]) = self.comparison(test);
        let is_small = match (opcode, b) {
            (Chi | Cghi, Arg::Imm(constant)) => i8::try_from(constant).is_ok(),
            (_, Arg::Imm(constant)) => u8::try_from(constant).is_ok(),
            _ => true,
        };
        match COMPARE_AND_BRANCH.iter().find(|&&(compare, fused)| compare == opcode && self.has(fused)) {
            Some(&(_, fused)) if is_small => {
                self.emit(fused, &[a, b, Arg::Imm(mask(test) & !UNORDERED), to(label)])
            }
            _ => {
                self.emit(opcode, &[a, b]);
                S390x::jump_if(self, mask(test), label);
            }
        }
    }

    /// Sets `result` to 1 if `test` holds, or else to 0.
    pub(super) fn truth(&mut self, result: VReg, test: Test) {
        let mask = self.compare(test);
        if self.has(Locgr) {
            let zero = self.constant(Type::I32, 0);
            let (opcode, one) = if self.has(Locghi) {
                (Locghi, Arg::Imm(1))
            } else {
                (Locgr, read(self.constant(Type::I32, 1)))
            };
            return self.emit(opcode, &[update(result, zero), one, Arg::Imm(mask)]);
        }
        let done = self.label();
        self.sequence(|s| {
            s.set(result, 1);
            S390x::jump_if(s, mask, done);
            s.set(result, 0);
            s.bind(done);
        });
    }

    pub(super) fn load_on_condition(&mut self, result: VReg, args: &[Value]) {
        let (if_true, if_false) = (self.reg(args[0]), self.reg(args[1]));
        let mask = Arg::Imm(self.compare(self.matcher.test(args[2])));
        if self.has(Selgr) {
            self.emit(Selgr, &[write(result), read(if_true), read(if_false), mask]);
        } else {
            self.emit(Locgr, &[update(result, if_false), read(if_true), mask]);
        }
    }
}
