//! The host's side of a module's compilation: it hands out functions, and keeps the new bodies that are better.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use cranelift_entity::EntitySet;
use inlab_emit::wasm::{self, Rewrite};
use inlab_frontend::wasm::Original;
use inlab_guest_ir::analysis::CallGraph;
use inlab_guest_ir::aot::{CompiledFunction, Profile};
use inlab_guest_ir::bitpermute;
use inlab_guest_ir::ir::{Body, FuncId, Function, Global, Module};
use inlab_guest_ir::params::Params;
use inlab_guest_ir::passes::edit::Flow;
use inlab_guest_ir::service::{Answer, Oracle, Query};

use super::record::FunctionRecord;
use super::{Compiled, Program};

/// A new body with nothing inlined must save this share of the estimated fuel, or else be smaller at no more cost.
const LEAST_GAIN: f32 = 0.005;
/// Under `opt.layout`, whose gain fuel does not show, a function that took this share of the steps is always new.
const HOT_SHARE: f64 = 1e-3;

/// A compiled module in the making.
pub struct Assembly<'p, 'a> {
    program: &'p Program,
    profile: Option<&'a Profile>,
    /// The program's IR with no data, and with the profile's counts on its edges.
    input: &'a Module,
    encode: &'a dyn Fn(&Function) -> wasm::Body,
    /// From how many steps on a function gets its new body whatever that costs.
    hot_steps: Option<u64>,
    output: Module,
    bodies: BTreeMap<FuncId, wasm::Body>,
    functions: Vec<FunctionRecord>,
}

impl Oracle for Assembly<'_, '_> {
    fn ask(&mut self, query: Query) -> Answer {
        match query {
            Query::Body(id) => Answer::Body(match &self.input.functions[id].body {
                Body::Ir(packed) => Some(packed.clone()),
                _ => None,
            }),
            Query::Delivery(function) => {
                self.receive(function);
                Answer::Delivery
            }
            _ => unreachable!("a module is compiled without asking {query:?}"),
        }
    }

    fn name(&self, function: FuncId) -> String {
        self.input.functions[function].name.clone()
    }
}

impl<'p, 'a> Assembly<'p, 'a> {
    pub fn new(
        program: &'p Program,
        profile: Option<&'a Profile>,
        input: &'a Module,
        encode: &'a dyn Fn(&Function) -> wasm::Body,
        params: &Params,
    ) -> Self {
        let hot_steps =
            profile.filter(|_| params.opt_layout).map(|all| (all.steps() as f64 * HOT_SHARE) as u64);
        let (bodies, functions) = Default::default();
        Assembly { program, profile, input, encode, hot_steps, output: input.clone(), bodies, functions }
    }

    fn receive(&mut self, CompiledFunction { function, mut decisions, essential }: CompiledFunction) {
        let (id, mut body) = (function.id, (self.encode)(&function));
        // The original of a `bitpermute` is a call of the loop, whose fuel its estimate leaves out.
        let essential = essential || bitpermute::occurs_in(&function);
        let optional = !essential && !decisions.iter().any(|decision| decision.inlined);
        let kept =
            self.program.original(id).filter(|original| optional && !self.improves(id, &body, original));
        let code_bytes = kept.map_or(body.bytes.len(), |original| original.bytes) as u64;
        // These are kept for every function, so their spare room would add up.
        decisions.shrink_to_fit();
        decisions.iter_mut().for_each(|decision| decision.path.shrink_to_fit());
        body.bytes.shrink_to_fit();
        body.origins.shrink_to_fit();
        self.functions.push(FunctionRecord { function: id, decisions, code_bytes });
        if kept.is_none() {
            self.output.define(&function);
            self.bodies.insert(id, body);
        }
    }

    /// Whether `new` is better than the body that `id` was lifted from. In code that never ran, only size counts.
    fn improves(&self, id: FuncId, new: &wasm::Body, original: &Original) -> bool {
        let smaller = new.bytes.len() < original.bytes;
        match self.profile.map(|profile| profile.functions.get(&id)) {
            _ if !new.fits_engines() => return false,
            Some(None) => return smaller,
            Some(Some(counts)) if self.hot_steps.is_some_and(|hot| counts.steps() > hot) => {
                return true;
            }
            _ => {}
        }
        let old = self.input.body(id).expect("only IR is compiled");
        let frequencies = Flow::new(&old).runs;
        let fuel: f32 = old
            .blocks
            .keys()
            .zip(&original.fuel)
            .map(|(block, &fuel)| frequencies[block] * fuel as f32)
            .sum();
        let most = fuel * if smaller { 1.0 + LEAST_GAIN / 5.0 } else { 1.0 - LEAST_GAIN };
        new.fuel().expect("an emitted body can be read") <= most
    }

    /// Adds `globals`, and empties the functions that nothing calls any more.
    pub fn finish(self, globals: Vec<Global>, params: &Params) -> Result<Compiled<'p>> {
        let Assembly { program, encode, output: mut module, mut bodies, functions, .. } = self;
        if let Some((&id, _)) = bodies.iter().find(|(_, body)| !body.fits_engines()) {
            let (file, name) = (&program.name, &module.functions[id].name);
            bail!("{file}: `{name}` has grown past what Wasm engines accept; lower inline.budget");
        }
        module.globals.extend(globals.clone());

        let mut live = EntitySet::new();
        live.extend(
            CallGraph::new(&module, &|id| module.body(id), &program.outside.referenced).callers_first,
        );
        bodies.retain(|&id, _| live.contains(id));
        let (improved, mut removed) = (bodies.len(), Vec::new());
        for id in module.functions.keys().filter(|&id| !live.contains(id)) {
            module.empty(id);
            if let Some(function) = module.body(id) {
                bodies.insert(id, encode(&function));
                removed.push(id);
            }
        }
        let origins = bodies.iter_mut().map(|(&id, body)| (id, std::mem::take(&mut body.origins))).collect();
        let wasm =
            Rewrite { globals, signed: true, ..program.replacing(bodies) }.apply(&program.wasm(params)?)?;
        module.data = program.module.data.clone();
        Ok(Compiled { origins, functions, removed, improved, ..Compiled::new(program, module, wasm) })
    }
}
