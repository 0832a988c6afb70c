//! Makes wasmtime's traps of a browser's, which each browser words in its own way.

use anyhow::anyhow;

use super::cells::SUSPECT;
use crate::stop::Stop;

/// The traps that some browser has the same words for. Code names one in [`SUSPECT`] before it may happen.
#[derive(Clone, Copy)]
pub(super) enum Suspect {
    Overflow,
    Conversion,
    Memory,
    Table,
    Array,
}

/// By [`Suspect`].
const SUSPECTED: [&str; 5] = [
    "integer overflow",
    "invalid conversion to integer",
    "out of bounds memory access",
    "undefined element: out of bounds table access",
    "out of bounds array access",
];

/// Words of a browser, and what wasmtime says; `None` stands for the suspect. The first that fits is meant.
const WORDS: [(&[&str], Option<&str>); 12] = [
    (&["unreachable"], Some("wasm `unreachable` instruction executed")),
    (&["by zero"], Some("integer divide by zero")),
    (&["divide result", "integer overflow"], Some(SUSPECTED[Suspect::Overflow as usize])),
    (&["invalid conversion"], Some(SUSPECTED[Suspect::Conversion as usize])),
    (&["bounds", "unrepresentable"], None),
    (&["null function", "call to null", "null table entry"], Some("uninitialized element")),
    (&["signature"], Some("indirect call type mismatch")),
    (&["cast"], Some("cast failure")),
    (&["null"], Some("null reference")),
    (&["unaligned"], Some("unaligned atomic")),
    (&["wait"], Some("atomic wait on non-shared memory")),
    (&["uncaught"], Some("uncaught exception")),
];

/// How the worker's script starts the message of a trap.
const TRAP: &str = "trap: ";

pub(super) fn out_of_bounds() -> Stop {
    Stop::Trap(SUSPECTED[Suspect::Memory as usize].into())
}

/// What the script's `message` means. One that is no known trap is the browser's limit, and no result of the program's.
pub(super) fn stop(message: String) -> Stop {
    let trap = message.strip_prefix(TRAP).map(str::to_lowercase).unwrap_or_default();
    match WORDS.iter().find(|(words, _)| words.iter().any(|words| trap.contains(words))) {
        Some((_, known)) => Stop::Trap(known.unwrap_or(SUSPECTED[SUSPECT.get() as usize]).into()),
        None => anyhow!("this browser cannot run the program ({message}); inlab's command line may").into(),
    }
}
