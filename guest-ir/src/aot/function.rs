//! Compiles one function of a module. One that ran little or never, and has nothing inlined, is handed back as it came.

use serde::{Deserialize, Serialize};

use super::Analysis;
use super::calls::{Calls, Sources};
use crate::inline::policy::Decider;
use crate::inline::{Decision, Inliner, Lessons, Reason};
use crate::ir::{FuncId, Function};
use crate::observer::{Observer, Stage, Step};
use crate::params::{Order, Params};
use crate::passes::{self, hot::Price};

/// One function to compile.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FunctionTask {
    /// The function, which must have code.
    pub function: FuncId,
    /// The entries that inlining has left it.
    pub entries: u64,
    /// The least [`worth`](super::worth) of a call that is inlined, whatever the policy says. It keeps the module small.
    pub least_worth: f32,
    /// Whether it is the first of a [`Schedule`](super::Schedule).
    pub is_first: bool,
}

/// One function of a compiled module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompiledFunction {
    /// Its code.
    pub function: Function,
    /// What became of each call in it.
    pub decisions: Vec<Decision>,
    /// The nodes that inlining added.
    pub growth: u32,
    /// Whether its old body is no substitute, since other functions rely on what the new one does.
    pub essential: bool,
}

/// Whether under `params` no function's compilation leaves [`Lessons`] for a later one.
pub fn stands_alone(params: &Params) -> bool {
    matches!(params.inline_order, Order::TopDown | Order::Tree) && !params.inline_trials
}

/// Compiles as `task` says, unless inlining meets [`Reason::Ceiling`].
pub fn compile(
    task: FunctionTask,
    sources: Sources,
    lessons: &mut Lessons,
    params: &Params,
    policy: Decider,
    observer: &mut dyn Observer,
) -> Option<CompiledFunction> {
    let FunctionTask { function: id, entries, least_worth, is_first } = task;
    let Analysis { graph, tables, surroundings, recursive, profile, ranking, run_steps, .. } =
        sources.analysis;
    let original = || sources.body(id).expect("only a function with code is compiled");
    let mut calls = Calls::new(sources, params, least_worth);
    let mut inliner = Inliner::new(policy, params, ranking.as_ref(), lessons);
    let is_planned = params.inline_order == Order::Module;
    if is_planned && is_first {
        inliner.plan_module(graph.callers_first.iter().filter_map(|&id| sources.body(id)), &mut calls);
    }

    let (mut function, is_hot) = (original(), sources.analysis.is_hot(id, entries, params));
    let (mut decisions, mut growth) = (Vec::new(), 0);
    // The module's heap may have promised calls of a function that has since become cold.
    let is_asked_about = entries > 0 || is_planned || !policy.refuses_all_cold_calls();
    if is_asked_about {
        calls.meet(&function);
        if is_hot {
            passes::simplify(&mut function, params);
        }
        calls.begin(&function, entries, params.inline_frame_growth.0.filter(|_| recursive.contains(id)));
        let size = function.size();
        decisions = inliner.inline(&mut function, &mut calls, observer);
        growth = function.size().saturating_sub(size);
    } else {
        observer.step(Step::Start, &function);
        observer.step(Step::Stage(Stage::Inlined), &function);
    }
    if decisions.iter().any(|decision| decision.reason == Reason::Ceiling) {
        return None;
    }
    if is_hot || decisions.iter().any(|decision| decision.inlined) {
        let price = profile.as_ref().and_then(|_| Price::of_run(*run_steps, least_worth).per_call(entries));
        passes::optimize_wasm(&mut function, surroundings, price, params, observer);
    } else if is_asked_about {
        // Guards that led to nothing inlined are not kept.
        function = original();
    }
    // Code from Wasm is as low as it gets.
    observer.step(Step::Stage(Stage::Optimized), &function);
    observer.step(Step::Stage(Stage::Lowered), &function);
    Some(CompiledFunction { function, decisions, growth, essential: tables.is_writer(id) })
}
