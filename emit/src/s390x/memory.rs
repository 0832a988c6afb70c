//! Loads and stores. Linear memory is little-endian and the CPU is not, so they reverse their bytes, and floats
//! pass through a general register.

use inlab_guest_ir::ir::{Access, Type, Value};
use regalloc2::VReg;

use super::Opcode::*;
use super::backend::{MEMORY_BASE, Selector};
use crate::native::backend::Sink;
use crate::native::code::{Arg, Mem, Reg, read, update, write};
use crate::native::routines::place;

impl Selector<'_> {
    /// The operand `offset + displacement` bytes from the start of linear memory.
    pub(super) fn memory(&mut self, offset: Option<VReg>, displacement: i32) -> Arg {
        if !(-1 << 19..1 << 19).contains(&displacement) {
            let sum = self.temp(Type::I64);
            match offset {
                Some(offset) => self.emit(Agfi, &[update(sum, offset), Arg::Imm(displacement.into())]),
                None => self.set(sum, displacement.into()),
            }
            return self.memory(Some(sum), 0);
        }
        Arg::Mem(Mem { index: offset.map(Reg::Read), ..Mem::at(Reg::Real(MEMORY_BASE), displacement) })
    }

    /// Where these bytes lie in the constant pool.
    pub(super) fn pooled(&mut self, bytes: &[u8]) -> Arg {
        let address = self.data.constant(bytes);
        self.memory(None, place(address) as i32)
    }

    fn accessed(&mut self, access: Access, address: Value) -> Arg {
        let address = self.matcher.address(address, access);
        let offset = match address.index {
            Some((index, shift)) => {
                let index = self.reg(index);
                Some(self.shifted_left(index, shift.into()))
            }
            None => address.base.map(|base| self.reg(base)),
        };
        self.memory(offset, address.displacement)
    }

    pub(super) fn load(&mut self, to: VReg, access: Access, address: Value) {
        let from = self.accessed(access, address);
        let (load, extend) = match (access.bytes, access.signed) {
            (1, false) => (Llgc, None),
            (1, true) => (Lgb, None),
            (2, false) => (Lrvh, Some(Llghr)),
            (2, true) => (Lrvh, Some(Lghr)),
            (4, _) if access.ty.bits() == 32 => (Lrv, None),
            (4, false) => (Lrv, Some(Llgfr)),
            (4, true) => (Lrv, Some(Lgfr)),
            _ => (Lrvg, None),
        };
        let loaded = if extend.is_some() || access.ty.is_float() { self.temp(Type::I64) } else { to };
        self.emit(load, &[write(loaded), from]);
        if let Some(extend) = extend {
            self.emit(extend, &[write(to), read(loaded)]);
        } else if access.ty.is_float() {
            self.float_from_bits(to, access.ty, loaded);
        }
    }

    pub(super) fn store(&mut self, access: Access, address: Value, value: Value) {
        let bits = match self.function.constant(value) {
            Some(bits) if access.ty.is_float() => self.constant(Type::I64, bits),
            None if access.ty.is_float() => {
                let (bits, value) = (self.temp(Type::I64), self.reg(value));
                self.float_to_bits(bits, access.ty, value);
                bits
            }
            _ => self.reg(value),
        };
        let to = self.accessed(access, address);
        self.emit([Stcy, Strvh, Strv, Strvg][access.bytes.ilog2() as usize], &[read(bits), to]);
    }
}
