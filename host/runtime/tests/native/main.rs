//! The x86-64 and s390x back ends, in the emulator, against wasmtime. scripts/check-native runs the same programs
//! on the real CPU and under qemu.

mod decoder;
mod modern;
mod programs;
mod tables;
mod translation;
mod vectors;

use inlab_emit::native::abi::STACK_TOP;
use inlab_emit::native::{Image, Isa, Options};
use inlab_emit::s390x::{Instruction, Level};
use inlab_guest_ir::ir::{Body, FuncId, Permutation};
use inlab_guest_ir::params::Params;
use inlab_guest_ir::ruby::abi::MAX_DEPTH;
use inlab_runtime::Run;
use inlab_runtime::aot::Program;
use inlab_runtime::machine::{self, Host, Machine, Stop};
use inlab_runtime::trace::Detail;

struct NoImports;

impl Host for NoImports {
    fn call(&mut self, _: &mut dyn Machine, import: FuncId, _: &[u64]) -> Result<u64, Stop> {
        panic!("{import} was called");
    }
}

fn setup(settings: &str) -> Run {
    Run::default().with(["compiler=native"].into_iter().chain(settings.split_whitespace())).unwrap()
}

fn params(settings: &str) -> Params {
    setup(settings).params
}

fn read(text: &str) -> Program {
    Program::from_wasm(text.as_bytes()).unwrap()
}

/// What `main` gives when the program's IR goes straight to the target's back end.
fn results(program: &Program, target: &str, settings: &str, argument: u64) -> Vec<u64> {
    let main = program.module.exports.iter().find(|(name, _)| name == "main").unwrap().1;
    let start = || machine::start(&target.parse().unwrap(), &program.module, &params(settings), NoImports);
    machine::with_stack(|| start()?.call(main, &[argument]))
        .unwrap_or_else(|stop| panic!("{target} {settings}: {stop}"))
}

fn assert_same_as_wasm(text: &str, argument: u64, targets: &[&str]) {
    let program = read(text);
    let expected = results(&program, "wasm", "", argument);
    for target in targets {
        let found = results(&program, target, "", argument);
        let differing: Vec<usize> =
            (0..expected.len()).filter(|&case| found[case] != expected[case]).collect();
        assert!(differing.is_empty(), "{target} differs in the results {differing:?}");
    }
}

#[test]
fn operators_agree_with_wasmtime() {
    assert_same_as_wasm(&programs::operators(), 1, &["x86-64", "z9", "zec12", "z15"]);
}

#[test]
fn calls_and_bulk_memory_agree_with_wasmtime() {
    assert_same_as_wasm(include_str!("calls.wat"), 1000, &["x86-64", "z9", "z14"]);
}

#[test]
fn tail_calls_take_no_stack() {
    let text = r#"(module (table funcref (elem 0)) (func (export "main") (param i32) (result i32)
        (if (i32.eqz (local.get 0)) (then (return (i32.const 7))))
        (return_call_indirect (param i32) (result i32) (i32.sub (local.get 0) (i32.const 1)) (i32.const 0))))"#;
    assert_eq!(results(&read(text), "x86-64", "", STACK_TOP / 8), [7]);
}

#[test]
fn the_stack_holds_rubys_deepest_recursion_with_large_frames() {
    let live = 0..200;
    let loads: String = live.clone().map(|n| format!("(i64.load offset={n} (i32.const 0))")).collect();
    let text = format!(
        r#"(module (memory 1) (data (i32.const 0) "\01") (func (export "main") (param i32) (result i64)
           (if (i32.eqz (local.get 0)) (then (return (i64.const 0))))
           {loads} (call 0 (i32.sub (local.get 0) (i32.const 1))) {}))"#,
        "i64.add ".repeat(live.len())
    );
    assert_eq!(results(&read(&text), "x86-64", "", MAX_DEPTH.into()), [u64::from(MAX_DEPTH)]);
}

#[test]
fn jumps_reach_across_long_code() {
    let stores =
        "(i64.store (local.get 0) (i64.mul (i64.load (local.get 0)) (i64.const 0x123456789)))".repeat(2500);
    let text = format!(
        r#"(module (memory 1) (data (i32.const 0) "\01\02\03") (func (export "main") (param i32) (result i64)
           (loop {stores} (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))) (i64.load (i32.const 0))))"#
    );
    assert_same_as_wasm(&text, 2, &["x86-64", "z14"]);
}

#[test]
fn each_z_level_uses_only_what_it_has() {
    let program = read(&programs::permutations());
    for level in [Level::Z9, Level::Z10, Level::Z196, Level::ZEc12, Level::Z13, Level::Z14] {
        let image = Image::new(&program.module, Options::new(Isa::S390x(level), &params(""))).unwrap();
        let mut newest = Level::Z9;
        for mut code in image.functions().iter().map(|placed| placed.code.as_slice()) {
            while let Some(instruction) = Instruction::decode(code) {
                newest = newest.max(instruction.opcode.description().level);
                code = &code[instruction.opcode.length()..];
            }
            assert!(code.is_empty());
        }
        assert_eq!(newest, level);
    }
}

#[test]
fn the_reference_gives_omrs_example() {
    let variant = |big_endian| Permutation { bits: 64, big_endian };
    assert_eq!(variant(false).apply(0x8000_0000_0000_0012, &[4, 0, 63, 5, 1]), 0x15);
    assert_eq!(variant(true).apply(0x8000_0000_0000_0012, &[62, 58, 0, 63, 59]), 0x15);
}

#[test]
fn every_bitpermute_lowering_equals_a_plain_loop() {
    const UNROLLED: &str = "bitpermute.unroll_limit=64";
    const LOOP: &str = "bitpermute.unroll_limit=0 bitpermute.vector=off";
    const VECTOR: &str = "bitpermute.unroll_limit=0";
    let lowerings: [(&str, &str, &[&str]); 9] = [
        ("wasm", "portable", &[UNROLLED, LOOP]),
        ("zen5", "tuned", &[UNROLLED, LOOP, VECTOR]),
        ("zen5", "omr", &[UNROLLED, LOOP]),
        ("zen5", "omr-wide", &[UNROLLED, LOOP]),
        ("z14", "tuned", &[UNROLLED, LOOP, VECTOR]),
        ("z14", "omr", &[UNROLLED, VECTOR]),
        ("z10", "omr", &[UNROLLED]),
        ("z9", "omr", &[UNROLLED, LOOP]),
        ("z9", "tuned", &[LOOP]),
    ];
    let program = read(&programs::permutations());
    let checks: u64 = Permutation::ALL.iter().map(|(_, variant)| 2 * (u64::from(variant.bits) + 3)).sum();
    for (target, sequences, forms) in lowerings {
        for form in forms {
            let settings = format!("bitpermute.sequences={sequences} {form}");
            assert_eq!(results(&program, target, &settings, 2), [2 * checks, 0], "{target} {settings}");
        }
    }
}

/// A length that only inlining makes constant, and an import that is also called through a table.
const CIPHER: &str = r#"(module
    (import "inlab" "bitpermute64" (func $permute (param i64 i32 i32) (result i64)))
    (import "env" "other" (func $other))
    (memory 1) (data (i32.const 0) "\04\00\3f\05\01") (table funcref (elem $permute $other))
    (func $some (param i64 i32) (result i64) (return_call $permute (local.get 0) (i32.const 0) (local.get 1)))
    (func (export "main") (param i32) (result i64 i64)
      (call $some (i64.const 0x8000000000000012) (i32.const 5))
      (call_indirect (param i64 i32 i32) (result i64) (i64.const 0x12) (i32.const 0) (i32.const 5) (local.get 0))))"#;

#[test]
fn no_bitpermute_import_is_left() {
    let program = read(CIPHER);
    assert_eq!(results(&program, "wasm", "", 0), [0x15, 0x11]);
    for settings in ["", "opt.enabled=false"] {
        let compiled = program.compile(None, &setup(settings), Detail::Nothing).unwrap();
        let output = inlab_frontend::wasm::read(compiled.wasm.clone()).unwrap().module;
        let imports = output.functions.values().filter_map(|function| match &function.body {
            Body::Import { name, .. } => Some(name.as_str()),
            _ => None,
        });
        assert_eq!(imports.collect::<Vec<_>>(), ["other"]);
    }
}

#[test]
fn inlining_unlocks_the_vector_lowering() {
    let listing = |settings| {
        let run = setup(settings).on("z14").unwrap();
        read(CIPHER).listing(&run, false, None).unwrap().0
    };
    assert!(!listing("inline.policy=none").contains("vbperm"));
    assert!(listing("inline.threshold=0").contains("[inlined some]"));
    assert!(listing("inline.threshold=0").contains("vbperm"));
}

#[test]
fn executables_are_made_for_both_architectures() {
    let program = read(include_str!("calls.wat"));
    let compiled = program.compile(None, &setup("opt.enabled=false"), Detail::Nothing).unwrap();
    let elf = |target: &str| {
        let (invoke, args) = (Some("main".into()), vec!["1".into()]);
        compiled.elf(&Run { invoke, args, ..Run::default() }.on(target).unwrap())
    };
    // The byte order, and then the machine.
    let kind = |file: Vec<u8>| (file[5], [file[18], file[19]]);
    assert_eq!(kind(elf("x86-64").unwrap()), (1, [62, 0]));
    assert_eq!(kind(elf("s390x").unwrap()), (2, [0, 22]));
    assert!(elf("wasm").unwrap_err().to_string().contains("needs a CPU"));
}
