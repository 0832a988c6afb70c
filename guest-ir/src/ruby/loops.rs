//! Finds the parts of a source function's loops that get profiles.

use crate::analysis::{Cfg, Dominators, EdgeId, Loop, Loops};
use crate::ir::{Binary, Block, Boxed, Builder, Control, Function, Op, RubyOp, Type, Value};
use crate::word;

/// The two blocks that every way to a loop's header passes through.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub header: Block,
    pub preheader: Block,
    pub latch: Block,
}

/// Leads all ways into each loop through one new block, and all its back edges through another.
pub(super) fn add_ends(function: &mut Function) -> Vec<Ends> {
    let cfg = Cfg::new(function);
    let mut found = Vec::new();
    for &header in &cfg.order {
        let (back, forward): (Vec<EdgeId>, Vec<EdgeId>) =
            cfg.incoming(header).iter().partition(|edge| cfg.is_backward(edge.from, header));
        if back.is_empty() {
            continue;
        }
        let types: Vec<Type> =
            function.blocks[header].params.iter().map(|&param| function.ty(param)).collect();
        let [preheader, latch] = [forward, back].map(|edges| {
            let block = function.add_block(&types);
            let origin = function.blocks[edges[0].from].terminator.origin;
            let mut builder = Builder::new(function, block, origin);
            let args = builder.enter(block);
            builder.jump(header, &args);
            edges.into_iter().for_each(|edge| function.edge_mut(edge).to = block);
            block
        });
        found.push(Ends { header, preheader, latch });
    }
    found
}

/// The first branch that every iteration passes and that can end the loop, and whether true stays in it.
pub(super) fn test(
    function: &Function,
    dominators: &Dominators,
    loops: &Loops,
    of: Loop,
    ends: Ends,
) -> Option<(Block, bool)> {
    loops.blocks(of).iter().find_map(|&block| {
        let terminator = &function.blocks[block].terminator;
        let [if_true, if_false] = &terminator.edges[..] else { return None };
        let stays = loops.contains(of, if_true.to);
        let is_test = terminator.control == Control::Branch
            && stays != loops.contains(of, if_false.to)
            && loops.innermost(block) == Some(of)
            && dominators.dominates(block, ends.latch);
        is_test.then_some((block, stays))
    })
}

/// If the header tests `i < limit` for an `i` that counts up from 0, the place of the Integer `limit` among the
/// values that are `live` before the loop.
pub(super) fn counted_limit(function: &Function, cfg: &Cfg, ends: Ends, live: &[Value]) -> Option<usize> {
    let operands =
        |value, op: Op| function.producer(value).filter(|inst| inst.op == op).map(|inst| &inst.args[..]);
    // One Integer goes by several values: cast, boxed and unboxed.
    let original = |mut value| {
        use RubyOp::{Box, Cast, Unbox};
        while let Some(inst) = function.producer(value)
            && matches!(inst.op, Op::Ruby(Cast(_) | Box(Boxed::Int) | Unbox(Boxed::Int)))
        {
            value = inst.args[0];
        }
        value
    };
    let is_integer = |value, n: i64| {
        let value = original(value);
        function.constant(value)
            == Some(if function.ty(value) == Type::Tagged { word::from_int(n) } else { n as u64 })
    };
    let header = &function.blocks[ends.header];
    let compared = operands(*header.terminator.args.first()?, Op::Binary(Binary::LtS))?;
    let (counter, limit) = (original(compared[0]), original(compared[1]));
    let index = header.params.iter().position(|&param| param == counter)?;
    let passed = |to| cfg.incoming(to).iter().map(|&edge| function.edge(edge).args[index]);
    let is_next = |value| {
        let sum = operands(original(value), Op::Binary(Binary::Add));
        sum.is_some_and(|terms| original(terms[0]) == counter && is_integer(terms[1], 1))
    };
    let counts = passed(ends.preheader).all(|first| is_integer(first, 0)) && passed(ends.latch).all(is_next);
    live.iter().position(|&value| counts && function.ty(value) == Type::Tagged && original(value) == limit)
}
