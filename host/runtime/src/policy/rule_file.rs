//! Rules as text: the value of `inline.rule`, and the files that `inlab learn` writes.

use anyhow::{Context, Result, bail};
use inlab_guest_ir::inline::policy::{FEATURES, Rule, RuleError};
use serde::Deserialize;

use crate::files::{self, File};
use crate::hints::did_you_mean;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// A policy that is a rule in a file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    #[serde(rename = "version")]
    _version: i64,
    /// Whether calls that never ran are kept, whatever the rule says.
    #[serde(default)]
    pub(super) keep_cold: bool,
    pub(super) rule: String,
}

impl RuleFile {
    /// The version of the format.
    pub const VERSION: i64 = 1;

    pub(super) fn read(file: &File) -> Result<Self> {
        files::parse_toml(&file.text(MAX_FILE_BYTES)?, "a file with a rule", Self::VERSION..=Self::VERSION)
            .with_context(|| file.name.clone())
    }
}

/// Reads a rule, and gives the names of its numbers too. Messages say that it came from `origin`.
pub(super) fn parse_rule(origin: &str, text: &str) -> Result<(Rule, Vec<String>)> {
    Rule::parse(text).or_else(|RuleError { column, expected, found }| {
        let hint =
            did_you_mean(&found, FEATURES.iter().map(|feature| feature.name).filter(|&name| name != found));
        let found = if found.is_empty() { "the end".into() } else { format!("`{found}`") };
        let shown: String = text.chars().skip(column.saturating_sub(60)).take(120).collect();
        let (shown, caret) = (shown.replace(char::is_whitespace, " "), column.min(60));
        bail!(
            "{origin}, column {column}: expected {expected}, found {found}{hint}\n  {shown}\n  {:>caret$}",
            "^"
        )
    })
}
