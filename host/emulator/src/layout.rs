//! Where the simulated machine keeps its state.
//!
//! All of it lies in one array of bytes, since that is all that Wasm can reach. These places come first, then the
//! ways of the caches, whose number depends on the CPU, and then the program's address space. Everything starts as 0.

use crate::cpu::UNIT_KINDS;
use crate::exit::EXIT_WORDS;
use crate::timing::{DEMAND_WORDS, MOST_ENTRIES};

/// Gives each name the offset at which the one before it ends.
macro_rules! places {
    ($at:expr;) => {
        /// The ways of all caches.
        pub const WAYS: usize = usize::next_multiple_of($at, 64);
    };
    ($at:expr; $(#[$doc:meta])* $name:ident: $bytes:expr, $($rest:tt)*) => {
        $(#[$doc])*
        pub const $name: usize = usize::next_multiple_of($at, if $bytes < 64 { 8 } else { 64 });
        places!($name + $bytes; $($rest)*);
    };
}

pub const CACHE_COUNT: usize = 5;
pub const HINT_COUNT: usize = 1 << 14;
pub const STORE_COUNT: usize = 1024;
pub const STREAM_COUNT: usize = 32;
pub const LABEL_COUNT: usize = 1 << 16;
pub const EXIT_COUNT: usize = 1 << 16;
pub const SITE_COUNT: usize = 1 << 21;

places! { 0;
    /// The value of each register.
    VALUES: 8 * 256,
    /// When each is ready.
    READY: 8 * 256,

    /// The address at which running goes on.
    NEXT: 8,
    /// Why running has ended, as a [`crate::meaning::Stop`]; 0 if it has not.
    STOP: 8,
    /// The lowest address of the address space, and how many bytes it has.
    FLOOR: 8,
    EXTENT: 8,
    /// How near the stack pointer may come to the floor.
    MARGIN: 8,
    INSTRUCTIONS: 8,
    LIMIT: 8,

    /// When the latest operation was dispatched. It is kept here only while nothing runs.
    DISPATCH: 8,
    /// When everything so far has finished.
    RETIREMENT: 8,
    /// When the branch under way knows where it leads.
    RESOLVED: 8,
    /// What the traces of this batch have asked for.
    BATCH: 8 * DEMAND_WORDS,
    BATCH_START: 8,
    /// How many slots have been dispatched before this batch.
    SLOTS: 8,
    /// When fetching has come this far.
    FETCHED: 8,
    /// When fetching last started afresh, after a misprediction.
    RESTART: 8,
    /// When each kind of unit has done all the work given to it.
    BUSY: 8 * UNIT_KINDS,
    /// When each of the latest 256 groups of slots retired, with room to spare on both sides.
    RETIRED: 8 * (8 + 256 + 8),

    BRANCH_MISSES: 8,
    /// The offset of the newest of the [`PATHS`].
    NEWEST: 8,
    /// The offset of the newest of the [`RETURNS`].
    RETURN_TOP: 8,
    /// How many of them have not been used or overwritten.
    RETURNS_HELD: 8,
    /// A polynomial hash of the whole path, as it stood after each of the last 256 taken branches. That of the
    /// last few alone is a difference of two of these. The ring is there twice, so that no look back wraps around.
    PATHS: 2 * 8 * 256,
    /// A ring of return addresses.
    RETURNS: 8 * 1024,

    /// When the last prefetched line arrives.
    PREFETCHED: 8,
    /// The misses of each cache.
    MISSES: 8 * CACHE_COUNT,
    /// The last line that missed in each region of memory.
    STREAMS: 8 * STREAM_COUNT,
    /// A store's address and shape, and the time from which a load of that shape can give its value.
    STORES: 16 * STORE_COUNT,
    /// For each cache, where some of its lines are: the last address in a line, and the offset of its way.
    HINTS: 16 * HINT_COUNT * CACHE_COUNT,

    /// The predictor's guesses for directions and for targets, with those of its four tables side by side.
    GUESSES: 8 * 4 * MOST_ENTRIES * 2,
    /// The address of some translated code, its number in its region, and the region's number.
    LABELS: 16 * LABEL_COUNT,
    /// The exits of translated code.
    EXITS: 8 * EXIT_WORDS * EXIT_COUNT,
    /// What the predictor knows of each branch instruction.
    SITES: 8 * SITE_COUNT,
}
