//! `inlab learn`.

use crate::Bench;

pub const PROGRAMS: &str = r#"
version = 1
workload = [
  { name = "a", group = "train", file = "steps.wat", invoke = "run", args = [300] },
  { name = "b", group = "train", file = "steps.wat", invoke = "run", args = [900] },
  { name = "c", group = "test", file = "steps.wat", invoke = "run", args = [500] },
  { name = "d", group = "test", file = "steps.wat", invoke = "run", args = [700] },
]"#;

#[test]
fn a_learned_policy_is_ranked_on_the_test_group_and_runs_as_it_did_there() {
    let bench = Bench::new();
    bench.write("study/e.toml", PROGRAMS.replace("steps.wat", "../steps.wat"));
    let said = bench.succeed("learn study/e.toml -o policy");
    let rank = |name| {
        let is_ranked = |words: &Vec<&str>| words.get(1) == Some(&name) && words[0].parse::<u32>().is_ok();
        said.lines().map(|line| line.split_whitespace().collect()).find(is_ranked).expect(name)[0]
    };
    assert!(rank("learned") == "1" && rank("none") != "1", "{said}");

    let column = |name| bench.column("results/e-learn/results.csv", name);
    assert!(column("workload").iter().all(|name| name == "c" || name == "d"));
    bench.succeed("run steps.wat --invoke run --set inline.policy=policy --stats stats.json -- 500");
    assert_eq!(column("config")[0], "learned");
    assert!(bench.read("stats.json").contains(&format!("\"fuel\": {},", column("fuel")[0])));
}

#[test]
fn the_policy_depends_on_the_train_group_and_the_options_alone() {
    let bench = Bench::new();
    // Not every call of this program is worth its code.
    bench.write("steps.wat", include_str!("../../../../docs/labs/contest.wat"));
    let learn = |experiment: &str, options: &str| {
        bench.write("e.toml", experiment.replace("\"run\"", "\"checksum\""));
        bench.succeed(&format!("learn e.toml -o p.toml --no-test --seed 4 --byte-price {options}"));
        bench.read("p.toml").split_once("rule = ").unwrap().1.to_owned()
    };
    let rule = learn(PROGRAMS, "3e-4 --jobs 1");
    assert!(rule.contains(['<', '>']), "{rule}");
    assert_eq!(learn(&PROGRAMS.replace("[500]", "[5]"), "3e-4 --jobs 3 --no-cache"), rule);
    assert_ne!(learn(PROGRAMS, "0"), rule);
}

#[test]
fn what_cannot_be_learned_or_written_is_refused() {
    let bench = Bench::new();
    bench.write("e.toml", PROGRAMS);
    bench.write("untested.toml", PROGRAMS.replace("\"test\"", "\"other\""));
    bench.write("trap.toml", PROGRAMS.replace(r#""run", args = [900]"#, r#""divide", args = [0]"#));
    bench.write("idle.toml", "version = 1\nworkload = [{ group = 'train', file = 'idle.wat' }]");
    bench.write("idle.wat", r#"(module (func (export "_start")))"#);
    for (line, message) in [
        ("sizes.toml -o p", "no [[workload]] has `group = \"train\"`"),
        ("trap.toml -o p", "b: "),
        ("idle.toml -o p", "makes a call"),
        ("e.toml -o p.wat", "would not take `p.wat` for a rule"),
        ("e.toml -o e.toml", "would be replaced"),
        ("e.toml -o p --depth 9", "from 1 to 8"),
        ("e.toml -o p --byte-price NaN", "from 0 to 1"),
        ("e.toml -o p --objective fule", "did you mean `fuel`?"),
    ] {
        bench.expect(&format!("learn {line}"), 2, message);
    }
    assert!(!bench.path("p").exists() && bench.read("e.toml") == PROGRAMS);
    bench.expect("learn untested.toml -o p", 0, "was not tested");
}
