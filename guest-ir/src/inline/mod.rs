//! The inliner, for every source language.
//!
//! It works in rounds. First the language turns dynamic calls into direct calls behind guards. The policy then judges
//! each direct call, and the approved callees are spliced in. Last, the function is simplified, which may show new
//! calls to the next round: a `yield` whose block is now known, for example.
//!
//! Each step has a module of its own:
//!
//! - `inquiry` describes a call as a [`Question`].
//! - `trial` measures the callee, and `order` says which calls within it would be inlined with it.
//! - [`Decider::judge`] gives the verdict.
//! - `budget` says which of the approved calls there is room for.
//! - `splice` copies the callee in.

mod budget;
mod call;
mod decision;
mod facts;
mod flow;
mod inquiry;
mod order;
mod partial;
pub mod policy;
mod rank;
mod splice;
mod targets;
mod trial;

use std::rc::Rc;

pub use call::{Call, Link, RESTART};
pub use decision::Decision;
pub use facts::{CalleeFacts, Features, Question, SiteProfile, TrialFacts};
use inquiry::Candidate;
pub use inquiry::Inquiry;
use order::Group;
use policy::Decider;
pub use policy::{Approval, Limit, Reason};
pub use rank::Ranking;
use rustc_hash::FxHashMap;
pub use splice::{Gap, clone_into, split};
pub use targets::choose_targets;
use trial::Trials;

use crate::ir::{FuncId, Function};
use crate::observer::{Observer, Stage, Step};
use crate::params::Params;
use crate::passes;

/// The most nodes that a function may gain, whatever the settings. Growth can be exponential in the depth.
pub const MOST_GROWTH: u32 = 500_000;
/// The deepest that a call is inlined, whatever the settings. Each level takes a round over the whole function.
pub const MOST_DEPTH: u32 = 256;

impl CalleeFacts {
    /// Completes these facts with those that can be read from the code of `body`.
    pub fn of(self, body: &Function) -> Self {
        let order = body.reverse_postorder();
        let mut seen = cranelift_entity::EntitySet::new();
        let has_loop = order.iter().any(|&block| {
            seen.insert(block);
            body.blocks[block].terminator.edges.iter().any(|edge| seen.contains(edge.to))
        });
        let calls = Call::all_in(body, &order);
        let is_recursive = self.is_recursive || calls.iter().any(|call| call.callee == Some(body.id));
        let calls = calls.len() as u32;
        let size = order.iter().map(|&block| body.block_size(block)).sum();
        let trial = TrialFacts { size, hot_size: trial::hot_size(body), ..TrialFacts::default() };
        CalleeFacts { size, blocks: order.len() as u32, calls, has_loop, is_recursive, trial, ..self }
    }
}

/// What the inliner needs from a source language.
pub trait Language {
    /// Turns the dynamic calls of `function` that have likely targets into guarded direct calls.
    fn expose_calls(&mut self, function: &mut Function, inquiry: &mut Inquiry, observer: &mut dyn Observer);
    /// Makes the calls in a `copy` of a callee direct where it can, so that they can be counted. The copy is never
    /// run.
    fn reveal_calls(&mut self, copy: &mut Function, params: &Params) {
        passes::simplify(copy, params);
    }
    /// What policies see of the callee of `question`, or why it cannot be inlined.
    fn callee(&mut self, question: &Question) -> Result<CalleeFacts, Reason>;
    /// The code to put in the place of the call of `question`. [`Language::callee`] has been called for it already.
    fn body(&mut self, question: &Question) -> Rc<Function>;
    /// What the profile says about `call`.
    fn profile(&mut self, function: &Function, call: &Call) -> SiteProfile;
    /// Why a dynamic `call` is still there after the last round.
    fn why_dynamic(&mut self, function: &Function, call: &Call) -> Reason;
    /// Refuses a call before its callee is looked at, for a reason of the language's own.
    fn screen(&mut self, _question: &Question) -> Result<(), Reason> {
        Ok(())
    }
    /// Refuses a call that the policy has approved, for a reason of the language's own.
    fn veto(&mut self, _question: &Question) -> Result<(), Reason> {
        Ok(())
    }
    /// Treats `function` as the one being compiled, until [`Language::ascend`]. Gives how often it was entered, or 0
    /// if that is not known.
    fn descend(&mut self, _function: &Function) -> u64 {
        0
    }
    /// Goes back to the function that was being compiled before [`Language::descend`].
    fn ascend(&mut self) {}
}

/// What an inliner has learnt of callees, under `inline.trials` and the orders that decide calls beforehand.
#[derive(Default)]
pub struct Lessons {
    trials: Trials,
    /// The functions whose calls the order has decided beforehand.
    finished: FxHashMap<FuncId, Rc<Group>>,
}

/// Inlines into the function of one task.
pub struct Inliner<'a> {
    policy: Decider<'a>,
    params: &'a Params,
    /// The calls of all the program's sites. Without it, a site is ranked among those of its own function.
    ranking: Option<&'a Ranking>,
    trials: &'a mut Trials,
    finished: &'a mut FxHashMap<FuncId, Rc<Group>>,
    /// How many functions are waiting while the order decides the calls of one of their callees.
    waiting: u32,
}

impl<'a> Inliner<'a> {
    /// An inliner that goes by `lessons`, and adds to them.
    pub fn new(
        policy: Decider<'a>,
        params: &'a Params,
        ranking: Option<&'a Ranking>,
        lessons: &'a mut Lessons,
    ) -> Self {
        let Lessons { trials, finished } = lessons;
        Inliner { policy, params, ranking, trials, finished, waiting: 0 }
    }

    /// Inlines into `function`, and gives a decision for every call that it met.
    pub fn inline(
        &mut self,
        function: &mut Function,
        language: &mut dyn Language,
        observer: &mut dyn Observer,
    ) -> Vec<Decision> {
        observer.step(Step::Start, function);
        let params = self.params;
        let mut inquiry = Inquiry::new(function, self);
        loop {
            language.expose_calls(function, &mut inquiry, observer);
            let approved = inquiry.judge_new_calls(function, language);
            if approved.is_empty() {
                break;
            }
            splice_all(function, budget::spend(&mut inquiry, approved), language, observer);
            passes::simplify(function, params);
            inquiry.begin_round(function);
        }
        observer.step(Step::Stage(Stage::Inlined), function);
        inquiry.finish(function, language)
    }

    /// The rank of a site in the whole program, if there are counts for that.
    fn rank(&self, site: &Features) -> Option<f32> {
        Some(self.ranking?.rank(site.profile.calls as f64))
    }
}

fn splice_all(
    function: &mut Function,
    mut chosen: Vec<Candidate>,
    language: &mut dyn Language,
    observer: &mut dyn Observer,
) {
    // A split moves what follows the call, so going backwards leaves the other calls where they were found.
    chosen.sort_by_key(|candidate| std::cmp::Reverse(candidate.rank));
    for Candidate { call, question, .. } in chosen {
        let gap = split(function, call.block, call.index(function));
        observer.step(Step::Split, function);
        clone_into(function, &gap, call.site, &language.body(&question));
        observer.step(Step::Clone, function);
    }
}
