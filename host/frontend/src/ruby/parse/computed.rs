//! What a program that computes names could define and call.
//!
//! Code is translated on the strength of [`Facts`](crate::ruby::ast::Facts) about the whole text, such as that nothing
//! defines `to_ary` or calls `freeze`. So any Symbol or String literal counts as a name that such a program uses. A name
//! that it builds from pieces is refused if it would contradict a fact.

use super::Parser;
use super::call::{MAKING_BYTES, REDEFINING};
use crate::ruby::ast::Name;

/// Methods that are given the name of a method to define or remove.
const DEFINING: &str = "define_method define_singleton_method alias_method attr attr_reader attr_writer attr_accessor \
    undef_method remove_method \"forwardable\"";
/// Methods that are given the name of a method to call, or of a constant to read.
const CALLING: &str = "send __send__ public_send method public_method singleton_method instance_method \
    public_instance_method alias_method enum_for to_enum const_get \"forwardable\"";
/// Methods that list the names of methods.
const LISTING: &str =
    "instance_methods public_instance_methods private_instance_methods methods public_methods";
/// Methods whose calls are facts, besides those that change a class or make bytes.
const TELLING: &str = "freeze +@ equal? object_id __id__ allocate cause remove_instance_variable";
/// Methods that the front end takes for the library's, unless the program defines them.
const ASSUMED: &str = "! != nil? respond_to? send __send__ public_send instance_variable_get instance_variable_set each \
    method_missing respond_to_missing? included extended append_features extend_object";
/// The hooks that tell a class about changes to its methods.
const METHOD_HOOKS: &str = "method_added method_removed method_undefined singleton_method_added \
    singleton_method_removed singleton_method_undefined";
/// What CRuby asks `method_missing` for when it wants to convert an object.
const CONVERSIONS: &str = "to_ary to_str to_hash";

fn names(list: &str) -> impl Iterator<Item = Name> {
    list.split(' ').map(Name::from)
}

impl Parser<'_> {
    /// Whether the text that has been read so far could define a method of this name.
    pub(super) fn may_define(&self, name: &str) -> bool {
        self.tree.facts.methods.contains(name) || self.symbols.contains(name)
    }

    pub(super) fn may_have_method_hooks(&self) -> bool {
        !self.core && METHOD_HOOKS.split(' ').any(|hook| self.may_define(hook))
    }

    fn mentions_any(&self, list: &str) -> bool {
        list.split(' ').any(|name| self.tree.facts.mentions.contains(name))
    }

    /// Completes the facts, once all of the user's files have been read.
    pub(super) fn allow_for_computed_names(&mut self) {
        let texts = self.tree.facts.texts.iter().filter_map(|text| str::from_utf8(text).ok());
        let mut spelled: Vec<Name> = self.symbols.iter().cloned().chain(texts.map(Name::from)).collect();
        if self.mentions_any(CALLING) {
            // `method_missing` is told the name of any call.
            if self.may_define("method_missing") {
                spelled.extend(self.tree.facts.mentions.iter().cloned());
            }
            self.allow_for_calls(&spelled);
        }
        let (defines, lists) = (self.mentions_any(DEFINING), self.mentions_any(LISTING));
        let computes_constants = self.mentions_any("const_set remove_const");
        let facts = &mut self.tree.facts;
        facts.watched.extend(names(ASSUMED).chain(names(METHOD_HOOKS)));
        if defines {
            facts.methods.extend(self.symbols.iter().cloned());
            let is_defined = |name: &&Name| lists || facts.texts.contains(name.as_bytes());
            facts.methods.extend(facts.watched.iter().filter(is_defined).cloned());
        }
        if facts.methods.contains("method_missing") {
            facts.methods.extend(names(CONVERSIONS));
        }
        facts.has_method_hooks = names(METHOD_HOOKS).any(|hook| facts.methods.contains(&hook));
        facts.computes_constants = computes_constants;
        facts.computes_superclass |= computes_constants;
    }

    fn allow_for_calls(&mut self, spelled: &[Name]) {
        for name in spelled {
            self.note_call(name, None);
            // A constant may be given with its path.
            name.split("::").for_each(|part| self.mention(part));
            self.tree.facts.defines_late |= REDEFINING.contains(&&**name);
            self.tree.facts.reads_exception |= matches!(&**name, "raise" | "fail");
        }
        let telling =
            REDEFINING.iter().chain(MAKING_BYTES).map(|&name| Name::from(name)).chain(names(TELLING));
        self.tree.facts.unforeseen_calls = telling.filter(|name| !spelled.contains(name)).collect();
    }
}
