//! Keeps the machine code that wasmtime makes. Making it is most of the time of a short run, and the points of a
//! sweep, or two runs of one program, share most of it.
//!
//! wasmtime has a cache too, but its entries have no checksum: a damaged one could run, and give a wrong number.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use lz4_flex::frame::{FrameDecoder, FrameEncoder, FrameInfo};
use sha2::{Digest, Sha256};
use wasmtime::{Engine, Module};

use crate::engine::code_store::{CodeStore, STORE};

/// The later points of a long sweep would only push each other out, and a cluster's file system is slow.
const MOST_WRITTEN: usize = 4096;
/// How much Wasm the slots of one size are for. Its machine code takes about twice that on disk.
const BYTES_PER_SIZE: usize = 16 << 20;
/// Smaller modules count as this large, which bounds the number of files.
const SMALLEST_SIZE: usize = 512;

/// The machine code of `wasm`, if the store has it.
pub(super) fn read(engine: &Engine, shelf: &str, wasm: &[u8]) -> Option<Module> {
    Entry::new(engine, wasm)?.read(&**STORE.get()?, engine, shelf)
}

/// Compiles `wasm`, unless the store has it. Modules on one `shelf` never push out those on another.
pub(super) fn compile(engine: &Engine, shelf: &str, wasm: &[u8]) -> wasmtime::Result<Module> {
    static WRITTEN: AtomicUsize = AtomicUsize::new(0);
    let Some((store, entry)) = STORE.get().and_then(|store| Some((store, Entry::new(engine, wasm)?))) else {
        return Module::new(engine, wasm);
    };
    if let Some(module) = entry.read(&**store, engine, shelf) {
        return Ok(module);
    }
    let module = Module::new(engine, wasm)?;
    if WRITTEN.fetch_add(1, Ordering::Relaxed) < MOST_WRITTEN {
        store.write(shelf, &entry.slot, &entry.pack(&module)?);
    }
    Ok(module)
}

/// What is stored of one module: its machine code and then its key, compressed, with a checksum.
///
/// The key picks one of a fixed number of slots, as in a processor's cache. So the store needs no cleaning.
struct Entry {
    slot: String,
    key: [u8; 32],
}

impl Entry {
    /// `None` if the module is too large to keep.
    fn new(engine: &Engine, wasm: &[u8]) -> Option<Entry> {
        let settings =
            BuildHasherDefault::<DefaultHasher>::new().hash_one(engine.precompile_compatibility_hash());
        let key: [u8; 32] =
            Sha256::new().chain_update(settings.to_le_bytes()).chain_update(wasm).finalize().into();
        let size = wasm.len().max(SMALLEST_SIZE).next_power_of_two();
        let slot = usize::from(u16::from_le_bytes([key[0], key[1]])).checked_rem(BYTES_PER_SIZE / size)?;
        Some(Entry { slot: format!("{size}-{slot}"), key })
    }

    fn read(&self, store: &dyn CodeStore, engine: &Engine, shelf: &str) -> Option<Module> {
        self.unpack(engine, &store.read(shelf, &self.slot)?)
    }

    #[allow(unsafe_code)]
    fn unpack(&self, engine: &Engine, stored: &[u8]) -> Option<Module> {
        let mut content = Vec::new();
        FrameDecoder::new(stored).read_to_end(&mut content).ok()?;
        let code = content.strip_suffix(&self.key)?;
        // SAFETY: only this user wrote to the store, and the checksum and the key show that `pack` made these bytes.
        unsafe { Module::deserialize(engine, code) }.ok()
    }

    fn pack(&self, module: &Module) -> wasmtime::Result<Vec<u8>> {
        let mut encoder = FrameEncoder::with_frame_info(FrameInfo::new().content_checksum(true), Vec::new());
        encoder.write_all(&module.serialize()?)?;
        encoder.write_all(&self.key)?;
        Ok(encoder.finish()?)
    }
}

#[cfg(test)]
mod tests {
    use inlab_guest_ir::params::FuelModel;

    use super::*;
    use crate::engine::wasmtime::config::config;

    #[test]
    fn only_a_whole_entry_for_the_same_module_and_settings_is_read() {
        let [engine, weighted] =
            [FuelModel::Wasmtime, FuelModel::Weighted].map(|model| Engine::new(&config(model)).unwrap());
        let wasm = wat::parse_str(r#"(module (func (export "f") (result i32) i32.const 7))"#).unwrap();
        let (entry, module) = (Entry::new(&engine, &wasm).unwrap(), Module::new(&engine, &wasm).unwrap());
        let whole = entry.pack(&module).unwrap();
        let is_right = |read: Module| read.serialize().unwrap() == module.serialize().unwrap();
        assert!(entry.unpack(&engine, &whole).is_some_and(is_right));

        for (engine, wasm) in [(&weighted, wasm), (&engine, wat::parse_str("(module)").unwrap())] {
            assert!(Entry::new(engine, &wasm).unwrap().unpack(engine, &whole).is_none());
        }

        for at in (0..whole.len()).step_by(7) {
            let mut flipped = whole.clone();
            flipped[at] ^= 1 << (at % 8);
            for damaged in [&flipped[..], &whole[..at]] {
                assert!(entry.unpack(&engine, damaged).is_none_or(is_right), "damage at byte {at}");
            }
        }
    }
}
