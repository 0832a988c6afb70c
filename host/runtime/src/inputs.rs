//! The files that a job reads, which a cache must know and an experiment must find.

use std::path::{Path, PathBuf};

pub use inlab_emulator::cpu::built_in_text as built_in_cpu;
use inlab_frontend::ruby::Program;

use crate::Job;
use crate::machine::{WASM, with_stack};

impl Job {
    /// The program's own files.
    pub fn sources(&self) -> Vec<PathBuf> {
        // A program that does not load fails the same way until the file that was named changes.
        let is_ruby = crate::ruby::accepts(&self.file);
        let load = || with_stack(|| anyhow::Ok(Program::load(&self.file, &[])?.sources())).ok();
        is_ruby.then(load).flatten().unwrap_or_else(|| vec![self.file.clone()])
    }

    /// Every other file that the result depends on.
    pub fn data_files(&self) -> Vec<PathBuf> {
        let readable = self.files.iter().map(|file| self.files_root.join(file));
        let streams = [&self.stdin, &self.train_stdin, &self.profile].into_iter().flatten().cloned();
        let named: Vec<PathBuf> = self.clone().named_files().map(|name| name.as_str().into()).collect();
        readable.chain(streams).chain(named).collect()
    }

    /// Makes the files that the target and the parameters name relative to `folder`.
    pub fn locate_named_files(&mut self, folder: &Path) {
        for name in self.named_files() {
            *name = folder.join(&*name).to_string_lossy().into_owned();
        }
    }

    fn named_files(&mut self) -> impl Iterator<Item = &mut String> {
        let is_cpu_file = self.target != WASM && built_in_cpu(&self.target).is_none();
        let is_module = crate::policy::is_module(&self.params.inline_policy);
        let has_decisions = !self.params.inline_decisions.is_empty();
        let names = [
            (&mut self.target, is_cpu_file),
            (&mut self.params.inline_policy, is_module),
            (&mut self.params.inline_decisions, has_decisions),
        ];
        names.into_iter().filter_map(|(name, is_file)| is_file.then_some(name))
    }
}
