//! From the tree to IR, one customised function at a time.
//!
//! Local variables that no block shares are SSA values, carried through the code in an environment. Methods
//! that translate something give `None` if control never comes out of it, so `?` skips dead code.

mod calls;
mod control;
mod dynamic;
mod flow;
mod objects;
mod parameters;
mod primitives;
mod reflection;
mod values;
mod variables;

use std::sync::Arc;

use inlab_guest_ir::ir::{Builder, ClassId, Control, FuncId, Function, Origin, RubyOp, Type, Value};
use inlab_guest_ir::params::Params;
use inlab_guest_ir::word;
use rustc_hash::FxHashMap;

use super::ast::{Code, CodeId, CodeKind, Expr, Kind, Opening};
use super::model::{Constant, Context, Model, Query, Recipe, ScopeId, Shape, known};
use super::source::Sources;
use calls::Actuals;
use flow::Enclosing;

/// The most calls and blocks of IR that one function may have. wasmtime needs a gigabyte to compile that many.
const MAX_SIZE: usize = 50_000;
/// The most that this may come to times its variables. Each may be live at each, which costs time and memory.
const MAX_SIZE_TIMES_VARIABLES: usize = 10_000_000;

struct Translator<'a> {
    model: &'a mut Model,
    sources: &'a Sources,
    b: Builder<'a>,
    code: &'a Code,
    code_id: Option<CodeId>,
    context: Context,
    /// `self`, or in a block the closure.
    receiver: Value,
    /// In a block, the class of the closure.
    closure: Option<ClassId>,
    /// The fields of that closure that this function has other values for.
    replaced_fields: FxHashMap<usize, Value>,
    /// Whether it makes do with any number of arguments, as a block does unless it has become a method.
    is_lenient: bool,
    /// This and the enclosing pieces of code that were passed a block.
    given_blocks: Vec<CodeId>,
    /// Values that are known to be closures.
    blocks: Vec<Value>,
    /// The value, or the cell, of each local variable.
    env: Vec<Value>,
    temporaries: FxHashMap<u32, Value>,
    /// What `...` stands for.
    forwarded: Option<Actuals>,
    /// The loops and handlers around this point, innermost last.
    enclosing: Vec<Enclosing<'a>>,
    sites: u32,
}

pub(super) fn function(model: &mut Model, sources: &Sources, id: FuncId) -> Function {
    let recipe = model.functions[id].clone();
    let code_id = model.code_of(&recipe);
    let operands = recipe.operands();
    let blank = Function::new(id, &vec![Type::Tagged; operands], &[Type::Tagged]);
    translate(model, sources, blank.clone(), code_id, recipe).unwrap_or_else(|| {
        let message = "this method, block or file has too many calls, branches and variables".into();
        let refusal = Recipe::Failure { class: None, message, operands };
        translate(model, sources, blank, code_id, refusal).expect("a refusal is small")
    })
}

/// Fills in `function`, unless it would be too large.
fn translate(
    model: &mut Model,
    sources: &Sources,
    mut function: Function,
    code_id: Option<CodeId>,
    recipe: Recipe,
) -> Option<Function> {
    let code = code_id.map(|code| Arc::clone(&model.tree.codes[code])).unwrap_or_default();
    let (entry, params) = (function.entry, function.params().to_vec());
    let mut translator = Translator {
        model,
        sources,
        b: Builder::new(&mut function, entry, Origin::root(code.body.at)),
        code: &code,
        code_id,
        context: Context::NONE,
        receiver: params[0],
        closure: None,
        replaced_fields: FxHashMap::default(),
        is_lenient: code.kind == CodeKind::Block,
        given_blocks: Vec::new(),
        blocks: Vec::new(),
        env: Vec::new(),
        temporaries: FxHashMap::default(),
        forwarded: None,
        enclosing: Vec::new(),
        sites: 0,
    };
    if let Some(result) = translator.follow(recipe, &params[1..]) {
        translator.b.exit(Control::Return, &[result]);
    }
    if translator.is_too_large() {
        return None;
    }
    remove_leftovers(&mut function);
    Some(function)
}

/// Drops unused values, empty blocks and needless block parameters. All real optimising is left to the
/// compiler, where it is metered.
fn remove_leftovers(function: &mut Function) {
    let params = Params { opt_fold: false, opt_gvn: false, opt_unbox: false, ..Params::default() };
    inlab_guest_ir::passes::simplify(function, &params);
    function.compact();
}

impl<'a> Translator<'a> {
    fn follow(&mut self, recipe: Recipe, arguments: &[Value]) -> Option<Value> {
        self.create_variables();
        match recipe {
            Recipe::Main(file) => self.main(file),
            Recipe::Constant(value) => Some(self.constant(value)),
            Recipe::Failure { class: Some(class), message, .. } => self.fail(class, &message),
            Recipe::Failure { class: None, message, .. } => self.refuse(&message),
            Recipe::Code(_, context, shape) => {
                self.context = context;
                if self.code.uses_self {
                    self.receiver = self.op(RubyOp::Cast(context.class), &[self.receiver]);
                }
                self.body(&shape, arguments)
            }
            Recipe::Block(class, shape) => {
                self.enter_block(class);
                self.receiver = self.op(RubyOp::Cast(class), &[self.receiver]);
                self.body(&shape, arguments)
            }
            Recipe::Rebound(class, context, shape) => {
                self.enter_block(class);
                self.receiver = self.op(RubyOp::Cast(class), &[self.receiver]);
                self.replace_self(context, arguments[0]);
                self.body(&shape, &arguments[1..])
            }
            Recipe::BlockMethod(id, context, shape) => self.block_method(id, context, &shape, arguments),
            Recipe::Redirect { selector, plain, .. } => self.redirect(selector, plain, arguments),
            Recipe::Shift(function, _) => self.send(Query::Function(function), arguments),
            Recipe::MissingConstant(module, name) => {
                let (module, name) = (self.class_value(module), self.symbol(&name));
                self.helper(module, "__missing_constant", &[name])
            }
        }
    }

    fn enter_block(&mut self, class: ClassId) {
        let closure = self.model.closure(class).expect("only closures can be called");
        (self.context, self.given_blocks) = (closure.context, closure.given_blocks.clone());
        self.closure = Some(class);
    }

    fn body(&mut self, shape: &Shape, arguments: &[Value]) -> Option<Value> {
        self.given_blocks.extend(self.code_id.filter(|_| shape.block));
        self.bind(shape, arguments)?;
        self.expr(&self.code.body)
    }

    fn main(&mut self, file: CodeId) -> Option<Value> {
        let main = self.main_object();
        let run = Query::Run { code: file, scope: ScopeId::TOP, opening: Opening::File };
        let (result, unwound) = self.guarded(flow::Cleanup::None, |this| this.send(run, &[main]));
        self.b.exit(Control::Return, &[result?]);
        // No `break` or `return` can get this far, as its frame would have caught it.
        let exception = self.enter(unwound)?[1];
        self.library("uncaught", &[exception])
    }

    /// Runs `translate` with the position of `expr`.
    fn at<T>(&mut self, expr: &Expr, translate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.b.origin, Origin::root(expr.at));
        let result = translate(self);
        self.b.origin = outer;
        result
    }

    fn is_too_large(&self) -> bool {
        let size = self.sites as usize + self.b.function.blocks.len();
        size > MAX_SIZE || size.saturating_mul(self.env.len()) > MAX_SIZE_TIMES_VARIABLES
    }

    fn expr(&mut self, expr: &'a Expr) -> Option<Value> {
        if self.is_too_large() {
            return self.never_returns();
        }
        self.at(expr, |this| this.evaluate(expr))
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Option<Vec<Value>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn evaluate(&mut self, expr: &'a Expr) -> Option<Value> {
        match &expr.kind {
            Kind::Word(_) | Kind::Large(..) | Kind::Float(_) | Kind::Text(_) | Kind::Symbol(_) => {
                self.model.literal(expr).map(|value| self.constant(value))
            }
            Kind::SelfValue => Some(self.self_value()),
            Kind::Array(items) => self.array_literal(items),
            Kind::Hash(pairs) => self.hash_literal(pairs),
            Kind::Get(place) => self.get(place),
            Kind::Set(place, value) => self.expr(value).and_then(|value| self.set(place, value)),
            Kind::Constant { owner, name, optional } => self.lookup(owner.as_deref(), name, *optional),
            Kind::Sequence(steps) => Some(self.exprs(steps)?.pop().unwrap_or_else(|| self.word(word::NIL))),
            Kind::If(arms, otherwise) => self.conditional(arms, otherwise),
            Kind::And(left, right) => self.short_circuit(left, right, false),
            Kind::Or(left, right) => self.short_circuit(left, right, true),
            Kind::While(data) => self.while_loop(data),
            Kind::Jump(jump, value) => self.expr(value).and_then(|value| self.jump(*jump, value)),
            Kind::Escape(tag, value) => self.expr(value).and_then(|value| self.escape(*tag, value)),
            Kind::Returnable(tag, body) => self.escapable(*tag, control::RETURN, |this| this.expr(body)),
            Kind::Rescue(data) => self.rescue(data),
            Kind::Ensure(body, clause) => self.ensure(body, clause),
            Kind::Call(call) => self.call(call),
            Kind::Closure(code) => Some(self.make_closure(*code)),
            Kind::Primitive(name, operands) => self.primitive(name, operands),
            Kind::Host(name, operands) => {
                self.exprs(operands).and_then(|operands| self.checked_host(name, &operands))
            }
            Kind::Declare(id) => self.declare(*id),
            &Kind::Run(ref receiver, code, opening) => {
                let receiver = self.expr(receiver)?;
                self.send(Query::Run { code, scope: self.context.scope, opening }, &[receiver])
            }
        }
    }

    fn main_object(&mut self) -> Value {
        self.constant(Constant::Object(known::MAIN, self.model.main_object))
    }

    /// Stops at a mistake in the core library. Its tests translate every method, so users never get here.
    fn mistake(&self, message: &str) -> ! {
        panic!("{}", self.sources.diagnostic(self.b.origin.position, message.into()))
    }
}
