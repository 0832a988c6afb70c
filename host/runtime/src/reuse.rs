//! What earlier runs of this process made, for later ones to use: programs that were read, training runs, compiled
//! functions and machine code. Each thing is kept under a hash of all that it depends on, so it changes no result.

use std::any::Any;
use std::mem::take;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use serde::Serialize;
use sha2::{Digest, Sha256};

/// The most that is kept, by the estimates of those who keep it.
const MOST_BYTES: usize = 256 << 20;
/// The least that anything takes.
const ENTRY_BYTES: usize = 256;

/// The name of one thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Key([u8; 32]);

impl Key {
    /// The name of the thing of this `kind` that is made from `grounds`.
    pub fn new(kind: &str, grounds: impl Serialize) -> Key {
        Key(Sha256::digest(postcard::to_allocvec(&(kind, grounds)).expect("a vector has no end")).into())
    }

    /// The name of what is made from `bytes` too. This is quicker than to have them among the grounds.
    pub fn and(self, bytes: &[u8]) -> Key {
        Key(Sha256::new_with_prefix(self.0).chain_update(bytes).finalize().into())
    }

    /// What is kept under it.
    pub fn get<T: Any + Send + Sync>(self) -> Option<Arc<T>> {
        kept().get(self)?.downcast().ok()
    }

    /// Keeps `thing` under it, for a while.
    pub fn keep<T: Any + Send + Sync>(self, thing: Arc<T>, bytes: usize) {
        kept().put(self, (thing, bytes + ENTRY_BYTES));
    }
}

/// What is kept under `key`, or else what `make` gives, with its bytes. Without a key nothing is kept.
pub(crate) fn or_make<T: Any + Send + Sync, E>(
    key: Option<Key>,
    make: impl FnOnce() -> Result<(T, usize), E>,
) -> Result<Arc<T>, E> {
    if let Some(thing) = key.and_then(Key::get) {
        return Ok(thing);
    }
    let (thing, bytes) = make()?;
    let thing = Arc::new(thing);
    key.inspect(|key| key.keep(thing.clone(), bytes));
    Ok(thing)
}

fn kept() -> MutexGuard<'static, Generations> {
    static KEPT: LazyLock<Mutex<Generations>> = LazyLock::new(Default::default);
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

type Thing = Arc<dyn Any + Send + Sync>;

/// Whatever is used becomes young. When the young take half of the room, they grow old and the old are dropped.
#[derive(Default)]
struct Generations {
    young: FxHashMap<Key, (Thing, usize)>,
    young_bytes: usize,
    old: FxHashMap<Key, (Thing, usize)>,
}

impl Generations {
    fn get(&mut self, key: Key) -> Option<Thing> {
        if let Some(entry) = self.old.remove(&key) {
            self.put(key, entry);
        }
        Some(self.young.get(&key)?.0.clone())
    }

    fn put(&mut self, key: Key, (thing, bytes): (Thing, usize)) {
        self.old.remove(&key);
        self.young_bytes -= self.young.remove(&key).map_or(0, |(_, bytes)| bytes);
        if bytes > MOST_BYTES / 2 {
            return;
        }
        if self.young_bytes + bytes > MOST_BYTES / 2 {
            (self.old, self.young_bytes) = (take(&mut self.young), 0);
        }
        self.young_bytes += bytes;
        self.young.insert(key, (thing, bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_is_never_exceeded_and_what_is_in_use_stays() {
        let (mut kept, mut random) = (Generations::default(), fastrand::Rng::with_seed(1));
        let in_use = Key::new("test", "in use");
        kept.put(in_use, (Arc::new(()), 1000));
        for _ in 0..2000 {
            let bytes = random.usize(..MOST_BYTES) >> random.u32(..8);
            kept.put(Key::new("test", random.u8(..)), (Arc::new(()), bytes));
            assert!(kept.get(in_use).is_some());
            let all = kept.young.values().chain(kept.old.values());
            assert!(all.map(|(_, bytes)| bytes).sum::<usize>() <= MOST_BYTES);
        }
    }
}
