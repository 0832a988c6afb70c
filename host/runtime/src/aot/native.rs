//! The native code of a Wasm or IR program, as an executable and as a listing.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use anyhow::{Context, ensure};
use inlab_emit::listing::{Annotations, Listing};
use inlab_emit::native::{Image, Options};
use inlab_guest_ir::ir::{FuncId, Position};

use super::execute::Run;
use super::program::Form;
use super::{Compiled, Program};
use crate::machine::{self, EmulatedProcess};
use crate::trace::Detail;
use crate::{Job, Metrics, Outcome};

fn options(job: &Job) -> anyhow::Result<Options> {
    ensure!(
        job.target != machine::WASM,
        "native code needs a CPU, such as --target x86-64 or --target s390x"
    );
    Ok(Options::new(machine::cpu(&job.target, &job.params)?.isa(), &job.params))
}

impl Compiled<'_> {
    /// A Linux executable for the job's target, which makes the call that the job would.
    pub fn elf(&self, job: &Job) -> anyhow::Result<Vec<u8>> {
        let calls = super::execute::calls(job, self.program, &job.args)?;
        inlab_emit::elf::write(self.whole_module()?, options(job)?, &calls)
            .with_context(|| job.file.display().to_string())
    }
}

/// What to say of each position of a program: its place in the file, and what stands there.
struct Source<'p> {
    program: &'p Program,
    lines: BTreeMap<u32, String>,
}

impl Annotations for Source<'_> {
    fn name(&self, function: FuncId) -> String {
        self.program.module.functions[function].name.clone()
    }

    fn source(&self, _: FuncId, position: Position) -> Option<String> {
        let line = self.lines.get(&position.as_u32()).filter(|_| position != Position::NONE)?;
        Some(format!("{}{line}", self.program.name))
    }
}

impl Program {
    /// The listing of the `chosen` functions, or of all, on the job's target. Given `stdin`, the program is trained
    /// and run to find where its cycles go; its output is dropped, and the outcome says how it ended.
    pub fn listing(
        &self,
        job: &Job,
        stdin: Option<Box<dyn Read + Send>>,
        chosen: Option<&[FuncId]>,
    ) -> anyhow::Result<(String, Option<Outcome>)> {
        let (options, file) = (options(job)?, || job.file.display().to_string());
        let run = stdin.map(|stdin| Run::measured(job, self, stdin)).transpose()?;
        let trained = run.as_ref().filter(|_| job.params.opt_enabled);
        let profile = trained.map(|run| self.saved_or_trained(job, || run.for_training())).transpose()?;
        let compiled =
            self.compile(profile.as_ref().map(|(profile, _)| profile), &job.params, Detail::Nothing)?;
        let (module, annotations) = (compiled.whole_module()?, &self.source()?);
        let removed: BTreeSet<_> = compiled.removed.iter().collect();
        let text = |image: &Image, cycles: &BTreeMap<u64, u64>| {
            Listing { image, annotations, cycles }.text(|placed| match chosen {
                Some(chosen) => chosen.contains(&placed.id),
                None if placed.is_runtime() => {
                    placed.addresses().any(|address| cycles.contains_key(&address))
                }
                None => !removed.contains(&placed.id),
            })
        };
        let Some(run) = run else {
            return Ok((text(&Image::new(module, options).with_context(file)?, &BTreeMap::new()), None));
        };
        let host = run.host([Box::new(io::sink()), Box::new(io::sink())], &job.params);
        let cpu = machine::cpu(&job.target, &job.params)?;
        let mut process = EmulatedProcess::start(&cpu, module, &job.params, host, true).with_context(file)?;
        let outcome = Outcome::new(run.call(&mut process), Metrics::default()).with_context(file)?;
        Ok((text(process.image(), &process.cycles_by_address().unwrap_or_default()), Some(outcome)))
    }

    fn source(&self) -> anyhow::Result<Source<'_>> {
        let lines = match &self.form {
            Form::Wasm { text, .. } => {
                let locations = text.as_ref().map(|text| text.locations(&self.bytes)).unwrap_or_default();
                let placed = |(offset, code): (u32, String)| match locations.get(&offset) {
                    Some(at) => (offset, format!(":{}:{}: {code}", at.line, at.column)),
                    None => (offset, format!("@{offset:#x}: {code}")),
                };
                let lines = inlab_emit::wasm::lines(&self.bytes)?.into_iter();
                // The text format writes a function's `end` as its closing parenthesis.
                lines
                    .map(|(at, code)| (at, if code == ")" { "end".into() } else { code }))
                    .map(placed)
                    .collect()
            }
            Form::Ir { source } => (1..)
                .zip(source.lines())
                .map(|(line, code)| (line, format!(":{line}: {}", code.trim())))
                .collect(),
        };
        Ok(Source { program: self, lines })
    }
}
