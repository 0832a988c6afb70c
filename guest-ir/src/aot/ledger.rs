//! Where the counters of a training run lie, and the profile that they make.
//!
//! A function counts in a *sheet*: a row of counters for its entries, edges and calls. Each site that calls it gets
//! a sheet of its own at its first call, while there is room. All other calls share one.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{FunctionProfile, Profile};
use crate::ir::{FuncId, Site};

/// The size of a counter.
pub(super) const COUNTER_BYTES: u32 = 8;
/// The sheets of calling sites may take this many times the room of the shared ones, within the next two bounds.
const ROOM_FACTOR: u32 = 16;
const LEAST_ROOM: u32 = 1 << 12;
const MOST_ROOM: u32 = 1 << 22;
/// Fewer calls than this say too little about a caller to be kept apart.
const LEAST_ENTRIES: u64 = 16;

/// How one function counts.
pub(super) struct Plan {
    /// Its profile, with a counter's place in the sheet instead of each count.
    pub places: FunctionProfile,
    /// The first counter of its shared sheet.
    pub shared: u32,
    /// The counters of a sheet.
    pub width: u32,
}

/// The sheets of one training run. Each is known by its first counter.
#[derive(Default)]
pub(super) struct Ledger {
    pub plans: BTreeMap<FuncId, Plan>,
    /// The site that each cache belongs to.
    pub caches: FxHashMap<u32, (FuncId, Site)>,
    /// How many counters are in use.
    pub used: u32,
    /// How many there are.
    room: u32,
    /// The sheet of each callee and calling site that has one.
    own: BTreeMap<(FuncId, (FuncId, Site)), u32>,
    /// For each sheet: the entries that its indirect calls have reached, with their calls.
    targets: FxHashMap<u32, Vec<(Site, u32, u64)>>,
}

impl Ledger {
    /// Adds room for the sheets of calling sites, and gives how many counters there then are.
    pub fn reserve(&mut self) -> u32 {
        let more = self.used.saturating_mul(ROOM_FACTOR).clamp(LEAST_ROOM, MOST_ROOM);
        self.room = self.used + more;
        self.room
    }

    /// The sheet in which `callee` counts the calls from the site that has this `cache`.
    pub fn sheet(&mut self, callee: FuncId, cache: u32) -> u32 {
        let Plan { shared, width, .. } = self.plans[&callee];
        let Some(&site) = self.caches.get(&cache) else { return shared };
        if self.used + width <= self.room && !self.own.contains_key(&(callee, site)) {
            self.own.insert((callee, site), self.used);
            self.used += width;
        }
        self.own.get(&(callee, site)).copied().unwrap_or(shared)
    }

    pub fn note_target(&mut self, sheet: u32, site: Site, entry: u32, calls: u64) {
        self.targets.entry(sheet).or_default().push((site, entry, calls));
    }

    /// The profile, given the values of the counters after the run.
    pub fn profile(&self, read: &dyn Fn(usize) -> u64) -> Profile {
        let mut profile = Profile::default();
        for (&id, plan) in &self.plans {
            let mut total = self.counts(plan, plan.shared, read);
            let sheets = self.own.range((id, (FuncId::at(0), Site::at(0)))..);
            let mut kept = Vec::new();
            for (&(_, site), &sheet) in sheets.take_while(|&(&(callee, _), _)| callee == id) {
                let counts = self.counts(plan, sheet, read);
                total.add(&counts);
                kept.extend(
                    (counts.entries >= LEAST_ENTRIES && counts.has_choices()).then_some((site, counts)),
                );
            }
            for ((caller, site), counts) in kept.into_iter().filter(|(_, own)| own.entries < total.entries) {
                profile.by_caller.entry(id).or_default().entry(caller).or_default().insert(site, counts);
            }
            profile.functions.extend((total.entries > 0).then_some((id, total)));
        }
        profile
    }

    fn counts(&self, plan: &Plan, sheet: u32, read: &dyn Fn(usize) -> u64) -> FunctionProfile {
        let mut counts = plan.places.clone();
        let sites = counts.sites.values_mut().map(|site| &mut site.calls);
        for count in counts.branches.iter_mut().flatten().chain(sites).chain([&mut counts.entries]) {
            *count = read(sheet as usize + *count as usize);
        }
        counts.sites.retain(|_, site| site.calls > 0);
        for &(site, entry, calls) in self.targets.get(&sheet).into_iter().flatten() {
            counts.sites.entry(site).or_default().entries.insert(entry, calls);
        }
        counts
    }
}
