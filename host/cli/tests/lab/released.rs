//! The files that earlier releases wrote still open whole. `released/` has one of each format, as it was written.

use std::fs;
use std::path::Path;

use inlab_lab::timeline::Timeline;
use inlab_lab::{Manifest, Results};
use inlab_runtime::policy::Decisions;
use serde_json::Value;

use crate::Bench;

const STORED: &str = "results/starter";
const CONTEST: &str = "--invoke checksum -- 20000";

/// A bench with the files of 0.2.0.
fn bench() -> Bench {
    fn copy(from: &Path, to: &Path) {
        if from.is_file() {
            return inlab_lab::write_atomically(to, &fs::read(from).unwrap()).unwrap();
        }
        let names = fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name());
        names.for_each(|name| copy(&from.join(&name), &to.join(&name)));
    }
    let bench = Bench::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lab/released/0.2.0"), &bench.path(""));
    bench
}

/// Fails unless each line of `new` starts with that of `old`. Later releases add their columns at the end.
#[track_caller]
fn assert_extends(new: &str, old: &str) {
    assert_eq!(new.lines().count(), old.lines().count());
    new.lines().zip(old.lines()).for_each(|(new, old)| assert!(new.starts_with(old), "{new}\n{old}"));
}

/// Whether all that is in `old` is in `new`.
fn holds(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(name, old)| holds(&new[name], old)),
        Value::Array(items) => items.iter().enumerate().all(|(index, old)| holds(&new[index], old)),
        _ => new == old,
    }
}

#[test]
fn an_experiment_and_its_policy_give_the_same_points() {
    let bench = bench();
    bench.succeed("sweep experiment.toml --out again");
    let points =
        |folder: &str| bench.table(&format!("{folder}/results.csv")).rows.into_iter().map(|row| row.point);
    assert!(points("again").eq(points(STORED)));
    let [new, old] = ["again", STORED].map(|folder| Manifest::read(&bench.path(folder)).unwrap());
    assert_eq!((new.experiment, new.inputs), (old.experiment, old.inputs));
    assert_ne!(bench.column("again/results.csv", "inlined").last().unwrap(), "0");
}

#[test]
fn results_and_their_manifest_lose_nothing() {
    let bench = bench();
    let results = Results::read(&bench.path(STORED).join("results.csv")).unwrap();
    for (table, name) in [(results.table, "results.csv"), (results.no_inlining, "no-inlining.csv")] {
        assert_eq!(
            String::from_utf8(table.cells().to_csv()).unwrap(),
            bench.read(&format!("{STORED}/{name}"))
        );
    }
    let manifest = serde_json::json!(Manifest::read(&bench.path(STORED)).unwrap());
    assert!(holds(&manifest, &bench.read(&format!("{STORED}/manifest.json")).parse().unwrap()));
    bench.succeed(&format!("plot {STORED}/results.csv -o plot.svg"));
    assert!(bench.read("plot.svg").contains("no inlining"));
}

#[test]
fn shards_merge_into_the_stored_results() {
    let bench = bench();
    bench.succeed("merge shards/1 shards/2 --out merged");
    for name in ["results.csv", "no-inlining.csv"] {
        assert_extends(&bench.read(&format!("merged/{name}")), &bench.read(&format!("{STORED}/{name}")));
    }
}

#[test]
fn shards_merge_although_their_settings_are_now_out_of_range() {
    let bench = bench();
    for file in ["shards/1/shard.json", "shards/2/shard.json"] {
        let mut shard: Value = bench.read(file).parse().unwrap();
        shard["manifest"]["experiment"]["set"] = serde_json::json!({ "profile.probability_log": "24" });
        bench.write(file, shard.to_string());
    }
    bench.succeed("merge shards/1 shards/2 --out merged");
    assert_extends(&bench.read("merged/results.csv"), &bench.read(&format!("{STORED}/results.csv")));
}

#[test]
fn a_timeline_loses_nothing() {
    let bench = bench();
    let table = Timeline::read(&bench.path("timeline.csv")).unwrap().table().unwrap();
    assert_extends(&String::from_utf8(table.to_csv()).unwrap(), &bench.read("timeline.csv"));
    bench.succeed("plot timeline.csv -o plot.svg");
}

#[test]
fn decisions_lose_nothing_and_are_followed() {
    let bench = bench();
    for name in ["shapes-decisions.toml", "contest-decisions.toml"] {
        let sites = |text: &str| text.lines().filter(|line| line.starts_with("  [")).collect::<String>();
        let text = bench.read(name);
        assert_eq!(sites(&Decisions::parse(&text).unwrap().to_string()), sites(&text));
    }
    let contest = format!("run contest.wat --set inline.decisions=contest-decisions.toml {CONTEST}");
    assert!(!bench.expect(&contest, 0, "inlined 4").contains("never met"));
    let shapes = bench.succeed("run shapes.rb --set inline.decisions=shapes-decisions.toml -- 300");
    assert!(!shapes.contains("never met"), "{shapes}");
}

#[test]
fn a_profile_a_cpu_file_and_ir_text_mean_what_they_did() {
    let bench = bench();
    let run = |options: &str| bench.succeed(&format!("run {options} {CONTEST}"));
    let answer = run("contest.wat --quiet");
    assert_eq!(run("contest.ir --quiet"), answer);

    assert_eq!(run("contest.wat --quiet --profile contest-profile.json --save-profile saved.json"), answer);
    let [new, old]: [serde_json::Value; 2] =
        ["saved.json", "contest-profile.json"].map(|name| bench.read(name).parse().unwrap());
    assert!(new["version"] == 2 && new["module"] == old["module"] && holds(&new["profile"], &old["profile"]));

    let [own, base] = ["cpu.toml", "zen5"].map(|target| run(&format!("contest.wat --target {target}")));
    assert!(own.starts_with(&answer) && own != base, "{own}{base}");
}
