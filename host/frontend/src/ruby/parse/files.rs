//! Finds a program's files, checks that they are text, and has Prism parse them.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ruby_prism::{Options, ParseResult, Version};

use super::{Parsed, Parser};
use crate::ruby::ast::{CodeId, CodeKind, Visibility};
use crate::ruby::source::{Diagnostic, File};

/// The most text that a program's files may hold together.
const MAX_SOURCE_BYTES: u64 = 2 << 20;

/// What tells one file from another. A [`File`] keeps its path as it was given, since results show that.
fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

impl Parser<'_> {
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

    pub(super) fn required_file(&mut self, relative: &str) -> Parsed<CodeId> {
        let relative = format!("{}.rb", relative.strip_suffix(".rb").unwrap_or(relative));
        let from = &self.sources.files[self.file as usize];
        let named = from.path.as_deref().expect("core files require nothing");
        // Ruby looks beside the file that a link leads to.
        let path = if named.is_symlink() { real_path(named) } else { named.into() }.with_file_name(&relative);
        if let Some(&code) = self.loaded.get(&real_path(&path)) {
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
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes)?;
        self.source_bytes += bytes.len() as u64;
        if self.source_bytes > MAX_SOURCE_BYTES {
            return Err(std::io::Error::other("the program is larger than the limit of 2 MiB"));
        }
        // Ruby takes a NUL for the end of the file, so UTF-16 would run as its first letter.
        if bytes.iter().take(4).any(|&byte| byte == 0) {
            return Err(std::io::Error::other("the file is not UTF-8; it seems to be UTF-16"));
        }
        // Ruby would read such a file as one line, and skip all of it after a comment.
        if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
            return Err(std::io::Error::other("its lines end in CR alone; save it with LF or CRLF"));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            std::io::Error::other(format!("line {} is not UTF-8", valid.split(|&b| b == b'\n').count()))
        })?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into();
        Ok(File { name, path: Some(path.into()), text, line_starts: Vec::new() })
    }

    fn file(&mut self, mut file: File) -> Parsed<CodeId> {
        let text = Rc::clone(&file.text);
        let options = Options::default().version(Version::CRuby4_0).build();
        let parsed = ruby_prism::parse_with_options(text.as_bytes(), &options);
        file.line_starts = parsed.line_offsets().to_vec();
        self.tree.facts.protects |= file.path.is_some() && text.contains("protected");
        let outer = (self.file, self.core, self.here, std::mem::take(&mut self.scopes));
        (self.file, self.core) = (self.sources.files.len() as u32, file.path.is_none());
        let path = file.path.as_deref().map(real_path);
        let name = if self.loaded.is_empty() { "<main>".into() } else { format!("<top of {}>", file.name) };
        self.sources.files.push(file);
        if let Some(error) = parsed.errors().next() {
            self.here = self.position(&error.location(), "syntax error");
            return Err(self.error(format!("syntax error: {}", String::from_utf8_lossy(error.message()))));
        }
        let program = parsed.node().as_program_node().expect("Prism's root is a program");
        self.here = self.position(&program.location(), "file");
        self.check_encoding(&parsed, &text)?;
        let code = self.open_scope(CodeKind::Body, name.into(), Some(program.locals()));
        self.scope().visibility = Visibility::Private;
        self.loaded.extend(path.map(|path| (path, code)));
        let body = self.statements(Some(program.statements()))?;
        self.close_scope(body);
        (self.file, self.core, self.here, self.scopes) = outer;
        Ok(code)
    }

    /// Under another encoding, text that is not ASCII would have other sizes and characters.
    fn check_encoding(&self, parsed: &ParseResult, text: &str) -> Parsed<()> {
        let is_foreign = |line: &str| {
            parsed.magic_comments().any(|comment| {
                let [key, value] = [comment.key(), comment.value()].map(String::from_utf8_lossy);
                key.ends_with("coding")
                    && line.contains(&*value)
                    && !value.to_lowercase().starts_with("utf-8")
            })
        };
        if !text.is_ascii() && text.lines().take(2).any(is_foreign) {
            return self
                .unsupported("text that is not ASCII in a file whose `encoding` comment is not UTF-8");
        }
        Ok(())
    }
}
