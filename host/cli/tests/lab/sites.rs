//! The worths of calls, from `sites` and from `search`, against plain runs.

use std::collections::BTreeMap;
use std::fs;

use inlab_runtime::policy::{Decisions, SiteName};

use crate::{Bench, STEPS};

type Row = BTreeMap<String, String>;

fn rows(bench: &Bench, file: &str) -> Vec<Row> {
    // Only a reason may have a comma, and no test reads those.
    let text: String = bench.read(file).split('"').step_by(2).collect();
    let mut lines = text.lines().map(|line| line.split(',').map(String::from));
    let header = lines.next().unwrap();
    lines.map(|cells| header.clone().zip(cells).collect()).collect()
}

/// The fuel and the bytes of `program` under `decisions`, by `inlab run`.
fn measure(bench: &Bench, program: &str, decisions: &Decisions) -> [i64; 2] {
    bench.write("forced.toml", decisions.to_string());
    bench.succeed(&format!("run --set inline.decisions=forced.toml --stats stats.json {program}"));
    let stats: serde_json::Value = serde_json::from_str(&bench.read("stats.json")).unwrap();
    ["fuel", "code_bytes"].map(|metric| stats[metric].as_i64().unwrap())
}

/// Flips each site of `rows` that has a worth against `base`, and gives how many there were.
fn check_worths(bench: &Bench, program: &str, base: &Decisions, rows: &[Row], verdict: &str) -> usize {
    let [fuel, bytes] = measure(bench, program, base);
    let check = |row: &Row| {
        let mut words: Vec<&str> = row["site"].split(" > ").collect();
        let callee = words.pop().unwrap().into();
        let link = |word: &str| {
            word.rsplit_once(" [").map(|(f, n)| (f.into(), n.trim_end_matches(']').parse().unwrap()))
        };
        let site = SiteName { path: words.into_iter().map(|word| link(word).unwrap()).collect(), callee };
        let (mut flipped, inlined) = (base.clone(), row[verdict] == "1");
        flipped.sites.insert(site, !inlined);
        let ([new_fuel, new_bytes], sign) = (measure(bench, program, &flipped), if inlined { 1 } else { -1 });
        let expected =
            [sign * (new_fuel - fuel), sign * (bytes - new_bytes)].map(|figure| figure.to_string());
        assert_eq!([&row["worth"], &row["added_bytes"]], expected.each_ref(), "{}", row["site"]);
    };
    rows.iter().filter(|row| !row["worth"].is_empty()).inspect(|row| check(row)).count()
}

/// A module whose functions call a few later ones, directly or through a table, in loops and under conditions.
fn generated(seed: u64, functions: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut function = |number: usize| {
        let mut body = "(local.set $x (i32.rotl (i32.mul (local.get $x) (i32.const 9)) (local.get $k)))"
            .repeat(random.usize(1..12));
        let calls = if number == 0 { 5 } else { random.usize(..3) };
        for _ in (0..calls).filter(|_| number + 1 < functions) {
            let callee = random.usize(number + 1..functions);
            let args = format!("(local.get $x) (i32.const {})", random.usize(..3));
            let call = match random.usize(..6) {
                0 if callee < functions - 2 => {
                    format!("(call_indirect (type $t) {args} (i32.and (local.get $x) (i32.const 1)))")
                }
                _ => format!("(call $f{callee} {args})"),
            };
            let step = format!("(local.set $x (i32.add (local.get $x) {call}))");
            body += &match random.usize(..3) {
                0 if number > 0 => format!("(if (local.get $k) (then {step}))"),
                _ => format!(
                    "(local.set $n (i32.const {})) (loop $l {step} (br_if $l (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))",
                    random.usize(1..if number == 0 { 60 } else { 4 })
                ),
            };
        }
        format!(
            "(func $f{number} (type $t) (param $x i32) (param $k i32) (result i32) (local $n i32) {body} (local.get $x))\n"
        )
    };
    let bodies: String = (0..functions).map(&mut function).collect();
    let table = format!("(table funcref (elem $f{} $f{}))", functions - 2, functions - 1);
    format!(
        "(module (type $t (func (param i32 i32) (result i32))) {table}\n{bodies}(export \"run\" (func $f0)))"
    )
}

const GENERATED: &str = "made.wat --invoke run -- 1 1";

#[test]
fn a_worth_is_what_forcing_that_one_site_changes() {
    let bench = Bench::new();
    bench.write("made.wat", generated(1, 12));
    let program = format!("--set inline.max_size=30 {GENERATED}");
    bench.succeed(&format!("sites -o sites.csv {program}"));
    let sites = rows(&bench, "sites.csv");
    let ran = sites.iter().filter(|row| row["calls"] != "0").count();
    assert!(ran > 8 && ["0", "1"].iter().all(|verdict| sites.iter().any(|row| row["inlined"] == *verdict)));
    assert!(sites.iter().all(|row| row["place"].starts_with("made.wat:") && row["size"] != "0"));
    assert_eq!(check_worths(&bench, &program, &Decisions::default(), &sites, "inlined"), ran);
}

#[test]
fn flips_that_share_runs_get_the_prices_that_they_get_alone() {
    let bench = Bench::new();
    let settings = ["inline.max_size=30", "inline.policy=none", "inline.policy=llvm --objective code_bytes"];
    for (seed, setting) in (2..).zip(settings) {
        bench.write("made.wat", generated(seed, 24));
        for options in ["-o shared.csv", "--alone -o alone.csv"] {
            bench.succeed(&format!("sites --cold --check 0 --set {setting} {options} {GENERATED}"));
        }
        assert_eq!(bench.read("shared.csv"), bench.read("alone.csv"), "seed {seed}");
    }
}

const TWO_POINTS: &str = r#"
version = 1
[vary]
"inline.max_size" = "0,50"
[[workload]]
file = "steps.wat"
invoke = "run"
args = [300]
group = "train"
"#;

#[test]
fn shards_of_sites_merge_into_the_whole_table() {
    let bench = Bench::new();
    bench.write("two.toml", TWO_POINTS);
    bench.succeed("sites two.toml -o whole.csv");
    assert!(
        rows(&bench, "whole.csv").iter().any(|row| row["inline.max_size"] == "50" && row["group"] == "train")
    );
    (1..=3)
        .for_each(|index| drop(bench.succeed(&format!("sites two.toml --shard {index}/3 -o {index}.csv"))));
    bench.succeed("merge 3.csv 1.csv 2.csv -o merged.csv");
    assert_eq!(bench.read("merged.csv"), bench.read("whole.csv"));

    bench.expect("merge 1.csv 2.csv", 2, "missing shards of 3: 3");
    bench.expect("merge 1.csv 1.csv 2.csv", 2, "are both shard 1/3");
    bench.expect("merge 1.csv whole.csv", 2, "whole.csv: it is not from `inlab sites --shard`");
    bench.expect("merge 1.csv 2.csv 3.csv -o 1.csv", 2, "would replace");
    bench.succeed("sites two.toml --set inline.budget=1 --shard 3/3 -o other.csv");
    bench.expect("merge 1.csv 2.csv other.csv", 2, "different programs or settings");
    bench.expect("sites two.toml -o steps.wat", 2, "is an input of this run");
}

#[test]
fn an_interrupted_command_makes_only_the_runs_that_are_missing() {
    for (command, result) in
        [("sites -o out.csv", "out.csv"), ("search --evaluations 10 --out out", "out/report.html")]
    {
        let (bench, line) = (Bench::new(), format!("{command} {STEPS} -- 300"));
        bench.succeed(&line);
        let only = |folder| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
        let (file, whole) = (only(only(bench.path("cache/points"))), bench.read(result));
        let stored = fs::read_to_string(&file).unwrap();
        // This is what a command leaves that is killed while it writes.
        fs::write(&file, &stored[..stored.len() / 2]).unwrap();
        bench.succeed(&line);
        assert_eq!(bench.read(result), whole);
        let added = fs::read_to_string(&file).unwrap().len() - stored.len() / 2;
        assert!((stored.len() / 2..stored.len()).contains(&added), "{command}");
    }
}

#[test]
fn a_search_measures_worths_against_its_best_decisions() {
    let bench = Bench::new();
    bench.write("made.wat", generated(5, 16));
    bench.write("shop.rb", include_str!("../../../../docs/labs/shop.rb"));
    for (evaluations, program) in [(40, GENERATED), (12, "shop.rb --set clock=virtual")] {
        bench.succeed(&format!("search --evaluations {evaluations} --out found {program}"));
        let best = Decisions::parse(&bench.read("found/decisions.toml")).unwrap();
        assert!(
            check_worths(&bench, program, &best, &rows(&bench, "found/sites.csv"), "in_best")
                >= evaluations / 4
        );
        let least =
            rows(&bench, "found/evaluations.csv").iter().map(|row| row["fuel"].parse::<i64>().unwrap()).min();
        assert_eq!(least, Some(measure(&bench, program, &best)[0]));
    }
}

/// Six exports, each of which calls three functions of its own in a loop. If `is_joined`, `run` calls them all.
fn six_parts(is_joined: bool) -> String {
    let part = |part: usize| {
        let callee = |at: usize| {
            let work = "(local.set 0 (i32.rotl (i32.mul (local.get 0) (local.get 0)) (i32.const 3)))"
                .repeat(1 + at * part);
            format!("(func $g{part}_{at} (param i32) (result i32) {work} (local.get 0))")
        };
        let calls: String = (0..3)
            .map(|at| format!("(local.set 1 (call $g{part}_{at} (i32.add (local.get 0) (local.get 1))))"))
            .collect();
        format!(
            "{} (func $p{part} (export \"p{part}\") (param i32) (result i32) (local i32)
               (loop $l {calls} (br_if $l (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))) (local.get 1))",
            (0..3).map(callee).collect::<String>()
        )
    };
    let calls: String =
        (0..6).filter(|_| is_joined).map(|part| format!("(call $p{part} (i32.const 50)) i32.add ")).collect();
    format!(
        "(module {} (func (export \"run\") (result i32) (i32.const 0) {calls}))",
        (0..6).map(part).collect::<String>()
    )
}

#[test]
fn independent_parts_are_proved_together() {
    let bench = Bench::new();
    // There are 2^18 sets of decisions.
    bench.write("parts.wat", six_parts(false));
    let program = "parts.wat --invoke run";
    bench.expect(
        &format!("search {program} --minimize code_bytes --evaluations 12 --out found"),
        0,
        "Proved optimal",
    );
    let best = Decisions::parse(&bench.read("found/decisions.toml")).unwrap();
    let least = measure(&bench, program, &best)[1];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..8 {
        let site = |n: u32| SiteName {
            path: vec![(format!("p{}", n / 3), n % 3)],
            callee: format!("g{}_{}", n / 3, n % 3),
        };
        let sites = (0..18).map(|n| (site(n), random.u8(..8) > 0)).collect();
        assert!(measure(&bench, program, &Decisions { sites, ..best.clone() })[1] >= least);
    }
    assert!(least < measure(&bench, program, &Decisions { sites: BTreeMap::new(), ..best })[1]);
}

#[test]
fn a_small_function_is_proved_where_the_whole_is_too_large() {
    let bench = Bench::new();
    bench.write("parts.wat", six_parts(true));
    let said =
        bench.succeed("search parts.wat --invoke run --minimize code_bytes --evaluations 48 --out found");
    assert!(
        said.contains("Not proved optimal") && said.contains("functions no other set is better"),
        "{said}"
    );
    let functions = rows(&bench, "found/functions.csv");
    assert!(
        functions.iter().all(|row| (row["proved"] == "1") == row["function"].starts_with('p')),
        "{functions:?}"
    );
}

#[test]
fn shards_of_a_search_merge_into_the_whole() {
    let bench = Bench::new();
    bench.write("two.toml", TWO_POINTS);
    let search = "search two.toml --evaluations 4";
    bench.expect(search, 0, "steps, wasm, inline.max_size=50: Not proved");
    let results = || {
        let files = ["manifest.json", "searches.csv", "report.html"]
            .map(|it| bench.read(&format!("results/two-search/{it}")));
        (files, ["0", "50"].map(|point| bench.files(&format!("results/two-search/{point}"))))
    };
    let whole = results();
    assert!(whole.0[0].contains("\"evaluations\": 4") && whole.0[0].contains("steps.wat"));
    bench.expect("sweep two.toml --out results/two-search", 2, "would be replaced");
    fs::remove_dir_all(bench.path("results")).unwrap();

    (1..=2).for_each(|index| drop(bench.succeed(&format!("{search} --shard {index}/2 --out s{index}"))));
    bench.succeed("merge s2 s1");
    assert!(results() == whole);
    bench.expect("merge s1", 2, "missing shards of 2: 2");
    bench.succeed(&format!("{search} --seed 1 --shard 2/2 --out s2"));
    bench.expect("merge s1 s2", 2, "they differ in search: seed");
}
