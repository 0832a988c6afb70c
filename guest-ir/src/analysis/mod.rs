//! Facts about a function, each in a side table of its own. None of them survives a change to the graph.

mod call_graph;
mod cfg;
mod class;
mod dominators;
mod frequencies;
mod groups;
mod liveness;
mod loops;
mod survey;

pub use call_graph::CallGraph;
pub use cfg::{Cfg, EdgeId};
pub use class::{class_of, is_truthy_class, uncast};
pub use dominators::Dominators;
pub use frequencies::Frequencies;
pub use groups::Groups;
pub use liveness::Liveness;
pub use loops::{Loop, LoopData, Loops};
pub use survey::{Subtraction, Survey};
