//! The one interface behind which the Wasm engine and the emulator stand, so that tiering and host calls are written
//! once. Values cross it as bits, zero-extended to 64.

mod costs;
mod emulated;
mod statistics;
mod target;
mod wasm;
mod work;

pub use costs::{CodeCosts, Costs, Provenance};
pub use emulated::EmulatedProcess;
use inlab_guest_ir::ir::{FuncId, Function, Module};
use inlab_guest_ir::params::Params;
pub use target::Target;
pub use wasm::encode;
pub(crate) use wasm::{Exposure, WasmProcess, portable};
pub use work::{PRICES, Price, Work, fuel_per_cycle};

pub use crate::engine::{CodeStore, Haste, keep_code_in, with_stack};
pub use crate::stop::Stop;

/// Instantiates a lowered module on `target`, and runs its start function. Call it within [`with_stack`].
pub fn start<H: Host>(
    target: &Target,
    module: &Module,
    params: &Params,
    host: H,
) -> Result<Box<dyn Process<H>>, Stop> {
    launch(target, module, params, host, false)
}

/// The same. A process that `counts` knows its [`Process::costs`], and on `wasm` its module may only import.
pub(crate) fn launch<H: Host>(
    target: &Target,
    module: &Module,
    params: &Params,
    host: H,
    counts: bool,
) -> Result<Box<dyn Process<H>>, Stop> {
    if !target.is_wasm() {
        return Ok(Box::new(EmulatedProcess::start(&target.cpu(params)?, module, params, host, counts)?));
    }
    let bytes = encode(module, params).map_err(anyhow::Error::from)?;
    Ok(Box::new(WasmProcess::start(&bytes, counts.then(Vec::new), module, Exposure::All, params, host)?))
}

/// What a machine has counted so far. `None` means that it does not count that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Meter {
    /// Fuel.
    pub fuel: Option<u64>,
    /// Simulated cycles.
    pub cycles: Option<u64>,
    /// Machine instructions.
    pub instructions: Option<u64>,
    /// Simulated misses of the first-level instruction cache.
    pub icache_misses: Option<u64>,
    /// Simulated misses of the first-level data cache.
    pub dcache_misses: Option<u64>,
    /// Simulated mispredicted branches.
    pub branch_misses: Option<u64>,
    /// Bytes of machine code, of the module and all that has been installed.
    pub code_bytes: Option<u64>,
    /// The SIMD instructions of the module that became scalar code, if it has any.
    pub scalar_simd: Option<u64>,
    /// The part of the fuel that was charged for the host's work.
    pub host_fuel: Option<u64>,
    /// The part of the simulated cycles that was charged for the host's work.
    pub host_cycles: Option<u64>,
}

/// A machine that holds an instance of a lowered module. All of this also works during a host call.
pub trait Machine {
    /// Adds lowered functions under their ids, which must be new, and gives the size of their code in bytes.
    /// They share the module's memory, table 0 and signatures, and may call each other, the module's functions
    /// and imports, and functions installed earlier.
    fn install(&mut self, functions: &[Function], haste: Haste) -> Result<u64, Stop>;
    /// Points an entry of table 0 at a function.
    fn set_entry(&mut self, index: u32, function: FuncId) -> Result<(), Stop>;
    /// Linear memory.
    fn memory(&mut self) -> &mut [u8];
    /// Adds pages to linear memory.
    fn grow_memory(&mut self, pages: u32) -> Result<(), Stop>;
    /// Charges the program for so many `units` of the host's work. It fails once `limit.fuel` is used up.
    fn charge(&mut self, work: Work, units: u64) -> Result<(), Stop>;
    /// Says how many bytes the host now holds for the program. They share `limit.memory` with linear memory.
    fn hold(&mut self, bytes: u64) -> Result<(), Stop>;
    /// What has been counted so far.
    fn meter(&mut self) -> Meter;
}

/// Serves a module's imports.
pub trait Host: 'static {
    /// Runs the imported function `import`. The result is ignored if it has none.
    fn call(&mut self, machine: &mut dyn Machine, import: FuncId, args: &[u64]) -> Result<u64, Stop>;
}

/// A machine together with its host, seen from outside a call.
pub trait Process<H: Host> {
    /// Calls an exported or installed function and gives its results.
    fn call(&mut self, function: FuncId, args: &[u64]) -> Result<Vec<u64>, Stop>;
    /// Lends out the host and the machine.
    fn with(&mut self, action: &mut dyn FnMut(&mut H, &mut dyn Machine));
    /// Where the fuel or the cycles have gone so far; nothing unless it was started to count them.
    fn costs(&mut self) -> Costs;
}
