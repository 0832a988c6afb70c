//! What the page may ask. A request holds its program and its settings, and can name no file.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use base64::Engine;
use inlab_runtime::Run;
use inlab_runtime::files::has_extension;
use inlab_runtime::policy::Decisions;
use serde::Deserialize;

use super::grouped;
use super::problem::{BadSetting, Problem};
use super::sites::Ending;

/// The largest request that is read.
pub const MAX_REQUEST_BYTES: u64 = 6 << 20;
const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_BINARY_BYTES: usize = 4 << 20;
const MAX_FORCED: usize = 1_000;
const MOST_FUEL: u64 = 1_000_000_000;
const MOST_MEMORY: u64 = 256 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Ask {
    /// What the controls offer.
    Describe,
    /// One run, with its marks, its output and its warm-up.
    Run,
    /// Only the figures of a run.
    Point,
    /// The same for the unoptimised program.
    Reference,
    /// Whether a run did what the unoptimised program does, given the `record` in each one's answer.
    Check(String, String),
    /// The expansion tree, with measured costs.
    Tree,
    /// The graphs and the code of the compilation of this rank.
    Unit(usize),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    pub ask: Ask,
    #[serde(default)]
    pub program: Program,
    target: Option<String>,
    #[serde(default)]
    settings: BTreeMap<String, String>,
    /// The calls whose decision is forced, and whether each is inlined.
    #[serde(default)]
    forced: Vec<(Ending, bool)>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Program {
    /// Its extension gives the language.
    pub name: String,
    /// For a binary module, its bytes in Base64.
    pub text: String,
    invoke: String,
    args: Vec<String>,
}

/// The others name files, or concern the machine that answers.
pub(super) fn may_set(name: &str) -> bool {
    !["inline.decisions", "clock"].contains(&name) && !name.starts_with("wasmtime.")
}

impl Request {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        serde_json::from_str(text)
            .map_err(|error| Problem::plain(format!("The request is not valid: {error}")))
    }

    pub fn run(&self) -> anyhow::Result<Run> {
        let Program { name, invoke, args, .. } = &self.program;
        let mut run = Run::of(name, self.program.bytes()?)?.on(self.target.as_deref().unwrap_or("wasm"))?;
        (run.params.limit_fuel, run.params.limit_memory) = (MOST_FUEL, MOST_MEMORY);
        (run.invoke, run.args) = (Some(invoke.clone()).filter(|name| !name.is_empty()), args.clone());
        for (name, value) in &self.settings {
            let blame = |error| BadSetting { name: name.clone(), text: format!("{error:#}") };
            run = with_setting(run, name, value).map_err(blame)?;
        }
        ensure!(self.forced.len() <= MAX_FORCED, "more than {MAX_FORCED} calls are forced");
        if !self.forced.is_empty() {
            run.decisions = Some(Decisions { endings: self.forced.clone(), ..Decisions::default() }.into());
        }
        Ok(run)
    }
}

fn with_setting(run: Run, name: &str, value: &str) -> anyhow::Result<Run> {
    ensure!(may_set(name.trim()) && !name.contains('='), "`{name}` cannot be set on this page");
    let run = run.with([format!("{name}={value}")])?;
    let params = &run.params;
    ensure!(params.limit_fuel <= MOST_FUEL, "this page allows at most {} fuel", grouped(MOST_FUEL));
    ensure!(params.limit_memory <= MOST_MEMORY, "this page allows at most {} bytes", grouped(MOST_MEMORY));
    ensure!(params.fuel_model.metered() == params.fuel_model, "this page always counts fuel");
    Ok(run)
}

impl Program {
    fn bytes(&self) -> anyhow::Result<Vec<u8>> {
        let (bytes, limit) = if has_extension(&self.name, &["wasm"]) {
            let decoded = base64::prelude::BASE64_STANDARD.decode(&self.text);
            (decoded.context("the module is not in Base64")?, MAX_BINARY_BYTES)
        } else {
            (self.text.clone().into_bytes(), MAX_TEXT_BYTES)
        };
        ensure!(
            bytes.len() <= limit,
            "the program is larger than the {} KiB that this page takes",
            limit >> 10
        );
        Ok(bytes)
    }
}
