//! Which lowering a `bitpermute` gets. The sequences themselves are with each architecture.

use inlab_guest_ir::ir::Permutation;
use inlab_guest_ir::params::{Params, PermuteSequences, VectorPermute};

use super::{Isa, Options};
use crate::s390x::Level;

/// The `bitpermute.*` parameters.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub unroll_limit: u32,
    pub vector: VectorPermute,
    pub sequences: PermuteSequences,
}

impl Settings {
    pub fn new(params: &Params) -> Self {
        Settings {
            unroll_limit: params.bitpermute_unroll_limit,
            vector: params.bitpermute_vector,
            sequences: params.bitpermute_sequences,
        }
    }

    /// Whether the sequences are inlab's own, and not OMR's.
    pub fn is_tuned(self) -> bool {
        self.sequences == PermuteSequences::Tuned
    }
}

/// A shape of code, with the constant count that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Unrolled(u32),
    Vector(u32),
    Loop,
    /// Left to the lowering that all targets share.
    Portable,
}

/// The form for a `bitpermute` that reads `count` indices, if that is a constant.
pub fn choose(options: &Options, variant: Permutation, count: Option<u32>) -> Form {
    let settings = options.permute;
    let longest_vector = match options.isa {
        _ if settings.vector == VectorPermute::Off => 0,
        Isa::X64 { bit_shuffle } if bit_shuffle && settings.is_tuned() && !variant.big_endian => 64,
        Isa::S390x(level) if level >= Level::Z14 && settings.is_tuned() => 64,
        Isa::S390x(level) if level >= Level::Z14 => 16,
        _ => 0,
    };
    match count {
        _ if settings.sequences == PermuteSequences::Portable => Form::Portable,
        Some(0) => Form::Portable,
        Some(count) if count > settings.unroll_limit && count <= longest_vector => Form::Vector(count),
        // The big-endian order was meant for VBPERM alone, and has no scalar sequences of its own.
        _ if variant.big_endian => Form::Portable,
        Some(count) if count <= settings.unroll_limit => Form::Unrolled(count),
        _ => Form::Loop,
    }
}
