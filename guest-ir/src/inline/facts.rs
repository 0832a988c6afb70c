//! What a policy sees of a call site.

use serde::{Deserialize, Serialize};

use super::Link;
use crate::ir::FuncId;
use crate::params::Order;

/// What the profile says about one target of one call site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SiteProfile {
    /// Calls that the site has seen. For a `yield` to a known block, the runs of that block.
    pub calls: u64,
    /// Runs of the literal block that the site passes.
    pub block_runs: u64,
    /// How many different targets the site has had.
    pub targets: u32,
    /// The fraction of the site's calls that went to this target.
    pub share: f32,
    /// Whether it is an indirect call of Wasm.
    pub is_indirect: bool,
    /// The branches and calls of the whole training run, as a measure of its length; 0 if there was none.
    pub run_steps: u64,
    /// The literal block that the site passes.
    pub block: Option<FuncId>,
}

/// What is left of a callee once it has been simplified for one site. Without a trial nothing has folded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrialFacts {
    /// Its size in IR nodes.
    pub size: u32,
    /// That size without the branches that the profile has never seen taken.
    pub hot_size: u32,
    /// How many of its branches and guards are gone.
    pub folded_branches: u32,
    /// How many of its loads are gone.
    pub folded_loads: u32,
    /// How many of its allocations are gone, and how many new objects it is given and does not hand on.
    pub vanished_allocations: u32,
}

/// What is known about a callee. It includes the calls that the order has grouped with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CalleeFacts {
    /// Its size in IR nodes.
    pub size: u32,
    /// Its size with all that was inlined into it, if the JIT has optimised it; or else 0.
    pub compiled_size: u32,
    /// How many basic blocks it has.
    pub blocks: u32,
    /// How many calls it makes.
    pub calls: u32,
    /// Whether it has a loop.
    pub has_loop: bool,
    /// How often it has been entered, from anywhere.
    pub entries: u64,
    /// Whether one call is its only use, so that inlining that call removes it.
    pub used_once: bool,
    /// Whether it is a Ruby block.
    pub is_block: bool,
    /// Whether it is the Ruby version of a core method.
    pub is_core: bool,
    /// Whether it is `Integer#times`.
    pub is_times: bool,
    /// Whether it is a Ruby `initialize`.
    pub is_constructor: bool,
    /// Whether it calls itself directly.
    pub is_recursive: bool,
    /// What is left of it at this site.
    pub trial: TrialFacts,
    /// How many calls within it are inlined with it.
    pub grouped: u32,
    /// How often the grouped calls run for each entry of the callee, if they would otherwise stay calls.
    pub grouped_runs: f32,
    /// If these facts describe only the callee's head, the number of nodes that the head leaves out. Otherwise 0.
    pub left_out: u32,
    /// The share of the calls that need more than the head, and so still call the whole callee.
    pub restarts: f32,
}

/// All that a policy may look at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Features {
    /// The site's profile.
    pub profile: SiteProfile,
    /// The callee.
    pub callee: CalleeFacts,
    /// How often the site runs for each entry of the function being compiled.
    pub frequency: f32,
    /// The share of all calls that hotter sites make.
    pub rank: f32,
    /// How many loops enclose the site, inlined ones included.
    pub loop_depth: u32,
    /// How many operands the call has.
    pub arguments: u32,
    /// How many of them are constants.
    pub constant_arguments: u32,
    /// The depth that the callee would be inlined at; 1 for a site of the function being compiled.
    pub depth: u32,
    /// How many of the enclosing frames are already the callee.
    pub recursion: u32,
    /// The size of the function being compiled before any inlining.
    pub caller_size: u32,
    /// How much it has grown since.
    pub growth: u32,
    /// How many calls have been inlined into it.
    pub inlined: u32,
}

impl Features {
    /// The size that the function being compiled would have with this callee inlined.
    pub fn size_after(&self) -> u32 {
        self.caller_size + self.growth + self.callee.trial.size
    }

    /// The nodes that inlining adds. The call and its arguments go, and so does the callee's return.
    pub fn added_size(&self) -> u32 {
        self.callee.trial.size.saturating_sub(self.arguments + 2)
    }

    /// The calls that inlining saves each time the site runs.
    pub fn saved_calls(&self) -> f32 {
        1.0 + self.callee.grouped_runs - self.callee.restarts
    }
}

/// Should this callee be inlined at this site?
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// The site.
    pub path: Vec<Link>,
    /// The target.
    pub callee: FuncId,
    /// What the policy sees.
    pub features: Features,
    /// Whether it only asks what the answer would be. Nothing is inlined on the answer to a probe.
    pub is_probe: bool,
    /// The order that has decided to inline it already, as part of a group.
    pub grouped_by: Option<Order>,
    /// If the host has forced decisions, the number that it gave to this question.
    pub ticket: Option<u32>,
}

impl Question {
    /// A question that has not been put yet.
    pub fn new(path: Vec<Link>, callee: FuncId, features: Features, is_probe: bool) -> Self {
        Question { path, callee, features, is_probe, grouped_by: None, ticket: None }
    }

    /// Adds the features that depend on the callee.
    pub(super) fn learn(&mut self, callee: CalleeFacts) {
        // One `each` inside another is the same function twice, but it is not recursion. It is recursion only if the
        // same block comes round again.
        let repeated = self.features.profile.block.unwrap_or(self.callee);
        let copies = self.path.iter().filter(|link| link.caller == repeated && !callee.is_core);
        (self.features.callee, self.features.recursion) = (callee, copies.count() as u32);
    }
}
