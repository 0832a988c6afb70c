//! What the tiered compiler inlines, and how it leaves and re-enters optimised code.

use inlab_guest_ir::ir::{DeoptReason, Function, Op, RubyOp};
use inlab_guest_ir::observer::Stage;
use inlab_runtime::trace::Detail;

use crate::{Run, run, run_with};

fn inlined(run: &Run) -> Vec<String> {
    let decisions = run.trace.compilations.iter().flat_map(|compilation| &compilation.decisions);
    decisions
        .filter(|decision| decision.inlined)
        .map(|decision| run.trace.name(decision.callee.unwrap()))
        .collect()
}

fn reasons(run: &Run) -> Vec<DeoptReason> {
    run.trace.deoptimizations.iter().map(|deoptimization| deoptimization.reason).collect()
}

fn last_optimized<'r>(run: &'r Run, title: &str) -> &'r Function {
    let compilation =
        run.trace.compilations.iter().rfind(|compilation| run.trace.title(compilation) == title);
    compilation.unwrap().at(Stage::Optimized).unwrap()
}

/// The fuel that `source` uses for each further unit of its `N`.
fn fuel_per_unit(source: &str, settings: &[&str]) -> f64 {
    let fuel = |n: u64| {
        run_with(&format!("N = {n}\n{source}"), settings, Detail::Nothing).outcome.metrics.fuel.unwrap()
    };
    (fuel(300_000) - fuel(100_000)) as f64 / 200_000.0
}

const TIMES: &str = "
def sum(n)
  s = 0
  n.times do |i| s += i end
  s
end
";

#[test]
fn a_loop_over_a_block_is_inlined_from_its_second_call_without_calls_or_allocation() {
    let source = format!("{TIMES}sum(100)\np sum(N)");
    for guard in ["inline.guard=deopt", "inline.guard=fallback"] {
        let fuel = fuel_per_unit(&source, &[guard]);
        assert!(fuel <= 26.0, "{fuel} fuel an iteration with {guard}");
    }
    let run = run_with(&format!("N = 9\n{source}"), &[], Detail::Stages);
    let mut ops = last_optimized(&run, "Object#sum").insts.values().map(|inst| inst.op);
    assert!(!ops.any(|op| matches!(op, Op::Ruby(RubyOp::Send(..) | RubyOp::Invoke(..) | RubyOp::Alloc(_)))));
}

#[test]
fn a_top_level_loop_costs_what_it_does_in_a_warm_method() {
    let body = "i = s = 0\nwhile i < n\n s += i & 7\n i += 1\nend\n";
    let top_level = fuel_per_unit(&format!("n = N\n{body}p s"), &[]);
    let in_method =
        fuel_per_unit(&format!("def f(n)\n{body}s\nend\n2000.times {{ |i| f(i % 9) }}\np f(N)"), &[]);
    assert!(top_level <= 1.1 * in_method, "{top_level} against {in_method}");
}

#[test]
fn the_threshold_says_when_a_site_is_inlined() {
    let source = "def inner(x) = x * 2\ndef outer(x) = inner(x) + 1\ni = 0\nouter(i += 1) while i < 50";
    assert_eq!(inlined(&run(source, &["inline.threshold=40"])), ["Object#inner"]);
    assert_eq!(inlined(&run(source, &["inline.threshold=60"])), [""; 0]);
}

#[test]
fn a_running_loop_gets_better_code_when_its_site_becomes_hot() {
    let run =
        run("def f(x) = x & 3\ni = s = 0\ns += f(i += 1) while i < 60_000\np s", &["inline.threshold=30000"]);
    assert_eq!(inlined(&run), ["Object#f"]);
    assert_eq!(reasons(&run)[0], DeoptReason::SiteHot);
}

#[test]
fn polymorphic_recursive_and_returning_calls_are_inlined() {
    let source = "
class A; def f(x) = x + 1; end
class B; def f(x) = x * 2; end
def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
def find(list) = list.each { |o| return o.f(fib(4)) if o.f(1) > 1 }
list = [A.new, B.new]
p (0...100).sum { |i| find(list.rotate(i)) }
";
    let inlined = inlined(&run(source, &[]));
    for callee in ["A#f", "B#f", "Object#fib", "Array#each", "block in Object#find"] {
        assert!(inlined.iter().any(|name| name == callee), "{callee} is not among {inlined:?}");
    }
}

const LATE_FLOAT: &str = "
Point = Struct.new(:x)
def step(point, d) = point.x + d
def total(d)
  s = 0
  3.times { |i| s += step(Point.new(i), d) }
  s
end
200.times { |i| total(i) }
p total(0.5)
";

#[test]
fn a_deoptimisation_rebuilds_inlined_frames_and_objects() {
    let run = run(LATE_FLOAT, &["opt.licm=false"]);
    let deoptimization = run.trace.deoptimizations.iter().find(|it| it.reason == DeoptReason::Class).unwrap();
    let frames: Vec<String> =
        deoptimization.frames.iter().map(|&(function, _)| run.trace.name(function)).collect();
    assert_eq!(frames, ["Object#step", "block in Object#total", "Integer#times", "Object#total"]);
    assert!(deoptimization.objects >= 2, "the closure and the cell of `s`");
}

#[test]
fn a_failed_fallback_guard_makes_the_plain_call() {
    let run = run(LATE_FLOAT, &["inline.guard=fallback"]);
    assert_eq!(run.outcome.metrics.deopts, Some(0));
    assert!(run.outcome.metrics.guard_failures > Some(0));
}

#[test]
fn a_stable_parameter_becomes_a_constant_until_it_changes() {
    let source = "def scale(x, by) = x * by\n3000.times { |i| scale(i, 0.0) }\np scale(1, -0.0)";
    assert_eq!(reasons(&run(source, &["inline.policy=none"])), [DeoptReason::Value]);
    assert_eq!(reasons(&run(source, &["inline.policy=none", "profile.floats=off"])), []);
}

#[test]
fn a_site_that_keeps_meeting_new_classes_settles() {
    let classes: String =
        (0..30).map(|n| format!("class C{n}; def f = {n}; end\nall << C{n}.new\n")).collect();
    let source = format!("all = []\n{classes}def g(o) = o.f\np all.sum {{ |o| (0...1500).sum {{ g(o) }} }}");
    let failures = run(&source, &[]).outcome.metrics.guard_failures.unwrap();
    let deopts = run(&source, &[]).outcome.metrics.deopts.unwrap();
    assert!(failures > 0 && deopts < 25, "{deopts} deoptimisations");
}

#[test]
fn recursion_overflows_at_the_same_depth_whatever_is_inlined() {
    let source = "
def down = ($depth += 1; 1.times { down })
3.times do
  $depth = 0
  down
rescue SystemStackError
  p $depth
end
";
    assert!(run(source, &["inline.max_recursion=3"]).outcome.metrics.inlined > Some(0));
}

#[test]
fn memory_follows_live_data() {
    let source = "kept = nil\n200_000.times { |i| kept = Array.new(100, [i]) }\np kept[0]";
    let run = run_with(source, &["limit.memory=8388608"], Detail::Nothing);
    assert_eq!(run.stdout, "[199999]\n");
    assert!(run.outcome.metrics.collections > Some(10));
}

#[test]
fn hosted_and_native_compilers_give_the_same_code() {
    let code = |compiler| {
        let run = run_with(LATE_FLOAT, &[compiler], Detail::Events);
        let lowered = run.trace.compilations.into_iter().map(|compilation| compilation.steps);
        (lowered.collect::<Vec<_>>(), run.outcome.metrics.fuel)
    };
    assert!(code("compiler=hosted") == code("compiler=native"));
}

#[test]
fn neither_logging_nor_the_encoding_of_a_parameter_moves_the_meters() {
    let metrics = |setting, detail| run_with(LATE_FLOAT, &[setting], detail).outcome.metrics;
    assert_eq!(
        metrics("inline.max_depth=127", Detail::Nothing),
        metrics("inline.max_depth=100000", Detail::Steps)
    );
}
