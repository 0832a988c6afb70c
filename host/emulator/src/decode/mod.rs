//! Decodes machine code into traces of micro-operations.

mod builder;
mod flags;
mod moves;
mod s390x;
mod x86;

use std::collections::BTreeMap;

use builder::Builder;
use inlab_emit::native::Isa;
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::cpu::Cpu;
use crate::emulator::Halt;
use crate::exit::Field;
use crate::layout::SITE_COUNT;
use crate::memory::{LARGE_FRAME, Space};
use crate::op::{FLAGS, Kind, Op, Reg, Source, ZERO};
use crate::timing::{batch_slots, site_key};

/// How many instructions are searched for a use of the flags before they are taken to be needed.
const LOOK_AHEAD: u32 = 12;

pub(crate) struct Decoder {
    cpu: Cpu,
    /// What is known about whether the code at an address reads the flags that it starts with.
    needs_flags: FxHashMap<u64, bool>,
    /// The address of the counter of each instruction that has one.
    pub counters: BTreeMap<u64, u64>,
    /// The number by which the predictor knows the branch at each address.
    sites: FxHashMap<u64, usize>,
    /// Whether any code moves the stack pointer by more than [`LARGE_FRAME`] at once.
    pub has_large_frame: bool,
}

impl Decoder {
    pub fn new(cpu: &Cpu) -> Decoder {
        let (needs_flags, counters, sites) = Default::default();
        Decoder { cpu: cpu.clone(), needs_flags, counters, sites, has_large_frame: false }
    }

    /// Adds the trace that starts at `address` to `code`.
    pub fn trace(&mut self, address: u64, memory: Space, code: &mut Code) -> Result<(), Halt> {
        let longest = batch_slots(&self.cpu);
        let mut builder = Builder::new(&self.cpu, address);
        while !builder.has_ended() {
            if builder.slots() >= longest || builder.instructions() >= 2 * longest {
                builder.end_here();
            } else if let Err(what) = decode(&mut builder, memory) {
                // What lies beyond a branch may never run, so it is an error only once it is reached.
                if builder.instructions() == 0 {
                    return Err(Halt::Unsupported { address, what });
                }
                builder.end_here();
            }
        }
        let mut trace = builder.finish();
        flags::simplify(&mut trace, |target| match self.needs_flags.get(&target) {
            Some(&known) => known,
            None => {
                let needed = needs_flags(&self.cpu, memory, target, LOOK_AHEAD);
                *self.needs_flags.entry(target).or_insert(needed)
            }
        })?;
        moves::simplify(&mut trace);

        if self.sites.len() + trace.exits.len() > SITE_COUNT {
            return Err(Halt::Unsupported { address, what: format!("more than {SITE_COUNT} branches") });
        }

        code.entries.add(address, code.steps.len());
        let mut counters = self.counters.range(address..).peekable();
        let note = |kind, constant| Op::control(kind, ZERO, Source::constant(constant));
        for (mut op, address) in trace.ops {
            while let Some((_, &counter)) = counters.next_if(|&(&counted, _)| counted <= address) {
                code.steps.push(note(Kind::Count, counter).into());
            }
            if [op.d, op.a] == [stack_pointer(&self.cpu); 2] {
                self.has_large_frame |= (op.constant as i32).unsigned_abs() > LARGE_FRAME as u32;
            }
            if let Some(exit) = op.exit() {
                let unused = self.sites.len();
                let site = *self.sites.entry(address).or_insert(unused);
                trace.exits[exit].set(Field::Site, site as u64);
                trace.exits[exit].set(Field::Key, site_key(address));
                op.set_exit(code.exits.len() + exit, site);
            } else if op.kind == Kind::Custom {
                op.constant += code.customs.len() as u64;
            }
            if let Some(profile) = &mut code.profile {
                code.steps.push(note(Kind::Watch, profile.open(address) as u64).into());
            }
            // Stores are not held up by their data, and branches are predicted.
            if self.cpu.pipeline.in_order && op.exit().is_none() {
                let c = if matches!(op.kind, Kind::Select(_)) { FLAGS } else { ZERO };
                code.steps.push(
                    Op { kind: Kind::Stall, dispatch: std::mem::take(&mut op.dispatch), c, ..op }.into(),
                );
            }
            code.steps.push(op.into());
        }
        code.exits.extend(trace.exits);
        code.customs.extend(trace.customs);
        Ok(())
    }
}

pub(crate) fn stack_pointer(cpu: &Cpu) -> Reg {
    match cpu.isa() {
        Isa::X64 { .. } => x86::RSP,
        Isa::S390x(_) => 15,
    }
}

/// Adds one instruction to the trace. The error describes an instruction that is not known.
fn decode(builder: &mut Builder, memory: Space) -> Result<(), String> {
    let bytes = memory.tail(builder.next_address());
    builder.attempt(|builder| match builder.cpu.isa() {
        Isa::X64 { bit_shuffle } => x86::decode(builder, bytes, bit_shuffle),
        Isa::S390x(level) => s390x::decode(builder, bytes, level),
    })
}

/// Whether the code at `address` may read the flags before it sets them. By the back ends' convention, flags
/// do not outlive a call, a return or an indirect jump.
fn needs_flags(cpu: &Cpu, memory: Space, address: u64, instructions: u32) -> bool {
    let mut builder = Builder::new(cpu, address);
    for left in (0..instructions).rev() {
        let seen = builder.trace().ops.len();
        if decode(&mut builder, memory).is_err() {
            return true;
        }
        let trace = builder.trace();
        for (op, _) in &trace.ops[seen..] {
            if op.reads_flags() {
                return true;
            } else if op.d == FLAGS {
                return false;
            } else if let Some(target) = flags::successor(op, &trace.exits)
                && needs_flags(cpu, memory, target, left / 2)
            {
                return true;
            }
        }
        if builder.has_ended() {
            return false;
        }
    }
    true
}
