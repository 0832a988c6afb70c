//! Seeded modules from wasm-smith, with all of Wasm 3.0, behave the same after lifting and forced inlining.

use std::hash::BuildHasher;

use inlab_guest_ir::ir::{Signature, Type};
use inlab_runtime::aot::Program;
use inlab_runtime::{Run, capture};
use wasm_smith::Config;
use wasmtime::{Engine, Extern, Instance, Module, Store, Trap, Val, ValType};

use crate::linked::engine;
use crate::rebuilt::rebuild;
use crate::{FORCED, seeds};

#[test]
fn modules_with_every_proposal_behave_the_same() {
    let (engine, mut inlined, mut calls) = (engine(), 0, 0);
    for seed in seeds(32) {
        let bytes = generate(seed);
        let rebuilt = std::panic::catch_unwind(|| rebuild(&bytes, &[]));
        let (rebuilt, count) = rebuilt.unwrap_or_else(|_| panic!("seed {seed}"));
        let [before, after] = [&bytes, &rebuilt].map(|bytes| behaviour(&engine, bytes, seed));
        let first = before.iter().zip(&after).find(|(before, after)| before != after);
        assert!(before == after, "seed {seed}: {first:?} in\n{}", inlab_emit::wasm::text(&bytes).unwrap());
        (inlined, calls) = (inlined + count, calls + before.len());

        let module = Program::from_wasm(&bytes).unwrap().module.to_string();
        let read =
            inlab_guest_ir::text::parse(&module).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert!(read.to_string() == module, "seed {seed}: its IR reads back as something else");
    }
    eprintln!("{calls} calls agree, with {inlined} calls inlined");
    assert!(inlined > 0);
}

/// The same through a run, which trains on code with counters first.
#[test]
fn they_can_be_trained() {
    let mut ran = 0;
    for seed in seeds(16) {
        let run = Run::of("m.wasm", generate(seed)).unwrap().with(FORCED).unwrap();
        let module = Program::new(&run.source).unwrap().module;
        let is_number = |ty: &Type| ty.heap().is_none() && *ty != Type::V128;
        let callable = module.exports.iter().find_map(|(name, id)| {
            let Signature { params, results } = &module.signatures[module.functions[*id].signature];
            params.iter().chain(results).all(is_number).then_some((name.clone(), params.len()))
        });
        let Some((name, arguments)) = callable else { continue };
        let run = Run { invoke: Some(name), args: vec!["3".into(); arguments], ..run };
        let [before, after] = ["opt.enabled=false", "opt.enabled=true"].map(|setting| {
            let end = capture(&run.clone().with([setting]).unwrap())
                .unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
            (end.stdout, end.outcome.message)
        });
        assert_eq!(before, after, "seed {seed}");
        ran += 1;
    }
    eprintln!("{ran} modules were trained");
    assert!(ran > 0);
}

fn generate(seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    // Vectors have so many operators that they would crowd out the rest.
    let (vectors, objects) = (random.u8(..3) == 0, random.bool());
    let config = Config {
        min_types: 4,
        min_tags: 1,
        max_instructions: 300,
        max_memories: 2,
        max_tables: 2,
        simd_enabled: vectors,
        exceptions_enabled: true,
        gc_enabled: objects,
        threads_enabled: random.bool(),
        memory64_enabled: random.bool(),
        ..shared_config(seed)
    };
    module(config, random, 1000)
}

/// What all generated modules have in common: they import nothing, export everything, and are small.
pub fn shared_config(seed: u64) -> Config {
    Config {
        max_imports: 0,
        min_funcs: 4,
        max_funcs: 12,
        max_tags: 3,
        min_memories: 1,
        max_memory32_bytes: 1 << 18,
        max_memory64_bytes: 1 << 18,
        memory_max_size_required: true,
        max_table_elements: 100,
        table_max_size_required: true,
        export_everything: true,
        canonicalize_nans: true,
        disallow_traps: !seed.is_multiple_of(3),
        wide_arithmetic_enabled: false,
        custom_page_sizes_enabled: false,
        ..Config::default()
    }
}

/// A module that traps after so many `steps`, if it has not ended.
pub fn module(config: Config, mut random: fastrand::Rng, steps: u32) -> Vec<u8> {
    let config = Config { relaxed_simd_enabled: config.simd_enabled, ..config };
    let entropy: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(20_000).collect();
    let mut module = wasm_smith::Module::new(config, &mut arbitrary::Unstructured::new(&entropy)).unwrap();
    module.ensure_termination(steps).unwrap();
    module.to_bytes()
}

/// How each call of an export ends, and the globals and memories after it.
fn behaviour(engine: &Engine, bytes: &[u8], seed: u64) -> Vec<String> {
    let module = Module::new(engine, bytes).unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
    let (store, mut random) = (&mut Store::new(engine, ()), fastrand::Rng::with_seed(seed));
    let describe = |store: &mut Store<()>, error: wasmtime::Error| match store.take_pending_exception() {
        Some(exception) => {
            Vec::from_iter(exception.fields(store).unwrap().map(|field| show(&field))).join(" ")
        }
        None => format!("{:?}", error.downcast_ref::<Trap>()),
    };
    let instance = match Instance::new(&mut *store, &module, &[]) {
        Ok(instance) => instance,
        Err(error) => return vec![describe(store, error)],
    };
    // `rebuild` adds some exports.
    let names = module.exports().map(|export| export.name()).filter(|name| !name.starts_with("callee of "));
    let exports: Vec<Extern> = names.map(|name| instance.get_export(&mut *store, name).unwrap()).collect();
    let mut seen = Vec::new();
    for function in exports.iter().filter_map(|export| export.clone().into_func()) {
        let ty = function.ty(&*store);
        let argument = |ty: ValType| match (&ty, random.u64(..) >> random.u32(..64)) {
            (ValType::I32, bits) => Some(Val::I32(bits as i32)),
            (ValType::I64, bits) => Some(Val::I64(bits as i64)),
            (ValType::V128, bits) => Some(Val::V128((u128::from(bits) * u128::from(!bits)).into())),
            _ => Val::default_for_ty(&ty),
        };
        let Some(args) = ty.params().map(argument).collect::<Option<Vec<Val>>>() else { continue };
        let mut results = vec![Val::I32(0); ty.results().len()];
        let mut line = match function.call(&mut *store, &args, &mut results) {
            Ok(()) => results.iter().map(show).collect(),
            Err(error) => vec![describe(store, error)],
        };
        line.extend(exports.iter().filter_map(|export| match export {
            Extern::Global(global) => Some(show(&global.get(&mut *store))),
            Extern::Memory(memory) => {
                Some(rustc_hash::FxBuildHasher.hash_one(memory.data(&*store)).to_string())
            }
            _ => None,
        }));
        seen.push(line.join(" "));
    }
    seen
}

/// References differ between stores, so only whether one is null is shown.
fn show(value: &Val) -> String {
    value.ref_().map_or(format!("{value:?}"), |reference| reference.is_null().to_string())
}
