//! Decodes machine code into traces of micro-operations.

mod builder;
mod flags;
mod s390x;
mod x86;

use builder::Builder;
use inlab_emit::native::Isa;
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::cpu::Cpu;
use crate::emulator::Halt;
use crate::memory::Memory;
use crate::op::{FLAGS, Kind};
use crate::timing::{LONGEST_TRACE, Predictor};

/// How many instructions are searched for a use of the flags before they are taken to be needed.
const LOOK_AHEAD: u32 = 12;

pub(crate) struct Translator {
    cpu: Cpu,
    /// What is known about whether the code at an address reads the flags that it starts with.
    needs_flags: FxHashMap<u64, bool>,
}

impl Translator {
    pub fn new(cpu: &Cpu) -> Translator {
        Translator { cpu: cpu.clone(), needs_flags: FxHashMap::default() }
    }

    /// Adds the trace that starts at `address` to `code`, and gives the number of its first operation.
    pub fn trace(
        &mut self,
        address: u64,
        memory: &Memory,
        code: &mut Code,
        predictor: &mut Predictor,
    ) -> Result<usize, Halt> {
        // The window is checked between traces, so several must fit in it.
        let longest = (self.cpu.pipeline.window / 3).min(LONGEST_TRACE);
        let mut builder = Builder::new(&self.cpu, address);
        while !builder.has_ended() {
            if builder.slots() >= longest || builder.instructions() >= 2 * LONGEST_TRACE {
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

        let first = code.ops.len();
        for (mut op, origin) in trace.ops {
            if let Some(exit) = op.exit() {
                op.set_exit(code.exits.len() + exit, predictor.site(origin.address));
            } else if op.kind == Kind::Custom {
                op.constant += code.customs.len() as u64;
            }
            code.ops.push(op);
            code.origins.push(origin);
        }
        code.exits.extend(trace.exits);
        code.customs.extend(trace.customs);
        code.starts.add(address, first);
        Ok(first)
    }
}

/// Adds one instruction to the trace. The error describes an instruction that is not known.
fn decode(builder: &mut Builder, memory: &Memory) -> Result<(), String> {
    let bytes = memory.tail(builder.next_address());
    builder.attempt(|builder| match builder.cpu.isa() {
        Isa::X64 { bit_shuffle } => x86::decode(builder, bytes, bit_shuffle),
        Isa::S390x(level) => s390x::decode(builder, bytes, level),
    })
}

/// Whether the code at `address` may read the flags before it sets them. By the back ends' convention, flags
/// do not outlive a call, a return or an indirect jump.
fn needs_flags(cpu: &Cpu, memory: &Memory, address: u64, instructions: u32) -> bool {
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
