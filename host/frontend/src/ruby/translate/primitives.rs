//! The primitives of the core library that work on raw numbers and rows. Each is a row of a table.

use inlab_guest_ir::ir::{Binary, Op, RubyOp, Type, Unary, Value};
use inlab_guest_ir::word;

use super::Translator;
use super::values::Truth;
use crate::ruby::ast::Expr;
use crate::ruby::host::call::Rep::{self, Any, Bool, Float, Int};

/// What a primitive gives.
#[derive(Clone, Copy)]
enum Gives {
    Nothing,
    Plain(Rep),
    /// An Integer. If that is a large one, the library's method of this name computes it.
    Exact(&'static str),
    /// The low 63 bits, as an Integer.
    Wrapped,
}
use Gives::{Exact, Nothing, Plain, Wrapped};

type Row = (&'static str, &'static [Rep], Op, Gives);

const fn ints(name: &'static str, op: Binary, gives: Gives) -> Row {
    (name, &[Int, Int], Op::Binary(op), gives)
}

const fn floats(name: &'static str, op: Binary, result: Rep) -> Row {
    (name, &[Float, Float], Op::Binary(op), Plain(result))
}

const fn float(name: &'static str, op: Unary) -> Row {
    (name, &[Float], Op::Unary(op, Type::F64), Plain(Float))
}

const PRIMITIVES: &[Row] = &[
    ints("add", Binary::Add, Exact("__large_sum")),
    ints("sub", Binary::Sub, Exact("__large_difference")),
    ints("mul", Binary::Mul, Exact("__large_product")),
    ints("quot", Binary::DivS, Plain(Int)),
    ("to_int", &[Float], Op::Unary(Unary::TruncSatS, Type::I64), Plain(Int)),
    ints("plus", Binary::Add, Plain(Int)),
    ints("minus", Binary::Sub, Plain(Int)),
    ints("times", Binary::Mul, Plain(Int)),
    ints("rem", Binary::RemS, Plain(Int)),
    ints("and", Binary::And, Plain(Int)),
    ints("or", Binary::Or, Plain(Int)),
    ints("xor", Binary::Xor, Plain(Int)),
    ints("shr", Binary::ShrS, Plain(Int)),
    ("clz", &[Int], Op::Unary(Unary::Clz, Type::I64), Plain(Int)),
    ints("wrap_add", Binary::Add, Wrapped),
    ints("wrap_mul", Binary::Mul, Wrapped),
    ints("shl", Binary::Shl, Wrapped),
    ints("ushr", Binary::ShrU, Wrapped),
    ("float_bits", &[Float], Op::Unary(Unary::Reinterpret, Type::I64), Wrapped),
    ("identity", &[Any], Op::Ruby(RubyOp::Identity), Wrapped),
    ints("lt", Binary::LtS, Plain(Bool)),
    ints("le", Binary::LeS, Plain(Bool)),
    ints("gt", Binary::GtS, Plain(Bool)),
    ints("ge", Binary::GeS, Plain(Bool)),
    ints("eq", Binary::Eq, Plain(Bool)),
    ints("below", Binary::LtU, Plain(Bool)),
    floats("fadd", Binary::Add, Float),
    floats("fsub", Binary::Sub, Float),
    floats("fmul", Binary::Mul, Float),
    floats("fdiv", Binary::Div, Float),
    floats("copysign", Binary::Copysign, Float),
    float("fneg", Unary::Neg),
    float("fabs", Unary::Abs),
    float("sqrt", Unary::Sqrt),
    float("ffloor", Unary::Floor),
    float("fceil", Unary::Ceil),
    ("to_float", &[Int], Op::Unary(Unary::ConvertS, Type::F64), Plain(Float)),
    floats("flt", Binary::Lt, Bool),
    floats("fle", Binary::Le, Bool),
    floats("fgt", Binary::Gt, Bool),
    floats("fge", Binary::Ge, Bool),
    floats("feq", Binary::Eq, Bool),
    ("new_slots", &[Int, Any], Op::Ruby(RubyOp::AllocSlots), Plain(Any)),
    ("slot", &[Any, Int], Op::Ruby(RubyOp::GetSlot), Plain(Any)),
    ("set_slot", &[Any, Int, Any], Op::Ruby(RubyOp::SetSlot), Nothing),
    ("copy_slots", &[Any, Int, Any, Int, Int], Op::Ruby(RubyOp::CopySlots), Nothing),
    ("skip_slots", &[Any, Int], Op::Ruby(RubyOp::SkipSlots), Plain(Any)),
    ("words", &[Any], Op::Ruby(RubyOp::Words), Plain(Int)),
    ("new_bytes", &[Int], Op::Ruby(RubyOp::AllocBytes), Plain(Any)),
    ("byte", &[Any, Int], Op::Ruby(RubyOp::GetByte), Plain(Int)),
    ("set_byte", &[Any, Int, Int], Op::Ruby(RubyOp::SetByte), Nothing),
    ("copy_bytes", &[Any, Int, Any, Int, Int], Op::Ruby(RubyOp::CopyBytes), Nothing),
    ("skip_bytes", &[Any, Int], Op::Ruby(RubyOp::SkipBytes), Plain(Any)),
];

impl<'a> Translator<'a> {
    pub(super) fn primitive(&mut self, name: &str, operands: &'a [Expr]) -> Option<Value> {
        let row = PRIMITIVES.iter().find(|row| row.0 == name && row.1.len() == operands.len());
        let Some(&(_, params, op, gives)) = row else { return self.object_primitive(name, operands) };
        let values = self.exprs(operands)?;
        // An alias can bring a large Integer to the method that is written for small ones.
        if params[0] == Int
            && self.class_of(values[0]).is_some_and(|class| self.model.is_large_integer(class))
        {
            return self.refuse("this use of an Integer beyond 63 bits is not supported");
        }
        let operands: Vec<Value> =
            values.iter().zip(params).map(|(&value, &rep)| self.unboxed(value, rep)).collect();
        let rep = match gives {
            Nothing => {
                self.b.effect(op, &operands);
                return Some(self.word(word::NIL));
            }
            Plain(rep) => rep,
            Exact(_) | Wrapped => Int,
        };
        let mut raw = self.b.value(op, &operands, rep.ty());
        match gives {
            Exact(method) => {
                let fits = match op {
                    Op::Binary(Binary::Mul) => {
                        self.b.value(RubyOp::ProductFits, &[raw, operands[0], operands[1]], Type::I32)
                    }
                    _ => self.b.value(RubyOp::FitsInt, &[raw], Type::I32),
                };
                let large = |this: &mut Self| this.helper(values[0], method, &values[1..]);
                return self.either(Truth::Test(fits), |this| Some(this.boxed(raw, Int)), large);
            }
            Wrapped => {
                let shifted = self.b.binary_const(Binary::Shl, raw, 1);
                raw = self.b.binary_const(Binary::ShrS, shifted, 1);
            }
            _ => {}
        }
        Some(self.boxed(raw, rep))
    }
}
