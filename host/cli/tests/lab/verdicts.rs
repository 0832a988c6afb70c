//! What a policy is asked, which targets get guards, and which values a parameter takes.

use inlab_guest_ir::params::Params;

use crate::Bench;

/// A call in a loop that goes to each of three functions in turn.
const GUARD: &str = "guard.wat --invoke run";

/// The same in Ruby.
const RECEIVERS: &str = "class A; def f(x) = x + 1; end
class B; def f(x) = x + 5; end
class C; def f(x) = x - 3; end
all, x, n = [A.new, B.new, C.new], 0, 0
while n < 9000
  x = all[n % 3].f(x)
  n += 1
end
puts x";

fn bench() -> Bench {
    let bench = Bench::new();
    bench.write("guard.wat", include_str!("guard.wat"));
    bench.write("receivers.rb", RECEIVERS);
    bench
}

/// The rows of `explain`.
fn calls(bench: &Bench, program: &str, settings: &str) -> Vec<serde_json::Value> {
    let text = bench.succeed(&format!("explain {program} --set {settings} --format json -- 900"));
    let mut values = serde_json::Deserializer::from_str(&text).into_iter::<serde_json::Value>();
    values.next().unwrap().unwrap()["rows"].as_array().unwrap().clone()
}

/// How many different functions were inlined.
fn inlined(bench: &Bench, program: &str, settings: &str) -> usize {
    let rows = calls(bench, program, settings);
    let names = rows.iter().filter(|row| row["verdict"] == "inlined").map(|row| row["name"].as_str());
    names.collect::<std::collections::BTreeSet<_>>().len()
}

#[test]
fn a_target_is_probed_with_the_features_that_its_direct_call_will_have() {
    let bench = bench();
    for (rule, expected) in [
        ("loop_depth>0", 3),
        ("loop_depth==0", 0),
        ("caller_size>0&&arguments==1&&constant_arguments==0", 3),
        ("frequency>290&&frequency<310", 3),
    ] {
        assert_eq!(inlined(&bench, GUARD, &format!("inline.rule={rule}")), expected, "{rule}");
    }
}

/// A module that can use `$site`, `$is_probe`, a counter `$n` and a memory.
fn module(body: &str) -> String {
    format!(
        r#"(module (import "inlab_v1" "site_number" (func $site (result f64)))
             (import "inlab_v1" "is_probe" (func $is_probe (result f64)))
             (memory 1) (global $n (mut f64) (f64.const 0))
             (func (export "priority") (result f64) {body}))"#
    )
}

#[test]
fn a_module_with_state_can_tell_probes_and_sites_apart() {
    let bench = bench();
    let counts_real_questions =
        "(global.set $n (f64.add (global.get $n) (f64.sub (f64.const 1) (call $is_probe))))
        (f64.sub (f64.const 3) (global.get $n))";
    bench.write("first_two.wat", module(counts_real_questions));
    assert_eq!(inlined(&bench, GUARD, "inline.policy=first_two.wat"), 2);

    // A target has the same number in its probe and behind its guard.
    bench.write("second.wat", module("(f64.convert_i32_u (f64.eq (call $site) (f64.const 1)))"));
    assert_eq!(inlined(&bench, GUARD, "inline.policy=second.wat"), 1);

    // Under the JIT a question with more calls than the program makes in all is marked as a probe.
    let traps_unless_marked = module(
        "(if (i32.ne (f64.gt (call $calls) (f64.const 40000)) (f64.eq (call $is_probe) (f64.const 1)))
           (then unreachable))
         (f64.sub (call $calls) (f64.const 2000))",
    );
    let import = r#"(module (import "inlab_v1" "calls" (func $calls (result f64)))"#;
    bench.write("later.wat", traps_unless_marked.replace("(module", import));
    bench.write("receivers.rb", RECEIVERS.replace("9000", "40000"));
    assert_eq!(inlined(&bench, "receivers.rb", "inline.policy=later.wat"), 3);
}

#[test]
fn a_module_remembers_nothing_of_an_attempt_that_grew_too_much() {
    let bench = bench();
    let refuses_the_first_site_once = "(if (f64.eq (call $site) (f64.const 0)) (then
          (if (f64.ne (global.get $n) (f64.const 0)) (then unreachable))
          (global.set $n (f64.const 1))))
        (call $site)";
    bench.write("once.wat", module(refuses_the_first_site_once));
    bench.write("words.wasm", include_bytes!("../../../../experiments/workloads/words.wasm"));
    bench.succeed("run words.wasm --set inline.policy=once.wat --set inline.module_growth=0 -- small");
}

#[test]
fn ruby_and_wasm_choose_the_same_targets() {
    let bench = bench();
    for (setting, expected) in [
        ("inline.max_targets=0", 0),
        ("inline.max_targets=1", 1),
        ("inline.max_targets=2", 2),
        ("inline.min_share=0.3", 3),
        ("inline.min_share=0.4", 0),
    ] {
        for program in [GUARD, "receivers.rb"] {
            assert_eq!(inlined(&bench, program, setting), expected, "{program} with {setting}");
        }
        bench.expect(&format!("run receivers.rb --set {setting}"), 0, "9000\n");
    }
    let rows = calls(&bench, GUARD, "inline.min_share=0.4");
    let flip = rows.iter().find_map(|row| row["flip"][0].as_str()).unwrap();
    assert_eq!((flip, inlined(&bench, GUARD, flip)), ("inline.min_share=0.33", 3));
}

#[test]
fn a_share_that_is_set_is_one_of_all_the_calls_of_a_site() {
    let bench = bench();
    let program = "class A; def id = 1; end; class B; def id = 2; end; class C; def id = 3; end
        def ask(object) = object.id
        objects, count = [A, A, B, A, C, A, B, A, B, A].map(&:new), 0
        ask(objects[(count += 1) % 10]) while count < 200";
    bench.write("uneven.rb", program);
    for (share, expected) in [("0.7", 0), ("0.5", 1), ("0.2", 2), ("0.05", 3), ("auto", 3)] {
        assert_eq!(inlined(&bench, "uneven.rb", &format!("inline.min_share={share}")), expected, "{share}");
    }
}

#[test]
fn a_target_that_gets_no_guard_is_explained_and_searched() {
    let bench = bench();
    let rows = calls(&bench, GUARD, "inline.max_size=0");
    let refused = rows.iter().filter(|row| row["flip"][0] == "inline.max_size=2");
    assert_eq!(refused.map(|row| row["name"].as_str().unwrap()).collect::<Vec<_>>(), ["a", "b", "c"]);

    bench.expect(&format!("search {GUARD} --out found -- 900"), 0, "Proved optimal");
    assert_eq!(bench.read("found/sites.csv").lines().skip(1).count(), 3);
}

#[test]
fn a_value_out_of_range_is_refused() {
    let bench = bench();
    for (settings, message) in [
        ("profile.probability_log=4000", "must be a whole number from 0 to 20, not `4000`"),
        ("profile.probability_log=15 --set profile.backedge_extra_log=6", "add up to at most 20, not 21"),
        ("profile.invoke_notify_log=32", "from 0 to 31"),
        ("profile.backedge_notify_log=0", "from 1 to 31"),
        ("profile.inlinee_notify_log=-2", "from -1 to 31"),
        ("inline.min_share=25", "must be a number from 0 to 1"),
        ("inline.min_share=NaN", "must be a number from 0 to 1"),
        ("cpu.window=3", "from 16 to 1600, or 0"),
    ] {
        for program in [GUARD, "receivers.rb"] {
            bench.expect(&format!("run {program} --set {settings} -- 9"), 2, message);
        }
    }
    bench.expect("sweep receivers.rb --vary profile.probability_log=0,4000", 2, "from 0 to 20");
    let ends = "--set profile.probability_log=20 --set profile.invoke_notify_log=31 --set profile.backedge_notify_log=31";
    bench.expect(&format!("run receivers.rb {ends}"), 0, "9000\n");
    assert_eq!(Params::default().check(), Ok(()));
}
