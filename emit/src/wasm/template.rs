//! Takes the constants out of a body, to be imported as globals.
//!
//! The baseline code of `Array#each` is the same in every program but for addresses and ids. Without those it is
//! the same bytes, so its machine code can come from a cache. Each operator is replaced by one other.

use inlab_guest_ir::ir::Type;
use rustc_hash::FxHashMap;
use wasm_encoder::InstructionSink;
use wasmparser::{BinaryReader, FunctionBody, Operator};

use super::Body;

/// A constant's type and bits.
pub type Constant = (Type, u64);

/// The constants that have been taken out, in the order of their globals.
pub(super) struct Template {
    first_global: u32,
    globals: FxHashMap<Constant, u32>,
    pub constants: Vec<Constant>,
}

impl Template {
    pub fn new(first_global: u32) -> Self {
        Template { first_global, globals: FxHashMap::default(), constants: Vec::new() }
    }

    /// `body` without its constants, and without the hints and origins that refer to its offsets.
    pub fn generalize(&mut self, body: &Body) -> wasmparser::Result<Body> {
        let mut reader = FunctionBody::new(BinaryReader::new(&body.bytes, 0)).get_operators_reader()?;
        let (mut bytes, mut copied, mut previous) = (Vec::with_capacity(body.bytes.len()), 0, None);
        while !reader.eof() {
            let (operator, offset) = reader.read_with_offset()?;
            if let Some((constant, start)) = previous.filter(|_| !is_arithmetic(&operator)) {
                bytes.extend(&body.bytes[copied..start]);
                InstructionSink::new(&mut bytes).global_get(self.global(constant));
                copied = offset;
            }
            previous = constant_of(&operator).map(|constant| (constant, offset));
        }
        bytes.extend(&body.bytes[copied..]);
        Ok(Body { bytes, ..Body::default() })
    }

    fn global(&mut self, constant: Constant) -> u32 {
        *self.globals.entry(constant).or_insert_with(|| {
            self.constants.push(constant);
            self.first_global + self.constants.len() as u32 - 1
        })
    }
}

/// 0 and 1 stay, since they mean the same everywhere.
fn constant_of(operator: &Operator) -> Option<Constant> {
    let constant = match *operator {
        Operator::I32Const { value } => (Type::I32, value.cast_unsigned().into()),
        Operator::I64Const { value } => (Type::I64, value.cast_unsigned()),
        _ => return None,
    };
    (constant.1 > 1).then_some(constant)
}

/// The constant operand of these is a mask, a shift or a step. Those seldom differ, and are quicker in the code.
fn is_arithmetic(operator: &Operator) -> bool {
    use Operator::*;
    matches!(operator, I32Add | I32Sub | I32And | I32Or | I32Shl | I32ShrU | I32ShrS)
        || matches!(
            operator,
            I64Add | I64Sub | I64And | I64Or | I64Shl | I64ShrU | I64ShrS | I64Rotl | I64Rotr
        )
}
