//! Integer operators.

use std::ops::Range;

use inlab_guest_ir::ir::{Binary, Type, Unary, Value};
use regalloc2::VReg;

use super::Level;
use super::Opcode::{self, *};
use super::backend::{R0, R1, Selector};
use super::encode::two_address_form;
use crate::native::backend::Sink;
use crate::native::code::{Arg, Mem, Reg, read, update, write};

/// The first of two instructions for a 32-bit type, or the second for a 64-bit type.
pub fn typed(opcodes: [Opcode; 2], ty: Type) -> Opcode {
    opcodes[usize::from(ty.bits() == 64)]
}

/// A constant count for a shift, which is written as an address.
pub fn by(count: u32) -> Arg {
    Arg::Mem(Mem { displacement: count as i32, ..Mem::default() })
}

/// A count for a shift that is in a register.
pub fn by_register(count: VReg) -> Arg {
    Arg::Mem(Mem::at(Reg::Read(count), 0))
}

/// The bits that a rotate-and-select takes, counted from the least significant, and what it does with them.
#[derive(Clone)]
pub struct Selection {
    /// How far the source is first rotated to the left.
    pub rotation: u32,
    pub bits: Range<u32>,
    /// Whether the other bits of the result become zero.
    pub clears: bool,
}

impl Selector<'_> {
    /// Whether this machine has an instruction.
    pub(super) fn has(&self, opcode: Opcode) -> bool {
        opcode.description().level <= self.backend.0
    }

    /// Sets a register, and leaves the condition code alone. It must not be in a sequence unless `value` is small.
    pub(super) fn set(&mut self, to: VReg, value: i64) {
        let (opcode, immediate) = match value {
            -0x8000..=0x7FFF => (Lghi, value),
            -0x8000_0000..=0x7FFF_FFFF => (Lgfi, value),
            0x8000_0000..=0xFFFF_FFFF => (Llilf, value),
            _ if value as u32 == 0 => (Llihf, (value as u64 >> 32) as i64),
            _ => {
                let high = self.constant(Type::I64, value as u64 & !0xFFFF_FFFF);
                return self.emit(Iilf, &[update(to, high), Arg::Imm(value & 0xFFFF_FFFF)]);
            }
        };
        self.emit(opcode, &[write(to), Arg::Imm(immediate)]);
    }

    pub(super) fn shifted_left(&mut self, x: VReg, count: u32) -> VReg {
        let shifted = self.temp(Type::I64);
        self.emit(Sllg, &[write(shifted), read(x), by(count)]);
        shifted
    }

    /// Emits `opcode`, which is `Risbg` or `Rosbg`. Where the machine can, the condition code is left alone.
    pub(super) fn rotate_and_select(&mut self, opcode: Opcode, to: VReg, from: VReg, selection: Selection) {
        let opcode = if opcode == Risbg && self.has(Risbgn) { Risbgn } else { opcode };
        let (first, last) = (64 - selection.bits.end, 63 - selection.bits.start);
        let [first, last, rotation] =
            [first, last | u32::from(selection.clears) << 7, selection.rotation % 64]
                .map(|n| Arg::Imm(n.into()));
        self.emit(opcode, &[write(to), read(from), first, last, rotation]);
    }

    /// Emits an instruction with a result of its own, or else the older one that overwrites `a`.
    fn three_address(&mut self, opcode: Opcode, to: VReg, a: VReg, b: Arg) {
        match two_address_form(opcode).filter(|_| !self.has(opcode)) {
            Some(older) => self.emit(older, &[update(to, a), b]),
            None => self.emit(opcode, &[write(to), read(a), b]),
        }
    }

    pub(super) fn integer_unary(&mut self, op: Unary, to: VReg, x: Value) {
        if op == Unary::ExtendU && self.mask_bits(to, x, u32::MAX.into()) {
            return;
        }
        let x = self.reg(x);
        let opcode = match op {
            Unary::Extend8S => Lgbr,
            Unary::Extend16S => Lghr,
            Unary::Extend32S | Unary::ExtendS => Lgfr,
            Unary::ExtendU => Llgfr,
            Unary::Clz => {
                return self.sequence(|s| {
                    s.emit(Flogr, &[R0, read(x)]);
                    s.emit(Lgr, &[write(to), R0]);
                });
            }
            Unary::Popcnt if self.backend.0 >= Level::Z15 => {
                return self.emit(Popcnt, &[write(to), read(x), Arg::Imm(8)]);
            }
            Unary::Popcnt => {
                // This counts each byte by itself, and the multiplication adds them up in the top one.
                let (counts, sums) = (self.temp(Type::I64), self.temp(Type::I64));
                self.emit(Popcnt, &[write(counts), read(x), Arg::Imm(0)]);
                let ones = self.constant(Type::I64, 0x0101_0101_0101_0101);
                self.emit(Msgr, &[update(sums, counts), read(ones)]);
                return self.emit(Srlg, &[write(to), read(sums), by(56)]);
            }
            _ => unreachable!("{op:?} has been legalised away"),
        };
        self.emit(opcode, &[write(to), read(x)]);
    }

    pub(super) fn integer_binary(&mut self, op: Binary, to: VReg, (a, b): (Value, Value)) {
        let ty = self.function.ty(a);
        if self.with_constant(op, to, a, b).is_some() {
            return;
        }
        if op == Binary::Sub && self.matcher.integer(a) == Some(0) {
            let b = self.reg(b);
            return self.emit(Lcgr, &[write(to), read(b)]);
        }
        let opcodes = match op {
            Binary::Add => [Ark, Agrk],
            Binary::Sub => [Srk, Sgrk],
            Binary::Mul => [Msrkc, Msgrkc],
            Binary::And => [Nrk, Ngrk],
            Binary::Or => [Ork, Ogrk],
            Binary::Xor => [Xrk, Xgrk],
            _ if op.can_trap() => return self.divide(op, to, a, b),
            _ => return self.shift(op, to, a, b),
        };
        let (a, b) = (self.reg(a), self.reg(b));
        self.three_address(typed(opcodes, ty), to, a, read(b));
    }

    /// Selects an operator with an immediate, if `b` can be one.
    fn with_constant(&mut self, op: Binary, to: VReg, a: Value, b: Value) -> Option<()> {
        let (ty, signed, bits) = (self.function.ty(a), self.matcher.integer(b)?, self.function.constant(b)?);
        let fits_right_half = bits <= u32::MAX.into();
        let (opcode, immediate) = match (op, if op == Binary::Sub { signed.checked_neg()? } else { signed }) {
            (Binary::Add | Binary::Sub, small @ -0x8000..=0x7FFF) => {
                let a = self.reg(a);
                self.three_address(typed([Ahik, Aghik], ty), to, a, Arg::Imm(small));
                return Some(());
            }
            (Binary::Add | Binary::Sub, word @ -0x8000_0000..=0x7FFF_FFFF) => (typed([Afi, Agfi], ty), word),
            (Binary::Mul, _) if bits.is_power_of_two() => {
                let a = self.reg(a);
                self.emit(Sllg, &[write(to), read(a), by(bits.ilog2())]);
                return Some(());
            }
            (Binary::Mul, -0x8000..=0x7FFF) => (typed([Mhi, Mghi], ty), signed),
            (Binary::Mul, -0x8000_0000..=0x7FFF_FFFF) if self.has(Msfi) => (typed([Msfi, Msgfi], ty), signed),
            (Binary::And, _) if self.mask_bits(to, a, bits) => return Some(()),
            (Binary::And, _) if ty == Type::I32 || signed >> 32 == -1 => (Nilf, signed & 0xFFFF_FFFF),
            (Binary::Or, _) if fits_right_half => (Oilf, bits as i64),
            (Binary::Xor, _) if fits_right_half => (Xilf, bits as i64),
            _ => return None,
        };
        let a = self.reg(a);
        self.emit(opcode, &[update(to, a), Arg::Imm(immediate)]);
        Some(())
    }

    /// Selects `x & mask`, and a constant shift before it, as one instruction if the mask is one run of ones.
    fn mask_bits(&mut self, to: VReg, x: Value, mut mask: u64) -> bool {
        let width = self.function.ty(x).bits();
        let shift = |op| {
            let (source, count) = self.matcher.binary(x, op).filter(|_| self.matcher.private(x).is_some())?;
            Some((source, self.matcher.integer(count)? as u32 % width))
        };
        let (mut source, mut rotation) = (x, 0);
        if let Some((shifted, count)) = shift(Binary::Shl) {
            (source, rotation, mask) = (shifted, count, mask & u64::MAX << count);
        } else if let Some((shifted, count)) = shift(Binary::ShrU) {
            (source, rotation, mask) = (shifted, 64 - count, mask & u64::MAX >> (64 - width + count));
        }
        let bits = mask.trailing_zeros()..64 - mask.leading_zeros();
        let is_plain_extension = source == x && bits == (0..32);
        if !self.has(Risbg) || mask == 0 || mask.count_ones() != bits.end - bits.start || is_plain_extension {
            return false;
        }
        let source = self.reg(source);
        self.rotate_and_select(Risbg, to, source, Selection { rotation, bits, clears: true });
        true
    }

    fn shift(&mut self, op: Binary, to: VReg, a: Value, count: Value) {
        let (ty, a) = (self.function.ty(a), self.reg(a));
        let count = match self.matcher.integer(count) {
            Some(count) if op == Binary::Rotr => by(count.wrapping_neg() as u32 % ty.bits()),
            Some(count) => by(count as u32 % ty.bits()),
            None => by_register(self.reg(count)),
        };
        let opcodes = match op {
            Binary::Shl => [Sllk, Sllg],
            Binary::ShrU => [Srlk, Srlg],
            Binary::ShrS => [Srak, Srag],
            _ => [Rll, Rllg],
        };
        self.three_address(typed(opcodes, ty), to, a, count);
    }

    fn divide(&mut self, op: Binary, to: VReg, a: Value, b: Value) {
        let (ty, a, b) = (self.function.ty(a), self.reg(a), self.reg(b));
        self.sequence(|s| {
            if matches!(op, Binary::DivS | Binary::RemS) {
                s.emit(typed([Lgfr, Lgr], ty), &[R1, read(a)]);
                s.emit(typed([Dsgfr, Dsgr], ty), &[R0, read(b)]);
            } else {
                s.emit(Lghi, &[R0, Arg::Imm(0)]);
                s.emit(Lgr, &[R1, read(a)]);
                s.emit(typed([Dlr, Dlgr], ty), &[R0, read(b)]);
            }
            s.emit(Lgr, &[write(to), if matches!(op, Binary::RemS | Binary::RemU) { R0 } else { R1 }]);
        });
    }
}
