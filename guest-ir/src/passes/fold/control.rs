//! Folds branches and guards, and learns from those that remain.

use super::scope::Known;
use super::{Folder, Outcome};
use crate::analysis::{EdgeId, class_of, uncast};
use crate::ir::{
    Binary, Block, Boxed, Control, DeoptReason, Inst, Op, RubyOp, Terminator, Type, Unary, Value,
};
use crate::word;

/// How deeply a condition is taken apart for facts.
const CONDITION_DEPTH: u32 = 4;

impl Folder<'_> {
    /// Uses what the edges to `block` have in common.
    pub(super) fn arrive(&mut self, block: Block) {
        let mut others = self.scope.incoming();
        let Some(edge) = others.next() else { return };
        let is_only = others.next().is_none();
        drop(others);
        let terminator = &self.function.blocks[edge.from].terminator;
        for (index, &param) in self.function.blocks[block].params.iter().enumerate() {
            let arg = terminator.edges[edge.index as usize].args[index];
            if is_only || self.scope.incoming().all(|other| self.function.edge(other).args[index] == arg) {
                self.scope.replace(param, arg);
            }
        }
        if is_only && matches!(terminator.control, Control::Branch) {
            self.origin = terminator.origin;
            self.assume(terminator.args[0], edge.index == 0, CONDITION_DEPTH);
        }
    }

    /// Folds the terminator of `block`, and follows the edges that are left.
    pub(super) fn leave(&mut self, block: Block) {
        if let Some(exit) = self.exit.take() {
            self.function.blocks[block].terminator = exit;
            return;
        }
        let terminator = &mut self.function.blocks[block].terminator;
        terminator.args.iter_mut().for_each(|arg| *arg = self.scope.current(*arg));
        if self.rewrites && matches!(terminator.control, Control::Branch | Control::Switch) {
            self.fold_choice(block);
        }
        for (index, edge) in (0..).zip(&mut self.function.blocks[block].terminator.edges) {
            for arg in &mut edge.args {
                *arg = self.scope.resolve(*arg);
                // A constant in place of the value would hide that the other edges pass the same.
                if let Some(Known::Cast(cast)) = self.scope.known(*arg) {
                    *arg = cast;
                }
            }
            self.scope.follow(EdgeId { from: block, index }, edge.to);
        }
    }

    fn fold_choice(&mut self, block: Block) {
        let terminator = &mut self.function.blocks[block].terminator;
        if terminator.control == Control::Switch && terminator.edges.len() == 2 {
            terminator.control = Control::Branch;
            terminator.edges.swap(0, 1);
        }
        let taken = match (terminator.control, terminator.args.first().copied()) {
            (Control::Branch, Some(condition)) => {
                let (condition, same) = self.plain_condition(condition);
                let terminator = &mut self.function.blocks[block].terminator;
                terminator.args[0] = condition;
                if !same {
                    terminator.edges.swap(0, 1);
                }
                self.truth(condition).map(|truth| u64::from(!truth))
            }
            (Control::Switch, Some(index)) => self.function.constant(index),
            _ => None,
        };
        if taken.is_none() && self.function.blocks[block].terminator.control == Control::Branch {
            self.pass_known_truths(block);
        }
        if let Some(index) = taken {
            let terminator = &mut self.function.blocks[block].terminator;
            let edge = terminator.edges.swap_remove(index.min(terminator.edges.len() as u64 - 1) as usize);
            *terminator = Terminator::jump(edge.weighted(1), terminator.origin);
        }
    }

    /// Where an edge of a branch passes the condition in a box, as `a || b` does, passes `true` or `false` instead.
    fn pass_known_truths(&mut self, block: Block) {
        let condition = self.function.blocks[block].terminator.args[0];
        for edge in [0, 1].map(|index| EdgeId { from: block, index }) {
            for place in 0..self.function.edge(edge).args.len() {
                let arg = self.scope.resolve(self.function.edge(edge).args[place]);
                if matches!(self.definition(arg), Some((Op::Ruby(RubyOp::Box(Boxed::Bool)), raw, _)) if raw == condition)
                {
                    self.function.edge_mut(edge).args[place] =
                        self.constant(Type::Tagged, word::from_bool(edge.index == 0));
                }
            }
        }
    }

    /// A condition less its tests against zero, and whether it still has the same truth.
    pub(super) fn plain_condition(&self, mut condition: Value) -> (Value, bool) {
        let mut same = true;
        while let Some((op, a, b)) =
            self.definition(condition).filter(|&(_, a, _)| self.function.ty(a) == Type::I32)
        {
            match op {
                Op::Unary(Unary::Eqz, _) => same = !same,
                Op::Binary(Binary::Ne) if self.function.constant(b) == Some(0) => {}
                _ => break,
            }
            condition = a;
        }
        (condition, same)
    }

    pub(super) fn guard(&mut self, inst: Inst, expected: bool, reason: DeoptReason) -> Outcome {
        let (condition, same) = self.plain_condition(self.function.insts[inst].args[0]);
        let data = &mut self.function.insts[inst];
        (data.op, data.args[0]) = (RubyOp::Guard(expected == same, reason).into(), condition);
        match self.truth(condition) {
            Some(truth) if truth == (expected == same) => Outcome::Drop,
            Some(_) => self.fail(inst, reason),
            None => match self.definition(condition) {
                // As a class guard it gives a value, which can take loads with it out of a loop.
                Some((Op::Ruby(RubyOp::IsClass(class)), x, _)) if expected == same => {
                    let mut args = self.function.insts[inst].args.clone();
                    args[0] = self.current(x);
                    self.emit(RubyOp::GuardClass(class, reason), &args, Type::Tagged);
                    Outcome::Drop
                }
                _ => Outcome::Keep,
            },
        }
    }

    /// Ends the block at the guard `inst`, which cannot pass.
    pub(super) fn fail(&mut self, inst: Inst, reason: DeoptReason) -> Outcome {
        let states = &self.function.insts[inst].args[1..];
        self.exit = Some(Terminator::exit(Control::Deopt(reason), states, self.origin));
        Outcome::Drop
    }

    /// Notes what holds once `inst` has run.
    pub(super) fn learn_from(&mut self, inst: Inst) {
        let data = &self.function.insts[inst];
        match data.op {
            Op::Ruby(RubyOp::Guard(truth, _)) => self.assume(data.args[0], truth, CONDITION_DEPTH),
            Op::Ruby(RubyOp::Cast(_) | RubyOp::GuardClass(..)) => {
                self.scope.learn(data.args[0], Known::Cast(data.results[0]));
            }
            _ => {}
        }
    }

    fn assume(&mut self, condition: Value, truth: bool, depth: u32) {
        if !self.merges || depth == 0 || self.truth(condition).is_some() {
            return;
        }
        let known = match truth && !self.is_boolean(condition) {
            true => Known::NotZero,
            false => Known::Constant(self.constant(self.function.ty(condition), truth.into())),
        };
        self.scope.learn(condition, known);
        let Some((op, a, b)) = self.definition(condition) else { return };
        match (op, truth) {
            (Op::Unary(Unary::Eqz, _), _) => self.assume(a, !truth, depth - 1),
            (Op::Binary(Binary::And), true) | (Op::Binary(Binary::Or), false) => {
                self.assume(a, truth, depth - 1);
                self.assume(b, truth, depth - 1);
            }
            (Op::Binary(Binary::Eq) | Op::Ruby(RubyOp::Same), true) | (Op::Binary(Binary::Ne), false) => {
                let constant =
                    matches!(self.definition(b), Some((Op::Const(..) | Op::Ruby(RubyOp::Object(..)), ..)));
                // Floats that compare equal may still differ, as 0.0 and -0.0 do.
                if constant && !self.function.ty(a).is_float() {
                    self.scope.learn(a, Known::Constant(b));
                    self.scope.learn(uncast(self.function, a), Known::Constant(b));
                }
            }
            (Op::Ruby(RubyOp::IsClass(class)), true)
                if class_of(self.function, self.current(a)).is_none() =>
            {
                self.emit(RubyOp::Cast(class), &[a], Type::Tagged);
            }
            _ => {}
        }
    }
}
