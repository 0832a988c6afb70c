//! From an instruction with real registers to its bytes, by way of iced-x86.

use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};
use inlab_guest_ir::ir::Type;
use regalloc2::RegClass;

use crate::native::code::{Arg, Mem, Reg};

/// An instruction's name, and what iced-x86 needs to know besides.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub code: Code,
    /// The size in bytes of the first register operand, and of the others.
    pub sizes: [u8; 2],
    /// The AVX-512 mask register that selects the lanes, or 0.
    pub mask: u8,
}

impl Op {
    /// An instruction whose registers all have this size.
    pub fn new(code: Code, size: u8) -> Op {
        Op { code, sizes: [size; 2], mask: 0 }
    }

    /// The first of two instructions for a 32-bit type, or the second for a 64-bit type.
    pub fn typed(codes: [Code; 2], ty: Type) -> Op {
        Op::new(codes[usize::from(ty.bits() == 64)], (ty.bits() / 8) as u8)
    }

    /// The same instruction, with another size for the registers after the first.
    pub fn reading(self, size: u8) -> Op {
        Op { sizes: [self.sizes[0], size], ..self }
    }
}

/// The mask registers are written as the vector class, which is never allocated.
fn register(reg: Reg, size: u8) -> Register {
    let number = reg.allocated().hw_enc() as u32;
    let first = match (reg.allocated().class(), size) {
        (RegClass::Int, 1) if number < 4 => Register::AL,
        // The high bytes lie between `bl` and `spl`.
        (RegClass::Int, 1) => Register::AH,
        (RegClass::Int, 2) => Register::AX,
        (RegClass::Int, 4) => Register::EAX,
        (RegClass::Int, _) => Register::RAX,
        (RegClass::Float, 64) => Register::ZMM0,
        (RegClass::Float, 32) => Register::YMM0,
        (RegClass::Float, _) => Register::XMM0,
        (RegClass::Vector, _) => Register::K0,
    };
    first + number
}

fn memory(mem: Mem) -> MemoryOperand {
    let [base, index] = [mem.base, mem.index].map(|reg| reg.map_or(Register::None, |reg| register(reg, 8)));
    // To iced-x86, a size of 1 means the shortest that fits.
    let size = if mem.base.is_none() { 8 } else { u32::from(mem.displacement != 0) };
    MemoryOperand::with_base_index_scale_displ_size(
        base,
        index,
        1 << mem.shift,
        mem.displacement.into(),
        size,
    )
}

fn instruction(op: Op, args: &[Arg], far: bool) -> Result<Instruction, IcedError> {
    use Arg::{Imm, Mem, Reg, Target};
    let code = op.code;
    let (first, other) = (|reg| register(reg, op.sizes[0]), |reg| register(reg, op.sizes[1]));
    let mut instruction = match *args {
        [] => Instruction::with(code),
        [Target(_)] => Instruction::with_branch(if far { code.as_near_branch() } else { code }, 0)?,
        [Reg(a)] => Instruction::with1(code, first(a))?,
        [Mem(a)] => Instruction::with1(code, memory(a))?,
        [Reg(a), Reg(b)] => Instruction::with2(code, first(a), other(b))?,
        [Reg(a), Mem(b)] => Instruction::with2(code, first(a), memory(b))?,
        [Reg(a), Imm(b)] => Instruction::with2(code, first(a), b)?,
        [Mem(a), Reg(b)] => Instruction::with2(code, memory(a), other(b))?,
        [Mem(a), Imm(b)] => Instruction::with2(code, memory(a), b as i32)?,
        [Reg(a), Reg(b), Reg(c)] => Instruction::with3(code, first(a), other(b), other(c))?,
        [Reg(a), Reg(b), Mem(c)] => Instruction::with3(code, first(a), other(b), memory(c))?,
        [Reg(a), Reg(b), Imm(c)] => Instruction::with3(code, first(a), other(b), c as i32)?,
        [Reg(a), Mem(b), Imm(c)] => Instruction::with3(code, first(a), memory(b), c as i32)?,
        [Reg(a), Reg(b), Reg(c), Imm(d)] => Instruction::with4(code, first(a), other(b), other(c), d as i32)?,
        _ => unreachable!("no instruction has the operands {args:?}"),
    };
    if op.mask != 0 {
        instruction.set_op_mask(Register::K0 + u32::from(op.mask));
        instruction.set_zeroing_masking(!instruction.op0_register().is_k());
    }
    Ok(instruction)
}

/// Appends the bytes of an instruction.
pub fn encode(op: Op, args: &[Arg], far: bool, out: &mut Vec<u8>) {
    let mut encoder = Encoder::new(64);
    encoder.set_buffer(std::mem::take(out));
    if let Err(error) = instruction(op, args, far).and_then(|instruction| encoder.encode(&instruction, 0)) {
        unreachable!("{op:?} {args:?} was selected, but is no instruction: {error}");
    }
    *out = encoder.take_buffer();
}

/// A jump ends with its distance, which counts from that end.
pub fn patch(bytes: &mut [u8], far: bool, distance: i64) -> bool {
    let (distance, size) = (distance - bytes.len() as i64, if far { 4 } else { 1 });
    let start = bytes.len() - size;
    bytes[start..].copy_from_slice(&distance.to_le_bytes()[..size]);
    far || i8::try_from(distance).is_ok()
}
