//! The contents of files, as values. Whoever calls the runtime has read them.

use std::fmt;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use anyhow::{Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::hints::suggest_key;

/// A file is held in memory, so one that never ends must be cut off.
const MOST_BYTES: u64 = 1 << 30;

/// The contents of a file. Its clones share them.
#[derive(Clone, Default)]
pub struct File {
    /// What messages call it.
    pub name: String,
    contents: Arc<(Vec<u8>, OnceLock<String>)>,
}

impl File {
    /// A file that holds `bytes`.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        File { name: name.into(), contents: Arc::new((bytes.into(), OnceLock::new())) }
    }

    /// A file that holds all that `stream` gives.
    pub fn read(name: impl Into<String>, stream: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if stream.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", MOST_BYTES >> 20)));
        }
        Ok(File::new(name, bytes))
    }

    /// Whether the two are one file, under whatever names. Two files with equal contents are not.
    pub(crate) fn is(&self, other: &File) -> bool {
        Arc::ptr_eq(&self.contents, &other.contents)
    }

    /// The same contents under another name.
    pub fn called(&self, name: impl Into<String>) -> Self {
        File { name: name.into(), contents: self.contents.clone() }
    }

    /// Its name without any folder. Only this much of it may show in a result.
    pub fn base_name(&self) -> &str {
        Path::new(&self.name).file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.contents.0
    }

    /// Their SHA-256, in hexadecimal.
    pub fn hash(&self) -> &str {
        self.contents.1.get_or_init(|| format!("{:x}", Sha256::digest(self.bytes())))
    }

    /// Its bytes without a byte-order mark, unless it has more than `limit` of them.
    pub fn at_most(&self, limit: u64) -> Result<&[u8]> {
        let bytes = self.bytes();
        ensure!(bytes.len() as u64 <= limit, "{} is larger than {} MiB", self.name, limit >> 20);
        Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
    }

    /// The same as UTF-8 text, with LF line ends.
    pub fn text(&self, limit: u64) -> Result<String> {
        let bytes = self.at_most(limit)?;
        match str::from_utf8(bytes) {
            Ok(text) if text.contains('\r') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
            Ok(text) => Ok(text.into()),
            Err(error) => {
                let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
                bail!("{}:{line}: this is not UTF-8 text; save the file again as UTF-8", self.name)
            }
        }
    }
}

/// All that a result can depend on.
impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "File({:?}, {})", self.base_name(), self.hash())
    }
}

/// All that is in a folder, by its path from there, with `/` between the names. A folder within has no [`File`].
#[derive(Clone, Debug, Default)]
pub struct Folder(pub Arc<[(String, Option<File>)]>);

/// A file or a folder that a program has when it ends.
pub struct Entry<'a> {
    /// How many folders it is in. The outermost folder has no name.
    pub depth: usize,
    /// Its name within its folder.
    pub name: &'a str,
    /// Its contents, unless it is a folder.
    pub bytes: Option<&'a [u8]>,
    /// The run's file that has those contents, unless the program has changed them.
    pub given: Option<&'a File>,
}

type ReadOnce = Box<dyn FnOnce() -> io::Result<File> + Send>;

/// A program's standard input. Its clones share what has been read.
#[derive(Clone)]
pub struct Stdin(Arc<LazyLock<io::Result<File>, ReadOnce>>);

impl Stdin {
    /// A stream that is read to its end when a program first asks for it, since a terminal may never end.
    pub fn stream(stream: impl Read + Send + 'static) -> Self {
        Stdin(Arc::new(LazyLock::new(Box::new(|| File::read("standard input", stream)))))
    }

    /// Whether anything has asked for its contents.
    pub(crate) fn was_read(&self) -> bool {
        LazyLock::get(&self.0).is_some()
    }

    /// Its contents. A failure is the host's, so it ends the run: told of it, a program might go on to a wrong result.
    pub(crate) fn file(&self) -> Result<&File> {
        self.0.as_ref().as_ref().map_err(|error| anyhow!("cannot read the program's input: {error}"))
    }
}

impl From<File> for Stdin {
    fn from(file: File) -> Self {
        Stdin(Arc::new(LazyLock::new(Box::new(|| Ok(file)))))
    }
}

impl Default for Stdin {
    fn default() -> Self {
        Stdin::stream(io::empty())
    }
}

/// This reads it.
impl fmt::Debug for Stdin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.file().map(File::hash).ok().fmt(f)
    }
}

/// Whether `name` ends in one of these extensions, in any case.
pub fn has_extension(name: impl AsRef<Path>, extensions: &[&str]) -> bool {
    let found = name.as_ref().extension();
    found.is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// Reads TOML that must have this `version`. `what` names the kind of file, such as "an experiment".
pub fn parse_toml<T: DeserializeOwned>(text: &str, what: &str, versions: RangeInclusive<i64>) -> Result<T> {
    // The version comes first: a later format may have keys that this one would call misspelt.
    let explain = |error| explain_toml(error, text);
    match text.parse::<toml::Table>().map_err(explain)?.get("version") {
        Some(other) if other.as_integer().is_none_or(|other| !versions.contains(&other)) => {
            let known: Vec<_> = versions.map(|version| version.to_string()).collect();
            bail!("this inlab reads {what} of version {}, not {other}", known.join(" or "))
        }
        Some(_) => toml::from_str(text).map_err(explain),
        None => bail!("{what} starts with `version = {}`", versions.end()),
    }
}

fn explain_toml(error: toml::de::Error, text: &str) -> anyhow::Error {
    // The message quotes the line, which may be the whole file.
    let shorten = |line: &str| line.chars().take(400).collect::<String>();
    let message = error.to_string().lines().map(shorten).collect::<Vec<_>>().join("\n");
    let at = error.span().map_or(0, |span| span.start);
    let line = text.split('\n').nth(text.bytes().take(at).filter(|&byte| byte == b'\n').count());
    let hint = match suggest_key(error.message()) {
        // These come with text that is copied from a page or a word processor, and look like the right ones.
        none if none.is_empty() && line.is_some_and(|line| line.contains(['\u{a0}', '“', '”', '‘', '’'])) => {
            "; the line has a no-break space or curly quotes, where TOML needs plain ones".into()
        }
        hint => hint,
    };
    anyhow!("{}{hint}", message.trim_end())
}
