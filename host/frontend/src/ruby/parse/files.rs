//! Asks for a program's files, checks that they are text, and has Prism parse them.

use std::sync::Arc;

use ruby_prism::{Options, Version};

use super::{Parsed, Parser};
use crate::ruby::ast::{CodeId, CodeKind, Expr, Kind, Visibility};
use crate::ruby::source::{Diagnostic, File};

/// The most text that a program's files may hold together.
const MAX_SOURCE_BYTES: usize = 16 << 20;

/// What a file's `encoding` comment names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Utf8,
    Binary,
    Foreign,
}

impl Parser<'_> {
    pub fn core_file(&mut self, name: &str, text: &str) -> Result<CodeId, Diagnostic> {
        let file =
            File { name: format!("<core>/{name}"), number: None, text: text.into(), line_starts: vec![] };
        self.file(file).map_err(|fault| self.sources.diagnostic(fault.at, fault.message))
    }

    /// Reads the program's first file and all that it requires.
    pub fn main_file(&mut self, name: &str) -> Result<CodeId, Diagnostic> {
        let file = self.read(0, name.into()).map_err(|cause| Diagnostic::about_file(name, cause))?;
        self.file(file).map_err(|fault| self.sources.diagnostic(fault.at, fault.message))
    }

    pub(super) fn required_file(&mut self, relative: &str) -> Parsed<CodeId> {
        let relative = format!("{}.rb", relative.strip_suffix(".rb").unwrap_or(relative));
        let from = &self.sources.files[self.file as usize];
        let found = self.files.require(from.number.expect("core files require nothing"), &relative);
        if let Some(&code) = found.as_ref().ok().and_then(|number| self.loaded.get(number)) {
            return Ok(code);
        }
        let name = match from.name.rsplit_once('/') {
            Some((folder, _)) => format!("{folder}/{relative}"),
            None => relative,
        };
        let file = found.and_then(|number| self.read(number, name.clone()));
        let file = file.map_err(|cause| self.error(format!("cannot load {name}: {cause}")))?;
        self.file(file)
    }

    fn read(&mut self, number: usize, name: String) -> Result<File, String> {
        let bytes = self.files.bytes(number);
        self.source_bytes += bytes.len();
        if self.source_bytes > MAX_SOURCE_BYTES {
            return Err("the program is larger than the limit of 16 MiB".into());
        }
        // Ruby takes a NUL for the end of the file, so UTF-16 would run as its first letter.
        if bytes.iter().take(4).any(|&byte| byte == 0) {
            return Err("the file is not UTF-8; it seems to be UTF-16".into());
        }
        // Ruby would read such a file as one line, and skip all of it after a comment.
        if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
            return Err("its lines end in CR alone; save it with LF or CRLF".into());
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            format!("line {} is not UTF-8", bytes[..error.valid_up_to()].split(|&b| b == b'\n').count())
        })?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into();
        Ok(File { name, number: Some(number), text, line_starts: Vec::new() })
    }

    fn file(&mut self, mut file: File) -> Parsed<CodeId> {
        let text = Arc::clone(&file.text);
        let options = Options::default().version(Version::CRuby4_0).build();
        let parsed = ruby_prism::parse_with_options(text.as_bytes(), &options);
        file.line_starts = parsed.line_offsets().to_vec();
        self.tree.facts.protects |= file.number.is_some() && text.contains("protected");
        let outer = (self.file, self.core, self.encoding, self.here, std::mem::take(&mut self.scopes));
        (self.file, self.core) = (self.sources.files.len() as u32, file.number.is_none());
        let number = file.number;
        let name = if self.loaded.is_empty() { "<main>".into() } else { format!("<top of {}>", file.name) };
        self.sources.files.push(file);
        if let Some(error) = parsed.errors().next() {
            self.here = self.position(&error.location(), "syntax error");
            return Err(self.error(format!("syntax error: {}", String::from_utf8_lossy(error.message()))));
        }
        let program = parsed.node().as_program_node().expect("Prism's root is a program");
        self.here = self.position(&program.location(), "file");
        self.check_encoding(&text)?;
        let code = self.open_scope(CodeKind::Body, name.into(), Some(program.locals()));
        self.scope().visibility = Visibility::Private;
        self.loaded.extend(number.map(|number| (number, code)));
        let data = parsed.data_loc().filter(|_| number == Some(0));
        let first = Vec::from_iter(data.map(|data| self.open_data(data.start_line() as usize)));
        let body = self.statements(Some(program.statements()))?;
        self.close_scope(self.after(first, body));
        (self.file, self.core, self.encoding, self.here, self.scopes) = outer;
        Ok(code)
    }

    /// Sets `DATA` to the program's first file, of which the lines up to `__END__` have been read.
    fn open_data(&mut self, lines: usize) -> Expr {
        self.mention("File");
        self.note_constant(&"DATA".into(), false);
        let data = self.library("data", [self.text(self.files.bytes(0)), self.count(lines)]);
        self.host(
            "set_constant",
            [self.primitive("top_module", []), self.make(Kind::Symbol("DATA".into())), data],
        )
    }

    /// Under another encoding, text that is not ASCII would have other sizes and characters.
    fn check_encoding(&mut self, text: &str) -> Parsed<()> {
        let line = text.lines().nth(usize::from(text.starts_with("#!"))).unwrap_or("").to_lowercase();
        let comment = line.trim_start().strip_prefix('#').unwrap_or("");
        let mut names =
            comment.split("coding").skip(1).filter_map(|rest| rest.trim_start().strip_prefix([':', '=']));
        self.encoding = match names.next().map(str::trim_start) {
            Some(name) if name.starts_with("binary") || name.starts_with("ascii-8bit") => Encoding::Binary,
            Some(name) if !name.starts_with("utf-8") => Encoding::Foreign,
            _ => Encoding::Utf8,
        };
        self.tree.facts.makes_raw_bytes |= self.encoding == Encoding::Binary;
        self.tree.facts.has_foreign_encoding |= self.encoding == Encoding::Foreign;
        if self.encoding == Encoding::Foreign && !text.is_ascii() {
            let text = "text that is not ASCII in a file whose `encoding` comment is not UTF-8";
            return Err(self.error(format!("{text} is not supported")));
        }
        Ok(())
    }
}
