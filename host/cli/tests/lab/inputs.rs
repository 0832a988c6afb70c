//! Experiments as people write and save them.

use crate::{Bench, SIZES, STEPS};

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
        ("name = \"curve\"", "log-y = true", "did you mean `log_y`?"),
        ("name = \"curve\"", "kind = \"bar\"", "did you mean `bars`?"),
        ("name = \"curve\"", "where = { worklod = \"steps\" }", "did you mean `workload`?"),
        ("[[plot]]", "[[config]]\nname = \"a\"\nsett = {}\n[[plot]]", "did you mean `set`?"),
        ("version = 1", "version = 1\ntargets = [\"zen6\"]", "did you mean `zen5`?"),
        ("invoke =", "invoke\u{a0}=", "no-break space"),
        ("\"run\"", "“run”", "curly quotes"),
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
    let cells = |file| bench.table(file).rows.iter().map(|row| row.point[3..6].join("/")).collect::<Vec<_>>();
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
        assert!(text.contains("=&lt;script&gt;&amp;") && !text.contains("=<script"), "{file}");
    }
    assert!(!bench.read("out/curve.svg").contains('\u{1}'));
}

#[test]
fn every_path_is_relative_to_the_experiment() {
    let bench = Bench::new();
    let folder = "mes études (2)";
    let write = |name: &str, text: &str| {
        bench.write(&format!("{folder}/{name}"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    };
    write("the steps.wat", &bench.read("steps.wat"));
    write("Zoë's.WAT", "(module\n(func (export \"priority\") (result f64) (f64.const 1)))");
    write("forced é.toml", "version = 1\nkeep = [['run', 0, 'tiny']]");
    write("my cpu.toml", "version = 1\nbased_on = 'z14'");
    write("data é", "unread");
    bench.succeed(
        "run mes~études~(2)/the~steps.wat --invoke run --save-profile mes~études~(2)/é.profile -- 300",
    );
    let experiment = r#"
        version = 1
        targets = ["wasm", "my cpu.toml"]
        set = { inline.policy = "Zoë's.WAT", inline.decisions = "forced é.toml" }
        plot = [{ y = "inlined" }]
        [[workload]]
        file = "the steps.wat"
        invoke = "run"
        args = 300
        files = ["data é"]
        stdin = "data é"
        profile = "é.profile"
        [[workload]]
        name = "trained"
        file = "the steps.wat"
        invoke = "run"
        args = 300
        train_stdin = "data é""#;
    write("all.toml", experiment);
    bench.succeed("sweep mes~études~(2)/all.toml");
    assert_eq!(bench.column("results/all/results.csv", "inlined"), ["5"; 4]);
    assert!(!bench.read("results/all/manifest.json").contains("(2)/the"));
}

#[test]
fn misspelt_names_on_the_command_line_get_a_suggestion() {
    let bench = Bench::new();
    bench.write("cpu.toml", "version = 1\nbased_on = 'z14'\n[pipeline]\nwidht = 2");
    bench.write("d.toml", "version = 1\notherwise = 'kept'");
    for (line, meant) in [
        ("run steps.wat --target skylak", "`skylake`?"),
        ("run steps.wat --target cpu.toml", "`width`?"),
        ("run steps.wat --invoke run --set inline.decisions=d.toml -- 1", "`keep`?"),
        ("sweep sizes.toml --target wasm,Z14", "`z14`?"),
        ("search steps.wat --target wams", "`wasm`?"),
        ("search steps.wat --minimize total_feul", "`total_fuel`?"),
        ("explain steps.wat --view method", "'method"),
        ("plot results.csv --kind heatmpa", "`heatmap`?"),
        ("swep", "'sweep'"),
    ] {
        bench.expect(line, 2, meant);
    }
}

#[test]
fn the_command_in_a_report_gives_back_every_word() {
    let bench = Bench::new();
    bench.write("it's -- $HOME.wat", bench.read("steps.wat"));
    bench.succeed("sweep it's~--~$HOME.wat --invoke run --set inline.rule=size<9~&&~calls>2 -- 30");
    let report = bench.read("results/it_s_--__HOME/report.html");
    let command = report.split_once("<pre>").unwrap().1.split_once("</pre>").unwrap().0;
    let words =
        shlex::split(&command.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")).unwrap();
    let words: Vec<_> = words[1..].iter().map(|word| word.replace(' ', "~")).collect();
    bench.expect(&words.join(" "), 0, "is reproduced");
}

#[test]
fn a_function_name_stays_text_in_every_form() {
    let bench = Bench::new();
    let name = r#"$"=1+1\"<script>\1b[2J\\""#;
    bench.write("steps.wat", bench.read("steps.wat").replace("$tiny", name));
    let said = |command: &str| bench.succeed(&format!("{command} {STEPS} -- 300"));
    assert!(said("explain --format csv").contains(r#","'=1+1""<script>"#));
    for command in ["explain", "run --log inlining", "diff --b inline.max_size=0 --all"] {
        let text = said(command);
        assert!(text.contains("=1+1") && !text.contains('\u{1b}'), "{command}: {text}");
    }
    said("explain --format decisions -o d.toml");
    assert!(!said("run --set inline.decisions=d.toml").contains("never met"));
    said("explore -o page.html");
    let page = bench.read("page.html");
    assert!(page.contains("=1+1") && !page.contains("\"<script>"));
    // Every label of a graph ends where it should: each line has an even number of bare quotes.
    let graphs = said("emit --format dot --set opt.enabled=false").replace("\\\\", "").replace("\\\"", "");
    assert!(
        graphs.contains("=1+1") && graphs.lines().all(|line| line.matches('"').count() % 2 == 0),
        "{graphs}"
    );
}
