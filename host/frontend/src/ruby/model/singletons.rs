//! The singleton classes of ordinary objects.
//!
//! Compiled code relies on an object never changing its class, so the header stays as it is. The object gets a
//! *stand-in* instead: an empty static object whose class is the singleton class. A send that some singleton could
//! answer differently is sent on to the stand-in, if there is one. Other sends cost what they did before.

use inlab_guest_ir::ir::ClassId;
use rustc_hash::FxHashSet;

use super::{Class, ClassKind, Method, Model, Query};
use crate::ruby::ast::Name;

/// All that the singleton classes of one class's instances hold.
#[derive(Default)]
pub struct Singletons {
    exist: bool,
    methods: FxHashSet<Name>,
    modules: Vec<ClassId>,
}

impl Model {
    /// Makes the singleton class of `object`, and gives its stand-in.
    pub fn add_stand_in(&mut self, class: ClassId, object: u64) -> u64 {
        let (kind, superclass, instance) = (ClassKind::Singleton(None), Some(class), Some(object));
        let singleton = self.classes.push(Class { kind, superclass, instance, ..Class::default() });
        self.classes[class].singletons.exist = true;
        // A root, so that the collector keeps the object.
        self.statics.variable(object);
        self.statics.object(singleton, &[])
    }

    /// Gives a clone's singleton class what that of its original has.
    pub fn copy_singleton(&mut self, from: ClassId, to: ClassId) {
        let Class { includes, prepends, methods, history, constants, .. } = &self.classes[from];
        self.take_steps(methods.len() + constants.len());
        let moved = |method: &Method| Method {
            owner: if method.owner == from { to } else { method.owner },
            ..*method
        };
        let methods = methods.iter().map(|(name, method)| (name.clone(), moved(method))).collect();
        let copied = (includes.clone(), prepends.clone(), methods, history.clone(), constants.clone());
        let to = &mut self.classes[to];
        (to.includes, to.prepends, to.methods, to.history, to.constants) = copied;
    }

    /// The class in the header of an object whose methods are looked for from `class`.
    pub fn header_class(&self, class: ClassId) -> ClassId {
        let data = &self.classes[class];
        data.instance.and(data.superclass).unwrap_or(class)
    }

    fn siblings(&mut self, singleton: ClassId) -> Option<&mut Singletons> {
        let class = self.header_class(singleton);
        (class != singleton).then(|| &mut self.classes[class].singletons)
    }

    pub(super) fn note_singleton_method(&mut self, class: ClassId, name: &Name) {
        if let Some(siblings) = self.siblings(class) {
            siblings.methods.insert(name.clone());
        }
    }

    pub(super) fn note_singleton_module(&mut self, class: ClassId, module: ClassId) {
        if let Some(siblings) = self.siblings(class).filter(|siblings| !siblings.modules.contains(&module)) {
            siblings.modules.push(module);
        }
    }

    /// Whether an instance of `class` may answer `query` otherwise than the class does.
    pub(super) fn depends_on_singleton(&self, class: ClassId, query: &Query) -> bool {
        let singletons = &self.classes[class].singletons;
        if !singletons.exist {
            return false;
        }
        let modules: Vec<ClassId> =
            singletons.modules.iter().flat_map(|&module| self.ancestors(module)).collect();
        let defines = |name: &str| {
            singletons.methods.contains(name)
                || modules.iter().any(|&module| self.classes[module].methods.contains_key(name))
        };
        match query {
            Query::Method { name, .. } => defines(name) || defines("each") && self.may_call_each(name),
            Query::Responds { name, .. } => {
                [name, "respond_to_missing?", "method_missing"].into_iter().any(defines)
            }
            Query::Overrides(name) => defines(name),
            Query::IsA(module) => modules.contains(module) || self.classes[*module].instance.is_some(),
            Query::Super { owner, .. } | Query::HasSuper { owner, .. } => {
                !self.ancestors(class).contains(owner)
            }
            _ => false,
        }
    }
}
