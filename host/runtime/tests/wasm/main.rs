//! Wasm programs behave the same after lifting, inlining and emitting, on every target.

mod callers;
mod cases;
mod files;
mod frames;
mod fuel;
mod generated;
mod graphs;
mod growth;
mod hot;
mod limits;
mod linked;
mod machine;
mod mangled;
mod modern;
mod modules;
mod partial;
mod reading;
mod rebuilt;
mod recursion;
mod reuse;
mod smith;
mod spec;
mod stack;
mod wasi;

use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::Params;
use inlab_runtime::Run;
use inlab_runtime::machine::{Host, Machine, Stop};

/// A host whose imports do nothing.
struct Idle;

impl Host for Idle {
    fn call(&mut self, _: &mut dyn Machine, _: FuncId, _: &[u64]) -> Result<u64, Stop> {
        Ok(0)
    }
}

/// Settings under which every call is inlined that the limits allow.
const FORCED: &[&str] =
    &["compiler=native", "inline.threshold=0", "inline.max_size=100000", "opt.threshold=0"];

/// A run that has only a target and settings, for a program that is already read.
fn setup(target: &str, settings: &[&str]) -> Run {
    Run::default().on(target).unwrap().with(settings).unwrap()
}

fn params(settings: &[&str]) -> Params {
    setup("wasm", settings).params
}

/// A run of the program in a file.
fn read(file: impl AsRef<std::path::Path>) -> Run {
    inlab_lab::Inputs::default().program(file).unwrap()
}

/// The seeds of a property test. `INLAB_SEEDS` asks for more than the `usual` number.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("INLAB_SEEDS").map_or(usual, |count| count.parse().unwrap())
}
