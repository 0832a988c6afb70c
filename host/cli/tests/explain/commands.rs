//! The commands, as a user runs them.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;

use crate::{own, path};

fn attempt(command: &str, file: &std::path::Path, options: &str) -> Output {
    let settings = if command == "plot" { &[][..] } else { &["--set", "compiler=native"] };
    let mut inlab = Command::new(env!("CARGO_BIN_EXE_inlab"));
    inlab.arg(command).arg(file).args(settings).args(options.split_whitespace()).output().unwrap()
}

fn inlab(command: &str, file: &std::path::Path, options: &str) -> String {
    let output = attempt(command, file, options);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn shapes(command: &str, options: &str) -> String {
    inlab(command, &own("shapes.rb"), options)
}

fn steps(command: &str, options: &str) -> String {
    inlab(command, &path("host/cli/tests/lab/steps.wat"), &format!("{options} --invoke run -- 300"))
}

fn json(text: String) -> Value {
    serde_json::from_str(&text).unwrap()
}

fn has_line(text: &str, parts: &[&str]) -> bool {
    text.lines().any(|line| parts.iter().all(|part| line.contains(part)))
}

#[test]
fn each_view_fits_its_width_and_has_the_same_rows_in_csv_and_json() {
    for view in ["decisions", "profiles", "methods", "nodes", "method-stats", "node-stats"] {
        for width in [80, 132] {
            let text = steps("explain", &format!("--view {view} --width {width} --top 5"));
            assert!(text.lines().all(|line| line.chars().count() <= width), "{text}");
            assert!(text.contains(" more\n"), "{text}");
        }
        let csv = steps("explain", &format!("--view {view} --format csv"));
        let report = json(steps("explain", &format!("--view {view} --format json")));
        assert_eq!(csv.lines().count(), 1 + report["rows"].as_array().unwrap().len());
    }
}

#[test]
fn decisions_give_places_receivers_reasons_and_flips() {
    let text = shapes("explain", "--width 250 --all --function round");
    assert!(has_line(&text, &["inlined Square#area", "shapes.rb:20:18", "inline.max_"]), "{text}");
    assert!(has_line(&text, &["kept Object#rarely", "< inline.threshold 20", "inline.threshold="]), "{text}");
    assert!(has_line(&text, &["receivers: Square", "Circle"]), "{text}");
    assert!(has_line(&text, &["removed", "shapes.rb:23:3", "never ran"]), "{text}");
    assert!(!text.contains("Time.now"), "{text}");
}

#[test]
fn a_compilation_shows_the_receivers_that_it_knew_of() {
    let report = json(inlab("explain", &path("docs/labs/herd.rb"), "--format json -- 10"));
    let rows = report["rows"].as_array().unwrap().iter().filter(|row| row["tier"] == "optimized");
    let legs: Vec<_> = rows.filter(|row| row["name"].as_str().unwrap().ends_with("#legs")).collect();
    let knows_geese = |row: &Value| row["receivers"].to_string().contains("Goose");
    let inlines_geese =
        |unit: &Value| legs.iter().any(|row| row["unit"] == *unit && row["name"] == "Goose#legs");
    assert!(legs.iter().all(|row| knows_geese(row) == inlines_geese(&row["unit"])), "{legs:#?}");
    assert!(legs.iter().any(|row| knows_geese(row)) && !legs.iter().all(|row| knows_geese(row)));
}

#[test]
fn statistics_tell_specialisations_apart() {
    let report = json(shapes("explain", "--view node-stats --format json"));
    let rows = report["rows"].as_array().unwrap().iter().skip_while(|row| row["name"] != "call +").skip(1);
    let ways: Vec<_> =
        rows.take_while(|row| row["depth"] == 1).map(|row| row["name"].as_str().unwrap()).collect();
    assert!(ways.contains(&"[Integer#+]") && ways.contains(&"[Float#+]"), "{ways:?}");
}

#[test]
fn profiles_have_places_and_states() {
    let text = shapes("explain", "--view profiles");
    assert!(has_line(&text, &["shapes.rb:20:18", "receivers", "Square", "Circle"]), "{text}");
    assert!(has_line(&text, &["shapes.rb:14:", "exact class", "always Float"]), "{text}");
    assert!(!text.contains("array.rb"), "{text}");
}

#[test]
fn folded_stacks_add_up_to_the_fuel() {
    let fuel = json(steps("explain", "--format json"))["run"]["metrics"]["fuel"].as_u64();
    let stacks = steps("explain", "--format folded");
    assert!(stacks.contains(';'));
    assert_eq!(
        stacks.lines().map(|line| line.rsplit(' ').next()?.parse::<u64>().ok()).sum::<Option<u64>>(),
        fuel
    );
}

#[test]
fn written_decisions_replay_under_another_policy() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, steps("explain", "--format decisions --set inline.max_size=12")).unwrap();
    let forced = format!("inline.policy=none inline.decisions={}", file.path().display());
    let diff = json(steps("diff", &format!("--a inline.max_size=12 --b {forced} --format json")));
    assert_eq!(diff["decisions"], Value::Array(Vec::new()));
    assert!(diff["b"]["run"]["metrics"]["inlined"].as_u64() > Some(0));
}

#[test]
fn a_diff_names_the_decisions_and_accounts_for_the_change() {
    let diff = json(steps("diff", "--a inline.max_size=0 --b inline.max_size=12 --format json"));
    let sum = |list: &str, side: &str| {
        diff[list].as_array().unwrap().iter().map(|each| each[side].as_i64().unwrap()).sum::<i64>()
    };
    let metric = |side: &str, name: &str| diff[side]["run"]["metrics"][name].as_i64().unwrap();
    assert_eq!(sum("methods", "b") - sum("methods", "a"), metric("b", "fuel") - metric("a", "fuel"));
    assert_eq!(diff["decisions"].as_array().unwrap().len() as i64, metric("b", "inlined"));
    assert_eq!(diff["same_result"], true);
    assert!(steps("diff", "--b inline.max_size=0").contains("> inline.max_size 0"));
}

#[test]
fn a_run_that_ends_early_is_still_explained() {
    let text = steps("explain", "--set limit.fuel=3000");
    assert!(
        text.contains("ended early") && text.contains("not measured") && text.contains("inlined"),
        "{text}"
    );
    let unknown = attempt("explain", &own("operators.wat"), "--function chose");
    assert_eq!(unknown.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&unknown.stderr).contains("did you mean `choose`"));
}

#[test]
fn ruby_code_can_be_emitted() {
    assert!(has_line(
        &shapes("emit", "--stage inlined --function round"),
        &["inlined frame", "; block in Object#total"]
    ));
    assert!(shapes("emit", "--format wat --function rarely").starts_with("(func $\"Object#rarely"));
    assert!(
        shapes("emit", "--format asm --target z14 --function total")
            .contains("shapes.rb:20: sum += shape.area")
    );
    let file = tempfile::Builder::new().suffix(".wasm").tempfile().unwrap();
    shapes("emit", &format!("--format wasm -o {}", file.path().display()));
    inlab_runtime::aot::Program::from_wasm(&std::fs::read(file.path()).unwrap())
        .expect("the module is valid");
}

#[test]
fn a_timeline_accounts_for_the_run_and_can_be_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let (file, stats) = (folder.path().join("warm.csv"), folder.path().join("stats.json"));
    shapes("run", &format!("--timeline {} --stats {}", file.display(), stats.display()));
    let (timeline, stats) =
        (inlab_lab::timeline::Timeline::read(&file).unwrap(), json(fs::read_to_string(stats).unwrap()));
    assert_eq!(Some(timeline.events.iter().filter_map(|event| event.interval).sum()), stats["fuel"].as_u64());
    let text = fs::read_to_string(&file).unwrap();
    let count = |event: &str| text.lines().filter(|line| line.starts_with(event)).count() as u64;
    assert_eq!((count("reading,"), Some(count("compile,"))), (90, stats["compilations"].as_u64()));
    assert!(count("deopt,") > 0 && Some(count("deopt,")) == stats["deopts"].as_u64());

    fs::write(&file, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    inlab("plot", &file, "");
    let svg = fs::read_to_string(file.with_extension("svg")).unwrap();
    assert!(svg.contains(&format!("deoptimised ({})", count("deopt,"))));
}

#[test]
fn several_stages_have_the_figures_of_each_alone() {
    let stages = ["inlined", "optimized", "lowered"];
    for (view, stage) in
        ["methods", "nodes", "method-stats", "node-stats"].into_iter().zip(stages.iter().cycle())
    {
        let figures = |stages: &str, pointer: &str| {
            let report = json(shapes("explain", &format!("--view {view} --stage {stages} --format json")));
            let figure =
                |row: &Value| (row["name"].to_string(), row.pointer(pointer).unwrap().as_u64().unwrap());
            let mut figures: Vec<_> = report["rows"].as_array().unwrap().iter().map(figure).collect();
            figures.retain(|&(_, nodes)| nodes > 0);
            figures.sort();
            figures
        };
        let alone = figures(stage, if view.ends_with("stats") { "/nodes/sum" } else { "/deep/count" });
        assert!(
            !alone.is_empty() && alone == figures(&stages.join(","), &format!("/{stage}/count")),
            "{view}"
        );
    }
    let text = shapes("explain", "--view method-stats --stage lowered,inlined --width 200");
    assert!(has_line(&text, &["inlined  lowered"]) && has_line(&text, &["Object#round", "→"]), "{text}");
    let csv = shapes("explain", "--view methods --stage inlined,lowered --format csv");
    assert!(
        has_line(&csv, &["inlined_count", "lowered_allocs"]) && !csv.contains("optimized_count"),
        "{csv}"
    );
}

#[test]
fn how_a_run_was_trained_is_no_difference() {
    let text = steps("diff", "--b inline.policy=none");
    assert!(text.contains("self-trained") && !text.contains("self_trained"), "{text}");
    assert!(!steps("diff", "--b inline.policy=none --format csv").contains("training_cut_short"));
}
