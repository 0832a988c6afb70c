//! Instances that are interpreted until their machine code is ready.
//!
//! Each of their functions is a host function at first, a *stub*, so that machine code can call it like any other.
//! Once the instance is warm, the real functions take the stubs' places in the store and in the table. A call that
//! is under way moves to machine code at the start of a loop.

use std::cell::{Cell, OnceCell, RefCell};
use std::mem::MaybeUninit;
use std::rc::Rc;
use std::sync::Arc;

use inlab_emit::wasm::{entered_at_loop, of_one_operator};
use inlab_guest_ir::ir::{Signature, opcode};
use inlab_guest_ir::params::FuelModel;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wasmtime::{
    AsContextMut, Caller, Extern, Func, Memory, Ref, Result, StoreContextMut, Table, Trap, ValRaw,
};

use super::super::bits;
use super::super::piece::Piece;
use super::{State, instantiate};
use crate::engine::interpreter::{Callee, Frame, Pause, Program};
use crate::engine::{Given, Haste, Item};

/// Making an instance of machine code that exists takes about as long as this many steps.
const STEPS_TO_INSTANTIATE: u64 = 2000;
/// Calls into and out of the interpreter take about as long as this many.
const STEPS_PER_CALL: u64 = 20;
/// The interpreter's frames are large, and its tail calls of machine code keep them. So they may nest only so deep.
const DEEPEST: u32 = 1000;

type Context<'a> = StoreContextMut<'a, State>;
type Values = SmallVec<[u64; 8]>;

/// What the interpreter can call.
#[derive(Clone)]
enum Target {
    Native(Func, Rc<Signature>),
    /// One of an instance's own functions.
    Lazy(Rc<Instance>, usize),
}

/// What a store knows about its interpreted code.
#[derive(Default)]
pub(super) struct Lazy {
    /// Each stub, and each other function that the interpreter has called, by its address.
    targets: FxHashMap<usize, Target>,
    /// The stubs, by their items.
    stubs: FxHashMap<usize, (Rc<Instance>, usize)>,
    /// Functions of one operator, by its opcode.
    operators: FxHashMap<[u8; 2], Target>,
    /// How many frames the interpreter has.
    depth: u32,
}

struct Instance {
    piece: Arc<Piece>,
    haste: Haste,
    warmup: u32,
    imports: Vec<Given>,
    /// The same by kind.
    functions: Vec<Target>,
    table: Option<Table>,
    memory: Option<Memory>,
    globals: Vec<u64>,
    /// The item of its first function.
    first: usize,
    /// The steps that the piece has not been told of.
    steps: Cell<u64>,
    /// Where its stubs have been put: a table, an entry, and which function.
    entries: RefCell<Vec<(Table, u64, usize)>>,
    native: OnceCell<Vec<Target>>,
}

/// Adds an instance of `piece`, which can be interpreted, and gives its functions.
pub(super) fn add(
    store: &mut Context,
    piece: Arc<Piece>,
    imports: &[Given],
    haste: Haste,
    warmup: u32,
) -> Vec<Item> {
    let (mut functions, mut table, mut memory, mut globals) = (Vec::new(), None, None, Vec::new());
    for &given in imports {
        match given {
            Given::Constant(_, bits) => globals.push(bits),
            Given::Item(item) => match store.data().items[item.0].clone() {
                Extern::Func(function) => functions.push(target_of(store, function)),
                Extern::Table(imported) => table = table.or(Some(imported)),
                Extern::Memory(imported) => memory = memory.or(Some(imported)),
                other => {
                    globals.extend(other.into_global().map(|global| bits::to_bits(&global.get(&mut *store))))
                }
            },
            Given::Host(_) => unreachable!("a piece imports only what other instances export"),
        }
    }
    let (first, imports, (steps, entries, native)) =
        (store.data().items.len(), imports.into(), Default::default());
    let instance = Instance {
        piece,
        haste,
        warmup,
        imports,
        functions,
        table,
        memory,
        globals,
        first,
        steps,
        entries,
        native,
    };
    let instance = Rc::new(instance);
    let items = (0..instance.program().functions.len()).map(|index| {
        let stub = stub(store, instance.signature(index), first + index);
        let (address, State { items, lazy, .. }) = (stub.to_raw(&mut *store).addr(), store.data_mut());
        lazy.targets.insert(address, Target::Lazy(instance.clone(), index));
        lazy.stubs.insert(items.len(), (instance.clone(), index));
        items.push(stub.into());
        Item(first + index)
    });
    items.collect()
}

/// Notes that an entry of a table has been pointed at `function`.
pub(super) fn note_entry(state: &State, table: Table, entry: u64, function: Item) {
    if let Some((instance, index)) =
        state.lazy.stubs.get(&function.0).filter(|stub| stub.0.native.get().is_none())
    {
        let mut entries = instance.entries.borrow_mut();
        if !entries.iter().any(|&(_, known, of)| (known, of) == (entry, *index)) {
            entries.push((table, entry, *index));
        }
    }
}

/// The instances among `imports` that should run fast. Machine code keeps what it imports, so it must not get their stubs.
fn needed(state: &State, imports: &[Given]) -> Vec<Rc<Instance>> {
    let stubs = imports.iter().filter_map(|given| match given {
        Given::Item(item) => state.lazy.stubs.get(&item.0),
        _ => None,
    });
    stubs.map(|stub| stub.0.clone()).filter(|instance| instance.haste == Haste::ToRun).collect()
}

/// Adds an instance of the machine code of `piece`, and gives its exports.
pub(super) fn add_compiled(
    store: &mut Context,
    piece: &Piece,
    imports: &[Given],
) -> Result<Vec<(String, Extern)>> {
    let module = piece.module()?;
    for instance in needed(store.data(), imports) {
        instance.compiled(store)?;
    }
    instantiate(store, module, imports)
}

#[allow(unsafe_code)]
fn stub(store: &mut Context, signature: &Signature, item: usize) -> Func {
    let ty = bits::func_type(store.engine(), signature);
    let serve = move |mut caller: Caller<State>, raw: &mut [MaybeUninit<ValRaw>]| {
        let (instance, index) = caller.data().lazy.stubs[&item].clone();
        let Signature { params, results } = instance.signature(index);
        // SAFETY: the caller has written an argument for each parameter.
        let args =
            params.iter().zip(&*raw).map(|(&ty, raw)| bits::from_raw(ty, unsafe { raw.assume_init() }));
        let values =
            call(&mut caller.as_context_mut(), Target::Lazy(instance.clone(), index), args.collect())?;
        for ((raw, &ty), bits) in raw.iter_mut().zip(results).zip(values) {
            raw.write(bits::to_raw(ty, bits));
        }
        Ok(())
    };
    // SAFETY: all the types are numbers, which any bits are valid for.
    unsafe { Func::new_unchecked(store, ty, serve) }
}

fn target_of(store: &mut Context, function: Func) -> Target {
    let address = function.to_raw(&mut *store).addr();
    if let Some(target) = store.data().lazy.targets.get(&address) {
        return target.clone();
    }
    let target = Target::Native(function, bits::signature(&function.ty(&*store)).into());
    store.data_mut().lazy.targets.insert(address, target.clone());
    target
}

/// The functions of a new instance of the machine code of `piece`.
fn native_functions(store: &mut Context, piece: &Piece, imports: &[Given]) -> Result<Vec<Target>> {
    let exports = add_compiled(store, piece, imports)?;
    Ok(exports.into_iter().filter_map(|(_, export)| Some(target_of(store, export.into_func()?))).collect())
}

/// How a frame has ended.
enum End {
    Return(Values),
    TailCall(Target, Values),
}

fn call(store: &mut Context, mut target: Target, mut args: Values) -> Result<Values> {
    loop {
        let (instance, index) = match target {
            Target::Native(function, signature) => return call_native(store, function, &signature, &args),
            Target::Lazy(instance, index) => (instance, index),
        };
        if instance.is_warm(store.data()) {
            target = instance.compiled(store)?[index].clone();
            continue;
        }
        store.data_mut().lazy.depth += 1;
        let end = instance.interpret(store, index, &args);
        store.data_mut().lazy.depth -= 1;
        match end? {
            End::Return(results) => return Ok(results),
            End::TailCall(callee, values) => (target, args) = (callee, values),
        }
    }
}

#[allow(unsafe_code)]
fn call_native(store: &mut Context, function: Func, signature: &Signature, args: &[u64]) -> Result<Values> {
    let Signature { params, results } = signature;
    let mut raw: SmallVec<[ValRaw; 8]> = SmallVec::from_elem(ValRaw::u64(0), params.len().max(results.len()));
    raw.iter_mut().zip(params).zip(args).for_each(|((raw, &ty), &bits)| *raw = bits::to_raw(ty, bits));
    // SAFETY: `signature` is the function's own, and there is room for its results. A reference would be null.
    unsafe { function.call_unchecked(store, &mut raw[..])? };
    Ok(results.iter().zip(raw).map(|(&ty, raw)| bits::from_raw(ty, raw)).collect())
}

impl Instance {
    fn program(&self) -> &Program {
        self.piece.program().expect("only a piece that can be interpreted has a lazy instance")
    }

    fn signature(&self, index: usize) -> &Signature {
        let program = self.program();
        &program.signatures[program.functions[index].signature]
    }

    /// Whether a new call should run machine code.
    fn is_warm(&self, state: &State) -> bool {
        if self.native.get().is_some() || state.lazy.depth >= DEEPEST {
            return true;
        }
        if self.steps.get() < STEPS_TO_INSTANTIATE.min(self.piece.most_steps(self.warmup)) {
            return false;
        }
        self.piece.warm_up(self.steps.take(), self.warmup)
    }

    /// Its functions as machine code, which from now on stand where its stubs did.
    fn compiled(&self, store: &mut Context) -> Result<&[Target]> {
        if let Some(functions) = self.native.get() {
            return Ok(functions);
        }
        let functions = native_functions(store, &self.piece, &self.imports)?;
        let entries = self.entries.take();
        for (index, target) in functions.iter().enumerate() {
            let &Target::Native(function, _) = target else { unreachable!("machine code exports no stub") };
            let stub = std::mem::replace(&mut store.data_mut().items[self.first + index], function.into());
            let stub = stub.into_func().map(|stub| stub.to_raw(&mut *store));
            for &(table, entry, _) in entries.iter().filter(|&&(.., of)| of == index) {
                if function_at(store, table, entry).ok().map(|there| there.to_raw(&mut *store)) == stub {
                    table.set(&mut *store, entry, function.into())?;
                }
            }
        }
        Ok(self.native.get_or_init(|| functions))
    }

    fn fuel(&self, store: &Context) -> Result<u64> {
        if self.piece.settings.fuel == FuelModel::Off { Ok(u64::MAX) } else { store.get_fuel() }
    }

    fn set_fuel(&self, store: &mut Context, fuel: u64) -> Result<()> {
        if self.piece.settings.fuel == FuelModel::Off { Ok(()) } else { store.set_fuel(fuel) }
    }

    /// Runs one frame. Like machine code, it pays 1 to start, and leaves its fuel in the store only when it calls or ends.
    fn interpret(self: &Rc<Self>, store: &mut Context, index: usize, args: &[u64]) -> Result<End> {
        let fuel = self.fuel(store)?.saturating_sub(1);
        let mut frame = Frame::new(&self.program().functions[index], args, &self.globals, fuel);
        let most_steps = self.piece.most_steps(self.warmup);
        let mut pause = if fuel == 0 { Some(Pause::OutOfFuel) } else { None };
        let end = loop {
            let memory = self.memory.map_or(&mut [][..], |memory| memory.data_mut(&mut *store));
            let pause = pause.take().unwrap_or_else(|| frame.run(memory, most_steps));
            let values =
                |slots: &[u32]| slots.iter().map(|&slot| frame.slots[slot as usize]).collect::<Values>();
            if !matches!(pause, Pause::Undecided { .. } | Pause::OutOfBounds) {
                self.set_fuel(store, frame.fuel)?;
            }
            match pause {
                Pause::Call(site) => {
                    let (callee, args) = (self.callee(store, &site.callee, &frame)?, values(&site.args));
                    let Some(slots) = &site.results else { break End::TailCall(callee, args) };
                    let results = call(store, callee, args)?;
                    slots.iter().zip(results).for_each(|(&slot, result)| frame.slots[slot as usize] = result);
                    (frame.fuel, frame.steps) = (self.fuel(store)?, frame.steps + STEPS_PER_CALL);
                }
                Pause::Return(results) => break End::Return(values(results)),
                Pause::Spinning(offset) => {
                    let rest = self.rest_of(store, index, offset)?;
                    // Machine code pays again to start.
                    self.set_fuel(store, frame.fuel.saturating_add(1))?;
                    break End::TailCall(rest, frame.locals().into());
                }
                Pause::Undecided { opcode, to, operands } => {
                    frame.slots[to as usize] = self.decide(store, opcode, values(&operands))?;
                }
                Pause::OutOfFuel => return Err(Trap::OutOfFuel.into()),
                Pause::OutOfBounds => return Err(Trap::MemoryOutOfBounds.into()),
                Pause::Unreachable => return Err(Trap::UnreachableCodeReached.into()),
            }
        };
        self.steps.set(self.steps.get() + frame.steps + STEPS_PER_CALL);
        Ok(end)
    }

    fn callee(self: &Rc<Self>, store: &mut Context, callee: &Callee, frame: &Frame) -> Result<Target> {
        match *callee {
            Callee::Direct(index) => Ok(match self.functions.get(index) {
                Some(imported) => imported.clone(),
                None => Target::Lazy(self.clone(), index - self.functions.len()),
            }),
            Callee::Indirect { entry, signature } => {
                let table = self.table.expect("a module with indirect calls imports a table");
                let function = function_at(store, table, frame.slots[entry as usize])?;
                let target = target_of(store, function);
                let found = match &target {
                    Target::Native(_, signature) => signature,
                    Target::Lazy(instance, index) => instance.signature(*index),
                };
                let fits = *found == self.program().signatures[signature];
                if fits { Ok(target) } else { Err(Trap::BadSignature.into()) }
            }
        }
    }

    /// Machine code that takes the locals of a function and goes on from the loop at `offset`.
    fn rest_of(&self, store: &mut Context, index: usize, offset: u32) -> Result<Target> {
        let piece =
            Piece::of(&entered_at_loop(&self.piece.wasm, index, offset as usize)?, self.piece.settings);
        let own = (0..self.program().functions.len()).map(|index| Given::Item(Item(self.first + index)));
        let (module, imports) =
            (piece.module()?, self.imports.iter().copied().chain(own).collect::<Vec<_>>());
        for instance in needed(store.data(), &self.imports) {
            instance.compiled(store)?;
        }
        let (_, rest) = instantiate(store, module, &imports)?.remove(0);
        Ok(target_of(store, rest.into_func().expect("it exports a function")))
    }

    /// Has machine code compute an operator, for no fuel.
    fn decide(&self, store: &mut Context, code: [u8; 2], operands: Values) -> Result<u64> {
        if !store.data().lazy.operators.contains_key(&code) {
            let (op, ty) = opcode::decode(&code).expect("it has been decoded before");
            let piece = Piece::of(&of_one_operator(op, ty), self.piece.settings);
            let function = native_functions(store, &piece, &[])?.remove(0);
            store.data_mut().lazy.operators.insert(code, function);
        }
        let (function, fuel) = (store.data().lazy.operators[&code].clone(), self.fuel(store)?);
        self.set_fuel(store, u64::MAX)?;
        let results = call(store, function, operands);
        self.set_fuel(store, fuel)?;
        Ok(results?[0])
    }
}

fn function_at(store: &mut Context, table: Table, entry: u64) -> Result<Func> {
    match table.get(store, entry) {
        Some(Ref::Func(Some(function))) => Ok(function),
        Some(_) => Err(Trap::IndirectCallToNull.into()),
        None => Err(Trap::TableOutOfBounds.into()),
    }
}
