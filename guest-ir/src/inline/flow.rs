//! The features that a call has from its place in a function.

use std::cell::OnceCell;

use super::{Call, Features, Language, Ranking};
use crate::analysis::{Cfg, Dominators, Frequencies, Loops};
use crate::ir::Function;

/// The loops and frequencies of a function, while it does not change.
pub(super) struct Flow {
    loops: Loops,
    frequencies: Frequencies,
    ranking: OnceCell<Ranking>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        Flow { frequencies: Frequencies::new(function, &cfg, &loops), loops, ranking: OnceCell::new() }
    }

    /// The features of `call` that its place in `function` gives.
    pub fn features(&self, function: &Function, language: &mut dyn Language, call: &Call) -> Features {
        let arguments = call.arguments(function);
        Features {
            profile: language.profile(function, call),
            frequency: self.frequencies[call.block],
            loop_depth: self.loops.depth(call.block),
            arguments: arguments.len() as u32,
            constant_arguments: arguments.iter().filter_map(|&value| function.constant(value)).count() as u32,
            depth: function.frames[call.origin.frame].depth + 1,
            ..Features::default()
        }
    }

    /// The rank of a call with this `frequency` among the calls of `function`.
    pub fn rank(&self, function: &Function, frequency: f32) -> f32 {
        let ranking = self.ranking.get_or_init(|| {
            let calls = Call::all_in(function, &function.reverse_postorder());
            Ranking::new(calls.iter().map(|call| self.frequencies[call.block].into()))
        });
        ranking.rank(frequency.into())
    }
}
