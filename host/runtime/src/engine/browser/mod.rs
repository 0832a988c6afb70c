//! The browser's own `WebAssembly` as the engine, where inlab is itself a Wasm module.
//!
//! A browser has no fuel, leaves NaNs to the CPU, and gives each module a memory that Rust could not point into. So
//! each module passes through `rewrite` before the browser sees it. `script` is all that the worker's script does
//! for this engine; its other half is `host/web/worker/engine.ts`.

mod blocks;
mod cells;
mod memories;
mod outline;
mod rewrite;
mod script;
mod store;
mod traps;

use std::sync::{Arc, Mutex, PoisonError};

use inlab_emit::wasm::fuel;
use inlab_guest_ir::params::FuelModel;
use wasmparser::{Operator, TypeRef, Validator};

use self::outline::Outline;
use self::rewrite::{FEATURES, Plan};
use self::script::Handle;
use super::{Engine, Purpose, Settings, Store, Wanted};
use crate::stop::Stop;

/// A run has up to three instances of the compiler, each in a place of its own.
const MOST_PLANS: usize = 4;

pub(crate) struct Browser;

/// A module. The browser compiles it only once its memories have their places.
pub(crate) struct Module {
    wasm: Box<[u8]>,
    outline: Outline,
    settings: Settings,
    /// Its latest forms. Memories mostly get the places that they had before, so the compiler is seldom rewritten.
    latest: Mutex<Vec<(Plan, Arc<Handle>)>>,
}

impl Engine for Browser {
    type Code = Arc<Module>;

    fn compile(wasm: &[u8], settings: Settings) -> Result<Arc<Module>, Stop> {
        // The others have been validated when they were read, or are inlab's own.
        if settings.purpose == Purpose::Policy {
            Validator::new_with_features(FEATURES).validate_all(wasm).map_err(anyhow::Error::from)?;
        }
        let outline = Outline::of(wasm).map_err(anyhow::Error::from)?;
        Ok(Arc::new(Module { wasm: wasm.into(), outline, settings, latest: Mutex::default() }))
    }

    fn imports(code: &Arc<Module>) -> Vec<Wanted> {
        let wanted = |(module, name, ty): &(String, String, TypeRef)| Wanted {
            module: module.clone(),
            name: name.clone(),
            signature: if let TypeRef::Func(ty) = *ty { Some(code.outline.signature(ty)) } else { None },
        };
        code.outline.imports.iter().map(wanted).collect()
    }

    fn store(code: &Arc<Module>, most_bytes: u64) -> Box<dyn Store> {
        Box::new(store::Instances::new(code.settings, most_bytes))
    }

    fn prices(model: FuelModel) -> impl Fn(&Operator) -> u64 {
        move |operator| price(model, operator)
    }
}

impl Module {
    /// What the browser makes of it under `plan`.
    fn compiled(&self, plan: Plan) -> Result<Arc<Handle>, Stop> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, handle)) = latest.iter().find(|form| form.0 == plan) {
            return Ok(handle.clone());
        }
        let wasm = rewrite::module(&self.wasm, &self.outline, &plan)?;
        let handle = Arc::new(script::compile(&wasm).map_err(traps::stop)?);
        latest.insert(0, (plan, handle.clone()));
        latest.truncate(MOST_PLANS);
        Ok(handle)
    }
}

/// Under `fuel.model=plain`, these are wasmtime's own prices.
fn price(model: FuelModel, operator: &Operator) -> u64 {
    use Operator::*;
    match operator {
        _ if model == FuelModel::Weighted => fuel::price(operator).into(),
        Nop | Drop | Block { .. } | Loop { .. } | Else | End | Return | Unreachable => 0,
        _ => 1,
    }
}

/// Does `work`. The browser chooses the stack, and the worker's script deals with its end.
pub fn with_stack<T: Send, E: From<anyhow::Error> + Send>(
    work: impl FnOnce() -> Result<T, E> + Send,
) -> Result<T, E> {
    work()
}
