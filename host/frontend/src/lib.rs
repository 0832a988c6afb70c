//! Translates Ruby and Wasm to inlab's IR.
pub mod ruby;
pub mod wasm;
