//! The folders that results are written to. Writing one replaces earlier results of the same kind, and nothing else.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use crate::files;
use crate::replace::{check_writable, remove_abandoned_drafts, replace_all};
use crate::results::{NO_INLINING_FILE, RESULTS_FILE};
use crate::search::{DECISIONS_FILE, EVALUATIONS_FILE, SEARCHES_FILE};
use crate::sweep::{MANIFEST_FILE, Manifest, SHARD_FILE, STEPS_FILE, TIMINGS_FILE};

/// The page that sums up a sweep or a search.
pub const REPORT_FILE: &str = "report.html";

/// A file's name and its contents.
pub(crate) type NamedFile = (String, Vec<u8>);

/// A kind of results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Those of a whole sweep.
    Sweep,
    /// Those of one shard.
    Shard,
    /// Wall times.
    Timings,
    /// Those of a search.
    Search,
    /// What sums up the searches of several points.
    Searches,
}

impl Output {
    /// The files whose names are known before anything has run.
    fn names(self) -> &'static [&'static str] {
        match self {
            Output::Sweep => &[MANIFEST_FILE, RESULTS_FILE, NO_INLINING_FILE, STEPS_FILE, REPORT_FILE],
            Output::Shard => &[SHARD_FILE],
            Output::Timings => &[TIMINGS_FILE],
            Output::Searches => &[MANIFEST_FILE, SEARCHES_FILE, REPORT_FILE],
            Output::Search => &[
                MANIFEST_FILE,
                "functions.csv",
                EVALUATIONS_FILE,
                DECISIONS_FILE,
                "sites.csv",
                "differences.csv",
                "policies.csv",
                "policies.svg",
                "policies.png",
                "frontier.csv",
                "frontier.svg",
                "frontier.png",
                REPORT_FILE,
            ],
        }
    }

    /// Whether `folder` holds such results, as a word in one of its files shows.
    fn is_in(self, folder: &Path) -> bool {
        let marks: &[_] = match self {
            Output::Sweep => &[(MANIFEST_FILE, "compiler_module"), (RESULTS_FILE, "guard_failures")],
            Output::Shard => &[(SHARD_FILE, "compiler_module")],
            Output::Timings => &[(TIMINGS_FILE, "median_seconds")],
            Output::Search => &[(EVALUATIONS_FILE, "guard_failures")],
            Output::Searches => &[(SEARCHES_FILE, "percent_above_best")],
        };
        let has = |(name, word): &(&str, &str)| {
            files::read_text(&folder.join(name)).is_ok_and(|text| text.contains(word))
        };
        // A search writes a manifest too.
        let is_searched =
            || self == Output::Sweep && Manifest::read(folder).is_ok_and(|it| it.search.is_some());
        marks.iter().any(has) && !is_searched()
    }

    /// Fails if such results could not be written to `folder`, so that this is known before a long run.
    pub fn check(self, folder: &Path) -> anyhow::Result<()> {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let nearest =
            folder.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
        let check = || {
            ensure!(nearest.is_dir(), "{} is not a folder", nearest.display());
            if nearest != folder {
                return Ok(tempfile::tempfile_in(nearest).map(drop)?);
            }
            self.spare_other_files(folder, self.names().iter().copied())?;
            self.names().iter().try_for_each(|name| check_writable(&folder.join(name)))
        };
        check().with_context(|| format!("cannot write results to {}", folder.display()))
    }

    fn spare_other_files<'a>(
        self,
        folder: &Path,
        names: impl Iterator<Item = &'a str>,
    ) -> anyhow::Result<()> {
        match names.map(|name| folder.join(name)).find(|path| path.exists()) {
            Some(path) if !self.is_in(folder) => bail!(
                "{} would be replaced, and is not from an earlier run of this command; \
                 move it, or name another folder with --out",
                path.display()
            ),
            _ => Ok(()),
        }
    }

    /// Writes `files` to `folder`. Each is replaced in one step, and none until all are on disk.
    pub(crate) fn write(self, folder: &Path, files: &[NamedFile]) -> anyhow::Result<()> {
        let names = files.iter().map(|(name, _)| name.as_str());
        self.spare_other_files(folder, names.clone().chain(self.names().iter().copied()))?;
        files::create_folder(folder)?;
        remove_abandoned_drafts(folder);
        replace_all(files.iter().map(|(name, bytes)| (folder.join(name), &bytes[..])))?;
        // A table that is left from earlier results would be taken for part of these.
        let unwritten = self.names().iter().filter(|&&usual| names.clone().all(|name| name != usual));
        for path in unwritten.map(|name| folder.join(name)).filter(|path| path.exists()) {
            std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }
}

/// Whether `folder` holds results of any kind.
pub(crate) fn holds_results(folder: &Path) -> bool {
    [Output::Sweep, Output::Shard, Output::Timings, Output::Search, Output::Searches]
        .iter()
        .any(|kind| kind.is_in(folder))
}

/// `results/NAME`.
pub(crate) fn named(name: &str) -> PathBuf {
    Path::new("results").join(files::file_word(name))
}
