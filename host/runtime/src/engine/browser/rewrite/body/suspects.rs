//! Notes which trap an operator would give, where a browser's message would not tell.

use wasm_encoder::ValType;
use wasmparser::Operator;

use super::{Body, Role};
use crate::engine::browser::cells::SUSPECT;
use crate::engine::browser::traps::Suspect;

impl Body<'_, '_> {
    pub fn name_suspect(&mut self, operator: &Operator) {
        use Operator::*;
        let suspect = match operator {
            _ if !self.module.plan.is_checked => return,
            I32TruncF32S | I32TruncF32U | I64TruncF32S | I64TruncF32U => {
                return self.conversion(ValType::F32);
            }
            I32TruncF64S | I32TruncF64U | I64TruncF64S | I64TruncF64U => {
                return self.conversion(ValType::F64);
            }
            MemoryInit { .. } | ArrayNewData { .. } => Suspect::Memory,
            CallIndirect { .. } | ReturnCallIndirect { .. } | ArrayNewElem { .. } => Suspect::Table,
            TableGet { .. } | TableSet { .. } | TableFill { .. } | TableCopy { .. } | TableInit { .. } => {
                Suspect::Table
            }
            ArrayGet { .. } | ArrayGetS { .. } | ArrayGetU { .. } | ArraySet { .. } => Suspect::Array,
            ArrayFill { .. } | ArrayCopy { .. } | ArrayInitData { .. } | ArrayInitElem { .. } => {
                Suspect::Array
            }
            _ => return,
        };
        self.store(&SUSPECT, |body| _ = body.sink().i64_const(suspect as i64));
    }

    /// A NaN cannot be converted at all, and any other float can only be too large.
    fn conversion(&mut self, from: ValType) {
        let float = self.local(Role::Operand(0), from);
        self.sink().local_tee(float);
        self.store(&SUSPECT, |body| {
            let mut sink = body.sink();
            sink.i64_const(Suspect::Overflow as i64).i64_const(Suspect::Conversion as i64);
            sink.local_get(float).local_get(float);
            if from == ValType::F32 { sink.f32_eq() } else { sink.f64_eq() }.select();
        });
    }
}
