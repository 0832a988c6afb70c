//! The file that was run, and places in it as the page counts them.

use std::collections::BTreeMap;
use std::ops::Range;

use inlab_guest_ir::ir::{Function, Origin, Position};
use inlab_runtime::Language;
use inlab_runtime::trace::{Place, Trace};
use serde::Serialize;

use crate::explain::Explainer;

/// A part of one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(super) struct Span {
    /// The line, from 1.
    pub line: u32,
    /// Where it starts and ends there, in UTF-16 units.
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// The `bytes` of a line whose text is `text`.
    pub fn new(line: u32, text: &str, bytes: Range<usize>) -> Self {
        let units = |end: usize| text[..text.floor_char_boundary(end)].encode_utf16().count();
        Span { line, start: units(bytes.start), end: units(bytes.end) }
    }

    /// A line without the blanks around it.
    pub fn whole(line: u32, text: &str) -> Self {
        let end = text.trim_end().len();
        Span::new(line, text, end - text.trim().len()..end)
    }
}

/// A construct: its line, its first byte and the byte after its last.
pub(super) type Construct = (u32, u32, u32);

pub(super) fn construct(place: &Place) -> Construct {
    (place.line, place.range.start, place.range.end)
}

/// The byte of `line` at which a column, counted in characters from 1, starts.
pub(super) fn byte_of_column(line: &str, column: usize) -> usize {
    line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at)
}

pub(super) struct MainFile<'r> {
    pub name: &'r str,
    pub language: Language,
    /// Empty for a binary.
    pub text: &'r str,
    /// Each line, with the byte at which it starts.
    lines: Vec<(usize, &'r str)>,
    pub trace: &'r Trace,
}

impl<'r> MainFile<'r> {
    pub fn of(Explainer { run, trace, .. }: &'r Explainer) -> Self {
        let (main, language) = (run.source.main(), run.source.language);
        let own = || std::str::from_utf8(main.bytes()).ok().filter(|_| language != Language::Wasm);
        let text = trace.sources.get(main.base_name()).map(String::as_str).or_else(own).unwrap_or_default();
        let lines = text
            .split('\n')
            .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)));
        MainFile { name: main.base_name(), language, text, lines: lines.collect(), trace }
    }

    /// Where `position` is, if it is in this file.
    pub fn place(&self, position: Position) -> Option<&'r Place> {
        self.trace.places.get(&position).filter(|place| place.file == self.name && !place.core)
    }

    /// The constructs of this file that led to `origin`: its own, and then each call that it was inlined through.
    pub fn chain(&self, function: &Function, origin: Origin) -> Vec<Construct> {
        let chain = std::iter::successors(Some(origin), |origin| Some(function.frames[origin.frame].call?.0));
        chain.filter_map(|origin| self.place(origin.position)).map(construct).collect()
    }

    /// The first line of the construct at `place`.
    pub fn first_line(&self, place: &Place) -> Option<Span> {
        match self.language {
            Language::Wasm => None,
            Language::Ir => Some(Span::whole(place.line, self.line(place.line)?.1)),
            _ => self.span(place.range.start as usize..place.range.end as usize),
        }
    }

    /// What to mark for a call of `method` at `place`; `None` if the front end made that call up, as it does for an
    /// interpolation.
    pub fn word(&self, place: &Place, method: &str) -> Option<Span> {
        if self.language != Language::Ruby {
            return self.first_line(place);
        }
        let (line_start, line) = self.line(place.line)?;
        let start = match place.construct.as_str() {
            // The column of a call is that of its name or its operator.
            "call" | "yield" | "super" | "for" => line_start + byte_of_column(line, place.column as usize),
            "assignment" => {
                let text = self.text.get(place.range.start as usize..place.range.end as usize)?;
                place.range.start as usize + find_in_assignment(text, method)?
            }
            _ => return None,
        };
        self.span(start..start + token_length(self.text.get(start..)?))
    }

    fn line(&self, number: u32) -> Option<(usize, &'r str)> {
        self.lines.get((number as usize).checked_sub(1)?).copied()
    }

    fn span(&self, bytes: Range<usize>) -> Option<Span> {
        let number = self.lines.partition_point(|&(start, _)| start <= bytes.start) as u32;
        let (start, line) = self.line(number)?;
        Some(Span::new(number, line, bytes.start - start..(bytes.end - start).min(line.trim_end().len())))
    }
}

fn is_in_a_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Where `a.b += c` or `a[b] += c` calls `method`. All their calls share one position.
fn find_in_assignment(text: &str, method: &str) -> Option<usize> {
    let target = &text[..text.find('=').map_or(text.len(), |at| at + 1)];
    match method {
        "[]" | "[]=" => target.rfind('['),
        _ if method.starts_with(is_in_a_name) => {
            target.rfind(&format!(".{}", method.trim_end_matches('='))).map(|dot| dot + 1)
        }
        _ => target.rfind(&format!("{method}=")),
    }
}

/// The length of the name or the operator that `text` starts with.
fn token_length(text: &str) -> usize {
    const LONG_OPERATORS: [&str; 11] = ["<=>", "===", "**", "<<", ">>", "<=", ">=", "==", "!=", "=~", "!~"];
    let rest = text.trim_start_matches(is_in_a_name);
    match text.len() - rest.len() {
        0 => {
            LONG_OPERATORS.iter().find(|&operator| text.starts_with(operator)).map_or(1, |found| found.len())
        }
        name => name + usize::from(rest.starts_with(['?', '!']) && !rest[1..].starts_with('=')),
    }
}

/// The different chains of some lines of code, which refer to them by number.
#[derive(Default)]
pub(super) struct Chains(BTreeMap<Vec<Construct>, usize>);

impl Chains {
    pub fn number(&mut self, chain: Vec<Construct>) -> usize {
        let next = self.0.len();
        *self.0.entry(chain).or_insert(next)
    }

    pub fn into_list(self) -> Vec<Vec<Construct>> {
        let mut numbered = Vec::from_iter(self.0);
        numbered.sort_by_key(|&(_, number)| number);
        numbered.into_iter().map(|(chain, _)| chain).collect()
    }
}
