//! What each order decides, and what trials find out.

use std::collections::BTreeMap;
use std::sync::Arc;

use inlab_guest_ir::inline::{Decision, Reason};
use inlab_guest_ir::params::Order;
use inlab_runtime::policy::{Decisions, SiteName};
use inlab_runtime::trace::Detail;
use inlab_runtime::{Run, capture, capture_traced};

/// The last decision about each site, by the functions on its path. The output must be that of unoptimised code.
fn decide(run: &Run, settings: &[&str]) -> BTreeMap<String, Decision> {
    let run = run.clone().with(["compiler=native"]).unwrap().with(settings).unwrap();
    let (optimized, trace) = capture_traced(&run, Detail::Events).unwrap();
    let plain = capture(&run.with(["opt.enabled=false"]).unwrap()).unwrap();
    assert_eq!(optimized.stdout_text(), plain.stdout_text());
    let named = |decision: &Decision| {
        let SiteName { path, callee } = SiteName::of(decision, &trace)?;
        let names: Vec<_> = path.into_iter().map(|(caller, _)| caller).chain([callee]).collect();
        Some((names.join(" "), decision.clone()))
    };
    trace.compilations.iter().flat_map(|each| &each.decisions).filter_map(named).collect()
}

/// A module whose `run` puts its counter through `call` 1000 times.
fn module(functions: &str, call: &str) -> Run {
    let text = format!(
        r#"(module (memory 1) {functions}
             (func $run (export "run") (result i32) (local $i i32) (local $x i32)
               (loop (local.set $x (i32.add (local.get $x) {call}))
                     (br_if 0 (i32.ne (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 1000))))
               (local.get $x)))"#
    );
    Run { invoke: Some("run".into()), ..Run::of("orders.wat", text).unwrap() }
}

/// Code that changes the value on the stack with twice as many nodes as `steps`.
fn work(steps: usize) -> String {
    "(i32.const 5) (i32.mul) (local.get 0) (i32.xor)".repeat(steps)
}

/// `run` calls `outer`, which has 22 nodes. That calls `inner`, which has 21, so many `times`.
fn chain(times: u32) -> Run {
    let functions = format!(
        "(func $inner (param i32) (result i32) (local.get 0) {0})
         (func $outer (param i32) (result i32) (local $n i32)
           (loop (local.set 0 (call $inner (local.get 0)))
                 (br_if 0 (i32.ne (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const {times}))))
           (local.get 0) {1})",
        work(10),
        work(8)
    );
    module(&functions, "(call $outer (local.get $i))")
}

#[test]
fn top_down_judges_a_callee_alone_and_bottom_up_with_what_it_has_inlined() {
    let top_down = decide(&chain(1), &["inline.order=top-down", "inline.max_size=30"]);
    assert!(top_down["run outer"].inlined && top_down["run outer inner"].inlined);

    let bottom_up = decide(&chain(1), &["inline.order=bottom-up", "inline.max_size=30"]);
    assert!(!bottom_up["run outer"].inlined && bottom_up["outer inner"].inlined);
    let roomy = decide(&chain(1), &["inline.order=bottom-up", "inline.max_size=50"]);
    assert_eq!(roomy["run outer"].features.callee.grouped, 1);
    assert_eq!(roomy["run outer inner"].reason, Reason::Grouped(Order::BottomUp));
}

#[test]
fn the_module_order_takes_the_best_call_first_wherever_it_is() {
    // The call in the loop goes first, and leaves `outer` too large.
    let inner_first = decide(&chain(8), &["inline.order=module", "inline.max_size=30"]);
    assert_eq!(inner_first["outer inner"].reason, Reason::Grouped(Order::Module));
    assert!(!inner_first["run outer"].inlined);

    let functions = format!(
        "(func $inner (param i32) (result i32) (local.get 0) {})
         (func $outer (param i32) (result i32) (call $inner (local.get 0)) {})",
        work(13),
        work(4)
    );
    let run = module(&functions, "(call $outer (local.get $i))");
    let outer_first = decide(&run, &["inline.order=module", "inline.max_size=30"]);
    assert!(outer_first["run outer"].inlined && outer_first["run outer inner"].inlined);
}

#[test]
fn the_tree_accepts_a_call_that_pays_only_with_those_below_it() {
    let rule = "inline.rule=saved_calls * calls > 5000";
    let alone = decide(&chain(8), &["inline.order=top-down", rule]);
    assert!(!alone["run outer"].inlined);
    let together = decide(&chain(8), &["inline.order=tree", rule]);
    assert!((together["run outer"].features.saved_calls() - 9.0).abs() < 0.01);
    assert_eq!(together["run outer inner"].reason, Reason::Grouped(Order::Tree));
    let unexplored = decide(&chain(8), &["inline.order=tree", rule, "inline.exploration=30"]);
    assert!(!unexplored["run outer"].inlined);
}

#[test]
fn a_call_in_a_group_can_be_forced_out_of_it() {
    let site = SiteName { path: vec![("run".into(), 0), ("outer".into(), 0)], callee: "inner".into() };
    let decisions = Some(Arc::new(Decisions { sites: [(site, false)].into(), ..Decisions::default() }));
    for order in Order::NAMES {
        let forced =
            decide(&Run { decisions: decisions.clone(), ..chain(8) }, &[&format!("inline.order={order}")]);
        assert!(forced["run outer"].inlined && !forced["run outer inner"].inlined, "{order}");
    }
}

#[test]
fn a_trial_shows_what_a_constant_leaves_of_the_callee() {
    let function = format!(
        "(func $either (param i32 i32) (result i32)
           (if (result i32) (local.get 1) (then (i32.load (local.get 0)) {}) (else (local.get 0) {})))",
        work(40),
        work(2)
    );
    let run = module(&function, "(call $either (local.get $i) (i32.const 0))");
    let untried = &decide(&run, &["inline.trials=false", "inline.max_size=20"])["run either"];
    let callee = untried.features.callee;
    assert!(!untried.inlined && callee.trial.size == callee.size && callee.trial.hot_size < 10, "{callee:?}");

    let tried = &decide(&run, &["inline.trials=true", "inline.max_size=20"])["run either"];
    let trial = tried.features.callee.trial;
    assert!(tried.inlined && tried.features.callee.size == callee.size);
    assert_eq!((trial.size, trial.folded_branches, trial.folded_loads), (5, 1, 1));
}

#[test]
fn a_rank_is_the_share_of_the_calls_that_hotter_sites_make() {
    let decisions = decide(&chain(3), &["inline.policy=none"]);
    assert_eq!(["outer inner", "run outer"].map(|site| decisions[site].features.rank), [0.0, 0.75]);
}

const SUMS: &str = "
    def thrice = (yield 1) + (yield 2) + (yield 3)
    def keep(&block) = $kept = block
    def sum(n) = thrice { |i| i * n }
    def store(n) = keep { n }
    total = i = 0
    while (i += 1) < 30_000
      total += sum(i)
      store(i)
    end
    p total";

fn call_of<'d>(decisions: &'d BTreeMap<String, Decision>, method: &str) -> &'d Decision {
    let is_it = |path: &str| path.rsplit("Object").next().is_some_and(|last| last.starts_with(method));
    decisions.iter().find(|(path, _)| is_it(path)).unwrap_or_else(|| panic!("{:?}", decisions.keys())).1
}

#[test]
fn a_trial_tells_a_block_that_is_only_called_from_one_that_is_kept() {
    let decisions = decide(&Run::of("sums.rb", SUMS).unwrap(), &["inline.trials=true"]);
    let vanished = |method| call_of(&decisions, method).features.callee.trial.vanished_allocations;
    assert_eq!((vanished("#thrice"), vanished("#keep")), (1, 0));
}

#[test]
fn the_tree_groups_an_iterator_with_its_block() {
    let decisions = decide(&Run::of("sums.rb", SUMS).unwrap(), &["inline.order=tree", "inline.trials=true"]);
    let is_grouped_block = |decision: &&Decision| {
        decision.features.callee.is_block && decision.reason == Reason::Grouped(Order::Tree)
    };
    assert!(decisions.values().any(|decision| is_grouped_block(&decision)), "{decisions:#?}");
}
