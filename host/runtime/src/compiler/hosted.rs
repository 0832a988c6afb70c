//! The host's side of the compiler module's boundary.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use inlab_guest_ir::aot::{Agenda, ModuleTask};
use inlab_guest_ir::inline::policy::Setup;
use inlab_guest_ir::ir::PAGE_BYTES;
use inlab_guest_ir::params::{FuelModel, Params};
use inlab_guest_ir::service::{Oracle, Response, Task};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::{Code, Current, Engine, Given, Item, Purpose, Settings, Store, export, no_host};
use crate::stop::Stop;

/// `guest-ir` as a Wasm module; empty in a build with `INLAB_NATIVE_ONLY`.
pub const MODULE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/compiler.wasm"));

const NO_START: &str = "the hosted compiler did not start";

/// A fresh instance of the module.
pub(crate) struct Hosted {
    store: Box<dyn Store>,
    /// The names of its imports, by their numbers.
    imports: Vec<String>,
    exports: Vec<(String, Item)>,
    fuel: u64,
}

impl Hosted {
    /// A compiler with these settings. For a module, `memory` is what [`Hosted::analyse`] gave, and for Ruby it is empty.
    pub(super) fn new(params: &Params, policy: &Setup, memory: &[u8]) -> Result<Self> {
        let start = || {
            let mut hosted = Self::instantiate(params.fuel_model)?;
            let own = hosted.export("memory");
            reach(&mut *hosted.store, own, memory.len() / PAGE_BYTES as usize)?;
            hosted.store.memory(own)[..memory.len()].copy_from_slice(memory);
            hosted.exchange("configure", postcard::to_allocvec(&(params, policy))?, None)?;
            anyhow::Ok(hosted)
        };
        start().context(NO_START)
    }

    /// The agenda of a module, the fuel of its analysis, and the memory that holds the rest of that.
    pub(super) fn analyse(
        task: &ModuleTask,
        oracle: &mut dyn Oracle,
        params: &Params,
    ) -> Result<(Agenda, Option<u64>, Vec<u8>)> {
        let mut hosted = Self::instantiate(params.fuel_model).context(NO_START)?;
        let (agenda, memory) = (hosted.ask("analyse", task, oracle)?, hosted.export("memory"));
        Ok((agenda, hosted.fuel(), hosted.store.memory(memory).to_vec()))
    }

    fn instantiate(model: FuelModel) -> Result<Self> {
        let code = code(model);
        let (imports, given): (_, Vec<_>) =
            Current::imports(code).into_iter().map(|import| import.name).zip((0..).map(Given::Host)).unzip();
        let mut store = Current::store(code, u64::MAX);
        store.set_fuel(u64::MAX);
        let exports = store.instantiate(code, &given, &mut no_host)?;
        Ok(Hosted { store, imports, exports, fuel: 0 })
    }

    fn export(&self, name: &str) -> Item {
        export(&self.exports, name).expect("the module exports it")
    }

    pub(super) fn handle(&mut self, task: &Task, oracle: &mut dyn Oracle) -> Result<Response> {
        self.ask("serve", task, oracle)
    }

    fn ask<R: DeserializeOwned>(
        &mut self,
        entry: &str,
        task: &impl Serialize,
        oracle: &mut dyn Oracle,
    ) -> Result<R> {
        let response = self.exchange(entry, postcard::to_allocvec(task)?, Some(oracle));
        let failed = |error| anyhow!("the hosted compiler failed ({error}); --set compiler=native says why");
        Ok(postcard::from_bytes(&response.map_err(failed)?)?)
    }

    /// Calls `entry` with `message` waiting for it, and gives its response.
    fn exchange(
        &mut self,
        entry: &str,
        mut message: Vec<u8>,
        mut oracle: Option<&mut dyn Oracle>,
    ) -> Result<Vec<u8>> {
        let (entry, own_memory) = (self.export(entry), self.export("memory"));
        let Hosted { store, imports, fuel, .. } = self;
        let mut left_when_switched_on = 0;
        store.call(entry, &[], &mut |store, import, args| {
            let left = store.fuel().unwrap_or(0);
            let memory = store.memory(own_memory);
            match (imports[import as usize].as_str(), args) {
                ("meter", [0]) => *fuel += left_when_switched_on - left,
                ("meter", _) => left_when_switched_on = left,
                ("reach", &[pages]) => reach(store, own_memory, pages as usize)?,
                ("message_length", []) => return Ok(message.len() as u64),
                ("read_message", &[at]) => memory[at as usize..][..message.len()].copy_from_slice(&message),
                ("respond", &[at, length]) => message = memory[at as usize..][..length as usize].to_vec(),
                ("ask", &[at, length]) => {
                    let oracle = oracle.as_mut().expect("questions come during a task");
                    let query = postcard::from_bytes(&memory[at as usize..][..length as usize]);
                    let answer = query.and_then(|query| postcard::to_allocvec(&oracle.ask(query)));
                    message = answer.map_err(anyhow::Error::from)?;
                }
                (name, _) => unreachable!("the module imports `{name}`"),
            }
            Ok(0)
        })?;
        Ok(message)
    }

    pub(super) fn fuel(&self) -> Option<u64> {
        self.store.fuel().map(|_| self.fuel)
    }
}

/// Grows `memory` to so many pages, unless it has them.
fn reach(store: &mut dyn Store, memory: Item, pages: usize) -> Result<(), Stop> {
    match pages.saturating_sub(store.memory(memory).len() / PAGE_BYTES as usize) {
        0 => Ok(()),
        missing => store.grow(memory, missing as u32),
    }
}

/// The module's machine code, for each fuel model.
static CODE: [OnceLock<Code>; 3] = [const { OnceLock::new() }; 3];

/// Has another thread load the machine code. Without that thread, its first user does.
pub(super) fn preload(model: FuelModel) {
    if CODE[model as usize].get().is_none() {
        std::thread::Builder::new().spawn(move || code(model)).ok();
    }
}

fn code(fuel: FuelModel) -> &'static Code {
    let settings =
        Settings { purpose: Purpose::Compiler, fuel, may_cache: true, may_split: false, may_inline: false };
    CODE[fuel as usize]
        .get_or_init(|| Current::compile(MODULE, settings).expect("the built-in module is valid"))
}
