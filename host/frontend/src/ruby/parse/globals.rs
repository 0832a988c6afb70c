//! Global variables, some of which have a meaning of their own.

use inlab_guest_ir::word;
use ruby_prism::Node;

use super::{Parsed, Parser, name_of};
use crate::ruby::ast::{Expr, Name, Place};

/// The special globals, besides those named by punctuation.
const SPECIAL: [&str; 5] = ["$_", "$DEBUG", "$FILENAME", "$LOAD_PATH", "$LOADED_FEATURES"];

impl Parser<'_> {
    pub(super) fn global_variable(&mut self, node: &Node) -> Parsed<Option<Expr>> {
        let Some(node) = node.as_global_variable_read_node() else { return Ok(None) };
        let name = name_of(node.name());
        self.mention(&name);
        Ok(Some(match &*name {
            "$!" => {
                self.tree.facts.reads_exception |= !self.core;
                self.get(Place::Global(name))
            }
            "$~" => self.read_variable(self.last_match()?),
            "$/" => self.text(b"\n"),
            "$>" => self.get(Place::Global("$stdout".into())),
            "$<" => self.top_constant("ARGF"),
            "$*" => self.top_constant("ARGV"),
            "$DEBUG" => self.word(word::FALSE),
            _ => self.get(self.global(name)?),
        }))
    }

    /// Where a global that may be assigned is kept.
    pub(super) fn global(&self, name: Name) -> Parsed<Place> {
        match &*name {
            "$0" | "$PROGRAM_NAME" => Ok(Place::Global("$0".into())),
            _ if SPECIAL.contains(&&*name)
                || name[1..].starts_with(|c: char| c.is_ascii_punctuation() && c != '_') =>
            {
                self.unsupported(&format!("the special variable `{name}`"))
            }
            _ => Ok(Place::Global(name)),
        }
    }
}
