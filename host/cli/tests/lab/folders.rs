//! `--dir`, `--file`, `--train-file` and `--stub`, and their keys in experiments.

use inlab_runtime::Run;

use crate::Bench;

/// Opens `input` in the first folder, and calls `$tick` once for each of its bytes. It prints those, writes BYTES of
/// them to `output`, and exits with STATUS.
const COPY: &str = r#"(module
  (import "wasi_snapshot_preview1" "path_open" (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "env" "log" (func $log))
  (memory 1) (data (i32.const 0) "\00\01\00\00\00\10") (data (i32.const 32) "inputoutput")
  (func $open (param i32 i32 i32) (result i32)
    (if (call $path_open (i32.const 3) (i32.const 0) (local.get 0) (local.get 1) (local.get 2)
      (i64.const 66) (i64.const 0) (i32.const 0) (i32.const 16)) (then (call $exit (i32.const 9))))
    (i32.load (i32.const 16)))
  (func $tick (param i32) (result i32) (i32.sub (local.get 0) (i32.const 1)))
  (func (export "_start") (local $left i32)
    (call $log)
    (drop (call $read (call $open (i32.const 32) (i32.const 5) (i32.const 0)) (i32.const 0) (i32.const 1) (i32.const 4)))
    (local.set $left (i32.load (i32.const 4)))
    (loop (br_if 0 (local.tee $left (call $tick (local.get $left)))))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
    (i32.store (i32.const 4) (i32.const BYTES))
    (drop (call $write (call $open (i32.const 37) (i32.const 6) (i32.const 1)) (i32.const 0) (i32.const 1) (i32.const 8)))
    (i64.store (i32.const 4) (i64.const 0))
    (call $exit (i32.const STATUS))))"#;

fn copy(bytes: &str, status: &str) -> String {
    COPY.replace("BYTES", bytes).replace("STATUS", status)
}

fn bench() -> Bench {
    let bench = Bench::new();
    bench.write("copy.wat", copy("2", "0"));
    bench.write("data/input", "in the folder");
    bench.write("long", "x".repeat(1000));
    bench
}

#[test]
fn a_program_finds_what_it_is_given_and_nothing_reaches_the_disk() {
    let bench = bench();
    for (options, output) in [
        ("--dir data", "in the folder"),
        ("--dir data::.", "in the folder"),
        ("--dir data::/far/away --file long::/far/away/input", "xxx"),
        ("--file data/input::input", "in the folder"),
    ] {
        bench.expect(&format!("run copy.wat --stub env {options}"), 0, output);
    }
    assert_eq!(bench.files("data"), [("input".into(), "in the folder".into())]);
    assert!(!bench.path("output").exists());
    bench.expect("run copy.wat --stub env --train-file long::input", 9, "");
    for (options, message) in [
        ("--dir data", "`env.log`, which is not provided; --stub"),
        ("--dir nowhere", "cannot read the folder nowhere"),
        ("--dir long", "cannot read the folder long"),
        ("--file long::", "expected PATH or PATH::NAME, not `long::`"),
        ("--file long::.", "long is a file, and cannot be given the name of a folder"),
        ("--dir data --file long::data", "`data` is given both as a file and as a folder"),
        ("--dir data::. --file long::input/x", "`input` is given both as a file and as a folder"),
    ] {
        bench.expect(&format!("run copy.wat {options}"), 2, message);
    }
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_only_within_the_folder() {
    let bench = bench();
    for (link, target) in [
        ("inside/input", "sub/real"),
        ("inside/sub/circle", ".."),
        ("inside/dangling", "nothing"),
        ("outside/input", "../long"),
    ] {
        bench.write(&format!("{}/sub/real", link.split('/').next().unwrap()), "linked");
        std::os::unix::fs::symlink(target, bench.path(link)).unwrap();
    }
    bench.expect("run copy.wat --stub env --dir inside", 0, "linked");
    bench.expect("run copy.wat --stub env --dir outside", 9, "");
}

#[test]
fn training_sees_its_own_files_and_the_measured_run_does_not() {
    let bench = bench();
    bench.write("data/input", "a");
    let run = "run copy.wat --stub env --dir data::.";
    bench.expect(run, 0, "inlined 0; self-trained");
    let text = bench.expect(&format!("{run} --train-file long::input"), 0, "inlined 1\n");
    assert!(text.starts_with("ainlab"), "{text}");

    bench.write("copy.wat", copy("2", "3"));
    let text = bench.expect("opt copy.wat -o out.wasm --stub env --train-file long::input", 0, "status 3");
    assert!(text.contains("inlined 1") && !text.contains("early") && !text.contains("not checked"), "{text}");
}

#[test]
fn a_sweep_depends_on_all_that_is_in_a_folder_but_its_own_results() {
    let bench = bench();
    let experiment = r#"version = 1
        workload = [{ file = "../copy.wat", dirs = ["."], stubs = ["env.log"], train_files = ["../long::input"] }]"#;
    bench.write("data/e.toml", experiment);
    std::fs::create_dir(bench.path("data/empty")).unwrap();
    let sweep = || {
        bench.succeed("sweep data/e.toml --out data/results/e");
        (bench.read("data/results/e/manifest.json"), bench.column("data/results/e/results.csv", "fuel"))
    };
    let (manifest, fuel) = sweep();
    assert!(
        ["\"input\":", "\"empty/\":", "\"../long\":"].iter().all(|name| manifest.contains(name)),
        "{manifest}"
    );
    assert_eq!(sweep(), (manifest.clone(), fuel.clone()));
    bench.write("data/input", "another, longer text");
    let changed = sweep();
    assert!(changed.0 != manifest && changed.1 != fuel);
}

#[test]
fn a_module_that_writes_another_file_is_wrong() {
    let files = vec![("input".into(), inlab_runtime::File::new("input", "abc"))];
    let run = Run { files, stubs: vec!["env".into()], ..Run::of("m.wat", copy("2", "0")).unwrap() };
    assert_eq!(inlab_lab::check_module(&run, copy("2", "0").as_bytes()).unwrap(), None);
    let error = inlab_lab::check_module(&run, copy("3", "0").as_bytes()).unwrap_err();
    assert!(error.to_string().contains("a file that it wrote differs"), "{error}");
}

#[test]
fn a_stub_that_matches_no_import_is_reported() {
    let bench = bench();
    for command in ["run", "sweep"] {
        let line =
            |stubs: &str| format!("{command} copy.wat --dir data --set compiler=native --stub env {stubs}");
        let warning = "the stub `env.lgo` matches no function that copy.wat imports; did you mean `env.log`?";
        bench.expect(&line("--stub env.lgo"), 0, warning);
        assert!(!bench.succeed(&line("--stub env.log")).contains("matches no"));
    }
}

#[test]
fn a_sweep_gives_a_ruby_program_its_input() {
    let bench = bench();
    bench.write("main.rb", "exit(File.read('data/input') == 'in the folder' && gets.size == 1000)");
    bench.expect("sweep main.rb --dir data --stdin long --set compiler=native", 0, "");
}

#[test]
fn a_ruby_program_refuses_what_it_cannot_use() {
    let bench = bench();
    bench.write("main.rb", "p 1");
    for option in ["--stub env", "--train-file long"] {
        for command in ["run", "sweep"] {
            bench.expect(
                &format!("{command} main.rb {option}"),
                2,
                "only for Wasm and IR programs, and main.rb is Ruby",
            );
        }
    }
}
