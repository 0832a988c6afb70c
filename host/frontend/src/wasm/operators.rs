//! The instruction that each Wasm operator becomes, control flow and locals aside.

use inlab_guest_ir::ir::Type::{F32, F64, FuncRef, I32, I64};
use inlab_guest_ir::ir::{Access, DataId, ElemId, FuncId, GlobalId, Op, Type, opcode};
use wasmparser::{BinaryReader, HeapType, Operator};

use super::sections::{Context, Lacks};

/// An instruction, short of its operands.
pub struct Shape {
    pub op: Op,
    pub operands: usize,
    pub result: Option<Type>,
}

/// The type and bits of a constant.
pub fn constant(operator: &Operator) -> Option<(Type, u64)> {
    match *operator {
        Operator::I32Const { value } => Some((I32, (value as u32).into())),
        Operator::I64Const { value } => Some((I64, value as u64)),
        Operator::F32Const { value } => Some((F32, value.bits().into())),
        Operator::F64Const { value } => Some((F64, value.bits())),
        Operator::RefNull { hty: HeapType::FUNC } => Some((FuncRef, 0)),
        _ => None,
    }
}

/// The shape of `operator`, whose encoding starts `code`. A `select` chooses between values of type `selected`.
pub fn shape(
    context: &Context,
    operator: &Operator,
    code: &[u8],
    selected: Option<Type>,
) -> Result<Shape, Lacks> {
    use Operator::*;
    let memory = |index: u32, op: Op| match (index, context.memory_lacks) {
        (0, None) => Ok(op),
        (0, Some(lacks)) => Err(lacks),
        _ => Err("several memories"),
    };
    let global = |index| context.global_lacks[GlobalId::at(index)].map_or(Ok(GlobalId::at(index)), Err);
    let table = |index| context.table_id(index);
    let (op, operands, result) = match (opcode::decode(code), operator) {
        (Some((op @ Op::Unary(_, result), _)), _) => (op, 1, Some(result)),
        (Some((Op::Binary(op), ty)), _) => {
            (Op::Binary(op), 2, Some(if op.is_comparison() { I32 } else { ty }))
        }
        (Some((Op::Load(access), _)), _) => {
            let (index, offset) = memory_argument(code);
            (memory(index, Op::Load(Access { offset, ..access }))?, 1, Some(access.ty))
        }
        (Some((Op::Store(access), _)), _) => {
            let (index, offset) = memory_argument(code);
            (memory(index, Op::Store(Access { offset, ..access }))?, 2, None)
        }
        (_, Select | TypedSelect { .. }) => (Op::Select, 3, selected),
        (_, &GlobalGet { global_index }) => {
            let id = global(global_index)?;
            (Op::GlobalGet(id), 0, Some(context.module().globals[id].ty))
        }
        (_, &GlobalSet { global_index }) => (Op::GlobalSet(global(global_index)?), 1, None),
        (_, &MemorySize { mem }) => (memory(mem, Op::MemorySize)?, 0, Some(I32)),
        (_, &MemoryGrow { mem }) => (memory(mem, Op::MemoryGrow)?, 1, Some(I32)),
        (_, &MemoryCopy { dst_mem, src_mem }) => (memory(dst_mem | src_mem, Op::MemoryCopy)?, 3, None),
        (_, &MemoryFill { mem }) => (memory(mem, Op::MemoryFill)?, 3, None),
        (_, &MemoryInit { data_index, mem }) => {
            (memory(mem, Op::MemoryInit(DataId::at(data_index)))?, 3, None)
        }
        (_, &DataDrop { data_index }) => (Op::DataDrop(DataId::at(data_index)), 0, None),
        (_, &TableGet { table: index }) => (Op::TableGet(table(index)?), 1, Some(FuncRef)),
        (_, &TableSet { table: index }) => (Op::TableSet(table(index)?), 2, None),
        (_, &TableSize { table: index }) => (Op::TableSize(table(index)?), 0, Some(I32)),
        (_, &TableGrow { table: index }) => (Op::TableGrow(table(index)?), 2, Some(I32)),
        (_, &TableFill { table: index }) => (Op::TableFill(table(index)?), 3, None),
        (_, &TableCopy { dst_table, src_table }) => {
            (Op::TableCopy(table(dst_table)?, table(src_table)?), 3, None)
        }
        (_, &TableInit { elem_index, table: index }) => {
            (Op::TableInit(table(index)?, ElemId::at(elem_index)), 3, None)
        }
        (_, &ElemDrop { elem_index }) => (Op::ElemDrop(ElemId::at(elem_index)), 0, None),
        (_, &RefFunc { function_index }) => (Op::RefFunc(FuncId::at(function_index)), 0, Some(FuncRef)),
        (_, RefIsNull) => (Op::RefIsNull, 1, Some(I32)),
        _ => {
            let (ty, bits) = constant(operator).ok_or_else(|| feature(operator))?;
            (Op::Const(ty, bits), 0, Some(ty))
        }
    };
    Ok(Shape { op, operands, result })
}

/// The memory index and the offset of the load or store that starts `code`.
fn memory_argument(code: &[u8]) -> (u32, u32) {
    const NAMES_MEMORY: u32 = 1 << 6;
    let mut reader = BinaryReader::new(&code[1..], 0);
    let mut next = || reader.read_var_u64().expect("the operator has been read once") as u32;
    let memory = if next() & NAMES_MEMORY == 0 { 0 } else { next() };
    (memory, next())
}

/// The proposal that added `operator` to Wasm.
fn feature(operator: &Operator) -> Lacks {
    macro_rules! proposal {
        ($(@$proposal:ident $op:ident $({ $($fields:tt)* })? => $visit:ident $annotation:tt)*) => {
            match operator {
                $(Operator::$op { .. } => stringify!($proposal),)*
                _ => "",
            }
        };
    }
    match wasmparser::for_each_operator!(proposal) {
        "simd" | "relaxed_simd" => "SIMD",
        "threads" | "shared_everything_threads" => "atomics",
        "exceptions" | "legacy_exceptions" => "exceptions",
        "gc" => "GC",
        "function_references" | "reference_types" => "references other than funcref",
        "wide_arithmetic" => "wide arithmetic",
        _ => "an unsupported operator",
    }
}
