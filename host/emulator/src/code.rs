//! Traces, and the links between them.
//!
//! A trace is a run of instructions that is entered at its start. It goes on past conditional branches, each of
//! which is an exit. Traces may overlap. Code is never changed once it has run, so none is ever thrown away.

use rustc_hash::FxHashMap;

use crate::op::Registers;
use crate::timing::Demand;

/// The meaning of a [`crate::op::Kind::Custom`] operation.
pub(crate) type Custom = Box<dyn Fn(&mut Registers) -> u64 + Send>;

/// How many of the latest targets of indirect jumps and returns are found without hashing.
const RECENT: usize = 4096;

/// The address of some code, and its first step once that is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub address: u64,
    pub step: u32,
}

impl Link {
    const UNKNOWN: u32 = u32::MAX;

    pub fn to(address: u64) -> Link {
        Link { address, step: Link::UNKNOWN }
    }

    #[inline(always)]
    pub fn is_known(self) -> bool {
        self.step != Link::UNKNOWN
    }
}

/// A way out of a trace, with the sums of everything in the trace up to it.
#[derive(Clone, Debug)]
pub(crate) struct Exit {
    pub demand: Demand,
    /// Where a direct branch leads.
    pub target: Link,
    /// The instruction after it.
    pub next: Link,
}

/// Finds the first step of the trace at an address.
pub(crate) struct Starts {
    all: FxHashMap<u64, u32>,
    recent: [Link; RECENT],
}

impl Starts {
    pub fn new() -> Starts {
        Starts { all: FxHashMap::default(), recent: [Link::to(0); RECENT] }
    }

    pub fn add(&mut self, address: u64, step: usize) {
        self.all.insert(address, step as u32);
    }

    #[inline(always)]
    pub fn find(&mut self, address: u64) -> Link {
        let recent = self.recent[Self::slot(address)];
        if recent.address == address { recent } else { self.search(address) }
    }

    /// Completes a link if its code has been decoded.
    #[inline(always)]
    pub fn follow(&mut self, link: &mut Link) -> Link {
        if !link.is_known() {
            *link = self.search(link.address);
        }
        *link
    }

    #[cold]
    fn search(&mut self, address: u64) -> Link {
        let link = Link { address, step: self.all.get(&address).copied().unwrap_or(Link::UNKNOWN) };
        if link.is_known() {
            self.recent[Self::slot(address)] = link;
        }
        link
    }

    fn slot(address: u64) -> usize {
        (address >> 1) as usize % RECENT
    }
}
