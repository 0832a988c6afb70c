//! A record of what the compiler did during a run, for logs, listings and reports. Making it changes no metric.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use inlab_guest_ir::inline::{Call, CalleeFacts, Decision};
use inlab_guest_ir::ir::{DeoptReason, FuncId, Function, Position, Site};
use inlab_guest_ir::observer::{Observer, Stage, Step};
use inlab_guest_ir::profile::State;

use crate::decisions::{Decisions, SiteName};
use crate::machine::{Costs, Meter};

/// How much to record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Nothing.
    Nothing,
    /// Compilations with their decisions and their lowered code, and deoptimisations.
    Events,
    /// The code at each stage too.
    Stages,
    /// The code after each step too.
    Steps,
}

/// One compilation of one function.
#[derive(Clone, Debug)]
pub struct Compilation {
    /// The function.
    pub function: FuncId,
    /// The id that its code has in the machine.
    pub code: FuncId,
    /// Whether it is optimised, as against baseline code.
    pub optimized: bool,
    /// Where it starts, if not at the function's entry.
    pub resumes_at: Option<Position>,
    /// What the inliner decided.
    pub decisions: Vec<Decision>,
    /// The code after each recorded step. The last is the lowered code.
    pub steps: Vec<(Step, Arc<Function>)>,
    /// The size of its code.
    pub code_bytes: u64,
    /// What it cost.
    pub compile_fuel: Option<u64>,
    /// When it happened.
    pub meter: Meter,
}

impl Compilation {
    /// The code at `stage`, if that was recorded.
    pub fn at(&self, stage: Stage) -> Option<&Function> {
        self.steps.iter().find(|(step, _)| *step == Step::Stage(stage)).map(|(_, function)| &**function)
    }

    /// Whether it makes calls although the inliner was asked about none, as in a Wasm function that never ran.
    pub fn keeps_unjudged_calls(&self) -> bool {
        let calls = |code: &Function| !Call::all_in(code, &code.reverse_postorder()).is_empty();
        self.decisions.is_empty() && self.at_or_after(Stage::Inlined).is_some_and(calls)
    }

    /// The code at `stage`, or else at the next one that was recorded. Baseline code skips the inliner.
    pub fn at_or_after(&self, stage: Stage) -> Option<&Function> {
        let stages = [Stage::Inlined, Stage::Optimized, Stage::Lowered];
        stages.into_iter().filter(|&later| later >= stage).find_map(|stage| self.at(stage))
    }
}

/// One exit from optimised code.
#[derive(Clone, Debug)]
pub struct Deoptimization {
    /// The function that had been compiled.
    pub function: FuncId,
    /// Why it was left.
    pub reason: DeoptReason,
    /// The frames that were rebuilt and where each goes on, innermost first.
    pub frames: Vec<(FuncId, Position)>,
    /// How many objects were rebuilt.
    pub objects: usize,
    /// How many compilations came before it.
    pub compilations_before: usize,
    /// When it happened.
    pub meter: Meter,
}

/// One profile, as it stood at the end of the run.
#[derive(Clone, Debug)]
pub struct ProfileRecord {
    /// The function that owns it.
    pub function: FuncId,
    /// The place that it watches.
    pub position: Position,
    /// What it watches there, such as `condition` or `parameter`.
    pub subject: &'static str,
    /// Its kind, such as `counting condition`.
    pub kind: &'static str,
    /// What it has seen.
    pub state: String,
}

/// A call in the source, and what its profile had seen.
#[derive(Clone, Debug)]
pub struct CallSite {
    /// Where it is.
    pub position: Position,
    /// The method or the function that it names.
    pub name: String,
    /// How often it ran while it was being profiled.
    pub calls: u64,
    /// The classes of its receivers, or the targets of an indirect call, with their calls; commonest first.
    pub receivers: Vec<(String, u64)>,
}

impl CallSite {
    /// The receivers in words.
    pub fn describe_receivers(&self) -> String {
        let parts: Vec<_> = self.receivers.iter().map(|(name, calls)| format!("{name} {calls}")).collect();
        if parts.is_empty() { State::Uninitialized.to_string() } else { parts.join(", ") }
    }
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line, from 1; 0 in a binary file.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The bytes of the construct.
    pub range: Range<u32>,
    /// What kind of construct it is.
    pub construct: String,
    /// Whether the file is part of Ruby's core library.
    pub core: bool,
}

/// The code that one function of a Wasm or IR program ended up with, and what it cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    /// The fuel of its own code, with all that was inlined into it.
    pub fuel: u64,
    /// The size of its body.
    pub bytes: u64,
    /// A hash of its body, which is good only within one process.
    pub hash: u64,
    /// The functions that it calls or takes references to.
    pub references: Vec<FuncId>,
    /// Whether nothing can call it any more, so that it only traps.
    pub is_removed: bool,
}

/// What happened in a run.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The compilations, in order.
    pub compilations: Vec<Compilation>,
    /// The deoptimisations, in order.
    pub deoptimizations: Vec<Deoptimization>,
    /// The profiles of each function that ran.
    pub profiles: Arc<Vec<ProfileRecord>>,
    /// For each of those functions, the counts of its invoke and back-edge nodes.
    pub counts: BTreeMap<FuncId, [u64; 2]>,
    /// The names of the functions mentioned.
    pub names: BTreeMap<FuncId, String>,
    /// Their names in a file of decisions, where `names` alone might not tell them apart.
    pub unique_names: BTreeMap<FuncId, String>,
    /// For Ruby, with [`Detail::Steps`]: the name of each class, by its number.
    pub class_names: Vec<String>,
    /// The same for each selector.
    pub selector_names: Vec<String>,
    /// The places of the positions mentioned.
    pub places: Arc<BTreeMap<Position, Place>>,
    /// The text of the files that those lie in, by name, unless they are binary.
    pub sources: BTreeMap<String, String>,
    /// The calls in the source of each function that was compiled, as they stood in the end.
    pub sites: Arc<BTreeMap<(FuncId, Site), CallSite>>,
    /// For Ruby: the calls that had run when a compilation was optimised, as they stood then, by its `code`.
    pub sites_when_optimized: BTreeMap<FuncId, BTreeMap<(FuncId, Site), CallSite>>,
    /// For Wasm and IR: the calls of a function as one site that calls it saw them, by that site and then their own.
    pub sites_by_caller: Arc<BTreeMap<[(FuncId, Site); 2], CallSite>>,
    /// For Wasm and IR: what a policy would see of each function.
    pub callees: BTreeMap<FuncId, CalleeFacts>,
    /// For Wasm and IR: the operators that instructions carry.
    pub operators: inlab_guest_ir::ir::Operators,
    /// The meter at each of the program's readings of the clock, up to [`MAX_RECORDED`](crate::clock::MAX_RECORDED).
    pub readings: Vec<Meter>,
    /// Where the fuel or the cycles went, if the run was [measured](crate::measure).
    pub costs: Costs,
    /// The account of each function, if the run was made by [`account`](crate::account).
    pub accounts: BTreeMap<FuncId, Account>,
    /// The decisions that replay the run exactly. They are written down only if it has
    /// [forced ones](crate::Run::decisions), be those empty, since that takes compile fuel.
    pub decided: Decisions,
}

impl SiteName {
    /// The site of a decision in `trace`; `None` for a call that stayed dynamic, which cannot be forced.
    pub fn of(decision: &Decision, trace: &Trace) -> Option<Self> {
        Some(SiteName::new(&decision.path, decision.callee?, |function| trace.unique_name(function)))
    }
}

impl Trace {
    /// The name of a function.
    pub fn name(&self, function: FuncId) -> String {
        self.names.get(&function).cloned().unwrap_or_else(|| function.to_string())
    }

    /// The name by which files of decisions know a function.
    pub fn unique_name(&self, function: FuncId) -> String {
        self.unique_names.get(&function).cloned().unwrap_or_else(|| self.name(function))
    }

    /// The functions that a user means by `name`: those called exactly that, or else those whose own name it is,
    /// without a class or a path.
    pub fn functions_called(&self, name: &str) -> anyhow::Result<BTreeSet<FuncId>> {
        let such_that = |matches: &dyn Fn(FuncId, &str) -> bool| -> BTreeSet<FuncId> {
            self.names.iter().filter(|(id, full)| matches(**id, full)).map(|(&id, _)| id).collect()
        };
        let mut found = such_that(&|id, full| full == name || self.unique_name(id) == name);
        if found.is_empty() {
            found = such_that(&|_, full| {
                full.strip_suffix(name).is_some_and(|rest| rest.ends_with(['#', '.', ':']))
            });
        }
        let hint = || crate::did_you_mean(name, self.names.values().map(String::as_str));
        anyhow::ensure!(!found.is_empty(), "no function `{name}` was compiled{}", hint());
        Ok(found)
    }

    /// The last optimised code of each function and of each loop that was entered running, or else the function's
    /// baseline code; in the order of compilation.
    pub fn final_code(&self) -> Vec<&Compilation> {
        let mut last: BTreeMap<_, &Compilation> = BTreeMap::new();
        for each in self.compilations.iter().filter(|each| each.optimized) {
            last.insert((each.function, each.resumes_at), each);
        }
        let optimized: BTreeSet<FuncId> = last.keys().map(|&(function, _)| function).collect();
        let is_final = |each: &&Compilation| match last.get(&(each.function, each.resumes_at)) {
            Some(last) => last.code == each.code,
            None => each.resumes_at.is_none() && !optimized.contains(&each.function),
        };
        self.compilations.iter().filter(is_final).collect()
    }

    /// A position as `file:line:column`, or as `file@offset` in a binary file.
    pub fn place(&self, position: Position) -> String {
        match self.places.get(&position) {
            Some(Place { file, line: 0, range, .. }) => format!("{file}@{:#x}", range.start),
            Some(Place { file, line, column, .. }) => format!("{file}:{line}:{column}"),
            None => "-".into(),
        }
    }

    /// What to call a compilation: its function, and its tier unless it is optimised from the entry.
    pub fn title(&self, compilation: &Compilation) -> String {
        let name = self.name(compilation.function);
        match (compilation.optimized, compilation.resumes_at.map(|position| self.place(position))) {
            (true, None) => name,
            (true, Some(place)) => format!("{name} (from the loop at {place})"),
            (false, None) => format!("{name} (baseline)"),
            (false, Some(place)) => format!("{name} (baseline, from {place})"),
        }
    }
}

/// Keeps the steps of one compilation that a [`Detail`] asks for.
pub struct StepRecorder {
    detail: Detail,
    steps: Vec<(Step, Arc<Function>)>,
}

impl StepRecorder {
    /// A recorder for one compilation.
    pub fn new(detail: Detail) -> Self {
        StepRecorder { detail, steps: Vec::new() }
    }

    /// Itself as an observer, unless the compiler's result is all that it needs.
    pub fn observer(&mut self) -> Option<&mut dyn Observer> {
        (self.detail >= Detail::Stages).then_some(self)
    }

    /// The steps, given the code that the compilation ended with.
    pub fn finish(mut self, lowered: impl FnOnce() -> Arc<Function>) -> Vec<(Step, Arc<Function>)> {
        if self.detail < Detail::Stages {
            self.steps.push((Step::Stage(Stage::Lowered), lowered()));
        }
        self.steps
    }
}

impl Observer for StepRecorder {
    fn step(&mut self, step: Step, function: &Function) {
        if self.detail == Detail::Steps || matches!(step, Step::Stage(_)) {
            self.steps.push((step, function.clone().into()));
        }
    }
}
