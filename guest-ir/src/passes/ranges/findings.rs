//! What range analysis finds, and how the function is changed for it.

use super::interval::Interval;
use crate::analysis::Cfg;
use crate::ir::{Aliases, Binary, Block, Function, Inst, Op, RubyOp, Type, Value};
use crate::passes::edit::Patch;
use crate::passes::evaluate::mask;

/// A way to improve an instruction.
pub enum Finding {
    /// Its result is this constant.
    Constant(i64),
    /// Its result is this value.
    Value(Value),
    /// This operation does the same, with this constant for a second operand if there is one.
    Cheaper(Op, Option<u64>),
    /// It is a checked product that fits 64 bits.
    Product(Interval),
    /// The condition of this guard or choice has this truth.
    Decided(bool),
}

/// Makes the improvements. Each is to an instruction, or else to the block's terminator.
pub fn apply(function: &mut Function, cfg: &Cfg, findings: Vec<(Block, Option<Inst>, Finding)>) {
    let (mut aliases, mut patch) = (Aliases::default(), Patch::default());
    for (block, place, finding) in findings {
        let origin =
            place.map_or(function.blocks[block].terminator.origin, |inst| function.insts[inst].origin);
        let mut emit = |function: &mut Function, op, args: &[Value], ty| {
            let (inst, value) = function.make_value(op, args, ty, origin);
            patch.insert(block, place, inst);
            value
        };
        if let Finding::Decided(truth) = finding {
            let condition = emit(function, Op::Const(Type::I32, truth.into()), &[], Type::I32);
            match place.map(|inst| &mut function.insts[inst]) {
                Some(data) => data.args[if data.op == Op::Select { 2 } else { 0 }] = condition,
                None => function.blocks[block].terminator.args[0] = condition,
            }
            continue;
        }
        let inst = place.expect("only a decision is about a terminator");
        let (result, args) = (function.result(inst), function.insts[inst].args.clone());
        let ty = function.ty(result);
        let better = match finding {
            Finding::Constant(value) => emit(function, Op::Const(ty, value as u64 & mask(ty)), &[], ty),
            Finding::Cheaper(op, None) => emit(function, op, &args, ty),
            Finding::Cheaper(op, Some(bits)) => {
                let second = emit(function, Op::Const(ty, bits), &[], ty);
                emit(function, op, &[args[0], second], ty)
            }
            Finding::Product(range) => {
                let (low, high) = (range.low < Interval::INTEGER.low, range.high > Interval::INTEGER.high);
                let product = emit(function, Op::Binary(Binary::Mul), &args[..2], ty);
                emit(function, RubyOp::CheckInt { low, high }.into(), &[&[product], &args[2..]].concat(), ty)
            }
            Finding::Value(value) => value,
            Finding::Decided(_) => unreachable!("handled above"),
        };
        aliases.set(result, better);
        patch.remove(inst);
    }
    patch.apply(function, &cfg.order);
    aliases.apply(function, &cfg.order);
}
