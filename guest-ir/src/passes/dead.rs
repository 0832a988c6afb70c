//! Removes the instructions and block parameters that nothing with an effect depends on, cycles included.

use cranelift_entity::EntityRef;

use super::edit::{is_safe_division, retain_params};
use super::memory::is_fresh;
use crate::analysis::{Cfg, Groups};
use crate::ir::{Def, Function, Inst, InstData, Op, RubyOp, Value};

/// Whether a load that nobody reads must still be made, because it may trap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loads {
    /// As in Wasm.
    MayTrap,
    /// As in lowered Ruby code, whose addresses are always good.
    NeverTrap,
}

/// Removes dead code, and says whether there was any.
pub fn run(function: &mut Function, loads: Loads) -> bool {
    let cfg = Cfg::new(function);
    let mut live = Marks {
        values: vec![false; function.values.len()],
        insts: vec![false; function.insts.len()],
        work: Vec::new(),
    };
    let removable = |data: &InstData| {
        data.op.is_removable()
            || is_safe_division(function, data)
            || loads == Loads::NeverTrap && matches!(data.op, Op::Load(_))
    };
    let mut places = vec![0u32; function.values.len()];
    let mut fills = Vec::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        (0..).zip(&data.params).for_each(|(place, param)| places[param.index()] = place);
        for &inst in data.insts.iter().filter(|&&inst| !removable(&function.insts[inst])) {
            match new_object_filled(function, &function.insts[inst]) {
                Some(object) => fills.push((object, inst)),
                None => live.need(function, inst),
            }
        }
        live.mark_all(&data.terminator.args);
    }
    let fills = Groups::new(if fills.is_empty() { 0 } else { function.values.len() }, &fills);
    while let Some(value) = live.work.pop() {
        match function.def(value) {
            Def::Inst(inst) => {
                live.need(function, inst);
                fills[value].iter().for_each(|&store| live.need(function, store));
            }
            Def::Param(block) => {
                let place = places[value.index()] as usize;
                cfg.incoming(block)
                    .iter()
                    .for_each(|&edge| live.mark_all(&function.edge(edge).args[place..=place]));
            }
        }
    }
    let mut changed = retain_params(function, &cfg.order, |param| live.values[param.index()]);
    for &block in &cfg.order {
        let insts = &mut function.blocks[block].insts;
        let before = insts.len();
        insts.retain(|inst| live.insts[inst.index()]);
        changed |= insts.len() < before;
    }
    changed
}

/// The allocation that `data` stores into. Such a store matters only if something else needs the object.
fn new_object_filled(function: &Function, data: &InstData) -> Option<Value> {
    let stores = matches!(data.op, Op::Ruby(RubyOp::SetField(_) | RubyOp::SetSlot | RubyOp::SetByte));
    stores.then(|| data.args[0]).filter(|&object| is_fresh(function, object))
}

struct Marks {
    values: Vec<bool>,
    insts: Vec<bool>,
    /// Live values whose definitions have not been looked at.
    work: Vec<Value>,
}

impl Marks {
    fn need(&mut self, function: &Function, inst: Inst) {
        if !std::mem::replace(&mut self.insts[inst.index()], true) {
            self.mark_all(&function.insts[inst].args);
        }
    }

    fn mark_all(&mut self, values: &[Value]) {
        for &value in values {
            if !std::mem::replace(&mut self.values[value.index()], true) {
                self.work.push(value);
            }
        }
    }
}
