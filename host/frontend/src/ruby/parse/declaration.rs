//! Calls in a class body that are really declarations: `attr_reader`, `private`, `include` and so on.
//!
//! With arguments that are not literals they stay calls, of methods in `object_model.rb`.

use ruby_prism::{CallNode, Node};

use super::definition::{constant_path, literal_name};
use super::{Parsed, Parser};
use crate::ruby::ast::{Declaration, Expr, Kind, Name, Visibility};

impl Parser<'_> {
    pub(super) fn declaring_call(&mut self, name: &str, node: &CallNode) -> Parsed<Option<Expr>> {
        // A block may turn out to be the body of a class.
        let sets_default =
            node.arguments().is_none() && Visibility::named(name).is_some() && self.scope().is_block();
        if !self.scope().code.is_body && !sets_default || node.block().is_some() {
            return Ok(None);
        }
        // Only the plain call gives the names back.
        let before = &self.sources.files[self.file as usize].text[..node.location().start() as usize];
        if !self.core && node.arguments().is_some() && before.trim_end_matches(' ').ends_with(['(', '=']) {
            return Ok(None);
        }
        let arguments: Vec<Node> = node.arguments().iter().flat_map(|list| list.arguments().iter()).collect();
        let names = match arguments.first().and_then(Node::as_array_node) {
            Some(array) if self.core => array.elements().iter().map(|node| literal_name(&node)).collect(),
            _ => arguments.iter().map(literal_name).collect::<Option<Vec<Name>>>(),
        };
        if let Some(visibility) = Visibility::named(name) {
            self.note_call(name, None);
            return self.visibility(visibility, &arguments, names);
        }
        let declaration = match (name, names) {
            ("attr_reader", Some(names)) => self.accessors(names, &[false]),
            ("attr_writer", Some(names)) => self.accessors(names, &[true]),
            ("attr_accessor", Some(names)) => self.accessors(names, &[false, true]),
            ("alias_method", Some(names)) if names.len() == 2 => {
                return self.alias(names[0].clone(), names[1].clone()).map(Some);
            }
            ("private_class_method", Some(names)) => {
                Declaration::Visibility { names, visibility: Visibility::Private, on_self: true }
            }
            ("private_constant", Some(names)) => {
                self.tree.facts.private_constants.extend(names.iter().cloned());
                Declaration::PrivateConstants(names)
            }
            ("include" | "extend", _) => return Ok(self.include(&arguments, name == "extend")),
            (_, names) if self.core => return self.core_declaration(name, &arguments, names),
            _ => return Ok(None),
        };
        Ok(Some(self.declare(declaration)))
    }

    /// Gives the methods that a call defines the visibility that `def` would give them here.
    pub(super) fn with_default_visibility(&mut self, name: &str, call: Expr) -> Expr {
        let (visibility, is_inherited) = (self.scope().visibility, self.scope().inherits_visibility);
        let at_top_level = self.home() == 0 && (is_inherited || !self.scope().is_block());
        let defines =
            matches!(name, "attr" | "attr_reader" | "attr_writer" | "attr_accessor" | "define_method");
        if !defines || at_top_level || visibility == Visibility::Public {
            return call;
        }
        let module = self.self_value();
        self.helper(module, visibility.name(), [call])
    }

    fn core_declaration(
        &mut self,
        name: &str,
        arguments: &[Node],
        names: Option<Vec<Name>>,
    ) -> Parsed<Option<Expr>> {
        let declaration = match (name, names, arguments) {
            ("unsupported", Some(names), _) => Declaration::Unsupported(names),
            ("intrinsic", Some(names), _) => Declaration::Intrinsic(names),
            ("intrinsic", None, [method]) => {
                let expr = self.expr(method)?;
                for id in expr.declarations().unwrap_or_default() {
                    if let Declaration::Method { code, .. } = *self.tree.declarations[id] {
                        self.tree.intrinsics.insert(code);
                    }
                }
                return Ok(Some(expr));
            }
            ("fields", _, [fields]) => {
                let field = |node: Node| {
                    let pair = node.as_assoc_node()?;
                    literal_name(&pair.key()).zip(literal_name(&pair.value()))
                };
                let fields = fields
                    .as_keyword_hash_node()
                    .and_then(|hash| hash.elements().iter().map(field).collect());
                Declaration::Fields(fields.ok_or_else(|| self.error("expected `fields name: :kind, ...`"))?)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.declare(declaration)))
    }

    fn visibility(
        &mut self,
        visibility: Visibility,
        arguments: &[Node],
        names: Option<Vec<Name>>,
    ) -> Parsed<Option<Expr>> {
        let defines = |node: &Node| match node.as_call_node() {
            Some(call) => call.name().as_slice().starts_with(b"attr_") || self.core,
            None => node.as_def_node().is_some(),
        };
        Ok(match (arguments, names) {
            ([], _) => {
                let scope = self.scope();
                (scope.visibility, scope.inherits_visibility) = (visibility, false);
                Some(self.make(Kind::Sequence(Vec::new())))
            }
            (_, Some(names)) => {
                Some(self.declare(Declaration::Visibility { names, visibility, on_self: false }))
            }
            ([definition], None) if defines(definition) => {
                let outer = std::mem::replace(&mut self.scope().visibility, visibility);
                let expr = self.expr(definition)?;
                self.scope().visibility = outer;
                Some(expr)
            }
            _ => None,
        })
    }

    fn accessors(&mut self, names: Vec<Name>, writes: &[bool]) -> Declaration {
        let mut methods = Vec::new();
        for name in names {
            let variable = if self.core { name.clone() } else { format!("@{name}").into() };
            for &writes in writes {
                let code = self.tree.accessor(&name, variable.clone(), writes, self.here, self.core);
                let name = self.tree.codes[code].name.clone();
                self.note_method(&name);
                methods.extend(self.instance_method(name, code).declarations().unwrap_or_default());
            }
        }
        Declaration::Several(methods)
    }

    pub(super) fn alias(&mut self, new: Name, old: Name) -> Parsed {
        self.refuse_hook(&new)?;
        self.note_method(&new);
        self.note_call(&old, None);
        Ok(self.declare(Declaration::Alias { new, old }))
    }

    fn include(&mut self, arguments: &[Node], on_self: bool) -> Option<Expr> {
        let [module] = arguments else { return None };
        let hooks = if on_self { ["extend_object", "extended"] } else { ["append_features", "included"] };
        if !self.core && hooks.iter().any(|hook| self.may_define(hook)) {
            return None;
        }
        let module = if module.as_self_node().is_some() { Vec::new() } else { constant_path(module)? };
        Some(self.declare(Declaration::Include { module, on_self }))
    }
}

impl Visibility {
    /// What the method of this name sets.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "public" => Visibility::Public,
            "protected" => Visibility::Protected,
            "private" => Visibility::Private,
            "module_function" => Visibility::ModuleFunction,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Visibility::Public => "public",
            Visibility::Protected => "protected",
            Visibility::Private => "private",
            Visibility::ModuleFunction => "module_function",
        }
    }
}
