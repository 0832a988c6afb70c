//! Cycles by instruction. It only watches the clock, so collecting it changes no count.

use std::collections::BTreeMap;

use crate::timing::{CYCLE, Time};

/// The time charged to each operation.
#[derive(Default)]
pub(crate) struct Profile {
    /// An instruction's address, and the time charged to one of its operations.
    accounts: Vec<(u64, Time)>,
    /// The accounts of the operations since the pipeline last settled.
    recent: Vec<usize>,
    charged_until: Time,
}

impl Profile {
    /// A new account for an operation of the instruction at `address`.
    pub fn open(&mut self, address: u64) -> usize {
        self.accounts.push((address, 0));
        self.accounts.len() - 1
    }

    /// Notes that the next operation begins, and that those before it retire at `retire`.
    pub fn begin(&mut self, account: usize, retire: Time) {
        self.charge_latest(retire);
        self.recent.push(account);
    }

    /// Notes that waiting for units has put off retirement from `before` until `after`. The recent operations
    /// share the blame.
    pub fn settle(&mut self, before: Time, after: Time) {
        self.charge_latest(before);
        let share = (after - before) / self.recent.len().max(1) as Time;
        for &account in &self.recent {
            self.accounts[account].1 += share;
            self.charged_until += share;
        }
        self.charge_latest(after);
        self.recent.clear();
    }

    fn charge_latest(&mut self, retire: Time) {
        if let Some(&account) = self.recent.last() {
            self.accounts[account].1 += retire - std::mem::replace(&mut self.charged_until, retire);
        }
    }

    /// The cycles of each instruction that took any, by its address.
    pub fn cycles(&self) -> BTreeMap<u64, u64> {
        let mut by_address = BTreeMap::new();
        for &(address, spent) in &self.accounts {
            *by_address.entry(address).or_insert(0) += spent;
        }
        // Rounding the running sum, not its terms, loses nothing.
        let mut sum: Time = 0;
        by_address.retain(|_, spent| {
            let before = sum;
            sum += *spent;
            *spent = sum.div_ceil(CYCLE) - Time::div_ceil(before, CYCLE);
            *spent > 0
        });
        by_address
    }
}
