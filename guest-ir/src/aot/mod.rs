//! Compiles a Wasm or IR module ahead of time.
//!
//! The module is [analysed](Analysis) once, and then each function is a task of its own, in the order of a
//! [`Schedule`]. The compiler asks for code when it needs it, so its memory follows the largest function and not the
//! module. Under most settings a task leaves nothing behind, so the host need not give the same one twice.

mod analysis;
mod calls;
mod function;
mod instrument;
mod ledger;
mod native_frame;
mod profile;
mod recursion;
mod references;
mod schedule;
mod tables;

pub use analysis::{Analysis, Callee, ModuleTask};
pub use calls::{Sources, worth};
pub use function::{CompiledFunction, FunctionTask, compile, stands_alone};
pub use instrument::Probes;
pub use profile::{FunctionProfile, Profile, SiteCounts};
pub use references::{Method, References, Source};
pub use schedule::{Agenda, Schedule};
pub use tables::Outside;

/// The most nodes that inlining may add to a module, whatever the settings.
pub const MOST_MODULE_GROWTH: u32 = 5_000_000;
