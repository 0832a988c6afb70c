//! Sweeps, `opt`, `diff` and the explorer compare all that a program does with what the unoptimised one does.

use inlab_lab::explain::{Diff, Explainer};
use inlab_runtime::Run;

use crate::{Bench, STEPS};

/// It breaks the shadow-stack convention: it changes a `B` in its frame to `A` through a guessed address, and prints
/// that. Under `opt.assume=stack` only the frame's own pointer can reach it, so it prints `B`.
const GUESSES_AN_ADDRESS: &str = r#"(module
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1) (global $__stack_pointer (mut i32) (i32.const 4096))
  (data (i32.const 512) "\bc\02\00\00\02\00\00\00")
  (func $f (local $p i32)
    (global.set $__stack_pointer (local.tee $p (i32.sub (global.get $__stack_pointer) (i32.const 16))))
    (i32.store (local.get $p) (i32.const 0x0a42))
    (i32.store (i32.const 4080) (i32.const 0x0a41))
    (i32.store (i32.const 700) (i32.load (local.get $p)))
    (global.set $__stack_pointer (i32.add (local.get $p) (i32.const 16))))
  (func (export "_start") (call $f)
    (drop (call $write (i32.const 2) (i32.const 512) (i32.const 1) (i32.const 600)))))"#;

/// A module whose `_start` has this body. `$say` writes the first bytes of its text to a stream.
fn module(body: &str) -> String {
    format!(
        r#"(module
          (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
          (memory 1) (data (i32.const 0) "\10") (data (i32.const 16) "out of cheese")
          (func $say (param $stream i32) (param $bytes i32)
            (i32.store (i32.const 4) (local.get $bytes))
            (drop (call $write (local.get $stream) (i32.const 0) (i32.const 1) (i32.const 8)))
            (i64.store (i32.const 4) (i64.const 0)))
          (func (export "_start") {body}))"#
    )
}

#[test]
fn each_thing_that_a_module_can_do_differently_is_seen() {
    let check = |old: &str, new: &str, setting: &str| {
        let run = Run::of("m.wat", module(old)).unwrap().with([setting]).unwrap();
        inlab_lab::check_module(&run, module(new).as_bytes()).map_err(|error| error.to_string())
    };
    let store = "(i32.store8 (i32.const 65535) (i32.const 1))";
    for (old, new, difference) in [
        ("", "(call $exit (i32.const 3))", "the exit status is 3"),
        ("", "(call $say (i32.const 1) (i32.const 3))", "the output differs"),
        ("", "(call $say (i32.const 2) (i32.const 3))", "standard error differs"),
        ("", store, "the final memory differs"),
        ("", "(drop (memory.grow (i32.const 1)))", "the final memory differs"),
        ("unreachable", &format!("{store} unreachable"), "the final memory differs"),
        ("", "unreachable", "it failed where the unoptimised program does not"),
        ("unreachable", "", "the unoptimised program failed"),
        ("unreachable", "(drop (i32.load (i32.const -1)))", "out of bounds"),
    ] {
        assert_eq!(check(new, new, "opt.assume=nothing"), Ok(None), "{new}");
        let found = check(old, new, "opt.assume=nothing");
        assert!(found.as_ref().is_err_and(|error| error.contains(difference)), "{new}: {found:?}");
    }
    assert_eq!(check("", store, "opt.assume=stack"), Ok(None));
    assert!(check("(loop (br 0))", "", "limit.fuel=1000").unwrap().unwrap().contains("limit.fuel"));
}

#[test]
fn a_point_whose_standard_error_differs_is_wrong_on_every_target() {
    let bench = Bench::new();
    bench.write("m.wat", GUESSES_AN_ADDRESS);
    let sweep = "sweep m.wat --vary opt.assume=nothing,stack --target wasm,x86-64,s390x";
    bench.expect(
        sweep,
        1,
        r#"standard error differs from the unoptimised program's; standard error ends with "B""#,
    );
    assert_eq!(bench.column("results/m/results.csv", "status"), ["ok", "wrong"].repeat(3));
}

#[test]
fn diff_and_the_explorer_make_the_same_check() {
    let bench = Bench::new();
    bench.write("m.wat", GUESSES_AN_ADDRESS);
    for (assumed, is_right) in [("nothing", true), ("stack", false)] {
        let said = bench.succeed(&format!("diff m.wat --a opt.enabled=false --b opt.assume={assumed}"));
        assert_eq!(said.contains("The two runs differ"), !is_right, "{said}");
        bench.succeed(&format!("explore m.wat -o m.html --set opt.assume={assumed}"));
        assert_eq!(bench.read("m.html").contains("The result is wrong"), !is_right);
    }

    let storing = |byte| {
        let run = Run::of("m.wat", module(&format!("(i32.store8 (i32.const 99) (i32.const {byte}))")));
        Explainer::run_unmeasured(&run.unwrap()).unwrap()
    };
    let is_same = |a, b| Diff::new([&storing(a), &storing(b)], None).unwrap().same_result;
    assert!(is_same(1, 1) && !is_same(1, 2));
}

#[test]
fn the_bits_of_a_nan_make_no_point_wrong() {
    let bench = Bench::new();
    let body = "(i64.reinterpret_f64 (f64.div (local.get 0) (local.get 0)))";
    bench.write("m.wat", format!(r#"(module (func (export "bits") (param f64) (result i64) {body}))"#));
    bench.succeed("sweep m.wat --invoke bits --vary fuel.model=off,wasmtime --target wasm,x86-64,s390x -- 0");
    bench.succeed("time m.wat --invoke bits --repeat 1 -- 0");
}

#[test]
fn a_point_records_its_final_memory_on_every_target_unless_it_may_differ() {
    let bench = Bench::new();
    bench.write("m.wat", module("(i32.store8 (i32.const 99) (i32.const {n}))"));
    let experiment = "version = 1\ntargets = ['wasm', 'x86-64', 's390x']\nvary = { arg.n = '1,2' }\n\
                      workload = [{ file = 'm.wat', template = true }]";
    bench.write("e.toml", experiment);
    let memories = |setting: &str| {
        bench.succeed(&format!("sweep e.toml --set {setting} --shard 1/1 --out shard"));
        let shard: serde_json::Value = serde_json::from_str(&bench.read("shard/shard.json")).unwrap();
        let points = shard["measurements"].as_array().unwrap().iter();
        points.filter_map(|point| Some(point["memory_hash"].as_str()?.to_owned())).collect::<Vec<_>>()
    };
    let hashes = memories("opt.assume=nothing");
    assert!(hashes[0] != hashes[1] && hashes[..6] == [&hashes[..2]; 3].concat(), "{hashes:?}");
    // The rest are the points that measure the noise of the layout.
    assert!(hashes[6..].iter().all(|hash| hashes[..2].contains(hash)), "{hashes:?}");
    for setting in ["opt.assume=stack", "clock=real", "fuel.model=off"] {
        assert!(memories(setting).is_empty(), "{setting}");
    }
}

#[test]
fn a_failed_point_shows_the_end_of_its_standard_error() {
    let bench = Bench::new();
    let chatter = "(call $say (i32.const 2) (i32.const 3))".repeat(500);
    bench.write("m.wat", module(&format!("{chatter} (call $say (i32.const 2) (i32.const 13)) unreachable")));
    let said = bench.expect("sweep m.wat", 1, "outout of cheese\"");
    assert!(said.matches("outout").count() < 60, "{said}");
    assert!(bench.read("results/m/report.html").contains("out of cheese"));
}

#[test]
fn reports_and_figures_say_when_the_stack_convention_is_assumed() {
    let bench = Bench::new();
    for (assumed, is_said) in [("stack", true), ("nothing", false)] {
        let program = format!("{STEPS} --set opt.assume={assumed} -- 30");
        bench.succeed(&format!("sweep --vary inline.max_size=0,50 --out swept {program}"));
        bench.succeed(&format!("search --evaluations 2 --out found {program}"));
        bench.succeed("plot swept -o again.svg");
        for report in ["swept/report.html", "found/report.html"] {
            assert_eq!(bench.read(report).contains("opt.assume=stack is set"), is_said, "{report}");
        }
        for figure in
            ["swept/inline.max_size-cost.svg", "swept/frontier.svg", "found/policies.svg", "again.svg"]
        {
            assert_eq!(bench.read(figure).contains("opt.assume = stack"), is_said, "{figure}");
        }
    }
}

#[test]
fn a_figure_says_what_its_own_points_assume() {
    let bench = Bench::new();
    let experiment = r#"
        version = 1
        set = { opt.assume = "stack" }
        workload = [{ file = "steps.wat", invoke = "run", args = 30 }]
        config = [{ name = "bold" }, { name = "safe", set = { opt.assume = "nothing" } }]
        plot = [{}]"#;
    bench.write("e.toml", experiment);
    bench.succeed("sweep e.toml --out out");
    let said = ["bold", "safe", "bold,safe"].map(|configs| {
        bench.succeed(&format!("plot out --where config={configs} -o plot.svg"));
        ["opt.assume = stack", "at some points"].map(|words| bench.read("plot.svg").contains(words))
    });
    assert_eq!(said, [[true, false], [false, false], [true, true]]);
}

#[test]
fn opt_writes_no_module_that_differs_on_the_training_input() {
    let bench = Bench::new();
    bench.write("m.wat", GUESSES_AN_ADDRESS);
    bench.expect("opt m.wat -o out.wasm --set opt.assume=stack", 2, "standard error differs");
    assert!(!bench.path("out.wasm").exists());
    assert!(!bench.succeed("opt m.wat -o out.wasm").contains("not checked"));
    bench.expect("run out.wasm --quiet", 0, "A");
    bench.expect("opt m.wat -o out.wasm --static", 0, "not checked: there was no training run");
    // The measured input would run for minutes, so it is the training input that is used.
    bench.succeed(&format!("opt {STEPS} -o out.wasm --train-args 30 -- 2000000000"));
}

#[test]
fn opt_says_when_it_drops_dwarf() {
    let bench = Bench::new();
    for (section, is_said) in [(".debug_info", true), ("licence", false)] {
        bench.write("m.wat", format!(r#"(module (@custom "{section}" "x") (func (export "_start")))"#));
        assert_eq!(bench.succeed("opt m.wat -o out.wasm").contains("DWARF"), is_said);
    }
}
