//! Partial inlining: a callee's hot head takes the call's place, and its cold rest stays a call.
//!
//! A function that has changed nothing yet can just as well start again. So a cold edge that comes before the first
//! effect becomes a *restart*: the plain call of the whole callee. What the entry still reaches is the *head*. It
//! does what the callee does, and needs no new function.

use cranelift_entity::SecondaryMap;

use super::{CalleeFacts, RESTART};
use crate::analysis::EdgeId;
use crate::ir::{Block, Builder, Control, Edge, Function, GlobalId, Inst, Op, Value};
use crate::params::Params;
use crate::passes::edit::Flow;

/// An edge is cold if fewer than this share of the calls take it.
const COLD: f32 = 0.05;
/// A call that restarts has run the head for nothing, so at most this share of the calls may restart.
const MOST_RESTARTS: f32 = 0.25;
/// A restart hides from the optimiser what the rest does. So a head must leave out this many nodes, and be no more
/// than this share of the whole.
const LEAST_LEFT_OUT: u32 = 40;
const MOST_KEPT: f32 = 0.6;
/// A callee with only one call vanishes if it is inlined whole. That is better, unless it has more nodes than this.
const LARGEST_MOVED: u32 = 300;

impl CalleeFacts {
    /// Completes these facts with those of `body`. If `params` allow it and it pays, `body` is first cut down to its
    /// head.
    pub fn of_head(self, body: &mut Function, params: &Params) -> Self {
        let whole = self.of(body);
        let least = if whole.used_once { LARGEST_MOVED } else { LEAST_LEFT_OUT };
        let head = (params.inline_partial && whole.size > least).then(|| Head::of(body)).flatten();
        let Some(head) = head.filter(|head| head.pays(whole.size)) else { return whole };
        head.cut_out(body);
        let facts = whole.of(body);
        // The function itself stays, for the restarts.
        CalleeFacts { left_out: whole.size - facts.size, restarts: head.restarts, used_once: false, ..facts }
    }
}

struct Head {
    /// The edges that leave it.
    exits: Vec<EdgeId>,
    /// The share of the calls that take one of them.
    restarts: f32,
    /// Its nodes, with those of the restart.
    size: u32,
}

impl Head {
    /// Finds the head of `function`. It has none if an effect comes before its first branch.
    fn of(function: &Function) -> Option<Head> {
        let undone = first_move(function).map(|(inst, ..)| inst);
        let has_effect = |block: Block| {
            function.blocks[block].insts.iter().any(|&inst| Some(inst) != undone && is_effect(function, inst))
        };
        if has_effect(function.entry) {
            return None;
        }
        let Flow { cfg, runs, .. } = Flow::new(function);
        let edges = |from: Block| {
            (0..function.blocks[from].terminator.edges.len() as u32).map(move |index| EdgeId { from, index })
        };

        // For each block of the head: whether an effect may have happened by its end. From there on, no edge is cut.
        let mut has_acted = SecondaryMap::<Block, Option<bool>>::new();
        let mut work = vec![(function.entry, false)];
        while let Some((block, acted_before)) = work.pop() {
            if has_acted[block] >= Some(acted_before) {
                continue;
            }
            let acted = acted_before || has_effect(block);
            has_acted[block] = Some(acted);
            let kept = edges(block).filter(|&edge| acted || runs.of_edge(edge) >= COLD);
            work.extend(kept.map(|edge| (function.edge(edge).to, acted)));
        }

        let blocks = || cfg.order.iter().copied().filter(|&block| has_acted[block].is_some());
        let leaves = |&edge: &EdgeId| has_acted[function.edge(edge).to].is_none();
        let exits: Vec<_> = blocks().flat_map(edges).filter(leaves).collect();
        let restarts = exits.iter().map(|&edge| runs.of_edge(edge)).sum();
        let size = blocks().map(|block| function.block_size(block)).sum::<u32>();
        Some(Head { exits, restarts, size: size + u32::from(undone.is_some()) + 1 })
    }

    /// Whether inlining this head is better than inlining the function, which has `whole` nodes.
    fn pays(&self, whole: u32) -> bool {
        self.restarts <= MOST_RESTARTS
            && self.size + LEAST_LEFT_OUT <= whole
            && self.size as f32 <= MOST_KEPT * whole as f32
    }

    /// Leaves only the head of `function`.
    fn cut_out(&self, function: &mut Function) {
        let (restart, id, arguments) = (function.add_block(&[]), function.id, function.params().to_vec());
        for &exit in &self.exits {
            let edge = function.edge_mut(exit);
            *edge = Edge::new(restart, &[]).weighted(edge.weight);
        }
        let (origin, moved) = (function.blocks[function.entry].terminator.origin, first_move(function));
        let mut builder = Builder::new(function, restart, origin);
        if let Some((_, global, old)) = moved {
            builder.effect(Op::GlobalSet(global), &[old]);
        }
        builder.exit(Control::TailCall(id, RESTART), &arguments);
        function.compact();
    }
}

/// Whether running `inst` twice differs from running it once. A trap does not, since it ends the first run. Nor does
/// a counter of inlab's own, since profiling must not change what is inlined.
fn is_effect(function: &Function, inst: Inst) -> bool {
    let op = function.insts[inst].op;
    op.writes() && op.is_node()
}

/// Most functions from C and Rust start by moving the stack pointer, which is easily undone. So if the first effect
/// of the entry sets a global that it has read, this gives that instruction, the global and its old value.
fn first_move(function: &Function) -> Option<(Inst, GlobalId, Value)> {
    let insts = &function.blocks[function.entry].insts;
    let first = insts.iter().position(|&inst| is_effect(function, inst))?;
    let Op::GlobalSet(global) = function.insts[insts[first]].op else { return None };
    let &read = insts[..first].iter().find(|&&inst| function.insts[inst].op == Op::GlobalGet(global))?;
    Some((insts[first], global, function.result(read)))
}
