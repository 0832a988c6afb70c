//! Small typed indices, used instead of pointers.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);

        impl $name {
            /// The id with this number, for constants.
            pub const fn at(index: u32) -> Self {
                Self(index)
            }

            /// Its number, for constants.
            pub const fn number(self) -> u32 {
                self.0
            }
        }
    )*};
}

ids! {
    /// An SSA value of a function.
    Value "v";
    /// An instruction of a function.
    Inst "inst";
    /// A basic block of a function.
    Block "bb";
    /// One inlined copy of a callee within a function, or [`Frame::ROOT`].
    Frame "frame";
    /// A call site, numbered within the function whose source holds it.
    Site "site";
    /// A place in the source. The front end knows what the number means.
    Position "pos";
    /// A function of a program.
    FuncId "fn";
    /// A type of a module: that of a function, a struct or an array.
    SigId "sig";
    /// A global of a module.
    GlobalId "global";
    /// A table of a module.
    TableId "table";
    /// A data segment of a module.
    DataId "data";
    /// An element segment of a module.
    ElemId "elem";
    /// A kind of exception of a module.
    TagId "tag";
    /// A carried operator of a module.
    OperatorId "op";
    /// The exact class of a Ruby value. Each block and each class object has one of its own.
    ClassId "class";
    /// All that a dynamic call says about its callee besides the receiver: name, argument shape and so on.
    Selector "sel";
}

impl Frame {
    /// The function being compiled.
    pub const ROOT: Frame = Frame(0);
}

impl Position {
    /// The position of code that has no source, such as the runtime's own routines.
    pub const NONE: Position = Position(0);
}

/// A list of values, usually short.
pub type Args = smallvec::SmallVec<[Value; 4]>;

/// `values` as a list of their own. Most are so short that a general copy would cost more than all else about them.
#[inline]
pub(super) fn list_of(values: &[Value]) -> Args {
    match *values {
        [] => Args::new(),
        [a] => Args::from_buf_and_len([a; 4], 1),
        [a, b] => Args::from_buf_and_len([a, b, b, b], 2),
        _ => Args::from_slice(values),
    }
}
