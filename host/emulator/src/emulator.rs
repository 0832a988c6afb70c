//! The emulator as its users see it: memory, a way to run, and counts.

use std::collections::BTreeMap;
use std::io;

use crate::code::Code;
use crate::cpu::Cpu;
use crate::decode::Decoder;
use crate::engine::Engine;
use crate::interpret;
use crate::layout::{BRANCH_MISSES, INSTRUCTIONS, LIMIT, NEXT, RETIREMENT, STOP};
use crate::meaning::Stop;
use crate::memory::Memory;
use crate::timing::{CYCLE, Hierarchy, Model};
use crate::translate::{self, Translator};

/// Why code stopped other than at a system call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// It reached for this address, which does not exist.
    #[error("access to {0:#x}, outside the address space")]
    Fault(u64),
    /// It passed the limit on instructions.
    #[error("too many instructions")]
    Limit,
    /// It came to an instruction that the emulator, or this CPU, does not have.
    #[error("cannot emulate {what} at {address:#x}")]
    Unsupported {
        /// Where the instruction lies.
        address: u64,
        /// What it is.
        what: String,
    },
    /// The host has no room for the whole stack.
    #[error("{0}")]
    OutOfMemory(String),
    /// The engine could not compile or run what was translated.
    #[error("the emulator's translated code failed: {0}")]
    Engine(String),
}

/// What has been counted so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Simulated cycles until the last instruction has finished.
    pub cycles: u64,
    /// Instructions executed. After a fault, the few since the last taken branch are missing.
    pub instructions: u64,
    /// Simulated misses of the first-level instruction cache.
    pub icache_misses: u64,
    /// Simulated misses of the first-level data cache, prefetched ones included.
    pub dcache_misses: u64,
    /// Simulated mispredictions of branches, indirect jumps and returns.
    pub branch_misses: u64,
}

/// One simulated processor with its memory.
pub struct Emulator {
    model: Model,
    memory: Memory,
    decoder: Decoder,
    code: Code,
    translator: Option<Translator>,
    /// How many more traces are interpreted before the translator looks for hot ones.
    patience: u64,
}

impl Emulator {
    /// A `cpu` with cold caches, in an address space of zeros whose linear memory is `linear_bytes` long. It only
    /// interprets.
    pub fn new(cpu: &Cpu, linear_bytes: u64) -> io::Result<Emulator> {
        Emulator::with(cpu, linear_bytes, None)
    }

    /// The same, but the engine `E` runs the traces that have been interpreted `hot` times. That changes no count.
    /// If the engine cannot start, as under a limit on address space, it only interprets.
    pub fn translating<E: Engine + 'static>(cpu: &Cpu, linear_bytes: u64, hot: u64) -> io::Result<Emulator> {
        let Ok(engine) = E::start(&translate::first_module()) else {
            return Emulator::new(cpu, linear_bytes);
        };
        let translator = Translator::new(hot);
        let (patience, engine) = (translator.patience(), Box::new(engine));
        Ok(Emulator {
            translator: Some(translator),
            patience,
            ..Emulator::with(cpu, linear_bytes, Some(engine))?
        })
    }

    fn with(cpu: &Cpu, linear_bytes: u64, engine: Option<Box<dyn Engine>>) -> io::Result<Emulator> {
        let model = Model::new(cpu);
        let mut memory = Memory::new(engine, model.space_start(), linear_bytes)?;
        memory.set(LIMIT, u64::MAX);
        let (decoder, code) = (Decoder::new(cpu), Code::default());
        Ok(Emulator { model, memory, decoder, code, translator: None, patience: u64::MAX })
    }

    /// Makes [`Emulator::run`] halt once it has passed this many instructions in all, a hundred or so later at most.
    pub fn limit_instructions(&mut self, limit: u64) {
        self.memory.set(LIMIT, limit);
    }

    /// Starts to keep [`Emulator::cycles_by_address`], which only the interpreter can. Call it before anything has run.
    pub fn collect_cycles_by_address(&mut self) {
        self.code.profile.get_or_insert_default();
        self.only_interpret();
    }

    fn only_interpret(&mut self) {
        (self.translator, self.patience) = (None, u64::MAX);
        translate::forget(&mut self.memory, &mut self.code);
    }

    /// Adds one to the word at `counter` whenever the instruction at `address` is reached, at no cost. Call it
    /// before that instruction has run.
    pub fn count(&mut self, address: u64, counter: u64) {
        self.decoder.counters.insert(address, counter);
    }

    /// The address space. Code may be added at any time, but not changed once it has run.
    pub fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// Says where to run from.
    pub fn jump(&mut self, address: u64) {
        self.memory.set(NEXT, address);
    }

    /// Runs up to a `syscall` or `svc`. Running again carries on after it. After a [`Halt`], jump first.
    pub fn run(&mut self) -> Result<(), Halt> {
        loop {
            interpret::fetch_next(&self.model, self.memory.bytes(), &mut self.code);
            let (stop, next) = self.run_to_stop()?;
            self.memory.set(STOP, 0);
            match stop {
                Stop::System => return Ok(()),
                Stop::Deep => self.deepen()?,
                Stop::DeepSystem => return self.deepen(),
                Stop::Limit => return Err(Halt::Limit),
                Stop::Fault => return Err(Halt::Fault(next)),
            }
        }
    }

    /// Gives the reason for stopping, and the word at [`NEXT`].
    fn run_to_stop(&mut self) -> Result<(Stop, u64), Halt> {
        loop {
            let [stop, next] = self.memory.get([STOP, NEXT]);
            if let Some(stop) = Stop::of(stop) {
                return Ok((stop, next));
            }
            if self.translator.is_some() && self.memory.engine().is_none() {
                // The memory has outgrown the engine.
                self.only_interpret();
            }
            if self.patience == 0
                && let Some(translator) = &mut self.translator
            {
                translator.translate_hot(&self.model, &mut self.memory, &mut self.code)?;
                self.patience = translator.patience();
            }
            match self.code.entries.find(next).map(|entry| entry.label) {
                None => self.decode(next)?,
                Some(None) => {
                    interpret::run(&self.model, self.memory.bytes(), &mut self.code, &mut self.patience)
                }
                Some(Some(label)) => translate::enter(&mut self.memory, next, label)?,
            }
        }
    }

    fn decode(&mut self, address: u64) -> Result<(), Halt> {
        self.decoder.trace(address, self.memory.space(), &mut self.code)?;
        if self.decoder.has_large_frame { self.deepen() } else { Ok(()) }
    }

    /// Makes the whole stack exist now. Only code that reaches far into it without the stack pointer needs this.
    pub fn deepen(&mut self) -> Result<(), Halt> {
        if self.memory.is_deep() {
            return Ok(());
        }
        // Translated code knows where the address space lies.
        translate::forget(&mut self.memory, &mut self.code);
        self.memory.deepen().map_err(|error| Halt::OutOfMemory(error.to_string()))
    }

    /// What has been counted so far.
    pub fn counts(&mut self) -> Counts {
        let misses = self.model.caches.instruction_misses();
        let [retirement, instructions, icache_misses, dcache_misses, branch_misses] =
            self.memory.get([RETIREMENT, INSTRUCTIONS, misses, Hierarchy::DATA_MISSES, BRANCH_MISSES]);
        Counts {
            cycles: retirement.div_ceil(CYCLE),
            instructions,
            icache_misses,
            dcache_misses,
            branch_misses,
        }
    }

    /// The simulated cycles of each instruction that took any, if they were collected. They add up to exactly
    /// [`Counts::cycles`].
    ///
    /// An instruction is charged while it is the oldest unfinished one. So the cost of a mispredicted branch, or
    /// of a miss of the instruction cache, falls on the instruction that follows.
    pub fn cycles_by_address(&self) -> Option<BTreeMap<u64, u64>> {
        Some(self.code.profile.as_ref()?.cycles())
    }
}
