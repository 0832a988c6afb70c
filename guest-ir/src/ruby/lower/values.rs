//! Lowers what works on a word alone: boxes and class tests.

use super::Lowerer;
use crate::ir::{Binary, Boxed, Builder, ClassId, Edge, Op, RubyOp, Type, Unary, Value};
use crate::ruby::abi::Routine;
use crate::ruby::layout::TAG_CLASSES;
use crate::word::{self, FIELDS_OFFSET, HEADER_OFFSET};

/// The low half of a word: for a reference, the base of its addresses.
pub(super) fn low_half(builder: &mut Builder, word: Value) -> Value {
    builder.unary(Unary::Wrap, word, Type::I32)
}

fn tag(builder: &mut Builder, word: Value) -> Value {
    let low = low_half(builder, word);
    builder.binary_const(Binary::And, low, word::TAG_MASK as i64)
}

/// The class key in the header of `word`, or in that of `stand_in` if it is no reference. This does not branch.
fn header_key(
    builder: &mut Builder,
    word: Value,
    stand_in: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let (low, tag) = (low_half(builder, word), tag(builder, word));
    let stand_in = stand_in(builder, tag);
    let is_reference = builder.binary_const(Binary::Eq, tag, word::REFERENCE_TAG as i64);
    let object = builder.select(is_reference, low, stand_in);
    builder.load(Type::I32, object, HEADER_OFFSET)
}

/// The `I32` class key of any value.
pub(super) fn class_key(builder: &mut Builder, word: Value) -> Value {
    header_key(builder, word, |builder, tag| {
        let offset = builder.binary_const(Binary::Shl, tag, 2);
        builder.binary_const(Binary::Add, offset, (TAG_CLASSES - HEADER_OFFSET).into())
    })
}

/// Whether `word` refers to an object of this class.
fn is_object_of(builder: &mut Builder, word: Value, class: ClassId) -> Value {
    let key = header_key(builder, word, |builder, _| builder.i32(word::FALSE as u32));
    builder.binary_const(Binary::Eq, key, word::class_key(class).into())
}

fn is_class(builder: &mut Builder, word: Value, class: ClassId) -> Value {
    if let Some(&(only, _)) = word::SINGLETONS.iter().find(|&&(_, of)| of == class) {
        return builder.binary_const(Binary::Eq, word, only as i64);
    }
    match class {
        word::INTEGER => {
            let bit = builder.binary_const(Binary::And, word, 1);
            builder.unary(Unary::Eqz, bit, Type::I32)
        }
        word::FLOAT => {
            let key = class_key(builder, word);
            builder.binary_const(Binary::Eq, key, word::class_key(class).into())
        }
        _ => is_object_of(builder, word, class),
    }
}

impl Lowerer<'_> {
    /// Lowers `op` if it belongs here. `original` are its operands as they were before lowering.
    pub(super) fn lower_value(&mut self, op: RubyOp, original: &[Value], args: &[Value]) -> Option<Value> {
        let builder = &mut self.builder;
        Some(match op {
            RubyOp::Object(_, word) => builder.i64(word as i64),
            RubyOp::Cast(_) => args[0],
            RubyOp::Identity => {
                let zero = builder.i64(0);
                builder.binary(Binary::Or, zero, args[0])
            }
            RubyOp::Same => builder.binary(Binary::Eq, args[0], args[1]),
            RubyOp::IsClass(class) => is_class(builder, args[0], class),
            RubyOp::Box(Boxed::Int) => builder.binary_const(Binary::Shl, args[0], 1),
            RubyOp::Box(Boxed::Float) => self.box_float(args[0]),
            RubyOp::Box(Boxed::Bool) => {
                let (yes, no) = (builder.i64(word::TRUE as i64), builder.i64(word::FALSE as i64));
                builder.select(args[0], yes, no)
            }
            RubyOp::Unbox(Boxed::Int) => {
                let one = builder.i64(1);
                builder.value(Op::Binary(Binary::ShrS), &[args[0], one], Type::I64)
            }
            RubyOp::Unbox(Boxed::Float) => match self.floats.get(&original[0]) {
                Some(&float) => float,
                None => self.unbox_float(args[0], None),
            },
            RubyOp::Unbox(Boxed::Bool) => {
                let merged = builder.binary_const(Binary::Or, args[0], (word::NIL ^ word::FALSE) as i64);
                builder.binary_const(Binary::Ne, merged, word::NIL as i64)
            }
            _ => return None,
        })
    }

    /// Leaves through `exit` unless `word` has the class. `result` is the guard's result.
    pub(super) fn guard_class(&mut self, word: Value, class: ClassId, exit: Edge, result: Value) {
        if class == word::FLOAT {
            // Unboxing tests the same tag, so it is done at once.
            let float = self.unbox_float(word, Some(exit));
            self.floats.insert(result, float);
        } else if class >= word::FIRST_FREE_CLASS {
            // Both tests nearly always pass, so a branch is quicker than choosing a header to read.
            let builder = &mut self.builder;
            let (object, tag) = (low_half(builder, word), tag(builder, word));
            let is_immediate = builder.binary_const(Binary::Ne, tag, word::REFERENCE_TAG as i64);
            builder.side_exit(is_immediate, true, exit.clone());
            let key = builder.load(Type::I32, object, HEADER_OFFSET);
            let differs = builder.binary_const(Binary::Ne, key, word::class_key(class).into());
            builder.side_exit(differs, true, exit);
        } else {
            let has_class = is_class(&mut self.builder, word, class);
            self.builder.side_exit(has_class, false, exit);
        }
    }

    fn lacks_float_tag(&mut self, word: Value) -> Value {
        let tag = tag(&mut self.builder, word);
        self.builder.binary_const(Binary::Ne, tag, word::FLOAT_TAG as i64)
    }

    fn box_float(&mut self, float: Value) -> Value {
        let bits = self.builder.unary(Unary::Reinterpret, float, Type::I64);
        let biased = self.builder.binary_const(Binary::Add, bits, word::FLOAT_BIAS as i64);
        let word = self.builder.binary_const(Binary::Rotl, biased, word::FLOAT_ROTATION.into());
        let needs_object = self.lacks_float_tag(word);
        self.unless_rarely(needs_object, word, Type::Tagged, |lowerer| {
            lowerer.call_allocator(Routine::AllocateFloat.id(), &[bits], Type::Tagged)
        })
    }

    fn unbox_float(&mut self, word: Value, if_no_float: Option<Edge>) -> Value {
        let biased = self.builder.binary_const(Binary::Rotr, word, word::FLOAT_ROTATION.into());
        let bits = self.builder.binary_const(Binary::Sub, biased, word::FLOAT_BIAS as i64);
        let float = self.builder.unary(Unary::Reinterpret, bits, Type::F64);
        let is_object = self.lacks_float_tag(word);
        self.unless_rarely(is_object, float, Type::F64, |Lowerer { builder, .. }| {
            if let Some(exit) = if_no_float {
                let is_float = is_object_of(builder, word, word::FLOAT);
                builder.side_exit(is_float, false, exit);
            }
            let object = low_half(builder, word);
            builder.load(Type::F64, object, FIELDS_OFFSET)
        })
    }
}
