//! The tables of an experiment whose keys are the names of parameters.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use inlab_runtime::split_setting;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::MAX_POINTS;
use super::values::{expand_all, parse_values};
use crate::files;
use crate::groups::distinct;

type Object = Map<String, Value>;

/// Names with one value each, in the order written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Object", into = "Object")]
pub struct Settings(pub Vec<(String, String)>);

impl Settings {
    /// Reads `NAME=VALUE` words, as a command line gives them.
    pub fn parse<S: AsRef<str>>(words: &[S]) -> anyhow::Result<Settings> {
        let pair = |word: &S| split_setting(word.as_ref()).map(|(name, value)| (name.into(), value.into()));
        Ok(Settings(words.iter().map(pair).collect::<anyhow::Result<_>>()?))
    }

    /// Each name and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

impl TryFrom<Object> for Settings {
    type Error = String;

    fn try_from(object: Object) -> Result<Self, String> {
        let pair = |(name, value): (String, Value)| match scalar(&value) {
            Ok(text) => Ok((name, text)),
            Err(error) => Err(format!("`{name}`: {error}")),
        };
        flatten(object).into_iter().map(pair).collect::<Result<_, _>>().map(Settings)
    }
}

impl From<Settings> for Object {
    fn from(settings: Settings) -> Object {
        settings.0.into_iter().map(|(name, value)| (name, value.into())).collect()
    }
}

/// A parameter, or an `arg.NAME`, and the values that it is swept over.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Its name, which is also its column in the results.
    pub name: String,
    /// Its values.
    pub values: Vec<String>,
    /// The values before ranges were expanded, for the manifest.
    written: Value,
}

impl Variable {
    fn new(name: String, written: Value) -> anyhow::Result<Variable> {
        let values = || match &written {
            Value::Array(items) => expand_all(
                items.iter().map(scalar).collect::<Result<Vec<_>, _>>()?.iter().map(String::as_str),
            ),
            other => parse_values(&scalar(other)?),
        };
        let values = values().with_context(|| format!("the values of `{name}`"))?;
        Ok(Variable { name, values, written })
    }

    /// Replaces each value that has a `*` with the paths, relative to `folder`, that match it. Returns the other
    /// files that have the same start.
    pub(super) fn expand_wildcards(&mut self, folder: &Path) -> anyhow::Result<Vec<String>> {
        if !self.values.iter().any(|value| value.contains('*')) {
            return Ok(Vec::new());
        }
        let found = self.values.iter().map(|value| files::matching(folder, value));
        let (matches, others): (Vec<_>, Vec<_>) = found.collect::<anyhow::Result<_>>()?;
        // The manifest then lists the files, so a merge does not need the folder.
        *self = Variable::new(self.name.clone(), matches.concat().into())?;
        let taken: HashSet<_> = self.values.iter().collect();
        Ok(distinct(others.concat().into_iter().filter(|other| !taken.contains(other))))
    }
}

/// The variables of one `[vary]` table, in the order written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Object", into = "Object")]
pub struct Variables(pub Vec<Variable>);

impl Variables {
    /// Reads `NAME=VALUES` words, as a command line gives them.
    pub fn parse<S: AsRef<str>>(words: &[S]) -> anyhow::Result<Variables> {
        Variables::expand(Settings::parse(words)?.0.into_iter().map(|(name, text)| (name, text.into())))
    }

    fn expand(written: impl Iterator<Item = (String, Value)>) -> anyhow::Result<Variables> {
        // Crossed or not, each value but a variable's first adds a point. So the rest need not be expanded.
        let (mut variables, mut least_points) = (Vec::new(), 1);
        for (name, written) in written {
            let variable = Variable::new(name, written)?;
            least_points += variable.values.len() - 1;
            ensure!(
                least_points <= MAX_POINTS,
                "a sweep may have {MAX_POINTS} points, and this one has more"
            );
            variables.push(variable);
        }
        Ok(Variables(variables))
    }
}

impl TryFrom<Object> for Variables {
    type Error = String;

    fn try_from(object: Object) -> Result<Self, String> {
        Variables::expand(flatten(object).into_iter()).map_err(|error| format!("{error:#}"))
    }
}

impl From<Variables> for Object {
    fn from(variables: Variables) -> Object {
        variables.0.into_iter().map(|variable| (variable.name, variable.written)).collect()
    }
}

/// A list of words, which may be written as numbers too, or as one word without brackets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Words(pub Vec<String>);

impl TryFrom<Value> for Words {
    type Error = anyhow::Error;

    fn try_from(value: Value) -> anyhow::Result<Self> {
        let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        items.iter().map(scalar).collect::<Result<_, _>>().map(Words)
    }
}

impl<S: Into<String>> FromIterator<S> for Words {
    fn from_iter<I: IntoIterator<Item = S>>(words: I) -> Self {
        Words(words.into_iter().map(Into::into).collect())
    }
}

/// TOML reads `inline.budget = 1` without quotes as a table in a table; this joins such names again.
fn flatten(object: Object) -> Vec<(String, Value)> {
    let entries = |(name, value): (String, Value)| match value {
        Value::Object(inner) => {
            flatten(inner).into_iter().map(|(tail, v)| (format!("{name}.{tail}"), v)).collect()
        }
        value => vec![(name, value)],
    };
    object.into_iter().flat_map(entries).collect()
}

fn scalar(value: &Value) -> anyhow::Result<String> {
    match value {
        Value::String(text) => {
            ensure!(!text.contains('\0'), "text cannot hold a NUL character");
            Ok(text.clone())
        }
        Value::Number(number) if number.is_f64() => Ok(number.as_f64().unwrap_or_default().to_string()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        _ => bail!("expected text, a finite number, true or false"),
    }
}
