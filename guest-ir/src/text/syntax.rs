//! The name and the immediates of every operation, written once for the printer and the parser.
//!
//! Constants and the families of operators, which list their own names, are not here.

use std::fmt;

use super::immediates::{Immediate, name_of};
use super::labels::Labels;
use super::reader::{Parsed, Reader};
use crate::ir::{Boxed, Control, Op, Permutation, RubyOp, SendState, Trap};

/// Each row is a name, the immediates that follow it, and the operation, as both pattern and expression.
macro_rules! syntax {
    ($ty:ident { $($name:literal $($part:ident)* => ($($form:tt)*);)* } else $others:pat) => {
        impl $ty {
            pub(super) fn table_name(self) -> Option<&'static str> {
                #[allow(unused_variables, unreachable_patterns)]
                match self {
                    $($($form)* => Some($name),)*
                    $others => None,
                }
            }

            pub(super) fn write_immediates(self, labels: &Labels, out: &mut dyn fmt::Write) -> fmt::Result {
                #[allow(unreachable_patterns)]
                match self {
                    $($($form)* => {
                        $(out.write_char(' ')?; $part.write(labels, out)?;)*
                    })*
                    $others => {}
                }
                Ok(())
            }

            pub(super) fn read(name: &str, reader: &mut Reader) -> Parsed<Option<Self>> {
                Ok(match name {
                    $($name => {
                        $(let $part = Immediate::read(reader)?;)*
                        Some($($form)*)
                    })*
                    _ => None,
                })
            }
        }
    };
}

syntax!(Op {
    "select" => (Op::Select);
    "load" access => (Op::Load(access));
    "store" access => (Op::Store(access));
    "memory_size" => (Op::MemorySize);
    "memory_grow" => (Op::MemoryGrow);
    "memory_copy" => (Op::MemoryCopy);
    "memory_fill" => (Op::MemoryFill);
    "memory_init" data => (Op::MemoryInit(data));
    "data_drop" data => (Op::DataDrop(data));
    "global_get" global => (Op::GlobalGet(global));
    "global_set" global => (Op::GlobalSet(global));
    "table_get" table => (Op::TableGet(table));
    "table_set" table => (Op::TableSet(table));
    "table_size" table => (Op::TableSize(table));
    "table_grow" table => (Op::TableGrow(table));
    "table_fill" table => (Op::TableFill(table));
    "table_copy" to from => (Op::TableCopy(to, from));
    "table_init" table elements => (Op::TableInit(table, elements));
    "elem_drop" elements => (Op::ElemDrop(elements));
    "ref_func" function => (Op::RefFunc(function));
    "ref_is_null" => (Op::RefIsNull);
    "call" function site => (Op::Call(function, site));
    "call_indirect" table signature site => (Op::CallIndirect(table, signature, site));
    "call_ref" signature site => (Op::CallRef(signature, site));
    "narrow" ty => (Op::Narrow(ty));
    "throw" tag => (Op::Throw(tag));
    "rethrow" => (Op::Rethrow);
    "caught_tag" tag => (Op::Caught(Some(tag)));
    "caught_any" => (Op::Caught(None));
    "wasm" operator conduct => (Op::Carried(operator, conduct));
    "count" memory counter => (Op::Count { memory, counter });
    "counter_get" memory counter => (Op::CounterGet { memory, counter });
    "counter_set" memory counter => (Op::CounterSet { memory, counter });

    "object" class word => (Op::Ruby(RubyOp::Object(class, word)));
    "box_int" => (Op::Ruby(RubyOp::Box(Boxed::Int)));
    "box_float" => (Op::Ruby(RubyOp::Box(Boxed::Float)));
    "box_bool" => (Op::Ruby(RubyOp::Box(Boxed::Bool)));
    "unbox_int" => (Op::Ruby(RubyOp::Unbox(Boxed::Int)));
    "unbox_float" => (Op::Ruby(RubyOp::Unbox(Boxed::Float)));
    "unbox_bool" => (Op::Ruby(RubyOp::Unbox(Boxed::Bool)));
    "check_int" => (Op::Ruby(RubyOp::CheckInt { low: true, high: true }));
    "check_low" => (Op::Ruby(RubyOp::CheckInt { low: true, high: false }));
    "check_high" => (Op::Ruby(RubyOp::CheckInt { low: false, high: true }));
    "check_nothing" => (Op::Ruby(RubyOp::CheckInt { low: false, high: false }));
    "checked_mul" => (Op::Ruby(RubyOp::CheckedMul));
    "fits_int" => (Op::Ruby(RubyOp::FitsInt));
    "product_fits" => (Op::Ruby(RubyOp::ProductFits));
    "is_class" class => (Op::Ruby(RubyOp::IsClass(class)));
    "same" => (Op::Ruby(RubyOp::Same));
    "identity" => (Op::Ruby(RubyOp::Identity));
    "cast" class => (Op::Ruby(RubyOp::Cast(class)));
    "alloc" class => (Op::Ruby(RubyOp::Alloc(class)));
    "alloc_slots" => (Op::Ruby(RubyOp::AllocSlots));
    "alloc_bytes" => (Op::Ruby(RubyOp::AllocBytes));
    "words" => (Op::Ruby(RubyOp::Words));
    "get_field" field => (Op::Ruby(RubyOp::GetField(field)));
    "set_field" field => (Op::Ruby(RubyOp::SetField(field)));
    "get_slot" => (Op::Ruby(RubyOp::GetSlot));
    "set_slot" => (Op::Ruby(RubyOp::SetSlot));
    "copy_slots" => (Op::Ruby(RubyOp::CopySlots));
    "skip_slots" => (Op::Ruby(RubyOp::SkipSlots));
    "skip_bytes" => (Op::Ruby(RubyOp::SkipBytes));
    "get_byte" => (Op::Ruby(RubyOp::GetByte));
    "set_byte" => (Op::Ruby(RubyOp::SetByte));
    "copy_bytes" => (Op::Ruby(RubyOp::CopyBytes));
    "get_static" address => (Op::Ruby(RubyOp::GetStatic(address)));
    "set_static" address => (Op::Ruby(RubyOp::SetStatic(address)));
    "send" selector site => (Op::Ruby(RubyOp::Send(selector, site, SendState::Open)));
    "send_fallback" selector site => (Op::Ruby(RubyOp::Send(selector, site, SendState::Fallback)));
    "invoke" function site => (Op::Ruby(RubyOp::Invoke(function, site)));
    "caught" => (Op::Ruby(RubyOp::Caught));
    "depth" => (Op::Ruby(RubyOp::Depth));
    "host" call => (Op::Ruby(RubyOp::Host { call, pure: false }));
    "host_pure" call => (Op::Ruby(RubyOp::Host { call, pure: true }));
    "state" function point => (Op::Ruby(RubyOp::State { function, point }));
    "virtual" class => (Op::Ruby(RubyOp::Virtual(class)));
    "snapshot" => (Op::Ruby(RubyOp::Snapshot { built: false }));
    "snapshot_built" => (Op::Ruby(RubyOp::Snapshot { built: true }));
    "guard_true" reason => (Op::Ruby(RubyOp::Guard(true, reason)));
    "guard_false" reason => (Op::Ruby(RubyOp::Guard(false, reason)));
    "guard_class" class reason => (Op::Ruby(RubyOp::GuardClass(class, reason)));
    "anchor" => (Op::Ruby(RubyOp::Anchor));
    "count_invoke" step => (Op::Ruby(RubyOp::CountInvoke(step)));
    "count_back_edge" step => (Op::Ruby(RubyOp::CountBackEdge(step)));
} else Op::Const(..) | Op::Unary(..) | Op::Binary(_) | Op::BitPermute(_));

syntax!(Control {
    "jump" => (Control::Jump);
    "branch" => (Control::Branch);
    "switch" => (Control::Switch);
    "return" => (Control::Return);
    "tail_call" function site => (Control::TailCall(function, site));
    "tail_call_indirect" table signature site => (Control::TailCallIndirect(table, signature, site));
    "tail_call_ref" signature site => (Control::TailCallRef(signature, site));
    "unreachable" => (Control::Trap(Trap::Unreachable));
    "catch" => (Control::Catch);
    "unwind" => (Control::Unwind);
    "deopt" reason => (Control::Deopt(reason));
} else Control::Jump);

impl Op {
    /// The operation's name in the text form.
    pub fn name(self) -> &'static str {
        match self {
            Op::Unary(op, _) => op.name(),
            Op::Binary(op) => op.name(),
            Op::BitPermute(variant) => name_of(&Permutation::ALL, variant).expect("every variant is listed"),
            _ => self.table_name().unwrap_or("const"),
        }
    }
}

impl Control {
    /// The terminator's name in the text form.
    pub fn name(self) -> &'static str {
        self.table_name().expect("every terminator has a row")
    }
}
