//! The meaning of `bitpermute`, which is the same on every target, edge cases included.

use serde::{Deserialize, Serialize};

use super::Type;

/// A variant of `bitpermute [value, address, length]`: bit `i` of the result is the bit of the value that the
/// byte at `address + i` names, and the bits from `length` up are zero.
///
/// An index counts modulo the width. The length is unsigned, and one above the width counts as the width.
/// Exactly that many bytes are read, so a length of zero never traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Permutation {
    /// The width of the value: 8, 16, 32 or 64.
    pub bits: u8,
    /// Whether the indices stand last first and count from the most significant bit, as IBM Z likes them.
    pub big_endian: bool,
}

impl Permutation {
    /// Every variant, with its name in the text form and as an import.
    pub const ALL: [(&'static str, Permutation); 8] = [
        ("bitpermute8", Permutation { bits: 8, big_endian: false }),
        ("bitpermute16", Permutation { bits: 16, big_endian: false }),
        ("bitpermute32", Permutation { bits: 32, big_endian: false }),
        ("bitpermute64", Permutation { bits: 64, big_endian: false }),
        ("bitpermute8_be", Permutation { bits: 8, big_endian: true }),
        ("bitpermute16_be", Permutation { bits: 16, big_endian: true }),
        ("bitpermute32_be", Permutation { bits: 32, big_endian: true }),
        ("bitpermute64_be", Permutation { bits: 64, big_endian: true }),
    ];

    /// The type of the value and of the result.
    pub fn ty(self) -> Type {
        if self.bits == 64 { Type::I64 } else { Type::I32 }
    }

    /// How many indices are read when the length operand is `length`.
    pub fn count(self, length: u64) -> u32 {
        length.min(self.bits.into()) as u32
    }

    /// The plain reference: the result for these indices, of which there are at most `bits`.
    pub fn apply(self, value: u64, indices: &[u8]) -> u64 {
        let append = |result: u64, index: u8| result << 1 | value >> (index % self.bits) & 1;
        if self.big_endian {
            indices.iter().map(|&index| !index).fold(0, append)
        } else {
            indices.iter().rev().copied().fold(0, append)
        }
    }
}
