//! A run gives the same output and the same metrics whether its code is interpreted, compiled, or first the one and
//! then the other. wasmtime, which `wasmtime.warmup=0` leaves everything to, is the oracle.

use inlab_runtime::{Run, Status, capture};

use crate::generated::number_from;
use crate::{generator, programs, read};

/// From changing over within the first loops to doing so only in the hottest code.
const WARMUPS: [u32; 3] = [1, 50, 2000];

/// Gives the status, which is the same in every way too.
fn assert_alike(run: Run, name: &str) -> Status {
    let result = |warmup| {
        // Machine code from an earlier run would cut the interpreting short.
        let settings = [format!("wasmtime.warmup={warmup}"), format!("wasmtime.cache={}", warmup == 0)];
        let run = capture(&run.clone().with(["compiler=native"]).unwrap().with(settings).unwrap()).unwrap();
        (run.stdout_text(), run.outcome.status, run.outcome.message, run.outcome.metrics)
    };
    let compiled = result(0);
    for warmup in WARMUPS {
        assert_eq!(result(warmup), compiled, "{name} with wasmtime.warmup={warmup}");
    }
    compiled.1
}

#[test]
fn hazards_of_inlining_under_every_fuel_model() {
    for (index, file) in programs("cases").iter().enumerate().step_by(6) {
        let model = ["fuel.model=weighted", "fuel.model=wasmtime", "fuel.model=off"][index % 3];
        let run = read(file, "wasm").with([model, "stress.deopt=random"]).unwrap();
        assert_eq!(assert_alike(run, &file.display().to_string()), Status::Ok);
    }
}

#[test]
fn generated_programs() {
    let first = number_from("INLAB_FIRST_SEED", 1);
    for seed in first..first + number_from("INLAB_SEEDS", 1) {
        let run = Run::of("generated.rb", generator::program(seed)).unwrap();
        assert_alike(run.with(generator::configuration(seed).1).unwrap(), &format!("seed {seed}"));
    }
}

#[test]
fn the_engine_chooses_the_bits_of_a_nan() {
    let source =
        "zero = 0.0\n[zero / zero, Float::NAN + 1, Float::INFINITY * zero].each { p it.equal?(Float::NAN) }";
    for model in ["fuel.model=weighted", "fuel.model=off"] {
        assert_eq!(
            assert_alike(Run::of("nan.rb", source).unwrap().with([model]).unwrap(), model),
            Status::Ok
        );
    }
}

#[test]
fn fuel_runs_out_at_the_same_place() {
    let source = "$stdout.sync = true\nlist = []\nloop { 3.times { |n| list += [n]; n += 1 while n < 50; print '.' } }";
    for limit in (1..12).map(|step| format!("limit.fuel={}", 7919 * step * step)) {
        let run = Run::of("endless.rb", source).unwrap().with([&limit, "fuel.model=wasmtime"]).unwrap();
        assert_eq!(assert_alike(run, &limit), Status::Limit);
    }
}

#[test]
fn the_deepest_recursion_fits_the_stack() {
    let source = "def down(n) = ($depth = n; [1].each { down(n + 1) })\nbegin; down(0); rescue SystemStackError; p $depth; end";
    assert_eq!(assert_alike(Run::of("deep.rb", source).unwrap(), "recursion"), Status::Ok);
}
