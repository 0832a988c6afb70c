//! Makes each NaN that arithmetic gives the canonical one, as wasmtime does wherever it counts fuel.

use wasm_encoder::{Ieee32, Ieee64, ValType};
use wasmparser::Operator;

use super::{Body, Role};

const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8_0000_0000_0000;

enum Shape {
    F32,
    F64,
    F32x4,
    F64x2,
}

/// The shape of the result, if `operator` can make a NaN. Those that only change a sign keep the bits that they get.
fn arithmetic(operator: &Operator) -> Option<Shape> {
    use Operator::*;
    Some(match operator {
        F32Add | F32Sub | F32Mul | F32Div | F32Min | F32Max => Shape::F32,
        F32Sqrt | F32Ceil | F32Floor | F32Trunc | F32Nearest | F32DemoteF64 => Shape::F32,
        F64Add | F64Sub | F64Mul | F64Div | F64Min | F64Max => Shape::F64,
        F64Sqrt | F64Ceil | F64Floor | F64Trunc | F64Nearest | F64PromoteF32 => Shape::F64,
        F32x4Add | F32x4Sub | F32x4Mul | F32x4Div | F32x4Min | F32x4Max => Shape::F32x4,
        F32x4Sqrt | F32x4Ceil | F32x4Floor | F32x4Trunc | F32x4Nearest | F32x4DemoteF64x2Zero => Shape::F32x4,
        F64x2Add | F64x2Sub | F64x2Mul | F64x2Div | F64x2Min | F64x2Max => Shape::F64x2,
        F64x2Sqrt | F64x2Ceil | F64x2Floor | F64x2Trunc | F64x2Nearest | F64x2PromoteLowF32x4 => Shape::F64x2,
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// Keeps the result of `operator` where it equals itself, and puts the canonical NaN elsewhere.
    pub fn canonicalize(&mut self, operator: &Operator) {
        let Some(shape) = arithmetic(operator).filter(|_| self.is_metered()) else { return };
        let ty = match shape {
            Shape::F32 => ValType::F32,
            Shape::F64 => ValType::F64,
            Shape::F32x4 | Shape::F64x2 => ValType::V128,
        };
        let result = self.local(Role::Operand(0), ty);
        let mut sink = self.sink();
        sink.local_tee(result);
        match shape {
            Shape::F32 => sink.f32_const(Ieee32::new(NAN_32)),
            Shape::F64 => sink.f64_const(Ieee64::new(NAN_64)),
            Shape::F32x4 => sink.i32_const(NAN_32 as i32).i32x4_splat(),
            Shape::F64x2 => sink.i64_const(NAN_64 as i64).i64x2_splat(),
        };
        sink.local_get(result).local_get(result);
        match shape {
            Shape::F32 => sink.f32_eq().select(),
            Shape::F64 => sink.f64_eq().select(),
            Shape::F32x4 => sink.f32x4_eq().v128_bitselect(),
            Shape::F64x2 => sink.f64x2_eq().v128_bitselect(),
        };
    }
}
