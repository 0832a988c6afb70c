//! Grouping that keeps the order of the items, so that no result depends on hash order.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

/// Groups items by a key. Groups come in the order in which their keys first appear.
pub(crate) fn group_by<T, K: Hash + Eq + Clone>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut places = FxHashMap::default();
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert_with_key(|key: &K| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}

/// The items without their repeats, in order.
pub(crate) fn distinct<T: Hash + Eq + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.into_iter().filter(|item| !seen.contains(item) && seen.insert(item.clone())).collect()
}

/// The geometric mean of positive numbers; `None` if there are none.
pub(crate) fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<f64> = values.into_iter().map(libm::log).collect();
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    mean.is_finite().then(|| libm::exp(mean))
}

/// A stretch of contests that the same contenders all won.
pub(crate) struct Reign<K, T> {
    pub first: K,
    pub last: K,
    pub winners: Vec<T>,
}

/// Joins neighbouring contests, each of which is a key and its winners, for as long as someone has won them all.
pub(crate) fn reigns<K: Clone, T: PartialEq>(
    contests: impl IntoIterator<Item = (K, Vec<T>)>,
) -> Vec<Reign<K, T>> {
    let mut reigns: Vec<Reign<K, T>> = Vec::new();
    for (key, winners) in contests {
        match reigns.last_mut().filter(|reign| reign.winners.iter().any(|winner| winners.contains(winner))) {
            Some(reign) => {
                reign.winners.retain(|winner| winners.contains(winner));
                reign.last = key;
            }
            None => reigns.push(Reign { first: key.clone(), last: key, winners }),
        }
    }
    reigns
}
