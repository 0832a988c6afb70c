//! One s390x instruction as bytes, as numbers and as text.

use std::fmt::Write;

use super::Opcode;

/// Where an operand lies in an instruction: its first bit, counted from the left, and then its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A general register.
    Gpr(u8),
    /// A floating-point register.
    Fpr(u8),
    /// A vector register. Its fifth bit lies apart from the other four.
    Vector(u8),
    /// A mask or an unsigned number.
    Unsigned(u8, u8),
    /// A signed number.
    Signed(u8, u8),
    /// A distance from the start of the instruction, stored in halfwords and given in bytes.
    Relative(u8, u8),
    /// The instruction's [`Address`].
    Storage {
        /// Whether it has an index register.
        indexed: bool,
        /// Whether the displacement has 20 signed bits instead of 12 unsigned ones.
        long: bool,
    },
}

/// A storage operand, or a shift count. Register 0 stands for no register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// The base register.
    pub base: u8,
    /// The index register.
    pub index: u8,
    /// What is added to them.
    pub displacement: i32,
}

/// An instruction with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it does.
    pub opcode: Opcode,
    /// A number for each of the opcode's fields. That of a [`Field::Storage`] is 0.
    pub operands: [i64; 5],
    /// The value of its [`Field::Storage`], if it has one.
    pub address: Address,
}

/// The 48 bits of the longest instruction. Shorter ones lie at the left.
#[derive(Clone, Copy)]
struct Bits(u64);

impl Bits {
    fn unsigned(self, first: u8, width: u8) -> i64 {
        ((self.0 << (16 + first)) >> (64 - width)) as i64
    }

    fn signed(self, first: u8, width: u8) -> i64 {
        (self.0 << (16 + first)) as i64 >> (64 - width)
    }

    fn put(&mut self, first: u8, width: u8, value: i64) {
        self.0 |= (value as u64 & ((1 << width) - 1)) << (48 - first - width);
    }
}

/// Where the fifth bit lies of the vector register whose other four start at `first`.
fn fifth_bit(first: u8) -> u8 {
    if first == 32 { 39 } else { 34 + first / 4 }
}

impl Opcode {
    /// The length of the instruction in bytes.
    pub fn length(self) -> usize {
        match self.description().template {
            ..=0xFFFF => 2,
            0x1_0000..=0xFFFF_FFFF => 4,
            _ => 6,
        }
    }

    fn template(self) -> Bits {
        Bits(self.description().template << (48 - 8 * self.length()))
    }
}

impl Instruction {
    /// Appends the instruction's bytes. Each operand must fit its field.
    pub fn encode(&self, out: &mut Vec<u8>) {
        let bits = self.bits();
        debug_assert_eq!(Self::read(self.opcode, bits), *self, "an operand does not fit its field");
        out.extend(&bits.0.to_be_bytes()[2..2 + self.opcode.length()]);
    }

    /// The instruction that `bytes` start with, if the table has it.
    pub fn decode(bytes: &[u8]) -> Option<Instruction> {
        let length = [2, 4, 4, 6][usize::from(bytes.first()? >> 6)];
        let mut padded = [0; 8];
        padded[2..2 + length].copy_from_slice(bytes.get(..length)?);
        let bits = Bits(u64::from_be_bytes(padded));
        (Opcode::ALL.iter())
            .filter(|opcode| opcode.template().0 >> 40 == bits.0 >> 40 && opcode.template().0 & !bits.0 == 0)
            .map(|&opcode| Self::read(opcode, bits))
            .find(|instruction| instruction.bits().0 == bits.0)
    }

    fn bits(&self) -> Bits {
        let mut bits = self.opcode.template();
        for (&field, value) in self.opcode.description().fields.iter().zip(self.operands) {
            match field {
                Field::Gpr(first) | Field::Fpr(first) => bits.put(first, 4, value),
                Field::Vector(first) => {
                    bits.put(first, 4, value);
                    bits.put(fifth_bit(first), 1, value >> 4);
                }
                Field::Unsigned(first, width) | Field::Signed(first, width) => bits.put(first, width, value),
                Field::Relative(first, width) => bits.put(first, width, value / 2),
                Field::Storage { indexed, long } => {
                    bits.put(12, 4, if indexed { self.address.index.into() } else { 0 });
                    bits.put(16, 4, self.address.base.into());
                    bits.put(20, 12, self.address.displacement.into());
                    bits.put(32, 8, if long { (self.address.displacement >> 12).into() } else { 0 });
                }
            }
        }
        bits
    }

    fn read(opcode: Opcode, bits: Bits) -> Instruction {
        let mut instruction = Instruction { opcode, operands: [0; 5], address: Address::default() };
        for (&field, operand) in opcode.description().fields.iter().zip(&mut instruction.operands) {
            *operand = match field {
                Field::Gpr(first) | Field::Fpr(first) => bits.unsigned(first, 4),
                Field::Vector(first) => bits.unsigned(first, 4) | bits.unsigned(fifth_bit(first), 1) << 4,
                Field::Unsigned(first, width) => bits.unsigned(first, width),
                Field::Signed(first, width) => bits.signed(first, width),
                Field::Relative(first, width) => bits.signed(first, width) * 2,
                Field::Storage { indexed, long } => {
                    let high = if long { bits.signed(32, 8) << 12 } else { 0 };
                    instruction.address = Address {
                        base: bits.unsigned(16, 4) as u8,
                        index: if indexed { bits.unsigned(12, 4) as u8 } else { 0 },
                        displacement: (high | bits.unsigned(20, 12)) as i32,
                    };
                    0
                }
            };
        }
        instruction
    }

    /// The instruction in the GNU assembler's syntax. `target` names the place at a distance from it.
    pub fn text(&self, target: impl Fn(i64) -> String) -> String {
        let description = self.opcode.description();
        let mut text = description.name.to_string();
        for (position, (&field, value)) in description.fields.iter().zip(self.operands).enumerate() {
            text.push(if position == 0 { ' ' } else { ',' });
            let Address { base, index, displacement } = self.address;
            let _ = match field {
                Field::Gpr(_) => write!(text, "%r{value}"),
                Field::Fpr(_) => write!(text, "%f{value}"),
                Field::Vector(_) => write!(text, "%v{value}"),
                Field::Unsigned(..) | Field::Signed(..) => write!(text, "{value}"),
                Field::Relative(..) => write!(text, "{}", target(value)),
                Field::Storage { .. } if index != 0 => write!(text, "{displacement}(%r{index},%r{base})"),
                Field::Storage { .. } if base != 0 => write!(text, "{displacement}(%r{base})"),
                Field::Storage { .. } => write!(text, "{displacement}"),
            };
        }
        text
    }
}
