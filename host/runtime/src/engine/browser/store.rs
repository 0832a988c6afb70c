//! Instances in the browser that share their fuel and their limit on memory.

use std::rc::Rc;
use std::sync::Arc;

use inlab_emit::wasm::CounterMemory;
use inlab_guest_ir::ir::{Signature, Type};
use inlab_guest_ir::params::FuelModel;
use wasmparser::{ExternalKind, TypeRef};

use super::cells::{DEPTH, FUEL, service};
use super::memories::{MOST_BYTES, Memories, USUAL_GROWTH};
use super::outline::Outline;
use super::rewrite::Plan;
use super::script::{self, Handle};
use super::{Browser, Module, traps};
use crate::engine::{Callback, Engine, Given, Haste, Item, Purpose, Settings, Store, no_host};
use crate::stop::Stop;

/// What an [`Item`] stands for.
#[derive(Clone)]
enum Export {
    /// One of the store's [`Memories`].
    Memory(usize),
    /// An object of the browser's, with its type if it is a function.
    Object(Rc<Handle>, Option<Signature>),
}

pub(super) struct Instances {
    exports: Vec<Export>,
    memories: Memories,
    /// The function behind [`service`].
    service: Rc<Handle>,
    is_metered: bool,
    /// Whether calls move on to further stacks.
    is_deep: bool,
    /// The fuel that code sees. It is negative when it is overdrawn.
    fuel: i64,
    /// The fuel that was given beyond what an `i64` holds.
    reserve: u64,
}

impl Instances {
    pub fn new(settings: Settings, most_bytes: u64) -> Self {
        let service = Signature { params: vec![Type::I64; service::PARAMS], results: vec![Type::I64] };
        // The emulator's memory starts empty, and comes to hold a whole address space.
        let most_growth = if settings.purpose == Purpose::Emulator { MOST_BYTES } else { USUAL_GROWTH };
        Instances {
            exports: Vec::new(),
            memories: Memories::new(most_growth, most_bytes),
            service: script::host_function(service::ID, &service).into(),
            is_metered: settings.fuel != FuelModel::Off,
            // The others are called from within a host function, where no stack can be left to wait.
            is_deep: matches!(settings.purpose, Purpose::Program | Purpose::Piece) && script::is_deep(),
            fuel: 0,
            reserve: 0,
        }
    }

    fn object(&self, item: Item) -> Rc<Handle> {
        let Export::Object(handle, _) = &self.exports[item.0] else { panic!("the item is a memory") };
        handle.clone()
    }

    fn memory_of(&self, item: Item) -> usize {
        let Export::Memory(memory) = self.exports[item.0] else { panic!("the item is no memory") };
        memory
    }

    /// The numbers of a new instance's memories, and its other imports.
    fn supply(
        &mut self,
        outline: &Outline,
        imports: &[Given],
    ) -> Result<(Vec<usize>, Vec<Rc<Handle>>), Stop> {
        let (mut memories, mut objects) = (Vec::new(), Vec::new());
        for (&given, (.., ty)) in imports.iter().zip(&outline.imports) {
            match (given, *ty) {
                (Given::Item(item), TypeRef::Memory(_)) => memories.push(self.memory_of(item)),
                (Given::Item(item), _) => objects.push(self.object(item)),
                (Given::Constant(ty, bits), _) => objects.push(script::constant(ty, bits).into()),
                (Given::Host(id), TypeRef::Func(ty)) => {
                    objects.push(script::host_function(id, &outline.signature(ty)).into());
                }
                (Given::Host(_), _) => unreachable!("the host gives only functions"),
            }
        }
        objects.push(self.service.clone());
        let counters = outline.exports.iter().find(|export| export.0 == CounterMemory::EXPORT);
        for (&ty, index) in outline.memories.iter().zip(0..).skip(memories.len()) {
            memories.push(self.memories.add(ty, counters.is_some_and(|counters| counters.2 == index))?);
        }
        for table in &outline.tables[outline.imported_tables..] {
            self.memories.grow_table(table.initial, 0, u64::MAX)?;
        }
        Ok((memories, objects))
    }

    /// Does `work`, which runs code on this store's fuel while `host` serves its host functions.
    fn running<T>(
        &mut self,
        host: &mut Callback,
        work: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, Stop> {
        let mut stopped = None;
        FUEL.set(self.fuel);
        let mut server = |id, args: &[u64]| {
            self.fuel = FUEL.get();
            let result = if id == service::ID { self.serve(args) } else { host(self, id, args) };
            FUEL.set(self.fuel);
            result.map_err(|stop| stopped = Some(stop)).ok()
        };
        let result = script::serving(&mut server, work);
        self.fuel = FUEL.get();
        result.map_err(|message| match stopped {
            Some(stop) => stop,
            None if self.fuel() == Some(0) => Stop::Trap("all fuel consumed by WebAssembly".into()),
            None => traps::stop(message),
        })
    }

    fn serve(&mut self, args: &[u64]) -> Result<u64, Stop> {
        match *args {
            [pages, address, _, service::GROW_MEMORY] => {
                let memory = self.memories.at(address);
                Ok(self.memories.grow(memory, pages)?.unwrap_or(u64::MAX))
            }
            [more, size, maximum, service::GROW_TABLE] => {
                self.memories.grow_table(more, size, maximum).map(|()| 0)
            }
            _ => Err(traps::out_of_bounds()),
        }
    }
}

impl Store for Instances {
    fn instantiate(
        &mut self,
        code: &Arc<Module>,
        imports: &[Given],
        host: &mut Callback,
    ) -> Result<Vec<(String, Item)>, Stop> {
        let Module { outline, settings, .. } = &**code;
        let (memories, objects) = self.supply(outline, imports)?;
        let module = code.compiled(Plan {
            places: memories.iter().map(|&memory| self.memories.place(memory)).collect(),
            fuel: settings.fuel,
            is_checked: matches!(settings.purpose, Purpose::Program | Purpose::Policy),
            is_deep: self.is_deep,
        })?;
        let instance = self.running(host, || script::instantiate(&module, &objects))?;
        let keep = |(place, &(ref name, kind, index)): (usize, &(String, ExternalKind, u32))| {
            let is_function = kind == ExternalKind::Func;
            let signature = is_function.then(|| outline.signature(outline.functions[index as usize]));
            self.exports.push(match kind {
                ExternalKind::Memory => Export::Memory(memories[index as usize]),
                _ => Export::Object(script::export(&instance, place).into(), signature),
            });
            (name.clone(), Item(self.exports.len() - 1))
        };
        Ok(outline.exports.iter().enumerate().map(keep).collect())
    }

    /// A browser's first tier is quick enough that nothing is put off.
    fn extend(
        &mut self,
        wasm: &[u8],
        imports: &[Given],
        settings: Settings,
        _: Haste,
        _: u32,
    ) -> Result<Vec<Item>, Stop> {
        let exports = self.instantiate(&Browser::compile(wasm, settings)?, imports, &mut no_host)?;
        Ok(exports.into_iter().map(|(_, item)| item).collect())
    }

    fn call(&mut self, function: Item, args: &[u64], host: &mut Callback) -> Result<Vec<u64>, Stop> {
        let signature = self.signature(function).expect("the item is a function");
        let (function, is_deep) = (self.object(function), self.is_deep);
        if is_deep {
            DEPTH.set(0);
        }
        self.running(host, || script::call(&function, &signature, args, is_deep))
    }

    fn signature(&self, item: Item) -> Option<Signature> {
        if let Export::Object(_, signature) = &self.exports[item.0] { signature.clone() } else { None }
    }

    fn memory(&mut self, memory: Item) -> &mut [u8] {
        self.memories.bytes(self.memory_of(memory))
    }

    fn grow(&mut self, memory: Item, pages: u32) -> Result<(), Stop> {
        self.memories
            .grow(self.memory_of(memory), pages.into())?
            .map(drop)
            .ok_or_else(Stop::memory_at_maximum)
    }

    fn hold(&mut self, bytes: u64) -> Result<(), Stop> {
        self.memories.hold(bytes)
    }

    fn set_entry(&mut self, table: Item, index: u32, function: Item) -> Result<(), Stop> {
        script::set_entry(&self.object(table), index, &self.object(function)).map_err(traps::stop)
    }

    fn fuel(&self) -> Option<u64> {
        self.is_metered.then(|| self.reserve.saturating_add_signed(self.fuel))
    }

    fn set_fuel(&mut self, fuel: u64) {
        self.fuel = i64::try_from(fuel).unwrap_or(i64::MAX);
        self.reserve = fuel - self.fuel as u64;
    }
}
