//! The evaluator, specialised for each of the operators that are common.

use inlab_guest_ir::ir::{Binary, Op, Type, Unary, opcode};
use inlab_guest_ir::passes::evaluate;

/// The result of an operator, given its opcode and its operands.
pub type Compute = fn([u8; 2], u64, u64) -> Option<u64>;

/// What computes `op` on operands of the type `ty`.
pub fn compute(op: Op, ty: Type) -> Compute {
    macro_rules! specialise {
        ($($unary:ident $from:ident $to:ident)*; $($binary:ident)*) => {
            match (op, ty) {
                $((Op::Unary(Unary::$unary, Type::$to), Type::$from) => {
                    |_, x, _| evaluate::unary(Unary::$unary, Type::$from, Type::$to, x)
                })*
                $((Op::Binary(Binary::$binary), Type::I32) => {
                    |_, a, b| evaluate::binary(Binary::$binary, Type::I32, a, b)
                }
                (Op::Binary(Binary::$binary), Type::I64) => {
                    |_, a, b| evaluate::binary(Binary::$binary, Type::I64, a, b)
                })*
                _ => any,
            }
        };
    }
    specialise! {
        Eqz I32 I32  Eqz I64 I32  Wrap I64 I32  ExtendU I32 I64;
        Add Sub Mul And Or Xor Shl ShrS ShrU Eq Ne LtS LtU GtS GtU LeS LeU GeS GeU
    }
}

fn any(opcode: [u8; 2], a: u64, b: u64) -> Option<u64> {
    match opcode::decode(&opcode)? {
        (Op::Unary(op, to), from) => evaluate::unary(op, from, to, a),
        (Op::Binary(op), ty) => evaluate::binary(op, ty, a, b),
        _ => None,
    }
}
