//! Tests of the commands, as a user runs them. Those of `explain` and `diff` stand apart.
//!
//! With `INLAB_EXHAUSTIVE=1` the tests in `fuzz` run 50 times as long.

mod caches;
mod checks;
mod classroom;
mod folders;
mod fuzz;
mod help;
mod inputs;
mod learning;
mod limits;
mod manual;
mod noise;
mod outputs;
mod plots;
mod policies;
mod released;
mod reports;
mod reproduction;
mod serve;
mod sites;
mod timings;
mod verdicts;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use inlab_lab::ResultTable;

/// An experiment with a dozen points and one small plot.
const SIZES: &str = r#"
version = 1
[vary]
"inline.max_size" = "0..55:5"
[[workload]]
file = "steps.wat"
invoke = "run"
args = [300]
[[plot]]
name = "curve"
"#;

/// The test workload and its entry.
const STEPS: &str = "steps.wat --invoke run";

/// An empty folder with the test workload, `sizes.toml` and a cache of its own.
struct Bench(tempfile::TempDir);

/// How a command ended.
#[derive(Debug)]
struct Ended {
    status: Option<i32>,
    /// Standard output, then standard error.
    text: String,
}

impl Bench {
    fn new() -> Bench {
        let bench = Bench(tempfile::tempdir().unwrap());
        // Making the compiler's machine code takes seconds, so all tests share that.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, symlink};
            let shared = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("code");
            for folder in [&shared, &bench.path("cache")] {
                fs::DirBuilder::new().mode(0o700).recursive(true).create(folder).unwrap();
            }
            symlink(shared, bench.path("cache/code")).unwrap();
        }
        bench.write("steps.wat", include_str!("steps.wat"));
        bench.write("sizes.toml", SIZES);
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        inlab_lab::write_atomically(&self.path(name), contents.as_ref()).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn table(&self, name: &str) -> ResultTable {
        ResultTable::read(&self.path(name)).unwrap()
    }

    /// The cells of one column of a table.
    fn column(&self, name: &str, column: &str) -> Vec<String> {
        let table = self.table(name);
        table.rows.iter().map(|row| row.text(table.column(column).unwrap()).into()).collect()
    }

    /// The name and the bytes of each file in a folder.
    fn files(&self, folder: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> =
            paths.map(|path| (path.file_name().unwrap().into(), fs::read(path).unwrap())).collect();
        files.sort();
        files
    }

    /// `line` is split at spaces; a `~` stands for a space within a word.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inlab"));
        command.args(line.split(' ').map(|word| word.replace('~', " ")));
        command.current_dir(self.0.path()).env("INLAB_CACHE", self.path("cache"));
        command
    }

    fn run(&self, line: &str) -> Ended {
        let output = self.command(line).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
        Ended { status: output.status.code(), text }
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        self.expect(line, 0, "")
    }

    /// Runs a command that must end with `status` and say `words`.
    #[track_caller]
    fn expect(&self, line: &str, status: i32, words: &str) -> String {
        let ended = self.run(line);
        assert!(ended.status == Some(status) && ended.text.contains(words), "inlab {line}: {ended:#?}");
        ended.text
    }
}
