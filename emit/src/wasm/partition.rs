//! Disjoint sets of values (union-find).

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use inlab_guest_ir::ir::Value;

/// At first each value is a group of its own.
#[derive(Default)]
pub struct Partition {
    parents: SecondaryMap<Value, PackedOption<Value>>,
}

impl Partition {
    /// The value that stands for the group of `value`.
    pub fn find(&mut self, value: Value) -> Value {
        self.find_if_joined(value).unwrap_or(value)
    }

    /// As `find`, but `None` for a value that was never joined.
    pub fn find_if_joined(&mut self, mut value: Value) -> Option<Value> {
        loop {
            let parent = self.parents[value].expand()?;
            if parent == value {
                return Some(value);
            }
            self.parents[value] = self.parents[parent];
            value = parent;
        }
    }

    /// Moves the group of `other` into that of `value`.
    pub fn join(&mut self, value: Value, other: Value) {
        let (value, other) = (self.find(value), self.find(other));
        self.parents[value] = value.into();
        self.parents[other] = value.into();
    }
}
