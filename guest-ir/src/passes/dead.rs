//! Removes the instructions and block parameters that nothing with an effect depends on, cycles included.

use cranelift_entity::EntityRef;

use super::edit::{is_safe_division, retain_params};
use crate::analysis::Cfg;
use crate::ir::{Def, Function, InstData, Op, Value};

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
    let mut live = Marks { values: vec![false; function.values.len()], work: Vec::new() };
    let mut needed = vec![false; function.insts.len()];
    let removable = |data: &InstData| {
        data.op.is_removable()
            || is_safe_division(function, data)
            || loads == Loads::NeverTrap && matches!(data.op, Op::Load(_))
    };
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for &inst in data.insts.iter().filter(|&&inst| !removable(&function.insts[inst])) {
            needed[inst.index()] = true;
            live.mark_all(&function.insts[inst].args);
        }
        live.mark_all(&data.terminator.args);
    }
    let mut places = vec![0u32; function.values.len()];
    for &block in &cfg.order {
        (0..).zip(&function.blocks[block].params).for_each(|(place, param)| places[param.index()] = place);
    }
    while let Some(value) = live.work.pop() {
        match function.def(value) {
            Def::Inst(inst) if std::mem::replace(&mut needed[inst.index()], true) => {}
            Def::Inst(inst) => live.mark_all(&function.insts[inst].args),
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
        insts.retain(|inst| needed[inst.index()]);
        changed |= insts.len() < before;
    }
    changed
}

struct Marks {
    values: Vec<bool>,
    /// Live values whose definitions have not been looked at.
    work: Vec<Value>,
}

impl Marks {
    fn mark_all(&mut self, values: &[Value]) {
        for &value in values {
            if !std::mem::replace(&mut self.values[value.index()], true) {
                self.work.push(value);
            }
        }
    }
}
