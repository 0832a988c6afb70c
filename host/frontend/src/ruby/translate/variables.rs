//! Variables of every kind, constants, and closures.
//!
//! A closure is flat: `self` if the block uses it, then each variable that it captures, by value or as a cell.

use std::sync::Arc;

use inlab_guest_ir::ir::{Field, Holds, Position, RubyOp, Value};
use inlab_guest_ir::word;

use super::Translator;
use crate::ruby::ast::{CodeId, Expr, Name, Place, Var};
use crate::ruby::model::{Closure, Constant, Query, Storage};

impl<'a> Translator<'a> {
    pub(super) fn create_variables(&mut self) {
        let nil = self.word(word::NIL);
        for &var in &self.code.locals {
            let value = self.cell_field(var).map_or(nil, |field| self.op(RubyOp::Alloc(field.owner), &[nil]));
            self.env.push(value);
        }
    }

    /// The one field of the variable's cell, if it has a cell.
    fn cell_field(&mut self, var: Var) -> Option<Field> {
        let owner = self.model.tree.variables[var].in_cell.then(|| self.model.cell_class(var))?;
        Some(Field { owner, index: 0, holds: Holds::Any, constant: false })
    }

    fn captured(&mut self, index: usize, holds: Holds) -> Value {
        if let Some(&value) = self.replaced_fields.get(&index) {
            return value;
        }
        let owner = self.closure.expect("only blocks capture");
        self.op(
            RubyOp::GetField(Field { owner, index: index as u16, holds, constant: true }),
            &[self.receiver],
        )
    }

    pub(super) fn self_value(&mut self) -> Value {
        match self.closure {
            Some(_) => self.captured(0, Holds::Class(self.context.class)),
            None => self.receiver,
        }
    }

    /// The variable's value, or its cell.
    fn holder(&mut self, var: Var) -> Value {
        let Some(index) = self.code.captures.iter().position(|&captured| captured == var) else {
            return self.env[self.model.tree.variables[var].slot];
        };
        let holds = self.cell_field(var).map_or(Holds::Any, |field| Holds::Class(field.owner));
        self.captured(usize::from(self.code.uses_self) + index, holds)
    }

    pub(super) fn read(&mut self, var: Var) -> Value {
        let variable = &self.model.tree.variables[var];
        let is_block =
            !variable.assigned && self.model.tree.codes[variable.owner].params.block.contains(&var);
        if is_block && !self.given_blocks.contains(&variable.owner) {
            return self.word(word::NIL);
        }
        let holder = self.holder(var);
        self.blocks.extend(is_block.then_some(holder));
        self.cell_field(var).map_or(holder, |field| self.op(RubyOp::GetField(field), &[holder]))
    }

    pub(super) fn write(&mut self, var: Var, value: Value) {
        match self.cell_field(var) {
            Some(field) => {
                let cell = self.holder(var);
                self.b.effect(RubyOp::SetField(field), &[cell, value]);
            }
            None => self.env[self.model.tree.variables[var].slot] = value,
        }
    }

    pub(super) fn make_closure(&mut self, code: CodeId) -> Value {
        let (home, given_blocks) = (Some(self.b.function.id), self.given_blocks.clone());
        let class = self.model.closure_class(Closure { code, context: self.context, home, given_blocks });
        let code = Arc::clone(&self.model.tree.codes[code]);
        let mut fields = Vec::from_iter(code.uses_self.then(|| self.self_value()));
        fields.extend(code.captures.iter().map(|&var| self.holder(var)));
        self.op(RubyOp::Alloc(class), &fields)
    }

    pub(super) fn get(&mut self, place: &Place) -> Option<Value> {
        Some(match place {
            Place::Local(var) => self.read(*var),
            Place::Temporary(number) => self.temporaries[number],
            Place::Global(name) => {
                let address = self.model.global(name);
                self.op(RubyOp::GetStatic(address), &[])
            }
            Place::Instance(name) => match (self.storage(name), self.self_value()) {
                (Storage::SideTable, object) => {
                    let name = self.symbol(name);
                    self.helper(object, "__side_variable", &[name])?
                }
                (storage, object) => self.load(storage, object),
            },
            Place::Class { name, optional } => {
                let address = self.model.class_variable(self.context.scope, name);
                let value = self.op(RubyOp::GetStatic(address), &[]);
                let unset = self.is_word(value, word::UNDEFINED);
                let missing = |this: &mut Self| match optional {
                    true => Some(this.word(word::NIL)),
                    false => this.fail("NameError", &format!("uninitialized class variable {name}")),
                };
                self.either(unset, missing, |_| Some(value))?
            }
        })
    }

    pub(super) fn set(&mut self, place: &Place, value: Value) -> Option<Value> {
        match place {
            Place::Local(var) => self.write(*var, value),
            Place::Temporary(number) => _ = self.temporaries.insert(*number, value),
            Place::Global(name) => {
                self.b.effect(RubyOp::SetStatic(self.model.global(name)), &[value]);
                if let Some(flag) = self.model.tree.facts.tested_globals.get(name).cloned() {
                    let is_set = self.word(word::TRUE);
                    self.b.effect(RubyOp::SetStatic(self.model.global(&flag)), &[is_set]);
                }
            }
            Place::Class { name, .. } => {
                self.b
                    .effect(RubyOp::SetStatic(self.model.class_variable(self.context.scope, name)), &[value]);
            }
            Place::Instance(name) => match (self.storage(name), self.unfrozen_self()?) {
                (Storage::SideTable, object) => {
                    let name = self.symbol(name);
                    self.helper(object, "__set_side_variable", &[name, value])?;
                }
                (storage, object) => {
                    self.store(storage, object, value);
                    self.stamp(object, name)?;
                }
            },
        }
        Some(value)
    }

    fn load(&mut self, storage: Storage, object: Value) -> Value {
        match storage {
            Storage::Field(field) => self.op(RubyOp::GetField(field), &[object]),
            Storage::Static(address) => self.op(RubyOp::GetStatic(address), &[]),
            Storage::SideTable => unreachable!("Ruby code reads that"),
        }
    }

    fn store(&mut self, storage: Storage, object: Value, value: Value) {
        match storage {
            Storage::Field(field) => self.b.effect(RubyOp::SetField(field), &[object, value]),
            Storage::Static(address) => self.b.effect(RubyOp::SetStatic(address), &[value]),
            Storage::SideTable => unreachable!("Ruby code writes that"),
        }
    }

    /// When a variable of `self` was first set, or `nil`. One that is sure to be set has the stamp 0.
    pub(super) fn read_stamp(&mut self, name: &Name) -> Option<Value> {
        let object = self.self_value();
        match (self.storage(name), self.model.stamp_storage(self.context.class, name)) {
            (Storage::SideTable, _) => {
                let name = self.symbol(name);
                self.helper(object, "__side_stamp", &[name])
            }
            (_, Some(stamp)) => Some(self.load(stamp, object)),
            (_, None) => Some(self.count(0)),
        }
    }

    /// Makes a variable of `self` as if it had never been set.
    pub(super) fn unset(&mut self, name: &Name) -> Option<Value> {
        let (object, nil) = (self.self_value(), self.word(word::NIL));
        match (self.storage(name), self.model.stamp_storage(self.context.class, name)) {
            (Storage::SideTable, _) => {
                let name = self.symbol(name);
                return self.helper(object, "__remove_side_variable", &[name]);
            }
            (storage, stamp) => {
                stamp.into_iter().chain([storage]).for_each(|place| self.store(place, object, nil))
            }
        }
        Some(nil)
    }

    /// Records when a variable is first set, if its class keeps track of that.
    fn stamp(&mut self, object: Value, name: &Name) -> Option<Value> {
        let Some(storage) = self.model.stamp_storage(self.context.class, name) else { return Some(object) };
        let stamp = self.load(storage, object);
        let is_first = self.is_word(stamp, word::NIL);
        let record = |this: &mut Self| {
            let stamp = this.library("next_stamp", &[])?;
            this.store(storage, object, stamp);
            Some(object)
        };
        self.either(is_first, record, |_| Some(object))
    }

    fn storage(&mut self, name: &Name) -> Storage {
        // The optimiser may ask for a generated accessor on any class, in a branch that a test of the class rules out.
        let is_generated = self.code.body.at == Position::NONE;
        match self.model.storage(self.context.class, name) {
            Storage::SideTable if self.code.core && !is_generated => {
                self.mistake("this variable is not among the class's `fields`")
            }
            storage => storage,
        }
    }

    /// `self`, after raising an error if the user's code is about to change a frozen object.
    fn unfrozen_self(&mut self) -> Option<Value> {
        let object = self.self_value();
        // A Data freezes itself.
        let is_data = self.model.struct_of(self.context.class).is_some();
        if self.code.core || !self.model.tree.facts.freezes && !is_data {
            return Some(object);
        }
        let frozen = self.is_frozen();
        self.either(
            frozen,
            |this| this.library("frozen", &[object]).and_then(|_| this.never_returns()),
            |_| Some(object),
        )
    }

    pub(super) fn lookup(&mut self, owner: Option<&'a Expr>, name: &Name, optional: bool) -> Option<Value> {
        let scope = self.context.scope;
        let (receiver, found, innermost) = match owner {
            Some(owner) => {
                let receiver = self.expr(owner)?;
                let module = self.class_of(receiver).and_then(|class| self.model.attached(class));
                (receiver, module.and_then(|module| self.model.qualified_constant(module, name)), module)
            }
            None if self.code.core => {
                let found =
                    self.model.core_constant(scope, name).unwrap_or_else(|| self.mistake("no such constant"));
                return Some(self.constant(found));
            }
            None => (
                self.word(word::NIL),
                self.model.lexical_constant(scope, name),
                Some(self.model.scopes[scope].module),
            ),
        };
        // Nothing can hide a constant of the module that is searched first.
        let comes_first = (self.code.core || !self.model.tree.facts.mentions.contains("remove_const"))
            && innermost.is_some_and(|module| self.model.own_constant(module, name).is_some());
        match found {
            Some(value) if value != Constant::Unsupported && (comes_first || self.model.is_settled(name)) => {
                Some(self.constant(value))
            }
            _ => {
                let scope = owner.is_none().then_some(scope);
                self.send(Query::Constant { scope, name: name.clone(), optional }, &[receiver])
            }
        }
    }
}
