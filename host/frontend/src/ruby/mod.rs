//! The Ruby front end.

pub mod host;

pub use host::call::{Halt, HostReply, System};
