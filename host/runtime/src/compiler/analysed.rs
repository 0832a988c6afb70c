//! The compiler for a Wasm or IR module. It analyses the module once, and any number of workers start from there.

use std::sync::Arc;

use anyhow::Result;
use inlab_guest_ir::aot::{Agenda, Analysis, ModuleTask};
use inlab_guest_ir::inline::policy::Setup;
use inlab_guest_ir::observer::Observer;
use inlab_guest_ir::params::Params;
use inlab_guest_ir::service::{self, Oracle, Response, Service, Task};

use super::hosted::Hosted;
use super::is_hosted;

/// A module that has been analysed.
pub(crate) struct Analysed {
    pub agenda: Agenda,
    /// What the analysis took, if the compiler is metered.
    pub fuel: Option<u64>,
    findings: Findings,
}

enum Findings {
    Native(Arc<Analysis>),
    /// The whole memory of the hosted compiler.
    Hosted(Vec<u8>),
}

/// A compiler that knows one module.
pub(crate) enum Worker {
    Native(Box<Service>),
    Hosted(Hosted),
}

impl Analysed {
    /// Analyses a module, with the compiler that `params` ask for.
    pub fn new(task: ModuleTask, oracle: &mut dyn Oracle, params: &Params) -> Result<Self> {
        if !is_hosted(params) {
            let analysis = service::analyse(task, oracle);
            return Ok(Analysed {
                agenda: analysis.agenda(),
                fuel: None,
                findings: Findings::Native(analysis.into()),
            });
        }
        let (agenda, fuel, memory) = Hosted::analyse(&task, oracle, params)?;
        Ok(Analysed { agenda, fuel, findings: Findings::Hosted(memory) })
    }

    /// The room that it takes beyond the size of the module.
    pub fn bytes(&self) -> usize {
        if let Findings::Hosted(memory) = &self.findings { memory.len() } else { 0 }
    }

    /// A worker with these settings.
    pub fn start(&self, params: &Params, policy: &Setup) -> Result<Worker> {
        Ok(match &self.findings {
            Findings::Native(analysis) => {
                Worker::Native(Service::new(params.clone(), policy.clone(), Some(analysis.clone())).into())
            }
            Findings::Hosted(memory) => Worker::Hosted(Hosted::new(params, policy, memory)?),
        })
    }
}

impl Worker {
    /// The response to `task`, and the fuel that it took. Only a native worker shows `observer` its steps.
    pub fn handle(
        &mut self,
        task: Task,
        oracle: &mut dyn Oracle,
        observer: &mut dyn Observer,
    ) -> Result<(Response, u64)> {
        match self {
            Worker::Native(service) => Ok((service.handle(task, oracle, observer), 0)),
            Worker::Hosted(hosted) => {
                let (before, response) = (hosted.fuel(), hosted.handle(&task, oracle)?);
                Ok((response, hosted.fuel().zip(before).map_or(0, |(after, before)| after - before)))
            }
        }
    }
}
