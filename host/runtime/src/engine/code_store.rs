//! Where an engine may keep its machine code. A browser's has no use for it.

use std::sync::OnceLock;

/// Where machine code outlasts the process. It only saves time, so it may lose or damage what it is given.
///
/// # Safety
///
/// What it reads is run as machine code. Nobody but this user may have been able to write it.
#[allow(unsafe_code)]
pub unsafe trait CodeStore: Send + Sync {
    /// What was last written to this slot of this shelf.
    fn read(&self, shelf: &str, slot: &str) -> Option<Vec<u8>>;
    /// Keeps `bytes` there.
    fn write(&self, shelf: &str, slot: &str, bytes: &[u8]);
}

pub(super) static STORE: OnceLock<Box<dyn CodeStore>> = OnceLock::new();

/// Gives all later runs of this process a store, unless they have one.
pub fn keep_code_in(store: impl CodeStore + 'static) {
    STORE.get_or_init(|| Box::new(store));
}
