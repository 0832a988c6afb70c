//! A run gives the same figures whatever earlier runs have left for it, and does use what they left.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use inlab_emit::wasm::Parts;
use inlab_runtime::policy::{Decisions, Function, Policy, Verdict};
use inlab_runtime::trace::{Detail, Trace};
use inlab_runtime::{Run, capture, capture_traced};

use crate::generated::generate;
use crate::seeds;

/// Layers of functions of many sizes, which call the layers below directly, through a table and in their tails.
fn program(salt: u32) -> Run {
    let (mut random, mut text) = (fastrand::Rng::with_seed(1), String::new());
    for n in 0..18 {
        let mut body = format!("(local.get 0) (i32.const {salt}) (i32.add)");
        body += &"(i32.const 5) (i32.mul) (local.get 0) (i32.xor)".repeat(random.usize(..12));
        for _ in 0..if n < 4 { 0 } else { 2 } {
            let (callee, mask) = (random.u32(..n), (1 << random.u32(..4)) - 1);
            let call = match random.u32(..4) {
                0 => "(call_indirect (type $t) (i32.and (local.get 0) (i32.const 1)))".into(),
                1 => format!("(return_call $f{callee})"),
                _ => format!("(call $f{callee})"),
            };
            write!(body, "(if (type $t) (i32.eqz (i32.and (local.get 0) (i32.const {mask}))) (then {call}))")
                .unwrap();
        }
        let sum = "(global.set $sum (i32.add (global.get $sum) (i32.load8_u (i32.and (local.get 0) (i32.const 3)))))";
        write!(text, "(func $f{n} (type $t) {sum} {body})").unwrap();
    }
    let calls: String = (12..18).map(|n| format!("(i32.add (call $f{n} (local.get 0)))")).collect();
    let text = format!(
        r#"(module (type $t (func (param i32) (result i32))) (table funcref (elem $f0 $f1))
             (memory 1) (data (i32.const 0) "abcd") (global $sum (mut i32) (i32.const 0)) {text}
             (func (export "run") (result i32) (local i32)
               (loop (global.get $sum) {calls} (global.set $sum)
                 (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 200))))
               (global.get $sum)))"#
    );
    Run { invoke: Some("run".into()), ..Run::of("layers.wat", text).unwrap() }
}

fn without_reuse(run: &Run) -> Run {
    run.clone().with(["wasmtime.cache=false"]).unwrap()
}

fn trace(run: &Run) -> Trace {
    capture_traced(run, Detail::Events).unwrap().1
}

/// All that can be learnt of `run`.
fn everything(run: &Run) -> String {
    format!("{:?}", capture_traced(run, Detail::Events).unwrap())
}

/// `run` with each of its calls decided the other way in turn.
fn flips(run: &Run) -> Vec<Run> {
    let decided = trace(&Run { decisions: Some(Arc::default()), ..run.clone() }).decided;
    let flip = |(site, &inlined): (&_, &bool)| {
        let mut decisions: Decisions = decided.clone();
        decisions.sites.insert(Clone::clone(site), !inlined);
        Run { decisions: Some(decisions.into()), ..run.clone() }
    };
    decided.sites.iter().map(flip).collect()
}

#[test]
fn every_figure_is_the_same_without_reuse_in_any_order_and_on_any_number_of_threads() {
    let settings = [
        "inline.max_size=0",
        "inline.max_size=30",
        "inline.max_size=31",
        "inline.max_size=60",
        "inline.threshold=150",
        "inline.budget=80",
        "inline.policy=llvm",
        "inline.policy=none",
        "inline.rule=size<40",
        "inline.order=tree",
        "inline.order=bottom-up",
        "inline.order=module",
        "inline.trials=true",
        "inline.partial=false",
        "opt.gvn=false",
        "opt.layout=true",
        "inline.module_growth=10",
        "fuel.model=wasmtime",
        "compiler=native",
        "limit.fuel=9000",
    ];
    for (salt, threads) in [(1, 1), (2, 3)] {
        let mut runs: Vec<_> =
            settings.iter().map(|setting| program(salt).with([setting]).unwrap()).collect();
        runs.extend(flips(&without_reuse(&program(salt))).into_iter().step_by(5).take(8));
        runs.iter_mut().for_each(|run| run.params.wasmtime_cache = true);
        let expected: Vec<_> = runs.iter().map(|run| everything(&without_reuse(run))).collect();
        let check_all = |seed: u64| {
            let mut order: Vec<_> = (0..runs.len()).chain(0..runs.len()).collect();
            fastrand::Rng::with_seed(seed).shuffle(&mut order);
            for at in order {
                assert!(everything(&runs[at]) == expected[at], "run {at} of the order {seed}");
            }
        };
        std::thread::scope(|scope| (0..threads).for_each(|seed| drop(scope.spawn(move || check_all(seed)))));
    }
}

#[test]
fn a_flip_leaves_most_functions_as_they_were() {
    let runs = flips(&program(3).with(["inline.max_size=30"]).unwrap());
    let [first, second] = [&runs[0], &runs[1]].map(trace);
    let code =
        |trace: &Trace| -> Vec<_> { trace.compilations.iter().map(|each| each.steps[0].1.clone()).collect() };
    let is_kept = |new: &&Arc<_>| code(&first).iter().any(|old| Arc::ptr_eq(old, new));
    let (kept, all) = (code(&second).iter().filter(is_kept).count(), second.compilations.len());
    assert!(2 * kept > all && kept < all, "{kept} of {all}");
}

#[test]
fn a_function_as_the_policy_hears_the_same_questions_with_reuse() {
    let questions = |seed: u64, may_reuse: bool| {
        let heard = Arc::new(Mutex::new((fastrand::Rng::with_seed(seed), Vec::new())));
        let (mut run, own) = (program(4), heard.clone());
        run.params.wasmtime_cache = may_reuse;
        run.policy = Policy::Function(Function::new(move |asked| {
            let (random, heard) = &mut *own.lock().unwrap();
            heard.push(format!("{asked:?}"));
            Ok(Verdict::Inline(random.u32(..8) == 0))
        }));
        (everything(&run), std::mem::take(&mut heard.lock().unwrap().1))
    };
    for seed in [0, 1, 2, 3, 4, 0, 3] {
        let (with, without) = (questions(seed, true), questions(seed, false));
        assert!(with == without && with.1.len() > 10, "seed {seed}");
    }
}

/// Checks the third version of `wasm`, which is the first to be compiled in parts, against the whole.
fn check_in_parts(wasm: &[u8], export: &str, args: &[String], setting: &str) {
    let run = |version: u8| {
        // A custom section with an empty name and one byte.
        let run = Run::of("m.wasm", [wasm, &[0, 2, 0, version]].concat()).unwrap();
        let run = Run { invoke: Some(export.into()), args: args.into(), ..run };
        run.with(["opt.enabled=false", "compiler=native", setting]).unwrap()
    };
    let [_, _, split] = [0, 1, 2].map(|version| format!("{:?}", capture(&run(version)).unwrap()));
    assert_eq!(split, format!("{:?}", capture(&without_reuse(&run(2))).unwrap()));
}

#[test]
fn a_module_in_parts_does_the_same_for_the_same_fuel() {
    let mut checked = 0;
    for seed in seeds(40) {
        let wasm = wat::parse_str(generate(seed, seed % 2 == 0)).unwrap();
        let module = inlab_runtime::aot::Program::from_wasm(&wasm).unwrap().module;
        let exports = module
            .exports
            .iter()
            .map(|(name, id)| (name, &module.signatures[module.functions[*id].signature]));
        let mut callable =
            exports.filter(|(_, ty)| ty.params.iter().chain(&ty.results).all(crate::generated::is_number));
        if let (Some((export, ty)), Some(_)) = (callable.next(), Parts::of(&wasm)) {
            let model = ["fuel.model=weighted", "fuel.model=wasmtime"][checked % 2];
            check_in_parts(&wasm, export, &vec!["3".into(); ty.params.len()], model);
            checked += 1;
        }
    }
    assert!(checked >= 5, "only {checked} could be taken apart");
}

#[test]
fn so_does_one_that_throws_traps_or_meets_a_limit_in_another_part() {
    for (body, setting) in [
        ("(throw $oops (local.get 0))", "fuel.model=weighted"),
        ("(throw $oops (local.get 0))", "fuel.model=wasmtime"),
        ("(i32.load (i32.const -4))", "fuel.model=weighted"),
        ("(memory.grow (i32.const 3))", "limit.memory=200000"),
        ("(return_call $outer (local.get 0))", "limit.fuel=1000"),
        ("(i32.add (call $inner (call $same (local.get 0))) (local.get 0))", "fuel.model=weighted"),
    ] {
        let text = format!(
            r#"(module (memory 1) (tag $oops (param i32))
                 (func $same (param i32) (result i32) (local.get 0))
                 (func $inner (param i32) (result i32) {body})
                 (func $outer (export "run") (param i32) (result i32)
                   (block (result i32) (try_table (result i32) (catch $oops 0) (call $inner (local.get 0))))))"#
        );
        let wasm = wat::parse_str(text).unwrap();
        assert!(Parts::of(&wasm).is_some_and(|parts| parts.groups.len() == 3));
        check_in_parts(&wasm, "run", &["7".into()], setting);
    }
}
