//! From a class and a selector to a function.

use inlab_guest_ir::ir::{ClassId, FuncId, Selector};
use inlab_guest_ir::word;

use super::{
    Caller, Constant, Context, Method, MethodBody, Model, Query, Recipe, Scope, ScopeId, Shape, known,
};
use crate::ruby::ast::{CodeId, Name, Visibility};

/// Finding the function for a method takes as long as so many steps of the search for that method.
const STEPS_TO_RESOLVE: usize = 10;
/// The methods with which a class claims to have others.
const CLAIMS: [&str; 2] = ["respond_to_missing?", "method_missing"];

impl Model {
    pub fn resolve(&mut self, class: ClassId, selector: Selector) -> FuncId {
        let query = self.selectors[selector].clone();
        let depends_on_singleton = self.depends_on_singleton(class, &query);
        let plain = self.resolve_query(class, query);
        if !depends_on_singleton {
            return plain;
        }
        self.functions.intern(Recipe::Redirect {
            selector,
            plain,
            operands: self.functions[plain].operands(),
        })
    }

    /// `class` is where the search for a method starts, and so may be the singleton class of an ordinary object.
    fn resolve_query(&mut self, class: ClassId, query: Query) -> FuncId {
        self.take_steps(STEPS_TO_RESOLVE);
        if let Some(name) = query.name() {
            self.asked.insert(name.clone());
        }
        match query {
            Query::Method { name, shape, caller } => self.resolve_method(class, &name, shape, caller),
            Query::Super { name, shape, owner, core } => match self.find_super(class, owner, &name, core) {
                Some(method) => self.customise(method, &name, class, shape),
                None => self.missing(class, "super", &name, shape),
            },
            Query::HasSuper { name, owner } => {
                self.truth(self.find_super(class, owner, &name, false).is_some())
            }
            Query::Constant { scope, name, optional } => self.resolve_constant(class, scope, name, optional),
            Query::HasConstant { scope, name } => {
                self.truth(self.find_constant(class, scope, &name).is_some())
            }
            Query::ConstGet(name) => {
                let found = self.attached(class).and_then(|module| self.inherited_constant(module, &name));
                self.constant_function(found.unwrap_or(Constant::Word(word::UNDEFINED)), &name)
            }
            Query::IsA(module) => self.truth(self.ancestors(class).contains(&module)),
            Query::Responds { name, caller } => self.resolve_responds(class, name, caller),
            Query::Overrides(name) => self.truth(self.overrides(class, &name)),
            Query::Run { code, scope, opening } => {
                let scope = self.inner_scope(scope, self.attached(class).unwrap_or(class), opening);
                let context = Context { class, scope, owner: class, method: None };
                self.functions.intern(Recipe::Code(code, context, Shape::plain(0)))
            }
            Query::Accessor { code, shape } => self.made_up_function(code, class, shape),
            Query::Rebind { class: new, is_module, shape } => self.rebind(class, new, is_module, shape),
            Query::OnBehalf(selector, operands) => {
                let function = self.resolve_query(class, self.selectors[selector].clone());
                self.functions.intern(Recipe::Shift(function, operands))
            }
            Query::Function(function) => function,
        }
    }

    /// The method that `super` reaches from a method of `owner`.
    pub fn find_super(&self, class: ClassId, owner: ClassId, name: &str, core: bool) -> Option<Method> {
        let ancestors = self.ancestors(class);
        let later = ancestors.iter().position(|&found| found == owner).map_or(0, |index| index + 1);
        match core {
            true => self.find_core_method(&ancestors[later..], name),
            false => self.find_for_user(&ancestors, later, name),
        }
    }

    fn resolve_method(&mut self, class: ClassId, name: &Name, shape: Shape, caller: Caller) -> FuncId {
        let ancestors = self.ancestors(class);
        let found = match caller.is_core() {
            true => self.find_for_library(&ancestors, name, caller),
            false => self.find_for_user(&ancestors, 0, name),
        };
        // Whether Enumerable's methods can skip `each` depends on who has defined it.
        self.asked.extend(self.tree.facts.methods.get("each").cloned());
        let reason = match found {
            Some(method) if self.may_call(method, caller) => {
                return self.customise(method, name, class, shape);
            }
            Some(Method { visibility: Visibility::Private, .. }) => "private",
            Some(_) => "protected",
            None if caller == Caller::Bare => "variable",
            None if !caller.is_core() => "method",
            // CRuby has no need of the library's helpers, nor of Kernel's methods on what it is given.
            None if name.starts_with("__") || self.is_beyond_basic_object(&ancestors, name) => {
                return self.refusal(&format!("this use of {}", self.instance_name(class)), shape.operands());
            }
            None => "library",
        };
        self.missing(class, reason, name, shape)
    }

    fn may_call(&self, method: Method, caller: Caller) -> bool {
        match (method.visibility, caller) {
            (Visibility::Private, Caller::Outside(_)) => false,
            (Visibility::Protected, Caller::Outside(from)) => {
                from.is_some_and(|from| self.ancestors(from).contains(&method.owner))
            }
            _ => true,
        }
    }

    fn resolve_responds(&mut self, class: ClassId, name: Name, caller: Caller) -> FuncId {
        if self.visible_method(class, &name).is_some_and(|method| self.may_call(method, caller)) {
            return self.truth(true);
        }
        self.asked.extend(CLAIMS.iter().filter_map(|&hook| self.tree.facts.methods.get(hook)).cloned());
        if !CLAIMS.iter().any(|&hook| self.tree.facts.methods.contains(hook) && self.overrides(class, hook)) {
            return self.truth(false);
        }
        let helper = if caller.is_core() { "__claims_to_convert?" } else { "__claims?" };
        let code = self.relay(helper, vec![name]);
        self.made_up_function(code, class, Shape::plain(0))
    }

    /// The function that calls `method_missing`.
    fn missing(&mut self, class: ClassId, reason: &str, name: &Name, shape: Shape) -> FuncId {
        if &**name == "method_missing" {
            return self.refusal("an object with no `method_missing`", shape.operands());
        }
        let code = self.relay("__missing", vec![reason.into(), name.clone()]);
        self.made_up_function(code, class, shape)
    }

    /// `def m(...) = helper(*names, ...)`.
    pub fn relay(&mut self, helper: &'static str, names: Vec<Name>) -> CodeId {
        *self.made_up.entry((helper, names)).or_insert_with_key(|(_, names)| self.tree.relay(helper, names))
    }

    fn made_up_function(&mut self, code: CodeId, class: ClassId, shape: Shape) -> FuncId {
        let class = self.header_class(class);
        self.functions.intern(Recipe::Code(code, Context { class, owner: class, ..Context::NONE }, shape))
    }

    pub fn customise(&mut self, method: Method, name: &str, class: ClassId, shape: Shape) -> FuncId {
        let (class, owner) = (self.header_class(class), method.owner);
        let class_for = |code: CodeId| if self.tree.codes[code].uses_self { class } else { known::OBJECT };
        let recipe = match method.body {
            MethodBody::Code(code, scope) => {
                Recipe::Code(code, Context { class: class_for(code), scope, owner, method: None }, shape)
            }
            MethodBody::Block(id) => {
                let closure = self.closure(self.block_methods[id].closure).expect("checked when defined");
                let own =
                    Context { class: class_for(closure.code), owner, method: Some(id), ..closure.context };
                Recipe::BlockMethod(
                    id,
                    if self.tree.codes[closure.code].core { closure.context } else { own },
                    shape,
                )
            }
            MethodBody::CallBlock => Recipe::Block(class, shape),
            MethodBody::Unsupported | MethodBody::Undefined => {
                return self.refusal(&self.method_name(owner, name), shape.operands());
            }
        };
        self.functions.intern(recipe)
    }

    fn rebind(&mut self, closures: ClassId, class: ClassId, is_module: bool, shape: Shape) -> FuncId {
        let Some(closure) = self.closure(closures) else {
            return self.refusal("running this object as a block", shape.operands() + 1);
        };
        let (mut context, code) = (closure.context, &self.tree.codes[closure.code]);
        // The library's blocks stand for procs that CRuby writes in C, and so keep their `self`.
        if code.uses_self && !code.core {
            let definee =
                if is_module { self.attached(class) } else { self.is_singleton(class).then_some(class) };
            let scope = self.scopes.intern(Scope { definee, is_rebound: true, ..self.scopes[context.scope] });
            context = Context { class, scope, ..context };
        }
        self.functions.intern(Recipe::Rebound(closures, context, shape))
    }

    fn find_constant(&self, class: ClassId, scope: Option<ScopeId>, name: &str) -> Option<Constant> {
        match scope {
            Some(scope) => self.lexical_constant(scope, name),
            None => self.qualified_constant(self.attached(class)?, name),
        }
    }

    fn resolve_constant(
        &mut self,
        class: ClassId,
        scope: Option<ScopeId>,
        name: Name,
        optional: bool,
    ) -> FuncId {
        let Some(module) = scope.map(|scope| self.scopes[scope].module).or(self.attached(class)) else {
            return self.failure(
                "TypeError",
                format!("{} is not a class/module", self.instance_name(class)),
                1,
            );
        };
        match self.find_constant(class, scope, &name) {
            None | Some(Constant::Unsupported) if optional => self.answer(word::NIL),
            None => self.functions.intern(Recipe::MissingConstant(module, name)),
            Some(value) if scope.is_some() => self.constant_function(value, &name),
            Some(value) => self.constant_function(value, &format!("{}::{name}", self.class_name(module))),
        }
    }

    fn constant_function(&mut self, value: Constant, name: &str) -> FuncId {
        match value {
            Constant::Unsupported => self.refusal(name, 1),
            value => self.functions.intern(Recipe::Constant(value)),
        }
    }

    fn truth(&mut self, holds: bool) -> FuncId {
        self.answer(word::from_bool(holds))
    }

    fn answer(&mut self, word: u64) -> FuncId {
        self.functions.intern(Recipe::Constant(Constant::Word(word)))
    }

    /// A function that raises an exception.
    pub fn failure(&mut self, class: &'static str, message: String, operands: usize) -> FuncId {
        self.functions.intern(Recipe::Failure { class: Some(class), message, operands })
    }

    fn refusal(&mut self, feature: &str, operands: usize) -> FuncId {
        self.functions.intern(Recipe::Failure {
            class: None,
            message: format!("{feature} is not supported"),
            operands,
        })
    }

    pub fn code_of(&self, recipe: &Recipe) -> Option<CodeId> {
        match *recipe {
            Recipe::Code(code, ..) => Some(code),
            Recipe::Block(class, _) | Recipe::Rebound(class, ..) => Some(self.closure(class)?.code),
            Recipe::BlockMethod(id, ..) => Some(self.closure(self.block_methods[id].closure)?.code),
            _ => None,
        }
    }

    /// For a block, the function in which it is written.
    pub fn home_of(&self, id: FuncId) -> Option<FuncId> {
        match self.functions[id] {
            Recipe::Block(class, _) => self.closure(class)?.home,
            _ => None,
        }
    }
}
