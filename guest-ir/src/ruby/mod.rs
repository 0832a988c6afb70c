//! The part of the compiler that knows about Ruby values: baseline code, speculation and lowering.

pub mod abi;
pub mod area;
mod awaited;
mod baseline;
mod compile;
mod counters;
mod knowledge;
pub mod layout;
mod loops;
mod lower;
mod prepared;
mod region;
mod resume;
mod sends;
mod source;
mod speculate;

use serde::{Deserialize, Serialize};

pub use area::Profile;
pub use awaited::Awaited;
pub use compile::{Compiler, FunctionTask, LoweredCode};
pub use knowledge::{Answer, Query};
pub use lower::{Exit, Exits, SavedFrame, SavedObject, SavedValue, routine};
pub use region::{Region, Route};
pub use sends::Optimize;
pub use source::{ParameterProbe, Point, PointKind, Source};
pub use speculate::Overflows;

use crate::inline::Call;
use crate::ir::{FuncId, Function, Op};

/// What the front end says about a function besides its code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traits {
    /// It is an operator, accessor or constant that costs less than a call. It is always expanded, as part of
    /// optimising, and no policy is asked.
    pub intrinsic: bool,
    /// It comes from the core library and not from the user's program.
    pub core: bool,
    /// For a block, the function in which it is written.
    pub home: Option<FuncId>,
    /// It is an `initialize`.
    pub constructor: bool,
    /// It is the core library's `Integer#times`.
    pub times: bool,
    /// It is a method of the user's that calls its own name on `self`.
    pub recursive: bool,
    /// A call that it makes may define a method or a constant, or include a module.
    pub may_redefine: bool,
}

/// The calls of methods and blocks, as opposed to those of routines and the host.
fn ruby_calls(function: &Function) -> impl Iterator<Item = Call> {
    let is_ruby = |call: &Call| call.inst.is_some_and(|inst| matches!(function.insts[inst].op, Op::Ruby(_)));
    Call::all_in(function, &function.reverse_postorder()).into_iter().filter(is_ruby)
}
