//! The host's part in deciding what to inline: it loads a run's policy, runs policy modules
//! and looks up forced decisions.

mod adviser;
mod flip;
mod function;
mod module;
mod replay;
mod rule_file;

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use inlab_guest_ir::inline::policy::{BuiltIn, Choice, PolicyKind, Setup};
use inlab_guest_ir::params::{Order, ParamValue, Params};

pub(crate) use adviser::Adviser;
pub use adviser::{Sensitivity, Span};
pub use flip::{Flipper, Flips};
pub use function::{Asked, Function, Verdict};
use module::PolicyModule;
pub use rule_file::RuleFile;
use rule_file::parse_rule;

pub use crate::decisions::{Decisions, Otherwise, SiteName};
use crate::files::{File, has_extension};
use crate::hints::did_you_mean;

/// Who decides what to inline.
#[derive(Clone, Debug)]
pub enum Policy {
    /// One that comes with inlab. `inline.rule` takes the place of the default one.
    BuiltIn(BuiltIn),
    /// A Wasm module, in binary or as text.
    Module(File),
    /// A file with a rule, such as `inlab learn` writes.
    Rule(File),
    /// A function of whoever started the run.
    Function(Function),
}

impl Policy {
    /// The policy that a value of `inline.policy` names. `read` is asked for a file.
    pub fn named(name: &str, read: impl FnOnce(&str) -> Result<File>) -> Result<Self> {
        match BuiltIn::parse(name) {
            Some(built_in) => Ok(Policy::BuiltIn(built_in)),
            None if has_extension(name, &["wat", "wasm"]) => read(name).map(Policy::Module),
            None => read(name).map(Policy::Rule).map_err(|cause| {
                let (expected, hint) =
                    (BuiltIn::expected(), did_you_mean(name, BuiltIn::NAMES.iter().copied()));
                // A bare word is likelier a misspelt name than a missing file.
                let cause = if name.contains(['.', '/']) { format!(": {cause:#}") } else { hint };
                anyhow!("`inline.policy` must be {expected}, or a file with a module or a rule, not `{name}`{cause}")
            }),
        }
    }

    /// Its kind, unless `decisions` were made by a policy of another.
    pub(crate) fn kind(&self, decisions: Option<&Decisions>, params: &Params) -> PolicyKind {
        decisions.and_then(|decisions| decisions.policy_kind).unwrap_or(match self {
            Policy::BuiltIn(BuiltIn::None) => PolicyKind::None,
            Policy::BuiltIn(BuiltIn::Default) if !params.inline_rule.is_empty() => PolicyKind::Custom,
            Policy::BuiltIn(_) => PolicyKind::BuiltIn,
            Policy::Module(_) | Policy::Rule(_) | Policy::Function(_) => PolicyKind::Custom,
        })
    }
}

impl Default for Policy {
    fn default() -> Self {
        Policy::BuiltIn(BuiltIn::Default)
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Policy::BuiltIn(built_in) => f.write_str(&built_in.show()),
            Policy::Module(file) | Policy::Rule(file) => f.write_str(&file.name),
            Policy::Function(_) => f.write_str("function"),
        }
    }
}

/// A run's policy and forced decisions, loaded and checked.
pub(crate) struct Chosen {
    choice: Choice,
    kind: PolicyKind,
    is_built_in: bool,
    keeps_cold: bool,
    /// The policy's own numbers and their values. A module's are its own business.
    numbers: Vec<(String, f64)>,
    module: Option<PolicyModule>,
    function: Option<Function>,
    decisions: Option<Arc<Decisions>>,
}

impl Chosen {
    pub fn load(policy: &Policy, decisions: Option<Arc<Decisions>>, params: &Params) -> Result<Self> {
        let set = |name: &str| params.policy_numbers.get(name).copied();
        let of_rule = |origin: &str, text: &str| {
            let (rule, names) = parse_rule(origin, text)?;
            let value = |name: String| {
                let value =
                    set(&name).with_context(|| format!("{origin} uses `{name}`, which is not set"))?;
                Ok((name, value))
            };
            anyhow::Ok((Choice::Rule(rule), names.into_iter().map(value).collect::<Result<_>>()?))
        };
        let (mut module, mut function, mut keeps_cold) = (None, None, false);
        let (choice, numbers) = match *policy {
            Policy::BuiltIn(BuiltIn::Default) if !params.inline_rule.is_empty() => {
                of_rule("inline.rule", &params.inline_rule)?
            }
            Policy::BuiltIn(built_in) => {
                let numbers = built_in
                    .numbers()
                    .iter()
                    .map(|own| (own.name.into(), set(own.name).unwrap_or(own.default)));
                (Choice::BuiltIn(built_in), numbers.collect())
            }
            Policy::Rule(ref file) => {
                let read = RuleFile::read(file)?;
                keeps_cold = read.keep_cold;
                of_rule(&format!("the rule in {}", file.name), &read.rule)?
            }
            Policy::Module(ref file) => {
                module = Some(PolicyModule::load(file, params)?);
                (Choice::Module, Vec::new())
            }
            Policy::Function(ref given) => {
                (function, keeps_cold) = (Some(given.clone()), given.keeps_cold);
                (Choice::Module, Vec::new())
            }
        };
        let (kind, is_built_in) =
            (policy.kind(decisions.as_deref(), params), matches!(policy, Policy::BuiltIn(_)));
        Ok(Chosen { choice, kind, is_built_in, keeps_cold, numbers, module, function, decisions })
    }

    /// What the compiler is told. Paths and texts stay here, since even their length would move its fuel.
    pub fn for_compiler(&self, params: &Params) -> (Params, Setup) {
        let values: Vec<f64> = self.numbers.iter().map(|&(_, value)| value).collect();
        let params = &self.decisions.as_ref().map_or_else(|| params.clone(), |file| file.overrule(params));
        let plain = Params {
            inline_policy: if self.is_built_in { params.inline_policy.clone() } else { "module".into() },
            inline_rule: String::new(),
            inline_decisions: String::new(),
            policy_numbers: Default::default(),
            ..params.clone()
        };
        let mut setup = Setup::new(self.choice.clone(), &values, params);
        (setup.has_forced, setup.kind, setup.keeps_cold) =
            (self.decisions.is_some(), self.kind, self.keeps_cold);
        (plain, setup)
    }

    /// Someone to answer one compiler's questions, with a fresh instance of the module.
    pub fn adviser(&self, params: &Params) -> Result<Adviser> {
        let instance = self.module.as_ref().map(|module| module.start(params)).transpose()?;
        Ok(Adviser::new(
            self.numbers.iter().map(|(name, _)| name.clone()).collect(),
            instance,
            self.function.clone(),
            self.decisions.clone().unwrap_or_default(),
            self.kind,
            params,
        ))
    }

    /// One line for each parameter that differs from its default but means nothing to this policy.
    pub fn ignored_parameters(&self, params: &Params, is_tiered: bool) -> Vec<String> {
        let usual = Params::usual(is_tiered);
        let is_rule = self.is_built_in && matches!(self.choice, Choice::Rule(_));
        let who = match self.function {
            Some(_) => "a function as the policy".into(),
            None if is_rule => "inline.rule".into(),
            None => format!("the policy `{}`", params.inline_policy),
        };
        let mut lines = Vec::new();
        if !is_rule && !params.inline_rule.is_empty() {
            lines.push(format!("{who} ignores inline.rule"));
        }
        if !matches!(self.choice, Choice::BuiltIn(built_in) if built_in.uses_threshold_and_size()) {
            if params.inline_threshold != usual.inline_threshold {
                let but = if is_tiered { ", though it still times recompilation" } else { "" };
                lines.push(format!("{who} ignores inline.threshold{but}"));
            }
            if params.inline_max_size != usual.inline_max_size {
                lines.push(format!("{who} ignores inline.max_size"));
            }
        }
        if is_tiered && params.inline_order == Order::Module {
            lines.push(
                "the JIT compiles one function at a time, so inline.order=module acts as top-down".into(),
            );
        }
        let of_module = self.module.iter().flat_map(PolicyModule::number_names);
        let known: Vec<String> = self.numbers.iter().map(|(name, _)| name.clone()).chain(of_module).collect();
        for name in params
            .policy_numbers
            .keys()
            .filter(|name| !known.contains(name) && params.successor_of(name).is_none())
        {
            let hint = did_you_mean(name.trim_start_matches("policy."), known.iter().map(String::as_str));
            lines.push(format!("{who} ignores {name}{hint}"));
        }
        lines
    }
}

/// Refuses a value of `inline.rule` that no other setting could make right.
pub(crate) fn check_setting(name: &str, value: &str) -> Result<()> {
    match name {
        "inline.rule" if !value.is_empty() => parse_rule(name, value).map(drop),
        _ => Ok(()),
    }
}
