//! The classes of operation that a CPU file gives timings for.

macro_rules! classes {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:literal $needed:ident,)*) => {
        /// Operations that every CPU times alike.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Class {
            $($(#[doc = $doc])+ $variant,)*
        }

        impl Class {
            /// Every class, its name in a CPU file, and the CPUs that must time it.
            pub(super) const ALL: &[(Class, &str, NeededBy)] = &[$((Class::$variant, $name, NeededBy::$needed),)*];
        }
    };
}

/// The CPUs whose code can hold a class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NeededBy {
    All,
    X86,
    Z,
    Vectors,
}

classes! {
    /// Doing nothing, or clearing a register in a way that does not wait for its old value.
    Nothing "nothing" All,
    /// Copying a general register.
    Move "move" All,
    /// Addition, logic, extension and constants.
    Alu "alu" All,
    /// Comparing integers.
    Compare "compare" All,
    /// A shift.
    Shift "shift" All,
    /// A rotation.
    Rotate "rotate" All,
    /// A conditional move.
    Select "select" All,
    /// Counting the bits that are set.
    CountOnes "count_ones" All,
    /// Counting leading or trailing zeros.
    CountZeros "count_zeros" All,
    /// A 32-bit product.
    Multiply32 "multiply32" All,
    /// A 64-bit product.
    Multiply64 "multiply64" All,
    /// A product of twice the width.
    MultiplyWide "multiply_wide" All,
    /// A 32-bit division.
    Divide32 "divide32" All,
    /// A 64-bit division.
    Divide64 "divide64" All,
    /// A load that hits the first-level cache.
    Load "load" All,
    /// The same, if it also extends the sign or reverses the bytes.
    LoadConverted "load_converted" All,
    /// The same, into a floating-point or vector register.
    LoadFloat "load_float" All,
    /// A store of 32 or 64 bits. Its latency is the time until a load can give the value.
    Store "store" All,
    /// A store of 8 or 16 bits.
    StoreNarrow "store_narrow" All,
    /// A store from a floating-point register.
    StoreFloat "store_float" All,
    /// A jump, call or return, or a branch on flags.
    Branch "branch" All,
    /// A comparison and branch in one instruction.
    CompareBranch "compare_branch" All,
    /// Copying or clearing a floating-point register.
    FloatMove "float_move" All,
    /// Logic on the bits of a float.
    FloatLogic "float_logic" All,
    /// Floating-point addition and subtraction.
    FloatAdd "float_add" All,
    /// Floating-point multiplication.
    FloatMultiply "float_multiply" All,
    /// Floating-point division.
    FloatDivide "float_divide" All,
    /// A square root.
    FloatRoot "float_root" All,
    /// Comparing floats.
    FloatCompare "float_compare" All,
    /// Rounding to a whole number, or changing precision.
    FloatRound "float_round" All,
    /// Converting an integer to a float.
    IntToFloat "int_to_float" All,
    /// Converting a float to an integer.
    FloatToInt "float_to_int" All,
    /// Copying bits from a general register to a floating-point or vector register.
    ToVector "to_vector" All,
    /// Copying them back.
    FromVector "from_vector" All,

    /// `lea` with a base, an index and a displacement.
    Address "address" X86,
    /// A shift or rotation by `cl`.
    ShiftByCl "shift_by_cl" X86,
    /// `setcc`.
    SetFlag "set_flag" X86,
    /// What a conditional jump adds to the comparison or arithmetic just before it.
    FusedBranch "fused_branch" X86,

    /// Rotating bits and ORing some of them into a register.
    InsertBits "insert_bits" Z,
    /// Branch on count.
    CountBranch "count_branch" Z,
    /// What loading or storing several registers costs besides the accesses, which take no dispatch slots.
    Multiple "multiple" Z,

    /// Vector logic, arithmetic and byte permutation; on x86-64, copying a mask register.
    Vector "vector" Vectors,
    /// Gathering bits by a vector of indices.
    BitShuffle "bit_shuffle" Vectors,
}
