//! The subcommands, one file each.

use std::process::ExitCode;

pub use run::stats;

/// Declares each subcommand's variant and the call of its `execute`.
macro_rules! commands {
    ($($variant:ident in $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant(Box<$module::Options>),)*
        }

        impl Command {
            pub fn execute(self) -> anyhow::Result<ExitCode> {
                match self {
                    $(Command::$variant(options) => $module::execute(*options),)*
                }
            }
        }
    };
}

mod completions;
mod diff;
mod emit;
mod explain;
mod explore;
mod learn;
mod merge;
mod new;
mod opt;
mod params;
mod plot;
mod run;
mod search;
mod serve;
mod sites;
mod sweep;
mod table;
mod time;

// In the order of `--help`. A command's help is the doc comment of its `Options`.
commands! {
    Run in run,
    Sweep in sweep,
    Plot in plot,
    Table in table,
    Sites in sites,
    Search in search,
    Learn in learn,
    Time in time,
    Merge in merge,
    Explain in explain,
    Diff in diff,
    Emit in emit,
    Opt in opt,
    Explore in explore,
    Serve in serve,
    New in new,
    Params in params,
    Completions in completions,
}
