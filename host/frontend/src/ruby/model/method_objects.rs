//! Method objects. Like closures, they have a hidden class for each thing that they can run, so a call site's profile
//! of its receivers tells it the target.

use std::rc::Rc;

use inlab_guest_ir::ir::ClassId;

use super::{ClassKind, Method, MethodBody, Model};
use crate::ruby::ast::{Code, CodeKind, Name};

/// What a Method object runs.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Target {
    pub method: Method,
    /// The name that it was asked for by.
    pub name: Name,
    /// Where the search for it started.
    pub origin: ClassId,
    /// The class in the receiver's header.
    pub class: ClassId,
}

impl Model {
    /// A static instance of the class `Method` that runs `target`. It lacks only a receiver.
    pub fn prototype(&mut self, method_class: ClassId, target: Target) -> u64 {
        if let Some(&prototype) = self.prototypes.get(&target) {
            return prototype;
        }
        let class = self.add_class(ClassKind::Method(target.clone().into()), Some(method_class));
        self.classes[class].core = true;
        let prototype = self.static_object(class, &[]);
        self.prototypes.insert(target, prototype);
        prototype
    }

    pub fn target(&self, class: ClassId) -> Option<&Rc<Target>> {
        match &self.classes[class].kind {
            ClassKind::Method(target) => Some(target),
            _ => None,
        }
    }

    /// The name that a method was defined with.
    pub fn original_name(&self, target: &Target) -> Name {
        match target.method.body {
            MethodBody::Code(code, _) if !target.method.core => self.tree.codes[code].name.clone(),
            MethodBody::Block(id) => self.block_methods[id].name.clone(),
            _ => target.name.clone(),
        }
    }

    /// The code that a Proc or a Method of this class runs, and whether that insists on its number of arguments.
    pub fn callable(&self, class: ClassId) -> Option<(&Code, bool)> {
        let Some(closure) = self.closure(class) else {
            return Some((&self.tree.codes[self.code_of_method(self.target(class)?.method)?], true));
        };
        let code = &self.tree.codes[closure.code];
        if code.params.forwards && self.target(closure.context.class).is_some() {
            return self.callable(closure.context.class);
        }
        Some((code, code.kind == CodeKind::Lambda))
    }

    /// What `arity` gives for a Proc or a Method of this class.
    pub fn arity(&self, class: ClassId) -> i64 {
        let Some((code, is_strict)) = self.callable(class) else { return -1 };
        let (least, most) = code.params.bounds();
        let needs_keyword = code.params.keywords.iter().any(|(.., default)| default.is_none());
        let has_optional = most != Some(least) || code.params.takes_keywords() && !needs_keyword;
        let needed = least as i64 + i64::from(needs_keyword);
        match most.is_none() || is_strict && has_optional {
            // A method in C does not say how many arguments it needs.
            true if code.core && code.kind == CodeKind::Method && !code.params.takes_keywords() => -1,
            true => !needed,
            false => needed,
        }
    }
}
