//! Changes to classes: those that declarations make, and those that Ruby code asks the host for.

use std::sync::Arc;

use inlab_guest_ir::ir::ClassId;
use inlab_guest_ir::word;

use super::layout::member_variable;
use super::{ClassKind, Constant, Method, MethodBody, Model, ScopeId, known};
use crate::ruby::Halt;
use crate::ruby::ast::{Declaration, DeclarationId, Name, Opening, Visibility};

/// The most ancestors that a class may have.
const MAX_ANCESTORS: usize = 1000;

/// An exception of this class. Ruby code raises it if the program could rescue it.
pub fn error(class: &str, message: impl std::fmt::Display) -> Halt {
    Halt::Uncaught(format!("{message} ({class})"))
}

impl Model {
    /// Carries out a declaration and gives its value. `receiver` is the singleton class of `self`, if it needs that.
    pub fn declare(&mut self, id: DeclarationId, scope: ScopeId, receiver: ClassId) -> Result<u64, Halt> {
        let definee = self.scopes[scope].definee.unwrap_or(receiver);
        let target = |on_self| if on_self { receiver } else { definee };
        match &*Arc::clone(&self.tree.declarations[id]) {
            &Declaration::Method { ref name, code, visibility, from_outside, on_self } => {
                let starts_afresh = from_outside && self.scopes[scope].is_rebound;
                let visibility = if starts_afresh { Visibility::Public } else { visibility };
                self.define(target(on_self), name.clone(), code, scope, visibility)?;
                return Ok(if self.booting { word::NIL } else { self.symbol(name) });
            }
            &Declaration::Visibility { ref names, visibility, on_self } => {
                let class = target(on_self);
                names.iter().try_for_each(|name| self.set_visibility(class, name, visibility))?;
            }
            Declaration::Alias { new, old } => self.alias(definee, new.clone(), old)?,
            Declaration::Include { module, on_self } => {
                let module = if module.is_empty() { definee } else { self.module_at(scope, module)? };
                self.expect_no_hook(module, if *on_self { "extended" } else { "included" })?;
                self.include(target(*on_self), module, false)?;
            }
            Declaration::Constant { name, literal } if self.booting => {
                self.postponed.push((scope, name.clone(), literal.clone()));
            }
            Declaration::Constant { name, literal } => {
                let value = self.literal(literal).expect("only literals are declared");
                self.set_constant(self.scopes[scope].module, name.clone(), value)?;
                return Ok(self.literal_word(literal).unwrap_or(word::NIL));
            }
            Declaration::PrivateConstants(names) => {
                if let Some(name) = names.iter().find(|name| self.own_constant(definee, name).is_none()) {
                    return Err(error("NameError", format!("constant {name} not defined")));
                }
                names.iter().for_each(|name| self.set_privacy(definee, name, true));
            }
            Declaration::Class { path, superclass, is_module, body } => {
                let (name, owner) = path.split_last().expect("a class has a name");
                let owner =
                    if owner.is_empty() { self.scopes[scope].module } else { self.module_at(scope, owner)? };
                let superclass = superclass.as_ref().map(|path| self.module_at(scope, path)).transpose()?;
                if let Some(superclass) = superclass.filter(|_| self.own_constant(owner, name).is_none()) {
                    self.expect_no_hook(superclass, "inherited")?;
                }
                let class = self.open_class(owner, name, superclass, *is_module)?;
                return self.declare_within(class, body, scope);
            }
            Declaration::SingletonClass(body) => {
                return self.declare_within(receiver, body, scope);
            }
            Declaration::Several(list) => {
                list.iter().try_for_each(|&id| self.declare(id, scope, receiver).map(drop))?;
            }
            other => self.declare_in_core(definee, other)?,
        }
        Ok(word::NIL)
    }

    /// The parser leaves a call in place of a declaration if it has met the hook by then.
    fn expect_no_hook(&mut self, module: ClassId, hook: &str) -> Result<(), Halt> {
        let singleton = self.class_object(module).0;
        if self.tree.facts.methods.contains(hook) && self.overrides(singleton, hook) {
            return Err(Halt::Unsupported(format!(
                "`{hook}` written after the code that calls it is not supported"
            )));
        }
        Ok(())
    }

    fn declare_within(
        &mut self,
        class: ClassId,
        body: &[DeclarationId],
        outer: ScopeId,
    ) -> Result<u64, Halt> {
        let (scope, receiver) = (self.inner_scope(outer, class, Opening::Class), self.class_object(class).0);
        body.iter().try_fold(word::NIL, |_, &id| self.declare(id, scope, receiver))
    }

    fn module_at(&mut self, scope: ScopeId, path: &[Name]) -> Result<ClassId, Halt> {
        let mut module = None;
        for name in path {
            let found = match module {
                None if name.is_empty() => Some(self.class_constant(known::OBJECT)),
                None if self.booting => self.core_constant(scope, name),
                None => self.lexical_constant(scope, name),
                Some(module) => self.qualified_constant(module, name),
            };
            let other = || error("TypeError", format!("{name} is not a class or module"));
            module = Some(match found {
                None => return Err(error("NameError", format!("uninitialized constant {name}"))),
                Some(Constant::Unsupported) => {
                    return Err(Halt::Unsupported(format!("{name} is not supported")));
                }
                Some(value) => self.module_in(value).ok_or_else(other)?,
            });
        }
        Ok(module.unwrap_or(known::OBJECT))
    }

    /// Finds or makes the class or module that a `class` or `module` statement names.
    pub fn open_class(
        &mut self,
        owner: ClassId,
        name: &Name,
        superclass: Option<ClassId>,
        is_module: bool,
    ) -> Result<ClassId, Halt> {
        if self.booting && &**name == "Core" {
            return Ok(known::LIBRARY);
        }
        if superclass.is_some_and(|class| !matches!(self.classes[class].kind, ClassKind::Class)) {
            return Err(error("TypeError", "superclass must be an instance of Class"));
        }
        let Some(value) = self.own_constant(owner, name) else {
            let class = match is_module {
                true => self.add_class(ClassKind::Module, None),
                false => self.add_subclass(superclass.unwrap_or(known::OBJECT))?,
            };
            let value = self.class_constant(class);
            let is_in_cruby = self.classes[owner].constants.contains_key(name);
            self.set_constant(owner, name.clone(), value)?;
            if is_in_cruby && superclass.is_none() {
                self.add_cruby_names(class);
            }
            return Ok(class);
        };
        match self.module_in(value).filter(|&class| self.is_module(class) == is_module) {
            None => Err(error(
                "TypeError",
                format!("{name} is not a {}", if is_module { "module" } else { "class" }),
            )),
            Some(class) if superclass.is_some() && superclass != self.classes[class].superclass => {
                Err(error("TypeError", format!("superclass mismatch for class {name}")))
            }
            Some(class) => Ok(class),
        }
    }

    pub fn add_subclass(&mut self, superclass: ClassId) -> Result<ClassId, Halt> {
        if superclass == known::CLASS {
            return Err(error("TypeError", "can't make subclass of Class"));
        }
        self.check_ancestors(superclass)?;
        Ok(self.add_class(ClassKind::Class, Some(superclass)))
    }

    fn check_ancestors(&self, class: ClassId) -> Result<(), Halt> {
        if self.ancestors(class).len() >= MAX_ANCESTORS {
            return Err(Halt::Limit(format!("a class may have at most {MAX_ANCESTORS} ancestors")));
        }
        Ok(())
    }

    /// What `Struct.new` makes, or with no `keyword_init` what `Data.define` does.
    pub fn add_struct(
        &mut self,
        superclass: ClassId,
        members: Vec<Name>,
        keyword_init: Option<u64>,
    ) -> Result<ClassId, Halt> {
        let class = self.add_subclass(superclass)?;
        let kinds: &[bool] = if keyword_init.is_some() { &[false, true] } else { &[false] };
        for member in &members {
            for &writes in kinds {
                let code = self.accessor(member_variable(member), writes);
                let name = self.tree.codes[code].name.clone();
                self.classes[class]
                    .methods
                    .insert(name.clone(), Method::of_user(MethodBody::Code(code, ScopeId::TOP), class));
                self.classes[class].history.push(name);
            }
        }
        self.classes[class].members = Some((members.into(), keyword_init.unwrap_or(word::NIL)));
        let singleton = self.class_object(class).0;
        let helpers = [("new", "__new"), ("[]", "__new"), ("members", "__member_list")];
        for (name, helper) in
            helpers.into_iter().chain(keyword_init.map(|_| ("keyword_init?", "__keyword_init?")))
        {
            let method = match helper {
                "__new" if keyword_init.is_some() => self.existing_method(known::CLASS, "new")?,
                _ => self.existing_method(singleton, helper)?,
            };
            self.classes[singleton].methods.insert(name.into(), method);
        }
        Ok(class)
    }

    /// Puts `module` among the ancestors of `class`: after it, or else `before` it.
    pub fn include(&mut self, class: ClassId, module: ClassId, before: bool) -> Result<(), Halt> {
        if !self.is_module(module) {
            return Err(error("TypeError", "wrong argument type Class (expected module)"));
        }
        if self.ancestors(module).contains(&class) {
            let verb = if before { "prepend" } else { "include" };
            return Err(error("ArgumentError", format!("cyclic {verb} detected")));
        }
        let ancestors = self.ancestors(class);
        if before && ancestors.iter().skip_while(|&&other| other != class).any(|&other| other == module) {
            return Err(Halt::Unsupported(
                "prepending a module that is already an ancestor is not supported".into(),
            ));
        }
        if !ancestors.contains(&module) {
            let data = &mut self.classes[class];
            if before { &mut data.prepends } else { &mut data.includes }.push(module);
            self.note_singleton_module(class, module);
            self.redefined = true;
        }
        self.check_ancestors(class)
    }
}
