//! A policy module in Rust: inline a call if what it has cost so far would have paid for the code.
//!
//!     rustc --edition 2024 --crate-type cdylib --target wasm32-unknown-unknown -O -C strip=symbols payback.rs
//!     inlab sweep ../workloads/lz.wasm --set inline.policy=payback.wasm --vary policy.node_price=1..4096:x4

#[link(wasm_import_module = "inlab_v1")]
unsafe extern "C" {
    safe fn calls() -> f64;
    safe fn block_runs() -> f64;
    safe fn arguments() -> f64;
    safe fn constant_arguments() -> f64;
    safe fn size() -> f64;
}

#[link(wasm_import_module = "policy")]
unsafe extern "C" {
    /// The value of `policy.node_price`, or `default` if that is not set.
    safe fn node_price(default: f64) -> f64;
}

/// Above 0 to inline. The highest priorities get the budget first.
#[unsafe(no_mangle)]
extern "C" fn priority() -> f64 {
    let saved_per_call = 2.0 + arguments() + 4.0 * constant_arguments();
    let saved = (calls() + block_runs()) * saved_per_call;
    let payback = saved / (node_price(2.0) * (size() + 1.0));
    if payback >= 1.0 { payback } else { 0.0 }
}
