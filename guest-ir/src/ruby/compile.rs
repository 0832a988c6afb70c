//! The two tiers: from a task to lowered code.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::counters::{self, Counts};
use super::knowledge::{Answer, Knowledge, Query, Sources};
use super::lower::{self, Counted, Entry, Exits, Plan};
use super::sends::{Optimize, Specializer};
use super::{Source, area, baseline, resume, ruby_calls};
use crate::analysis::{Cfg, Dominators, Loops, class_of};
use crate::inline::policy::{Decider, PolicyKind};
use crate::inline::{Call, Decision, Inliner, Language};
use crate::ir::{FuncId, Function, Op, Origin, RubyOp};
use crate::observer::{Observer, Stage, Step};
use crate::params::Params;
use crate::passes;

/// One function to compile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionTask {
    /// The front end's function.
    pub function: FuncId,
    /// The id that the code gets.
    pub code: FuncId,
    /// The address of the function's profile area.
    pub area: u32,
    /// The point to start at, instead of the entry.
    pub resume: Option<u32>,
    /// How to optimise it; `None` for baseline code.
    pub optimize: Option<Optimize>,
}

/// Lowered code, and all that the runtime needs to know about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoweredCode {
    /// The code.
    pub function: Function,
    /// The ways out of it.
    pub exits: Exits,
    /// Its size in IR nodes before it was lowered.
    pub size: u32,
    /// The size of the function's profile area.
    pub area_bytes: u32,
    /// What the inliner decided.
    pub decisions: Vec<Decision>,
    /// The addresses of the counters that held a decision back by being too low.
    pub awaited: Vec<u32>,
    /// The functions that it calls through the table without looking them up.
    pub callees: Vec<FuncId>,
}

/// The Ruby compiler of one run.
#[derive(Default)]
pub struct Compiler {
    sources: Sources,
}

impl Compiler {
    /// Compiles as `task` says.
    pub fn compile(
        &mut self,
        task: &FunctionTask,
        params: &Params,
        policy: Decider,
        ask: &dyn Fn(Query) -> Answer,
        observer: &mut dyn Observer,
    ) -> LoweredCode {
        let mut knowledge = Knowledge::new(ask, params, &mut self.sources);
        let source = knowledge.source(task.function);
        let classes = task.optimize.as_ref().map_or(&[][..], |options| &options.classes);
        let mut function = task
            .resume
            .map_or_else(|| source.function.clone(), |point| resume::enter_at(&source, point, classes));
        let entry = &function.blocks[function.entry];
        let first = entry.insts.first().map_or(entry.terminator.origin, |&inst| function.insts[inst].origin);
        let mut plan = Plan { start: first.position, ..Plan::new(task.code, params) };
        let (mut decisions, mut awaited) = (Vec::new(), Vec::new());

        if let Some(options) = &task.optimize {
            let mut specializer = Specializer::new(knowledge, params, options, &source);
            specializer.speculate(&mut function, &source);
            passes::simplify(&mut function, params);
            decisions = Inliner::new(policy, params, None).inline(&mut function, &mut specializer, observer);
            awaited = keep_counting(&mut function, &decisions, policy, &mut specializer, &mut plan);
            plan.validity = options.validity;
            if task.resume.is_none() {
                plan.entry = Entry::Optimized { baseline: options.baseline };
                count_runs_of_cold_block(&mut function, &source, &mut specializer.knowledge, &plan, policy);
            }
            knowledge = specializer.knowledge;
            passes::optimize(&mut function, params, observer);
        } else {
            baseline::add_profiling(&mut function, &source, task.area, params);
            plan.baseline_area = Some(task.area);
            match task.resume {
                None => plan.entry = Entry::Baseline,
                Some(_) => passes::simplify(&mut function, params),
            }
        }
        observer.step(Step::Stage(Stage::Optimized), &function);
        let size = function.size();
        counters::finalize(&mut function, params, &mut knowledge, &|knowledge, id| {
            let area = if id == task.function { task.area } else { knowledge.profile(id)?.address };
            Some(Counts { area, is_block: knowledge.source(id).traits.home.is_some() })
        });

        let callees: Vec<FuncId> = ruby_calls(&function).filter_map(|call| call.callee).collect();
        plan.is_recursive = task.resume.is_none() && callees.contains(&task.function);
        let mentioned = function.frames.values().map(|frame| frame.function).chain(callees.iter().copied());
        plan.core = mentioned.filter(|&id| knowledge.source(id).traits.core).collect();
        let exits = lower::lower(&mut function, &plan);
        if task.optimize.is_some() {
            passes::tidy(&mut function, params, observer);
        }
        function.compact();
        observer.step(Step::Stage(Stage::Lowered), &function);
        LoweredCode { function, exits, size, area_bytes: source.area_bytes, decisions, awaited, callees }
    }
}

/// A block that is compiled on its own must go on counting until its callers may inline it.
fn count_runs_of_cold_block(
    function: &mut Function,
    source: &Source,
    knowledge: &mut Knowledge,
    &Plan { params, start, .. }: &Plan,
    policy: Decider,
) {
    let Some(profile) = knowledge.profile(function.id).filter(|_| source.traits.home.is_some()) else {
        return;
    };
    let is_cold = match policy.kind() {
        PolicyKind::None => false,
        PolicyKind::BuiltIn => area::count(&profile.bytes, area::BLOCK_RUNS) < params.inline_threshold.into(),
        PolicyKind::Custom => true,
    };
    if is_cold && !params.profile_optimized {
        let node = function.make_inst(RubyOp::CountInvoke(1).into(), &[], &[], Origin::root(start));
        function.blocks[function.entry].insts.insert(0, node);
    }
}

/// Makes the calls that have not run often enough go on counting, and gives the counters to wait for. A call
/// keeps its frame state only if the code may have to be left on its return.
fn keep_counting(
    function: &mut Function,
    decisions: &[Decision],
    policy: Decider,
    specializer: &mut Specializer,
    plan: &mut Plan,
) -> Vec<u32> {
    let too_early: FxHashSet<_> = decisions
        .iter()
        .filter(|decision| decision.may_be_approved_later(policy))
        .map(|decision| (&decision.path[..], decision.callee))
        .inspect(|&(path, callee)| policy.await_call(path, callee))
        .collect();
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut awaited = Vec::new();
    for call in Call::all_in(function, &cfg.order) {
        let Some(inst) = call.inst else { continue };
        let is_early = too_early.contains(&(&call.path(function)[..], call.callee));
        let profile = specializer.knowledge.profile(call.caller(function)).filter(|_| is_early);
        if let Some(profile) = &profile {
            let site = profile.address + area::site_offset(call.site);
            let receiver = class_of(function, call.operands(function)[0]);
            let yields_to = receiver.and_then(|class| specializer.knowledge.block_of(class));
            let block = yields_to.or(specializer.profile(function, &call).block);
            let runs = block.and_then(|block| specializer.knowledge.profile(block));
            awaited.extend(runs.map(|profile| profile.address + area::BLOCK_RUNS));
            if yields_to.is_none() {
                let is_send = matches!(function.insts[inst].op, Op::Ruby(RubyOp::Send(..)));
                plan.counted.insert(Counted { frame: call.origin.frame, site: call.site, is_send }, site);
                awaited.push(site);
            }
        }
        // Outside loops, better code can wait until the function is entered again.
        let may_leave = specializer.validity.is_some() || profile.is_some() && loops.depth(call.block) > 0;
        let (operands, states) = function.split_states(&function.insts[inst].args);
        function.insts[inst].args =
            operands.iter().chain(states.last().filter(|_| may_leave)).copied().collect();
    }
    awaited
}
