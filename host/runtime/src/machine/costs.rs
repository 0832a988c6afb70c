//! Where a run's fuel or cycles went.

use std::collections::BTreeMap;

use anyhow::Context;
use inlab_emit::native::Image;
use inlab_emit::wasm::{Counter, CounterMemory, Counting, Grain};
use inlab_guest_ir::ir::{Frame, FuncId, Origin, Position};
use inlab_guest_ir::params::FuelModel;

use super::statistics::COUNTING;
use crate::engine::{Current, Engine};

/// What each piece of code cost, by its id in the machine. Code that never ran is left out.
pub type Costs = BTreeMap<FuncId, CodeCosts>;

/// What one function's code cost, its callees aside.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CodeCosts {
    /// The name of code that no compilation made, such as a routine of the runtime.
    pub name: String,
    /// Whether this is no code, but a kind of the host's [`Work`](super::Work).
    pub is_host: bool,
    /// Fuel or simulated cycles, by inlined frame and position.
    pub by_origin: BTreeMap<(Frame, Position), u64>,
}

impl CodeCosts {
    /// The cost of all of it.
    pub fn total(&self) -> u64 {
        self.by_origin.values().sum()
    }

    pub(super) fn without_source(name: String, cost: u64) -> Self {
        CodeCosts { name, is_host: false, by_origin: [((Frame::ROOT, Position::NONE), cost)].into() }
    }

    fn add(&mut self, origin: Origin, cost: u64) {
        *self.by_origin.entry((origin.frame, origin.position)).or_default() += cost;
    }
}

/// Where the operators of a Wasm body came from.
#[derive(Clone, Debug)]
pub enum Provenance {
    /// From IR: the origin of the code from each offset on.
    Emitted(Vec<(u32, Origin)>),
    /// From the program's file, in which the body starts at this offset.
    Copied(u32),
    /// It is not asked. If that goes for every body, only their totals are counted.
    Unknown,
}

impl Provenance {
    fn origin(&self, offset: u32) -> Origin {
        match self {
            Provenance::Unknown => Origin::root(Position::NONE),
            Provenance::Copied(start) => Origin::root(Position::at(start + offset)),
            Provenance::Emitted(origins) => {
                let before = &origins[..origins.partition_point(|&(start, _)| start <= offset)];
                before.last().map_or(Origin::root(Position::NONE), |&(_, origin)| origin)
            }
        }
    }
}

/// The counters of one Wasm module.
pub(super) struct Tally {
    counters: Vec<Counter>,
    /// The module's bodies, in order.
    bodies: Vec<(FuncId, Provenance)>,
}

impl Tally {
    /// Adds counters to the module in `bytes`.
    pub fn add_to(
        bytes: &mut Vec<u8>,
        bodies: Vec<(FuncId, Provenance)>,
        model: FuelModel,
    ) -> anyhow::Result<Self> {
        let is_coarse = bodies.iter().all(|(_, provenance)| matches!(provenance, Provenance::Unknown));
        let grain = if is_coarse { Grain::Function } else { Grain::Operator };
        let counting =
            Counting::new(bytes, grain, Current::prices(model)).context("cannot add counters to the code")?;
        *bytes = counting.bytes;
        Ok(Tally { counters: counting.counters, bodies })
    }

    /// Adds what an instance of that module has counted in its [`CounterMemory`] to `costs`.
    pub fn read(&self, memory: &[u8], costs: &mut Costs) {
        for (index, counter) in self.counters.iter().enumerate() {
            let count = CounterMemory::read(memory, index);
            let (code, provenance) = &self.bodies[counter.body];
            for &(offset, fuel) in counter.charges.iter().filter(|_| count > 0) {
                let origin = provenance.origin(offset);
                if origin != COUNTING {
                    costs.entry(*code).or_default().add(origin, count.saturating_mul(fuel));
                }
            }
        }
    }
}

/// The costs of native code, given the cycles at each address.
pub(super) fn of_image(image: &Image, cycles: &BTreeMap<u64, u64>) -> Costs {
    let mut costs = Costs::new();
    for (&address, &cycles) in cycles {
        let placed = image.function_at(address).expect("only placed code runs");
        let named = || CodeCosts { name: image.name(placed.id), ..CodeCosts::default() };
        costs.entry(placed.id).or_insert_with(named).add(placed.origin(address), cycles);
    }
    costs
}
