//! Sets a job's parameters by name, with errors that help.

use anyhow::{Context, bail};
use inlab_guest_ir::params::{Params, SetError};

use crate::Job;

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
    // The part after the last dot counts too, so that `threshold` finds `inline.threshold`.
    let likeness = |candidate: &str| {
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
