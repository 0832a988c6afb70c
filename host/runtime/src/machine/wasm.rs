//! The `wasm` target: wasmtime, with fuel.

use std::borrow::Cow;

use anyhow::{Context, anyhow};
use inlab_emit::wasm::{
    Constant, Constants, CounterMemory, ExportKind, Extension, FunctionIndices, Indices, Rewrite,
};
use inlab_guest_ir::ir::{Body, FuncId, Function, Module, Op, Signature, Type};
use inlab_guest_ir::params::{FuelModel, Params};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wasmtime::{
    AsContextMut, Caller, Extern, ExternType, Func, FuncType, Global, GlobalType, Instance, Memory,
    Mutability, Ref, Store, StoreContextMut, Table, Trap, Val, ValType,
};

use super::bits::{from_bits, to_bits};
use super::code_cache::{compile_program, compile_remembering};
use super::costs::{Costs, Provenance, Tally};
use super::engine::{Threads, engine};
use super::limits::MemoryLimit;
use super::{Haste, Host, Machine, Meter, Process, Stop};

/// Counters need fuel too, so a process that counts may use this many times `limit.fuel`.
const COUNTING_FUEL_FACTOR: u64 = 16;

/// How much of an instance can be reached from outside. Whatever is exposed takes time to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    /// Its exported functions and its memory.
    Exports,
    /// The same. The first entry of its last table becomes a host function of three `i64`s with this id.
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
    for declaration in module.functions.values_mut() {
        if let Body::Ir(function) = &mut declaration.body {
            inlab_guest_ir::bitpermute::lower(function, params.bitpermute_unroll_limit);
        }
    }
    inlab_emit::wasm::module(&module)
}

/// An instance in wasmtime, and its host.
pub struct WasmProcess<H: Host> {
    store: Store<State<H>>,
}

struct State<H> {
    /// Taken out for the length of a host call.
    host: Option<Box<H>>,
    /// The module's signatures, globals, memory and tables.
    outline: Module,
    functions: FxHashMap<FuncId, (Func, Signature)>,
    memory: Option<Memory>,
    table: Option<Table>,
    globals: Vec<Global>,
    /// The [`CounterMemory`] of the first instance.
    counters: Option<Memory>,
    memory_limit: MemoryLimit,
    params: Params,
    /// The counters of each instance, if the process counts.
    tallies: Option<Vec<(Instance, Tally)>>,
}

impl<H: Host> WasmProcess<H> {
    /// Instantiates `bytes`, of which `module` is the IR, and runs its start function. The bodies in `module`
    /// are not looked at, so they may be opaque.
    pub fn start(
        bytes: &[u8],
        module: &Module,
        exposure: Exposure,
        params: &Params,
        host: H,
    ) -> Result<Self, Stop> {
        Self::new(bytes, None, module, exposure, params, host)
    }

    /// The same with counters in all code, for [`Process::costs`]. The meter includes their fuel, so this is
    /// for a replay. `bodies` describes those of `bytes`, in order.
    pub fn counting(
        bytes: &[u8],
        bodies: Vec<(FuncId, Provenance)>,
        module: &Module,
        exposure: Exposure,
        params: &Params,
        host: H,
    ) -> Result<Self, Stop> {
        let limit_fuel = params.limit_fuel.saturating_mul(COUNTING_FUEL_FACTOR);
        Self::new(bytes, Some(bodies), module, exposure, &Params { limit_fuel, ..params.clone() }, host)
    }

    fn new(
        bytes: &[u8],
        counted: Option<Vec<(FuncId, Provenance)>>,
        module: &Module,
        exposure: Exposure,
        params: &Params,
        host: H,
    ) -> Result<Self, Stop> {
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
            .chain(module.memory.map(|_| (ExportKind::Memory, 0)))
            .chain(table.map(|index| (ExportKind::Table, index)))
            .chain((0..globals).map(|index| (ExportKind::Global, index)));
        let exports: Vec<_> =
            exposed.zip(0..).map(|((kind, i), n)| (format!("\0inlab{n}"), kind, i)).collect();
        // There is one thread. A shared memory would escape the limit on memory, and could be waited on for ever.
        let rewrite = Rewrite { exports, without_start: true, unshared: true, ..Rewrite::default() };
        let mut bytes = rewrite.apply(bytes).map_err(anyhow::Error::from)?;
        let tally = counted.map(|bodies| Tally::add_to(&mut bytes, bodies, params.fuel_model)).transpose()?;
        // Code that is installed later comes a function at a time, and shares the engine.
        let threads = if exposure == Exposure::All { Threads::One } else { Threads::All };
        let compiled = compile_program(engine(params.fuel_model, threads), &bytes, params).map_err(stop)?;

        let mut store = Store::new(compiled.engine(), State::new(module, params, host));
        store.limiter(|state| &mut state.memory_limit);
        let mut imported = indices.order().iter();
        let mut imports = Vec::new();
        for import in compiled.imports() {
            let (ExternType::Func(ty), Some(&id)) = (import.ty(), imported.next()) else {
                let (module, name) = (import.module(), import.name());
                return Err(
                    anyhow!("the import `{module}.{name}` is not provided; only functions are").into()
                );
            };
            imports.push(Extern::Func(host_function(&mut store, id, ty)));
        }
        // Setting up memory may be metered, but is no part of the run. Unmetered stores refuse fuel.
        store.set_fuel(u64::MAX).ok();
        store.data_mut().memory_limit.exempt_counters(&compiled);
        let instance = Instance::new(&mut store, &compiled, &imports).map_err(stop)?;
        store.data_mut().counters = instance.get_memory(&mut store, CounterMemory::EXPORT);
        store.set_fuel(fuel_given(params)).ok();
        store.data_mut().tallies = tally.map(|tally| vec![(instance, tally)]);

        let mut functions = functions.into_iter();
        for (name, ..) in &rewrite.exports {
            let export = instance.get_export(&mut store, name);
            let state = store.data_mut();
            match export {
                Some(Extern::Func(function)) => {
                    state.functions.extend(functions.next().map(|id| {
                        (id, (function, module.signatures[module.functions[id].signature].clone()))
                    }))
                }
                Some(Extern::Memory(memory)) => state.memory = Some(memory),
                Some(Extern::Table(table)) => state.table = Some(table),
                Some(Extern::Global(global)) => state.globals.push(global),
                _ => {}
            }
        }
        if let (Exposure::Counters(id), Some(table)) = (exposure, store.data().table) {
            let ty = FuncType::new(store.engine(), [const { ValType::I64 }; 3], []);
            let hook = host_function(&mut store, id, ty);
            table.set(&mut store, 0, Ref::Func(Some(hook))).map_err(stop)?;
        }
        let mut process = WasmProcess { store };
        if let Some(start) = module.start {
            process.call(start, &[])?;
        }
        Ok(process)
    }

    /// The bytes of the module's [`CounterMemory`], if it has one.
    pub fn counters(&self) -> &[u8] {
        self.store.data().counters.map_or(&[], |memory| memory.data(&self.store))
    }
}

impl<H> State<H> {
    fn new(module: &Module, params: &Params, host: H) -> Self {
        let outline = Module {
            signatures: module.signatures.clone(),
            globals: module.globals.clone(),
            memory: module.memory,
            tables: module.tables.clone(),
            ..Module::default()
        };
        State {
            host: Some(Box::new(host)),
            outline,
            functions: FxHashMap::default(),
            memory: None,
            table: None,
            globals: Vec::new(),
            counters: None,
            memory_limit: MemoryLimit::new(params.limit_memory),
            params: params.clone(),
            tallies: None,
        }
    }

    fn function(&self, id: FuncId) -> Result<Func, Stop> {
        Ok(self.functions.get(&id).with_context(|| format!("{id} is neither exported nor installed"))?.0)
    }
}

impl<H: Host> Process<H> for WasmProcess<H> {
    fn call(&mut self, function: FuncId, args: &[u64]) -> Result<Vec<u64>, Stop> {
        let function = self.store.data().function(function)?;
        let ty = function.ty(&self.store);
        let bits = args.iter().copied().chain(std::iter::repeat(0));
        let args: Vec<Val> = ty.params().zip(bits).map(|(ty, bits)| from_bits(&ty, bits)).collect();
        let mut results = vec![Val::I32(0); ty.results().len()];
        let end = function.call(&mut self.store, &args, &mut results);
        // wasmtime looks at the fuel only in loops and calls, so a program may also end after it has run out.
        if self.store.get_fuel().is_ok_and(|left| left == 0) {
            return Err(Stop::Limit(format!(
                "used all {} fuel of limit.fuel",
                self.store.data().params.limit_fuel
            )));
        }
        end.map(|()| results.iter().map(to_bits).collect()).map_err(stop)
    }

    fn with(&mut self, action: &mut dyn FnMut(&mut H, &mut dyn Machine)) {
        lend(self.store.as_context_mut(), action);
    }

    fn costs(&mut self) -> Costs {
        let (tallies, mut costs) = (self.store.data_mut().tallies.take(), Costs::new());
        for (instance, tally) in tallies.iter().flatten() {
            tally.read(*instance, &mut self.store, &mut costs);
        }
        self.store.data_mut().tallies = tallies;
        costs
    }

    fn into_host(self: Box<Self>) -> H {
        *self.store.into_data().host.expect("no host call is under way")
    }
}

/// The store, as a host sees it.
struct View<'s, H: 'static>(StoreContextMut<'s, State<H>>);

fn lend<H: Host, T>(
    mut store: StoreContextMut<State<H>>,
    action: impl FnOnce(&mut H, &mut dyn Machine) -> T,
) -> T {
    let mut host = store.data_mut().host.take().expect("a host cannot call back into the program");
    let mut view = View(store);
    let result = action(&mut host, &mut view);
    view.0.data_mut().host = Some(host);
    result
}

impl<H> View<'_, H> {
    fn global_of(&mut self, (ty, bits): Constant) -> Global {
        let ty = if ty == Type::I32 { ValType::I32 } else { ValType::I64 };
        let value = from_bits(&ty, bits);
        Global::new(&mut self.0, GlobalType::new(ty, Mutability::Const), value)
            .expect("the value has that type")
    }
}

impl<H: Host> Machine for View<'_, H> {
    fn install(&mut self, functions: &[Function], haste: Haste) -> Result<u64, Stop> {
        let state = self.0.data();
        let lowered: Vec<_> = functions.iter().map(|function| portable(function, &state.params)).collect();
        let lowered: Vec<&Function> = lowered.iter().map(AsRef::as_ref).collect();
        // Counters need the origins, and under weighted fuel a global costs more than a constant.
        let may_share = haste == Haste::ToStart
            && state.tallies.is_none()
            && state.params.fuel_model != FuelModel::Weighted;
        let constants = if may_share { Constants::Imported } else { Constants::Inline };
        let mut extension =
            Extension::new(&state.outline, &lowered, constants, |id| Some(&state.functions.get(&id)?.1))
                .map_err(|id| anyhow!("{id} is called before it is installed"))?;
        let origins = extension.origins.drain(..).map(Provenance::Emitted);
        let bodies = functions.iter().map(|function| function.id).zip(origins);
        let count = |_| Tally::add_to(&mut extension.bytes, bodies.collect(), state.params.fuel_model);
        let tally = state.tallies.as_ref().map(count).transpose()?;
        let needs = &extension.needs;
        let mut imports: Vec<Extern> = (needs.functions.iter().map(|id| state.functions[id].0.into()))
            .chain(state.table.filter(|_| needs.table).map(Extern::Table))
            .chain(state.memory.map(Extern::Memory))
            .chain(state.globals.iter().take(needs.globals as usize).map(|&global| global.into()))
            .collect();
        imports.extend(needs.constants.iter().map(|&constant| Extern::Global(self.global_of(constant))));
        let compiled =
            compile_remembering(self.0.engine(), &extension.bytes, &self.0.data().params).map_err(stop)?;
        self.0.data_mut().memory_limit.exempt_counters(&compiled);
        let instance = Instance::new(&mut self.0, &compiled, &imports).map_err(stop)?;
        let exported: Vec<Func> =
            instance.exports(&mut self.0).filter_map(|export| export.into_func()).collect();
        let added = functions.iter().zip(exported).map(|(ir, function)| (ir.id, (function, ir.signature())));
        self.0.data_mut().functions.extend(added);
        if let Some((tallies, tally)) = self.0.data_mut().tallies.as_mut().zip(tally) {
            tallies.push((instance, tally));
        }
        Ok(extension.code_bytes)
    }

    fn set_entry(&mut self, index: u32, function: FuncId) -> Result<(), Stop> {
        let (table, function) =
            (self.0.data().table.context("there is no table")?, self.0.data().function(function)?);
        table.set(&mut self.0, index.into(), Ref::Func(Some(function))).map_err(stop)
    }

    fn memory(&mut self) -> &mut [u8] {
        self.0.data().memory.map_or(&mut [], |memory| memory.data_mut(&mut self.0))
    }

    fn grow_memory(&mut self, pages: u32) -> Result<(), Stop> {
        let memory = self.0.data().memory.context("there is no memory")?;
        let grown = memory.grow(&mut self.0, pages.into());
        grown.map(drop).map_err(|error| error.downcast().unwrap_or_else(|_| Stop::memory_at_maximum()))
    }

    fn meter(&mut self) -> Meter {
        let used = |left: u64| fuel_given(&self.0.data().params) - left.max(1);
        Meter { fuel: self.0.get_fuel().ok().map(used), ..Meter::default() }
    }
}

/// One more than a program may use: wasmtime says 0 is left however far a program has overdrawn.
fn fuel_given(params: &Params) -> u64 {
    params.limit_fuel.saturating_add(1)
}

/// The function that passes calls of the import `id` to the host.
fn host_function<H: Host>(store: &mut Store<State<H>>, id: FuncId, ty: FuncType) -> Func {
    let serve = move |mut caller: Caller<State<H>>, args: &[u64]| {
        lend(caller.as_context_mut(), |host, machine| host.call(machine, id, args))
            .map_err(wasmtime::Error::new)
    };
    // Ruby's imports are called often and have only `i64`s. A typed function skips the conversions.
    macro_rules! typed {
        ($($count:literal: $($arg:ident)*;)*) => {
            match (ty.params().len(), ty.results().len()) {
                $(($count, 0) => return Func::wrap(store, move |caller: Caller<State<H>>, $($arg: u64),*| {
                    serve(caller, &[$($arg),*]).map(drop)
                }),
                ($count, 1) => return Func::wrap(store, move |caller: Caller<State<H>>, $($arg: u64),*| {
                    serve(caller, &[$($arg),*])
                }),)*
                _ => {}
            }
        };
    }
    if ty.params().chain(ty.results()).all(|ty| ty.is_i64()) {
        typed! { 0: ; 1: a; 2: a b; 3: a b c; 4: a b c d; 5: a b c d e; 6: a b c d e f; }
    }
    let result_types: Vec<ValType> = ty.results().collect();
    Func::new(store, ty, move |caller, args, results| {
        let bits = serve(caller, &args.iter().map(to_bits).collect::<SmallVec<[u64; 12]>>())?;
        results.iter_mut().zip(&result_types).for_each(|(result, ty)| *result = from_bits(ty, bits));
        Ok(())
    })
}

fn stop(error: wasmtime::Error) -> Stop {
    match error.downcast::<Stop>() {
        Ok(stop) => stop,
        Err(error) => match error.downcast_ref::<Trap>() {
            Some(Trap::StackOverflow) => Stop::Limit("call stack exhausted".into()),
            Some(trap) => Stop::Trap(trap.to_string().trim_start_matches("wasm trap: ").into()),
            None if error.is::<wasmtime::ThrownException>() => Stop::Trap("uncaught exception".into()),
            None => Stop::Internal(anyhow!("{error:#}")),
        },
    }
}
