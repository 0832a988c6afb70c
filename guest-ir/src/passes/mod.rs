//! The optimiser. `docs/optimiser.md` says what each pass does and why they come in this order.
//!
//! A pass is a function that changes a [`Function`] and says whether it did. It may leave dead code and empty
//! blocks behind, since [`simplify`] follows it.

mod blocks;
mod dead;
mod duplicate;
pub mod edit;
mod escape;
pub mod evaluate;
mod fold;
pub mod hot;
mod licm;
pub mod linear;
mod memory;
mod parameters;
mod ranges;
mod rotate;
mod sink;
mod states;
mod thread;

use self::dead::Loads;
use self::hot::Price;
use self::linear::Surroundings;
use crate::ir::{Function, Op, RubyOp};
use crate::observer::{Observer, Step};
use crate::params::Params;
use crate::text;
use crate::verify::verify;

/// The most times that passes which feed each other are repeated.
const MOST_ROUNDS: usize = 6;

/// The cheap clean-up: folding, value numbering, dead code, the graph and block parameters.
///
/// Instructions that survive keep their ids, and classes become visible to [`class_of`](crate::analysis::class_of).
pub fn simplify(function: &mut Function, params: &Params) {
    Pipeline::new(function, params, &mut (), Loads::MayTrap).simplify();
}

/// The whole optimiser, for a function that has been through [`simplify`]. It leaves no `Anchor`, and compacts the function.
pub fn optimize(function: &mut Function, params: &Params, observer: &mut dyn Observer) {
    let mut pipeline = Pipeline::new(function, params, observer, Loads::MayTrap);
    // The calls that need no state any more have let go of theirs.
    pipeline.remove_dead();
    pipeline.function.compact();
    let ruby = pipeline.function.insts.values().any(|data| matches!(data.op, Op::Ruby(_)));
    pipeline.thread();
    if ruby && pipeline.forward_loads() | pipeline.replace_objects() {
        pipeline.thread();
    }
    // Hoisted guards show classes before the loop, which lets more loads be carried round it or hoisted in turn.
    if pipeline.hoist() && ruby {
        pipeline.forward_loads();
        pipeline.hoist();
    }
    pipeline.improve("ranges", params.opt_ranges, ranges::run);
    if remove_anchors(pipeline.function) {
        pipeline.remove_dead();
    }
    pipeline.clean_graph();
    pipeline.improve("rotate", params.opt_rotate, rotate::run);
    if pipeline.run("states", ruby && params.opt_states, states::share) {
        pipeline.remove_dead();
    }
    pipeline.finish();
}

/// The same for code that keeps its data in linear memory. It compacts the function. Without a
/// `price`, it spends no code on hot paths.
pub fn optimize_wasm(
    function: &mut Function,
    module: &Surroundings,
    price: Option<Price>,
    params: &Params,
    observer: &mut dyn Observer,
) {
    let mut pipeline = Pipeline::new(function, params, observer, Loads::MayTrap);
    pipeline.improve("frames", params.opt_frames, |f| linear::frames::share_base(f, module));
    pipeline.function.compact();
    pipeline.run("copies", params.opt_memory, linear::copies::expand);
    pipeline.run("choices", params.opt_slots, |f| linear::addresses::load_before_choosing(f, module));
    pipeline.promote_slots(module);
    pipeline.thread();
    pipeline
        .run("write-back", params.opt_slots && params.opt_memory, |f| linear::stores::write_back(f, module));
    if pipeline.promote_slots(module) {
        pipeline.thread();
    }
    let price = price.filter(|price| price.is_within_reach(pipeline.function));
    if let Some(price) = price {
        let peeled = pipeline.improve("switches", params.opt_switches, |f| hot::switches::run(f, price));
        if peeled | pipeline.improve("tails", params.opt_tails, |f| hot::tails::run(f, price)) {
            pipeline.promote_slots(module);
            pipeline.thread();
        }
    }
    pipeline.improve("offsets", params.opt_offsets, |f| linear::addresses::fold_offsets(f, module));
    pipeline.improve("moves", params.opt_frames, |f| linear::moves::run(f, module));
    pipeline.hoist();
    pipeline.improve("ranges", params.opt_ranges, ranges::run);
    pipeline.improve("rotate", params.opt_rotate, rotate::run);
    if let Some(price) = price {
        pipeline.improve("unswitch", params.opt_unswitch, |f| hot::unswitch::run(f, price));
        // The smallest loops are doubled twice.
        let mut unroll = || pipeline.improve("unroll", params.opt_unroll, |f| hot::unroll::run(f, price));
        if unroll() {
            unroll();
        }
        pipeline.improve("bulk", params.opt_bulk, |f| hot::bulk::run(f, price));
    }
    pipeline.finish();
}

/// The clean-up of Ruby code that has been lowered. Its loads never trap, so those that nobody reads go.
pub fn tidy(function: &mut Function, params: &Params, observer: &mut dyn Observer) {
    let mut pipeline = Pipeline::new(function, params, observer, Loads::NeverTrap);
    pipeline.simplify();
    pipeline.thread();
    pipeline.run("licm", params.opt_licm, licm::run);
    pipeline.finish();
}

struct Pipeline<'a> {
    function: &'a mut Function,
    params: &'a Params,
    observer: &'a mut dyn Observer,
    loads: Loads,
    /// The passes that have found nothing to improve since the function last changed.
    idle: Vec<&'static str>,
}

impl<'a> Pipeline<'a> {
    fn new(
        function: &'a mut Function,
        params: &'a Params,
        observer: &'a mut dyn Observer,
        loads: Loads,
    ) -> Self {
        Pipeline { function, params, observer, loads, idle: Vec::new() }
    }

    /// Runs `pass` if it is `enabled`, and gives its answer.
    fn run(&mut self, name: &'static str, enabled: bool, pass: impl FnOnce(&mut Function) -> bool) -> bool {
        enabled && {
            let changed = pass(self.function);
            if changed {
                self.idle.clear();
            }
            if cfg!(debug_assertions)
                && let Err(error) = verify(self.function, None)
            {
                let code = text::line(self.function, error.block, error.inst, &Default::default());
                panic!("{name} broke the IR at `{code}`, {error}\n{:#}", self.function);
            }
            self.observer.step(Step::Pass(name), self.function);
            changed
        }
    }

    fn simplify(&mut self) {
        let (params, loads) = (self.params, self.loads);
        let mut order = self.function.reverse_postorder();
        for round in 1..=MOST_ROUNDS {
            self.run("fold", params.opt_fold || params.opt_gvn, |function| {
                fold::run(function, &mut order, params, loads);
                true
            });
            self.run("dce", params.opt_dce, |function| dead::run(function, &order, loads));
            let fewer_choices =
                self.run("cfg", params.opt_cfg, |function| blocks::run(function, &order, params));
            order = self.function.reverse_postorder();
            let wanted = params.opt_parameters && round < MOST_ROUNDS;
            if !self.run("parameters", wanted, |function| parameters::run(function, &order, params))
                && !fewer_choices
            {
                break;
            }
        }
    }

    /// Runs `pass` unless it is idle, and cleans up after it if it changed something.
    fn improve(
        &mut self,
        name: &'static str,
        enabled: bool,
        pass: impl FnOnce(&mut Function) -> bool,
    ) -> bool {
        let changed = self.run(name, enabled && !self.idle.contains(&name), pass);
        match changed {
            true => self.simplify(),
            false => self.idle.push(name),
        }
        changed
    }

    fn thread(&mut self) {
        for _ in 0..MOST_ROUNDS {
            if !self.improve("thread", self.params.opt_thread, thread::run) {
                break;
            }
        }
    }

    fn forward_loads(&mut self) -> bool {
        self.improve("loads", self.params.opt_loads, memory::forward::run)
    }

    /// A forwarded pointer shows which slot it points to, and a dead store may be all that let a frame escape.
    fn promote_slots(&mut self, module: &Surroundings) -> bool {
        let Params { opt_memory, opt_slots, .. } = *self.params;
        let rounds = (0..2 * MOST_ROUNDS).take_while(|_| {
            self.improve("memory", opt_memory, |function| linear::forward::run(function, module))
                | self.improve("slots", opt_slots, |f| linear::stores::remove_dead(f, module))
        });
        rounds.count() > 0
    }

    fn hoist(&mut self) -> bool {
        self.improve("licm", self.params.opt_licm, licm::run)
    }

    /// Scalar replacement, a layer of objects at a time.
    fn replace_objects(&mut self) -> bool {
        let (mut changed, mut unsimplified) = (false, false);
        for _ in 0..2 * MOST_ROUNDS {
            let mut progress = escape::Progress::default();
            self.run("escape", self.params.opt_escape, |function| {
                progress = escape::run(function);
                progress.replaced
            });
            unsimplified |= progress.replaced;
            if unsimplified && (progress.forwarded || !progress.replaced) {
                self.simplify();
                (changed, unsimplified) = (true, false);
            }
            if !progress.replaced && !self.improve("escape", self.params.opt_escape, escape::merge::run) {
                break;
            }
        }
        changed
    }

    fn remove_dead(&mut self) {
        let loads = self.loads;
        self.run("dce", self.params.opt_dce, |function| {
            dead::run(function, &function.reverse_postorder(), loads)
        });
    }

    fn clean_graph(&mut self) {
        let params = self.params;
        self.run("cfg", params.opt_cfg, |function| {
            blocks::run(function, &function.reverse_postorder(), params)
        });
    }

    fn finish(&mut self) {
        self.run("sink", self.params.opt_sink, sink::run);
        self.clean_graph();
        self.function.compact();
    }
}

fn remove_anchors(function: &mut Function) -> bool {
    let mut found = false;
    for data in function.blocks.values_mut() {
        let before = data.insts.len();
        data.insts.retain(|&inst| !matches!(function.insts[inst].op, Op::Ruby(RubyOp::Anchor)));
        found |= data.insts.len() < before;
    }
    found
}
