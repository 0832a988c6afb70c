//! Decoded traces, and how to find them.
//!
//! A trace is a run of instructions that is entered at its start. It goes on past conditional branches, each of
//! which is an exit. Traces may overlap. Code is never changed once it has run, so none is ever thrown away.

use rustc_hash::FxHashMap;

use crate::exit::Exit;
use crate::interpret::Step;
use crate::op::Registers;
use crate::profile::Profile;

/// The meaning of a [`crate::op::Kind::Custom`] operation.
pub(crate) type Custom = Box<dyn Fn(&mut Registers) -> u64 + Send>;

/// How many of the latest entries are found without hashing.
const RECENT: usize = 1 << 13;
/// With this bit, a step's number serves as the address of the rest of its trace.
const WITHIN: u64 = 1 << 63;

/// All that has been decoded.
#[derive(Default)]
pub(crate) struct Code {
    /// The steps of all traces, one trace after another.
    pub steps: Vec<Step>,
    pub exits: Vec<Exit>,
    pub customs: Vec<Custom>,
    pub entries: Entries,
    pub profile: Option<Profile>,
}

/// Where running can go on: the start of a trace, or the point in one at which its translation ends.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub address: u64,
    pub step: usize,
    /// How often the interpreter has started here.
    pub runs: u64,
    /// Where its translation is.
    pub label: Option<Label>,
}

/// A function of translated code, and a place in it.
#[derive(Clone, Copy)]
pub(crate) struct Label {
    pub region: u32,
    pub piece: u32,
}

pub(crate) struct Entries {
    pub all: Vec<Entry>,
    by_address: FxHashMap<u64, u32>,
    /// Guesses at the entry of an address.
    recent: Box<[u32; RECENT]>,
}

impl Default for Entries {
    fn default() -> Entries {
        Entries { all: Vec::new(), by_address: FxHashMap::default(), recent: Box::new([0; RECENT]) }
    }
}

impl Entries {
    pub fn add(&mut self, address: u64, step: usize) {
        self.by_address.entry(address).or_insert_with(|| {
            self.all.push(Entry { address, step, runs: 0, label: None });
            self.all.len() as u32 - 1
        });
    }

    /// Adds an entry in the middle of a trace, and gives its address.
    pub fn add_within(&mut self, step: usize) -> u64 {
        let address = WITHIN | (step as u64) << 1;
        self.add(address, step);
        address
    }

    #[inline(always)]
    pub fn find(&mut self, address: u64) -> Option<&mut Entry> {
        let recent = &mut self.recent[(address >> 1) as usize % RECENT];
        if self.all.get(*recent as usize)?.address != address {
            *recent = *self.by_address.get(&address)?;
        }
        self.all.get_mut(*recent as usize)
    }
}
