//! The encoding of each operation.

use inlab_guest_ir::ir::{Access, Binary, Heap, Op, Signature, Type, opcode};
use wasm_encoder::{
    AbstractHeapType, Encode, HeapType, Ieee32, Ieee64, InstructionSink, MemArg, RefType, TypeSection,
    ValType,
};

use super::{CounterMemory, Indices};

pub fn value_type(ty: Type) -> ValType {
    match ty {
        Type::I32 => ValType::I32,
        Type::I64 => ValType::I64,
        Type::F32 => ValType::F32,
        Type::F64 => ValType::F64,
        Type::V128 => ValType::V128,
        Type::FuncRef | Type::Ref(_) => ValType::Ref(reference_type(ty)),
        Type::Tagged | Type::State => unreachable!("{ty:?} must be lowered before it is emitted"),
    }
}

pub fn reference_type(ty: Type) -> RefType {
    let nullable = ty.is_defaultable();
    let ty = match ty.heap().expect("it is a reference") {
        Heap::Defined(id) => return RefType { nullable, heap_type: HeapType::Concrete(id.as_u32()) },
        Heap::Func => AbstractHeapType::Func,
        Heap::NoFunc => AbstractHeapType::NoFunc,
        Heap::Extern => AbstractHeapType::Extern,
        Heap::NoExtern => AbstractHeapType::NoExtern,
        Heap::Exn => AbstractHeapType::Exn,
        Heap::NoExn => AbstractHeapType::NoExn,
        Heap::Any => AbstractHeapType::Any,
        Heap::Eq => AbstractHeapType::Eq,
        Heap::I31 => AbstractHeapType::I31,
        Heap::Struct => AbstractHeapType::Struct,
        Heap::Array => AbstractHeapType::Array,
        Heap::None => AbstractHeapType::None,
    };
    RefType { nullable, heap_type: HeapType::Abstract { shared: false, ty } }
}

pub fn add_type(types: &mut TypeSection, signature: &Signature) {
    let convert = |types: &[Type]| types.iter().map(|&ty| value_type(ty)).collect::<Vec<_>>();
    types.ty().function(convert(&signature.params), convert(&signature.results));
}

/// The comparison that is true exactly when `op` is false. An order of floats has none, because of NaN.
pub fn opposite(op: Op) -> Option<Op> {
    use Binary::*;
    let Op::Binary(op) = op else { return None };
    let pairs = [(Eq, Ne), (LtS, GeS), (LtU, GeU), (GtS, LeS), (GtU, LeU)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == op).map(|p| Op::Binary(p.1))
}

/// Appends `op`, whose first operand has the type `operand`. For a `select`, that is the type of the result.
pub fn encode(bytes: &mut Vec<u8>, op: Op, operand: Type, indices: &dyn Indices) {
    if let Some(code) = opcode::encode(op, operand) {
        bytes.extend(code);
        if let Op::Load(Access { bytes: size, offset, .. }) | Op::Store(Access { bytes: size, offset, .. }) =
            op
        {
            MemArg { offset: offset.into(), align: size.ilog2(), memory_index: 0 }.encode(bytes);
        }
        return;
    }
    if let Op::Carried(id, _) = op {
        return bytes.extend(indices.operator(id));
    }
    let mut sink = InstructionSink::new(bytes);
    match op {
        Op::Const(Type::I32, bits) => sink.i32_const(bits as i32),
        Op::Const(Type::I64, bits) => sink.i64_const(bits as i64),
        Op::Const(Type::F32, bits) => sink.f32_const(Ieee32::new(bits as u32)),
        Op::Const(Type::F64, bits) => sink.f64_const(Ieee64::new(bits)),
        Op::Const(Type::V128, _) => sink.v128_const(0),
        Op::Const(ty, _) if ty.heap().is_some() => sink.ref_null(reference_type(ty).heap_type),
        Op::Select if operand.heap().is_some() => sink.typed_select(value_type(operand)),
        Op::Select => sink.select(),
        Op::MemorySize => sink.memory_size(0),
        Op::MemoryGrow => sink.memory_grow(0),
        Op::MemoryCopy => sink.memory_copy(0, 0),
        Op::MemoryFill => sink.memory_fill(0),
        Op::MemoryInit(data) => sink.memory_init(0, data.as_u32()),
        Op::DataDrop(data) => sink.data_drop(data.as_u32()),
        Op::GlobalGet(global) => sink.global_get(global.as_u32()),
        Op::GlobalSet(global) => sink.global_set(global.as_u32()),
        Op::TableGet(table) => sink.table_get(table.as_u32()),
        Op::TableSet(table) => sink.table_set(table.as_u32()),
        Op::TableSize(table) => sink.table_size(table.as_u32()),
        Op::TableGrow(table) => sink.table_grow(table.as_u32()),
        Op::TableFill(table) => sink.table_fill(table.as_u32()),
        Op::TableCopy(to, from) => sink.table_copy(to.as_u32(), from.as_u32()),
        Op::TableInit(table, elements) => sink.table_init(table.as_u32(), elements.as_u32()),
        Op::ElemDrop(elements) => sink.elem_drop(elements.as_u32()),
        Op::RefFunc(function) => sink.ref_func(indices.function(function)),
        Op::RefIsNull => sink.ref_is_null(),
        Op::Count { memory, counter } => {
            CounterMemory(memory).add(&mut sink, counter as usize, |sink| sink.i64_const(1))
        }
        Op::CounterGet { memory, counter } => sink.i64_load(CounterMemory(memory).place(counter as usize)),
        Op::CounterSet { memory, counter } => sink.i64_store(CounterMemory(memory).place(counter as usize)),
        Op::Call(callee, _) => sink.call(indices.function(callee)),
        Op::CallIndirect(table, ty, _) => sink.call_indirect(table.as_u32(), indices.signature(ty)),
        Op::CallRef(ty, _) => sink.call_ref(indices.signature(ty)),
        Op::Narrow(_) => sink.ref_as_non_null(),
        Op::Throw(tag) => sink.throw(tag.as_u32()),
        Op::Rethrow => sink.throw_ref(),
        _ => unreachable!("{op:?} of {operand:?} must be lowered before it is emitted"),
    };
}
