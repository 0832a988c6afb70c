//! The files that runs depend on, and their hashes.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use inlab_runtime::Job;

use crate::files;

/// Remembers what it has read, since thousands of points share a few files.
#[derive(Default)]
pub(super) struct Inputs {
    sources: HashMap<PathBuf, Vec<PathBuf>>,
    /// The hash of each file, as it was when first read.
    pub hashes: BTreeMap<PathBuf, String>,
}

impl Inputs {
    /// A hash of `job`, of its files, and of the names of the `variables` that are swept from there.
    pub fn key(&mut self, job: &Job, variables: &[&str]) -> anyhow::Result<String> {
        self.sources.entry(job.file.clone()).or_insert_with(|| job.sources());
        // The debug form has every field, also those that are added later.
        let mut text = format!("{job:?}{variables:?}");
        for path in self.paths(job) {
            if !self.hashes.contains_key(&path) {
                self.hashes.insert(path.clone(), files::hash_file(&path)?);
            }
            text += &self.hashes[&path];
        }
        Ok(files::hash(text))
    }

    /// Whether the files of `job` are still those that its key was made from.
    pub fn are_unchanged(&self, job: &Job) -> bool {
        let is_unchanged = |path: &Path| files::hash_file(path).ok().as_ref() == self.hashes.get(path);
        self.paths(job).iter().all(|path| is_unchanged(path))
    }

    fn paths(&self, job: &Job) -> Vec<PathBuf> {
        [self.sources[&job.file].clone(), job.data_files()].concat()
    }
}
