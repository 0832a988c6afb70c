//! Where commands write. A reader that has gone away, as `head` does, stops no command and changes no exit status.

use std::io::{self, Write};
use std::path::Path;

use inlab_lab::Table;

/// A terminal gets at most this many rows of a table; the report has them all.
pub const MAX_PRINTED_ROWS: usize = 24;

/// Writes to standard output.
pub fn print(bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// Writes a line to standard error. Names that it quotes cannot steer the terminal.
pub fn note(line: impl AsRef<str>) {
    let line = line.as_ref().replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{fffd}");
    // If standard error is closed, there is nobody left to tell.
    writeln!(io::stderr(), "{line}").ok();
}

/// Writes a warning to standard error.
pub fn warn(line: impl AsRef<str>) {
    note(format!("warning: {}", line.as_ref()));
}

/// Writes to the file that `-o` named, or else to standard output.
pub fn write(file: Option<&Path>, bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
    match file {
        Some(file) => inlab_lab::replace(file, bytes.as_ref()),
        None => print(bytes),
    }
}

/// A table under its caption, without its middle rows if it is long.
pub fn captioned(caption: &str, table: &Table) -> String {
    let mut table = table.clone();
    if table.rows.len() > MAX_PRINTED_ROWS {
        let gap = vec!["...".into(); table.columns.len()];
        table.rows.splice(MAX_PRINTED_ROWS - 2..table.rows.len() - 1, [gap]);
    }
    format!("{}:\n{}\n", caption.replace(char::is_control, " "), table.to_text())
}

/// Each of `lines` on a line of its own, without the control characters that a name may bring.
pub fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
}
