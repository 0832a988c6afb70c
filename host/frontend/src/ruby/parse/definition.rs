//! Methods, lambdas and their parameters; classes and modules.

use inlab_guest_ir::word;
use ruby_prism::{ConstantId, ConstantList, DefNode, Node, NodeList, ParametersNode, SingletonClassNode};

use super::call::makes_class;
use super::scope::BLOCK;
use super::{Parsed, Parser, name_of};
use crate::ruby::ast::{
    CodeId, CodeKind, Declaration, DeclarationId, Expr, Kind, Name, Opening, Path, Place, Var, Visibility,
};

/// Methods that CRuby would call by itself and inlab never does.
const HOOKS: [&str; 2] = ["instance_variables_to_inspect", "const_added"];

impl Parser<'_> {
    pub(super) fn definition(&mut self, node: &Node) -> Parsed<Option<Expr>> {
        let expr = cases!(node {
            as_def_node(n) => self.method(&n),
            as_lambda_node(n) => self.lambda(n.locals(), n.parameters(), n.body()),
            as_class_node(n) => self.class(&n.constant_path(), n.superclass(), false, n.locals(), n.body()),
            as_module_node(n) => self.class(&n.constant_path(), None, true, n.locals(), n.body()),
            as_singleton_class_node(n) => self.singleton_class(&n),
            as_alias_method_node(n) => match (literal_name(&n.new_name()), literal_name(&n.old_name())) {
                (Some(new), Some(old)) => self.alias(new, old),
                _ => self.unsupported("`alias` with a computed name"),
            },
            as_undef_node(n) => self.undef(&n.names()),
            _ => return Ok(None),
        });
        expr.map(Some)
    }

    fn undef(&mut self, names: &NodeList) -> Parsed {
        let mut steps = Vec::new();
        self.changes_classes();
        self.self_value();
        for node in names {
            literal_name(&node).inspect(|name| self.note_method(name));
            let name = self.expr(&node)?;
            steps.push(self.host("undef_method", [self.primitive("definee", []), name]));
        }
        Ok(self.after(steps, self.word(word::NIL)))
    }

    /// An object whose class is the singleton class of `object`.
    fn own_singleton(&mut self, object: Expr, helper: &str) -> Expr {
        // A constant mostly holds a class, which needs no field for this.
        if !matches!(object.kind, Kind::Constant { .. } | Kind::SelfValue) {
            self.mention("singleton_class");
        }
        self.helper(object, helper, [])
    }

    fn method(&mut self, node: &DefNode) -> Parsed {
        let name = name_of(node.name());
        self.sources.spans[self.here].point = node.name_loc().start();
        self.refuse_hook(&name)?;
        self.note_method(&name);
        self.open_scope(CodeKind::Method, name.clone(), Some(node.locals()));
        let block = self.named_variable(BLOCK.into());
        self.scope().code.params.block.push(block);
        let body = self.parameters_and_body(node.parameters().map(|params| params.as_node()), node.body())?;
        let code = self.close_scope(body);
        let Some(receiver) = node.receiver() else { return Ok(self.instance_method(name, code)) };
        let declaration = Declaration::Method {
            name,
            code,
            visibility: Visibility::Public,
            from_outside: false,
            on_self: true,
        };
        if receiver.as_self_node().is_some() {
            return Ok(self.declare(declaration));
        }
        let receiver = self.expr(&receiver)?;
        let receiver = self.own_singleton(receiver, "__own_singleton");
        self.changes_classes();
        let id = self.tree.declarations.push(declaration.into());
        Ok(self.host("declare", [self.count(id.as_u32() as usize), self.primitive("scope", []), receiver]))
    }

    pub(super) fn refuse_hook(&self, name: &str) -> Parsed<()> {
        if HOOKS.contains(&name) { self.unsupported(&format!("`{name}`")) } else { Ok(()) }
    }

    pub(super) fn note_method(&mut self, name: &Name) {
        self.mention(name);
        self.tree.facts.methods.extend((!self.core).then(|| name.clone()));
    }

    pub(super) fn instance_method(&mut self, name: Name, code: CodeId) -> Expr {
        if let Some(class) = self.scope().class_name.clone().filter(|_| !self.core) {
            self.tree.facts.methods_by_class.entry(class).or_default().push(code);
        }
        let (visibility, from_outside) = (self.scope().visibility, self.scope().inherits_visibility);
        self.declare(Declaration::Method { name, code, visibility, from_outside, on_self: false })
    }

    pub(super) fn lambda(
        &mut self,
        locals: ConstantList,
        params: Option<Node>,
        body: Option<Node>,
    ) -> Parsed {
        self.open_scope(CodeKind::Lambda, "lambda".into(), Some(locals));
        let body = self.parameters_and_body(params, body)?;
        let code = self.close_scope(body);
        Ok(self.make(Kind::Closure(code)))
    }

    /// Fills in the current scope's parameters and gives its body.
    pub(super) fn parameters_and_body(&mut self, params: Option<Node>, body: Option<Node>) -> Parsed {
        let mut steps = Vec::new();
        if let Some(params) = params {
            let implicit: Vec<String> = cases!(params {
                as_it_parameters_node(_) => vec!["<it>".into()],
                as_numbered_parameters_node(n) => (1..=n.maximum()).map(|number| format!("_{number}")).collect(),
                _ => Vec::new(),
            });
            let names = implicit.iter().map(|name| ("req", (name != "<it>").then(|| name.as_str().into())));
            self.scope().code.params.listed = names.collect();
            let implicit = implicit.into_iter().map(|name| self.named_variable(name.into())).collect();
            self.scope().code.params.required = implicit;
            if let Some(list) =
                params.as_parameters_node().or_else(|| params.as_block_parameters_node()?.parameters())
            {
                self.parameters(&list, &mut steps)?;
                self.scope().code.params.listed = listed(&list);
            }
        }
        let statements = match body.as_ref().and_then(Node::as_statements_node) {
            Some(statements) => statements.body().iter().collect(),
            None => Vec::from_iter(body),
        };
        let is_empty = statements.is_empty();
        // Nothing can return to this frame before the first block that says `return` has been made.
        let mut returnable = Vec::new();
        for statement in statements {
            let expr = self.expr(&statement)?;
            self.note_statement(&statement);
            if self.scope().return_tag.is_some() { &mut returnable } else { &mut steps }.push(expr);
        }
        if let Some(tag) = self.scope().return_tag {
            steps.push(self.make(Kind::Returnable(tag, Box::new(self.make(Kind::Sequence(returnable))))));
        } else if is_empty {
            steps.push(self.word(word::NIL));
        }
        Ok(self.make(Kind::Sequence(steps)))
    }

    /// Adds to `steps` whatever takes `(a, b)` parameters apart.
    fn parameters(&mut self, list: &ParametersNode, steps: &mut Vec<Expr>) -> Parsed<()> {
        for node in &list.requireds() {
            let var = self.required_parameter(&node, steps)?;
            self.scope().code.params.required.push(var);
        }
        for node in list.optionals().iter().filter_map(|node| node.as_optional_parameter_node()) {
            let optional = (
                self.parameter(name_of(node.name()), node.is_repeated_parameter()),
                self.expr(&node.value())?,
            );
            self.scope().code.params.optional.push(optional);
        }
        match list.rest().map(|rest| rest.as_rest_parameter_node()) {
            Some(Some(rest)) => {
                let var = self.parameter(name_or(rest.name(), "*"), rest.is_repeated_parameter());
                self.scope().code.params.rest = Some(var);
            }
            Some(None) => self.scope().code.params.trailing_comma = true,
            None => {}
        }
        for node in &list.posts() {
            let var = self.required_parameter(&node, steps)?;
            self.scope().code.params.post.push(var);
        }
        for node in &list.keywords() {
            let (name, default) = cases!(node {
                as_optional_keyword_parameter_node(n) => (name_of(n.name()), Some(self.expr(&n.value())?)),
                as_required_keyword_parameter_node(n) => (name_of(n.name()), None),
                _ => return self.unsupported("this kind of keyword parameter"),
            });
            let var = self.named_variable(name.clone());
            self.scope().code.params.keywords.push((name, var, default));
        }
        if let Some(node) = list.keyword_rest() {
            cases!(node {
                as_keyword_rest_parameter_node(n) => {
                    let var = self.parameter(name_or(n.name(), "**"), n.is_repeated_parameter());
                    self.scope().code.params.keyword_rest = Some(var);
                },
                as_forwarding_parameter_node(_) => self.scope().code.params.forwards = true,
                _ => return self.supported_expr(&node).map(drop),
            });
        }
        if let Some(node) = list.block() {
            let Some(block) = node.as_block_parameter_node() else {
                return self.supported_expr(&node).map(drop);
            };
            let var = self.parameter(name_or(block.name(), "&"), block.is_repeated_parameter());
            self.scope().code.params.block.push(var);
        }
        Ok(())
    }

    /// Several parameters may share a name that starts with `_`. It then means the first.
    fn parameter(&mut self, name: Name, is_repeated: bool) -> Var {
        if is_repeated { self.hidden_variable() } else { self.named_variable(name) }
    }

    fn required_parameter(&mut self, node: &Node, steps: &mut Vec<Expr>) -> Parsed<Var> {
        Ok(match node.as_required_parameter_node() {
            Some(named) => self.parameter(name_of(named.name()), named.is_repeated_parameter()),
            None => {
                let whole = self.hidden_variable();
                steps.push(self.assign_to(node, self.get(Place::Local(whole)))?);
                whole
            }
        })
    }

    fn class_body(
        &mut self,
        title: &str,
        name: Option<Name>,
        locals: ConstantList,
        body: Option<Node>,
    ) -> Parsed<CodeId> {
        self.open_scope(CodeKind::Body, format!("<{title}>").into(), Some(locals));
        self.scope().class_name = name;
        let body = match body {
            Some(body) => self.expr(&body)?,
            None => self.make(Kind::Sequence(Vec::new())),
        };
        Ok(self.close_scope(body))
    }

    fn class(
        &mut self,
        path: &Node,
        superclass: Option<Node>,
        is_module: bool,
        locals: ConstantList,
        body: Option<Node>,
    ) -> Parsed {
        let (owner, name) = cases!(path {
            as_constant_path_node(n) => (self.constant_owner(n.parent())?, n.name().map(name_of).unwrap_or_default()),
            as_constant_read_node(n) => (self.primitive("current_module", []), name_of(n.name())),
            _ => return self.unsupported("this kind of class name"),
        });
        if path.as_constant_path_node().is_some() && self.tree.facts.private_constants.contains(&name) {
            return self.unsupported("reopening a private constant through `::`");
        }
        let (path, parent_path) = (constant_path(path), superclass.as_ref().map(constant_path));
        self.note_constant(&name, path.is_none());
        if is_module || superclass.is_some() {
            self.note_new_set(&name);
        }
        let parent = superclass.map(|parent| self.expr(&parent)).transpose()?;
        if let Some(parent) = parent.as_ref().filter(|_| !self.core) {
            self.note_superclass(parent);
        }
        let title = format!("{} {name}", if is_module { "module" } else { "class" });
        let body = self.class_body(&title, Some(name.clone()), locals, body)?;
        let hooked = parent.is_some() && !self.core && self.may_define("inherited");
        if let (Some(path), None | Some(Some(_)), Some(body), false) =
            (path, &parent_path, self.declarations_of(body), hooked)
        {
            return Ok(self.declare(Declaration::Class {
                path,
                superclass: parent_path.flatten(),
                is_module,
                body,
            }));
        }
        let parent = parent.unwrap_or_else(|| self.primitive("undefined", []));
        let operands = [owner, self.make(Kind::Symbol(name)), parent, self.word(word::from_bool(is_module))];
        let mut class = self.host("open_class", operands);
        if hooked {
            class = self.helper(class, "__announce", []);
        }
        Ok(self.make(Kind::Run(Box::new(class), body, Opening::Class)))
    }

    pub(super) fn note_superclass(&mut self, parent: &Expr) {
        match &parent.kind {
            Kind::Constant { name, .. } => {
                self.tree.facts.makes_raw_bytes |= &**name == "String";
                self.tree.facts.superclasses.insert(name.clone());
            }
            Kind::Call(call) if makes_class(&call.receiver, &call.name) => {}
            _ => self.tree.facts.computes_superclass = true,
        }
    }

    fn singleton_class(&mut self, node: &SingletonClassNode) -> Parsed {
        let object = self.expr(&node.expression())?;
        let body = self.class_body("singleton class", None, node.locals(), node.body())?;
        Ok(match (&object.kind, self.declarations_of(body)) {
            (Kind::SelfValue, Some(body)) => self.declare(Declaration::SingletonClass(body)),
            _ => {
                let class = self.own_singleton(object, "__singleton_class");
                self.make(Kind::Run(Box::new(class), body, Opening::Class))
            }
        })
    }

    /// The declarations of a body that holds nothing else. Such a body need not be compiled.
    fn declarations_of(&self, body: CodeId) -> Option<Vec<DeclarationId>> {
        // A hook must run before the next method is defined.
        self.tree.codes[body].body.declarations().ok().filter(|_| !self.may_have_method_hooks())
    }
}

impl Expr {
    /// The declarations that this consists of, or the first part that is something else.
    pub fn declarations(&self) -> Result<Vec<DeclarationId>, &Expr> {
        match &self.kind {
            Kind::Declare(id) => Ok(vec![*id]),
            Kind::Sequence(parts) => {
                Ok(parts.iter().map(Expr::declarations).collect::<Result<Vec<_>, _>>()?.concat())
            }
            _ => Err(self),
        }
    }
}

/// What `parameters` gives.
fn listed(list: &ParametersNode) -> Vec<(&'static str, Option<Name>)> {
    let (required, optional, post, keywords) =
        (list.requireds(), list.optionals(), list.posts(), list.keywords());
    let positional = required.iter().chain(&optional).chain(list.rest()).chain(&post);
    let describe = |node: Node| {
        cases!(node {
            as_required_parameter_node(n) => vec![("req", Some(name_of(n.name())))],
            as_multi_target_node(_) => vec![("req", None)],
            as_optional_parameter_node(n) => vec![("opt", Some(name_of(n.name())))],
            as_rest_parameter_node(n) => vec![("rest", Some(name_or(n.name(), "*")))],
            as_required_keyword_parameter_node(n) => vec![("keyreq", Some(name_of(n.name())))],
            as_optional_keyword_parameter_node(n) => vec![("key", Some(name_of(n.name())))],
            as_keyword_rest_parameter_node(n) => vec![("keyrest", Some(name_or(n.name(), "**")))],
            as_block_parameter_node(n) => vec![("block", Some(name_or(n.name(), "&")))],
            as_forwarding_parameter_node(_) => {
                vec![("rest", Some("*".into())), ("keyrest", Some("**".into())), ("block", Some("&".into()))]
            },
            _ => Vec::new(),
        })
    };
    let mut keywords: Vec<Node> = keywords.iter().collect();
    keywords.sort_by_key(|node| node.as_optional_keyword_parameter_node().is_some());
    positional.chain(keywords).chain(list.keyword_rest()).chain(list.block()).flat_map(describe).collect()
}

fn name_or(name: Option<ConstantId>, anonymous: &str) -> Name {
    name.map_or_else(|| anonymous.into(), name_of)
}

/// The names in `A::B::C`, if that is all that `node` is.
pub(super) fn constant_path(node: &Node) -> Option<Path> {
    if let Some(constant) = node.as_constant_read_node() {
        return Some(vec![name_of(constant.name())]);
    }
    let path = node.as_constant_path_node()?;
    let mut names =
        path.parent().map_or_else(|| Some(vec![Name::default()]), |parent| constant_path(&parent))?;
    names.push(name_of(path.name()?));
    Some(names)
}

/// The text of a literal Symbol or String.
pub(super) fn literal_name(node: &Node) -> Option<Name> {
    cases!(node {
        as_symbol_node(n) => Some(String::from_utf8_lossy(n.unescaped()).into()),
        as_string_node(n) => Some(String::from_utf8_lossy(n.unescaped()).into()),
        _ => None,
    })
}
