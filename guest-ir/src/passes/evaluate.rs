//! The scalar operators on constants, with Wasm's meaning. Values are bits, zero-extended to 64.
//!
//! Arithmetic that gives a NaN has no result here. The engine chooses that NaN's sign, which a program can print.

use crate::ir::{Binary, Type, Unary};

/// All the bits of a `ty`.
#[inline]
pub fn mask(ty: Type) -> u64 {
    ty.mask()
}

/// The bits of a `ty` as a signed number.
#[inline]
pub fn signed(ty: Type, bits: u64) -> i64 {
    if ty.bits() == 32 { i64::from(bits as i32) } else { bits as i64 }
}

#[inline]
fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

#[inline]
fn to_float(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// Rounding twice is harmless for these operators, as `f64` has more than twice the digits of `f32`.
fn from_float(ty: Type, value: f64) -> Option<u64> {
    (!value.is_nan()).then(|| if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() })
}

/// The result of `op` on an operand of type `from`, unless it traps or makes a NaN.
#[inline(always)]
pub fn unary(op: Unary, from: Type, to: Type, x: u64) -> Option<u64> {
    let float = to_float(from, x);
    let least = -i128::from(sign_bit(to));
    let (signed_range, unsigned_range) = (least..=-least - 1, 0..=i128::from(mask(to)));
    let exact = |range: std::ops::RangeInclusive<i128>| {
        (!float.is_nan() && range.contains(&(float as i128))).then_some(float as i128 as u64)
    };
    let bits = match op {
        Unary::Eqz => (x == 0).into(),
        Unary::Clz => (x.leading_zeros() - (64 - from.bits())).into(),
        Unary::Ctz => x.trailing_zeros().min(from.bits()).into(),
        Unary::Popcnt => x.count_ones().into(),
        Unary::Extend8S => x as i8 as u64,
        Unary::Extend16S => x as i16 as u64,
        Unary::Extend32S | Unary::ExtendS => x as i32 as u64,
        Unary::Wrap | Unary::ExtendU | Unary::Reinterpret => x,
        Unary::Abs => x & !sign_bit(to),
        Unary::Neg => x ^ sign_bit(to),
        Unary::Sqrt => from_float(to, float.sqrt())?,
        Unary::Ceil => from_float(to, float.ceil())?,
        Unary::Floor => from_float(to, float.floor())?,
        Unary::Trunc => from_float(to, float.trunc())?,
        Unary::Nearest => from_float(to, float.round_ties_even())?,
        Unary::Demote | Unary::Promote => from_float(to, float)?,
        Unary::TruncS => exact(signed_range)?,
        Unary::TruncU => exact(unsigned_range)?,
        Unary::TruncSatS => (float as i128).clamp(least, *signed_range.end()) as u64,
        Unary::TruncSatU => (float as i128).clamp(0, *unsigned_range.end()) as u64,
        Unary::ConvertS if to == Type::F32 => (signed(from, x) as f32).to_bits().into(),
        Unary::ConvertU if to == Type::F32 => (x as f32).to_bits().into(),
        Unary::ConvertS => (signed(from, x) as f64).to_bits(),
        Unary::ConvertU => (x as f64).to_bits(),
    };
    Some(bits & mask(to))
}

/// The result of `op` on operands of type `ty`, unless it traps or makes a NaN.
#[inline]
pub fn binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    if ty.is_float() { float_binary(op, ty, a, b) } else { Some(integer_binary(op, ty, a, b)? & mask(ty)) }
}

#[inline(always)]
fn integer_binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (signed(ty, a), signed(ty, b));
    let count = b as u32 % ty.bits();
    let rest = (ty.bits() - count) % ty.bits();
    Some(match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::DivS if a == sign_bit(ty) && y == -1 => return None,
        Binary::DivS => x.checked_div(y)? as u64,
        Binary::DivU => a.checked_div(b)?,
        Binary::RemS => (y != 0).then(|| x.wrapping_rem(y))? as u64,
        Binary::RemU => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::ShrS => (x >> count) as u64,
        Binary::ShrU => a >> count,
        Binary::Rotl => a << count | a >> rest,
        Binary::Rotr => a >> count | a << rest,
        Binary::Eq => (a == b).into(),
        Binary::Ne => (a != b).into(),
        Binary::LtS => (x < y).into(),
        Binary::LtU => (a < b).into(),
        Binary::GtS => (x > y).into(),
        Binary::GtU => (a > b).into(),
        Binary::LeS => (x <= y).into(),
        Binary::LeU => (a <= b).into(),
        Binary::GeS => (x >= y).into(),
        Binary::GeU => (a >= b).into(),
        _ => return None,
    })
}

fn float_binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (to_float(ty, a), to_float(ty, b));
    Some(match op {
        Binary::Add => from_float(ty, x + y)?,
        Binary::Sub => from_float(ty, x - y)?,
        Binary::Mul => from_float(ty, x * y)?,
        Binary::Div => from_float(ty, x / y)?,
        Binary::Min | Binary::Max if x.is_nan() || y.is_nan() => return None,
        // The total order puts -0.0 below 0.0, as Wasm does.
        Binary::Min | Binary::Max if x.total_cmp(&y).is_lt() == (op == Binary::Min) => a,
        Binary::Min | Binary::Max => b,
        Binary::Copysign => a & !sign_bit(ty) | b & sign_bit(ty),
        Binary::Eq => (x == y).into(),
        Binary::Ne => (x != y).into(),
        Binary::Lt => (x < y).into(),
        Binary::Gt => (x > y).into(),
        Binary::Le => (x <= y).into(),
        Binary::Ge => (x >= y).into(),
        _ => return None,
    })
}
