//! Keeps the machine code that wasmtime makes. Making it is most of the time of a short run, and the points of a
//! sweep, or two runs of one program, share most of it.
//!
//! wasmtime has a cache too, but its entries have no checksum: a damaged one could run, and give a wrong number.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use inlab_guest_ir::params::Params;
use lz4_flex::frame::{FrameDecoder, FrameEncoder, FrameInfo};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use wasmtime::{Engine, Module};

/// Each module takes memory mappings, of which a process has some tens of thousands.
const MOST_REMEMBERED: usize = 4096;
/// The later points of a long sweep would only push each other out, and a cluster's file system is slow.
const MOST_WRITTEN: usize = 4096;
/// How much Wasm the slots of one size are for. Its machine code takes about twice that on disk.
const BYTES_PER_SIZE: usize = 16 << 20;
/// Smaller modules count as this large, which bounds the number of files.
const SMALLEST_SIZE: usize = 512;

/// Like [`compile_program`], for small modules: this process compiles or reads each only once.
pub(super) fn compile_remembering(engine: &Engine, wasm: &[u8], params: &Params) -> wasmtime::Result<Module> {
    static REMEMBERED: LazyLock<Mutex<FxHashMap<Vec<u8>, Module>>> = LazyLock::new(Mutex::default);
    if !params.wasmtime_cache {
        return compile_program(engine, wasm, params);
    }
    let remembered = || REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(module) = remembered().get(wasm).filter(|module| Engine::same(module.engine(), engine)) {
        return Ok(module.clone());
    }
    let module = compile_program(engine, wasm, params)?;
    let mut remembered = remembered();
    if remembered.len() == MOST_REMEMBERED {
        remembered.clear();
    }
    remembered.insert(wasm.to_vec(), module.clone());
    Ok(module)
}

/// Compiles a program's code, through the user's cache if `wasmtime.cache` allows.
pub(super) fn compile_program(engine: &Engine, wasm: &[u8], params: &Params) -> wasmtime::Result<Module> {
    if params.wasmtime_cache { compile(engine, "programs", wasm) } else { Module::new(engine, wasm) }
}

/// Compiles `wasm`, unless the user's cache has it. Modules on one `shelf` never push out those on another.
pub(crate) fn compile(engine: &Engine, shelf: &str, wasm: &[u8]) -> wasmtime::Result<Module> {
    static WRITTEN: AtomicUsize = AtomicUsize::new(0);
    static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| Some(user_cache_folder()?.join("code")));
    let entry = FOLDER.as_ref().and_then(|folder| Entry::new(folder.join(shelf), engine, wasm));
    if let Some(module) = entry.as_ref().and_then(|entry| entry.read(engine)) {
        return Ok(module);
    }
    let module = Module::new(engine, wasm)?;
    if let Some(entry) = entry.filter(|_| WRITTEN.fetch_add(1, Ordering::Relaxed) < MOST_WRITTEN) {
        // A cache only saves time, so a folder that cannot be written is no error.
        entry.write(&module).ok();
    }
    Ok(module)
}

/// inlab's folder among the user's caches.
pub fn user_cache_folder() -> Option<PathBuf> {
    Some(directories_next::ProjectDirs::from("", "", "inlab")?.cache_dir().to_owned())
}

/// The file of one module: its machine code and then its key, compressed, with a checksum.
///
/// The key picks one of a fixed number of slots, as in a processor's cache. So the folder needs no cleaning.
struct Entry {
    file: PathBuf,
    key: [u8; 32],
}

impl Entry {
    /// `None` if the module is too large to keep.
    fn new(folder: PathBuf, engine: &Engine, wasm: &[u8]) -> Option<Entry> {
        let settings =
            BuildHasherDefault::<DefaultHasher>::new().hash_one(engine.precompile_compatibility_hash());
        let key: [u8; 32] =
            Sha256::new().chain_update(settings.to_le_bytes()).chain_update(wasm).finalize().into();
        let size = wasm.len().max(SMALLEST_SIZE).next_power_of_two();
        let slot = usize::from(u16::from_le_bytes([key[0], key[1]])).checked_rem(BYTES_PER_SIZE / size)?;
        Some(Entry { file: folder.join(format!("{size}-{slot}")), key })
    }

    #[allow(unsafe_code)]
    fn read(&self, engine: &Engine) -> Option<Module> {
        let mut content = Vec::new();
        FrameDecoder::new(fs::read(&self.file).ok()?.as_slice()).read_to_end(&mut content).ok()?;
        let code = content.strip_suffix(&self.key)?;
        // SAFETY: the checksum and the key show that `write` put these bytes there, in the user's own folder.
        unsafe { Module::deserialize(engine, code) }.ok()
    }

    /// Two processes may write one slot at once. The checksum then fails, and the next one writes it again.
    fn write(&self, module: &Module) -> wasmtime::Result<()> {
        let mut encoder = FrameEncoder::with_frame_info(FrameInfo::new().content_checksum(true), Vec::new());
        encoder.write_all(&module.serialize()?)?;
        encoder.write_all(&self.key)?;
        fs::create_dir_all(self.file.parent().expect("an entry lies in a folder"))?;
        Ok(fs::write(&self.file, encoder.finish()?)?)
    }
}

#[cfg(test)]
mod tests {
    use inlab_guest_ir::params::FuelModel;

    use super::*;
    use crate::machine::config;

    #[test]
    fn only_a_whole_entry_for_the_same_module_and_settings_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let [engine, weighted] =
            [FuelModel::Wasmtime, FuelModel::Weighted].map(|model| Engine::new(&config(model)).unwrap());
        let wasm = wat::parse_str(r#"(module (func (export "f") (result i32) i32.const 7))"#).unwrap();
        let entry = Entry::new(folder.path().into(), &engine, &wasm).unwrap();
        let module = Module::new(&engine, &wasm).unwrap();
        entry.write(&module).unwrap();
        let is_right = |read: Module| read.serialize().unwrap() == module.serialize().unwrap();
        assert!(entry.read(&engine).is_some_and(is_right));

        for (engine, wasm) in [(&weighted, wasm), (&engine, wat::parse_str("(module)").unwrap())] {
            let key = Entry::new(folder.path().into(), engine, &wasm).unwrap().key;
            assert!(Entry { file: entry.file.clone(), key }.read(engine).is_none());
        }

        let whole = fs::read(&entry.file).unwrap();
        for at in (0..whole.len()).step_by(7) {
            let mut flipped = whole.clone();
            flipped[at] ^= 1 << (at % 8);
            for damaged in [&flipped[..], &whole[..at]] {
                fs::write(&entry.file, damaged).unwrap();
                assert!(entry.read(&engine).is_none_or(is_right), "damage at byte {at}");
            }
        }
    }
}
