//! The passes that spend code on hot paths. The tests of generated modules run them too, with [`invented_profile`].

use std::fmt::Write;

use inlab_guest_ir::aot::{FunctionProfile, Profile};
use inlab_guest_ir::ir::Function;
use inlab_runtime::aot::Program;
use inlab_runtime::machine::with_stack;
use inlab_runtime::trace::Detail;

use crate::{Idle, seeds, setup};

/// The settings that turn on those of the passes that are off by default.
pub const EVERY_PASS: &[&str] = &["opt.unswitch=true", "opt.unroll=true", "opt.bulk=true", "opt.layout=true"];

/// A profile by which all of `program` is hot, and its branches have every kind of bias. No profile may change what
/// a program does.
pub fn invented_profile(program: &Program, seed: u64) -> Profile {
    let mut random = fastrand::Rng::with_seed(seed);
    let invent = |function: Function| {
        let widths = function.blocks.values().map(|block| block.terminator.edges.len());
        let counts = |width| (0..width).map(|_| random.u64(..5).pow(4)).collect();
        let branches = widths.filter(|&width| width > 1).map(counts).collect();
        (function.id, FunctionProfile { entries: 1 << 40, branches, ..FunctionProfile::guess(&function) })
    };
    let mut profile = Profile::default();
    profile.functions.extend(program.module.bodies().map(invent));
    profile
}

/// The result or trap of each call, which is the index of an export and its arguments, and the size of the code.
fn answers(text: &str, settings: &[&str], seed: u64, calls: &[(usize, Vec<u64>)]) -> (Vec<String>, u64) {
    with_stack(|| {
        let program = Program::from_wasm(text.as_bytes())?;
        let run = setup("wasm", &[&["compiler=native", "limit.memory=5000000000"], settings].concat());
        let compiled = program.compile(Some(&invented_profile(&program, seed)), &run, Detail::Nothing)?;
        let mut process = compiled.start(&run, Idle)?;
        let answer = |(export, args): &(usize, Vec<u64>)| {
            let result = process.call(program.module.exports[*export].1, args);
            format!("{export} {args:x?}: {:x?}", result.map_err(|stop| stop.to_string()))
        };
        anyhow::Ok((calls.iter().map(answer).collect(), compiled.code_bytes()))
    })
    .unwrap()
}

#[test]
fn a_short_copy_or_fill_does_the_same_at_every_length_overlap_and_end_of_memory() {
    for pages in [1u64, 1 << 15, 1 << 16] {
        let end = pages << 16;
        // The last export gives a hash of both ends of memory, and then makes all their bytes differ again.
        let text = format!(
            r#"(module (memory {pages})
                 (func (export "copy") (param i32 i32 i32) (memory.copy (local.get 0) (local.get 1) (local.get 2)))
                 (func (export "fill") (param i32 i32 i32) (memory.fill (local.get 0) (local.get 1) (local.get 2)))
                 (func $mix (param $hash i32) (param $at i32) (result i32)
                   (i32.add (i32.mul (local.get $hash) (i32.const 31)) (i32.load8_u (local.get $at)))
                   (i32.store8 (local.get $at) (local.get $at)))
                 (func (export "look") (result i32) (local $hash i32) (local $i i32)
                   (loop
                     (local.set $hash (call $mix (call $mix (local.get $hash) (local.get $i))
                       (i32.sub (i32.const {}) (local.get $i))))
                     (br_if 0 (i32.ne (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 96))))
                   (local.get $hash)))"#,
            end - 1
        );
        let places = [0, 3, end - 32, end - 16, end - 8, end - 1, end + 1].map(|at| at as u32 as u64);
        let mut calls = Vec::new();
        for (export, length) in (0..2).flat_map(|export| (0..35).map(move |length| (export, length))) {
            for (to, from) in places.iter().flat_map(|&to| places.map(|from| (to, from))) {
                calls.extend([(export, vec![to, from, length]), (2, vec![])]);
            }
        }
        let [before, after] = [&["opt.enabled=false"], EVERY_PASS].map(|set| answers(&text, set, 0, &calls));
        let plain = answers(&text, &[EVERY_PASS, &["opt.bulk=false"]].concat(), 0, &[]);
        let first = before.0.iter().zip(&after.0).position(|(before, after)| before != after);
        assert_eq!(first.map(|index| &after.0[index - index % 2..=index]), None, "{pages} pages");
        assert!(after.1 > plain.1 + 200, "both should have their short cuts");
    }
}

/// Statements that mix `$x`, in nests of loops, switches and side exits, at most `depth` deep and within so many `labels`.
fn statements(random: &mut fastrand::Rng, depth: u32, labels: u32, text: &mut String) {
    for _ in 0..random.u32(1..4) {
        let bits =
            format!("(i32.and (i32.shr_u (local.get $x) (i32.const 9)) (i32.const {}))", random.u32(1..8));
        let (number, exit) = (random.u32(..), format!("$out{}", random.u32(..labels)));
        let mut inner = String::new();
        let kind = random.u32(..if depth == 0 { 4 } else { 9 });
        if kind >= 4 {
            statements(random, depth - 1, labels + u32::from(kind == 8), &mut inner);
        }
        let statement = match kind {
            0 => format!("(local.set $x (i32.add (i32.mul (local.get $x) (i32.const {})) (i32.load {bits})))", number | 1),
            1 => format!("(i32.store {bits} (local.tee $x (i32.rotl (local.get $x) (i32.const {number}))))"),
            2 => format!("(br_if {exit} (i32.eqz (i32.or {bits} (i32.and (local.get $x) (i32.const 3)))))"),
            3 => format!("(if (local.get $fixed) (then (local.set $x (i32.xor (local.get $x) (i32.const {number})))))"),
            4 => format!("(if {bits} (then {inner}))"),
            5 | 6 => format!(
                "(local.set $n{depth} {bits})
                 (loop {inner} (br_if 0 (i32.ge_s (local.tee $n{depth} (i32.sub (local.get $n{depth}) (i32.const 1))) (i32.const 0))))"
            ),
            7 => {
                let cases: String = (0..random.u32(1..7)).map(|_| format!("{} ", random.u32(..3))).collect();
                format!(
                    "(block (block (block (br_table {cases} {bits})) {inner})
                       (local.set $x (i32.sub (i32.const {number}) (local.get $x))))"
                )
            }
            _ => format!("(block $out{labels} {inner})"),
        };
        writeln!(text, "{statement}").unwrap();
    }
}

#[test]
fn nests_of_loops_and_switches_do_the_same_and_give_every_pass_work() {
    let calls: Vec<_> = (0..40).map(|n| (0, vec![n * 0x0612_3457, n % 2])).collect();
    let mut idle = vec!["switches", "tails", "unswitch", "unroll", "layout"];
    for seed in seeds(40) {
        let mut body = String::new();
        statements(&mut fastrand::Rng::with_seed(seed), 3, 1, &mut body);
        let text = format!(
            r#"(module (memory 1) (func (export "f") (param $x i32) (param $fixed i32) (result i32)
                 (local $n1 i32) (local $n2 i32) (local $n3 i32) (block $out0 {body}) (local.get $x)))"#
        );
        let (before, _) = answers(&text, &["opt.enabled=false"], seed, &calls);
        let (after, bytes) = answers(&text, EVERY_PASS, seed, &calls);
        assert!(before == after, "seed {seed}:\n{text}");
        idle.retain(|pass| {
            answers(&text, &[EVERY_PASS, &[&format!("opt.{pass}=false")]].concat(), seed, &[]).1 == bytes
        });
    }
    assert!(idle.is_empty(), "{idle:?} changed nothing");
}
