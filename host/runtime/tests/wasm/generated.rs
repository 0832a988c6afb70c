//! Seeded modules from wasm-smith give the same results, traps, globals and memory before and after.

use std::fmt::Write;

use inlab_guest_ir::aot::Profile;
use inlab_guest_ir::ir::{Heap, Signature, Type};
use inlab_guest_ir::params::Order;
use inlab_runtime::aot::Program;
use inlab_runtime::machine::{Stop, with_stack};
use inlab_runtime::trace::Detail;

use crate::hot::{EVERY_PASS, invented_profile};
use crate::{FORCED, Idle, seeds, smith};

#[test]
fn behave_the_same_on_wasm() {
    check_seeds("wasm");
}

#[test]
fn behave_the_same_on_x86_64() {
    check_seeds("x86-64");
}

#[test]
fn behave_the_same_on_s390x() {
    ["z9", "s390x"].into_iter().for_each(check_seeds);
}

fn check_seeds(target: &str) {
    for seed in seeds(60) {
        let text = generate(seed, seed % 2 == 0);
        let program = Program::from_wasm(text.as_bytes()).unwrap();
        let mut payloads =
            program.module.tags.values().flat_map(|&tag| &program.module.signatures[tag].params);
        if target != "wasm" && payloads.any(|ty| matches!(ty.heap(), Some(Heap::Exn | Heap::NoExn))) {
            // No CPU has exceptions that carry others.
            continue;
        }
        let order = format!("inline.order={}", Order::NAMES[seed as usize / 2 % Order::NAMES.len()]);
        let settings = [FORCED, EVERY_PASS, &[&order, "inline.trials=true"]].concat();
        let profile = (seed % 5 < 2).then(|| invented_profile(&program, seed));
        let run = |target, settings| {
            with_stack(|| behaviour_with(profile.as_ref(), &program, target, settings, seed))
                .unwrap_or_else(|stop| panic!("seed {seed}: {stop:#}"))
        };
        let (before, after) = (run("wasm", &["opt.enabled=false"][..]), run(target, &settings));
        let first = before.iter().zip(&after).find(|(before, after)| before != after);
        assert!(before == after, "seed {seed}: {first:?} in\n{text}");
    }
}

/// The text of a module that ends, with an exported function that reads each global. A `modern` one may use the parts
/// of Wasm 3.0 that the CPUs have.
pub fn generate(seed: u64, modern: bool) -> String {
    let config = wasm_smith::Config {
        min_types: 3,
        max_instructions: 400,
        max_memories: 1,
        // Vectors have so many operators that they would crowd out the rest.
        simd_enabled: modern && seed.is_multiple_of(4),
        reference_types_enabled: modern,
        exceptions_enabled: modern,
        min_tags: modern.into(),
        gc_enabled: false,
        threads_enabled: modern,
        memory64_enabled: modern,
        ..smith::shared_config(seed)
    };
    let bytes = smith::module(config, fastrand::Rng::with_seed(seed), 2000);
    let mut text = inlab_emit::wasm::text(&bytes).unwrap();
    text.truncate(text.rfind(')').unwrap());
    let module = Program::from_wasm(&bytes).unwrap().module;
    for (id, global) in module.globals.iter() {
        text += &observer(&format!("read {id}"), &[], &format!("global.get {}", id.as_u32()), &[global.ty]);
    }
    for (id, function) in module.functions.iter() {
        let Signature { params, results } = &module.signatures[function.signature];
        if !params.iter().chain(results).all(is_number) {
            text += &observer(&format!("call {id}"), params, &format!("call {}", id.as_u32()), results);
        }
    }
    text + ")"
}

pub fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::I32 | Type::I64 | Type::F32 | Type::F64)
}

/// An export that runs `code` on operands made from its argument, and gives a hash of the results.
fn observer(name: &str, operands: &[Type], code: &str, results: &[Type]) -> String {
    let local = if results.contains(&Type::V128) { "(local v128)" } else { "" };
    let mut text = format!("(func (export \"{name}\") (param i64) (result i64) {local}");
    for ty in operands {
        text += match ty {
            Type::I32 => " local.get 0 i32.wrap_i64",
            Type::I64 => " local.get 0",
            Type::F32 => " local.get 0 f32.convert_i64_s",
            Type::F64 => " local.get 0 f64.convert_i64_s",
            Type::V128 => " local.get 0 i64x2.splat",
            _ => match ty.heap() {
                Some(Heap::Func) => " ref.null func",
                Some(Heap::Exn) => " ref.null exn",
                _ => " ref.null extern",
            },
        };
    }
    write!(text, " {code}").unwrap();
    for ty in results.iter().rev() {
        text += match ty {
            Type::I32 => " i64.extend_i32_u",
            Type::I64 => "",
            Type::F32 => " i32.reinterpret_f32 i64.extend_i32_u",
            Type::F64 => " i64.reinterpret_f64",
            Type::V128 => {
                " local.tee 1 i64x2.extract_lane 0 i64.const 3 i64.mul local.get 1 i64x2.extract_lane 1 i64.add"
            }
            _ => " ref.is_null i64.extend_i32_u",
        };
        text += " local.get 0 i64.const 31 i64.mul i64.add local.set 0";
    }
    text + " local.get 0)\n"
}

/// What each export gives, and a hash of memory after it; unless something other than a trap stops it.
pub fn behaviour(program: &Program, target: &str, settings: &[&str], seed: u64) -> Result<Vec<String>, Stop> {
    behaviour_with(None, program, target, settings, seed)
}

/// The same, when the program is compiled by a `profile`.
pub fn behaviour_with(
    profile: Option<&Profile>,
    program: &Program,
    target: &str,
    settings: &[&str],
    seed: u64,
) -> Result<Vec<String>, Stop> {
    let describe = |stop: Stop| match stop {
        Stop::Trap(trap) => Ok(trap),
        other => Err(other),
    };
    let (run, module) = (crate::setup(target, settings), &program.module);
    let mut process = match program.compile(profile, &run, Detail::Nothing).unwrap().start(&run, Idle) {
        Ok(process) => process,
        Err(stop) => return Ok(vec![describe(stop)?]),
    };
    let mut random = fastrand::Rng::with_seed(seed);
    let mut seen = Vec::new();
    for (name, function) in &module.exports {
        let signature = &module.signatures[module.functions[*function].signature];
        if !signature.params.iter().chain(&signature.results).all(is_number) {
            continue;
        }
        let argument = |ty: &Type| (random.u64(..) >> random.u32(..64)) & ty.mask();
        let args: Vec<u64> = signature.params.iter().map(argument).collect();
        let results = process.call(*function, &args).map(|bits| format!("{bits:x?}")).or_else(describe)?;
        let mut memory = 0;
        process.with(&mut |_, machine| {
            memory = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, machine.memory())
        });
        seen.push(format!("{name}: {results}, memory {memory:x}"));
    }
    Ok(seen)
}
