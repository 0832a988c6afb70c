//! Layouts, ties, intervals and groups.

use crate::Bench;

/// A loop with a branch that is hard to predict, a hot call, and calls that never run.
const DICE: &str = r#"(module
  (func $never (param i32) (result i32) (i32.mul (i32.rotl (local.get 0) (i32.const 5)) (local.get 0)))
  (func $roll (param i32) (result i32)
    (if (result i32) (i32.eq (local.get 0) (i32.const 1))
      (then (call $never (call $never (local.get 0))))
      (else (i32.add (i32.mul (local.get 0) (i32.const 1664525)) (i32.const 1013904223)))))
  (func $twice (param i32) (result i32) (i32.shl (local.get 0) (i32.const 1)))
  (func (export "run") (param $n i32) (result i32) (local $x i32) (local $sum i32)
    (loop
      (if (i32.lt_u (local.tee $x (call $roll (local.get $x))) (i32.const 0x10000000))
        (then (local.set $sum (i32.xor (local.get $sum) (local.get $x)))))
      (local.set $sum (i32.add (local.get $sum) (call $twice (local.get $n))))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum)))"#;

const COLD: &str = r#"
version = 1
targets = ["wasm", "zen5"]
set = { compiler = "native" }
config = [
    { name = "none", set = { inline.policy = "none" } },
    { name = "cold", set = { inline.rule = "calls == 0" } },
]
workload = [
    { name = "a", group = "train", file = "dice.wat", invoke = "run", args = 20000 },
    { name = "b", group = "=test", file = "dice.wat", invoke = "run", args = 21000 },
    { name = "c", group = "train", file = "steps.wat", invoke = "run", args = 3000 },
]
plot = [{ name = "bars", relative_to = { config = "none" } }]
"#;

fn bench() -> Bench {
    let bench = Bench::new();
    bench.write("dice.wat", DICE);
    bench.write("cold.toml", COLD);
    bench.write("hot.toml", COLD.replace(r#"inline.rule = "calls == 0""#, "").replace("cold", "hot"));
    bench
}

/// The first line of `text` that starts with `word`, or with a rank and then `word`.
fn line<'a>(text: &'a str, word: &str) -> &'a str {
    let starts = |line: &&str| line.trim_start_matches(['1', '2', ' ']).starts_with(&format!("{word} "));
    text.lines().find(starts).unwrap_or_else(|| panic!("{text}"))
}

#[test]
fn a_seed_moves_the_code_and_changes_nothing_else() {
    let bench = bench();
    bench.write("sum.rb", "def odd(n) = n * 7919 % 13 < 6\np (1..3000).count { |n| odd(n) }\n");
    for program in ["dice.wat --invoke run --set inline.policy=none -- 5000", "sum.rb"] {
        let options =
            "--target zen5,z14 --set compiler=native --set layout.samples=0 --vary layout.seed=0..2";
        let said = bench.succeed(&format!("sweep {options} --out out {program}"));
        assert!(!said.contains("Best") && !said.contains("noise"), "{said}");
        for (name, moves) in [("cycles", true), ("instructions", false), ("code_bytes", false)] {
            for cells in bench.column("out/results.csv", name).chunks(3) {
                assert_eq!(cells.iter().any(|cell| *cell != cells[0]), moves, "{program}: {name} {cells:?}");
            }
        }
    }
    let elf = |options: &str| {
        bench.succeed(&format!("emit dice.wat --invoke run --target zen5 --format elf {options} -- 50"));
        std::fs::read(bench.path("dice")).unwrap()
    };
    assert!(elf("-o dice") == elf("-o dice --set layout.seed=0"));
    assert!(elf("-o dice") != elf("-o dice --set layout.seed=1"));
}

#[test]
fn inlining_calls_that_never_run_is_a_tie_and_a_real_gain_is_not() {
    let bench = bench();
    let said = bench.succeed("sweep cold.toml");
    let cycles = bench.column("results/cold/results.csv", "cycles");
    assert!(cycles[2] != cycles[3] && line(&said, "a").contains("tie: none | cold"), "{said}");
    assert!(line(&said, "geometric").contains("tie") && line(&said, "cold").contains("tie"), "{said}");
    assert!(bench.read("results/cold/report.html").contains("tie: none | cold"));
    let noise = bench.column("results/cold/results.csv", "layout_noise_ppm");
    assert!(noise[0].is_empty() && !noise[2].is_empty() && noise[2] == noise[3], "{noise:?}");

    let said = bench.succeed("sweep hot.toml");
    assert!(!line(&said, "c").contains("tie") && !line(&said, "geometric").contains("tie"), "{said}");
}

#[test]
fn equal_fuel_is_a_tie_and_a_group_with_no_result_has_no_table() {
    let bench = bench();
    bench.write("broken.wat", r#"(module (func (export "_start") unreachable))"#);
    bench.write(
        "equal.toml",
        r#"version = 1
        set = { compiler = "native" }
        vary = { "inline.max_size" = "0,1000,2000,3000" }
        workload = [
            { file = "dice.wat", invoke = "run", args = 2000 },
            { file = "broken.wat", group = "lost" },
        ]"#,
    );
    let said = bench.expect("sweep equal.toml", 1, "tie: 1000 to 3000");
    assert!(!said.contains("Group `lost`") && said.contains("broken, wasm"), "{said}");
}

#[test]
fn shards_and_stored_results_have_the_noise_and_the_groups() {
    let bench = bench();
    bench.succeed("sweep hot.toml --out whole");
    for (shard, points) in [(1, 3), (2, 3), (3, 2), (4, 2), (5, 2)] {
        bench.expect(
            &format!("sweep hot.toml --shard {shard}/5 --out {shard}"),
            0,
            &format!("{points} points"),
        );
    }
    bench.succeed("merge 1 2 3 4 5 --out merged");
    assert!(bench.files("merged") == bench.files("whole"));
    bench.expect("sweep hot.toml --out merged --reproduce", 0, "is reproduced");
    bench.succeed("plot merged/results.csv --relative-to config=none -o bars.svg");
    let plot = bench.read("bars.svg");
    assert!(plot == bench.read("whole/bars.svg") && plot.contains("layout noise, or 95% bootstrap"));

    let edited = bench.read("merged/results.csv").replacen(",train\n", ",other\n", 1);
    bench.write("merged/results.csv", edited);
    bench.expect("sweep hot.toml --out merged --reproduce", 1, "group was other, is now train");

    // Results from before there were groups still have their figures compared.
    let whole = bench.read("whole/results.csv");
    let older: String = whole.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0)).collect();
    let fuel = &bench.column("whole/results.csv", "fuel")[0];
    bench.write("merged/results.csv", older.replacen(&format!(",ok,{fuel},"), ",ok,7,", 1));
    let said =
        bench.expect("sweep hot.toml --out merged --reproduce", 1, &format!("fuel was 7, is now {fuel}"));
    assert!(said.contains("these columns are not stored: group\n"), "{said}");
}

#[test]
fn groups_are_summarised_apart() {
    let bench = bench();
    let said = bench.succeed("sweep hot.toml --out out");
    let (train, test) = said.split_once("Group `=test`").unwrap();
    let fuel: Vec<f64> =
        bench.column("out/results.csv", "fuel").iter().flat_map(|cell| cell.parse()).collect();
    let [a, b, c] = [0, 2, 4].map(|at| fuel[at + 1] / fuel[at]);
    // Of two workloads, a quarter of the draws have only the one, and a quarter only the other.
    let mean = format!("{:.3} [{:.3}, {:.3}]", (a * c).sqrt(), a.min(c), a.max(c));
    assert!(line(train, "hot").contains(&mean) && line(test, "hot").contains(&format!("{b:.3} ")), "{said}");

    let results = bench.read("out/results.csv");
    assert!(results.lines().next().unwrap().ends_with(",group") && results.contains(",'=test\n"));
    assert!(bench.read("out/bars.svg").contains("mean of train"));
    bench.succeed("plot out/results.csv --where group==test -o test.svg");
    assert!(bench.read("test.svg").contains("\nb\n") && !bench.read("test.svg").contains("\na\n"));
    bench.expect("plot out/results.csv --y group -o test.svg", 2, "not a metric");
}

#[test]
fn a_search_claims_no_gain_within_the_noise() {
    let bench = bench();
    let search = "search dice.wat --invoke run --evaluations 8 --out out";
    let said = bench.succeed(&format!("{search} --target zen5 -- 20000"));
    assert!(
        said.contains("a tie, and no gain") && said.lines().next().unwrap().contains("default"),
        "{said}"
    );
    assert!(bench.read("out/sites.csv").lines().next().unwrap().ends_with("within_noise"));
    assert!(!bench.succeed(&format!("{search} -- 20000")).contains("noise"));
}
