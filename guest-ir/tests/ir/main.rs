//! Tests of the text form, the verifier, the analyses and the optimiser.

mod analyses;
mod differential;
mod filetests;
mod generate;
mod interpret;
mod joins;
mod text;

use inlab_guest_ir::ir::Function;
use inlab_guest_ir::params::Params;
use inlab_guest_ir::passes;

/// The seeds of a property test. `INLAB_SEEDS` asks for more than the `usual` number.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("INLAB_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

/// The optimiser, as it runs after the inliner.
fn optimize(function: &mut Function, params: &Params) {
    passes::simplify(function, params);
    passes::optimize(function, params, &mut ());
}
