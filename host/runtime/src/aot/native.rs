//! The native code of a Wasm or IR program, as an executable and as a listing.

use std::collections::BTreeMap;
use std::io::{self, Read};

use anyhow::{Context, ensure};
use inlab_emit::listing::{Annotations, Listing};
use inlab_emit::native::{Image, Options};
use inlab_guest_ir::ir::{FuncId, Position};

use super::execute::Run;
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
        let calls = super::execute::calls(job, &self.module, &job.args)?;
        inlab_emit::elf::write(self.whole_module()?, options(job)?, &calls)
            .with_context(|| job.file.display().to_string())
    }
}

/// The lines of a program, by position.
struct Source<'p> {
    program: &'p Program,
    lines: BTreeMap<u32, String>,
}

impl Annotations for Source<'_> {
    fn name(&self, function: FuncId) -> String {
        self.program.module.functions[function].name.clone()
    }

    fn source(&self, _: FuncId, position: Position) -> Option<String> {
        let (file, number) = (&self.program.name, position.as_u32());
        let text = self.lines.get(&number).filter(|_| position != Position::NONE)?;
        Some(match self.program.originals {
            Some(_) => format!("{file}@{number:#x}: {text}"),
            None => format!("{file}:{number}: {text}"),
        })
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
        let (module, annotations) = (compiled.whole_module()?, &self.source(job)?);
        let text = |image: &Image, cycles: &BTreeMap<u64, u64>| {
            Listing { image, annotations, cycles }.text(|placed| match chosen {
                Some(chosen) => chosen.contains(&placed.id),
                None if placed.is_runtime() => {
                    placed.addresses().any(|address| cycles.contains_key(&address))
                }
                None => !compiled.removed.contains(&placed.id),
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

    fn source(&self, job: &Job) -> anyhow::Result<Source<'_>> {
        let lines = match self.originals {
            Some(_) => inlab_emit::wasm::lines(&self.bytes)?,
            None => (1..)
                .zip(std::fs::read_to_string(&job.file)?.lines().map(|line| line.trim().into()))
                .collect(),
        };
        Ok(Source { program: self, lines })
    }
}
