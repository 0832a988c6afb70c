//! Answers the compiler's questions about the policy, and keeps what its comparisons reveal.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use inlab_guest_ir::inline::policy::{Limits, PolicyKind, PolicyQuery, Reply, Setting};
use inlab_guest_ir::inline::{Decision, Limit, Link, Question, Reason};
use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::Params;
use inlab_guest_ir::service::{Answer, Oracle, Query, Response};
use serde::{Deserialize, Serialize};

use super::function::{Asked, Function};
use super::module::Instance;
use super::replay::Replay;
use crate::decisions::{Decisions, SiteName};

/// A step names at most this many call sites.
const MAX_NAMED_SITES: usize = 12;

/// Which settings would have changed a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sensitivity {
    /// For each parameter that the compiler only compared against, the values that would give the same run.
    pub spans: BTreeMap<String, Span>,
    /// The sites in `inline.decisions` that the compiler never met.
    pub unmet: Vec<SiteName>,
}

/// The whole values of a parameter for which none of a run's comparisons would come out differently.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The least.
    pub low: i64,
    /// The greatest.
    pub high: i64,
    /// The call sites that are refused here and would pass this limit just above `high`.
    pub freed_above: Vec<String>,
    /// Those that would pass it just below `low`.
    pub freed_below: Vec<String>,
}

impl Span {
    /// Whether `value` is one of them.
    pub fn contains(&self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

/// The host's side of one compiler's `Decider`.
pub(crate) struct Adviser {
    number_names: Vec<String>,
    module: Option<Instance>,
    function: Option<Function>,
    kind: PolicyKind,
    params: Params,
    replay: Replay,
    compared: Option<Limits>,
    /// For each limit, and whether the value was above it: the nearest value that it refused, and where.
    nearest_refusals: BTreeMap<(&'static str, bool), (f64, BTreeSet<String>)>,
    /// Whether `inline.threshold` has also been a run-time counter's threshold.
    is_tiered: bool,
    /// Whether an attempt at a whole module has begun.
    has_attempted: bool,
    /// How the module or the function failed. The compiler cannot be interrupted, so it is told to refuse until it is done.
    failure: Option<anyhow::Error>,
}

impl Adviser {
    pub(super) fn new(
        number_names: Vec<String>,
        module: Option<Instance>,
        function: Option<Function>,
        decisions: Arc<Decisions>,
        kind: PolicyKind,
        params: &Params,
    ) -> Self {
        let (compared, nearest_refusals, is_tiered, has_attempted, failure) = Default::default();
        Adviser {
            number_names,
            module,
            function,
            kind,
            params: decisions.overrule(params),
            replay: Replay::new(decisions),
            compared,
            nearest_refusals,
            is_tiered,
            has_attempted,
            failure,
        }
    }

    /// Runs `compile` with an oracle that answers questions about the policy and leaves the rest to `oracle`.
    pub fn attend<T>(
        &mut self,
        oracle: &mut dyn Oracle,
        compile: impl FnOnce(&mut dyn Oracle) -> Result<T>,
    ) -> Result<T> {
        let result = compile(&mut Attended { adviser: self, oracle })?;
        self.failure.take().map_or(Ok(result), Err)
    }

    /// The same for a task of the JIT.
    pub fn attend_jit(
        &mut self,
        oracle: &mut dyn Oracle,
        compile: impl FnOnce(&mut dyn Oracle) -> Result<Response>,
    ) -> Result<Response> {
        let response = self.attend(oracle, compile)?;
        if let Response::Ruby(compiled) = &response {
            self.is_tiered = true;
            self.note_refusals(&compiled.decisions, oracle);
        }
        Ok(response)
    }

    /// Begins an attempt at a whole module, of which a policy and a file of decisions are to remember no earlier one.
    pub fn begin_attempt(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_attempted, true) {
            self.replay.restart();
            self.module.iter_mut().try_for_each(Instance::restart)?;
        }
        Ok(())
    }

    fn reply(&mut self, query: PolicyQuery, oracle: &dyn Oracle) -> Reply {
        let site = |path: &[Link], callee| SiteName::new(path, callee, |function| oracle.name(function));
        match query {
            PolicyQuery::Forced(path, callee) => {
                let (ticket, turn) = self.replay.ask(site(&path, callee));
                Reply::Forced(ticket, turn)
            }
            PolicyQuery::Settled(ticket, turn) => {
                self.replay.settle(ticket, turn);
                Reply::Noted
            }
            PolicyQuery::Awaited(path, callee) => {
                self.replay.wait_for(&site(&path, callee));
                Reply::Noted
            }
            PolicyQuery::Priority(question) => {
                let answer = match (&self.failure, &mut self.module, &self.function) {
                    (None, Some(module), _) => module.priority(question),
                    (None, _, Some(function)) => {
                        let Question { path, callee, features, is_probe, .. } = question;
                        function.priority(Asked { site: site(&path, callee), features, is_probe })
                    }
                    _ => Ok(0.0),
                };
                Reply::Priority(answer.unwrap_or_else(|error| {
                    self.failure = Some(error);
                    0.0
                }))
            }
            PolicyQuery::Compared(limits) => {
                self.compared.get_or_insert_with(|| limits.clone()).narrow(&limits);
                Reply::Noted
            }
        }
    }

    /// Notes which sites came nearest to passing each limit.
    pub fn note_refusals(&mut self, decisions: &[Decision], oracle: &dyn Oracle) {
        for decision in decisions {
            let (Reason::Beyond { limit, setting, value }, Some(callee)) = (decision.reason, decision.callee)
            else {
                continue;
            };
            let is_above = value > setting;
            let value = if is_above { value.ceil() } else { value.floor() };
            let entry = self.nearest_refusals.entry((limit.names().0, is_above));
            let (nearest, sites) = entry.or_insert((value, BTreeSet::new()));
            if (value - setting).abs() < (*nearest - setting).abs() {
                (*nearest, *sites) = (value, BTreeSet::new());
            }
            if value == *nearest && sites.len() < MAX_NAMED_SITES {
                sites.insert(
                    SiteName::new(&decision.path, callee, |function| oracle.name(function)).to_string(),
                );
            }
        }
    }

    /// The fuel that the policy module has used.
    pub fn fuel(&self) -> u64 {
        self.module.as_ref().map_or(0, Instance::fuel)
    }

    pub fn sensitivity(&self) -> Sensitivity {
        let mut spans = BTreeMap::new();
        if let Some(limits) = &self.compared {
            let shared = Limits::SHARED.iter().zip(&limits.shared);
            let shared = shared.filter(|&(&limit, _)| !(self.is_tiered && limit == Limit::Threshold));
            let own = self.number_names.iter().map(String::as_str).zip(&limits.own);
            for (name, setting) in shared.map(|(limit, setting)| (limit.names().0, setting)).chain(own) {
                spans.insert(name.to_owned(), self.span(name, setting));
            }
        }
        Sensitivity { spans, unmet: self.replay.unmet().cloned().collect() }
    }

    pub fn decided(&self) -> Decisions {
        self.replay
            .decided(self.is_tiered.then_some(self.kind), self.params.inline_order)
            .made_under(&self.params)
    }

    fn span(&self, name: &str, setting: &Setting) -> Span {
        let (low, high) = (setting.low.ceil(), setting.high.floor());
        let freed = |is_above: bool, at: f64| {
            let refusals = self
                .nearest_refusals
                .iter()
                .filter(|(key, (value, _))| **key == (name, is_above) && *value == at);
            refusals.flat_map(|(_, (_, sites))| sites.iter().cloned()).collect()
        };
        Span {
            low: low as i64,
            high: high as i64,
            freed_above: freed(true, high + 1.0),
            freed_below: freed(false, low - 1.0),
        }
    }
}

struct Attended<'a> {
    adviser: &'a mut Adviser,
    oracle: &'a mut dyn Oracle,
}

impl Oracle for Attended<'_> {
    fn ask(&mut self, query: Query) -> Answer {
        match query {
            Query::Policy(query) => Answer::Policy(self.adviser.reply(query, self.oracle)),
            query => self.oracle.ask(query),
        }
    }

    fn name(&self, function: FuncId) -> String {
        self.oracle.name(function)
    }
}
