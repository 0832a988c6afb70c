//! wasmtime as the engine. Nothing outside this folder knows of it.

mod bits;
mod code_cache;
mod config;
mod limits;
mod piece;
mod store;
mod versions;

use anyhow::anyhow;
pub use config::with_stack;
use inlab_guest_ir::params::FuelModel;
use wasmparser::Operator;
use wasmtime::{Module, Trap};

use self::piece::Piece;
use self::versions::Code;
use super::{Engine, Purpose, Settings, Store, Wanted};
use crate::stop::Stop;

pub(crate) struct Wasmtime;

impl Engine for Wasmtime {
    type Code = Code;

    fn compile(wasm: &[u8], settings: Settings) -> Result<Code, Stop> {
        let Settings { purpose, fuel, may_cache, may_split, may_inline } = settings;
        let engine = config::engine(purpose, fuel, may_inline);
        let compiled = match purpose {
            _ if !may_cache => Module::new(engine, wasm),
            // wasmtime inlines only within a module.
            Purpose::Program if may_split && !may_inline => {
                return versions::compile(wasm, fuel, || code_cache::compile(engine, "programs", wasm))
                    .map_err(stop);
            }
            Purpose::Program | Purpose::Policy | Purpose::Emulator => {
                code_cache::compile(engine, "programs", wasm)
            }
            Purpose::Piece => Piece::of(wasm, settings).module().cloned(),
            Purpose::Compiler => code_cache::compile(engine, &format!("compiler-{}", fuel as u8), wasm),
        };
        compiled.map(Code::Whole).map_err(stop)
    }

    fn imports(code: &Code) -> Vec<Wanted> {
        let wanted = |import: wasmtime::ImportType| Wanted {
            module: import.module().into(),
            name: import.name().into(),
            signature: import.ty().func().map(bits::signature),
        };
        code.imports().into_iter().map(wanted).collect()
    }

    fn store(code: &Code, most_bytes: u64) -> Box<dyn Store> {
        store::new(code.head().engine(), most_bytes)
    }

    fn prices(model: FuelModel) -> impl Fn(&Operator) -> u64 {
        let prices = config::operator_cost(model);
        move |operator| prices.cost(operator) as u64
    }
}

fn stop(error: wasmtime::Error) -> Stop {
    match error.downcast::<Stop>() {
        Ok(stop) => stop,
        Err(error) => match error.downcast_ref::<Trap>() {
            Some(Trap::StackOverflow) => Stop::Limit(Stop::STACK.into()),
            Some(trap) => Stop::Trap(trap.to_string().trim_start_matches("wasm trap: ").into()),
            None if error.is::<wasmtime::ThrownException>() => Stop::Trap("uncaught exception".into()),
            None if error.is::<wasmtime::GcHeapOutOfMemory<()>>() => {
                Stop::Limit("its structs, arrays and exceptions need more than limit.memory, or 4 GiB".into())
            }
            None => Stop::Internal(anyhow!("{error:#}")),
        },
    }
}
