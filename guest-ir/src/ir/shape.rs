//! The operands and results that each operation has. The verifier and the parser both go by this.

use smallvec::{SmallVec, smallvec};

use super::Type::{F32, F64, FuncRef, I32, I64, Tagged};
use super::{Binary, Boxed, Control, FuncId, Heap, Module, Op, RubyOp, SigId, TableId, TagId, Type, Unary};

/// A short list of types.
pub type Types = SmallVec<[Type; 8]>;

/// What may follow the fixed operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    /// Nothing.
    None,
    /// Any number of `Tagged` values.
    Tagged,
    /// Any number of values of any type.
    Any,
}

/// Whether states follow the ordinary operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum States {
    /// They do not.
    Never,
    /// They may.
    Maybe,
    /// They must.
    Always,
}

/// The typing rule of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The fixed operands.
    pub params: Types,
    /// The operands after those.
    pub rest: Rest,
    /// The operands after all others.
    pub states: States,
    /// The results, unless only the instruction itself can tell.
    pub results: Option<Types>,
}

impl Shape {
    fn new(params: &[Type], results: &[Type]) -> Self {
        Shape {
            params: params.into(),
            rest: Rest::None,
            states: States::Never,
            results: Some(results.into()),
        }
    }

    fn unknown() -> Self {
        Shape { rest: Rest::Any, results: None, ..Shape::new(&[], &[]) }
    }
}

impl Boxed {
    /// The type of what the box holds.
    pub fn raw_type(self) -> Type {
        match self {
            Boxed::Int => I64,
            Boxed::Float => F64,
            Boxed::Bool => I32,
        }
    }
}

impl Unary {
    /// The operand types from which it can give a `result`; none if it gives no such thing.
    pub fn operand_types(self, result: Type) -> &'static [Type] {
        use Unary::*;
        match (self, result) {
            (Eqz, I32) | (ConvertS | ConvertU, F32 | F64) => &[I32, I64],
            (TruncS | TruncU | TruncSatS | TruncSatU, I32 | I64) => &[F64, F32],
            (Clz | Ctz | Popcnt | Extend8S | Extend16S, I32)
            | (ExtendS | ExtendU, I64)
            | (Reinterpret, F32) => &[I32],
            (Clz | Ctz | Popcnt | Extend8S | Extend16S | Extend32S, I64)
            | (Wrap, I32)
            | (Reinterpret, F64) => &[I64],
            (Abs | Neg | Sqrt | Ceil | Floor | Trunc | Nearest, F32)
            | (Promote, F64)
            | (Reinterpret, I32) => &[F32],
            (Abs | Neg | Sqrt | Ceil | Floor | Trunc | Nearest, F64) | (Demote, F32) | (Reinterpret, I64) => {
                &[F64]
            }
            _ => &[],
        }
    }
}

impl Binary {
    /// The types that its operands can have.
    pub fn operand_types(self) -> &'static [Type] {
        use Binary::*;
        match self {
            Add | Sub | Mul | Eq | Ne => &[I32, I64, F32, F64],
            Div | Min | Max | Copysign | Lt | Gt | Le | Ge => &[F64, F32],
            _ => &[I32, I64],
        }
    }
}

fn call_shape(signature: SigId, module: &Module) -> Result<Shape, String> {
    let signature =
        module.signatures.get(signature).ok_or_else(|| format!("there is no type {signature}"))?;
    Ok(Shape::new(&signature.params, &signature.results))
}

fn declared(function: FuncId, module: &Module) -> Result<SigId, String> {
    Ok(module.functions.get(function).ok_or_else(|| format!("there is no function {function}"))?.signature)
}

fn payload(tag: TagId, module: &Module) -> Result<Types, String> {
    Ok(call_shape(*module.tags.get(tag).ok_or_else(|| format!("there is no {tag}"))?, module)?.params)
}

impl Op {
    /// The typing rule, or why there is none. `first` is the type of the first operand, which chooses among the
    /// variants of an operator. Without a `module`, what depends on it may have any types.
    pub fn shape(self, first: Option<Type>, module: Option<&Module>) -> Result<Shape, String> {
        let variant = |types: &[Type]| first.filter(|first| types.contains(first)).or(types.first().copied());
        Ok(match self {
            Op::Const(Type::State, _) => return Err("a state cannot be a constant".into()),
            Op::Const(ty, 0) if !ty.is_defaultable() => return Err(format!("{ty} is never null")),
            Op::Const(ty, bits)
                if bits > ty.mask() || matches!(ty, FuncRef | Type::Ref(_) | Type::V128) && bits != 0 =>
            {
                return Err(format!("{bits:#x} does not fit {ty}"));
            }
            Op::Const(ty, _) => Shape::new(&[], &[ty]),
            Op::Unary(op, ty) => {
                let operand = variant(op.operand_types(ty)).ok_or_else(|| format!("it cannot give {ty}"))?;
                Shape::new(&[operand], &[ty])
            }
            Op::Binary(op) => {
                let ty = variant(op.operand_types()).expect("every operator has a variant");
                Shape::new(&[ty, ty], &[if op.is_comparison() { I32 } else { ty }])
            }
            Op::Select => {
                let ty = first.filter(|&ty| ty != Type::State).unwrap_or(I32);
                Shape::new(&[ty, ty, I32], &[ty])
            }
            Op::Load(access) | Op::Store(access) if !access.is_valid() => {
                return Err(format!("{} has no access of {} bytes", access.ty, access.bytes));
            }
            Op::Load(access) => Shape::new(&[I32], &[access.ty]),
            Op::Store(access) => Shape::new(&[I32, access.ty], &[]),
            Op::BitPermute(variant) => Shape::new(&[variant.ty(), I32, I32], &[variant.ty()]),
            Op::MemorySize => Shape::new(&[], &[I32]),
            Op::MemoryGrow => Shape::new(&[I32], &[I32]),
            Op::MemoryCopy | Op::MemoryFill | Op::MemoryInit(_) => Shape::new(&[I32; 3], &[]),
            Op::DataDrop(_) | Op::ElemDrop(_) | Op::Count { .. } => Shape::new(&[], &[]),
            Op::CounterGet { .. } => Shape::new(&[I32], &[I64]),
            Op::CounterSet { .. } => Shape::new(&[I32, I64], &[]),
            Op::RefFunc(function) => {
                module.map(|module| declared(function, module)).transpose()?;
                Shape::new(&[], &[FuncRef])
            }
            Op::RefIsNull => Shape::new(&[FuncRef], &[I32]),
            Op::Narrow(ty) if ty.is_defaultable() => return Err(format!("{ty} does not exclude null")),
            Op::Narrow(ty) => Shape::new(&[ty.with_null(true)], &[ty]),
            Op::Rethrow => Shape::new(&[Type::EXNREF], &[]),
            Op::Ruby(op) => op.shape(),
            _ => return module.map_or(Ok(Shape::unknown()), |module| self.shape_in(module)),
        })
    }

    /// The typing rule of an operation that names a part of `module`.
    fn shape_in(self, module: &Module) -> Result<Shape, String> {
        let index = |table: TableId| module.table_type(table).index;
        let element = |table: TableId| module.table_type(table).element;
        let call_through = |signature: SigId, callee: Type| {
            call_shape(signature, module).map(|mut shape| {
                shape.params.push(callee);
                shape
            })
        };
        Ok(match self {
            Op::GlobalGet(id) | Op::GlobalSet(id) => {
                let global = module.globals.get(id).ok_or_else(|| format!("there is no {id}"))?;
                match self {
                    Op::GlobalGet(_) => Shape::new(&[], &[global.ty]),
                    _ if global.mutable => Shape::new(&[global.ty], &[]),
                    _ => return Err(format!("{id} is not mutable")),
                }
            }
            Op::TableSize(table) => Shape::new(&[], &[index(table)]),
            Op::TableGet(table) => Shape::new(&[index(table)], &[element(table)]),
            Op::TableSet(table) => Shape::new(&[index(table), element(table)], &[]),
            Op::TableGrow(table) => Shape::new(&[element(table), index(table)], &[index(table)]),
            Op::TableFill(table) => Shape::new(&[index(table), element(table), index(table)], &[]),
            Op::TableCopy(to, from) => Shape::new(&[index(to), index(from), index(to).min(index(from))], &[]),
            Op::TableInit(table, _) => Shape::new(&[index(table), I32, I32], &[]),
            Op::Call(function, _) => call_shape(declared(function, module)?, module)?,
            Op::CallIndirect(table, signature, _) => call_through(signature, index(table))?,
            Op::CallRef(signature, _) => {
                call_shape(signature, module)?;
                call_through(signature, Type::reference(true, Heap::Defined(signature)))?
            }
            Op::Throw(tag) => Shape::new(&payload(tag, module)?, &[]),
            Op::Caught(tag) => {
                let mut results = tag.map(|tag| payload(tag, module)).transpose()?.unwrap_or_default();
                results.push(Type::EXNREF);
                Shape::new(&[], &results)
            }
            Op::Carried(id, _) => {
                let signature =
                    &module.operators.get(id).ok_or_else(|| format!("there is no {id}"))?.signature;
                Shape::new(&signature.params, &signature.results)
            }
            _ => unreachable!("the types of {self:?} do not depend on the module"),
        })
    }

    /// The same call in tail position.
    pub fn as_tail_call(self) -> Option<Control> {
        match self {
            Op::Call(function, site) => Some(Control::TailCall(function, site)),
            Op::CallIndirect(table, signature, site) => {
                Some(Control::TailCallIndirect(table, signature, site))
            }
            Op::CallRef(signature, site) => Some(Control::TailCallRef(signature, site)),
            _ => None,
        }
    }
}

impl super::Access {
    fn is_valid(self) -> bool {
        matches!(
            (self.ty, self.bytes),
            (I32, 1 | 2 | 4) | (I64, 1 | 2 | 4 | 8) | (F32, 4) | (F64 | Tagged, 8)
        )
    }
}

impl RubyOp {
    fn shape(self) -> Shape {
        use RubyOp::*;
        let guard = |shape| Shape { states: States::Always, ..shape };
        match self {
            Object(..) | GetStatic(_) | Virtual(_) => Shape::new(&[], &[Tagged]),
            Box(boxed) => Shape::new(&[boxed.raw_type()], &[Tagged]),
            Unbox(boxed) => Shape::new(&[Tagged], &[boxed.raw_type()]),
            CheckInt { .. } => Shape { states: States::Maybe, ..Shape::new(&[I64], &[I64]) },
            CheckedMul => Shape { states: States::Maybe, ..Shape::new(&[I64, I64], &[I64]) },
            FitsInt => Shape::new(&[I64], &[I32]),
            ProductFits => Shape::new(&[I64; 3], &[I32]),
            IsClass(_) => Shape::new(&[Tagged], &[I32]),
            Same => Shape::new(&[Tagged, Tagged], &[I32]),
            Identity | Words => Shape::new(&[Tagged], &[I64]),
            Cast(_) | GetField(_) => Shape::new(&[Tagged], &[Tagged]),
            Alloc(_) => Shape { rest: Rest::Tagged, ..Shape::new(&[], &[Tagged]) },
            AllocSlots => Shape::new(&[I64, Tagged], &[Tagged]),
            AllocBytes => Shape::new(&[I64], &[Tagged]),
            SetField(_) => Shape::new(&[Tagged, Tagged], &[]),
            GetSlot | SkipSlots | SkipBytes => Shape::new(&[Tagged, I64], &[Tagged]),
            SetSlot => Shape::new(&[Tagged, I64, Tagged], &[]),
            CopySlots | CopyBytes => Shape::new(&[Tagged, I64, Tagged, I64, I64], &[]),
            GetByte => Shape::new(&[Tagged, I64], &[I64]),
            SetByte => Shape::new(&[Tagged, I64, I64], &[]),
            SetStatic(_) => Shape::new(&[Tagged], &[]),
            Send(..) | Invoke(..) => {
                Shape { rest: Rest::Tagged, states: States::Maybe, ..Shape::new(&[], &[Tagged]) }
            }
            Caught => Shape::new(&[], &[Tagged, Tagged]),
            Depth => Shape::new(&[], &[I64]),
            Host { .. } => Shape::unknown(),
            State { .. } => Shape { rest: Rest::Any, ..Shape::new(&[], &[Type::State]) },
            Snapshot { built: false } => Shape { rest: Rest::Any, ..Shape::new(&[Tagged], &[Type::State]) },
            Snapshot { built: true } => Shape::new(&[Tagged, Tagged], &[Type::State]),
            Guard(..) => guard(Shape::new(&[I32], &[])),
            GuardClass(..) => guard(Shape::new(&[Tagged], &[Tagged])),
            Anchor => guard(Shape::new(&[], &[])),
            CountInvoke(_) => Shape::new(&[], &[]),
            CountBackEdge(_) => Shape { states: States::Maybe, ..Shape::new(&[], &[]) },
        }
    }
}

impl Control {
    /// The call that a tail call makes.
    pub fn as_call(self) -> Option<Op> {
        match self {
            Control::TailCall(function, site) => Some(Op::Call(function, site)),
            Control::TailCallIndirect(table, signature, site) => {
                Some(Op::CallIndirect(table, signature, site))
            }
            Control::TailCallRef(signature, site) => Some(Op::CallRef(signature, site)),
            _ => None,
        }
    }

    /// The typing rule of the terminator's own operands, in a function that returns `results`.
    pub fn shape(self, results: &[Type], module: Option<&Module>) -> Result<Shape, String> {
        if let Some(call) = self.as_call() {
            let shape = call.shape(None, module)?;
            let fits = |given: &Types| {
                given.len() == results.len() && given.iter().zip(results).all(|(a, &b)| a.is_like(b))
            };
            if !shape.results.as_ref().is_none_or(fits) {
                return Err("the callee must return what this function returns".into());
            }
            return Ok(Shape { results: Some(smallvec![]), ..shape });
        }
        Ok(match self {
            Control::Branch | Control::Switch => Shape::new(&[I32], &[]),
            Control::Return => Shape::new(results, &[]),
            Control::Unwind => Shape::new(&[Tagged, Tagged], &[]),
            Control::Deopt(_) => Shape { states: States::Always, ..Shape::new(&[], &[]) },
            _ => Shape::new(&[], &[]),
        })
    }
}
