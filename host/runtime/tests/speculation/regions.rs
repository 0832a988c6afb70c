//! Past its allowance, the JIT inlines only the regions whose calls have paid for it.

use inlab_guest_ir::inline::Reason;
use inlab_runtime::capture_traced;
use inlab_runtime::trace::Detail;

use crate::{Run, run};

const THRIFTY: &str = "jit.allowance=0";

/// Each compilation that inlined something, with the callees.
fn regions(run: &Run) -> Vec<(String, Vec<String>)> {
    let regions = run.trace.compilations.iter().map(|compilation| {
        let inlined = compilation.decisions.iter().filter(|decision| decision.inlined);
        let callees: Vec<_> = inlined.map(|decision| run.trace.name(decision.callee.unwrap())).collect();
        (run.trace.name(compilation.function), callees)
    });
    regions.filter(|(_, callees)| !callees.is_empty()).collect()
}

fn compilations_of(run: &Run, name: &str) -> usize {
    let optimized = run.trace.compilations.iter().filter(|compilation| compilation.optimized);
    optimized.filter(|compilation| run.trace.name(compilation.function) == name).count()
}

const CHAIN: &str = "
def inner(x) = x & 7
def middle(x) = inner(x) + 1
def rare(x) = x % 5
def outer(x) = x % 200 == 0 ? rare(x) : middle(x)
i = s = 0
s += outer(i += 1) while i < N
p s
";

#[test]
fn a_hot_chain_is_inlined_once_at_its_root_and_without_its_cold_calls() {
    let run = run(&format!("N = 60_000{CHAIN}"), &[THRIFTY, "opt.osr=false"]);
    let callees = ["Object#middle", "Object#inner"].map(String::from);
    assert_eq!(regions(&run), [("Object#outer".into(), callees.into())]);
    // Its first optimised code kept the hot call too, which had not paid yet.
    let mut decisions = run.trace.compilations.iter().flat_map(|compilation| &compilation.decisions);
    let unpaid = decisions.find(|decision| decision.reason == Reason::Unpaid).unwrap();
    assert_eq!(run.trace.name(unpaid.callee.unwrap()), "Object#middle");
}

#[test]
fn a_running_loop_is_left_for_its_region() {
    let (root, callees) = regions(&run(&format!("N = 60_000{CHAIN}"), &[THRIFTY])).pop().unwrap();
    assert_eq!(root, "<main>");
    assert_eq!(callees, ["Object#outer", "Object#middle", "Object#inner"]);
}

#[test]
fn code_that_has_not_paid_gets_what_it_would_without_inlining() {
    let optimized = |policy| {
        let run = run(&format!("N = 1200{CHAIN}"), &[THRIFTY, policy]);
        assert_eq!(regions(&run), []);
        ["Object#inner", "Object#middle", "Object#outer"].map(|name| compilations_of(&run, name))
    };
    assert_eq!(optimized("inline.policy=default"), [1; 3]);
    assert_eq!(optimized("inline.policy=none"), [1; 3]);
    assert_ne!(regions(&run(&format!("N = 1200{CHAIN}"), &[THRIFTY, "jit.patience=0"])), []);
}

#[test]
fn a_hot_block_takes_its_iterators_into_a_method_that_is_cold_itself() {
    let source = "
def weigh(list)
  s = 0
  list.each_with_index { |x, i| s += x * i }
  s
end
list = Array.new(200, 3)
i = s = 0
s += weigh(list) while (i += 1) < 200
p s
";
    let regions = regions(&run(source, &[THRIFTY]));
    let (_, callees) = regions.iter().find(|(root, _)| root == "Object#weigh").unwrap();
    assert!(callees.contains(&"block in Object#weigh".into()), "{regions:?}");
}

#[test]
fn a_policy_that_keeps_waiting_causes_few_compilations() {
    let run = run(&format!("N = 400_000{CHAIN}"), &[THRIFTY, "inline.rule=calls > 1000000"]);
    assert!(run.outcome.metrics.compilations < Some(80), "{:?}", run.outcome.metrics.compilations);
}

#[test]
fn a_region_is_compiled_again_only_for_a_guard_that_keeps_failing() {
    let compilations = |surprises: u32| {
        let source = format!(
            "
def a(x) = x * 3 + x / 7
def b(x) = a(x) - a(x + 1) + a(x + 2)
def root(x) = b(x) + b(x + 5)
i = s = 0
s += root(i += 1) while i < 30_000
{surprises}.times {{ s += root(0.5) }}
p s
"
        );
        let run = run(&source, &[THRIFTY, "opt.osr=false"]);
        assert!(regions(&run).iter().any(|(root, _)| root == "Object#root"));
        assert_eq!(run.outcome.metrics.deopts > Some(0), surprises > 0);
        compilations_of(&run, "Object#root")
    };
    assert_eq!(compilations(3), compilations(0));
    assert!(compilations(2000) > compilations(0));
}

#[test]
fn regions_are_the_same_on_every_target() {
    let compiled = |target| {
        let run = inlab_runtime::Run::of("test.rb", format!("N = 12_000{CHAIN}")).unwrap();
        let run = run.on(target).unwrap().with([THRIFTY, "compiler=native"]).unwrap();
        let (captured, trace) = capture_traced(&run, Detail::Events).unwrap();
        assert!(captured.outcome.metrics.inlined > Some(0));
        trace.compilations.into_iter().map(|compilation| compilation.decisions).collect::<Vec<_>>()
    };
    assert!(compiled("wasm") == compiled("s390x"));
}
