//! Wasm's opcodes for the scalar operators and memory accesses: one table that serves reading and writing.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Type::{F32, F64, I32, I64};
use super::{Access, Binary, Op, Type, Unary};

/// The byte before the opcodes of the saturating conversions.
const PREFIX: u8 = 0xfc;

/// The operators in the order of their opcodes, from 0x28, each with the type of its first operand. The gaps are
/// `memory.size`, `memory.grow` and the constants. The saturating conversions follow at [`SATURATING`].
static TABLE: LazyLock<Vec<Option<(Op, Type)>>> = LazyLock::new(|| {
    use Binary::*;
    use Unary::*;
    let access = |ty, bytes, signed| Access { ty, bytes, signed, offset: 0 };
    let whole = [I32, I64, F32, F64].map(|ty| Access::whole(ty, 0));
    let narrow = [(I32, 1), (I32, 2), (I64, 1), (I64, 2), (I64, 4)];
    let narrow_loads = narrow.into_iter().flat_map(|(ty, n)| [access(ty, n, true), access(ty, n, false)]);
    let narrow_stores = narrow.map(|(ty, bytes)| access(ty, bytes, false));
    let loads = whole.into_iter().chain(narrow_loads).map(Op::Load);
    let stores = whole.into_iter().chain(narrow_stores).map(Op::Store);
    let mut table: Vec<_> = loads.chain(stores).map(|op| Some((op, I32))).chain([None; 6]).collect();

    let mut add = |unary: &[Unary], result: Type, binary: &[Binary], operand: Type| {
        let unary = unary.iter().map(|&op| Op::Unary(op, result));
        table.extend(unary.chain(binary.iter().map(|&op| Op::Binary(op))).map(|op| Some((op, operand))));
    };
    for ty in [I32, I64] {
        add(&[Eqz], I32, &[Eq, Ne, LtS, LtU, GtS, GtU, LeS, LeU, GeS, GeU], ty);
    }
    for ty in [F32, F64] {
        add(&[], I32, &[Eq, Ne, Lt, Gt, Le, Ge], ty);
    }
    for ty in [I32, I64] {
        let binary = [Add, Sub, Mul, DivS, DivU, RemS, RemU, And, Or, Xor, Shl, ShrS, ShrU, Rotl, Rotr];
        add(&[Clz, Ctz, Popcnt], ty, &binary, ty);
    }
    for ty in [F32, F64] {
        add(
            &[Abs, Neg, Ceil, Floor, Trunc, Nearest, Sqrt],
            ty,
            &[Add, Sub, Mul, Div, Min, Max, Copysign],
            ty,
        );
    }
    let (trunc, convert, saturate) = (&[TruncS, TruncU], &[ConvertS, ConvertU], &[TruncSatS, TruncSatU]);
    #[rustfmt::skip]
    let conversions: [(&[Unary], Type, Type); 22] = [
        (&[Wrap], I32, I64), (trunc, I32, F32), (trunc, I32, F64),
        (&[ExtendS, ExtendU], I64, I32), (trunc, I64, F32), (trunc, I64, F64),
        (convert, F32, I32), (convert, F32, I64), (&[Demote], F32, F64),
        (convert, F64, I32), (convert, F64, I64), (&[Promote], F64, F32),
        (&[Reinterpret], I32, F32), (&[Reinterpret], I64, F64),
        (&[Reinterpret], F32, I32), (&[Reinterpret], F64, I64),
        (&[Extend8S, Extend16S], I32, I32), (&[Extend8S, Extend16S, Extend32S], I64, I64),
        (saturate, I32, F32), (saturate, I32, F64), (saturate, I64, F32), (saturate, I64, F64),
    ];
    for (unary, result, operand) in conversions {
        add(unary, result, &[], operand);
    }
    table
});

const FIRST: u8 = 0x28;
const SATURATING: u8 = 0xc5;

static CODES: LazyLock<FxHashMap<(Op, Type), u8>> =
    LazyLock::new(|| TABLE.iter().zip(FIRST..).filter_map(|(&entry, code)| Some((entry?, code))).collect());

/// The opcode of `op` when its first operand has the type `operand`, if the table has it.
pub fn encode(op: Op, operand: Type) -> Option<impl Iterator<Item = u8>> {
    let plain = |access: Access, signed: bool| Access {
        offset: 0,
        signed: signed && u32::from(access.bytes) * 8 < access.ty.bits(),
        ..access
    };
    let op = match op {
        Op::Load(access) => Op::Load(plain(access, access.signed)),
        Op::Store(access) => Op::Store(plain(access, false)),
        Op::Unary(..) | Op::Binary(_) => op,
        _ => return None,
    };
    let code = *CODES.get(&(op, operand))?;
    let saturating = code.checked_sub(SATURATING);
    Some(saturating.map(|_| PREFIX).into_iter().chain([saturating.unwrap_or(code)]))
}

/// The operator that `code` starts with and the type of its first operand. An access has the offset 0.
pub fn decode(code: &[u8]) -> Option<(Op, Type)> {
    let code = match *code {
        // The number after the prefix is a LEB128, which may be padded.
        [PREFIX, number, ..] if number & 0x7f < 8 => SATURATING + (number & 0x7f),
        [code @ FIRST..SATURATING, ..] => code,
        _ => return None,
    };
    TABLE[usize::from(code - FIRST)]
}
