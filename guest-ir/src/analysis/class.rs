//! The class of a Ruby value, as far as its definition shows it.

use crate::ir::{Boxed, ClassId, Function, Holds, Op, RubyOp, Type, Value};
use crate::word;

/// The exact class of `value`, if the instruction that defines it says so. Simplifying a function makes the
/// classes of block parameters visible in this way.
pub fn class_of(function: &Function, value: Value) -> Option<ClassId> {
    let op = match function.producer(value)?.op {
        Op::Const(Type::Tagged, bits) => return word::immediate_class(bits),
        Op::Ruby(op) => op,
        _ => return None,
    };
    match op {
        RubyOp::Object(class, _)
        | RubyOp::Alloc(class)
        | RubyOp::Virtual(class)
        | RubyOp::Cast(class)
        | RubyOp::GuardClass(class, _) => Some(class),
        RubyOp::Box(Boxed::Int) => Some(word::INTEGER),
        RubyOp::Box(Boxed::Float) => Some(word::FLOAT),
        RubyOp::AllocSlots | RubyOp::SkipSlots => Some(word::SLOTS),
        RubyOp::AllocBytes | RubyOp::SkipBytes => Some(word::BYTES),
        RubyOp::GetField(field) => field.holds.class(),
        _ => None,
    }
}

/// The value that `value` is, less the casts and class guards around it.
#[inline]
pub fn uncast(function: &Function, mut value: Value) -> Value {
    while let Some(data) = function.producer(value)
        && matches!(data.op, Op::Ruby(RubyOp::Cast(_) | RubyOp::GuardClass(..)))
    {
        value = data.args[0];
    }
    value
}

/// Whether the values of `class` count as true in a condition.
pub fn is_truthy_class(class: ClassId) -> bool {
    class != word::NIL_CLASS && class != word::FALSE_CLASS
}

impl Holds {
    /// The class of the contents, if there is only one.
    pub fn class(self) -> Option<ClassId> {
        match self {
            Holds::Any => None,
            Holds::Length => Some(word::INTEGER),
            Holds::Class(class) => Some(class),
        }
    }
}
