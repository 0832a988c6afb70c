//! Calls, `yield` and `super`.

use inlab_guest_ir::word;
use ruby_prism::{ArgumentsNode, CallNode, Node};

use super::{Parsed, Parser, name_of};
use crate::ruby::ast::{Arguments, CallStyle, CodeKind, Expr, Item, Kind, Opening, Pair, Place, Step};

/// Methods that change a class when they run.
const REDEFINING: [&str; 11] = [
    "include",
    "extend",
    "attr_reader",
    "attr_writer",
    "attr_accessor",
    "private",
    "public",
    "protected",
    "module_function",
    "alias_method",
    "private_class_method",
];
/// The tests of equality. By default, all but the first go through `==`.
const EQUALITIES: [&str; 4] = ["eql?", "==", "!=", "==="];
/// Methods that can give a String that is binary, or not UTF-8.
const MAKING_BYTES: &[&str] = &["chr", "setbyte", "byteslice"];
/// Methods that, as the core library defines them, give a new Array, Hash or String.
const BUILDING: [&str; 12] =
    ["map", "flat_map", "chars", "bytes", "split", "lines", "join", "keys", "values", "sort", "to_h", "to_a"];

impl Parser<'_> {
    pub(super) fn call(&mut self, node: &Node) -> Parsed<Option<Expr>> {
        let expr = cases!(node {
            as_call_node(n) => {
                let expr = match self.special_call(&n)? {
                    Some(expr) => expr,
                    None => self.ordinary_call(&n, n.block())?,
                };
                if !self.core && is_on_self(&n) {
                    self.note_step(Step::Call(name_of(n.name())));
                }
                expr
            },
            as_yield_node(n) => {
                let arguments = self.arguments(n.arguments(), None)?;
                let block = self.block_value();
                self.send(block, "yield", CallStyle::Yield, arguments)
            },
            as_super_node(n) => {
                let arguments = self.arguments(n.arguments(), n.block())?;
                self.super_call(arguments)?
            },
            as_forwarding_super_node(n) => {
                let mut arguments = self.own_arguments()?;
                self.block_argument(n.block().map(|block| block.as_node()), &mut arguments)?;
                self.super_call(arguments)?
            },
            _ => return Ok(None),
        });
        Ok(Some(expr))
    }

    /// Calls whose meaning depends on where they are written.
    fn special_call(&mut self, node: &CallNode) -> Parsed<Option<Expr>> {
        if let Some(message) = node.message_loc() {
            self.sources.spans[self.here].point = message.start();
        }
        let name = &*String::from_utf8_lossy(node.name().as_slice());
        let block = node.block().and_then(|block| block.as_block_node());
        if let Some(receiver) = node.receiver() {
            let constant = receiver.as_constant_read_node().map(|constant| constant.name().as_slice());
            // CRuby keeps one frozen String for each text.
            if let Some(text) = receiver.as_string_node()
                && matches!(name, "freeze" | "-@")
                && node.arguments().is_none()
                && !self.tree.facts.methods.contains(name)
            {
                self.expr(&receiver)?;
                return Ok(Some(self.text(text.unescaped())));
            }
            return Ok(Some(match (constant, block) {
                (Some(b"Prim"), _) if self.core => self.primitive_call(name, node)?,
                (Some(b"Host"), _) if self.core => {
                    let items = self.arguments(node.arguments(), None)?.items;
                    self.host(name, items.into_iter().map(|item| item.value))
                }
                (Some(b"Struct"), Some(block)) if name == "new" => {
                    let mut steps = Vec::new();
                    let class = self.ordinary_call(node, None)?;
                    let class = self.keep(class, &mut steps);
                    let body = self.class_body("Struct.new", None, block.locals(), block.body())?;
                    steps.push(self.make(Kind::Run(Box::new(class.clone()), body, Opening::Methods)));
                    self.after(steps, class)
                }
                _ => return Ok(None),
            }));
        }
        if !self.core && self.tree.facts.methods.contains(name) {
            return Ok(None);
        }
        Ok(Some(match (name, node.arguments(), block) {
            ("block_given?", None, _) => {
                let block = self.block_value();
                self.primitive("not", [self.primitive("not", [block])])
            }
            ("lambda", None, Some(block)) => self.lambda(block.locals(), block.parameters(), block.body())?,
            ("__method__", None, _) => match &self.scopes[self.home()].code {
                code if code.kind == CodeKind::Method => self.make(Kind::Symbol(code.name.clone())),
                _ => self.word(word::NIL),
            },
            ("require", Some(features), _) => return Ok(only_string(&features).map(|name| self.require(&name))),
            ("require_relative", paths, _) => self.require_relative(paths)?,
            _ => return self.declaring_call(name, node),
        }))
    }

    fn primitive_call(&mut self, name: &str, node: &CallNode) -> Parsed {
        let arguments = self.arguments(node.arguments(), None)?;
        // A primitive with no operands is about `self`.
        if arguments.items.is_empty() && name != "undefined" && self.tree.facts.named(name).is_none() {
            self.self_value();
        }
        Ok(self.primitive(name, arguments.items.into_iter().map(|item| item.value)))
    }

    fn require_relative(&mut self, paths: Option<ArgumentsNode>) -> Parsed {
        let Some(path) = paths.as_ref().and_then(only_string) else {
            return self.unsupported("`require_relative` with anything but a literal path");
        };
        self.changes_classes();
        let file = self.required_file(&path)?;
        let started = Place::Global(format!("<started {}>", file.as_u32()).into());
        let run = self.make(Kind::Run(Box::new(self.primitive("main", [])), file, Opening::File));
        let first_time =
            self.after(vec![self.set(started.clone(), self.word(word::TRUE)), run], self.word(word::TRUE));
        Ok(self.choice(self.get(started), self.word(word::FALSE), first_time))
    }

    fn ordinary_call(&mut self, node: &CallNode, block: Option<Node>) -> Parsed {
        let name = name_of(node.name());
        let (mut receiver, style) = match node.receiver() {
            Some(_) if is_on_self(node) => (self.self_value(), CallStyle::Explicit),
            Some(receiver) => (self.expr(&receiver)?, CallStyle::Explicit),
            None if node.is_variable_call() => (self.self_value(), CallStyle::Bare),
            None => (self.self_value(), CallStyle::Implicit),
        };
        self.note_call(&name, Some(&receiver));
        // Whether a protected method may be called depends on the class of `self`.
        if self.tree.facts.protects && !self.core {
            self.self_value();
        }
        let (mut steps, mut inner) = (Vec::new(), Vec::new());
        if node.is_safe_navigation() {
            receiver = self.keep(receiver, &mut steps);
        }
        let tested = node.is_safe_navigation().then(|| receiver.clone());
        let mut arguments = self.arguments(node.arguments(), block)?;
        self.tree.facts.freezes |= &*name == "clone" && !arguments.keywords.is_empty() && !self.core;
        let is_self = |expr: &Expr| matches!(expr.kind, Kind::SelfValue);
        let has_self = is_on_self(node) || arguments.items.iter().any(|item| is_self(&item.value));
        if has_self && EQUALITIES[1..].contains(&&*name) && !self.core {
            let caller = &*self.scopes[self.home()].code.name;
            self.tree.facts.reenters_equality |= !EQUALITIES.contains(&caller);
        }
        let may_be_bare = arguments.items.iter().all(|item| item.splat);
        self.tree.facts.reads_exception |= matches!(&*name, "raise" | "fail") && may_be_bare && !self.core;
        // `a.b = c` gives `c`, whatever the method returns.
        let mut assigned = None;
        if let Some(last) = arguments.items.last_mut().filter(|_| node.is_attribute_write()) {
            assigned = Some(self.keep(std::mem::take(&mut last.value), &mut inner));
            last.value = inner.pop().or_else(|| assigned.clone()).unwrap_or_default();
        }
        let mut call = self.send(receiver, &name, style, arguments);
        if let Some(value) = assigned {
            call = self.after(vec![call], value);
        }
        if let Some(tested) = tested {
            call = self.unless_nil(tested, call);
        }
        Ok(self.after(steps, call))
    }

    /// Records what a call of this name shows about the program.
    pub(super) fn note_call(&mut self, name: &str, receiver: Option<&Expr>) {
        if self.core {
            return;
        }
        self.mention(name);
        if REDEFINING.contains(&name) {
            self.changes_classes();
        }
        let freezes = name == "freeze" && !receiver.is_some_and(|receiver| self.is_built_in(receiver));
        self.tree.facts.freezes |= freezes;
        self.tree.facts.thaws |= name == "+@" && !receiver.is_some_and(|receiver| self.is_built_in(receiver));
        self.tree.facts.asks_identity |= matches!(name, "equal?" | "object_id");
        self.tree.facts.allocates |= name == "allocate";
        let on_string = receiver.is_some_and(
            |receiver| matches!(&receiver.kind, Kind::Constant { name, .. } if &**name == "String"),
        );
        self.tree.facts.makes_raw_bytes |= MAKING_BYTES.contains(&name) || on_string && name == "new";
        // Unlike a String's, a Random's `bytes` makes some.
        self.tree.facts.makes_raw_bytes |= name == "bytes" && self.tree.facts.mentions.contains("Random");
        self.tree.facts.reads_exception |= name == "cause";
    }

    /// Whether an expression plainly gives an object of a core class.
    fn is_built_in(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Text(_) | Kind::Array(_) | Kind::Hash(_) => true,
            Kind::Call(call) => match (&call.receiver.kind, &*call.name) {
                (Kind::Constant { name, .. }, "new") => matches!(&**name, "Array" | "Hash" | "String"),
                (_, "__literal" | "__range" | "__fixed_range") => true,
                (_, name) => BUILDING.contains(&name) && !self.tree.facts.methods.contains(name),
            },
            _ => false,
        }
    }

    fn arguments(&mut self, list: Option<ArgumentsNode>, block: Option<Node>) -> Parsed<Arguments> {
        let mut arguments = Arguments::default();
        for node in list.iter().flat_map(|list| list.arguments().iter()) {
            cases!(node {
                as_keyword_hash_node(n) => arguments.keywords = self.pairs(&n.elements())?,
                as_forwarding_arguments_node(_) => self.forward(&mut arguments)?,
                _ => arguments.items.push(self.item(&node)?),
            });
        }
        self.block_argument(block, &mut arguments)?;
        Ok(arguments)
    }

    fn forward(&mut self, arguments: &mut Arguments) -> Parsed<()> {
        if self.scope().is_block() {
            return self.unsupported("passing `...` from within a block");
        }
        (arguments.forwards, arguments.block) = (true, Some(self.block_value()));
        Ok(())
    }

    fn block_argument(&mut self, node: Option<Node>, arguments: &mut Arguments) -> Parsed<()> {
        let Some(node) = node else { return Ok(()) };
        self.within(&node, |parser| {
            if let Some(block) = node.as_block_node() {
                parser.open_scope(CodeKind::Block, "block".into(), Some(block.locals()));
                let body = parser.parameters_and_body(block.parameters(), block.body())?;
                parser.close_block(body, arguments);
                return Ok(());
            }
            let passed = match node.as_block_argument_node().and_then(|passed| passed.expression()) {
                Some(value) => parser.expr(&value)?,
                None => parser.block_value(),
            };
            arguments.block = Some(match passed.kind {
                Kind::Symbol(name) => {
                    parser.note_call(&name, None);
                    let code = parser.tree.symbol_lambda(name, parser.here, parser.core);
                    parser.make(Kind::Closure(code))
                }
                _ => passed,
            });
            Ok(())
        })
    }

    /// Ends the current block and passes it in `arguments`.
    pub(super) fn close_block(&mut self, body: Expr, arguments: &mut Arguments) {
        arguments.break_tag = self.scope().break_tag;
        let code = self.close_scope(body);
        arguments.block = Some(self.make(Kind::Closure(code)));
    }

    fn super_call(&mut self, mut arguments: Arguments) -> Parsed {
        let method = &self.scopes[self.home()].code;
        if method.kind != CodeKind::Method {
            return self.unsupported("`super` outside a method");
        }
        let name = method.name.clone();
        self.tree.facts.reenters_equality |= &*name == "<=>" && !self.core;
        if arguments.block.is_none() {
            arguments.block = Some(self.block_value());
        }
        self.note_step(Step::Super);
        let receiver = self.self_value();
        Ok(self.send(receiver, &name, CallStyle::Super, arguments))
    }

    /// The current values of the method's parameters, for a bare `super`.
    fn own_arguments(&mut self) -> Parsed<Arguments> {
        let params = &self.scopes[self.home()].code.params;
        let leading = params.required.iter().chain(params.optional.iter().map(|(var, _)| var));
        let positional: Vec<_> = leading
            .chain(&params.rest)
            .chain(&params.post)
            .map(|&var| (var, Some(var) == params.rest))
            .collect();
        let named = params.keywords.iter().map(|(name, var, _)| (Some(name.clone()), *var));
        let keywords: Vec<_> = params.keyword_rest.map(|var| (None, var)).into_iter().chain(named).collect();
        let mut arguments = Arguments::default();
        if params.forwards {
            self.forward(&mut arguments)?;
        }
        for (var, splat) in positional {
            arguments.items.push(Item { value: self.read_variable(var), splat });
        }
        for (name, var) in keywords {
            let key = name.map(|name| self.make(Kind::Symbol(name)));
            arguments.keywords.push(Pair { key, value: self.read_variable(var) });
        }
        Ok(arguments)
    }
}

pub(super) fn is_on_self(call: &CallNode) -> bool {
    call.receiver().is_none_or(|receiver| receiver.as_self_node().is_some())
}

/// The text of the only argument, if that is a literal String.
fn only_string(list: &ArgumentsNode) -> Option<String> {
    let only = list.arguments().first().filter(|_| list.arguments().len() == 1)?;
    Some(String::from_utf8_lossy(only.as_string_node()?.unescaped()).into())
}
