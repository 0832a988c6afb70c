//! The emulator gives the same results and the same counts whether it interprets a trace or has translated it.

use inlab_emit::native::abi::STACK_TOP;
use inlab_runtime::machine::{self, Meter};
use inlab_runtime::{Run, capture};

use crate::{NoImports, params, programs, read};

const NEVER: &str = "wasmtime.warmup=4000000000";
const AT_ONCE: &str = "wasmtime.warmup=0";
/// Here running passes between the interpreter and translated code all the time.
const SOON: &str = "wasmtime.warmup=1";

type Outcome = (Result<Vec<u64>, String>, Meter);

/// How `main` ends for each argument in turn, and what has been counted by then.
fn outcomes(text: &str, target: &str, settings: &str, arguments: &[u64]) -> Vec<Outcome> {
    let module = read(text).module;
    let main = module.exports.iter().find(|(name, _)| name == "main").unwrap().1;
    let all = machine::with_stack(|| {
        let mut process = machine::start(&target.parse().unwrap(), &module, &params(settings), NoImports)?;
        let call = |&argument: &u64| {
            let (end, mut meter) = (process.call(main, &[argument]), Meter::default());
            process.with(&mut |_, machine| meter = machine.meter());
            (end.map_err(|stop| stop.to_string()), meter)
        };
        anyhow::Ok(arguments.iter().map(call).collect())
    });
    all.unwrap()
}

/// Compares translated code with the interpreter, and gives how each call ended.
fn agreed(text: &str, target: &str, settings: &str, arguments: &[u64]) -> Vec<Result<Vec<u64>, String>> {
    let [interpreted, translated] =
        [NEVER, AT_ONCE].map(|warmup| outcomes(text, target, &format!("{settings} {warmup}"), arguments));
    assert_eq!(interpreted, translated, "{target}");
    interpreted.into_iter().map(|(end, _)| end).collect()
}

#[test]
fn every_operator_is_the_same() {
    let text = programs::operators();
    for target in ["x86-64", "z15"] {
        assert!(agreed(&text, target, "", &[2])[0].is_ok());
    }
}

#[test]
fn calls_are_the_same_on_each_kind_of_cpu() {
    for target in ["zen5", "skylake", "z10", "z14"] {
        assert!(agreed(include_str!("calls.wat"), target, "", &[300])[0].is_ok());
    }
}

#[test]
fn a_fault_and_the_limit_come_at_the_same_point() {
    let text = r#"(module (memory 1) (func (export "main") (param $step i32) (result i64) (local $at i32)
        (loop (i64.store offset=8 (local.get $at) (i64.add (i64.load (local.get $at)) (i64.const 1)))
          (br_if 0 (local.tee $at (i32.add (local.get $at) (local.get $step))))
          (br 0))
        (unreachable)))"#;
    for target in ["x86-64", "z14"] {
        let ends = agreed(text, target, "limit.fuel=1000000", &[3, 64, 0]);
        let [first, second, last] = [0, 1, 2].map(|call| ends[call].clone().unwrap_err());
        assert!(
            first.contains("out of bounds") && first == second && last.contains("limit.fuel"),
            "{ends:?}"
        );
    }
}

#[test]
fn the_stack_deepens_under_running_code() {
    let text = r#"(module (func (export "main") (param i32) (result i32)
        (if (i32.eqz (local.get 0)) (then (return (i32.const 0))))
        (i32.xor (call 0 (i32.sub (local.get 0) (i32.const 1))) (local.get 0))))"#;
    let ends = agreed(text, "x86-64", "", &[1000, 1_000_000, STACK_TOP]);
    assert_eq!(ends, [Ok(vec![1000]), Ok(vec![1_000_000]), Err("call stack exhausted".into())]);
}

#[test]
fn whole_programs_have_the_same_metrics() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../experiments/workloads");
    // Small caches and a small window reach the rare rules often.
    let small = ["cpu.icache_kib=2", "cpu.dcache_kib=2", "cpu.l2_kib=16", "cpu.window=16"];
    let cases: [(&str, &str, &[&str]); 3] =
        [("json.wasm", "zen5", &[]), ("raytrace.wasm", "z14", &[]), ("words.wasm", "zen3", &small)];
    for (name, target, settings) in cases {
        let run = Run::of(name, std::fs::read(format!("{folder}/{name}")).unwrap()).unwrap();
        let run = Run { args: vec!["1".into()], ..run }.on(target).unwrap().with(settings).unwrap();
        let [interpreted, translated] = [NEVER, SOON].map(|warmup| {
            let end = capture(&run.clone().with(["compiler=native", "opt.enabled=false", warmup]).unwrap())
                .unwrap();
            (end.stdout, end.outcome.metrics)
        });
        assert!(interpreted.1.instructions > Some(1_000_000), "{name}");
        assert_eq!(interpreted, translated, "{name} on {target}");
    }
}
