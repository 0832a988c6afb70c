//! The CPU files and the timing model. What instructions compute is tested in inlab-runtime, against wasmtime.

mod cpu_files;
mod program;
mod running;
mod timing;
