//! The compiler as a service: a task goes in, the compiler asks for what it needs, and code comes out.
//!
//! Only these messages cross the boundary, so the natively linked compiler and the Wasm module are the same.

#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
mod allocator;
#[cfg(all(target_arch = "wasm32", target_os = "unknown"))]
mod guest;

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use crate::inline::policy::{Decider, PolicyQuery, Reply, Setup};
use crate::ir::{FuncId, Packed};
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
    /// Compile a whole Wasm or IR module.
    Module(Box<aot::ModuleTask>),
}

/// The result of the task of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "there is one at a time")]
pub enum Response {
    /// One Ruby function.
    Ruby(ruby::LoweredCode),
    /// A whole module.
    Module(aot::CompiledModule),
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
    /// No question: this function of that module is done.
    Delivery(aot::CompiledFunction),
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
    /// The function has arrived.
    Delivery,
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

/// The compiler of one run. It keeps what it has learnt from one task to the next.
pub struct Service {
    params: Params,
    policy: Setup,
    ruby: ruby::Compiler,
}

impl Service {
    /// A compiler with these settings.
    pub fn new(params: Params, policy: Setup) -> Self {
        Service { params, policy, ruby: ruby::Compiler::default() }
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
        let bodies = |id| match oracle.borrow_mut().ask(Query::Body(id)) {
            Answer::Body(packed) => packed.map(|packed| unmetered(|| packed.unpack())),
            _ => unreachable!("a question about a function is answered in kind"),
        };
        let deliver = |function| _ = oracle.borrow_mut().ask(Query::Delivery(function));
        let (params, policy) = (&self.params, Decider::new(&self.policy, &ask));
        let response = match task {
            Task::Ruby(task) => Response::Ruby(self.ruby.compile(&task, params, policy, &ask_ruby, observer)),
            Task::Module(task) => {
                Response::Module(aot::compile(*task, &bodies, &deliver, params, policy, observer))
            }
        };
        ask(PolicyQuery::Compared(self.policy.limits()));
        response
    }
}
