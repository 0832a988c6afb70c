//! What an instruction does. Operands are listed in square brackets.

use serde::{Deserialize, Serialize};

use super::{
    Binary, Conduct, DataId, ElemId, FuncId, GlobalId, OperatorId, Permutation, RubyOp, SigId, Site, TableId,
    TagId, Type, Unary,
};

/// The shape of a little-endian access to linear memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    /// The type of the value loaded or stored.
    pub ty: Type,
    /// How many bytes are touched; fewer than the type has for a narrow access.
    pub bytes: u8,
    /// Whether a narrow load extends the sign.
    pub signed: bool,
    /// Added to the address, without wrapping.
    pub offset: u32,
}

impl Access {
    /// An access to all the bytes of a `ty`.
    pub fn whole(ty: Type, offset: u32) -> Self {
        Access { ty, bytes: (ty.bits() / 8) as u8, signed: false, offset }
    }
}

/// An operation. Equal operations on equal operands give equal results, unless they read or write state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// A constant, as bits that are zero-extended to 64. That of a vector or a reference is 0, for zeros or null.
    Const(Type, u64),
    /// `[x]`; the type is the result's.
    Unary(Unary, Type),
    /// `[a, b]`.
    Binary(Binary),
    /// `[if_true, if_false, condition]`.
    Select,
    /// `[address]`.
    Load(Access),
    /// `[address, value]`.
    Store(Access),
    /// `[value, address, length]`.
    BitPermute(Permutation),
    /// The size of memory in pages.
    MemorySize,
    /// `[pages]`; gives the old size or -1.
    MemoryGrow,
    /// `[to, from, length]`.
    MemoryCopy,
    /// `[to, byte, length]`.
    MemoryFill,
    /// `[to, from, length]`.
    MemoryInit(DataId),
    /// Empties a data segment.
    DataDrop(DataId),
    /// Reads a global.
    GlobalGet(GlobalId),
    /// `[value]`.
    GlobalSet(GlobalId),
    /// `[index]`.
    TableGet(TableId),
    /// `[index, reference]`.
    TableSet(TableId),
    /// The number of entries of a table.
    TableSize(TableId),
    /// `[reference, count]`; gives the old size or -1.
    TableGrow(TableId),
    /// `[index, reference, count]`.
    TableFill(TableId),
    /// `[to, from, count]`, into the first table from the second.
    TableCopy(TableId, TableId),
    /// `[to, from, count]`.
    TableInit(TableId, ElemId),
    /// Empties an element segment.
    ElemDrop(ElemId),
    /// A reference to a function.
    RefFunc(FuncId),
    /// `[reference]`.
    RefIsNull,
    /// `[arguments...]`.
    Call(FuncId, Site),
    /// `[arguments..., index]`; traps unless the entry has that type.
    CallIndirect(TableId, SigId, Site),
    /// Adds one to a counter of inlab's own, which is an `I64`. The program is not charged for that.
    Count {
        /// The index of the Wasm memory that holds the counters.
        memory: u32,
        /// Which of them.
        counter: u32,
    },
    /// A high-level operation.
    Ruby(RubyOp),
    /// `[arguments..., reference]`; traps if that is null.
    CallRef(SigId, Site),
    /// `[reference]`, which a test has shown not to be null; gives it with this type.
    Narrow(Type),
    /// `[payload...]`; throws a new exception. Like a call that never returns, it may have a handler.
    Throw(TagId),
    /// `[exception]`; throws it again, or traps if it is null.
    Rethrow,
    /// Starts a landing block for exceptions with this tag, or for all. Gives the tag's payload and the exception.
    Caught(Option<TagId>),
    /// An operator that the IR does not understand.
    Carried(OperatorId, Conduct),
    /// `[address]`; reads a counter of a training run.
    CounterGet {
        /// The index of the Wasm memory that holds the counters.
        memory: u32,
        /// How many counters past the address it lies.
        counter: u32,
    },
    /// `[address, value]`; writes one.
    CounterSet {
        /// The index of the Wasm memory that holds the counters.
        memory: u32,
        /// How many counters past the address it lies.
        counter: u32,
    },
}

impl Op {
    /// Whether it is one of Wasm's calls.
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(..) | Op::CallIndirect(..) | Op::CallRef(..))
    }

    /// Whether it may throw an exception, or unwind.
    pub fn can_throw(self) -> bool {
        self.is_call()
            || matches!(self, Op::Throw(_) | Op::Rethrow | Op::Ruby(RubyOp::Send(..) | RubyOp::Invoke(..)))
    }

    /// Whether it starts a landing block.
    pub fn is_landing(self) -> bool {
        matches!(self, Op::Caught(_) | Op::Ruby(RubyOp::Caught))
    }
}

impl From<RubyOp> for Op {
    fn from(op: RubyOp) -> Self {
        Op::Ruby(op)
    }
}
