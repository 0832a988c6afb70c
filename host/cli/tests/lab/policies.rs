//! Policies, exact curves, forced decisions and the search for the best of them.

use inlab_guest_ir::inline::policy::{BuiltIn, FEATURES};
use inlab_runtime::policy::{Decisions, Otherwise};

use crate::{Bench, STEPS};

/// One metric of a run of the test workload with the given options.
fn metric(bench: &Bench, options: &str, name: &str) -> serde_json::Value {
    bench.succeed(&format!("run {STEPS} --stats stats.json {options} -- 300"));
    serde_json::from_str::<serde_json::Value>(&bench.read("stats.json")).unwrap()[name].take()
}

fn module(body: &str) -> String {
    format!(
        r#"(module (import "inlab_v1" "size" (func $size (result f64)))
             (import "policy" "limit" (func $limit (param f64) (result f64)))
             (memory 1) (func $priority (export "priority") (result f64) {body}))"#
    )
}

#[test]
fn a_rule_in_a_file_decides_as_it_does_in_a_setting() {
    let bench = Bench::new();
    let run = |policy: &str, status, said| {
        bench.expect(&format!("run {STEPS} --set {policy} -- 300"), status, said)
    };
    let figures = |policy| {
        let summary = run(policy, 0, "");
        summary.split(';').filter(|part| !part.contains("compile")).collect::<String>()
    };
    bench.write("small", "\u{feff}version = 1\r\nrule = '''\r\nsize\r\n< 20'''\r\n");
    assert_eq!(figures("inline.policy=small"), figures("inline.rule=size<20"));
    assert_ne!(figures("inline.policy=small"), figures("inline.policy=none"));
    for (text, message) in [
        ("version = 1\nrule = 'siez < 3'", "the rule in p.toml, column 1"),
        ("version = 2\nrule = 'true'", "p.toml: this inlab reads a file with a rule of version 1"),
        ("version = 1\nrule = 'policy.a'", "`policy.a`, which is not set"),
    ] {
        bench.write("p.toml", text);
        run("inline.policy=p.toml", 2, message);
    }
    run("inline.policy=absent.toml", 2, "cannot read absent.toml");
}

#[test]
fn every_policy_keeps_the_output_and_they_differ() {
    let bench = Bench::new();
    bench.write("small_or_hot.wat", include_str!("../../../../experiments/policies/small_or_hot.wat"));
    bench.write("payback.wasm", include_bytes!("../../../../experiments/policies/payback.wasm"));
    let policies = BuiltIn::NAMES.join(",") + ",small_or_hot.wat,payback.wasm";
    bench.write(
        "all.toml",
        crate::SIZES.replace("inline.max_size", "inline.policy").replace("0..55:5", &policies),
    );
    bench.succeed("sweep all.toml");
    let inlined = bench.column("results/all/results.csv", "inlined");
    // `jruby` finds no block here. The largest callee is past the budget of `v8` and the size limit of `binaryen`.
    assert_eq!(inlined, ["6", "0", "0", "6", "6", "6", "4", "4", "6", "6", "5", "6", "6"]);
}

#[test]
fn an_exact_curve_equals_running_every_value() {
    let bench = Bench::new();
    let rule = "set = { \"inline.rule\" = \"size < policy.n\" }\n[vary]\n\"policy.n\" = \"0..24\"";
    let crossed = "[vary]\n\"inline.max_size\" = \"0..24:4\"\n\"inline.budget\" = \"0..90:15\"";
    for (variables, most_runs) in [(rule, 7), (crossed, 30)] {
        bench.write("e.toml", crate::SIZES.replace("[vary]\n\"inline.max_size\" = \"0..55:5\"", variables));
        bench.succeed("sweep e.toml --no-cache --no-skip --out every");
        let said = bench.succeed("sweep e.toml --no-cache --jobs 1 --out exact");
        assert!(bench.files("exact") == bench.files("every"), "{variables}");
        let runs: usize = said.split_once(" points (").unwrap().1.split(' ').next().unwrap().parse().unwrap();
        assert!(runs <= most_runs, "{said}");
    }
}

#[test]
fn each_step_names_the_sites_that_flip() {
    let bench = Bench::new();
    bench.write("sizes.toml", crate::SIZES.replace("0..55:5", "0..1000"));
    bench.succeed("sweep sizes.toml");
    let (steps, fuel) =
        (bench.read("results/sizes/steps.csv"), bench.column("results/sizes/results.csv", "fuel"));
    let starts: Vec<usize> =
        steps.lines().skip(1).map(|line| line.split(',').nth(5).unwrap().parse().unwrap()).collect();
    assert!((1..fuel.len()).all(|size| fuel[size] == fuel[size - 1] || starts.contains(&size)));
    assert!(steps.lines().last().unwrap().contains("run [2] > choose"), "{steps}");
}

#[test]
fn a_rule_and_a_module_that_say_the_same_do_the_same() {
    let bench = Bench::new();
    bench.write("p.wat", module("(f64.sub (call $limit (f64.const 0)) (call $size))"));
    let fuel = |policy: &str, limit: u32| {
        metric(&bench, &format!("--set {policy} --set policy.limit={limit}"), "fuel")
    };
    for limit in [5, 100] {
        assert_eq!(fuel("inline.policy=p.wat", limit), fuel("inline.rule=policy.limit-size", limit));
    }
    assert_ne!(fuel("inline.policy=p.wat", 5), fuel("inline.policy=p.wat", 100));
}

#[test]
fn a_faulty_module_fails_with_its_cause() {
    let bench = Bench::new();
    for (text, message) in [
        (module("unreachable"), "the policy module p.wat: it trapped"),
        (module("(loop (br 0)) unreachable"), "does it loop for ever?"),
        (module("(call $priority)"), "call stack exhausted"),
        (module("(f64.convert_i32_s (memory.grow (i32.const 60000)))"), "growing memory"),
        (module("(call $size)").replace("\"size\"", "\"sise\""), "did you mean `size`?"),
        (module("(call $size)").replace("inlab_v1", "inlab_v2"), "may import only from `inlab_v1`"),
        ("(module)".into(), "must export a function `priority`"),
    ] {
        bench.write("p.wat", text);
        bench.expect(&format!("run {STEPS} --set inline.policy=p.wat -- 300"), 2, message);
    }
    bench.write("p.wat", module("unreachable"));
    bench.expect(&format!("sweep {STEPS} --vary inline.policy=p.wat,default -- 300"), 1, "it trapped");
    assert_eq!(bench.column("results/steps/results.csv", "status"), ["error", "ok"]);
}

#[test]
fn what_a_policy_ignores_is_reported() {
    let bench = Bench::new();
    let run = |options: &str, status, message| {
        bench.expect(&format!("run {STEPS} {options} -- 9"), status, message)
    };
    run("--set inline.policy=llvm --set inline.max_size=5", 0, "`llvm` ignores inline.max_size");
    run("--set inline.policy=llvm --set policy.treshold=5", 0, "did you mean `policy.threshold`?");
    run("--set inline.policy=lvm", 2, "did you mean `llvm`?");
    run("--set inline.rule=siez<3", 2, "did you mean `size`?");
    run("--set inline.rule=size<policy.n", 2, "`policy.n`, which is not set");
    assert!(!run("--set inline.policy=llvm --set policy.threshold=5", 0, "").contains("ignores"));
}

#[test]
fn spelling_does_not_move_compile_fuel() {
    let bench = Bench::new();
    let long = "a".repeat(200);
    for name in ["p", &long] {
        bench.write(&format!("{name}.wat"), module("(call $size)"));
        bench.write(&format!("{name}.toml"), format!("version = 1 # {name}"));
    }
    for (one, other) in [
        ("inline.max_size=127".into(), "inline.max_size=4000000000".into()),
        ("inline.policy=p.wat".into(), format!("inline.policy={long}.wat")),
        ("inline.decisions=p.toml".into(), format!("inline.decisions={long}.toml")),
        ("inline.rule=size<9".into(), format!("inline.rule=(size{}<9.0)", "~".repeat(200))),
    ] as [(String, String); _]
    {
        let fuel = |setting: &str| metric(&bench, &format!("--set {setting}"), "compile_fuel");
        assert_eq!(fuel(&one), fuel(&other), "{one}");
    }
}

#[test]
fn an_exhaustive_search_finds_what_trying_every_subset_finds() {
    let bench = Bench::new();
    // Without its second call, `nested` brings one site with it: 2 * 2 * 2 * 3 sets.
    bench.write("steps.wat", bench.read("steps.wat").replace("(call $tiny (local.get 0))", "(local.get 0)"));
    bench.expect(&format!("search {STEPS} --out found -- 300"), 0, "Proved optimal");
    let best = Decisions::parse(&bench.read("found/decisions.toml")).unwrap();
    assert_eq!(best.otherwise, Otherwise::Keep);
    let least: u64 =
        bench.read("found/policies.csv").lines().nth(1).unwrap().split(',').nth(2).unwrap().parse().unwrap();
    assert_eq!(metric(&bench, "--set inline.decisions=found/decisions.toml", "fuel"), least);

    let sites = [
        r#""run", 0, "tiny""#,
        r#""run", 1, "small""#,
        r#""run", 2, "choose""#,
        r#""run", 3, "nested""#,
        r#""run", 3, "nested", 0, "choose""#,
        r#""nested", 0, "choose""#,
    ];
    let subset = |bits: usize| {
        let chosen = sites
            .iter()
            .enumerate()
            .filter(|(bit, _)| bits >> bit & 1 == 1)
            .map(|(_, site)| format!("[{site}],"));
        bench.write(
            &format!("{bits}.toml"),
            format!("version = 1\notherwise = 'keep'\ninline = [{}]", chosen.collect::<String>()),
        );
        format!("{bits}.toml")
    };
    let files: Vec<String> = (0..1 << sites.len()).map(subset).collect();
    bench.succeed(&format!("sweep {STEPS} --vary inline.decisions={} --out all -- 300", files.join(",")));
    let fuels = |file| {
        bench
            .column(file, "fuel")
            .iter()
            .map(|fuel| fuel.parse().unwrap())
            .collect::<std::collections::BTreeSet<u64>>()
    };
    assert_eq!(fuels("all/results.csv").first(), Some(&least));
    assert!(fuels("all/results.csv").is_subset(&fuels("found/evaluations.csv")));
}

#[test]
fn a_local_search_depends_on_its_seed_alone_and_improves_on_its_start() {
    let bench = Bench::new();
    let [alone, together] = [1, 2].map(|jobs| {
        let options = format!("--set inline.max_size=0 --evaluations 14 --jobs {jobs} --out j1");
        bench.expect(&format!("search {STEPS} {options} -- 300"), 0, "Not proved optimal");
        bench.files("j1")
    });
    assert!(alone == together);
    let fuel = |options: &str| metric(&bench, &format!("--set inline.max_size=0{options}"), "fuel").as_u64();
    assert!(fuel(" --set inline.decisions=j1/decisions.toml") < fuel(""));
}

#[test]
fn a_site_that_does_not_exist_is_reported() {
    let bench = Bench::new();
    bench.write("d.toml", "version = 1\ninline = [['run', 9, 'tiny']]");
    bench.expect(&format!("run {STEPS} --set inline.decisions=d.toml -- 9"), 0, "such as run [9] > tiny");
}

#[test]
fn the_manual_has_every_feature() {
    let manual = include_str!("../../../../docs/policies.md");
    for feature in FEATURES {
        assert!(manual.contains(&format!("| `{}` | {} |", feature.name, feature.help)), "{}", feature.name);
    }
}

#[test]
fn the_starter_runs_and_its_rule_waits_for_the_calls_it_wants() {
    let bench = Bench::new();
    bench.succeed("new study");
    bench.expect("new study", 2, "exists already");
    bench.succeed("sweep study/experiment.toml --vary inline.budget=0,400");
    let fuel: Vec<u64> =
        bench.column("results/starter/results.csv", "fuel").iter().map(|f| f.parse().unwrap()).collect();
    assert!(fuel[1] < fuel[0] / 2 && fuel[3] < fuel[2] / 2, "{fuel:?}");
}

#[test]
fn editing_a_required_file_a_policy_or_decisions_runs_the_point_again() {
    let bench = Bench::new();
    let files = [("part.rb", "def part = 1"), ("p.wat", &module("(call $size)")), ("d.toml", "version = 1")];
    bench.write("main.rb", "require_relative 'part'\nputs part");
    files.iter().for_each(|(name, text)| bench.write(name, text));
    bench.write("e.toml", "version = 1\nset = { inline.policy = 'p.wat', inline.decisions = 'd.toml' }\nworkload = [{ file = 'main.rb' }]\nplot = [{}]");
    let is_cached = || bench.succeed("sweep e.toml").contains("(0 runs");
    assert!(!is_cached() && is_cached());
    for ((name, text), added) in files.into_iter().zip(["0", " ", "\notherwise = 'keep'"]) {
        bench.write(name, format!("{text}{added}"));
        assert!(!is_cached(), "{name}");
    }
}

#[test]
fn the_explorer_shares_only_runs_that_are_the_same() {
    let bench = Bench::new();
    bench.succeed(&format!("explore {STEPS} -o page.html -- 300"));
    let page = bench.read("page.html");
    let data = page.split_once(r#"id="data">"#).unwrap().1.split_once("</script>").unwrap().0;
    let data: serde_json::Value = serde_json::from_str(data).unwrap();
    let thresholds = data["description"]["thresholds"].as_array().unwrap();
    let cycles = |threshold| &data["answers"][format!("point s390x {threshold}")]["metrics"]["cycles"];
    for threshold in thresholds {
        let options = format!("--target s390x --set inline.threshold={threshold}");
        assert_eq!(*cycles(threshold), metric(&bench, &options, "cycles"), "{options}");
    }
    assert_ne!(cycles(&thresholds[0]), cycles(&thresholds[thresholds.len() - 1]));
}

#[test]
fn a_named_policy_runs_with_its_own_limits_unless_the_user_sets_others() {
    let bench = Bench::new();
    bench.write("down.rb", "def down(n) = n == 0 ? 0 : down(n - 1) + 1\n300.times { down(10) }");
    bench.write(
        "e.toml",
        r#"version = 1
        set = { compiler = "native" }
        no_inlining = false
        workload = [{ file = "down.rb" }]
        config = [
            { name = "own", set = { inline.policy = "truffle" } },
            { name = "two", set = { inline.max_recursion = 2, inline.policy = "truffle" } },
            { name = "one", set = { inline.max_recursion = 1, inline.policy = "truffle" } },
            { name = "as-released", set = { policy.max_recursion = 1, inline.policy = "truffle" } },
        ]"#,
    );
    assert!(!bench.succeed("sweep e.toml").contains("ignores"));
    let bytes = bench.column("results/e/results.csv", "code_bytes");
    assert!(bytes[0] == bytes[1] && bytes[1] != bytes[2] && bytes[2] == bytes[3], "{bytes:?}");
    let manifest: serde_json::Value = serde_json::from_str(&bench.read("results/e/manifest.json")).unwrap();
    assert_eq!(manifest["parameters"]["inline.max_recursion"], "1");
    assert_eq!(manifest["policy_parameters"]["truffle"]["inline.max_recursion"], "2");

    let options = "--set compiler=native --set inline.policy=truffle";
    bench.succeed(&format!("sweep down.rb {options} --vary inline.max_recursion=1,2 --out axis"));
    assert_eq!(bench.column("axis/results.csv", "code_bytes"), [&*bytes[2], &*bytes[0]]);
    bench.expect(&format!("run down.rb {options} --log inlining"), 0, "3 > inline.max_recursion 2");
    bench.expect("params truffle", 0, "inline.max_recursion=2");
}
