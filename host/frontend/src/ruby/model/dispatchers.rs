//! Dispatchers: what lets a site profile a name as it does a receiver.
//!
//! `object.send(name, x)` runs as `name.__sender.call(object, x)`. That helper reads a field of the Symbol, which holds
//! the lambda `->(object, ...) { object.send(:name, ...) }`. Each lambda has a class of its own, so a guard on that class
//! settles the name, and the call within it is a plain one.

use inlab_guest_ir::word;

use super::{Closure, Context, Model, known};
use crate::ruby::ast::{CodeId, Name};

/// The first so many dispatchers are made with their Symbols. A hot site then never sees one being made, and so its
/// optimised code has no branch for that.
const MOST_MADE_EARLY: usize = 5000;
/// Making one takes as long as so many steps of a search.
const STEPS_TO_MAKE: usize = 20;

/// A method whose first argument is a name.
pub struct ByName {
    pub method: &'static str,
    /// The field of a Symbol that holds the dispatcher.
    pub field: &'static str,
    /// The number of arguments, if that is fixed.
    pub count: Option<usize>,
}

const fn by_name(method: &'static str, field: &'static str, count: Option<usize>) -> ByName {
    ByName { method, field, count }
}

pub const BY_NAME: [ByName; 8] = [
    by_name("send", "sender", None),
    by_name("__send__", "sender", None),
    by_name("public_send", "public_sender", None),
    by_name("instance_variable_get", "reader", Some(1)),
    by_name("instance_variable_set", "writer", Some(2)),
    by_name("__variable_stamp", "stamp_reader", Some(1)),
    by_name("__remove_variable", "remover", Some(1)),
    by_name("__constant", "constant_reader", Some(1)),
];

impl Model {
    /// Whether `name` can be given to `method` with no further check.
    pub fn suits(&self, method: &str, name: &str) -> bool {
        let is_identifier = |rest: &str| {
            rest.starts_with(|c: char| !c.is_ascii_digit())
                && rest.chars().all(|c| c.is_alphanumeric() || c == '_' || !c.is_ascii())
        };
        match method {
            "__constant" => name.starts_with(char::is_uppercase) && is_identifier(name),
            _ if method.contains("variable") => name.strip_prefix('@').is_some_and(is_identifier),
            _ => !self.tree.facts.unforeseen_calls.contains(name),
        }
    }

    /// The dispatcher that gives `name` to `method`, or `nil` if it does not suit.
    pub fn dispatcher(&mut self, method: &str, name: &Name) -> u64 {
        if !self.suits(method, name) {
            return word::NIL;
        }
        self.take_steps(STEPS_TO_MAKE);
        self.dispatchers += 1;
        let code = self.tree.dispatcher(method, name.clone());
        self.static_closure(code)
    }

    /// A closure that captures nothing.
    pub fn static_closure(&mut self, code: CodeId) -> u64 {
        let class = self.closure_class(Closure {
            code,
            context: Context::NONE,
            home: None,
            given_blocks: Vec::new(),
        });
        self.statics.object(class, &[])
    }

    /// The fields of a new Symbol, after its text.
    pub(super) fn early_dispatchers(&mut self, name: &Name) -> Vec<u64> {
        let layout = self.layout(known::SYMBOL);
        let mut make = |field: &str| {
            let mentions = &self.tree.facts.mentions;
            // The library's own methods have fields only in a program that needs them.
            let is_used =
                |row: &&ByName| row.field == field && (row.count.is_some() || mentions.contains(row.method));
            let row = BY_NAME.iter().find(is_used).filter(|_| self.dispatchers < MOST_MADE_EARLY);
            row.map_or(word::NIL, |row| self.dispatcher(row.method, name))
        };
        layout[1..].iter().map(|member| make(&member.name)).collect()
    }
}
