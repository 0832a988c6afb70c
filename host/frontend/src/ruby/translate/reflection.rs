//! The primitives that depend on classes. A function knows the exact class of `self`, so most are constants or
//! a few field accesses.

use inlab_guest_ir::ir::{ClassId, Field, RubyOp, Value};
use inlab_guest_ir::word;

use super::Translator;
use super::calls::{Actuals, Keywords, Positional};
use super::flow::Join;
use super::values::Truth;
use crate::ruby::ast::{Expr, Kind, Name};
use crate::ruby::model::{Query, Shape, known};

impl<'a> Translator<'a> {
    pub(super) fn object_primitive(&mut self, name: &str, operands: &'a [Expr]) -> Option<Value> {
        let values = self.exprs(operands)?;
        let truth = match (name, values.as_slice()) {
            ("same?", &[a, b]) => self.same(a, b),
            ("nil?", &[x]) => self.is_word(x, word::NIL),
            ("undefined?", &[x]) => self.is_word(x, word::UNDEFINED),
            ("int?", &[x]) => self.has_class(x, word::INTEGER),
            ("float?", &[x]) => self.has_class(x, word::FLOAT),
            ("exact?", &[x, class]) => self.has_class(x, self.named_class(class)),
            ("is_a?", &[x, class]) => return self.is_a(x, self.named_class(class)),
            ("not", &[x]) => return Some(self.not(x)),
            ("defines?", [_]) => {
                Truth::Known(self.model.tree.facts.methods.contains(self.name(&operands[0])))
            }
            ("mentions?", [_]) => {
                Truth::Known(self.model.tree.facts.mentions.contains(self.name(&operands[0])))
            }
            ("declares?", [_]) => {
                Truth::Known(self.model.field(self.context.class, self.name(&operands[0])).is_some())
            }
            ("overrides?", &[x, _]) => {
                return self.send(Query::Overrides(self.name(&operands[1]).clone()), &[x]);
            }
            ("stamp", [_]) => return self.read_stamp(self.name(&operands[0])),
            ("unset", [_]) => return self.unset(self.name(&operands[0])),
            ("has_method?", [_, receiver @ ..]) => {
                return self.has_method(receiver.first().copied(), self.name(&operands[0]).clone());
            }
            ("has_super?", [_]) => {
                let Some(name) = self.method_name(self.name(&operands[0])) else {
                    return Some(self.word(word::FALSE));
                };
                let object = self.self_value();
                return self.send(Query::HasSuper { name, owner: self.context.owner }, &[object]);
            }
            ("has_constant?", [_, owner @ ..]) => {
                let (scope, name) =
                    (owner.is_empty().then_some(self.context.scope), self.name(&operands[0]).clone());
                let receiver = owner.first().copied().unwrap_or_else(|| self.word(word::NIL));
                return self.send(Query::HasConstant { scope, name }, &[receiver]);
            }
            ("has_class_variable?", [_]) => {
                let address = self.model.class_variable(self.context.scope, self.name(&operands[0]));
                let value = self.op(RubyOp::GetStatic(address), &[]);
                let is_unset = self.is_word(value, word::UNDEFINED);
                let is_unset = self.boolean(is_unset);
                return Some(self.not(is_unset));
            }
            ("method_name", [_]) => {
                let name = self.method_name(self.name(&operands[0]));
                return Some(name.map(|name| self.symbol(&name)).unwrap_or_else(|| self.word(word::NIL)));
            }
            // Only a program that defines the conversion pays for trying it.
            ("try", &[x, _]) => {
                let name = self.name(&operands[1]);
                let is_defined = self.model.tree.facts.methods.contains(name);
                return if is_defined { self.library(&format!("try_{name}"), &[x]) } else { Some(x) };
            }
            ("slots", values) => return Some(self.op(RubyOp::Alloc(word::SLOTS), values)),
            ("new", [class, fields @ ..]) => return Some(self.allocate(self.named_class(*class), fields)),
            ("get", &[x, class, _]) => return self.access(x, class, &operands[2], None),
            ("set", &[x, class, _, value]) => return self.access(x, class, &operands[2], Some(value)),
            ("member", &[object, index]) => return self.member(object, index, None),
            ("set_member", &[object, index, value]) => return self.member(object, index, Some(value)),
            ("raise", &[exception]) => {
                let tag = self.word(word::TRUE);
                return self.unwind(tag, exception);
            }
            (_, []) => return self.context_primitive(name),
            _ => self.mistake("no primitive has this name and these operands"),
        };
        Some(self.boolean(truth))
    }

    /// The primitives with no operands.
    fn context_primitive(&mut self, name: &str) -> Option<Value> {
        if let Some(fact) = self.model.tree.facts.named(name) {
            return Some(self.word(word::from_bool(fact)));
        }
        let class = self.context.class;
        // For the methods that both a class and its instances have.
        let described = self.model.attached(class).unwrap_or(class);
        Some(match name {
            "undefined" => self.word(word::UNDEFINED),
            "main" => self.main_object(),
            "library" => self.class_value(known::LIBRARY),
            "top_module" => self.class_value(known::OBJECT),
            "current_module" => self.class_value(self.model.scopes[self.context.scope].module),
            "definee" => match self.model.scopes[self.context.scope].definee {
                Some(definee) => self.class_value(definee),
                None => {
                    let object = self.self_value();
                    return self.helper(object, "__singleton_class", &[]);
                }
            },
            "in_block_method?" => self.word(word::from_bool(self.context.method.is_some())),
            "is_only_instance?" => self.word(word::from_bool(self.model.is_singleton(class))),
            "forwarder" => {
                let code = self.model.tree.forwarder();
                self.make_closure(code)
            }
            "scope" => self.count(self.context.scope.as_u32() as usize),
            "class" => self.class_value(self.model.visible_class(class)),
            "superclass" => match self.model.classes[described].superclass {
                Some(superclass) if self.model.closure(superclass).is_some() => self.class_value(known::PROC),
                Some(superclass) => self.class_value(superclass),
                None => self.word(word::NIL),
            },
            "allocate" if self.model.can_allocate(described) => self.allocate(described, &[]),
            "allocate" if self.model.is_singleton(described) => {
                return self.fail("TypeError", "can't create instance of singleton class");
            }
            "allocate" => {
                return self.fail(
                    "NoMethodError",
                    &format!("undefined method 'new' for {}", self.model.instance_name(class)),
                );
            }
            "can_allocate?" => self.word(word::from_bool(self.model.can_allocate(described))),
            "copy" => self.copy(),
            "variables" => self.variables(),
            "frozen?" => {
                let frozen = self.is_frozen();
                self.boolean(frozen)
            }
            "freeze" => {
                if let Some(field) = self.model.frozen_field(class) {
                    let operands = [self.self_value(), self.word(word::TRUE)];
                    self.b.effect(RubyOp::SetField(field), &operands);
                }
                self.word(word::NIL)
            }
            "lambda?" => {
                self.word(word::from_bool(self.model.callable(class).is_none_or(|(_, is_strict)| is_strict)))
            }
            "arity" => self.word(word::from_int(self.model.arity(class))),
            "most_arguments" => {
                let most = self.model.callable(class).and_then(|(code, _)| code.params.bounds().1);
                self.count(most.unwrap_or(word::INT_MAX as usize))
            }
            "members" => self.symbol_list(self.model.members(described).iter()),
            "keyword_init" => self.word(self.model.struct_of(described).map_or(word::NIL, |&(_, flag)| flag)),
            // Unlike the address of its class, this does not depend on what has been compiled.
            "struct_number" => {
                let earlier = self.model.classes.keys().take_while(|&other| other != class);
                self.count(earlier.filter(|&other| self.model.struct_of(other).is_some()).count())
            }
            "member_values" => {
                let values: Vec<Value> =
                    self.model.member_fields(class).into_iter().map(|field| self.own_field(field)).collect();
                self.new_array(&values)
            }
            "fills_members?" => self.word(word::from_bool(self.fills_members())),
            "initialize_struct" => return self.initialize_struct(),
            _ => self.mistake("no primitive has this name and no operands"),
        })
    }

    /// The class that a constant, or `self` in a class method, stands for.
    fn named_class(&self, value: Value) -> ClassId {
        let class = self.class_of(value).and_then(|singleton| self.model.attached(singleton));
        class.unwrap_or_else(|| self.mistake("this primitive needs a class that is known here"))
    }

    fn name(&self, operand: &'a Expr) -> &'a Name {
        let Kind::Symbol(name) = &operand.kind else { self.mistake("expected a literal Symbol") };
        name
    }

    fn own_field(&mut self, field: Field) -> Value {
        let object = self.self_value();
        self.op(RubyOp::GetField(field), &[object])
    }

    /// Whether `self` is frozen. Arrays and Strings keep other states in the same field.
    pub(super) fn is_frozen(&mut self) -> Truth {
        let flag = self.model.frozen_field(self.context.class).map(|field| self.own_field(field));
        flag.map_or(Truth::Known(false), |flag| self.is_word(flag, word::TRUE))
    }

    fn is_a(&mut self, value: Value, class: ClassId) -> Option<Value> {
        // A module can be included later, but a superclass never changes.
        if let Some(known) = self.class_of(value).filter(|_| !self.model.is_module(class))
            && self.model.classes[class].instance.is_none()
        {
            let inherits = self.model.lineage(known).any(|parent| parent == class);
            return Some(self.word(word::from_bool(inherits)));
        }
        if class == word::INTEGER {
            let (is_small, large) = (self.has_class(value, class), self.model.large_integer());
            return self.either(
                is_small,
                |this| Some(this.word(word::TRUE)),
                |this| {
                    let is_large = this.has_class(value, large);
                    Some(this.boolean(is_large))
                },
            );
        }
        if self.model.is_final(class) {
            let truth = self.has_class(value, class);
            return Some(self.boolean(truth));
        }
        self.send(Query::IsA(class), &[value])
    }

    /// Reads or writes a field of an instance of `class` or of a subclass.
    fn access(&mut self, object: Value, class: Value, name: &'a Expr, value: Option<Value>) -> Option<Value> {
        let (class, name) = (self.named_class(class), self.name(name));
        let Some(field) = self.model.field(class, name) else { self.mistake("the class has no such field") };
        let Some(exact) = self.class_of(object).or(self.model.is_final(class).then_some(class)) else {
            let (code, shape) =
                (self.model.accessor(name.clone(), value.is_some()), Shape::plain(value.iter().len()));
            return self.send(Query::Accessor { code, shape }, &[&[object], value.as_slice()].concat());
        };
        let object = self.cast(object, exact);
        Some(self.get_or_set(object, field, value))
    }

    fn get_or_set(&mut self, object: Value, field: Field, value: Option<Value>) -> Value {
        let Some(value) = value else { return self.op(RubyOp::GetField(field), &[object]) };
        self.b.effect(RubyOp::SetField(field), &[object, value]);
        value
    }

    fn copy(&mut self) -> Value {
        let class = self.context.class;
        if !self.model.can_allocate(class) {
            return self.self_value();
        }
        let (layout, left_out) = (self.model.layout(class), self.model.uncopied_fields(class));
        let copied =
            |field| if left_out.contains(&field) { self.word(word::NIL) } else { self.own_field(field) };
        let fields: Vec<Value> = layout.iter().map(|member| member.field).map(copied).collect();
        self.allocate(class, &fields)
    }

    /// The name, value and stamp of each of the user's instance variables, in turn. One with no stamp has 0.
    fn variables(&mut self) -> Value {
        let mut list = Vec::new();
        for member in
            self.model.layout(self.context.class).iter().filter(|member| member.name.starts_with('@'))
        {
            let stamp = self.read_stamp(&member.name).expect("a field is read without a call");
            list.extend([self.symbol(&member.name), self.own_field(member.field), stamp]);
        }
        self.new_array(&list)
    }

    /// Reads or writes a member of a struct that has the class of `self`. The index is in range.
    fn member(&mut self, object: Value, index: Value, value: Option<Value>) -> Option<Value> {
        let object = self.cast(object, self.context.class);
        let mut end = Join::default();
        for (position, field) in self.model.member_fields(self.context.class).into_iter().enumerate() {
            let (mut yes, mut no) = (Join::default(), Join::default());
            let found = self.is_word(index, word::from_int(position as i64));
            self.fork(found, (&mut yes, &[]), (&mut no, &[]));
            let result = self.enter(yes).map(|_| self.get_or_set(object, field, value));
            self.deliver(&mut end, result);
            if self.enter(no).is_none() {
                return self.result_of(end);
            }
        }
        let nil = self.word(word::NIL);
        self.deliver(&mut end, Some(nil));
        self.result_of(end)
    }

    /// Whether `...` plainly has a value for each member of `self`, and no more.
    fn fills_members(&self) -> bool {
        let members = self.model.members(self.context.class);
        let Some(Actuals { positional: Positional::Known(values), keywords: Keywords::Known(named) }) =
            &self.forwarded
        else {
            return false;
        };
        values.len() + named.len() == members.len()
            && (named.is_empty() || values.is_empty() && named.iter().all(|(name, _)| members.contains(name)))
    }

    /// Sets the members from `...`. Any call that is not plainly right is left to Ruby code.
    fn initialize_struct(&mut self) -> Option<Value> {
        let Some(Actuals { positional, keywords }) = self.forwarded.clone() else {
            self.mistake("expected `...`")
        };
        let (class, object) = (self.context.class, self.self_value());
        let (members, fields) = (self.model.members(class), self.model.member_fields(class));
        let keyword_init = self.model.struct_of(class).map_or(word::NIL, |&(_, flag)| flag);
        let field_of = |(name, value): &(Name, Value)| {
            Some((fields[members.iter().position(|member| member == name)?], *value))
        };
        // The user's `initialize` may have set a member that this call leaves out.
        let initialize = self.model.find_method(&self.model.ancestors(class), "initialize");
        let is_overridden = initialize.is_some_and(|method| !method.core);
        let assignments: Option<Vec<(Field, Value)>> = match (&positional, &keywords) {
            (Positional::Known(values), Keywords::Known(named)) if named.is_empty() => {
                let fits = values.len() <= fields.len() && keyword_init != word::TRUE;
                fits.then(|| fields.iter().copied().zip(values.iter().copied()).collect())
            }
            (Positional::Known(values), Keywords::Known(named))
                if values.is_empty() && keyword_init != word::FALSE =>
            {
                named.iter().map(field_of).collect()
            }
            _ => None,
        };
        let Some(assignments) = assignments else {
            let arguments = [self.array_of(positional), self.hash_of(keywords)?];
            return self.helper(object, "__initialize", &arguments);
        };
        let nil = self.word(word::NIL);
        let is_left_out = |field: &&Field| is_overridden && assignments.iter().all(|(set, _)| set != *field);
        let cleared: Vec<_> = fields.iter().filter(is_left_out).map(|&field| (field, nil)).collect();
        for (field, value) in assignments.into_iter().chain(cleared) {
            self.get_or_set(object, field, Some(value));
        }
        Some(self.word(word::NIL))
    }
}
