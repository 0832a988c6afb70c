//! The host's side of the compiler module's boundary.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use inlab_guest_ir::inline::policy::Setup;
use inlab_guest_ir::params::{FuelModel, Params};
use inlab_guest_ir::service::{Oracle, Response, Task};

use crate::engine::{Code, Current, Engine, Given, Item, Purpose, Settings, Store, export, no_host};

/// `guest-ir` as a Wasm module; empty in a build with `INLAB_NATIVE_ONLY`.
pub const MODULE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/compiler.wasm"));

/// A fresh instance of the module.
pub(super) struct Hosted {
    store: Box<dyn Store>,
    /// The names of its imports, by their numbers.
    imports: Vec<String>,
    memory: Item,
    serve: Item,
    fuel: u64,
}

impl Hosted {
    pub fn new(params: &Params, policy: &Setup) -> Result<Self> {
        Self::instantiate(params, policy).context("the hosted compiler did not start")
    }

    fn instantiate(params: &Params, policy: &Setup) -> Result<Self> {
        let code = code(params.fuel_model);
        let (imports, given): (_, Vec<_>) =
            Current::imports(code).into_iter().map(|import| import.name).zip((0..).map(Given::Host)).unzip();
        let mut store = Current::store(code, u64::MAX);
        store.set_fuel(u64::MAX);
        let exports = store.instantiate(code, &given, &mut no_host)?;
        let [memory, serve, configure] = ["memory", "serve", "configure"]
            .map(|name| export(&exports, name).expect("the module exports it"));
        let mut hosted = Hosted { store, imports, memory, serve, fuel: 0 };
        hosted.exchange(configure, postcard::to_allocvec(&(params, policy))?, None)?;
        Ok(hosted)
    }

    pub fn handle(&mut self, task: &Task, oracle: &mut dyn Oracle) -> Result<Response> {
        let response = self.exchange(self.serve, postcard::to_allocvec(task)?, Some(oracle));
        let failed = |error| anyhow!("the hosted compiler failed ({error}); --set compiler=native says why");
        Ok(postcard::from_bytes(&response.map_err(failed)?)?)
    }

    /// Calls `entry` with `message` waiting for it, and gives its response.
    fn exchange(
        &mut self,
        entry: Item,
        mut message: Vec<u8>,
        mut oracle: Option<&mut dyn Oracle>,
    ) -> Result<Vec<u8>> {
        let Hosted { store, imports, memory, fuel, .. } = self;
        let mut left_when_switched_on = 0;
        store.call(entry, &[], &mut |store, import, args| {
            let left = store.fuel().unwrap_or(0);
            let memory = store.memory(*memory);
            match (imports[import as usize].as_str(), args) {
                ("meter", [0]) => *fuel += left_when_switched_on - left,
                ("meter", _) => left_when_switched_on = left,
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

    pub fn fuel(&self) -> Option<u64> {
        self.store.fuel().map(|_| self.fuel)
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
    let settings = Settings { purpose: Purpose::Compiler, fuel, may_cache: true, may_inline: false };
    CODE[fuel as usize]
        .get_or_init(|| Current::compile(MODULE, settings).expect("the built-in module is valid"))
}
