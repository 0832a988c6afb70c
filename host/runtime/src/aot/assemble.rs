//! Puts a module together from compiled functions, keeping the new bodies that are better.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use cranelift_entity::EntitySet;
use inlab_emit::wasm::{self, Rewrite};
use inlab_frontend::wasm::Original;
use inlab_guest_ir::aot::{CompiledFunction, Profile};
use inlab_guest_ir::bitpermute;
use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::ir::{Body, FuncId, Function, Packed};
use inlab_guest_ir::params::Params;
use inlab_guest_ir::passes::edit::Flow;

use super::basis::Basis;
use super::finished::Finished;
use super::{Compiled, FunctionRecord, Program};

/// A new body with nothing inlined must save this share of the estimated fuel, or else be smaller at no more cost.
const LEAST_GAIN: f32 = 0.005;
/// Under `opt.layout`, whose gain fuel does not show, a function that took this share of the steps is always new.
const HOT_SHARE: f64 = 1e-3;

/// All that is the same in each attempt at a module.
pub struct Assembler<'p, 'a> {
    pub program: &'p Program,
    pub profile: Option<&'a Profile>,
    pub basis: &'a Basis,
    /// What [`Program::wasm`] gives.
    original: &'a [u8],
    encode: Box<dyn Fn(&Function) -> wasm::Body + 'a>,
    /// From how many steps on a function gets its new body whatever that costs.
    hot_steps: Option<u64>,
}

impl<'p: 'a, 'a> Assembler<'p, 'a> {
    pub fn new(
        program: &'p Program,
        profile: Option<&'a Profile>,
        basis: &'a Basis,
        original: &'a [u8],
        params: &'a Params,
    ) -> Self {
        let hot_steps =
            profile.filter(|_| params.opt_layout).map(|all| (all.steps() as f64 * HOT_SHARE) as u64);
        Assembler { program, profile, basis, original, encode: Box::new(program.encoder(params)), hot_steps }
    }

    pub fn finish(&self, compiled: CompiledFunction) -> Finished {
        let CompiledFunction { function, mut decisions, growth, essential } = compiled;
        let (id, mut body) = (function.id, (self.encode)(&function));
        // The original of a `bitpermute` is a call of the loop, whose fuel its estimate leaves out.
        let essential = essential || bitpermute::occurs_in(&function);
        let optional = !essential && !decisions.iter().any(|decision| decision.inlined);
        let kept =
            self.program.original(id).filter(|original| optional && !self.improves(id, &body, original));
        let code_bytes = kept.map_or(body.bytes.len(), |original| original.bytes);
        // These are kept for every function, so their spare room would add up.
        decisions.shrink_to_fit();
        decisions.iter_mut().for_each(|decision| decision.path.shrink_to_fit());
        body.bytes.shrink_to_fit();
        body.origins.shrink_to_fit();
        body.frequencies = Vec::new();
        let (references, new) =
            (function.references().collect(), kept.is_none().then(|| (Packed::new(&function), body)));
        Finished { decisions, growth, references, new, code_bytes, unpacked: OnceLock::new() }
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
        let old = self.basis.input.body(id).expect("only IR is compiled");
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

    /// The module with these `functions`, each with its decisions. Those that nothing calls any more are emptied.
    pub fn module(&self, functions: Vec<(FuncId, Arc<Finished>, Vec<Decision>)>) -> Result<Compiled<'p>> {
        let (program, Basis { input, references, analysed, .. }) = (self.program, self.basis);
        let (mut module, globals) = (input.clone(), analysed.agenda.globals.clone());
        module.globals.extend(globals.clone());
        module.data = program.module.data.clone();
        let (mut finished, mut records, mut bodies) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
        for (id, function, decisions) in functions {
            if let Some((ir, body)) = &function.new {
                module.functions[id].body = Body::Ir(ir.clone());
                bodies.insert(id, body.clone());
            }
            records.push(FunctionRecord { function: id, decisions, code_bytes: function.code_bytes as u64 });
            finished.insert(id, function);
        }
        if let Some((&id, _)) = bodies.iter().find(|(_, body)| !body.fits_engines()) {
            let (file, name) = (&program.name, &module.functions[id].name);
            bail!("{file}: `{name}` has grown past what Wasm engines accept; lower inline.budget");
        }

        let (mut live, mut pending) = (EntitySet::new(), analysed.agenda.roots.clone());
        while let Some(id) = pending.pop() {
            if live.insert(id) {
                pending.extend(if bodies.contains_key(&id) {
                    &finished[&id].references
                } else {
                    &references[id]
                });
            }
        }
        bodies.retain(|&id, _| live.contains(id));
        finished.retain(|&id, _| live.contains(id));
        let (improved, mut removed) = (bodies.len(), Vec::new());
        for id in module.functions.keys().filter(|&id| !live.contains(id)) {
            module.empty(id);
            if let Some(function) = module.body(id) {
                bodies.insert(id, (self.encode)(&function));
                removed.push(id);
            }
        }
        let origins = bodies.iter_mut().map(|(&id, body)| (id, std::mem::take(&mut body.origins))).collect();
        let wasm = Rewrite { globals, signed: true, ..program.replacing(bodies) }.apply(self.original)?;
        Ok(Compiled {
            origins,
            finished,
            functions: records,
            removed,
            improved,
            ..Compiled::new(program, module, wasm)
        })
    }
}
