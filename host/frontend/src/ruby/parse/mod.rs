//! Turns Prism's tree into ours. An expression outside the subset becomes one that ends the program if it is reached.

/// An `if let` chain over Prism's `as_...` methods.
macro_rules! cases {
    ($node:ident { $($cast:ident($binding:pat) => $result:expr,)* _ => $otherwise:expr $(,)? }) => {
        $(if let Some($binding) = $node.$cast() { $result } else)* { $otherwise }
    };
}

mod assignment;
mod build;
mod call;
mod computed;
mod constructs;
mod control;
mod declaration;
mod defined;
mod definition;
mod files;
mod globals;
mod library;
mod literal;
mod patterns;
mod regexp;
mod scope;
mod steps;
mod synthetic;

use inlab_guest_ir::ir::Position;
use inlab_guest_ir::word;
use ruby_prism::{ConstantId, Location, Node, StatementsNode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::{CodeId, Expr, Kind, Name, Tree};
use super::source::{Files, Sources, Span};
use files::Encoding;
use scope::Scope;

/// How deeply constructs may nest. Reading and translating them recurses.
const MAX_NESTING: u32 = 500;
/// How many local variables a scope and those around it may have. A closure's fields are numbered in 16 bits.
const MAX_VARIABLES: usize = 65_000;

type Parsed<T = Expr> = Result<T, Fault>;

/// Why something could not be read.
pub(super) struct Fault {
    at: Position,
    message: String,
    /// Whether it is only outside the subset, and so does no harm until it runs.
    can_wait: bool,
}

/// Adds files to a [`Tree`].
pub(super) struct Parser<'a> {
    tree: &'a mut Tree,
    sources: &'a mut Sources,
    files: &'a mut dyn Files,
    /// The user's files that have been started, by their numbers.
    loaded: FxHashMap<usize, CodeId>,
    /// The user's Symbol literals.
    symbols: FxHashSet<Name>,
    source_bytes: usize,
    static_bytes: usize,
    /// The file being read.
    file: u32,
    core: bool,
    encoding: Encoding,
    /// The code being read, innermost last.
    scopes: Vec<Scope>,
    /// The position of the construct being read, which its desugared parts share.
    here: Position,
    nesting: u32,
    ensure_nesting: u32,
    temporaries: u32,
}

impl<'a> Parser<'a> {
    pub fn new(tree: &'a mut Tree, sources: &'a mut Sources, files: &'a mut dyn Files) -> Self {
        Parser {
            tree,
            sources,
            files,
            loaded: FxHashMap::default(),
            symbols: FxHashSet::default(),
            source_bytes: 0,
            static_bytes: 0,
            file: 0,
            core: false,
            encoding: Encoding::Utf8,
            scopes: Vec::new(),
            here: Position::NONE,
            nesting: 0,
            ensure_nesting: 0,
            temporaries: 0,
        }
    }

    fn position(&mut self, location: &Location, construct: &'static str) -> Position {
        let range = location.start()..location.end();
        self.sources.spans.push(Span { file: self.file, point: range.start, range, construct })
    }

    fn error(&self, message: impl Into<String>) -> Fault {
        Fault { at: self.here, message: message.into(), can_wait: false }
    }

    fn unsupported<T>(&self, construct: &str) -> Parsed<T> {
        Err(Fault { can_wait: !self.core, ..self.error(format!("{construct} is not supported")) })
    }

    /// Runs `read` one level deeper, with `node` as the current construct.
    fn within<T>(&mut self, node: &Node, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = self.here;
        self.here = self.position(&node.location(), constructs::name(node));
        if self.nesting == MAX_NESTING {
            return Err(
                self.error(format!("constructs nest more than {MAX_NESTING} deep, which is the limit"))
            );
        }
        if self.scopes.iter().map(|scope| scope.code.locals.len()).sum::<usize>() > MAX_VARIABLES {
            return Err(self.error("this code has too many local variables: the limit is 65,000"));
        }
        self.nesting += 1;
        let result = read(self)?;
        self.nesting -= 1;
        self.here = outer;
        Ok(result)
    }

    fn expr(&mut self, node: &Node) -> Parsed {
        let outer = (self.here, self.nesting, self.ensure_nesting, self.scopes.len());
        let (loops, rescues) = (self.scope().loops, self.scope().rescues.len());
        match self.supported_expr(node) {
            Err(Fault { at, message, can_wait: true }) => {
                (self.here, self.nesting, self.ensure_nesting, _) = outer;
                self.scopes.truncate(outer.3);
                self.scope().loops = loops;
                self.scope().rescues.truncate(rescues);
                Ok(Expr { at, ..self.host("refuse", [self.make(Kind::Symbol(message.into()))]) })
            }
            result => result,
        }
    }

    fn supported_expr(&mut self, node: &Node) -> Parsed {
        self.mention_node(node);
        self.within(node, |parser| {
            let readers = [
                Self::global_variable,
                Self::variable,
                Self::regexp,
                Self::call,
                Self::literal,
                Self::control,
                Self::assignment,
                Self::definition,
                Self::pattern_matching,
            ];
            for read in readers {
                if let Some(expr) = read(parser, node)? {
                    return Ok(expr);
                }
            }
            parser.unsupported(constructs::name(node))
        })
    }

    fn boxed(&mut self, node: &Node) -> Parsed<Box<Expr>> {
        self.expr(node).map(Box::new)
    }

    fn expr_or_nil(&mut self, node: Option<Node>) -> Parsed {
        match node {
            Some(node) => self.expr(&node),
            None => Ok(self.word(word::NIL)),
        }
    }

    fn statements(&mut self, node: Option<StatementsNode>) -> Parsed {
        let mut list = Vec::new();
        for statement in node.iter().flat_map(|node| node.body().iter()) {
            list.push(self.expr(&statement)?);
        }
        Ok(if list.len() == 1 { list.remove(0) } else { self.make(Kind::Sequence(list)) })
    }
}

fn name_of(id: ConstantId) -> Name {
    String::from_utf8_lossy(id.as_slice()).into()
}
