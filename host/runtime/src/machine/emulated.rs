//! The CPU targets: native code in the emulator, with simulated cycles.

use std::collections::BTreeMap;

use anyhow::anyhow;
use inlab_emit::native::abi::{Demand, EXCHANGE, Fault, REQUEST};
use inlab_emit::native::{Image, Options};
use inlab_emulator::{Cpu, Emulator, Halt};
use inlab_guest_ir::ir::{FuncId, Function, Module, PAGE_BYTES};
use inlab_guest_ir::params::Params;

use super::work::{Bill, Work};
use super::{Costs, Haste, Host, Machine, Meter, Process, Stop};
use crate::engine::Traces;

/// For each unit of `wasmtime.warmup`, a trace is interpreted so many times before it is translated.
const RUNS_PER_WARMUP: u64 = 2000;

/// A module's machine code in the emulator, and its host.
pub struct EmulatedProcess<H> {
    machine: Emulated,
    host: H,
    /// The arguments of the host call under way.
    args: Vec<u64>,
}

struct Emulated {
    image: Image,
    emulator: Emulator,
    /// The most bytes that the module allows its memory.
    largest_memory: u64,
    memory_limit: u64,
    /// The bytes that the host holds for the program.
    held_bytes: u64,
    /// A cycle of the host's work counts towards it as one instruction.
    instruction_limit: u64,
    bill: Bill,
}

impl<H: Host> EmulatedProcess<H> {
    /// Compiles and instantiates `module`, and runs its start function. With `by_address`, it collects
    /// [`EmulatedProcess::cycles_by_address`], which takes longer and changes no count.
    pub fn start(
        cpu: &Cpu,
        module: &Module,
        params: &Params,
        host: H,
        by_address: bool,
    ) -> Result<Self, Stop> {
        let image = Image::new(module, Options::new(cpu.isa(), params)).map_err(internal)?;
        let linear_bytes = image.memory_bytes().min(params.limit_memory);
        let hot = u64::from(params.wasmtime_warmup) * RUNS_PER_WARMUP;
        let mut emulator =
            Emulator::translating::<Traces>(cpu, linear_bytes, hot).map_err(Stop::host_out_of_memory)?;
        emulator.limit_instructions(params.limit_fuel);
        if by_address {
            emulator.collect_cycles_by_address();
        }
        let most_pages = module.memory.map_or(0, |memory| memory.maximum.unwrap_or(1 << 16));
        let mut machine = Emulated {
            image,
            emulator,
            largest_memory: u64::from(most_pages) * u64::from(PAGE_BYTES),
            memory_limit: params.limit_memory,
            held_bytes: 0,
            instruction_limit: params.limit_fuel,
            bill: Bill::default(),
        };
        machine.resize(machine.image.memory_bytes())?;
        machine.load();
        let mut process = EmulatedProcess { machine, host, args: Vec::new() };
        for function in process.machine.image.starts() {
            process.call(function, &[])?;
        }
        Ok(process)
    }

    /// The code, with everything installed so far.
    pub fn image(&self) -> &Image {
        &self.machine.image
    }

    /// The simulated cycles of each instruction that took any, if they were collected. With the host's cycles,
    /// they add up to the meter.
    pub fn cycles_by_address(&self) -> Option<BTreeMap<u64, u64>> {
        self.machine.emulator.cycles_by_address()
    }
}

impl<H: Host> Process<H> for EmulatedProcess<H> {
    fn call(&mut self, function: FuncId, args: &[u64]) -> Result<Vec<u64>, Stop> {
        let machine = &mut self.machine;
        let entry = machine.image.entry(function).map_err(internal)?;
        machine.load();
        for position in 0..machine.image.signature(function).params.len() {
            machine.emulator.memory().set_word(exchange(position), args.get(position).copied().unwrap_or(0));
        }
        machine.emulator.jump(entry);
        loop {
            let answer = match machine.run()? {
                Demand::Return => {
                    return Ok(machine.exchanged(machine.image.signature(function).results.len()).collect());
                }
                Demand::Import(import) => {
                    self.args.clear();
                    self.args.extend(machine.exchanged(machine.image.signature(import).params.len()));
                    // Only a stub has more than one result.
                    for position in 1..machine.image.signature(import).results.len() {
                        machine.emulator.memory().set_word(exchange(position), 0);
                    }
                    self.host.call(machine, import, &self.args)?
                }
                Demand::Grow => {
                    let pages = machine.emulator.memory().word(EXCHANGE);
                    machine.grow_memory(pages as u32).map(|()| 1)?
                }
                Demand::Trap(fault) => return Err(trap(fault)),
            };
            machine.emulator.memory().set_word(EXCHANGE, answer);
        }
    }

    fn with(&mut self, action: &mut dyn FnMut(&mut H, &mut dyn Machine)) {
        action(&mut self.host, &mut self.machine);
    }

    fn costs(&mut self) -> Costs {
        let Some(cycles) = self.cycles_by_address() else { return Costs::new() };
        let mut costs = super::costs::of_image(self.image(), &cycles);
        self.machine.bill.add_to(&mut costs);
        costs
    }
}

impl Emulated {
    /// Runs until the program asks for something.
    fn run(&mut self) -> Result<Demand, Stop> {
        match self.emulator.run() {
            Ok(()) => Ok(Demand::from_word(self.emulator.memory().word(REQUEST))),
            Err(Halt::Fault(address)) => Err(trap(Fault::at(address))),
            Err(Halt::Limit) => Err(self.out_of_instructions()),
            Err(Halt::OutOfMemory(cause)) => Err(Stop::host_out_of_memory(cause)),
            Err(unsupported) => Err(internal(unsupported)),
        }
    }

    fn out_of_instructions(&self) -> Stop {
        Stop::Limit(format!("used all {} instructions of limit.fuel", self.instruction_limit))
    }

    /// Copies in what the image has added.
    fn load(&mut self) {
        for (address, bytes) in self.image.take_writes() {
            self.emulator.memory().write(address, &bytes);
        }
        for (address, counter) in self.image.take_counts() {
            self.emulator.count(address, counter);
        }
    }

    /// The first `count` words of the exchange.
    fn exchanged(&mut self, count: usize) -> impl Iterator<Item = u64> {
        (0..count).map(|position| self.emulator.memory().word(exchange(position)))
    }

    fn check_limit(&self, linear_bytes: u64) -> Result<(), Stop> {
        let fits = linear_bytes + self.held_bytes <= self.memory_limit;
        fits.then_some(()).ok_or_else(|| Stop::out_of_memory(self.memory_limit))
    }

    fn resize(&mut self, bytes: u64) -> Result<(), Stop> {
        if bytes > self.largest_memory {
            return Err(Stop::memory_at_maximum());
        }
        self.check_limit(bytes)?;
        self.emulator.memory().grow_to(bytes).map_err(Stop::host_out_of_memory)
    }
}

impl Machine for Emulated {
    fn install(&mut self, functions: &[Function], _: Haste) -> Result<u64, Stop> {
        let bytes = self.image.install(functions).map_err(internal)?;
        self.load();
        Ok(bytes)
    }

    fn set_entry(&mut self, index: u32, function: FuncId) -> Result<(), Stop> {
        self.image.set_entry(index, function).map_err(internal)?;
        self.load();
        Ok(())
    }

    fn memory(&mut self) -> &mut [u8] {
        self.emulator.memory().linear()
    }

    fn grow_memory(&mut self, pages: u32) -> Result<(), Stop> {
        let bytes = self.memory().len() as u64 + u64::from(pages) * u64::from(PAGE_BYTES);
        self.resize(bytes)
    }

    fn charge(&mut self, work: Work, units: u64) -> Result<(), Stop> {
        let used = self.emulator.counts().instructions + self.bill.total;
        let paid = self.bill.pay(work, work.cycles(units), self.instruction_limit.saturating_sub(used));
        self.emulator.limit_instructions(self.instruction_limit - self.bill.total);
        paid.map(drop).ok_or_else(|| self.out_of_instructions())
    }

    fn hold(&mut self, bytes: u64) -> Result<(), Stop> {
        self.held_bytes = bytes;
        let linear = self.memory().len() as u64;
        self.check_limit(linear)
    }

    fn meter(&mut self) -> Meter {
        let counts = self.emulator.counts();
        Meter {
            fuel: None,
            cycles: Some(counts.cycles + self.bill.total),
            instructions: Some(counts.instructions),
            icache_misses: Some(counts.icache_misses),
            dcache_misses: Some(counts.dcache_misses),
            branch_misses: Some(counts.branch_misses),
            code_bytes: Some(self.image.code_bytes()),
            scalar_simd: Some(self.image.simd_instructions()).filter(|&count| count > 0),
            host_fuel: None,
            host_cycles: Some(self.bill.total),
        }
    }
}

fn exchange(position: usize) -> u64 {
    EXCHANGE + 8 * position as u64
}

fn trap(fault: Fault) -> Stop {
    let message = fault.message().into();
    if fault == Fault::Stack { Stop::Limit(message) } else { Stop::Trap(message) }
}

fn internal(error: impl std::fmt::Display) -> Stop {
    Stop::Internal(anyhow!("{error}"))
}
