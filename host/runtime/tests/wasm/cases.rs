//! Hand-written programs, each aimed at one hazard of inlining.

use std::fs;
use std::path::Path;

use inlab_runtime::{Job, capture};

fn check_all(target: &str, settings: &[&str]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wasm/cases");
    let mut checked = 0;
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().unwrap() == "wat" {
            let job = Job { invoke: Some("main".into()), target: target.into(), ..Job::new(&file) };
            let run = capture(&job.with(["compiler=native"]).unwrap().with(settings).unwrap()).unwrap();
            let expected = fs::read_to_string(file.with_extension("out")).unwrap();
            assert_eq!(
                run.stdout_text(),
                expected,
                "{} with {settings:?}: {:?}",
                file.display(),
                run.outcome
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
fn give_the_expected_results_at_every_setting() {
    for settings in [&[][..], &["opt.enabled=false"], &["inline.policy=none"], crate::FORCED] {
        check_all("wasm", settings);
    }
}
