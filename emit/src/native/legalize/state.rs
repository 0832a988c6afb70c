//! Memory, globals and tables, as loads and stores.

use inlab_guest_ir::bitpermute;
use inlab_guest_ir::ir::{Access, Binary, Inst, Op, PAGE_BYTES, Permutation, TableId, Type, Unary, Value};

use super::Legalizer;
use crate::native::Isa;
use crate::native::abi::{Fault, MEMORY, MEMORY_BYTES};
use crate::native::data::Region;
use crate::native::matching::MAX_DISPLACEMENT;
use crate::native::permute::{self, Form};
use crate::native::routines::{Routine, place};

/// How many extended addresses are remembered. More would only crowd the registers.
const REMEMBERED: usize = 8;
/// The longest constant length that is copied without a call.
const LONGEST_INLINE_COPY: u64 = 64;

/// Something that the bulk operations index.
#[derive(Clone, Copy)]
struct Array {
    address: u64,
    length_word: u64,
    /// The logarithm of an item's size.
    shift: i64,
}

const LINEAR_MEMORY: Array = Array { address: MEMORY, length_word: MEMORY_BYTES, shift: 0 };

fn bytes(region: Region) -> Array {
    Array { address: region.address, length_word: region.length_word, shift: 0 }
}

fn references(region: Region) -> Array {
    Array { shift: 3, ..bytes(region) }
}

impl Legalizer<'_> {
    /// `value` as an unsigned `I64`.
    pub(super) fn widen(&mut self, value: Value) -> Value {
        if self.ty(value) != Type::I32 {
            return value;
        }
        if let Some(bits) = self.b.function.constant(value) {
            return self.b.constant(Type::I64, bits);
        }
        if let Some(&(_, wide)) = self.extended.iter().find(|&&(narrow, _)| narrow == value) {
            return wide;
        }
        let wide = self.b.unary(Unary::ExtendU, value, Type::I64);
        self.extended.truncate(REMEMBERED - 1);
        self.extended.insert(0, (value, wide));
        wide
    }

    /// Gives a load or a store its 64-bit address.
    pub(super) fn widen_address(&mut self, inst: Inst) {
        let mut op = self.b.function.insts[inst].op;
        let mut address = self.widen(self.b.function.insts[inst].args[0]);
        if let Op::Load(access) | Op::Store(access) = &mut op
            && i64::from(access.offset) > MAX_DISPLACEMENT
        {
            address = self.b.binary_const(Binary::Add, address, std::mem::take(&mut access.offset).into());
        }
        let data = &mut self.b.function.insts[inst];
        (data.op, data.args[0]) = (op, address);
    }

    pub(super) fn load_at(&mut self, ty: Type, address: u64) -> Value {
        let address = self.b.i64(place(address));
        self.b.load(ty, address, 0)
    }

    pub(super) fn store_at(&mut self, address: u64, value: Value) {
        let address = self.b.i64(place(address));
        self.b.store(address, 0, value);
    }

    fn table_size(&mut self, table: TableId) -> Value {
        match self.data.tables[table] {
            Region { initial, capacity, .. } if initial == capacity => self.b.i32(initial),
            region => self.load_at(Type::I32, region.length_word),
        }
    }

    /// The address of an entry, after a check of its index.
    pub(super) fn table_entry(&mut self, table: TableId, index: Value) -> Value {
        let size = self.table_size(table);
        let outside = self.b.binary(Binary::GeU, index, size);
        self.trap_if(outside, Fault::Table);
        self.item(references(self.data.tables[table]), index)
    }

    fn item(&mut self, array: Array, index: Value) -> Value {
        let index = self.widen(index);
        let offset =
            if array.shift == 0 { index } else { self.b.binary_const(Binary::Shl, index, array.shift) };
        if array.address == MEMORY {
            offset
        } else {
            self.b.binary_const(Binary::Add, offset, place(array.address))
        }
    }

    /// The address of `count` items, after a check that they all exist.
    fn range(&mut self, array: Array, start: Value, count: Value) -> Value {
        let (wide_start, count) = (self.widen(start), self.widen(count));
        let end = self.b.binary(Binary::Add, wide_start, count);
        let length = self.load_at(Type::I64, array.length_word);
        let outside = self.b.binary(Binary::GtU, end, length);
        self.trap_if(outside, if array.shift == 0 { Fault::Memory } else { Fault::Table });
        self.item(array, start)
    }

    fn size_in_bytes(&mut self, array: Array, count: Value) -> Value {
        self.item(Array { address: MEMORY, ..array }, count)
    }

    /// `[to, from, count]`.
    fn copy(&mut self, to: Array, from: Array, args: &[Value]) {
        let (target, source) = (self.range(to, args[0], args[2]), self.range(from, args[1], args[2]));
        let bytes = self.size_in_bytes(to, args[2]);
        self.routine(Routine::Copy, &[target, source, bytes], &[]);
    }

    /// Copies a few bytes of memory. The last are stored first, so that nothing is written before a trap.
    fn copy_inline(&mut self, to: Value, from: Value, length: u32) {
        let (to, from) = (self.widen(to), self.widen(from));
        let bytes = 1 << length.min(8).ilog2();
        let offsets = (0..length.div_ceil(bytes)).rev().map(|piece| (piece * bytes).min(length - bytes));
        let accesses =
            offsets.map(|offset| Access { bytes: bytes as u8, ..Access::whole(Type::I64, offset) });
        let pieces: Vec<_> =
            accesses.map(|at| (at, self.b.value(Op::Load(at), &[from], Type::I64))).collect();
        pieces.into_iter().for_each(|(at, piece)| self.b.effect(Op::Store(at), &[to, piece]));
    }

    fn fill(&mut self, array: Array, start: Value, word: Value, count: Value) {
        let (target, bytes) = (self.range(array, start, count), self.size_in_bytes(array, count));
        self.routine(Routine::Fill, &[target, word, bytes], &[]);
    }

    fn grow_table(&mut self, table: Region, reference: Value, count: Value) -> Value {
        let (old, wide_count) = (self.load_at(Type::I64, table.length_word), self.widen(count));
        let new = self.b.binary(Binary::Add, old, wide_count);
        let too_large = self.b.binary_const(Binary::GtU, new, table.capacity.into());
        self.either(
            too_large,
            |this| this.b.i32(u32::MAX),
            |this| {
                this.store_at(table.length_word, new);
                this.fill(references(table), old, reference, count);
                this.b.unary(Unary::Wrap, old, Type::I32)
            },
        )
    }

    fn empty(&mut self, region: Region) {
        let zero = self.b.i64(0);
        self.store_at(region.length_word, zero);
    }

    /// Carries out an operation on the module's state, and gives its result if it has one.
    pub(super) fn state(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let table = |this: &Self, table| references(this.data.tables[table]);
        match op {
            Op::MemorySize => {
                let bytes = self.load_at(Type::I64, MEMORY_BYTES);
                let pages = self.b.binary_const(Binary::ShrU, bytes, PAGE_BYTES.ilog2().into());
                return Some(self.b.unary(Unary::Wrap, pages, Type::I32));
            }
            Op::MemoryGrow => {
                let (pages, most) = (self.widen(args[0]), self.b.i64(self.data.most_pages.into()));
                return self.routine(Routine::Grow, &[pages, most], &[Type::I32]);
            }
            Op::GlobalGet(global) => {
                let (ty, address) = self.data.globals[global];
                return Some(self.load_at(ty, address));
            }
            Op::TableGet(table) => {
                let entry = self.table_entry(table, args[0]);
                return Some(self.b.load(Type::FuncRef, entry, 0));
            }
            Op::TableSize(table) => return Some(self.table_size(table)),
            Op::TableGrow(table) => return Some(self.grow_table(self.data.tables[table], args[0], args[1])),
            Op::RefFunc(function) => {
                let word = self.data.reference_word(function);
                return Some(self.load_at(Type::FuncRef, word));
            }
            Op::RefIsNull => return Some(self.b.unary(Unary::Eqz, args[0], Type::I32)),

            Op::MemoryCopy => match self.b.function.constant(args[2]) {
                Some(length @ 1..=LONGEST_INLINE_COPY) => self.copy_inline(args[0], args[1], length as u32),
                _ => self.copy(LINEAR_MEMORY, LINEAR_MEMORY, args),
            },
            Op::MemoryFill => {
                let byte = self.widen(args[1]);
                let word = bitpermute::replicate(&mut self.b, byte, 8);
                self.fill(LINEAR_MEMORY, args[0], word, args[2]);
            }
            Op::MemoryInit(segment) => self.copy(LINEAR_MEMORY, bytes(self.data.segments[segment]), args),
            Op::DataDrop(segment) => self.empty(self.data.segments[segment]),
            Op::GlobalSet(global) => self.store_at(self.data.globals[global].1, args[0]),
            Op::TableSet(table) => {
                let entry = self.table_entry(table, args[0]);
                self.b.store(entry, 0, args[1]);
            }
            Op::TableFill(to) => self.fill(table(self, to), args[0], args[1], args[2]),
            Op::TableCopy(to, from) => self.copy(table(self, to), table(self, from), args),
            Op::TableInit(to, from) => self.copy(table(self, to), references(self.data.elements[from]), args),
            Op::ElemDrop(segment) => self.empty(self.data.elements[segment]),
            _ => unreachable!("{op:?} has no state"),
        }
        None
    }

    /// Prepares the operands of a `bitpermute` that has a sequence of its own. The value comes to fill the
    /// register, so that the hardware's modulo is the operation's; the address and the count become `I64`.
    pub(super) fn bit_permute(&mut self, variant: Permutation, args: &[Value]) -> Value {
        let form = permute::choose(
            self.options,
            variant,
            bitpermute::constant_count(self.b.function, variant, args[2]),
        );
        let has_32_bit_form = matches!(self.options.isa, Isa::X64 { .. }) && !matches!(form, Form::Vector(_));
        let value = if has_32_bit_form { args[0] } else { self.widen(args[0]) };
        let value = bitpermute::replicate(&mut self.b, value, variant.bits.into());
        let count = bitpermute::count(&mut self.b, variant, args[2]);
        let operands = [value, self.widen(args[1]), self.widen(count)];
        let result = self.b.value(Op::BitPermute(variant), &operands, self.ty(value));
        self.narrow(result, variant.ty())
    }
}
