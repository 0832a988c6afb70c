//! Lexical scopes, constants and class variables.

use cranelift_entity::entity_impl;
use inlab_guest_ir::ir::ClassId;
use inlab_guest_ir::word;

use super::{Model, known};
use crate::ruby::Halt;
use crate::ruby::ast::{Expr, Kind, Name, Opening};

/// A [`Scope`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);
entity_impl!(ScopeId, "scope");

impl ScopeId {
    pub const TOP: ScopeId = ScopeId(0);
}

/// The classes and modules within which code is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope {
    /// Where its constants go.
    pub module: ClassId,
    /// Where its methods go. `None` means the singleton class of `self`.
    pub definee: Option<ClassId>,
    /// Whether it is that of a block which runs with another `self`.
    pub is_rebound: bool,
    pub parent: Option<ScopeId>,
}

/// A value that translated code can hold. The object is kept alive by the static area, and never moves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Constant {
    Word(u64),
    /// The bits of a Float.
    Float(u64),
    Object(ClassId, u64),
    /// CRuby has it and inlab does not.
    Unsupported,
}

impl Model {
    pub fn inner_scope(&mut self, outer: ScopeId, class: ClassId, opening: Opening) -> ScopeId {
        self.scopes.intern(match opening {
            Opening::File => self.scopes[ScopeId::TOP],
            Opening::Class => {
                Scope { module: class, definee: Some(class), is_rebound: false, parent: Some(outer) }
            }
        })
    }

    /// The modules around a scope, innermost first, without the top level.
    pub fn nesting(&self, scope: ScopeId) -> impl Iterator<Item = ClassId> {
        let scopes =
            std::iter::successors(Some(self.scopes[scope]), |scope| Some(self.scopes[scope.parent?]));
        scopes.filter(|scope| scope.parent.is_some()).map(|scope| scope.module)
    }

    /// The innermost module around a scope that is not a singleton class.
    fn enclosing_module(&self, scope: ScopeId) -> ClassId {
        self.nesting(scope).find(|&module| !self.is_singleton(module)).unwrap_or(known::OBJECT)
    }

    pub fn own_constant(&self, module: ClassId, name: &str) -> Option<Constant> {
        self.classes[module].constants.get(name).copied().filter(|&value| value != Constant::Unsupported)
    }

    fn first_constant(&self, mut modules: impl Iterator<Item = ClassId>, name: &str) -> Option<Constant> {
        modules.find_map(|module| self.classes[module].constants.get(name)).copied()
    }

    /// Looks up a bare name.
    pub fn lexical_constant(&self, scope: ScopeId, name: &str) -> Option<Constant> {
        let enclosing = self.enclosing_module(scope);
        let singleton =
            Some(self.scopes[scope].module).filter(|&class| self.classes[class].instance.is_some());
        let starts = [singleton, Some(enclosing), self.is_module(enclosing).then_some(known::OBJECT)];
        let inherited = starts.into_iter().flatten().flat_map(|module| self.ancestors(module));
        self.first_constant(self.nesting(scope).chain(inherited), name)
    }

    /// Looks up `module::name`, which does not reach the top level by inheritance.
    pub fn qualified_constant(&self, module: ClassId, name: &str) -> Option<Constant> {
        let searched = |&ancestor: &ClassId| ancestor != known::OBJECT || module == known::OBJECT;
        let found = self.first_constant(self.ancestors(module).into_iter().filter(searched), name);
        found.filter(|_| !self.is_private_constant(module, name))
    }

    /// Looks up `module.const_get(name)`, which does.
    pub fn inherited_constant(&self, module: ClassId, name: &str) -> Option<Constant> {
        let starts = [Some(module), self.is_module(module).then_some(known::OBJECT)];
        let found =
            self.first_constant(starts.into_iter().flatten().flat_map(|start| self.ancestors(start)), name);
        found.filter(|_| !self.is_private_constant(module, name))
    }

    pub fn is_private_constant(&self, module: ClassId, name: &str) -> bool {
        let mut classes = self.ancestors(module).into_iter().map(|class| &self.classes[class]);
        let owner = classes.find(|class| class.constants.contains_key(name));
        owner.is_some_and(|owner| owner.private_constants.iter().any(|private| &**private == name))
    }

    /// Looks up a bare name in a core file.
    pub fn core_constant(&mut self, scope: ScopeId, name: &str) -> Option<Constant> {
        if name == "Core" {
            Some(self.class_constant(known::LIBRARY))
        } else {
            // BasicObject does not inherit the top level's constants.
            self.lexical_constant(scope, name).or_else(|| self.own_constant(known::OBJECT, name))
        }
    }

    /// Whether a lookup that has found a constant of this name will always find the same one. Constants
    /// cannot be reassigned, so that holds if the program has no other of that name.
    pub fn is_settled(&self, name: &str) -> bool {
        let definitions = self.tree.facts.constants.get(name).copied().unwrap_or(0);
        !self.tree.facts.computes_constants
            && (definitions == 0 || definitions == 1 && !self.predefined.contains(name))
    }

    pub fn class_constant(&mut self, class: ClassId) -> Constant {
        let (singleton, object) = self.class_object(class);
        Constant::Object(singleton, object)
    }

    /// The class or module that a constant holds.
    pub fn module_in(&self, value: Constant) -> Option<ClassId> {
        match value {
            Constant::Object(class, _) => self.attached(class),
            _ => None,
        }
    }

    pub fn literal(&mut self, expr: &Expr) -> Option<Constant> {
        Some(match &expr.kind {
            Kind::Word(word) => Constant::Word(*word),
            Kind::Large(is_negative, digits) => self.static_large_integer(*is_negative, digits),
            Kind::Float(value) => Constant::Float(value.to_bits()),
            Kind::Text(bytes) => Constant::Object(known::STRING, self.text(bytes)),
            Kind::Symbol(name) => Constant::Object(known::SYMBOL, self.symbol(name)),
            _ => return None,
        })
    }

    /// The word of a literal, unless it needs an object on the heap.
    pub fn literal_word(&mut self, expr: &Expr) -> Option<u64> {
        match self.literal(expr)? {
            Constant::Word(word) | Constant::Object(_, word) => Some(word),
            Constant::Float(bits) => word::from_float(f64::from_bits(bits)),
            Constant::Unsupported => None,
        }
    }

    pub fn set_constant(&mut self, module: ClassId, name: Name, value: Constant) -> Result<(), Halt> {
        if self.own_constant(module, &name).is_some() {
            return Err(Halt::Unsupported(format!("reassigning the constant {name} is not supported")));
        }
        if let Some(class) = self.module_in(value).filter(|&class| self.classes[class].name.is_none()) {
            let nested = module != known::OBJECT;
            let path =
                if nested { format!("{}::{name}", self.module_text(module)) } else { name.to_string() };
            self.classes[class].name = Some(path);
        }
        if self.booting {
            self.predefined.insert(name.clone());
        } else {
            self.classes[module].history.push(name.clone());
        }
        self.redefined |= self.asked.contains(&name);
        self.classes[module].constants.insert(name, value);
        Ok(())
    }

    pub fn remove_constant(&mut self, module: ClassId, name: &Name) -> Result<(), Halt> {
        if module == known::OBJECT && self.predefined.contains(name)
            || self.classes[module].core && module != known::OBJECT
        {
            return Err(Halt::Unsupported(format!("removing the built-in constant {name} is not supported")));
        }
        self.classes[module].constants.remove(name);
        self.set_privacy(module, name, false);
        Ok(())
    }

    pub fn set_privacy(&mut self, module: ClassId, name: &Name, is_private: bool) {
        let private = &mut self.classes[module].private_constants;
        private.retain(|other| other != name);
        private.extend(is_private.then(|| name.clone()));
        self.redefined |= self.asked.contains(name);
    }

    /// The address of `@@name`. It belongs to the first class whose code mentions it, and to its subclasses.
    pub fn class_variable(&mut self, scope: ScopeId, name: &Name) -> u32 {
        self.class_variable_of(self.enclosing_module(scope), name)
    }

    pub fn class_variable_of(&mut self, module: ClassId, name: &Name) -> u32 {
        let owns = |&class: &ClassId| self.classes[class].variables.contains_key(name);
        let owner = self.ancestors(module).into_iter().find(owns).unwrap_or(module);
        self.static_variable(owner, name, word::UNDEFINED)
    }

    pub fn static_variable(&mut self, owner: ClassId, name: &Name, initial: u64) -> u32 {
        *self.classes[owner].variables.entry(name.clone()).or_insert_with(|| self.statics.variable(initial))
    }
}
