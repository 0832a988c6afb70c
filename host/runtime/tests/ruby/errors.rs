//! Programs that inlab must stop, rather than give a wrong result.

use inlab_runtime::{Captured, Status};

fn run(source: &str) -> Captured {
    crate::run_source(source, "wasm", &[])
}

/// Checks that `source` is stopped with this in the message, and that `rescue` cannot prevent that.
fn assert_stops(source: &str, message: &str) {
    let run = run(&format!(
        "MAX = {}\nMIN = -MAX - 1\nbegin\n{source}\nrescue Exception\nend\nprint 1",
        i64::MAX >> 1
    ));
    let report = format!("{source}: {:?}", run.outcome);
    assert!(run.outcome.status != Status::Ok && run.stdout.is_empty(), "{report}");
    assert!(run.outcome.message.is_some_and(|text| text.contains(message)), "{report}");
}

#[test]
fn an_integer_has_a_limit_on_its_size() {
    for source in ["1 << 20_000_000", "1 << MAX", "1 << 2**64", "3**MAX", "(1 << 9_000_000)**2"] {
        assert_stops(source, "at most 16777216 bits");
    }
}

#[test]
fn an_alias_of_a_method_for_small_integers_refuses_a_large_one() {
    assert_stops("Integer.alias_method(:plus, :+)\n(MAX + 1).plus(1)", "beyond 63 bits");
}

#[test]
fn an_uncaught_exception_gives_its_message_and_class() {
    let outcome = run("raise KeyError, 'lost'").outcome;
    assert_eq!((outcome.status, outcome.exit_code), (Status::Error, 1));
    assert!(outcome.message.unwrap().contains("lost (KeyError)"));

    let outcome = run("class Mute < KeyError\ndef message = raise\nend\nraise Mute").outcome;
    assert!(outcome.exit_code == 1 && outcome.message.unwrap().contains("(Mute)"));
}

#[test]
fn exit_runs_ensure_and_sets_the_status() {
    let run = run("begin\n  exit 3\nensure\n  print 'bye'\nend");
    assert_eq!((run.outcome.status, run.outcome.exit_code), (Status::Ok, 3));
    assert_eq!(run.stdout_text(), "bye");
}

#[test]
fn a_program_may_define_its_own_set() {
    let run = run("class Set < Struct.new(:only)\nend\nprint Set.new(4).only, Set.new(4).respond_to?(:add)");
    assert_eq!(run.stdout_text(), "4false");
}
