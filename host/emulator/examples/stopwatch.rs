//! Times a flat file of machine code: `stopwatch CPU FILE LAPS`.
//!
//! The code is placed at `abi::CODE` and run from its start, with 1 MiB of linear memory. Each `syscall` or `svc`
//! ends a lap, whose cycles and instructions are printed. The scripts in scripts/cycle-model/ use this.

use std::error::Error;

use inlab_emit::native::abi::CODE;
use inlab_emulator::{Cpu, Emulator};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [cpu, file, laps] = args.as_slice() else { return Err("usage: stopwatch CPU FILE LAPS".into()) };
    let mut emulator = Emulator::new(&Cpu::load(cpu)?, 1 << 20)?;
    emulator.deepen()?;
    emulator.memory().write(CODE, &std::fs::read(file)?);
    emulator.jump(CODE);
    for _ in 0..laps.parse()? {
        let before = emulator.counts();
        emulator.run()?;
        let after = emulator.counts();
        println!("{} {}", after.cycles - before.cycles, after.instructions - before.instructions);
    }
    Ok(())
}
