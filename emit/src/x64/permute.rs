//! The x86-64 sequences for `bitpermute`. docs/bitpermute.md sets them side by side.

use iced_x86::Code::*;
use inlab_guest_ir::ir::{Permutation, Type, Value};
use inlab_guest_ir::params::PermuteSequences;
use regalloc2::{Operand, PReg, RegClass, VReg};

use super::encode::Op;
use super::integers::{OR, SUB, TEST, XOR};
use super::operands::Condition;
use super::{RCX, Selector, X64};
use crate::native::abi::MEMORY;
use crate::native::backend::{Backend, Sink, Transfer};
use crate::native::code::{Arg, Mem, Reg, fpr, read, real, to, write};
use crate::native::permute::{Form, choose};

/// The registers of one sequence.
#[derive(Clone, Copy)]
struct Permute {
    ty: Type,
    result: VReg,
    value: VReg,
    address: VReg,
    /// Holds an index, and then the bit that it names.
    bit: VReg,
}

impl Permute {
    fn index(self, counter: Option<Reg>, offset: i32) -> Arg {
        Arg::Mem(Mem { index: counter, ..Mem::at(Reg::Read(self.address), MEMORY as i32 + offset) })
    }
}

impl Selector<'_> {
    pub(super) fn bit_permute(&mut self, variant: Permutation, result: VReg, args: &[Value]) {
        let (ty, value, address) = (self.function.ty(args[0]), self.reg(args[0]), self.reg(args[1]));
        let p = Permute { ty, result, value, address, bit: self.temp(ty) };
        let form = choose(self.options, variant, self.matcher.small(args[2]));
        let count = (form == Form::Loop).then(|| self.reg(args[2]));
        let is_tuned = self.options.permute.is_tuned();
        self.sequence(|s| match (form, count) {
            (Form::Vector(count), _) => s.bit_shuffle(p, count),
            (Form::Unrolled(count), _) if is_tuned => s.add_with_carry(p, count),
            (Form::Unrolled(count), _) => s.omr_unrolled(p, count),
            (_, Some(count)) if is_tuned => s.add_with_carry_loop(p, count),
            (_, Some(count)) => s.omr_loop(p, count),
            (_, None) => unreachable!("the portable form has been legalised away"),
        });
    }

    fn clear(&mut self, register: VReg) {
        XOR.emit(self, Type::I32, write(register), write(register));
    }

    /// Puts the bit that `index` names in the carry flag.
    fn test_bit(&mut self, p: Permute, index: Arg, byte_wide: bool) {
        let load = if byte_wide { Op::new(Mov_r8_rm8, 1) } else { Op::new(Movzx_r32_rm8, 4) };
        self.emit(load, &[write(p.bit), index]);
        self.emit(Op::typed([Bt_rm32_r32, Bt_rm64_r64], p.ty), &[read(p.value), read(p.bit)]);
    }

    /// Shifts the result left by one, and the named bit in.
    fn append_bit(&mut self, p: Permute, index: Arg) {
        self.test_bit(p, index, false);
        self.emit(Op::typed([Adc_r32_rm32, Adc_r64_rm64], p.ty), &[write(p.result); 2]);
    }

    fn add_with_carry(&mut self, p: Permute, count: u32) {
        self.clear(p.result);
        (0..count as i32).rev().for_each(|place| self.append_bit(p, p.index(None, place)));
    }

    fn add_with_carry_loop(&mut self, p: Permute, count: VReg) {
        let (again, done, counter) = (self.label(), self.label(), self.temp(Type::I64));
        self.clear(p.result);
        X64::copy(self, RegClass::Int, write(counter), read(count));
        TEST.emit(self, Type::I32, read(count), read(count));
        X64::jump_if(self, Condition::EQUAL, done);
        self.bind(again);
        self.append_bit(p, p.index(Some(Reg::Read(counter)), -1));
        SUB.emit(self, Type::I32, write(counter), Arg::Imm(1));
        X64::jump_if(self, Condition::NOT_EQUAL, again);
        self.bind(done);
    }

    fn writes_bytes(&self) -> bool {
        self.options.permute.sequences == PermuteSequences::Omr
    }

    fn omr_unrolled(&mut self, p: Permute, count: u32) {
        let byte_wide = self.writes_bytes();
        self.clear(p.result);
        for place in 0..count as i32 {
            if byte_wide && place >= 8 {
                self.clear(p.bit);
            }
            self.test_bit(p, p.index(None, place), byte_wide);
            self.emit(Condition::BELOW.set(), &[write(p.bit)]);
            if place > 0 {
                self.emit(
                    Op::typed([Shl_rm32_imm8, Shl_rm64_imm8], p.ty),
                    &[write(p.bit), Arg::Imm(place.into())],
                );
            }
            if byte_wide && place < 8 {
                self.emit(Op::new(Or_r8_rm8, 1), &[write(p.result), read(p.bit)]);
            } else {
                OR.emit(self, p.ty, write(p.result), read(p.bit));
            }
        }
    }

    fn omr_loop(&mut self, p: Permute, count: VReg) {
        let (again, done, counter, byte_wide) =
            (self.label(), self.label(), self.temp(Type::I64), self.writes_bytes());
        self.constrain(Operand::reg_fixed_def_at_start(counter, RCX));
        self.clear(p.result);
        self.emit(Op::new(Mov_r32_rm32, 4), &[real(RCX), read(count)]);
        self.bind(again);
        self.emit(Op::new(Jrcxz_rel8_64, 8), &[to(done)]);
        SUB.emit(self, Type::I64, real(RCX), Arg::Imm(1));
        if byte_wide {
            self.clear(p.bit);
        }
        self.test_bit(p, p.index(Some(Reg::Real(RCX)), 0), byte_wide);
        self.emit(Condition::BELOW.set(), &[write(p.bit)]);
        self.emit(Op::typed([Shl_rm32_CL, Shl_rm64_CL], p.ty).reading(1), &[write(p.bit), real(RCX)]);
        OR.emit(self, p.ty, write(p.result), read(p.bit));
        X64::transfer(self, Transfer::Jump(to(again)));
        self.bind(done);
    }

    /// Registers 16 and up are free, and using them does not slow down older instructions.
    fn bit_shuffle(&mut self, p: Permute, count: u32) {
        let (value, indices) = (real(fpr(16)), real(fpr(17)));
        let [bits, lanes] = [1, 2].map(|number| real(PReg::new(number, RegClass::Vector)));
        let size = count.next_power_of_two().max(16) as u8;
        let [broadcast, load, shuffle] = match size {
            16 => [
                EVEX_Vpbroadcastq_xmm_k1z_r64,
                EVEX_Vmovdqu8_xmm_k1z_xmmm128,
                EVEX_Vpshufbitqmb_kr_k1_xmm_xmmm128,
            ],
            32 => [
                EVEX_Vpbroadcastq_ymm_k1z_r64,
                EVEX_Vmovdqu8_ymm_k1z_ymmm256,
                EVEX_Vpshufbitqmb_kr_k1_ymm_ymmm256,
            ],
            _ => [
                EVEX_Vpbroadcastq_zmm_k1z_r64,
                EVEX_Vmovdqu8_zmm_k1z_zmmm512,
                EVEX_Vpshufbitqmb_kr_k1_zmm_zmmm512,
            ],
        };
        self.emit(Op::new(broadcast, size).reading(8), &[value, read(p.value)]);
        if count == size.into() {
            self.emit(Op::new(shuffle, size), &[bits, value, p.index(None, 0)]);
        } else {
            // The mask keeps the load within the array, and clears the result's other bits.
            self.set(p.bit, (1 << count) - 1);
            self.emit(Op::new(VEX_Kmovq_kr_r64, 8), &[lanes, read(p.bit)]);
            self.emit(Op { mask: 2, ..Op::new(load, size) }, &[indices, p.index(None, 0)]);
            self.emit(Op { mask: 2, ..Op::new(shuffle, size) }, &[bits, value, indices]);
        }
        self.emit(Op::new(VEX_Kmovq_r64_kr, 8), &[write(p.result), bits]);
    }
}
