//! Reading Ruby files, and what is said when they cannot be run.

use std::fs;

use inlab_runtime::{Captured, Job, capture};

/// Writes the files and runs the first.
fn run(files: &[(&str, &[u8])]) -> Result<Captured, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let job =
        Job::new(folder.path().join(files[0].0)).with(["compiler=native", "opt.enabled=false"]).unwrap();
    capture(&job).map_err(|error| format!("{error:#}"))
}

/// The message with which a program is refused before it starts.
fn refusal(source: &str) -> String {
    run(&[("main.rb", source.as_bytes())]).expect_err(source)
}

#[test]
fn a_refusal_shows_the_file_the_line_and_the_construct() {
    assert_eq!(
        refusal("puts 1\nx = \"é\" =~ /a+/ if false\n"),
        "main.rb:2: Regexp is not supported\n 2 | x = \"é\" =~ /a+/ if false\n   |            ^^^^"
    );
}

#[test]
fn constructs_outside_the_subset_are_named() {
    for (source, name) in [
        ("def f(", "syntax error"),
        ("case 1\nin Integer then 2\nend", "pattern matching"),
        ("p 4611686018427387904", "Bignum"),
        ("p 0x1_0000_0000_0000_0000_0000_0000_0000_0000_0000", "Bignum"),
        ("p 3r", "Rational"),
        ("p 2i", "Complex"),
        ("`ls`", "shell command"),
        ("p defined?(x)", "defined?"),
        ("loop { redo }", "redo"),
        ("def method_missing(*) = 1", "method_missing"),
        ("p $;", "special variable"),
        ("$stdout = 1", "redirecting"),
        ("def f(**nil) = 1", "**nil"),
        ("require_relative name", "literal path"),
        ("require_relative 'absent'", "cannot load absent.rb"),
    ] {
        let message = refusal(source);
        assert!(
            message.starts_with("main.rb:1: ") && message.contains(name) && message.contains('^'),
            "{message}"
        );
    }
}

#[test]
fn changes_outside_the_subset_stop_the_program() {
    for (source, name) in [
        ("A = 1\nA = 2", "reassigning the constant A"),
        ("x = Object.new\ndef x.f = 1", "singleton method"),
        ("p\nClass.new", "Class.new"),
    ] {
        let outcome = run(&[("main.rb", source.as_bytes())]).unwrap().outcome;
        let message = outcome.message.unwrap();
        assert!(
            outcome.exit_code == 2 && message.starts_with("main.rb:2: ") && message.contains(name),
            "{message}"
        );
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    assert!(refusal(&format!("{}{}", "[".repeat(600), "]".repeat(600))).contains("nest more than 500"));
    assert!(refusal(&format!("1{}", " + 1".repeat(50_000))).contains("nest more than 500"));
    assert!(refusal(&"#".repeat(3 << 20)).contains("2 MiB"));
    assert!(refusal(&":a;".repeat(60_000)).contains("too many literals"));
    assert!(run(&[("main.rb", b"p 1\np '\xff'")]).unwrap_err().contains("line 2 is not UTF-8"));
}

#[test]
fn files_are_required_once_and_may_come_from_windows() {
    let main =
        "\u{feff}p require_relative('lib/a')\r\np require_relative('lib/b.rb'), A, <<END\r\nline\r\nEND\r\n";
    let a = "require_relative 'b'\nA = B + 1\nreturn\nputs 'not reached'";
    let b = "# frozen_string_literal: true\nrequire_relative '../lib/a'\nB = 1\np ''.frozen?, __FILE__ == $0";
    let run = run(&[("main.rb", main.as_bytes()), ("lib/a.rb", a.as_bytes()), ("lib/b.rb", b.as_bytes())]);
    assert_eq!(run.unwrap().stdout_text(), "true\nfalse\ntrue\nfalse\n2\n\"line\\n\"\n");
}

#[test]
fn a_fault_in_a_required_file_is_found_before_anything_runs() {
    let message =
        run(&[("main.rb", b"p 1\nrequire_relative 'lib/a'"), ("lib/a.rb", b"\n\np 1r")]).unwrap_err();
    assert!(message.starts_with("lib/a.rb:3: Rational"), "{message}");
}
