//! Random Ruby-level functions show the same calls, exits and results before and after the optimiser.

use inlab_guest_ir::ir::{FuncId, Function};
use inlab_guest_ir::params::Params;
use inlab_guest_ir::text;

use crate::{generate, interpret, joins, seeds};

/// The random function of this seed.
pub fn function(seed: u64) -> Function {
    parse(&generate::function(seed))
}

fn parse(source: &str) -> Function {
    let module = text::parse(source).unwrap_or_else(|error| panic!("{error} in\n{source}"));
    module.body(FuncId::at(0)).unwrap()
}

/// For every third seed, some passes are off.
fn params(seed: u64) -> Params {
    let (mut params, mut random) = (Params::default(), fastrand::Rng::with_seed(seed));
    for switch in Params::describe().iter().filter(|described| described.name.starts_with("opt.")) {
        if seed.is_multiple_of(3) && switch.default == "true" && random.u8(..4) == 0 {
            params.set(switch.name, "false").unwrap();
        }
    }
    params
}

#[test]
fn optimised_functions_behave_the_same() {
    let (mut returned, mut allocations) = (0, [0, 0]);
    for seed in seeds(200) {
        let (before, params) = (function(seed), params(seed));
        let mut after = before.clone();
        // A second time for some, since the passes must also cope with their own output.
        (0..=u32::from(seed % 4 == 1)).for_each(|_| crate::optimize(&mut after, &params));
        for x in [0, 1, 2, 7, -3] {
            let expected = interpret::run(&before, x);
            let found = std::panic::catch_unwind(|| interpret::run(&after, x));
            let found = found.unwrap_or_else(|_| panic!("seed {seed}, x = {x}:\n{before:#}\n{after:#}"));
            let (end, calls) = found.events.split_last().unwrap();
            // It may leave earlier than it must, with the state that it had there.
            let left_early =
                expected.events.starts_with(calls) && expected.anchors.contains(&(calls.len(), end.clone()));
            let same = expected.events == found.events || left_early;
            assert!(same, "seed {seed}, x = {x}:\n{before:#}\n{after:#}\n{expected:#?}\n{found:#?}");
            returned += u64::from(end.starts_with("return"));
            allocations = [allocations[0] + expected.allocations, allocations[1] + found.allocations];
        }
    }
    // Otherwise the test would say little.
    assert!(returned > 2 * seeds(200).end, "only {returned} runs got to their end");
    assert!(allocations[1] * 4 < allocations[0] * 3, "allocations only fell as {allocations:?}");
}

#[test]
fn objects_that_meet_at_joins_keep_their_identity() {
    for seed in seeds(1000) {
        let before = parse(&joins::function(seed));
        let mut after = before.clone();
        crate::optimize(&mut after, &Params::default());
        for x in [0, 1, 2, 7] {
            let [expected, found] = [&before, &after].map(|function| interpret::run(function, x).events);
            assert_eq!(expected, found, "seed {seed}, x = {x}:\n{before:#}\n{after:#}");
        }
    }
}
