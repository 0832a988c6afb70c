//! The optimiser. `docs/optimiser.md` says what each pass does and why they come in this order.
//!
//! A pass is a function that changes a [`Function`] and says whether it did. It may leave dead code and empty
//! blocks behind, since [`simplify`] follows it.

mod blocks;
mod dead;
pub mod edit;
pub mod evaluate;
mod fold;
mod parameters;

use self::dead::Loads;
use crate::ir::{Function, Op, RubyOp};
use crate::observer::{Observer, Step};
use crate::params::Params;
use crate::verify::debug_verify;

/// The most times that passes which feed each other are repeated.
const MOST_ROUNDS: usize = 6;

/// The cheap clean-up: folding, value numbering, dead code, the graph and block parameters.
///
/// Instructions that survive keep their ids, and classes become visible to [`class_of`](crate::analysis::class_of).
pub fn simplify(function: &mut Function, params: &Params) {
    Pipeline { function, params, observer: &mut (), loads: Loads::MayTrap }.simplify();
}

/// The whole optimiser. It leaves no `Anchor`, and compacts the function.
pub fn optimize(function: &mut Function, params: &Params, observer: &mut dyn Observer) {
    let mut pipeline = Pipeline { function, params, observer, loads: Loads::MayTrap };
    pipeline.simplify();
    pipeline.finish();
}

/// The clean-up of Ruby code that has been lowered. Its loads never trap, so those that nobody reads go.
pub fn tidy(function: &mut Function, params: &Params, observer: &mut dyn Observer) {
    let mut pipeline = Pipeline { function, params, observer, loads: Loads::NeverTrap };
    pipeline.simplify();
    pipeline.finish();
}

struct Pipeline<'a> {
    function: &'a mut Function,
    params: &'a Params,
    observer: &'a mut dyn Observer,
    loads: Loads,
}

impl Pipeline<'_> {
    /// Runs `pass` if it is `enabled`, and gives its answer.
    fn run(&mut self, name: &'static str, enabled: bool, pass: impl FnOnce(&mut Function) -> bool) -> bool {
        enabled && {
            let changed = pass(self.function);
            debug_verify(self.function, name);
            self.observer.step(Step::Pass(name), self.function);
            changed
        }
    }

    fn simplify(&mut self) {
        let (params, loads) = (self.params, self.loads);
        for round in 1..=MOST_ROUNDS {
            self.run("fold", params.opt_fold || params.opt_gvn, |function| {
                fold::run(function, params);
                true
            });
            self.run("dce", params.opt_dce, |function| dead::run(function, loads));
            let fewer_choices = self.run("cfg", params.opt_cfg, blocks::run);
            let wanted = params.opt_parameters && round < MOST_ROUNDS;
            if !self.run("parameters", wanted, |function| parameters::run(function, params)) && !fewer_choices
            {
                break;
            }
        }
    }

    fn finish(&mut self) {
        let loads = self.loads;
        if remove_anchors(self.function) {
            self.run("dce", self.params.opt_dce, |function| dead::run(function, loads));
        }
        self.run("cfg", self.params.opt_cfg, blocks::run);
        self.function.compact();
    }
}

fn remove_anchors(function: &mut Function) -> bool {
    let mut found = false;
    for data in function.blocks.values_mut() {
        let before = data.insts.len();
        data.insts.retain(|&inst| function.insts[inst].op != Op::Ruby(RubyOp::Anchor));
        found |= data.insts.len() < before;
    }
    found
}
