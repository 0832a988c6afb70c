//! The one seam to a Wasm engine. Programs, training runs, the hosted compiler and policy modules all run through it.
//!
//! It asks for little more than a browser's `WebAssembly` offers: to compile, to instantiate, to call, and to reach a
//! memory or a table. Fuel is the exception. An engine that has none must add the counting to the code, at the prices
//! of [`Engine::prices`]. Values cross the seam as bits, zero-extended to 64.

#[cfg(target_family = "wasm")]
mod browser;
mod code_store;
#[cfg(not(target_family = "wasm"))]
mod interpreter;
mod traces;
#[cfg(not(target_family = "wasm"))]
mod wasmtime;

use inlab_guest_ir::ir::{Signature, Type};
use inlab_guest_ir::params::FuelModel;
use wasmparser::Operator;

pub use self::code_store::{CodeStore, keep_code_in};
pub(crate) use self::traces::Traces;
use crate::stop::Stop;

cfg_select! {
    target_family = "wasm" => {
        pub(crate) use self::browser::Browser as Current;
        pub use self::browser::with_stack;
    }
    _ => {
        pub(crate) use self::wasmtime::Wasmtime as Current;
        pub use self::wasmtime::with_stack;
    }
}

/// What an entry of a table counts for. It is fixed here, so that every host stops at the same point.
const TABLE_ENTRY_BYTES: u64 = 8;

/// A compiled module. Its clones share the code.
pub(crate) type Code = <Current as Engine>::Code;

/// What a module is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A whole program.
    Program,
    /// One of the many small modules that a program under the JIT consists of.
    Piece,
    /// The hosted compiler.
    Compiler,
    /// A user's policy, which has a small stack and cannot wait.
    Policy,
    /// The emulator's translated traces, which check their own addresses.
    Emulator,
}

/// How a module is compiled. All modules in a store have the same purpose and fuel model.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a browser cannot be told what it may do"))]
pub(crate) struct Settings {
    pub purpose: Purpose,
    pub fuel: FuelModel,
    /// Whether machine code may be kept for other runs, and taken from them.
    pub may_cache: bool,
    /// Whether it is one of many versions of a program, and has its store to itself. The engine may then compile it in
    /// parts, which the versions share.
    pub may_split: bool,
    /// Whether the engine may inline calls itself.
    pub may_inline: bool,
}

/// Which matters more for some code. That changes how long the host takes, and nothing that a machine counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Haste {
    /// That it is ready soon.
    ToStart,
    /// That it runs fast.
    ToRun,
}

/// What runs Wasm.
pub(crate) trait Engine {
    /// See [`Code`].
    type Code: Clone + Send + Sync;

    /// Validates and compiles a module.
    fn compile(wasm: &[u8], settings: Settings) -> Result<Self::Code, Stop>;
    /// What a module imports, in order.
    fn imports(code: &Self::Code) -> Vec<Wanted>;
    /// An empty store for `code` and its like. Its memories together may have `most_bytes`, and so may its tables.
    fn store(code: &Self::Code, most_bytes: u64) -> Box<dyn Store>;
    /// The fuel that each operator costs.
    fn prices(model: FuelModel) -> impl Fn(&Operator) -> u64;
}

/// An import, as its module declares it.
pub(crate) struct Wanted {
    pub module: String,
    pub name: String,
    /// Its type, if it is a function. Whatever is no number shows as [`Type::FuncRef`].
    pub signature: Option<Signature>,
}

/// What is given for an import.
#[derive(Clone, Copy)]
pub(crate) enum Given {
    /// A function that passes its calls to the [`Callback`], under this number.
    Host(u32),
    /// What another instance exports.
    Item(Item),
    /// An integer global that never changes.
    Constant(Type, u64),
}

/// A function, memory, table or global that an instance exports, by its number in the store.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item(usize);

/// Serves the call of a [`Given::Host`] function, given its number and its arguments.
pub(crate) type Callback<'a> = dyn FnMut(&mut dyn Store, u32, &[u64]) -> Result<u64, Stop> + 'a;

/// Instances that share their fuel and their limit on memory. A [`Callback`] may use all of this too.
pub(crate) trait Store {
    /// Adds an instance, runs its start function, and gives its exports in order.
    fn instantiate(
        &mut self,
        code: &Code,
        imports: &[Given],
        host: &mut Callback,
    ) -> Result<Vec<(String, Item)>, Stop>;
    /// Compiles a [`Purpose::Piece`] that imports no [`Given::Host`], adds an instance, and gives its exports in
    /// order. The engine may put off compiling, by interpreting it for `warmup` steps for each of its bytes.
    fn extend(
        &mut self,
        wasm: &[u8],
        imports: &[Given],
        settings: Settings,
        haste: Haste,
        warmup: u32,
    ) -> Result<Vec<Item>, Stop>;
    /// Calls a function, and gives its results. Missing arguments are 0.
    fn call(&mut self, function: Item, args: &[u64], host: &mut Callback) -> Result<Vec<u64>, Stop>;
    /// Calls a function that has no parameters, no results and no need of the host. This may be much quicker.
    fn enter(&mut self, function: Item) -> Result<(), Stop> {
        self.call(function, &[], &mut no_host).map(drop)
    }
    /// The type of an item, if it is a function.
    fn signature(&self, item: Item) -> Option<Signature>;
    /// The bytes of a memory.
    fn memory(&mut self, memory: Item) -> &mut [u8];
    /// Adds pages to a memory.
    fn grow(&mut self, memory: Item, pages: u32) -> Result<(), Stop>;
    /// Counts `bytes` of the host's among the memories, in the place of the last such figure.
    fn hold(&mut self, bytes: u64) -> Result<(), Stop>;
    /// Points an entry of a table at a function.
    fn set_entry(&mut self, table: Item, index: u32, function: Item) -> Result<(), Stop>;
    /// The fuel that is left, which is 0 however far it is overdrawn; `None` under `fuel.model=off`.
    fn fuel(&self) -> Option<u64>;
    /// Sets the fuel that is left, if any is counted. Code traps when it has none.
    fn set_fuel(&mut self, fuel: u64);
}

/// The callback for a module that has no start function.
pub(crate) fn no_host(_: &mut dyn Store, import: u32, _: &[u64]) -> Result<u64, Stop> {
    unreachable!("import {import} is called while a module is instantiated")
}

/// The export called `name`.
pub(crate) fn export(exports: &[(String, Item)], name: &str) -> Option<Item> {
    exports.iter().find(|export| export.0 == name).map(|export| export.1)
}
