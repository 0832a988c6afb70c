//! Operands, conditions, loads and stores.

use iced_x86::Code::{self, *};
use inlab_guest_ir::ir::{self, Access, InstData, Type, Unary, Value};
use regalloc2::{RegClass, VReg};

use super::encode::Op;
use super::{Selector, X64};
use crate::native::abi::MEMORY;
use crate::native::backend::{Backend, Sink};
use crate::native::code::{Arg, Mem, Reg, read, update, write};
use crate::native::matching::Address;

/// A state of the flags, by the number that instructions give it.
#[derive(Clone, Copy, Debug)]
pub struct Condition(usize);

impl Condition {
    pub const BELOW: Condition = Condition(2);
    pub const ABOVE_OR_EQUAL: Condition = Condition(3);
    pub const EQUAL: Condition = Condition(4);
    pub const NOT_EQUAL: Condition = Condition(5);
    pub const BELOW_OR_EQUAL: Condition = Condition(6);
    pub const ABOVE: Condition = Condition(7);
    pub const ORDERED: Condition = Condition(11);
    pub const LESS: Condition = Condition(12);
    pub const GREATER_OR_EQUAL: Condition = Condition(13);
    pub const LESS_OR_EQUAL: Condition = Condition(14);
    pub const GREATER: Condition = Condition(15);

    pub fn opposite(self) -> Condition {
        Condition(self.0 ^ 1)
    }

    /// iced-x86 lists the instructions of a family by condition, each in `sizes` sizes.
    fn member(self, first: Code, sizes: usize) -> Code {
        Code::try_from(first as usize + sizes * self.0).expect("a family has every condition")
    }

    pub fn jump(self) -> Op {
        Op::new(self.member(Jo_rel8_64, 3), 8)
    }

    pub fn set(self) -> Op {
        Op::new(self.member(Seto_rm8, 1), 1)
    }

    fn conditional_move(self, ty: Type) -> Op {
        Op::typed([Cmovo_r32_rm32, Cmovo_r64_rm64].map(|first| self.member(first, 3)), ty)
    }
}

/// The operand at a fixed address.
pub fn absolute(address: u64) -> Arg {
    Arg::Mem(Mem { displacement: address as i32, ..Mem::default() })
}

impl Selector<'_> {
    /// Clears a register, and so changes the flags.
    pub(super) fn zero(&mut self, to: VReg) {
        self.sequence(|s| match to.class() {
            RegClass::Int => s.emit(Op::new(Xor_r32_rm32, 4), &[write(to); 2]),
            _ => s.emit(Op::new(VEX_Vxorps_xmm_xmm_xmmm128, 8), &[write(to); 3]),
        });
    }

    /// Sets a general register with the shortest move.
    pub(super) fn set(&mut self, to: VReg, bits: u64) {
        let op = match bits as i64 {
            0..=0xFFFF_FFFF => Op::new(Mov_r32_imm32, 4),
            -0x8000_0000..0 => Op::new(Mov_rm64_imm32, 8),
            _ => Op::new(Mov_r64_imm64, 8),
        };
        self.emit(op, &[write(to), Arg::Imm(bits as i64)]);
    }

    /// A word of the constant pool.
    pub(super) fn pooled(&mut self, bits: u64) -> Arg {
        absolute(self.data.constant(&bits.to_le_bytes()))
    }

    /// A register with `value` in it, and for an `I32` anything above.
    pub(super) fn low(&mut self, value: Value) -> VReg {
        match self.function.producer(value) {
            Some(InstData { op: ir::Op::Unary(Unary::Wrap, _), args, .. }) => self.reg(args[0]),
            _ => self.reg(value),
        }
    }

    /// Linear memory lies low enough for its start to be part of the displacement, so no register holds it.
    pub(super) fn memory(&mut self, address: Address) -> Arg {
        Arg::Mem(Mem {
            base: address.base.map(|base| Reg::Read(self.reg(base))),
            index: address.index.map(|(index, _)| Reg::Read(self.reg(index))),
            shift: address.index.map_or(0, |(_, shift)| shift),
            displacement: address.displacement + MEMORY as i32,
        })
    }

    /// Where `value` lies, if it is a whole load that the instruction being selected can do.
    pub(super) fn loaded_from(&self, value: Value) -> Option<Address> {
        let (access, address) = self.matcher.load(value)?;
        (u32::from(access.bytes) * 8 == access.ty.bits()).then_some(address)
    }

    /// `value` in memory, or else in a register.
    pub(super) fn reg_or_memory(&mut self, value: Value) -> Arg {
        if let Some(address) = self.loaded_from(value) {
            self.matcher.swallow(value);
            return self.memory(address);
        }
        match self.function.constant(value) {
            Some(bits) if self.function.ty(value).is_float() => self.pooled(bits),
            _ => read(self.low(value)),
        }
    }

    /// `value` as an immediate, or else in a register.
    pub(super) fn reg_or_immediate(&mut self, value: Value) -> Arg {
        self.matcher.small::<i32>(value).map_or_else(|| read(self.low(value)), |small| Arg::Imm(small.into()))
    }

    /// `value` in any form.
    pub(super) fn operand(&mut self, value: Value) -> Arg {
        if self.loaded_from(value).is_some() {
            self.reg_or_memory(value)
        } else {
            self.reg_or_immediate(value)
        }
    }

    /// Extends the low `bytes` of `from` to a `ty`.
    pub(super) fn extend(&mut self, to: VReg, ty: Type, from: Arg, bytes: u8, signed: bool) {
        let op = match (bytes, signed) {
            (1, false) => Op::new(Movzx_r32_rm8, 4),
            (2, false) => Op::new(Movzx_r32_rm16, 4),
            (4, false) => Op::new(Mov_r32_rm32, 4),
            (1, true) => Op::typed([Movsx_r32_rm8, Movsx_r64_rm8], ty),
            (2, true) => Op::typed([Movsx_r32_rm16, Movsx_r64_rm16], ty),
            (4, true) => Op::typed([Mov_r32_rm32, Movsxd_r64_rm32], ty),
            _ => Op::new(Mov_r64_rm64, 8),
        };
        self.emit(op.reading(bytes), &[write(to), from]);
    }

    pub(super) fn load(&mut self, to: VReg, access: Access, address: Value) {
        let from = self.memory(self.matcher.address(address, access));
        if access.ty.is_float() {
            self.emit(Op::typed([VEX_Vmovss_xmm_m32, VEX_Vmovsd_xmm_m64], access.ty), &[write(to), from]);
        } else {
            self.extend(to, access.ty, from, access.bytes, access.signed);
        }
    }

    pub(super) fn store(&mut self, access: Access, address: Value, value: Value) {
        let address = self.matcher.address(address, access);
        if self.update_in_place(access, address, value) {
            return;
        }
        let (to, size) = (self.memory(address), access.bytes.ilog2() as usize);
        let spare_bits = 64 - 8 * access.bytes;
        let constant = self.function.constant(value).map(|bits| (bits << spare_bits) as i64 >> spare_bits);
        if let Some(constant) = constant.filter(|&constant| i32::try_from(constant).is_ok()) {
            let code = [Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32][size];
            return self.emit(Op::new(code, access.bytes), &[to, Arg::Imm(constant)]);
        }
        let code = match access.ty {
            Type::F32 => VEX_Vmovss_m32_xmm,
            Type::F64 => VEX_Vmovsd_m64_xmm,
            _ => [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64][size],
        };
        let value = self.low(value);
        self.emit(Op::new(code, access.bytes), &[to, read(value)]);
    }

    /// Sets `to` to 1 if the flags are in that state, or else to 0.
    pub(super) fn flag(&mut self, to: VReg, condition: Condition) {
        self.sequence(|s| {
            s.emit(condition.set(), &[write(to)]);
            s.extend(to, Type::I32, read(to), 1, false);
        });
    }

    pub(super) fn conditional_move(&mut self, to: VReg, args: &[Value]) {
        let (if_true, if_false) = (self.low(args[0]), self.reg(args[1]));
        let condition = X64::compare(self, self.matcher.test(args[2]));
        self.emit(
            condition.conditional_move(self.function.ty(args[0])),
            &[update(to, if_false), read(if_true)],
        );
    }
}
