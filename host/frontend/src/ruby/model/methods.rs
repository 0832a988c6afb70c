//! Puts methods in classes, and takes them out.

use cranelift_entity::entity_impl;
use inlab_guest_ir::ir::ClassId;

use super::{Constant, Method, MethodBody, Model, ScopeId, error, known};
use crate::ruby::Halt;
use crate::ruby::ast::{CodeId, Name, Visibility};

/// Making a method and entering it in a class takes as long as so many steps of a search.
const STEPS_TO_INSTALL: usize = 20;
/// The instance methods that are private wherever they are written.
const ALWAYS_PRIVATE: [&str; 5] =
    ["initialize", "initialize_copy", "initialize_dup", "initialize_clone", "respond_to_missing?"];

/// A [`BlockMethod`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockMethodId(u32);
entity_impl!(BlockMethodId, "block_method");

/// What `define_method` makes of a block.
pub struct BlockMethod {
    pub name: Name,
    /// The class of the closure.
    pub closure: ClassId,
    /// What the closure holds. That never changes, so the method's code has it as constants.
    pub fields: Vec<Constant>,
}

impl Method {
    /// A public method.
    pub fn of_user(body: MethodBody, owner: ClassId) -> Self {
        Method { body, owner, visibility: Visibility::Public, core: false, shortcut: false }
    }
}

impl Model {
    pub fn define_accessor(&mut self, class: ClassId, variable: Name, writes: bool) -> Result<(), Halt> {
        let code = self.accessor(variable, writes);
        self.define(class, self.tree.codes[code].name.clone(), code, ScopeId::TOP, Visibility::Public)
    }

    pub fn define(
        &mut self,
        class: ClassId,
        name: Name,
        code: CodeId,
        scope: ScopeId,
        visibility: Visibility,
    ) -> Result<(), Halt> {
        let method = Method { visibility, ..Method::of_user(MethodBody::Code(code, scope), class) };
        self.add_method(class, name, method)
    }

    /// Enters a new method, which need not be the first with its body.
    pub fn add_method(&mut self, class: ClassId, name: Name, mut method: Method) -> Result<(), Halt> {
        (method.core, method.shortcut) = (self.booting, self.booting);
        if ALWAYS_PRIVATE.contains(&&*name) && !self.is_singleton(class) {
            method.visibility = Visibility::Private;
        }
        if !self.booting {
            self.admit_name(&name)?;
            if let Some(code) = self.code_of_method(method) {
                self.installed.insert(code);
                let mentioned = &mut self.classes[class].instance_variables;
                for name in &self.tree.codes[code].instance_variables {
                    if !mentioned.contains(name) {
                        mentioned.push(name.clone());
                    }
                }
            }
            self.announce(class, "added", &name);
        }
        self.install(class, name, method);
        Ok(())
    }

    /// Code has been translated on the strength of the program's text, so a computed name must not contradict it.
    fn admit_name(&mut self, name: &Name) -> Result<(), Halt> {
        let facts = &self.tree.facts;
        if facts.watched.contains(name) && !facts.methods.contains(name) {
            let problem = format!("defining `{name}` in a program that never spells out that name");
            return Err(Halt::Unsupported(format!("{problem} is not supported")));
        }
        Ok(())
    }

    /// Notes that `method_added` or one of its kin is due, if the program defines that.
    fn announce(&mut self, class: ClassId, event: &str, name: &Name) {
        if self.booting || !self.tree.facts.has_method_hooks {
            return;
        }
        let (receiver, prefix) = match self.attached_object(class) {
            Some(object) => (object, "singleton_"),
            None => (self.class_object(class).1, ""),
        };
        let hook: Name = format!("{prefix}method_{event}").into();
        if self.tree.facts.methods.contains(&hook) {
            let call = [receiver, self.symbol(&hook), self.symbol(name)];
            self.due_hooks.push_back(call);
        }
    }

    /// The one instance of a singleton class.
    pub fn attached_object(&mut self, class: ClassId) -> Option<u64> {
        match self.attached(class) {
            Some(module) => Some(self.class_object(module).1),
            None if class == known::MAIN => Some(self.main_object),
            None => self.classes[class].instance,
        }
    }

    pub fn code_of_method(&self, method: Method) -> Option<CodeId> {
        match method.body {
            MethodBody::Code(code, _) => Some(code),
            MethodBody::Block(id) => Some(self.closure(self.block_methods[id].closure)?.code),
            _ => None,
        }
    }

    pub(super) fn install(&mut self, class: ClassId, name: Name, mut method: Method) {
        if method.visibility == Visibility::ModuleFunction {
            let owner = self.class_object(class).0;
            self.install(owner, name.clone(), Method { owner, visibility: Visibility::Public, ..method });
            self.announce(owner, "added", &name);
            method.visibility = Visibility::Private;
        }
        self.take_steps(STEPS_TO_INSTALL);
        self.redefined |= self.asked.contains(&name);
        self.note_singleton_method(class, &name);
        // A subclass that only changed the method's visibility follows the new definition.
        let old = self.classes[class].methods.get(&name).map(|old| old.body);
        if !self.booting && method.owner == class && old.is_some() {
            self.take_steps(self.classes.len());
            let copies = self.classes.iter_mut().filter(|(other, _)| *other != class);
            for copy in copies.filter_map(|(_, other)| other.methods.get_mut(&name)) {
                if copy.owner == class && !copy.core {
                    copy.body = method.body;
                }
            }
        }
        let data = &mut self.classes[class];
        data.history.extend((!self.booting && old.is_none()).then(|| name.clone()));
        if let Some(old) = data.methods.insert(name.clone(), method).filter(|old| old.core && !self.booting) {
            data.originals.insert(name, old);
        }
    }

    /// The method that `class` has or inherits, whatever is prepended to it. A module borrows those of Object.
    pub(super) fn existing_method(&self, class: ClassId, name: &str) -> Result<Method, Halt> {
        let from = |class: ClassId| {
            let ancestors = self.ancestors(class);
            let own = ancestors.iter().position(|&found| found == class).unwrap_or(0);
            self.find_method(&ancestors[own..], name)
        };
        let found = from(class).or_else(|| self.is_module(class).then(|| from(known::OBJECT))?);
        found.ok_or_else(|| self.undefined_method(class, name))
    }

    fn undefined_method(&self, class: ClassId, name: &str) -> Halt {
        let kind = if self.is_module(class) { "module" } else { "class" };
        error("NameError", format!("undefined method '{name}' for {kind} '{}'", self.module_text(class)))
    }

    pub fn alias(&mut self, class: ClassId, new: Name, old: &str) -> Result<(), Halt> {
        self.add_method(class, new, self.existing_method(class, old)?)
    }

    pub fn set_visibility(
        &mut self,
        class: ClassId,
        name: &Name,
        visibility: Visibility,
    ) -> Result<(), Halt> {
        let (core, shortcut) = (self.booting, self.booting);
        self.install(
            class,
            name.clone(),
            Method { visibility, core, shortcut, ..self.existing_method(class, name)? },
        );
        Ok(())
    }

    pub fn undefine_method(&mut self, class: ClassId, name: Name) -> Result<(), Halt> {
        self.find_method(&self.ancestors(class), &name).ok_or_else(|| self.undefined_method(class, &name))?;
        self.admit_name(&name)?;
        self.announce(class, "undefined", &name);
        self.install(class, name, Method::of_user(MethodBody::Undefined, class));
        Ok(())
    }

    pub fn remove_method(&mut self, class: ClassId, name: Name) -> Result<(), Halt> {
        let own = self.classes[class].methods.get(&name).copied();
        let Some(old) = own.filter(|old| !old.shortcut && old.body != MethodBody::Undefined) else {
            return Err(error(
                "NameError",
                format!("method '{name}' not defined in {}", self.module_text(class)),
            ));
        };
        if old.core {
            self.admit_name(&name)?;
            self.classes[class].originals.insert(name.clone(), old);
        }
        self.classes[class].methods.remove(&name);
        self.redefined |= self.asked.contains(&name);
        self.announce(class, "removed", &name);
        Ok(())
    }
}
