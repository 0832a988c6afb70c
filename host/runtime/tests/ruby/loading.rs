//! Reading Ruby files, and what is said when they cannot be run.

use inlab_runtime::Captured;

use crate::{refusal, run_files};

fn run(files: &[(&str, &[u8])]) -> Result<Captured, String> {
    run_files(files, "wasm", &["opt.enabled=false"])
}

#[test]
fn a_refusal_shows_the_file_the_line_and_the_construct() {
    assert_eq!(
        refusal("puts 1\nx = \"é\" + `ls` if true\n"),
        "main.rb:2: a shell command is not supported\n 2 | x = \"é\" + `ls` if true\n   |           ^^^^"
    );
}

#[test]
fn constructs_outside_the_subset_are_named() {
    for (source, name) in [
        ("def f(", "syntax error"),
        ("p 2i", "Complex"),
        ("`ls`", "shell command"),
        ("loop { redo }", "redo"),
        ("def self.const_added(*) = 1", "const_added"),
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
        ("x = Object.new\nx.instance_eval('1')", "`eval` of a String"),
        ("x = Object.new\nx.send('fre' + 'eze')", "calling `freeze` in a program that never spells out"),
        ("x = Class.new\nx.define_method('to_' + 'ary') { [] }", "defining `to_ary` in a program that never"),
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
fn other_encodings_are_named() {
    let utf16: Vec<u8> = "p 1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (text, cause) in [
        (&b"p 1\np '\xe9'"[..], "line 2 is not UTF-8"),
        (b"# note\rp 1\r", "CR alone"),
        (&utf16, "UTF-16"),
        (&[b"\xff\xfe", &utf16[..]].concat(), "UTF-16"),
        ("# encoding: big5\np 'é'.size".as_bytes(), "`encoding` comment"),
        (b"#!/bin/ruby\n# vim: set fileencoding=iso-8859-1 :\np \"\\xC3\\xA9\".size", "`encoding` comment"),
    ] {
        let message =
            run(&[("main.rb", text)]).map_or_else(|message| message, |run| run.outcome.message.unwrap());
        assert!(message.contains(cause), "{message}");
    }
    for text in [
        "# encoding: binary\np 'é'.size / 2",
        "# encoding: big5\np 'e'.size",
        "# -*- coding: UTF-8 -*-\np 'é'.size",
    ] {
        assert_eq!(run(&[("main.rb", text.as_bytes())]).unwrap().stdout_text(), "1\n");
    }
}

#[test]
fn line_ends_and_file_names_change_nothing() {
    let clean = "=begin\nnote\n=end\nrequire_relative 'déjà vu/b'\np <<~A\n  one\n   two\nA\np 'x\ny', __LINE__\n__END__\n(";
    for text in [clean.into(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
        let run = run(&[("mon été.rb", text.as_bytes()), ("déjà vu/b.rb", b"p 1 + \\\r\n2")]).unwrap();
        assert_eq!(run.stdout_text(), "3\n\"one\\n two\\n\"\n\"x\\ny\"\n10\n");
    }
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
fn a_syntax_error_in_a_required_file_is_found_before_anything_runs() {
    let message =
        run(&[("main.rb", b"p 1\nrequire_relative 'lib/a'"), ("lib/a.rb", b"\n\np(1")]).unwrap_err();
    assert!(message.starts_with("lib/a.rb:3: syntax error"), "{message}");
}
