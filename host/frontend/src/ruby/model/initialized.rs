//! Finds the instance variables that every object of a class gets first, always in the same order.

use inlab_guest_ir::ir::ClassId;

use super::{MethodBody, Model};
use crate::ruby::ast::{CodeId, Name, Step};

/// How many calls deep the search goes before it gives up.
const MAX_DEPTH: usize = 50;

/// A walk through `initialize` and the methods that it calls on `self`.
struct Search<'a> {
    model: &'a Model,
    ancestors: &'a [ClassId],
    visited: Vec<CodeId>,
    variables: Vec<Name>,
}

impl Model {
    /// The variables that `initialize` is sure to set before anything else can set one or look at the object.
    pub(super) fn initialized_variables(&self, ancestors: &[ClassId]) -> Vec<Name> {
        let mut search = Search { model: self, ancestors, visited: Vec::new(), variables: Vec::new() };
        let is_to_come =
            |code: &CodeId| &*self.tree.codes[*code].name == "initialize" && !self.installed.contains(code);
        let names = ancestors.iter().filter_map(|&class| self.classes[class].base_name());
        let mut written = names.filter_map(|name| self.tree.facts.methods_by_class.get(name)).flatten();
        if !self.tree.facts.allocates && !written.any(is_to_come) {
            search.follow(0, "initialize", true, 0);
        }
        search.variables
    }
}

impl Search<'_> {
    /// Follows a call that looks for its method from `ancestors[first]` on. Gives `None` where the search must end.
    fn follow(&mut self, first: usize, name: &str, mut is_sure: bool, depth: usize) -> Option<()> {
        let Some(method) = self.model.find_method(&self.ancestors[first..], name) else {
            return (!self.model.tree.facts.methods.contains("method_missing")).then_some(());
        };
        let code = match method.body {
            MethodBody::Code(code, _) => code,
            MethodBody::Block(_) => return None,
            _ => return Some(()),
        };
        if method.core {
            // These look at `self`, hand it on, or run the user's `each`.
            let is_quiet =
                !matches!(name, "inspect" | "tap" | "then" | "itself" | "dup" | "clone" | "method")
                    && !name.contains("instance_")
                    && !name.contains("send");
            return (is_quiet && !self.model.may_go_through_each(method.owner)).then_some(());
        }
        if self.visited.contains(&code) {
            return Some(());
        }
        self.visited.push(code);
        let next = self.ancestors.iter().position(|&class| class == method.owner)? + 1;
        let code = &self.model.tree.codes[code];
        for (step, is_reached) in &code.steps {
            let is_taken = is_sure && *is_reached;
            match step {
                _ if depth == MAX_DEPTH => return None,
                Step::Assign(name) if self.variables.contains(name) || !name.starts_with('@') => {}
                Step::Assign(name) if is_taken => self.variables.push(name.clone()),
                Step::Assign(_) | Step::Escape => return None,
                Step::Call(name) => self.follow(0, name, is_taken, depth + 1)?,
                Step::Super => self.follow(next, &code.name, is_taken, depth + 1)?,
                Step::Return => is_sure = false,
            }
        }
        Some(())
    }
}
