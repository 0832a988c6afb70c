//! Generated programs print the same when they are optimised, under random settings, as when they are not.
//!
//! `INLAB_SEEDS` gives the number of programs and `INLAB_FIRST_SEED` the first. Use `--release` for more than a few.

use std::env;

use inlab_runtime::{Run, Status, capture};

use crate::generator;

pub fn number_from(variable: &str, default: u64) -> u64 {
    env::var(variable).map_or(default, |text| text.parse().unwrap())
}

#[test]
fn optimising_changes_no_output() {
    // By default the first program is a large one.
    let first = number_from("INLAB_FIRST_SEED", generator::SEEDS_PER_LARGE_PROGRAM);
    let count = number_from("INLAB_SEEDS", 6);
    let mut compilations = 0;
    for seed in first..first + count {
        let text = generator::program(seed);
        let job =
            Run::of(&format!("seed{seed}.rb"), text.as_str()).unwrap().with(["compiler=native"]).unwrap();
        let plain = capture(&job.clone().with(["opt.enabled=false"]).unwrap()).unwrap();
        assert_eq!(plain.outcome.status, Status::Ok, "seed {seed}: {:?}\n{text}", plain.outcome.message);

        let (target, settings) = generator::configuration(seed);
        let report = format!("seed {seed} on {target} with {settings:?}\n{text}");
        let job = job.on(target).unwrap().with(&settings).unwrap();
        let optimised = capture(&job).unwrap_or_else(|error| panic!("{error}: {report}"));
        assert_eq!(optimised.outcome.message, None, "{report}");
        assert_eq!(optimised.stdout_text(), plain.stdout_text(), "{report}");
        compilations += optimised.outcome.metrics.compilations.unwrap_or(0);
    }
    assert!(compilations >= count, "the programs never got hot");
}

#[test]
fn a_guard_that_stands_for_a_loops_exit_is_not_taken_early() {
    let job = Run::of("short.rb", "p [775811, 155, 124, 25]").unwrap();
    let settings = ["compiler=native", "profile.backedge_notify_log=1", "stress.deopt=every"];
    let run = capture(&job.with(settings).unwrap()).unwrap();
    assert_eq!(run.stdout_text(), "[775811, 155, 124, 25]\n");
}
