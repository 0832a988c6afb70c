//! Runs an experiment from Rust, prints the cost of each point, and writes the plots and the report.
//!
//! `cargo run --release --example sweep -- experiments/guards.toml`

use anyhow::Context;
use inlab_lab::{COST, Options, REPORT_FILE, Sweep};

fn main() -> anyhow::Result<()> {
    let file = std::env::args_os().nth(1).context("name an experiment's file")?;
    let sweep = Sweep::load(file)?;
    let folder = sweep.default_folder()?;
    let findings = sweep.run(&Options::default())?;

    let results = &findings.results;
    for row in &results.table.rows {
        // `COST` is fuel on `wasm` and simulated cycles on a CPU. A point that failed has none.
        let cost = results.value(row, COST).map_or("failed".into(), |cost| cost.to_string());
        println!("{}: {cost}", results.table.describe(row));
    }

    findings.write(&folder, None)?;
    println!("See {}", folder.join(REPORT_FILE).display());
    Ok(())
}
