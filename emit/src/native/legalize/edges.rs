//! The shape of the graph that register allocation needs.

use std::collections::HashMap;

use cranelift_entity::EntityRef;
use inlab_guest_ir::ir::{Block, Control, Function, Terminator};

/// Where no profile has spoken, gives the edges that lead to a trap no weight.
pub fn shun_traps(function: &mut Function, blocks: &[Block]) {
    for &block in blocks {
        let mut edges = std::mem::take(&mut function.blocks[block].terminator.edges);
        if edges.len() > 1 && edges.iter().all(|edge| edge.weight == 1) {
            for edge in &mut edges {
                edge.weight =
                    u32::from(!matches!(function.blocks[edge.to].terminator.control, Control::Trap(_)));
            }
        }
        function.blocks[block].terminator.edges = edges;
    }
}

/// Gives a block of its own to each edge of a branch or a switch that passes values or meets another edge, so
/// that there is a place for moves. Equal edges of a switch share one.
pub fn split(function: &mut Function) {
    let blocks = function.reverse_postorder();
    let mut incoming = vec![0u32; function.blocks.len()];
    for edge in blocks.iter().flat_map(|&block| &function.blocks[block].terminator.edges) {
        incoming[edge.to.index()] += 1;
    }
    for block in blocks {
        let Terminator { control, origin, .. } = function.blocks[block].terminator;
        if control == Control::Jump {
            continue;
        }
        let mut edges = std::mem::take(&mut function.blocks[block].terminator.edges);
        let mut made = HashMap::new();
        for edge in edges.iter_mut().filter(|edge| incoming[edge.to.index()] > 1 || !edge.args.is_empty()) {
            let mut make = || {
                let middle = function.add_block(&[]);
                function.blocks[middle].terminator = Terminator::jump(edge.clone().weighted(1), origin);
                middle
            };
            edge.to = match control {
                Control::Switch => *made.entry((edge.to, edge.args.clone())).or_insert_with(make),
                _ => make(),
            };
            edge.args.clear();
        }
        function.blocks[block].terminator.edges = edges;
    }
}
