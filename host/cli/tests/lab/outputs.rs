//! No command loses a file.

use std::fs;

use crate::{Bench, SIZES, STEPS};

/// A sweep that would not end in the life of this test.
const ENDLESS: &str = "steps.wat --invoke run --vary inline.budget=0..9 --no-skip";

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let bench = Bench::new();
    bench.write("main.rb", "require_relative 'part'");
    bench.write("part.rb", "puts 1");
    bench.write("d.toml", "version = 1");
    bench.write("input", "kept");
    for line in [
        "run steps.wat --stats ./steps.wat",
        "run steps.wat --set inline.budgte=1 --stats steps.wat",
        "run steps.wat --stdin input --timeline input",
        "run steps.wat --file input --save-profile input",
        "run main.rb --stats part.rb",
        "search steps.wat --save-profile steps.wat",
        "opt steps.wat --static -o steps.wat",
        "emit steps.wat --format wat -o steps.wat",
        "explain steps.wat --set inline.decisions=d.toml --format decisions -o d.toml",
        "diff steps.wat --b inline.budget=1 -o steps.wat",
        "explore main.rb -o main.rb",
    ] {
        let file = line.rsplit(' ').next().unwrap();
        let before = bench.read(file);
        bench.expect(line, 2, "is an input of this run");
        assert_eq!(bench.read(file), before, "{line}");
    }
    bench.expect("run steps.wat --stats both --timeline ./both", 2, "written twice");
}

#[test]
fn a_binary_module_can_be_optimised_in_place() {
    let bench = Bench::new();
    bench.succeed("emit steps.wat --format wasm --set opt.enabled=false -o steps.wasm");
    bench.succeed("opt steps.wasm --static -o beside.wasm");
    bench.succeed("opt steps.wasm --static -o ./steps.wasm");
    let [replaced, beside] = ["steps.wasm", "beside.wasm"].map(|name| fs::read(bench.path(name)).unwrap());
    assert_eq!(replaced, beside);
}

#[test]
fn a_place_that_cannot_be_written_is_found_before_the_run() {
    let bench = Bench::new();
    for (command, message) in [
        (format!("sweep {ENDLESS} --out sizes.toml/results"), "sizes.toml is not a folder"),
        (format!("sweep {ENDLESS} --shard 1/2 --out sizes.toml"), "sizes.toml is not a folder"),
        (format!("time {STEPS} --repeat 999 --out sizes.toml"), "sizes.toml is not a folder"),
        (format!("search {STEPS} --out sizes.toml"), "sizes.toml is not a folder"),
        (format!("run {STEPS} --stats absent/stats.json"), "cannot write absent/stats.json"),
        (format!("explain {STEPS} -o ."), "cannot write ."),
    ] {
        bench.expect(&format!("{command} -- 2000000000"), 2, message);
    }
    assert!(!bench.path("cache/points").exists());
}

#[test]
fn results_replace_no_file_of_the_users() {
    let bench = Bench::new();
    bench.write("sizes.toml", SIZES.replace("0..55:5", "0,50"));
    bench.succeed("sweep sizes.toml --shard 1/1 --out shard");
    let (search, time) =
        (format!("search {STEPS} --out theirs -- 9"), format!("time {STEPS} --out theirs -- 9"));
    for (line, name) in [
        ("sweep sizes.toml --out theirs", "results.csv"),
        ("sweep sizes.toml --out theirs", "steps.csv"),
        ("sweep sizes.toml --out theirs", "curve.png"),
        ("merge shard --out theirs", "manifest.json"),
        (&search, "decisions.toml"),
        (&time, "timings.csv"),
    ] {
        bench.write(&format!("theirs/{name}"), "mine");
        bench.expect(line, 2, &format!("{name} would be replaced"));
        assert_eq!(bench.files("theirs"), [(name.into(), b"mine".into())]);
        fs::remove_dir_all(bench.path("theirs")).unwrap();
    }
    bench.write("theirs/notes.txt", "mine");
    (0..2).for_each(|_| drop(bench.succeed("sweep sizes.toml --out theirs")));
    bench.write("theirs/policy.wat", "mine");
    bench.expect("new theirs", 2, "exists already");
    assert!(bench.read("theirs/notes.txt") == "mine" && !bench.path("theirs/experiment.toml").exists());
}

#[test]
fn a_write_that_fails_leaves_all_the_old_results() {
    let bench = Bench::new();
    bench.succeed("sweep sizes.toml --out out");
    let before = ["results.csv", "report.html"].map(|name| bench.read(&format!("out/{name}")));
    fs::remove_file(bench.path("out/curve.png")).unwrap();
    fs::create_dir(bench.path("out/curve.png")).unwrap();
    bench.write("sizes.toml", SIZES.replace("0..55:5", "0,50"));
    bench.expect("sweep sizes.toml --out out", 2, "cannot write out");
    assert_eq!(["results.csv", "report.html"].map(|name| bench.read(&format!("out/{name}"))), before);
    assert!(
        fs::read_dir(bench.path("out")).unwrap().all(|file| !file
            .unwrap()
            .file_name()
            .to_string_lossy()
            .starts_with('.'))
    );
}

#[test]
fn a_sweep_removes_the_drafts_of_a_killed_one_and_spares_those_of_a_running_one() {
    let bench = Bench::new();
    let drafts = ["killed00", "killed00abcdef", "unlocked123456", "running0", "running0abcdef"];
    let drafts = drafts.map(|name| format!("out/.inlab-draft-{name}"));
    drafts.iter().for_each(|name| bench.write(name, "half"));
    let running = fs::File::open(bench.path(&drafts[3])).unwrap();
    running.lock().unwrap();
    bench.succeed("sweep sizes.toml --out out");
    assert_eq!(drafts.map(|name| bench.path(&name).exists()), [false, false, false, true, true]);
}

#[test]
fn the_results_of_an_experiment_file_are_replaced_only_by_its_own() {
    let bench = Bench::new();
    let (short, amended) = (SIZES.replace("0..55:5", "0,50"), "sweep sizes.toml --vary inline.max_size=7");
    bench.write("sizes.toml", &short);
    bench.write("other.toml", format!("name = 'sizes'\n{short}"));
    bench.succeed("sweep sizes.toml");
    let own = bench.files("results/sizes");
    bench.expect("sweep other.toml", 2, "holds the results of");
    bench.expect("time other.toml", 2, "holds the results of");
    assert!(bench.files("results/sizes") == own);
    bench.succeed("sweep other.toml --out results/other");
    bench.succeed(amended);
    assert_eq!(bench.column("results/sizes/results.csv", "inline.max_size")[0], "7");
    bench.expect("sweep other.toml", 2, "holds the results of");
    bench.succeed("sweep ./sizes.toml");
}

#[test]
fn a_broken_submission_costs_no_other_its_grade() {
    let bench = Bench::new();
    let policy = |limit: usize| {
        format!(
            r#"(module (import "inlab_v1" "size" (func $size (result f64)))
                 (func (export "priority") (result f64) (f64.sub (f64.const {limit}) (call $size))))"#
        )
    };
    (0..12).for_each(|number| bench.write(&format!("class/{number:02}.wat"), policy(2 * number)));
    let experiment = r#"
        version = 1
        vary = { inline.policy = "class/*.wat" }
        workload = [
            { name = "short", file = "steps.wat", invoke = "run", args = 30 },
            { name = "long", file = "steps.wat", invoke = "run", args = 300 },
        ]
        plot = [{ name = "grades", relative_to = { inline.policy = "none" } }]"#;
    bench.write("class.toml", experiment);
    let grades = |said: String| -> Vec<String> {
        let ranked =
            said.split_once("Geometric means").unwrap().1.lines().filter(|line| line.contains("  class/"));
        let rows = ranked.take_while(|line| !line.contains("failed"));
        rows.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    };
    let fair = grades(bench.succeed("sweep class.toml"));
    bench.write("class/broken.wat", "(module");
    assert_eq!(
        grades(bench.expect("sweep class.toml", 1, "The other ranks and means are not affected")),
        fair
    );
    assert_eq!(fair.len(), 12);

    // The plot names each policy on its axis, and has the best one's mean.
    let (plot, best) = (bench.read("results/class/grades.svg"), fair[0].split(' ').nth(2).unwrap());
    for words in [
        "class/11.wat".into(),
        "failed; it has no mean".into(),
        format!("{:.2}", best.parse::<f64>().unwrap()),
    ] {
        assert!(plot.lines().any(|line| line == words), "{words}");
    }
}

#[test]
fn means_that_are_compared_are_over_the_same_workloads() {
    let bench = Bench::new();
    let experiment = r#"
        version = 1
        baseline = "none"
        workload = [
            { name = "short", file = "steps.wat", invoke = "run", args = 30 },
            { name = "long", file = "steps.wat", invoke = "run", args = 30000 },
        ]
        config = [
            { name = "none", set = { inline.policy = "none" } },
            { name = "default" },
            { name = "starved", set = { limit.fuel = 100000 } },
        ]
        plot = [{}]"#;
    bench.write("e.toml", experiment);
    let said = bench.expect("sweep e.toml", 1, "No rank for what failed: `starved`.");
    let fuel: Vec<f64> =
        bench.column("results/e/results.csv", "fuel").iter().flat_map(|f| f.parse()).collect();
    let (short, long) = (fuel[1] / fuel[0], fuel[4] / fuel[3]);
    let means: Vec<_> = said
        .lines()
        .filter_map(|line| line.strip_prefix("1     default ")?.split_whitespace().next())
        .collect();
    assert_eq!(means, [(short * long).sqrt(), short].map(|mean| format!("{mean:.3}")), "{said}");
}

#[test]
fn the_starter_runs_in_an_empty_folder_without_a_home() {
    let bench = Bench::new();
    fs::create_dir(bench.path("empty")).unwrap();
    for line in ["new .", "sweep experiment.toml --vary inline.budget=400"] {
        let mut command = bench.command(line);
        // No folder can be made below a file, not even by root.
        command.current_dir(bench.path("empty")).env("HOME", bench.path("sizes.toml/home"));
        let output = command.env_remove("INLAB_CACHE").env_remove("XDG_CACHE_HOME").output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
    assert_eq!(bench.column("empty/results/starter/results.csv", "status"), ["ok"; 2]);
}

#[test]
fn cycles_of_simd_are_said_not_to_be_those_of_vector_units() {
    const NOTE: &str = "SIMD ran lane by lane, so the cycles are not those of vector units";
    let bench = Bench::new();
    bench.write(
        "wide.wat",
        r#"(func (export "run") (param i32) (result i32) (i8x16.bitmask (i8x16.splat (local.get 0))))"#,
    );
    for (program, target, is_noted) in
        [("wide", "s390x", true), ("wide", "wasm", false), ("steps", "s390x", false)]
    {
        let line = format!(
            "run {program}.wat --target {target} --stats s.json --set compiler=native --invoke run -- 200"
        );
        assert_eq!(
            [bench.succeed(&line), bench.read("s.json")].map(|text| text.contains(NOTE)),
            [is_noted; 2],
            "{line}"
        );
    }
    let workload = |name| format!("[[workload]]\nfile = '{name}.wat'\ninvoke = 'run'\nargs = [200]\n");
    let head = "version = 1\ntargets = ['x86-64']\n[set]\ncompiler = 'native'\n";
    bench.write("both.toml", head.to_owned() + &workload("steps") + &workload("wide"));
    let sentence = format!("{NOTE}: wide.");
    bench.expect("sweep both.toml --out both", 0, &sentence);
    assert!(bench.read("both/report.html").contains(&sentence));
    assert_eq!(bench.column("both/results.csv", "scalar_simd"), ["", "2"]);
}

#[test]
fn results_say_when_a_profile_is_self_trained_or_partial() {
    let bench = Bench::new();
    let countdown = r#"(module (func (export "run") (param i32)
        (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))"#;
    bench.write("down.wat", countdown);
    let workload = |name: &str, training: &str| {
        format!(
            "[[workload]]\nname = '{name}'\nfile = 'down.wat'\ninvoke = 'run'\nargs = ['9']\n{training}\n"
        )
    };
    let workloads = [("own", ""), ("apart", "train_args = ['5']"), ("endless", "train_args = ['-1']")];
    let workloads = workloads.map(|(name, training)| workload(name, training)).concat();
    bench.write("e.toml", format!("version = 1\nset = {{ 'limit.fuel' = 10000 }}\n{workloads}"));
    bench.succeed("sweep e.toml --out out");
    assert_eq!(bench.column("out/results.csv", "self_trained"), ["1", "0", "0"]);
    assert_eq!(bench.column("out/results.csv", "training_cut_short"), ["0", "0", "1"]);
    let report = bench.read("out/report.html");
    assert!(report.contains("that was measured: own.") && report.contains("only its start: endless."));

    let run = "run down.wat --invoke run --set limit.fuel=10000";
    assert!(!bench.expect(&format!("{run} -- 9"), 0, "; self-trained").contains("cut short"));
    assert!(
        !bench.expect(&format!("{run} --train-args=-1 -- 9"), 0, "; training cut short").contains("self-")
    );
}

#[test]
fn the_statistics_tell_the_hosts_work_from_code_that_is_not_optimised() {
    let bench = Bench::new();
    bench.write("sine.rb", "p (1..2000).sum { |n| Math.sin(n) }\n");
    bench.succeed("explain sine.rb --set compiler=native --view method-stats --format json -o sine.json");
    let report: serde_json::Value = serde_json::from_str(&bench.read("sine.json")).unwrap();
    let host = report["rows"].as_array().unwrap().iter().find(|row| row["name"] == "(the host's work)");
    assert_eq!(host.unwrap()["cost"], report["run"]["metrics"]["host_fuel"]);
}
