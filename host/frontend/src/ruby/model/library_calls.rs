//! Which of the user's methods the core library calls.
//!
//! CRuby's library is written in C, and so ignores most of what a program redefines or overrides. Ours must ignore
//! the same, or a subclass of Array with a `size` of its own would make it read past the end.

use inlab_guest_ir::ir::ClassId;

use super::{Caller, Method, Model, known};

/// The methods that the library always lets the user replace.
const OPEN: [&str; 10] = [
    "initialize_dup",
    "initialize_clone",
    "to_s",
    "inspect",
    "each",
    "message",
    "initialize",
    "initialize_copy",
    "default",
    "respond_to?",
];
/// Those that it also sends to an object that it is given, if that has a class of the user's.
const PROTOCOL: [&str; 22] = [
    "==",
    "===",
    "eql?",
    "hash",
    "<=>",
    "<",
    ">",
    "+",
    "coerce",
    "succ",
    "dig",
    "call",
    "exception",
    "to_a",
    "to_proc",
    "to_i",
    "to_f",
    "add",
    "delete",
    "to_int",
    "to_ary",
    "to_hash",
];

impl Model {
    pub(super) fn find_for_library(
        &self,
        ancestors: &[ClassId],
        name: &str,
        caller: Caller,
    ) -> Option<Method> {
        let is_built_in = |&class: &ClassId| !self.classes[class].fields.is_empty();
        let is_open = OPEN.contains(&name)
            || caller == Caller::Core
                && !self.classes[ancestors[0]].core
                && (PROTOCOL.contains(&name) || !ancestors.iter().any(is_built_in));
        let skips_each =
            name == "each" && caller == Caller::CoreItself && self.container(ancestors).is_some();
        if is_open && !skips_each && !name.starts_with("__") {
            return self.find_method(ancestors, name);
        }
        let Some(method) = self.find_core_method(ancestors, name) else {
            // A BasicObject borrows the library's helpers.
            let borrowed =
                || self.find_core_method(&[known::KERNEL], name).filter(|_| name.starts_with("__"));
            return self.find_method(ancestors, name).or_else(borrowed);
        };
        Some(match self.skipped_each(ancestors, name) {
            Some((_, general)) if caller == Caller::Enumerable => general,
            Some((owner, _)) => Method { owner, ..method },
            None => method,
        })
    }

    /// Whether the library wants one of Kernel's methods from a BasicObject, where CRuby would make no call.
    pub(super) fn is_beyond_basic_object(&self, ancestors: &[ClassId], name: &str) -> bool {
        !ancestors.contains(&known::KERNEL)
            && self.classes[known::KERNEL].methods.contains_key(name)
            && !OPEN.iter().chain(&PROTOCOL).any(|&sent| sent == name)
    }

    /// The method for the user's call, which is looked for from `ancestors[first]` on.
    pub(super) fn find_for_user(&self, ancestors: &[ClassId], first: usize, name: &str) -> Option<Method> {
        let method = self.find_method(&ancestors[first..], name)?;
        Some(match self.skipped_each(ancestors, name).filter(|_| method.core) {
            Some((owner, general)) => match self.classes[owner].methods.get(name) {
                Some(own) if !own.shortcut => Method { owner, ..method },
                _ => general,
            },
            None => method,
        })
    }

    /// Array, Hash, Range, Set and Struct visit their elements without calling `each`. If the user has replaced it, then
    /// the methods that CRuby leaves to Enumerable must call it after all. This gives that class and Enumerable's
    /// method.
    fn skipped_each(&self, ancestors: &[ClassId], name: &str) -> Option<(ClassId, Method)> {
        self.find_method(ancestors, "each").filter(|each| !each.core)?;
        let owner = self.container(ancestors)?;
        Some((owner, self.find_core_method(&[self.enumerable()?], name)?))
    }

    /// The ancestor that can visit its elements without `each`.
    fn container(&self, ancestors: &[ClassId]) -> Option<ClassId> {
        Some(self.find_core_method(ancestors, "__each")?.owner).filter(|&owner| !self.is_module(owner))
    }

    /// Whether a core method of this owner may have to call the user's `each`.
    pub fn may_go_through_each(&self, owner: ClassId) -> bool {
        self.tree.facts.methods.contains("each") && Some(owner) == self.enumerable()
    }

    /// Whether the method of this name depends on who has defined `each`.
    pub(super) fn may_call_each(&self, name: &str) -> bool {
        self.enumerable().is_some_and(|module| self.classes[module].methods.contains_key(name))
    }

    fn enumerable(&self) -> Option<ClassId> {
        self.module_in(self.own_constant(known::OBJECT, "Enumerable")?)
    }
}
