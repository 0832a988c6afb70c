//! What reports say, and that the commands in them work. `scripts/check-pages` tries them in a browser.

use crate::{Bench, STEPS};

/// Each command in `page` that starts with `start`, as a line for a [`Bench`].
fn commands(page: &str, start: &str) -> Vec<String> {
    let line = |(at, _): (usize, &str)| {
        let text = page[at..]
            .split('<')
            .next()
            .unwrap()
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&");
        let words = shlex::split(&text).unwrap();
        words[1..].iter().map(|word| word.replace(' ', "~")).collect::<Vec<_>>().join(" ")
    };
    page.match_indices(start).map(line).collect()
}

/// A metric of the run that `command` makes.
fn measured(bench: &Bench, command: &str, metric: &str) -> String {
    bench.succeed(&command.replacen("run ", "run --stats stats.json ", 1));
    serde_json::from_str::<serde_json::Value>(&bench.read("stats.json")).unwrap()[metric].to_string()
}

fn policy(limit: usize) -> String {
    format!(
        r#"(module (import "inlab_v1" "size" (func $size (result f64)))
             (func (export "priority") (result f64) (f64.sub (f64.const {limit}) (call $size))))"#
    )
}

#[test]
fn the_objective_orders_the_ranking_the_answer_and_the_bars() {
    let bench = Bench::new();
    for (name, limit) in [("all.wat", 900), ("NONE.WAT", 0), ("same.wat", 901), ("late.wat.txt", 5)] {
        bench.write(&format!("class/{name}"), policy(limit));
    }
    let experiment = r#"version = 1
        vary = { inline.policy = "class/*.wat" }
        workload = [{ file = "steps.wat", invoke = "run", args = 300 }]
        plot = [{ name = "grades" }]"#;
    bench.write("class.toml", experiment);
    for (objective, expected) in [
        ("fuel", ["1 class/all.wat", "1 class/same.wat", "3 class/NONE.WAT"]),
        ("inlined", ["1 class/NONE.WAT", "2 class/all.wat", "2 class/same.wat"]),
    ] {
        let said =
            bench.expect(&format!("sweep class.toml --objective {objective}"), 0, "late.wat.txt matches no");
        let ranked = said.split_once("\nrank ").unwrap().1.lines().skip(1).take(3);
        let ranked: Vec<_> =
            ranked.map(|row| row.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).collect();
        assert_eq!(ranked, expected, "{said}");

        let names = expected.map(|row| &row[2..]);
        let answer = said.lines().find(|line| line.starts_with("The best")).unwrap();
        assert!(answer.split_once("The worst").unwrap().0.contains(names[0]), "{answer}");
        if objective == "fuel" {
            let bars = bench.read("results/class/grades.svg");
            assert!(names.map(|name| bars.find(name).unwrap()).is_sorted());
        }
    }
    bench.expect("sweep class.toml --objective cycles", 0, "No point has a value of the objective, `cycles`");
    bench.expect("sweep class.toml --objective total_feul", 2, "did you mean `total_fuel`?");
}

#[test]
fn the_command_of_a_point_gives_its_figures() {
    let bench = Bench::new();
    bench.write("my study/mine.wat", policy(30));
    bench.write("my study/cpu.toml", "version = 1\nbased_on = 'zen5'\npipeline = { width = 2 }\n");
    bench.write("my study/steps.wat", bench.read("steps.wat"));
    bench.write(
        "my study/tick.rb",
        "p (1..ARGV[0].to_i).sum { Process.clock_gettime(Process::CLOCK_MONOTONIC).to_s.size }\n",
    );
    bench.write(
        "my study/hole.wat",
        r#"(module (func (export "_start") (drop (memory.grow (i32.const 0))) {code}) (memory 1))"#,
    );
    let experiment = r#"version = 1
        targets = ["wasm", "cpu.toml"]
        set = { "arg.n" = 40, "arg.code" = "(i32.store (i32.const 0) (i32.const 1))", "layout.samples" = 0 }
        config = [{ name = "mine", set = { inline.policy = "mine.wat" } }, { name = "rule", set = { inline.rule = "size < 9 && calls > 2" } }]
        workload = [
            { file = "steps.wat", invoke = "run", args = "{n}", train_args = "3", files = ["cpu.toml"] },
            { file = "tick.rb", args = "{n}" },
            { file = "hole.wat", template = true },
        ]"#;
    bench.write("my study/e.toml", experiment);
    bench.succeed("sweep my~study/e.toml --out elsewhere");
    let page = bench.read("elsewhere/report.html");
    let runs = commands(page.split_once("id=\"every-point\"").unwrap().1, "inlab run");
    assert_eq!(runs.len(), 12);
    let [fuel, cycles] = ["fuel", "cycles"].map(|metric| bench.column("elsewhere/results.csv", metric));
    for ((run, fuel), cycles) in runs.iter().zip(fuel).zip(cycles) {
        let (metric, stored) = if fuel.is_empty() { ("cycles", cycles) } else { ("fuel", fuel) };
        assert_eq!(measured(&bench, run, metric), stored, "{run}");
        assert!(page.contains(&format!(">{stored}</td>")));
    }

    let reproduce = &commands(&page, "inlab sweep")[0];
    bench.expect(reproduce, 0, "is reproduced");
    bench.write("my study/mine.wat", policy(0));
    bench.expect(reproduce, 1, "is not reproduced");
}

#[test]
fn a_search_names_the_calls_at_which_a_policy_differs_and_can_be_replayed() {
    let bench = Bench::new();
    bench.succeed(&format!("search {STEPS} --target z14 --evaluations 12 --out my~search -- 300"));
    let page = bench.read("my search/report.html");
    let policies = bench.read("my search/policies.csv");
    let best: Vec<_> = policies.lines().nth(1).unwrap().split(',').collect();
    assert_eq!(measured(&bench, &commands(&page, "inlab run")[0], "cycles"), best[2]);
    std::fs::remove_dir_all(bench.path("my search")).unwrap();
    bench.succeed(&commands(&page, "inlab search")[0]);
    assert_eq!(bench.read("my search/report.html"), page);

    // The policy `none` differs at each call of the entry that the best decisions inline.
    let inlined = bench.read("my search/decisions.toml");
    let outermost = inlined.lines().filter(|line| line.starts_with("  [") && line.split(',').count() == 4);
    let differences = bench.read("my search/differences.csv");
    let of_none = differences.lines().filter(|line| line.starts_with("none,")).count();
    assert!(of_none > 0 && of_none == outermost.count(), "{differences}{inlined}");
    assert!(page.contains("<code>none</code>: ") && page.contains("keeps it"));
}

#[test]
fn all_settings_are_divided_by_one_reference() {
    let bench = Bench::new();
    let experiment = r#"version = 1
        baseline = "plain"
        vary = { "inline.max_size" = "0,100" }
        config = [{ name = "plain" }, { name = "twin", set = { limit.fuel = 9000000 } }]
        workload = [{ file = "steps.wat", invoke = "run", args = 300 }]"#;
    bench.write("e.toml", experiment);
    let said = bench.succeed("sweep e.toml");
    let fuel: Vec<f64> =
        bench.column("results/e/results.csv", "fuel").iter().flat_map(|cell| cell.parse()).collect();
    assert!(said.contains(&format!(": {:.3} relative to `plain` at `0`.", fuel[1] / fuel[0])), "{said}");
    bench.expect(
        "sweep e.toml --vary limit.fuel=100,9000000 --set inline.max_size=0",
        1,
        "The reference, `plain` at `100`, failed on steps",
    );
}
