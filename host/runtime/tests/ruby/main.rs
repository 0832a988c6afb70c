//! Ruby programs print what CRuby prints, however they are compiled. Beside each `NAME.rb` lies CRuby's output as
//! `NAME.out`.
//!
//! By default the programs of a folder all run in the same few ways. With `INLAB_EXHAUSTIVE=1` every program also
//! runs under every setting on every target; build with `--release` for that.

mod errors;
mod generated;
mod generator;
mod input;
mod limits;
mod loading;
mod refusals;
mod warmup;

use std::path::{Path, PathBuf};
use std::{env, fs};

use inlab_runtime::{Captured, Run, Status, capture};

const TARGETS: [&str; 3] = ["wasm", "x86-64", "s390x"];

const SETTINGS: &[&[&str]] = &[
    &["inline.threshold=20"],
    &["inline.threshold=1", "inline.guard=fallback"],
    &["inline.threshold=500"],
    &["inline.threshold=1", "stress.deopt=random"],
    &["inline.threshold=20", "inline.guard=fallback"],
    &["inline.threshold=1"],
    &["inline.threshold=500", "inline.guard=fallback"],
    &["stress.deopt=every"],
    &["stress.gc=true"],
    &["inline.policy=none"],
    &["opt.enabled=false"],
];

fn read(file: &Path, target: &str) -> Run {
    inlab_lab::keep_machine_code();
    inlab_lab::Inputs::default().program(file).unwrap().on(target).unwrap()
}

/// Writes the files to a new folder and runs the first.
fn run_files(files: &[(&str, &[u8])], target: &str, settings: &[&str]) -> Result<Captured, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let job = read(&folder.path().join(files[0].0), target);
    capture(&job.with(["compiler=native"]).unwrap().with(settings).unwrap())
        .map_err(|error| format!("{error:#}"))
}

fn run_source(source: &str, target: &str, settings: &[&str]) -> Captured {
    run_files(&[("main.rb", source.as_bytes())], target, settings).unwrap()
}

/// The message with which a program is refused, before it starts or as it runs.
fn refusal(source: &str) -> String {
    let run = run_files(&[("main.rb", source.as_bytes())], "wasm", &[]);
    let outcome = match run {
        Ok(run) => run.outcome,
        Err(message) => return message,
    };
    assert_eq!(outcome.exit_code, 2, "the program should be refused: {source}");
    outcome.message.unwrap()
}

/// The programs in a folder, which is given relative to this one.
fn programs(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ruby").join(folder);
    let mut files: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension == "rb") && file.with_extension("out").exists()
    });
    files.sort();
    assert!(!files.is_empty());
    files
}

/// Runs a program that must print what CRuby did, and gives the number of calls that were inlined.
fn run_like_cruby(file: &Path, target: &str, settings: &[&str]) -> Result<u64, String> {
    let job = read(file, target);
    let run = capture(&job.with(["compiler=native"]).unwrap().with(settings).unwrap()).unwrap();
    let (printed, expected) = (run.stdout_text(), fs::read_to_string(file.with_extension("out")).unwrap());
    if run.outcome.status == Status::Ok && printed == expected {
        return Ok(run.outcome.metrics.inlined.unwrap_or(0));
    }
    let line = printed.lines().zip(expected.lines()).take_while(|(ours, theirs)| ours == theirs).count();
    Err(format!(
        "{} on {target} with {settings:?}: {:?}\n  line {}: {:?}\n  expected {:?}",
        file.display(),
        run.outcome.message,
        line + 1,
        printed.lines().nth(line),
        expected.lines().nth(line),
    ))
}

/// Runs each program of a folder in each of these ways, and gives the names of those in which nothing was inlined.
fn check(folder: &str, quick: &[(&str, &[&str])]) -> Vec<String> {
    let all = TARGETS.iter().flat_map(|&target| SETTINGS.iter().map(move |&settings| (target, settings)));
    let exhaustive = env::var_os("INLAB_EXHAUSTIVE").is_some();
    let runs: Vec<_> = quick.iter().copied().chain(all.filter(|_| exhaustive)).collect();
    let (mut differences, mut never_inlined) = (Vec::new(), Vec::new());
    for file in programs(folder) {
        let mut inlined = 0;
        for (target, settings) in &runs {
            match run_like_cruby(&file, target, settings) {
                Ok(count) => inlined += count,
                Err(difference) => differences.push(difference),
            }
        }
        never_inlined.extend((inlined == 0).then(|| file.display().to_string()));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    never_inlined
}

/// Optimises code that runs only a few times, as most of a test of the library does.
const EAGER: &[&str] = &["inline.threshold=1", "profile.invoke_notify_log=3"];
const BASELINE: &[&str] = &["opt.enabled=false"];

#[test]
fn hazards_of_inlining() {
    let runs: [(_, &[&str]); 3] = [
        ("wasm", &["inline.threshold=1", "stress.deopt=random"]),
        ("x86-64", &["inline.threshold=20"]),
        ("s390x", &["inline.threshold=1", "inline.guard=fallback"]),
    ];
    assert_eq!(check("cases", &runs), [""; 0]);
}

#[test]
fn language() {
    check("language", &[("wasm", EAGER), ("x86-64", &["stress.gc=true"])]);
}

#[test]
fn core_library() {
    check("library", &[("wasm", BASELINE)]);
}

#[test]
fn core_library_optimised() {
    assert_eq!(check("library", &[("wasm", EAGER)]), [""; 0]);
}

#[test]
fn corners_of_the_library_on_every_target() {
    check("corners", &TARGETS.map(|target| (target, BASELINE)));
}

#[test]
fn ordinary_programs() {
    check("programs", &[("wasm", &[])]);
}

#[test]
fn workloads() {
    check("../../../../experiments/workloads", &[("wasm", &[])]);
}
