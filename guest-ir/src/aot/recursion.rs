//! Which functions of a module can call themselves, however indirectly.

use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::FxHashMap;

use crate::analysis::{CallGraph, Groups};
use crate::ir::{FuncId, Module, Op, SigId};

/// The functions that lie on a cycle of calls.
pub fn recursive_functions(module: &Module, graph: &CallGraph) -> EntitySet<FuncId> {
    let (nodes, calls) = possible_calls(module, graph);
    let reversed: Vec<_> = calls.iter().map(|&(caller, callee)| (callee, caller)).collect();
    let (callees, callers) = (Groups::new(nodes, &calls), Groups::new(nodes, &reversed));

    // Kosaraju's algorithm: in this order, what is newly reached backwards from a node lies on a cycle with it.
    let mut seen = EntitySet::new();
    let order: Vec<_> = graph.roots.iter().flat_map(|&root| postorder(root, &callees, &mut seen)).collect();
    let (mut done, mut recursive) = (EntitySet::new(), EntitySet::new());
    done.extend((0..nodes).map(FuncId::new).filter(|&node| !seen.contains(node)));
    for &node in order.iter().rev() {
        let component = postorder(node, &callers, &mut done);
        if component.len() > 1 || callees[node].contains(&node) {
            recursive.extend(component);
        }
    }
    recursive
}

/// The number of nodes, and each pair of a caller and a callee. Past the functions comes a node for the indirect
/// calls of each type.
fn possible_calls(module: &Module, graph: &CallGraph) -> (usize, Vec<(FuncId, FuncId)>) {
    let types: FxHashMap<_, _> = module.signatures.iter().map(|(id, signature)| (signature, id)).collect();
    let indirect = |id: SigId| FuncId::new(module.functions.len() + types[&module.signatures[id]].index());
    let mut calls = Vec::new();
    for &id in &graph.callers_first {
        for &op in graph.survey.ops(id) {
            match op {
                Op::Call(callee, _) => calls.push((id, callee)),
                Op::CallIndirect(_, signature, _) | Op::CallRef(signature, _) => {
                    calls.push((id, indirect(signature)))
                }
                _ => {}
            }
        }
    }
    for &id in &graph.address_taken {
        calls.extend(module.supertypes(module.functions[id].signature).map(|ty| (indirect(ty), id)));
    }
    (module.functions.len() + module.signatures.len(), calls)
}

/// The nodes that `start` reaches and that were not `seen` before, each after those that it reaches first.
fn postorder(start: FuncId, edges: &Groups<FuncId, FuncId>, seen: &mut EntitySet<FuncId>) -> Vec<FuncId> {
    let (mut order, mut stack) = (Vec::new(), Vec::new());
    stack.extend(seen.insert(start).then(|| (start, edges[start].iter())));
    while let Some((node, rest)) = stack.last_mut() {
        match rest.next() {
            Some(&next) => stack.extend(seen.insert(next).then(|| (next, edges[next].iter()))),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order
}
