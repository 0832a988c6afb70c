//! The s390x sequences for `bitpermute`. docs/bitpermute.md sets them side by side.

use inlab_guest_ir::ir::{Permutation, Type, Value};
use regalloc2::VReg;

use super::Opcode::*;
use super::backend::{MEMORY_BASE, R0, R1, S390x, Selector};
use super::conditions::{ALWAYS, EQUAL, LOW};
use super::integers::{Selection, by, by_register};
use crate::native::backend::{Backend, Sink};
use crate::native::code::{Arg, Mem, Reg, fpr, gpr, read, real, to, write};
use crate::native::permute::{Form, choose};

// The vector registers from 16 up overlap no floating-point register, so they are always free.
const VALUE: Arg = real(fpr(16));
const SELECTORS: Arg = real(fpr(17));
const REVERSAL: Arg = real(fpr(18));
const SIXTY_THREES: Arg = real(fpr(19));

// Element sizes.
const BYTE: Arg = Arg::Imm(0);
const HALFWORD: Arg = Arg::Imm(1);
const DOUBLEWORD: Arg = Arg::Imm(3);
/// The halfword in which `vbperm` leaves its bits.
const RESULT_HALFWORD: u32 = 3;

/// The registers of one sequence.
#[derive(Clone, Copy)]
struct Permute {
    result: VReg,
    value: VReg,
    address: VReg,
    /// Holds an index, and then the bits that were picked.
    bits: VReg,
}

impl Permute {
    fn index(self, offset: u32) -> Arg {
        Arg::Mem(Mem {
            index: Some(Reg::Read(self.address)),
            ..Mem::at(Reg::Real(MEMORY_BASE), offset as i32)
        })
    }
}

fn from_r1(displacement: i32) -> Mem {
    Mem::at(Reg::Real(gpr(1)), displacement)
}

/// Bit 0 of the source, moved to `place`.
fn bit_at(place: u32, clears: bool) -> Selection {
    Selection { rotation: place, bits: place..place + 1, clears }
}

impl Selector<'_> {
    pub(super) fn bit_permute(&mut self, variant: Permutation, result: VReg, args: &[Value]) {
        let (value, address) = (self.reg(args[0]), self.reg(args[1]));
        let p = Permute { result, value, address, bits: self.temp(Type::I64) };
        let is_tuned = self.options.permute.is_tuned();
        match choose(self.options, variant, self.matcher.small(args[2])) {
            Form::Unrolled(count) if is_tuned && self.has(Rosbg) => {
                self.sequence(|s| s.or_selected(p, count))
            }
            Form::Unrolled(count) => self.sequence(|s| s.omr_unrolled(p, count)),
            Form::Loop => {
                let count = self.reg(args[2]);
                self.sequence(|s| if is_tuned { s.branch_on_count(p, count) } else { s.omr_loop(p, count) });
            }
            Form::Vector(count) => {
                let mut tables = [63; 32];
                (0..16).for_each(|byte| tables[usize::from(byte)] = 15 - byte);
                let tables = (!variant.big_endian).then(|| self.pooled(&tables));
                self.sequence(|s| s.vector_bit_permute(p, count, tables));
            }
            Form::Portable => unreachable!("the portable form has been legalised away"),
        }
    }

    /// Brings the bit that `index` names down to bit 0.
    fn pick(&mut self, p: Permute, index: Arg) {
        self.emit(Lgb, &[write(p.bits), index]);
        self.emit(Srlg, &[write(p.bits), read(p.value), by_register(p.bits)]);
    }

    /// Moves that bit to `place`, and clears the others.
    fn isolate(&mut self, p: Permute, place: u32) {
        if self.has(Risbg) {
            self.rotate_and_select(Risbg, p.bits, p.bits, bit_at(place, true));
        } else {
            self.emit(Sllg, &[write(p.bits), read(p.bits), by(63)]);
            self.emit(Srlg, &[write(p.bits), read(p.bits), by(63 - place)]);
        }
    }

    fn omr_unrolled(&mut self, p: Permute, count: u32) {
        self.emit(Xgr, &[write(p.result); 2]);
        for place in 0..count {
            self.pick(p, p.index(place));
            self.isolate(p, place);
            self.emit(Ogr, &[write(p.result), read(p.bits)]);
        }
    }

    fn or_selected(&mut self, p: Permute, count: u32) {
        for place in 0..count {
            self.pick(p, p.index(place));
            self.rotate_and_select(
                if place == 0 { Risbg } else { Rosbg },
                p.result,
                p.bits,
                bit_at(place, place == 0),
            );
        }
    }

    fn omr_loop(&mut self, p: Permute, count: VReg) {
        let (again, done, counter) = (self.label(), self.label(), self.temp(Type::I64));
        self.emit(La, &[R1, p.index(0)]);
        self.emit(Xgr, &[write(counter); 2]);
        self.emit(Xgr, &[write(p.result); 2]);
        self.emit(Ltr, &[write(counter), read(count)]);
        self.bind(again);
        self.emit(Ahi, &[write(counter), Arg::Imm(-1)]);
        S390x::jump_if(self, LOW, done);
        self.pick(p, Arg::Mem(Mem { index: Some(Reg::Read(counter)), ..from_r1(0) }));
        self.isolate(p, 0);
        self.emit(Sllg, &[write(p.bits), read(p.bits), by_register(counter)]);
        self.emit(Ogr, &[write(p.result), read(p.bits)]);
        S390x::jump_if(self, ALWAYS, again);
        self.bind(done);
    }

    fn branch_on_count(&mut self, p: Permute, count: VReg) {
        let (again, done, counter) = (self.label(), self.label(), self.temp(Type::I64));
        self.emit(La, &[R1, p.index(0)]);
        self.set(p.result, 0);
        self.emit(Ltgr, &[write(counter), read(count)]);
        S390x::jump_if(self, EQUAL, done);
        self.bind(again);
        self.pick(p, Arg::Mem(Mem { index: Some(Reg::Read(counter)), ..from_r1(-1) }));
        self.emit(Sllg, &[write(p.result), read(p.result), by(1)]);
        if self.has(Rosbg) {
            self.rotate_and_select(Rosbg, p.result, p.bits, bit_at(0, false));
        } else {
            self.isolate(p, 0);
            self.emit(Ogr, &[write(p.result), read(p.bits)]);
        }
        self.emit(Brctg, &[write(counter), to(again)]);
        self.bind(done);
    }

    /// The operand that names an element of a vector. OMR passes it in a register.
    fn element(&mut self, number: u32) -> Arg {
        if self.options.permute.is_tuned() {
            return by(number);
        }
        self.emit(Lgfi, &[R1, Arg::Imm(number.into())]);
        Arg::Mem(from_r1(0))
    }

    /// One `vbperm` for each 16 indices. `tables` are for turning today's order into the one that it wants.
    fn vector_bit_permute(&mut self, p: Permute, count: u32, tables: Option<Arg>) {
        let is_tuned = self.options.permute.is_tuned();
        if is_tuned {
            self.emit(Vlvgp, &[VALUE, read(p.value), read(p.value)]);
        } else {
            let first = self.element(0);
            self.emit(Vlvg, &[VALUE, read(p.value), first, DOUBLEWORD]);
        }
        if let Some(tables) = tables {
            self.emit(Lay, &[R1, tables]);
            self.emit(Vl, &[REVERSAL, Arg::Mem(from_r1(0))]);
        }
        if tables.is_some() && !is_tuned {
            self.emit(Vl, &[SIXTY_THREES, Arg::Mem(from_r1(16))]);
        } else {
            self.emit(Vrepi, &[SIXTY_THREES, Arg::Imm(63), BYTE]);
        }
        for start in (0..count).step_by(16) {
            let length = (count - start).min(16);
            self.load_selectors(p, start, length, tables.is_some());
            self.emit(Vbperm, &[SELECTORS, VALUE, SELECTORS]);
            let (halfword, picked) =
                (self.element(RESULT_HALFWORD), if start == 0 { p.result } else { p.bits });
            self.emit(Vlgv, &[write(picked), SELECTORS, halfword, HALFWORD]);
            match (start, tables) {
                (0, _) if length == 16 => {}
                (0, Some(_)) => self.emit(Nill, &[write(p.result), Arg::Imm((1 << length) - 1)]),
                (0, None) => self.emit(Srlg, &[write(p.result), read(p.result), by(16 - length)]),
                (_, Some(_)) => {
                    let selection = Selection { rotation: start, bits: start..start + length, clears: false };
                    self.rotate_and_select(Risbg, p.result, picked, selection);
                }
                (_, None) => {
                    self.emit(Sllg, &[write(p.result), read(p.result), by(length)]);
                    let selection = Selection { rotation: 48 + length, bits: 0..length, clears: false };
                    self.rotate_and_select(Risbg, p.result, picked, selection);
                }
            }
        }
    }

    /// Loads no more than `length` indices, and leaves each below 64 and counted from the left.
    fn load_selectors(&mut self, p: Permute, start: u32, length: u32, converts: bool) {
        if length == 16 {
            self.emit(Vl, &[SELECTORS, p.index(start)]);
        } else {
            self.emit(La, &[R1, p.index(start)]);
            self.emit(Lghi, &[R0, Arg::Imm((length - 1).into())]);
            self.emit(Vll, &[SELECTORS, R0, Arg::Mem(from_r1(0))]);
        }
        if converts {
            self.emit(Vperm, &[SELECTORS, SELECTORS, SELECTORS, REVERSAL]);
        }
        self.emit(if converts { Vnc } else { Vn }, &[SELECTORS, SIXTY_THREES, SELECTORS]);
    }
}
