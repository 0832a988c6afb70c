//! Finished runs on disk: a file for each family of points or subject of a search, with a line for each run.
//!
//! A cache only saves time, so no failure to read or write it is an error.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{cache_folder, files};

/// The most that the files of all builds take after a sweep.
const MAX_BYTES: u64 = 128 << 20;
/// What even the smallest file takes on a disk.
const BLOCK_BYTES: u64 = 4 << 10;
const HASH_DIGITS: usize = 64;

static LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// Names the shared library that inlab is in. The cache tells builds apart by that file, or else by the executable.
pub fn loaded_from(library: PathBuf) {
    LIBRARY.set(library).ok();
}

/// The runs of one build of inlab.
pub(crate) struct Cache {
    /// Holds a folder for each build.
    root: PathBuf,
    folder: PathBuf,
}

impl Cache {
    pub fn open(folder: &Path) -> Option<Cache> {
        // The version is not enough: it stays the same while somebody edits a pass and rebuilds.
        let program =
            LIBRARY.get().cloned().map_or_else(std::env::current_exe, Ok).and_then(fs::metadata).ok()?;
        let version = env!("CARGO_PKG_VERSION");
        let build = files::hash(format!("{version} {} {:?}", program.len(), program.modified().ok()?));
        let root = folder.join("points");
        Some(Cache { folder: root.join(&build[..16]), root })
    }

    /// The entries that were put under `key`. Damaged lines are passed over.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Vec<T> {
        let read = |line: &[u8]| {
            let (sum, body) = std::str::from_utf8(line).ok()?.split_once(' ')?;
            serde_json::from_str(body).ok().filter(|_| sum == checksum(key, body))
        };
        let bytes = fs::read(self.folder.join(key)).unwrap_or_default();
        bytes.split(|&byte| byte == b'\n').filter_map(read).collect()
    }

    pub fn put(&self, key: &str, entry: &impl Serialize) {
        let append = || {
            let body = serde_json::to_string(entry)?;
            cache_folder::create_private(&self.folder)?;
            let mut file = File::options().append(true).create(true).open(self.folder.join(key))?;
            // The line end comes first, in case the last writer was killed in the middle of its line.
            file.write_all(format!("\n{} {body}", checksum(key, &body)).as_bytes())
        };
        append().ok();
    }

    /// Removes the files that were written longest ago, of any build, until the rest fit.
    pub fn trim(&self) {
        let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let is_ours = |entry: &fs::DirEntry| {
            let name = entry.file_name();
            name.len() == HASH_DIGITS && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
        };
        let entries = list(&self.root).flat_map(|build| list(&build.path())).filter(is_ours);
        let mut files: Vec<_> =
            entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        files.sort_by_key(|(metadata, _)| Reverse(metadata.modified().ok()));
        let mut bytes = 0;
        for (metadata, path) in files {
            bytes += metadata.len().next_multiple_of(BLOCK_BYTES);
            if bytes > MAX_BYTES && fs::remove_file(&path).is_ok() {
                // This succeeds with the last file of a build.
                path.parent().map(fs::remove_dir);
            }
        }
    }
}

/// It covers the key, so a line in the wrong file fails it.
fn checksum(key: &str, body: &str) -> String {
    files::hash([key, body].concat())
}
