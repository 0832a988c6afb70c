//! The price of each thing that the host does for a program.
//!
//! A price is in cycles of the host. It depends only on the size of the work, never on a clock, so that results
//! reproduce. `docs/costs.md` lists the prices and says how they were measured.

use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::FuelModel;

use super::{CodeCosts, Costs};

/// The fuel that ordinary code uses in one cycle of the host.
pub fn fuel_per_cycle(model: FuelModel) -> f64 {
    match model {
        FuelModel::Wasmtime => 3.0,
        FuelModel::Weighted => 2.0,
        FuelModel::Off => 0.0,
    }
}

/// What one kind of [`Work`] costs.
#[derive(Clone, Copy, Debug)]
pub struct Price {
    /// What the manual and `explain` call that work.
    pub name: &'static str,
    /// The cycles for doing it at all.
    pub fixed: u32,
    /// The cycles for each unit.
    pub each: f64,
    /// What a unit is; empty if the price is fixed.
    pub unit: &'static str,
}

macro_rules! prices {
    ($($work:ident $name:literal: $fixed:literal $(+ $each:literal per $unit:literal)?;)*) => {
        /// A kind of work that the host does for a program.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Work {
            $(#[doc = concat!("The price of ", $name, ".")] $work,)*
        }

        /// The price of each kind of [`Work`], in its order.
        pub const PRICES: &[Price] =
            &[$(Price { name: $name, fixed: $fixed, each: 0.0 $(+ $each)?, unit: concat!("" $(, $unit)?) },)*];
    };
}

prices! {
    Refill "finding room for objects": 130;
    FreshMemory "touching fresh memory": 0 + 1500.0 per "KiB";
    Collect "starting a collection": 500 + 2.0 per "KiB of heap";
    Mark "marking objects": 0 + 25.0 per "reference";
    Scan "scanning for references": 0 + 3.0 per "word";
    Classes "searching or changing classes": 200 + 25.0 per "step";
    Tiering "telling the JIT of a count": 130 + 2.0 per "node swept";
    Rebuild "rebuilding frames": 500 + 30.0 per "value";
    Simple "reading the clock, multiplying modulo, or packing a Float": 130;
    Large "computing with large Integers": 260 + 2.0 per "word step";
    Math "computing a function of Math": 150;
    Power "raising a Float to a power": 90 + 25.0 per "multiplication";
    Modulo "taking a Float modulo another": 120 + 0.125 per "bit of the quotient";
    Round "rounding a Float": 150;
    Shortest "printing a Float in the fewest digits": 230 + 1200.0 per "exponent";
    Digits "printing a Float to a precision": 600 + 100.0 per "digit";
    Parse "reading a Float": 250 + 4.0 per "byte";
    Move "moving elements within an Array": 120 + 0.35 per "element";
    Compare "comparing Strings, or testing one for ASCII": 115 + 0.06 per "byte";
    Hash "hashing a String, or testing it for UTF-8": 100 + 0.6 per "byte";
    Find "searching a String": 150 + 0.125 per "byte";
    FindLast "searching a String backwards": 150 + 0.4 per "byte";
    Recase "changing the case of a String": 200 + 22.0 per "byte";
    Match "compiling or matching a Regexp": 400 + 20.0 per "step";
    Input "reading input in Ruby": 400 + 0.25 per "byte";
    WasiCall "calling WASI": 400;
    Transfer "copying to or from a file": 0 + 0.25 per "byte";
    Entries "going through buffers, events or paths": 0 + 30.0 per "entry";
    Path "reading a path": 0 + 5.0 per "byte";
    FileGrowth "making a file longer": 0 + 3.0 per "byte";
    FolderSearch "searching or listing a folder": 0 + 120.0 per "step";
    FolderChange "changing a folder": 0 + 1000.0 per "name";
    Random "making random bytes": 0 + 3.0 per "byte";
    Output "writing output": 130 + 1.5 per "byte";
    Flush "flushing output": 5000;
}

impl Work {
    /// The cycles that so many units of it take.
    pub fn cycles(self, units: u64) -> f64 {
        let price = &PRICES[self as usize];
        f64::from(price.fixed) + price.each * units as f64
    }
}

/// What a machine has charged for each kind of [`Work`], in its own unit.
pub(super) struct Bill {
    by_work: [u64; PRICES.len()],
    pub total: u64,
    /// What is owed besides, which is less than 1.
    fraction: f64,
}

impl Default for Bill {
    fn default() -> Self {
        Bill { by_work: [0; PRICES.len()], total: 0, fraction: 0.0 }
    }
}

impl Bill {
    /// Adds `amount`, and gives the whole units that are due. If those are more than are `left`, it takes all.
    pub fn pay(&mut self, work: Work, amount: f64, left: u64) -> Option<u64> {
        let owed = self.fraction + amount;
        let due = owed as u64;
        self.fraction = owed - due as f64;
        self.by_work[work as usize] += due.min(left);
        self.total += due.min(left);
        (due <= left).then_some(due)
    }

    /// Adds each kind of work to `costs` as if it were a function, under an id that no function has.
    pub fn add_to(&self, costs: &mut Costs) {
        for ((price, &amount), index) in PRICES.iter().zip(&self.by_work).zip(1..) {
            if amount > 0 {
                let work = CodeCosts::without_source(format!("host: {}", price.name), amount);
                costs.insert(FuncId::at(u32::MAX - index), CodeCosts { is_host: true, ..work });
            }
        }
    }
}
