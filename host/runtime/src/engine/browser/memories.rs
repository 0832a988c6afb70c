//! The memories of a store, which lie within inlab's own, and the limit on them and on its tables.

use anyhow::anyhow;
use inlab_guest_ir::ir::PAGE_BYTES;
use wasmparser::MemoryType;

use super::blocks::{Block, HUGE};
use crate::engine::TABLE_ENTRY_BYTES;
use crate::stop::Stop;

/// A memory cannot move, since code holds its address. So it has room from the start to grow by this much.
pub(super) const USUAL_GROWTH: u64 = 256 << 20;
/// The bytes before a memory, which start with its length. They keep it aligned to a cache's lines.
const HEADER: usize = 64;
/// No memory can have more.
pub(super) const MOST_BYTES: u64 = (HUGE - HEADER) as u64;
/// Browsers allow no more.
const MOST_TABLE_ENTRIES: u64 = 10_000_000;

/// Where a memory lies in inlab's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub address: u64,
    /// It never has more bytes than this.
    pub capacity: u64,
}

impl Place {
    /// The address of its length in bytes, which is an `i64`.
    pub fn length_address(self) -> u64 {
        self.address - HEADER as u64
    }
}

/// The most bytes that Wasm allows a memory of this type.
pub(super) fn maximum_bytes(ty: MemoryType) -> u64 {
    let widest = if ty.memory64 { u64::MAX } else { 1 << 16 };
    ty.maximum.unwrap_or(widest).saturating_mul(PAGE_BYTES.into())
}

struct Memory {
    /// The header, the memory, and zeros for it to grow into.
    block: Block,
    capacity: u64,
    maximum_bytes: u64,
}

impl Memory {
    fn resize(&mut self, bytes: u64) -> Result<(), Stop> {
        if bytes > self.capacity {
            let most = self.capacity >> 20;
            return Err(anyhow!("in a browser, this memory can have at most {most} MiB").into());
        }
        self.block.used = HEADER + bytes as usize;
        self.block.bytes[..8].copy_from_slice(&bytes.to_le_bytes());
        Ok(())
    }
}

/// Memories and tables each have the limit, and all of one kind share it.
#[derive(Default)]
pub(super) struct Memories {
    all: Vec<Memory>,
    most_growth: u64,
    most_bytes: u64,
    memory_bytes: u64,
    /// What the host holds for the program, beside that.
    held_bytes: u64,
    table_entries: u64,
}

impl Memories {
    pub fn new(most_growth: u64, most_bytes: u64) -> Self {
        Memories { most_growth, most_bytes, ..Memories::default() }
    }

    /// Adds a memory, and gives its number. Counters are not the program's, so that counting moves no limit.
    pub fn add(&mut self, ty: MemoryType, is_counters: bool) -> Result<usize, Stop> {
        let (bytes, maximum_bytes) = (ty.initial.saturating_mul(PAGE_BYTES.into()), maximum_bytes(ty));
        self.take(if is_counters { 0 } else { bytes })?;
        let limit = maximum_bytes.min(self.most_bytes.max(bytes)).min(MOST_BYTES);
        let capacity = bytes.saturating_add(self.most_growth).min(limit);
        let block = Block::new(HEADER + capacity as usize);
        let mut memory = Memory { block, capacity, maximum_bytes };
        memory.resize(bytes)?;
        self.all.push(memory);
        Ok(self.all.len() - 1)
    }

    pub fn bytes(&mut self, memory: usize) -> &mut [u8] {
        let block = &mut self.all[memory].block;
        &mut block.bytes[HEADER..block.used]
    }

    pub fn place(&mut self, memory: usize) -> Place {
        let Memory { block, capacity, .. } = &mut self.all[memory];
        Place { address: (block.bytes.as_mut_ptr().expose_provenance() + HEADER) as u64, capacity: *capacity }
    }

    /// The number of the memory at `address`.
    pub fn at(&mut self, address: u64) -> usize {
        (0..self.all.len())
            .find(|&memory| self.place(memory).address == address)
            .expect("it is in this store")
    }

    /// Adds pages, and gives how many there were; `None` if that would pass the memory's own maximum.
    pub fn grow(&mut self, memory: usize, pages: u64) -> Result<Option<u64>, Stop> {
        let (before, more) = (self.bytes(memory).len() as u64, pages.saturating_mul(PAGE_BYTES.into()));
        if before.saturating_add(more) > self.all[memory].maximum_bytes {
            return Ok(None);
        }
        self.take(more)?;
        self.all[memory].resize(before.saturating_add(more))?;
        Ok(Some(before / u64::from(PAGE_BYTES)))
    }

    pub fn hold(&mut self, bytes: u64) -> Result<(), Stop> {
        self.held_bytes = 0;
        self.check(self.memory_bytes.saturating_add(bytes)).map(|()| self.held_bytes = bytes)
    }

    /// Counts `more` entries of a table that has `size`, unless they would pass its own `maximum`.
    pub fn grow_table(&mut self, more: u64, size: u64, maximum: u64) -> Result<(), Stop> {
        if size.saturating_add(more) > maximum {
            return Ok(());
        }
        self.table_entries = self.table_entries.saturating_add(more);
        self.check(self.table_entries.saturating_mul(TABLE_ENTRY_BYTES))?;
        if size.saturating_add(more) > MOST_TABLE_ENTRIES {
            return Err(anyhow!("in a browser, a table can have at most {MOST_TABLE_ENTRIES} entries").into());
        }
        Ok(())
    }

    fn take(&mut self, more: u64) -> Result<(), Stop> {
        let bytes = self.memory_bytes.saturating_add(more);
        self.check(bytes.saturating_add(self.held_bytes)).map(|()| self.memory_bytes = bytes)
    }

    fn check(&self, bytes: u64) -> Result<(), Stop> {
        if bytes <= self.most_bytes { Ok(()) } else { Err(Stop::out_of_memory(self.most_bytes)) }
    }
}
