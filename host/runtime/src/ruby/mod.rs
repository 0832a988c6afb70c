//! Runs a Ruby program under the tiered JIT, on any machine.

mod audit;
mod bitmap;
mod code;
mod frames;
mod heap;
mod imports;
mod memory;
mod profiles;
mod tiers;

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;
use std::rc::Rc;

use inlab_frontend::ruby::Program;
use inlab_guest_ir::ir::{Body, ClassId, Declaration, FuncId, Limits, Module, PAGE_BYTES, Signature, Type};
use inlab_guest_ir::params::Params;
use inlab_guest_ir::ruby::abi::{self, Import};
use inlab_guest_ir::ruby::{Source, layout, word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::clock::Clock;
use crate::compiler::Compiler;
use crate::machine::{self, Machine, Meter, Stop};
use crate::trace::{Detail, Place, Trace};
use crate::{Job, Metrics, Outcome, Streams};
use code::{ResumeKey, Unit};
use frames::Frame;
use heap::Heap;
use imports::Outside;
use memory::Words;
use tiers::Tier;

/// The host of a Ruby program. Its methods are in the files beside this one, by job.
struct Runtime {
    program: Program,
    params: Params,
    compiler: Compiler,
    outside: Outside,
    heap: Heap,
    counts: Counts,
    detail: Detail,
    trace: Trace,

    /// The functions that have code.
    tiers: FxHashMap<FuncId, Tier>,
    /// Where each one's profile area starts, in ascending order.
    area_owners: Vec<(u32, FuncId)>,
    free_profiles: Range<u32>,
    /// For each class of closure, the block that it ran first.
    blocks: FxHashMap<ClassId, FuncId>,
    /// The entries of the method cache that are in use.
    cached_methods: Vec<u32>,

    /// All compiled code, by its id in the machine.
    units: FxHashMap<FuncId, Unit>,
    next_code: FuncId,
    /// The optimised code whose assumptions still hold.
    valid_units: Vec<FuncId>,
    /// For each counter, the optimised code to replace once it is full.
    waiting: FxHashMap<u32, Vec<FuncId>>,
    /// The routines that are installed.
    routines: FxHashSet<FuncId>,
    /// Functions take the table's entries from the bottom, and other code from the top.
    lowest_spare_entry: u32,
    overflow_entries: FxHashMap<FuncId, u32>,
    resume_entries: FxHashMap<ResumeKey, (FuncId, u32)>,

    /// The frames that wait to be resumed, innermost last.
    frames: Vec<Frame>,
    sources: FxHashMap<FuncId, Rc<Source>>,
    /// The exits that `stress.deopt=every` has taken.
    stressed: FxHashSet<(FuncId, u32)>,
    random: fastrand::Rng,
}

#[derive(Default)]
struct Counts {
    code_bytes: u64,
    inlined: u64,
    compilations: u64,
    guard_failures: u64,
    deopts: u64,
}

pub(crate) fn run(job: &Job, streams: Streams, detail: Detail) -> anyhow::Result<(Outcome, Trace)> {
    let detail = if job.params.profile_audit { detail.max(Detail::Events) } else { detail };
    let runtime = Runtime::new(Program::load(&job.file, &job.args)?, &job.params, streams, detail)?;
    // `limit.memory` is for the heap, which enforces it itself.
    let unlimited = Params { limit_memory: u64::MAX, ..job.params.clone() };
    let mut process = machine::start(&job.target, &outline(), &unlimited, runtime)?;

    let mut main = Err(Stop::Exit(0));
    process.with(&mut |runtime, machine| main = runtime.start(machine));
    let end =
        main.and_then(|main| process.call(main, &[abi::context(1, layout::SHADOW_STACK.start), word::NIL]));
    let (mut meter, mut fallbacks) = (Meter::default(), 0);
    process.with(&mut |runtime, machine| {
        (meter, fallbacks) = (machine.meter(), machine.memory().u64_at(layout::FALLBACKS));
        if detail > Detail::Nothing {
            runtime.record_profiles(machine.memory());
        }
    });

    let mut runtime = process.into_host();
    runtime.outside.streams.stdout.flush()?;
    runtime.counts.guard_failures += fallbacks;
    let mut outcome = Outcome::new(end.map(drop), runtime.metrics(meter))?;
    outcome.sensitivity = runtime.compiler.sensitivity();
    let trace = runtime.named_trace();
    if job.params.profile_audit {
        audit::audit(job, &trace, &mut outcome.metrics)?;
    }
    Ok((outcome, trace))
}

/// The module that a program starts as: imports, memory and a table, and no code.
pub fn outline() -> Module {
    let mut module = Module {
        memory: Some(Limits { initial: layout::HEAP / PAGE_BYTES, maximum: None }),
        ..Module::default()
    };
    module.tables.push(Limits { initial: abi::TABLE_ENTRIES, maximum: Some(abi::TABLE_ENTRIES) });
    for (import, params) in Import::ALL {
        let signature =
            module.signatures.push(Signature { params: vec![Type::I64; params], results: vec![Type::I64] });
        let name = format!("{import:?}");
        module.functions.push(Declaration {
            name: name.clone(),
            signature,
            body: Body::Import { module: "ruby".into(), name },
        });
    }
    for operands in 0..=abi::MAX_OPERANDS {
        module.signatures.push(abi::signature(operands as usize));
    }
    module
}

impl Runtime {
    fn new(program: Program, params: &Params, streams: Streams, detail: Detail) -> anyhow::Result<Self> {
        Ok(Runtime {
            program,
            params: params.clone(),
            compiler: Compiler::new(params)?,
            outside: Outside { streams, clock: Clock::new(params), error: None },
            heap: Heap::new(params),
            counts: Counts::default(),
            detail,
            trace: Trace::default(),
            tiers: FxHashMap::default(),
            area_owners: Vec::new(),
            free_profiles: layout::PROFILES,
            blocks: FxHashMap::default(),
            cached_methods: Vec::new(),
            units: FxHashMap::default(),
            next_code: abi::FIRST_CODE,
            valid_units: Vec::new(),
            waiting: FxHashMap::default(),
            routines: FxHashSet::default(),
            lowest_spare_entry: abi::TABLE_ENTRIES,
            overflow_entries: FxHashMap::default(),
            resume_entries: FxHashMap::default(),
            frames: Vec::new(),
            sources: FxHashMap::default(),
            stressed: FxHashSet::default(),
            random: fastrand::Rng::with_seed(params.stress_seed),
        })
    }

    /// Writes the fixed words of memory, and gives the code of the main function.
    fn start(&mut self, machine: &mut dyn Machine) -> Result<FuncId, Stop> {
        let memory = machine.memory();
        for (only, class) in word::SINGLETONS {
            memory.set_u64(only as u32 + word::HEADER_OFFSET, word::header(class, 0));
        }
        for tag in 0..=word::TAG_MASK as u32 {
            let class = if tag == word::FLOAT_TAG as u32 { word::FLOAT } else { word::INTEGER };
            memory.set_u32(layout::TAG_CLASSES + 4 * tag, word::class_key(class));
        }
        let code = self.next_code;
        self.ensure_code(machine, self.program.main())?;
        Ok(code)
    }

    fn metrics(&self, meter: Meter) -> Metrics {
        let (counts, compile_fuel) = (&self.counts, self.compiler.fuel());
        Metrics {
            compile_fuel,
            total_fuel: meter.fuel.zip(compile_fuel).map(|(run, compile)| run + compile),
            code_bytes: Some(counts.code_bytes),
            inlined: Some(counts.inlined),
            compilations: Some(counts.compilations),
            guard_failures: Some(counts.guard_failures),
            deopts: Some(counts.deopts),
            collections: Some(self.heap.collections),
            marked_bytes: Some(8 * self.heap.marked_words),
            ..self.outside.clock.metrics(meter)
        }
    }

    /// The trace, with the names and places of all that it mentions.
    fn named_trace(mut self) -> Trace {
        let compilations = &self.trace.compilations;
        let code =
            compilations.iter().flat_map(|compilation| &compilation.steps).map(|(_, function)| function);
        let compiled = code.flat_map(|function| function.frames.values().map(|frame| frame.function));
        let judged = compilations
            .iter()
            .flat_map(|compilation| &compilation.decisions)
            .filter_map(|decision| decision.callee);
        let functions: BTreeSet<FuncId> = compiled.chain(judged).collect();
        for function in functions {
            self.trace.names.insert(function, self.program.function_name(function));
            self.trace.unique_names.insert(function, self.program.unique_name(function));
            let source = self.program.function(function);
            let origins = source.insts.values().map(|inst| inst.origin);
            for origin in origins.chain(source.blocks.values().map(|block| block.terminator.origin)) {
                if let Some(at) = self.program.locate(origin.position) {
                    let place = Place {
                        file: at.file.into(),
                        line: at.line,
                        column: at.column,
                        range: at.range,
                        construct: at.construct,
                    };
                    self.trace.places.insert(origin.position, place);
                }
            }
        }
        self.trace
    }
}
