//! The training run counts apart for each calling site, and an inlined copy goes by its own counts.

use inlab_guest_ir::aot::Profile;
use inlab_guest_ir::ir::{FuncId, Site};
use inlab_lab::explain::Explainer;
use inlab_runtime::aot::Program;
use inlab_runtime::trace::Detail;
use inlab_runtime::{File, Run, capture};

use crate::modules::{both_ways, job, looping, saved_profile, workload};
use crate::partial::{bulk, decisions, is_head};

fn profile(run: &Run) -> Profile {
    Program::new(&run.source).unwrap().profile(run).unwrap().0
}

/// `$apply` has six targets, but each of its callers gives it only one.
fn callbacks() -> String {
    let target = |n| format!("(func $t{n} (param i32) (result i32) (i32.add (local.get 0) (i32.const {n})))");
    let rest = format!(
        "(func $apply (param i32 i32) (result i32) (call_indirect (param i32) (result i32) (local.get 0) (i32.load8_u (local.get 1))))
         (memory 1) (data (i32.const 0) \"\\00\\01\\02\\03\\04\\05\") (table funcref (elem $t0 $t1 $t2 $t3 $t4 $t5)) {}",
        (0..6).map(target).collect::<String>()
    );
    let nest = |inner, n| format!("(call $apply {inner} (i32.const {n}))");
    looping(&(0..6).fold("(local.get $i)".into(), nest), &rest)
}

#[test]
fn each_copy_guards_the_targets_of_its_own_caller() {
    let text = callbacks();
    let guarded = |setting| {
        let decisions = decisions(&job("m.wat", &text).with([setting]).unwrap());
        let inner = decisions.into_iter().filter(|each| each.inlined && each.path.len() == 2);
        let mut pairs: Vec<_> =
            inner.map(|each| (each.path[0].site.as_u32(), each.callee.unwrap().as_u32())).collect();
        pairs.sort();
        pairs
    };
    assert_eq!(guarded("profile.callers=true"), [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6)]);
    assert!(!guarded("profile.callers=false").contains(&(5, 6)));
    both_ways("m.wat", &text);
}

#[test]
fn explain_shows_the_counts_of_each_caller() {
    let explainer = Explainer::run(&job("m.wat", &callbacks()), Detail::Events).unwrap();
    assert!(explainer.profiles().iter().any(|row| row.state == "t4 100 from main [4]"));
    let rows = explainer.decisions().unwrap();
    assert_eq!(rows.iter().find(|row| row.name == "t4").unwrap().receivers, [("t4".into(), 100)]);
}

#[test]
fn a_head_is_cut_for_the_caller_that_never_needs_the_rest() {
    let f = format!(
        "(func $f (param $x i32) (result i32) (if (local.get $x) (then {})) (local.get $x)) (memory 1)",
        bulk()
    );
    let text =
        looping("(i32.add (call $f (i32.shr_u (local.get $i) (i32.const 9))) (call $f (local.get $i)))", &f);
    let heads = |setting| {
        decisions(&job("m.wat", &text).with([setting]).unwrap()).iter().map(is_head).collect::<Vec<_>>()
    };
    assert_eq!(heads("profile.callers=true").iter().filter(|&&is_head| is_head).count(), 1);
    assert_eq!(heads("profile.callers=false"), [false, false]);

    let profile = profile(&job("m.wat", &text));
    let branches =
        |site| &profile.called_from(FuncId::at(0), FuncId::at(1), Site::at(site)).unwrap().branches;
    assert_eq!([branches(0), branches(1)], [&[[0, 100]], &[[99, 1]]]);
    assert_eq!(profile.functions[&FuncId::at(0)].branches, [[99, 101]]);
}

#[test]
fn a_callee_s_counts_for_a_site_agree_with_that_site_s_own() {
    let run = Run { args: vec!["small".into()], ..crate::read(workload("words.wasm")) };
    let apart = profile(&run);
    assert!(!apart.by_caller.is_empty());
    for &callee in apart.by_caller.keys() {
        for (caller, site, counts) in apart.callers(callee) {
            let at_site = &apart.functions[&caller].sites[&site];
            assert!(
                counts.entries == at_site.calls
                    || at_site.entries.values().any(|&calls| calls == counts.entries)
            );
        }
    }
}

#[test]
fn saved_counts_by_caller_are_used_if_asked_for_and_checked() {
    let job = job("m.wat", &callbacks());
    let saved = saved_profile(&job);
    let with = |text: &str| Run { profile: Some(File::new("m.profile", text)), ..job.clone() };
    for setting in ["profile.callers=true", "profile.callers=false"] {
        let [trained, read] = [job.clone(), with(&saved)].map(|run| decisions(&run.with([setting]).unwrap()));
        assert_eq!(trained, read);
    }
    let (totals, by_caller) = saved.split_once("by_caller").unwrap();
    for (old, new) in
        [("\"branches\":[]", "\"branches\":[[1,2]]"), ("{\"7\":", "{\"70\":"), ("{\"0\":", "{\"70\":")]
    {
        let damaged = format!("{totals}by_caller{}", by_caller.replacen(old, new, 1));
        let error = capture(&with(&damaged)).unwrap_err();
        assert!(error.to_string().contains("is damaged"), "{new}: {error:#}");
    }
}
