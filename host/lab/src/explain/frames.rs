//! Charges the IR nodes and the measured cost of one unit to its inlined frames and their positions.
//!
//! Every view of a unit is a regrouping of this.

use std::collections::{BTreeMap, HashMap};

use inlab_guest_ir::analysis::{Cfg, Dominators, Frequencies, Loops};
use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::ir::{FuncId, Function, Origin, Position, Site};
use inlab_guest_ir::observer::Stage;

use super::estimate::Counts;
use super::unit::Code;

/// What has been charged to one place.
#[derive(Clone, Debug, Default)]
pub(super) struct Charges {
    pub counts: Counts,
    pub cost: u64,
    /// The highest frequency of its nodes.
    pub frequency: Option<f32>,
    /// The first of its nodes: its rank in the code, and its name in IR text.
    pub first: Option<(usize, String)>,
}

impl Charges {
    pub fn add(&mut self, other: &Charges) {
        self.counts += other.counts;
        self.cost += other.cost;
        self.frequency = self.frequency.into_iter().chain(other.frequency).reduce(f32::max);
        self.first = self.first.iter().chain(&other.first).min().cloned();
    }
}

/// The unit's own function, or a copy of another within it.
pub(super) struct InlinedFrame<'t> {
    pub function: Option<FuncId>,
    /// The frame that holds its call, and that call; `None` for the root.
    pub call: Option<(usize, Site, Position)>,
    /// Whether it was expanded without a decision.
    pub is_intrinsic: bool,
    pub children: Vec<usize>,
    /// The decisions about the calls in its source.
    pub decisions: Vec<&'t Decision>,
    pub at: BTreeMap<Position, Charges>,
}

/// The frames of a unit. The root comes first, and each frame after its caller.
pub(super) struct Frames<'t> {
    pub all: Vec<InlinedFrame<'t>>,
    /// Frames by caller, site and callee, which is the same at every stage.
    index: HashMap<(usize, Site, FuncId), usize>,
}

impl<'t> InlinedFrame<'t> {
    fn new(function: Option<FuncId>, call: Option<(usize, Site, Position)>) -> Self {
        let (children, decisions, at) = Default::default();
        InlinedFrame { function, call, is_intrinsic: call.is_some(), children, decisions, at }
    }
}

impl<'t> Frames<'t> {
    /// The frames of `code`, with its costs and, given a `stage`, its nodes.
    pub fn new(code: &Code<'t>, stage: Option<Stage>) -> Self {
        let mut frames = Frames { all: vec![InlinedFrame::new(code.function, None)], index: HashMap::new() };
        let at = |stage| code.compilation?.at_or_after(stage);
        let lowered = at(Stage::Lowered).map(|function| frames.of_function(function)).unwrap_or_default();
        for (&(frame, position), cost) in code.costs.iter().flat_map(|costs| &costs.by_origin) {
            let frame = lowered.get(frame.as_u32() as usize).copied().unwrap_or(0);
            frames.all[frame].at.entry(position).or_default().cost += cost;
        }
        code.compilation.iter().flat_map(|each| &each.decisions).for_each(|decision| frames.file(decision));
        if let Some(function) = stage.and_then(at) {
            // `emit` prints compacted code, and the names of nodes should be those that it shows.
            let mut function = function.clone();
            function.compact();
            frames.count_nodes(&function);
        }
        frames
    }

    /// The frame of `callee` as called from `site` of `caller`, if it was inlined there.
    pub fn find(&self, caller: usize, site: Site, callee: FuncId) -> Option<usize> {
        self.index.get(&(caller, site, callee)).copied()
    }

    fn child(&mut self, caller: usize, site: Site, position: Position, callee: FuncId) -> usize {
        *self.index.entry((caller, site, callee)).or_insert_with(|| {
            let child = self.all.len();
            self.all.push(InlinedFrame::new(Some(callee), Some((caller, site, position))));
            self.all[caller].children.push(child);
            child
        })
    }

    /// The index here of each of the function's frames.
    fn of_function(&mut self, function: &Function) -> Vec<usize> {
        let mut indices: Vec<usize> = Vec::with_capacity(function.frames.len());
        for frame in function.frames.values() {
            indices.push(frame.call.map_or(0, |(call, site)| {
                self.child(indices[call.frame.as_u32() as usize], site, call.position, frame.function)
            }));
        }
        indices
    }

    /// Gives `decision` to the frame whose source holds the call.
    fn file(&mut self, decision: &'t Decision) {
        let links = decision.path.windows(2);
        let frame =
            links.fold(0, |frame, pair| self.child(frame, pair[0].site, pair[0].position, pair[1].caller));
        self.all[frame].decisions.push(decision);
        if let (true, Some(callee), Some(link)) = (decision.inlined, decision.callee, decision.path.last()) {
            let child = self.child(frame, link.site, link.position, callee);
            self.all[child].is_intrinsic = false;
        }
    }

    fn count_nodes(&mut self, function: &Function) {
        let (indices, cfg) = (self.of_function(function), Cfg::new(function));
        let dominators = Dominators::new(&cfg);
        let frequencies = Frequencies::new(function, &cfg, &Loops::new(&cfg, &dominators));
        let mut rank = 0;
        let mut charge = |origin: Origin, counts: Counts, frequency: f32, name: &dyn Fn() -> String| {
            if counts != Counts::default() {
                rank += 1;
                let charges = self.all[indices[origin.frame.as_u32() as usize]].at.entry(origin.position);
                let first = Some((rank, name()));
                charges.or_default().add(&Charges { counts, cost: 0, frequency: Some(frequency), first });
            }
        };
        for &block in &cfg.order {
            let (data, frequency) = (&function.blocks[block], frequencies[block]);
            // A loop belongs to the code that jumps back, since its first node may well be a callee's.
            if let Some(&latch) =
                cfg.predecessors(block).iter().find(|&&from| dominators.dominates(block, from))
            {
                let counts = Counts { loops: 1, ..Counts::default() };
                charge(function.blocks[latch].terminator.origin, counts, frequency, &|| block.to_string());
            }
            for inst in data.insts.iter().map(|&inst| &function.insts[inst]) {
                let is_float = inst.args.first().is_some_and(|&arg| function.ty(arg).is_float());
                let name = || inst.results.first().map_or(block.to_string(), ToString::to_string);
                charge(inst.origin, Counts::of_op(inst.op, is_float), frequency, &name);
            }
            let counts = Counts::of_terminator(&data.terminator);
            charge(data.terminator.origin, counts, frequency, &|| block.to_string());
        }
    }

    /// The cost of each frame with all that was inlined into it.
    pub fn deep_costs(&self) -> Vec<u64> {
        let mut costs = vec![0; self.all.len()];
        for (index, frame) in self.all.iter().enumerate().rev() {
            costs[index] += frame.at.values().map(|charges| charges.cost).sum::<u64>();
            if let Some((caller, ..)) = frame.call {
                costs[caller] += costs[index];
            }
        }
        costs
    }
}
