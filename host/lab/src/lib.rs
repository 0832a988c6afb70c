//! Experiments, sweeps, plots and reports for inlab.
//!
//! A sweep from Rust, which is what `inlab sweep` does:
//!
//! ```
//! use inlab_lab::{Options, Sweep};
//!
//! let folder = tempfile::tempdir()?;
//! let program = "def double(x) = x + x\nputs (1..500).sum { |i| double(i) }\n";
//! std::fs::write(folder.path().join("double.rb"), program)?;
//! let experiment = r#"
//!     version = 1
//!     vary = { "inline.max_size" = "0,100" }
//!     workload = [{ file = "double.rb" }]
//! "#;
//! std::fs::write(folder.path().join("sizes.toml"), experiment)?;
//!
//! let sweep = Sweep::load(folder.path().join("sizes.toml"))?;
//! let findings = sweep.run(&Options { cache: None, ..Options::default() })?;
//! let table = &findings.results.table;
//! let fuel = |row: usize| table.metric(&table.rows[row], "fuel").expect("the point is ok");
//! assert!(fuel(1) < fuel(0));
//! findings.write(&folder.path().join("results"), None)?;
//! # anyhow::Ok(())
//! ```

mod account;
mod cache_folder;
mod check;
mod command;
pub mod experiment;
pub mod explain;
pub mod explore;
mod files;
mod folder;
mod groups;
mod inputs;
#[cfg(not(target_family = "wasm"))]
mod learn;
pub mod plot;
mod replace;
mod report;
mod results;
mod search;
mod sites;
mod starter;
mod statistics;
mod sweep;
mod table;
mod task;
pub mod timeline;
mod walk;
mod workers;

pub use cache_folder::keep_machine_code;
pub use check::check_module;
pub use command::CommandLine;
pub use experiment::Experiment;
pub use files::{shell_word, write_atomically};
pub use folder::{Output, REPORT_FILE};
pub use inputs::Inputs;
#[cfg(not(target_family = "wasm"))]
pub use learn::{Learned, Learning};
pub use replace::{check_writable, replace};
pub use report::Summary;
pub use results::{COST, NO_INLINING_FILE, RESULTS_FILE, ResultTable, Results, Row};
pub use search::{Found, Search, SearchSettings, Study};
pub use sites::{Price, Priced, PricedSite, PricedSweep, Pricing, Site, feature_columns, merge_sites};
pub use starter::write_starter;
pub use sweep::{
    Findings, Manifest, Options, Part, Shard, Stored, Sweep, TIMINGS_FILE, Timings, loaded_from, merge,
};
pub use table::Table;
pub use task::{Score, Task};
pub use workers::MAX_JOBS;
