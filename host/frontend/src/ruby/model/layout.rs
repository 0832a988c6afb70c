//! Where objects keep their instance variables.
//!
//! A class's layout is fixed when it is first needed. It has the fields that the core library declares, a
//! struct's members, and each variable that the user's methods mention, including methods that a later `class`
//! statement will add. A variable that turns up after that, through a late `include` for instance, is kept in
//! a table on the side.
//!
//! `inspect` lists the variables that have been set, in the order in which they were. So a variable that
//! `initialize` is not sure to set has a second field, its stamp, which says when that first happened.

use std::rc::Rc;

use inlab_guest_ir::ir::{ClassId, Field, Holds, Position};
use inlab_guest_ir::word;

use super::{Model, known};
use crate::ruby::ast::{CodeId, Name};

/// The most fields that an object has.
const MAX_FIELDS: usize = 1000;
/// The field that says whether an object is frozen.
const FROZEN: &str = "frozen";

/// The fields that spare a plain object the tables on the side, each with the calls that make it worth having.
const EXTRAS: [(&str, [&str; 3]); 2] = [
    ("singleton", ["singleton_class", "define_singleton_method", "extend"]),
    ("side_table", ["instance_variable_set", "instance_eval", "instance_exec"]),
];

pub type Layout = Vec<Member>;

pub struct Member {
    pub name: Name,
    pub field: Field,
    pub initial: u64,
}

/// Where an instance variable is.
#[derive(Clone, Copy)]
pub enum Storage {
    Field(Field),
    /// At this address, because the class has only one instance.
    Static(u32),
    SideTable,
}

impl Model {
    pub fn layout(&mut self, class: ClassId) -> Rc<Layout> {
        if let Some(layout) = self.layouts.get(&class) {
            return Rc::clone(layout);
        }
        let mut layout = Layout::new();
        let mut add = |owner, name: &Name, (holds, initial)| {
            if layout.len() < MAX_FIELDS && layout.iter().all(|member| member.name != *name) {
                let field = Field { owner, index: layout.len() as u16, holds, constant: false };
                layout.push(Member { name: name.clone(), field, initial });
            }
        };
        let ancestors = self.ancestors(class);
        for &owner in ancestors.iter().rev() {
            for (name, kind) in &self.classes[owner].fields {
                add(owner, name, self.field_kind(kind).expect("checked when declared"));
            }
        }
        if self.can_allocate(class) {
            let frozen = self.tree.facts.freezes.then(|| FROZEN.into());
            let members: Vec<Name> = self.members(class).iter().map(|name| member_variable(name)).collect();
            // Methods of Object are mostly meant for `main`, and would make every object larger.
            let own = ancestors.iter().take_while(|&&ancestor| ancestor != known::OBJECT);
            let mentioned = own.flat_map(|&ancestor| self.variables_mentioned(ancestor)).cloned();
            let initialized = self.initialized_variables(&ancestors);
            let stamps =
                mentioned.clone().filter(|name| name.starts_with('@') && !initialized.contains(name));
            let stamps: Vec<Name> = stamps.map(|name| stamp_variable(&name)).collect();
            let mentions = &self.tree.facts.mentions;
            let is_plain = !self.classes[class].core || class == known::OBJECT;
            let extras = EXTRAS
                .iter()
                .filter(|(_, calls)| is_plain && calls.iter().any(|&call| mentions.contains(call)));
            let hidden = frozen.into_iter().chain(extras.map(|&(name, _)| name.into()));
            for name in hidden.chain(members).chain(initialized).chain(mentioned).chain(stamps) {
                add(class, &name, (Holds::Any, word::NIL));
            }
        }
        Rc::clone(self.layouts.entry(class).or_insert(layout.into()))
    }

    /// What a declared field holds, and its first value.
    pub(super) fn field_kind(&self, kind: &str) -> Option<(Holds, u64)> {
        Some(match kind {
            "any" => (Holds::Any, word::NIL),
            "int" => (Holds::Class(word::INTEGER), 0),
            "length" => (Holds::Length, 0),
            "slots" => (Holds::Class(word::SLOTS), self.statics.empty_slots),
            "bytes" => (Holds::Class(word::BYTES), self.statics.empty_bytes),
            _ => return None,
        })
    }

    fn variables_mentioned(&self, class: ClassId) -> impl Iterator<Item = &Name> + Clone {
        let data = &self.classes[class];
        let written = data.base_name().and_then(|name| self.tree.facts.methods_by_class.get(name));
        let to_come = written.into_iter().flatten().filter(|code| !self.installed.contains(code));
        data.instance_variables
            .iter()
            .chain(to_come.flat_map(|&code| &self.tree.codes[code].instance_variables))
    }

    /// The struct that `class` is or inherits from: its members and its `keyword_init`.
    pub fn struct_of(&self, class: ClassId) -> Option<&(Rc<[Name]>, u64)> {
        self.lineage(class).find_map(|class| self.classes[class].members.as_ref())
    }

    pub fn members(&self, class: ClassId) -> Rc<[Name]> {
        self.struct_of(class).map(|(members, _)| Rc::clone(members)).unwrap_or_default()
    }

    pub fn member_fields(&mut self, class: ClassId) -> Vec<Field> {
        self.layout(class)
            .iter()
            .filter(|member| member.name.starts_with('.'))
            .map(|member| member.field)
            .collect()
    }

    pub fn field(&mut self, class: ClassId, name: &str) -> Option<Field> {
        self.layout(class).iter().find(|member| &*member.name == name).map(|member| member.field)
    }

    pub fn frozen_field(&mut self, class: ClassId) -> Option<Field> {
        self.field(class, FROZEN)
    }

    /// The fields that a copy of an object does not take over.
    pub fn uncopied_fields(&mut self, class: ClassId) -> Vec<Field> {
        [FROZEN, EXTRAS[0].0, EXTRAS[1].0].iter().filter_map(|name| self.field(class, name)).collect()
    }

    /// Where the stamp of one of the user's variables is, if it has one and that is not on the side.
    pub fn stamp_storage(&mut self, class: ClassId, variable: &str) -> Option<Storage> {
        let is_read = !self.is_singleton(class) || self.tree.facts.mentions.contains("variables.rb");
        let storage =
            (is_read && variable.starts_with('@')).then(|| self.storage(class, &stamp_variable(variable)));
        storage.filter(|storage| !matches!(storage, Storage::SideTable))
    }

    /// A method that applies a primitive to the name of a variable.
    pub fn probe(&mut self, primitive: &'static str, variable: Name) -> CodeId {
        let key = (primitive, vec![variable.clone()]);
        *self.made_up.entry(key).or_insert_with(|| self.tree.probe(primitive, variable))
    }

    pub fn storage(&mut self, class: ClassId, name: &Name) -> Storage {
        if self.is_singleton(class) {
            return Storage::Static(self.static_variable(class, name, word::NIL));
        }
        self.field(class, name).map_or(Storage::SideTable, Storage::Field)
    }

    /// The reader or the writer of an instance variable, for a definition that is made at run time.
    pub fn accessor(&mut self, variable: Name, writes: bool) -> CodeId {
        *self.accessors.entry((variable.clone(), writes)).or_insert_with(|| {
            let name = variable.trim_start_matches(['@', '.']);
            self.tree.accessor(name, variable.clone(), writes, Position::NONE, name.len() == variable.len())
        })
    }
}

pub fn stamp_variable(variable: &str) -> Name {
    format!("stamp of {variable}").into()
}

/// The instance variable that holds a struct's member.
pub(super) fn member_variable(member: &str) -> Name {
    format!(".{member}").into()
}
