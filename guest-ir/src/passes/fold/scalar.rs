//! The rules for scalar operators. Each gives a value that is no dearer than the one it replaces. None drops a trap,
//! and none changes a float result.

use super::Folder;
use crate::ir::Binary::{self, *};
use crate::ir::{Boxed, Inst, Op, RubyOp, Type, Unary, Value};
use crate::passes::evaluate::{self, mask};

/// The other operator of the pair that `$op` is in, if it is in any.
macro_rules! partner {
    ($op:expr, $($a:ident $b:ident),*) => {
        match $op {
            $($a => Some($b), $b => Some($a),)*
            _ => None,
        }
    };
}

/// The operator that gives the same with its operands swapped.
pub fn mirrored(op: Binary) -> Option<Binary> {
    match op {
        Add | Mul | And | Or | Xor | Eq | Ne => Some(op),
        _ => partner!(op, LtS GtS, LtU GtU, LeS GeS, LeU GeU, Lt Gt, Le Ge),
    }
}

/// The comparison that gives the opposite. An ordering of floats has none, because of NaN.
pub fn opposite(op: Binary) -> Option<Binary> {
    partner!(op, Eq Ne, LtS GeS, LtU GeU, GtS LeS, GtU LeU)
}

impl Folder<'_> {
    /// The bits that may be set in the integer `value`, as far as its own definition shows.
    fn possible_bits(&self, value: Value) -> u64 {
        let all = mask(self.function.ty(value));
        let Some((op, _, b)) = self.definition(value) else { return all };
        let count = |bits: u64| bits as u32 % self.function.ty(value).bits();
        match (op, self.function.constant(b)) {
            (Op::Const(_, bits), _) | (Op::Binary(And), Some(bits)) => bits,
            (Op::Binary(op), _) if op.is_comparison() => 1,
            (Op::Unary(Unary::Eqz, _) | Op::RefIsNull, _) => 1,
            (Op::Ruby(RubyOp::IsClass(_) | RubyOp::Same | RubyOp::Unbox(Boxed::Bool)), _) => 1,
            (Op::Binary(ShrU), Some(bits)) => all >> count(bits),
            (Op::Binary(Shl), Some(bits)) => all << count(bits) & all,
            (Op::Unary(Unary::ExtendU, _), _) => mask(Type::I32),
            (Op::Load(access), _) if !access.signed => u64::MAX >> (64 - 8 * u32::from(access.bytes)),
            (Op::Ruby(RubyOp::GetByte), _) => 0xff,
            _ => all,
        }
    }

    /// The only operand of the `or` that gives `value` which can have any of `bits` set. This unpacks the
    /// pairs and small structures that compilers return as one integer.
    fn half_within(&self, value: Value, bits: u64) -> Option<Value> {
        let (Op::Binary(Or), a, b) = self.definition(value)? else { return None };
        [(a, b), (b, a)]
            .into_iter()
            .find(|&(_, other)| self.possible_bits(other) & bits == 0)
            .map(|pair| pair.0)
    }

    /// Whether `value` is always 0 or 1.
    pub(super) fn is_boolean(&self, value: Value) -> bool {
        self.possible_bits(value) <= 1
    }

    pub(super) fn emit_binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), &[a, b], if op.is_comparison() { Type::I32 } else { self.function.ty(a) })
    }

    pub(super) fn emit_with_constant(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(self.function.ty(a), bits);
        self.emit_binary(op, a, b)
    }

    /// 1 if the truth of `x` equals `truth`, and otherwise 0.
    pub(super) fn emit_test(&mut self, x: Value, truth: bool) -> Value {
        if truth {
            self.emit_with_constant(Ne, x, 0)
        } else {
            self.emit(Op::Unary(Unary::Eqz, Type::I32), &[x], Type::I32)
        }
    }

    pub(super) fn unary(&mut self, op: Unary, ty: Type, x: Value) -> Option<Value> {
        use Unary::*;
        if let Some(bits) = self.function.constant(x) {
            return evaluate::unary(op, self.function.ty(x), ty, bits).map(|bits| self.constant(ty, bits));
        }
        if let (Eqz, Some(truth)) = (op, self.truth(x)) {
            return Some(self.boolean(!truth));
        }
        let (inner, a, b) = self.definition(x)?;
        Some(match (op, inner) {
            (Eqz, Op::Unary(Eqz, _)) => self.emit_test(a, true),
            (Eqz, Op::Unary(ExtendS | ExtendU, _)) => self.emit_test(a, false),
            (Eqz, Op::Binary(Sub | Xor)) => self.emit_binary(Eq, a, b),
            (Eqz, Op::Binary(comparison)) => self.emit_binary(opposite(comparison)?, a, b),
            (Wrap, Op::Unary(ExtendS | ExtendU, _)) | (Neg, Op::Unary(Neg, _)) => a,
            (Wrap, Op::Binary(Or)) => {
                let low = self.half_within(x, mask(Type::I32))?;
                self.emit(Op::Unary(Wrap, ty), &[low], ty)
            }
            (Reinterpret, Op::Unary(Reinterpret, _)) => a,
            (ExtendU, Op::Unary(Wrap, _)) if self.possible_bits(a) >> 32 == 0 => a,
            (ExtendS, Op::Unary(Wrap, _)) => self.emit(Op::Unary(Extend32S, ty), &[a], ty),
            (Extend8S | Extend16S | Extend32S | Abs, _) if inner == Op::Unary(op, ty) => x,
            (Extend8S | Extend16S, Op::Load(access)) if access.signed && access.bytes == 1 => x,
            _ => return None,
        })
    }

    pub(super) fn binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.function.ty(a);
        let simpler = match (self.function.constant(a), self.function.constant(b)) {
            (Some(a), Some(b)) => {
                let bits = evaluate::binary(op, ty, a, b)?;
                Some(self.constant(if op.is_comparison() { Type::I32 } else { ty }, bits))
            }
            (_, Some(bits)) if ty == Type::F64 && op == Div => self.by_reciprocal(a, f64::from_bits(bits)),
            _ if ty.is_float() => None,
            (Some(0), _) if matches!(op, Shl | ShrS | ShrU | Rotl | Rotr) => Some(a),
            (Some(_), _) => mirrored(op).map(|op| self.emit_binary(op, b, a)),
            (_, Some(bits)) => self.with_constant(op, a, bits).or_else(|| self.reassociate(op, a, bits)),
            _ => self.with_variables(op, a, b),
        };
        simpler.or_else(|| self.tested(Op::Binary(opposite(op)?), &[a, b]).map(|truth| self.boolean(!truth)))
    }

    /// Dividing by a power of two is multiplying by another, exactly.
    fn by_reciprocal(&mut self, a: Value, divisor: f64) -> Option<Value> {
        let exact = divisor.to_bits() << 12 == 0 && divisor.is_normal() && divisor.recip().is_normal();
        exact.then(|| self.emit_with_constant(Mul, a, divisor.recip().to_bits()))
    }

    fn with_constant(&mut self, op: Binary, a: Value, bits: u64) -> Option<Value> {
        let ty = self.function.ty(a);
        let (all, possible) = (mask(ty), self.possible_bits(a));
        let log = u64::from(bits.trailing_zeros());
        Some(match (op, bits) {
            (Add | Sub | Or | Xor, 0) | (Mul | DivS | DivU, 1) => a,
            (Shl | ShrS | ShrU | Rotl | Rotr, _) if bits.is_multiple_of(ty.bits().into()) => a,
            (And, _) if possible & !bits == 0 => a,
            (And, _) if possible & bits == 0 => self.constant(ty, 0),
            (And, _) => return self.half_within(a, bits).map(|half| self.emit_with_constant(op, half, bits)),
            (ShrU, _) => {
                let half = self.half_within(a, all << (bits % u64::from(ty.bits())))?;
                self.emit_with_constant(op, half, bits)
            }
            (Mul, 0) | (RemS | RemU, 1) => self.constant(ty, 0),
            (Or, _) if possible & !bits == 0 => self.constant(ty, bits),
            (Sub, _) => self.emit_with_constant(Add, a, bits.wrapping_neg()),
            (Mul, _) if bits.is_power_of_two() => self.emit_with_constant(Shl, a, log),
            (DivU, _) if bits.is_power_of_two() => self.emit_with_constant(ShrU, a, log),
            (RemU, _) if bits.is_power_of_two() => self.emit_with_constant(And, a, bits - 1),
            (Eq | Ne, _) if bits & !possible != 0 => self.boolean(op == Ne),
            (Eq | LeU, 0) | (LtU, 1) => self.emit_test(a, false),
            (GtU, 0) | (GeU, 1) => self.emit_test(a, true),
            (Ne, 0) | (Eq, 1) if ty == Type::I32 && possible == 1 => a,
            (Ne | Xor, 1) if ty == Type::I32 && possible == 1 => self.emit_test(a, false),
            (LtU | GeU, _) if bits == 0 || bits > possible => self.boolean((op == LtU) == (bits != 0)),
            (LeU | GtU, _) if bits >= possible || bits == all => self.boolean(op == LeU),
            _ => return None,
        })
    }

    /// Combines the constant `outer` with the one in the operator that gives `a`.
    fn reassociate(&mut self, op: Binary, a: Value, outer: u64) -> Option<Value> {
        let ty = self.function.ty(a);
        let (Op::Binary(first), x, y) = self.definition(a)? else { return None };
        let inner = self.function.constant(y)?;
        let width = u64::from(ty.bits());
        let (by_inner, by_outer) = (inner % width, outer % width);
        Some(match (first, op) {
            (Add, Add) | (Mul, Mul) | (And, And) | (Or, Or) | (Xor, Xor) => {
                self.emit_with_constant(op, x, evaluate::binary(op, ty, inner, outer)?)
            }
            (Shl, Shl) | (ShrU, ShrU) if by_inner + by_outer >= width => self.constant(ty, 0),
            (Shl, Shl) | (ShrU, ShrU) | (ShrS, ShrS) => {
                self.emit_with_constant(op, x, (by_inner + by_outer).min(width - 1))
            }
            (Shl, ShrU) if by_inner == by_outer => self.emit_with_constant(And, x, mask(ty) >> by_inner),
            (ShrU | ShrS, Shl) if by_inner == by_outer => {
                self.emit_with_constant(And, x, mask(ty) << by_inner)
            }
            (Shl, Mul) => self.emit_with_constant(Mul, x, outer << by_inner),
            (Mul, Shl) => self.emit_with_constant(Mul, x, inner << by_outer),
            (Xor, Eq | Ne) => self.emit_with_constant(op, x, inner ^ outer),
            _ => return None,
        })
    }

    fn with_variables(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.function.ty(a);
        if a == b {
            return match op {
                And | Or => Some(a),
                Sub | Xor => Some(self.constant(ty, 0)),
                _ if op.is_comparison() => Some(self.boolean(matches!(op, Eq | LeS | LeU | GeS | GeU))),
                _ => None,
            };
        }
        Some(match (op, self.definition(a), self.definition(b)) {
            (Sub, Some((Op::Binary(Add), x, y)), _) if x == b || y == b => {
                if x == b {
                    y
                } else {
                    x
                }
            }
            (Add, Some((Op::Binary(Sub), x, y)), _) if y == b => x,
            (Add, _, Some((Op::Binary(Sub), x, y))) if y == a => x,
            (Add | Sub, _, Some((Op::Binary(Sub), zero, y))) if self.function.constant(zero) == Some(0) => {
                self.emit_binary(if op == Add { Sub } else { Add }, a, y)
            }
            _ => return None,
        })
    }

    /// Moves a small constant from the address of an access to its offset. An offset does not wrap round as a sum
    /// does, so this is right only for addresses that are known to be good.
    pub(super) fn absorb_offset(&mut self, inst: Inst) -> Option<()> {
        let (Op::Binary(Add), base, step) = self.definition(self.function.insts[inst].args[0])? else {
            return None;
        };
        let step = u16::try_from(self.function.constant(step)?).ok()?;
        let data = &mut self.function.insts[inst];
        let (Op::Load(access) | Op::Store(access)) = &mut data.op else { return None };
        access.offset = access.offset.checked_add(step.into())?;
        data.args[0] = base;
        Some(())
    }

    pub(super) fn select(&mut self, a: Value, b: Value, condition: Value, ty: Type) -> Option<Value> {
        let (plain, same) = self.plain_condition(condition);
        if plain != condition {
            return Some(self.emit(Op::Select, &if same { [a, b, plain] } else { [b, a, plain] }, ty));
        }
        match (self.truth(condition), ty, self.function.constant(a), self.function.constant(b)) {
            (Some(truth), ..) => Some(if truth { a } else { b }),
            (_, Type::I32, Some(first @ (0 | 1)), Some(0 | 1)) if a != b => {
                Some(self.emit_test(condition, first == 1))
            }
            _ => (a == b).then_some(a),
        }
    }
}
