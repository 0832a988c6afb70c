//! Cycles by instruction. It only watches the clock, so collecting it changes no count.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::code::Code;
use crate::timing::Time;

/// What one instruction cost over a whole run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstructionCost {
    /// Its address.
    pub address: u64,
    /// The simulated cycles for which it was the oldest unfinished instruction. So the cost of a mispredicted
    /// branch or a miss of the instruction cache falls on the instruction that follows.
    pub cycles: u64,
}

/// Is told whenever retirement may have moved on.
pub(crate) trait Watcher {
    /// The operation numbered `op` has been timed, and everything up to it retires at `retire`.
    fn operation(&mut self, op: usize, retire: Time);
    /// These operations have waited for units together.
    fn trace(&mut self, ops: RangeInclusive<usize>, retire: Time);
}

/// Watches nothing and costs nothing.
impl Watcher for () {
    fn operation(&mut self, _: usize, _: Time) {}
    fn trace(&mut self, _: RangeInclusive<usize>, _: Time) {}
}

/// The time charged to each operation.
#[derive(Default)]
pub(crate) struct Profile {
    spent: Vec<f64>,
    charged_until: Time,
}

impl Watcher for Profile {
    fn operation(&mut self, op: usize, retire: Time) {
        self.spent[op] += retire - std::mem::replace(&mut self.charged_until, retire);
    }

    fn trace(&mut self, ops: RangeInclusive<usize>, retire: Time) {
        let spent = &mut self.spent[ops];
        let share = (retire - std::mem::replace(&mut self.charged_until, retire)) / spent.len() as f64;
        spent.iter_mut().for_each(|spent| *spent += share);
    }
}

impl Profile {
    /// Makes room for all the operations of `code`.
    pub fn cover(&mut self, code: &Code) {
        self.spent.resize(code.ops.len(), 0.0);
    }

    /// The instructions that took any time, by address, with whole cycles that add up to `total`.
    pub fn costs(&self, code: &Code, total: u64) -> Vec<InstructionCost> {
        let mut by_address = BTreeMap::new();
        for (origin, spent) in code.origins.iter().zip(&self.spent).filter(|(_, spent)| **spent > 0.0) {
            *by_address.entry(origin.address).or_insert(0.0) += spent;
        }
        // Rounding the running sum, not its terms, loses nothing.
        let all = by_address.values().fold(0.0, |sum, spent| sum + spent);
        let (mut sum, mut given) = (0.0, 0);
        let costs = by_address.into_iter().map(|(address, spent)| {
            sum += spent;
            let due = (sum / all * total as f64).round() as u64;
            InstructionCost { address, cycles: due - std::mem::replace(&mut given, due) }
        });
        costs.filter(|cost| cost.cycles > 0).collect()
    }
}
