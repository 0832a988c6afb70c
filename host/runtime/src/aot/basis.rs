//! What the compilation of a program starts from, whatever is then decided.

use std::sync::Arc;

use anyhow::Result;
use cranelift_entity::SecondaryMap;
use inlab_guest_ir::aot::{ModuleTask, Profile};
use inlab_guest_ir::ir::{Body, FuncId, Module};
use inlab_guest_ir::params::Params;
use inlab_guest_ir::service::{Answer, Oracle, Query};

use super::Program;
use crate::compiler::{Analysed, is_hosted};
use crate::reuse::{self, Key};

/// A program with its profile, as the compiler has analysed it.
pub struct Basis {
    /// Its name for reuse, if that is allowed.
    pub key: Option<Key>,
    /// The program's IR with no data, and with the profile's counts on its edges.
    pub input: Module,
    /// The functions that each of those refers to.
    pub references: SecondaryMap<FuncId, Vec<FuncId>>,
    pub analysed: Analysed,
}

impl Basis {
    pub fn of(program: &Program, profile: Option<&Profile>, params: &Params) -> Result<Arc<Basis>> {
        let grounds = (program.identity, profile, params.opt_assume, is_hosted(params), params.fuel_model);
        let key = params.wasmtime_cache.then(|| Key::new("basis", grounds));
        reuse::or_make(key, || {
            let mut input = Module { data: Default::default(), ..program.module.clone() };
            let mut references = SecondaryMap::new();
            for mut function in program.module.bodies() {
                references[function.id] = function.references().collect();
                if let Some(counts) = profile.and_then(|profile| profile.functions.get(&function.id)) {
                    counts.weigh(&mut function);
                    input.define(&function);
                }
            }
            let (module, outside) = (input.outline(), program.outside.clone());
            let task = ModuleTask { module, outside, profile: profile.cloned(), assume: params.opt_assume };
            let analysed = Analysed::new(task, &mut Bodies(&input), params)?;
            let bytes = program.estimated_bytes() + analysed.bytes();
            Ok((Basis { key, input, references, analysed }, bytes))
        })
    }
}

/// Answers the compiler's questions about code.
pub struct Bodies<'a>(pub &'a Module);

impl Oracle for Bodies<'_> {
    fn ask(&mut self, query: Query) -> Answer {
        let Query::Body(id) = query else { unreachable!("a module is compiled without asking {query:?}") };
        Answer::Body(if let Body::Ir(packed) = &self.0.functions[id].body {
            Some(packed.clone())
        } else {
            None
        })
    }

    fn name(&self, function: FuncId) -> String {
        self.0.functions[function].name.clone()
    }
}
