//! Decodes x86-64. This file has the operands and the control flow.

mod float;
mod integer;
mod vector;

use iced_x86::{ConditionCode, Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::builder::Builder;
use crate::cpu::Class;
use crate::op::{
    Condition, FLAGS, Kind, MASKS, Op, Place, Reg, Source, TEMP, TEMP_VECTOR, VECTORS, ZERO, order, outcome,
};

const RAX: Reg = 0;
const RCX: Reg = 1;
const RDX: Reg = 2;
pub(super) const RSP: Reg = 4;

/// How many vector registers there is room for.
const VECTOR_COUNT: usize = 24;

/// Adds the instruction that `bytes` start with to the trace.
pub(super) fn decode(builder: &mut Builder, bytes: &[u8], has_bit_shuffle: bool) -> Result<(), String> {
    let instruction = Decoder::with_ip(64, bytes, builder.next_address(), DecoderOptions::NONE).decode();
    if instruction.is_invalid() {
        return Err("bytes that are no x86-64 instruction".into());
    }
    builder.begin(instruction.len());
    let mut x86 = X86 { b: builder, i: instruction };
    let known = x86.has_plain_operands()
        && (x86.stack() || {
            x86.b.catch_up();
            x86.control() || x86.integer() || x86.float() || has_bit_shuffle && x86.vector()
        });
    if known { Ok(()) } else { Err(format!("`{instruction}`")) }
}

/// One instruction on its way into a trace. Each method that tries a group of instructions says whether it
/// was one of them.
struct X86<'a, 'cpu> {
    b: &'a mut Builder<'cpu>,
    i: Instruction,
}

/// A memory operand: `base + (index.reg << scale) + index.constant`.
#[derive(Clone, Copy)]
struct Address {
    base: Reg,
    index: Source,
    scale: u8,
}

impl Address {
    fn stack(offset: i64) -> Address {
        Address { base: RSP, index: Source::constant(offset as u64), scale: 0 }
    }

    fn load(self, to: Place, bytes: usize, signed: bool) -> Op {
        let Address { base, index, scale } = self;
        let kind = Kind::Load { bytes: bytes as u8, signed, big_endian: false, scale };
        Op::new(kind, to, base, index)
    }

    fn store(self, value: Source, bytes: usize) -> Op {
        let Address { base, index, scale } = self;
        let kind = Kind::Store { bytes: bytes as u8, big_endian: false, scale };
        Op::store(kind, base, index, value)
    }
}

fn number(register: Register) -> Reg {
    match register {
        Register::None | Register::RIP => ZERO,
        _ if register.is_gpr() => register.full_register().number() as Reg,
        _ if register.is_k() => MASKS + register.number() as Reg,
        _ => VECTORS + 8 * register.number() as Reg,
    }
}

/// The mask of the low `bytes` bytes.
fn low(bytes: usize) -> u64 {
    u64::MAX >> spare(bytes)
}

/// How many bits lie above the low `bytes` bytes.
fn spare(bytes: usize) -> u8 {
    64 - 8 * bytes.clamp(1, 8) as u8
}

/// The flags on which `code` holds. They are kept as the [`outcome`] itself.
fn condition(code: ConditionCode) -> Condition {
    let holds = |flags: u8| {
        let unordered = flags & outcome::UNORDERED == outcome::UNORDERED;
        let [zero, carry, overflow] =
            [outcome::ZERO, outcome::CARRY, outcome::OVERFLOW].map(|bit| flags & bit != 0);
        let sign = flags & outcome::NEGATIVE != 0 && !unordered;
        match code {
            ConditionCode::None => true,
            ConditionCode::o => overflow,
            ConditionCode::no => !overflow,
            ConditionCode::b => carry,
            ConditionCode::ae => !carry,
            ConditionCode::e => zero,
            ConditionCode::ne => !zero,
            ConditionCode::be => carry || zero,
            ConditionCode::a => !carry && !zero,
            ConditionCode::s => sign,
            ConditionCode::ns => !sign,
            ConditionCode::p => unordered,
            ConditionCode::np => !unordered,
            ConditionCode::l => sign != overflow,
            ConditionCode::ge => sign == overflow,
            ConditionCode::le => zero || sign != overflow,
            ConditionCode::g => !zero && sign == overflow,
        }
    };
    (0..16).filter(|&flags| holds(flags)).map(|flags| 1 << flags).sum()
}

impl X86<'_, '_> {
    fn has_plain_operands(&self) -> bool {
        let plain = |register: Register| {
            let high_byte = (Register::AH..=Register::BH).contains(&register);
            let vector = register.is_vector_register() && register.number() < VECTOR_COUNT;
            register == Register::None || register.is_gpr() && !high_byte || register.is_k() || vector
        };
        let addresses =
            |register: Register| matches!(register, Register::None | Register::RIP) || register.is_gpr64();
        let wraps_anyway = self.i.mnemonic() == Mnemonic::Lea && self.bytes(0) == 4;
        (0..self.i.op_count()).all(|operand| plain(self.i.op_register(operand)))
            && (wraps_anyway || addresses(self.i.memory_base()) && addresses(self.i.memory_index()))
            && (!self.i.has_segment_prefix() || self.i.mnemonic() == Mnemonic::Nop)
    }

    fn is_memory(&self, operand: u32) -> bool {
        self.i.op_kind(operand) == OpKind::Memory
    }

    fn is_register(&self, operand: u32) -> bool {
        self.i.op_kind(operand) == OpKind::Register
    }

    fn reg(&self, operand: u32) -> Reg {
        number(self.i.op_register(operand))
    }

    /// The size of a register or memory operand.
    fn bytes(&self, operand: u32) -> usize {
        if self.is_memory(operand) { self.i.memory_size().size() } else { self.i.op_register(operand).size() }
    }

    fn address(&self) -> Address {
        let index = Source { reg: number(self.i.memory_index()), constant: self.i.memory_displacement64() };
        Address {
            base: number(self.i.memory_base()),
            index,
            scale: self.i.memory_index_scale().ilog2() as u8,
        }
    }

    /// The first operand, a general register. Writing 32 bits clears the others; writing fewer keeps them.
    fn place(&self) -> Place {
        let (reg, bytes) = (self.reg(0), self.bytes(0));
        if bytes < 4 { Place::part(reg, low(bytes)) } else { Place::cleared(reg, low(bytes)) }
    }

    /// An operand's value. One in memory is loaded by an operation of `class` in the instruction's own slot.
    fn source_by(&mut self, class: Class, operand: u32) -> Source {
        if self.is_memory(operand) {
            let latency = self.b.charge_units(class);
            let temp = if class == Class::LoadFloat { TEMP_VECTOR } else { TEMP };
            self.b.push_timed(latency, self.address().load(Place::whole(temp), self.bytes(operand), false));
            temp.into()
        } else if self.is_register(operand) {
            self.reg(operand).into()
        } else {
            Source::constant(self.i.immediate(operand))
        }
    }

    fn source(&mut self, operand: u32) -> Source {
        self.source_by(Class::Load, operand)
    }

    fn store(&mut self, value: Source) {
        let bytes = self.bytes(0);
        self.b.push(
            if bytes < 4 { Class::StoreNarrow } else { Class::Store },
            self.address().store(value, bytes),
        );
    }

    /// Instructions that move the stack pointer by themselves.
    fn stack(&mut self) -> bool {
        let operand_is_plain = self.is_register(0) && self.reg(0) != RSP;
        match self.i.mnemonic() {
            Mnemonic::Push if self.i.stack_pointer_increment() == -8 => {
                if !operand_is_plain {
                    self.b.catch_up();
                }
                let mut value = self.source(0);
                if value.reg == RSP {
                    self.b.push_timed(0.0, Op::copy(Place::whole(TEMP), RSP));
                    value = TEMP.into();
                }
                let top = Address::stack(self.b.defer_add(RSP, -8) - 8);
                self.b.push(Class::Store, top.store(value, 8));
            }
            Mnemonic::Pop if operand_is_plain && self.bytes(0) == 8 => {
                let top = Address::stack(self.b.defer_add(RSP, 8));
                self.b.push(Class::Load, top.load(self.place(), 8, false));
            }
            Mnemonic::Ret => {
                let top = Address::stack(self.b.defer_add(RSP, self.i.stack_pointer_increment().into()));
                let latency = self.b.charge_units(Class::Load);
                self.b.push_timed(latency, top.load(Place::whole(TEMP), 8, false));
                self.b.exit(Class::Branch, Op::control(Kind::Return, TEMP, ZERO), 0);
            }
            Mnemonic::Call if self.i.is_call_near() || self.i.is_call_near_indirect() => {
                let indirect = self.i.is_call_near_indirect().then(|| {
                    self.b.catch_up();
                    self.source(0).reg
                });
                let top = Address::stack(self.b.defer_add(RSP, -8) - 8);
                self.b.push(Class::Store, top.store(Source::constant(self.i.next_ip()), 8));
                self.b.call(self.i.near_branch_target(), indirect);
            }
            _ => return false,
        }
        true
    }

    fn control(&mut self) -> bool {
        let target = self.i.near_branch_target();
        match self.i.mnemonic() {
            Mnemonic::Nop => _ = self.b.charge(Class::Nothing),
            Mnemonic::Syscall => self.b.exit(Class::Branch, Op::control(Kind::System, ZERO, ZERO), 0),
            Mnemonic::Jmp if self.i.is_jmp_short_or_near() => {
                self.b.exit(Class::Branch, Op::control(Kind::Jump, ZERO, ZERO), target)
            }
            Mnemonic::Jmp if self.i.is_jmp_near_indirect() => {
                let to = self.source(0).reg;
                self.b.exit(Class::Branch, Op::control(Kind::JumpIndirect, to, ZERO), 0);
            }
            Mnemonic::Jrcxz => {
                let kind = Kind::BranchUnsigned { spare: 0, condition: order::EQUAL };
                self.b.exit(Class::CompareBranch, Op::control(kind, RCX, ZERO), target);
            }
            _ if self.i.is_jcc_short_or_near() => {
                let class = if self.b.is_fused() { Class::FusedBranch } else { Class::Branch };
                let kind = Kind::BranchOnFlags(condition(self.i.condition_code()));
                self.b.exit(class, Op::control(kind, FLAGS, ZERO), target);
            }
            _ => return false,
        }
        true
    }
}
