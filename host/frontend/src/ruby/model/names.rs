//! What messages and reports call classes and functions.

use std::fmt;

use inlab_guest_ir::ir::{ClassId, FuncId};
use inlab_guest_ir::word;

use super::{ClassKind, Closure, Constant, Context, Model, Recipe, Shape, known};
use crate::ruby::ast::{CodeId, CodeKind};
use crate::ruby::source::Sources;

const ADDRESS: &str = "0x0000000000000000";

/// Such as `(2, key:, &)`, or nothing for a call with no arguments.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let positional =
            self.positional.map_or(Some("*".into()), |count| (count > 0).then(|| count.to_string()));
        let keywords = self.keywords.iter().map(|name| format!("{name}:"));
        let parts: Vec<String> =
            positional.into_iter().chain(keywords).chain(self.block.then(|| "&".into())).collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "({})", parts.join(", ")) }
    }
}

impl Model {
    pub fn class_name(&self, class: ClassId) -> String {
        match (&self.classes[class].name, &self.classes[class].kind) {
            (Some(name), _) => name.clone(),
            (None, ClassKind::Singleton(Some(attached))) => {
                format!("#<Class:{}>", self.class_name(*attached))
            }
            (None, ClassKind::Singleton(None)) if class == known::MAIN => "main".into(),
            (None, ClassKind::Singleton(None)) => format!("#<Class:{}>", self.instance_name(class)),
            (None, ClassKind::Method(target)) => {
                format!("Method ({})", self.method_name(target.method.owner, &target.name))
            }
            (None, ClassKind::Closure(closure)) => format!("Proc ({})", self.closure_name(closure)),
            (None, _) => "#<Class>".into(),
        }
    }

    /// What `to_s` gives for a class or module. The address is always zero.
    pub fn module_text(&self, class: ClassId) -> String {
        match (&self.classes[class].name, &self.classes[class].kind) {
            (Some(name), _) => name.clone(),
            (None, ClassKind::Singleton(Some(attached))) => {
                format!("#<Class:{}>", self.module_text(*attached))
            }
            (None, ClassKind::Singleton(None)) => format!("#<Class:{}>", self.object_text(class)),
            (None, ClassKind::Module) => format!("#<Module:{ADDRESS}>"),
            (None, _) => format!("#<Class:{ADDRESS}>"),
        }
    }

    fn object_text(&self, class: ClassId) -> String {
        format!("#<{}:{ADDRESS}>", self.module_text(self.visible_class(class)))
    }

    /// An instance of `class`, as error messages describe it.
    pub fn instance_name(&self, class: ClassId) -> String {
        match (class, self.attached(class)) {
            (word::NIL_CLASS, _) => "nil".into(),
            (word::TRUE_CLASS, _) => "true".into(),
            (word::FALSE_CLASS, _) => "false".into(),
            (known::MAIN, _) => "main".into(),
            (_, Some(module)) if self.is_module(module) => format!("module {}", self.module_text(module)),
            (_, Some(class)) => format!("class {}", self.module_text(class)),
            _ if self.is_singleton(class) => self.object_text(class),
            _ => format!("an instance of {}", self.module_text(self.visible_class(class))),
        }
    }

    pub fn method_name(&self, owner: ClassId, name: &str) -> String {
        match self.attached(owner) {
            Some(class) => format!("{}.{name}", self.class_name(class)),
            None => format!("{}#{name}", self.class_name(owner)),
        }
    }

    fn closure_name(&self, closure: &Closure) -> String {
        let name = &self.tree.codes[closure.code].name;
        match std::iter::successors(closure.home, |&home| self.home_of(home)).last() {
            Some(outermost) => format!("{name} in {}", self.function_name(outermost)),
            None => name.to_string(),
        }
    }

    pub fn unique_name(&self, id: FuncId, sources: &Sources) -> String {
        let place = |code: CodeId| match sources.locate(self.tree.codes[code].body.at) {
            Some(at) if !at.core || self.tree.codes[code].kind != CodeKind::Method => {
                format!(" at {}:{}:{}", at.file, at.line, at.column)
            }
            _ => String::new(),
        };
        match &self.functions[id] {
            Recipe::Code(code, Context { class, owner, .. }, shape) => {
                let is_method = self.tree.codes[*code].kind == CodeKind::Method;
                let customised = *class != known::OBJECT && (class != owner || !is_method);
                let class =
                    if customised { format!(" for {}", self.class_name(*class)) } else { String::new() };
                format!("{}{shape}{class}{}", self.function_name(id), place(*code))
            }
            Recipe::Block(class, shape) => {
                let Closure { code, home, .. } = **self.closure(*class).expect("a block has a closure");
                let home = home.map(|home| format!(" in {}", self.unique_name(home, sources)));
                format!("{}{shape}{}{}", self.tree.codes[code].name, place(code), home.unwrap_or_default())
            }
            Recipe::Rebound(closure, Context { class, .. }, shape) => {
                let Closure { code, home, .. } = **self.closure(*closure).expect("a block has a closure");
                let home = home.map(|home| format!(" in {}", self.unique_name(home, sources)));
                let (name, class) = (&self.tree.codes[code].name, self.class_name(*class));
                format!("{name}{shape} for {class}{}{}", place(code), home.unwrap_or_default())
            }
            recipe @ Recipe::BlockMethod(_, Context { class, .. }, shape) => {
                let place = self.code_of(recipe).map(place).unwrap_or_default();
                format!("{}{shape} for {}{place}", self.function_name(id), self.class_name(*class))
            }
            Recipe::Redirect { plain: inner, .. } => {
                format!("<singleton or {}>", self.unique_name(*inner, sources))
            }
            Recipe::Shift(inner, _) => format!("<to {}>", self.unique_name(*inner, sources)),
            Recipe::Failure { message, operands, .. } => {
                format!("{} {message} ({operands})", self.function_name(id))
            }
            Recipe::Main(_) | Recipe::Constant(_) | Recipe::MissingConstant(..) => self.function_name(id),
        }
    }

    pub fn function_name(&self, id: FuncId) -> String {
        match &self.functions[id] {
            Recipe::Main(_) => "<start>".into(),
            Recipe::Code(code, context, _) => match &self.tree.codes[*code] {
                code if code.kind == CodeKind::Method => self.method_name(context.owner, &code.name),
                code => code.name.to_string(),
            },
            Recipe::BlockMethod(id, context, _) => {
                self.method_name(context.owner, &self.block_methods[*id].name)
            }
            Recipe::Redirect { plain, .. } => format!("<singleton or {}>", self.function_name(*plain)),
            Recipe::Shift(inner, _) => format!("<to {}>", self.function_name(*inner)),
            Recipe::MissingConstant(_, name) => format!("<missing {name}>"),
            Recipe::Block(class, _) | Recipe::Rebound(class, ..) => {
                self.closure(*class).map(|closure| self.closure_name(closure)).unwrap_or_default()
            }
            Recipe::Constant(value) => match (*value, self.module_in(*value)) {
                (_, Some(module)) => format!("<constant {}>", self.class_name(module)),
                (Constant::Word(answer @ (word::TRUE | word::FALSE)), _) => {
                    format!("<{}>", answer == word::TRUE)
                }
                _ => "<constant>".into(),
            },
            Recipe::Failure { class, .. } => format!("<{}>", class.unwrap_or("unsupported")),
        }
    }
}
