//! Has the compiler work on one function at a time, unless an earlier run has had the same work done.

use std::sync::Arc;

use anyhow::{Result, bail};
use inlab_guest_ir::aot::{self, Callee, CompiledFunction, FunctionTask};
use inlab_guest_ir::inline::policy::{Limits, PolicyQuery, Setup};
use inlab_guest_ir::inline::{CalleeFacts, Decision};
use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::observer::Observer;
use inlab_guest_ir::params::Params;
use inlab_guest_ir::service::{Answer, Oracle, Query, Response, Task};
use rustc_hash::FxHashMap;

use super::basis::{Basis, Bodies};
use super::dialogue::{Dialogue, Transcript};
use super::finished::Finished;
use crate::compiler::Worker;
use crate::policy::{Adviser, Chosen};
use crate::reuse::{self, Key};

/// The most outcomes of one task that are kept.
const MOST_PRECEDENTS: usize = 32;
/// Parameters whose names start like this have no bearing on any task.
const NOT_FOR_TASKS: [&str; 4] = ["cpu.", "layout.", "limit.", "inline.module_growth"];

/// One outcome of a task.
struct Precedent {
    transcript: Transcript,
    /// The callees that were asked about.
    callees: Vec<Callee>,
    /// What the task itself took.
    fuel: u64,
    /// `None` if the function grew past all bounds.
    finished: Option<Arc<Finished>>,
}

impl Precedent {
    /// Whether all its comparisons would come out the same under `limits`.
    fn holds_under(&self, limits: &Limits) -> bool {
        matches!(self.transcript.last(), Some((PolicyQuery::Compared(compared), _)) if compared.covers(limits))
    }

    fn bytes(&self) -> usize {
        // The paths of the queries take about as much again.
        2 * size_of_val(&self.transcript[..]) + self.finished.as_deref().map_or(0, Finished::bytes)
    }
}

/// The compiler of one run of a module.
pub struct Workshop<'a> {
    pub adviser: Adviser,
    compiler: Hand<'a>,
    callees: Callees<'a>,
    /// The name for reuse of all that a function's task depends on, besides the policy's replies and numbers.
    key: Option<Key>,
    limits: Limits,
}

/// A compiler that starts when it is first needed.
struct Hand<'a> {
    basis: &'a Basis,
    params: Params,
    policy: Setup,
    worker: Option<Worker>,
    /// The fuel of its tasks, and of those that it was spared.
    fuel: u64,
}

impl Hand<'_> {
    /// The response to `task`, and its fuel.
    fn handle(
        &mut self,
        task: Task,
        oracle: &mut dyn Oracle,
        observer: &mut dyn Observer,
    ) -> Result<(Response, u64)> {
        let worker = match &mut self.worker {
            Some(worker) => worker,
            none => none.insert(self.basis.analysed.start(&self.params, &self.policy)?),
        };
        worker.handle(task, oracle, observer)
    }
}

/// The callees that a run has asked about. They have a compiler of their own, since the other waits for the answer.
struct Callees<'a> {
    compiler: Hand<'a>,
    key: Option<Key>,
    known: FxHashMap<Callee, Option<CalleeFacts>>,
}

impl Callees<'_> {
    /// A run pays once for each callee.
    fn facts(&mut self, callee: Callee) -> Result<Option<CalleeFacts>> {
        if let Some(&facts) = self.known.get(&callee) {
            return Ok(facts);
        }
        let (facts, fuel) = *reuse::or_make(self.key.map(|key| Key::new("callee", (key, callee))), || {
            let bodies = &mut Bodies(&self.compiler.basis.input);
            match self.compiler.handle(Task::Callee(callee), bodies, &mut ())? {
                (Response::Callee(facts), fuel) => Ok(((facts, fuel), 0)),
                _ => bail!("the compiler measured no callee"),
            }
        })?;
        self.compiler.fuel += fuel;
        self.known.insert(callee, facts);
        Ok(facts)
    }
}

impl<'a> Workshop<'a> {
    /// Unless it `may_reuse`, it does all its work anew.
    pub fn new(basis: &'a Basis, chosen: &Chosen, params: &Params, may_reuse: bool) -> Result<Self> {
        let (adviser, (params, policy)) = (chosen.adviser(params)?, chosen.for_compiler(params));
        let is_compared = |name: &str| Limits::SHARED.iter().any(|limit| limit.names().0 == name);
        let settings = params.values_but(|name| {
            is_compared(name) || NOT_FOR_TASKS.iter().any(|start| name.starts_with(start))
        });
        let key = basis
            .key
            .filter(|_| may_reuse)
            .map(|key| Key::new("settings", (key, settings, policy.outline())));
        let hand = || Hand { basis, params: params.clone(), policy: policy.clone(), worker: None, fuel: 0 };
        Ok(Workshop {
            adviser,
            compiler: hand(),
            callees: Callees { compiler: hand(), key, known: FxHashMap::default() },
            key: key.filter(|_| aot::stands_alone(&params)),
            limits: policy.take_limits(),
        })
    }

    /// The fuel that it would have used without reuse, a policy module's included, if the compiler is metered.
    pub fn fuel(&self) -> Option<u64> {
        let tasks = self.compiler.fuel + self.callees.compiler.fuel;
        Some(self.compiler.basis.analysed.fuel? + tasks + self.adviser.fuel())
    }

    /// What `finish` makes of the function of `task`, with its decisions; `None` if it grows past all bounds.
    pub fn compile(
        &mut self,
        task: FunctionTask,
        finish: impl FnOnce(CompiledFunction) -> Finished,
        observer: &mut dyn Observer,
    ) -> Result<Option<(Arc<Finished>, Vec<Decision>)>> {
        let Workshop { adviser, compiler, callees, key, limits } = self;
        let (key, mut bodies) =
            (key.map(|key| Key::new("function", (key, task))), Bodies(&compiler.basis.input));
        let earlier: Arc<Vec<Arc<Precedent>>> = key.and_then(Key::get).unwrap_or_default();
        let precedent = adviser.attend(&mut bodies, |outer| {
            let mut dialogue = Dialogue::default();
            let fitting = earlier.iter().filter(|each| each.holds_under(limits)).collect();
            if let Some(precedent) = dialogue.recall(fitting, |each| &each.transcript, outer) {
                precedent.callees.iter().try_for_each(|&callee| callees.facts(callee).map(drop))?;
                return Ok(precedent.clone());
            }
            let mut clerk = Clerk { outer, dialogue, callees, asked: Vec::new(), failure: None };
            let (response, fuel) = compiler.handle(Task::Function(task), &mut clerk, observer)?;
            let Response::Function(compiled) = response else { bail!("the compiler gave no function") };
            clerk.failure.map_or(Ok(()), Err)?;
            let (transcript, finished) = (clerk.dialogue.finish(), compiled.map(finish).map(Arc::new));
            Ok(Arc::new(Precedent { transcript, callees: clerk.asked, fuel, finished }))
        })?;
        key.inspect(|&key| put_first(key, &precedent));
        compiler.fuel += precedent.fuel;

        let Some(finished) = precedent.finished.clone() else { return Ok(None) };
        let mut decisions = finished.decisions.clone();
        decisions.iter_mut().for_each(|decision| limits.restate(&mut decision.reason));
        adviser.note_refusals(&decisions, &bodies);
        Ok(Some((finished, decisions)))
    }
}

/// Makes `precedent` the first of those under `key`, and so the last to be dropped.
fn put_first(key: Key, precedent: &Arc<Precedent>) {
    let earlier: Arc<Vec<Arc<Precedent>>> = key.get().unwrap_or_default();
    if earlier.first().is_none_or(|first| !Arc::ptr_eq(first, precedent)) {
        let others = earlier.iter().filter(|other| !Arc::ptr_eq(other, precedent));
        let all: Vec<_> = [precedent].into_iter().chain(others).take(MOST_PRECEDENTS).cloned().collect();
        let bytes = all.iter().map(|each| each.bytes()).sum();
        key.keep(Arc::new(all), bytes);
    }
}

/// Answers the compiler during one function's task, and takes notes for a [`Precedent`].
struct Clerk<'c, 'a> {
    outer: &'c mut dyn Oracle,
    dialogue: Dialogue,
    callees: &'c mut Callees<'a>,
    asked: Vec<Callee>,
    /// Why a callee could not be measured. The compiler cannot be interrupted, so it is told that there is no code.
    failure: Option<anyhow::Error>,
}

impl Oracle for Clerk<'_, '_> {
    fn ask(&mut self, query: Query) -> Answer {
        match query {
            Query::Policy(query) => Answer::Policy(self.dialogue.reply(query, self.outer)),
            Query::Callee(callee) => {
                self.asked.push(callee);
                Answer::Callee(self.callees.facts(callee).unwrap_or_else(|error| {
                    self.failure = Some(error);
                    None
                }))
            }
            query => self.outer.ask(query),
        }
    }

    fn name(&self, function: FuncId) -> String {
        self.outer.name(function)
    }
}
