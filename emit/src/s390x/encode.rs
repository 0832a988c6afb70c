//! From an instruction with real registers to its bytes, in the shortest form that serves.

use super::Opcode::{self, *};
use super::{Address, Instruction};
use crate::native::code::{Arg, Reg};

/// The older instruction that does the same, but whose result replaces its first operand.
pub fn two_address_form(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        Ark => Ar,
        Agrk => Agr,
        Srk => Sr,
        Sgrk => Sgr,
        Nrk => Nr,
        Ngrk => Ngr,
        Ork => Or,
        Ogrk => Ogr,
        Xrk => Xr,
        Xgrk => Xgr,
        Ahik => Ahi,
        Aghik => Aghi,
        Sllk => Sll,
        Srlk => Srl,
        Srak => Sra,
        Msrkc => Msr,
        Msgrkc => Msgr,
        _ => return None,
    })
}

/// Each comparison, and the instruction that also branches on it if its second operand is small enough.
pub const COMPARE_AND_BRANCH: [(Opcode, Opcode); 8] = [
    (Cr, Crj),
    (Cgr, Cgrj),
    (Clr, Clrj),
    (Clgr, Clgrj),
    (Chi, Cij),
    (Cghi, Cgij),
    (Clfi, Clij),
    (Clgfi, Clgij),
];

/// Appends the bytes of an instruction.
pub fn encode(opcode: Opcode, args: &[Arg], far: bool, out: &mut Vec<u8>) {
    if far && let Some(&(compare, _)) = COMPARE_AND_BRANCH.iter().find(|(_, fused)| *fused == opcode) {
        encode(compare, &args[..2], false, out);
        return encode(Brcl, &args[2..], true, out);
    }
    let (opcode, args) = match (opcode, args) {
        (Brc, _) if far => (Brcl, args),
        (Ldy, [_, Arg::Mem(mem)]) if (0..4096).contains(&mem.displacement) => (Ld, args),
        (Stdy, [_, Arg::Mem(mem)]) if (0..4096).contains(&mem.displacement) => (Std, args),
        (_, [to, first, _]) if to == first => {
            two_address_form(opcode).map_or((opcode, args), |old| (old, &args[1..]))
        }
        _ => (opcode, args),
    };
    let number = |reg: Reg| reg.allocated().hw_enc() as u8;
    let mut instruction = Instruction { opcode, operands: [0; 5], address: Address::default() };
    for (operand, arg) in instruction.operands.iter_mut().zip(args) {
        match *arg {
            Arg::Reg(reg) => *operand = number(reg).into(),
            Arg::Imm(value) => *operand = value,
            Arg::Mem(mem) => {
                let [base, index] = [mem.base, mem.index].map(|reg| reg.map_or(0, number));
                instruction.address = Address { base, index, displacement: mem.displacement };
            }
            Arg::Target(_) => {}
        }
    }
    instruction.encode(out);
}

/// A distance counts halfwords from the start of its instruction, which in a far form is the last six bytes.
pub fn patch(bytes: &mut [u8], far: bool, distance: i64) -> bool {
    let (start, size) = if far { (bytes.len() - 6, 4) } else { (0, 2) };
    let halfwords = (distance - start as i64) / 2;
    bytes[start + 2..][..size].copy_from_slice(&halfwords.to_be_bytes()[8 - size..]);
    far || i16::try_from(halfwords).is_ok()
}
