//! Each limit of docs/limits.md, met from both sides.

use inlab_runtime::Status;

use crate::{refusal, run_source};

fn printed(source: &str) -> String {
    let run = run_source(source, "wasm", &["opt.enabled=false"]);
    assert_eq!(run.outcome.status, Status::Ok, "{:?}", run.outcome.message);
    run.stdout_text().trim().to_owned()
}

fn assert_reaches_limit(source: &str, settings: &[&str], cause: &str) {
    let outcome = run_source(source, "wasm", settings).outcome;
    assert_eq!(outcome.status, Status::Limit, "{source}");
    assert!(outcome.message.as_ref().unwrap().contains(cause), "{source}: {:?}", outcome.message);
}

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn every_kind_of_nesting_works_or_is_refused() {
    for (open, close, depth) in [
        ("(", ")", 240),
        ("[", "][0]", 240),
        ("", " * 1", 480),
        ("", ".abs", 480),
        ("", " && 1", 480),
        ("0.then { ", " }", 120),
        ("\"#{", "}\".to_i", 120),
        ("if 1 then ", " end", 480),
        ("begin; ", "; rescue; end", 200),
    ] {
        let nested = |depth| format!("p(({}1{}))", open.repeat(depth), close.repeat(depth));
        assert_eq!(printed(&nested(depth)), "1", "{open}{close}");
        for depth in [501, 50_000] {
            assert!(refusal(&nested(depth)).contains("nest"), "{open}{close}");
        }
    }
    let ensures = |depth| format!("{}p 1{}", "begin; ensure; ".repeat(depth), "; end".repeat(depth));
    assert_eq!(printed(&ensures(4)), "1");
    assert!(refusal(&ensures(5)).contains("`ensure` within 4"));
}

#[test]
fn lists_of_branches_are_not_nesting() {
    let arms = numbered(600, |n| format!("elsif x == {n} then p {n}\n"));
    assert_eq!(printed(&format!("x = 599\nif false\n{arms}end")), "599");
}

#[test]
fn the_size_of_the_source() {
    let padded = |bytes: usize| format!("p 1\n{}", "#".repeat(bytes - 4));
    assert_eq!(printed(&padded(16 << 20)), "1");
    assert!(refusal(&padded((16 << 20) + 1)).contains("16 MiB"));

    let literals = |count| format!("p [{}].size", numbered(count, |n| format!("'{n}',")));
    assert_eq!(printed(&literals(60_000)), "60000");
    assert!(refusal(&literals(420_000)).contains("too many literals"));

    let methods = numbered(8000, |_| "def f(a, b, c, d, e, g, h, i, j); end\n".into());
    assert_eq!(printed(&format!("def unused\n{methods}end\np 1")), "1");
    let variables = |count| format!("def unused\n{}end\np 1", numbered(count, |n| format!("v{n} = nil\n")));
    assert_eq!(printed(&variables(64_000)), "1");
    assert!(refusal(&variables(65_001)).contains("too many local variables"));
}

#[test]
fn the_size_of_a_method() {
    let variables = |count| numbered(count, |n| format!("v{n} = {n} + 1\n")) + "p v7";
    assert_eq!(printed(&variables(3000)), "8");
    for source in [variables(3300), "p\n".repeat(50_001)] {
        let outcome = run_source(&format!("def f\n{source}\nend\nf"), "wasm", &[]).outcome;
        let message = outcome.message.unwrap();
        assert!(outcome.exit_code == 2 && message.contains("main.rb:1: this method"), "{message}");
    }
}

#[test]
fn classes_and_symbols() {
    let classes = |count| numbered(count, |n| format!("class C{} < C{n}; end\n", n + 1));
    assert_eq!(printed(&format!("class C0; end\n{}p C0 === C990.new", classes(990))), "true");
    assert_reaches_limit(&format!("class C0; end\n{}", classes(1000)), &[], "1000 ancestors");

    let members = |count| format!("p Struct.new(*Array.new({count}) {{ :\"m#{{it}}\" }}).members.size");
    assert_eq!(printed(&members(250)), "250");
    assert_reaches_limit(&members(251), &[], "250 members");

    assert_eq!(printed("p ('a' * 65_536).to_sym.size"), "65536");
    assert_reaches_limit("('a' * 65_537).to_sym", &[], "65536 bytes");
    assert_eq!(printed("p 50_000.times { it.to_s.to_sym }"), "50000");
    assert_reaches_limit("600.times { (it.to_s + 'a' * 60_000).to_sym }", &[], "too many symbols");
}

#[test]
fn regexps() {
    let nested = |depth| format!("p Regexp.new('(' * {depth} + 'a' + ')' * {depth}).match('a').size");
    assert_eq!(printed(&nested(29)), "30");
    assert!(refusal(&nested(30)).contains("nesting more than 30"));
    assert_eq!(printed("p Regexp.new('a' * 2**18).match?('a')"), "false");
    assert!(refusal("Regexp.new('a' * (2**18 + 1))").contains("256 KiB"));
    assert_reaches_limit("('a' * 1_100_000).match?(/a*b/)", &[], "a million choices");
}

#[test]
fn a_regexp_is_charged_for_its_backtracking() {
    let fuel = |n| {
        let run = run_source(&format!("('a' * {n}).match?(/(a|aa)+b/)"), "wasm", &["opt.enabled=false"]);
        run.outcome.metrics.fuel.unwrap()
    };
    assert!(fuel(26) > 10 * fuel(20));
}

#[test]
fn runaway_programs_are_stopped() {
    for source in ["'a' * 2**40", "Array.new(2**40)", "[][2**40] = 1", "''.ljust(2**40)"] {
        assert_reaches_limit(source, &[], "too large");
    }
    assert_reaches_limit("Array.new(2**27 + 1)", &[], "at most 1073741824 bytes");
    let memory = ["limit.memory=8000000"];
    assert_reaches_limit("list = []\nloop { list = [list] }", &memory, "main.rb:2: the heap needs more");
    assert_reaches_limit("loop {}", &["limit.fuel=1000000"], "limit.fuel");
}

#[test]
fn large_frames_overflow_at_the_same_depth_on_every_target() {
    let (values, uses) = (numbered(350, |n| format!("v{n} = n + {n};")), numbered(350, |n| format!("v{n},")));
    let source = format!(
        "def f(n)\n$depth = n\n{values}\nf(n + 1)\n[{uses}]\nend\nbegin; f(0); rescue SystemStackError; p $depth; end"
    );
    let depths =
        crate::TARGETS.map(|target| run_source(&source, target, &["opt.enabled=false"]).stdout_text());
    assert_eq!(depths, ["29997\n"; 3]);
}

/// Quadratic work would take a hundred times the fuel for ten times the size.
#[test]
fn working_at_the_ends_takes_linear_fuel() {
    for source in [
        "list = []; n.times { list.unshift(it).push(it) }",
        "list = Array.new(n, 0); list = list[1..] until list.empty?",
        "list = Array.new(n, 0); n.times { list.rotate!; list.insert(1, list.delete_at(1)) }",
        "list = Array.new(n, 0); n.times { list.dup }",
        "text = 'a' * n; text = text[1..-2] until text.empty?",
        "text = 'a' * n; n.times { (text << \"b\\n\").chomp! }",
        "text = 'a' * n; text.slice!(0) until text.empty?",
    ] {
        let fuel = |n| {
            let run = run_source(&format!("n = {n}; {source}"), "wasm", &["opt.enabled=false"]);
            assert_eq!(run.outcome.status, Status::Ok, "{source}");
            run.outcome.metrics.fuel.unwrap()
        };
        assert!(fuel(50_000) < 11 * fuel(5000), "{source}");
    }
}
