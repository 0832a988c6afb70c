//! The store of decoded code.
//!
//! A trace is a run of instructions that is entered at its start. It goes on past conditional branches, each of
//! which is an exit. Traces may overlap. Code is never changed once it has run, so none is ever thrown away.

use rustc_hash::FxHashMap;

use crate::op::{Op, Registers};
use crate::timing::Demand;

/// The meaning of a [`crate::op::Kind::Custom`] operation.
pub(crate) type Custom = Box<dyn Fn(&mut Registers) -> u64 + Send>;

/// How many of the latest targets of indirect jumps and returns are found without hashing.
const RECENT: usize = 4096;

/// The address of some code, and its first operation once that is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub address: u64,
    pub op: Option<u32>,
}

impl Link {
    pub fn to(address: u64) -> Link {
        Link { address, op: None }
    }
}

/// A way out of a trace, with the sums of everything in the trace up to it.
#[derive(Clone, Debug)]
pub(crate) struct Exit {
    pub demand: Demand,
    pub instructions: u64,
    /// Where a direct branch leads.
    pub target: Link,
    /// The instruction after it.
    pub next: Link,
}

/// The instruction that an operation came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub address: u64,
    /// How many instructions of the trace lie before it.
    pub position: u32,
}

/// All the traces.
pub(crate) struct Code {
    pub ops: Vec<Op>,
    /// One for each operation.
    pub origins: Vec<Origin>,
    pub exits: Vec<Exit>,
    pub customs: Vec<Custom>,
    pub starts: Starts,
}

impl Code {
    pub fn new() -> Code {
        let starts = Starts { all: FxHashMap::default(), recent: Box::new([Link::to(0); RECENT]) };
        Code { ops: Vec::new(), origins: Vec::new(), exits: Vec::new(), customs: Vec::new(), starts }
    }
}

/// Finds the first operation of the trace at an address.
pub(crate) struct Starts {
    all: FxHashMap<u64, u32>,
    recent: Box<[Link; RECENT]>,
}

impl Starts {
    pub fn add(&mut self, address: u64, op: usize) {
        self.all.insert(address, op as u32);
    }

    #[inline(always)]
    pub fn find(&mut self, address: u64) -> Link {
        let recent = self.recent[Self::slot(address)];
        if recent.address == address { recent } else { self.search(address) }
    }

    /// Completes a link if its code has been decoded.
    #[inline(always)]
    pub fn follow(&mut self, link: &mut Link) -> Link {
        if link.op.is_none() {
            *link = self.search(link.address);
        }
        *link
    }

    #[cold]
    fn search(&mut self, address: u64) -> Link {
        let link = Link { address, op: self.all.get(&address).copied() };
        if link.op.is_some() {
            self.recent[Self::slot(address)] = link;
        }
        link
    }

    fn slot(address: u64) -> usize {
        (address >> 1) as usize % RECENT
    }
}
