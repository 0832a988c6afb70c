//! Micro-operations: the small language into which both architectures are decoded.

use crate::float::{Format, Rounding};

/// The number of a 64-bit register. The general registers of both architectures are 0 to 15.
pub(crate) type Reg = u8;

/// Always 0, and always ready.
pub(crate) const ZERO: Reg = 16;
/// The flags, or the condition code: a number below 16.
pub(crate) const FLAGS: Reg = 17;
/// Passes a value between the operations of one instruction.
pub(crate) const TEMP: Reg = 18;
/// Another such register.
pub(crate) const TEMP2: Reg = 19;
/// Takes the second result of a [`Kind::Pair`]. It is not timed.
pub(crate) const SECOND: Reg = 20;
/// The first of the eight mask registers of AVX-512.
pub(crate) const MASKS: Reg = 24;
/// A temporary vector. A vector lies in consecutive registers, and the first one's time stands for them all.
pub(crate) const TEMP_VECTOR: Reg = 32;
/// The first floating-point or vector register.
pub(crate) const VECTORS: Reg = 40;

/// The value of every register, as a [`Kind::Custom`] operation sees them.
pub(crate) struct Registers<'a>(pub &'a mut [[u8; 8]]);

impl Registers<'_> {
    pub fn get(&self, reg: Reg) -> u64 {
        u64::from_le_bytes(self.0[usize::from(reg)])
    }

    pub fn set(&mut self, reg: Reg, value: u64) {
        self.0[usize::from(reg)] = value.to_le_bytes();
    }
}

/// The bits in which an operation that sets flags sums up its result.
pub(crate) mod outcome {
    pub const ZERO: u8 = 1;
    pub const NEGATIVE: u8 = 2;
    /// A carry, a borrow, or "less" for floats.
    pub const CARRY: u8 = 4;
    pub const OVERFLOW: u8 = 8;
    /// A comparison with a NaN. No integer is both zero and negative.
    pub const UNORDERED: u8 = ZERO | NEGATIVE | CARRY;
}

/// The bits of a [`Condition`] that compares two values directly.
pub(crate) mod order {
    pub const LESS: u16 = 1;
    pub const EQUAL: u16 = 2;
    pub const GREATER: u16 = 4;
}

/// A set of values of [`FLAGS`], one bit for each, or of [`order`]s.
pub(crate) type Condition = u16;

/// What an operation does.
///
/// `A` is the register `a`, and `B` is the register `b` plus `constant`. A result goes to the bits of `d` that
/// `mask` has; the others are copied from `c`. That one rule covers zero extension, partial registers and bit
/// fields. An operation waits for `a` and `b` unless it says otherwise.
///
/// `spare` counts the high bits that an operation on narrower values ignores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// `B`, once `a` is ready too: a write to part of a register, which depends on the rest.
    Merge,
    /// `A + (b << scale) + constant`.
    Add {
        scale: u8,
    },
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    /// `A << (B & counts)`.
    ShiftLeft {
        counts: u8,
    },
    ShiftRight {
        counts: u8,
        spare: u8,
    },
    ShiftRightSigned {
        counts: u8,
        spare: u8,
    },
    RotateLeft32,
    RotateLeft64,
    ExtendSign {
        spare: u8,
    },
    /// `B` if the condition holds, else `A`; waits for the flags too.
    Select(Condition),
    /// Whether the condition holds of `A`.
    Test(Condition),
    FloatAdd(Format),
    FloatSubtract(Format),
    FloatMultiply(Format),
    FloatDivide(Format),
    /// This and the next two wait for `c` too.
    Function(Function),
    /// Its second result goes to [`SECOND`], and it keeps no bits of `c`.
    Pair(Pair),
    /// Whatever the closure numbered `constant` gives. This serves vectors and fused multiply-add, which are
    /// rare enough to be left to the interpreter.
    Custom,

    // These four set `FLAGS` to the nibble of `mask` that their [`outcome`] picks.
    FlagsOfAdd {
        spare: u8,
    },
    FlagsOfSubtract {
        spare: u8,
    },
    FlagsOfAnd {
        spare: u8,
    },
    FlagsOfFloats(Format),
    /// Marks where the flags change in a way that no back end relies on. It is never executed.
    ForgetFlags,

    // These access `A + (b << scale) + constant`. A store writes `c + mask`.
    Load {
        bytes: u8,
        signed: bool,
        big_endian: bool,
        scale: u8,
    },
    /// Loads those of 64 bytes that the bits of `c` pick into the vector `d`, and clears the others.
    LoadVector {
        scale: u8,
    },
    Store {
        bytes: u8,
        big_endian: bool,
        scale: u8,
    },

    /// The code goes on into the cache line at `constant`.
    Fetch,
    /// Comes before each operation of an in-order CPU, and holds up dispatch until `a`, `b` and `c` are ready.
    Stall,
    /// Adds one to the word at `constant`, and takes no simulated time.
    Count,
    /// Comes before each operation while cycles are collected by address. `constant` numbers its account.
    Watch,

    // The rest can leave the trace. `mask` numbers their exit and their place in the predictor.
    BranchOnFlags(Condition),
    /// Branches on the order of `A` and `B`.
    BranchSigned {
        spare: u8,
        condition: Condition,
    },
    BranchUnsigned {
        spare: u8,
        condition: Condition,
    },
    /// Branches on the order of `A & B` and zero.
    BranchOnAnd {
        spare: u8,
        condition: Condition,
    },
    Jump,
    /// Both calls return to `constant`.
    Call,
    /// To `A`, like the next two.
    JumpIndirect,
    CallIndirect,
    Return,
    /// Goes on to the next instruction, because the trace is long enough.
    Continue,
    /// Hands over to the machine.
    System,
}

impl Kind {
    /// Whether it is a branch that may stay in its trace.
    pub fn is_conditional(self) -> bool {
        use Kind::*;
        matches!(self, BranchOnFlags(_) | BranchSigned { .. } | BranchUnsigned { .. } | BranchOnAnd { .. })
    }

    pub fn can_leave(self) -> bool {
        use Kind::*;
        self.is_conditional()
            || matches!(self, Jump | Call | JumpIndirect | CallIndirect | Return | Continue | System)
    }
}

/// A less common function of `A`, or of `A` and `B`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    CountOnes {
        spare: u8,
    },
    CountOnesByByte,
    LeadingZeros {
        spare: u8,
    },
    TrailingZeros {
        spare: u8,
    },
    /// As many low bits of `A` as the low byte of `B` says.
    KeepLow,
    /// 0 if the bits of `A` that `B` picks are all clear, 3 if all are set, and else 1 plus the leftmost one.
    TestUnderMask,
    Root(Format),
    Round(Format, Rounding),
    Convert {
        from: Format,
        to: Format,
    },
    FromInteger {
        format: Format,
        spare: u8,
    },
    /// To an integer, which is the least one if the float does not fit.
    Truncate {
        format: Format,
        spare: u8,
    },
    /// To the nearest integer that fits, or the least one for a NaN.
    Saturate(Format, Rounding),
}

/// A function of `A` and `B` with two results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pair {
    /// The low and the high half of the product.
    Multiply {
        spare: u8,
    },
    /// The quotient and the remainder. The back ends fill the upper half of a dividend with zeros or with its
    /// sign, so that half is only waited for.
    Divide {
        spare: u8,
    },
    DivideSigned {
        spare: u8,
    },
    /// `B` without its highest one, and the number of zeros above that.
    LeadingOne,
}

/// A micro-operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Op {
    pub kind: Kind,
    pub d: Reg,
    pub a: Reg,
    pub b: Reg,
    pub c: Reg,
    pub constant: u64,
    pub mask: u64,
    /// Cycles between the dispatch of the operation before it and its own.
    pub dispatch: f64,
    /// Cycles from its last operand to its result.
    pub latency: f64,
}

/// Where a result goes.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub reg: Reg,
    /// The bits that the result fills.
    pub mask: u64,
    /// Where the other bits come from.
    pub rest: Reg,
}

impl Place {
    pub fn whole(reg: Reg) -> Place {
        Place::cleared(reg, u64::MAX)
    }

    /// Some bits of a register, whose others become 0.
    pub fn cleared(reg: Reg, mask: u64) -> Place {
        Place { reg, mask, rest: ZERO }
    }

    /// Some bits of a register, whose others stay.
    pub fn part(reg: Reg, mask: u64) -> Place {
        Place { reg, mask, rest: reg }
    }
}

/// A second operand: a register plus a constant.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub reg: Reg,
    pub constant: u64,
}

impl Source {
    pub fn constant(constant: u64) -> Source {
        Source { reg: ZERO, constant }
    }
}

impl From<Reg> for Source {
    fn from(reg: Reg) -> Source {
        Source { reg, constant: 0 }
    }
}

impl Op {
    /// An operation that takes no time yet.
    pub fn new(kind: Kind, to: Place, a: Reg, b: impl Into<Source>) -> Op {
        let Source { reg: b, constant } = b.into();
        Op { kind, d: to.reg, a, b, c: to.rest, constant, mask: to.mask, dispatch: 0.0, latency: 0.0 }
    }

    /// Copies `from`.
    pub fn copy(to: Place, from: impl Into<Source>) -> Op {
        let from = from.into();
        Op::new(Kind::Add { scale: 0 }, to, from.reg, Source::constant(from.constant))
    }

    /// Stores `value` at `base` plus `index`.
    pub fn store(kind: Kind, base: Reg, index: Source, value: Source) -> Op {
        Op::new(kind, Place { reg: TEMP, mask: value.constant, rest: value.reg }, base, index)
    }

    /// Sets the flags to what `meaning` makes of the operation's [`outcome`].
    pub fn flags(kind: Kind, a: Reg, b: impl Into<Source>, meaning: impl Fn(u8) -> u8) -> Op {
        let nibbles =
            (0..16).fold(0, |nibbles, outcome| nibbles | u64::from(meaning(outcome)) << (4 * outcome));
        Op::new(kind, Place::cleared(FLAGS, nibbles), a, b)
    }

    /// An operation without a result.
    pub fn control(kind: Kind, a: Reg, b: impl Into<Source>) -> Op {
        Op::new(kind, Place::cleared(TEMP, 0), a, b)
    }

    /// The number of the exit of an operation that can leave its trace.
    pub fn exit(&self) -> Option<usize> {
        self.kind.can_leave().then_some(self.mask as u32 as usize)
    }

    pub fn set_exit(&mut self, exit: usize, site: usize) {
        self.mask = exit as u64 | (site as u64) << 32;
    }

    pub fn reads_flags(&self) -> bool {
        self.a == FLAGS || matches!(self.kind, Kind::Select(_))
    }
}
