//! Files of forced decisions, which `inline.decisions` replays.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use inlab_guest_ir::inline::Link;
use inlab_guest_ir::inline::policy::{PolicyKind, Turn};
use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::{Order, ParamValue, Params};
use serde::{Deserialize, Serialize};
use toml::Value;

use crate::files;

/// Version 2 has added the keys `order`, `trials`, `partial`, `callers` and `least_worth`.
const VERSION: i64 = 2;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// One target of one call site, named as in every run: by the calls that lead to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SiteName {
    /// Each caller and the number of the call within it, from the function being compiled inwards.
    pub path: Vec<(String, u32)>,
    /// The function that is called.
    pub callee: String,
}

impl SiteName {
    pub(crate) fn new(path: &[Link], callee: FuncId, name: impl Fn(FuncId) -> String) -> Self {
        let path = path.iter().map(|link| (name(link.caller), link.site.as_u32())).collect();
        SiteName { path, callee: name(callee) }
    }

    fn from_words(words: &[Value]) -> Option<Self> {
        let (callee, path) = words.split_last()?;
        let link =
            |pair: &[Value]| Some((pair[0].as_str()?.into(), pair.get(1)?.as_integer()?.try_into().ok()?));
        let path: Vec<_> = path.chunks(2).map(link).collect::<Option<_>>()?;
        Some(SiteName { path, callee: callee.as_str()?.into() }).filter(|site| !site.path.is_empty())
    }

    fn to_words(&self) -> Vec<Value> {
        let path = self.path.iter().flat_map(|(caller, site)| [caller.as_str().into(), (*site).into()]);
        path.chain([self.callee.as_str().into()]).collect()
    }
}

impl fmt::Display for SiteName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.path.iter().try_for_each(|(caller, site)| write!(f, "{caller} [{site}] > "))?;
        f.write_str(&self.callee)
    }
}

/// What happens at a site that a file does not list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Otherwise {
    /// The policy decides.
    #[default]
    Policy,
    /// The call is kept.
    Keep,
}

/// Forced decisions. They overrule the policy and the limits on size, depth, recursion and growth.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decisions {
    /// Whether each listed site is inlined.
    pub sites: BTreeMap<SiteName, bool>,
    /// Whether a call is inlined wherever its function ends up, by the last links of its path. Files hold none.
    pub endings: Vec<(Vec<(String, u32)>, bool)>,
    /// What happens at the others.
    pub otherwise: Otherwise,
    /// What came of the first questions about a site, where its verdict alone would not repeat that.
    pub turns: BTreeMap<SiteName, Vec<Turn>>,
    /// The kind of policy that the JIT is to time its compilations for, if not that of the run's own.
    pub policy_kind: Option<PolicyKind>,
    /// What stands for `inline.order`, since the turns are those of the questions that it puts.
    pub order: Option<Order>,
    /// The same for `inline.trials`.
    pub trials: Option<bool>,
    /// The bits of the `f32` worth with which `inline.module_growth` was met. The passes that add code go by it too.
    pub least_worth: Option<u32>,
    /// What stands for `inline.partial`, since that says which code an inlined call brings.
    pub partial: Option<bool>,
    /// The same for `profile.callers`.
    pub callers: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: i64,
    #[serde(default)]
    otherwise: Otherwise,
    #[serde(default)]
    inline: Vec<toml::Spanned<Vec<Value>>>,
    #[serde(default)]
    keep: Vec<toml::Spanned<Vec<Value>>>,
    #[serde(default)]
    turns: Vec<toml::Spanned<Vec<Value>>>,
    policy_kind: Option<toml::Spanned<String>>,
    order: Option<toml::Spanned<String>>,
    trials: Option<bool>,
    least_worth: Option<f32>,
    partial: Option<bool>,
    callers: Option<bool>,
}

fn plain_turn(inline: bool) -> Turn {
    if inline { Turn::Inline } else { Turn::Keep }
}

impl Decisions {
    /// What comes of a question about `site` after so many `earlier` ones; `None` if that is left to the policy.
    pub fn turn(&self, site: &SiteName, earlier: usize) -> Option<Turn> {
        let Some(&inline) = self.sites.get(site) else {
            let otherwise = (self.otherwise == Otherwise::Keep).then_some(false);
            return self.by_ending(site).or(otherwise).map(plain_turn);
        };
        // Turns that do not bear the verdict out are from before someone changed it.
        let turns = self.turns.get(site).filter(|turns| turns.contains(&Turn::Inline) == inline);
        Some(turns.and_then(|turns| turns.get(earlier).copied()).unwrap_or(plain_turn(inline)))
    }

    fn by_ending(&self, site: &SiteName) -> Option<bool> {
        self.endings.iter().find_map(|(ending, inline)| {
            let outer = site.path.strip_suffix(&ending[..])?;
            // A call that is forced into its own copy would be so without end.
            let recurs = *inline && outer.contains(ending.first()?);
            (!recurs).then_some(*inline)
        })
    }

    /// Lists a site that has had these turns. It counts as inlined if it ever was.
    pub(crate) fn add(&mut self, site: SiteName, turns: Vec<Turn>) {
        let inline = turns.contains(&Turn::Inline);
        if turns.iter().any(|&turn| turn != plain_turn(inline)) {
            self.turns.insert(site.clone(), turns);
        }
        self.sites.insert(site, inline);
    }

    /// `params`, with what this file says in the place of some of them.
    pub(crate) fn overrule(&self, params: &Params) -> Params {
        Params {
            inline_order: self.order.unwrap_or(params.inline_order),
            inline_trials: self.trials.unwrap_or(params.inline_trials),
            inline_partial: self.partial.unwrap_or(params.inline_partial),
            profile_callers: self.callers.unwrap_or(params.profile_callers),
            ..params.clone()
        }
    }

    /// These decisions, which were made under `params`.
    pub(crate) fn made_under(self, params: &Params) -> Self {
        Decisions {
            order: Some(params.inline_order),
            trials: Some(params.inline_trials),
            partial: Some(params.inline_partial),
            callers: Some(params.profile_callers),
            ..self
        }
    }

    /// Reads a file.
    pub fn of_file(file: &files::File) -> Result<Self> {
        Decisions::parse(&file.text(MAX_FILE_BYTES)?).with_context(|| file.name.clone())
    }

    /// Reads the text of a file.
    pub fn parse(text: &str) -> Result<Self> {
        let file: File = files::parse_toml(text, "a file of decisions", 1..=VERSION)?;
        let line =
            |span: Range<usize>| 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        let site = r#""caller", number of the call, ..., "callee""#;
        // Version 1 is about whole callees, each with one profile.
        let [partial, callers] =
            [file.partial, file.callers].map(|key| key.or((file.version == 1).then_some(false)));
        let mut decisions = Decisions {
            otherwise: file.otherwise,
            trials: file.trials,
            partial,
            callers,
            ..Decisions::default()
        };
        for (entries, inline) in [(file.inline, true), (file.keep, false)] {
            for entry in entries {
                let site = SiteName::from_words(entry.get_ref())
                    .with_context(|| format!("line {}: expected [{site}]", line(entry.span())))?;
                let is_new = decisions.sites.insert(site, inline) != Some(!inline);
                ensure!(is_new, "line {}: this site is both inlined and kept", line(entry.span()));
            }
        }
        for entry in file.turns {
            let read = entry.get_ref().split_last().and_then(|(turns, site)| {
                let turns = turns.as_str()?.split_whitespace().map(Turn::parse).collect::<Option<_>>();
                SiteName::from_words(site).zip(turns)
            });
            let expected = || format!(r#"[{site}, "turns"], where each turn is {}"#, Turn::expected());
            let (site, turns) =
                read.with_context(|| format!("line {}: expected {}", line(entry.span()), expected()))?;
            decisions.turns.insert(site, turns);
        }
        if let Some(kind) = file.policy_kind {
            let wrong =
                || format!("line {}: policy_kind must be {}", line(kind.span()), PolicyKind::expected());
            decisions.policy_kind = Some(PolicyKind::parse(kind.get_ref()).with_context(wrong)?);
        }
        ensure!(file.least_worth.is_none_or(|worth| worth >= 0.0), "least_worth must be 0 or more");
        decisions.least_worth = file.least_worth.map(f32::to_bits);
        if let Some(order) = file.order {
            let wrong = || format!("line {}: order must be {}", line(order.span()), Order::expected());
            decisions.order = Some(Order::parse(order.get_ref()).with_context(wrong)?);
        }
        Ok(decisions)
    }
}

/// Within other formats they are the text of their file.
impl Serialize for Decisions {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Decisions {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Decisions::parse(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// The text of a file.
impl fmt::Display for Decisions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "# Replay with --set inline.decisions=FILE. A site is each caller and the number of the call"
        )?;
        writeln!(f, "# within it, from the function being compiled inwards, and then the callee.")?;
        let otherwise = if self.otherwise == Otherwise::Keep { "keep" } else { "policy" };
        writeln!(f, "version = {VERSION}\notherwise = \"{otherwise}\"")?;
        self.policy_kind.iter().try_for_each(|kind| writeln!(f, "policy_kind = \"{}\"", kind.show()))?;
        self.order.iter().try_for_each(|order| writeln!(f, "order = \"{}\"", order.show()))?;
        if let Some(bits) = self.least_worth {
            writeln!(f, "least_worth = {:?}", f64::from(f32::from_bits(bits)))?;
        }
        for (key, switch) in [("trials", self.trials), ("partial", self.partial), ("callers", self.callers)] {
            switch.iter().try_for_each(|is_on| writeln!(f, "{key} = {is_on}"))?;
        }
        for (key, verdict) in [("inline", true), ("keep", false)] {
            writeln!(f, "\n{key} = [")?;
            for (site, _) in self.sites.iter().filter(|&(_, &inline)| inline == verdict) {
                writeln!(f, "  {},", Value::Array(site.to_words()))?;
            }
            writeln!(f, "]")?;
        }
        if self.turns.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            "\n# What came of each question about a site, which makes the replay exact. If you move a site"
        )?;
        writeln!(f, "# to the other list above, its line here is ignored.\nturns = [")?;
        for (site, turns) in &self.turns {
            let turns = turns.iter().map(Turn::show).collect::<Vec<_>>().join(" ");
            writeln!(f, "  {},", Value::Array([site.to_words(), vec![turns.into()]].concat()))?;
        }
        writeln!(f, "]")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Decisions {
        let site = |caller: &str, callee: &str| SiteName {
            path: vec![("<main>".into(), 3), (caller.into(), 0)],
            callee: callee.into(),
        };
        let sites = [(site("Vector#>", "a \"b\" \\ é"), true), (site("x\ny", "'"), false)].into();
        let policy_kind = Some(PolicyKind::Custom);
        let mut decisions =
            Decisions { sites, otherwise: Otherwise::Keep, policy_kind, ..Decisions::default() };
        (decisions.order, decisions.trials) = (Some(Order::Tree), Some(true));
        (decisions.partial, decisions.callers) = (Some(true), Some(false));
        decisions.least_worth = Some(0.1f32.to_bits());
        decisions.add(site("f", "g"), vec![Turn::WaitUnseen, Turn::Later, Turn::Inline]);
        decisions
    }

    #[test]
    fn a_site_that_is_moved_to_the_other_list_loses_its_turns() {
        let mut decisions = sample();
        let site = decisions.turns.keys().next().unwrap().clone();
        let turns =
            |decisions: &Decisions| [0, 1, 2, 3].map(|earlier| decisions.turn(&site, earlier).unwrap());
        assert_eq!(turns(&decisions), [Turn::WaitUnseen, Turn::Later, Turn::Inline, Turn::Inline]);
        decisions.sites.insert(site.clone(), false);
        assert_eq!(turns(&decisions), [Turn::Keep; 4]);
    }

    #[test]
    fn a_file_reads_back_however_it_is_saved() {
        let text = sample().to_string();
        assert_eq!(Decisions::parse(&text).unwrap(), sample());
        let windows = format!("\u{feff}{}", text.replace("x\ny", "x\\ny").replace('\n', "\r\n"));
        assert_eq!(Decisions::parse(&windows).unwrap(), sample());
    }

    #[test]
    fn a_file_of_version_1_is_about_whole_callees() {
        let [old, new] = ["version = 1", "version = 2"].map(|text| Decisions::parse(text).unwrap());
        assert_eq!(
            [old.partial, old.callers, new.partial, new.callers],
            [Some(false), Some(false), None, None]
        );
    }

    #[test]
    fn a_damaged_file_is_refused_or_reads_back() {
        let (mut random, text) = (fastrand::Rng::with_seed(8), sample().to_string());
        let mut refused = 0;
        for _ in 0..2000 {
            let mut chars: Vec<char> = text.chars().collect();
            let at = random.usize(..chars.len());
            chars.splice(
                at..chars.len().min(at + random.usize(..6)),
                random.choice("[]\",-0=\n{é".chars().collect::<Vec<_>>()),
            );
            match Decisions::parse(&chars.iter().collect::<String>()) {
                Ok(decisions) => assert_eq!(Decisions::parse(&decisions.to_string()).unwrap(), decisions),
                Err(_) => refused += 1,
            }
        }
        assert!((200..1800).contains(&refused), "{refused}");
    }
}
