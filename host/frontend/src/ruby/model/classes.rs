//! The table of classes, and the search for a method.

use std::rc::Rc;

use inlab_guest_ir::ir::{ClassId, FuncId};
use inlab_guest_ir::word;
use rustc_hash::FxHashMap;

use super::singletons::Singletons;
use super::{BlockMethodId, Constant, Context, Model, ScopeId, Target, known};
use crate::ruby::ast::{CodeId, Name, Var, Visibility};

/// The methods of Module that Class does not inherit.
const FOR_MODULES_ONLY: [&str; 5] =
    ["module_function", "refine", "append_features", "prepend_features", "extend_object"];

/// Anything that has a [`ClassId`].
#[derive(Default)]
pub struct Class {
    pub kind: ClassKind,
    pub name: Option<String>,
    pub superclass: Option<ClassId>,
    /// Whether the core library made it.
    pub core: bool,
    pub has_subclasses: bool,
    /// In the order in which they were included.
    pub includes: Vec<ClassId>,
    pub prepends: Vec<ClassId>,
    pub methods: FxHashMap<Name, Method>,
    /// The names of the user's methods and constants, in the order of their definitions.
    pub history: Vec<Name>,
    /// The core library's methods that the user has replaced.
    pub originals: FxHashMap<Name, Method>,
    pub constants: FxHashMap<Name, Constant>,
    pub private_constants: Vec<Name>,
    /// The class of the object that stands for this class, and that object.
    pub object: Option<(ClassId, u64)>,
    /// The names and kinds of the fields that the core library declares.
    pub fields: Vec<(Name, Name)>,
    /// The members of a struct, and the value of its `keyword_init`.
    pub members: Option<(Rc<[Name]>, u64)>,
    /// The instance variables that the user's methods in it mention.
    pub instance_variables: Vec<Name>,
    /// The addresses of its class variables, and of the instance variables of its only instance.
    pub variables: FxHashMap<Name, u32>,
    /// For the singleton class of an ordinary object, that object.
    pub instance: Option<u64>,
    /// What the singleton classes of its instances add to it.
    pub singletons: Singletons,
}

#[derive(Default)]
pub enum ClassKind {
    #[default]
    Class,
    Module,
    /// The class of the object that stands for another class, of `main`, or of one ordinary object.
    Singleton(Option<ClassId>),
    Closure(Rc<Closure>),
    /// The class of the Method objects that run one method on one class of receiver.
    Method(Rc<Target>),
    /// Storage that programs never see.
    Internal,
}

/// One block, as written in one customised function.
pub struct Closure {
    pub code: CodeId,
    pub context: Context,
    pub home: Option<FuncId>,
    /// The enclosing pieces of code that were passed a block.
    pub given_blocks: Vec<CodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Method {
    pub body: MethodBody,
    pub owner: ClassId,
    pub visibility: Visibility,
    pub core: bool,
    /// Whether it is only a quicker version of a method that CRuby's class inherits.
    pub shortcut: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MethodBody {
    Code(CodeId, ScopeId),
    /// The block that was given to `define_method`.
    Block(BlockMethodId),
    /// Hides the inherited method.
    Undefined,
    /// Runs the receiver, which is a closure.
    CallBlock,
    /// CRuby has it and inlab does not.
    Unsupported,
}

impl Class {
    /// The last part of its name.
    pub fn base_name(&self) -> Option<&str> {
        self.name.as_ref()?.rsplit("::").next()
    }
}

impl Model {
    pub fn add_class(&mut self, kind: ClassKind, superclass: Option<ClassId>) -> ClassId {
        if let Some(superclass) = superclass {
            self.classes[superclass].has_subclasses = true;
        }
        self.classes.push(Class { kind, superclass, core: self.booting, ..Class::default() })
    }

    /// The object that stands for a class, after its own class.
    pub fn class_object(&mut self, class: ClassId) -> (ClassId, u64) {
        if let Some(object) = self.classes[class].object {
            return object;
        }
        let parent = match (self.classes[class].superclass, &self.classes[class].kind) {
            (Some(superclass), _) => self.class_object(superclass).0,
            (None, ClassKind::Module) => known::MODULE,
            (None, _) => known::CLASS,
        };
        let singleton = self.add_class(ClassKind::Singleton(Some(class)), Some(parent));
        self.classes[singleton].core = self.classes[class].core;
        let object = (singleton, self.statics.object(singleton, &[]));
        *self.classes[class].object.insert(object)
    }

    /// The class or module that the one instance of `class` stands for.
    pub fn attached(&self, class: ClassId) -> Option<ClassId> {
        match self.classes[class].kind {
            ClassKind::Singleton(attached) => attached,
            _ => None,
        }
    }

    pub fn is_singleton(&self, class: ClassId) -> bool {
        matches!(self.classes[class].kind, ClassKind::Singleton(_))
    }

    pub fn is_module(&self, class: ClassId) -> bool {
        matches!(self.classes[class].kind, ClassKind::Module)
    }

    pub fn closure(&self, class: ClassId) -> Option<&Rc<Closure>> {
        match &self.classes[class].kind {
            ClassKind::Closure(closure) => Some(closure),
            _ => None,
        }
    }

    pub fn closure_class(&mut self, closure: Closure) -> ClassId {
        let key = (closure.home, closure.code);
        if let Some(&class) = self.closures.get(&key) {
            return class;
        }
        let class = self.add_class(ClassKind::Closure(closure.into()), Some(known::PROC));
        self.classes[class].core = true;
        self.closures.insert(key, class);
        class
    }

    /// Each variable's cells have a class of their own, so that they alias no others.
    pub fn cell_class(&mut self, var: Var) -> ClassId {
        let cell = || Class { kind: ClassKind::Internal, name: Some("<cell>".into()), ..Class::default() };
        *self.cells.entry(var).or_insert_with(|| self.classes.push(cell()))
    }

    /// `class` and its superclasses.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.classes[class].superclass)
    }

    /// The class of the Integers beyond 63 bits, which programs never see.
    pub fn large_integer(&self) -> ClassId {
        let class = self.own_constant(known::LIBRARY, "Large").and_then(|class| self.module_in(class));
        class.expect("the library has it")
    }

    pub fn is_large_integer(&self, class: ClassId) -> bool {
        self.classes[class].superclass == Some(word::INTEGER) && self.classes[class].core
    }

    /// What the method `class` gives for an instance of `class`.
    pub fn visible_class(&self, class: ClassId) -> ClassId {
        let visible = |&class: &ClassId| {
            matches!(self.classes[class].kind, ClassKind::Class) && !self.is_large_integer(class)
        };
        self.lineage(class).find(visible).unwrap_or(known::OBJECT)
    }

    /// The classes and modules in which a method is looked for, in order.
    pub fn ancestors(&self, class: ClassId) -> Vec<ClassId> {
        let mut reversed = Vec::new();
        let lineage: Vec<ClassId> = self.lineage(class).collect();
        for &class in lineage.iter().rev() {
            self.add_with_includes(class, &mut reversed);
        }
        reversed.reverse();
        reversed
    }

    fn add_with_includes(&self, class: ClassId, reversed: &mut Vec<ClassId>) {
        self.take_steps(1);
        let data = &self.classes[class];
        for &module in data.includes.iter().chain([&class]).chain(&data.prepends) {
            self.go_through(reversed.len());
            if module == class {
                reversed.push(class);
            } else if !reversed.contains(&module) {
                self.add_with_includes(module, reversed);
            }
        }
    }

    /// Whether every object that will ever be a `class` has exactly that class.
    pub fn is_final(&self, class: ClassId) -> bool {
        let (data, facts) = (&self.classes[class], &self.tree.facts);
        matches!(data.kind, ClassKind::Class)
            && !data.has_subclasses
            && !facts.computes_superclass
            && data.base_name().is_some_and(|name| !facts.superclasses.contains(name))
            && facts.superclasses.is_disjoint(&facts.assigned_constants)
    }

    /// Whether `new` can make one.
    pub fn can_allocate(&self, class: ClassId) -> bool {
        let special = [known::SYMBOL, known::PROC, known::MODULE, known::MAIN];
        !self.is_singleton(class)
            && self.lineage(class).all(|class| class >= word::FIRST_FREE_CLASS && !special.contains(&class))
    }

    pub fn find_method(&self, ancestors: &[ClassId], name: &str) -> Option<Method> {
        self.go_through(ancestors.len() * name.len());
        let mut methods = ancestors.iter().filter_map(|&class| self.classes[class].methods.get(name));
        let first = methods.next()?;
        // A shortcut does not hide the user's version of the method that it stands for.
        let hidden = first.shortcut.then(|| methods.find(|method| !method.shortcut)).flatten();
        let method = hidden.filter(|method| !method.core).unwrap_or(first);
        (method.body != MethodBody::Undefined).then_some(*method)
    }

    /// The method of an instance of `class`, as reflection sees it.
    pub fn visible_method(&self, class: ClassId, name: &str) -> Option<Method> {
        let ancestors = self.ancestors(class);
        // Integer and its kin inherit `new`, but it fails as a missing method does.
        let is_missing = |method: &Method| {
            let has_no_instances = self.attached(class).is_some_and(|class| !self.can_allocate(class));
            name == "new" && method.owner == known::CLASS && has_no_instances
                || method.core && FOR_MODULES_ONLY.contains(&name) && ancestors.contains(&known::CLASS)
                || method.shortcut && name.starts_with("__")
        };
        self.find_method(&ancestors, name).filter(|method| !is_missing(method))
    }

    /// What `respond_to?` gives for an instance of `class`, unless the program has hooks for that.
    pub fn responds(&self, class: ClassId, name: &str, include_private: bool) -> bool {
        let method = self.visible_method(class, name);
        method.is_some_and(|method| include_private || method.visibility == Visibility::Public)
    }

    /// Whether an instance of `class` has a method of this name that is the user's.
    pub fn overrides(&self, class: ClassId, name: &str) -> bool {
        self.find_method(&self.ancestors(class), name).is_some_and(|method| !method.core)
    }

    /// The method that would be found if the user had defined none.
    pub fn find_core_method(&self, ancestors: &[ClassId], name: &str) -> Option<Method> {
        let own = |class: &Class| class.originals.get(name).or(class.methods.get(name)).copied();
        let mut methods = ancestors.iter().filter_map(|&class| own(&self.classes[class]));
        methods.find(|method| method.core).filter(|method| method.body != MethodBody::Unsupported)
    }
}
