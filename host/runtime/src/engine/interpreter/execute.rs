//! Runs the steps of one call.

use inlab_guest_ir::ir::Access;

use super::{Action, Function, Pause};

/// A call that is under way.
pub struct Frame<'f> {
    function: &'f Function,
    next: usize,
    /// Its values, as bits that are zero-extended to 64.
    pub slots: Vec<u64>,
    /// The fuel that is left, which is 0 however far it is overdrawn.
    pub fuel: u64,
    /// How many steps it has taken.
    pub steps: u64,
}

impl<'f> Frame<'f> {
    /// A frame at the start of `function`.
    pub fn new(function: &'f Function, args: &[u64], globals: &[u64], fuel: u64) -> Self {
        let mut slots = function.slots.clone();
        slots[..args.len()].copy_from_slice(args);
        slots[function.locals..][..globals.len()].copy_from_slice(globals);
        Frame { function, next: 0, slots, fuel, steps: 0 }
    }

    /// The values of the function's parameters and other locals.
    pub fn locals(&self) -> &[u64] {
        &self.slots[..self.function.locals]
    }

    /// Goes on until the engine is needed, or to the start of a loop once it has taken `most_steps`.
    pub fn run(&mut self, memory: &mut [u8], most_steps: u64) -> Pause<'f> {
        let (code, slots) = (&self.function.steps[..], &mut self.slots[..]);
        let (mut next, mut used, mut steps) = (self.next, 0, self.steps);
        let pause = loop {
            let step = &code[next];
            (next, used, steps) = (next + 1, used + u64::from(step.fuel), steps + 1);
            match step.action {
                Action::Nothing => {}
                Action::Copy { to, from } => slots[to as usize] = slots[from as usize],
                Action::Operator { compute, opcode, to, operands } => {
                    match compute(opcode, slots[operands[0] as usize], slots[operands[1] as usize]) {
                        Some(result) => slots[to as usize] = result,
                        None => break Pause::Undecided { opcode, to, operands },
                    }
                }
                Action::Select { to, values, condition } => {
                    slots[to as usize] = slots[values[usize::from(slots[condition as usize] == 0)] as usize];
                }
                Action::Load { access, to, address } => match load(memory, access, slots[address as usize]) {
                    Some(value) => slots[to as usize] = value,
                    None => break Pause::OutOfBounds,
                },
                Action::Store { access, address, value } => {
                    if store(memory, access, slots[address as usize], slots[value as usize]).is_none() {
                        break Pause::OutOfBounds;
                    }
                }
                Action::MemoryCopy { to, from, length, checks_fuel } => {
                    let [to, from, length] = [to, from, length].map(|slot| slots[slot as usize]);
                    (used, steps) = (used + length, steps + length / 64);
                    if checks_fuel && used >= self.fuel {
                        break Pause::OutOfFuel;
                    }
                    if to.max(from) + length > memory.len() as u64 {
                        break Pause::OutOfBounds;
                    }
                    memory.copy_within(from as usize..(from + length) as usize, to as usize);
                }
                Action::Jump { target } => next = target as usize,
                Action::JumpIf { condition, is, target } => {
                    if (slots[condition as usize] != 0) == is {
                        next = target as usize;
                    }
                }
                Action::Loop { .. } if used >= self.fuel => break Pause::OutOfFuel,
                Action::Loop { offset } if steps > most_steps => break Pause::Spinning(offset),
                Action::Loop { .. } => {}
                Action::Call(ref call) => break Pause::Call(call),
                Action::Return(ref results) => break Pause::Return(results),
                Action::Unreachable => break Pause::Unreachable,
            }
        };
        (self.next, self.fuel, self.steps) = (next, self.fuel.saturating_sub(used), steps);
        pause
    }
}

fn load(memory: &[u8], access: Access, address: u64) -> Option<u64> {
    let bytes = memory.get(usize::try_from(address + u64::from(access.offset)).ok()?..)?;
    let bits = match access.bytes {
        8 => u64::from_le_bytes(*bytes.first_chunk()?),
        4 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
        2 => u16::from_le_bytes(*bytes.first_chunk()?).into(),
        _ => (*bytes.first()?).into(),
    };
    let above = 64 - 8 * access.bytes;
    Some(if access.signed { ((bits << above) as i64 >> above) as u64 & access.ty.mask() } else { bits })
}

fn store(memory: &mut [u8], access: Access, address: u64, value: u64) -> Option<()> {
    let bytes = memory.get_mut(usize::try_from(address + u64::from(access.offset)).ok()?..)?;
    match access.bytes {
        8 => *bytes.first_chunk_mut()? = value.to_le_bytes(),
        4 => *bytes.first_chunk_mut()? = (value as u32).to_le_bytes(),
        2 => *bytes.first_chunk_mut()? = (value as u16).to_le_bytes(),
        _ => *bytes.first_mut()? = value as u8,
    }
    Some(())
}
