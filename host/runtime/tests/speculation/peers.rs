//! The policies that follow other compilers do what sets those compilers apart.

use inlab_guest_ir::inline::Reason;
use inlab_runtime::trace::{Detail, Trace};
use inlab_runtime::{Run, capture_traced};

fn ruby(source: &str, settings: &[&str]) -> Trace {
    crate::run(source, &[&["compiler=native"], settings].concat()).trace
}

/// `main` runs `body` once for each `$i` from 100 down to 1, and may call `functions`.
fn wasm(functions: &str, body: &str, settings: &[&str]) -> Trace {
    let text = format!(
        r#"(memory 1) {functions}
           (func (export "main") (local $i i32) (local.set $i (i32.const 100))
             (loop {body} (br_if 0 (local.tee $i (i32.sub (local.get $i) (i32.const 1))))))"#
    );
    let run = Run { invoke: Some("main".into()), ..Run::of("m.wat", text).unwrap() };
    capture_traced(&run.with([&["compiler=native"], settings].concat()).unwrap(), Detail::Events).unwrap().1
}

/// A function of one parameter that has so many stores, and then does `rest`.
fn storing(name: &str, stores: u32, rest: &str) -> String {
    let store = |n| format!("(i32.store offset={} (local.get 0) (local.get 0))", 4 * n);
    format!("(func ${name} (param i32) {} {rest})", (0..stores).map(store).collect::<String>())
}

/// What came of each call of the function whose name ends with `callee`.
fn verdicts(trace: &Trace, callee: &str) -> Vec<Result<Reason, Reason>> {
    let decisions = trace.compilations.iter().flat_map(|compilation| &compilation.decisions);
    let own = decisions.filter(|decision| decision.callee.is_some_and(|id| trace.name(id).ends_with(callee)));
    own.map(|decision| if decision.inlined { Ok(decision.reason) } else { Err(decision.reason) }).collect()
}

/// Whether any call of `callee` was inlined. There must have been one to decide.
#[track_caller]
fn inlines(trace: &Trace, callee: &str) -> bool {
    let verdicts = verdicts(trace, callee);
    assert!(!verdicts.is_empty(), "no call of {callee} was decided");
    verdicts.iter().any(Result::is_ok)
}

fn never(call: &str) -> String {
    format!("(if (i32.load offset=9000 (local.get $i)) (then {call}))")
}

#[test]
fn hotspot_inlines_only_trivial_callees_at_a_site_that_never_ran() {
    let functions = storing("tiny", 1, "") + &storing("small", 9, "");
    let body = never("(call $tiny (local.get $i)) (call $small (local.get $i))");
    let trace = wasm(&functions, &body, &["inline.policy=hotspot"]);
    assert_eq!(verdicts(&trace, "tiny"), [Ok(Reason::Trivial)]);
    assert_eq!(verdicts(&trace, "small"), [Err(Reason::NeverRan)]);
}

#[test]
fn hotspot_gives_a_constructor_the_limit_of_a_hot_site() {
    let body = "@a, @b, @c, @d, @e, @f = x * x, x * 3 + 1, x * 5 - 2, x * 7 + 3, x * 9 - 4, x * 11";
    let source = format!(
        "class Row\n def initialize(x) = ({body})\n def refill(x) = ({body})\nend\n\
         def step(x) = x % 10 == 0 && Row.new(x).refill(x + 1)\ni = 0\nstep(i) while (i += 1) < 3000"
    );
    let trace = ruby(&source, &["inline.policy=hotspot", "opt.osr=false"]);
    assert!(verdicts(&trace, "#initialize").contains(&Ok(Reason::Constructor)));
    assert!(!inlines(&trace, "Row#refill"));
}

#[test]
fn llvm_gives_no_bonus_at_a_cold_site() {
    let (once, call) = (storing("once", 80, ""), "(call $once (local.get $i))");
    assert!(inlines(&wasm(&once, call, &["inline.policy=llvm"]), "once"));
    assert!(!inlines(&wasm(&once, &never(call), &["inline.policy=llvm"]), "once"));
}

#[test]
fn llvm_has_a_threshold_for_locally_hot_sites_only_on_request() {
    let (functions, body) = (storing("twice", 90, ""), "(call $twice (local.get $i))".repeat(2));
    let level = |setting| {
        inlines(&wasm(&functions, &body, &["inline.policy=llvm", "policy.hot_calls=1000", setting]), "twice")
    };
    assert!(!level("policy.threshold=225") && level("policy.locally_hot_threshold=525"));
}

#[test]
fn llvm_refuses_a_recursive_callee_wherever_it_is_called() {
    let down =
        storing("down", 1, "(if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1)))))");
    let source = "def down(n) = n == 0 ? 0 : down(n - 1)\ndef start(n) = down(n)\n2000.times { start(3) }";
    for (policy, expected) in [("inline.policy=llvm", false), ("inline.policy=truffle", true)] {
        assert_eq!(inlines(&wasm(&down, "(call $down (local.get $i))", &[policy]), "down"), expected);
        assert_eq!(inlines(&ruby(source, &[policy]), "#down"), expected);
    }
}

#[test]
fn truffle_fills_its_own_budget() {
    let (functions, body) = (storing("wide", 500, ""), "(call $wide (local.get $i))".repeat(30));
    let count =
        |settings: &[&str]| verdicts(&wasm(&functions, &body, settings), "wide").iter().flatten().count();
    assert_eq!(count(&["inline.policy=truffle"]), 23);
    assert_eq!(count(&["inline.budget=2000", "inline.policy=truffle"]), 3);
}

#[test]
fn go_has_a_large_budget_only_for_the_sites_that_make_most_calls() {
    let functions = storing("hot", 100, "") + &storing("rare", 100, "") + &storing("small", 30, "");
    let body = "(call $hot (local.get $i)) (call $hot (local.get $i)) (call $hot (local.get $i))
        (if (i32.eq (local.get $i) (i32.const 1)) (then (call $rare (local.get $i)) (call $small (local.get $i))))";
    let trace = wasm(&functions, body, &["inline.policy=go"]);
    assert_eq!(["hot", "rare", "small"].map(|callee| inlines(&trace, callee)), [true, false, true]);
    assert!(!inlines(&wasm(&functions, body, &["inline.policy=go", "policy.big_caller=1"]), "hot"));
}

#[test]
fn random_follows_its_seed_and_its_probability() {
    let (functions, body) = (storing("leaf", 2, ""), "(call $leaf (local.get $i))".repeat(200));
    let picks = |setting| verdicts(&wasm(&functions, &body, &["inline.policy=random", setting]), "leaf");
    let count = |setting| picks(setting).iter().flatten().count();
    assert!(
        picks("policy.seed=1") == picks("policy.probability=0.5")
            && picks("policy.seed=1") != picks("policy.seed=2")
    );
    assert_eq!([count("policy.probability=0"), count("policy.probability=1")], [0, 200]);
    assert!(
        (80..120).contains(&count("policy.seed=3")) && (10..35).contains(&count("policy.probability=0.1"))
    );
}

const ITERATORS: &str = "
def by_times(n) = (s = 0; n.times { |i| s += i }; s)
def by_each(list) = (s = 0; list.each { |i| s += i }; s)
list = (1..300).to_a
p (1..100).sum { by_times(300) + by_each(list) }
";

#[test]
fn jruby_replaces_only_times() {
    let trace = ruby(ITERATORS, &["inline.policy=jruby"]);
    assert!(inlines(&trace, "Integer#times") && inlines(&trace, "in Object#by_times"));
    assert!(verdicts(&trace, "Array#each").contains(&Err(Reason::Native)));
    assert!(!inlines(&trace, "Array#each") && !inlines(&trace, "in Object#by_each"));
}

#[test]
fn without_replacements_no_block_is_inlined_into_an_iterator() {
    let trace = ruby(ITERATORS, &["inline.replacements=false"]);
    assert!(!inlines(&trace, "Integer#times"));
    assert!(trace.compilations.iter().any(|compilation| trace.title(compilation).contains("Integer#times")));
    assert_eq!(verdicts(&trace, "in Object#by_times"), [], "its yield is not even a direct call");
}

#[test]
fn jruby_inlines_for_a_receiver_that_has_come_twenty_times_in_a_row() {
    let inlined_when = |is_second: &str| {
        let source = format!(
            "class A\n def visit = yield(1)\nend\nclass B\n def visit = yield(2)\nend\n\
             def host(it) = it.visit {{ |x| x + 1 }}\na, b, i, sum = A.new, B.new, 0, 0\n\
             sum += host({is_second} ? b : a) while (i += 1) < 20_000\np sum"
        );
        let trace = ruby(&source, &["inline.policy=jruby"]);
        ["A#visit", "B#visit"].map(|callee| verdicts(&trace, callee).iter().any(Result::is_ok))
    };
    assert_eq!(inlined_when("i % 38 >= 19"), [false, false]);
    assert_eq!(inlined_when("i > 10"), [false, true]);
    assert_eq!(inlined_when("i.odd? || i > 3000"), [false, true], "it settles after it was compiled");
}

#[test]
fn jruby_inlines_its_own_benchmark_though_few_calls_run_long() {
    let source = "def sum(n) = (s = 0; n.times { |i| s += i }; s)\n30.times { p sum(20_000) }";
    assert!(inlines(&ruby(source, &["inline.policy=jruby"]), "Integer#times"));
}
