//! The `inlab` command.

fn main() {}
