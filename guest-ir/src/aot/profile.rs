//! The counts of a training run.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntitySet;
use serde::{Deserialize, Serialize};

use crate::analysis::{CallGraph, Cfg, Dominators, Frequencies, Loops};
use crate::inline::{Call, Ranking};
use crate::ir::{FuncId, Function, Module, Site};

/// Edge weights are scaled down to this many bits, which leaves passes room to add them up.
const WEIGHT_BITS: u32 = 24;
/// No run counts further than this in a week, and sums of such counts do not overflow.
const MOST_COUNTED: u64 = 1 << 50;
/// How often each function is taken to be entered when there has been no training run.
pub(super) const GUESSED_ENTRIES: u64 = 100;
/// The most that such a guess believes of a site, for each entry: two loops deep.
const MOST_GUESSED_RUNS: f32 = 64.0;

/// The counts of the functions that ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// By function.
    pub functions: BTreeMap<FuncId, FunctionProfile>,
    /// By function, caller and site: the part of the counts that came of the calls from there. It lacks the sites
    /// that made few of a function's calls or all of them.
    #[serde(default)]
    pub by_caller: BTreeMap<FuncId, BTreeMap<FuncId, BTreeMap<Site, FunctionProfile>>>,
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
    /// For an indirect call: how often it went to each entry of the table, or to each method of a vtable.
    pub entries: BTreeMap<u32, u64>,
}

impl Profile {
    /// The counts of `callee` for the calls from one site, if those were kept apart.
    pub fn called_from(&self, callee: FuncId, caller: FuncId, site: Site) -> Option<&FunctionProfile> {
        self.by_caller.get(&callee)?.get(&caller)?.get(&site)
    }

    /// Each calling site for which `callee` has counts of its own, with those.
    pub fn callers(&self, callee: FuncId) -> impl Iterator<Item = (FuncId, Site, &FunctionProfile)> {
        let callers = self.by_caller.get(&callee).into_iter().flatten();
        callers.flat_map(|(&caller, sites)| sites.iter().map(move |(&site, counts)| (caller, site, counts)))
    }

    /// The first function whose counts no run of `module` could have given.
    pub fn misfit(&self, module: &Module) -> Option<FuncId> {
        let fits = |id: FuncId| {
            let function = module.functions.is_valid(id).then(|| module.body(id))??;
            let (total, fits) = (self.functions.get(&id)?, FunctionProfile::check_for(&function));
            let part_fits = |(caller, _, counts)| module.functions.is_valid(caller) && fits(counts);
            Some(fits(total) && self.callers(id).all(part_fits))
        };
        self.functions.keys().chain(self.by_caller.keys()).copied().find(|&id| fits(id) != Some(true))
    }

    /// Its sites, ranked by their calls.
    pub(super) fn ranking(&self) -> Ranking {
        let sites = self.functions.values().flat_map(|function| function.sites.values());
        Ranking::new(sites.map(|site| site.calls as f64))
    }

    /// The functions that ran, and those that they refer to.
    pub fn ran_or_mentioned(&self, graph: &CallGraph) -> EntitySet<FuncId> {
        let mut found = EntitySet::new();
        for (&id, _) in self.functions.iter().filter(|(_, counts)| counts.entries > 0) {
            found.extend(graph.callees(id).iter().copied().chain([id]));
        }
        found
    }

    /// How many [steps](FunctionProfile::steps) the whole run took.
    pub fn steps(&self) -> u64 {
        self.functions.values().map(FunctionProfile::steps).fold(0, u64::saturating_add)
    }

    /// How many calls the whole run made.
    pub fn calls(&self) -> u64 {
        self.functions.values().fold(0, |sum, function| sum.saturating_add(function.entries))
    }
}

impl FunctionProfile {
    /// Gives the edges of `function` their counts as weights. A branch that never ran keeps those that it has.
    pub fn weigh(&self, function: &mut Function) {
        let forks = function.blocks.values_mut().map(|block| &mut block.terminator.edges);
        for (edges, counts) in forks.filter(|edges| edges.len() > 1).zip(&self.branches) {
            let Some(bits) = counts.iter().max().and_then(|most| most.checked_ilog2()) else { continue };
            for (edge, &count) in edges.iter_mut().zip(counts) {
                edge.weight = count.div_ceil(1 << (bits + 1).saturating_sub(WEIGHT_BITS)) as u32;
            }
        }
    }

    /// Adds the counts of other calls of the same function.
    pub(super) fn add(&mut self, other: &FunctionProfile) {
        self.entries += other.entries;
        let edges = self.branches.iter_mut().flatten().zip(other.branches.iter().flatten());
        edges.for_each(|(count, more)| *count += more);
        for (&site, more) in &other.sites {
            let counts = self.sites.entry(site).or_default();
            counts.calls += more.calls;
            more.entries
                .iter()
                .for_each(|(&entry, calls)| *counts.entries.entry(entry).or_default() += calls);
        }
    }

    /// Whether it has a branch or an indirect call, and so could differ from one caller to the next.
    pub(super) fn has_choices(&self) -> bool {
        !self.branches.is_empty() || self.sites.values().any(|site| !site.entries.is_empty())
    }

    /// The test whether a profile has the branches of `function`, only sites of that, and counts that a run could reach.
    fn check_for(function: &Function) -> impl Fn(&FunctionProfile) -> bool + use<> {
        let widths = function.blocks.values().map(|block| block.terminator.edges.len());
        let widths: Vec<usize> = widths.filter(|&width| width > 1).collect();
        let calls = Call::all_in(function, &function.reverse_postorder());
        let sites: BTreeSet<Site> = calls.iter().map(|call| call.site).collect();
        move |profile| {
            let of_sites = profile.sites.values().flat_map(|site| site.entries.values().chain([&site.calls]));
            let mut counts = profile.branches.iter().flatten().chain(of_sites).chain([&profile.entries]);
            widths.iter().copied().eq(profile.branches.iter().map(Vec::len))
                && profile.sites.keys().all(|site| sites.contains(site))
                && counts.all(|&count| count <= MOST_COUNTED)
        }
    }

    /// How often it was entered or took a branch, which is a rough measure of its work.
    pub fn steps(&self) -> u64 {
        self.branches.iter().flatten().copied().fold(self.entries, u64::saturating_add)
    }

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
