//! The run that moves are measured against, and its sites.

use std::collections::BTreeSet;

use inlab_guest_ir::inline::policy::{FEATURES, Turn};
use inlab_guest_ir::inline::{Decision, Features, Reason};
use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::Order;
use inlab_runtime::policy::{Decisions, Otherwise, Policy, SiteName};
use inlab_runtime::trace::Trace;
use rustc_hash::FxHashMap;

use super::moves::{Move, Scope};
use super::reach::{Books, Change, Reach};
use super::subject::{Subject, Trial, Watch};
use crate::{account, files};

/// One target of a call that a run met, and that could have been decided the other way.
#[derive(Clone, Debug)]
pub struct Site {
    /// Its name in a file of decisions.
    pub name: SiteName,
    /// Where the call is in the source.
    pub place: String,
    /// What a policy sees of it.
    pub features: Features,
    /// The verdict.
    pub inlined: bool,
    /// Why, in words.
    pub reason: String,
    /// The function being compiled.
    pub(super) root: FuncId,
    callee: FuncId,
}

impl Site {
    /// The sites of a run, in the order in which they were first met.
    pub(crate) fn all_in(trace: &Trace) -> Vec<Site> {
        let site = |(name, decision): (SiteName, &Decision)| {
            let Decision { ref path, features, inlined, .. } = *decision;
            let callee = decision.callee.filter(|_| decision.reason != Reason::Imported)?;
            let (place, root) = (trace.place(path.last()?.position), path[0].caller);
            Some(Site { name, place, features, inlined, reason: decision.explanation(), root, callee })
        };
        account::of(trace).filter_map(site).collect()
    }

    /// How often it ran, which is how much it is likely to matter.
    pub fn heat(&self) -> u64 {
        self.features.profile.calls.saturating_add(self.features.profile.block_runs)
    }

    /// The function in whose source the call stands.
    pub(crate) fn caller(&self) -> &str {
        self.name.path.last().map_or("", |(caller, _)| caller)
    }

    /// Each of [`FEATURES`] as text. Fractions come from `f32`, whose further digits would be noise.
    pub(crate) fn feature_cells(&self) -> impl Iterator<Item = String> {
        let plain =
            |value: f64| if value.fract() == 0.0 { value.to_string() } else { (value as f32).to_string() };
        FEATURES.iter().map(move |feature| plain((feature.of)(&self.features)))
    }
}

/// A set of decisions, and what came of it.
pub(crate) struct Base {
    /// What is forced. A move changes some of it.
    pub decisions: Decisions,
    pub trial: Trial,
    pub cost: u64,
    pub sites: Vec<Site>,
    /// Every decision that was made.
    pub decided: Decisions,
    /// A hash of `decisions`.
    pub(super) key: String,
    /// What each function cost, if moves can share a run.
    pub(super) books: Option<Books>,
    /// The roots and the callees of its sites, by their names.
    ids: FxHashMap<String, FuncId>,
}

impl Base {
    /// Runs `subject` under `decisions`, or gives the trial that has failed to. Moves against it share runs if they can
    /// and `may_share`.
    pub fn new(subject: &Subject, mut decisions: Decisions, may_share: bool) -> Result<Base, Box<Trial>> {
        let run = subject.under(decisions.clone());
        let (trial, trace) = subject.observe(&run, Watch::Decisions);
        let Some(cost) = trial.cost else { return Err(trial.into()) };
        if trace.decided.least_worth != decisions.least_worth {
            // The search for `inline.module_growth` would pay for each flip with calls anywhere in the module.
            decisions.least_worth = trace.decided.least_worth;
            return Base::new(subject, decisions, may_share);
        }
        let shares = may_share && subject.adds_up() && are_apart(subject, &decisions, &trace.decided);
        let counted = shares.then(|| subject.observe(&run, Watch::Functions));
        let books =
            counted.filter(|(trial, _)| trial.cost == Some(cost)).map(|(_, trace)| Books::new(&trace));
        let (sites, key) = (Site::all_in(&trace), files::hash(format!("{decisions:?}")));
        let named =
            |site: &Site| [(site.name.path[0].0.clone(), site.root), (site.name.callee.clone(), site.callee)];
        let ids = sites.iter().flat_map(named).collect();
        Ok(Base { decisions, trial, cost, sites, decided: trace.decided, key, books, ids })
    }

    /// Whether moves against it share runs.
    pub fn shares_runs(&self) -> bool {
        self.books.is_some()
    }

    /// Its decisions after these `moves`.
    pub fn after<'m>(&self, moves: impl IntoIterator<Item = &'m Move>) -> Decisions {
        let mut decisions = self.decisions.clone();
        moves.into_iter().for_each(|step| step.apply(&mut decisions));
        decisions
    }

    /// The functions that a move is made in.
    pub(super) fn roots(&self, step: &Move) -> Reach {
        step.roots().into_iter().flatten().filter_map(|name| self.ids.get(name).copied()).collect()
    }

    /// What a move is likely to reach, if it can share a run. Only the run itself tells for sure.
    pub(super) fn likely_reach(&self, step: &Move) -> Option<Reach> {
        let books = self.books.as_ref().filter(|_| step.scope != Scope::Program)?;
        let (mut reach, mut callees) = (self.roots(step), Reach::new());
        // A flip undoes the inlines within its site, and any other move all those of its functions.
        let path = if step.is_flip() { &step.verdicts[0].0.path[..] } else { &[] };
        callees.extend(reach.iter().flat_map(|&root| books.inlined_within(root, path)));
        let inlined = step.verdicts.iter().filter(|&&(_, inlines)| inlines || step.is_flip());
        let named: Reach = inlined.filter_map(|(site, _)| self.ids.get(&site.callee).copied()).collect();
        reach.extend(books.with_their_inlines(&callees | &named).into_iter().chain(named));
        Some(reach)
    }

    /// The functions in which `later` differs from this base. A move that reaches none of them has the same effect
    /// against both. `None` if that cannot be told.
    pub fn differences(&self, later: &Base) -> Option<Reach> {
        let general = |base: &Base| Decisions { sites: Default::default(), ..base.decisions.clone() };
        let books =
            self.books.as_ref().zip(later.books.as_ref()).filter(|_| general(self) == general(later))?;
        // A verdict that is forced may matter only after another move, which reveals its site.
        let [old, new] = [self, later].map(|base| {
            let sites = base.decisions.sites.iter();
            sites
                .filter(|(_, inlines)| **inlines || base.decisions.otherwise != Otherwise::Keep)
                .collect::<BTreeSet<_>>()
        });
        let forced = old.symmetric_difference(&new).filter_map(|(site, _)| self.ids.get(&site.path[0].0));
        Some(Change::new(books.0, books.1).touched().into_iter().chain(forced.copied()).collect())
    }

    /// Gives each site the features of its callee, which a policy that refuses on the profile alone never looks at.
    /// That takes one more run, which looks at them all. It also finds out which callees are imports, and drops those.
    pub fn measure_callees(&mut self, subject: &Subject) {
        let is_unseen = |site: &Site| site.features.callee.blocks == 0;
        if !self.sites.iter().any(is_unseen) {
            return;
        }
        let mut looking = self.decided.clone();
        for turn in looking.turns.values_mut().flatten() {
            *turn = match *turn {
                Turn::KeepUnseen => Turn::Keep,
                Turn::WaitUnseen => Turn::Wait,
                seen => seen,
            };
        }
        let (_, trace) = subject.observe(&subject.under(looking), Watch::Decisions);
        let seen: FxHashMap<SiteName, &Decision> = account::of(&trace).collect();
        self.sites.retain_mut(|site| {
            let Some(decision) = seen.get(&site.name).filter(|_| is_unseen(site)) else { return true };
            let Features { callee, recursion, .. } = decision.features;
            site.features = Features { callee, recursion, ..site.features };
            decision.reason != Reason::Imported
        });
    }
}

/// Whether a verdict in one function can depend on those in another only through the calls that they leave it.
/// An order may decide a callee's calls for its callers, trials have one budget for all, and a policy module or function may
/// remember what it was asked. None of that matters if every verdict is forced.
fn are_apart(subject: &Subject, forced: &Decisions, decided: &Decisions) -> bool {
    let is_all_forced = forced.otherwise == Otherwise::Keep && forced.turns.is_empty();
    let is_plain = decided.order == Some(Order::TopDown) && decided.trials == Some(false);
    is_all_forced || is_plain && !matches!(subject.run.policy, Policy::Module(_) | Policy::Function(_))
}
