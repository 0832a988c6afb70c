//! Gives a trace the names, places and source text of all that it mentions.

use std::collections::BTreeSet;

use inlab_guest_ir::ir::{FuncId, Position};
use inlab_guest_ir::ruby::abi::{Import, Routine};

use super::Runtime;
use crate::trace::{Place, Trace};

/// The name of an import or a routine, by its id in the machine.
pub(super) fn runtime_name(code: FuncId) -> Option<String> {
    let import = Import::ALL.get(code.as_u32() as usize).map(|(import, _)| format!("ruby::{import:?}"));
    import.or_else(|| Some(format!("ruby::{:?}", Routine::with_id(code)?)))
}

impl Runtime {
    /// Takes the trace, complete.
    pub(super) fn take_trace(&mut self) -> Trace {
        let mut trace = std::mem::take(&mut self.trace);
        let code = trace.compilations.iter().flat_map(|compilation| &compilation.steps);
        let compiled = code.flat_map(|(_, function)| function.frames.values().map(|frame| frame.function));
        let decisions = trace.compilations.iter().flat_map(|compilation| &compilation.decisions);
        let functions: BTreeSet<FuncId> = compiled.chain(decisions.filter_map(|each| each.callee)).collect();
        for function in functions {
            trace.names.insert(function, self.program.function_name(function));
            trace.unique_names.insert(function, self.program.unique_name(function));
            let source = self.program.function(function);
            let origins = source.insts.values().map(|inst| inst.origin);
            for origin in origins.chain(source.blocks.values().map(|block| block.terminator.origin)) {
                self.add_place(&mut trace, origin.position);
            }
        }
        trace.readings = self.outside.clock.take_readings();
        trace
    }

    fn add_place(&self, trace: &mut Trace, position: Position) {
        let Some(at) = self.program.locate(position) else { return };
        if !trace.sources.contains_key(at.file) {
            trace
                .sources
                .insert(at.file.into(), self.program.source_text(at.file).unwrap_or_default().into());
        }
        let (file, construct) = (at.file.into(), at.construct.into());
        let place =
            Place { file, line: at.line, column: at.column, range: at.range, construct, core: at.core };
        trace.places.insert(position, place);
    }
}
