//! A small module, whose machine code is made once it has been interpreted for long enough, on another thread.
//!
//! When that happens depends on the other threads and on the cache. No result can, since the interpreter does all
//! that the machine code does, for the same fuel.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, mpsc};

use rustc_hash::FxHashMap;
use wasmtime::{Engine, Module};

use super::{code_cache, config};
use crate::engine::interpreter::{self, Program};
use crate::engine::{Purpose, Settings};

const SHELF: &str = "programs";
/// Each module takes memory mappings, of which a process has some tens of thousands.
const MOST_REMEMBERED: usize = 4096;
/// Compiling even an empty module takes as long as so many bytes of one do.
const OVERHEAD_BYTES: u64 = 200;
/// A debug build slows the interpreter down, and not Cranelift.
const SLOWNESS: u64 = if cfg!(debug_assertions) { 16 } else { 1 };
/// A module that is this many times as warm as it need be is waited for.
const OVERDUE: u64 = 3;
/// Reading machine code from the cache is so many times as quick as making it.
const CACHE_SPEEDUP: u64 = 10;
/// More threads would seldom have work.
const MOST_THREADS: usize = 4;
const THREAD_STACK_BYTES: usize = 64 << 20;

pub(super) struct Piece {
    pub wasm: Arc<[u8]>,
    pub settings: Settings,
    program: OnceLock<Option<Program>>,
    module: OnceLock<Result<Module, String>>,
    /// The steps for which all its instances have been interpreted.
    steps: AtomicU64,
}

impl Piece {
    /// If it may be cached, this process compiles or reads each only once.
    pub fn of(wasm: &[u8], settings: Settings) -> Arc<Piece> {
        type Pieces = FxHashMap<Arc<[u8]>, Arc<Piece>>;
        static REMEMBERED: LazyLock<[Mutex<Pieces>; 3]> = LazyLock::new(Default::default);
        let mut remembered =
            REMEMBERED[settings.fuel as usize].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(piece) = remembered.get(wasm).filter(|_| settings.may_cache) {
            return piece.clone();
        }
        let (program, module, steps) = Default::default();
        let piece = Arc::new(Piece { wasm: wasm.into(), settings, program, module, steps });
        if settings.may_cache {
            if remembered.len() == MOST_REMEMBERED {
                remembered.clear();
            }
            remembered.insert(piece.wasm.clone(), piece.clone());
        }
        piece
    }

    fn engine(&self) -> &'static Engine {
        config::engine(Purpose::Piece, self.settings.fuel, self.settings.may_inline)
    }

    /// What the interpreter runs, unless it cannot.
    pub fn program(&self) -> Option<&Program> {
        let translate = || {
            // Code that never gets warm is never validated, which tests should not rest on.
            debug_assert_eq!(Module::validate(self.engine(), &self.wasm).err().map(|e| e.to_string()), None);
            let prices = config::operator_cost(self.settings.fuel);
            interpreter::translate(&self.wasm, &|operator| prices.cost(operator) as u64)
        };
        self.program.get_or_init(translate).as_ref()
    }

    /// Its machine code. This makes it, or waits for the thread that is doing so.
    pub fn module(&self) -> wasmtime::Result<&Module> {
        let compile = || match self.settings.may_cache {
            true => code_cache::compile(self.engine(), SHELF, &self.wasm),
            false => Module::new(self.engine(), &self.wasm),
        };
        let module = self.module.get_or_init(|| compile().map_err(|error| format!("{error:#}")));
        module.as_ref().map_err(|message| wasmtime::Error::msg(message.clone()))
    }

    /// How many steps make it warm, at `warmup` for each byte.
    fn steps_to_warm(&self, warmup: u32) -> u64 {
        (self.wasm.len() as u64 + OVERHEAD_BYTES) * u64::from(warmup) / SLOWNESS
    }

    /// How many steps make it better to wait for its machine code than to go on without.
    pub fn most_steps(&self, warmup: u32) -> u64 {
        self.steps_to_warm(warmup) * OVERDUE
    }

    /// Notes that it has been interpreted for more `steps`, and says whether to use [`Piece::module`] from now on.
    pub fn warm_up(self: &Arc<Self>, steps: u64, warmup: u32) -> bool {
        static QUEUE: LazyLock<mpsc::Sender<Arc<Piece>>> = LazyLock::new(start_compiling_threads);
        let (before, warm) = (self.steps.fetch_add(steps, Ordering::Relaxed), self.steps_to_warm(warmup));
        let passes = |mark| (before..before + steps).contains(&mark);
        let may_read = self.module.get().is_none() && self.settings.may_cache && passes(warm / CACHE_SPEEDUP);
        if let Some(module) = may_read.then(|| code_cache::read(self.engine(), SHELF, &self.wasm)).flatten() {
            self.module.set(Ok(module)).ok();
        }
        if self.module.get().is_none() && passes(warm) {
            QUEUE.send(self.clone()).ok();
        }
        self.module.get().is_some() || before + steps >= self.most_steps(warmup)
    }
}

/// A machine with one core gets none, and compiles a module only when it is overdue.
fn start_compiling_threads() -> mpsc::Sender<Arc<Piece>> {
    let (sender, receiver) = mpsc::channel::<Arc<Piece>>();
    let receiver = Arc::new(Mutex::new(receiver));
    let spare_cores = std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
    for _ in 0..spare_cores.min(MOST_THREADS) {
        let receiver = receiver.clone();
        let next = move || receiver.lock().ok()?.recv().ok();
        let work = move || std::iter::from_fn(next).for_each(|piece| drop(piece.module()));
        std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn(work).ok();
    }
    sender
}
