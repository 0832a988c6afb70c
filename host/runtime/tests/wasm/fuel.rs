//! What operators cost, and that the compiler expects what the engine charges.

use inlab_emit::wasm::fuel::Class;
use inlab_runtime::aot::Program;
use inlab_runtime::trace::Detail;
use inlab_runtime::{Run, capture};

use crate::modules::{job, workload};

fn fuel(run: &Run, settings: &[&str]) -> u64 {
    capture(&run.clone().with(settings).unwrap()).unwrap().outcome.metrics.fuel.unwrap()
}

#[test]
fn guarding_an_indirect_call_lowers_the_cost() {
    let run = job("guard.wat", include_str!("guard.wat"));
    let run = Run { invoke: Some("run".into()), args: vec!["300000".into()], ..run };
    let guarded = fuel(&run, &[]);
    for unguarded in ["inline.policy=none", "inline.max_targets=0", "opt.enabled=false"] {
        assert!(guarded * 10 < fuel(&run, &[unguarded]) * 9, "{unguarded}");
    }
}

#[test]
fn a_target_is_guarded_from_the_share_at_which_that_pays() {
    for (targets, pays) in [(7, true), (12, false)] {
        let entries = " $same".repeat(targets);
        let text = format!(
            r#"(module (table funcref (elem {entries})) (func $same)
                 (func (export "main") (local $n i32)
                   (loop (call_indirect (i32.rem_u (local.get $n) (i32.const {targets})))
                     (br_if 0 (i32.ne (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 7000))))))"#
        );
        let run = job("m.wat", &text).with(["inline.max_targets=1"]).unwrap();
        let [never, always] = ["inline.max_targets=0", "inline.min_share=0"].map(|set| fuel(&run, &[set]));
        assert_eq!((always < never, fuel(&run, &[])), (pays, always.min(never)), "{targets} targets");
    }
}

#[test]
fn the_manual_lists_every_weight() {
    use Class::*;
    for class in [Free, Simple, Store, Branch, Call, IndirectCall, Slow, Routine, Throw] {
        let row = format!("| `{class:?}` | {} |", class.weight());
        assert!(include_str!("../../../../docs/costs.md").contains(&row), "docs/costs.md lacks {row}");
    }
}

#[test]
fn the_front_end_and_the_emitter_expect_what_the_engine_charges() {
    let text = r#"(module (memory 1) (global $g (mut i32) (i32.const 7))
        (func (export "main") (local $x i32)
          (local.set $x (i32.div_u (i32.load (i32.const 0)) (global.get $g)))
          (global.set $g (i32.mul (local.get $x) (i32.add (local.get $x) (memory.grow (i32.const 0)))))
          (f64.store (local.get $x) (f64.sqrt (f64.convert_i32_u (local.get $x))))))"#;
    // Entering the function costs one.
    let charged = fuel(&job("m.wat", text), &["opt.enabled=false"]) as u32 - 1;
    let lifted = inlab_frontend::wasm::read(wat::parse_str(text).unwrap()).unwrap();
    let function = &lifted.module.bodies().next().unwrap();
    assert_eq!(lifted.originals[function.id].fuel.iter().sum::<u32>(), charged);
    assert_eq!(inlab_emit::wasm::body(function, &()).fuel().unwrap(), charged as f32);
}

#[test]
fn every_model_measures_the_same_code() {
    let run = Run { args: vec!["small".into()], ..crate::read(workload("lz.wasm")) };
    let program = Program::new(&run.source).unwrap();
    let [weighted, others @ ..] = ["weighted", "wasmtime", "off"].map(|model| {
        let run = run.clone().with(["compiler=native", &format!("fuel.model={model}")]).unwrap();
        let (profile, _) = program.profile(&run).unwrap();
        program.compile(Some(&profile), &run, Detail::Nothing).unwrap().wasm
    });
    assert!(others.iter().all(|wasm| *wasm == weighted));
}

#[test]
fn a_run_that_traps_has_the_fuel_that_it_used() {
    let ending_with = |last: &str| {
        let text = format!(
            r#"(memory 1) (func (export "main") (result i32) (local $n i32)
                 (loop (br_if 0 (i32.ne (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 70000))))
                 {last})"#
        );
        fuel(&job("m.wat", &text), &["opt.enabled=false"])
    };
    let whole = ending_with("(local.get $n)");
    for trap in ["(i32.div_u (local.get $n) (i32.const 0))", "(i32.load (local.get $n))", "unreachable"] {
        assert!(whole > 70_000 && ending_with(trap).abs_diff(whole) < 200, "{trap}");
    }
}

/// A module whose `main` calls a function of 2,000 additions of zero `calls` times. The call is in the code either way.
fn with_library(calls: u32) -> Run {
    let additions = "i32.const 0 i32.add ".repeat(2000);
    let text = format!(
        r#"(module (func $library (param i32) (result i32) local.get 0 {additions} local.get 0 i32.div_u)
             (func (export "main") (param $n i32) (result i32) (local $sum i32)
               (loop $again (if (local.get $n) (then
                 (local.set $sum (i32.add (local.get $sum) (call $library (local.get $n))))
                 (local.set $n (i32.sub (local.get $n) (i32.const 1)))
                 (br $again))))
               local.get $sum))"#
    );
    Run { invoke: Some("main".into()), args: vec![calls.to_string()], ..job("m.wat", &text) }
}

#[test]
fn a_function_is_optimised_only_if_it_ran_enough() {
    let measure = |calls: u32, target: &str, threshold: &str| {
        let run = with_library(calls).on(target).unwrap().with(["inline.policy=none", threshold]).unwrap();
        let captured = capture(&run).unwrap();
        assert_eq!(captured.stdout, format!("{calls}\n").as_bytes());
        captured.outcome.metrics
    };
    let [never, little, asked, often] = [(0, 2), (10, 2), (10, 0), (10_000, 2)].map(|(calls, threshold)| {
        let threshold = format!("opt.threshold={threshold}");
        measure(calls, "x86-64", &threshold);
        measure(calls, "wasm", &threshold)
    });
    assert!(little.fuel > Some(10 * 2000) && asked.fuel < Some(2000) && often.fuel < Some(10_000 * 100));
    if let [Some(never), Some(little), Some(asked)] = [never, little, asked].map(|each| each.compile_fuel) {
        assert!(never <= little && little * 2 < asked, "{never}, {little} and {asked}");
    }
}
