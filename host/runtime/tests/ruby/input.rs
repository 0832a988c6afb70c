//! What a program reads from standard input and from the files that it is given.

use inlab_runtime::{File, Folder, Run, capture};

use crate::TARGETS;

fn given(source: &str, stdin: &[u8]) -> Run {
    let file = |text: &str| File::new("given", text);
    let folder = [("a.txt".into(), Some(file("one\ntwo"))), ("inner".into(), None)];
    let run = Run::of("main.rb", source).unwrap().with(["compiler=native", "opt.enabled=false"]).unwrap();
    Run {
        stdin: File::new("input", stdin).into(),
        files: vec![("b.txt".into(), file("three\n"))],
        dirs: vec![("data".into(), Folder(folder.into()))],
        ..run
    }
}

#[test]
fn standard_input_is_read_in_order_on_every_target() {
    let source = "p gets.to_i, $stdin.gets(chomp: true), STDIN.getc, ARGF.readlines, gets, $stdin.read";
    for target in TARGETS {
        let run = capture(&given(source, "3\r\né\r\nab\nc".as_bytes()).on(target).unwrap()).unwrap();
        assert_eq!(run.stdout_text(), "3\n\"é\"\n\"a\"\n[\"b\\n\", \"c\"]\nnil\n\"\"\n");
    }
}

#[test]
fn a_program_sees_what_it_is_given_and_nothing_else() {
    for (source, printed) in [
        ("print File.read(File.join(__dir__, 'data/inner/../a.txt'))", "one\ntwo"),
        (
            "ARGV.push('data/a.txt', './b.txt'); print ARGF.map(&:chomp), ARGF.lineno",
            r#"["one", "two", "three"]3"#,
        ),
        (
            "File.write('data/c', 1); File.delete('data/a.txt'); print Dir.children('data')",
            r#"["c", "inner"]"#,
        ),
        ("print File.exist?('Cargo.toml'), File.directory?('/etc'), ENV.to_h", "falsefalse{}"),
        ("File.read('data') rescue print $!.class", "Errno::EISDIR"),
        ("print $stdin.binmode.read.bytes", "[255]"),
    ] {
        assert_eq!(capture(&given(source, b"\xff")).unwrap().stdout_text(), printed, "{source}");
    }
}

#[test]
fn input_that_is_not_utf8_is_refused() {
    let outcome = capture(&given("gets", b"\xff")).unwrap().outcome;
    assert!(outcome.exit_code == 2 && outcome.message.unwrap().contains("input that is not UTF-8"));
}
