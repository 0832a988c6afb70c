//! s390x's integer instructions.

use inlab_emit::s390x::Opcode;

use super::{LOW_HALF, Z, code, condition};
use crate::cpu::Class;
use crate::op::{FLAGS, Function, Kind, Op, Pair, Place, Reg, SECOND, Source, TEMP, ZERO, outcome};

const ADD: Kind = Kind::Add { scale: 0 };

/// How many high bits an instruction leaves alone.
const WORD: u8 = 32;
const DOUBLEWORD: u8 = 0;

impl Z<'_, '_> {
    pub(super) fn integer(&mut self) -> bool {
        self.moves() || self.arithmetic() || self.bits() || self.comparisons()
    }

    fn place(&self, spare: u8) -> Place {
        Place::part(self.r(0), u64::MAX >> spare)
    }

    /// Sets the condition code from the result that is in the first operand.
    fn test_result(&mut self, spare: u8, meaning: fn(u8) -> u8) {
        self.b.push_timed(0.0, Op::flags(Kind::FlagsOfAnd { spare }, self.r(0), self.r(0), meaning));
    }

    fn moves(&mut self) -> bool {
        use Opcode::*;
        let (to, from) = (self.r(0), self.r(1));
        let whole = Place::whole(to);
        let extend = |spare| Op::new(Kind::ExtendSign { spare }, whole, from, ZERO);
        let select = |mask, a, b: Source| Op::new(Kind::Select(condition(mask)), whole, a, b);
        let (class, op) = match self.i.opcode {
            Lr => (Class::Move, Op::copy(self.place(WORD), from)),
            Lgr => (Class::Move, Op::copy(whole, from)),
            Lgfr => (Class::Alu, extend(32)),
            Lghr => (Class::Alu, extend(48)),
            Lgbr => (Class::Alu, extend(56)),
            Llgfr => (Class::Alu, Op::copy(Place::cleared(to, LOW_HALF), from)),
            Llghr => (Class::Alu, Op::copy(Place::cleared(to, 0xFFFF), from)),
            Llgcr => (Class::Alu, Op::copy(Place::cleared(to, 0xFF), from)),
            Lghi | Lgfi | Llilf => (Class::Alu, Op::copy(whole, self.constant(1))),
            Llihf => (Class::Alu, Op::copy(whole, Source::constant(self.constant(1).constant << 32))),
            Iilf => (Class::Alu, Op::copy(self.place(WORD), self.constant(1))),
            Larl => (Class::Alu, Op::copy(whole, Source::constant(self.relative(1)))),
            La | Lay => (Class::Alu, Op::new(ADD, whole, self.address().0, self.address().1)),
            Locgr => (Class::Select, select(self.i.operands[2], to, from.into())),
            Locghi => (Class::Select, select(self.i.operands[2], to, self.constant(1))),
            Selgr => (Class::Select, select(self.i.operands[3], self.r(2), from.into())),
            _ => return false,
        };
        self.b.push(class, op);
        true
    }

    fn arithmetic(&mut self) -> bool {
        use Opcode::*;
        let (first, second, third) = (self.r(0), self.r(1), self.r(2));
        match self.i.opcode {
            Ar => self.add(WORD, first, second.into()),
            Agr => self.add(DOUBLEWORD, first, second.into()),
            Ark => self.add(WORD, second, third.into()),
            Agrk => self.add(DOUBLEWORD, second, third.into()),
            Ahi | Afi => self.add(WORD, first, self.constant(1)),
            Aghi | Agfi => self.add(DOUBLEWORD, first, self.constant(1)),
            Ahik => self.add(WORD, second, self.constant(2)),
            Aghik => self.add(DOUBLEWORD, second, self.constant(2)),
            Ltr => self.add(WORD, second, ZERO.into()),
            Ltgr => self.add(DOUBLEWORD, second, ZERO.into()),
            Sr => self.subtract(WORD, first, second),
            Sgr => self.subtract(DOUBLEWORD, first, second),
            Srk => self.subtract(WORD, second, third),
            Sgrk => self.subtract(DOUBLEWORD, second, third),
            Lcgr => self.subtract(DOUBLEWORD, ZERO, second),
            Msr => self.multiply(WORD, first, second.into()),
            Msgr => self.multiply(DOUBLEWORD, first, second.into()),
            Mhi | Msfi => self.multiply(WORD, first, self.constant(1)),
            Mghi | Msgfi => self.multiply(DOUBLEWORD, first, self.constant(1)),
            Msrkc | Msgrkc => {
                self.multiply(if self.i.opcode == Msrkc { WORD } else { DOUBLEWORD }, second, third.into());
                self.b.forget_flags();
            }
            Mlgr => self.pair(Class::MultiplyWide, DOUBLEWORD, Pair::Multiply { spare: DOUBLEWORD }),
            Dsgr => self.pair(Class::Divide64, DOUBLEWORD, Pair::DivideSigned { spare: DOUBLEWORD }),
            Dsgfr => self.pair(Class::Divide32, DOUBLEWORD, Pair::DivideSigned { spare: WORD }),
            Dlr => self.pair(Class::Divide32, WORD, Pair::Divide { spare: WORD }),
            Dlgr => self.pair(Class::Divide64, DOUBLEWORD, Pair::Divide { spare: DOUBLEWORD }),
            _ => return false,
        }
        true
    }

    fn add(&mut self, spare: u8, a: Reg, b: Source) {
        let latency = self.b.charge(Class::Alu);
        self.b.push_timed(latency, Op::flags(Kind::FlagsOfAdd { spare }, a, b, code::arithmetic));
        self.b.push_timed(latency, Op::new(ADD, self.place(spare), a, b));
    }

    fn subtract(&mut self, spare: u8, a: Reg, b: Reg) {
        let latency = self.b.charge(Class::Alu);
        self.b.push_timed(latency, Op::flags(Kind::FlagsOfSubtract { spare }, a, b, code::arithmetic));
        self.b.push_timed(latency, Op::new(Kind::Subtract, self.place(spare), a, b));
    }

    fn multiply(&mut self, spare: u8, a: Reg, b: Source) {
        let is_short = spare == WORD || b.reg == ZERO;
        let class = if is_short { Class::Multiply32 } else { Class::Multiply64 };
        self.b.push(class, Op::new(Kind::Multiply, self.place(spare), a, b));
    }

    /// Replaces an even and odd pair of registers by the results of `pair`, the odd one by its first.
    fn pair(&mut self, class: Class, spare: u8, pair: Pair) {
        let (even, odd, operand, mask) = (self.r(0) & !1, self.r(0) | 1, self.r(1), u64::MAX >> spare);
        let reads_even = matches!(self.i.opcode, Opcode::Dlr | Opcode::Dlgr);
        let to = Place { reg: TEMP, mask: u64::MAX, rest: if reads_even { even } else { ZERO } };
        self.b.push(class, Op::new(Kind::Pair(pair), to, odd, operand));
        self.b.push_timed(0.0, Op::new(Kind::Merge, Place::part(even, mask), TEMP, SECOND));
        self.b.push_timed(0.0, Op::copy(Place::part(odd, mask), TEMP));
    }

    fn bits(&mut self) -> bool {
        use Opcode::*;
        let (first, second, third, counts) = (self.r(0), self.r(1), self.r(2), 63);
        let left = Kind::ShiftLeft { counts };
        let right = |spare| Kind::ShiftRight { counts, spare };
        match self.i.opcode {
            Nr => self.logic(Kind::And, WORD, first, second.into()),
            Ngr => self.logic(Kind::And, DOUBLEWORD, first, second.into()),
            Nrk => self.logic(Kind::And, WORD, second, third.into()),
            Ngrk => self.logic(Kind::And, DOUBLEWORD, second, third.into()),
            Nill => self.logic(Kind::And, 48, first, self.constant(1)),
            Nilf => self.logic(Kind::And, WORD, first, self.constant(1)),
            Or => self.logic(Kind::Or, WORD, first, second.into()),
            Ogr => self.logic(Kind::Or, DOUBLEWORD, first, second.into()),
            Ork => self.logic(Kind::Or, WORD, second, third.into()),
            Ogrk => self.logic(Kind::Or, DOUBLEWORD, second, third.into()),
            Oilf => self.logic(Kind::Or, WORD, first, self.constant(1)),
            Xr => self.logic(Kind::Xor, WORD, first, second.into()),
            Xgr => self.logic(Kind::Xor, DOUBLEWORD, first, second.into()),
            Xrk => self.logic(Kind::Xor, WORD, second, third.into()),
            Xgrk => self.logic(Kind::Xor, DOUBLEWORD, second, third.into()),
            Xilf => self.logic(Kind::Xor, WORD, first, self.constant(1)),
            Sll => self.shift(Class::Shift, left, WORD, first),
            Sllk => self.shift(Class::Shift, left, WORD, second),
            Sllg => self.shift(Class::Shift, left, DOUBLEWORD, second),
            Srl => self.shift(Class::Shift, right(WORD), WORD, first),
            Srlk => self.shift(Class::Shift, right(WORD), WORD, second),
            Srlg => self.shift(Class::Shift, right(DOUBLEWORD), DOUBLEWORD, second),
            Sra => self.shift_signed(WORD, first),
            Srak => self.shift_signed(WORD, second),
            Srag => self.shift_signed(DOUBLEWORD, second),
            Rll => self.shift(Class::Rotate, Kind::RotateLeft32, WORD, second),
            Rllg => self.shift(Class::Rotate, Kind::RotateLeft64, DOUBLEWORD, second),
            Risbg | Risbgn | Risblg => self.rotate_and_insert(),
            Rosbg if self.i.operands[2] < 128 => self.rotate_and_or(),
            Flogr => {
                self.pair(Class::CountZeros, DOUBLEWORD, Pair::LeadingOne);
                self.b.forget_flags();
            }
            Popcnt => {
                let by_byte = self.i.operands[2] == 0;
                let function =
                    if by_byte { Function::CountOnesByByte } else { Function::CountOnes { spare: 0 } };
                self.b.compute(Class::CountOnes, Place::whole(first), second, function);
                self.test_result(DOUBLEWORD, code::bitwise);
            }
            _ => return false,
        }
        true
    }

    fn logic(&mut self, kind: Kind, spare: u8, a: Reg, b: Source) {
        self.b.push(Class::Alu, Op::new(kind, self.place(spare), a, b));
        self.test_result(spare, code::bitwise);
    }

    fn shift(&mut self, class: Class, kind: Kind, spare: u8, value: Reg) {
        self.b.push(class, Op::new(kind, self.place(spare), value, self.count()));
    }

    fn shift_signed(&mut self, spare: u8, value: Reg) {
        self.shift(Class::Shift, Kind::ShiftRightSigned { counts: 63, spare }, spare, value);
        self.test_result(spare, code::arithmetic);
    }

    /// The bits from the third operand's position to the fourth's, counted from the left and wrapping around
    /// within the low `width` bits.
    fn selected(&self, width: i64) -> u64 {
        let (start, end) = (self.i.operands[2] % width, self.i.operands[3] % width);
        let all = u64::MAX >> (64 - width);
        let (from_start, to_end) = (all >> start, all & !(all >> end >> 1));
        if start <= end { from_start & to_end } else { from_start | to_end }
    }

    fn rotate_and_insert(&mut self) {
        let (first, is_low) = (self.r(0), self.i.opcode == Opcode::Risblg);
        let mask = self.selected(if is_low { 32 } else { 64 });
        let clears = self.i.operands[3] & 128 != 0;
        let (from, by) = (self.r(1), self.constant(4));
        let rotate = |to| Op::new(Kind::RotateLeft64, Place::cleared(to, mask), from, by);
        if clears && !is_low {
            self.b.push(Class::Shift, rotate(first));
        } else {
            // Bits that stay have to be waited for.
            let (place, old) =
                if clears { (self.place(WORD), ZERO) } else { (Place::part(first, mask), first) };
            self.b.push_timed(0.0, rotate(TEMP));
            self.b.push(Class::Shift, Op::new(Kind::Merge, place, old, TEMP));
        }
        if self.i.opcode == Opcode::Risbg {
            self.test_result(DOUBLEWORD, code::arithmetic);
        }
    }

    fn rotate_and_or(&mut self) {
        let (first, mask) = (self.r(0), self.selected(64));
        self.b.push_timed(0.0, Op::new(Kind::RotateLeft64, Place::whole(TEMP), self.r(1), self.constant(4)));
        self.b.push(Class::InsertBits, Op::new(Kind::Or, Place::part(first, mask), first, TEMP));
        self.b.push_timed(
            0.0,
            Op::flags(Kind::FlagsOfAnd { spare: 0 }, first, Source::constant(mask), code::bitwise),
        );
    }

    fn comparisons(&mut self) -> bool {
        use Opcode::*;
        let (register, constant) = (Source::from(self.r(1)), self.constant(1));
        let (spare, other, meaning): (u8, Source, fn(u8) -> u8) = match self.i.opcode {
            Cr => (WORD, register, code::signed),
            Cgr => (DOUBLEWORD, register, code::signed),
            Clr => (WORD, register, code::unsigned),
            Clgr => (DOUBLEWORD, register, code::unsigned),
            Chi | Cfi => (WORD, constant, code::signed),
            Cghi | Cgfi => (DOUBLEWORD, constant, code::signed),
            Clfi => (WORD, constant, code::unsigned),
            Clgfi => (DOUBLEWORD, constant, code::unsigned),
            Tmll => {
                self.test_under_mask(constant.constant);
                return true;
            }
            _ => return false,
        };
        self.b.push(Class::Compare, Op::flags(Kind::FlagsOfSubtract { spare }, self.r(0), other, meaning));
        true
    }

    /// The code is 0 if the bits are all clear, 3 if all are set, and else tells the leftmost one.
    fn test_under_mask(&mut self, mask: u64) {
        if mask.count_ones() <= 1 {
            let meaning = |outcome: u8| if outcome & outcome::ZERO != 0 { 0 } else { 3 };
            let op = Op::flags(Kind::FlagsOfAnd { spare: 0 }, self.r(0), Source::constant(mask), meaning);
            return self.b.push(Class::Compare, op);
        }
        let kind = Kind::Function(Function::TestUnderMask);
        self.b.push(Class::Compare, Op::new(kind, Place::whole(FLAGS), self.r(0), Source::constant(mask)));
    }
}
