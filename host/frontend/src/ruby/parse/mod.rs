//! Reads files with Prism and turns its tree into ours, refusing whatever is outside the subset.

/// An `if let` chain over Prism's `as_...` methods.
macro_rules! cases {
    ($node:ident { $($cast:ident($binding:pat) => $result:expr,)* _ => $otherwise:expr $(,)? }) => {
        $(if let Some($binding) = $node.$cast() { $result } else)* { $otherwise }
    };
}

mod assignment;
mod build;
mod call;
mod constructs;
mod control;
mod declaration;
mod definition;
mod literal;
mod scope;
mod synthetic;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use inlab_guest_ir::ir::Position;
use inlab_guest_ir::ruby::word;
use ruby_prism::{ConstantId, Location, Node, StatementsNode};
use rustc_hash::FxHashMap;

use super::ast::{CodeId, CodeKind, Expr, Kind, Name, Tree};
use super::source::{Diagnostic, File, Sources, Span};
use scope::Scope;

/// How deeply constructs may nest. Reading and translating them recurses.
const MAX_NESTING: u32 = 500;
/// How many local variables there may be in all. A closure's fields are numbered in 16 bits.
const MAX_VARIABLES: usize = 65_000;
/// The most text that a program's files may hold together.
const MAX_SOURCE_BYTES: u64 = 2 << 20;

type Parsed<T = Expr> = Result<T, Diagnostic>;

/// Adds files to a [`Tree`].
pub(super) struct Parser<'a> {
    tree: &'a mut Tree,
    sources: &'a mut Sources,
    /// The user's files that have been started, by canonical path.
    loaded: FxHashMap<PathBuf, CodeId>,
    /// Whether `require_relative` may read files.
    pub may_require: bool,
    source_bytes: u64,
    static_bytes: usize,
    /// The file being read.
    file: u32,
    core: bool,
    /// The code being read, innermost last.
    scopes: Vec<Scope>,
    /// The position of the construct being read, which its desugared parts share.
    here: Position,
    nesting: u32,
    ensure_nesting: u32,
    temporaries: u32,
}

impl<'a> Parser<'a> {
    pub fn new(tree: &'a mut Tree, sources: &'a mut Sources) -> Self {
        Parser {
            tree,
            sources,
            loaded: FxHashMap::default(),
            may_require: true,
            source_bytes: 0,
            static_bytes: 0,
            file: 0,
            core: false,
            scopes: Vec::new(),
            here: Position::NONE,
            nesting: 0,
            ensure_nesting: 0,
            temporaries: 0,
        }
    }

    pub fn core_file(&mut self, name: &str, text: &str) -> Parsed<CodeId> {
        let file =
            File { name: format!("<core>/{name}"), path: None, text: text.into(), line_starts: vec![] };
        self.file(file)
    }

    /// Reads the program's first file and all that it requires.
    pub fn main_file(&mut self, path: &Path) -> Parsed<CodeId> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = self.read(path, name).map_err(|cause| Diagnostic::about_file(path.display(), cause))?;
        self.file(file)
    }

    fn required_file(&mut self, relative: &str) -> Parsed<CodeId> {
        let relative = format!("{}.rb", relative.strip_suffix(".rb").unwrap_or(relative));
        let from = &self.sources.files[self.file as usize];
        let path = from.path.as_ref().expect("core files require nothing").with_file_name(&relative);
        if let Some(&code) = path.canonicalize().ok().and_then(|path| self.loaded.get(&path)) {
            return Ok(code);
        }
        let name = match from.name.rsplit_once('/') {
            Some((folder, _)) => format!("{folder}/{relative}"),
            None => relative,
        };
        let file = self.read(&path, name.clone());
        let file = file.map_err(|cause| self.error(format!("cannot load {name}: {cause}")))?;
        self.file(file)
    }

    fn read(&mut self, path: &Path, name: String) -> std::io::Result<File> {
        use std::io::Read;
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes)?;
        self.source_bytes += bytes.len() as u64;
        if self.source_bytes > MAX_SOURCE_BYTES {
            return Err(std::io::Error::other("the program is larger than the limit of 2 MiB"));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            std::io::Error::other(format!("line {} is not UTF-8", valid.split(|&b| b == b'\n').count()))
        })?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into();
        Ok(File { name, path: Some(path.canonicalize()?), text, line_starts: Vec::new() })
    }

    fn file(&mut self, mut file: File) -> Parsed<CodeId> {
        let text = Rc::clone(&file.text);
        let parsed = ruby_prism::parse(text.as_bytes());
        file.line_starts = parsed.line_offsets().to_vec();
        self.tree.facts.protects |= file.path.is_some() && text.contains("protected");
        let outer = (self.file, self.core, self.here, std::mem::take(&mut self.scopes));
        (self.file, self.core) = (self.sources.files.len() as u32, file.path.is_none());
        let path = file.path.clone();
        let name = if self.loaded.is_empty() { "<main>".into() } else { format!("<top of {}>", file.name) };
        self.sources.files.push(file);
        if let Some(error) = parsed.errors().next() {
            self.here = self.position(&error.location(), "syntax error");
            return Err(self.error(format!("syntax error: {}", String::from_utf8_lossy(error.message()))));
        }
        let program = parsed.node().as_program_node().expect("Prism's root is a program");
        self.here = self.position(&program.location(), "file");
        let code = self.open_scope(CodeKind::Body, name.into(), Some(program.locals()));
        self.scope().visibility = super::ast::Visibility::Private;
        self.loaded.extend(path.map(|path| (path, code)));
        let body = self.statements(Some(program.statements()))?;
        self.close_scope(body);
        (self.file, self.core, self.here, self.scopes) = outer;
        Ok(code)
    }

    fn position(&mut self, location: &Location, construct: &'static str) -> Position {
        let range = location.start()..location.end();
        self.sources.spans.push(Span { file: self.file, point: range.start, range, construct })
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.sources.diagnostic(self.here, message.into())
    }

    fn unsupported<T>(&self, construct: &str) -> Parsed<T> {
        Err(self.error(format!("{construct} is not supported")))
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
        if self.tree.variables.len() > MAX_VARIABLES {
            return Err(self.error("the program has too many local variables: the limit is about 60,000"));
        }
        self.nesting += 1;
        let result = read(self)?;
        self.nesting -= 1;
        self.here = outer;
        Ok(result)
    }

    fn expr(&mut self, node: &Node) -> Parsed {
        self.within(node, |parser| {
            let readers = [
                Self::variable,
                Self::call,
                Self::literal,
                Self::control,
                Self::assignment,
                Self::definition,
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
