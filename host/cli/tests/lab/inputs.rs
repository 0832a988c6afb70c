//! Experiments as people write and save them.

use std::process::Stdio;

use crate::{Bench, SIZES};

#[test]
fn mistakes_are_named_before_anything_runs() {
    let bench = Bench::new();
    for (right, wrong, message) in [
        ("[[workload]]", "[[worklaod]]", "did you mean `workload`?"),
        ("invoke", "invok", "did you mean `invoke`?"),
        ("inline.max_size", "inline.maxsize", "did you mean `inline.max_size`?"),
        ("0..55:5", "1,many", "must be a whole number"),
        ("0..55:5", "0..4000000000", "more than the limit"),
        ("\"0..55:5\"", "\"0..999\"\n\"inline.budget\" = \"0..999\"", "this one has 1000000"),
        ("version = 1", "version = 2\nnovelty = 1", "version 1, not 2"),
        ("version = 1", "", "starts with `version = 1`"),
        ("version = 1", "version = 1\nbaseline = \"defualt\"", "did you mean `default`?"),
        ("name = \"curve\"", "y = \"feul\"", "did you mean `fuel`?"),
        ("steps.wat", "absent.wat", "cannot read absent.wat"),
        ("[vary]", "[vary]\n\"arg.n\" = \"1,2\"", "no `args` contain {n}"),
        ("[[plot]]", "[[workload]]\nfile = \"steps.wat\"\n[[plot]]", "`steps` occurs twice"),
    ] {
        bench.write("bad.toml", SIZES.replace(right, wrong));
        bench.expect("sweep bad.toml", 2, message);
    }
    bench.write("broken.wat", "(module (func");
    bench.expect("sweep broken.wat --vary inline.budget=1,2", 2, "broken.wat");
    assert!(!bench.path("results").exists());
}

#[test]
fn an_experiment_reads_the_same_however_and_wherever_it_is_saved() {
    let bench = Bench::new();
    let short = SIZES.replace("0..55:5", "0,50");
    bench.write("sizes.toml", &short);
    bench.succeed("sweep sizes.toml --out clean");
    let windows =
        format!("\u{feff}{}", short.replace("\"inline.max_size\"", "inline.max_size").replace('\n', "\r\n"));
    bench.write("mes études/sizes.toml", windows);
    std::fs::rename(bench.path("steps.wat"), bench.path("mes études/steps.wat")).unwrap();
    bench.succeed("sweep mes~études/sizes.toml --out saved");
    assert_eq!(bench.read("saved/results.csv"), bench.read("clean/results.csv"));
}

#[test]
fn variables_are_crossed_or_swept_one_at_a_time() {
    let bench = Bench::new();
    let experiment = r#"
        version = 1
        vary = { "arg.n" = "10,20" }
        vary_each = { "inline.budget" = "1,2", "inline.max_depth" = 3 }
        workload = [{ file = "steps.wat", invoke = "run", args = ["{n}"] }]
        plot = [{ x = "inline.budget" }]"#;
    bench.write("mixed.toml", experiment);
    bench.succeed("sweep mixed.toml");
    let cells = |file| bench.table(file).rows.iter().map(|row| row[3..6].join("/")).collect::<Vec<_>>();
    assert_eq!(cells("results/mixed/results.csv"), ["10/1/", "10/2/", "20/1/", "20/2/", "10//3", "20//3"]);
    assert_eq!(cells("results/mixed/no-inlining.csv"), ["10//", "20//"]);
}

#[test]
fn names_stay_text() {
    let bench = Bench::new();
    let name = "=<script>&\\u0001";
    bench.write(
        "sizes.toml",
        SIZES.replace("0..55:5", "0,50").replace("invoke", &format!("name = \"{name}\"\ninvoke")),
    );
    bench.succeed("sweep sizes.toml --out out");
    assert!(bench.read("out/results.csv").contains("\n'=<script>"));
    for file in ["out/report.html", "out/curve.svg"] {
        let text = bench.read(file);
        assert!(text.contains("=&lt;script&gt;&amp;") && !text.contains("<script"), "{file}");
    }
    assert!(!bench.read("out/curve.svg").contains('\u{1}'));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let bench = Bench::new();
    for line in ["params", "completions bash", "run steps.wat --invoke run --quiet -- 5"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = bench.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{line}");
    }
}
