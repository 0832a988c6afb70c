//! Sets a job's parameters by name, with errors that help.

use std::path::Path;

use anyhow::{Context, bail};
use inlab_emulator::cpu;
use inlab_guest_ir::params::{Params, SetError};

use crate::Job;
use crate::machine::WASM;

impl Job {
    /// Sets one parameter. `--set`, `--vary` and experiment files all come through here.
    pub fn set(&mut self, name: &str, value: &str) -> anyhow::Result<()> {
        match self.params.set(name, value) {
            Ok(()) => crate::policy::check_setting(name, value),
            Err(SetError::Expected(expected)) => bail!("`{name}` must be {expected}, not `{value}`"),
            Err(SetError::Unknown) => {
                let hint = did_you_mean(name, Params::describe().iter().map(|param| param.name));
                bail!("there is no parameter `{name}`{hint} (`inlab params` lists them all)")
            }
        }
    }

    /// Refuses a target that is neither built in nor a sound CPU file.
    pub fn check_target(&self) -> anyhow::Result<()> {
        if self.target == WASM || cpu::built_in_text(&self.target).is_some() {
            return Ok(());
        }
        let Err(error) = cpu::Cpu::load(&self.target) else { return Ok(()) };
        let (path, message) = (Path::new(&self.target), error.to_string());
        let hint = match path.file_name().filter(|_| !path.exists()) {
            Some(name) => did_you_mean(&name.to_string_lossy(), cpu::names().chain([WASM])),
            None => suggest_key(&message),
        };
        bail!("{message}{hint}")
    }

    /// This job with each `NAME=VALUE` set in turn.
    pub fn with<S: AsRef<str>>(mut self, settings: impl IntoIterator<Item = S>) -> anyhow::Result<Job> {
        for setting in settings {
            let (name, value) = split_setting(setting.as_ref())?;
            self.set(name, value)?;
        }
        Ok(self)
    }
}

/// Splits `NAME=VALUE` at its first `=`.
pub fn split_setting(setting: &str) -> anyhow::Result<(&str, &str)> {
    let (name, value) =
        setting.split_once('=').with_context(|| format!("expected NAME=VALUE, not `{setting}`"))?;
    Ok((name.trim(), value.trim()))
}

/// The tail of an error message that suggests the known name nearest to `name`; empty if none is near.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    // Comparing takes the product of the lengths, and nobody misspells so long a name.
    if name.len() > 200 {
        return String::new();
    }
    let name = &name.to_lowercase();
    // The part after the last dot counts too, so that `threshold` finds `inline.threshold`.
    let likeness = |candidate: &str| {
        let candidate = &candidate.to_lowercase();
        let tail = candidate.rsplit('.').next().unwrap_or(candidate);
        let whole = strsim::normalized_damerau_levenshtein(name, candidate);
        whole.max(0.99 * strsim::normalized_damerau_levenshtein(name, tail))
    };
    let nearest = known.into_iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, nearest)) if likeness >= 0.4 => format!("; did you mean `{nearest}`?"),
        _ => String::new(),
    }
}

/// The same for serde's "unknown field `a`, expected one of `b`, `c`"; empty for any other message.
pub fn suggest_key(message: &str) -> String {
    let Some((_, rest)) = message.split_once("unknown ") else { return String::new() };
    let mut quoted = rest.split('`').skip(1).step_by(2);
    quoted.next().map(|name| did_you_mean(name, quoted)).unwrap_or_default()
}
