//! The ways out of a trace.

use crate::timing::DEMAND_WORDS;

/// A number that belongs to an [`Exit`].
#[derive(Clone, Copy)]
pub(crate) enum Field {
    /// The number by which the predictor knows the branch.
    Site,
    /// A hash of the branch's address.
    Key,
    /// Where a direct branch leads.
    Target,
    /// The instruction after it.
    Next,
    /// A word of what the trace asks of the pipeline up to here.
    Demand(usize),
}

impl Field {
    #[inline(always)]
    pub fn position(self) -> usize {
        match self {
            Field::Site => 0,
            Field::Key => 1,
            Field::Target => 2,
            Field::Next => 3,
            Field::Demand(word) => 4 + word,
        }
    }
}

pub(crate) const EXIT_WORDS: usize = 4 + DEMAND_WORDS;

/// A way out of a trace.
#[derive(Clone, Copy, Default)]
pub(crate) struct Exit {
    pub words: [u64; EXIT_WORDS],
    /// How often the interpreter has left by it, if it is a conditional branch.
    pub departures: u64,
}

impl Exit {
    #[inline(always)]
    pub fn get(&self, field: Field) -> u64 {
        self.words[field.position()]
    }

    pub fn set(&mut self, field: Field, word: u64) {
        self.words[field.position()] = word;
    }
}
