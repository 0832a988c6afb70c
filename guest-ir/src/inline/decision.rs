//! What a policy sees of a call site, what it answers, and the record of both.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::policy::BuiltIn;
use crate::ir::{FuncId, Function, Origin, Position, Site};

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
    /// The literal block that the site passes.
    pub block: Option<FuncId>,
}

/// What is known about a callee, wherever it is called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
        self.caller_size + self.growth + self.callee.size
    }
}

/// A number that a rule compares against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    /// `inline.threshold`, the least number of calls.
    Threshold,
    /// `inline.max_size`.
    MaxSize,
    /// `inline.budget`.
    Budget,
    /// `inline.max_depth`.
    MaxDepth,
    /// `inline.max_recursion`.
    MaxRecursion,
    /// `inline.max_targets`.
    MaxTargets,
    /// One of a built-in policy's own numbers.
    Own(BuiltIn, u8),
}

impl Limit {
    /// The parameter that sets it, and what is compared with it.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Limit::Threshold => ("inline.threshold", "calls"),
            Limit::MaxSize => ("inline.max_size", "size"),
            Limit::Budget => ("inline.budget", "growth"),
            Limit::MaxDepth => ("inline.max_depth", "depth"),
            Limit::MaxRecursion => ("inline.max_recursion", "recursion"),
            Limit::MaxTargets => ("inline.max_targets", "targets"),
            Limit::Own(policy, index) => {
                let number = policy.numbers()[usize::from(index)];
                (number.name, number.quantity)
            }
        }
    }
}

/// Why a call was inlined or kept.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reason {
    /// The site has run often enough and the callee is small enough.
    HotAndSmall,
    /// A number is on the wrong side of a limit. Setting the limit to `value` would let it pass.
    Beyond {
        /// The limit.
        limit: Limit,
        /// Its setting.
        setting: f64,
        /// The site's number.
        value: f64,
    },
    /// The callee is so small that nothing else counts.
    Trivial,
    /// The callee is small enough for any site.
    Small,
    /// The estimated cost is within the site's threshold.
    Cheap,
    /// This is the callee's only call.
    OnlyUse,
    /// The call passes a literal block, or is a `yield` to one.
    CarriesBlock,
    /// The site has run, and there is room.
    RemovesCalls,
    /// The policy inlines only calls that pass a literal block.
    NoBlock,
    /// The policy inlines only at sites with one target.
    Polymorphic,
    /// The policy does not inline a function into itself.
    Recursive,
    /// The policy inlines no callee of this size with calls or loops.
    CallsOrLoops,
    /// `inline.decisions` says so.
    Forced,
    /// `inline.rule` approves, or does not.
    Rule(bool),
    /// The policy module approves, or does not.
    Module(bool),
    /// The policy is `none`.
    NeverInline,
    /// `inline.blocks` is off.
    BlocksOff,
    /// `inline.replacements` is off.
    ReplacementsOff,
    /// The site has never run, so it has no known target.
    NeverRan,
    /// This is the plain call behind the guards of the site's inlined targets.
    Fallback,
    /// The callee is in the host.
    Imported,
    /// The callee uses a feature that the IR lacks.
    Opaque,
    /// The call saves too little for its size to be among those that `inline.module_growth` has room for.
    ModuleGrowth,
    /// The host or an opaque function can change the table, and no guard could tell.
    OpenTable,
    /// No target of the indirect call is frequent enough to pay for a guard.
    NoLikelyTarget,
}

impl Reason {
    /// Refuses for this reason if `condition` holds.
    pub fn refuse_if(self, condition: bool) -> Result<(), Reason> {
        if condition { Err(self) } else { Ok(()) }
    }

    /// Whether more calls would change the answer.
    pub fn is_too_few_calls(self) -> bool {
        matches!(self, Reason::NeverRan | Reason::Beyond { limit: Limit::Threshold, .. })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match *self {
            Reason::Beyond { limit, setting, value } => {
                let (parameter, quantity) = limit.names();
                let relation = if value < setting { '<' } else { '>' };
                // Fractions come from `f32`, whose further digits would be noise.
                let value = if value.fract() == 0.0 { value.to_string() } else { (value as f32).to_string() };
                return write!(f, "{quantity} {value} {relation} {parameter} {setting}");
            }
            Reason::HotAndSmall => "hot and small enough",
            Reason::Trivial => "trivially small",
            Reason::Small => "small enough",
            Reason::Cheap => "the cost is within the threshold",
            Reason::OnlyUse => "the only call of the callee",
            Reason::CarriesBlock => "passes or runs a literal block",
            Reason::RemovesCalls => "it ran, and there is room",
            Reason::NoBlock => "passes no literal block",
            Reason::Polymorphic => "the site has several targets",
            Reason::Recursive => "the call is recursive",
            Reason::CallsOrLoops => "the callee has calls or loops",
            Reason::Forced => "forced by inline.decisions",
            Reason::Rule(true) => "inline.rule approves",
            Reason::Rule(false) => "inline.rule refuses",
            Reason::Module(true) => "the policy module approves",
            Reason::Module(false) => "the policy module refuses",
            Reason::NeverInline => "inline.policy is none",
            Reason::BlocksOff => "inline.blocks is off",
            Reason::ReplacementsOff => "inline.replacements is off",
            Reason::NeverRan => "the site never ran",
            Reason::Fallback => "the plain call behind the guards",
            Reason::Imported => "the callee is an import",
            Reason::Opaque => "the callee uses a feature that the IR lacks",
            Reason::ModuleGrowth => "saves too little for its size under inline.module_growth",
            Reason::OpenTable => "the table can be changed from outside",
            Reason::NoLikelyTarget => "no target is frequent enough for a guard",
        })
    }
}

/// A policy's wish to inline a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Approval {
    /// Calls of higher priority get the budget first.
    pub priority: f32,
    /// Why.
    pub reason: Reason,
}

/// One call on the way from the function being compiled to a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    /// The function whose source holds the call.
    pub caller: FuncId,
    /// The call's number there.
    pub site: Site,
    /// The call's place in the source.
    pub position: Position,
}

/// The calls that lead to the site at `origin`, outermost first and that site last. This names a site.
pub fn path_to(function: &Function, origin: Origin, site: Site) -> Vec<Link> {
    let calls = std::iter::successors(Some((origin, site)), |(origin, _)| function.frames[origin.frame].call);
    let mut path: Vec<Link> = calls
        .map(|(origin, site)| Link {
            caller: function.frames[origin.frame].function,
            site,
            position: origin.position,
        })
        .collect();
    path.reverse();
    path
}

/// What became of one target of one call site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The site.
    pub path: Vec<Link>,
    /// The target; `None` for a call that stays dynamic.
    pub callee: Option<FuncId>,
    /// What the policy saw.
    pub features: Features,
    /// Whether it was inlined.
    pub inlined: bool,
    /// Why.
    pub reason: Reason,
}
