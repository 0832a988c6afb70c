//! Builds small s390x programs and runs them.

use inlab_emit::native::abi::{CODE, MEMORY};
use inlab_emit::s390x::{Address, Instruction, Opcode};
use inlab_emulator::{Counts, Cpu, Emulator};

/// Points at linear memory.
pub const BASE: u8 = 13;
const COUNTER: i64 = 12;

/// Machine code.
#[derive(Clone, Default)]
pub struct Code(pub Vec<u8>);

impl Code {
    pub fn op(self, opcode: Opcode, operands: &[i64]) -> Code {
        self.at(opcode, operands, Address::default())
    }

    pub fn at(mut self, opcode: Opcode, given: &[i64], address: Address) -> Code {
        let mut operands = [0; 5];
        operands[..given.len()].copy_from_slice(given);
        Instruction { opcode, operands, address }.encode(&mut self.0);
        self
    }

    /// An access to linear memory at `displacement` plus the register `index`.
    pub fn access(self, opcode: Opcode, register: i64, index: u8, displacement: i32) -> Code {
        self.at(opcode, &[register], Address { base: BASE, index, displacement })
    }

    pub fn then(mut self, more: &Code) -> Code {
        self.0.extend(&more.0);
        self
    }

    pub fn repeated(self, copies: usize) -> Code {
        Code(self.0.repeat(copies))
    }

    /// A program that runs this code so many times and stops.
    pub fn looped(&self, turns: u32) -> Code {
        let start = Code::default().op(Opcode::Llilf, &[BASE.into(), MEMORY as i64]);
        let counted = self.clone().op(Opcode::Aghi, &[COUNTER, -1]);
        let back = -(counted.0.len() as i64);
        start
            .op(Opcode::Llilf, &[COUNTER, turns.into()])
            .then(&counted)
            .op(Opcode::Brcl, &[7, back])
            .op(Opcode::Svc, &[0])
    }

    /// An emulator that is about to run this code, with 1 MiB of linear memory.
    pub fn loaded(&self, cpu: &Cpu) -> Emulator {
        let mut emulator = Emulator::new(cpu, 1 << 20).unwrap();
        emulator.memory().write(CODE, &self.0);
        emulator.jump(CODE);
        emulator
    }

    pub fn counts(&self, cpu: &Cpu) -> Counts {
        let mut emulator = self.loaded(cpu);
        emulator.run().unwrap();
        emulator.counts()
    }

    /// What one more turn of a loop around this code adds to a count, once the loop is warm.
    pub fn per_turn(&self, cpu: &Cpu, count: fn(Counts) -> u64) -> f64 {
        let [short, long] = [1000, 2000].map(|turns| count(self.looped(turns).counts(cpu)));
        (long - short) as f64 / 1000.0
    }

    pub fn cycles(&self, cpu: &Cpu) -> f64 {
        self.per_turn(cpu, |counts| counts.cycles)
    }
}

pub fn code() -> Code {
    Code::default()
}

/// The z14, with some of its file replaced.
pub fn z14(changes: &str) -> Cpu {
    Cpu::parse("test", &format!("version = 1\nbased_on = 'z14'\n{changes}")).unwrap()
}

/// Skips an instruction on the toss of a coin.
pub fn random_branch() -> Code {
    let random = code().op(Opcode::Msgfi, &[1, 1_103_515_245]).op(Opcode::Aghi, &[1, 12_345]);
    random.op(Opcode::Cgij, &[1, 0, 4, 10]).op(Opcode::Lgr, &[2, 3])
}
