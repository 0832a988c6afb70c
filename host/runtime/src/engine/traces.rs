//! Runs the Wasm into which the emulator translates its hot traces.

use std::io;

use inlab_guest_ir::params::FuelModel;

use super::{Current, Engine, Given, Item, Purpose, Settings, Store, export, no_host};
use crate::stop::Stop;

/// The emulator counts for itself, and its code is that of one run.
const SETTINGS: Settings = Settings {
    purpose: Purpose::Emulator,
    fuel: FuelModel::Off,
    may_cache: false,
    may_split: false,
    may_inline: false,
};

/// The modules of one emulator.
pub(crate) struct Traces {
    store: Box<dyn Store>,
    exports: Vec<(String, Item)>,
    memory: Item,
    enter: Item,
}

fn failure(stop: Stop) -> io::Error {
    io::Error::other(stop.to_string())
}

fn item(exports: &[(String, Item)], name: &str) -> Item {
    export(exports, name).expect("an earlier module of the emulator's exports it")
}

impl inlab_emulator::Engine for Traces {
    fn start(wasm: &[u8]) -> io::Result<Traces> {
        let code = Current::compile(wasm, SETTINGS).map_err(failure)?;
        // The machine around the emulator holds the program to its limit.
        let mut store = Current::store(&code, u64::MAX);
        let exports = store.instantiate(&code, &[], &mut no_host).map_err(failure)?;
        Ok(Traces { store, memory: item(&exports, "memory"), enter: item(&exports, "enter"), exports })
    }

    fn add(&mut self, wasm: &[u8]) -> io::Result<()> {
        let code = Current::compile(wasm, SETTINGS).map_err(failure)?;
        let supply = |wanted: &super::Wanted| Given::Item(item(&self.exports, &wanted.name));
        let imports: Vec<Given> = Current::imports(&code).iter().map(supply).collect();
        self.exports.extend(self.store.instantiate(&code, &imports, &mut no_host).map_err(failure)?);
        Ok(())
    }

    fn memory(&mut self) -> &mut [u8] {
        self.store.memory(self.memory)
    }

    fn grow(&mut self, pages: u32) -> io::Result<()> {
        self.store.grow(self.memory, pages).map_err(failure)
    }

    fn enter(&mut self) -> io::Result<()> {
        self.store.enter(self.enter).map_err(failure)
    }
}
