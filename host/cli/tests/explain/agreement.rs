//! `explain`, `diff`, `search` and the explorer's marks, slider and tree all say what the compiler decided.

use std::collections::BTreeSet;

use inlab_lab::explain::{Diff, Explainer, Verdict};
use inlab_lab::explore::exported_page;
use inlab_runtime::Run;
use inlab_runtime::policy::{Decisions, SiteName};
use inlab_runtime::trace::Detail;
use serde_json::Value;

use crate::{explain, own, path, program};

/// The sites that the compiler inlined, straight from its log.
fn inlined(explainer: &Explainer) -> BTreeSet<SiteName> {
    let decisions = explainer.trace.compilations.iter().flat_map(|each| &each.decisions);
    decisions.filter(|each| each.inlined).filter_map(|each| SiteName::of(each, &explainer.trace)).collect()
}

fn page(run: &Run) -> Value {
    let page = exported_page(run).unwrap();
    let data = page.split_once(r#"id="data">"#).unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(data).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The stored answer to `ask` at one stop of the slider.
fn stop<'p>(page: &'p Value, ask: &str, threshold: u32) -> &'p Value {
    &page["answers"][format!("{ask} wasm {threshold}")]
}

fn is_inlined(mark: &Value) -> bool {
    list(&mark["rulings"]).iter().any(|ruling| ruling["inlined"] == true)
}

/// The words that are marked as inlined, and those that are marked as kept, in the order of the source.
fn words(page: &Value, marks: &Value) -> [String; 2] {
    let place =
        |mark: &Value| ["line", "start", "end"].map(|key| mark["span"][key].as_u64().unwrap() as usize);
    [true, false].map(|wanted| {
        let places: BTreeSet<_> =
            list(marks).iter().filter(|mark| is_inlined(mark) == wanted).map(place).collect();
        let lines = Vec::from_iter(page["program"]["text"].as_str().unwrap().lines());
        let word = |[line, start, end]: [usize; 3]| &lines[line - 1][start..end];
        places.into_iter().map(word).collect::<Vec<_>>().join(" ")
    })
}

/// Checks every view of `run`, and of one more stop of its slider, against the compiler's log. Gives the page.
fn check(run: &Run, other_threshold: u32) -> Value {
    let (explainer, page) = (explain(run, Detail::Events), page(run));
    let (rows, truth) = (explainer.decisions().unwrap(), inlined(&explainer));
    assert!(!truth.is_empty());

    let explained = rows.iter().filter(|row| row.is_inlined()).filter_map(|row| row.site.clone());
    assert_eq!(explained.collect::<BTreeSet<_>>(), truth);

    let none = explain(&run.clone().with(["inline.policy=none"]).unwrap(), Detail::Events);
    let changes = Diff::new([&none, &explainer], None).unwrap().decisions;
    assert_eq!(changes.into_iter().map(|change| change.site).collect::<BTreeSet<_>>(), truth);

    let in_place = rows.iter().filter(|row| row.is_inlined() || row.verdict == Some(Verdict::Expanded));
    let in_tree = list(&stop(&page, "tree", run.params.inline_threshold)["rows"])
        .iter()
        .filter(|row| row["depth"] != 0);
    assert_eq!(
        in_tree
            .map(|row| (row["unit"].as_u64().unwrap(), row["function"].as_str().unwrap()))
            .collect::<BTreeSet<_>>(),
        in_place.map(|row| (row.unit as u64, row.function.as_str())).collect()
    );

    let other = run.clone().with([format!("inline.threshold={other_threshold}")]).unwrap();
    for explainer in [explainer, Explainer::run_unmeasured(&other).unwrap()] {
        let (point, truth) = (stop(&page, "run", explainer.run.params.inline_threshold), inlined(&explainer));
        assert_eq!(point["metrics"]["inlined"].as_u64(), explainer.outcome.metrics.inlined);
        for mark in list(&point["sites"]) {
            let endings: Vec<Vec<(String, u32)>> = serde_json::from_value(mark["endings"].clone()).unwrap();
            let is_true = |ending: &Vec<_>| truth.iter().any(|name| name.path.ends_with(ending));
            assert_eq!(is_inlined(mark), endings.iter().any(is_true), "{mark}");
        }
    }
    page
}

#[test]
fn a_call_that_is_inlined_only_in_a_later_compilation_is_marked_as_inlined() {
    let page = check(&program(path("docs/labs/shop.rb"), None, &[]).with(["jit.patience=0"]).unwrap(), 2_500);
    assert_eq!(words(&page, &stop(&page, "run", 2_500)["sites"])[0], "rounded tax times price sale");
}

#[test]
fn each_call_has_its_own_mark_and_a_hot_accessor_has_none() {
    for guard in ["inline.guard=deopt", "inline.guard=fallback"] {
        let page =
            check(&program(own("points.rb"), None, &[]).with([guard, "jit.patience=0"]).unwrap(), 2_500);
        assert_eq!(
            words(&page, &stop(&page, "run", 20)["sites"]),
            ["new new + + flip flip note length [", "new new puts"]
        );
    }
}

#[test]
fn the_views_agree_on_indirect_calls() {
    check(&program(path("host/cli/tests/lab/guard.wat"), Some("run"), &["900"]), 500);
}

#[test]
fn a_search_reports_the_decisions_that_its_best_run_made() {
    let (folder, file) = (tempfile::tempdir().unwrap(), own("points.rb"));
    let mut search = std::process::Command::new(env!("CARGO_BIN_EXE_inlab"));
    search.arg("search").arg(&file).args(["--evaluations", "4", "--out", "found"]);
    assert!(search.current_dir(&folder).output().unwrap().status.success());
    let best =
        Decisions::parse(&std::fs::read_to_string(folder.path().join("found/decisions.toml")).unwrap())
            .unwrap();
    let listed: BTreeSet<_> =
        best.sites.iter().filter(|(_, inlined)| **inlined).map(|(site, _)| site.clone()).collect();
    assert!(!listed.is_empty());
    let replay = Run { decisions: Some(best.into()), ..program(file, None, &[]) };
    assert_eq!(inlined(&Explainer::run_unmeasured(&replay).unwrap()), listed);
}
