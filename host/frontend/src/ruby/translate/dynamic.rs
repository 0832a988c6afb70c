//! Calls whose name, target or `self` is decided as the program runs.
//!
//! Each becomes a send to an object whose class says what to do, so that a site profiles it as it does any receiver: a
//! name's dispatcher, a Method or a closure.

use inlab_guest_ir::ir::{FuncId, Op, RubyOp, Selector, Value};
use inlab_guest_ir::word;

use super::Translator;
use super::calls::{Actuals, Positional};
use super::control::RETURN;
use crate::ruby::ast::{Call, CallStyle, Name, Var};
use crate::ruby::model::{BY_NAME, BlockMethodId, Caller, Context, Query, Shape, known};

impl<'a> Translator<'a> {
    pub(super) fn is_by_name(&self, call: &Call) -> bool {
        let arguments = &call.arguments;
        let fits = |count| {
            let is_plain = arguments.items.iter().all(|item| !item.splat) && arguments.keywords.is_empty();
            self.code.core || arguments.items.len() == count && is_plain && !arguments.forwards
        };
        call.style != CallStyle::Super
            && arguments.items.first().is_some_and(|name| !name.splat)
            && BY_NAME.iter().any(|row| *call.name == *row.method && row.count.is_none_or(fits))
            && (self.code.core || self.is_universal(&call.name))
    }

    pub(super) fn call_by_name(&mut self, call: &'a Call, receiver: Value) -> Option<Value> {
        let name = self.expr(&call.arguments.items[0].value)?;
        let Actuals { positional, keywords } = self.actuals(&call.arguments, 1)?;
        if let Some(name) =
            self.known_symbol(name).filter(|name| self.code.core || self.model.suits(&call.name, name))
        {
            return self.with_block(
                &call.arguments,
                receiver,
                Actuals { positional, keywords },
                |this, shape, operands| {
                    let query = this.query_by_name(&call.name, name.clone(), shape);
                    this.send(query, &operands)
                },
            );
        }
        let row = BY_NAME.iter().find(|row| *call.name == *row.method)?;
        let dispatcher = self.helper(name, &format!("__{}", row.field), &[])?;
        let positional = self.joined(Positional::Known(vec![receiver]), positional)?;
        self.with_block(
            &call.arguments,
            dispatcher,
            Actuals { positional, keywords },
            |this, shape, operands| {
                this.send(Query::Method { name: "call".into(), shape, caller: Caller::CoreItself }, &operands)
            },
        )
    }

    fn known_symbol(&self, value: Value) -> Option<Name> {
        let Op::Ruby(RubyOp::Object(known::SYMBOL, symbol)) = self.b.function.producer(value)?.op else {
            return None;
        };
        self.model.statics.symbol_name(symbol).cloned()
    }

    fn query_by_name(&mut self, method: &str, name: Name, shape: Shape) -> Query {
        let code = match method {
            "send" | "__send__" => return Query::Method { name, shape, caller: Caller::Itself },
            "public_send" => return Query::Method { name, shape, caller: Caller::Outside(None) },
            "__constant" => return Query::ConstGet(name),
            "__variable_stamp" => self.model.probe("stamp", name),
            "__remove_variable" => self.model.probe("unset", name),
            _ => self.model.accessor(name, method == "instance_variable_set"),
        };
        Query::Accessor { code, shape }
    }

    /// The name of the running method, given the one that this code is written in. That is empty if there is none.
    pub(super) fn method_name(&self, written: &Name) -> Option<Name> {
        let defined = self.context.method.map(|id| &self.model.block_methods[id].name);
        Some(defined.unwrap_or(written).clone()).filter(|name| !name.is_empty())
    }

    /// Runs the target of `self`, a Method, on the first operand.
    pub(super) fn run_method(&mut self, shape: Shape, operands: &[Value]) -> Option<Value> {
        let Some(target) = self.model.target(self.context.class).cloned() else {
            return self.refuse("a Method with no target is not supported");
        };
        let function = self.model.customise(target.method, &target.name, target.class, shape);
        self.send(Query::Function(function), operands)
    }

    /// Runs the block of a call with the receiver, which is `self` here, as its own `self`.
    pub(super) fn rebind(
        &mut self,
        is_module: bool,
        shape: Shape,
        mut operands: Vec<Value>,
    ) -> Option<Value> {
        if !shape.block {
            return self.fail("LocalJumpError", "no block given");
        }
        operands.rotate_right(1);
        let shape = Shape { block: false, ..shape };
        self.send(Query::Rebind { class: self.context.class, is_module, shape }, &operands)
    }

    /// Gives a block another `self`, unless it has no use for one.
    pub(super) fn replace_self(&mut self, context: Context, object: Value) {
        self.context = context;
        if self.code.uses_self && !self.code.core {
            let object = self.op(RubyOp::Cast(context.class), &[object]);
            self.replaced_fields.insert(0, object);
        }
    }

    /// The body of a method that `define_method` has made of a block.
    pub(super) fn block_method(
        &mut self,
        id: BlockMethodId,
        context: Context,
        shape: &Shape,
        arguments: &[Value],
    ) -> Option<Value> {
        self.enter_block(self.model.block_methods[id].closure);
        self.is_lenient = false;
        for (index, field) in self.model.block_methods[id].fields.clone().into_iter().enumerate() {
            let value = self.constant(field);
            self.replaced_fields.insert(index, value);
        }
        self.replace_self(context, self.receiver);
        // `return` and `break` now leave this frame, so the variables that they go through get new cells.
        let mut tags = Vec::new();
        for (index, &var) in self.code.captures.iter().enumerate() {
            if self.model.tree.variables[var].is_tag {
                let (class, nil) = (self.model.cell_class(var), self.word(word::NIL));
                let cell = self.op(RubyOp::Alloc(class), &[nil]);
                self.replaced_fields.insert(usize::from(self.code.uses_self) + index, cell);
                tags.push(var);
            }
        }
        self.returnable_body(&tags, shape, arguments)
    }

    fn returnable_body(&mut self, tags: &[Var], shape: &Shape, arguments: &[Value]) -> Option<Value> {
        let Some((&tag, others)) = tags.split_first() else { return self.body(shape, arguments) };
        self.escapable(tag, RETURN, |this| this.returnable_body(others, shape, arguments))
    }

    /// A send that the receiver's singleton class may have its own answer for.
    pub(super) fn redirect(
        &mut self,
        selector: Selector,
        plain: FuncId,
        arguments: &[Value],
    ) -> Option<Value> {
        let stand_in = self.helper(self.receiver, "__stand_in", &[])?;
        let (has_one, operands) = (self.truth(stand_in), [&[stand_in, self.receiver], arguments].concat());
        self.either(
            has_one,
            |this| this.send(Query::OnBehalf(selector, operands.len()), &operands),
            |this| this.send(Query::Function(plain), &operands[1..]),
        )
    }

    /// Whether a call of `name` that is written here would find a method. `receiver` is `None` for `self`.
    pub(super) fn has_method(&mut self, receiver: Option<Value>, name: Name) -> Option<Value> {
        let from = self.model.tree.facts.protects.then_some(self.context.class);
        let caller = if receiver.is_some() { Caller::Outside(from) } else { Caller::Itself };
        let receiver = receiver.unwrap_or_else(|| self.self_value());
        self.send(Query::Responds { name, caller }, &[receiver])
    }
}
