//! Files and their names: reading, hashing, wildcards, and quoting for a shell.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::{Context, ensure};
use inlab_runtime::File;
use sha2::{Digest, Sha256};

/// The largest experiment, table or shard that is read.
const MAX_TEXT_BYTES: u64 = 256 << 20;

/// Reads an experiment, a table or a shard.
pub(crate) fn read_text(path: &Path) -> anyhow::Result<String> {
    open(path).with_context(|| cannot_read(path))?.text(MAX_TEXT_BYTES)
}

pub(crate) fn open(path: &Path) -> io::Result<File> {
    File::read(path.to_string_lossy(), fs::File::open(path)?)
}

pub(crate) fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// Replaces `path` in one step, and makes its folder if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    path.parent().map_or(Ok(()), create_folder)?;
    crate::replace::replace(path, bytes)
}

pub(crate) fn create_folder(folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A path with `/` on every system.
pub(crate) fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The paths that `pattern` stands for, and those that have its start but not its end. All are sorted and relative
/// to `folder`. One `*` in the file's name stands for any text, and the case of letters does not count. As in a shell,
/// hidden files are passed over, and a pattern without a `*` is itself.
pub(crate) fn matching(folder: &Path, pattern: &str) -> anyhow::Result<(Vec<String>, Vec<String>)> {
    let (within, name) = pattern.split_at(pattern.rfind(std::path::is_separator).map_or(0, |at| at + 1));
    let name = name.to_lowercase();
    let Some((start, end)) = name.split_once('*') else { return Ok((vec![pattern.into()], Vec::new())) };
    let entries = fs::read_dir(Path::new(".").join(folder).join(within));
    let (mut matches, mut others) = (Vec::new(), Vec::new());
    for entry in entries.with_context(|| format!("cannot read the folder of `{pattern}`"))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if let Some(rest) = name.to_lowercase().strip_prefix(start).filter(|_| !name.starts_with('.')) {
            if rest.ends_with(end) { &mut matches } else { &mut others }.push(format!("{within}{name}"));
        }
    }
    ensure!(!matches.is_empty(), "no file matches `{pattern}`");
    matches.sort();
    others.sort();
    Ok((matches, others))
}

/// A file's name without its folder and extension.
pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// `text` as one word of a POSIX shell.
pub fn shell_word(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "_-./=,:+@%".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// `text` as part of a file's name: not empty, not hidden, and short enough for every system.
pub(crate) fn file_word(text: &str) -> String {
    const MAX_BYTES: usize = 200;
    let is_plain = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let mut word = text.trim_start_matches('.').replace(|c| !is_plain(c), "_");
    word.truncate(word.floor_char_boundary(MAX_BYTES));
    if word.is_empty() { "_".into() } else { word }
}
