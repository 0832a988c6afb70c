//! Host calls: the few things that Ruby code cannot do for itself.

pub mod call;
