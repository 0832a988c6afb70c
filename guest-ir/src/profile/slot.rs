//! The kinds of profile, and where each one's state lies in its area.

use serde::{Deserialize, Serialize};

/// What a profile watches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// Whether a place was ever reached.
    Branch,
    /// Which outcomes of a condition were seen.
    Condition,
    /// How often each outcome was seen.
    CountingCondition,
    /// How often a loop went on and how often it ended.
    LoopCondition,
    /// The same counts, told once per loop how many trips it will make.
    CountedLoop,
    /// The only value seen of an 8-bit integer.
    Byte,
    /// The same of a 32-bit integer.
    Int,
    /// The same of a 64-bit integer.
    Long,
    /// The same of a single-precision float, by its bits: 0.0 is not -0.0, and a NaN is only itself.
    Float,
    /// The same of a double-precision float.
    Double,
    /// The only class seen. No class at all, which is 0, makes it generic.
    ExactClass,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Kind; 11] = {
        use Kind::*;
        [
            Branch,
            Condition,
            CountingCondition,
            LoopCondition,
            CountedLoop,
            Byte,
            Int,
            Long,
            Float,
            Double,
            ExactClass,
        ]
    };

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Branch => "branch",
            Kind::Condition => "condition",
            Kind::CountingCondition => "counting condition",
            Kind::LoopCondition => "loop condition",
            Kind::CountedLoop => "counted loop",
            Kind::Byte => "byte value",
            Kind::Int => "int value",
            Kind::Long => "long value",
            Kind::Float => "float value",
            Kind::Double => "double value",
            Kind::ExactClass => "exact class",
        }
    }

    /// How many bits of a flag byte it takes.
    pub fn flag_bits(self) -> u32 {
        match self {
            Kind::CountingCondition | Kind::LoopCondition | Kind::CountedLoop => 0,
            Kind::Branch => 1,
            _ => 2,
        }
    }

    /// How many bytes its value or its counts take.
    pub fn data_bytes(self) -> u32 {
        match self {
            Kind::Branch | Kind::Condition => 0,
            Kind::Byte => 1,
            Kind::Int | Kind::Float | Kind::ExactClass => 4,
            Kind::CountingCondition | Kind::Long | Kind::Double => 8,
            Kind::LoopCondition | Kind::CountedLoop => 12,
        }
    }

    /// For a counting kind, the counts of true and of false outcomes.
    pub(super) fn counts(self) -> Option<[Count; 2]> {
        let count = |offset, bytes, bits: u32| Count { offset, bytes, limit: (1 << bits) - 1 };
        match self {
            // Each stops at 30 bits so that their sum fits a signed word.
            Kind::CountingCondition => Some([count(0, 4, 30), count(4, 4, 30)]),
            Kind::LoopCondition | Kind::CountedLoop => Some([count(0, 8, 63), count(8, 4, 31)]),
            _ => None,
        }
    }
}

/// A saturating count within a profile's data.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub offset: u32,
    pub bytes: u32,
    pub limit: u64,
}

/// The flag of a condition that has been true, of a branch that has been reached, and of a value that is unique.
pub(super) const FIRST_FLAG: u8 = 1;
/// The flag of a condition that has been false, and of a value that is generic.
pub(super) const SECOND_FLAG: u8 = 2;

/// One profile of an area. All zeros is its starting state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    /// What it watches.
    pub kind: Kind,
    /// Where its flags start, in bits. They do not straddle bytes.
    pub flags: u32,
    /// Where its data starts, in bytes.
    pub data: u32,
}

impl Slot {
    /// The same profile, seen from an area that starts `offset` bytes earlier.
    pub fn within(self, offset: u32) -> Slot {
        Slot { flags: self.flags + 8 * offset, data: self.data + offset, ..self }
    }
}

/// Lays out a profile area.
#[derive(Clone, Debug)]
pub struct Area {
    bytes: u32,
    /// The next free bit of the last flag byte, or a multiple of 8 if that is full.
    next_flag: u32,
}

impl Area {
    /// An area whose first `bytes` are taken.
    pub fn after(bytes: u32) -> Self {
        Area { bytes, next_flag: 0 }
    }

    /// Makes room for a profile.
    pub fn add(&mut self, kind: Kind) -> Slot {
        if self.next_flag + kind.flag_bits() > self.next_flag.next_multiple_of(8) {
            self.next_flag = self.bytes * 8;
            self.bytes += 1;
        }
        let data = self.bytes.next_multiple_of(kind.data_bytes().clamp(1, 8));
        let slot = Slot { kind, flags: self.next_flag, data };
        self.next_flag += kind.flag_bits();
        self.bytes = data + kind.data_bytes();
        slot
    }

    /// Its size, in whole words.
    pub fn bytes(&self) -> u32 {
        self.bytes.next_multiple_of(8)
    }
}
