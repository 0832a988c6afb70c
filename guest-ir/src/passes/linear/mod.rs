//! Passes over linear memory and the shadow stack.
//!
//! C and Rust keep every variable whose address is taken in a frame below the global `__stack_pointer`. Inlining
//! turns most uses of those addresses into plain loads and stores. These passes then forward the stores to the
//! loads, drop the stores that nothing reads any more, and merge what is left of the frames. `docs/wasm.md` says
//! what they assume.

pub mod addresses;
pub mod copies;
mod events;
pub mod forward;
pub mod frames;
mod pointers;
mod stack;
pub mod stores;
mod summary;

pub use summary::Surroundings;
