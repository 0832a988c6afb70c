//! Moves pure computations down to the colder blocks that need them. A box is cheap to make again, so each such
//! block gets its own.

use cranelift_entity::EntityRef;

use super::edit::{Flow, Patch, split_edges};
use crate::analysis::Groups;
use crate::ir::{Block, Function, Inst, Op, RubyOp, Type, Value};

/// A block counts as colder if it runs at most this share of the other's runs.
const COLDER: f32 = 0.7;

/// Where a value is used: by an instruction, or else by the block's terminator.
type Use = (Block, Option<Inst>);

/// Sinks what it can, and says whether there was anything. It leaves empty blocks on edges.
pub fn run(function: &mut Function) -> bool {
    if function.blocks[function.entry].terminator.edges.is_empty() {
        return false;
    }
    split_edges(function);
    let flow = Flow::new(function);
    remake_boxes(function, &flow) | move_down(function, &flow)
}

/// The uses of the results of the operations that are `wanted`, in reverse postorder.
fn find_uses(function: &Function, order: &[Block], wanted: impl Fn(Op) -> bool) -> Groups<Value, Use> {
    let mut uses = Vec::new();
    let mut results = vec![false; function.values.len()];
    for data in
        order.iter().flat_map(|&block| &function.blocks[block].insts).map(|&inst| &function.insts[inst])
    {
        data.results.iter().for_each(|result| results[result.index()] = wanted(data.op));
    }
    let wanted = |value: &Value| results[value.index()];
    for &block in order {
        let data = &function.blocks[block];
        for &inst in &data.insts {
            for &arg in function.insts[inst].args.iter().filter(|arg| wanted(arg)) {
                uses.push((arg, (block, Some(inst))));
            }
        }
        data.terminator.uses().filter(wanted).for_each(|arg| uses.push((arg, (block, None))));
    }
    Groups::new(function.values.len(), &uses)
}

fn remake_boxes(function: &mut Function, flow: &Flow) -> bool {
    let is_box = |op| matches!(op, Op::Ruby(RubyOp::Box(_)));
    let mut boxes = Vec::new();
    for &block in &flow.cfg.order {
        let insts = function.blocks[block].insts.iter().filter(|&&inst| is_box(function.insts[inst].op));
        boxes.extend(insts.map(|&inst| (block, inst)));
    }
    if boxes.is_empty() {
        return false;
    }
    let uses = find_uses(function, &flow.cfg.order, is_box);
    let mut patch = Patch::default();
    for (home, inst) in boxes {
        let (old, data) = (function.result(inst), function.insts[inst].clone());
        let by_block = || uses[old].chunk_by(|a, b| a.0 == b.0);
        if by_block().map(|uses| flow.runs[uses[0].0]).sum::<f32>() > flow.runs[home] * COLDER {
            continue;
        }
        patch.remove(inst);
        for uses in by_block() {
            let (copy, new) = function.make_value(data.op, &data.args, Type::Tagged, data.origin);
            patch.insert(uses[0].0, uses[0].1, copy);
            uses.iter().for_each(|&(block, user)| function.replace_use(block, user, old, new));
        }
    }
    patch.apply(function, &flow.cfg.order)
}

fn move_down(function: &mut Function, flow: &Flow) -> bool {
    let movable = |op: Op| op.is_pure() && !op.is_free();
    let uses = find_uses(function, &flow.cfg.order, movable);
    let mut homes = function.homes(&flow.cfg.order);
    let (mut patch, mut moved) = (Patch::default(), Vec::new());
    // Users go before their operands, which can then follow them.
    for &home in flow.cfg.order.iter().rev() {
        for &inst in function.blocks[home].insts.iter().rev() {
            let [result] = function.insts[inst].results[..] else { continue };
            let users = uses[result]
                .iter()
                .map(|&(block, user)| user.and_then(|user| homes[user.index()]).unwrap_or(block));
            let Some(mut target) = users.reduce(|a, b| flow.dominators.common(a, b)) else { continue };
            while let Some(inner) =
                flow.loops.innermost(target).filter(|&inner| !flow.loops.contains(inner, home))
            {
                target = flow.dominators.parent(flow.loops.all[inner].header).expect("a loop is entered");
            }
            if target != home && flow.runs[target] <= flow.runs[home] * COLDER {
                homes[inst.index()] = Some(target);
                patch.remove(inst);
                moved.push((target, inst));
            }
        }
    }
    let changed = patch.apply(function, &flow.cfg.order);
    moved.reverse();
    let moved = Groups::new(function.blocks.len(), &moved);
    for &block in flow.cfg.order.iter().filter(|&&block| !moved[block].is_empty()) {
        let insts = &mut function.blocks[block].insts;
        let start = usize::from(insts.first().is_some_and(|&first| function.insts[first].op.is_landing()));
        insts.splice(start..start, moved[block].iter().copied());
    }
    changed
}
