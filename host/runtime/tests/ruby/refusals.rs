//! Where inlab cannot do what CRuby does, it says so by name, and the program cannot carry on.

use std::fs;

use crate::{BASELINE, TARGETS, programs, run_files};

/// What a refused program printed, and the message.
fn refused(source: &str, target: &str) -> (String, String) {
    match run_files(&[("main.rb", source.as_bytes())], target, BASELINE) {
        Err(message) => (String::new(), message),
        Ok(run) => {
            assert_eq!(run.outcome.exit_code, 2, "{source}: {:?}", run.outcome.message);
            (run.stdout_text().to_string(), run.outcome.message.unwrap())
        }
    }
}

#[test]
fn a_refused_program_prints_only_what_cruby_does() {
    let names = ["`encoding` comment", "a String that is broken", "Marshal"];
    let files = programs("refused");
    assert_eq!(files.len(), names.len());
    for (file, name) in files.iter().zip(names) {
        let expected = fs::read_to_string(file.with_extension("out")).unwrap();
        for target in TARGETS {
            let (printed, message) = refused(&fs::read_to_string(file).unwrap(), target);
            assert!(expected.starts_with(&printed) && message.contains(name), "{printed}{message}");
        }
    }
}

#[test]
fn a_construct_is_refused_only_when_it_is_reached() {
    for (construct, name) in [
        ("`ls`", "a shell command"),
        ("[1].each { while true do 2i end }", "Complex"),
        ("def unused(**nil) = 1", "`**nil`"),
        ("Fiber.new {}", "Fiber"),
        ("Thread.new {}", "Thread"),
        ("eval('1')", "Kernel#eval"),
        ("'a'.encode('UTF-16LE')", "the encoding UTF-16LE"),
    ] {
        let source = format!("def run(all)\nprint 1\nif all\n{construct}\nend\nend\nrun(false)\nrun(true)");
        let (printed, message) = refused(&source, "wasm");
        assert!(
            printed == "11" && message.contains(name) && message.contains("main.rb:4"),
            "{printed}{message}"
        );
    }
}

#[test]
fn no_refusal_can_be_rescued() {
    for (source, name) in [
        ("'a'.crypt('ab')", "String#crypt"),
        ("fork", "Kernel#fork"),
        ("Thread", "Thread"),
        ("IO::SEEK_HOLE", "IO::SEEK_HOLE"),
        ("Process::Status", "Process::Status"),
        ("Kernel.fork", "Kernel.fork"),
        ("Exception.new.full_message", "Exception#full_message"),
        ("class Random\ndef roll = 4\nend\nRandom.urandom(1)", "Random.urandom"),
        ("class Queue\nend\nQueue.new.num_waiting", "Queue#num_waiting"),
        ("Enumerator.new { |out| out << 1 }.next", "needs a Fiber"),
        ("class Log < String\ndef crypt(salt) = super\nend\nLog.new.crypt(1)", "String#crypt"),
        ("Pair = Struct.new(:a) { def pretty_print(out) = 1 }\npp Pair.new", "`pretty_print`"),
        ("/(a*)+/", "repeating a group that captures"),
        ("/(?~a)/", "`(?~` in a Regexp"),
        ("'ß' =~ /ss/i", "ignores case"),
        ("p proc {}", "Proc#inspect"),
        ("[1, 2][(0..).step(2)]", "an Enumerator as an index"),
        ("'a'.upcase(:turkic)", "case mapping :turkic"),
        ("'é' + 200.chr", "binary String"),
        ("class Task < Proc\nend\nTask.new {}", "a subclass of Proc"),
        ("Array.new(BasicObject.new)", "an instance of BasicObject"),
        ("Class.new.class_eval('1')", "`eval` of a String"),
        ("binding", "Kernel#binding"),
    ] {
        let (printed, message) = refused(&format!("begin\n{source}\nrescue Exception\nend\nprint 1"), "wasm");
        assert!(printed.is_empty() && message.contains(name), "{source}: {printed}{message}");
    }
}
