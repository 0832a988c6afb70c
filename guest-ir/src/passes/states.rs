//! Lets a guard leave through the state of an earlier guard, if nothing has been changed in between.
//!
//! Baseline code then repeats a little work. In return the later state dies, and with it the code that would save
//! its values.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::ir::{Args, DeoptReason, FuncId, Function, Inst, Op, RubyOp, Type, Value};

/// The most frames for which a guard is remembered.
const MOST_FRAMES: usize = 8;

/// One activation of a function: the function, and its caller's state.
type Activation = (FuncId, Option<Value>);

/// The guards whose states are still good.
type Donors = SmallVec<[(Activation, Inst); 4]>;

/// Shares what states it can, and says whether there were any.
pub fn share(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut passed = vec![false; function.values.len()];
    for edge in cfg.order.iter().flat_map(|&block| &function.blocks[block].terminator.edges) {
        edge.args.iter().for_each(|arg| passed[arg.index()] = true);
    }
    let mut leaving: Vec<Donors> = vec![Donors::new(); function.blocks.len()];
    let mut changed = false;
    for &block in &cfg.order {
        // A block that has not been seen offers nothing, so nothing is carried round a loop.
        let mut entering = cfg.predecessors(block).iter().map(|from| &leaving[from.index()]);
        let mut donors = entering.next().cloned().unwrap_or_default();
        entering.for_each(|others| donors.retain(|donor| others.contains(donor)));
        for place in 0..function.blocks[block].insts.len() {
            let inst = function.blocks[block].insts[place];
            let data = &function.insts[inst];
            // Once a variable has its next value, keeping the old one for an exit would cost a copy.
            let is_passed = !data.op.is_free() && data.results.iter().any(|result| passed[result.index()]);
            let (guess, ends_states) = match data.op {
                Op::Ruby(RubyOp::Guard(_, reason) | RubyOp::GuardClass(_, reason)) if reason.is_guess() => {
                    (Some(reason), false)
                }
                Op::Ruby(RubyOp::CheckInt { .. } | RubyOp::CheckedMul) => {
                    (Some(DeoptReason::Overflow), is_passed)
                }
                op => (None, is_passed || op.writes()),
            };
            changed |= guess.is_some_and(|reason| borrow_or_offer(function, inst, reason, &mut donors));
            if ends_states {
                donors.clear();
            }
        }
        leaving[block.index()] = donors;
    }
    changed
}

/// A guard borrows only within its own activation, whose baseline code must see the failure in order to learn.
fn borrow_or_offer(function: &mut Function, guard: Inst, reason: DeoptReason, donors: &mut Donors) -> bool {
    let (operands, states) = function.split_states(&function.insts[guard].args);
    let Some(own) = states.first().and_then(|&state| activation(function, state)) else { return false };
    let Some(&(_, donor)) = donors.iter().find(|&&(theirs, _)| theirs == own) else {
        // The state of a path that was never taken may be true only if that path is taken.
        if reason != DeoptReason::Unreached && donors.len() < MOST_FRAMES {
            donors.push((own, guard));
        }
        return false;
    };
    let borrowed = function.split_states(&function.insts[donor].args).1;
    let args: Args = operands.iter().chain(borrowed).copied().collect();
    function.insts[guard].args = args;
    true
}

fn activation(function: &Function, state: Value) -> Option<Activation> {
    let data = function.producer(state)?;
    let Op::Ruby(RubyOp::State { function: id, .. }) = data.op else { return None };
    Some((id, data.args.first().copied().filter(|&first| function.ty(first) == Type::State)))
}
