//! Code that nobody wrote out: accessors, and methods and lambdas that pass their arguments on.

use inlab_guest_ir::ir::Position;

use crate::ruby::ast::{
    Arguments, Call, CallStyle, Code, CodeId, CodeKind, Expr, Item, Kind, Name, Params, Place, Step, Tree,
    Var, Variable,
};

impl Tree {
    /// A variable of the code that will be added next.
    fn parameter(&mut self, slot: usize) -> Var {
        self.variables.push(Variable::new(self.codes.next_key(), slot))
    }

    /// `def name = @variable`, or `def name=(value) = @variable = value`.
    pub fn accessor(&mut self, name: &str, variable: Name, writes: bool, at: Position, core: bool) -> CodeId {
        let place = Place::Instance(variable.clone());
        let locals = Vec::from_iter(writes.then(|| self.parameter(0)));
        let (name, kind) = match locals.first() {
            None => (name.into(), Kind::Get(place)),
            Some(&value) => {
                let value = Expr { at, kind: Kind::Get(Place::Local(value)) };
                (format!("{name}=").into(), Kind::Set(place, Box::new(value)))
            }
        };
        let code = Code {
            kind: CodeKind::Method,
            name,
            core,
            params: Params {
                required: locals.clone(),
                listed: vec![("req", None); locals.len()],
                ..Params::default()
            },
            body: Expr { at, kind },
            locals,
            uses_self: true,
            steps: Vec::from_iter(writes.then(|| (Step::Assign(variable.clone()), true))),
            instance_variables: vec![variable],
            ..Code::default()
        };
        let id = self.codes.push(code.into());
        self.intrinsic(id)
    }

    fn intrinsic(&mut self, id: CodeId) -> CodeId {
        self.intrinsics.insert(id);
        id
    }

    /// Completes `code` with the body `receiver.method(*names, ...)`. With no receiver, that is its first parameter.
    fn passing_on(&mut self, mut code: Code, receiver: Option<Expr>, method: &str, names: &[Name]) -> CodeId {
        let at = code.body.at;
        let read = |var| Expr { at, kind: Kind::Get(Place::Local(var)) };
        let (block, first) = (self.parameter(0), receiver.is_none().then(|| self.parameter(1)));
        code.uses_self = receiver.is_some();
        code.locals = [block].into_iter().chain(first).collect();
        code.params = Params {
            required: Vec::from_iter(first),
            block: vec![block],
            forwards: true,
            ..Params::default()
        };
        let items =
            names.iter().map(|name| Item::single(Expr { at, kind: Kind::Symbol(name.clone()) })).collect();
        let arguments = Arguments { items, forwards: true, block: Some(read(block)), ..Arguments::default() };
        let receiver = receiver.or(first.map(read)).expect("there is one or the other");
        let style =
            if method.starts_with("__") && code.core { CallStyle::Library } else { CallStyle::Explicit };
        code.body.kind = Kind::Call(Box::new(Call { receiver, name: method.into(), style, arguments }));
        self.codes.push(code.into())
    }

    /// `->(receiver, ...) { receiver.name(...) }`.
    pub fn symbol_lambda(&mut self, name: Name, at: Position, core: bool) -> CodeId {
        let code = Code {
            core,
            body: Expr { at, ..Expr::default() },
            ..blank(CodeKind::Lambda, format!("&:{name}"))
        };
        self.passing_on(code, None, &name, &[])
    }

    /// `->(receiver, ...) { receiver.method(:name, ...) }`.
    pub fn dispatcher(&mut self, method: &str, name: Name) -> CodeId {
        let id =
            self.passing_on(blank(CodeKind::Lambda, format!("{method}(:{name})")), None, method, &[name]);
        self.intrinsic(id)
    }

    /// `->(...) { call(...) }`.
    pub fn forwarder(&mut self) -> CodeId {
        self.passing_on(
            blank(CodeKind::Lambda, "lambda".into()),
            Some(placeless(Kind::SelfValue)),
            "call",
            &[],
        )
    }

    /// `def m(...) = helper(*names, ...)`.
    pub fn relay(&mut self, helper: &str, names: &[Name]) -> CodeId {
        let code = blank(CodeKind::Method, format!("{helper}(:{})", names.join(", :")));
        let id = self.passing_on(code, Some(placeless(Kind::SelfValue)), helper, names);
        self.intrinsic(id)
    }

    /// `def new(...) = accessor.old(...)`. The accessor is a chain such as `@a.b`, `A::B` or `self.class`.
    pub fn delegator(&mut self, new: &str, accessor: &str, old: &str) -> CodeId {
        let mut code = Code { core: false, ..blank(CodeKind::Method, new.into()) };
        let mut target: Option<Expr> = None;
        for part in accessor.split('.').flat_map(|part| part.split("::")) {
            let name = Name::from(part);
            target = Some(placeless(match (target, part) {
                (None, "self") => Kind::SelfValue,
                (None, _) if part.starts_with("@@") => Kind::Get(Place::Class { name, optional: false }),
                (None, _) if part.starts_with('$') => Kind::Get(Place::Global(name)),
                (None, _) if part.starts_with('@') => {
                    code.instance_variables.push(name.clone());
                    Kind::Get(Place::Instance(name))
                }
                (owner, _) if part.starts_with(char::is_uppercase) => {
                    Kind::Constant { owner: owner.map(Box::new), name, optional: false }
                }
                (receiver, _) => {
                    code.steps.extend(receiver.is_none().then(|| (Step::Call(name.clone()), true)));
                    let receiver = receiver.unwrap_or(placeless(Kind::SelfValue));
                    Kind::Call(Box::new(Call {
                        receiver,
                        name,
                        style: CallStyle::Explicit,
                        arguments: Arguments::default(),
                    }))
                }
            }));
        }
        code.steps.extend(accessor.starts_with("self").then_some((Step::Escape, true)));
        self.passing_on(code, target, old, &[])
    }

    /// `def m = Prim.primitive(:variable)`.
    pub fn probe(&mut self, primitive: &str, variable: Name) -> CodeId {
        let code = Code { uses_self: true, ..blank(CodeKind::Method, format!("{primitive}(:{variable})")) };
        let body = placeless(Kind::Primitive(primitive.into(), vec![placeless(Kind::Symbol(variable))]));
        let id = self.codes.push(Code { body, ..code }.into());
        self.intrinsic(id)
    }
}

fn blank(kind: CodeKind, name: String) -> Code {
    Code { kind, name: name.into(), core: true, ..Code::default() }
}

fn placeless(kind: Kind) -> Expr {
    Expr { at: Position::NONE, kind }
}
