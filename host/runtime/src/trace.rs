//! A record of what the compiler did during a run, for logs, listings and reports. Making it changes no metric.

use std::collections::BTreeMap;
use std::ops::Range;

use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::ir::{DeoptReason, FuncId, Function, Position};
use inlab_guest_ir::observer::{Observer, Stage, Step};

use crate::machine::Meter;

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
    pub steps: Vec<(Step, Function)>,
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
        self.steps.iter().find(|(step, _)| *step == Step::Stage(stage)).map(|(_, function)| function)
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
    pub construct: &'static str,
}

/// What happened in a run.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The compilations, in order.
    pub compilations: Vec<Compilation>,
    /// The deoptimisations, in order.
    pub deoptimizations: Vec<Deoptimization>,
    /// The profiles of each function that ran.
    pub profiles: Vec<ProfileRecord>,
    /// For each of those functions, the counts of its invoke and back-edge nodes.
    pub counts: BTreeMap<FuncId, [u64; 2]>,
    /// The names of the functions mentioned.
    pub names: BTreeMap<FuncId, String>,
    /// Their names in a file of decisions, where `names` alone might not tell them apart.
    pub unique_names: BTreeMap<FuncId, String>,
    /// The places of the positions mentioned.
    pub places: BTreeMap<Position, Place>,
}

impl Trace {
    /// The name of a function.
    pub fn name(&self, function: FuncId) -> String {
        self.names.get(&function).cloned().unwrap_or_else(|| function.to_string())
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
    steps: Vec<(Step, Function)>,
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
    pub fn finish(mut self, lowered: &Function) -> Vec<(Step, Function)> {
        if self.detail < Detail::Stages {
            self.steps.push((Step::Stage(Stage::Lowered), lowered.clone()));
        }
        self.steps
    }
}

impl Observer for StepRecorder {
    fn step(&mut self, step: Step, function: &Function) {
        if self.detail == Detail::Steps || matches!(step, Step::Stage(_)) {
            self.steps.push((step, function.clone()));
        }
    }
}
