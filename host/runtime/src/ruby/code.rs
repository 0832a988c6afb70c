//! The code table: compiles functions, installs their code, and says which code a call or a resumed frame runs.
//!
//! It does not decide when to optimise. That is for `tiers`.

use inlab_guest_ir::inline::Call;
use inlab_guest_ir::ir::{ClassId, FuncId, Function, Op, RubyOp, Selector};
use inlab_guest_ir::ruby::abi::{self, Routine};
use inlab_guest_ir::ruby::layout::{self, ENTRY_VALUES, EXIT_VALUES};
use inlab_guest_ir::ruby::{self, Exits, FunctionTask, LoweredCode, Optimize};
use inlab_guest_ir::service::{self, Response};
use inlab_guest_ir::word;
use rustc_hash::{FxHashMap, FxHashSet};

use super::informant::{Assumption, Informant};
use super::memory::Words;
use super::profiles::Profiles;
use super::record::Recorder;
use super::script::Script;
use crate::compiler::Compiler;
use crate::machine::{Haste, Machine, Stop, Work};
use crate::stopwatch::{self, Phase};
use crate::trace::{Compilation, Detail, StepRecorder, Trace};
use crate::{Metrics, Run};

/// Compiling is no part of a run's fuel, so `limit.fuel` bounds it apart: this much fuel allows one instruction of
/// lowered IR. A billion then allow about two seconds.
const FUEL_PER_INSTRUCTION: u64 = 10_000;
/// The instructions that may be compiled however low the limit is.
const FREE_INSTRUCTIONS: u64 = 100_000;
/// What it takes to compile and install even an empty function, in instructions.
const OVERHEAD_INSTRUCTIONS: u64 = 30;

/// One installed compilation.
pub(super) struct Unit {
    pub function: FuncId,
    pub exits: Exits,
    /// The depth from which only baseline code may run in its place.
    pub first_unsafe_depth: u32,
}

pub(super) struct CodeTable {
    pub script: Script,
    pub profiles: Profiles,
    pub recorder: Recorder,
    pub compiler: Compiler,
    /// All compiled code, by its id in the machine.
    pub units: FxHashMap<FuncId, Unit>,
    /// The baseline code of each function that has run.
    pub baselines: FxHashMap<FuncId, FuncId>,
    /// The size in IR nodes of each function's last optimised code.
    pub compiled_sizes: FxHashMap<FuncId, u32>,
    /// The size in IR nodes of all baseline code.
    pub baseline_nodes: u64,
    /// For each class of closure, the block that it ran first.
    blocks: FxHashMap<ClassId, FuncId>,
    entries: Entries,
    code_bytes: u64,
    inlined: u64,
    compilations: u64,
    /// The instructions of lowered IR that may still be compiled.
    instructions_left: u64,
}

/// What is installed besides the code that calls of functions run.
#[derive(Default)]
struct Entries {
    /// Functions take the table's entries from the bottom, and other code takes so many from the top.
    spare: u32,
    routines: FxHashSet<FuncId>,
    /// The entry of each routine that raises `SystemStackError`.
    overflows: FxHashMap<FuncId, u32>,
    /// The entry of the baseline code for each resume point.
    resumes: FxHashMap<(FuncId, u32), u32>,
    /// The addresses of the method cache that are in use.
    cached_methods: Vec<u32>,
}

impl CodeTable {
    pub fn new(run: &Run, detail: Detail) -> anyhow::Result<Self> {
        let (units, baselines, compiled_sizes, blocks, entries, code_bytes, inlined, compilations) =
            Default::default();
        let (script, compiler, profiles) = (Script::new(run)?, Compiler::new(run)?, Profiles::new());
        let recorder = Recorder { detail, trace: Trace::default() };
        Ok(CodeTable {
            script,
            profiles,
            recorder,
            compiler,
            units,
            baselines,
            compiled_sizes,
            baseline_nodes: 0,
            blocks,
            entries,
            code_bytes,
            inlined,
            compilations,
            instructions_left: FREE_INSTRUCTIONS + run.params.limit_fuel / FUEL_PER_INSTRUCTION,
        })
    }

    /// Adds what compiling has cost and made to `metrics`.
    pub fn add_to(&self, metrics: &mut Metrics) {
        metrics.compile_fuel = self.compiler.fuel();
        metrics.total_fuel = metrics.fuel.zip(metrics.compile_fuel).map(|(run, compile)| run + compile);
        metrics.code_bytes = Some(self.code_bytes);
        metrics.inlined = Some(self.inlined);
        metrics.compilations = Some(self.compilations);
    }

    /// Makes sure that the table has code for `function`.
    pub fn ensure(&mut self, machine: &mut dyn Machine, function: FuncId) -> Result<(), Stop> {
        if self.baselines.contains_key(&function) {
            return Ok(());
        }
        if function.as_u32() >= abi::TABLE_ENTRIES - self.entries.spare {
            return Err(too_many_functions());
        }
        self.check_operands(function)?;
        let (compiled, _) = self.compile(machine, function, None, None)?;
        self.profiles.add(&mut self.script, machine.memory(), function, compiled.area_bytes)?;
        self.baseline_nodes += u64::from(compiled.size);
        self.baselines.insert(function, compiled.function.id);
        machine.set_entry(function.as_u32(), compiled.function.id)
    }

    fn check_operands(&mut self, function: FuncId) -> Result<(), Stop> {
        let source = self.script.program.function(function);
        let is_too_wide = |op: Op, operands| {
            matches!(op, Op::Ruby(RubyOp::Send(..))) && operands > abi::MAX_OPERANDS as usize
        };
        match source.insts.values().find(|inst| is_too_wide(inst.op, inst.args.len())) {
            None => Ok(()),
            Some(call) => {
                let message = format!("a call may have at most {} arguments", abi::MAX_OPERANDS - 2);
                Err(Stop::Limit(self.script.describe(call.origin.position, &message)))
            }
        }
    }

    /// Finds a method that the cache lacks, and enters it.
    pub fn look_up(
        &mut self,
        machine: &mut dyn Machine,
        class: ClassId,
        selector: Selector,
    ) -> Result<FuncId, Stop> {
        let steps = self.script.program.steps();
        let callee = self.script.program.resolve(class, selector);
        machine.charge(Work::Classes, self.script.program.steps() - steps)?;
        self.ensure(machine, callee)?;
        if self.script.program.traits(callee).home.is_some() {
            self.blocks.entry(class).or_insert(callee);
        }
        let (memory, key) = (machine.memory(), word::class_key(class));
        self.script.program.flush_statics(memory);
        let entry = layout::method_cache_entry(key, selector.as_u32());
        if memory.u64_at(entry) == 0 {
            self.entries.cached_methods.push(entry);
        }
        memory.set_u32(entry, key);
        memory.set_u32(entry + 4, selector.as_u32());
        memory.set_u32(entry + 8, callee.as_u32());
        Ok(callee)
    }

    /// Empties the method cache, and makes every site forget its last receiver.
    pub fn forget_methods(&mut self, memory: &mut [u8]) {
        memory.set_u64(layout::EPOCH, memory.u64_at(layout::EPOCH).wrapping_add(1 << 32));
        self.entries.cached_methods.drain(..).for_each(|entry| memory.set_u64(entry, 0));
    }

    /// The entry of baseline code that resumes `function` at `point`.
    pub fn resume_entry(
        &mut self,
        machine: &mut dyn Machine,
        function: FuncId,
        point: u32,
    ) -> Result<u32, Stop> {
        if let Some(&entry) = self.entries.resumes.get(&(function, point)) {
            return Ok(entry);
        }
        self.ensure(machine, function)?;
        let (compiled, _) = self.compile(machine, function, Some(point), None)?;
        let entry = self.spare_entry(machine, compiled.function.id)?;
        self.entries.resumes.insert((function, point), entry);
        Ok(entry)
    }

    /// The entry of code that has the parameters of `function` and raises `SystemStackError`.
    pub fn stack_overflow_entry(&mut self, machine: &mut dyn Machine, function: FuncId) -> Result<u32, Stop> {
        let routine = Routine::StackOverflow(self.script.program.function(function).params().len() as u8);
        if let Some(&entry) = self.entries.overflows.get(&routine.id()) {
            return Ok(entry);
        }
        let raiser = self.script.program.stack_overflow();
        self.ensure(machine, raiser)?;
        self.install(machine, &ruby::routine(routine, raiser, &self.script.params), Haste::ToStart)?;
        let entry = self.spare_entry(machine, routine.id())?;
        self.entries.overflows.insert(routine.id(), entry);
        Ok(entry)
    }

    /// Compiles and installs, and gives the code with what it assumes.
    pub fn compile(
        &mut self,
        machine: &mut dyn Machine,
        function: FuncId,
        resume: Option<u32>,
        optimize: Option<Optimize>,
    ) -> Result<(LoweredCode, Vec<Assumption>), Stop> {
        let _compiling = stopwatch::begin(Phase::Compiling);
        let (code, optimized) =
            (FuncId::at(abi::FIRST_CODE.as_u32() + self.units.len() as u32), optimize.is_some());
        let area = self.profiles.area(function).map_or(self.profiles.next_start(), |area| area.start);
        let request = service::Task::Ruby(FunctionTask { function, code, area, resume, optimize });
        let mut informant = Informant {
            program: &mut self.script.program,
            profiles: &self.profiles,
            compiled_sizes: &self.compiled_sizes,
            blocks: &self.blocks,
            memory: machine.memory(),
            assumptions: Vec::new(),
        };
        let (mut recorder, fuel_before) = (StepRecorder::new(self.recorder.detail), self.compiler.fuel());
        let Response::Ruby(mut compiled) =
            self.compiler.handle(request, &mut informant, recorder.observer())?
        else {
            unreachable!("a Ruby request gets a Ruby response")
        };
        let assumptions = informant.assumptions;
        if 8 * compiled.exits.words as usize > EXIT_VALUES.len().min(ENTRY_VALUES.len()) {
            return Err(Stop::Limit(format!(
                "{} has too many live values",
                self.script.program.function_name(function)
            )));
        }
        self.spend_instructions(compiled.function.insts.len() as u64 + OVERHEAD_INSTRUCTIONS)?;
        self.script.program.flush_statics(machine.memory());
        let haste = if optimized { Haste::ToRun } else { Haste::ToStart };
        let code_bytes = self.install(machine, &compiled.function, haste)?;

        let first_unsafe_depth = abi::first_unsafe_depth(&compiled.function);
        self.units
            .insert(code, Unit { function, exits: std::mem::take(&mut compiled.exits), first_unsafe_depth });
        if optimized && resume.is_none() {
            self.compiled_sizes.insert(function, compiled.size);
        }
        self.compilations += u64::from(optimized);
        self.inlined += compiled.decisions.iter().filter(|decision| decision.inlined).count() as u64;
        if self.recorder.is_on() {
            if optimized {
                self.recorder.add_sites(&mut self.script, &self.profiles, machine.memory(), &compiled);
            }
            let resumes_at = resume.map(|point| self.script.position_of(function, point));
            self.recorder.trace.compilations.push(Compilation {
                function,
                code,
                optimized,
                resumes_at,
                decisions: compiled.decisions.clone(),
                steps: recorder.finish(|| compiled.function.clone().into()),
                code_bytes,
                compile_fuel: self.compiler.fuel().zip(fuel_before).map(|(after, before)| after - before),
                meter: machine.meter(),
            });
        }
        Ok((compiled, assumptions))
    }

    fn spend_instructions(&mut self, count: u64) -> Result<(), Stop> {
        let limit = self.script.params.limit_fuel;
        let spent =
            || Stop::Limit(format!("the JIT has compiled all the code that the {limit} of limit.fuel allow"));
        self.instructions_left = self.instructions_left.checked_sub(count).ok_or_else(spent)?;
        Ok(())
    }

    /// Installs the routines that `code` is the first to call and then `code`, and gives their size.
    fn install(&mut self, machine: &mut dyn Machine, code: &Function, haste: Haste) -> Result<u64, Stop> {
        let mut routines = self.new_routines(code);
        let mut scanned = 0;
        while let Some(routine) = routines.get(scanned) {
            routines.extend(self.new_routines(routine));
            scanned += 1;
        }
        let mut bytes = if routines.is_empty() { 0 } else { machine.install(&routines, Haste::ToRun)? };
        bytes += machine.install(std::slice::from_ref(code), haste)?;
        self.code_bytes += bytes;
        Ok(bytes)
    }

    /// The routines that `caller` is the first to call.
    fn new_routines(&mut self, caller: &Function) -> Vec<Function> {
        let calls = Call::all_in(caller, &caller.reverse_postorder());
        let called = calls.iter().filter_map(|call| Routine::with_id(call.callee?));
        let new = called.filter(|routine| self.entries.routines.insert(routine.id()));
        new.map(|routine| ruby::routine(routine, self.script.program.stack_overflow(), &self.script.params))
            .collect()
    }

    /// Puts `code` in an entry of the table that no function owns, and gives the entry.
    pub fn spare_entry(&mut self, machine: &mut dyn Machine, code: FuncId) -> Result<u32, Stop> {
        self.entries.spare += 1;
        let entry = abi::TABLE_ENTRIES.checked_sub(self.entries.spare);
        let entry = entry.filter(|&entry| !self.baselines.contains_key(&FuncId::at(entry)));
        let entry = entry.ok_or_else(too_many_functions)?;
        machine.set_entry(entry, code).map(|()| entry)
    }
}

fn too_many_functions() -> Stop {
    Stop::Limit(format!("the program needs more than {} compiled functions", abi::TABLE_ENTRIES))
}
