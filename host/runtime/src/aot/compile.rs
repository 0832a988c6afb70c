//! Has the compiler work on a whole program.

use anyhow::{Result, bail, ensure};
use inlab_emit::wasm;
use inlab_guest_ir::aot::{FunctionTask, MOST_MODULE_GROWTH, Profile, Schedule};
use inlab_guest_ir::inline::{MOST_DEPTH, MOST_GROWTH};
use inlab_guest_ir::ir::Body;
use inlab_guest_ir::observer::Observer;
use inlab_guest_ir::params::{CompilerKind, FuelModel, Growth, Params};

use super::assemble::Assembler;
use super::basis::Basis;
use super::record::Recorders;
use super::workshop::Workshop;
use super::{Compiled, Program, growth};
use crate::compiler::is_hosted;
use crate::run::Run;
use crate::trace::{Detail, Trace};

/// What to do about inlining that knows no bounds.
const REMEDY: &str = "lower inline.budget or inline.max_depth";

impl Program {
    /// Compiles the program as `run` says. Without a profile, the compiler guesses how often each call runs.
    ///
    /// Under `inline.module_growth` it may take several attempts. The fuel is that of them all.
    pub fn compile(&self, profile: Option<&Profile>, run: &Run, detail: Detail) -> Result<Compiled<'_>> {
        let (chosen, params) = (run.chosen()?, &run.params);
        let original = self.wasm(params)?;
        if !params.opt_enabled {
            let fuel = (is_hosted(params) && params.fuel_model != FuelModel::Off).then_some(0);
            let compiled = Compiled::new(self, self.module.clone(), original.into_owned());
            return Ok(Compiled { trace: Recorders::new(detail).finish(&compiled), fuel, ..compiled });
        }
        let basis = Basis::of(self, profile, params)?;
        let assembler = Assembler::new(self, profile, &basis, &original, params);
        let mut workshop = Workshop::new(&basis, &chosen, params, true)?;
        let attempt = |least_worth| attempt(&assembler, &mut workshop, least_worth, &mut ());
        let (least_worth, mut compiled) = growth::fit(wasm::code_bytes(&original), run, profile, attempt)?;

        let mut recorders = Recorders::new(detail);
        if detail >= Detail::Stages {
            let native =
                Basis::of(self, profile, &Params { compiler: CompilerKind::Native, ..params.clone() })?;
            let workshop = &mut Workshop::new(&native, &chosen, params, false)?;
            let observed = self::attempt(&assembler, workshop, least_worth, &mut recorders)?;
            let is_same = observed.wasm == compiled.wasm && observed.functions == compiled.functions;
            ensure!(is_same, "the hosted and the native compiler gave different code");
        }
        let mut trace =
            Trace { decided: std::mem::take(&mut compiled.trace.decided), ..recorders.finish(&compiled) };
        let is_limited = least_worth > 0.0 || params.inline_module_growth != Growth::Unlimited;
        trace.decided.least_worth = is_limited.then_some(least_worth.to_bits());
        Ok(Compiled { trace, fuel: workshop.fuel(), sensitivity: workshop.adviser.sensitivity(), ..compiled })
    }
}

/// Compiles each function that can be called, and inlines no call of less than `least_worth`.
fn attempt<'p>(
    assembler: &Assembler<'p, '_>,
    workshop: &mut Workshop,
    least_worth: f32,
    observer: &mut dyn Observer,
) -> Result<Compiled<'p>> {
    let Program { name: file, module, .. } = assembler.program;
    let mut schedule = Schedule::new(&assembler.basis.analysed.agenda, assembler.profile);
    let (mut functions, mut growth) = (Vec::new(), 0);
    workshop.adviser.begin_attempt()?;
    while let Some((function, entries)) = schedule.take() {
        let declared = &module.functions[function];
        if matches!(declared.body, Body::Import { .. }) {
            continue;
        }
        let task = FunctionTask { function, entries, least_worth, is_first: functions.is_empty() };
        let Some((finished, decisions)) = workshop.compile(task, |code| assembler.finish(code), observer)?
        else {
            bail!(
                "{file}: `{}` would grow by more than {MOST_GROWTH} nodes, or nest calls more than {MOST_DEPTH} deep; {REMEDY}",
                declared.name
            );
        };
        growth += finished.growth;
        ensure!(
            growth <= MOST_MODULE_GROWTH,
            "{file}: the module would grow by more than {MOST_MODULE_GROWTH} nodes; {REMEDY}"
        );
        schedule.note(&decisions, &finished.references);
        functions.push((function, finished, decisions));
    }
    let trace = Trace { decided: workshop.adviser.decided(), ..Trace::default() };
    Ok(Compiled { trace, ..assembler.module(functions)? })
}
