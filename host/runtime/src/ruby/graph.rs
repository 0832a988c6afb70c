//! The calls that optimised code still makes, and how often it has made each: a call graph with weights.

use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::ruby::{LoweredCode, Route, area};
use rustc_hash::FxHashMap;

use super::code::CodeTable;
use super::memory::Words;

/// What it costs to compile even an empty function, or to inline one, in IR nodes.
pub(super) const OVERHEAD_NODES: u32 = 10;
/// The cost that is assumed of a function that has not been optimised.
pub(super) const USUAL_NODES: u32 = 40;

/// A counter, and how much of its count has been spent on earlier compilations.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub counter: u32,
    spent: u32,
}

impl Tally {
    fn from_now(memory: &[u8], counter: u32) -> Self {
        Tally { counter, spent: memory.u32_at(counter) }
    }

    pub fn unspent(self, memory: &[u8]) -> f64 {
        memory.u32_at(self.counter).wrapping_sub(self.spent).into()
    }
}

/// A call that was kept because it had not run often enough.
pub(super) struct Edge {
    /// Its calls. Baseline code has no edge but to its blocks, and counts only their runs.
    pub calls: Option<Tally>,
    /// Its route, unless it is dynamic.
    pub route: Option<Route>,
    /// The literal block that it passes, and the runs of that.
    pub block: Option<(FuncId, Tally)>,
    /// The counter of its site, if that is another. What has been added there counts as spent.
    site: Option<Tally>,
}

impl Edge {
    pub fn tallies(&self) -> impl Iterator<Item = Tally> {
        self.calls.into_iter().chain(self.block.map(|(_, runs)| runs))
    }

    /// The calls that policies see at its site.
    pub fn site_calls(&self, memory: &[u8]) -> u32 {
        self.site.or(self.calls).map_or(0, |site| memory.u32_at(site.counter))
    }

    fn targets(&self) -> impl Iterator<Item = FuncId> {
        self.route.iter().map(|route| route.callee).chain(self.block.map(|(block, _)| block))
    }
}

/// What kind of code a node is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Optimised code for a whole function.
    Function,
    /// Optimised code that takes over a running loop.
    Loop,
    /// The baseline code of a function that is cold itself but has a hot block.
    Home,
}

/// One piece of code.
pub(super) struct Node {
    pub function: FuncId,
    pub kind: Kind,
    /// What it costs to compile, in IR nodes.
    pub cost: u32,
    /// What has been inlined into it.
    pub inlined: Vec<Route>,
    pub edges: Vec<Edge>,
    /// Whether calls still reach it.
    pub is_live: bool,
}

/// An edge, by the id of its code and its number there.
pub(super) type EdgeId = (FuncId, usize);

#[derive(Default)]
pub(super) struct CallGraph {
    /// By the id of the code.
    nodes: FxHashMap<FuncId, Node>,
    /// The latest optimised code of each function.
    latest: FxHashMap<FuncId, FuncId>,
    /// For each counter, the code that has an edge with it.
    waiting: FxHashMap<u32, Vec<FuncId>>,
    /// For each function, the edges that lead to it.
    callers: FxHashMap<FuncId, Vec<EdgeId>>,
    /// How often each function has been the root of a region.
    purchases: FxHashMap<FuncId, u32>,
    /// All the calls that have been published, which is the measure of how long the program has run.
    pub calls: u64,
}

impl CallGraph {
    pub fn node(&self, code: FuncId) -> &Node {
        &self.nodes[&code]
    }

    pub fn edge(&self, (code, number): EdgeId) -> &Edge {
        &self.nodes[&code].edges[number]
    }

    pub fn latest(&self, function: FuncId) -> Option<FuncId> {
        self.latest.get(&function).copied()
    }

    /// The edges that lead to `function`. Some may be those of code that is no longer live.
    pub fn callers(&self, function: FuncId) -> &[EdgeId] {
        self.callers.get(&function).map_or(&[], Vec::as_slice)
    }

    /// The live code that counts with `counter`.
    pub fn waiting_for(&mut self, counter: u32) -> Vec<FuncId> {
        let Some(waiting) = self.waiting.get_mut(&counter) else { return Vec::new() };
        waiting.retain(|code| self.nodes[code].is_live);
        waiting.dedup();
        waiting.clone()
    }

    /// Enters new optimised code of `function`.
    pub fn add(
        &mut self,
        table: &CodeTable,
        memory: &[u8],
        function: FuncId,
        compiled: &LoweredCode,
        kind: Kind,
    ) {
        let is_block = |id| table.script.program.traits(id).home.is_some();
        let inlined = compiled.decisions.iter().filter(|decision| decision.inlined);
        let inlined: Vec<_> =
            inlined.filter_map(|each| Some(Route::new(&each.path, each.callee?, is_block))).collect();
        let (code, cost) =
            (compiled.function.id, compiled.size + OVERHEAD_NODES * (1 + inlined.len() as u32));
        self.nodes.insert(code, Node { function, kind, cost, inlined, edges: Vec::new(), is_live: true });
        for call in &compiled.awaited {
            let link = call.path[call.path.len() - 1];
            let site = table.profiles.start(link.caller) + area::site_offset(link.site);
            let edge = Edge {
                calls: Some(Tally::from_now(memory, call.counter)),
                route: call.callee.map(|callee| Route::new(&call.path, callee, is_block)),
                block: call.block.and_then(|block| runs_of(table, memory, block)),
                site: (site != call.counter).then_some(Tally { counter: site, spent: 0 }),
            };
            self.connect(code, edge);
        }
        if kind == Kind::Function {
            self.latest.insert(function, code);
            self.retire(table.baselines[&function]);
        }
    }

    /// Gives the function that `block` is written in an edge to it, unless that has been optimised or
    /// nothing is ever inlined.
    pub fn add_home(&mut self, table: &mut CodeTable, memory: &[u8], block: FuncId) -> Option<Tally> {
        let home = table.script.program.traits(block).home.filter(|home| !self.latest.contains_key(home))?;
        let code = *table.baselines.get(&home).filter(|_| table.script.hot_site_calls() > 0)?;
        if self.callers(block).iter().any(|&(caller, _)| caller == code) {
            return None;
        }
        self.nodes.entry(code).or_insert_with(|| {
            // Expanding its operators about doubles it, and it will take in an iterator.
            let cost = table.script.program.function(home).size() * 2 + USUAL_NODES;
            Node {
                function: home,
                kind: Kind::Home,
                cost,
                inlined: Vec::new(),
                edges: Vec::new(),
                is_live: true,
            }
        });
        let block = runs_of(table, memory, block);
        self.connect(code, Edge { calls: None, route: None, block, site: None });
        block.map(|(_, runs)| runs)
    }

    fn connect(&mut self, code: FuncId, edge: Edge) {
        let edges = &mut self.nodes.get_mut(&code).expect("it has been entered").edges;
        edge.tallies().for_each(|tally| self.waiting.entry(tally.counter).or_default().push(code));
        edge.targets().for_each(|target| self.callers.entry(target).or_default().push((code, edges.len())));
        edges.push(edge);
    }

    /// Calls no longer reach `code`.
    pub fn retire(&mut self, code: FuncId) {
        self.nodes.entry(code).and_modify(|node| node.is_live = false);
    }

    /// Adds the calls that `code` has counted for itself to the counts of their sites, which policies see.
    pub fn publish_counts(&mut self, memory: &mut [u8], code: FuncId) {
        for edge in &mut self.nodes.get_mut(&code).expect("it has been entered").edges {
            let (Some(calls), Some(site)) = (edge.calls, &mut edge.site) else { continue };
            let count = memory.u32_at(calls.counter);
            let new = count.wrapping_sub(std::mem::replace(&mut site.spent, count));
            self.calls += u64::from(new);
            memory.set_u32(site.counter, memory.u32_at(site.counter).saturating_add(new));
        }
    }

    /// Spends on a region whose root is `code` a share of the calls of each of its `edges`, so that they pay for
    /// nothing else.
    pub fn spend(&mut self, memory: &mut [u8], code: FuncId, edges: &[(EdgeId, f64)]) {
        *self.purchases.entry(self.nodes[&code].function).or_default() += 1;
        for &((code, number), share) in edges {
            self.publish_counts(memory, code);
            let edge = &mut self.nodes.get_mut(&code).expect("it has been entered").edges[number];
            for tally in edge.calls.iter_mut().chain(edge.block.iter_mut().map(|(_, runs)| runs)) {
                tally.spent = tally.spent.wrapping_add((share * tally.unspent(memory)) as u32);
            }
        }
    }

    pub fn purchases(&self, function: FuncId) -> u32 {
        self.purchases.get(&function).copied().unwrap_or(0)
    }
}

fn runs_of(table: &CodeTable, memory: &[u8], block: FuncId) -> Option<(FuncId, Tally)> {
    Some((block, Tally::from_now(memory, table.profiles.area(block)?.start + area::BLOCK_RUNS)))
}
