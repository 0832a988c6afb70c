//! `defined?`.

use inlab_guest_ir::word;
use ruby_prism::{CallNode, Node};

use super::call::is_on_self;
use super::{Parsed, Parser, constructs, name_of};
use crate::ruby::ast::{CallStyle, Expr, Kind, Name, Place, Step};

/// What must all hold for an expression to be defined, and what it is then called.
struct Meaning(Vec<Expr>, &'static str);

impl Parser<'_> {
    pub(super) fn defined(&mut self, node: &Node) -> Parsed {
        let Meaning(tests, word) = self.meaning(node)?;
        // An exception in a receiver means that the whole is not defined.
        let runs_code = tests.iter().any(|test| matches!(test.kind, Kind::Sequence(_)));
        let answer = self.choice(self.all(tests), self.text(word.as_bytes()), self.word(word::NIL));
        if !runs_code {
            return Ok(answer);
        }
        self.rescue(
            |_| Ok(answer),
            |parser, _| Ok(vec![(parser.word(word::TRUE), parser.word(word::NIL))]),
            None,
        )
    }

    fn meaning(&mut self, node: &Node) -> Parsed<Meaning> {
        let always = |word| Meaning(Vec::new(), word);
        self.within(node, |parser| Ok(cases!(node {
            as_nil_node(_) => always("nil"),
            as_self_node(_) => always("self"),
            as_true_node(_) => always("true"),
            as_false_node(_) => always("false"),
            as_local_variable_read_node(_) => always("local-variable"),
            as_it_local_variable_read_node(_) => always("local-variable"),
            as_instance_variable_read_node(n) => {
                parser.mention("instance_variable_defined?");
                parser.note_step(Step::Escape);
                parser.instance_variable(name_of(n.name()));
                Meaning(vec![parser.ask("stamp", name_of(n.name()), None)], "instance-variable")
            },
            as_class_variable_read_node(n) => {
                Meaning(vec![parser.ask("has_class_variable?", name_of(n.name()), None)], "class variable")
            },
            as_global_variable_read_node(n) => {
                Meaning(Vec::from_iter(parser.is_assigned(name_of(n.name()))), "global-variable")
            },
            as_numbered_reference_read_node(_) => Meaning(vec![parser.expr(node)?], "global-variable"),
            as_back_reference_read_node(_) => Meaning(vec![parser.expr(node)?], "global-variable"),
            as_constant_read_node(n) => Meaning(vec![parser.ask("has_constant?", name_of(n.name()), None)], "constant"),
            as_constant_path_node(n) => {
                let mut tests = Vec::new();
                let owner = match n.parent() {
                    Some(parent) => parser.value_if_defined(&parent, &mut tests)?,
                    None => parser.primitive("top_module", []),
                };
                tests.push(parser.ask("has_constant?", n.name().map(name_of).unwrap_or_default(), Some(owner)));
                Meaning(tests, "constant")
            },
            as_call_node(n) => match n.block().and_then(|block| block.as_block_node()) {
                Some(_) => always("expression"),
                None => {
                    let mut tests = Vec::new();
                    parser.test_call(&n, &mut tests)?;
                    Meaning(tests, if n.is_attribute_write() { "assignment" } else { "method" })
                }
            },
            as_yield_node(_) => Meaning(vec![parser.block_value()], "yield"),
            as_super_node(_) => parser.has_super(),
            as_forwarding_super_node(_) => parser.has_super(),
            as_parentheses_node(n) => parser.meaning_of_body(n.body())?,
            as_statements_node(n) => match n.body().len() {
                0 | 1 => parser.meaning_of_body(n.body().first())?,
                _ => always("expression"),
            },
            as_begin_node(n) => match (n.rescue_clause(), n.ensure_clause()) {
                (None, None) => parser.meaning_of_body(n.statements().map(|body| body.as_node()))?,
                _ => always("expression"),
            },
            as_implicit_node(n) => parser.meaning(&n.value())?,
            as_array_node(n) => parser.meaning_of_parts(n.elements().iter())?,
            as_hash_node(n) => parser.meaning_of_parts(n.elements().iter())?,
            as_keyword_hash_node(n) => parser.meaning_of_parts(n.elements().iter())?,
            as_assoc_node(n) => parser.meaning_of_parts([n.key(), n.value()])?,
            as_assoc_splat_node(n) => parser.meaning_of_parts(n.value())?,
            as_splat_node(n) => parser.meaning_of_parts(n.expression())?,
            _ => always(if constructs::is_assignment(node) { "assignment" } else { "expression" }),
        })))
    }

    fn meaning_of_body(&mut self, body: Option<Node>) -> Parsed<Meaning> {
        body.map_or(Ok(Meaning(Vec::new(), "nil")), |body| self.meaning(&body))
    }

    fn meaning_of_parts<'n>(&mut self, parts: impl IntoIterator<Item = Node<'n>>) -> Parsed<Meaning> {
        let mut tests = Vec::new();
        for part in parts {
            tests.extend(self.meaning(&part)?.0);
        }
        Ok(Meaning(tests, "expression"))
    }

    fn ask(&self, primitive: &str, name: Name, about: Option<Expr>) -> Expr {
        self.primitive(primitive, [self.make(Kind::Symbol(name))].into_iter().chain(about))
    }

    /// Whether a global has been assigned, unless it is one that always exists.
    fn is_assigned(&mut self, name: Name) -> Option<Expr> {
        let is_users = matches!(self.global(name.clone()), Ok(Place::Global(plain)) if plain == name)
            && !name[1..].starts_with(|c: char| c.is_ascii_digit() || c.is_ascii_punctuation() && c != '_')
            && !["$stdin", "$stdout", "$stderr", "$VERBOSE", "$DEBUG", "$_"].contains(&&*name);
        let flag: Name = is_users.then(|| format!("<assigned {name}>").into())?;
        self.tree.facts.tested_globals.insert(name, flag.clone());
        Some(self.get(Place::Global(flag)))
    }

    fn has_super(&mut self) -> Meaning {
        self.self_value();
        Meaning(vec![self.ask("has_super?", self.enclosing_method(), None)], "super")
    }

    /// Adds the tests for a call, and gives its receiver.
    fn test_call(&mut self, call: &CallNode, tests: &mut Vec<Expr>) -> Parsed {
        tests.extend(
            self.meaning_of_parts(call.arguments().iter().flat_map(|list| list.arguments().iter()))?.0,
        );
        let (own, receiver) = (self.self_value(), call.receiver().filter(|_| !is_on_self(call)));
        let receiver = receiver.map(|receiver| self.value_if_defined(&receiver, tests)).transpose()?;
        tests.push(self.ask("has_method?", name_of(call.name()), receiver.clone()));
        Ok(receiver.unwrap_or(own))
    }

    /// Adds the tests for an expression, and a step that evaluates it. Each link of a chain of calls runs once.
    fn value_if_defined(&mut self, node: &Node, tests: &mut Vec<Expr>) -> Parsed {
        let value =
            match node.as_call_node().filter(|call| call.receiver().is_some() && call.block().is_none()) {
                Some(call) => self.within(node, |parser| {
                    let (receiver, name) = (parser.test_call(&call, tests)?, name_of(call.name()));
                    parser.note_call(&name, None);
                    let arguments = parser.arguments(call.arguments(), None)?;
                    Ok(parser.send(receiver, &name, CallStyle::Explicit, arguments))
                })?,
                None => {
                    tests.extend(self.meaning(node)?.0);
                    self.expr(node)?
                }
            };
        let var = self.hidden_variable();
        tests.push(self.passing(self.set(Place::Local(var), value)));
        Ok(self.get(Place::Local(var)))
    }
}
