//! Turns inlab's lowered IR into Wasm, x86-64 and s390x.
