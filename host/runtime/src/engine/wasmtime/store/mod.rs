//! A wasmtime store, seen from outside a call or from a host function.

mod lazy;

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::Arc;

use inlab_guest_ir::ir::{Signature, Type};
use smallvec::SmallVec;
use wasmtime::{
    AsContextMut, Caller, Engine, Extern, Func, FuncType, Global, GlobalType, Instance, Memory, Module,
    Mutability, Ref, StoreContextMut, TypedFunc, Val, ValType,
};

use super::bits::{self, from_bits, to_bits};
use super::limits::MemoryLimit;
use super::piece::Piece;
use super::stop;
use super::versions::{Code, Split};
use crate::engine::{Callback, Given, Haste, Item, Settings, Store};
use crate::stop::Stop;

struct State {
    items: Vec<Extern>,
    limit: MemoryLimit,
    lazy: lazy::Lazy,
    /// The function that [`Store::enter`] called last, whose type has been checked.
    entered: Option<(usize, Arc<TypedFunc<(), ()>>)>,
    /// Set only while [`Context::lending`] borrows it. A store cannot hold a borrow.
    host: Option<NonNull<Callback<'static>>>,
}

struct Context<C>(C);

pub(super) fn new(engine: &Engine, most_bytes: u64) -> Box<dyn Store> {
    let state = State {
        items: Vec::new(),
        limit: MemoryLimit::new(most_bytes),
        lazy: Default::default(),
        entered: None,
        host: None,
    };
    let mut store = wasmtime::Store::new(engine, state);
    store.limiter(|state| &mut state.limit);
    Box::new(Context(store))
}

impl<C: AsContextMut<Data = State>> Context<C> {
    fn item(&self, item: Item) -> Extern {
        self.0.as_context().data().items[item.0].clone()
    }

    fn memory_of(&self, item: Item) -> Memory {
        self.item(item).into_memory().expect("the item is a memory")
    }

    /// Does `work`, during which `host` serves the host functions.
    #[allow(unsafe_code)]
    fn lending<T>(&mut self, host: &mut Callback, work: impl FnOnce(StoreContextMut<State>) -> T) -> T {
        // SAFETY: only the lifetime changes, and the pointer is taken back before the borrow ends.
        let host =
            unsafe { std::mem::transmute::<NonNull<Callback>, NonNull<Callback<'static>>>(host.into()) };
        let outer = self.0.as_context_mut().data_mut().host.replace(host);
        let result = work(self.0.as_context_mut());
        self.0.as_context_mut().data_mut().host = outer;
        result
    }

    /// Makes items of an instance's exports.
    fn keep(&mut self, exports: Vec<(String, Extern)>) -> Vec<(String, Item)> {
        let mut store = self.0.as_context_mut();
        let items = &mut store.data_mut().items;
        let keep = |(name, export)| {
            items.push(export);
            (name, Item(items.len() - 1))
        };
        exports.into_iter().map(keep).collect()
    }
}

/// What is given for each import that is `wanted`.
fn supply<'m>(
    store: &mut StoreContextMut<State>,
    wanted: impl IntoIterator<Item = wasmtime::ImportType<'m>>,
    imports: &[Given],
) -> Vec<Extern> {
    let supply = |(&given, wanted): (&Given, wasmtime::ImportType)| match given {
        Given::Item(item) => store.data().items[item.0].clone(),
        Given::Host(id) => host_function(&mut *store, id, wanted.ty().unwrap_func().clone()).into(),
        Given::Constant(ty, bits) => {
            let ty = if ty == Type::I32 { ValType::I32 } else { ValType::I64 };
            let value = from_bits(&ty, bits);
            let global = Global::new(&mut *store, GlobalType::new(ty, Mutability::Const), value);
            global.expect("the value has that type").into()
        }
    };
    imports.iter().zip(wanted).map(supply).collect()
}

/// Adds an instance, and gives its exports.
fn instantiate(
    store: &mut StoreContextMut<State>,
    code: &Module,
    imports: &[Given],
) -> wasmtime::Result<Vec<(String, Extern)>> {
    let imports = supply(store, code.imports(), imports);
    store.data_mut().limit.exempt_counters(code);
    exports_of(store, code, &imports)
}

/// The same for a module in parts.
fn instantiate_parts(
    store: &mut StoreContextMut<State>,
    code: &Code,
    Split { state, groups, head }: &Split,
    imports: &[Given],
) -> wasmtime::Result<Vec<(String, Extern)>> {
    let mut functions: BTreeMap<u32, Extern> = (0..).zip(supply(store, code.imports(), imports)).collect();
    store.data_mut().limit.exempt_counters(head);
    let state: Vec<_> = exports_of(store, state, &[])?.into_iter().map(|(_, export)| export).collect();
    let mut links = Vec::new();
    for (group, own, callees) in groups {
        let mut exports = exports_of(store, group, &state)?.into_iter().map(|(_, export)| export);
        functions.extend(own.iter().copied().zip(&mut exports));
        links.extend(callees.iter().zip(exports.filter_map(Extern::into_global)));
    }
    let imports: Vec<_> = state.into_iter().chain(functions.values().cloned()).collect();
    let exports = exports_of(store, head, &imports)?;
    for (callee, link) in links {
        link.set(&mut *store, Val::FuncRef(functions[callee].clone().into_func()))?;
    }
    Ok(exports)
}

fn exports_of(
    store: &mut StoreContextMut<State>,
    code: &Module,
    imports: &[Extern],
) -> wasmtime::Result<Vec<(String, Extern)>> {
    let instance = Instance::new(&mut *store, code, imports)?;
    Ok(instance.exports(store).map(|export| (export.name().into(), export.into_extern())).collect())
}

impl<C: AsContextMut<Data = State>> Store for Context<C> {
    fn instantiate(
        &mut self,
        code: &Code,
        imports: &[Given],
        host: &mut Callback,
    ) -> Result<Vec<(String, Item)>, Stop> {
        let exports = self.lending(host, |mut store| match code {
            Code::Whole(module) => instantiate(&mut store, module, imports),
            Code::Split(split) => instantiate_parts(&mut store, code, split, imports),
        });
        Ok(self.keep(exports.map_err(stop)?))
    }

    fn extend(
        &mut self,
        wasm: &[u8],
        imports: &[Given],
        settings: Settings,
        haste: Haste,
        warmup: u32,
    ) -> Result<Vec<Item>, Stop> {
        let (piece, store) = (Piece::of(wasm, settings), &mut self.0.as_context_mut());
        if warmup > 0 && piece.program().is_some() {
            return Ok(lazy::add(store, piece, imports, haste, warmup));
        }
        let exports = lazy::add_compiled(store, &piece, imports).map_err(stop)?;
        Ok(self.keep(exports).into_iter().map(|(_, item)| item).collect())
    }

    fn call(&mut self, function: Item, args: &[u64], host: &mut Callback) -> Result<Vec<u64>, Stop> {
        let function = self.item(function).into_func().expect("the item is a function");
        let ty = function.ty(&self.0);
        let bits = args.iter().copied().chain(std::iter::repeat(0));
        let args: Vec<Val> = ty.params().zip(bits).map(|(ty, bits)| from_bits(&ty, bits)).collect();
        let mut results = vec![Val::I32(0); ty.results().len()];
        self.lending(host, |store| function.call(store, &args, &mut results)).map_err(stop)?;
        Ok(results.iter().map(to_bits).collect())
    }

    fn enter(&mut self, function: Item) -> Result<(), Stop> {
        let known = self.0.as_context().data().entered.clone().filter(|(item, _)| *item == function.0);
        let typed = match known {
            Some((_, typed)) => typed,
            None => {
                let untyped = self.item(function).into_func().expect("the item is a function");
                let typed = Arc::new(untyped.typed(&self.0).map_err(stop)?);
                self.0.as_context_mut().data_mut().entered = Some((function.0, typed.clone()));
                typed
            }
        };
        typed.call(&mut self.0, ()).map_err(stop)
    }

    fn signature(&self, item: Item) -> Option<Signature> {
        Some(bits::signature(&self.item(item).into_func()?.ty(&self.0)))
    }

    fn memory(&mut self, memory: Item) -> &mut [u8] {
        self.memory_of(memory).data_mut(self.0.as_context_mut())
    }

    fn grow(&mut self, memory: Item, pages: u32) -> Result<(), Stop> {
        let grown = self.memory_of(memory).grow(&mut self.0, pages.into());
        grown.map(drop).map_err(|error| error.downcast().unwrap_or_else(|_| Stop::memory_at_maximum()))
    }

    fn hold(&mut self, bytes: u64) -> Result<(), Stop> {
        self.0.as_context_mut().data_mut().limit.hold(bytes).map_err(stop)
    }

    fn set_entry(&mut self, table: Item, index: u32, function: Item) -> Result<(), Stop> {
        let table = self.item(table).into_table().expect("the item is a table");
        lazy::note_entry(self.0.as_context().data(), table, index.into(), function);
        let function = self.item(function).into_func();
        table.set(&mut self.0, index.into(), Ref::Func(function)).map_err(stop)
    }

    fn fuel(&self) -> Option<u64> {
        self.0.as_context().get_fuel().ok()
    }

    fn set_fuel(&mut self, fuel: u64) {
        // A store that is not metered refuses it.
        self.0.as_context_mut().set_fuel(fuel).ok();
    }
}

#[allow(unsafe_code)]
fn serve(caller: Caller<State>, id: u32, args: &[u64]) -> wasmtime::Result<u64> {
    let mut host = caller.data().host.expect("code runs only while a host is lent");
    // SAFETY: code runs only within the `lending` that set this pointer, which holds the borrow and does not use
    // it. If the host runs code in its turn, that is within a `lending` of another callback.
    let host = unsafe { host.as_mut() };
    host(&mut Context(caller), id, args).map_err(wasmtime::Error::new)
}

/// The function that passes its calls to the host, under the number `id`.
fn host_function(store: impl AsContextMut<Data = State>, id: u32, ty: FuncType) -> Func {
    // Ruby's imports are called often and have only `i64`s. A typed function skips the conversions.
    macro_rules! typed {
        ($($count:literal: $($arg:ident)*;)*) => {
            match (ty.params().len(), ty.results().len()) {
                $(($count, 0) => return Func::wrap(store, move |caller: Caller<State>, $($arg: u64),*| {
                    serve(caller, id, &[$($arg),*]).map(drop)
                }),
                ($count, 1) => return Func::wrap(store, move |caller: Caller<State>, $($arg: u64),*| {
                    serve(caller, id, &[$($arg),*])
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
        let bits = serve(caller, id, &args.iter().map(to_bits).collect::<SmallVec<[u64; 12]>>())?;
        results.iter_mut().zip(&result_types).for_each(|(result, ty)| *result = from_bits(ty, bits));
        Ok(())
    })
}
