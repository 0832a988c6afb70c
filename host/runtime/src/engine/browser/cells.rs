//! What rewritten code and the engine share: a few words of inlab's memory, and one imported function.

use std::sync::atomic::{AtomicI64, Ordering};

/// A word at a fixed address.
pub(super) struct Cell(AtomicI64);

/// The fuel that is left, as the running code last saved it.
pub(super) static FUEL: Cell = Cell(AtomicI64::new(0));
/// The fuel that is left right now, in a function that catches exceptions.
pub(super) static LIVE_FUEL: Cell = Cell(AtomicI64::new(0));
/// About how many bytes of the current stack are in use, where calls may move on to further stacks.
pub(super) static DEPTH: Cell = Cell(AtomicI64::new(0));
/// Which trap is meant, should the operator under way give one that browsers do not tell from others.
pub(super) static SUSPECT: Cell = Cell(AtomicI64::new(0));

impl Cell {
    pub fn get(&self) -> i64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn set(&self, value: i64) {
        self.0.store(value, Ordering::Relaxed);
    }

    pub fn address(&self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }
}

/// What rewritten code can ask of the engine. The function takes three operands and then one of these.
pub(super) mod service {
    /// The number under which its calls reach the store, among those of host functions.
    pub const ID: u32 = u32::MAX;
    /// How many `i64`s it takes. It gives one.
    pub const PARAMS: usize = 4;
    /// Ends the run, since an access is out of bounds.
    pub const OUT_OF_BOUNDS: u64 = 0;
    /// Does `memory.grow`, given the pages and the address of the memory.
    pub const GROW_MEMORY: u64 = 1;
    /// Holds `table.grow` to the limit, given the new entries, the table's size and its maximum.
    pub const GROW_TABLE: u64 = 2;
}
