//! The host calls that change classes. One that fails gives `UNDEFINED`, and Ruby code then raises its error.

use cranelift_entity::EntityRef;
use inlab_guest_ir::word;

use super::call::Rep::{Any, Bool, Int};
use super::call::{Call, Halt, HostCall};
use super::classes::{Run, class_of, module, name, row};
use crate::ruby::ast::{DeclarationId, Name, Visibility};
use crate::ruby::model::{BlockMethod, ClassKind, Constant, Method, MethodBody, Model, ScopeId, error};

/// The most members that a struct may have.
const MAX_MEMBERS: usize = 250;

pub(super) const CALLS: &[HostCall<Run>] = &[
    row("declare", &[Int, Int, Any], Any, |model, call| {
        model.declare(
            DeclarationId::new(call.args[0] as usize),
            ScopeId::new(call.args[1] as usize),
            class_of(call, 2),
        )
    }),
    row("open_class", &[Any, Any, Any, Bool], Any, |model, call| {
        let superclass = (call.args[2] != word::UNDEFINED).then(|| module(model, call, 2)).transpose()?;
        let is_module = call.args[3] as u32 != 0;
        let class =
            model.open_class(module(model, call, 0)?, &name(model, call.args[1])?, superclass, is_module)?;
        Ok(model.class_object(class).1)
    }),
    row("new_module", &[Any], Any, new_module),
    row("new_struct", &[Any, Any, Any], Any, new_struct),
    row("set_constant", &[Any, Any, Any], Any, |model, call| {
        let value = lasting(model, call, call.args[2]);
        model.set_constant(module(model, call, 0)?, name(model, call.args[1])?, value).map(|()| call.args[2])
    }),
    row("remove_constant", &[Any, Any], Any, |model, call| {
        model.remove_constant(module(model, call, 0)?, &name(model, call.args[1])?).map(|()| word::NIL)
    }),
    row("set_privacy", &[Any, Any, Bool], Any, |model, call| {
        model.set_privacy(module(model, call, 0)?, &name(model, call.args[1])?, call.args[2] as u32 != 0);
        Ok(word::NIL)
    }),
    row("include", &[Any, Any, Bool], Any, |model, call| {
        let before = call.args[2] as u32 != 0;
        model.include(module(model, call, 0)?, module(model, call, 1)?, before).map(|()| word::NIL)
    }),
    row("define_method", &[Any, Any, Any], Any, define_method),
    row("define_delegator", &[Any, Any, Any, Any], Any, |model, call| {
        let [new, accessor, old] = [1, 2, 3].map(|operand| name(model, call.args[operand]));
        let (new, old) = (new?, old?);
        super::classes::expect_foreseen(model, &old)?;
        let (class, code) = (module(model, call, 0)?, model.tree.delegator(&new, &accessor?, &old));
        model.define(class, new, code, ScopeId::TOP, Visibility::Public).map(|()| call.args[1])
    }),
    row("define_accessor", &[Any, Any, Bool], Any, |model, call| {
        let variable = format!("@{}", name(model, call.args[1])?).into();
        model.define_accessor(module(model, call, 0)?, variable, call.args[2] as u32 != 0).map(|()| word::NIL)
    }),
    row("remove_method", &[Any, Any], Any, |model, call| {
        model.remove_method(module(model, call, 0)?, name(model, call.args[1])?).map(|()| word::NIL)
    }),
    row("undef_method", &[Any, Any], Any, |model, call| {
        model.undefine_method(module(model, call, 0)?, name(model, call.args[1])?).map(|()| word::NIL)
    }),
    row("alias_method", &[Any, Any, Any], Any, |model, call| {
        let (new, old) = (name(model, call.args[1])?, name(model, call.args[2])?);
        model.alias(module(model, call, 0)?, new, &old).map(|()| call.args[1])
    }),
    row("set_visibility", &[Any, Any, Any], Any, |model, call| {
        let visibility = Visibility::named(&name(model, call.args[2])?).expect("the core library names one");
        model
            .set_visibility(module(model, call, 0)?, &name(model, call.args[1])?, visibility)
            .map(|()| word::NIL)
    }),
];

/// A value as a constant of translated code.
fn lasting(model: &mut Model, call: &Call, value: u64) -> Constant {
    // A root, so that the collector keeps the object.
    model.statics.variable(value);
    match (word::class_of(value, call.memory), word::immediate_class(value)) {
        (word::FLOAT, _) => {
            Constant::Float(word::to_float(value).map_or_else(|| call.field(value, 0), f64::to_bits))
        }
        (_, Some(_)) => Constant::Word(value),
        (class, None) => Constant::Object(class, value),
    }
}

/// A subclass of the operand, or a module if that is `nil`.
fn new_module(model: &mut Model, call: &mut Call) -> Result<u64, Halt> {
    let class = match call.args[0] {
        word::NIL => model.add_class(ClassKind::Module, None),
        _ if model.is_final(module(model, call, 0)?) => {
            return Err(Halt::Unsupported(
                "making a subclass other than by `class` or `Class.new` is not supported".into(),
            ));
        }
        _ => model.add_subclass(module(model, call, 0)?)?,
    };
    Ok(model.class_object(class).1)
}

/// The last operand is a Proc, or the prototype of a Method.
fn define_method(model: &mut Model, call: &mut Call) -> Result<u64, Halt> {
    let (class, name, closure) = (module(model, call, 0)?, name(model, call.args[1])?, class_of(call, 2));
    let body = match (model.target(closure), model.closure(closure)) {
        (Some(target), _) => target.method.body,
        (None, Some(block)) => {
            let code = &model.tree.codes[block.code];
            let fields = 0..usize::from(code.uses_self) + code.captures.len();
            let fields = fields.map(|index| lasting(model, call, call.field(call.args[2], index))).collect();
            MethodBody::Block(model.block_methods.push(BlockMethod { name: name.clone(), closure, fields }))
        }
        (None, None) => unreachable!("the core library checks the body"),
    };
    model.add_method(class, name, Method::of_user(body, class)).map(|()| call.args[1])
}

fn new_struct(model: &mut Model, call: &mut Call) -> Result<u64, Halt> {
    let (count, slots) = (word::to_int(call.field(call.args[1], 0)) as usize, call.field(call.args[1], 1));
    if count > MAX_MEMBERS {
        return Err(Halt::Limit(format!("a struct may have at most {MAX_MEMBERS} members")));
    }
    let members: Vec<Name> =
        (0..count).map(|index| name(model, call.field(slots, index))).collect::<Result<_, _>>()?;
    if let Some(index) = (1..count).find(|&index| members[..index].contains(&members[index])) {
        return Err(error("ArgumentError", format!("duplicate member: {}", members[index])));
    }
    let keyword_init = Some(call.args[2]).filter(|&flag| flag != word::UNDEFINED);
    let class = model.add_struct(module(model, call, 0)?, members, keyword_init)?;
    Ok(model.class_object(class).1)
}
