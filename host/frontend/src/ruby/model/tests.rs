//! Translates every method of the core library, which finds misspelt primitives, fields and constants.

use inlab_guest_ir::ir::{ClassId, FuncId};
use inlab_guest_ir::verify::verify;

use super::{Caller, ClassKind, MethodBody, Query, Recipe, Shape};
use crate::ruby::ast::{CodeId, Name};
use crate::ruby::core_files::{FILES, loaded_for};
use crate::ruby::{Files, Program};

struct OneFile(String);

impl Files for OneFile {
    fn bytes(&self, _: usize) -> &[u8] {
        self.0.as_bytes()
    }

    fn require(&mut self, _: usize, name: &str) -> Result<usize, String> {
        panic!("the program requires {name}")
    }
}

/// The calls that a method is tried with: the fewest and the most arguments, a splat, and a block or none.
fn shapes(program: &Program, code: CodeId) -> [Shape; 3] {
    let (least, most) = program.model.tree.codes[code].params.bounds();
    let shape = |positional, block| Shape { positional, keywords: Vec::new(), block };
    [shape(Some(least), true), shape(most.or(Some(least + 1)), false), shape(None, true)]
}

/// A class whose instances have the methods of `owner`.
fn receiver_for(program: &Program, owner: ClassId) -> Option<ClassId> {
    let model = &program.model;
    let is_abstract = [super::known::MODULE, super::known::CLASS];
    let has_instances = |&class: &ClassId| !model.is_module(class) && !is_abstract.contains(&class);
    let inherits = |&class: &ClassId| model.ancestors(class).contains(&owner);
    [owner].into_iter().chain(model.classes.keys()).filter(has_instances).find(inherits)
}

#[test]
fn every_core_method_translates_to_valid_ir() {
    let mut program = whole_library(true);
    // These switch on the library's rarer paths.
    program.model.tree.facts.makes_raw_bytes = true;
    program.model.tree.facts.reenters_equality = true;
    program.model.tree.facts.methods.extend(["to_ary", "to_str", "to_hash", "default"].map(Name::from));
    for owner in program.model.classes.keys().collect::<Vec<_>>() {
        let Some(receiver) = receiver_for(&program, owner) else { continue };
        let methods = program.model.classes[owner].methods.clone();
        let mut methods: Vec<(Name, MethodBody)> =
            methods.into_iter().map(|(name, method)| (name, method.body)).collect();
        methods.sort_by(|a, b| a.0.cmp(&b.0));
        for (name, body) in methods {
            let MethodBody::Code(code, _) = body else { continue };
            for shape in shapes(&program, code) {
                let query = Query::Method { name: name.clone(), shape, caller: Caller::CoreItself };
                let selector = program.model.selectors.intern(query);
                let function = program.resolve(receiver, selector);
                check(&mut program, function);
            }
        }
    }
    // Translating a block can add more.
    let mut next = 0;
    while let Some(class) = program.model.classes.get(ClassId::at(next)) {
        if let ClassKind::Closure(closure) = &class.kind {
            let [shape, ..] = shapes(&program, closure.code);
            let function = program.model.functions.intern(Recipe::Block(ClassId::at(next), shape));
            check(&mut program, function);
        }
        next += 1;
    }
    assert!(next > 500, "only {next} classes were made");
}

#[test]
fn the_library_has_no_method_that_cruby_lacks() {
    let model = whole_library(false).model;
    let mut extra = Vec::new();
    for (class, data) in model.classes.iter() {
        let ancestors = model.ancestors(class);
        let is_listed = |name: &Name| {
            ancestors.iter().any(|&class| model.classes[class].methods.get(name).is_some_and(|m| !m.shortcut))
        };
        let named = model.attached(class).unwrap_or(class);
        if !model.class_name(named).starts_with("Core") {
            let unlisted = data.methods.keys().filter(|name| !name.starts_with("__") && !is_listed(name));
            extra.extend(unlisted.map(|name| model.method_name(class, name)));
        }
    }
    assert_eq!(extra, [""; 0]);
}

/// A program that needs every core file, or all but those that must be required.
fn whole_library(with_required: bool) -> Program {
    let words = FILES.iter().flat_map(|(_, text)| loaded_for(text)).filter(|word| !word.ends_with(".rb"));
    let line = |word: &str| match word.starts_with('"') {
        true => with_required.then(|| format!("require {word}\n")),
        false => Some(format!(":\"{word}\"\n")),
    };
    let text = words.filter_map(line).collect();
    Program::load("all.rb", &mut OneFile(text), &[]).unwrap_or_else(|error| panic!("{error}"))
}

fn check(program: &mut Program, id: FuncId) {
    let function = program.function(id);
    verify(&function, None)
        .unwrap_or_else(|error| panic!("{}: {error}\n{function}", program.function_name(id)));
}
