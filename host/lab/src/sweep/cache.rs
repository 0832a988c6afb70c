//! Finished runs on disk, by a key that covers everything they depend on.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::runner::Measurement;
use crate::files;

/// The folder of the cache: `INLAB_CACHE`, or else the user's cache folder.
pub fn default_folder() -> Option<PathBuf> {
    let usual = || Some(directories_next::ProjectDirs::from("", "", "inlab")?.cache_dir().to_owned());
    std::env::var_os("INLAB_CACHE").map(PathBuf::from).or_else(usual)
}

/// The entries of one build of inlab. A cache only saves time, so no failure to read or write it is an error.
pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn open(folder: &Path) -> anyhow::Result<Cache> {
        // The version is not enough: it stays the same while somebody edits a pass and rebuilds.
        let program =
            std::env::current_exe().and_then(std::fs::metadata).context("cannot identify this build")?;
        let build = files::hash(format!("{} {:?}", program.len(), program.modified()?));
        Ok(Cache { folder: folder.join("points").join(&build[..16]) })
    }

    /// An entry is a checksum, then the measurement. The checksum covers the key, so a misplaced entry fails it.
    pub fn get(&self, key: &str) -> Option<Measurement> {
        let entry = std::fs::read_to_string(self.folder.join(key)).ok()?;
        let (sum, body) = entry.split_once('\n')?;
        serde_json::from_str(body).ok().filter(|_| sum == checksum(key, body))
    }

    pub fn put(&self, key: &str, measurement: &Measurement) {
        if let Ok(body) = serde_json::to_string(measurement) {
            let entry = format!("{}\n{body}", checksum(key, &body));
            let _ = files::write_atomically(&self.folder.join(key), entry.as_bytes());
        }
    }
}

fn checksum(key: &str, body: &str) -> String {
    files::hash([key, body].concat())
}
