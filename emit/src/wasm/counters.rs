//! Counters in a linear memory of their own, which the program cannot see.
//!
//! Globals would do, but wasmtime's time to compile a module grows with the square of their number.

use inlab_guest_ir::ir::{Limits, PAGE_BYTES};
use wasm_encoder::{ExportKind, InstructionSink, MemArg};
use wasmparser::{Parser, Payload, TypeRef};

use super::{Error, Rewrite};

const COUNTER_BYTES: usize = 8;

/// The memory that holds a module's counters, by its index.
#[derive(Clone, Copy, Debug)]
pub struct CounterMemory(pub u32);

impl CounterMemory {
    /// The name under which it is exported.
    pub const EXPORT: &str = "\0counters";

    /// The memory that would follow those of `module`.
    pub fn after(module: &[u8]) -> Result<Self, Error> {
        let mut count = 0;
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        count += u32::from(matches!(import?.ty, TypeRef::Memory(_)));
                    }
                }
                Payload::MemorySection(memories) => count += memories.count(),
                _ => {}
            }
        }
        Ok(CounterMemory(count))
    }

    /// Has `rewrite` add and export it, with room for this many `counters`.
    pub fn add_to(self, rewrite: &mut Rewrite, counters: usize) {
        let pages = (counters * COUNTER_BYTES).div_ceil(PAGE_BYTES as usize) as u32;
        rewrite.memories.push(Limits { initial: pages, maximum: Some(pages) });
        rewrite.exports.push((Self::EXPORT.into(), ExportKind::Memory, self.0));
    }

    /// The value of a counter, given the bytes of that memory.
    pub fn read(memory: &[u8], counter: usize) -> u64 {
        u64::from_le_bytes(memory.as_chunks().0[counter])
    }

    /// The immediates of an access to a counter.
    pub(super) fn place(self, counter: usize) -> MemArg {
        let offset = (counter * COUNTER_BYTES) as u64;
        MemArg { offset, align: COUNTER_BYTES.ilog2(), memory_index: self.0 }
    }

    /// Writes code that adds to a counter the `i64` which `amount` pushes.
    pub(super) fn add<'s, 'b>(
        self,
        sink: &'s mut InstructionSink<'b>,
        counter: usize,
        amount: impl FnOnce(&'s mut InstructionSink<'b>) -> &'s mut InstructionSink<'b>,
    ) -> &'s mut InstructionSink<'b> {
        let place = self.place(counter);
        amount(sink.i32_const(0).i32_const(0).i64_load(place)).i64_add().i64_store(place)
    }
}
