//! The AVX-512 instructions that bitPermute uses.

use iced_x86::{Mnemonic, Register};

use super::{X86, number};
use crate::cpu::Class;
use crate::op::{Kind, Op, Place, Reg, Source, TEMP, TEMP_VECTOR, ZERO};

impl X86<'_, '_> {
    pub(super) fn vector(&mut self) -> bool {
        match self.i.mnemonic() {
            Mnemonic::Kmovq if self.is_register(0) && self.is_register(1) => {
                let class = if self.i.op0_register().is_gpr() { Class::FromVector } else { Class::Vector };
                self.b.push(class, Op::copy(Place::whole(self.reg(0)), self.reg(1)));
            }
            Mnemonic::Vpbroadcastq
                if self.i.op1_register().is_gpr() && self.i.op_mask() == Register::None =>
            {
                let (to, from, lanes) = (self.reg(0), self.reg(1), self.bytes(0) as u8 / 8);
                let op = self.b.custom(Place::whole(to), from, ZERO, move |values| {
                    let value = values.get(from);
                    (0..8).for_each(|lane| values.set(to + lane, if lane < lanes { value } else { 0 }));
                    value
                });
                self.b.push(Class::ToVector, op);
            }
            Mnemonic::Vmovdqu8
                if self.is_memory(1) && (self.i.zeroing_masking() || self.i.op_mask() == Register::None) =>
            {
                let wanted = self.wanted_bytes(self.bytes(0));
                let op = self.load_vector(self.reg(0), wanted);
                self.b.push(Class::LoadFloat, op);
            }
            Mnemonic::Vpshufbitqmb => self.shuffle_bits(),
            _ => return false,
        }
        true
    }

    /// A register with a bit for each of a vector's `bytes` that the instruction's mask lets through.
    fn wanted_bytes(&mut self, bytes: usize) -> Reg {
        let mask = match self.i.op_mask() {
            Register::None => Source::constant(u64::MAX),
            register => number(register).into(),
        };
        self.b.push_timed(0.0, Op::copy(Place::cleared(TEMP, u64::MAX >> (64 - bytes)), mask));
        TEMP
    }

    fn load_vector(&self, to: Reg, wanted: Reg) -> Op {
        let address = self.address();
        let place = Place { reg: to, mask: u64::MAX, rest: wanted };
        Op::new(Kind::LoadVector { scale: address.scale }, place, address.base, address.index)
    }

    /// Each byte of the indices picks a bit from the 64-bit lane that it lies in.
    fn shuffle_bits(&mut self) {
        let (source, wanted) = (self.reg(1), self.wanted_bytes(self.bytes(1)));
        let indices = if self.is_memory(2) { TEMP_VECTOR } else { self.reg(2) };
        if self.is_memory(2) {
            let latency = self.b.charge_units(Class::LoadFloat);
            self.b.push_timed(latency, self.load_vector(TEMP_VECTOR, wanted));
        }
        let to = Place { reg: self.reg(0), mask: u64::MAX, rest: wanted };
        let op = self.b.custom(to, source, indices, move |values| {
            let bit = |byte: u8| {
                let index = values.get(indices + byte / 8) >> (byte % 8 * 8) & 63;
                (values.get(source + byte / 8) >> index & 1) << byte
            };
            (0..64).map(bit).sum::<u64>() & values.get(wanted)
        });
        self.b.push(Class::BitShuffle, op);
    }
}
