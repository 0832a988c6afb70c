//! Has the compiler work on a whole program, and decides which of its results to keep.

use std::collections::BTreeMap;

use anyhow::{anyhow, bail};
use cranelift_entity::EntitySet;
use inlab_emit::wasm;
use inlab_frontend::wasm::Original;
use inlab_guest_ir::aot::{self, CompiledFunction, Profile, worth};
use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::ir::{Body, FuncId, Function, Module};
use inlab_guest_ir::observer::Observer;
use inlab_guest_ir::params::Params;
use inlab_guest_ir::passes::edit::Flow;
use inlab_guest_ir::service::{Answer, Oracle, Query, Request, Response};

use super::Program;
use crate::compiler::Compiler;
use crate::machine::{self, Exposure, Host, Process, Stop, WasmProcess};

/// `inline.module_growth` allows at least this many bytes, so that it does not stifle a tiny module.
const LEAST_GROWTH: u64 = 512;
/// Under `inline.module_growth`, a node of code must save this share of the training run's calls.
const LEAST_SHARE: f32 = 2e-7;
/// With no training run it must have this worth: a callee of 8 nodes more than its call, or 64 in a loop.
const LEAST_GUESSED_WORTH: f32 = 12.0;
/// A new body with nothing inlined must save this share of the estimated fuel, or else be smaller at no more cost.
const LEAST_GAIN: f32 = 0.005;
/// The most locals that engines allow a function, and the most bytes.
const MOST_LOCALS: usize = 50_000;
const MOST_BODY_BYTES: usize = 7_654_321;

/// A program after compilation.
pub struct Compiled<'p> {
    program: &'p Program,
    /// Its IR. A function that can no longer be called only traps.
    pub module: Module,
    /// What became of each call, for each function that was compiled.
    pub decisions: BTreeMap<FuncId, Vec<Decision>>,
    /// The functions that can no longer be called.
    pub removed: Vec<FuncId>,
    /// How many functions have a new body in `wasm`.
    pub improved: usize,
    /// A standalone Wasm module with the program's interface.
    pub wasm: Vec<u8>,
    /// The fuel that the compiler used, if it is metered.
    pub fuel: Option<u64>,
}

/// The compiler is given the whole module, and has nothing to ask.
struct NoQuestions;

impl Oracle for NoQuestions {
    fn ask(&mut self, query: Query) -> Answer {
        unreachable!("a module is compiled without asking {query:?}")
    }
}

impl Program {
    /// Compiles the program. Without a profile, the compiler guesses how often each call runs.
    ///
    /// Under `inline.module_growth` the module is compiled again, without its least worthy inlines, until it is
    /// small enough. An observer sees only the last compilation.
    pub fn compile(
        &self,
        profile: Option<&Profile>,
        params: &Params,
        observer: Option<&mut dyn Observer>,
    ) -> anyhow::Result<Compiled<'_>> {
        let mut compiler = Compiler::new(params)?;
        let mut weighted = self.module.clone();
        profile.inspect(|profile| profile.weigh(&mut weighted));
        let original = self.wasm(params)?;
        let size = wasm::code_bytes(&original);
        if !params.opt_enabled {
            let (decisions, removed, fuel) = (BTreeMap::new(), Vec::new(), compiler.fuel().map(|_| 0));
            return Ok(Compiled { program: self, module: self.module.clone(), decisions, removed, improved: 0, wasm: original, fuel });
        }
        let request = |least_worth: f32| {
            let module = Module { data: Default::default(), ..weighted.clone() };
            Request::Module(Box::new(aot::Request { module, outside: self.outside.clone(), profile: profile.cloned(), least_worth }))
        };
        let limit = params.inline_module_growth.0.map(|percent| size + (size * u64::from(percent) / 100).max(LEAST_GROWTH));
        let mut least_worth = match (limit, profile) {
            (None, _) => 0.0,
            (_, Some(profile)) => profile.calls() as f32 * LEAST_SHARE,
            (_, None) => LEAST_GUESSED_WORTH,
        };
        loop {
            let Response::Module(response) = compiler.handle(request(least_worth), &mut NoQuestions, None)? else {
                bail!("the compiler gave no module");
            };
            let compiled = self.assemble(&weighted, response, profile, params)?;
            let excess = limit.map_or(0, |limit| compiled.code_bytes().saturating_sub(limit));
            match compiled.worth_to_save(excess) {
                Some(higher) => least_worth = higher.max(1.25 * least_worth),
                None => {
                    if let Some(observer) = observer {
                        Compiler::new(params)?.handle(request(least_worth), &mut NoQuestions, Some(observer))?;
                    }
                    return Ok(Compiled { fuel: compiler.fuel(), ..compiled });
                }
            }
        }
    }

    /// Keeps the new bodies that are better, and empties the functions that nothing calls after that.
    fn assemble(&self, weighted: &Module, response: aot::Compiled, profile: Option<&Profile>, params: &Params) -> anyhow::Result<Compiled<'_>> {
        let encode = self.encoder(params);
        let mut module = weighted.clone();
        module.globals.extend(response.globals);
        let (mut bodies, mut decisions) = (BTreeMap::new(), BTreeMap::new());
        for CompiledFunction { function, decisions: made, essential } in response.functions {
            let (id, body) = (function.id, encode(&function));
            let declaration = &mut module.functions[id];
            if body.locals > MOST_LOCALS || body.bytes.len() > MOST_BODY_BYTES {
                bail!("`{}` has grown past what Wasm engines accept; lower inline.budget", declaration.name);
            }
            let runs = profile.is_none_or(|profile| profile.functions.contains_key(&id));
            let keep_old = !essential && !made.iter().any(|decision| decision.inlined) && match (&self.originals, &declaration.body) {
                (Some(originals), Body::Ir(old)) => !improves(&body, old, &originals[id], runs),
                _ => false,
            };
            if !keep_old {
                declaration.body = Body::Ir(function);
                bodies.insert(id, body);
            }
            decisions.insert(id, made);
        }

        let mut live = EntitySet::new();
        live.extend(inlab_guest_ir::analysis::CallGraph::new(&module, &self.outside.referenced).callers_first);
        bodies.retain(|&id, _| live.contains(id));
        let (improved, mut removed) = (bodies.len(), Vec::new());
        for (id, declaration) in module.functions.iter_mut().filter(|&(id, _)| !live.contains(id)) {
            if let Body::Ir(function) = &mut declaration.body {
                *function = Function::new(id, &function.signature().params, &function.results);
                bodies.insert(id, encode(function));
                removed.push(id);
            }
        }
        let wasm = self.rewritten(&module, bodies, params)?;
        Ok(Compiled { program: self, module, decisions, removed, improved, wasm, fuel: None })
    }
}

/// Whether `new` is better than the body that `old` was lifted from. In code that never ran, only size counts.
fn improves(new: &wasm::Body, old: &Function, original: &Original, runs: bool) -> bool {
    let smaller = new.bytes.len() < original.bytes;
    if !runs {
        return smaller;
    }
    let frequencies = Flow::new(old).runs;
    let fuel: f32 = old.blocks.keys().zip(&original.fuel).map(|(block, &fuel)| frequencies[block] * fuel as f32).sum();
    new.fuel <= fuel * if smaller { 1.0 + LEAST_GAIN / 5.0 } else { 1.0 - LEAST_GAIN }
}

impl Compiled<'_> {
    fn inlines(&self) -> impl Iterator<Item = &Decision> {
        self.decisions.values().flatten().filter(|decision| decision.inlined)
    }

    /// The size of the function bodies in `wasm`.
    pub fn code_bytes(&self) -> u64 {
        wasm::code_bytes(&self.wasm)
    }

    /// How many calls were inlined.
    pub fn inlined(&self) -> usize {
        self.inlines().count()
    }

    /// The least worth that would take about `excess` bytes off the module; `None` if there is no need, or no way.
    fn worth_to_save(&self, excess: u64) -> Option<f32> {
        /// About what an inlined node comes to after optimisation.
        const BYTES_PER_NODE: u64 = 3;
        let mut inlines: Vec<_> = self.inlines().map(|decision| (worth(&decision.features), decision.features.callee.size)).collect();
        inlines.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut saved = 0;
        let dropped = inlines.into_iter().take_while(|&(_, size)| {
            let needed = saved < excess;
            saved += u64::from(size) * BYTES_PER_NODE;
            needed
        });
        dropped.last().map(|(worth, _)| worth.next_up())
    }

    /// Instantiates the program on `target`, and runs its start function.
    pub fn start<H: Host>(&self, target: &str, params: &Params, host: H) -> Result<Box<dyn Process<H>>, Stop> {
        if target == machine::WASM {
            return Ok(Box::new(WasmProcess::start(&self.wasm, &self.module, Exposure::Exports, params, host)?));
        }
        machine::start(target, self.whole_module()?, params, host)
    }

    /// The IR, provided that it describes the whole program, as a back end for a CPU needs.
    pub fn whole_module(&self) -> anyhow::Result<&Module> {
        match &self.program.unsupported {
            Some(why) => Err(anyhow!("{why}, which no CPU target supports")),
            None => Ok(&self.module),
        }
    }
}
