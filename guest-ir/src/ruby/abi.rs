//! How lowered Ruby code calls other code and the host.
//!
//! A function takes a *context* and then its operands, and gives a value and a tag that is 0 unless it is
//! unwinding. The context is an `I64` whose high half is the logical depth of the call and whose low half is the
//! top of the shadow stack, so that one addition advances both. Entry `n` of table 0 is the current code of the
//! front end's function `n`.

use crate::ir::{FuncId, Function, SigId, Signature, TableId, Type};
use crate::profile::Kind;

/// The table that calls go through.
pub const TABLE: TableId = TableId::at(0);
/// Its size.
pub const TABLE_ENTRIES: u32 = 1 << 19;
/// The deepest that calls may nest, whatever has been inlined. One more raises `SystemStackError`.
pub const MAX_DEPTH: u32 = 30_000;
/// The most operands that a call may have, its receiver and block included.
pub const MAX_OPERANDS: u32 = 255;
/// The most words that one object may have.
pub const MAX_WORDS: u32 = 1 << 27;
/// The first id that is free for compiled code.
pub const FIRST_CODE: FuncId = FuncId::at(1024);

/// From the validity word of optimised code to an `I64` whose bits are all set once the code is retired.
pub const RETIRED_OFFSET: u32 = 8;

/// The context, or the step from one context to another, with this depth and this top of the shadow stack.
pub const fn context(depth: u32, shadow_top: u32) -> u64 {
    (depth as u64) << 32 | shadow_top as u64
}

/// The least depth at which `code` must not be entered, because one of its inlined frames would be too deep.
pub fn first_unsafe_depth(code: &Function) -> u32 {
    let deepest = code.frames.values().map(|frame| frame.depth).max().unwrap_or(0);
    (MAX_DEPTH + 1).saturating_sub(deepest)
}

/// The id of the type of functions with this many operands. The types of the imports come first.
pub fn signature_id(operands: usize) -> SigId {
    SigId::at((Import::ALL.len() + operands) as u32)
}

/// The type of functions with this many operands.
pub fn signature(operands: usize) -> Signature {
    Signature { params: vec![Type::I64; operands + 1], results: vec![Type::I64; 2] }
}

/// The host's functions. Each takes `I64`s and gives one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Import {
    /// `[call, four operands]`: one of the front end's host calls.
    FrontEnd,
    /// `[class key, selector]` fills the method cache and gives the table index.
    Lookup,
    /// `[address]`: the counter there has reached the count that the host was waiting for.
    CounterFull,
    /// `[function, whether the frame can be moved]`: one of its profile nodes notifies. Gives 1 if the frame is to move
    /// to optimised code.
    Notify,
    /// `[function, context]`: the context is past the function's entry limit. Gives the table index to call
    /// instead, or -1 to carry on.
    EntryLimit,
    /// `[context, unit, exit]` takes over the frames that an exit has left in memory.
    Exit,
    /// Sets up the innermost frame left to resume. Gives its depth in the high half and a table index in the low.
    NextFrame,
    /// `[context, bytes]` collects if need be, and gives a reference to that much room.
    Refill,
    /// `[failure, position]` ends the program.
    Fail,
    /// `[unit, exit]` gives 1 if the stress setting wants that exit taken.
    Stress,
    /// `[table, key]` adds a class to a site's hash table.
    InsertKey,
}

impl Import {
    /// All of them, in the order of their ids, each with its number of parameters.
    pub const ALL: [(Import, usize); 11] = [
        (Import::FrontEnd, 5),
        (Import::Lookup, 2),
        (Import::CounterFull, 1),
        (Import::Notify, 2),
        (Import::EntryLimit, 2),
        (Import::Exit, 3),
        (Import::NextFrame, 0),
        (Import::Refill, 2),
        (Import::Fail, 2),
        (Import::Stress, 2),
        (Import::InsertKey, 2),
    ];

    /// The id that code calls it by.
    pub fn id(self) -> FuncId {
        FuncId::at(self as u32)
    }
}

/// Why generated code ends the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// An object would have more than [`MAX_WORDS`].
    ObjectTooLarge,
    /// The shadow stack is full.
    ShadowStackFull,
}

impl Failure {
    /// All of them, in the order of their numbers.
    pub const ALL: [Failure; 2] = [Failure::ObjectTooLarge, Failure::ShadowStackFull];
}

/// Code that many functions share. The runtime installs each routine when it is first called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    /// `[context, bytes: I32]` gives the `I32` reference to that much room.
    Allocate,
    /// `[context, count, fill]`.
    AllocateSlots,
    /// `[context, count]`.
    AllocateBytes,
    /// `[context, bits]` makes a Float object.
    AllocateFloat,
    /// `[a, b]` gives an `I32`: whether their product fits a small Integer.
    ProductFits,
    /// `[context, unit, exit]` resumes the frames of an exit, innermost first.
    Deoptimize,
    /// `[address: I32, amount: I32]` adds to a counter.
    Count,
    /// `[value, and the flags: I32 and data: I32 of three profiles]` records the class of a parameter, its value if it
    /// is an Integer, and its value if it is a Float. A profile that is switched off is not looked at.
    RecordParameter,
    /// `[flags: I32, data: I32, observed]` updates a profile of this kind.
    Record(Kind),
    /// `[context, this many operands, site: I32]` makes a dynamic call and records it at the site.
    Dispatch(u8),
    /// The same without recording.
    DispatchPlain(u8),
    /// Stands in for a function with this many operands, and raises `SystemStackError`.
    StackOverflow(u8),
}

impl Routine {
    const FIRST: u32 = 32;
    const SINGLE: [Routine; 8] = {
        use Routine::*;
        [
            Allocate,
            AllocateSlots,
            AllocateBytes,
            AllocateFloat,
            ProductFits,
            Deoptimize,
            Count,
            RecordParameter,
        ]
    };
    const FIRST_RECORD: u32 = 64;

    /// The id that code calls it by.
    pub fn id(self) -> FuncId {
        FuncId::at(match self {
            Routine::Record(kind) => Self::FIRST_RECORD + kind as u32,
            Routine::Dispatch(operands) => 256 + u32::from(operands),
            Routine::DispatchPlain(operands) => 512 + u32::from(operands),
            Routine::StackOverflow(operands) => 768 + u32::from(operands),
            single => Self::FIRST + Self::SINGLE.iter().take_while(|&&other| other != single).count() as u32,
        })
    }

    /// The routine that has this id, if any.
    pub fn with_id(id: FuncId) -> Option<Routine> {
        let id = id.as_u32();
        match id {
            Self::FIRST..Self::FIRST_RECORD => Self::SINGLE.get((id - Self::FIRST) as usize).copied(),
            Self::FIRST_RECORD..256 => {
                Kind::ALL.get((id - Self::FIRST_RECORD) as usize).copied().map(Routine::Record)
            }
            256..512 => Some(Routine::Dispatch(id as u8)),
            512..768 => Some(Routine::DispatchPlain(id as u8)),
            768..1024 => Some(Routine::StackOverflow(id as u8)),
            _ => None,
        }
    }
}
