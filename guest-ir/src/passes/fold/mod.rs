//! Folding and value numbering, in one walk over the blocks in reverse postorder.
//!
//! Each instruction is rewritten by the rules in [`scalar`] and [`ruby`], then looked up among those that dominate
//! it. Branches and guards add facts for the code that they dominate. Edges that fold away are never followed, so
//! a whole chain of decisions collapses in one walk. Constants are pooled in the entry block.

mod control;
mod numbers;
mod ruby;
mod scalar;
mod scope;

use self::numbers::{Key, MOST_OPERANDS, Numbers};
pub(super) use self::scalar::{mirrored, opposite};
use self::scope::{Known, Scope};
use super::Loads;
use super::evaluate::mask;
use crate::ir::{Block, Function, Inst, Op, Origin, Places, RubyOp, Terminator, Type, Value};
use crate::params::Params;

/// Folds and numbers the values of `function`, as far as `params` allow. `order` is its reverse postorder. It is
/// left with the blocks that are still reached, each before its successors, back edges aside.
pub fn run(function: &mut Function, order: &mut Vec<Block>, params: &Params, loads: Loads) {
    let scope = Scope::new(function, order);
    let origin = function.blocks[function.entry].terminator.origin;
    let mut folder = Folder {
        numbers: Numbers::new(function),
        function,
        rewrites: params.opt_fold,
        merges: params.opt_gvn,
        loads,
        scope,
        constants: Vec::new(),
        kept: Vec::new(),
        origin,
        exit: None,
    };
    let mut scratch = Vec::new();
    order.retain(|&block| {
        let is_reached = folder.scope.enter(block);
        if is_reached {
            folder.block(block, &mut scratch);
        }
        is_reached
    });
    let entry = folder.function.entry;
    folder.constants.extend_from_slice(&folder.function.blocks[entry].insts);
    folder.function.blocks[entry].insts = folder.constants;
    if folder.scope.irreducible {
        *order = folder.function.reverse_postorder();
    }
}

struct Folder<'f> {
    function: &'f mut Function,
    /// Whether the rules apply.
    rewrites: bool,
    /// Whether equal instructions are merged and facts are gathered.
    merges: bool,
    loads: Loads,
    scope: Scope,
    numbers: Numbers,
    constants: Vec<Inst>,
    /// The instructions of the current block so far.
    kept: Vec<Inst>,
    /// The origin of what is being folded, which its replacements inherit.
    origin: Origin,
    /// What ends the current block early, once a guard has been found always to fail.
    exit: Option<Terminator>,
}

/// What becomes of an instruction.
enum Outcome {
    Keep,
    Drop,
    Replace(Value),
}

impl From<Option<Value>> for Outcome {
    fn from(value: Option<Value>) -> Self {
        value.map_or(Outcome::Keep, Outcome::Replace)
    }
}

impl Folder<'_> {
    fn block(&mut self, block: Block, scratch: &mut Vec<Inst>) {
        std::mem::swap(scratch, &mut self.function.blocks[block].insts);
        self.kept = std::mem::take(&mut self.function.blocks[block].insts);
        self.kept.clear();
        self.kept.reserve(scratch.len());
        self.arrive(block);
        for &inst in &*scratch {
            let data = &mut self.function.insts[inst];
            self.origin = data.origin;
            data.args.iter_mut().for_each(|arg| *arg = self.scope.current(*arg));
            if let Some(value) = self.place_here(inst) {
                self.scope.replace(self.function.result(inst), value);
            }
            if self.exit.is_some() {
                break;
            }
        }
        self.leave(block);
        self.function.blocks[block].insts = std::mem::take(&mut self.kept);
    }

    /// The best name for `value` at this point.
    fn current(&self, value: Value) -> Value {
        self.scope.current(value)
    }

    /// Adds `inst` to the block, or gives the value that makes it needless.
    fn place(&mut self, inst: Inst) -> Option<Value> {
        self.place_here(inst)
    }

    /// The same without the cost of a call, for the instructions that the block had.
    #[inline(always)]
    fn place_here(&mut self, inst: Inst) -> Option<Value> {
        let data = &self.function.insts[inst];
        let op = data.op;
        let outcome = match (op, data.args.as_slice()) {
            (Op::Const(_, bits) | Op::Ruby(RubyOp::Object(_, bits)), _) => {
                let here = (data.results[0], self.function.entry);
                let first = self.numbers.get_or_add(Key::constant(op, bits), here);
                if first.is_none() {
                    self.constants.push(inst);
                }
                return first.map(|first| first.0);
            }
            _ if !self.rewrites => Outcome::Keep,
            (Op::Ruby(RubyOp::State { .. } | RubyOp::Snapshot { built: false }), _) => {
                self.strip_boxes(inst);
                self.kept.push(inst);
                return None;
            }
            (Op::Unary(op, ty), &[x]) => self.unary(op, ty, x).into(),
            (Op::Binary(op), &[a, b]) => self.binary(op, a, b).into(),
            (Op::Select, &[a, b, condition]) => {
                self.select(a, b, condition, self.function.ty(data.results[0])).into()
            }
            (Op::Load(_) | Op::Store(_), _) => {
                if self.loads == Loads::NeverTrap {
                    self.absorb_offset(inst);
                }
                self.kept.push(inst);
                return None;
            }
            (Op::Ruby(op), _) => self.ruby(inst, op),
            _ => Outcome::Keep,
        };
        match outcome {
            Outcome::Keep => {}
            Outcome::Drop => return None,
            Outcome::Replace(value) => return Some(value),
        }
        if self.merges
            && let Some(earlier) = self.number(inst)
        {
            return Some(self.current(earlier));
        }
        self.kept.push(inst);
        if let Op::Ruby(RubyOp::Guard(..) | RubyOp::Cast(_) | RubyOp::GuardClass(..)) = op {
            self.learn_from(inst);
        }
        None
    }

    /// The result of an equal instruction that dominates `inst`. If there is none, `inst` is that for later ones.
    #[inline(always)]
    fn number(&mut self, inst: Inst) -> Option<Value> {
        let data = &self.function.insts[inst];
        let &[result] = &data.results[..] else { return None };
        let effects = data.op.effects();
        let repeatable = effects.reads | effects.writes == Places::NONE && !effects.unique;
        let only_says = data.op.is_free() || matches!(data.op, Op::Ruby(RubyOp::GuardClass(..)));
        // A check that has passed once will pass again, whatever its states.
        let operands = match data.op {
            Op::Ruby(RubyOp::CheckInt { .. }) => &data.args[..1],
            Op::Ruby(RubyOp::CheckedMul) => &data.args[..2],
            _ => &data.args,
        };
        if !repeatable || only_says || operands.len() > MOST_OPERANDS {
            return None;
        }
        let here = (result, self.scope.block());
        let entry = self.numbers.get_or_add(Key::new(self.function, data.op, operands), here)?;
        // A choice between two references may be given any of their common supertypes.
        let same_type = || self.function.ty(entry.0) == self.function.ty(here.0);
        if *entry != here && self.scope.dominates(entry.1) && (!matches!(data.op, Op::Select) || same_type())
        {
            return Some(entry.0);
        }
        *entry = here;
        None
    }

    /// Whether a dominating test has shown the condition `op` of `args` to be true or false.
    fn tested(&self, op: impl Into<Op>, args: &[Value]) -> Option<bool> {
        self.truth(self.numbers.get(Key::new(self.function, op.into(), args))?)
    }

    /// Whether the condition `value` is known to hold, or known not to.
    fn truth(&self, value: Value) -> Option<bool> {
        match self.scope.known(value) {
            Some(Known::NotZero) => Some(true),
            Some(Known::Constant(constant)) => self.function.constant(constant).map(|bits| bits != 0),
            _ => self.function.constant(value).map(|bits| bits != 0),
        }
    }

    /// A value for `op` of `args`, itself folded.
    fn emit(&mut self, op: impl Into<Op>, args: &[Value], ty: Type) -> Value {
        let (inst, result) = self.function.make_value(op, args, ty, self.origin);
        self.place(inst).unwrap_or(result)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let op = Op::Const(ty, bits & mask(ty));
        self.numbers.get(Key::constant(op, bits & mask(ty))).unwrap_or_else(|| self.emit(op, &[], ty))
    }

    fn boolean(&mut self, truth: bool) -> Value {
        self.constant(Type::I32, truth.into())
    }

    /// The operation that defines `value`, and its first two operands; the value itself stands for missing ones.
    fn definition(&self, value: Value) -> Option<(Op, Value, Value)> {
        let data = self.function.producer(value)?;
        let arg = |index: usize| data.args.get(index).copied().unwrap_or(value);
        Some((data.op, arg(0), arg(1)))
    }
}
