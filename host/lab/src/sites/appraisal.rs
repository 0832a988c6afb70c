//! Finds the effects of moves: many in one run where they reach different functions, and otherwise one in each.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use inlab_runtime::trace::Trace;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::base::{Base, Site};
use super::moves::{Effect, Move};
use super::reach::{Books, Change, Reach};
use super::subject::{Subject, Trial, Watch};
use crate::workers;

/// So many runs are planned at a time. It is fixed, so that no result depends on the number of jobs.
const WAVE: usize = 64;
/// A move gets a run of its own once this many shared ones have failed to show its effect.
const MOST_SHARED_TRIES: u8 = 3;

/// What one run tells of one of its moves.
#[derive(Serialize, Deserialize)]
enum Finding {
    /// Its effect, unless the run failed and no other move can be to blame.
    Settled(Option<Effect>),
    /// Its effect cannot be told from another's. It reached at least these functions.
    Entangled(Reach),
}

/// A move whose effect is not known yet.
struct Pending {
    number: usize,
    /// What it is expected to reach; `None` if it cannot share a run.
    reach: Option<Reach>,
    tries: u8,
}

/// The effects of some moves, and the runs that showed them. Moves are known by their numbers in the request.
#[derive(Default)]
pub(crate) struct Appraisal {
    /// The moves of each run, and how it went.
    pub runs: Vec<(Vec<usize>, Trial)>,
    /// For each move that is settled: its effect unless its run failed, and the number of that run.
    pub effects: BTreeMap<usize, (Option<Effect>, usize)>,
    /// How many effects from shared runs were confirmed by a run of their own.
    pub confirmed: usize,
    /// A move whose effect was not. No effect then comes from a shared run.
    pub disproved: Option<usize>,
}

/// A request for the effects of some moves against one base.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub subject: &'a Subject<'a>,
    pub base: &'a Base,
    /// The moves, the most wanted first.
    pub moves: &'a [Move],
    pub most_runs: usize,
    /// How many of the effects from shared runs are measured again alone.
    pub checks: usize,
    /// Whether a move that has a run to itself is to get its reach too, which makes that run slower.
    pub wants_reach: bool,
    /// Is told how many moves are settled, and how many runs are done.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Request<'_> {
    /// Settles as many of the moves as the runs allow.
    pub fn fill(&self) -> Result<Appraisal> {
        let (mut done, shares) = (Appraisal::default(), self.base.shares_runs());
        let checks = if shares { self.checks.min(self.most_runs / 4) } else { 0 };
        self.settle_the_rest(&mut done, shares, self.most_runs - checks)?;

        let sample = done.sample(checks);
        let figures = |done: &Appraisal, number| done.effect(number).map(|it| (it.added, it.also_flipped));
        let expected: Vec<_> = sample.iter().map(|&number| figures(&done, number)).collect();
        let alone = sample.iter().map(|&number| vec![number]).collect();
        Request { wants_reach: false, ..*self }.run_wave(&mut done, alone)?;
        for (number, expected) in sample.into_iter().zip(expected) {
            match expected == figures(&done, number) {
                true => done.confirmed += 1,
                false => done.disproved = Some(number),
            }
        }
        if done.disproved.is_some() {
            done.effects.retain(|_, (_, run)| done.runs[*run].0.len() == 1);
        }
        let may_share = shares && done.disproved.is_none();
        self.settle_the_rest(&mut done, may_share, self.most_runs)?;
        Ok(done)
    }

    /// Goes on until there have been `most_runs` in all.
    fn settle_the_rest(&self, done: &mut Appraisal, shares: bool, most_runs: usize) -> Result<()> {
        let pend = |number: usize| {
            let reach = shares.then(|| self.base.likely_reach(&self.moves[number])).flatten();
            Pending { number, reach, tries: 0 }
        };
        let open = (0..self.moves.len()).filter(|number| !done.effects.contains_key(number));
        let mut pending: Vec<_> = open.map(pend).collect();
        while !pending.is_empty() && done.runs.len() < most_runs {
            // Some runs are held back for the moves that turn out to be entangled.
            let left = most_runs - done.runs.len();
            let room = if shares { left - left / 3 } else { left };
            let mut entangled = self.run_wave(done, plan(&pending, room.min(WAVE)))?;
            pending.retain(|each| !done.effects.contains_key(&each.number));
            for Pending { number, reach, tries } in &mut pending {
                if let Some(reached) = entangled.remove(number) {
                    *tries += 1;
                    *reach =
                        reach.take().filter(|_| *tries < MOST_SHARED_TRIES).map(|known| &known | &reached);
                }
            }
        }
        Ok(())
    }

    /// Makes a run for each of the `groups` of moves. Gives the reach of each move that is still unsettled.
    fn run_wave(&self, done: &mut Appraisal, groups: Vec<Vec<usize>>) -> Result<BTreeMap<usize, Reach>> {
        let [settled, runs] = [done.effects.len(), done.runs.len()].map(AtomicUsize::new);
        let add = |count: &AtomicUsize, more| count.fetch_add(more, Ordering::Relaxed) + more;
        let results = workers::map(&groups, self.subject.options.jobs, |group| {
            let moves: Vec<&Move> = group.iter().map(|&number| &self.moves[number]).collect();
            let is_watched = (moves.len() > 1 || self.wants_reach) && moves[0].roots().is_some();
            let books = self.base.books.as_ref().filter(|_| is_watched);
            let question = format!("{} {} {moves:?}", self.base.key, books.is_some());
            let (trial, findings) = self.subject.remembered(&question, || self.run(&moves, books));
            let more = findings.iter().filter(|each| matches!(each, Finding::Settled(_))).count();
            (self.progress)(add(&settled, more), add(&runs, 1));
            (trial, findings)
        })?;
        let mut entangled = BTreeMap::new();
        for (group, (trial, findings)) in groups.into_iter().zip(results) {
            for (&number, finding) in group.iter().zip(findings) {
                match finding {
                    Finding::Settled(effect) => drop(done.effects.insert(number, (effect, done.runs.len()))),
                    Finding::Entangled(reach) => drop(entangled.insert(number, reach)),
                }
            }
            done.runs.push((group, trial));
        }
        Ok(entangled)
    }

    /// Makes all the `moves` in one run. If there are several, the `books` of the base tell their effects apart.
    fn run(&self, moves: &[&Move], books: Option<&Books>) -> (Trial, Vec<Finding>) {
        let Request { subject, base, .. } = *self;
        let watch = if books.is_some() { Watch::Functions } else { Watch::Decisions };
        let (trial, trace) = subject.observe(&subject.under(base.after(moves.iter().copied())), watch);
        let findings = match (moves, trial.cost) {
            ([_], None) => vec![Finding::Settled(None)],
            (_, None) => moves.iter().map(|_| Finding::Entangled(Reach::new())).collect(),
            (_, Some(cost)) => {
                let [new, old] = [&trial, &base.trial].map(|each| each.run.metrics.code_bytes.unwrap_or(0));
                let added = [cost.wrapping_sub(base.cost), new.wrapping_sub(old)].map(u64::cast_signed);
                self.divide(added, moves, books, &trace)
            }
        };
        (trial, findings)
    }

    /// Gives each move its share of what was `added`, if no other move reaches any of the same functions.
    fn divide(&self, added: [i64; 2], moves: &[&Move], books: Option<&Books>, trace: &Trace) -> Vec<Finding> {
        let (base, met, after) = (self.base, Site::all_in(trace), Books::new(trace));
        let verdicts: FxHashMap<_, _> = met.iter().map(|site| (&site.name, site.inlined)).collect();
        let overturned: Vec<&Site> =
            base.sites.iter().filter(|site| verdicts.get(&site.name) == Some(&!site.inlined)).collect();
        let effect = |step: &Move, added, reach: Reach| {
            let is_reached = |site: &Site| moves.len() == 1 || reach.contains(&site.root);
            let others = overturned.iter().filter(|site| is_reached(site) && !step.decides(&site.name));
            let is_open = |site: &&Site| {
                step.scope.contains(&site.name) && self.subject.may_search(site) && !step.decides(&site.name)
            };
            let undecided = met.iter().filter(is_open).map(|site| site.name.clone()).collect();
            Finding::Settled(Some(Effect { added, also_flipped: others.count() as u32, reach, undecided }))
        };
        let Some(books) = books else { return vec![effect(moves[0], added, Reach::new())] };

        let change = Change::new(books, &after);
        let reach_of =
            |step: &&Move| base.roots(step).into_iter().flat_map(|root| change.reach(root)).collect();
        let reaches: Vec<Reach> = moves.iter().map(reach_of).collect();
        if let [step] = moves {
            return vec![effect(step, added, &reaches[0] | &change.changed)];
        }
        let claims = |function| reaches.iter().filter(|reach| reach.contains(&function)).count();
        let is_explained = change.changed.iter().all(|&function| claims(function) > 0);
        let finding = |(step, reach): (&&Move, &Reach)| {
            if !is_explained || reach.iter().any(|&function| claims(function) > 1) {
                return Finding::Entangled(reach.clone());
            }
            let [fuel, bytes] = change.growth(reach);
            effect(step, [if self.subject.metric == "fuel" { fuel } else { bytes }, bytes], reach.clone())
        };
        moves.iter().zip(&reaches).map(finding).collect()
    }
}

/// Puts each move into the first of `most` runs whose other moves reach other functions.
fn plan(pending: &[Pending], most: usize) -> Vec<Vec<usize>> {
    let mut runs: Vec<(Vec<usize>, Option<Reach>)> = Vec::new();
    for Pending { number, reach, .. } in pending {
        let has_room =
            |taken: &Option<Reach>| taken.as_ref().zip(reach.as_ref()).is_some_and(|(a, b)| a.is_disjoint(b));
        if let Some((numbers, Some(taken))) = runs.iter_mut().find(|(_, taken)| has_room(taken)) {
            numbers.push(*number);
            taken.extend(reach.iter().flatten());
        } else if runs.len() < most {
            runs.push((vec![*number], reach.clone()));
        }
    }
    runs.into_iter().map(|(numbers, _)| numbers).collect()
}

impl Appraisal {
    /// At most `count` of the moves that were settled in shared runs, spread from the largest effect to the smallest.
    fn sample(&self, count: usize) -> Vec<usize> {
        let shared = self.effects.iter().filter(|(_, (_, run))| self.runs[*run].0.len() > 1);
        let mut shared: Vec<usize> = shared.map(|(&number, _)| number).collect();
        shared.sort_by_key(|&number| Reverse(self.effect(number).map(|it| it.added[0].unsigned_abs())));
        let count = count.min(shared.len());
        (0..count).map(|index| shared[index * shared.len() / count]).collect()
    }

    /// The effect of a move, if that is known.
    pub fn effect(&self, number: usize) -> Option<&Effect> {
        self.effects.get(&number)?.0.as_ref()
    }

    /// A line for each of the `flips` whose own run failed.
    pub fn failures(&self, flips: &[Move]) -> Vec<String> {
        let line = |(number, flip): (usize, &Move)| {
            Some(format!("flipping {}: {}", flip.verdicts[0].0, self.trial(number)?.failure()?))
        };
        flips.iter().enumerate().filter_map(line).collect()
    }

    /// The run that settled a move.
    pub fn trial(&self, number: usize) -> Option<&Trial> {
        Some(&self.runs[self.effects.get(&number)?.1].1)
    }
}
