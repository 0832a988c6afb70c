//! Tries every set of decisions in a part of the program, if there are few enough. Parts share runs where they can.
//!
//! Inlining a call reveals the calls inside it, so the sets form a tree that only running can unfold. Each run
//! keeps every call of the part that it is not told to inline. If it meets the undecided sites `a, b, c` in that order,
//! then each other set that agrees with it so far inlines `a`; or keeps `a` and inlines `b`; or keeps both and inlines
//! `c`. Those are its children, and so each set is tried exactly once.

use std::collections::BTreeSet;

use anyhow::Result;
use inlab_runtime::policy::{Decisions, Otherwise};

use super::bench::{Bench, Footing};
use crate::groups::group_by;
use crate::sites::{Base, Effect, Move, Reach, Scope, Site};

/// One function is tried in full only if that takes no more than this share of the budget.
const SHARE_FOR_ONE_FUNCTION: usize = 6;

/// Some functions, and how far the trying of their sets has got.
struct Part {
    /// The sets to try next. There are none when it is done, or has been given up.
    generation: Vec<Move>,
    /// How many more sets it may have; `None` if it has been given up.
    room: Option<usize>,
    /// The least that any of its sets adds to the cost.
    least: i64,
    /// What any of them has reached.
    reach: Reach,
}

impl Part {
    /// It has these `sites` in the base of `footing`, and may have `room` sets besides that with no inlines.
    fn new(scope: Scope, sites: &[Site], room: usize, footing: &mut Footing) -> Part {
        let first = Move { scope, verdicts: Vec::new() };
        if descendants(sites.iter().filter(|site| site.name.path.len() == 1).count()) > room {
            return Part { generation: Vec::new(), room: None, least: 0, reach: Reach::new() };
        }
        if !footing.base.sites.iter().any(|site| site.inlined && first.scope.contains(&site.name)) {
            // That set is the base itself. With no reach, this is forgotten as soon as the base moves.
            let undecided = sites.iter().map(|site| site.name.clone()).collect();
            footing.known.insert(first.clone(), Some(Effect { undecided, ..Effect::default() }));
        }
        Part { generation: vec![first], room: Some(room), least: 0, reach: Reach::new() }
    }

    /// Goes on to the children of its generation. It gives up as soon as it is clear that it has too many sets.
    fn advance(&mut self, footing: &Footing) {
        let (mut children, mut expected) = (Vec::new(), 0_usize);
        for mut set in std::mem::take(&mut self.generation) {
            let effect = footing.effect(&set);
            expected = expected.saturating_add(effect.map_or(0, |it| descendants(it.undecided.len())));
            let Some(effect) = effect.filter(|_| self.room >= Some(expected)) else {
                self.room = None;
                return;
            };
            self.least = self.least.min(effect.added[0]);
            self.reach.extend(&effect.reach);
            for site in &effect.undecided {
                let mut child = set.clone();
                child.verdicts.push((site.clone(), true));
                children.push(child);
                set.verdicts.push((site.clone(), false));
            }
        }
        (self.room, self.generation) = (self.room.map(|room| room - children.len()), children);
    }
}

/// About how many sets stem from one with so many undecided sites. There are more if inlining reveals others.
fn descendants(undecided: usize) -> usize {
    2_usize.saturating_pow(undecided as u32) - 1
}

/// Unfolds the `parts` for as long as they are `worthwhile`, and more than `reserve` evaluations are left.
fn unfold(
    parts: &mut [Part],
    footing: &mut Footing,
    bench: &mut Bench,
    reserve: usize,
    worthwhile: fn(&[Part]) -> bool,
) -> Result<()> {
    while worthwhile(parts) && parts.iter().any(|part| !part.generation.is_empty()) {
        let moves = parts.iter().flat_map(|part| part.generation.clone()).collect();
        footing.appraise(bench, moves, bench.left().saturating_sub(reserve))?;
        parts.iter_mut().for_each(|part| part.advance(footing));
    }
    Ok(())
}

/// Whether no set of decisions for the whole program beats the best evaluation. Parts of the program that no call
/// joins are independent, so the numbers of their sets do not multiply.
pub(super) fn prove_whole(bench: &mut Bench) -> Result<bool> {
    if bench.left() == 0 {
        return Ok(false);
    }
    let plain = Decisions { otherwise: Otherwise::Keep, ..Decisions::default() };
    let mut footing = match Base::new(bench.subject, plain.clone(), true) {
        Ok(base) => Footing::new(base),
        Err(trial) => {
            bench.record(plain, *trial);
            return Ok(false);
        }
    };
    bench.record(footing.base.decisions.clone(), footing.base.trial.clone());

    let sites: Vec<Site> = footing.sites(bench.subject).cloned().collect();
    let groups = Some(joined(&sites)).filter(|groups| groups.len() > 1 && footing.base.shares_runs());
    let scopes =
        groups.map_or(vec![Scope::Program], |groups| groups.into_iter().map(Scope::Functions).collect());
    // It takes one more evaluation to put the best sets of several parts together.
    let reserve = usize::from(scopes.len() > 1);
    let part = |scope: Scope| {
        let own: Vec<Site> = sites.iter().filter(|site| scope.contains(&site.name)).cloned().collect();
        Part::new(scope, &own, bench.left().saturating_sub(reserve), &mut footing)
    };
    let mut parts: Vec<Part> = scopes.into_iter().map(part).collect();
    let is_hopeful = |parts: &[Part]| parts.iter().all(|part| part.room.is_some());
    unfold(&mut parts, &mut footing, bench, reserve, is_hopeful)?;
    footing.combine_gains(bench)?;

    let reached: Vec<_> = parts.iter().flat_map(|part| &part.reach).collect();
    let are_apart = reached.len() == BTreeSet::from_iter(&reached).len();
    let least = footing.base.cost.saturating_add_signed(parts.iter().map(|part| part.least).sum());
    Ok(is_hopeful(&parts) && are_apart && bench.trials[bench.best].cost.is_some_and(|best| best <= least))
}

/// The names of the functions, in the groups that these `sites` join.
fn joined(sites: &[Site]) -> Vec<BTreeSet<String>> {
    let mut groups: Vec<BTreeSet<String>> = Vec::new();
    for Site { name, .. } in sites {
        let ends = BTreeSet::from([name.path[0].0.clone(), name.callee.clone()]);
        let touching: Vec<_> = groups.extract_if(.., |group| !group.is_disjoint(&ends)).collect();
        let merge = |a: BTreeSet<String>, b: BTreeSet<String>| {
            let (mut larger, smaller) = if a.len() > b.len() { (a, b) } else { (b, a) };
            larger.extend(smaller);
            larger
        };
        groups.push(touching.into_iter().fold(ends, merge));
    }
    groups
}

/// Tries every set of decisions in each function that has few, with the other functions decided as in the base, until
/// only `reserve` evaluations are left. Gives each function's name and number of sites, and whether no set beats its
/// own. The base must keep every call that it does not list.
pub(super) fn try_functions(
    footing: &mut Footing,
    bench: &mut Bench,
    reserve: usize,
) -> Result<Vec<Function>> {
    let by_root = group_by(footing.sites(bench.subject).cloned(), |site| site.name.path[0].0.clone());
    let room = bench.budget / SHARE_FOR_ONE_FUNCTION;
    let part = |(name, sites): &(String, Vec<Site>)| {
        Part::new(Scope::Functions([name.clone()].into()), sites, room, footing)
    };
    let mut parts: Vec<Part> = by_root.iter().map(part).collect();
    unfold(&mut parts, footing, bench, reserve, |_| true)?;
    let function = |((name, sites), part): ((String, Vec<Site>), Part)| Function {
        name,
        sites: sites.len(),
        is_proved: part.room.is_some() && part.least == 0,
    };
    Ok(by_root.into_iter().zip(parts).map(function).collect())
}

/// A function of the best decisions, with all that is inlined into it.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Function {
    pub name: String,
    pub sites: usize,
    pub is_proved: bool,
}
