//! The vector instructions that bitPermute uses. A vector's left half lies in the first of two registers.

use inlab_emit::s390x::Opcode;

use super::Z;
use crate::cpu::Class;
use crate::op::{Kind, Op, Place, Reg, Registers, Source, TEMP, TEMP_VECTOR, ZERO};

fn read(values: &Registers, vector: Reg) -> u128 {
    u128::from(values.get(vector)) << 64 | u128::from(values.get(vector + 1))
}

/// The bits of an element of this size code, and the mask of the rightmost one.
fn element(size: i64) -> (u64, u128) {
    let bits = 8 << size.clamp(0, 4);
    (bits, u128::MAX >> (128 - bits))
}

/// How far the element that `index` names lies from the right.
fn position(values: &Registers, index: Source, bits: u64) -> u64 {
    let index = values.get(index.reg).wrapping_add(index.constant) % (128 / bits);
    128 - bits * (index + 1)
}

impl Z<'_, '_> {
    pub(super) fn vector(&mut self) -> bool {
        use Opcode::*;
        let (a, b, index) = (self.v(1), self.v(2), self.count());
        let (bits, mask) = element(self.i.operands[if self.i.opcode == Vrepi { 2 } else { 3 }]);
        let each_element = move |element: &dyn Fn(u64) -> u128| -> u128 {
            (0..128).step_by(bits as usize).map(|at| (element(at) & mask) << at).sum()
        };
        match self.i.opcode {
            Vl => {
                self.b.push_timed(0.0, Op::copy(Place::whole(TEMP), Source::constant(0xFFFF)));
                self.load_bytes();
            }
            Vll => {
                let last = self.r(1);
                let wanted = self.b.custom(Place::whole(TEMP), last, ZERO, move |values| {
                    (2 << (values.get(last) as u32).min(15)) - 1
                });
                self.b.push_timed(0.0, wanted);
                self.load_bytes();
            }
            Vlvg => {
                let (old, from) = (self.v(0), self.r(1));
                self.set(Class::ToVector, [old, from, index.reg], move |values| {
                    let at = position(values, index, bits);
                    read(values, old) & !(mask << at) | (u128::from(values.get(from)) & mask) << at
                });
            }
            Vlvgp => {
                let (left, right) = (self.r(1), self.r(2));
                self.set(Class::Vector, [left, right, ZERO], move |values| {
                    u128::from(values.get(left)) << 64 | u128::from(values.get(right))
                });
            }
            Vlgv => {
                let op = self.b.custom(Place::whole(self.r(0)), a, index.reg, move |values| {
                    (read(values, a) >> position(values, index, bits) & mask) as u64
                });
                self.b.push(Class::FromVector, op);
            }
            Vrepi => {
                let value = self.i.operands[1] as u128;
                self.set(Class::Vector, [ZERO; 3], move |_| each_element(&|_| value));
            }
            Vs => {
                self.combine(Class::Vector, move |a, b| each_element(&|at| (a >> at).wrapping_sub(b >> at)))
            }
            Vn => self.combine(Class::Vector, |a, b| a & b),
            Vnc => self.combine(Class::Vector, |a, b| a & !b),
            Vperm => {
                let indices = self.v(3);
                self.set(Class::Vector, [a, b, indices], move |values| {
                    let halves = [a, b].map(|half| read(values, half).to_be_bytes());
                    let pick = |index: u8| halves.as_flattened()[usize::from(index % 32)];
                    u128::from_be_bytes(read(values, indices).to_be_bytes().map(pick))
                });
            }
            // Bits are numbered from the left, and the sixteen results fill halfword 3.
            Vbperm => self.combine(Class::BitShuffle, |source, indices| {
                let bit = |index: u8| source.unbounded_shl(index.into()) >> 127;
                indices.to_be_bytes().into_iter().fold(0, |bits, index| bits << 1 | bit(index)) << 64
            }),
            _ => return false,
        }
        true
    }

    /// An operation that waits for three registers and sets the first operand.
    fn setter(&mut self, [a, b, c]: [Reg; 3], value: impl Fn(&Registers) -> u128 + Send + 'static) -> Op {
        let to = self.v(0);
        self.b.custom(Place { reg: to, mask: u64::MAX, rest: c }, a, b, move |values| {
            let value = value(values);
            values.set(to + 1, value as u64);
            (value >> 64) as u64
        })
    }

    fn set(&mut self, class: Class, operands: [Reg; 3], value: impl Fn(&Registers) -> u128 + Send + 'static) {
        let op = self.setter(operands, value);
        self.b.push(class, op);
    }

    fn combine(&mut self, class: Class, function: impl Fn(u128, u128) -> u128 + Send + 'static) {
        let (a, b) = (self.v(1), self.v(2));
        self.set(class, [a, b, ZERO], move |values| function(read(values, a), read(values, b)));
    }

    /// Loads the bytes that the bits of `TEMP` pick.
    fn load_bytes(&mut self) {
        self.load(
            Class::LoadFloat,
            Kind::LoadVector { scale: 0 },
            Place { reg: TEMP_VECTOR, mask: u64::MAX, rest: TEMP },
        );
        let reverse = self.setter([TEMP_VECTOR, ZERO, ZERO], |values| {
            read(values, TEMP_VECTOR).swap_bytes().rotate_left(64)
        });
        self.b.push_timed(0.0, reverse);
    }
}
