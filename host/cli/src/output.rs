//! Where commands write. Unlike `print!`, these return an error when a pipe closes.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;

/// Writes to standard output.
pub fn print(bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes.as_ref())?;
    Ok(stdout.flush()?)
}

/// Writes a line to standard error.
pub fn note(line: impl AsRef<str>) -> anyhow::Result<()> {
    Ok(writeln!(io::stderr(), "{}", line.as_ref())?)
}

/// Writes a warning to standard error.
pub fn warn(line: impl AsRef<str>) -> anyhow::Result<()> {
    note(format!("warning: {}", line.as_ref()))
}

/// Writes to the file that `-o` named, or else to standard output.
pub fn write(file: Option<&Path>, bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
    match file {
        Some(file) => std::fs::write(file, bytes).with_context(|| format!("cannot write {}", file.display())),
        None => print(bytes),
    }
}
