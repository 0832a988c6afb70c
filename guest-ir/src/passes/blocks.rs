//! Cleans the graph: bypasses empty blocks, drops choices that make no difference, and joins chains of blocks.

use cranelift_entity::EntityRef;

use super::edit::count_entries;
use crate::analysis::EdgeId;
use crate::ir::{
    Aliases, Args, Binary, Block, Boxed, Builder, Control, DeoptReason, Edge, Function, Op, RubyOp,
    Terminator, Type, Value,
};
use crate::params::{Params, StressDeopt};
use crate::word;

/// A block with more parameters is not bypassed, which keeps the work for one edge small.
const MOST_PARAMS: usize = 64;

/// Cleans the graph of `function`. Says whether it removed a choice, which gives the other passes more to do.
/// `order` has the reachable blocks, each before its successors, back edges aside.
pub fn run(function: &mut Function, order: &[Block], params: &Params) -> bool {
    // A stress setting leaves through guards that hold, but the state of one made here is true only if it fails.
    let makes_guards = params.stress_deopt == StressDeopt::Off;
    let (entries, exported) = (count_entries(function, order), exported_params(function, order));
    let mut cleaner = Cleaner { function, entries, exported };
    let mut fewer_choices = false;
    // Backwards, so that the target of an edge has already been cleaned.
    for &from in order.iter().rev() {
        for index in 0..cleaner.function.blocks[from].terminator.edges.len() as u32 {
            cleaner.bypass(EdgeId { from, index });
        }
        fewer_choices |= cleaner.drop_choice(from) || makes_guards && cleaner.make_guard(from);
        cleaner.return_early(from);
    }
    let mut aliases = Aliases::default();
    for &block in order {
        if block == cleaner.function.entry || cleaner.entries[block.index()] > 0 {
            while cleaner.absorb_successor(block, &mut aliases) {}
        }
    }
    aliases.apply(function, order);
    fewer_choices
}

/// For each block, whether another block uses one of its parameters. Only those of empty blocks matter.
fn exported_params(function: &Function, order: &[Block]) -> Vec<bool> {
    let mut exported = vec![false; function.blocks.len()];
    let could_be_bypassed = |block: Block| {
        let data = &function.blocks[block];
        data.insts.is_empty() && !data.params.is_empty() && !data.terminator.edges.is_empty()
    };
    let Some(first) = order.iter().position(|&block| could_be_bypassed(block)) else { return exported };
    let mut used = vec![false; function.values.len()];
    // Backwards, so that the other uses of a block's parameters have been seen when its turn comes.
    for &block in order[first..].iter().rev() {
        exported[block.index()] = function.blocks[block].params.iter().any(|param| used[param.index()]);
        function.uses_in(block).for_each(|value| used[value.index()] = true);
    }
    exported
}

struct Cleaner<'f> {
    function: &'f mut Function,
    /// How many edges lead to each block.
    entries: Vec<u32>,
    exported: Vec<bool>,
}

impl Cleaner<'_> {
    /// `values`, as the target of `edge` sees them when it is reached that way.
    fn seen_through(&self, edge: &Edge, values: &[Value]) -> Args {
        let params = &self.function.blocks[edge.to].params;
        let seen =
            |&value| params.iter().position(|&param| param == value).map_or(value, |place| edge.args[place]);
        values.iter().map(seen).collect()
    }

    fn bypass(&mut self, id: EdgeId) {
        let edge = self.function.edge(id);
        let (skipped, data) = (edge.to, &self.function.blocks[edge.to]);
        if !data.insts.is_empty()
            || data.terminator.control != Control::Jump
            || self.exported[skipped.index()]
        {
            return;
        }
        let onward = &data.terminator.edges[0];
        // A block that several edges share saves each of them the moves that it makes.
        let shares_moves = self.entries[skipped.index()] > 1 && onward.args.len() > data.params.len() + 1;
        if onward.to == skipped || shares_moves || data.params.len() > MOST_PARAMS {
            return;
        }
        let (to, args) = (onward.to, self.seen_through(edge, &onward.args));
        *self.function.edge_mut(id) = Edge { to, args, weight: edge.weight };
        self.entries[skipped.index()] -= 1;
        self.entries[to.index()] += u32::from(self.entries[skipped.index()] > 0);
    }

    /// Turns a choice into a jump if its edges are all the same, or differ only in passing its own truth.
    fn drop_choice(&mut self, block: Block) -> bool {
        let terminator = &self.function.blocks[block].terminator;
        let (Control::Branch | Control::Switch, [first, others @ ..]) =
            (terminator.control, &terminator.edges[..])
        else {
            return false;
        };
        if others.iter().any(|other| other.to != first.to) {
            return false;
        }
        let (mut edge, origin, dropped) = (first.clone().weighted(1), terminator.origin, others.len() as u32);
        let mut differing = (0..first.args.len())
            .filter(|&place| others.iter().any(|other| other.args[place] != first.args[place]));
        match (differing.next(), differing.next(), terminator.control) {
            (None, ..) => {}
            (Some(place), None, Control::Branch) => {
                let Some(truth) = self.truth_of(block, [first.args[place], others[0].args[place]]) else {
                    return false;
                };
                edge.args[place] = truth;
            }
            _ => return false,
        }
        self.entries[edge.to.index()] -= dropped;
        self.function.blocks[block].terminator = Terminator::jump(edge, origin);
        true
    }

    /// Computes the value that the branch of `block` chooses, if that is a truth value either way.
    fn truth_of(&mut self, block: Block, choices: [Value; 2]) -> Option<Value> {
        let ty = self.function.ty(choices[0]);
        let [first, second] = choices.map(|choice| self.function.constant(choice));
        let negated = match (ty, first?, second?) {
            (Type::I32, 1, 0) | (Type::Tagged, word::TRUE, word::FALSE) => false,
            (Type::I32, 0, 1) | (Type::Tagged, word::FALSE, word::TRUE) => true,
            _ => return None,
        };
        let terminator = &self.function.blocks[block].terminator;
        let (condition, origin) = (terminator.args[0], terminator.origin);
        let mut builder = Builder::new(self.function, block, origin);
        let truth = builder.binary_const(if negated { Binary::Eq } else { Binary::Ne }, condition, 0);
        Some(if ty == Type::Tagged { builder.value(RubyOp::Box(Boxed::Bool), &[truth], ty) } else { truth })
    }

    /// Turns a branch into a guard if one side only deoptimises.
    fn make_guard(&mut self, block: Block) -> bool {
        let terminator = &self.function.blocks[block].terminator;
        if terminator.control != Control::Branch {
            return false;
        }
        let gives_up = |(side, edge): (usize, &Edge)| {
            let data = &self.function.blocks[edge.to];
            let Control::Deopt(reason) = data.terminator.control else { return None };
            let describes = |&inst| {
                matches!(
                    self.function.insts[inst].op,
                    Op::Ruby(RubyOp::State { .. } | RubyOp::Snapshot { .. })
                )
            };
            let alone = self.entries[edge.to.index()] == 1 && data.params.is_empty();
            // The end of a loop is rare but expected, and the loop can be rotated only while that is a branch.
            let is_expected = (1..terminator.edges[1 - side].weight).contains(&edge.weight);
            (alone && !is_expected && data.insts.iter().all(describes)).then_some((side, edge.to, reason))
        };
        let Some((side, exit, reason)) = terminator.edges.iter().enumerate().find_map(gives_up) else {
            return false;
        };
        // Its state lies on one side of the branch.
        let reason = if reason.is_guess() { DeoptReason::Unreached } else { reason };
        let jump = Terminator::jump(terminator.edges[1 - side].clone().weighted(1), terminator.origin);
        let leaving = &self.function.blocks[exit].terminator;
        let (args, origin): (Args, _) =
            (terminator.args.iter().chain(&leaving.args).copied().collect(), leaving.origin);
        let guard = self.function.make_inst(RubyOp::Guard(side == 1, reason).into(), &args, &[], origin);
        let states = std::mem::take(&mut self.function.blocks[exit].insts);
        self.function.blocks[block].insts.extend(states.into_iter().chain([guard]));
        self.function.blocks[block].terminator = jump;
        self.entries[exit.index()] = 0;
        true
    }

    /// Returns at once instead of jumping to a block that only returns.
    fn return_early(&mut self, block: Block) {
        let terminator = &self.function.blocks[block].terminator;
        let (Control::Jump, [edge]) = (terminator.control, &terminator.edges[..]) else { return };
        let target = &self.function.blocks[edge.to];
        if target.insts.is_empty() && target.terminator.control == Control::Return {
            self.entries[edge.to.index()] -= 1;
            let results = self.seen_through(edge, &target.terminator.args);
            self.function.blocks[block].terminator =
                Terminator::exit(Control::Return, &results, target.terminator.origin);
        }
    }

    /// Appends to `block` the block that it alone jumps to.
    fn absorb_successor(&mut self, block: Block, aliases: &mut Aliases) -> bool {
        let terminator = &self.function.blocks[block].terminator;
        let (Control::Jump, [edge]) = (terminator.control, &terminator.edges[..]) else { return false };
        let next = edge.to;
        if self.entries[next.index()] != 1 || next == block {
            return false;
        }
        self.entries[next.index()] = 0;
        for (&param, &arg) in self.function.blocks[next].params.iter().zip(&edge.args) {
            aliases.set(param, arg);
        }
        let gone = Terminator::exit(Control::Return, &[], terminator.origin);
        let absorbed = &mut self.function.blocks[next];
        let (insts, terminator) =
            (std::mem::take(&mut absorbed.insts), std::mem::replace(&mut absorbed.terminator, gone));
        self.function.blocks[block].insts.extend(insts);
        self.function.blocks[block].terminator = terminator;
        true
    }
}
