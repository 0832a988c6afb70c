//! Gives equal things the same dense id.

use std::hash::Hash;
use std::ops::Index;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

pub struct Interner<Id: EntityRef, T> {
    items: PrimaryMap<Id, T>,
    ids: FxHashMap<T, Id>,
}

impl<Id: EntityRef, T> Default for Interner<Id, T> {
    fn default() -> Self {
        Interner { items: PrimaryMap::new(), ids: FxHashMap::default() }
    }
}

impl<Id: EntityRef, T: Clone + Eq + Hash> Interner<Id, T> {
    pub fn intern(&mut self, item: T) -> Id {
        *self.ids.entry(item).or_insert_with_key(|item| self.items.push(item.clone()))
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.items.keys()
    }
}

impl<Id: EntityRef, T> Index<Id> for Interner<Id, T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.items[id]
    }
}
