//! Loop-invariant code motion: moves what does not change from the hot blocks of a loop to its preheader.
//!
//! Pure operations can always move. Loads and unboxings move if their operand's definition shows its class. Guards
//! move if an `Anchor` offers a state before the loop: failing early is always right, and only costs time.

use cranelift_entity::EntityRef;

use super::edit::{Flow, home_of, is_safe_division};
use super::memory::{LoopWrites, Touch, has_fields};
use crate::analysis::{Loop, class_of};
use crate::ir::{
    Args, Binary, Block, Boxed, Builder, ClassId, Control, Def, DeoptReason, Function, Inst, Op, Origin,
    Places, RubyOp, Terminator, Type, Value,
};
use crate::word;

/// A block gives up its invariants if it runs this many times as often as the preheader.
const HOT: f32 = 1.5;
/// As [`HOT`], for operations that need a new guard to move.
const HOT_ENOUGH_TO_GUARD: f32 = 4.0;
/// A guard moves only from a block that runs on this share of the iterations.
const OFTEN: f32 = 0.25;
/// How many blocks before the preheader an anchor is looked for.
const ANCHOR_DISTANCE: usize = 8;

/// Hoists what it can, and says whether there was anything.
pub fn run(function: &mut Function) -> bool {
    if !function.has_cycle() {
        return false;
    }
    let flow = Flow::with_preheaders(function);
    let mut homes = function.homes(&flow.cfg.order);
    let mut changed = false;
    for id in flow.loops.all.keys() {
        let inside =
            |value| home_of(function, &homes, value).is_some_and(|home| flow.loops.contains(id, home));
        let (writes, preheader) = (LoopWrites::new(function, &flow, id, inside), flow.preheader(id));
        let (anchor, before) =
            (find_anchor(function, &flow, preheader), function.blocks[preheader].insts.len());
        let mut hoister = Hoister { function, flow: &flow, homes: &mut homes, id, preheader, writes, anchor };
        // Inner loops have been done, and what they kept is of no more use further out.
        for &block in flow.loops.blocks(id) {
            if flow.loops.innermost(block) == Some(id) && flow.runs[block] >= HOT * flow.runs[preheader] {
                hoister.hoist_from(block);
            }
        }
        changed |= function.blocks[preheader].insts.len() > before;
    }
    changed
}

/// The states of the last anchor before the end of `block`, unless something has been changed since.
fn find_anchor(function: &Function, flow: &Flow, block: Block) -> Option<Args> {
    let earlier = |&block: &Block| if let [only] = *flow.cfg.predecessors(block) { Some(only) } else { None };
    let blocks = std::iter::successors(Some(block), earlier).take(ANCHOR_DISTANCE);
    let insts =
        blocks.flat_map(|block| function.blocks[block].insts.iter().rev()).map(|&inst| &function.insts[inst]);
    let mut harmless = insts.take_while(|data| !data.op.writes());
    harmless.find(|data| data.op == RubyOp::Anchor.into()).map(|anchor| anchor.args.clone())
}

struct Hoister<'a> {
    function: &'a mut Function,
    flow: &'a Flow,
    homes: &'a mut Vec<Option<Block>>,
    id: Loop,
    preheader: Block,
    writes: LoopWrites,
    anchor: Option<Args>,
}

impl Hoister<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        home_of(self.function, self.homes, value).is_some_and(|home| !self.flow.loops.contains(self.id, home))
    }

    fn hoist_from(&mut self, block: Block) {
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        let speculate = self.anchor.is_some() && self.may_speculate(block);
        insts.retain(|&inst| {
            let data = &self.function.insts[inst];
            let invariant =
                self.function.split_states(&data.args).0.iter().all(|&arg| self.is_invariant(arg));
            let moves = invariant
                && (self.is_safe_early(block, inst) || speculate && self.make_safe_early(block, inst));
            if moves {
                self.function.blocks[self.preheader].insts.push(inst);
                self.homes[inst.index()] = Some(self.preheader);
            } else if speculate {
                self.guard_entry_value(inst);
            }
            !moves
        });
        self.function.blocks[block].insts = insts;
        self.homes.resize(self.function.insts.len(), Some(self.preheader));
    }

    /// Whether guards may move out of `block`. One behind an invariant test is likely to hold only because of it.
    fn may_speculate(&self, block: Block) -> bool {
        let Flow { runs, dominators, loops, .. } = self.flow;
        let header = loops.all[self.id].header;
        let above = std::iter::successors(dominators.parent(block), |&block| dominators.parent(block));
        let mut tests = above
            .take_while(|&block| loops.contains(self.id, block))
            .map(|block| &self.function.blocks[block].terminator);
        let invariant_test =
            |test: &Terminator| test.control == Control::Branch && self.is_invariant(test.args[0]);
        self.flow.runs_every_iteration(self.id, block)
            || runs[block] >= OFTEN * runs[header] && !tests.any(invariant_test)
    }

    fn is_undisturbed(&self, inst: Inst) -> bool {
        let data = &self.function.insts[inst];
        match Touch::of(self.function, data) {
            Some(touch) => !self.writes.disturbance(self.function, &touch).written,
            None => !self.writes.overlaps(data.op.effects().reads),
        }
    }

    /// Whether `inst` can run before the loop as it is, even if the loop would never have run it.
    fn is_safe_early(&self, block: Block, inst: Inst) -> bool {
        let (function, data) = (&*self.function, &self.function.insts[inst]);
        let class = || class_of(function, data.args[0]);
        let effects = data.op.effects();
        let safe = match data.op {
            Op::Const(..) | Op::Ruby(RubyOp::Object(..)) => true,
            // Reading a global costs no more than reading the copy would.
            op if op.is_free() || matches!(op, Op::GlobalGet(_)) => false,
            Op::Ruby(RubyOp::Unbox(Boxed::Int)) => class() == Some(word::INTEGER),
            Op::Ruby(RubyOp::Unbox(Boxed::Float)) => class() == Some(word::FLOAT),
            Op::Ruby(RubyOp::Words) => matches!(class(), Some(word::SLOTS | word::BYTES)),
            Op::Ruby(RubyOp::GetField(field)) => has_fields(
                function,
                data.args[0],
                field.owner,
                self.flow.runs_every_iteration(self.id, block),
            ),
            Op::Ruby(RubyOp::Host { pure: true, .. }) => {
                data.args.iter().all(|&arg| function.ty(arg).is_float())
            }
            _ => !effects.pinned && effects.writes == Places::NONE || is_safe_division(function, data),
        };
        safe && (effects.reads == Places::NONE || self.is_undisturbed(inst))
    }

    /// Lets `inst` run before the loop by means of the anchor, if it can.
    fn make_safe_early(&mut self, block: Block, inst: Inst) -> bool {
        let data = self.function.insts[inst].clone();
        let guard = match data.op {
            Op::Ruby(RubyOp::Guard(truth, reason)) if reason.is_guess() => {
                RubyOp::Guard(truth, DeoptReason::Hoisted)
            }
            Op::Ruby(RubyOp::GuardClass(class, reason)) if reason.is_guess() => {
                RubyOp::GuardClass(class, DeoptReason::Hoisted)
            }
            Op::Ruby(check @ (RubyOp::CheckInt { .. } | RubyOp::CheckedMul)) => check,
            Op::Ruby(RubyOp::GetSlot) => return self.guard_index(block, inst),
            _ => return false,
        };
        let args = self.with_anchor(self.function.split_states(&data.args).0);
        (self.function.insts[inst].op, self.function.insts[inst].args) = (guard.into(), args);
        true
    }

    /// Makes sure before the loop that the load `inst` lies within its slots, if that is worth a guard.
    fn guard_index(&mut self, block: Block, inst: Inst) -> bool {
        let data = self.function.insts[inst].clone();
        let pays = self.flow.runs[block] >= HOT_ENOUGH_TO_GUARD * self.flow.runs[self.preheader]
            && class_of(self.function, data.args[0]) == Some(word::SLOTS)
            && self.is_undisturbed(inst);
        if pays {
            let mut builder = Builder::new(self.function, self.preheader, data.origin);
            let words = builder.value(RubyOp::Words, &data.args[..1], Type::I64);
            let is_within = builder.binary(Binary::LtU, data.args[1], words);
            self.guard(RubyOp::Guard(true, DeoptReason::Hoisted), is_within, &[], data.origin);
        }
        pays
    }

    fn with_anchor(&self, operands: &[Value]) -> Args {
        operands.iter().chain(self.anchor.iter().flatten()).copied().collect()
    }

    fn guard(&mut self, op: RubyOp, operand: Value, results: &[Type], origin: Origin) -> Inst {
        let args = self.with_anchor(&[operand]);
        Builder::new(self.function, self.preheader, origin).inst(op, &args, results)
    }

    /// If `inst` guards the class of a header parameter that only the first iteration could get wrong, guards the
    /// value that the loop is entered with. The parameter's class is then known, and it can be unboxed.
    fn guard_entry_value(&mut self, inst: Inst) {
        let (data, header) = (&self.function.insts[inst], self.flow.loops.all[self.id].header);
        let Op::Ruby(RubyOp::GuardClass(class, reason)) = data.op else { return };
        let Some(place) = self.function.blocks[header].params.iter().position(|&param| param == data.args[0])
        else {
            return;
        };
        let entering = self.function.blocks[self.preheader].terminator.edges[0].args[place];
        if reason.is_guess()
            && class_of(self.function, entering).is_none()
            && self.keeps_class(data.args[0], class)
        {
            let guard = self.guard(
                RubyOp::GuardClass(class, DeoptReason::Hoisted),
                entering,
                &[Type::Tagged],
                data.origin,
            );
            self.function.blocks[self.preheader].terminator.edges[0].args[place] =
                self.function.result(guard);
        }
    }

    /// Whether each iteration passes on, as the header parameter `param`, either that or a value of `class`.
    fn keeps_class(&self, param: Value, class: ClassId) -> bool {
        let mut seen = vec![param];
        let mut next = 0;
        while let Some(&value) = seen.get(next) {
            next += 1;
            let block = match self.function.def(value) {
                Def::Param(block) if value == param || block != self.flow.loops.all[self.id].header => block,
                _ => return false,
            };
            if !self.flow.loops.contains(self.id, block) {
                return false;
            }
            let place = self.function.blocks[block]
                .params
                .iter()
                .position(|&own| own == value)
                .expect("it is listed");
            for &edge in self.flow.cfg.incoming(block).iter().filter(|edge| edge.from != self.preheader) {
                let arg = self.function.edge(edge).args[place];
                if class_of(self.function, arg) != Some(class) && !seen.contains(&arg) {
                    seen.push(arg);
                }
            }
        }
        true
    }
}
