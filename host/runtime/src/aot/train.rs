//! The training run. It is always made in wasmtime, with the virtual clock, so a profile suits every target.

use std::sync::Arc;

use anyhow::{Context, ensure};
use inlab_emit::wasm::{CounterMemory, Rewrite};
use inlab_guest_ir::aot::{Probes, Profile};
use inlab_guest_ir::ir::{FuncId, Module};
use inlab_guest_ir::params::{Clock, Params};

use super::execute::Invocation;
use super::targets::Targets;
use super::wasi::Wasi;
use super::{Program, profile_file};
use crate::machine::{Exposure, Host, Machine, Process, Stop, WasmProcess};
use crate::reuse::Key;
use crate::{Metrics, Outcome, Run, Stdin, Streams};

/// The counters need fuel too, so a training run may use this many times `limit.fuel`.
const FUEL_FACTOR: u64 = 4;

/// Parameters whose names start like this have no bearing on a training run.
const AFTER_TRAINING: [&str; 6] = ["inline.", "profile.callers", "opt.", "cpu.", "layout.", "compiler"];

/// Where a profile came from.
#[derive(Clone, Debug)]
pub enum Training {
    /// A file.
    Saved,
    /// A run.
    Ran {
        /// How it ended. A run that failed still gives the counts up to there.
        outcome: Box<Outcome>,
        /// Whether the run has no training input of its own.
        on_measured_input: bool,
    },
}

struct Trainer {
    wasi: Wasi,
    hook: FuncId,
    probes: Probes,
    targets: Targets,
}

impl Host for Trainer {
    fn call(&mut self, machine: &mut dyn Machine, import: FuncId, args: &[u64]) -> Result<u64, Stop> {
        match *args {
            [sheet, site, entry] if import == self.hook => {
                Ok(self.probes.answer([sheet, site, entry]).unwrap_or_else(|| {
                    self.targets.note([sheet, site, entry]);
                    0
                }))
            }
            _ => self.wasi.call(machine, import, args),
        }
    }
}

impl Program {
    /// The profile that `run` holds, or else that of a training run. Call it within
    /// [`with_stack`](crate::machine::with_stack).
    pub fn profile(&self, run: &Run) -> anyhow::Result<(Profile, Training)> {
        match &run.profile {
            Some(file) => Ok((profile_file::read(file, self)?, Training::Saved)),
            None => self.train(run),
        }
    }

    fn train(&self, measured: &Run) -> anyhow::Result<(Profile, Training)> {
        let params = Params {
            fuel_model: measured.params.fuel_model.metered(),
            clock: Clock::Virtual,
            limit_fuel: measured.params.limit_fuel.saturating_mul(FUEL_FACTOR),
            ..measured.params.clone()
        };
        let run = &Run { params, ..measured.for_training() };
        let (invocation, main, params) = (Invocation::new(run, self)?, run.source.main(), &run.params);
        let settings = params.values_but(|name| AFTER_TRAINING.iter().any(|start| name.starts_with(start)));
        let Run { args, invoke, files, dirs, stubs, .. } = run;
        let inputs = format!("{:?}", (main.base_name(), args, invoke, files, dirs, stubs, settings));
        let counted = remembered(Key::new("training", inputs).and(&self.bytes), &run.stdin, || {
            self.count(&invocation, params)
        });
        let (profile, outcome) = counted.with_context(|| main.name.clone())?;
        let on_measured_input = !measured.has_training_input();
        Ok((profile, Training::Ran { outcome: Box::new(outcome), on_measured_input }))
    }

    /// The program with counters, and the declarations that it then has.
    fn instrumented(&self, params: &Params) -> anyhow::Result<(Vec<u8>, Module, Probes)> {
        let (original, mut outline) = (self.wasm(params)?, self.module.outline());
        let memory = CounterMemory::after(&original)?;
        let (table, hook) = (Probes::HOOK_TABLE, Probes::hook_signature());
        let mut probes =
            Probes::new(memory.0, outline.tables.push(table), outline.signatures.push(hook.clone()));
        let (encode, mut bodies) = (self.encoder(params), Vec::new());
        for mut function in self.module.bodies() {
            probes.instrument(&mut function, &self.module, &self.outside.references);
            let (body, name) = (encode(&function), &self.module.functions[function.id].name);
            ensure!(body.fits_engines(), "with counters, `{name}` is larger than Wasm engines accept");
            bodies.push((function.id, body));
        }
        let mut rewrite = Rewrite { signatures: vec![hook], tables: vec![table], ..self.replacing(bodies) };
        memory.add_to(&mut rewrite, probes.reserve());
        Ok((rewrite.apply(&original)?, outline, probes))
    }

    /// Runs the program with counters.
    fn count(&self, invocation: &Invocation, params: &Params) -> anyhow::Result<(Profile, Outcome)> {
        let (bytes, outline, probes) = self.instrumented(params)?;
        let hook = self.module.functions.next_key();
        let wasi = invocation.host(Streams::unused());
        let trainer = Trainer { wasi, hook, probes, targets: Targets::new(params) };
        let exposure = Exposure::Counters(hook);
        let mut process = match WasmProcess::start(&bytes, None, &outline, exposure, params, trainer) {
            Ok(process) => process,
            Err(stop) => return Ok((Profile::default(), Outcome::new(Err(stop), Metrics::default())?)),
        };
        let end =
            invocation.calls.iter().try_for_each(|(function, args)| process.call(*function, args).map(drop));
        let (Trainer { probes, targets, .. }, counters) = process.host_and_counters();
        targets.report(probes);
        let profile = probes.finish(|counter| CounterMemory::read(counters, counter));
        Ok((profile, Outcome::new(end, Metrics::default())?))
    }
}

/// What `train` gives, or gave before for this `key` and `stdin`.
fn remembered(
    key: Key,
    stdin: &Stdin,
    train: impl FnOnce() -> anyhow::Result<(Profile, Outcome)>,
) -> anyhow::Result<(Profile, Outcome)> {
    // Standard input counts only if the program reads it. To read it just to find that out might never end.
    let with_input = |is_read: bool| Key::new("input", (key, is_read.then(|| format!("{stdin:?}"))));
    if let Some(trained) = key.get::<bool>().and_then(|is_read| with_input(*is_read).get()) {
        return Ok(Arc::unwrap_or_clone(trained));
    }
    let (trained, is_read) = (train()?, stdin.was_read());
    key.keep(Arc::new(is_read), 0);
    // A count takes about so many times as much room as it does when it is written down.
    let bytes = 20 * postcard::to_allocvec(&trained.0)?.len();
    with_input(is_read).keep(Arc::new(trained.clone()), bytes);
    Ok(trained)
}
