//! The s390x back end, and the instruction table that it shares with the emulator.

mod backend;
mod conditions;
mod encode;
mod floats;
mod instruction;
mod integers;
mod memory;
mod permute;
mod table;

pub(crate) use backend::S390x;
pub use instruction::{Address, Field, Instruction};
pub use table::{Description, Opcode};

/// A generation of IBM Z. Each has all the instructions of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    /// Extended immediates, and moves between general and floating-point registers.
    Z9,
    /// Compare and branch; rotate and select.
    Z10,
    /// Distinct operands; load on condition.
    Z196,
    /// Rotate and select that leaves the condition code alone.
    ZEc12,
    /// Vectors.
    Z13,
    /// Vector bit permute.
    Z14,
    /// Select; population count of a whole register.
    Z15,
    /// Nothing more that inlab uses.
    Z16,
}
