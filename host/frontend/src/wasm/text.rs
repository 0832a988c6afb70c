//! Wasm's text format, and the way back from an offset in the binary to a line and a column.

use std::collections::BTreeMap;
use std::ops::Range;

use wasmparser::{Parser, Payload};
use wast::Wat;
use wast::core::{Func, FuncKind, ModuleField, ModuleKind};
use wast::parser::{self, ParseBuffer};

use super::Error;

/// The text that a module was assembled from.
#[derive(Clone, Debug)]
pub struct Text {
    /// All of it.
    pub source: String,
    /// For each body, where its instructions start. The last, its implied `end`, stands at `func`.
    starts: Vec<Vec<u32>>,
}

/// Where an instruction is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The line, from 1.
    pub line: u32,
    /// The column, in characters from 1.
    pub column: u32,
    /// The bytes of its name and its immediates.
    pub range: Range<u32>,
}

impl Text {
    /// Gives the binary that `source` stands for, which may still be invalid.
    pub fn assemble(source: String) -> Result<(Vec<u8>, Text), Error> {
        let encode = || {
            let mut buffer = ParseBuffer::new(&source)?;
            let mut wat: Wat = parser::parse(buffer.track_instr_spans(true))?;
            let fields = match &wat {
                Wat::Module(wast::core::Module { kind: ModuleKind::Text(fields), .. }) => &fields[..],
                _ => &[],
            };
            let starts = fields.iter().filter_map(instruction_starts).collect();
            Ok::<_, wast::Error>((wat.encode()?, starts))
        };
        match encode() {
            Ok((bytes, starts)) => Ok((bytes, Text { source, starts })),
            Err(error) => Err(syntax_error(&source, &error)),
        }
    }

    /// The location of each instruction of `module`, by its offset there. Its last bodies must be those of this text.
    pub fn locations(&self, module: &[u8]) -> BTreeMap<u32, Location> {
        let payloads = Parser::new(0).parse_all(module).map_while(Result::ok);
        let bodies: Vec<_> = payloads
            .filter_map(
                |payload| if let Payload::CodeSectionEntry(body) = payload { Some(body) } else { None },
            )
            .collect();
        let mut pairs = Vec::new();
        for (body, starts) in bodies.iter().rev().zip(self.starts.iter().rev()) {
            let Ok(operators) = body.get_operators_reader() else { continue };
            let offsets = operators.into_iter_with_offsets().map_while(Result::ok).map(|(_, at)| at as u32);
            pairs.extend(starts.iter().copied().zip(offsets));
        }
        pairs.sort_unstable();

        let mut cursor = Cursor::new(&self.source);
        let locate = |(index, &(start, offset)): (usize, &(u32, u32))| {
            let next = pairs[index..].iter().map(|&(next, _)| next).find(|&next| next > start);
            let room = &self.source[start as usize..next.map_or(self.source.len(), |next| next as usize)];
            let words = room.split(['(', ')', ';', '\n']).next().unwrap_or_default().trim_end();
            let (line, column) = cursor.move_to(start as usize);
            (offset, Location { line, column, range: start..start + words.len() as u32 })
        };
        pairs.iter().enumerate().map(locate).collect()
    }

    /// `error`, which was found in the assembled `module`, with a place in this text if it has one.
    pub fn explain(&self, error: Error, module: &[u8]) -> Error {
        let Error::Invalid(cause) = &error else { return error };
        let message = cause.message().into();
        match self.locations(module).get(&(cause.offset() as u32)) {
            Some(&Location { line, column, .. }) => Error::Text { line, column, message },
            None => Error::Declarations(message),
        }
    }
}

fn instruction_starts(field: &ModuleField) -> Option<Vec<u32>> {
    let ModuleField::Func(Func { span, kind: FuncKind::Inline { expression, .. }, .. }) = field else {
        return None;
    };
    Some(expression.instr_spans.iter().flatten().chain([span]).map(|span| span.offset() as u32).collect())
}

fn syntax_error(source: &str, error: &wast::Error) -> Error {
    const MOST_QUOTED: usize = 60;
    let at = source.floor_char_boundary(error.span().offset());
    let (line, column) = Cursor::new(source).move_to(at);
    let word = source[at..].chars().take_while(|&c| !c.is_whitespace() && c != '(' && c != ')');
    let word: String = word.take(MOST_QUOTED).flat_map(char::escape_debug).collect();
    let mut message = error.message();
    if !message.contains(&word) {
        message += &format!(", at `{word}`");
    }
    Error::Text { line, column, message }
}

/// Counts lines and columns on one way through a text.
struct Cursor<'t> {
    text: &'t str,
    offset: usize,
    place: (u32, u32),
}

impl<'t> Cursor<'t> {
    fn new(text: &'t str) -> Self {
        Cursor { text, offset: 0, place: (1, 1) }
    }

    /// The line and the column of `offset`, which must not lie before the last one.
    fn move_to(&mut self, offset: usize) -> (u32, u32) {
        for character in self.text[self.offset..offset].chars() {
            let (line, column) = self.place;
            self.place = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        self.offset = offset;
        self.place
    }
}
