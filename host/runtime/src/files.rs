//! Reads files as people save them, and writes files so that a failure damages nothing.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::suggest_key;

/// Whether the name of `path` ends in one of these extensions, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// The bytes of a file that may have at most `limit` of them, without a byte-order mark.
pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= limit, "{} is larger than {} MiB", path.display(), limit >> 20);
    const MARK: &[u8] = "\u{feff}".as_bytes();
    if bytes.starts_with(MARK) {
        bytes.drain(..MARK.len());
    }
    Ok(bytes)
}

/// The same as UTF-8 text, with LF line ends.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    text_of(read_at_most(path, limit)?, path)
}

/// The text in `bytes`, which were read from `path`.
pub fn text_of(bytes: Vec<u8>, path: &Path) -> Result<String> {
    match String::from_utf8(bytes) {
        Ok(text) if text.contains('\r') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        Ok(text) => Ok(text),
        Err(error) => {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
            bail!("{}:{line}: this is not UTF-8 text; save the file again as UTF-8", path.display())
        }
    }
}

/// Reads TOML that must have this `version`. `what` names the kind of file, such as "an experiment".
pub fn parse_toml<T: DeserializeOwned>(text: &str, what: &str, version: i64) -> Result<T> {
    // The version comes first: a later format may have keys that this one would call misspelt.
    let explain = |error| explain_toml(error, text);
    match text.parse::<toml::Table>().map_err(explain)?.get("version") {
        Some(other) if other.as_integer() != Some(version) => {
            bail!("this inlab reads {what} of version {version}, not {other}")
        }
        Some(_) => toml::from_str(text).map_err(explain),
        None => bail!("{what} starts with `version = {version}`"),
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
    anyhow::anyhow!("{}{hint}", message.trim_end())
}

/// Replaces `path` in one step: a reader sees the old contents or the new, never a part.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_all([(path.to_owned(), bytes)])
}

/// Replaces each file in one step, and none until the contents of all are on disk.
pub fn replace_all<'a>(files: impl IntoIterator<Item = (PathBuf, &'a [u8])>) -> Result<()> {
    let mut ready = Vec::new();
    for (path, bytes) in files {
        let prepare = || {
            let Some(mut draft) = draft_of(&path)? else { return Ok(None) };
            draft.write_all(bytes).map(|()| Some(draft.into_temp_path()))
        };
        ready.push((prepare().with_context(|| cannot_write(&path))?, path, bytes));
    }
    for (draft, path, bytes) in ready {
        let written = match draft {
            Some(draft) => draft.persist(&path).map_err(io::Error::from),
            None => fs::write(&path, bytes),
        };
        written.with_context(|| cannot_write(&path))?;
    }
    Ok(())
}

/// Fails if [`replace`] could not even begin, so that this is known before a long run.
pub fn check_writable(path: &Path) -> Result<()> {
    draft_of(path).map(drop).with_context(|| cannot_write(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// An empty file that can take the place of `path`. A link, a device or a pipe has none, and is written through.
fn draft_of(path: &Path) -> io::Result<Option<NamedTempFile>> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let old = fs::symlink_metadata(path).ok();
    match &old {
        Some(old) if !old.is_file() => return Ok(None),
        // Renaming would replace even a file that its owner has protected.
        Some(_) => drop(File::options().append(true).open(path)?),
        None => {}
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // `make_in` leaves the permissions to the umask, where a plain temporary file would be private.
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(Some(draft))
}
