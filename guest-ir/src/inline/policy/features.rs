//! The features of a site by name, as rules, policy modules and `inlab search` see them.
//!
//! This is version 1 of a public interface: features may be added, but none may change its name or meaning.

use crate::inline::Features;

/// One feature. Yes and no are 1 and 0.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    /// Its name.
    pub name: &'static str,
    /// What it means.
    pub help: &'static str,
    /// Reads it.
    pub of: fn(&Features) -> f64,
}

const fn feature(name: &'static str, of: fn(&Features) -> f64, help: &'static str) -> Feature {
    Feature { name, help, of }
}

/// Every feature.
#[rustfmt::skip]
pub const FEATURES: &[Feature] = &[
    feature("calls", |s| s.profile.calls as f64, "Calls that the site has seen; at a `yield`, runs of the block"),
    feature("block_runs", |s| s.profile.block_runs as f64, "Runs of the literal block that the site passes"),
    feature("passes_block", |s| s.profile.block.is_some().into(), "Whether the site passes a literal block"),
    feature("targets", |s| s.profile.targets.into(), "How many different targets the site has had"),
    feature("share", |s| s.profile.share.into(), "The fraction of the site's calls that went to this target"),
    feature("frequency", |s| s.frequency.into(), "Runs of the site per entry of the function being compiled"),
    feature("loop_depth", |s| s.loop_depth.into(), "How many loops enclose the site, inlined ones included"),
    feature("arguments", |s| s.arguments.into(), "How many operands the call has"),
    feature("constant_arguments", |s| s.constant_arguments.into(), "How many of them are constants"),
    feature("size", |s| s.callee.size.into(), "The callee's size in IR nodes"),
    feature("callee_blocks", |s| s.callee.blocks.into(), "How many basic blocks the callee has"),
    feature("callee_calls", |s| s.callee.calls.into(), "How many call sites the callee has"),
    feature("callee_entries", |s| s.callee.entries as f64, "How often the callee has been entered, from anywhere"),
    feature("has_loop", |s| s.callee.has_loop.into(), "Whether the callee has a loop"),
    feature("used_once", |s| s.callee.used_once.into(), "Whether this call is the callee's only use"),
    feature("is_block", |s| s.callee.is_block.into(), "Whether the callee is a Ruby block"),
    feature("is_core", |s| s.callee.is_core.into(), "Whether the callee is the Ruby version of a core method"),
    feature("depth", |s| s.depth.into(), "How deep the callee would be inlined; 1 in the function's own code"),
    feature("recursion", |s| s.recursion.into(), "How many of the enclosing frames are already the callee"),
    feature("caller_size", |s| s.caller_size.into(), "The size of the function being compiled, before inlining"),
    feature("growth", |s| s.growth.into(), "How many IR nodes that function has grown by so far"),
    feature("inlined", |s| s.inlined.into(), "How many calls have been inlined into it so far"),
    feature("compiled_size", |s| s.callee.compiled_size.into(), "The callee's size with its own inlining, once the JIT has optimised it; or else 0"),
    feature("trial_size", |s| s.callee.trial.size.into(), "The callee's size after its trial; `size` if it has had none"),
    feature("hot_size", |s| s.callee.trial.hot_size.into(), "That size without the branches that were never taken"),
    feature("folded_branches", |s| s.callee.trial.folded_branches.into(), "How many branches and guards the trial removed"),
    feature("folded_loads", |s| s.callee.trial.folded_loads.into(), "How many loads the trial removed"),
    feature("vanished_allocations", |s| s.callee.trial.vanished_allocations.into(), "How many allocations the trial removed, or found not to escape from the callee"),
    feature("rank", |s| s.rank.into(), "The share of all calls that hotter sites make: 0 for the hottest site"),
    feature("run_steps", |s| s.profile.run_steps as f64, "The branches and calls of the whole training run; 0 if there was none"),
    feature("is_indirect", |s| s.profile.is_indirect.into(), "Whether the site is an indirect call of Wasm"),
    feature("grouped", |s| s.callee.grouped.into(), "How many calls within the callee the order would inline with it"),
    feature("is_constructor", |s| s.callee.is_constructor.into(), "Whether the callee is a Ruby `initialize`"),
    feature("is_recursive", |s| s.callee.is_recursive.into(), "Whether the callee calls itself directly; in Ruby, by its own name on `self`"),
    feature("saved_calls", |s| s.saved_calls().into(), "The calls that inlining saves each time the site runs: 1, more for a group of `tree`, or less for a head"),
    feature("left_out", |s| s.callee.left_out.into(), "If the callee's features are those of its head: how many nodes more the whole has; or else 0"),
];
