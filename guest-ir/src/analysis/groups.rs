//! Many short lists in two allocations.

use std::marker::PhantomData;
use std::ops::Index;

use cranelift_entity::EntityRef;

/// A list of items for each key, fixed once built.
#[derive(Clone, Debug)]
pub struct Groups<K, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<K: EntityRef, T: Copy> Groups<K, T> {
    /// Sorts `pairs` by their keys, which are below `keys`. The items of one key keep their order.
    pub fn new(keys: usize, pairs: &[(K, T)]) -> Self {
        let mut starts = vec![0u32; if pairs.is_empty() { 0 } else { keys + 1 }];
        for (key, _) in pairs {
            starts[key.index()] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = item;
        }
        Groups { starts, items, key: PhantomData }
    }
}

impl<K: EntityRef, T> Index<K> for Groups<K, T> {
    type Output = [T];

    /// The items of `key`; a key that was made after the table has none.
    #[inline]
    fn index(&self, key: K) -> &[T] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
