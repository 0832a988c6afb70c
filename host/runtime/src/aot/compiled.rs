//! A Wasm or IR program after compilation, and how it is started.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::anyhow;
use inlab_emit::wasm::{self, FunctionIndices, Grain, body_offsets};
use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::ir::{Body, FuncId, Module, Origin};
use inlab_guest_ir::params::Params;

use super::Program;
use super::finished::Finished;
use crate::machine::{self, Exposure, Host, Process, Provenance, Stop, WasmProcess};
use crate::policy::Sensitivity;
use crate::run::Run;
use crate::trace::Trace;

/// What the compiler did with one function.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionRecord {
    /// The function.
    pub function: FuncId,
    /// What became of each call in it.
    pub decisions: Vec<Decision>,
    /// The size of the Wasm body that it ends up with.
    pub code_bytes: u64,
}

/// A program after compilation.
pub struct Compiled<'p> {
    pub(super) program: &'p Program,
    /// Where the code of each new body came from.
    pub(super) origins: BTreeMap<FuncId, Vec<(u32, Origin)>>,
    /// The compiled functions that can still be called.
    pub(super) finished: BTreeMap<FuncId, Arc<Finished>>,
    /// Its IR. A function that can no longer be called only traps.
    pub module: Module,
    /// The functions that were compiled, callers first.
    pub functions: Vec<FunctionRecord>,
    /// The same, and the steps, in as much detail as was asked for.
    pub trace: Trace,
    /// The functions that can no longer be called.
    pub removed: Vec<FuncId>,
    /// How many functions have a new body in `wasm`.
    pub improved: usize,
    /// A standalone Wasm module with the program's interface.
    pub wasm: Vec<u8>,
    /// The fuel that the compiler used, if it is metered.
    pub fuel: Option<u64>,
    /// Which settings would have given other code.
    pub sensitivity: Sensitivity,
}

impl<'p> Compiled<'p> {
    pub(super) fn new(program: &'p Program, module: Module, wasm: Vec<u8>) -> Self {
        let (origins, finished, functions, trace, removed, sensitivity) = Default::default();
        Compiled {
            program,
            origins,
            finished,
            module,
            functions,
            trace,
            removed,
            improved: 0,
            wasm,
            fuel: None,
            sensitivity,
        }
    }

    pub(super) fn inlines(&self) -> impl Iterator<Item = &Decision> {
        self.functions.iter().flat_map(|function| &function.decisions).filter(|decision| decision.inlined)
    }

    /// The size of the function bodies in `wasm`.
    pub fn code_bytes(&self) -> u64 {
        wasm::code_bytes(&self.wasm)
    }

    /// How many calls were inlined.
    pub fn inlined(&self) -> usize {
        self.inlines().count()
    }

    /// Instantiates the program on the target of `run`, and runs its start function.
    pub fn start<H: Host>(&self, run: &Run, host: H) -> Result<Box<dyn Process<H>>, Stop> {
        self.launch(run, host, None)
    }

    /// The same. A process that `counts` knows its [`Process::costs`].
    pub(super) fn launch<H: Host>(
        &self,
        run: &Run,
        host: H,
        counts: Option<Grain>,
    ) -> Result<Box<dyn Process<H>>, Stop> {
        let Run { target, params, .. } = run;
        if !target.is_wasm() {
            return machine::launch(target, self.whole_module()?, params, host, counts.is_some());
        }
        let counted = counts.map(|grain| self.provenance(params, grain));
        Ok(Box::new(WasmProcess::start(&self.wasm, counted, &self.module, Exposure::Exports, params, host)?))
    }

    /// The IR, provided that it describes the whole program, as a back end for a CPU needs.
    pub fn whole_module(&self) -> anyhow::Result<&Module> {
        match &self.program.unsupported {
            Some(why) => Err(anyhow!("{why}, which no CPU target supports")),
            None => Ok(&self.module),
        }
    }

    /// Where each body of `self.wasm` came from.
    fn provenance(&self, params: &Params, grain: Grain) -> Vec<(FuncId, Provenance)> {
        let (program, indices) = (self.program, FunctionIndices::new(&self.module));
        let (encode, starts) = (program.encoder(params), body_offsets(&program.bytes));
        let body = |id: FuncId| &program.module.functions[id].body;
        let defined = indices.order().iter().filter(|&&id| !matches!(body(id), Body::Import { .. }));
        let provenance = |(index, &id): (usize, &FuncId)| match (self.origins.get(&id), body(id)) {
            _ if grain == Grain::Function => (id, Provenance::Unknown),
            (Some(origins), _) => (id, Provenance::Emitted(origins.clone())),
            (None, Body::Ir(ir)) if program.original(id).is_none() => {
                (id, Provenance::Emitted(encode(&ir.unpack()).origins))
            }
            (None, _) => (id, Provenance::Copied(starts[index])),
        };
        defined.enumerate().map(provenance).collect()
    }
}
