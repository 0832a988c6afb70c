//! How wasmtime is set up.

use std::num::NonZeroUsize;
use std::sync::{LazyLock, OnceLock};

use anyhow::Context;
use inlab_emit::wasm::fuel::Class;
use inlab_guest_ir::params::FuelModel;
use wasmtime::{Config, Engine, Inlining, OperatorCost};

use crate::engine::Purpose;

/// The stack that Wasm code may use: enough for 30,000 frames of 8 KB.
const WASM_STACK_BYTES: usize = 256 << 20;
const POLICY_STACK_BYTES: usize = 1 << 20;
/// The stack for inlab's own frames, beneath Wasm's and in host calls above them.
const HOST_STACK_BYTES: usize = 256 << 20;

/// Does `work` on a thread whose stack has room for all that Wasm code may use. On a smaller stack, a runaway
/// recursion would abort the process. Only the pages that are touched take memory.
pub fn with_stack<T: Send, E: From<anyhow::Error> + Send>(
    work: impl FnOnce() -> Result<T, E> + Send,
) -> Result<T, E> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(WASM_STACK_BYTES + HOST_STACK_BYTES);
        let thread = builder.spawn_scoped(scope, work).context("this machine refused the stack for a run")?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The configuration for a fuel model. It compiles on the calling thread.
pub(super) fn config(model: FuelModel) -> Config {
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
        .table_lazy_init(false)
        .parallel_compilation(false)
        .generate_address_map(false)
        .debug_symbols(false)
        .wasm_backtrace_max_frames(None::<NonZeroUsize>)
        // Windows needs it to handle traps.
        .native_unwind_info(cfg!(windows));
    if model == FuelModel::Weighted {
        config.operator_cost(operator_cost(model).clone());
    }
    config
}

/// What each operator costs under a fuel model.
pub(super) fn operator_cost(model: FuelModel) -> &'static OperatorCost {
    static PLAIN: OperatorCost = OperatorCost::new();
    static WEIGHTED: LazyLock<OperatorCost> = LazyLock::new(|| {
        let mut costs = OperatorCost::new();
        macro_rules! weigh {
            ($(@$proposal:ident $name:ident $({ $($field:tt)* })? => $visit:ident ($($arity:tt)*))*) => {
                $(costs.$name = Class::named(stringify!($name)).weight();)*
            };
        }
        wasmparser::for_each_operator!(weigh);
        costs
    });
    if model == FuelModel::Weighted { &WEIGHTED } else { &PLAIN }
}

/// Whether this process is a copy of one that had compiled, as Python's workers are. A copy lacks the threads that
/// wasmtime compiles on, and would wait for them for ever.
fn is_forked() -> bool {
    static FIRST: LazyLock<u32> = LazyLock::new(std::process::id);
    *FIRST != std::process::id()
}

/// The engine that all modules of one purpose share under one fuel model.
pub(super) fn engine(purpose: Purpose, model: FuelModel, may_inline: bool) -> &'static Engine {
    static ENGINES: [[[OnceLock<Engine>; 4]; 5]; 3] =
        [const { [const { [const { OnceLock::new() }; 4] }; 5] }; 3];
    let is_parallel = matches!(purpose, Purpose::Program | Purpose::Compiler) && !is_forked();
    let variant = usize::from(may_inline) + 2 * usize::from(is_parallel);
    ENGINES[model as usize][purpose as usize][variant].get_or_init(|| {
        let mut config = config(model);
        if may_inline {
            config.compiler_inlining(Inlining::Yes);
        }
        match purpose {
            Purpose::Program | Purpose::Compiler => config.parallel_compilation(is_parallel),
            // Sharing out a small module saves little, and takes CPU time from a sweep. Ruby's code has no
            // references, so these two can be the free jump that `entered_at_loop` needs.
            Purpose::Piece => {
                config.operator_cost(OperatorCost { RefNull: 0, BrOnNull: 0, ..operator_cost(model).clone() })
            }
            // Without shared memory a module cannot wait, which no amount of fuel would end.
            Purpose::Policy => {
                config.max_wasm_stack(POLICY_STACK_BYTES).wasm_threads(false).shared_memory(false)
            }
            // Its tables lie at large constant offsets, which need no check if they are within the guard.
            Purpose::Emulator => config.memory_guard_size(1 << 30),
        };
        Engine::new(&config).expect("the configuration is consistent")
    })
}

/// The engine for programs in parts. Their calls through links cost what the direct calls did.
pub(super) fn for_parts(model: FuelModel) -> &'static Engine {
    static ENGINES: [[OnceLock<Engine>; 2]; 3] = [const { [const { OnceLock::new() }; 2] }; 3];
    ENGINES[model as usize][usize::from(is_forked())].get_or_init(|| {
        let (mut config, costs) = (config(model), operator_cost(model));
        let [call, tail_call] = [costs.Call, costs.ReturnCall].map(|cost| cost - costs.GlobalGet);
        config.operator_cost(OperatorCost { CallRef: call, ReturnCallRef: tail_call, ..costs.clone() });
        Engine::new(config.parallel_compilation(!is_forked())).expect("the configuration is consistent")
    })
}
