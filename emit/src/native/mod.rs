//! What the x86-64 and s390x back ends share.

pub mod abi;

use crate::s390x::Level;

/// An instruction set, with the extensions that code may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    /// x86-64 with AVX2, BMI2, LZCNT and POPCNT.
    X64 {
        /// Whether it also has AVX-512 with BITALG.
        bit_shuffle: bool,
    },
    /// IBM Z.
    S390x(Level),
}
