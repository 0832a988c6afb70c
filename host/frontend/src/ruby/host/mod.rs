//! Host calls: the few things that Ruby code cannot do for itself. None allocates on the heap.
//!
//! They are numbered through tables: first those about classes, then the library's, which the runtime carries out.

pub mod call;
mod changes;
mod classes;
pub mod library;
mod reflection;

use inlab_guest_ir::ir::RubyOp;
use inlab_guest_ir::word;

use super::model::Model;
use call::{Call, Halt, HostCall, HostReply, Rep};

/// How to make a host call: the instruction, its operands and its result.
pub(super) type Signature = (RubyOp, &'static [Rep], Rep);

/// The tables of the calls about classes. Those that change a class come first.
const CLASS_CALLS: [&[HostCall<classes::Run>]; 3] = [changes::CALLS, classes::CALLS, reflection::CALLS];
const FIRST_OF_LIBRARY: usize = changes::CALLS.len() + classes::CALLS.len() + reflection::CALLS.len();

pub(super) fn find(name: &str) -> Option<Signature> {
    fn search<'t, Run: 't>(
        table: impl IntoIterator<Item = &'t HostCall<Run>>,
        first: usize,
        name: &str,
    ) -> Option<Signature> {
        let (index, row) = table.into_iter().enumerate().find(|(_, row)| row.name == name)?;
        Some((RubyOp::Host { call: (first + index) as u16, pure: row.pure }, row.params, row.result))
    }
    search(CLASS_CALLS.into_iter().flatten(), 0, name)
        .or_else(|| search(library::CALLS, FIRST_OF_LIBRARY, name))
}

/// Whether the call of this name may fail with an error, or make a hook due.
pub(super) fn changes_classes(name: &str) -> bool {
    changes::CALLS.iter().any(|row| row.name == name)
}

/// The call of this number, if it is the library's.
#[inline]
pub(super) fn library_call(number: u16) -> Option<library::LibraryCall> {
    Some(library::CALLS[usize::from(number).checked_sub(FIRST_OF_LIBRARY)?].run)
}

pub(super) fn run_on_classes(model: &mut Model, number: u16, call: &mut Call) -> Result<HostReply, Halt> {
    let row =
        CLASS_CALLS.into_iter().flatten().nth(number.into()).expect("translated code has valid numbers");
    let value = match (row.run)(model, call) {
        Err(Halt::Uncaught(error)) if model.tree.facts.handles_exceptions && changes_classes(row.name) => {
            model.last_error = error;
            word::UNDEFINED
        }
        result => result?,
    };
    if model.statics.is_half_full() {
        return Err(Halt::Limit("the program has made too many symbols and classes".into()));
    }
    model.statics.flush(call.memory);
    Ok(HostReply { value, redefined: std::mem::take(&mut model.redefined) })
}
