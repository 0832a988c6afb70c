//! Profiles, counters, inlining and deoptimisation, tested through the code that is generated for them.

mod charges;
mod counters;
mod jit;
mod orders;
mod partial;
mod peers;
mod profiles;
mod regions;
mod replay;

use inlab_guest_ir::ir::{Body, Declaration, FuncId, Function, Limits, Module};
use inlab_guest_ir::params::Params;
use inlab_runtime::machine::{self, Host, Machine, Process, Stop};
use inlab_runtime::trace::{Detail, Trace};
use inlab_runtime::{Outcome, capture_traced};

/// A finished run of a Ruby program.
struct Run {
    stdout: String,
    outcome: Outcome,
    trace: Trace,
}

fn run_with(source: &str, settings: &[&str], detail: Detail) -> Run {
    let run = inlab_runtime::Run::of("test.rb", source).unwrap().with(settings).unwrap();
    let (captured, trace) = capture_traced(&run, detail).unwrap();
    assert_eq!(captured.outcome.message, None);
    Run { stdout: captured.stdout_text(), outcome: captured.outcome, trace }
}

/// Runs `source`, and checks that it prints what it does unoptimised.
fn run(source: &str, settings: &[&str]) -> Run {
    let run = run_with(source, settings, Detail::Events);
    assert_eq!(run.stdout, run_with(source, &["opt.enabled=false"], Detail::Nothing).stdout);
    run
}

struct NoImports;

impl Host for NoImports {
    fn call(&mut self, _: &mut dyn Machine, import: FuncId, _: &[u64]) -> Result<u64, Stop> {
        panic!("{import} is not provided")
    }
}

/// A page of memory, and `function` ready to be called.
fn instantiate(function: Function) -> Box<dyn Process<NoImports>> {
    let mut module = Module { memory: Some(Limits { initial: 1, maximum: None }), ..Module::default() };
    let signature = module.signatures.push(function.signature());
    let id =
        module.functions.push(Declaration { name: "test".into(), signature, body: Body::from(&function) });
    module.exports.push(("test".into(), id));
    machine::start(&Default::default(), &module, &Params::default(), NoImports).unwrap()
}
