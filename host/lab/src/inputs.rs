//! Reads what runs need from disk. Each file is read once, so all runs see the same bytes however it changes.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::iter::successors;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result, anyhow, ensure};
use inlab_runtime::{File, Folder, Language, Run, Source, Stdin, Target};

use crate::experiment::Workload;
use crate::{files, walk};

/// No system follows a longer chain of symbolic links.
const MOST_LINKS: usize = 64;

/// The files that have been read. Their names are relative to one folder, by default the current one.
#[derive(Debug, Default)]
pub struct Inputs {
    folder: PathBuf,
    known: Mutex<Known>,
}

#[derive(Debug, Default)]
struct Known {
    /// Each file by its real path, or why it cannot be read.
    contents: HashMap<PathBuf, Result<File, String>>,
    /// Each file by every name that it was asked for under.
    named: BTreeMap<PathBuf, File>,
    folders: BTreeMap<PathBuf, Result<Folder, String>>,
    sources: HashMap<PathBuf, Source>,
    targets: HashMap<String, Target>,
}

impl Inputs {
    /// Inputs whose names are relative to `folder`.
    pub fn within(folder: &Path) -> Self {
        Inputs { folder: folder.into(), ..Inputs::default() }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().expect("nothing panics under this lock")
    }

    /// The contents of a file.
    pub fn file(&self, name: impl AsRef<Path>) -> Result<File> {
        let (name, known) = (name.as_ref(), &mut *self.known());
        if let Some(file) = known.named.get(name) {
            return Ok(file.clone());
        }
        let path = self.folder.join(name);
        let read = || files::open(&path).map_err(|error| error.to_string());
        let file = match known.contents.entry(real_path(&path)).or_insert_with(read) {
            // The folder is left out, so that no result tells where the experiment lay.
            Ok(file) => file.called(name.to_string_lossy()),
            Err(cause) => return Err(anyhow!("{cause}")).context(files::cannot_read(&path)),
        };
        known.named.insert(name.into(), file.clone());
        Ok(file)
    }

    /// A file that is given as `PATH` or `PATH::NAME`, with the name that a program opens it by.
    pub fn named_file(&self, given: &Path) -> Result<(String, File)> {
        let (path, name) = path_and_name(given)?;
        Ok((name, self.file(path)?))
    }

    /// The same for a folder, with all that is in it.
    fn named_folder(&self, given: &Path) -> Result<(String, Folder)> {
        let (path, name) = path_and_name(given)?;
        if !self.known().folders.contains_key(path) {
            let read = |(within, is_file): (String, bool)| {
                let file = is_file.then(|| self.file(path.join(&within))).transpose()?;
                Ok((within, file))
            };
            let entries = walk::entries(&self.folder.join(path));
            let folder = entries.and_then(|entries| entries.into_iter().map(read).collect::<Result<_>>());
            let folder = folder.map(Folder).map_err(|error| format!("{error:#}"));
            self.known().folders.entry(path.into()).or_insert(folder);
        }
        Ok((name, self.known().folders[path].clone().map_err(anyhow::Error::msg)?))
    }

    /// A program, with all that it requires.
    pub fn source(&self, name: &Path) -> Result<Source> {
        if let Some(source) = self.known().sources.get(name) {
            return Ok(source.clone());
        }
        let language = Language::of(&name.to_string_lossy())?;
        let source = Source::new(language, self.file(name)?).with_required(|from, required| {
            // Ruby looks beside the file that a link leads to.
            let follow = |link: &PathBuf| Some(link.with_file_name(self.folder.join(link).read_link().ok()?));
            let from = successors(Some(from.name.clone().into()), follow).take(MOST_LINKS).last();
            self.file(from.unwrap_or_default().with_file_name(required))
        })?;
        Ok(self.known().sources.entry(name.into()).or_insert(source).clone())
    }

    /// `wasm`, a built-in CPU, or else the CPU file of this name.
    pub fn target(&self, name: &str) -> Result<Target> {
        if let Some(target) = self.known().targets.get(name) {
            return Ok(target.clone());
        }
        let target = match name.parse() {
            Err(_) if self.folder.join(name).is_file() => Target::of_file(name, &self.file(name)?),
            built_in => built_in,
        }?;
        Ok(self.known().targets.entry(name.into()).or_insert(target).clone())
    }

    /// A run of the program in a file, with no input.
    pub fn program(&self, name: impl AsRef<Path>) -> Result<Run> {
        Ok(Run::new(self.source(name.as_ref())?))
    }

    /// A run of `workload` on `wasm`. Its parameters and placeholders are left to the caller.
    pub fn workload(&self, workload: &Workload) -> Result<Run> {
        let Workload { file, args, invoke, stdin, train_args, train_stdin, profile, .. } = workload;
        let optional = |name: &Option<PathBuf>| name.as_ref().map(|name| self.file(name)).transpose();
        let files = |given: &[PathBuf]| given.iter().map(|file| self.named_file(file)).collect::<Result<_>>();
        let program = self.program(file)?;
        let Workload { stubs, train_files, .. } = workload;
        let options = [("--stub", "stubs", stubs.len()), ("--train-file", "train_files", train_files.len())];
        for (option, key, count) in options {
            ensure!(
                count == 0 || !program.source.is_ruby(),
                "{option} (`{key}` in an experiment) is only for Wasm and IR programs, and {} is Ruby",
                file.display()
            );
        }
        Ok(Run {
            args: args.0.clone(),
            invoke: invoke.clone(),
            files: files(&workload.files)?,
            dirs: workload.dirs.iter().map(|folder| self.named_folder(folder)).collect::<Result<_>>()?,
            stubs: workload.stubs.clone(),
            stdin: optional(stdin)?.map(Stdin::from).unwrap_or_default(),
            train_args: train_args.clone().map(|words| words.0),
            train_stdin: optional(train_stdin)?.map(Stdin::from),
            train_files: files(&workload.train_files)?,
            profile: optional(profile)?,
            ..program
        })
    }

    /// `run` with each `NAME=VALUE` set in turn.
    pub fn set<S: AsRef<str>>(&self, run: Run, settings: impl IntoIterator<Item = S>) -> Result<Run> {
        run.with_reading(settings, |name| self.file(name))
    }

    /// Whether the file at `path` has been asked for, under any name.
    pub fn contains(&self, path: &Path) -> bool {
        self.known().contents.contains_key(&real_path(path))
    }

    /// The name and the SHA-256 of each file that has been read. An empty folder shows as `NAME/`.
    pub(crate) fn hashes(&self) -> BTreeMap<String, String> {
        let plain = |name: &Path| files::portable(name.strip_prefix(".").unwrap_or(name));
        let known = self.known();
        let mut hashes: BTreeMap<_, _> =
            known.named.iter().map(|(name, file)| (plain(name), file.hash().into())).collect();
        for (path, folder) in &known.folders {
            // A folder comes just before what is in it.
            let mut entries = folder.iter().flat_map(|folder| folder.0.iter()).peekable();
            while let Some((name, file)) = entries.next() {
                let name = format!("{name}/");
                if file.is_none() && entries.peek().is_none_or(|(next, _)| !next.starts_with(&name)) {
                    hashes.insert(
                        plain(&path.join(name)).trim_end_matches('/').to_owned() + "/",
                        files::hash(""),
                    );
                }
            }
        }
        hashes
    }
}

/// Splits `PATH::NAME`. A path by itself is its own name.
fn path_and_name(given: &Path) -> Result<(&Path, String)> {
    let (path, name) = match given.to_str().and_then(|text| text.rsplit_once("::")) {
        Some((path, name)) => (Path::new(path), name.into()),
        None => (given, files::portable(given)),
    };
    ensure!(
        !path.as_os_str().is_empty() && !name.is_empty(),
        "expected PATH or PATH::NAME, not `{}`",
        given.display()
    );
    Ok((path, name))
}

/// What tells one file from another.
fn real_path(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}
