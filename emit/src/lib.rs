//! Turns inlab's lowered IR into Wasm, x86-64 and s390x.

pub mod native;
pub mod s390x;
pub mod wasm;
