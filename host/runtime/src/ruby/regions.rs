//! Finds the regions of a program whose calls have paid for being inlined.
//!
//! A *region* is one piece of code, its root, with the callees that are worth inlining there, and theirs in turn.
//! Compiling it costs its nodes and saves its calls, so it *pays* once it has made enough calls for each node.

use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::Params;
use inlab_guest_ir::ruby::{Region, Route, area};

use super::code::CodeTable;
use super::graph::{CallGraph, Edge, EdgeId, Kind, OVERHEAD_NODES, USUAL_NODES};
use super::memory::Words;

/// The price of a node rises by one call each time the whole program has made this many. So a region is inlined early
/// if it has a large share of the run, and otherwise only when it has run for long.
const CALLS_PER_RISE: f64 = 10_000.0;
/// A region is compiled once it has paid this many times over. It then takes in all around it that has paid once,
/// which would else cause another compilation soon after.
const MARGIN: f64 = 1.5;
/// The nodes that a region pays for besides its own. Small ones thus wait until their callers have caught up.
const EXTRA_NODES: f64 = 30.0;
/// Past this many nodes, each costs more to compile, and more is lost when a guard fails.
const LARGE_REGION: f64 = 300.0;
/// The same once the price has stopped rising. Such a run is long enough for speed to matter most.
const LARGE_REGION_OF_A_LONG_RUN: f64 = 1500.0;
/// How much dearer each region makes the next with the same root, so that a function has few.
const REPEAT_FACTOR: f64 = 1.3;
/// A function that was entered less often than this may never be again.
const ENTRIES_TO_EXPECT_MORE: u32 = 8;
/// A function with more callers than this belongs to none of them.
const MOST_CALLERS: usize = 64;
/// The longest chain of calls that is followed.
const MOST_DEPTH: usize = 12;

/// The calls that pay for one node, at this point of the run.
fn price(graph: &CallGraph, params: &Params) -> f64 {
    let rising = (graph.calls as f64 / CALLS_PER_RISE).max(params.inline_threshold.max(1).into());
    rising.min(highest_price(params))
}

fn highest_price(params: &Params) -> f64 {
    f64::from(params.jit_patience) / MARGIN
}

/// The calls below which an edge is not worth a look.
pub(super) fn least_calls(graph: &CallGraph, params: &Params) -> u32 {
    ((price(graph, params) * f64::from(OVERHEAD_NODES)) as u32).max(params.inline_threshold)
}

/// A region, with what compiling it would cost and save.
#[derive(Default)]
pub(super) struct Offer {
    pub region: Region,
    /// In IR nodes.
    cost: f64,
    /// The calls that it would have saved so far.
    calls: f64,
    /// Those calls: each edge, with the share of its calls that were made within the region.
    pub edges: Vec<(EdgeId, f64)>,
}

impl Offer {
    /// Adds `inner`, whose routes start where `route` ends, if there is one.
    fn absorb(&mut self, inner: Offer, route: Option<&Route>) {
        self.cost += inner.cost;
        self.calls += inner.calls;
        self.edges.extend(inner.edges);
        self.region.blocks.extend(inner.region.blocks);
        let moved = |each: Route| route.map(|route| each.within(route)).unwrap_or(each);
        self.region.routes.extend(inner.region.routes.into_iter().map(moved));
    }
}

/// One search of the graph.
pub(super) struct Survey<'a> {
    graph: &'a CallGraph,
    table: &'a CodeTable,
    memory: &'a [u8],
    price: f64,
    least_calls: f64,
    /// The functions that lead to the one being looked at, and the blocks that they have passed on.
    path: Vec<FuncId>,
    /// The edges and routes that it has looked at.
    pub steps: u64,
}

impl<'a> Survey<'a> {
    pub fn new(graph: &'a CallGraph, table: &'a CodeTable, memory: &'a [u8]) -> Self {
        let params = &table.script.params;
        let (price, least_calls) = (price(graph, params), least_calls(graph, params).into());
        Survey { graph, table, memory, price, least_calls, path: Vec::new(), steps: 0 }
    }

    /// If the region of `code` has paid well, the widest region around it that has paid at all, and its root.
    pub fn best_around(&mut self, code: FuncId) -> Option<(FuncId, Offer)> {
        let mut best = (code, self.may_be_root(code).then(|| self.grow(code, 1.0))?);
        if best.1.calls < MARGIN * self.price_at(code) * (best.1.cost + EXTRA_NODES) {
            return None;
        }
        let mut root = code;
        for _ in 0..MOST_DEPTH {
            let Some(way_in @ (caller, _)) = self.main_caller(root) else { break };
            let offer = self.grow(caller, 1.0);
            if !offer.edges.iter().any(|&(edge, _)| edge == way_in) {
                break;
            }
            root = caller;
            if offer.calls - best.1.calls >= self.price_at(root) * (offer.cost - best.1.cost).max(0.0) {
                best = (root, offer);
            }
        }
        Some(best)
    }

    /// The price for a region whose root is `code`.
    fn price_at(&self, code: FuncId) -> f64 {
        let earlier = self.graph.purchases(self.graph.node(code).function);
        (0..earlier).fold(self.price, |price, _| price * REPEAT_FACTOR)
    }

    /// New code for a function is of use only if that is entered again.
    fn may_be_root(&self, code: FuncId) -> bool {
        let node = self.graph.node(code);
        let entries = self.memory.u32_at(self.table.profiles.start(node.function) + area::INVOCATIONS);
        node.is_live && (node.kind != Kind::Home || entries >= ENTRIES_TO_EXPECT_MORE)
    }

    /// The edges of live code that lead to `function`, unless there are very many.
    fn callers(&mut self, function: FuncId) -> impl Iterator<Item = EdgeId> + Clone + use<'a> {
        let graph = self.graph;
        let callers = Some(graph.callers(function)).filter(|all| all.len() <= MOST_CALLERS).unwrap_or(&[]);
        self.steps += callers.len() as u64;
        callers.iter().copied().filter(|&(code, _)| graph.node(code).is_live)
    }

    /// The edge by which most calls reach `code`. For a block, that is the one that passes it on.
    fn main_caller(&mut self, code: FuncId) -> Option<EdgeId> {
        let function = Some(self.graph.node(code)).filter(|node| node.kind != Kind::Loop)?.function;
        let (all, callers) = (self.calls_of(function), self.callers(function));
        let mut callers = callers.filter(|&(caller, _)| caller != code && self.may_be_root(caller));
        let passes_it = |&id: &EdgeId| self.graph.edge(id).block.is_some_and(|(block, _)| block == function);
        let has_most = |&id: &EdgeId| 2.0 * self.calls(self.graph.edge(id)) > all;
        callers.clone().find(passes_it).or_else(|| callers.find(has_most))
    }

    fn calls(&self, edge: &Edge) -> f64 {
        edge.calls.map_or(0.0, |calls| calls.unspent(self.memory))
    }

    /// The calls that are known to have reached `function`.
    fn calls_of(&mut self, function: FuncId) -> f64 {
        let edges = self.callers(function).map(|id| self.graph.edge(id));
        let direct = edges.filter(|edge| edge.route.as_ref().is_some_and(|route| route.callee == function));
        direct.map(|edge| self.calls(edge)).sum()
    }

    /// The region of `code`, if it were to get a `share` of the calls that reach that.
    fn grow(&mut self, code: FuncId, share: f64) -> Offer {
        let node = self.graph.node(code);
        let region = Region { routes: node.inlined.clone(), blocks: Vec::new() };
        let mut offer = Offer { region, cost: node.cost.into(), ..Offer::default() };
        self.steps += (node.edges.len() + node.inlined.len()) as u64;
        if self.path.len() >= MOST_DEPTH || self.path.contains(&node.function) {
            return offer;
        }
        self.path.push(node.function);
        let edges = node.edges.iter().enumerate();
        let mut branches: Vec<_> =
            edges.filter_map(|(number, edge)| Some((number, self.follow(edge, share)?))).collect();
        self.path.pop();
        branches.sort_by(|(_, a), (_, b)| (b.calls / b.cost).total_cmp(&(a.calls / a.cost)));
        let is_long_run = self.price >= highest_price(&self.table.script.params);
        let large = if is_long_run { LARGE_REGION_OF_A_LONG_RUN } else { LARGE_REGION };
        for (number, branch) in branches {
            let excess = ((offer.cost + branch.cost) / large).max(1.0);
            if branch.calls >= excess * excess * self.price * branch.cost {
                offer.absorb(branch, None);
                offer.edges.push(((code, number), share));
            }
        }
        offer
    }

    /// What inlining at `edge` would add to a region.
    fn follow(&mut self, edge: &Edge, share: f64) -> Option<Offer> {
        let is_block = |function| self.table.script.program.traits(function).home.is_some();
        // The runs of a block that has been passed on are counted where it was.
        let is_counted = |route: &Route| is_block(route.callee) && self.path.contains(&route.callee);
        let block = edge.block.filter(|(block, _)| !self.path.contains(block));
        let calls = share * (self.calls(edge) + block.map_or(0.0, |(_, runs)| runs.unspent(self.memory)));
        if calls < self.least_calls || edge.route.as_ref().is_some_and(is_counted) {
            return None;
        }
        let (mut branch, depth) = (Offer { calls, ..Offer::default() }, self.path.len());
        if let Some((block, _)) = block {
            branch.region.blocks.push(block);
            branch.absorb(self.grow_callee(block, share), None);
            self.path.push(block);
        }
        if let Some(route) = &edge.route {
            let all = self.calls_of(route.callee);
            let share = if all > 0.0 { share * (self.calls(edge) / all).min(1.0) } else { 0.0 };
            branch.region.routes.push(route.clone());
            branch.absorb(self.grow_callee(route.callee, share), Some(route));
        }
        self.path.truncate(depth);
        // A dynamic call brings no code that is known yet.
        Some(Offer { cost: branch.cost.max(1.0), ..branch })
    }

    fn grow_callee(&mut self, callee: FuncId, share: f64) -> Offer {
        match self.graph.latest(callee) {
            Some(code) => self.grow(code, share),
            None => Offer { cost: USUAL_NODES.into(), ..Offer::default() },
        }
    }
}
