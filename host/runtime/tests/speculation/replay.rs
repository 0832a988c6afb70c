//! A file of decisions gives the run that it was written from, whatever policy it is replayed under.

use std::sync::Arc;

use inlab_guest_ir::inline::policy::Turn;
use inlab_runtime::policy::Decisions;
use inlab_runtime::trace::Detail;
use inlab_runtime::{Run, capture, capture_traced};

/// Records `name` under each group of settings, and replays it under `other`. Gives all the turns that came up.
fn check(name: &str, args: &[&str], target: &str, recordings: &[(&[&str], &[&str])]) -> Vec<Turn> {
    inlab_lab::keep_machine_code();
    let file = format!("{}/../../experiments/workloads/{name}", env!("CARGO_MANIFEST_DIR"));
    let run = inlab_lab::Inputs::default().program(file).unwrap().on(target).unwrap();
    let run =
        Run { args: args.iter().map(|&arg| arg.into()).collect(), ..run }.with(["compiler=native"]).unwrap();
    let mut turns = Vec::new();
    for &(settings, other) in recordings {
        let recording = Run { decisions: Some(Arc::default()), ..run.clone().with(settings).unwrap() };
        let (recorded, trace) = capture_traced(&recording, Detail::Nothing).unwrap();
        let decisions = Decisions::parse(&trace.decided.to_string()).unwrap();
        turns.extend(decisions.turns.values().flatten());

        let replay = Run { decisions: Some(decisions.into()), ..run.clone().with(other).unwrap() };
        let (replayed, again) = capture_traced(&replay, Detail::Nothing).unwrap();
        assert_eq!(replayed.outcome.metrics, recorded.outcome.metrics, "{name} under {settings:?}");
        assert_eq!(replayed.outcome.sensitivity.unmet, []);
        assert!(again.decided == trace.decided, "{name} under {settings:?}");
        if settings.is_empty() || !run.source.is_ruby() {
            let unrecorded = capture(&run.clone().with(settings).unwrap()).unwrap();
            assert_eq!(unrecorded.outcome.metrics, recorded.outcome.metrics, "{name} under {settings:?}");
        }
    }
    turns
}

#[test]
fn a_run_under_the_jit_replays_exactly() {
    let mut turns =
        check("search.rb", &[], "wasm", &[(&[], &[]), (&["inline.budget=150"], &["inline.policy=none"])]);
    let custom = (&["inline.rule=calls > 300 && size < 40"][..], &[][..]);
    turns.extend(check(
        "phases.rb",
        &[],
        "wasm",
        &[custom, (&["inline.policy=none"], &["inline.policy=truffle"])],
    ));
    for turn in [Turn::Inline, Turn::Later, Turn::NoRoom, Turn::KeepUnseen, Turn::Wait, Turn::WaitUnseen] {
        assert!(turns.contains(&turn), "no run has {turn:?}");
    }
}

#[test]
fn regions_replay_exactly() {
    let thrifty = (&["jit.allowance=0"][..], &["jit.allowance=0", "inline.policy=none"][..]);
    let turns = check("pipeline.rb", &[], "wasm", &[thrifty]);
    assert!(turns.contains(&Turn::Inline) && turns.contains(&Turn::WaitUnseen));
}

#[test]
fn a_module_replays_exactly() {
    let tight = ["inline.budget=100", "inline.module_growth=5"];
    let turns = check("words.wasm", &["small"], "wasm", &[(&tight, &["inline.policy=none"])]);
    assert!(turns.contains(&Turn::Later));
}

#[test]
fn heads_replay_exactly_under_a_policy_that_inlines_whole_callees() {
    let heads = ["inline.partial=true", "profile.callers=true"];
    check("words.wasm", &["small"], "wasm", &[(&heads, &["inline.policy=v8"])]);
}

#[test]
fn every_order_replays_exactly_under_a_policy_with_another() {
    for order in ["inline.order=bottom-up", "inline.order=tree"] {
        let recorded = [order, "inline.trials=true", "inline.budget=200"];
        check("layers.rb", &[], "wasm", &[(&recorded, &["inline.policy=v8"])]);
        check("words.wasm", &["small"], "wasm", &[(&recorded, &["inline.policy=none"])]);
    }
    let module = ["inline.order=module", "inline.budget=200"];
    check("words.wasm", &["small"], "wasm", &[(&module, &["inline.policy=graal"])]);
}
