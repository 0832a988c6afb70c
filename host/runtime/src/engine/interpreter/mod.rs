//! Runs the Wasm of a small module until machine code is worth making, for exactly the fuel that machine code uses.
//!
//! `translate` turns the stack code of a function into *steps* that name *slots* of its frame: a slot for each local,
//! constant and height of the stack. `execute` runs steps up to one that needs the engine, such as a call. What an
//! operator computes is left to the evaluator that the optimiser folds constants with.

mod execute;
mod operators;
mod translate;

pub(super) use execute::Frame;
use inlab_guest_ir::ir::{Access, Signature};
pub(super) use translate::translate;

/// The index of a word in a frame.
pub(super) type Slot = u32;

/// The functions of a module, which exports them all in order.
pub(super) struct Program {
    pub signatures: Vec<Signature>,
    pub functions: Vec<Function>,
}

pub(super) struct Function {
    /// An index into [`Program::signatures`].
    pub signature: usize,
    /// A frame as it starts: the locals, the module's globals, and then the rest.
    slots: Vec<u64>,
    locals: usize,
    steps: Vec<Step>,
}

struct Step {
    /// That of the operators since the last step, its own included.
    fuel: u32,
    action: Action,
}

/// What a step does. `to` is the slot of its result, and `target` is the index of a step.
pub(super) enum Action {
    /// It only uses its fuel.
    Nothing,
    Copy {
        to: Slot,
        from: Slot,
    },
    /// An operator of one operand has it twice. `compute` gives nothing for a trap or a NaN.
    Operator {
        compute: operators::Compute,
        opcode: [u8; 2],
        to: Slot,
        operands: [Slot; 2],
    },
    Select {
        to: Slot,
        values: [Slot; 2],
        condition: Slot,
    },
    Load {
        access: Access,
        to: Slot,
        address: Slot,
    },
    Store {
        access: Access,
        address: Slot,
        value: Slot,
    },
    MemoryCopy {
        to: Slot,
        from: Slot,
        length: Slot,
        checks_fuel: bool,
    },
    Jump {
        target: u32,
    },
    JumpIf {
        condition: Slot,
        is: bool,
        target: u32,
    },
    /// The start of the loop at this offset of the module.
    Loop {
        offset: u32,
    },
    Call(Box<Call>),
    Return(Box<[Slot]>),
    Unreachable,
}

pub(super) struct Call {
    pub callee: Callee,
    pub args: Vec<Slot>,
    /// `None` for a tail call.
    pub results: Option<Vec<Slot>>,
}

pub(super) enum Callee {
    /// The function of this index in the module.
    Direct(usize),
    /// The entry of the table that a slot names.
    Indirect { entry: Slot, signature: usize },
}

/// Why [`Frame::run`] has stopped.
pub(super) enum Pause<'f> {
    Call(&'f Call),
    Return(&'f [Slot]),
    /// The frame has run long, and is at the start of the loop at this offset of the module.
    Spinning(u32),
    /// The evaluator has no result for an operator, so the engine must choose the NaN or the trap.
    Undecided {
        opcode: [u8; 2],
        to: Slot,
        operands: [Slot; 2],
    },
    OutOfFuel,
    OutOfBounds,
    Unreachable,
}
