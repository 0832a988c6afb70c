//! The rules for Ruby operations: boxes, classes, fresh objects and states.
//!
//! They also meet code that can never run, such as an unboxing of `nil` behind a test that has not been folded yet.
//! Such code is left as it is.

use super::{Folder, Outcome};
use crate::analysis::{class_of, is_truthy_class, uncast};
use crate::ir::{Args, Binary, Boxed, ClassId, DeoptReason, Inst, InstData, Op, RubyOp, Type, Value};
use crate::word;

/// The most slots that are allocated or copied one by one, which lets scalar replacement see them.
const FEW_SLOTS: u64 = 8;

impl Folder<'_> {
    pub(super) fn ruby(&mut self, inst: Inst, op: RubyOp) -> Outcome {
        match (op, self.function.insts[inst].args.as_slice()) {
            (RubyOp::Box(boxed), &[raw]) => self.boxed(boxed, raw).into(),
            (RubyOp::Unbox(boxed), &[x]) => self.unboxed(boxed, x).into(),
            (RubyOp::CheckInt { low, high }, &[x, ..]) => {
                (!(low || high) || self.fits(x)).then_some(x).into()
            }
            (RubyOp::CheckedMul, &[a, b, ..]) => self.product(inst, a, b).into(),
            (RubyOp::FitsInt, &[x]) => self.fits(x).then(|| self.boolean(true)).into(),
            (RubyOp::IsClass(class), &[x]) => self.is_class(class, x).into(),
            (RubyOp::Same, &[a, b]) => self.same(a, b).into(),
            (RubyOp::Cast(_), &[x]) => self.class(x).map(|_| x).into(),
            (RubyOp::Guard(truth, reason), _) => self.guard(inst, truth, reason),
            (RubyOp::GuardClass(class, reason), &[x, ..]) => self.guard_class(inst, class, reason, x),
            (RubyOp::Words, &[object]) => self.words(object).into(),
            (RubyOp::GetField(field), &[object]) if field.constant => {
                let made = self
                    .function
                    .producer(object)
                    .filter(|data| matches!(data.op, Op::Ruby(RubyOp::Alloc(_))));
                let value = made
                    .and_then(|data| data.args.get(usize::from(field.index)))
                    .map(|&value| self.current(value));
                value.map(|value| field.holds.class().map_or(value, |class| self.cast(class, value))).into()
            }
            (RubyOp::AllocSlots, &[count, fill]) => {
                let count = self.function.constant(count).filter(|&count| count <= FEW_SLOTS);
                count
                    .map(|count| {
                        self.emit(RubyOp::Alloc(word::SLOTS), &vec![fill; count as usize], Type::Tagged)
                    })
                    .into()
            }
            (RubyOp::CopySlots | RubyOp::CopyBytes, &[to, to_index, from, from_index, count]) => {
                match self.function.constant(count) {
                    Some(0) => Outcome::Drop,
                    Some(count @ ..=FEW_SLOTS) if op == RubyOp::CopySlots => {
                        self.copy_slots((to, to_index), (from, from_index), count)
                    }
                    _ => Outcome::Keep,
                }
            }
            _ => Outcome::Keep,
        }
    }

    fn class(&self, value: Value) -> Option<ClassId> {
        class_of(self.function, value)
    }

    fn cast(&mut self, class: ClassId, value: Value) -> Value {
        self.emit(RubyOp::Cast(class), &[value], Type::Tagged)
    }

    /// What a box of this kind was made from.
    fn contents(&self, boxed: Boxed, value: Value) -> Option<Value> {
        let data = self.function.producer(value)?;
        matches!(data.op, Op::Ruby(RubyOp::Box(kind)) if kind == boxed).then(|| self.current(data.args[0]))
    }

    /// Lets the state `inst` hold its values without their casts and boxes, so that none is kept for the sake of an exit.
    #[inline]
    pub(super) fn strip_boxes(&mut self, inst: Inst) {
        let mut place = 0;
        while let Some(&value) = self.function.insts[inst].args.get(place) {
            match self.function.producer(value) {
                Some(
                    data @ InstData {
                        op: Op::Ruby(RubyOp::Cast(_) | RubyOp::GuardClass(..) | RubyOp::Box(_)),
                        ..
                    },
                ) => {
                    self.function.insts[inst].args[place] = data.args[0];
                }
                _ => place += 1,
            }
        }
    }

    fn boxed(&mut self, boxed: Boxed, raw: Value) -> Option<Value> {
        if boxed == Boxed::Bool {
            return match (self.truth(raw), self.plain_condition(raw)) {
                (Some(truth), _) => Some(self.constant(Type::Tagged, word::from_bool(truth))),
                (_, (plain, true)) if plain != raw => {
                    Some(self.emit(RubyOp::Box(boxed), &[plain], Type::Tagged))
                }
                _ => None,
            };
        }
        let class = if boxed == Boxed::Int { word::INTEGER } else { word::FLOAT };
        Some(match self.definition(raw)? {
            (Op::Const(Type::F64, bits), ..) => {
                self.constant(Type::Tagged, word::from_float(f64::from_bits(bits))?)
            }
            (Op::Const(_, bits), ..) => self.constant(Type::Tagged, word::from_int(bits as i64)),
            (Op::Ruby(RubyOp::Unbox(_)), tagged, _) => self.cast(class, self.current(tagged)),
            _ => return None,
        })
    }

    fn unboxed(&mut self, boxed: Boxed, x: Value) -> Option<Value> {
        let bits = self.function.constant(x);
        match (boxed, self.contents(boxed, x)) {
            (Boxed::Bool, Some(condition)) => Some(self.emit_test(condition, true)),
            (Boxed::Bool, None) => self.class(x).map(|class| self.boolean(is_truthy_class(class))),
            (_, Some(raw)) => Some(raw),
            (Boxed::Int, None) => Some(self.constant(Type::I64, word::to_int(bits?) as u64)),
            (Boxed::Float, None) => Some(self.constant(Type::F64, word::to_float(bits?)?.to_bits())),
        }
    }

    /// Whether the definition of `x` shows that it fits an Integer.
    fn fits(&self, x: Value) -> bool {
        match self.definition(x) {
            Some((Op::Const(_, bits), ..)) => (word::INT_MIN..=word::INT_MAX).contains(&(bits as i64)),
            Some((Op::Ruby(op), ..)) => {
                matches!(op, RubyOp::Unbox(_) | RubyOp::CheckInt { .. } | RubyOp::CheckedMul)
            }
            _ => false,
        }
    }

    fn product(&mut self, inst: Inst, a: Value, b: Value) -> Option<Value> {
        let check = |folder: &mut Self, op: RubyOp, operands: &[Value]| {
            let args: Args = operands.iter().chain(&folder.function.insts[inst].args[2..]).copied().collect();
            Some(folder.emit(op, &args, Type::I64))
        };
        let product = match (self.function.constant(a), self.function.constant(b)) {
            (Some(a), Some(b)) => self.constant(Type::I64, (a as i64).checked_mul(b as i64)? as u64),
            (Some(_), None) => return check(self, RubyOp::CheckedMul, &[b, a]),
            (None, Some(0 | 1)) => self.emit_binary(Binary::Mul, a, b),
            _ => return None,
        };
        check(self, RubyOp::CheckInt { low: true, high: true }, &[product])
    }

    fn is_class(&mut self, class: ClassId, x: Value) -> Option<Value> {
        if let Some(known) = self.class(x) {
            return Some(self.boolean(known == class));
        }
        match (self.contents(Boxed::Bool, x), class) {
            (Some(condition), word::TRUE_CLASS | word::FALSE_CLASS) => {
                Some(self.emit_test(condition, class == word::TRUE_CLASS))
            }
            (Some(_), _) => Some(self.boolean(false)),
            (None, _) => {
                let truthy = self.tested(RubyOp::Unbox(Boxed::Bool), &[x])?;
                (truthy != is_truthy_class(class)).then(|| self.boolean(false))
            }
        }
    }

    fn guard_class(&mut self, inst: Inst, class: ClassId, reason: DeoptReason, x: Value) -> Outcome {
        match self.class(x) {
            Some(known) if known == class => return Outcome::Replace(x),
            Some(_) => return self.fail(inst, reason),
            None if self.tested(RubyOp::IsClass(class), &[x]) == Some(false) => {
                return self.fail(inst, reason);
            }
            None => {}
        }
        let Some(condition) = self.is_class(class, x) else { return Outcome::Keep };
        // The class follows from a condition, so guard that.
        let mut args = self.function.insts[inst].args.clone();
        args[0] = condition;
        let guard = self.function.make_inst(RubyOp::Guard(true, reason).into(), &args, &[], self.origin);
        self.place(guard);
        match word::SINGLETONS.iter().find(|&&(_, of)| of == class) {
            Some(&(only, _)) => Outcome::Replace(self.constant(Type::Tagged, only)),
            None => Outcome::Replace(x),
        }
    }

    fn same(&mut self, a: Value, b: Value) -> Option<Value> {
        let (plain_a, plain_b) = (uncast(self.function, a), uncast(self.function, b));
        let op = |value| self.definition(value).map(|(op, ..)| op);
        let constant = |value| matches!(op(value), Some(Op::Const(..) | Op::Ruby(RubyOp::Object(..))));
        let fresh = |value| matches!(op(value), Some(Op::Ruby(RubyOp::Alloc(_))));
        let singleton = |class| word::SINGLETONS.iter().any(|&(_, of)| of == class);
        Some(match (self.class(a), self.class(b)) {
            _ if plain_a == plain_b => self.boolean(true),
            (Some(first), Some(second)) if first != second => self.boolean(false),
            (_, Some(class)) if singleton(class) => self.emit(RubyOp::IsClass(class), &[a], Type::I32),
            (Some(class), _) if singleton(class) => self.emit(RubyOp::IsClass(class), &[b], Type::I32),
            (Some(_), Some(_)) if (constant(a) || fresh(a)) && (constant(b) || fresh(b)) => {
                self.boolean(false)
            }
            (Some(word::INTEGER), Some(_))
                if self.contents(Boxed::Int, a).or(self.contents(Boxed::Int, b)).is_some() =>
            {
                let [a, b] = [a, b].map(|x| self.emit(RubyOp::Unbox(Boxed::Int), &[x], Type::I64));
                self.emit_binary(Binary::Eq, a, b)
            }
            _ if constant(a) && !constant(b) => self.emit(RubyOp::Same, &[b, a], Type::I32),
            _ => return None,
        })
    }

    fn words(&mut self, object: Value) -> Option<Value> {
        let data = self.function.producer(object)?;
        match data.op {
            Op::Ruby(RubyOp::Alloc(_)) => Some(self.constant(Type::I64, data.args.len() as u64)),
            Op::Ruby(RubyOp::AllocSlots) => Some(data.args[0]),
            _ => None,
        }
    }

    /// Reads all before it writes any, since the ranges may overlap.
    fn copy_slots(&mut self, to: (Value, Value), from: (Value, Value), count: u64) -> Outcome {
        let read = |step| {
            let index = self.emit_with_constant(Binary::Add, from.1, step);
            self.emit(RubyOp::GetSlot, &[from.0, index], Type::Tagged)
        };
        let values: Args = (0..count).map(read).collect();
        for (step, value) in (0..).zip(values) {
            let index = self.emit_with_constant(Binary::Add, to.1, step);
            let store =
                self.function.make_inst(RubyOp::SetSlot.into(), &[to.0, index, value], &[], self.origin);
            self.place(store);
        }
        Outcome::Drop
    }
}
