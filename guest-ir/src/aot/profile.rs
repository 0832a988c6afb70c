//! The counts of a training run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::{Cfg, Dominators, Frequencies, Loops};
use crate::inline::Call;
use crate::ir::{Body, FuncId, Function, Module, Site};

/// Edge weights are scaled down to this many bits, which leaves passes room to add them up.
const WEIGHT_BITS: u32 = 24;
/// How often each function is taken to be entered when there has been no training run.
pub const GUESSED_ENTRIES: u64 = 100;
/// The most that such a guess believes of a site, for each entry: two loops deep.
const MOST_GUESSED_RUNS: f32 = 64.0;

/// The counts of the functions that ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// By function.
    pub functions: BTreeMap<FuncId, FunctionProfile>,
}

/// The counts of one function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionProfile {
    /// How often it was entered.
    pub entries: u64,
    /// How often each edge was taken, for each block that has several, in the order of the blocks.
    pub branches: Vec<Vec<u64>>,
    /// By call site.
    pub sites: BTreeMap<Site, SiteCounts>,
}

/// The counts of one call site.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SiteCounts {
    /// How often it ran.
    pub calls: u64,
    /// For an indirect call: how often it went to each entry of the table.
    pub entries: BTreeMap<u32, u64>,
}

impl Profile {
    /// Gives the edges of `module` their counts as weights.
    pub fn weigh(&self, module: &mut Module) {
        for (&id, profile) in &self.functions {
            let Some(Body::Ir(function)) = module.functions.get_mut(id).map(|found| &mut found.body) else {
                continue;
            };
            let forks = function.blocks.values_mut().map(|block| &mut block.terminator.edges);
            for (edges, counts) in forks.filter(|edges| edges.len() > 1).zip(&profile.branches) {
                let Some(bits) = counts.iter().max().and_then(|most| most.checked_ilog2()) else { continue };
                for (edge, &count) in edges.iter_mut().zip(counts) {
                    edge.weight = count.div_ceil(1 << (bits + 1).saturating_sub(WEIGHT_BITS)) as u32;
                }
            }
        }
    }

    /// How many calls the whole run made.
    pub fn calls(&self) -> u64 {
        self.functions.values().fold(0, |sum, function| sum.saturating_add(function.entries))
    }
}

impl FunctionProfile {
    /// What the loops and branches of `function` suggest.
    pub fn guess(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let runs = Frequencies::new(function, &cfg, &Loops::new(&cfg, &Dominators::new(&cfg)));
        let counts = |call: Call| {
            let calls = (runs[call.block].min(MOST_GUESSED_RUNS) * GUESSED_ENTRIES as f32) as u64;
            (call.site, SiteCounts { calls, ..SiteCounts::default() })
        };
        let sites = Call::all_in(function, &cfg.order).into_iter().map(counts).collect();
        FunctionProfile { entries: GUESSED_ENTRIES, branches: Vec::new(), sites }
    }
}
