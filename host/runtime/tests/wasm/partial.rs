//! A callee's head does what the whole callee did, whichever way a call leaves it.

use fastrand::Rng;
use inlab_guest_ir::aot::{FunctionProfile, Profile};
use inlab_guest_ir::inline::Decision;
use inlab_lab::explain::Explainer;
use inlab_runtime::aot::Program;
use inlab_runtime::machine::with_stack;
use inlab_runtime::trace::Detail;
use inlab_runtime::{Run, capture};

use crate::generated::{behaviour_with, generate};
use crate::modules::{both_ways, job, looping};
use crate::{FORCED, seeds, setup};

/// Statements that make a large rest. They mix `$x` into the word at address 8.
pub fn bulk() -> String {
    "(i32.store (i32.const 8) (i32.add (i32.rotl (i32.load (i32.const 8)) (i32.const 5)) (local.get $x)))"
        .repeat(90)
}

/// The decisions of a run that was trained on itself.
pub fn decisions(run: &Run) -> Vec<Decision> {
    let program = Program::new(&run.source).unwrap();
    let (profile, _) = program.profile(run).unwrap();
    let compiled = program.compile(Some(&profile), run, Detail::Nothing).unwrap();
    compiled.functions.into_iter().flat_map(|function| function.decisions).collect()
}

pub fn is_head(decision: &Decision) -> bool {
    decision.inlined && decision.features.callee.left_out > 0
}

/// A module that calls `$f` with 0 to 99. That does `first`, and has a large rest for 77 alone.
fn with_rare_rest(first: &str) -> String {
    let f = format!(
        "(memory 1) (global $sp (mut i32) (i32.const 4096))
         (func $f (param $x i32) (result i32) {first}
           (if (i32.eq (local.get $x) (i32.const 77)) (then {}))
           (i32.add (i32.load (i32.const 8)) (global.get $sp)))",
        bulk()
    );
    looping("(call $f (local.get $i))", &f)
}

#[test]
fn the_policy_judges_the_head_of_a_callee_that_is_too_large() {
    let text = with_rare_rest("");
    let [decision] = &decisions(&job("m.wat", &text))[..] else { panic!("the restart is no new question") };
    let callee = decision.features.callee;
    assert!(is_head(decision) && callee.size < 10 && callee.left_out > 300, "{decision:?}");
    assert!((callee.restarts - 0.01).abs() < 1e-4, "{decision:?}");

    let [_, partial] = both_ways("m.wat", &text);
    let whole = capture(&job("m.wat", &text).with(["inline.partial=false"]).unwrap()).unwrap();
    assert_eq!(whole.outcome.metrics.inlined, Some(0));
    assert!(partial.outcome.metrics.fuel < whole.outcome.metrics.fuel);

    let rows = Explainer::run(&job("m.wat", &text), Detail::Events).unwrap().decisions().unwrap();
    let reason = rows.iter().find(|row| row.is_inlined()).unwrap().reason.clone().unwrap();
    assert!(
        reason.ends_with(&format!("as a head without {} nodes that 1.0% need", callee.left_out)),
        "{reason}"
    );
}

#[test]
fn only_a_move_of_a_global_may_come_before_a_restart() {
    let moved = "(global.set $sp (i32.sub (global.get $sp) (i32.const 16)))";
    let stored = "(i32.store (i32.const 8) (i32.add (i32.load (i32.const 8)) (i32.const 1)))";
    for (first, has_head) in [(moved, true), (&moved.repeat(2), false), (stored, false)] {
        let text = with_rare_rest(first);
        assert_eq!(decisions(&job("m.wat", &text)).iter().any(is_head), has_head, "{first}");
        both_ways("m.wat", &text);
    }
}

#[test]
fn a_restart_at_a_tail_call_takes_no_stack() {
    let text = format!(
        "(module (memory 1)
           (func $down (param $x i32) (result i32) (return_call $step (i32.sub (local.get $x) (i32.const 1))))
           (func $step (param $x i32) (result i32)
             (if (i32.le_s (local.get $x) (i32.const 0)) (then (return (i32.load (i32.const 8)))))
             {} (return_call $down (local.get $x)))
           (func (export \"main\") (param $n i32) (result i32) (local $i i32)
             (loop (drop (call $down (i32.const 0)))
               (br_if 0 (i32.ne (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 100))))
             (call $down (local.get $n))))",
        bulk()
    );
    let run = Run { args: vec!["300000".into()], train_args: Some(vec!["2".into()]), ..job("m.wat", &text) };
    // This leaves `$down` a function of its own, with the head of `$step` in it.
    let run = run.with(["inline.rule=size < 50 && callee_blocks > 1"]).unwrap();
    assert!(decisions(&run).iter().any(is_head));
    let [before, after] = ["opt.enabled=false", "opt.enabled=true"]
        .map(|set| capture(&run.clone().with([set]).unwrap()).unwrap());
    assert_eq!((after.stdout, after.outcome.message), (before.stdout, None));
}

#[test]
fn generated_modules_behave_the_same_under_any_profile() {
    let mut heads = 0;
    for seed in seeds(48) {
        let mut random = Rng::with_seed(seed);
        let text = if seed % 3 == 0 { generate(seed, true) } else { guarded_functions(&mut random) };
        let program = Program::from_wasm(text.as_bytes()).unwrap();
        let profile = any_profile(&program, &mut random);
        let target =
            if seed % 3 == 0 { "wasm" } else { ["wasm", "wasm", "x86-64", "s390x"][random.usize(..4)] };
        let callers = ["profile.callers=true", "profile.callers=false"][random.usize(..2)];
        let order =
            format!("inline.order={}", ["top-down", "bottom-up", "module", "tree"][random.usize(..4)]);
        let settings = [FORCED, &["inline.partial=true", callers, &order]].concat();
        let run = |target, settings| {
            with_stack(|| behaviour_with(Some(&profile), &program, target, settings, seed))
                .unwrap_or_else(|stop| panic!("seed {seed}: {stop:#}"))
        };
        let (before, after) = (run("wasm", &["opt.enabled=false"][..]), run(target, &settings));
        let first = before.iter().zip(&after).find(|(before, after)| before != after);
        assert!(before == after, "seed {seed}: {first:?} in\n{text}");
        let compiled = program.compile(Some(&profile), &setup("wasm", &settings), Detail::Nothing).unwrap();
        heads +=
            compiled.functions.iter().flat_map(|each| &each.decisions).filter(|each| is_head(each)).count();
    }
    assert!(heads as u64 > seeds(48).end, "only {heads} heads were inlined");
}

/// Counts that have nothing to do with what the program does, so that calls do take the edges that seem cold.
fn any_profile(program: &Program, random: &mut Rng) -> Profile {
    let mut profile = Profile::default();
    let mut counts = |function: &inlab_guest_ir::ir::Function| {
        let widths = function.blocks.values().map(|block| block.terminator.edges.len());
        let branch = |width| {
            let hot = if random.bool() { width - 1 } else { random.usize(..width) };
            (0..width).map(|edge| if edge == hot { 100 } else { [0, 0, 1, 50][random.usize(..4)] }).collect()
        };
        let branches = widths.filter(|&width| width > 1).map(branch).collect();
        FunctionProfile { branches, ..FunctionProfile::guess(function) }
    };
    for caller in program.module.bodies() {
        profile.functions.insert(caller.id, counts(&caller));
        for call in inlab_guest_ir::inline::Call::all_in(&caller, &caller.reverse_postorder()) {
            let Some(callee) = call.callee.and_then(|callee| program.module.body(callee)) else { continue };
            let sites = profile.by_caller.entry(callee.id).or_default().entry(caller.id).or_default();
            sites.insert(call.site, counts(&callee));
        }
    }
    profile
}

/// Functions that make a frame and some tests, and then have large rests. Each may call those before it. They take
/// and give a reference besides their number.
fn guarded_functions(random: &mut Rng) -> String {
    let mut text = "(module (memory 1) (tag $thrown (param i32)) (global $sp (mut i32) (i32.const 4096))
        (type $t (func (param i32 funcref) (result i32 funcref))) (table funcref (elem $f0 $f1))"
        .to_string();
    for index in 0..4 {
        let (enter, leave) = match random.bool() {
            true => (
                "(global.set $sp (local.tee $frame (i32.sub (global.get $sp) (i32.const 16))))",
                "(global.set $sp (i32.add (local.get $frame) (i32.const 16)))",
            ),
            false => ("", ""),
        };
        let body: String = (0..random.usize(1..6)).map(|_| statement(random, index, leave, true)).collect();
        text += &format!(
            "(func $f{index} (type $t) (param $x i32) (param $r funcref) (result i32 funcref) (local $frame i32)
               {enter} {body} {leave} (local.get $x) (local.get $r))\n"
        );
    }
    for index in 0..24 {
        let call = format!("(call $f{} (local.get 0) (ref.func $f0)) ref.is_null i32.add", index % 4);
        let body = match random.bool() {
            true => format!("(block (result i32) (try_table (result i32) (catch $thrown 0) {call}))"),
            false => call,
        };
        text += &format!(
            "(func (export \"{index}\") (param i32) (result i32) {body} (i32.xor (global.get $sp)))\n"
        );
    }
    text + ")"
}

fn statement(random: &mut Rng, index: usize, leave: &str, may_nest: bool) -> String {
    let test = format!("(i32.and (local.get $x) (i32.const {}))", 1 << random.u32(..5));
    let callee = random.usize(..index.max(1));
    match random.u32(..if may_nest { 20 } else { 10 }) {
        0 => "(local.set $x (i32.xor (local.get $x) (i32.load (i32.const 8))))".into(),
        1 => "(i32.store (local.get $frame) (i32.add (i32.load (local.get $frame)) (local.get $x)))".into(),
        2 => "(local.set $x (i32.div_u (local.get $x) (i32.and (local.get $x) (i32.const 7))))".into(),
        3 => format!("(loop (local.set $x (i32.shr_u (local.get $x) (i32.const 1))) (br_if 0 {test}))"),
        4 => "(throw $thrown (local.get $x))".into(),
        5 if index > 0 => format!("(call $f{callee} (local.get $x) (local.get $r)) (local.set $r) (local.set $x)"),
        6 if index > 0 => format!("{leave} (return_call $f{callee} (local.get $x) (ref.null func))"),
        7 if index > 1 => {
            "(call_indirect (type $t) (local.get $x) (local.get $r) (i32.and (local.get $x) (i32.const 1))) drop (local.set $x)".into()
        }
        5..10 => format!("{leave} (return (local.get $x) (ref.null func))"),
        _ => {
            let rest = "(i32.store (i32.const 8) (i32.add (i32.load (i32.const 8)) (local.get $x)))".repeat(20);
            format!("(if {test} (then {rest} {}))", statement(random, index, leave, false))
        }
    }
}
