//! The evaluations of one search, and the base that its moves start from.

use anyhow::Result;
use inlab_runtime::policy::{Decisions, Otherwise};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::sites::{Base, Effect, Move, Reach, Request, Scope, Site, Subject, Trial};
use crate::{files, workers};

/// The evaluations so far.
pub(super) struct Bench<'a> {
    pub subject: &'a Subject<'a>,
    /// How many there may be.
    pub budget: usize,
    pub trials: Vec<Trial>,
    /// The number of the best one, and of equals the first.
    pub best: usize,
    /// Its decisions, until a [`Footing`] has followed them.
    lead: Option<Decisions>,
    /// A hash of each set of decisions that was tried.
    tried: FxHashSet<String>,
}

fn hash(decisions: &Decisions) -> String {
    files::hash(format!("{decisions:?}"))
}

impl<'a> Bench<'a> {
    pub fn new(subject: &'a Subject<'a>, budget: usize) -> Self {
        Bench { subject, budget, trials: Vec::new(), best: 0, lead: None, tried: FxHashSet::default() }
    }

    /// How many more evaluations there may be.
    pub fn left(&self) -> usize {
        self.budget - self.trials.len()
    }

    /// How many runs beyond the budget may go to the worths of the best decisions.
    pub fn runs_for_worths(&self) -> usize {
        self.budget.div_ceil(4)
    }

    /// Moves the progress bar to so many `runs` beyond those that are recorded. It ends only with the whole search.
    pub fn show_progress(&self, runs: usize) {
        let total = self.budget + self.runs_for_worths();
        (self.subject.options.progress)(total.min(self.trials.len() + runs), total + 1);
    }

    pub fn end_progress(&self) {
        let total = self.budget + self.runs_for_worths() + 1;
        (self.subject.options.progress)(total, total);
    }

    pub fn record(&mut self, decisions: Decisions, trial: Trial) {
        self.tried.insert(hash(&decisions));
        if self.trials.get(self.best).is_some_and(|best| trial.rank() < best.rank()) {
            (self.best, self.lead) = (self.trials.len(), Some(decisions));
        }
        self.trials.push(trial);
        self.show_progress(0);
    }

    /// Evaluates those of the `candidates` that are new, as far as the budget goes.
    pub fn try_all(&mut self, candidates: impl IntoIterator<Item = Decisions>) -> Result<()> {
        let (subject, left) = (self.subject, self.left());
        let fresh: Vec<_> =
            candidates.into_iter().filter(|it| self.tried.insert(hash(it))).take(left).collect();
        let trials =
            workers::map(&fresh, subject.options.jobs, |it| subject.measure(&subject.under(it.clone())))?;
        fresh.into_iter().zip(trials).for_each(|(decisions, trial)| self.record(decisions, trial));
        Ok(())
    }
}

/// A base, and the effect of each move that has been tried from there. A move whose run failed has none.
pub(super) struct Footing {
    pub base: Base,
    pub known: FxHashMap<Move, Option<Effect>>,
}

impl Footing {
    pub fn new(base: Base) -> Footing {
        Footing { base, known: FxHashMap::default() }
    }

    /// The sites of the base that a search decides.
    pub fn sites<'f>(&'f self, subject: &'f Subject) -> impl Iterator<Item = &'f Site> {
        self.base.sites.iter().filter(|site| subject.may_search(site))
    }

    pub fn effect(&self, step: &Move) -> Option<&Effect> {
        self.known.get(step)?.as_ref()
    }

    /// Finds the effects of as many of the `moves` as `most_runs` evaluations allow.
    pub fn appraise(&mut self, bench: &mut Bench, mut moves: Vec<Move>, most_runs: usize) -> Result<()> {
        moves.retain(|step| !self.known.contains_key(step));
        let (subject, base, progress) = (bench.subject, &self.base, &|_, runs| bench.show_progress(runs));
        let most_runs = most_runs.min(bench.left());
        let done =
            Request { subject, base, moves: &moves, most_runs, checks: 0, wants_reach: true, progress }
                .fill()?;
        for (group, trial) in done.runs {
            bench.record(base.after(group.iter().map(|&number| &moves[number])), trial);
        }
        self.known
            .extend(done.effects.into_iter().map(|(number, (effect, _))| (moves[number].clone(), effect)));
        Ok(())
    }

    /// Evaluates all the moves that gain at once, but for those that reach the same functions as a better one.
    pub fn combine_gains(&self, bench: &mut Bench) -> Result<()> {
        let partial = self.known.iter().filter(|(step, _)| step.scope != Scope::Program);
        let mut gains: Vec<_> = partial.filter_map(|(step, effect)| Some((step, effect.as_ref()?))).collect();
        gains.retain(|(_, effect)| effect.added < [0, 0]);
        gains.sort_by_key(|&(step, effect)| {
            (effect.added, step.verdicts.iter().filter(|it| it.1).count(), step)
        });
        let mut taken = Reach::new();
        gains.retain(|(_, effect)| {
            let is_free = taken.is_disjoint(&effect.reach);
            taken.extend(effect.reach.iter().filter(|_| is_free));
            is_free
        });
        bench.try_all((!gains.is_empty()).then(|| self.base.after(gains.iter().map(|&(step, _)| step))))
    }

    /// Moves on to the best evaluation, and says whether that is a new one.
    pub fn follow(&mut self, bench: &mut Bench) -> bool {
        let lead = bench.lead.take().and_then(|decisions| Base::new(bench.subject, decisions, true).ok());
        lead.filter(|lead| lead.trial.rank() < self.base.trial.rank())
            .map(|lead| self.move_to(lead))
            .is_some()
    }

    /// Writes the base as a list that no policy has a say in, if that is as good. That is no new evaluation.
    pub fn stand_alone(&mut self, subject: &Subject) {
        let whole = Decisions { otherwise: Otherwise::Keep, ..self.base.decided.clone() };
        let mut listed = Decisions { turns: Default::default(), ..whole.clone() };
        listed.sites.retain(|_, &mut inlined| inlined);
        // Under the JIT the shorter list may compile at other moments. The whole record repeats the run exactly.
        for decisions in [listed, whole] {
            if decisions == self.base.decisions {
                return;
            }
            if let Ok(base) = Base::new(subject, decisions, true)
                && base.trial.rank() <= self.base.trial.rank()
            {
                return self.move_to(base);
            }
        }
    }

    /// What is known of the functions that have stayed the same still holds.
    fn move_to(&mut self, base: Base) {
        let changed = self.base.differences(&base);
        self.known.retain(|_, effect| {
            let reach = effect.as_ref().map(|effect| &effect.reach).filter(|reach| !reach.is_empty());
            reach.zip(changed.as_ref()).is_some_and(|(reach, changed)| reach.is_disjoint(changed))
        });
        self.base = base;
    }
}
