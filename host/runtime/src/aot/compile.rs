//! Compiles a whole program.

use anyhow::anyhow;
use inlab_emit::wasm::{self, Rewrite};
use inlab_guest_ir::ir::{Body, Module};
use inlab_guest_ir::params::Params;

use super::Program;
use crate::machine::{self, Exposure, Host, Process, Stop, WasmProcess};

/// A program after compilation.
pub struct Compiled<'p> {
    program: &'p Program,
    /// Its IR.
    pub module: Module,
    optimized: bool,
}

impl Program {
    /// Compiles the program.
    pub fn compile(&self, params: &Params) -> anyhow::Result<Compiled<'_>> {
        Ok(Compiled { program: self, module: self.module().clone(), optimized: params.opt_enabled })
    }
}

impl Compiled<'_> {
    /// A standalone Wasm module.
    pub fn wasm(&self) -> anyhow::Result<Vec<u8>> {
        let mut rewrite = Rewrite::default();
        for (id, declaration) in self.module.functions.iter().filter(|_| self.optimized) {
            if let Body::Ir(function) = &declaration.body {
                rewrite.bodies.insert(id, wasm::body(function, &()));
            }
        }
        Ok(rewrite.apply(&self.program.lifted.bytes)?)
    }

    /// Instantiates the program on `target`, and runs its start function.
    pub fn start<H: Host>(
        &self,
        target: &str,
        params: &Params,
        host: H,
    ) -> Result<Box<dyn Process<H>>, Stop> {
        if target == machine::WASM {
            return Ok(Box::new(WasmProcess::start(
                &self.wasm()?,
                &self.module,
                Exposure::Exports,
                params,
                host,
            )?));
        }
        if let Some(why) = &self.program.lifted.unsupported {
            return Err(anyhow!("{why}, so it runs only on the target `wasm`").into());
        }
        machine::start(target, &self.module, params, host)
    }
}
