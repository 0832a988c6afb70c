//! Decodes s390x. This file has the operands, the condition code, storage and the control flow.
//!
//! A 32-bit instruction leaves the upper half of its register alone. The halves are renamed apart, so it does
//! not wait for that half.

mod float;
mod integer;
mod vector;

use inlab_emit::s390x::{Instruction, Level, Opcode};

use super::builder::Builder;
use crate::cpu::Class;
use crate::op::{Condition, FLAGS, Kind, Op, Place, Reg, Source, TEMP, VECTORS, ZERO, order, outcome};

/// The register that holds the return address.
const LINK: Reg = 14;
/// The mask of a branch that is always taken.
const ALWAYS: i64 = 15;
const LOW_HALF: u64 = 0xFFFF_FFFF;

/// Adds the instruction that `bytes` start with to the trace.
pub(super) fn decode(builder: &mut Builder, bytes: &[u8], level: Level) -> Result<(), String> {
    let instruction = Instruction::decode(bytes).ok_or("bytes that are no known s390x instruction")?;
    let text = || instruction.text(|distance| format!(".{distance:+}"));
    if instruction.opcode.description().level > level {
        return Err(format!("`{}`, which {level:?} lacks,", text()));
    }
    builder.begin(instruction.opcode.length());
    let mut z = Z { b: builder, i: instruction };
    let known = z.control() || z.storage() || z.integer() || z.float() || z.vector();
    if known { Ok(()) } else { Err(format!("`{}`", text())) }
}

/// One instruction on its way into a trace. Each method that tries a group of instructions says whether it
/// was one of them.
struct Z<'a, 'cpu> {
    b: &'a mut Builder<'cpu>,
    i: Instruction,
}

/// What the condition code makes of an [`outcome`], for each family of instructions.
mod code {
    use super::outcome::{CARRY, NEGATIVE, OVERFLOW, UNORDERED, ZERO};

    fn ordered(outcome: u8, less: bool) -> u8 {
        if outcome & ZERO != 0 { 0 } else { 2 - u8::from(less) }
    }

    pub fn arithmetic(outcome: u8) -> u8 {
        if outcome & OVERFLOW != 0 { 3 } else { ordered(outcome, outcome & NEGATIVE != 0) }
    }

    pub fn signed(outcome: u8) -> u8 {
        ordered(outcome, (outcome & NEGATIVE != 0) != (outcome & OVERFLOW != 0))
    }

    pub fn unsigned(outcome: u8) -> u8 {
        ordered(outcome, outcome & CARRY != 0)
    }

    pub fn float(outcome: u8) -> u8 {
        if outcome == UNORDERED { 3 } else { unsigned(outcome) }
    }

    pub fn bitwise(outcome: u8) -> u8 {
        u8::from(outcome & ZERO == 0)
    }
}

/// The machine's own byte order, and the other one.
const BIG: bool = true;
const REVERSED: bool = false;

fn load(bytes: u8, big_endian: bool) -> Kind {
    Kind::Load { bytes, signed: false, big_endian, scale: 0 }
}

fn load_signed(bytes: u8) -> Kind {
    Kind::Load { bytes, signed: true, big_endian: BIG, scale: 0 }
}

fn store(bytes: u8, big_endian: bool) -> Kind {
    Kind::Store { bytes, big_endian, scale: 0 }
}

/// The condition codes that a mask picks. Its leftmost bit stands for code 0.
fn condition(mask: i64) -> Condition {
    ((mask as u8).reverse_bits() >> 4).into()
}

/// The same for a comparison and branch in one, whose codes 0, 1 and 2 mean equal, less and greater.
fn orders(mask: i64) -> Condition {
    let bits = [(8, order::EQUAL), (4, order::LESS), (2, order::GREATER)];
    bits.iter().filter(|bit| mask & bit.0 != 0).map(|bit| bit.1).sum()
}

impl Z<'_, '_> {
    /// An operand that is a general register.
    fn r(&self, operand: usize) -> Reg {
        self.i.operands[operand] as Reg
    }

    /// An operand that is a vector register, or the floating-point register that is its left half.
    fn v(&self, operand: usize) -> Reg {
        VECTORS + 2 * (self.i.operands[operand] as Reg % 32)
    }

    fn constant(&self, operand: usize) -> Source {
        Source::constant(self.i.operands[operand] as u64)
    }

    /// The address that a relative operand names.
    fn relative(&self, operand: usize) -> u64 {
        self.b.address().wrapping_add_signed(self.i.operands[operand])
    }

    /// The base of the storage operand, and its index plus its displacement.
    fn address(&self) -> (Reg, Source) {
        let address = self.i.address;
        let reg = |number| if number == 0 { ZERO } else { number };
        (
            reg(address.base),
            Source { reg: reg(address.index), constant: i64::from(address.displacement) as u64 },
        )
    }

    /// The value of a storage operand without an index, which serves as a count.
    fn count(&self) -> Source {
        let (reg, index) = self.address();
        Source { reg, constant: index.constant }
    }

    fn control(&mut self) -> bool {
        use Opcode::*;
        let mask = self.i.operands[0];
        match self.i.opcode {
            Svc => self.b.exit(Class::Branch, Op::control(Kind::System, ZERO, ZERO), 0),
            Bcr | Brc | Brcl if mask == 0 || self.i.opcode == Bcr && self.r(1) == 0 => {
                _ = self.b.charge(Class::Nothing)
            }
            Bcr if mask == ALWAYS => {
                let kind = if self.r(1) == LINK { Kind::Return } else { Kind::JumpIndirect };
                self.b.exit(Class::CompareBranch, Op::control(kind, self.r(1), ZERO), 0);
            }
            Brc | Brcl => {
                let op = match mask {
                    ALWAYS => Op::control(Kind::Jump, ZERO, ZERO),
                    _ => Op::control(Kind::BranchOnFlags(condition(mask)), FLAGS, ZERO),
                };
                self.b.exit(Class::Branch, op, self.relative(1));
            }
            Brasl => {
                self.link();
                self.b.call(self.relative(1), None);
            }
            Basr if self.r(1) != 0 => {
                self.b.push_timed(0.0, Op::copy(Place::whole(TEMP), self.r(1)));
                self.link();
                self.b.call(0, Some(TEMP));
            }
            Brctg => {
                let counter = self.r(0);
                let latency = self.b.cpu.cost(Class::CountBranch).latency;
                self.b.push_timed(
                    latency,
                    Op::copy(Place::whole(counter), Source { reg: counter, constant: u64::MAX }),
                );
                let kind = Kind::BranchUnsigned { spare: 0, condition: order::GREATER };
                self.b.exit(Class::CountBranch, Op::control(kind, counter, ZERO), self.relative(1));
            }
            Crj | Cgrj | Clrj | Clgrj => self.compare_and_branch(self.r(1).into()),
            Cij | Cgij | Clij | Clgij => self.compare_and_branch(self.constant(1)),
            _ => return false,
        }
        true
    }

    fn link(&mut self) {
        self.b.push(Class::Alu, Op::copy(Place::whole(self.r(0)), Source::constant(self.b.next_address())));
    }

    fn compare_and_branch(&mut self, other: Source) {
        use Opcode::*;
        let spare = if matches!(self.i.opcode, Crj | Clrj | Cij | Clij) { 32 } else { 0 };
        let condition = orders(self.i.operands[2]);
        let kind = match self.i.opcode {
            Crj | Cgrj | Cij | Cgij => Kind::BranchSigned { spare, condition },
            _ => Kind::BranchUnsigned { spare, condition },
        };
        self.b.exit(Class::CompareBranch, Op::control(kind, self.r(0), other), self.relative(3));
    }

    fn storage(&mut self) -> bool {
        use Opcode::*;
        let r = self.r(0);
        let whole = Place::whole(r);
        match self.i.opcode {
            Lg => self.load(Class::Load, load(8, BIG), whole),
            Lgf => self.load(Class::LoadConverted, load_signed(4), whole),
            Lgb => self.load(Class::LoadConverted, load_signed(1), whole),
            Llgc => self.load(Class::Load, load(1, BIG), whole),
            Lrvh => self.load(Class::LoadConverted, load(2, REVERSED), Place::part(r, 0xFFFF)),
            Lrv => self.load(Class::LoadConverted, load(4, REVERSED), Place::part(r, LOW_HALF)),
            Lrvg => self.load(Class::LoadConverted, load(8, REVERSED), whole),
            Ld | Ldy => self.load(Class::LoadFloat, load(8, BIG), Place::whole(self.v(0))),
            Stg => self.store(Class::Store, store(8, BIG), r),
            Stcy => self.store(Class::StoreNarrow, store(1, BIG), r),
            Strvh => self.store(Class::StoreNarrow, store(2, REVERSED), r),
            Strv => self.store(Class::Store, store(4, REVERSED), r),
            Strvg => self.store(Class::Store, store(8, REVERSED), r),
            Std | Stdy => self.store(Class::StoreFloat, store(8, BIG), self.v(0)),
            Lmg | Stmg => self.multiple(),
            _ => return false,
        }
        true
    }

    fn load(&mut self, class: Class, kind: Kind, to: Place) {
        let (base, index) = self.address();
        self.b.push(class, Op::new(kind, to, base, index));
    }

    fn store(&mut self, class: Class, kind: Kind, value: Reg) {
        let (base, index) = self.address();
        self.b.push(class, Op::store(kind, base, index, value.into()));
    }

    /// Loads or stores a range of registers, two to an access.
    fn multiple(&mut self) {
        let (base, index) = self.address();
        let class = if self.i.opcode == Opcode::Lmg { Class::Load } else { Class::Store };
        let count = self.r(1).wrapping_sub(self.r(0)) % 16 + 1;
        let latency = self.b.charge(Class::Multiple) + self.b.cpu.cost(class).latency;
        for _ in 0..count.div_ceil(2) {
            self.b.charge_units(class);
        }
        // The base may be among the registers, so it goes last.
        let mut words: Vec<(Reg, u64)> =
            (0..count).map(|word| ((self.r(0) + word) % 16, word.into())).collect();
        words.sort_by_key(|&(reg, _)| reg == base);
        for (reg, word) in words {
            let offset = Source::constant(index.constant.wrapping_add(8 * word));
            let op = match class {
                Class::Load => Op::new(load(8, BIG), Place::whole(reg), base, offset),
                _ => Op::store(store(8, BIG), base, offset, reg.into()),
            };
            self.b.push_timed(latency, op);
        }
    }
}
