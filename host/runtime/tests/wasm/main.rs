//! Wasm programs behave the same after lifting, inlining and emitting, on every target.

mod cases;
mod frames;
mod generated;
mod graphs;
mod limits;
mod machine;
mod mangled;
mod modules;
mod reading;
mod spec;
mod wasi;

use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::Params;
use inlab_runtime::Job;
use inlab_runtime::machine::{Host, Machine, Stop};

/// A host whose imports do nothing.
struct Idle;

impl Host for Idle {
    fn call(&mut self, _: &mut dyn Machine, _: FuncId, _: &[u64]) -> Result<u64, Stop> {
        Ok(0)
    }
}

/// Settings under which every call is inlined that the limits allow.
const FORCED: &[&str] = &["compiler=native", "inline.threshold=0", "inline.max_size=100000"];

fn params(settings: &[&str]) -> Params {
    Job::new("").with(settings).unwrap().params
}

/// The seeds of a property test. `INLAB_SEEDS` asks for more than the `usual` number.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("INLAB_SEEDS").map_or(usual, |count| count.parse().unwrap())
}
