//! Profiles in the manner of Truffle's inlined profiles: small state machines whose bits are packed into the
//! profile area of the function that owns them.
//!
//! Generated code updates them ([`record`]); the compiler and reports read them ([`Slot::read`]).

mod hashed;
mod record;
mod sampler;
mod slot;
mod state;

pub use hashed::{Counts, HashTable};
pub use record::record;
pub use sampler::RandomSources;
pub use slot::{Area, Kind, Slot};
pub use state::State;

/// The little-endian word of `bytes` bytes at `offset`.
pub fn read_word(area: &[u8], offset: u32, bytes: u32) -> u64 {
    let word = &area[offset as usize..][..bytes as usize];
    word.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low))
}

/// Writes the low `bytes` bytes of `word` at `offset`.
pub fn write_word(area: &mut [u8], offset: u32, bytes: u32, word: u64) {
    area[offset as usize..][..bytes as usize].copy_from_slice(&word.to_le_bytes()[..bytes as usize]);
}
