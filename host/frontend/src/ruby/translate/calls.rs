//! Sends, and the evaluation of their arguments.

use inlab_guest_ir::ir::{RubyOp, SendState, Site, Value};
use inlab_guest_ir::word;

use super::Translator;
use super::control::BREAK;
use crate::ruby::ast::{
    Arguments, Call, CallStyle, Declaration, DeclarationId, Expr, Item, Kind, Name, Pair,
};
use crate::ruby::host;
use crate::ruby::model::{Caller, Query, Shape, known};

/// A call with more arguments than this passes them in an Array.
const MAX_ARGUMENTS: usize = 14;

/// The arguments of a call, evaluated.
#[derive(Clone)]
pub(super) struct Actuals {
    pub positional: Positional,
    pub keywords: Keywords,
}

#[derive(Clone)]
pub(super) enum Positional {
    Known(Vec<Value>),
    /// An Array, which the callee must neither change nor keep.
    Array(Value),
}

#[derive(Clone)]
pub(super) enum Keywords {
    Known(Vec<(Name, Value)>),
    /// A Hash that is not empty; or else `false` if an empty one was passed, and `nil` if none was.
    Hash(Value),
}

impl<'a> Translator<'a> {
    pub(super) fn send(&mut self, query: Query, operands: &[Value]) -> Option<Value> {
        let selector = self.model.selectors.intern(query);
        let result = self.op(RubyOp::Send(selector, Site::at(self.sites), SendState::Open), operands);
        self.sites += 1;
        self.catch();
        Some(result)
    }

    /// Calls one of the core library's own methods.
    pub(super) fn helper(&mut self, receiver: Value, name: &str, arguments: &[Value]) -> Option<Value> {
        let query = Query::Method {
            name: name.into(),
            shape: Shape::plain(arguments.len()),
            caller: Caller::CoreItself,
        };
        self.send(query, &[&[receiver], arguments].concat())
    }

    /// Calls a method of the module `Core`.
    pub(super) fn library(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        let library = self.class_value(known::LIBRARY);
        self.helper(library, name, arguments)
    }

    /// Raises an exception.
    pub(super) fn fail<T>(&mut self, class: &str, message: &str) -> Option<T> {
        let class = self.model.own_constant(known::OBJECT, class).expect("the core library has this class");
        let arguments = [self.constant(class), self.text(message)];
        self.library("fail", &arguments)?;
        self.never_returns()
    }

    /// Ends the program, which has used something outside the subset.
    pub(super) fn refuse(&mut self, message: &str) -> Option<Value> {
        let message = self.symbol(&message.into());
        Some(self.host("refuse", &[message]))
    }

    pub(super) fn host(&mut self, name: &str, operands: &[Value]) -> Value {
        let found = host::find(name).filter(|(_, params, _)| params.len() == operands.len());
        let Some((op, params, result)) = found else {
            self.mistake("no host call has this name and these operands")
        };
        let operands: Vec<Value> =
            operands.iter().zip(params).map(|(&value, &rep)| self.unboxed(value, rep)).collect();
        let raw = self.b.value(op, &operands, result.ty());
        self.boxed(raw, result)
    }

    /// A host call, and then whatever it leaves for Ruby code to do.
    pub(super) fn checked_host(&mut self, name: &str, operands: &[Value]) -> Option<Value> {
        let result = self.host(name, operands);
        if self.model.tree.facts.handles_exceptions && host::changes_classes(name) {
            let has_failed = self.is_word(result, word::UNDEFINED);
            let raise =
                |this: &mut Self| this.library("raise_last_error", &[]).and_then(|_| this.never_returns());
            self.either(has_failed, raise, |_| Some(result))?;
        }
        if self.model.tree.facts.has_method_hooks && host::changes_classes(name) {
            self.library("call_hooks", &[])?;
        }
        Some(result)
    }

    pub(super) fn declare(&mut self, id: DeclarationId) -> Option<Value> {
        let is_on_self = matches!(
            *self.model.tree.declarations[id],
            Declaration::Method { on_self: true, .. } | Declaration::SingletonClass(_)
        );
        let mut receiver = self.self_value();
        if (is_on_self || self.model.scopes[self.context.scope].definee.is_none())
            && !self.model.is_singleton(self.context.class)
        {
            receiver = self.helper(receiver, "__own_singleton", &[])?;
        }
        let [id, scope] = [id.as_u32(), self.context.scope.as_u32()].map(|id| self.count(id as usize));
        self.checked_host("declare", &[id, scope, receiver])
    }

    /// Whether a call of this name is sure to reach the core library's method, whatever its receiver.
    pub(super) fn is_universal(&self, name: &str) -> bool {
        let facts = &self.model.tree.facts;
        let is_basic = self.code.core || matches!(name, "!" | "!=" | "__send__");
        !facts.methods.contains(name) && (is_basic || !facts.mentions.contains("BasicObject"))
    }

    /// Whether this is a plain call of `name`, which the program never defines.
    pub(super) fn is_in_line(&self, call: &Call, name: &str, count: usize) -> bool {
        let Arguments { items, keywords, forwards, block, .. } = &call.arguments;
        &*call.name == name
            && call.style != CallStyle::Super
            && (items.len(), keywords.len(), *forwards, block.is_some()) == (count, 0, false, false)
            && items.iter().all(|item| !item.splat)
            && self.is_universal(name)
    }

    pub(super) fn call(&mut self, call: &'a Call) -> Option<Value> {
        let receiver = self.expr(&call.receiver)?;
        if self.is_in_line(call, "respond_to?", 1)
            && let Kind::Symbol(name) = &call.arguments.items[0].value.kind
        {
            // CRuby's library calls private conversions too.
            let caller = if self.code.core { Caller::Core } else { Caller::Outside(None) };
            return self.send(Query::Responds { name: name.clone(), caller }, &[receiver]);
        }
        if self.code.core && call.style == CallStyle::Explicit && &*call.name == "respond_to?" {
            let name = self.expr(&call.arguments.items[0].value)?;
            return self.helper(receiver, "__offers?", &[name]);
        }
        if self.is_by_name(call) {
            return self.call_by_name(call, receiver);
        }
        let actuals = self.actuals(&call.arguments, 0)?;
        match &actuals.positional {
            _ if self.is_in_line(call, "!", 0) => Some(self.not(receiver)),
            _ if self.is_in_line(call, "nil?", 0) => {
                let truth = self.is_word(receiver, word::NIL);
                Some(self.boolean(truth))
            }
            Positional::Known(other) if self.is_in_line(call, "!=", 1) => {
                let query =
                    Query::Method { name: "==".into(), shape: Shape::plain(1), caller: self.caller(call) };
                let equal = self.send(query, &[receiver, other[0]])?;
                Some(self.not(equal))
            }
            _ if call.style == CallStyle::Yield && self.class_of(receiver) == Some(word::NIL_CLASS) => {
                self.fail("LocalJumpError", "no block given (yield)")
            }
            _ => self.with_block(&call.arguments, receiver, actuals, |this, shape, operands| {
                this.send_call(call, shape, operands)
            }),
        }
    }

    fn send_call(&mut self, call: &Call, shape: Shape, operands: Vec<Value>) -> Option<Value> {
        let query = match (call.style, &*call.name) {
            (CallStyle::Super, _) => {
                let Some(name) = self.method_name(&call.name) else {
                    return self.fail("RuntimeError", "super called outside of method");
                };
                Query::Super { name, shape, owner: self.context.owner, core: self.code.core }
            }
            (_, "__run_method") if self.code.core => return self.run_method(shape, &operands),
            (_, name @ ("__run_as_self" | "__run_as_body")) if self.code.core => {
                return self.rebind(name == "__run_as_body", shape, operands);
            }
            _ => Query::Method { name: call.name.clone(), shape, caller: self.caller(call) },
        };
        self.send(query, &operands)
    }

    /// Evaluates the block of a call, and gives `make_send` its shape and operands.
    pub(super) fn with_block(
        &mut self,
        arguments: &'a Arguments,
        receiver: Value,
        actuals: Actuals,
        make_send: impl Fn(&mut Self, Shape, Vec<Value>) -> Option<Value>,
    ) -> Option<Value> {
        let (shape, operands) = self.pass(receiver, actuals)?;
        let send = |this: &mut Self, block: Option<Value>| {
            let shape = Shape { block: block.is_some(), ..shape.clone() };
            make_send(this, shape, operands.iter().copied().chain(block).collect())
        };
        let Some(block) = &arguments.block else { return send(self, None) };
        let block = self.expr(block)?;
        if let Some(tag) = arguments.break_tag {
            return self.escapable(tag, BREAK, |this| send(this, Some(block)));
        }
        // Whether there is a block is part of the shape, so `&maybe_nil` makes two sends.
        let given = self.truth(block);
        let is_closure = self.blocks.contains(&block)
            || self.class_of(block).is_some_and(|class| self.model.closure(class).is_some());
        let with_block = |this: &mut Self| {
            let block = if is_closure { block } else { this.helper(block, "__to_block", &[])? };
            send(this, Some(block))
        };
        self.either(given, with_block, |this| send(this, None))
    }

    fn caller(&self, call: &Call) -> Caller {
        match call.style {
            CallStyle::Explicit if self.code.core => Caller::Core,
            CallStyle::Library | CallStyle::Yield => Caller::CoreItself,
            _ if self.code.core && self.model.may_go_through_each(self.context.owner) => Caller::Enumerable,
            _ if self.code.core => Caller::CoreItself,
            CallStyle::Bare => Caller::Bare,
            CallStyle::Implicit => Caller::Itself,
            _ if matches!(call.receiver.kind, Kind::SelfValue) => Caller::Itself,
            _ => Caller::Outside(self.model.tree.facts.protects.then_some(self.context.class)),
        }
    }

    /// Evaluates the arguments, but for the first `skipped`.
    pub(super) fn actuals(&mut self, arguments: &'a Arguments, skipped: usize) -> Option<Actuals> {
        let positional = self.positional(arguments, skipped)?;
        let Some(forwarded) = self.forwarded.clone().filter(|_| arguments.forwards) else {
            return Some(Actuals { positional, keywords: self.keywords(&arguments.keywords)? });
        };
        Some(Actuals {
            positional: self.joined(positional, forwarded.positional)?,
            keywords: forwarded.keywords,
        })
    }

    pub(super) fn joined(&mut self, first: Positional, rest: Positional) -> Option<Positional> {
        Some(match (first, rest) {
            (Positional::Known(first), Positional::Known(rest)) => Positional::Known([first, rest].concat()),
            (Positional::Known(first), rest) if first.is_empty() => rest,
            (first, rest) => {
                let (first, rest) = (self.array_of(first), self.array_of(rest));
                Positional::Array(self.helper(first, "+", &[rest])?)
            }
        })
    }

    fn positional(&mut self, arguments: &'a Arguments, skipped: usize) -> Option<Positional> {
        let Arguments { items, keywords, block, .. } = arguments;
        let items = &items[skipped..];
        let mut later = keywords.iter().map(|pair| &pair.value).chain(block);
        Some(match items {
            // The Array needs no copy unless a later argument could change it.
            [Item { value, splat: true }] if later.all(Expr::is_inert) => {
                let value = self.expr(value)?;
                Positional::Array(self.helper(value, "__splat", &[])?)
            }
            _ if items.len() > MAX_ARGUMENTS || items.iter().any(|item| item.splat) => {
                Positional::Array(self.array_literal(items)?)
            }
            _ => Positional::Known(self.exprs(items.iter().map(|item| &item.value))?),
        })
    }

    fn keywords(&mut self, pairs: &'a [Pair]) -> Option<Keywords> {
        let mut names: Vec<Name> = Vec::new();
        for pair in pairs {
            match pair.key.as_ref().map(|key| &key.kind) {
                Some(Kind::Symbol(name)) if names.len() < MAX_ARGUMENTS && !names.contains(name) => {
                    names.push(name.clone())
                }
                _ => {
                    let hash = self.hash_literal(pairs)?;
                    return self.helper(hash, "__unless_empty", &[]).map(Keywords::Hash);
                }
            }
        }
        let values = self.exprs(pairs.iter().map(|pair| &pair.value))?;
        Some(Keywords::Known(names.into_iter().zip(values).collect()))
    }

    pub(super) fn array_of(&mut self, positional: Positional) -> Value {
        match positional {
            Positional::Known(values) => self.new_array(&values),
            Positional::Array(array) => array,
        }
    }

    /// A Hash, or `nil` if there are no keywords.
    pub(super) fn hash_of(&mut self, keywords: Keywords) -> Option<Value> {
        match keywords {
            Keywords::Known(keywords) if keywords.is_empty() => Some(self.word(word::NIL)),
            Keywords::Known(keywords) => self.keyword_hash(&keywords),
            Keywords::Hash(hash) => Some(hash),
        }
    }

    /// The shape and the operands of a send, its block aside.
    fn pass(
        &mut self,
        receiver: Value,
        Actuals { positional, keywords }: Actuals,
    ) -> Option<(Shape, Vec<Value>)> {
        match (positional, keywords) {
            (Positional::Known(values), Keywords::Known(keywords))
                if values.len() + keywords.len() <= MAX_ARGUMENTS =>
            {
                let (names, named): (Vec<Name>, Vec<Value>) = keywords.into_iter().unzip();
                Some((
                    Shape { keywords: names, ..Shape::plain(values.len()) },
                    [vec![receiver], values, named].concat(),
                ))
            }
            (positional, keywords) => {
                let operands = vec![receiver, self.array_of(positional), self.hash_of(keywords)?];
                Some((Shape { positional: None, ..Shape::plain(0) }, operands))
            }
        }
    }
}
