//! The compiler as a service: a task goes in, the compiler asks for what it needs, and code comes out.
//!
//! Only these messages cross the boundary, so the natively linked compiler and the Wasm module are the same.

#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
mod allocator;
#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
mod guest;

use std::cell::RefCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::inline::policy::{Decider, PolicyQuery, Reply, Setup};
use crate::inline::{CalleeFacts, Lessons};
use crate::ir::{FuncId, Function, Packed};
use crate::observer::Observer;
use crate::params::Params;
use crate::{aot, ruby};

#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
use guest::unmetered;

#[cfg(not(all(target_arch = "wasm32", target_os = "unknown")))]
fn unmetered<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Work for the compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    /// Compile one Ruby function.
    Ruby(ruby::FunctionTask),
    /// Compile one function of the module that has been analysed.
    Function(aot::FunctionTask),
    /// Measure one of its callees.
    Callee(aot::Callee),
}

/// The result of the task of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "there is one at a time")]
pub enum Response {
    /// One Ruby function.
    Ruby(ruby::LoweredCode),
    /// One function of a module, unless it grew past all bounds.
    Function(Option<aot::CompiledFunction>),
    /// The facts of a callee, unless it is imported.
    Callee(Option<CalleeFacts>),
}

/// A question from the compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Query {
    /// About a Ruby program.
    Ruby(ruby::Query),
    /// About what to inline.
    Policy(PolicyQuery),
    /// The code of a function of the module being compiled.
    Body(FuncId),
    /// The result of the task of this name.
    Callee(aot::Callee),
}

/// The answer to the query of the same name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// About a Ruby program.
    Ruby(ruby::Answer),
    /// About what to inline.
    Policy(Reply),
    /// The code of a function, unless it has none.
    Body(Option<Packed>),
    /// The facts of a callee, unless it is imported.
    Callee(Option<CalleeFacts>),
}

/// Knows the program that is being compiled.
pub trait Oracle {
    /// Answers a question.
    fn ask(&mut self, query: Query) -> Answer;

    /// What a decisions file calls `function`: the same in every run, and different for each function.
    fn name(&self, function: FuncId) -> String {
        function.to_string()
    }
}

/// Analyses a module, which takes no parameter but that in `task`.
pub fn analyse(task: aot::ModuleTask, oracle: &mut dyn Oracle) -> aot::Analysis {
    let oracle = RefCell::new(oracle);
    aot::Analysis::new(task, &|id| body(*oracle.borrow_mut(), id))
}

fn body(oracle: &mut dyn Oracle, id: FuncId) -> Option<Function> {
    match oracle.ask(Query::Body(id)) {
        Answer::Body(packed) => packed.map(|packed| unmetered(|| packed.unpack())),
        _ => unreachable!("a question about a function is answered in kind"),
    }
}

/// The compiler of one run. It keeps what it has learnt from one task to the next.
pub struct Service {
    params: Params,
    policy: Setup,
    ruby: ruby::Compiler,
    analysis: Option<Arc<aot::Analysis>>,
    lessons: Lessons,
}

impl Service {
    /// A compiler with these settings, for the module that has this `analysis` or else for Ruby.
    pub fn new(params: Params, policy: Setup, analysis: Option<Arc<aot::Analysis>>) -> Self {
        Service { params, policy, ruby: ruby::Compiler::default(), analysis, lessons: Lessons::default() }
    }

    /// Whether all that is allocated for `task` is freed with its response.
    fn keeps_nothing_of(&self, task: &Task) -> bool {
        match task {
            Task::Ruby(_) => false,
            Task::Function(_) => aot::stands_alone(&self.params),
            Task::Callee(_) => true,
        }
    }

    /// Does what `task` asks.
    pub fn handle(&mut self, task: Task, oracle: &mut dyn Oracle, observer: &mut dyn Observer) -> Response {
        // The language and the policy take turns with the oracle.
        let oracle = RefCell::new(oracle);
        let ask_ruby = |query| match oracle.borrow_mut().ask(Query::Ruby(query)) {
            Answer::Ruby(answer) => answer,
            _ => unreachable!("a question about Ruby is answered in kind"),
        };
        let ask = |query| match oracle.borrow_mut().ask(Query::Policy(query)) {
            Answer::Policy(reply) => reply,
            _ => unreachable!("a question about the policy is answered in kind"),
        };
        let facts = |callee| match oracle.borrow_mut().ask(Query::Callee(callee)) {
            Answer::Callee(facts) => facts,
            _ => unreachable!("a question about a callee is answered in kind"),
        };
        let bodies = |id| body(*oracle.borrow_mut(), id);
        let analysis = || self.analysis.as_deref().expect("a module is analysed first");
        let (params, policy) = (&self.params, Decider::new(&self.policy, &ask));
        let is_fleeting = self.keeps_nothing_of(&task);
        let response = match task {
            Task::Ruby(task) => Response::Ruby(self.ruby.compile(&task, params, policy, &ask_ruby, observer)),
            Task::Function(task) => {
                let sources = aot::Sources { analysis: analysis(), bodies: &bodies, facts: &facts };
                let own = &mut Lessons::default();
                let lessons = if is_fleeting { own } else { &mut self.lessons };
                if task.is_first {
                    *lessons = Lessons::default();
                }
                Response::Function(aot::compile(task, sources, lessons, params, policy, observer))
            }
            Task::Callee(callee) => {
                return Response::Callee(analysis().prepare(callee, &bodies, params).map(|(_, facts)| facts));
            }
        };
        ask(PolicyQuery::Compared(self.policy.take_limits()));
        response
    }
}
