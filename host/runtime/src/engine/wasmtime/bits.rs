//! wasmtime's values as the bits in which they cross the seam, and its types as the IR's.

use inlab_guest_ir::ir::{Signature, Type};
use wasmtime::{Engine, FuncType, Val, ValRaw, ValType};

pub(super) fn signature(ty: &FuncType) -> Signature {
    let convert = |ty| match ty {
        ValType::I32 => Type::I32,
        ValType::I64 => Type::I64,
        ValType::F32 => Type::F32,
        ValType::F64 => Type::F64,
        _ => Type::FuncRef,
    };
    Signature { params: ty.params().map(convert).collect(), results: ty.results().map(convert).collect() }
}

/// The type of a function of numbers.
pub(super) fn func_type(engine: &Engine, signature: &Signature) -> FuncType {
    let convert = |ty: &Type| match ty {
        Type::I32 => ValType::I32,
        Type::F32 => ValType::F32,
        Type::F64 => ValType::F64,
        _ => ValType::I64,
    };
    FuncType::new(engine, signature.params.iter().map(convert), signature.results.iter().map(convert))
}

/// A number as wasmtime passes it without its type. A reference is null.
pub(super) fn to_raw(ty: Type, bits: u64) -> ValRaw {
    ValRaw::u64(if ty == Type::FuncRef { 0 } else { bits })
}

pub(super) fn from_raw(ty: Type, raw: ValRaw) -> u64 {
    if ty.bits() == 32 { raw.get_u32().into() } else { raw.get_u64() }
}

/// A reference gives 1, or 0 if it is null.
pub(super) fn to_bits(value: &Val) -> u64 {
    match *value {
        Val::I32(value) => (value as u32).into(),
        Val::I64(value) => value as u64,
        Val::F32(bits) => bits.into(),
        Val::F64(bits) => bits,
        Val::V128(value) => value.as_u128() as u64,
        _ => value.ref_().is_some_and(|reference| reference.is_non_null()).into(),
    }
}

/// A reference can only be null.
pub(super) fn from_bits(ty: &ValType, bits: u64) -> Val {
    match ty {
        ValType::I32 => Val::I32(bits as i32),
        ValType::I64 => Val::I64(bits as i64),
        ValType::F32 => Val::F32(bits as u32),
        ValType::F64 => Val::F64(bits),
        _ => Val::default_for_ty(ty).unwrap_or(Val::FuncRef(None)),
    }
}
