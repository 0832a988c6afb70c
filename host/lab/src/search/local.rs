//! A seeded local search, which also measures what each site is worth.
//!
//! A move overrules the policy at some sites and leaves the rest to it, so the calls that a newly inlined callee
//! brings along are decided sensibly at once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use inlab_runtime::policy::{Decisions, SiteName};

use super::trial::{Bench, Site};

/// How many moves are tried at a time. It is fixed, so that the result does not depend on the number of jobs.
const BATCH: usize = 8;
/// The bold moves inline this many of the hottest kept calls.
const BOLD_MOVES: [usize; 4] = [4, 16, 64, 256];
const MAX_BOLD_ROUNDS: usize = 4;
/// The search ends after this many random batches without a set that is new.
const PATIENCE: usize = 8;

/// A site, and two trials that differ only in what was decided there.
pub(super) struct Flip {
    pub site: Site,
    pub inlined: usize,
    pub kept: usize,
}

/// The latest flip of each site.
pub(super) type Flips = BTreeMap<SiteName, Flip>;

/// `base` with the opposite decision at each of `sites`.
fn flipped<'a>(base: &Decisions, sites: impl IntoIterator<Item = &'a Site>) -> Decisions {
    let mut decisions = base.clone();
    decisions.sites.extend(sites.into_iter().map(|site| (site.name.clone(), !site.inlined)));
    decisions
}

/// Inlines many hot calls at once for as long as that helps. Single flips would take a trial for each.
pub(super) fn leap(bench: &mut Bench) -> anyhow::Result<()> {
    for _ in 0..MAX_BOLD_ROUNDS {
        let best = bench.best();
        let (base, trial) = &bench.trials[best];
        let mut kept: Vec<&Site> = trial.sites.iter().filter(|site| !site.inlined).collect();
        kept.sort_by_key(|site| Reverse(site.heat()));
        bench.try_all(&BOLD_MOVES.map(|count| flipped(base, kept.iter().copied().take(count))))?;
        if bench.best() == best {
            break;
        }
    }
    Ok(())
}

/// Flips one site of the best trial at a time, until no flip helps or only `reserve` trials are left.
pub(super) fn climb(bench: &mut Bench, flips: &mut Flips, reserve: usize) -> anyhow::Result<()> {
    let mut tried = HashSet::new();
    while bench.left() > reserve {
        let best = bench.best();
        let (base, trial) = &bench.trials[best];
        let mut sites: Vec<Site> = trial.sites.clone();
        sites.retain(|site| !tried.contains(&(best, site.name.clone())));
        // A kept call is the likelier gain, and a site that has never been flipped tells more than one that has.
        let promise = |site: &Site| site.heat().saturating_mul(if site.inlined { 1 } else { 8 });
        sites.sort_by_key(|site| (flips.contains_key(&site.name), Reverse(promise(site))));
        sites.truncate(BATCH.min(bench.left() - reserve));
        if sites.is_empty() {
            break;
        }
        let base = base.clone();
        let numbers = bench.try_all(&sites.iter().map(|site| flipped(&base, [site])).collect::<Vec<_>>())?;
        let mut gains = Vec::new();
        for (site, number) in sites.into_iter().zip(numbers.into_iter().flatten()) {
            tried.insert((best, site.name.clone()));
            if bench.trial(number).rank() < bench.trial(best).rank() {
                gains.push(site.clone());
            }
            let (inlined, kept) = if site.inlined { (best, number) } else { (number, best) };
            // A forced site always has its callee looked at.
            let fuller =
                bench.trial(number).sites.iter().find(|other| other.name == site.name && !site.knows_callee);
            flips.insert(site.name.clone(), Flip { site: fuller.cloned().unwrap_or(site), inlined, kept });
        }
        if bench.left() > reserve {
            bench.try_all(&[flipped(&base, &gains)])?;
        }
    }
    Ok(())
}

/// Flips a few random sites at once, hot ones more often, and climbs on from any gain.
pub(super) fn wander(bench: &mut Bench, flips: &mut Flips, seed: u64, reserve: usize) -> anyhow::Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut idle = 0;
    while bench.left() > reserve && idle < PATIENCE {
        let (best, left) = (bench.best(), bench.left());
        let (base, trial) = &bench.trials[best];
        let mut sites: Vec<&Site> = trial.sites.iter().collect();
        sites.sort_by_key(|site| Reverse(site.heat()));
        let random_move = |_| {
            // The lesser of two ranks favours the front. Drawing `u32`s gives the same numbers on every machine.
            let (count, ranks) = (random.u32(2..=5), 0..sites.len().max(1) as u32);
            let picks = (0..count)
                .filter_map(|_| sites.get(random.u32(ranks.clone()).min(random.u32(ranks.clone())) as usize));
            flipped(base, picks.copied())
        };
        let moves: Vec<Decisions> = (0..BATCH.min(left - reserve)).map(random_move).collect();
        bench.try_all(&moves)?;
        idle = if bench.left() == left { idle + 1 } else { 0 };
        if bench.best() != best {
            climb(bench, flips, reserve)?;
        }
    }
    Ok(())
}
