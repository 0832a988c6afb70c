//! Reading a profile, and the two changes that are made from outside generated code.

use std::fmt;

use super::slot::{FIRST_FLAG, SECOND_FLAG};
use super::{Kind, Slot, read_word, write_word};

/// What a profile has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Nothing.
    Uninitialized,
    /// The branch has been reached.
    Visited,
    /// Whether the condition has been true, and whether false.
    Seen([bool; 2]),
    /// How often it has been true, and how often false.
    Counted([u64; 2]),
    /// Only the value, or the class, with these bits.
    Only(Kind, u64),
    /// Several values.
    Generic,
}

impl State {
    /// For a condition, the relative frequencies of true and of false; 0 for what was never seen.
    pub fn weights(self) -> [u64; 2] {
        match self {
            State::Seen(seen) => seen.map(u64::from),
            State::Counted(counts) => counts,
            _ => [0; 2],
        }
    }
}

impl Slot {
    fn flag_mask(self) -> u8 {
        ((1 << self.kind.flag_bits()) - 1) << (self.flags % 8)
    }

    fn set_flags(self, area: &mut [u8], flags: u8) {
        let byte = &mut area[(self.flags / 8) as usize];
        *byte = *byte & !self.flag_mask() | flags << (self.flags % 8) & self.flag_mask();
    }

    /// Its state in `area`.
    pub fn read(self, area: &[u8]) -> State {
        if let Some(counts) = self.kind.counts() {
            return match counts.map(|count| read_word(area, self.data + count.offset, count.bytes)) {
                [0, 0] => State::Uninitialized,
                counts => State::Counted(counts),
            };
        }
        match (self.kind, (area[(self.flags / 8) as usize] & self.flag_mask()) >> (self.flags % 8)) {
            (_, 0) => State::Uninitialized,
            (Kind::Branch, _) => State::Visited,
            (Kind::Condition, flags) => State::Seen([flags & FIRST_FLAG != 0, flags & SECOND_FLAG != 0]),
            (kind, FIRST_FLAG) => State::Only(kind, read_word(area, self.data, kind.data_bytes())),
            _ => State::Generic,
        }
    }

    /// Moves it to the state on which nothing is speculated. Code that is already compiled stays as it is.
    pub fn disable(self, area: &mut [u8]) {
        self.set_flags(area, FIRST_FLAG | SECOND_FLAG);
        for count in self.kind.counts().into_iter().flatten() {
            let at = self.data + count.offset;
            write_word(area, at, count.bytes, read_word(area, at, count.bytes).max(1));
        }
    }

    /// Makes it forget all it has seen. This is the only way back from generic.
    pub fn reset(self, area: &mut [u8]) {
        self.set_flags(area, 0);
        area[self.data as usize..][..self.kind.data_bytes() as usize].fill(0);
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            State::Uninitialized => f.write_str("uninitialized"),
            State::Visited => f.write_str("visited"),
            State::Generic => f.write_str("generic"),
            State::Seen([was_true, was_false]) => write!(f, "was true: {was_true}, was false: {was_false}"),
            State::Counted([yes, no]) => {
                write!(f, "true {:.4} of the time ({yes} true, {no} false)", yes as f64 / (yes + no) as f64)
            }
            State::Only(Kind::Byte, bits) => write!(f, "always {}", bits as i8),
            State::Only(Kind::Int, bits) => write!(f, "always {}", bits as i32),
            State::Only(Kind::Float, bits) => write!(f, "always {:?}", f32::from_bits(bits as u32)),
            State::Only(Kind::Double, bits) => write!(f, "always {:?}", f64::from_bits(bits)),
            State::Only(_, bits) => write!(f, "always {}", bits as i64),
        }
    }
}
