//! Makes the addresses of loads and stores plainer.

use cranelift_entity::SecondaryMap;

use super::Surroundings;
use super::forward::build;
use super::pointers::Pointers;
use crate::analysis::Cfg;
use crate::ir::{Access, Binary, Function, Op, Value};
use crate::passes::edit::Patch;

/// LLVM's linker puts no data below this address, so a sum that wraps around to less is not a valid pointer.
const UNUSED_LOW_BYTES: u64 = 256;

/// Turns a load from a choice of two frame addresses into a choice of two loads, since neither can trap.
pub fn load_before_choosing(function: &mut Function, surroundings: &Surroundings) -> bool {
    let cfg = Cfg::new(function);
    let pointers = Pointers::of(function, &cfg, surroundings);
    let mut patch = Patch::default();
    for &block in cfg.order.iter().filter(|_| !pointers.frames.is_empty()) {
        for inst in function.blocks[block].insts.clone() {
            let data = &function.insts[inst];
            let Op::Load(access) = data.op else { continue };
            let Some(choice) = function.producer(data.args[0]).filter(|choice| choice.op == Op::Select)
            else {
                continue;
            };
            let [a, b, condition] = choice.args[..] else { continue };
            let end = i64::from(access.offset) + i64::from(access.bytes);
            if [a, b].iter().all(|&arm| pointers.frame_of(arm).is_some_and(|(_, offset)| offset + end <= 0)) {
                let [a, b] = build(function, &mut patch, block, Some(inst), data.origin, |builder| {
                    [a, b].map(|arm| builder.value(Op::Load(access), &[arm], access.ty))
                });
                function.insts[inst].op = Op::Select;
                function.insts[inst].args = [a, b, condition][..].into();
            }
        }
    }
    patch.apply(function, &cfg.order)
}

/// Moves a small constant from a sum that is only used as an address into the offsets of its accesses.
///
/// A sum wraps and an offset does not, so this needs the layout of memory that goes with the stack convention.
pub fn fold_offsets(function: &mut Function, surroundings: &Surroundings) -> bool {
    if surroundings.stack_pointer(function.id).is_none() {
        return false;
    }
    let order = function.reverse_postorder();
    let mut otherwise_used: SecondaryMap<Value, bool> = SecondaryMap::with_capacity(function.values.len());
    let mut accesses = Vec::new();
    for &block in &order {
        for &inst in &function.blocks[block].insts {
            let data = &function.insts[inst];
            let is_access = matches!(data.op, Op::Load(_) | Op::Store(_));
            accesses.extend(is_access.then_some(inst));
            data.args[usize::from(is_access)..].iter().for_each(|&arg| otherwise_used[arg] = true);
        }
        function.blocks[block].terminator.uses().for_each(|value| otherwise_used[value] = true);
    }
    let mut changed = false;
    for inst in accesses {
        let address = function.insts[inst].args[0];
        let Some(sum) = function.producer(address).filter(|sum| sum.op == Op::Binary(Binary::Add)) else {
            continue;
        };
        let (base, constant) = (sum.args[0], function.constant(sum.args[1]));
        let data = &mut function.insts[inst];
        if let (Op::Load(Access { offset, .. }) | Op::Store(Access { offset, .. }), Some(constant)) =
            (&mut data.op, constant)
            && u64::from(*offset) + constant <= UNUSED_LOW_BYTES
            && !otherwise_used[address]
        {
            *offset += constant as u32;
            data.args[0] = base;
            changed = true;
        }
    }
    changed
}
