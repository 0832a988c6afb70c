//! The high level of the IR: dynamic calls, objects, boxes, guards and frame states.
//!
//! Operands and results are `Tagged` unless a type is given. Arithmetic is not here: it is `Unbox`, scalar
//! operators and `Box`, so that one optimiser serves Ruby and Wasm.
//!
//! An instruction that can leave optimised code has operands of type `State` after its ordinary ones: first a
//! [`RubyOp::State`], then a [`RubyOp::Snapshot`] for each virtual object that the state reaches.

use serde::{Deserialize, Serialize};

use super::{ClassId, FuncId, Selector, Site};

/// What a box holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Boxed {
    /// An `I64` that fits in 63 bits, as an Integer.
    Int,
    /// An `F64`, as a Float.
    Float,
    /// An `I32` condition, as `true` or `false`. Any value can be unboxed: it gives 1 if truthy, or else 0.
    Bool,
}

/// What is known about the contents of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Holds {
    /// Nothing.
    Any,
    /// An Integer from 0 to 2^31 - 1.
    Length,
    /// An object of exactly this class.
    Class(ClassId),
}

/// A word of an object. Two accesses can alias only if `owner` and `index` are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// The class whose layout this is.
    pub owner: ClassId,
    /// The position among the object's words, after the header.
    pub index: u16,
    /// What it holds.
    pub holds: Holds,
    /// Whether it keeps the value it was allocated with, as the captures of a closure do.
    pub constant: bool,
}

/// Why optimised code gives up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DeoptReason {
    /// The profile had never seen this path taken. The guard's state need be true only if the guard fails; that of
    /// any other guess is true either way.
    Unreached,
    /// A value had a class that the profile had not seen.
    Class,
    /// A value differed from the only one that the profile had seen.
    Value,
    /// A guard that was moved out of a loop failed.
    Hoisted,
    /// A method or constant that the code relied on has changed.
    Invalidated,
    /// A loop or a call site has now run often enough to get better code. No guess failed.
    SiteHot,
    /// A stress setting asked for it.
    Stress,
    /// A result was too large for a small Integer.
    Overflow,
}

impl DeoptReason {
    /// The reason in words, for logs.
    pub fn explanation(self) -> &'static str {
        match self {
            DeoptReason::Unreached => "reached code that had never run",
            DeoptReason::Class => "met a class that the profile had not seen",
            DeoptReason::Value => "met a value that the profile had not seen",
            DeoptReason::Hoisted => "a guard that was moved out of a loop failed",
            DeoptReason::Invalidated => "a method or constant was redefined",
            DeoptReason::SiteHot => "a call has become hot enough to inline",
            DeoptReason::Stress => "stress.deopt asked for it",
            DeoptReason::Overflow => "an Integer grew beyond 63 bits",
        }
    }
}

impl DeoptReason {
    /// Whether it stands for a guess about values, as opposed to an event that must be noticed when it happens.
    pub fn is_guess(self) -> bool {
        matches!(self, Self::Unreached | Self::Class | Self::Value | Self::Hoisted)
    }
}

/// How far the optimiser has got with a send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SendState {
    /// It may yet become guards and direct calls. The inliner gives it a frame state for before the call, where
    /// those guards resume, ahead of the one for after it.
    Open,
    /// It is the plain call behind such guards, and stays dynamic.
    Fallback,
}

/// A high-level operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RubyOp {
    /// A constant reference, as a tagged word, to an object of this class that is never collected.
    Object(ClassId, u64),
    /// `[raw]`. Pure: a Float has no identity.
    Box(Boxed),
    /// `[x]` gives the raw value. Unless it is `Bool`, `x` must have the matching class.
    Unbox(Boxed),
    /// `[x: I64, states...]` gives `x`, or deoptimises if it does not fit a small Integer.
    CheckInt {
        /// Whether `x` may be too small.
        low: bool,
        /// Whether `x` may be too large.
        high: bool,
    },
    /// `[a: I64, b: I64, states...]` gives their product, or deoptimises if that does not fit a small Integer.
    CheckedMul,
    /// `[x: I64]` gives an `I32`: whether `x` fits a small Integer. Speculation makes a `CheckInt` of a branch on it.
    FitsInt,
    /// `[product: I64, a: I64, b: I64]` is the same for a product, which may have wrapped.
    ProductFits,
    /// `[x]` gives an `I32`: whether `x` has exactly this class.
    IsClass(ClassId),
    /// `[a, b]` gives an `I32`: whether they are the same word.
    Same,
    /// `[x]` gives its word as an `I64`, to hash by identity.
    Identity,
    /// `[x]` gives `x`, which is known to have this class here. It must not move above what proves that.
    Cast(ClassId),

    /// `[fields...]` makes an object. Closures, the cells of captured variables and fixed `SLOTS` are objects.
    Alloc(ClassId),
    /// `[count: I64, fill]` makes a `SLOTS` object.
    AllocSlots,
    /// `[count: I64]` makes a `BYTES` object of zeros, rounded up to whole words.
    AllocBytes,
    /// `[object]` gives its number of words, header aside, as an `I64`. That never changes.
    Words,
    /// `[object]`.
    GetField(Field),
    /// `[object, value]`.
    SetField(Field),
    /// `[slots, index: I64]`, unchecked.
    GetSlot,
    /// `[slots, index: I64, value]`, unchecked.
    SetSlot,
    /// `[to, to_index: I64, from, from_index: I64, count: I64]`; the ranges may overlap.
    CopySlots,
    /// `[slots, count: I64]` gives a view of the same slots that starts `count` later, or earlier if it is negative.
    SkipSlots,
    /// `[bytes, index: I64]` gives an `I64`, unchecked.
    GetByte,
    /// `[bytes, index: I64, byte: I64]`, unchecked.
    SetByte,
    /// As `CopySlots`, for bytes.
    CopyBytes,
    /// `[bytes, count: I64]` gives a view of the same bytes that starts `count` later. It can only be read.
    SkipBytes,
    /// Reads the variable at this address of the static area.
    GetStatic(u32),
    /// `[value]`.
    SetStatic(u32),

    /// `[receiver, arguments...]` calls whatever the receiver's class gives for the selector. Method calls,
    /// `yield`, `super` and constant lookup are all sends. If the callee unwinds, so does this function,
    /// unless the call is the last instruction of a block that ends in `Catch`.
    Send(Selector, Site, SendState),
    /// As `Send`, with the callee known.
    Invoke(FuncId, Site),
    /// Gives the tag and the value of an unwinding. Only as the first instruction of a landing block.
    Caught,
    /// Gives an `I64` above zero: how many logical frames are active, up to this instruction's own.
    Depth,
    /// `[up to four operands of any type]` gives one result of any type, from the front end's host call.
    Host {
        /// Which call.
        call: u16,
        /// Whether the result depends on the operands alone and nothing is changed, as for `Math.sin`.
        pure: bool,
    },

    /// `[caller's state?, live values...]` gives a `State`: one frame of `function` at its resume point
    /// `point`. A value may stand unboxed as `I64`, `F64` or `I32`, and is boxed on the way out.
    State {
        /// The function whose frame this is.
        function: FuncId,
        /// Which of its resume points.
        point: u32,
    },
    /// Stands for an `Alloc` that was optimised away. Only states and snapshots use it.
    Virtual(ClassId),
    /// `[virtual, fields...]` gives a `State`: the contents of a virtual object. Fields may stand unboxed.
    /// If it is `built`, the one operand after `virtual` is the real object instead.
    Snapshot {
        /// Whether the object has been allocated by now.
        built: bool,
    },
    /// `[condition: I32, state...]` deoptimises unless the condition's truth equals the flag.
    Guard(bool, DeoptReason),
    /// `[x, state...]` gives `x` as `Cast` does, or deoptimises if it has another class.
    GuardClass(ClassId, DeoptReason),
    /// `[state...]` offers the state on entry to the loop that follows, for guards that are moved out of it.
    Anchor,

    /// A profile node that adds this step to the entries of the function it came from.
    CountInvoke(u32),
    /// `[state?]`: the same for back edges. With a state, a notification moves the frame to optimised code.
    CountBackEdge(u32),
}
