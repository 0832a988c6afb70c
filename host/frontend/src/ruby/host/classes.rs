//! The host calls that look at classes and symbols.

use inlab_guest_ir::ir::{ClassId, Position};
use inlab_guest_ir::word;

use super::call::Rep::{Any, Bool, Int};
use super::call::{Call, Halt, HostCall, Rep};
use crate::ruby::ast::Name;
use crate::ruby::model::{Model, error};

pub(super) type Run = fn(&mut Model, &mut Call) -> Result<u64, Halt>;

/// The longest name that a Symbol made at run time may have, in bytes.
const MAX_SYMBOL_BYTES: usize = 1 << 16;

pub(super) const fn row(name: &'static str, params: &'static [Rep], result: Rep, run: Run) -> HostCall<Run> {
    HostCall { name, params, result, pure: false, run }
}

pub(super) const CALLS: &[HostCall<Run>] = &[
    row("module_name", &[Any], Any, |model, call| {
        let name = model.classes[module(model, call, 0)?].name.clone();
        Ok(name.map_or(word::NIL, |name| model.text(name.as_bytes())))
    }),
    row("module_text", &[Any], Any, |model, call| {
        Ok(model.text(model.module_text(module(model, call, 0)?).as_bytes()))
    }),
    row("describe", &[Any], Any, |model, call| {
        Ok(model.text(model.instance_name(class_of(call, 0)).as_bytes()))
    }),
    row("class_of", &[Any], Any, |model, call| Ok(model.class_object(class_of(call, 0)).1)),
    row("stand_in", &[Any], Any, |model, call| Ok(model.add_stand_in(class_of(call, 0), call.args[0]))),
    row("next_hook", &[], Any, |model, _| {
        Ok(model.due_hooks.pop_front().map_or(word::NIL, |hook| model.list(hook.to_vec())))
    }),
    row("last_error", &[], Any, |model, _| Ok(model.text(model.last_error.clone().as_bytes()))),
    row("is_private_constant", &[Any, Any], Bool, |model, call| {
        Ok(model.is_private_constant(module(model, call, 0)?, &name(model, call.args[1])?).into())
    }),
    row("inherits", &[Any, Any], Bool, |model, call| {
        Ok(model.ancestors(module(model, call, 0)?).contains(&module(model, call, 1)?).into())
    }),
    row("responds", &[Any, Any, Bool], Bool, |model, call| {
        Ok(model.responds(class_of(call, 0), &name(model, call.args[1])?, call.args[2] as u32 != 0).into())
    }),
    row("takes_one", &[Any, Any], Bool, |model, call| {
        let method = model.visible_method(class_of(call, 0), &name(model, call.args[1])?);
        let code = method.and_then(|method| model.code_of_method(method));
        Ok(code.is_some_and(|code| model.tree.codes[code].params.bounds().1 == Some(1)).into())
    }),
    row("intern", &[Any, Int], Any, |model, call| match std::str::from_utf8(text(model, call)) {
        Ok(name) if name.len() <= MAX_SYMBOL_BYTES => Ok(model.symbol(&name.into())),
        Ok(_) => Err(Halt::Limit(format!("a Symbol may have at most {MAX_SYMBOL_BYTES} bytes"))),
        Err(_) => Err(Halt::Unsupported("a Symbol that is not UTF-8 is not supported".into())),
    }),
    row("literal_text", &[Any, Int], Any, |model, call| {
        let text = text(model, call);
        Ok(if model.tree.facts.texts.contains(text) { model.text(text) } else { word::NIL })
    }),
    row("symbol_proc", &[Any], Any, |model, call| {
        let code = model.tree.symbol_lambda(name(model, call.args[0])?, Position::NONE, false);
        Ok(model.static_closure(code))
    }),
    row("dispatcher", &[Any, Any], Any, |model, call| {
        let (method, given) = (name(model, call.args[0])?, name(model, call.args[1])?);
        if method.ends_with("send") {
            expect_foreseen(model, &given)?;
        }
        Ok(model.dispatcher(&method, &given))
    }),
    row("copy_singleton", &[Any, Any], Any, |model, call| {
        model.copy_singleton(class_of(call, 0), class_of(call, 1));
        Ok(word::NIL)
    }),
    row("refuse", &[Any], Any, |model, call| Err(Halt::Unsupported(name(model, call.args[0])?.to_string()))),
];

pub(super) fn class_of(call: &Call, operand: usize) -> ClassId {
    word::class_of(call.args[operand], call.memory)
}

pub(super) fn module(model: &Model, call: &Call, operand: usize) -> Result<ClassId, Halt> {
    let class = class_of(call, operand);
    model
        .attached(class)
        .ok_or_else(|| error("TypeError", format!("{} is not a class or module", model.instance_name(class))))
}

pub(super) fn name(model: &Model, symbol: u64) -> Result<Name, Halt> {
    let name =
        model.statics.symbol_name(symbol).ok_or_else(|| error("TypeError", "a name must be a Symbol"))?;
    model.go_through(name.len());
    Ok(name.clone())
}

fn text<'c>(model: &Model, call: &'c Call) -> &'c [u8] {
    model.go_through(call.text(0).len());
    call.text(0)
}

/// Code has been translated on the strength of the program's text, so a computed name must not contradict it.
pub(super) fn expect_foreseen(model: &Model, name: &str) -> Result<(), Halt> {
    if model.suits("send", name) {
        return Ok(());
    }
    Err(Halt::Unsupported(format!(
        "calling `{name}` in a program that never spells out that name is not supported"
    )))
}
