//! A seeded local search.
//!
//! A move overrules the policy at some sites and leaves the rest to it, so the calls that a newly inlined callee
//! brings along are decided sensibly at once.

use std::cmp::Reverse;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::bench::{Bench, Footing};
use crate::sites::{Move, Site};

/// How many runs are made at a time. It is fixed, so that the result does not depend on the number of jobs.
const BATCH: usize = 8;
/// The bold moves inline this many of the hottest kept calls.
const BOLD_MOVES: [usize; 4] = [4, 16, 64, 256];
const MAX_BOLD_ROUNDS: usize = 4;
/// The search ends after this many random batches without a set that is new.
const PATIENCE: usize = 8;

/// The flip of each site that is `wanted`, the hottest first.
fn flips(footing: &Footing, bench: &Bench, wanted: fn(&Site) -> bool) -> Vec<Move> {
    let mut sites: Vec<&Site> = footing.sites(bench.subject).filter(|site| wanted(site)).collect();
    sites.sort_by_key(|site| Reverse(site.heat()));
    sites.into_iter().map(Move::flip).collect()
}

/// Inlines many hot calls at once for as long as that helps. Single flips would take a run for each.
pub(super) fn leap(footing: &mut Footing, bench: &mut Bench) -> Result<()> {
    for _ in 0..MAX_BOLD_ROUNDS {
        let kept = flips(footing, bench, |site| !site.inlined);
        bench.try_all(BOLD_MOVES.map(|count| footing.base.after(kept.iter().take(count))))?;
        if !footing.follow(bench) {
            break;
        }
    }
    Ok(())
}

/// Flips single sites and takes the gains, until no flip helps or only `reserve` evaluations are left.
pub(super) fn climb(footing: &mut Footing, bench: &mut Bench, reserve: usize) -> Result<()> {
    let mut flipped = FxHashSet::default();
    while bench.left() > reserve {
        let is_new = |site: &&Site| !footing.known.contains_key(&Move::flip(site));
        let mut sites: Vec<&Site> = footing.sites(bench.subject).filter(is_new).collect();
        if sites.is_empty() {
            break;
        }
        // A kept call is the likelier gain, and a site that has never been flipped tells more than one that has.
        let promise = |site: &Site| site.heat().saturating_mul(if site.inlined { 1 } else { 8 });
        sites.sort_by_key(|site| (flipped.contains(&site.name), Reverse(promise(site))));
        let moves: Vec<Move> = sites.into_iter().map(Move::flip).collect();
        // The last evaluation is for putting the gains together.
        footing.appraise(bench, moves.clone(), (bench.left() - reserve - 1).clamp(1, BATCH))?;
        let settled = moves.into_iter().filter(|step| footing.known.contains_key(step));
        flipped.extend(settled.flat_map(|step| step.verdicts).map(|(site, _)| site));
        if bench.left() > reserve {
            footing.combine_gains(bench)?;
        }
        footing.follow(bench);
    }
    Ok(())
}

/// Flips a few random sites at once, hot ones more often, and climbs on from any gain.
pub(super) fn wander(footing: &mut Footing, bench: &mut Bench, seed: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut idle = 0;
    while bench.left() > 0 && idle < PATIENCE {
        let (flips, left) = (flips(footing, bench, |_| true), bench.left());
        let random_move = |_| {
            // The lesser of two ranks favours the front. Drawing `u32`s gives the same numbers on every machine.
            let (count, ranks) = (random.u32(2..=5), 0..flips.len().max(1) as u32);
            let pick = |_| flips.get(random.u32(ranks.clone()).min(random.u32(ranks.clone())) as usize);
            footing.base.after((0..count).filter_map(pick))
        };
        bench.try_all((0..BATCH).map(random_move))?;
        idle = if bench.left() == left { idle + 1 } else { 0 };
        if footing.follow(bench) {
            climb(footing, bench, 0)?;
        }
    }
    Ok(())
}
