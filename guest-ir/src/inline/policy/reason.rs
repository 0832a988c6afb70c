//! What a policy answers, and how that reads in a log.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{BuiltIn, Turn};
use crate::params::Order;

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
    /// `inline.min_share`.
    MinShare,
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
            Limit::MinShare => ("inline.min_share", "share"),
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
    /// The calls that it saves are worth its size.
    Pays,
    /// This order has decided on it beforehand, as one of a group.
    Grouped(Order),
    /// The policy inlines only calls that pass a literal block.
    NoBlock,
    /// The policy inlines only at sites with one target.
    Polymorphic,
    /// The policy takes the callee for a native method.
    Native,
    /// The callee is a constructor, whose object may then need no allocation.
    Constructor,
    /// The policy `random` picked the call.
    Chance,
    /// The policy does not inline a function into itself, or one that calls itself.
    Recursive,
    /// The policy inlines no callee of this size with calls or loops.
    CallsOrLoops,
    /// `inline.decisions` says so.
    Forced,
    /// `inline.decisions` gives the site this turn, which is more than a yes or a no.
    Replayed(Turn),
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
    /// The call has not yet run often enough to pay for the compiling that inlining it would take.
    Unpaid,
    /// This is the plain call behind the guards of the site's inlined targets.
    Fallback,
    /// The callee is in the host.
    Imported,
    /// The call goes through a reference, and nothing that a guard could compare tells which function that is.
    UnknownReference,
    /// The call saves too little for its size to be among those that `inline.module_growth` has room for.
    ModuleGrowth,
    /// The caller is recursive, and its frame would grow by more than `inline.frame_growth`.
    FrameGrowth,
    /// The host can change the table, and no guard could tell.
    OpenTable,
    /// None of the frequent targets of the indirect call would be inlined.
    NoWantedTarget,
    /// The function would pass [`MOST_GROWTH`](crate::inline::MOST_GROWTH) or [`MOST_DEPTH`](crate::inline::MOST_DEPTH).
    Ceiling,
}

impl Reason {
    /// Refuses for this reason if `condition` holds.
    pub fn refuse_if(self, condition: bool) -> Result<(), Reason> {
        if condition { Err(self) } else { Ok(()) }
    }

    /// Whether it comes from `inline.decisions`.
    pub fn is_forced(self) -> bool {
        matches!(self, Reason::Forced | Reason::Replayed(_))
    }

    /// Whether more calls would change the answer.
    pub fn is_too_few_calls(self) -> bool {
        matches!(self, Reason::NeverRan | Reason::Unpaid | Reason::Beyond { limit: Limit::Threshold, .. })
            || matches!(self, Reason::Replayed(Turn::Wait | Turn::WaitUnseen))
    }
}

impl Turn {
    /// The reason that a call gets when this turn is forced on it.
    pub(super) fn reason(self) -> Reason {
        match self {
            Turn::Inline | Turn::Keep | Turn::KeepUnseen => Reason::Forced,
            _ => Reason::Replayed(self),
        }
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
            Reason::Pays => "saves enough calls for its size",
            Reason::Grouped(Order::Tree) => "in one group with its caller",
            Reason::Grouped(Order::Module) => "taken from the module's heap",
            Reason::Grouped(_) => "inlined into its caller first",
            Reason::NoBlock => "passes no literal block",
            Reason::Polymorphic => "the site has several targets",
            Reason::Native => "the callee is native in JRuby",
            Reason::Constructor => "a constructor, and small enough",
            Reason::Chance => "chosen at random",
            Reason::Recursive => "the call or its callee is recursive",
            Reason::CallsOrLoops => "the callee has calls or loops",
            Reason::Forced => "forced by inline.decisions",
            Reason::Replayed(_) => "kept this time by inline.decisions",
            Reason::Rule(true) => "inline.rule approves",
            Reason::Rule(false) => "inline.rule refuses",
            Reason::Module(true) => "the policy module approves",
            Reason::Module(false) => "the policy module refuses",
            Reason::NeverInline => "inline.policy is none",
            Reason::BlocksOff => "inline.blocks is off",
            Reason::ReplacementsOff => "inline.replacements is off",
            Reason::NeverRan => "the site never ran",
            Reason::Unpaid => "too few calls so far to pay for compiling it",
            Reason::Fallback => "the plain call behind the guards",
            Reason::Imported => "the callee is an import",
            Reason::UnknownReference => "no guard can tell which function the reference is",
            Reason::ModuleGrowth => "saves too little for its size under inline.module_growth",
            Reason::FrameGrowth => "a recursive caller's frame would outgrow inline.frame_growth",
            Reason::OpenTable => "the table can be changed from outside",
            Reason::NoWantedTarget => "no frequent target would be inlined",
            Reason::Ceiling => "no setting allows more growth or depth",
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
