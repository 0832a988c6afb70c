//! The passes over linear memory keep their promises on generated programs with a shadow stack.

mod generator;

use std::hash::BuildHasher;

use generator::{HEAP, KEY, Manners};
use inlab_guest_ir::aot::Profile;
use inlab_guest_ir::ir::FuncId;
use inlab_runtime::aot::Program;
use inlab_runtime::machine::{Host, Machine, Stop, with_stack};
use inlab_runtime::trace::Detail;

use crate::hot::{EVERY_PASS, invented_profile};
use crate::{FORCED, seeds, setup};

const WITHOUT_PASSES: &[&str] = &["opt.memory=false", "opt.slots=false", "opt.frames=false"];

#[test]
fn with_nothing_assumed_no_byte_differs_at_an_import_a_trap_or_the_end() {
    let manners = [Manners::Lawless, Manners::Sly, Manners::Lawless, Manners::Wild];
    check("opt.assume=nothing", &manners, |memory| memory, |_, _| true);
}

#[test]
fn with_a_stack_assumed_results_stay_keys_are_wiped_and_the_stack_is_no_deeper() {
    let deepest = |memory: &[u8]| memory[..HEAP].iter().position(|&byte| byte != 0).unwrap_or(HEAP);
    let holds_key =
        |memory: &[u8]| memory[deepest(memory)..HEAP].windows(KEY.len()).any(|bytes| bytes == KEY);
    check(
        "opt.assume=stack",
        &[Manners::Sly, Manners::Tame, Manners::Sly, Manners::Wild],
        |memory| &memory[HEAP..],
        // Frames are aligned, and a slot's lowest bytes may well be zero.
        |before, after| deepest(after) / 16 >= deepest(before) / 16 && !holds_key(after),
    );
}

/// The part of memory that must stay the same.
type Watched = fn(&[u8]) -> &[u8];

/// Compares programs before and after optimisation. `holds` is given the memory of each at the end.
fn check(assume: &str, manners: &[Manners], watched: Watched, holds: impl Fn(&[u8], &[u8]) -> bool) {
    let (mut with_passes, mut without_passes) = (0, 0);
    for (seed, &manners) in seeds(64).zip(manners.iter().cycle()) {
        let text = generator::module(seed, manners);
        let program = Program::from_wasm(text.as_bytes()).unwrap();
        let before = behaviour(&program, None, &["opt.enabled=false"], watched);
        let profile = (seed % 3 == 0).then(|| invented_profile(&program, seed));
        let plain = [FORCED, WITHOUT_PASSES].concat();
        for (settings, fuel) in [
            (FORCED, &mut with_passes),
            (&plain, &mut without_passes),
            (&["compiler=native", "inline.max_size=60"], &mut 0),
            (&["compiler=native", "inline.policy=none", "opt.threshold=0"], &mut 0),
        ] {
            let after =
                behaviour(&program, profile.as_ref(), &[settings, EVERY_PASS, &[assume]].concat(), watched);
            let first = before.seen.iter().zip(&after.seen).find(|(before, after)| before != after);
            let right = before.seen == after.seen && holds(&before.memory, &after.memory);
            assert!(right, "seed {seed} with {settings:?}: {first:?} in\n{text}");
            *fuel += after.fuel;
        }
    }
    assert!(with_passes < without_passes, "the passes should have something to do");
}

struct Behaviour {
    /// Each result or trap, the stack pointer after it, and a hash of the watched memory then and at each import.
    seen: Vec<String>,
    memory: Vec<u8>,
    fuel: u64,
}

struct Watcher {
    watched: Watched,
    seen: Vec<String>,
}

impl Watcher {
    fn look(&mut self, machine: &mut dyn Machine) {
        let hash = rustc_hash::FxBuildHasher.hash_one((self.watched)(machine.memory()));
        self.seen.push(format!("memory {hash:x}"));
    }
}

impl Host for Watcher {
    fn call(&mut self, machine: &mut dyn Machine, _: FuncId, _: &[u64]) -> Result<u64, Stop> {
        self.look(machine);
        Ok(0)
    }
}

fn behaviour(program: &Program, profile: Option<&Profile>, settings: &[&str], watched: Watched) -> Behaviour {
    with_stack(|| {
        let (run, watcher) = (setup("wasm", settings), Watcher { watched, seen: Vec::new() });
        let mut process = program.compile(profile, &run, Detail::Nothing)?.start(&run, watcher)?;
        let [(_, main), (_, pointer)] = program.module.exports[..] else { unreachable!() };
        for x in 0..24 {
            let result = process.call(main, &[x * 0x0123_4567]).map_err(|stop| stop.to_string());
            let pointer = process.call(pointer, &[])?;
            process.with(&mut |watcher, machine| {
                watcher.seen.push(format!("{result:x?}, stack pointer {pointer:?}"));
                watcher.look(machine);
            });
        }
        let mut behaviour = None;
        process.with(&mut |watcher, machine| {
            let (seen, memory) = (std::mem::take(&mut watcher.seen), machine.memory().into());
            behaviour = machine.meter().fuel.map(|fuel| Behaviour { seen, memory, fuel });
        });
        anyhow::Ok(behaviour.unwrap())
    })
    .unwrap()
}
