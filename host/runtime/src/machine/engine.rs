//! How wasmtime is set up.

use std::num::NonZeroUsize;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use inlab_guest_ir::params::FuelModel;
use rustc_hash::FxHashMap;
use wasmtime::{Cache, CacheConfig, Config, Engine, Module, OperatorCost};

/// The stack that Wasm code may use: enough for 30,000 frames of 8 KB.
const WASM_STACK_BYTES: usize = 256 << 20;
/// The stack for inlab's own frames, beneath Wasm's and in host calls above them.
const HOST_STACK_BYTES: usize = 256 << 20;

/// Does `work` on a thread whose stack has room for all that Wasm code may use. On a smaller stack, a runaway
/// recursion would abort the process. Only the pages that are touched take memory.
pub fn with_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(WASM_STACK_BYTES + HOST_STACK_BYTES);
        let thread = builder.spawn_scoped(scope, work).expect("the system should allow one more thread");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The configuration for a fuel model. It compiles on the calling thread, and has no cache.
pub fn config(model: FuelModel) -> Config {
    let metered = model != FuelModel::Off;
    let mut config = Config::new();
    config
        .consume_fuel(metered)
        .cranelift_nan_canonicalization(metered)
        .relaxed_simd_deterministic(metered)
        .max_wasm_stack(WASM_STACK_BYTES)
        .async_stack_size(WASM_STACK_BYTES + (1 << 20))
        .wasm_branch_hinting(true)
        .wasm_exceptions(true)
        .wasm_function_references(true)
        .wasm_gc(true)
        .shared_memory(true)
        .table_lazy_init(false)
        .parallel_compilation(false)
        .generate_address_map(false)
        .debug_symbols(false)
        .wasm_backtrace_max_frames(None::<NonZeroUsize>)
        // Windows needs it to handle traps.
        .native_unwind_info(cfg!(windows));
    if model == FuelModel::Weighted {
        config.operator_cost(operator_cost(model));
    }
    config
}

/// What each operator costs under a fuel model.
pub(super) fn operator_cost(model: FuelModel) -> OperatorCost {
    if model != FuelModel::Weighted {
        return OperatorCost::new();
    }
    OperatorCost {
        LocalGet: 0,
        LocalSet: 0,
        LocalTee: 0,
        I32Const: 0,
        I64Const: 0,
        F32Const: 0,
        F64Const: 0,
        Call: 5,
        ReturnCall: 5,
        CallIndirect: 10,
        ReturnCallIndirect: 10,
        ..OperatorCost::new()
    }
}

/// wasmtime's cache of machine code, in the user's cache folder; `None` if that cannot be written.
pub fn cache() -> Option<Cache> {
    Cache::new(CacheConfig::new()).ok()
}

/// The engine that all programs share under one fuel model.
pub(super) fn engine(model: FuelModel) -> &'static Engine {
    static ENGINES: [OnceLock<Engine>; 3] = [const { OnceLock::new() }; 3];
    ENGINES[model as usize]
        .get_or_init(|| Engine::new(&config(model)).expect("the configuration is consistent"))
}

/// Compiles a module, unless this process has done so before: the points of a sweep share most of their code.
pub(super) fn compile_remembering(engine: &Engine, bytes: &[u8]) -> wasmtime::Result<Module> {
    /// Each module takes memory mappings, of which a process has some tens of thousands.
    const MOST_REMEMBERED: usize = 4096;
    static REMEMBERED: LazyLock<Mutex<FxHashMap<Vec<u8>, Module>>> = LazyLock::new(Mutex::default);
    let remembered = || REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(module) = remembered().get(bytes).filter(|module| Engine::same(module.engine(), engine)) {
        return Ok(module.clone());
    }
    let module = Module::new(engine, bytes)?;
    let mut remembered = remembered();
    if remembered.len() == MOST_REMEMBERED {
        remembered.clear();
    }
    remembered.insert(bytes.to_vec(), module.clone());
    Ok(module)
}
