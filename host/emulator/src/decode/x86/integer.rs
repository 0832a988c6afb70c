//! x86-64's integer instructions.

use std::convert::identity;

use iced_x86::{ConditionCode, Mnemonic};

use super::{RAX, RDX, X86, condition, low, spare};
use crate::cpu::Class;
use crate::op::{FLAGS, Function, Kind, Op, Pair, Place, Reg, SECOND, Source, TEMP, TEMP2, ZERO, outcome};

const ADD: Kind = Kind::Add { scale: 0 };

impl X86<'_, '_> {
    pub(super) fn integer(&mut self) -> bool {
        use Mnemonic::*;
        let bytes = self.bytes(0);
        let spare = spare(bytes);
        match self.i.mnemonic() {
            Mov => self.mov(),
            Movzx => self.extend(false),
            Movsx | Movsxd => self.extend(true),
            Lea => self.lea(),
            Xor | Sub
                if bytes >= 4 && self.is_register(0) && self.i.op0_register() == self.i.op1_register() =>
            {
                self.b.push_timed(0.0, Op::flags(Kind::FlagsOfAnd { spare }, ZERO, ZERO, identity));
                self.b.push(Class::Nothing, Op::copy(self.place(), ZERO));
            }
            Add => self.arithmetic(ADD, Some(Kind::FlagsOfAdd { spare })),
            Sub => self.arithmetic(Kind::Subtract, Some(Kind::FlagsOfSubtract { spare })),
            And => self.arithmetic(Kind::And, Some(Kind::FlagsOfAnd { spare })),
            Or => self.arithmetic(Kind::Or, None),
            Xor => self.arithmetic(Kind::Xor, None),
            Cmp => self.compare(Kind::FlagsOfSubtract { spare }),
            Test => self.compare(Kind::FlagsOfAnd { spare }),
            Adc => self.add_with_carry(),
            Neg => self.update(Class::Alu, |to, value| Op::new(Kind::Subtract, to, ZERO, value)),
            Not => {
                let value = self.source(0).reg;
                self.write(Class::Alu, |to| Op::new(Kind::Xor, to, value, Source::constant(u64::MAX)));
            }
            Imul if self.i.op_count() > 1 => self.multiply(),
            Mul | Div | Idiv if bytes >= 4 => self.wide(),
            Cdq | Cqo => {
                let bytes = if self.i.mnemonic() == Cdq { 4 } else { 8 };
                let kind = Kind::ShiftRightSigned { counts: 63, spare: super::spare(bytes) };
                self.b.push(
                    Class::Shift,
                    Op::new(kind, Place::cleared(RDX, low(bytes)), RAX, Source::constant(63)),
                );
            }
            Shl | Shr | Sar | Shlx | Shrx | Sarx => self.shift(),
            Rol | Ror | Rorx if bytes >= 4 => self.shift(),
            Bt if self.is_register(0) => self.bit_test(),
            Bzhi | Lzcnt | Tzcnt | Popcnt => self.count_bits(),
            Seta | Setae | Setb | Setbe | Sete | Setg | Setge | Setl | Setle | Setne | Setno | Setnp
            | Setns | Seto | Setp | Sets => {
                // It writes one byte, and so waits for the register's other seven.
                let old = if self.is_memory(0) { ZERO } else { self.reg(0) };
                let kind = Kind::Test(condition(self.i.condition_code()));
                self.write(Class::SetFlag, |to| Op::new(kind, to, FLAGS, old));
            }
            Cmova | Cmovae | Cmovb | Cmovbe | Cmove | Cmovg | Cmovge | Cmovl | Cmovle | Cmovne | Cmovno
            | Cmovnp | Cmovns | Cmovo | Cmovp | Cmovs => {
                let (kind, new) = (Kind::Select(condition(self.i.condition_code())), self.source(1));
                self.b.push(Class::Select, Op::new(kind, self.place(), self.reg(0), new));
            }
            _ => return false,
        }
        true
    }

    /// Puts the result of `op` in the first operand, which may be in memory.
    fn write(&mut self, class: Class, op: impl FnOnce(Place) -> Op) {
        if self.is_memory(0) {
            self.b.push(class, op(Place::whole(TEMP)));
            self.store(TEMP.into());
        } else {
            self.b.push(class, op(self.place()));
        }
    }

    /// Replaces the first operand by `op` of its value, and leaves flags that nobody reads.
    fn update(&mut self, class: Class, op: impl FnOnce(Place, Reg) -> Op) {
        let value = self.source(0).reg;
        self.write(class, |to| op(to, value));
        self.b.forget_flags();
    }

    fn mov(&mut self) {
        if self.is_memory(0) {
            let value = self.source(1);
            self.store(value);
        } else if self.bytes(0) < 4 {
            let value = self.source(1);
            self.b.push(Class::Alu, Op::new(Kind::Merge, self.place(), self.reg(0), value));
        } else if self.is_memory(1) {
            self.b.push(Class::Load, self.address().load(self.place(), self.bytes(1), false));
        } else {
            // Renaming cannot do the work of a move that only clears a register's upper half.
            let class =
                if self.is_register(1) && self.reg(0) != self.reg(1) { Class::Move } else { Class::Alu };
            let value = self.source(1);
            self.b.push(class, Op::copy(self.place(), value));
        }
    }

    fn extend(&mut self, signed: bool) {
        let (to, bytes) = (self.place(), self.bytes(1));
        if self.is_memory(1) {
            let class = if signed { Class::LoadConverted } else { Class::Load };
            self.b.push(class, self.address().load(to, bytes, signed));
        } else if signed {
            self.b.push(Class::Alu, Op::new(Kind::ExtendSign { spare: spare(bytes) }, to, self.reg(1), ZERO));
        } else {
            self.b.push(Class::Alu, Op::new(Kind::And, to, self.reg(1), Source::constant(low(bytes))));
        }
    }

    fn lea(&mut self) {
        let address = self.address();
        let has_three_parts =
            address.base != ZERO && address.index.reg != ZERO && address.index.constant != 0;
        let op = Op::new(Kind::Add { scale: address.scale }, self.place(), address.base, address.index);
        self.b.push(if has_three_parts { Class::Address } else { Class::Alu }, op);
    }

    fn arithmetic(&mut self, kind: Kind, flags: Option<Kind>) {
        let (a, b) = (self.source(0).reg, self.source(1));
        match flags {
            Some(flags) => {
                self.b.push_timed(self.b.cpu.cost(Class::Alu).latency, Op::flags(flags, a, b, identity))
            }
            None => self.b.forget_flags(),
        }
        self.write(Class::Alu, |to| Op::new(kind, to, a, b));
        if !self.is_memory(0) {
            self.b.allow_fusion();
        }
    }

    fn compare(&mut self, kind: Kind) {
        let (a, b) = (self.source(0).reg, self.source(1));
        self.b.push(Class::Compare, Op::flags(kind, a, b, identity));
        self.b.allow_fusion();
    }

    fn add_with_carry(&mut self) {
        let (b, sum) = (self.source(1), Place::whole(TEMP2));
        self.b.push_timed(0.0, Op::new(Kind::Test(condition(ConditionCode::b)), sum, FLAGS, ZERO));
        self.b.push_timed(0.0, Op::new(ADD, sum, TEMP2, b));
        self.update(Class::Select, |to, a| Op::new(ADD, to, a, TEMP2));
    }

    fn multiply(&mut self) {
        let first = self.i.op_count() - 2;
        let (a, b) = (self.source(first).reg, self.source(first + 1));
        let class = if self.bytes(0) == 8 { Class::Multiply64 } else { Class::Multiply32 };
        self.b.push(class, Op::new(Kind::Multiply, self.place(), a, b));
        self.b.forget_flags();
    }

    /// Multiplication into, and division of, the pair `rdx:rax`.
    fn wide(&mut self) {
        let (mnemonic, bytes, operand) = (self.i.mnemonic(), self.bytes(0), self.source(0).reg);
        let (mask, spare) = (low(bytes), spare(bytes));
        let divide = if bytes == 4 { Class::Divide32 } else { Class::Divide64 };
        let (class, pair, upper) = match mnemonic {
            Mnemonic::Mul => (Class::MultiplyWide, Pair::Multiply { spare }, ZERO),
            Mnemonic::Div => (divide, Pair::Divide { spare }, RDX),
            _ => (divide, Pair::DivideSigned { spare }, RDX),
        };
        self.b.push(class, Op::new(Kind::Pair(pair), Place { reg: RAX, mask, rest: upper }, RAX, operand));
        self.b.push_timed(0.0, Op::new(Kind::Merge, Place::cleared(RDX, mask), RAX, SECOND));
        self.b.forget_flags();
    }

    fn shift(&mut self) {
        use Mnemonic::*;
        let (bytes, first) = (self.bytes(0), self.i.op_count() - 2);
        let (counts, spare) = (if bytes == 8 { 63 } else { 31 }, spare(bytes));
        let (value, mut count) = (self.source(first).reg, self.source(first + 1));
        let (kind, class) = match self.i.mnemonic() {
            Shl | Shlx => (Kind::ShiftLeft { counts }, Class::Shift),
            Shr | Shrx => (Kind::ShiftRight { counts, spare }, Class::Shift),
            Sar | Sarx => (Kind::ShiftRightSigned { counts, spare }, Class::Shift),
            _ => (if bytes == 8 { Kind::RotateLeft64 } else { Kind::RotateLeft32 }, Class::Rotate),
        };
        let by_cl = first == 0 && count.reg != ZERO;
        if matches!(self.i.mnemonic(), Ror | Rorx) {
            if by_cl {
                self.b.push_timed(0.0, Op::new(Kind::Subtract, Place::whole(TEMP2), ZERO, count));
            }
            count = if by_cl { TEMP2.into() } else { Source::constant(count.constant.wrapping_neg()) };
        }
        self.write(if by_cl { Class::ShiftByCl } else { class }, |to| Op::new(kind, to, value, count));
        if first == 0 {
            self.b.forget_flags();
        }
    }

    fn bit_test(&mut self) {
        let (counts, position) = (8 * self.bytes(0) as u8 - 1, self.source(1));
        let bit = Op::new(Kind::ShiftRight { counts, spare: 0 }, Place::whole(TEMP), self.reg(0), position);
        self.b.push(Class::Shift, bit);
        let carry = |outcome: u8| if outcome & outcome::ZERO == 0 { outcome::CARRY } else { 0 };
        self.b.push_timed(0.0, Op::flags(Kind::FlagsOfAnd { spare: 0 }, TEMP, Source::constant(1), carry));
    }

    fn count_bits(&mut self) {
        let (to, value) = (self.place(), self.source(1).reg);
        let spare = spare(self.bytes(0));
        match self.i.mnemonic() {
            Mnemonic::Popcnt => self.b.compute(Class::CountOnes, to, value, Function::CountOnes { spare }),
            Mnemonic::Lzcnt => self.b.compute(Class::CountZeros, to, value, Function::LeadingZeros { spare }),
            Mnemonic::Tzcnt => {
                self.b.compute(Class::CountZeros, to, value, Function::TrailingZeros { spare })
            }
            _ => {
                self.b.push(Class::Shift, Op::new(Kind::Function(Function::KeepLow), to, value, self.reg(2)))
            }
        }
        self.b.forget_flags();
    }
}
