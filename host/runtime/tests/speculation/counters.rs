//! Invoke and back-edge profile nodes, and the phase that finalises them.

use inlab_runtime::trace::Detail;

use crate::{Run, run_with};

/// `odd` runs on every other iteration of a loop, 32,768 times.
const ALTERNATING: &str = "
def odd(i) = i + 1
def work(n)
  i = sum = 0
  while i < n
    sum += odd(i) if i & 1 == 1
    i += 1
  end
  sum
end
100.times { work(4) }
p work(65_536)
";

fn run(settings: &[&str]) -> Run {
    run_with(ALTERNATING, &[&["profile.optimized=true"], settings].concat(), Detail::Events)
}

/// The entries and the back edges that were counted for the function of this name.
fn counts(run: &Run, name: &str) -> [u64; 2] {
    *run.trace.counts.iter().find(|&(&function, _)| run.trace.name(function) == name).unwrap().1
}

fn is_optimized(run: &Run, name: &str) -> bool {
    run.trace.compilations.iter().any(|compilation| run.trace.title(compilation) == name)
}

#[test]
fn inlined_code_advances_the_counters_of_the_inlined_function() {
    let run = run(&[]);
    assert_eq!(counts(&run, "Object#odd"), [200 + 32_768, 0]);
    assert_eq!(counts(&run, "Object#work"), [101, 400 + 65_536]);
}

#[test]
fn graals_sampler_aliases_with_a_period_of_two_and_the_sound_one_does_not() {
    let estimate = |sampler| counts(&run(&["profile.probability_log=6", sampler]), "Object#odd")[0];
    let aliased = estimate("profile.sampler=graal");
    assert!(aliased.abs_diff(32_768) > 30_000, "all or nothing, not {aliased}");
    let sound = estimate("profile.sampler=sound");
    assert!(sound.abs_diff(32_768) < 4_000, "{sound}");
}

#[test]
fn an_audit_measures_the_error_of_sampling() {
    let error = |log| {
        run(&["profile.audit=true", "profile.sampler=graal", log]).outcome.metrics.count_error_ppm.unwrap()
    };
    assert_eq!(error("profile.probability_log=0"), 0);
    assert!(error("profile.probability_log=6") > 200_000);
}

#[test]
fn an_inlined_function_notifies_only_at_its_own_frequency() {
    let source = format!("{ALTERNATING}\np odd(1)");
    let notifies = |log| {
        is_optimized(&run_with(&source, &["profile.optimized=true", log], Detail::Events), "Object#odd")
    };
    assert!(!notifies("profile.inlinee_notify_log=-1"));
    assert!(notifies("profile.inlinee_notify_log=8"));
}

#[test]
fn a_method_is_simple_only_within_all_three_limits() {
    let source = "STEP = 2\ndef inc(x) = x + 1\ndef skip(x) = -x < STEP ? [x][0] : 0\ndef twice(x) = inc(x) * 2\n\
                  def spin(x) = (x -= 1 while x > 0)\nspin(skip(twice(3)))";
    let counted = |limits: &[&str]| {
        let settings = [&["compiler=native", "profile.simple_methods=false"], limits].concat();
        let run = run_with(source, &settings, Detail::Events);
        ["inc", "skip", "twice", "spin"].map(|name| counts(&run, &format!("Object#{name}"))[0] > 0)
    };
    assert_eq!(counted(&[]), [false, false, true, true], "operators and constants are no calls");
    assert_eq!(counted(&["profile.simple_indirect_calls=1"]), [false, false, false, true]);
    assert_eq!(
        counted(&["profile.simple_indirect_calls=1", "profile.simple_calls=0"]),
        [false, false, true, true]
    );
    assert_eq!(counted(&["profile.simple_size=1"]), [true; 4]);
}
