//! CPUs: reads and checks the data files that give the timing model its numbers.

mod check;
mod class;
mod file;

pub(crate) use class::Class;
pub use file::{Cache, Caches, Delay, Fetch, Forwarding, Pipeline, Prediction, Tables};
use inlab_emit::native::Isa;
use inlab_guest_ir::params::Params;
use toml::{Table, Value};

/// The version of the file format.
const VERSION: i64 = 1;
/// No CPU file comes near this many bytes.
const LARGEST_FILE: usize = 1 << 20;
/// How many kinds of unit a CPU may have.
pub(crate) const UNIT_KINDS: usize = 8;

macro_rules! built_in {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../cpus/", $name, ".toml")))),*] };
}

/// The name and the file of each built-in CPU.
pub const BUILT_IN: &[(&str, &str)] =
    built_in!("skylake" "zen3" "zen5" "z9" "z10" "zec12" "z13" "z14" "z15" "z16");
/// Other names of built-in CPUs.
pub const ALIASES: &[(&str, &str)] = &[("x86-64", "zen5"), ("s390x", "z14")];

/// Why a CPU cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{target}: {cause}")]
pub struct CpuError {
    /// The CPU's name or file.
    pub target: String,
    /// What is wrong, and where.
    pub cause: String,
}

/// What one class of operation costs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cost {
    /// Cycles from its last operand to its result.
    pub latency: f64,
    /// The dispatch slots that it takes.
    pub slots: u32,
    /// For each kind of unit, the cycles of work that it adds when they all share it.
    pub work: [f64; UNIT_KINDS],
}

/// A checked description of a CPU.
#[derive(Clone, Debug, PartialEq)]
pub struct Cpu {
    description: String,
    isa: Isa,
    pub(crate) pipeline: Pipeline,
    pub(crate) fetch: Fetch,
    pub(crate) prediction: Prediction,
    pub(crate) forwarding: Forwarding,
    pub(crate) caches: Caches,
    pub(crate) costs: Vec<Cost>,
}

impl Cpu {
    /// The built-in CPU called `target`.
    pub fn load(target: &str) -> Result<Cpu, CpuError> {
        let cause =
            || format!("no such target; expected wasm, {}, or the path of a CPU file", built_in_names());
        let text = built_in_text(target).ok_or_else(|| CpuError { target: target.into(), cause: cause() })?;
        Cpu::parse(target, text)
    }

    /// Reads the text of a CPU file. Errors call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Cpu, CpuError> {
        let tables = tables(text).and_then(|tables| {
            tables.try_into::<file::File>().map_err(|error| error.to_string().trim().replace('\n', " "))
        });
        tables.and_then(check::cpu).map_err(|cause| CpuError { target: name.into(), cause })
    }

    /// The same CPU with the `cpu.*` parameters that are not 0 in place of its own numbers.
    pub fn adjusted(mut self, params: &Params) -> Result<Cpu, CpuError> {
        params.check().map_err(|cause| CpuError { target: "the parameters".into(), cause })?;
        let settings = [
            (params.cpu_icache_kib, &mut self.caches.instruction.kib),
            (params.cpu_dcache_kib, &mut self.caches.data.kib),
            (params.cpu_l2_kib, &mut self.caches.l2.kib),
            (params.cpu_width, &mut self.pipeline.width),
            (params.cpu_window, &mut self.pipeline.window),
        ];
        for (value, field) in settings.into_iter().filter(|setting| setting.0 != 0) {
            *field = value;
        }
        if params.cpu_mispredict != 0 {
            self.pipeline.mispredict = params.cpu_mispredict.into();
        }
        self.fetch.width = self.fetch.width.max(params.cpu_width);
        Ok(self)
    }

    /// What its file says that it is.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The instructions that it has.
    pub fn isa(&self) -> Isa {
        self.isa
    }

    pub(crate) fn cost(&self, class: Class) -> &Cost {
        &self.costs[class as usize]
    }
}

/// The file of the built-in CPU that has this name or alias.
pub fn built_in_text(name: &str) -> Option<&'static str> {
    let find =
        |pairs: &[(&str, &'static str)], key| pairs.iter().find(|pair| pair.0 == key).map(|pair| pair.1);
    find(BUILT_IN, find(ALIASES, name).unwrap_or(name))
}

/// The names that stand for a built-in CPU.
pub fn names() -> impl Iterator<Item = &'static str> {
    ALIASES.iter().chain(BUILT_IN).map(|pair| pair.0)
}

fn built_in_names() -> String {
    names().collect::<Vec<_>>().join(", ")
}

/// The tables of a file, laid over those of the CPU that it is based on.
fn tables(text: &str) -> Result<Table, String> {
    if text.len() > LARGEST_FILE {
        return Err(format!("a CPU file may have at most {LARGEST_FILE} bytes"));
    }
    let mut own: Table = text.trim_start_matches('\u{feff}').parse().map_err(|error| format!("{error}"))?;
    match own.remove("version") {
        Some(Value::Integer(VERSION)) => {}
        Some(other) => return Err(format!("`version` is {other}, but this inlab reads version {VERSION}")),
        None => return Err(format!("a CPU file starts with `version = {VERSION}`")),
    }
    let Some(base) = own.remove("based_on") else { return Ok(own) };
    let Some(base_text) = base.as_str().and_then(built_in_text) else {
        return Err(format!("`based_on` is {base}, but must be one of {}", built_in_names()));
    };
    let mut all = tables(base_text)?;
    overlay(&mut all, own);
    Ok(all)
}

fn overlay(base: &mut Table, changes: Table) {
    for (key, change) in changes {
        match (base.get_mut(&key), change) {
            // An operation's units are one list, not separate settings.
            (Some(Value::Table(inner)), Value::Table(changes)) if key != "uses" => overlay(inner, changes),
            (_, change) => drop(base.insert(key, change)),
        }
    }
}
