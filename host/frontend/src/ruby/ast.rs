//! A small syntax tree, with variables resolved and sugar such as `case`, `op=` and `for` removed.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use inlab_guest_ir::ir::Position;
use inlab_guest_ir::word;
use rustc_hash::{FxHashMap, FxHashSet};

/// The name of a method, variable or constant.
///
/// The user's instance variables keep their `@`, the core library's lose it, and a struct's members start
/// with a dot, so the three never clash.
pub type Name = Arc<str>;

/// A method, block, class body or file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeId(u32);
entity_impl!(CodeId, "code");

/// A local variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "var");

/// A [`Declaration`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DeclarationId(u32);
entity_impl!(DeclarationId, "declaration");

/// The whole program, core library included.
#[derive(Clone, Default)]
pub struct Tree {
    pub codes: PrimaryMap<CodeId, Arc<Code>>,
    pub variables: PrimaryMap<Var, Variable>,
    pub declarations: PrimaryMap<DeclarationId, Arc<Declaration>>,
    pub intrinsics: FxHashSet<CodeId>,
    pub facts: Facts,
}

/// What the user's text shows about everything that the program can ever do.
#[derive(Clone, Default)]
pub struct Facts {
    /// Every name that it gives to a method.
    pub methods: FxHashSet<Name>,
    /// Every method that it calls, constant that it reads and Symbol that it has. They decide which core files it needs.
    pub mentions: FxHashSet<Name>,
    /// How many places define a constant of each name.
    pub constants: FxHashMap<Name, u32>,
    /// The constants that are assigned, and so may be another name for a class.
    pub assigned_constants: FxHashSet<Name>,
    /// The constants that it makes private.
    pub private_constants: FxHashSet<Name>,
    /// The constants named as a superclass.
    pub superclasses: FxHashSet<Name>,
    /// Whether some superclass is computed.
    pub computes_superclass: bool,
    /// The instance methods written in each class or module, by its last name.
    pub methods_by_class: FxHashMap<Name, Vec<CodeId>>,
    /// Whether a method or block can change a class.
    pub defines_late: bool,
    /// Whether an object of one of the user's classes could be frozen.
    pub freezes: bool,
    /// Whether a method could be protected.
    pub protects: bool,
    /// Whether anything could tell which exception is being handled: `$!`, a bare `raise`, or `cause`.
    pub reads_exception: bool,
    /// Whether it has a `rescue` or an `ensure`.
    pub handles_exceptions: bool,
    /// Whether a String could be binary, or hold bytes that are not UTF-8.
    pub makes_raw_bytes: bool,
    /// Whether the `encoding` comment of some file names something other than UTF-8.
    pub has_foreign_encoding: bool,
    /// Whether it applies `+@` to anything but a literal, and so could tell a literal from a copy of it.
    pub thaws: bool,
    /// Whether it calls `equal?` or `object_id`, and so could tell one Range literal from another.
    pub asks_identity: bool,
    /// Whether a `<=>` could come back to Comparable's `==` for the same objects.
    pub reenters_equality: bool,
    /// The text of each String literal.
    pub texts: FxHashSet<Box<[u8]>>,
    /// Whether it could make an object without running `initialize`.
    pub allocates: bool,
    /// Whether it defines a `Set` at the top level that cannot be the built-in one.
    pub replaces_set: bool,
    /// The methods whose absence from `methods` is relied on.
    pub watched: FxHashSet<Name>,
    /// The methods that a computed name must not call, because these facts say that nothing does.
    pub unforeseen_calls: FxHashSet<Name>,
    /// Whether it defines `method_added` or one of its kin.
    pub has_method_hooks: bool,
    /// Whether it could set or remove a constant by a computed name.
    pub computes_constants: bool,
    /// The globals that `defined?` asks about, each with the hidden global that says whether it has been assigned.
    pub tested_globals: FxHashMap<Name, Name>,
}

impl Facts {
    /// The fact that the core library reads as `Prim.name`.
    pub fn named(&self, name: &str) -> Option<bool> {
        Some(match name {
            "raw_bytes?" => self.makes_raw_bytes,
            "foreign_encoding?" => self.has_foreign_encoding,
            "regexps?" => self.mentions.contains("regexp.rb"),
            "reads_match?" => self.mentions.contains("$~"),
            "by_identity?" => self.mentions.contains("hash_identity.rb"),
            "thaws?" => self.thaws,
            "asks_identity?" => self.asks_identity,
            "reenters_equality?" => self.reenters_equality,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CodeKind {
    /// A file or a class body.
    #[default]
    Body,
    Method,
    Block,
    Lambda,
}

/// A piece of code with local variables of its own.
#[derive(Default)]
pub struct Code {
    pub kind: CodeKind,
    pub name: Name,
    pub core: bool,
    pub params: Params,
    pub body: Expr,
    /// Its own variables, in the order of their slots.
    pub locals: Vec<Var>,
    /// The variables of enclosing code that it, or a block within it, uses.
    pub captures: Vec<Var>,
    pub uses_self: bool,
    /// Whether it is the body of a class or a file, or a block that is written to run at once as one.
    pub is_body: bool,
    pub instance_variables: Vec<Name>,
    /// What one of the user's methods does to `self`, in order, and whether each step is sure to be reached.
    pub steps: Vec<(Step, bool)>,
}

/// Something that bears on which instance variables an object has.
pub enum Step {
    Assign(Name),
    /// A call on `self`.
    Call(Name),
    Super,
    Return,
    /// Other code is given `self`.
    Escape,
}

/// What is known about a local variable.
#[derive(Clone)]
pub struct Variable {
    pub owner: CodeId,
    pub slot: usize,
    /// Whether a block uses it.
    pub captured: bool,
    /// Whether it is given a value other than as a parameter.
    pub assigned: bool,
    /// Whether it can change after a block has captured it, so that they must share a cell.
    pub in_cell: bool,
    /// Whether `break` or `return` finds its frame through it.
    pub is_tag: bool,
}

#[derive(Default)]
pub struct Params {
    pub required: Vec<Var>,
    pub optional: Vec<(Var, Expr)>,
    pub rest: Option<Var>,
    /// The required parameters that follow the optional ones or the rest.
    pub post: Vec<Var>,
    /// Each keyword, with its default if it has one.
    pub keywords: Vec<(Name, Var, Option<Expr>)>,
    pub keyword_rest: Option<Var>,
    /// The variables that start as the block: a hidden one for `yield`, and `&block`.
    pub block: Vec<Var>,
    /// `...` takes the remaining arguments.
    pub forwards: bool,
    /// `|a,|`.
    pub trailing_comma: bool,
    /// The kind and the name of each, as `parameters` lists them.
    pub listed: Vec<(&'static str, Option<Name>)>,
}

impl Variable {
    pub fn new(owner: CodeId, slot: usize) -> Self {
        Variable { owner, slot, captured: false, assigned: false, in_cell: false, is_tag: false }
    }
}

impl Params {
    pub fn takes_keywords(&self) -> bool {
        !self.keywords.is_empty() || self.keyword_rest.is_some()
    }

    /// The fewest positional arguments that it takes, and the most if there is a limit.
    pub fn bounds(&self) -> (usize, Option<usize>) {
        let least = self.required.len() + self.post.len();
        (least, (self.rest.is_none() && !self.forwards).then_some(least + self.optional.len()))
    }

    /// Whether a block with these parameters takes a lone Array apart.
    pub fn spreads(&self) -> bool {
        let named = self.required.len() + self.post.len() + self.optional.len();
        named > 1 || named == 1 && self.optional.is_empty() && (self.rest.is_some() || self.trailing_comma)
    }

    /// Whether there are no parameters but leading, required ones.
    pub fn are_all_required(&self) -> bool {
        self.bounds().1 == Some(self.required.len()) && !self.takes_keywords() && self.block.is_empty()
    }
}

#[derive(Clone)]
pub struct Expr {
    pub at: Position,
    pub kind: Kind,
}

impl Expr {
    /// Whether evaluating it plainly changes nothing.
    pub fn is_inert(&self) -> bool {
        use Kind::*;
        matches!(
            self.kind,
            Word(_) | Large(..) | Float(_) | Text(_) | Symbol(_) | SelfValue | Get(_) | Closure(_)
        )
    }
}

impl Default for Expr {
    fn default() -> Self {
        Expr { at: Position::NONE, kind: Kind::Word(word::NIL) }
    }
}

#[derive(Clone)]
pub enum Kind {
    /// `nil`, `true`, `false` or a small Integer.
    Word(u64),
    /// An Integer beyond 63 bits: whether it is negative, and the bytes of its words, lowest first.
    Large(bool, Arc<[u8]>),
    Float(f64),
    /// A frozen String.
    Text(Arc<[u8]>),
    Symbol(Name),
    SelfValue,
    Array(Vec<Item>),
    Hash(Vec<Pair>),
    Get(Place),
    Set(Place, Box<Expr>),
    /// `name` or `owner::name`. If it is `optional`, a missing one gives `nil`.
    Constant {
        owner: Option<Box<Expr>>,
        name: Name,
        optional: bool,
    },
    Sequence(Vec<Expr>),
    /// Conditions, each with its consequence, and what happens when none holds.
    If(Vec<(Expr, Expr)>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    While(Box<Loop>),
    /// A jump within the same code.
    Jump(Jump, Box<Expr>),
    /// `break` or `return` from a block, to the frame whose tag the variable holds.
    Escape(Var, Box<Expr>),
    /// Code that blocks can `return` from: the variable holds this frame's tag while it runs.
    Returnable(Var, Box<Expr>),
    Rescue(Box<Rescue>),
    /// A body and its `ensure` clause.
    Ensure(Box<Expr>, Box<Expr>),
    Call(Box<Call>),
    Closure(CodeId),
    Primitive(Name, Vec<Expr>),
    Host(Name, Vec<Expr>),
    Declare(DeclarationId),
    /// Runs a file or a class body, with this `self`.
    Run(Box<Expr>, CodeId, Opening),
}

/// Where a variable is kept.
#[derive(Clone)]
pub enum Place {
    Local(Var),
    /// A value that sugar uses twice. It is set once, before every use.
    Temporary(u32),
    Instance(Name),
    Global(Name),
    /// If it is `optional`, reading one that is not set gives `nil`.
    Class {
        name: Name,
        optional: bool,
    },
}

/// An element of an array literal or a positional argument.
#[derive(Clone)]
pub struct Item {
    pub value: Expr,
    pub splat: bool,
}

/// `key => value`, or `**value` if there is no key.
#[derive(Clone)]
pub struct Pair {
    pub key: Option<Expr>,
    pub value: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Break,
    Next,
    Retry,
    Return,
}

#[derive(Clone)]
pub struct Loop {
    pub condition: Expr,
    pub body: Expr,
    pub until: bool,
    pub body_first: bool,
    pub assigned: Vec<Var>,
}

#[derive(Clone)]
pub struct Rescue {
    pub body: Expr,
    /// Holds the exception while the handler runs.
    pub exception: Place,
    /// Tests the clauses, and raises again if none matches.
    pub handler: Expr,
    pub otherwise: Option<Expr>,
    /// If the handler has a `retry`, the variables assigned in the loop that it makes.
    pub retried: Option<Vec<Var>>,
}

#[derive(Clone)]
pub struct Call {
    pub receiver: Expr,
    pub name: Name,
    pub style: CallStyle,
    pub arguments: Arguments,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallStyle {
    Explicit,
    /// With no receiver, or made by `when`. It may call a private method.
    Implicit,
    /// A bare name, which might have been meant as a variable.
    Bare,
    /// Made up by the front end, and so bound like a call in the core library.
    Library,
    Yield,
    Super,
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub items: Vec<Item>,
    pub keywords: Vec<Pair>,
    /// They end with `...`.
    pub forwards: bool,
    pub block: Option<Expr>,
    /// If the block has a `break`, the variable that holds the tag during the call.
    pub break_tag: Option<Var>,
}

/// How a body changes the lexical scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Opening {
    /// It starts afresh at the top level.
    File,
    /// `self` receives its methods and constants.
    Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visibility {
    Public,
    Protected,
    Private,
    /// Private, with a public copy on the module itself.
    ModuleFunction,
}

/// `A::B`. An empty first name stands for the top level, and no names at all for `self`.
pub type Path = Vec<Name>;

/// A change to a class that needs no Ruby code to run. With `on_self` it is made to the singleton class.
pub enum Declaration {
    // A visibility that comes `from_outside` a block does not hold if the block runs with another `self`.
    Method { name: Name, code: CodeId, visibility: Visibility, from_outside: bool, on_self: bool },
    Visibility { names: Vec<Name>, visibility: Visibility, on_self: bool },
    Alias { new: Name, old: Name },
    Include { module: Path, on_self: bool },
    Constant { name: Name, literal: Expr },
    PrivateConstants(Vec<Name>),
    Class { path: Path, superclass: Option<Path>, is_module: bool, body: Vec<DeclarationId> },
    SingletonClass(Vec<DeclarationId>),
    Several(Vec<DeclarationId>),
    // The rest are for the core library.
    Fields(Vec<(Name, Name)>),
    Intrinsic(Vec<Name>),
    Unsupported(Vec<Name>),
}
