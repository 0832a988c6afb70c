//! The changes to a function that several passes make.

use cranelift_entity::EntityRef;

use super::evaluate::mask;
use crate::analysis::{Cfg, Dominators, EdgeId, Frequencies, Groups, Loop, Loops};
use crate::ir::{
    Args, Binary, Block, Builder, Control, Def, Edge, Function, Inst, InstData, Op, Origin, Terminator, Value,
};

/// The analyses that passes over loops and hot paths need.
pub struct Flow {
    /// The graph.
    pub cfg: Cfg,
    /// Its dominator tree.
    pub dominators: Dominators,
    /// Its loops.
    pub loops: Loops,
    /// How often its blocks run.
    pub runs: Frequencies,
}

impl Flow {
    /// Analyses `function`.
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let runs = Frequencies::new(function, &cfg, &loops);
        Flow { cfg, dominators, loops, runs }
    }

    /// Analyses `function` after giving each loop a preheader: a block that only jumps to its header, and
    /// through which it is always entered.
    pub fn with_preheaders(function: &mut Function) -> Self {
        let flow = Flow::new(function);
        let blocks = function.blocks.len();
        for (id, data) in &flow.loops.all {
            let entries: Vec<_> = flow.entries(id).collect();
            if !matches!(entries[..], [only] if function.blocks[only.from].terminator.control == Control::Jump)
            {
                let types: Vec<_> =
                    function.blocks[data.header].params.iter().map(|&param| function.ty(param)).collect();
                let preheader = function.add_block(&types);
                let origin = function.blocks[entries[0].from].terminator.origin;
                let onward = Edge::new(data.header, &function.blocks[preheader].params);
                function.blocks[preheader].terminator = Terminator::jump(onward, origin);
                entries.into_iter().for_each(|edge| function.edge_mut(edge).to = preheader);
            }
        }
        if function.blocks.len() == blocks { flow } else { Flow::new(function) }
    }

    /// The edges by which a loop is entered.
    pub fn entries(&self, of: Loop) -> impl Iterator<Item = EdgeId> {
        let incoming = self.cfg.incoming(self.loops.all[of].header).iter().copied();
        incoming.filter(move |edge| !self.loops.contains(of, edge.from))
    }

    /// The edges by which a loop starts its next iteration.
    pub fn back_edges(&self, of: Loop) -> impl Iterator<Item = EdgeId> {
        let incoming = self.cfg.incoming(self.loops.all[of].header).iter().copied();
        incoming.filter(move |edge| self.loops.contains(of, edge.from))
    }

    /// Whether no iteration of a loop gets to the next without running `block`.
    pub fn runs_every_iteration(&self, of: Loop, block: Block) -> bool {
        self.back_edges(of).all(|edge| self.dominators.dominates(block, edge.from))
    }

    /// The preheader of a loop, once [`Flow::with_preheaders`] has made it.
    pub fn preheader(&self, of: Loop) -> Block {
        self.entries(of).next().expect("a loop is entered").from
    }
}

/// The block that defines `value`, given the [`Function::homes`] of instructions.
pub fn home_of(function: &Function, homes: &[Option<Block>], value: Value) -> Option<Block> {
    match function.def(value) {
        Def::Inst(inst) => *homes.get(inst.index())?,
        Def::Param(block) => Some(block),
    }
}

/// Gives a block of its own to each edge that leaves a fork and either has arguments or leads to a join. Code for
/// one edge can then go at the end of the block that it leaves, or at the start of the one that it enters.
pub fn split_edges(function: &mut Function) {
    let order = function.reverse_postorder();
    let entries = count_entries(function, &order);
    for from in order {
        let count = function.blocks[from].terminator.edges.len() as u32;
        for id in (0..count).filter(|_| count > 1).map(|index| EdgeId { from, index }) {
            if entries[function.edge(id).to.index()] > 1 || !function.edge(id).args.is_empty() {
                let (to, origin) = (function.add_block(&[]), function.blocks[from].terminator.origin);
                let edge = function.edge_mut(id);
                let onward = std::mem::replace(edge, Edge::new(to, &[]).weighted(edge.weight));
                function.blocks[to].terminator = Terminator::jump(onward.weighted(1), origin);
            }
        }
    }
}

/// How many edges lead from `order` to each block.
pub fn count_entries(function: &Function, order: &[Block]) -> Vec<u32> {
    let mut entries = vec![0; function.blocks.len()];
    for &block in order {
        function.blocks[block].terminator.edges.iter().for_each(|edge| entries[edge.to.index()] += 1);
    }
    entries
}

/// Adds `inst` as late in `block` as it can go: a call that is caught has to stay last.
pub fn append(function: &mut Function, block: Block, inst: Inst) {
    let data = &mut function.blocks[block];
    data.insts.insert(data.insts.len() - usize::from(data.terminator.control == Control::Catch), inst);
}

/// Removes the parameters that are not to be kept, and their arguments. The entry keeps all of its own.
pub fn retain_params(function: &mut Function, order: &[Block], keep: impl Fn(Value) -> bool) -> bool {
    let loses =
        |function: &Function, block: Block| !function.blocks[block].params.iter().all(|&param| keep(param));
    let losers: Vec<_> = order[1..].iter().copied().filter(|&block| loses(function, block)).collect();
    if losers.is_empty() {
        return false;
    }
    for &from in order {
        for id in (0..function.blocks[from].terminator.edges.len() as u32).map(|index| EdgeId { from, index })
        {
            let edge = function.edge(id);
            if !edge.args.is_empty() && loses(function, edge.to) {
                let pairs = edge.args.iter().zip(&function.blocks[edge.to].params);
                let args: Args = pairs.filter(|&(_, &param)| keep(param)).map(|(&arg, _)| arg).collect();
                function.edge_mut(id).args = args;
            }
        }
    }
    losers.into_iter().for_each(|block| function.blocks[block].params.retain(|&param| keep(param)));
    true
}

/// Whether `data` is a division that cannot trap, because of its constant divisor.
pub fn is_safe_division(function: &Function, data: &InstData) -> bool {
    matches!(data.op, Op::Binary(op) if op.can_trap() && function.constant(data.args[1]).is_some_and(|divisor| {
        divisor != 0 && (op != Binary::DivS || divisor != mask(function.ty(data.args[1])))
    }))
}

/// Insertions and removals that are noted while the blocks are being read, and then made in one sweep.
#[derive(Default)]
pub struct Patch {
    before: Vec<(Inst, Inst)>,
    at_end: Vec<(Block, Inst)>,
    removed: Vec<Inst>,
}

impl Patch {
    /// Puts `new` in `block` before the instruction `place`, or else at the end.
    pub fn insert(&mut self, block: Block, place: Option<Inst>, new: Inst) {
        match place {
            Some(place) => self.before.push((place, new)),
            None => self.at_end.push((block, new)),
        }
    }

    /// Lets `make` build instructions, and puts them in `block` before `place`, or else at the end.
    pub fn build<T>(
        &mut self,
        function: &mut Function,
        block: Block,
        place: Option<Inst>,
        origin: Origin,
        make: impl FnOnce(&mut Builder) -> T,
    ) -> T {
        let before = function.blocks[block].insts.len();
        let made = make(&mut Builder::new(function, block, origin));
        function.blocks[block].insts.drain(before..).for_each(|inst| self.insert(block, place, inst));
        made
    }

    /// Takes `inst` out of the block where it stands now.
    pub fn remove(&mut self, inst: Inst) {
        self.removed.push(inst);
    }

    /// Makes the changes, and says whether there were any.
    pub fn apply(self, function: &mut Function, order: &[Block]) -> bool {
        let changed = !(self.before.is_empty() && self.at_end.is_empty() && self.removed.is_empty());
        if !(self.before.is_empty() && self.removed.is_empty()) {
            let before = Groups::new(function.insts.len(), &self.before);
            let mut removed = vec![false; function.insts.len()];
            self.removed.into_iter().for_each(|inst| removed[inst.index()] = true);
            let mut old = Vec::new();
            for &block in order {
                let insts = &mut function.blocks[block].insts;
                if !insts.iter().any(|&inst| removed[inst.index()] || !before[inst].is_empty()) {
                    continue;
                }
                old.append(insts);
                for inst in old.drain(..) {
                    before[inst].iter().for_each(|&new| insts.push(new));
                    insts.extend((!removed[inst.index()]).then_some(inst));
                }
            }
        }
        self.at_end.into_iter().for_each(|(block, inst)| append(function, block, inst));
        changed
    }
}
