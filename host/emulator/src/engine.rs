//! What the emulator needs in order to run translated code.

use std::io;

/// Runs Wasm modules that belong together. The first one exports the `memory` that they share, and a function
/// `enter` with neither parameters nor results.
pub trait Engine {
    /// Compiles and instantiates the first module.
    fn start(wasm: &[u8]) -> io::Result<Self>
    where
        Self: Sized;
    /// Compiles a module and adds an instance. Each import is the export of that name of an earlier module.
    fn add(&mut self, wasm: &[u8]) -> io::Result<()>;
    /// The bytes of the memory.
    fn memory(&mut self) -> &mut [u8];
    /// Adds pages to the memory.
    fn grow(&mut self, pages: u32) -> io::Result<()>;
    /// Calls `enter`. A trap is an error.
    fn enter(&mut self) -> io::Result<()>;
}
