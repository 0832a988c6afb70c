//! The phase that finalises invoke and back-edge profile nodes, after Graal's.
//!
//! It runs once on the finished graph: it fuses nodes, applies the simple-method rule, gives inlined functions
//! their own notification frequency, and turns each node into the code that counts.

use super::abi::Import;
use super::knowledge::Knowledge;
use super::{area, layout, lower, ruby_calls};
use crate::analysis::{Cfg, Dominators, Loop, Loops};
use crate::inline::Call;
use crate::ir::{
    Binary, Block, Builder, DeoptReason, FuncId, Function, Inst, Op, RubyOp, Type, Unary, Value,
};
use crate::params::{Params, Sampler};
use crate::profile::RandomSources;

/// Where the counts of a function go.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    /// Its profile area.
    pub area: u32,
    /// Whether its entries are also the runs of a block.
    pub is_block: bool,
}

/// Replaces the profile nodes of `function`. `counts` knows each function that has run.
pub(super) fn finalize(
    function: &mut Function,
    params: &Params,
    knowledge: &mut Knowledge,
    counts: &dyn Fn(&mut Knowledge, FuncId) -> Option<Counts>,
) {
    let is_node = |function: &Function, inst: Inst| node(function.insts[inst].op).is_some();
    let mut blocks = function.reverse_postorder();
    blocks.retain(|&block| function.blocks[block].insts.iter().any(|&inst| is_node(function, inst)));
    if blocks.is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    if !params.profile_simple_methods && is_simple(function, &loops, knowledge, params) {
        for block in blocks {
            function.blocks[block].insts.retain(|&inst| node(function.insts[inst].op).is_none());
        }
        return;
    }
    let is_sampled = params.profile_probability_log + params.profile_backedge_extra_log > 0;
    let mut sources = is_sampled.then(|| {
        RandomSources::thread(function, &cfg, &loops, &blocks, params.profile_sampler, layout::RANDOM_SEED)
    });
    for block in blocks {
        fuse(function, block);
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let terminator = function.blocks[block].terminator.clone();
        let mut builder = Builder::new(function, block, terminator.origin);
        for inst in insts {
            builder.origin = builder.function.insts[inst].origin;
            if !is_node(builder.function, inst) {
                builder.function.blocks[builder.block].insts.push(inst);
            } else if let Some(counts) =
                counts(knowledge, builder.function.frames[builder.origin.frame].function)
            {
                let sources = sources.as_mut().map(|sources| (sources, loops.innermost(block)));
                expand(&mut builder, inst, counts, sources, params);
            }
        }
        let last = builder.block;
        function.blocks[last].terminator = terminator;
    }
}

/// Whether a profile node counts entries, and its step.
fn node(op: Op) -> Option<(bool, u32)> {
    match op {
        Op::Ruby(RubyOp::CountInvoke(step)) => Some((true, step)),
        Op::Ruby(RubyOp::CountBackEdge(step)) => Some((false, step)),
        _ => None,
    }
}

fn is_simple(function: &Function, loops: &Loops, knowledge: &Knowledge, params: &Params) -> bool {
    // Graal's limits were made for Java, where `x + 1` is no call.
    let is_call = |call: &Call| match call.op(function) {
        Op::Ruby(RubyOp::Send(selector, ..)) => !knowledge.is_operator(selector),
        _ => true,
    };
    let (direct, indirect): (Vec<Call>, Vec<Call>) =
        ruby_calls(function).filter(is_call).partition(|call| call.callee.is_some());
    loops.all.is_empty()
        && function.size() <= params.profile_simple_size
        && (direct.len() + indirect.len()) as u32 <= params.profile_simple_calls
        && indirect.len() as u32 <= params.profile_simple_indirect_calls
}

/// Nodes for one counter with no split or merge between them become one, with the sum of their steps.
fn fuse(function: &mut Function, block: Block) {
    let mut kept: Vec<Inst> = Vec::new();
    let mut insts = std::mem::take(&mut function.blocks[block].insts);
    insts.retain(|&inst| {
        let counter = |inst: Inst| {
            let data = &function.insts[inst];
            node(data.op).map(|(is_invoke, _)| {
                (is_invoke, function.frames[data.origin.frame].function, data.origin.position)
            })
        };
        let Some((_, step)) = node(function.insts[inst].op) else { return true };
        let Some(&first) = kept.iter().find(|&&other| counter(other) == counter(inst)) else {
            kept.push(inst);
            return true;
        };
        if let Op::Ruby(RubyOp::CountInvoke(sum) | RubyOp::CountBackEdge(sum)) = &mut function.insts[first].op
        {
            *sum += step;
        }
        false
    });
    function.blocks[block].insts = insts;
}

fn expand(
    builder: &mut Builder,
    inst: Inst,
    counts: Counts,
    sources: Option<(&mut RandomSources, Option<Loop>)>,
    params: &Params,
) {
    let data = builder.function.insts[inst].clone();
    let (is_invoke, step) = node(data.op).expect("it is a profile node");
    let owner = builder.function.frames[data.origin.frame].function;
    let (offset, probability_log, frequency_log) = if !is_invoke {
        (
            area::BACK_EDGES,
            params.profile_probability_log + params.profile_backedge_extra_log,
            Some(params.profile_backedge_notify_log),
        )
    } else if owner == builder.function.id {
        (area::INVOCATIONS, params.profile_probability_log, Some(params.profile_invoke_notify_log))
    } else {
        (area::INVOCATIONS, params.profile_probability_log, params.profile_inlinee_notify_log.try_into().ok())
    };
    let amount = step << probability_log;

    let count = |builder: &mut Builder| {
        if is_invoke && counts.is_block {
            lower::count_at(builder, counts.area + area::BLOCK_RUNS, amount);
        }
        let address = builder.i32(counts.area);
        let old = builder.load(Type::I32, address, offset);
        let new = builder.binary_const(Binary::Add, old, amount.into());
        builder.store(address, offset, new);
        let Some(frequency_log) = frequency_log else { return };
        let notifies = notifies(builder, new, amount, frequency_log, params.profile_sampler);
        builder.rarely(notifies, |builder| {
            let state = data.args.first();
            let args = [owner.as_u32().into(), state.is_some().into()].map(|arg| builder.i64(arg));
            let moves = lower::call_host(builder, Import::Notify, &args);
            if let Some(&state) = state {
                let stays = builder.unary(Unary::Eqz, moves, Type::I32);
                builder.effect(RubyOp::Guard(true, DeoptReason::SiteHot), &[stays, state]);
            }
        });
    };
    match sources.filter(|_| probability_log > 0) {
        Some((sources, inner)) => {
            let fires = sources.fires(builder, inner, probability_log);
            builder.rarely(fires, count);
        }
        None => count(builder),
    }
}

/// Whether a count that has just risen by `amount` has passed a multiple of `2^frequency_log`. Graal rounds the
/// amount down to a power of two, and so skips some notifications when it is none.
fn notifies(builder: &mut Builder, count: Value, amount: u32, frequency_log: u32, sampler: Sampler) -> Value {
    let window = if sampler == Sampler::Graal { 1 << amount.ilog2() } else { amount };
    let remainder = builder.binary_const(Binary::And, count, (1 << frequency_log) - 1);
    match window {
        1 => builder.unary(Unary::Eqz, remainder, Type::I32),
        _ => builder.binary_const(Binary::LtU, remainder, window.into()),
    }
}
