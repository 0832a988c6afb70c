//! Executes x86-64 and s390x machine code and counts simulated cycles.
//!
//! Instructions are decoded once, a straight-line *trace* at a time, into micro-operations that both
//! architectures share (`translate`, `op`). They are timed as they are executed (`execute`).
//! The timing model (`timing`) takes all its numbers from a CPU file ([`Cpu`]). Nothing depends on the host, so
//! every count can be repeated anywhere. docs/cycle-model.md describes the model and how well it does.
//!
//! Only the instructions that inlab's back ends use are known.

mod code;
pub mod cpu;
mod emulator;
mod execute;
mod float;
mod memory;
mod op;
mod profile;
mod timing;
mod translate;

pub use cpu::{Cpu, CpuError};
pub use emulator::{Counts, Emulator, Halt};
pub use memory::Memory;
