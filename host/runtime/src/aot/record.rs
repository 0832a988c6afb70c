//! Turns the compilation of a module into a [`Trace`].

use std::collections::BTreeMap;

use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::ir::{Body, FuncId, Function, Module, Position};
use inlab_guest_ir::observer::{Observer, Step};

use crate::machine::Meter;
use crate::trace::{Compilation, Detail, Place, StepRecorder, Trace};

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

    /// The trace of `module`, which came from `file`. The compiler is metered as a whole, so no function has a
    /// compile fuel of its own.
    pub fn finish(mut self, module: &Module, file: &str, compiled: &[FunctionRecord]) -> Trace {
        let mut trace = Trace::default();
        if self.detail == Detail::Nothing {
            return trace;
        }
        for record in compiled {
            let Body::Ir(lowered) = &module.functions[record.function].body else { continue };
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
        let functions = trace.compilations.iter().flat_map(|each| &each.steps).map(|(_, function)| function);
        let in_code = functions.flat_map(|function| {
            let terminators = function.blocks.values().map(|block| block.terminator.origin.position);
            function.insts.values().map(|inst| inst.origin.position).chain(terminators)
        });
        let in_paths = compiled
            .iter()
            .flat_map(|each| &each.decisions)
            .flat_map(|each| &each.path)
            .map(|link| link.position);
        for position in in_code.chain(in_paths).filter(|&position| position != Position::NONE) {
            let range = position.as_u32()..position.as_u32() + 1;
            let place = || Place { file: file.into(), line: 0, column: 1, range, construct: "instruction" };
            trace.places.entry(position).or_insert_with(place);
        }
        trace.names = module.functions.iter().map(|(id, function)| (id, function.name.clone())).collect();
        trace
    }
}

/// What the compiler did with one function.
#[derive(Clone, Debug)]
pub struct FunctionRecord {
    /// The function.
    pub function: FuncId,
    /// What became of each call in it.
    pub decisions: Vec<Decision>,
    /// The size of the Wasm body that it ends up with.
    pub code_bytes: u64,
}
