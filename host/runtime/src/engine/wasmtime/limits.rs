//! Holds a wasmtime store to its limit on memory.

use inlab_emit::wasm::CounterMemory;
use wasmtime::{ExternType, Module, ResourceLimiter};

use crate::engine::TABLE_ENTRY_BYTES;
use crate::stop::Stop;

/// Memories and tables each have the limit, and all of one kind share it.
pub(super) struct MemoryLimit {
    most_bytes: u64,
    memory_bytes: u64,
    /// The part of that which the host holds for the program.
    held_bytes: u64,
    table_bytes: u64,
    /// The bytes of counters that are about to be allocated, and are not the program's.
    exempt_bytes: u64,
}

impl MemoryLimit {
    pub fn new(most_bytes: u64) -> Self {
        MemoryLimit { most_bytes, memory_bytes: 0, held_bytes: 0, table_bytes: 0, exempt_bytes: 0 }
    }

    pub fn hold(&mut self, bytes: u64) -> wasmtime::Result<()> {
        self.memory_bytes -= std::mem::take(&mut self.held_bytes);
        take(&mut self.memory_bytes, bytes, self.most_bytes).map(|_| self.held_bytes = bytes)
    }

    /// Leaves out the counters of a module that is instantiated next, so that counting moves no limit.
    pub fn exempt_counters(&mut self, module: &Module) {
        if let Some(ExternType::Memory(counters)) = module.get_export(CounterMemory::EXPORT) {
            self.exempt_bytes = counters.minimum() * counters.page_size();
        }
    }
}

/// Adds `more` to `total`, or ends the run. A collector that is refused collects and carries on, so nothing is added then.
fn take(total: &mut u64, more: u64, most: u64) -> wasmtime::Result<bool> {
    let sum = total.checked_add(more).filter(|&sum| sum <= most);
    *total = sum.ok_or_else(|| wasmtime::Error::new(Stop::out_of_memory(most)))?;
    Ok(true)
}

/// Growth past the program's own maximum fails as Wasm says it does, and the program goes on.
impl ResourceLimiter for MemoryLimit {
    fn memory_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        if maximum.is_some_and(|maximum| to > maximum) {
            return Ok(false);
        }
        let exempt = self.exempt_bytes.min((to - from) as u64);
        self.exempt_bytes -= exempt;
        take(&mut self.memory_bytes, (to - from) as u64 - exempt, self.most_bytes)
    }

    /// Were the program told that the host has run out, its result would depend on the host.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(wasmtime::Error::new(Stop::host_out_of_memory(error)))
    }

    fn table_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        if to > maximum.unwrap_or(u32::MAX as usize) {
            return Ok(false);
        }
        take(&mut self.table_bytes, ((to - from) as u64).saturating_mul(TABLE_ENTRY_BYTES), self.most_bytes)
    }

    /// Each compilation of a Ruby program is an instance.
    fn instances(&self) -> usize {
        usize::MAX
    }

    /// Each of those may have counters.
    fn memories(&self) -> usize {
        usize::MAX
    }
}
