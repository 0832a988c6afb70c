//! Shares machine code among the versions of a program that a sweep or a search makes.
//!
//! wasmtime compiles whole modules. So once a program has come in a few versions, each further one is taken apart, and
//! only the parts that are new are compiled. That code uses the same fuel, and runs a little more slowly.

use std::sync::Arc;

use inlab_emit::wasm::Parts;
use inlab_guest_ir::params::FuelModel;
use wasmtime::{Module, Result};

use super::config;
use crate::reuse::{self, Key};

/// So many versions are compiled whole: a command that makes no more gains nothing from parts.
const WHOLE_VERSIONS: usize = 2;
/// A module takes some memory mappings, of which a process has few, so it counts as at least this large.
const MODULE_BYTES: usize = 64 << 10;

/// The machine code of a module.
#[derive(Clone)]
pub(crate) enum Code {
    Whole(Module),
    Split(Arc<Split>),
}

/// The machine code of [`Parts`].
pub(crate) struct Split {
    pub state: Module,
    /// Each with the indices of its functions, and of those that its links are for.
    pub groups: Vec<(Module, Vec<u32>, Vec<u32>)>,
    pub head: Module,
}

impl Code {
    /// The module that has its exports.
    pub(super) fn head(&self) -> &Module {
        match self {
            Code::Whole(module) => module,
            Code::Split(split) => &split.head,
        }
    }

    /// What it imports from outside.
    pub(super) fn imports(&self) -> Vec<wasmtime::ImportType<'_>> {
        let mut imports: Vec<_> = self.head().imports().collect();
        if let Code::Split(split) = self {
            let defined: usize = split.groups.iter().map(|(_, functions, _)| functions.len()).sum();
            imports.truncate(imports.len() - defined);
            imports.drain(..split.state.exports().len());
        }
        imports
    }
}

/// The machine code of `wasm`, in parts or as `whole` makes it.
pub(super) fn compile(wasm: &[u8], fuel: FuelModel, whole: impl FnOnce() -> Result<Module>) -> Result<Code> {
    let key = Key::new("whole module", fuel).and(wasm);
    if let Some(module) = key.get::<Module>() {
        return Ok(Code::Whole(Module::clone(&module)));
    }
    let family = Key::new("versions", (fuel, Parts::family(wasm)));
    let earlier = family.get::<usize>().map_or(0, |count| *count);
    family.keep(Arc::new(earlier + 1), 0);
    match (earlier >= WHOLE_VERSIONS).then(|| Parts::of(wasm)).flatten() {
        Some(parts) => Ok(Code::Split(split(parts, fuel)?.into())),
        None => kept(key, whole).map(Code::Whole),
    }
}

fn split(Parts { state, mut groups, head }: Parts, fuel: FuelModel) -> Result<Split> {
    let part =
        |wasm: &[u8]| kept(Key::new("part", fuel).and(wasm), || Module::new(config::for_parts(fuel), wasm));
    // Threads that lack the same parts then share the work.
    fastrand::shuffle(&mut groups);
    let groups = groups.into_iter().map(|group| Ok((part(&group.bytes)?, group.functions, group.links)));
    Ok(Split { groups: groups.collect::<Result<_>>()?, state: part(&state)?, head: part(&head)? })
}

fn kept(key: Key, compile: impl FnOnce() -> Result<Module>) -> Result<Module> {
    let with_bytes = |module: Module| {
        let image = module.image_range();
        (module, MODULE_BYTES + image.end.addr() - image.start.addr())
    };
    reuse::or_make(Some(key), || compile().map(with_bytes)).map(Arc::unwrap_or_clone)
}
