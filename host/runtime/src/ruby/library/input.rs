//! Standard input and the files that a run gives. The core library reads each whole, and keeps what is written to it.

use std::borrow::Cow;

use inlab_frontend::ruby::Call;

use super::{Done, done, fill};
use crate::Run;
use crate::aot::{ROOT, Tree};
use crate::files::Stdin;
use crate::machine::Work;

/// What `read` gives for a path that leads nowhere.
const MISSING: i64 = -1;
/// Looking up a byte of a path takes as long as copying so many.
const PATH_WEIGHT: usize = 40;

pub(in crate::ruby) struct Inputs {
    stdin: Stdin,
    tree: Tree,
}

impl Inputs {
    pub fn new(run: &Run) -> anyhow::Result<Self> {
        Ok(Inputs { stdin: run.stdin.clone(), tree: Tree::new(run)? })
    }

    /// The operands are a path with no `.` in it, a row, and the room in that row. This gives the size of the contents,
    /// and copies them if they fit. The empty path is standard input. One that ends in `/` is a folder, whose contents
    /// are its names, each followed by a NUL.
    pub(super) fn read(&mut self, call: &mut Call) -> anyhow::Result<Done> {
        let path = String::from_utf8_lossy(call.string(call.args[0])).into_owned();
        let mut names = path.split('/').filter(|name| !name.is_empty());
        let contents: Option<Cow<[u8]>> =
            match names.try_fold(ROOT, |folder, name| self.tree.child(folder, name)) {
                _ if path.is_empty() => Some(self.stdin.file()?.bytes().into()),
                Some(folder) if path.ends_with('/') => self.tree.is_folder(folder).then(|| {
                    self.tree.list(folder, 0).flat_map(|(_, name, _)| name.bytes().chain([0])).collect()
                }),
                file => file.and_then(|file| self.tree.bytes(file)).map(Cow::from),
            };
        let mut work = PATH_WEIGHT * path.len();
        let Some(contents) = contents else { return Ok(done(MISSING as u64, Work::Input, work)) };
        if matches!(contents, Cow::Owned(_)) {
            work += PATH_WEIGHT * contents.len();
        }
        if contents.len() as i64 <= call.int(2) {
            work += fill(call, 1, &contents) as usize;
        }
        Ok(done(contents.len() as u64, Work::Input, work))
    }
}
