//! What a send can ask of a class, and the kinds of function that answer.

use inlab_guest_ir::ir::{ClassId, FuncId, Selector};

use super::{BlockMethodId, Constant, ScopeId, known};
use crate::ruby::ast::{CodeId, Name, Opening};

/// What a call passes after its receiver: its positional arguments, its keywords, and then its block.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    /// How many. `None` means an Array of them, followed by a Hash of the keywords or `nil`.
    pub positional: Option<usize>,
    pub keywords: Vec<Name>,
    pub block: bool,
}

impl Shape {
    pub fn plain(count: usize) -> Self {
        Shape { positional: Some(count), keywords: Vec::new(), block: false }
    }

    /// The number of operands, the receiver included.
    pub fn operands(&self) -> usize {
        1 + self.positional.unwrap_or(2) + self.keywords.len() + usize::from(self.block)
    }
}

/// Who makes a call, as far as that bears on which method it may reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Caller {
    /// The user, on another object. The class of the caller's `self` is given if anything is protected.
    Outside(Option<ClassId>),
    /// The user, on `self`.
    Itself,
    /// The same, with a name that looks like a variable.
    Bare,
    /// The core library, naming a receiver.
    Core,
    /// The core library naming none, or the front end.
    CoreItself,
    /// A method of Enumerable naming none, in a program that defines `each`.
    Enumerable,
}

/// What a selector asks of its receiver's class.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Query {
    Method {
        name: Name,
        shape: Shape,
        caller: Caller,
    },
    Super {
        name: Name,
        shape: Shape,
        owner: ClassId,
        core: bool,
    },
    /// Looks in the scope, or in the receiver if there is none.
    Constant {
        scope: Option<ScopeId>,
        name: Name,
        optional: bool,
    },
    /// Whether that would find one.
    HasConstant {
        scope: Option<ScopeId>,
        name: Name,
    },
    /// Looks in the receiver as `const_get` does. A missing constant gives `UNDEFINED`.
    ConstGet(Name),
    IsA(ClassId),
    /// Whether it has a method of this name that the caller may use.
    Responds {
        name: Name,
        caller: Caller,
    },
    /// Whether its method of this name is the user's.
    Overrides(Name),
    /// Whether `super` would find a method.
    HasSuper {
        name: Name,
        owner: ClassId,
    },
    /// Runs the receiver, a closure, with the next operand as `self`, which has this class. With `is_module`, a `def`
    /// in it makes an instance method of `self`, and otherwise a singleton method.
    Rebind {
        class: ClassId,
        is_module: bool,
        shape: Shape,
    },
    /// Asks this of the next operand, for which the receiver stands in.
    OnBehalf(Selector, usize),
    /// Runs this function, whatever the receiver.
    Function(FuncId),
    Run {
        code: CodeId,
        scope: ScopeId,
        opening: Opening,
    },
    /// Reads or writes a field of an object whose exact class is not known.
    Accessor {
        code: CodeId,
        shape: Shape,
    },
}

/// What code is customised for, besides the shape of the call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Context {
    /// The exact class of `self`, if the code uses `self`.
    pub class: ClassId,
    pub scope: ScopeId,
    /// Where `super` starts from.
    pub owner: ClassId,
    /// The method that `define_method` made of this block or of one around it.
    pub method: Option<BlockMethodId>,
}

impl Context {
    /// For code that does not depend on one.
    pub const NONE: Context =
        Context { class: known::OBJECT, scope: ScopeId::TOP, owner: known::OBJECT, method: None };
}

/// All that a function's IR depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Recipe {
    /// Runs this file and reports an exception that escapes it.
    Main(CodeId),
    Code(CodeId, Context, Shape),
    /// The body of the closures of this class.
    Block(ClassId, Shape),
    /// The same with another `self`, which is the operand after the closure.
    Rebound(ClassId, Context, Shape),
    /// The same as a method.
    BlockMethod(BlockMethodId, Context, Shape),
    /// Sends the selector to the receiver's stand-in if it has one, and else runs `plain`.
    Redirect {
        selector: Selector,
        plain: FuncId,
        operands: usize,
    },
    /// Runs the function with all but the first of these operands.
    Shift(FuncId, usize),
    /// Calls this module's `const_missing`.
    MissingConstant(ClassId, Name),
    Constant(Constant),
    /// Raises an exception of the class named, or with none ends the program as unsupported.
    Failure {
        class: Option<&'static str>,
        message: String,
        operands: usize,
    },
}

impl Caller {
    pub fn is_core(self) -> bool {
        matches!(self, Caller::Core | Caller::CoreItself | Caller::Enumerable)
    }
}

impl Recipe {
    /// The number of operands, the receiver included.
    pub fn operands(&self) -> usize {
        match self {
            Recipe::Code(.., shape) | Recipe::Block(_, shape) | Recipe::BlockMethod(.., shape) => {
                shape.operands()
            }
            Recipe::Rebound(.., shape) => shape.operands() + 1,
            Recipe::Failure { operands, .. }
            | Recipe::Redirect { operands, .. }
            | Recipe::Shift(_, operands) => *operands,
            Recipe::Main(_) | Recipe::Constant(_) | Recipe::MissingConstant(..) => 1,
        }
    }
}

impl Query {
    /// The method or constant whose definition could change the answer.
    pub fn name(&self) -> Option<&Name> {
        use Query::*;
        match self {
            Method { name, .. } | Super { name, .. } | HasSuper { name, .. } | Responds { name, .. } => {
                Some(name)
            }
            Constant { name, .. } | HasConstant { name, .. } | ConstGet(name) | Overrides(name) => Some(name),
            IsA(_) | Run { .. } | Accessor { .. } | Rebind { .. } | OnBehalf(..) | Function(_) => None,
        }
    }
}
