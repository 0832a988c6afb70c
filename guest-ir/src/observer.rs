//! A window on a compilation, for logs and reports. An observer cannot change the result.

use crate::ir::Function;

/// A step that has just changed a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Nothing has been inlined yet.
    Start,
    /// A dynamic call became guarded direct calls.
    Guard,
    /// A block was split at a call.
    Split,
    /// The callee's blocks were cloned in between the halves.
    Clone,
    /// The pass of this name ran.
    Pass(&'static str),
    /// The function reached a stage.
    Stage(Stage),
}

/// A point of the pipeline at which code can be printed and measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// After the inliner.
    Inlined,
    /// After the optimiser.
    Optimized,
    /// Only scalar operators are left.
    Lowered,
}

/// Sees a function after each step.
pub trait Observer {
    /// Called after `step` has changed `function`.
    fn step(&mut self, _step: Step, _function: &Function) {}
}

/// The observer that does not look.
impl Observer for () {}
