//! The `wasm` target: the Wasm engine, with fuel.

use std::borrow::Cow;

use anyhow::{Context, anyhow};
use inlab_emit::wasm::{
    Constants, CounterMemory, ExportKind, Extension, FunctionIndices, Indices, Rewrite, main_memory,
};
use inlab_guest_ir::ir::{FuncId, Function, Module, Op, Signature};
use inlab_guest_ir::params::{FuelModel, Params};
use rustc_hash::FxHashMap;

use super::costs::{Costs, Provenance, Tally};
use super::statistics::{self, Statistics};
use super::work::{Bill, Work, fuel_per_cycle};
use super::{Haste, Host, Machine, Meter, Process, Stop};
use crate::engine::{Current, Engine, Given, Item, Purpose, Settings, Store, no_host};
use crate::stopwatch::{self, Phase};

/// A table can hold only what a module exports, so the hook of [`Exposure::Counters`] passes through this one.
const HOOK_MODULE: &str =
    r#"(module (func (export "hook") (import "host" "hook") (param i64 i64 i64) (result i64)))"#;

/// Counters need fuel too, so a process that counts may use this many times `limit.fuel`.
const COUNTING_FUEL_FACTOR: u64 = 16;

/// How much of an instance can be reached from outside. Whatever is exposed takes time to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    /// Its exported functions and its memory.
    Exports,
    /// The same. The first entry of its last table becomes a host function from three `i64`s to one, with this id.
    Counters(FuncId),
    /// Its globals, table 0 and all its functions, as [`Machine::install`] needs.
    All,
}

/// `function` with no operation that Wasm lacks.
pub(crate) fn portable<'f>(function: &'f Function, params: &Params) -> Cow<'f, Function> {
    let mut function = Cow::Borrowed(function);
    if function.insts.values().any(|inst| matches!(inst.op, Op::BitPermute(_))) {
        inlab_guest_ir::bitpermute::lower(function.to_mut(), params.bitpermute_unroll_limit);
    }
    function
}

/// A lowered module as standalone Wasm.
pub fn encode(module: &Module, params: &Params) -> Result<Vec<u8>, inlab_emit::wasm::Error> {
    let mut module = module.clone();
    module
        .edit_bodies(|function| inlab_guest_ir::bitpermute::lower(function, params.bitpermute_unroll_limit));
    inlab_emit::wasm::module(&module)
}

/// An instance in the engine, and its host.
pub struct WasmProcess<H> {
    store: Box<dyn Store>,
    parts: Parts,
    host: H,
}

/// What has been put into a store.
#[derive(Default)]
struct Parts {
    /// The module's signatures, globals, memory and tables.
    outline: Module,
    functions: FxHashMap<FuncId, (Item, Signature)>,
    memory: Option<Item>,
    table: Option<Item>,
    globals: Vec<Item>,
    /// The [`CounterMemory`] of the first instance.
    counters: Option<Item>,
    params: Params,
    /// The counters of each instance, if the process counts.
    tallies: Option<Vec<(Item, Tally)>>,
    bill: Bill,
    statistics: Statistics,
}

impl<H: Host> WasmProcess<H> {
    /// Instantiates `bytes`, of which `module` is the IR, and runs its start function. The bodies in `module`
    /// are not looked at.
    ///
    /// If `counted` describes the bodies of `bytes`, in order, all code gets counters for [`Process::costs`]. The
    /// meter includes their fuel, so that is for a replay.
    pub fn start(
        bytes: &[u8],
        counted: Option<Vec<(FuncId, Provenance)>>,
        module: &Module,
        exposure: Exposure,
        params: &Params,
        host: H,
    ) -> Result<Self, Stop> {
        let factor = if counted.is_some() { COUNTING_FUEL_FACTOR } else { 1 };
        let params = &Params { limit_fuel: params.limit_fuel.saturating_mul(factor), ..params.clone() };
        let indices = FunctionIndices::new(module);
        let mut functions: Vec<FuncId> = match exposure {
            Exposure::All => module.functions.keys().collect(),
            _ => module.exports.iter().map(|&(_, id)| id).chain(module.start).collect(),
        };
        functions.sort_unstable();
        functions.dedup();
        let globals = if exposure == Exposure::All { module.globals.len() as u32 } else { 0 };
        let last_table = (module.tables.len() as u32).checked_sub(1);
        let table = match exposure {
            Exposure::Exports => None,
            Exposure::Counters(_) => last_table,
            Exposure::All => last_table.map(|_| 0),
        };
        let exposed = (functions.iter().map(|&id| (ExportKind::Func, indices.function(id))))
            .chain(module.memory.map(|_| (ExportKind::Memory, main_memory(bytes))))
            .chain(table.map(|index| (ExportKind::Table, index)))
            .chain((0..globals).map(|index| (ExportKind::Global, index)));
        let exports: Vec<_> =
            exposed.zip(0..).map(|((kind, i), n)| (format!("\0inlab{n}"), kind, i)).collect();
        // There is one thread. A shared memory would escape the limit on memory, and could be waited on for ever.
        let rewrite = Rewrite { exports, without_start: true, unshared: true, ..Rewrite::default() };
        let mut bytes = rewrite.apply(bytes).map_err(anyhow::Error::from)?;
        let tally = counted.map(|bodies| Tally::add_to(&mut bytes, bodies, params.fuel_model)).transpose()?;
        let purpose = if exposure == Exposure::All { Purpose::Piece } else { Purpose::Program };
        let may_split = exposure == Exposure::Exports;
        let code = Current::compile(&bytes, Settings { may_split, ..settings(purpose, params) })?;

        let (mut imported, mut imports) = (indices.order().iter(), Vec::new());
        for import in Current::imports(&code) {
            let (module, name) = (import.module, import.name);
            let id = import.signature.and(imported.next());
            let missing = || format!("the import `{module}.{name}` is not provided; only functions are");
            imports.push(Given::Host(id.with_context(missing)?.as_u32()));
        }
        let mut store = Current::store(&code, params.limit_memory);
        // Setting up memory may be metered, but is no part of the run.
        store.set_fuel(u64::MAX);
        let exports: FxHashMap<_, _> =
            store.instantiate(&code, &imports, &mut no_host)?.into_iter().collect();

        let (mut parts, mut functions) = (Parts::new(module, params), functions.into_iter());
        parts.counters = exports.get(CounterMemory::EXPORT).copied();
        parts.tallies = tally.map(|tally| vec![(exports[CounterMemory::EXPORT], tally)]);
        for (name, kind, _) in &rewrite.exports {
            let item = exports[name];
            let typed = |id: FuncId| (id, (item, module.signatures[module.functions[id].signature].clone()));
            match kind {
                ExportKind::Func => parts.functions.extend(functions.next().map(typed)),
                ExportKind::Memory => parts.memory = Some(item),
                ExportKind::Table => parts.table = Some(item),
                _ => parts.globals.push(item),
            }
        }
        if let (Exposure::Counters(id), Some(table)) = (exposure, parts.table) {
            let hook = Current::compile(
                &wat::parse_str(HOOK_MODULE).expect("it is valid"),
                settings(purpose, params),
            )?;
            let exports = store.instantiate(&hook, &[Given::Host(id.as_u32())], &mut no_host)?;
            store.set_entry(table, 0, exports[0].1)?;
        }
        store.set_fuel(fuel_given(params));
        let mut process = WasmProcess { store, parts, host };
        if let Some(start) = module.start {
            process.call(start, &[])?;
        }
        Ok(process)
    }

    /// The host, and the bytes of the module's [`CounterMemory`] if it has one.
    pub fn host_and_counters(&mut self) -> (&mut H, &[u8]) {
        (&mut self.host, self.parts.counters.map_or(&[], |memory| self.store.memory(memory)))
    }
}

fn settings(purpose: Purpose, params: &Params) -> Settings {
    Settings {
        purpose,
        fuel: params.fuel_model,
        may_cache: params.wasmtime_cache,
        may_split: false,
        may_inline: params.wasmtime_inline,
    }
}

impl Parts {
    fn new(module: &Module, params: &Params) -> Self {
        let outline = Module {
            signatures: module.signatures.clone(),
            globals: module.globals.clone(),
            memory: module.memory,
            tables: module.tables.clone(),
            ..Module::default()
        };
        Parts { outline, params: params.clone(), ..Parts::default() }
    }

    fn function(&self, id: FuncId) -> Result<Item, Stop> {
        Ok(self.functions.get(&id).with_context(|| format!("{id} is neither exported nor installed"))?.0)
    }
}

impl<H: Host> Process<H> for WasmProcess<H> {
    fn call(&mut self, function: FuncId, args: &[u64]) -> Result<Vec<u64>, Stop> {
        let _running = stopwatch::begin(Phase::Running);
        let WasmProcess { store, parts, host } = self;
        let end = store.call(parts.function(function)?, args, &mut |store, import, args| {
            host.call(&mut View { store, parts }, FuncId::at(import), args)
        });
        // The fuel is looked at only in loops and calls, so a program may also end after it has run out.
        if store.fuel() == Some(0) {
            return Err(out_of_fuel(&parts.params));
        }
        end
    }

    fn with(&mut self, action: &mut dyn FnMut(&mut H, &mut dyn Machine)) {
        action(&mut self.host, &mut View { store: &mut *self.store, parts: &mut self.parts });
    }

    fn costs(&mut self) -> Costs {
        let mut costs = Costs::new();
        for (counters, tally) in self.parts.tallies.iter().flatten() {
            tally.read(self.store.memory(*counters), &mut costs);
        }
        if self.parts.tallies.is_some() {
            self.parts.bill.add_to(&mut costs);
        }
        costs
    }
}

/// The process, as its host sees it.
struct View<'a> {
    store: &'a mut dyn Store,
    parts: &'a mut Parts,
}

impl Machine for View<'_> {
    fn install(&mut self, functions: &[Function], haste: Haste) -> Result<u64, Stop> {
        let parts = &mut *self.parts;
        let mut lowered: Vec<_> =
            functions.iter().map(|function| portable(function, &parts.params)).collect();
        lowered.iter_mut().for_each(|function| parts.statistics.adopt(function));
        let lowered: Vec<&Function> = lowered.iter().map(AsRef::as_ref).collect();
        // Counters need the origins.
        let may_share = haste == Haste::ToStart && parts.tallies.is_none();
        let constants = if may_share { Constants::Imported } else { Constants::Inline };
        let mut extension =
            Extension::new(&parts.outline, &lowered, constants, |id| Some(&parts.functions.get(&id)?.1))
                .map_err(|id| anyhow!("{id} is called before it is installed"))?;
        let counting_bytes: u64 = extension.origins.iter().map(|origins| statistics::bytes(origins)).sum();
        let origins = extension.origins.drain(..).map(Provenance::Emitted);
        let bodies = functions.iter().map(|function| function.id).zip(origins);
        let count = |_| Tally::add_to(&mut extension.bytes, bodies.collect(), parts.params.fuel_model);
        let tally = parts.tallies.as_ref().map(count).transpose()?;
        let needs = &extension.needs;
        let items = (needs.functions.iter().map(|id| parts.functions[id].0))
            .chain(parts.table.filter(|_| needs.table))
            .chain(parts.memory)
            .chain(parts.globals.iter().take(needs.globals as usize).copied());
        let constants = needs.constants.iter().map(|&(ty, bits)| Given::Constant(ty, bits));
        let imports: Vec<_> = items.map(Given::Item).chain(constants).collect();
        let (settings, warmup) = (settings(Purpose::Piece, &parts.params), parts.params.wasmtime_warmup);
        let exports = self.store.extend(&extension.bytes, &imports, settings, haste, warmup)?;
        let added = functions.iter().zip(&exports).map(|(ir, &item)| (ir.id, (item, ir.signature())));
        parts.functions.extend(added);
        if let Some(tallies) = &mut parts.tallies {
            tallies.extend(exports.get(functions.len()).copied().zip(tally));
        }
        Ok(extension.code_bytes - counting_bytes)
    }

    fn set_entry(&mut self, index: u32, function: FuncId) -> Result<(), Stop> {
        self.store.set_entry(
            self.parts.table.context("there is no table")?,
            index,
            self.parts.function(function)?,
        )
    }

    fn memory(&mut self) -> &mut [u8] {
        self.parts.memory.map_or(&mut [], |memory| self.store.memory(memory))
    }

    fn grow_memory(&mut self, pages: u32) -> Result<(), Stop> {
        self.store.grow(self.parts.memory.context("there is no memory")?, pages)
    }

    fn charge(&mut self, work: Work, units: u64) -> Result<(), Stop> {
        let Parts { params, bill, .. } = self.parts;
        // Asking an unmetered store for its fuel is slow.
        let is_metered = params.fuel_model != FuelModel::Off;
        let Some(left) = is_metered.then(|| self.store.fuel()).flatten() else { return Ok(()) };
        let fuel = work.cycles(units) * fuel_per_cycle(params.fuel_model);
        let paid = bill.pay(work, fuel, left.saturating_sub(1));
        self.store.set_fuel(paid.map_or(0, |paid| left - paid));
        paid.map(drop).ok_or_else(|| out_of_fuel(params))
    }

    fn hold(&mut self, bytes: u64) -> Result<(), Stop> {
        self.store.hold(bytes)
    }

    fn meter(&mut self) -> Meter {
        let Parts { params, memory, statistics, bill, .. } = &self.parts;
        let counting =
            memory.map_or(0, |memory| statistics.fuel(self.store.memory(memory), params.fuel_model));
        let used = |left: u64| match left {
            0 => params.limit_fuel,
            _ => (fuel_given(params) - left).saturating_sub(counting),
        };
        let fuel = self.store.fuel().map(used);
        Meter { fuel, host_fuel: fuel.and(Some(bill.total)), ..Meter::default() }
    }
}

fn out_of_fuel(params: &Params) -> Stop {
    Stop::Limit(format!("used all {} fuel of limit.fuel", params.limit_fuel))
}

/// One more than a program may use, since 0 is left however far it has overdrawn.
fn fuel_given(params: &Params) -> u64 {
    params.limit_fuel.saturating_add(1)
}
