//! What a command can and cannot reach.

use inlab_runtime::{Job, Status, capture};
use tempfile::TempDir;

use crate::modules::job;

/// Copies standard input and then the file that its argument names to standard output. A file that cannot be
/// opened ends it with WASI's error number.
const CAT: &str = r#"(module
  (import "wasi_snapshot_preview1" "args_get" (func $args (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $sizes (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory 1)
  (func $copy (param $fd i32)
    (loop
      (i64.store (i32.const 0) (i64.const 0x4_0000_1000))
      (drop (call $read (local.get $fd) (i32.const 0) (i32.const 1) (i32.const 4)))
      (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
      (br_if 0 (i32.load (i32.const 4)))))
  (func (export "main") (local $errno i32)
    (call $copy (i32.const 0))
    (drop (call $sizes (i32.const 16) (i32.const 20)))
    (drop (call $args (i32.const 32) (i32.const 256)))
    (local.set $errno (call $open (i32.const 3) (i32.const 0) (i32.load (i32.const 36))
      (i32.sub (i32.add (i32.const 255) (i32.load (i32.const 20))) (i32.load (i32.const 36)))
      (i32.const 0) (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 24)))
    (if (local.get $errno) (then (call $exit (local.get $errno))))
    (call $copy (i32.load (i32.const 24)))))"#;

#[test]
fn reads_standard_input_and_only_the_named_files() {
    let folder = TempDir::new().unwrap();
    for name in ["input", "named", "other"] {
        std::fs::write(folder.path().join(name), format!("the {name} file\n")).unwrap();
    }
    let cat = |arg: &str| {
        let job = Job {
            args: vec![arg.into()],
            stdin: Some(folder.path().join("input")),
            files: vec!["named".into()],
            files_root: folder.path().into(),
            ..job(&folder, "cat.wat", CAT)
        };
        let run = capture(&job).unwrap();
        (run.stdout_text(), run.outcome.exit_code)
    };
    assert_eq!(cat("./named"), ("the input file\nthe named file\n".into(), 0));
    assert_eq!(cat("other"), ("the input file\n".into(), 44));
}

#[test]
fn each_standard_input_gets_its_own_training_run() {
    let folder = TempDir::new().unwrap();
    let inlined = |bytes: usize| {
        let stdin = folder.path().join("input");
        std::fs::write(&stdin, "x".repeat(bytes)).unwrap();
        let text =
            CAT.replace("(loop", "(loop (call $tick)").replace("(memory 1)", "(memory 1) (func $tick)");
        let job = Job { args: vec!["none".into()], stdin: Some(stdin), ..job(&folder, "cat.wat", &text) };
        capture(&job).unwrap().outcome.metrics.inlined
    };
    assert_eq!([4, 400, 4].map(inlined), [Some(0), Some(1), Some(0)]);
}

#[test]
fn clocks_and_random_bytes_repeat_and_bad_pointers_are_errors() {
    let text = r#"(module
      (import "wasi_snapshot_preview1" "clock_time_get" (func $now (param i32 i64 i32) (result i32)))
      (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
      (memory 1)
      (func (export "main") (result i32 i32 i32 i64 i64)
        (call $now (i32.const 1) (i64.const 0) (i32.const 0))
        (call $random (i32.const 8) (i32.const 8))
        (call $random (i32.const 65530) (i32.const -1))
        (i64.load (i32.const 0)) (i64.load (i32.const 8))))"#;
    let folder = TempDir::new().unwrap();
    let [first, second] = [(); 2].map(|()| capture(&job(&folder, "m.wat", text)).unwrap().stdout_text());
    assert!(first.starts_with("0\n0\n21\n946684800001000000\n") && !first.ends_with("\n0\n"), "{first}");
    assert_eq!(first, second);
}

#[test]
fn a_missing_import_fails_by_name_when_it_is_called() {
    let text = r#"(module (import "env" "draw" (func $draw))
      (func (export "main") (param i32) (if (local.get 0) (then (call $draw)))))"#;
    let folder = TempDir::new().unwrap();
    let run =
        |arg: &str| capture(&Job { args: vec![arg.into()], ..job(&folder, "m.wat", text) }).unwrap().outcome;
    assert_eq!(run("0").status, Status::Ok);
    assert!(run("1").message.unwrap().contains("`env.draw`"));
}
