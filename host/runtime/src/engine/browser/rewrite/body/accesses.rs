//! Moves a module's memories into inlab's own, so that the host can work on them as slices.
//!
//! The address of a memory is added to the offset of each access, which costs nothing. The browser now sees only the
//! bounds of inlab's memory, so a program's accesses are first checked against the length of its own.

use anyhow::Result;
use inlab_guest_ir::ir::PAGE_BYTES;
use wasm_encoder::ValType;
use wasmparser::{MemArg, Operator};

use super::{Body, Exit, Role, word_at};
use crate::engine::browser::cells::service;
use crate::engine::browser::memories::{Place, maximum_bytes};

/// The local that an operand has been put in.
#[derive(Clone, Copy)]
struct Operand {
    local: u32,
    ty: ValType,
}

impl Body<'_, '_> {
    /// If `operator` works on a memory or grows a table, writes what stands for it and says so.
    pub fn access(&mut self, operator: &Operator) -> Result<bool> {
        use Operator::*;
        let immediates = immediates(operator);
        let is_special = matches!(
            operator,
            MemorySize { .. }
                | MemoryGrow { .. }
                | MemoryFill { .. }
                | MemoryCopy { .. }
                | MemoryInit { .. }
                | TableGrow { .. }
        );
        match (operator, immediates) {
            (_, None) if !is_special => return Ok(false),
            _ if self.is_dead() => _ = self.sink().unreachable(),
            (_, Some(access)) if self.module.plan.is_checked => self.checked(operator, access)?,
            (&MemorySize { mem }, _) => {
                self.length(mem);
                self.sink().i64_const(PAGE_BYTES.ilog2().into()).i64_shr_u();
                self.narrow_for(mem);
            }
            (&MemoryGrow { mem }, _) => {
                let (ty, address) = (self.operand(0), self.place(mem).address);
                self.widen(ty);
                self.sink().i64_const(address as i64).i64_const(0);
                self.ask(service::GROW_MEMORY);
                self.narrow_for(mem);
            }
            (&MemoryFill { mem }, _) => _ = self.bulk(mem, None).memory_fill(0),
            (&MemoryCopy { dst_mem, src_mem }, _) => _ = self.bulk(dst_mem, Some(src_mem)).memory_copy(0, 0),
            (&MemoryInit { mem, data_index }, _) => _ = self.bulk(mem, None).memory_init(0, data_index),
            (&TableGrow { table }, _) => self.grow_table(table),
            _ => self.reencode(operator)?,
        }
        Ok(true)
    }

    fn checked(&mut self, operator: &Operator, access: MemArg) -> Result<()> {
        let end = access.offset.saturating_add(1 << access.max_align);
        if end > self.place(access.memory).capacity {
            // wasmtime saves the fuel before an access that can never succeed.
            if end > maximum_bytes(self.module.outline.memories[access.memory as usize]) {
                self.save_fuel();
            }
            let exit = self.label(Exit::OutOfBounds);
            self.sink().br(exit);
            return Ok(());
        }
        let (count, _) =
            operator.operator_arity(&self.types.visitor(0)).expect("an access has fixed operands");
        let operands = self.take_operands(count as usize);
        self.push_wide(operands[0]);
        self.sink().i64_const(end as i64);
        self.check_sum(access.memory);
        self.push_narrow(operands[0]);
        operands[1..].iter().for_each(|operand| _ = self.sink().local_get(operand.local));
        self.reencode(operator)
    }

    /// Checks and moves the operands of a bulk operator. The second is an address only if there is a `source` memory.
    fn bulk(&mut self, destination: u32, source: Option<u32>) -> wasm_encoder::InstructionSink<'_> {
        let operands = self.take_operands(3);
        for (&operand, memory) in operands.iter().zip([Some(destination), source, None]) {
            if let Some(memory) = memory.filter(|_| self.module.plan.is_checked) {
                self.push_wide(operand);
                self.push_wide(operands[2]);
                self.check_sum(memory);
            }
            self.push_narrow(operand);
            if let Some(place) = memory.map(|memory| self.place(memory)) {
                self.sink().i32_const(place.address as i32).i32_add();
            }
        }
        self.sink()
    }

    fn grow_table(&mut self, table: u32) {
        let ty = self.module.outline.tables[table as usize];
        self.copy_top();
        self.sink().table_size(table);
        self.widen(if ty.table64 { ValType::I64 } else { ValType::I32 });
        self.sink().i64_const(ty.maximum.unwrap_or(u32::MAX.into()) as i64);
        self.ask(service::GROW_TABLE);
        self.sink().drop().table_grow(table);
    }

    fn place(&self, memory: u32) -> Place {
        self.module.plan.places[memory as usize]
    }

    /// Moves operands from the stack to locals, and gives those in the order in which they were pushed.
    fn take_operands(&mut self, count: usize) -> Vec<Operand> {
        let take = |depth| {
            let ty = self.operand(depth);
            let local = self.local(Role::Operand(depth), ty);
            self.sink().local_set(local);
            Operand { local, ty }
        };
        let mut operands: Vec<_> = (0..count).map(take).collect();
        operands.reverse();
        operands
    }

    /// Pushes an address or a length as an `i64`. One of more than 32 bits is out of bounds, so no sum can wrap.
    fn push_wide(&mut self, Operand { local, ty }: Operand) {
        if ty == ValType::I64 {
            let exit = self.label(Exit::OutOfBounds);
            self.sink().local_get(local).i64_const(u32::MAX.into()).i64_gt_u().br_if(exit);
        }
        self.sink().local_get(local);
        self.widen(ty);
    }

    fn push_narrow(&mut self, Operand { local, ty }: Operand) {
        self.sink().local_get(local);
        if ty == ValType::I64 {
            self.sink().i32_wrap_i64();
        }
    }

    /// Ends the run if the two `i64`s on the stack add up to more than the length of `memory`.
    fn check_sum(&mut self, memory: u32) {
        self.sink().i64_add();
        self.length(memory);
        let exit = self.label(Exit::OutOfBounds);
        self.sink().i64_gt_u().br_if(exit);
    }

    fn length(&mut self, memory: u32) {
        let address = self.place(memory).length_address();
        self.sink().i32_const(0).i64_load(word_at(address));
    }

    /// Gives the `i64` on top of the stack the type of the addresses of `memory`.
    fn narrow_for(&mut self, memory: u32) {
        if !self.module.outline.memories[memory as usize].memory64 {
            self.sink().i32_wrap_i64();
        }
    }
}

macro_rules! pick_immediates {
    (memarg $value:ident) => {
        Some(*$value)
    };
    ($other:ident $value:ident) => {
        None
    };
}

macro_rules! define_immediates {
    ($(@$proposal:ident $name:ident $({ $($field:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {
        /// Those of a load, a store or an atomic operator.
        #[allow(unused_variables)]
        fn immediates(operator: &Operator) -> Option<MemArg> {
            match operator {
                $(Operator::$name $({ $($field),* })? => None $($(.or(pick_immediates!($field $field)))*)?,)*
                _ => None,
            }
        }
    };
}
wasmparser::for_each_operator!(define_immediates);
