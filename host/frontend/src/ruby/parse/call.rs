//! Calls, `yield` and `super`.

use inlab_guest_ir::word;
use ruby_prism::{ArgumentsNode, CallNode, Node};

use super::{Parsed, Parser, name_of};
use crate::ruby::ast::{
    Arguments, CallStyle, CodeKind, Expr, Item, Kind, Opening, Pair, Place, Step, Visibility,
};

/// Methods that change a class when they run.
#[rustfmt::skip]
pub(super) const REDEFINING: &[&str] = &[
    "include", "extend", "prepend", "append_features", "prepend_features", "extend_object",
    "attr", "attr_reader", "attr_writer", "attr_accessor",
    "private", "public", "protected", "module_function", "private_class_method", "public_class_method",
    "alias_method", "define_method", "define_singleton_method", "remove_method", "undef_method",
    "const_set", "remove_const", "private_constant", "public_constant",
    "def_delegator", "def_delegators", "def_instance_delegator", "def_instance_delegators", "def_single_delegator",
    "def_single_delegators", "delegate", "instance_delegate", "single_delegate",
];
/// The calls that make a class or module, by the constant that receives them.
const MAKING_CLASSES: [(&str, &str); 4] =
    [("Class", "new"), ("Module", "new"), ("Struct", "new"), ("Data", "define")];
/// The tests of equality. By default, all but the first go through `==`.
const EQUALITIES: [&str; 4] = ["eql?", "==", "!=", "==="];
/// Methods that can give a String that is binary, or not UTF-8.
pub(super) const MAKING_BYTES: &[&str] = &[
    "chr",
    "setbyte",
    "byteslice",
    "bytesplice",
    "append_as_bytes",
    "b",
    "force_encoding",
    "pack",
    "unpack",
    "unpack1",
    "binread",
    "binmode",
    "undump",
];
/// Methods that, as the core library defines them, give a new Array, Hash or String.
const BUILDING: [&str; 12] =
    ["map", "flat_map", "chars", "bytes", "split", "lines", "join", "keys", "values", "sort", "to_h", "to_a"];

impl Parser<'_> {
    pub(super) fn call(&mut self, node: &Node) -> Parsed<Option<Expr>> {
        let expr = cases!(node {
            as_call_node(n) => {
                let expr = match self.special_call(&n)? {
                    Some(expr) => expr,
                    None => self.ordinary_call(&n)?,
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
                self.block_argument(n.block().map(|block| block.as_node()), false, &mut arguments)?;
                let message = "implicit argument passing of super from method defined by define_method() is not \
                               supported. Specify all arguments explicitly.";
                let failure = self.library("fail", [self.top_constant("RuntimeError"), self.text(message.as_bytes())]);
                let call = self.super_call(arguments)?;
                self.choice(self.primitive("in_block_method?", []), failure, call)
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
            return Ok(Some(match constant {
                Some(b"Prim") if self.core => self.primitive_call(name, node)?,
                Some(b"Host") if self.core => {
                    let items = self.arguments(node.arguments(), None)?.items;
                    self.host(name, items.into_iter().map(|item| item.value))
                }
                Some(b"Module") if name == "nesting" => {
                    self.helper(self.host("nesting", [self.primitive("scope", [])]), "dup", [])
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
            ("__method__", None, _) => {
                self.primitive("method_name", [self.make(Kind::Symbol(self.enclosing_method()))])
            }
            ("__dir__", None, _) => {
                self.mention("File");
                self.library("folder_of", [self.text(self.sources.files[self.file as usize].name.as_bytes())])
            }
            ("require", Some(features), _) => {
                return Ok(only_string(&features).map(|name| self.require(&name)));
            }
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
        if let ("defines?" | "try", Some(Kind::Symbol(method))) =
            (name, arguments.items.last().map(|last| &last.value.kind))
        {
            self.tree.facts.watched.insert(method.clone());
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

    fn ordinary_call(&mut self, node: &CallNode) -> Parsed {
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
        self.note_matching_block(node)?;
        let mut arguments = self.arguments(node.arguments(), None)?;
        let is_body = makes_class(&receiver, &name)
            || matches!(&*name, "class_eval" | "class_exec" | "module_eval" | "module_exec");
        self.block_argument(node.block(), is_body, &mut arguments)?;
        if let (true, Some(parent)) =
            (is_constant(&receiver, "Class") && &*name == "new", arguments.items.first())
        {
            self.note_superclass(&parent.value);
        }
        self.tree.facts.freezes |= &*name == "clone" && !arguments.keywords.is_empty() && !self.core;
        // So many bytes of a stream, unlike the whole of a file, are binary.
        let on_class =
            matches!(&receiver.kind, Kind::Constant { name, .. } if matches!(&**name, "File" | "IO"));
        self.tree.facts.makes_raw_bytes |=
            &*name == "read" && !arguments.items.is_empty() && !on_class && !self.core;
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
        let mut call = self.noting_match(self.send(receiver, &name, style, arguments));
        if node.receiver().is_none() {
            call = self.with_default_visibility(&name, call);
        }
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
        self.tree.facts.asks_identity |= matches!(name, "equal?" | "object_id" | "__id__");
        self.tree.facts.allocates |= matches!(name, "allocate" | "remove_instance_variable");
        let on_string = receiver.is_some_and(|receiver| is_constant(receiver, "String"));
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

    pub(super) fn arguments(
        &mut self,
        list: Option<ArgumentsNode>,
        block: Option<Node>,
    ) -> Parsed<Arguments> {
        let mut arguments = Arguments::default();
        for node in list.iter().flat_map(|list| list.arguments().iter()) {
            cases!(node {
                as_keyword_hash_node(n) => arguments.keywords = self.pairs(&n.elements())?,
                as_forwarding_arguments_node(_) => self.forward(&mut arguments)?,
                _ => arguments.items.push(self.item(&node)?),
            });
        }
        self.block_argument(block, false, &mut arguments)?;
        Ok(arguments)
    }

    fn forward(&mut self, arguments: &mut Arguments) -> Parsed<()> {
        if self.scope().is_block() {
            return self.unsupported("passing `...` from within a block");
        }
        (arguments.forwards, arguments.block) = (true, Some(self.block_value()));
        Ok(())
    }

    /// A block that `is_body` is about to run as the body of a class.
    fn block_argument(&mut self, node: Option<Node>, is_body: bool, arguments: &mut Arguments) -> Parsed<()> {
        let Some(node) = node else { return Ok(()) };
        self.within(&node, |parser| {
            if let Some(block) = node.as_block_node() {
                parser.open_scope(CodeKind::Block, "block".into(), Some(block.locals()));
                if is_body {
                    let scope = parser.scope();
                    (scope.code.is_body, scope.visibility) = (true, Visibility::Public);
                    (scope.inherits_visibility, scope.class_name) = (false, None);
                }
                let first = parser.match_for_block(&node);
                let body = parser.parameters_and_body(block.parameters(), block.body())?;
                parser.close_block(parser.after(first, body), arguments);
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
        let name = self.enclosing_method();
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

fn is_constant(expr: &Expr, wanted: &str) -> bool {
    matches!(&expr.kind, Kind::Constant { name, .. } if &**name == wanted)
}

/// Whether a call gives a new class or module.
pub(super) fn makes_class(receiver: &Expr, name: &str) -> bool {
    MAKING_CLASSES.iter().any(|&(constant, method)| name == method && is_constant(receiver, constant))
}

pub(super) fn is_on_self(call: &CallNode) -> bool {
    call.receiver().is_none_or(|receiver| receiver.as_self_node().is_some())
}

/// The text of the only argument, if that is a literal String.
fn only_string(list: &ArgumentsNode) -> Option<String> {
    let only = list.arguments().first().filter(|_| list.arguments().len() == 1)?;
    Some(String::from_utf8_lossy(only.as_string_node()?.unescaped()).into())
}
