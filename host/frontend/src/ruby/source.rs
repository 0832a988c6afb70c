//! Source files, positions in them, and messages that point at a position.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use inlab_guest_ir::ir::Position;

/// How many characters of a long line a message shows on each side of the fault.
const EXCERPT_REACH: usize = 100;

/// The user's files. Each has a number, and the program starts in number 0.
pub trait Files {
    /// The contents of a file.
    fn bytes(&self, file: usize) -> &[u8];
    /// The file that `require_relative` finds under `name` from the file `from`, or why there is none.
    fn require(&mut self, from: usize, name: &str) -> Result<usize, String>;
}

/// A Ruby file.
#[derive(Clone)]
pub(super) struct File {
    /// The name that messages use. It does not depend on the folder that the program is in.
    pub name: String,
    /// Its number among the user's [`Files`]; `None` for the core library.
    pub number: Option<usize>,
    pub text: Arc<str>,
    pub line_starts: Vec<u32>,
}

/// A piece of a file.
#[derive(Clone)]
pub(super) struct Span {
    pub file: u32,
    pub range: Range<u32>,
    /// The byte that stands for the whole, such as the method's name in a call.
    pub point: u32,
    pub construct: &'static str,
}

/// What a [`Position`] stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The bytes of the whole construct.
    pub range: Range<u32>,
    /// What kind of construct it is, such as `call` or `while`.
    pub construct: &'static str,
    /// Whether the file belongs to the core library.
    pub core: bool,
}

/// A message about a program, with the place that it concerns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    place: Option<String>,
    message: String,
    excerpt: Option<String>,
}

impl Diagnostic {
    /// A message about a whole file.
    pub(super) fn about_file(file: impl fmt::Display, message: impl fmt::Display) -> Self {
        Diagnostic { place: Some(file.to_string()), message: message.to_string(), excerpt: None }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        self.excerpt.iter().try_for_each(|excerpt| write!(f, "\n{excerpt}"))
    }
}

impl std::error::Error for Diagnostic {}

/// Every file of a program, and the meaning of every position.
#[derive(Clone)]
pub(super) struct Sources {
    pub files: Vec<File>,
    pub spans: PrimaryMap<Position, Span>,
}

impl Default for Sources {
    fn default() -> Self {
        let none = Span { file: u32::MAX, range: 0..0, point: 0, construct: "" };
        Sources { files: Vec::new(), spans: PrimaryMap::from_iter([none]) }
    }
}

impl Sources {
    fn find(&self, position: Position) -> Option<(&Span, &File)> {
        let span = self.spans.get(position)?;
        Some((span, self.files.get(span.file as usize)?))
    }

    /// Whether a position lies outside the user's files.
    pub fn is_core(&self, position: Position) -> bool {
        self.find(position).is_none_or(|(_, file)| file.number.is_none())
    }

    pub fn locate(&self, position: Position) -> Option<Location<'_>> {
        let (span, file) = self.find(position)?;
        let (line, before, _) = file.line_around(span.point);
        Some(Location {
            file: &file.name,
            line,
            column: before.chars().count() as u32 + 1,
            range: span.range.clone(),
            construct: span.construct,
            core: file.number.is_none(),
        })
    }

    pub fn diagnostic(&self, position: Position, message: String) -> Diagnostic {
        let Some((span, file)) = self.find(position) else {
            return Diagnostic { place: None, message, excerpt: None };
        };
        let (line, before, after) = file.line_around(span.point);
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let hidden = before.chars().count().saturating_sub(EXCERPT_REACH);
        let before: String = before.chars().skip(hidden).map(printable).collect();
        let after: String = after.chars().take(EXCERPT_REACH).map(printable).collect();
        let length = span.range.end.saturating_sub(span.point) as usize;
        let carets = "^".repeat(after.char_indices().take_while(|&(at, _)| at < length).count().max(1));
        let (margin, indent) = (" ".repeat(line.to_string().len()), " ".repeat(before.chars().count()));
        Diagnostic {
            place: Some(format!("{}:{line}", file.name)),
            message,
            excerpt: Some(format!(" {line} | {before}{after}\n {margin} | {indent}{carets}")),
        }
    }
}

impl File {
    /// The number of the line that holds a byte, and that line's text before and from the byte.
    fn line_around(&self, offset: u32) -> (u32, &str, &str) {
        let offset = self.text.floor_char_boundary((offset as usize).min(self.text.trim_end().len()));
        let line = self.line_starts.partition_point(|&start| start as usize <= offset).max(1);
        let start = self.line_starts.get(line - 1).map_or(0, |&start| start as usize);
        (line as u32, &self.text[start..offset], self.text[offset..].lines().next().unwrap_or(""))
    }
}
