//! Turns the compilation of a module into a [`Trace`].

use std::collections::BTreeMap;

use inlab_guest_ir::ir::{Body, FuncId, Function};
use inlab_guest_ir::observer::{Observer, Step};

use super::Compiled;
use crate::machine::Meter;
use crate::trace::{Compilation, Detail, StepRecorder, Trace};

/// The steps of each function.
pub struct Recorders {
    detail: Detail,
    functions: BTreeMap<FuncId, StepRecorder>,
}

impl Observer for Recorders {
    fn step(&mut self, step: Step, function: &Function) {
        self.functions
            .entry(function.id)
            .or_insert_with(|| StepRecorder::new(self.detail))
            .step(step, function);
    }
}

impl Recorders {
    pub fn new(detail: Detail) -> Self {
        Recorders { detail, functions: BTreeMap::new() }
    }

    /// The trace of `compiled`. Its functions share the work on their callees, so none has a compile fuel of its own.
    pub fn finish(mut self, compiled: &Compiled) -> Trace {
        let (mut trace, module) = (Trace::default(), &compiled.module);
        if self.detail == Detail::Nothing {
            return trace;
        }
        for record in &compiled.functions {
            let Body::Ir(body) = &module.functions[record.function].body else { continue };
            let finished = compiled.finished.get(&record.function);
            let lowered =
                || finished.map_or_else(|| body.unpack().into(), |finished| finished.unpacked(body));
            let recorder =
                self.functions.remove(&record.function).unwrap_or_else(|| StepRecorder::new(Detail::Events));
            trace.compilations.push(Compilation {
                function: record.function,
                code: record.function,
                optimized: true,
                resumes_at: None,
                decisions: record.decisions.clone(),
                steps: recorder.finish(lowered),
                code_bytes: record.code_bytes,
                compile_fuel: None,
                meter: Meter::default(),
            });
        }
        trace.names = module.functions.iter().map(|(id, function)| (id, function.name.clone())).collect();
        trace
    }
}
