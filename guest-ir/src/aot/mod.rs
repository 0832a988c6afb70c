//! Compiles a whole Wasm or IR module ahead of time.
//!
//! Callers are compiled before their callees. By the time a function's turn comes it is known how many of its
//! calls were inlined away, so it gets only the inlining that the remaining calls deserve, and it is dropped if
//! nothing refers to it any more. The compiler asks for each function when it needs it, and hands each over when it
//! is done, so its memory follows the largest function and not the module.
//!
//! A function that ran little or never, and has nothing inlined, is handed over as it came.

mod calls;
mod instrument;
mod ledger;
mod native_frame;
mod profile;
mod recursion;
mod references;
mod tables;

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
pub use instrument::Probes;
pub use profile::{FunctionProfile, Profile, SiteCounts};
pub use references::{Method, References, Source};
use serde::{Deserialize, Serialize};

use self::calls::Calls;
pub use self::calls::worth;
use self::tables::Tables;
use crate::analysis::CallGraph;
use crate::inline::policy::Decider;
use crate::inline::{Decision, Inliner, Reason};
use crate::ir::{Bodies, FuncId, Function, Global, Module, TableId};
use crate::observer::{Observer, Stage, Step};
use crate::params::{Order, Params};
use crate::passes::{self, hot::Price, linear::Surroundings};

/// The most nodes that inlining may add to a module, whatever the settings.
pub const MOST_MODULE_GROWTH: u32 = 5_000_000;

/// What a module's IR does not say about it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outside {
    /// The tables whose entries may be set by something other than segments at known places and the IR.
    pub open_tables: Vec<TableId>,
    /// The functions that initial values refer to.
    pub referenced: Vec<FuncId>,
    /// Those of them that are in vtables.
    pub references: References,
}

/// A module to compile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModuleTask {
    /// Its [outline](Module::outline).
    pub module: Module,
    /// What else is known about it.
    pub outside: Outside,
    /// The counts of a training run. Without one they are guessed from the loops.
    pub profile: Option<Profile>,
    /// The least [`worth`] of a call that is inlined, whatever the policy says. It keeps the module small.
    pub least_worth: f32,
}

/// What a compiled module has besides its functions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompiledModule {
    /// Globals to add after the module's own.
    pub globals: Vec<Global>,
    /// Why compilation was given up, if it was.
    pub overgrown: Option<Overgrown>,
}

/// What inlining has made larger than any setting allows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Overgrown {
    /// This function, which met [`Reason::Ceiling`].
    Function(FuncId),
    /// The module, which has gained more than [`MOST_MODULE_GROWTH`].
    Module,
}

/// One function of a compiled module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompiledFunction {
    /// Its code.
    pub function: Function,
    /// What became of each call in it.
    pub decisions: Vec<Decision>,
    /// Whether its old body is no substitute, since other functions rely on what the new one does.
    pub essential: bool,
}

/// Compiles every function that can be called, and hands each to `deliver`. `bodies` have the profile's weights.
pub fn compile(
    task: ModuleTask,
    bodies: Bodies,
    deliver: &dyn Fn(CompiledFunction),
    params: &Params,
    policy: Decider,
    observer: &mut dyn Observer,
) -> CompiledModule {
    let ModuleTask { mut module, outside, profile, least_worth } = task;
    let first_global = module.globals.len();
    let graph = CallGraph::new(&module, bodies, &outside.referenced);
    let tables = Tables::prepare(&mut module, &graph.survey, &outside);
    let bodies = &|id| bodies(id).map(|function| tables.watch(function));
    let wanted = profile.as_ref().map(|profile| profile.ran_or_mentioned(&graph));
    let is_wanted = |id| wanted.as_ref().is_none_or(|wanted| wanted.contains(id));
    let surroundings = Surroundings::new(&module, bodies, &graph, params.opt_assume, is_wanted);
    let recursive = recursion::recursive_functions(&module, &graph);

    let mut inliner = Inliner::new(policy, params, profile.as_ref().map(Profile::ranking));
    let node_price = profile.as_ref().map(|profile| Price::of_run(profile.steps(), least_worth));
    let mut calls = Calls::new(&module, bodies, &graph, &tables, profile, params, least_worth);
    if params.inline_order == Order::Module {
        inliner.plan_module(graph.callers_first.iter().copied().filter_map(bodies), &mut calls);
    }

    let mut ranks = SecondaryMap::new();
    graph.callers_first.iter().enumerate().for_each(|(rank, &id)| ranks[id] = rank);
    let mut queued = EntitySet::new();
    let mut queue: BTreeSet<_> =
        graph.roots.iter().filter(|&&id| queued.insert(id)).map(|&id| (ranks[id], id)).collect();
    let mut growth = 0;
    while let Some((_, id)) = queue.pop_first() {
        let Some(mut function) = bodies(id) else { continue };
        let (is_hot, mut decisions) = (calls.is_hot(id), Vec::new());
        let price = node_price.and_then(|price| price.per_call(calls.entries_left(id)));
        // The module's heap may have promised calls of a function that has since become cold.
        let may_inline_cold = params.inline_order == Order::Module || !policy.refuses_all_cold_calls();
        let is_asked_about = calls.entries_left(id) > 0 || may_inline_cold;
        if is_asked_about {
            calls.meet(&function);
            if is_hot {
                passes::simplify(&mut function, params);
            }
            calls.begin(&function, params.inline_frame_growth.0.filter(|_| recursive.contains(id)));
            let size = function.size();
            decisions = inliner.inline(&mut function, &mut calls, observer);
            growth += function.size().saturating_sub(size);
            calls.end(&decisions);
        } else {
            observer.step(Step::Start, &function);
            observer.step(Step::Stage(Stage::Inlined), &function);
        }
        if decisions.iter().any(|decision| decision.reason == Reason::Ceiling) {
            return CompiledModule::given_up(Overgrown::Function(id));
        } else if growth > MOST_MODULE_GROWTH {
            return CompiledModule::given_up(Overgrown::Module);
        }
        let mut enqueue = |id| _ = queued.insert(id) && queue.insert((ranks[id], id));
        if is_hot || decisions.iter().any(|decision| decision.inlined) {
            passes::optimize_wasm(&mut function, &surroundings, price, params, observer);
            function.references().for_each(enqueue);
        } else {
            if is_asked_about {
                // Guards that led to nothing inlined are not kept.
                function = bodies(id).expect("it had code just now");
            }
            graph.callees(id).iter().for_each(|&callee| enqueue(callee));
        }
        // Code from Wasm is as low as it gets.
        observer.step(Step::Stage(Stage::Optimized), &function);
        observer.step(Step::Stage(Stage::Lowered), &function);
        deliver(CompiledFunction { function, decisions, essential: tables.is_writer(id) });
    }
    let globals = module.globals.values().skip(first_global).cloned().collect();
    CompiledModule { globals, overgrown: None }
}

impl CompiledModule {
    fn given_up(cause: Overgrown) -> Self {
        CompiledModule { globals: Vec::new(), overgrown: Some(cause) }
    }
}
