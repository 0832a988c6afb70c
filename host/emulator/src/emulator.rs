//! The emulator as its users see it: memory, a way to run, and counts.

use crate::code::Code;
use crate::cpu::Cpu;
use crate::execute::{self, Core, Pause};
use crate::memory::Memory;
use crate::profile::{InstructionCost, Profile};
use crate::translate::Translator;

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
}

/// What has been counted so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Simulated cycles until the last instruction has finished.
    pub cycles: u64,
    /// Instructions executed.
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
    core: Box<Core>,
    memory: Memory,
    code: Code,
    translator: Translator,
    profile: Option<Profile>,
    in_order: bool,
    next: u64,
}

impl Emulator {
    /// A `cpu` with cold caches, in an address space of zeros whose linear memory is `linear_bytes` long.
    pub fn new(cpu: &Cpu, linear_bytes: u64) -> Emulator {
        Emulator {
            core: Box::new(Core::new(cpu)),
            memory: Memory::new(linear_bytes),
            code: Code::new(),
            translator: Translator::new(cpu),
            profile: None,
            in_order: cpu.pipeline.in_order,
            next: 0,
        }
    }

    /// Makes [`Emulator::run`] halt at the first taken branch after this many instructions in all.
    pub fn limit_instructions(&mut self, limit: u64) {
        self.core.limit = limit;
    }

    /// Starts to keep [`Emulator::costs`]. Call it before anything has run.
    pub fn collect_costs(&mut self) {
        self.profile.get_or_insert_default();
    }

    /// The address space. Code may be added at any time, but not changed once it has run.
    pub fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// Says where to run from.
    pub fn jump(&mut self, address: u64) {
        self.next = address;
    }

    /// Runs up to a `syscall` or `svc`. Running again carries on after it.
    pub fn run(&mut self) -> Result<(), Halt> {
        loop {
            let start = match self.code.starts.find(self.next).op {
                Some(op) => op as usize,
                None => self.translator.trace(
                    self.next,
                    &self.memory,
                    &mut self.code,
                    &mut self.core.predictor,
                )?,
            };
            let (core, memory, code) = (&mut *self.core, self.memory.view(), &mut self.code);
            self.profile.iter_mut().for_each(|profile| profile.cover(code));
            let pause = match (&mut self.profile, self.in_order) {
                (None, false) => execute::run::<false>(core, memory, code, &mut (), self.next, start),
                (None, true) => execute::run::<true>(core, memory, code, &mut (), self.next, start),
                (Some(profile), false) => {
                    execute::run::<false>(core, memory, code, profile, self.next, start)
                }
                (Some(profile), true) => execute::run::<true>(core, memory, code, profile, self.next, start),
            };
            match pause {
                Pause::Undecoded(address) => self.next = address,
                Pause::System { next } => {
                    self.next = next;
                    return Ok(());
                }
                Pause::Fault(address) => return Err(Halt::Fault(address)),
                Pause::Limit => return Err(Halt::Limit),
            }
        }
    }

    /// What has been counted so far.
    pub fn counts(&self) -> Counts {
        Counts {
            cycles: self.core.clock.retire.round() as u64,
            instructions: self.core.instructions,
            icache_misses: self.core.caches.instruction_misses(),
            dcache_misses: self.core.caches.data_misses(),
            branch_misses: self.core.predictor.misses,
        }
    }

    /// The cycles of each instruction that took any, in the order of their addresses, if they were collected.
    /// They add up to exactly [`Counts::cycles`].
    pub fn costs(&self) -> Option<Vec<InstructionCost>> {
        Some(self.profile.as_ref()?.costs(&self.code, self.counts().cycles))
    }
}
