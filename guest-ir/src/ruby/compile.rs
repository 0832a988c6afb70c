//! The two tiers: from a task to lowered code.

use serde::{Deserialize, Serialize};

use super::awaited::{Awaited, keep_counting, runs_to_count};
use super::counters::{self, Counts};
use super::knowledge::{Answer, Knowledge, Query, Sources};
use super::lower::{self, Entry, Exits, Plan};
use super::prepared::Prepared;
use super::sends::{Optimize, Specializer};
use super::{baseline, resume, ruby_calls};
use crate::inline::policy::Decider;
use crate::inline::{Decision, Inliner};
use crate::ir::{FuncId, Function};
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
    /// The calls that were kept because they had not run often enough.
    pub awaited: Vec<Awaited>,
    /// The functions that it calls through the table without looking them up.
    pub callees: Vec<FuncId>,
}

/// The Ruby compiler of one run.
#[derive(Default)]
pub struct Compiler {
    sources: Sources,
    prepared: Prepared,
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
        let mut knowledge = Knowledge::new(ask, params, &mut self.sources, &mut self.prepared);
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
            decisions = Inliner::new(policy, params, None, &mut Default::default()).inline(
                &mut function,
                &mut specializer,
                observer,
            );
            awaited = keep_counting(&mut function, &decisions, policy, &mut specializer, &mut plan);
            plan.validity = options.validity;
            if task.resume.is_none() {
                plan.entry = Entry::Optimized { baseline: options.baseline };
                plan.counted_runs = runs_to_count(&source, &mut specializer, params, policy);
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
