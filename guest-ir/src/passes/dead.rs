//! Removes the instructions and block parameters that nothing with an effect depends on, cycles included.
//!
//! One sweep from the end of the function meets nearly every use before its definition. What it cannot decide yet, such
//! as an argument for a loop's next iteration, waits for a value to turn out live.

use cranelift_entity::EntityRef;

use super::edit::{is_safe_division, retain_params};
use super::memory::is_fresh;
use crate::ir::{Block, Def, Function, Inst, InstData, Op, RubyOp, Value};

/// Whether a load that nobody reads must still be made, because it may trap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loads {
    /// As in Wasm.
    MayTrap,
    /// As in lowered Ruby code, whose addresses are always good.
    NeverTrap,
}

/// Removes dead code, and says whether there was any. `order` has the reachable blocks, each after its dominators.
pub fn run(function: &mut Function, order: &[Block], loads: Loads) -> bool {
    let removable = |data: &InstData| {
        data.op.is_removable()
            || is_safe_division(function, data)
            || loads == Loads::NeverTrap && matches!(data.op, Op::Load(_))
    };
    let (mut live, mut dead) = (vec![false; function.values.len()], vec![false; function.insts.len()]);
    let (mut waiting, mut thinned) = (Vec::new(), Vec::new());
    for &block in order.iter().rev() {
        let data = &function.blocks[block];
        data.terminator.args.iter().for_each(|arg| live[arg.index()] = true);
        for edge in data.terminator.edges.iter().filter(|edge| !edge.args.is_empty()) {
            for (&param, &arg) in function.blocks[edge.to].params.iter().zip(&edge.args) {
                match live[param.index()] {
                    true => live[arg.index()] = true,
                    false => waiting.push((param, Need::Value(arg))),
                }
            }
        }
        let mut has_dead = false;
        for &inst in data.insts.iter().rev() {
            let data = &function.insts[inst];
            let mut is_needed = data.results.iter().any(|result| live[result.index()]);
            if !is_needed && !removable(data) {
                let unneeded = new_object_filled(function, data).filter(|object| !live[object.index()]);
                waiting.extend(unneeded.map(|object| (object, Need::Inst(inst))));
                is_needed = unneeded.is_none();
            }
            if is_needed {
                data.args.iter().for_each(|arg| live[arg.index()] = true);
            } else {
                (dead[inst.index()], has_dead) = (true, true);
            }
        }
        thinned.extend(has_dead.then_some(block));
    }
    revive(function, &waiting, &mut live, &mut dead);

    // A parameter that is dead has kept all its arguments waiting.
    let mut changed = waiting.iter().any(|&(awaited, _)| !live[awaited.index()])
        && retain_params(function, order, |param| live[param.index()]);
    for block in thinned {
        let insts = &mut function.blocks[block].insts;
        let before = insts.len();
        insts.retain(|inst| !dead[inst.index()]);
        changed |= insts.len() < before;
    }
    changed
}

/// What has to stay if some value does.
#[derive(Clone, Copy)]
enum Need {
    Value(Value),
    Inst(Inst),
}

/// Takes back the deaths of what was `waiting` for a value that is live after all, and of what that needs in turn.
fn revive(function: &Function, waiting: &[(Value, Need)], live: &mut [bool], dead: &mut [bool]) {
    let mut work: Vec<Need> =
        waiting.iter().filter(|(awaited, _)| live[awaited.index()]).map(|&(_, need)| need).collect();
    if work.is_empty() {
        return;
    }
    let mut rest: Vec<_> = waiting.iter().copied().filter(|(awaited, _)| !live[awaited.index()]).collect();
    rest.sort_unstable_by_key(|&(awaited, _)| awaited);
    while let Some(need) = work.pop() {
        match need {
            Need::Value(value) if !std::mem::replace(&mut live[value.index()], true) => {
                if let Def::Inst(inst) = function.def(value) {
                    work.push(Need::Inst(inst));
                }
                let later = &rest[rest.partition_point(|&(awaited, _)| awaited < value)..];
                work.extend(
                    later.iter().take_while(|&&(awaited, _)| awaited == value).map(|&(_, need)| need),
                );
            }
            Need::Inst(inst) if std::mem::take(&mut dead[inst.index()]) => {
                work.extend(function.insts[inst].args.iter().map(|&arg| Need::Value(arg)));
            }
            _ => {}
        }
    }
}

/// The allocation that `data` stores into. Such a store matters only if something else needs the object.
fn new_object_filled(function: &Function, data: &InstData) -> Option<Value> {
    let stores = matches!(data.op, Op::Ruby(RubyOp::SetField(_) | RubyOp::SetSlot | RubyOp::SetByte));
    stores.then(|| data.args[0]).filter(|&object| is_fresh(function, object))
}
