//! Executes x86-64 and s390x machine code and counts simulated cycles.
//!
//! Instructions are decoded once, a straight-line *trace* at a time, into micro-operations that both
//! architectures share (`decode`, `op`). What those do (`meaning`) and how long it takes (`timing`) is written
//! once, against a `State` and its `Word`s. One state does it at once (`interpret`). The other writes it down as Wasm
//! (`translate`), for the traces that run often, and an [`Engine`] runs that. Both keep the machine in the same
//! bytes (`layout`), so either can go on where the other stops.
//!
//! The timing model takes all its numbers from a CPU file ([`Cpu`]). Nothing depends on the host, or on what is
//! translated, so every count can be repeated anywhere. docs/cycle-model.md describes the model and how well it does.
//!
//! Only the instructions that inlab's back ends use are known.

mod code;
pub mod cpu;
mod decode;
mod emulator;
mod engine;
mod exit;
mod float;
mod interpret;
mod layout;
mod meaning;
mod memory;
mod op;
mod profile;
mod state;
mod timing;
mod translate;
mod word;

pub use cpu::{Cpu, CpuError};
pub use emulator::{Counts, Emulator, Halt};
pub use engine::Engine;
pub use memory::Memory;
