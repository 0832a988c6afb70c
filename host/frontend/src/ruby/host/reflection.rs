//! The host calls behind reflection. Lists are frozen, static Arrays.

use inlab_guest_ir::ir::ClassId;
use inlab_guest_ir::word;

use super::call::Rep::{Any, Bool};
use super::call::{Call, Halt, HostCall};
use super::classes::{Run, class_of, expect_foreseen, module, name, row};
use crate::ruby::ast::Name;
use crate::ruby::model::{ClassKind, Method, MethodBody, Model, ScopeId, Target, known, stamp_variable};

pub(super) const CALLS: &[HostCall<Run>] = &[
    row("ancestors", &[Any], Any, |model, call| {
        let mut ancestors = model.ancestors(module(model, call, 0)?);
        ancestors.retain(|&class| !is_hidden(model, class));
        Ok(modules(model, ancestors))
    }),
    row("subclasses", &[Any], Any, |model, call| {
        let parent = Some(module(model, call, 0)?);
        model.take_steps(model.classes.len());
        let mut found: Vec<ClassId> = model.classes.keys().rev().collect();
        found.retain(|&class| {
            let data = &model.classes[class];
            data.superclass == parent && matches!(data.kind, ClassKind::Class) && !is_hidden(model, class)
        });
        Ok(modules(model, found))
    }),
    row("attached_object", &[Any], Any, |model, call| {
        Ok(model.attached_object(module(model, call, 0)?).unwrap_or(word::NIL))
    }),
    row("method_names", &[Any], Any, |model, call| {
        let class = module(model, call, 0)?;
        let own = model.classes[class].methods.iter().filter(|(_, method)| !method.shortcut);
        Ok(names_in_order(model, class, own.map(|(name, _)| name.clone()).collect()))
    }),
    row("visibility", &[Any, Any, Bool], Any, |model, call| {
        let (class, name) = (module(model, call, 0)?, name(model, call.args[1])?);
        let own = model.classes[class].methods.get(&name).copied();
        let own = own.filter(|method| !method.shortcut && method.body != MethodBody::Undefined);
        let method = if call.args[2] as u32 != 0 { model.visible_method(class, &name) } else { own };
        Ok(method.map_or(word::NIL, |method| model.symbol(&method.visibility.name().into())))
    }),
    row("constant_names", &[Any], Any, |model, call| {
        let class = module(model, call, 0)?;
        let data = &model.classes[class];
        let public = data.constants.keys().filter(|name| !data.private_constants.contains(name));
        Ok(names_in_order(model, class, public.cloned().collect()))
    }),
    row("owns_constant", &[Any, Any], Bool, |model, call| {
        Ok(model.classes[module(model, call, 0)?].constants.contains_key(&name(model, call.args[1])?).into())
    }),
    row("nesting", &[Any], Any, |model, call| {
        let nesting = model.nesting(ScopeId::from_u32(word::to_int(call.args[0]) as u32)).collect();
        Ok(modules(model, nesting))
    }),
    row("static_variables", &[Any, Bool], Any, static_variables),
    row("class_variable", &[Any, Any], Any, |model, call| {
        let (ancestors, name) = (model.ancestors(module(model, call, 0)?), name(model, call.args[1])?);
        let address = ancestors.iter().find_map(|&class| model.classes[class].variables.get(&name).copied());
        Ok(address.map_or(word::UNDEFINED, |address| read(model, call, address)))
    }),
    row("set_class_variable", &[Any, Any, Any], Any, |model, call| {
        let address = model.class_variable_of(module(model, call, 0)?, &name(model, call.args[1])?) as usize;
        model.statics.flush(call.memory);
        call.memory[address..address + 8].copy_from_slice(&call.args[2].to_le_bytes());
        Ok(word::NIL)
    }),
    row("find_method", &[Any, Any, Any, Bool], Any, find_method),
    row("bind", &[Any, Any], Any, |model, call| {
        let target = Target { class: class_of(call, 1), ..target(model, call, 0) };
        Ok(another_prototype(model, call, target))
    }),
    row("super_method", &[Any], Any, |model, call| {
        let old = target(model, call, 0);
        let name = model.original_name(&old);
        let Some(method) = model.find_super(old.origin, old.method.owner, &name, false) else {
            return Ok(word::NIL);
        };
        Ok(another_prototype(model, call, Target { method, name, ..old }))
    }),
    row("about_method", &[Any], Any, about_method),
    row("same_method", &[Any, Any], Bool, |model, call| {
        let [a, b] = [0, 1].map(|operand| target(model, call, operand).method);
        Ok(((a.body, a.owner) == (b.body, b.owner)).into())
    }),
    row("parameters", &[Any], Any, parameters),
];

/// Whether a class or module is one of the library's helpers.
fn is_hidden(model: &Model, class: ClassId) -> bool {
    let data = &model.classes[class];
    matches!(data.kind, ClassKind::Closure(_) | ClassKind::Method(_))
        || data.core && data.name.as_ref().is_some_and(|name| name.starts_with("Core::"))
}

fn modules(model: &mut Model, classes: Vec<ClassId>) -> u64 {
    let objects = classes.into_iter().map(|class| model.class_object(class).1).collect();
    model.list(objects)
}

fn symbols(model: &mut Model, names: &[Name]) -> u64 {
    model.take_steps(names.len());
    let symbols = names.iter().map(|name| model.symbol(name)).collect();
    model.list(symbols)
}

/// The user's names in the order of their definitions, after the library's.
fn names_in_order(model: &mut Model, class: ClassId, mut names: Vec<Name>) -> u64 {
    let history = &model.classes[class].history;
    model.go_through(names.len() * history.len());
    names.sort_by_cached_key(|name| (history.iter().position(|other| other == name), name.clone()));
    symbols(model, &names)
}

fn read(model: &mut Model, call: &mut Call, address: u32) -> u64 {
    model.statics.flush(call.memory);
    call.word_at(address as usize)
}

/// The class variables of a module that have been set, or else the instance variables of the operand.
fn static_variables(model: &mut Model, call: &mut Call) -> Result<u64, Halt> {
    let of_module = call.args[1] as u32 != 0;
    let class = if of_module { module(model, call, 0)? } else { class_of(call, 0) };
    let (variables, mut set) = (model.classes[class].variables.clone(), Vec::new());
    for (name, &address) in &variables {
        let stamp = variables.get(&stamp_variable(name)).map(|&address| read(model, call, address));
        let order = match stamp.filter(|&stamp| stamp != word::NIL) {
            _ if of_module => (name.starts_with("@@") && read(model, call, address) != word::UNDEFINED)
                .then_some(address.into()),
            stamp => stamp,
        };
        set.extend(order.map(|order| (order, name.clone())));
    }
    set.sort();
    Ok(symbols(model, &set.into_iter().map(|(_, name)| name).collect::<Vec<_>>()))
}

fn target(model: &Model, call: &Call, operand: usize) -> Target {
    Target::clone(model.target(class_of(call, operand)).expect("the core library passes a Method"))
}

fn another_prototype(model: &mut Model, call: &Call, target: Target) -> u64 {
    let method_class = model.visible_class(class_of(call, 0));
    model.prototype(method_class, target)
}

/// From the class `Method`, a module and a name, gives a prototype or `nil`. If the last operand is set, the prototype
/// runs `method_missing`.
fn find_method(model: &mut Model, call: &mut Call) -> Result<u64, Halt> {
    let (origin, name) = (module(model, call, 1)?, name(model, call.args[2])?);
    expect_foreseen(model, &name)?;
    let method = match model.visible_method(origin, &name) {
        _ if call.args[3] as u32 != 0 => {
            let code = model.relay("__missing", vec!["method".into(), name.clone()]);
            Method { core: true, ..Method::of_user(MethodBody::Code(code, ScopeId::TOP), origin) }
        }
        Some(Method { body: MethodBody::Unsupported, owner, .. }) => {
            return Err(Halt::Unsupported(format!("{} is not supported", model.method_name(owner, &name))));
        }
        Some(method) => method,
        None => return Ok(word::NIL),
    };
    let target = Target { method, name, origin, class: known::OBJECT };
    Ok(model.prototype(module(model, call, 0)?, target))
}

/// The name, the original name, the owner and the visibility of a Method.
fn about_method(model: &mut Model, call: &mut Call) -> Result<u64, Halt> {
    let target = target(model, call, 0);
    // An alias, a change of visibility or one of the library's copies belongs to the class that it was made in.
    let holds_it = |&class: &ClassId| {
        let own = model.classes[class].methods.get(&target.name);
        own.is_some_and(|own| !own.shortcut && own.body == target.method.body)
    };
    let owner = model.ancestors(target.origin).into_iter().find(holds_it).unwrap_or(target.method.owner);
    let names = [target.name.clone(), model.original_name(&target), target.method.visibility.name().into()];
    let [name, original, visibility] = names.map(|name| model.symbol(&name));
    let owner = model.class_object(owner).1;
    Ok(model.list(vec![name, original, owner, visibility]))
}

/// The kind and the name of each parameter of a Proc or a Method, or `nil` for the library's code.
fn parameters(model: &mut Model, call: &mut Call) -> Result<u64, Halt> {
    let Some((code, _)) = model.callable(class_of(call, 0)).filter(|(code, _)| !code.core) else {
        return Ok(word::NIL);
    };
    let mut list = Vec::new();
    for (kind, name) in code.params.listed.clone() {
        let names: Vec<Name> = [kind.into()].into_iter().chain(name).collect();
        list.push(symbols(model, &names));
    }
    Ok(model.list(list))
}
