//! Tries every set of decisions, if there are few enough.
//!
//! Inlining a call reveals the calls inside it, so the space is a tree that only running can unfold. Each trial
//! keeps every call that it is not told to inline. If it meets the undecided sites `a, b, c` in that order, then
//! each other set that agrees with it so far inlines `a`; or keeps `a` and inlines `b`; or keeps both and inlines
//! `c`. Those are its children, and so each set is tried exactly once.

use inlab_runtime::policy::{Decisions, Otherwise};

use super::trial::Bench;

/// Whether every set was tried and ran correctly. Gives up as soon as it is clear that the budget is too small.
pub(super) fn search(bench: &mut Bench) -> anyhow::Result<bool> {
    let mut generation = vec![Decisions { otherwise: Otherwise::Keep, ..Decisions::default() }];
    while !generation.is_empty() {
        let numbers = bench.try_all(&generation)?;
        let mut children = Vec::new();
        // A trial with n undecided sites has about 2^n - 1 descendants, and more if inlining reveals others.
        let mut descendants = 0_usize;
        for (mut decided, number) in generation.into_iter().zip(numbers) {
            let Some(trial) = number.map(|number| bench.trial(number)).filter(|trial| trial.cost.is_some())
            else {
                return Ok(false);
            };
            let undecided: Vec<_> =
                trial.sites.iter().filter(|site| !decided.sites.contains_key(&site.name)).collect();
            descendants = descendants.saturating_add(2_usize.saturating_pow(undecided.len() as u32) - 1);
            if descendants > bench.left() {
                return Ok(false);
            }
            for site in undecided {
                decided.sites.insert(site.name.clone(), true);
                children.push(decided.clone());
                decided.sites.insert(site.name.clone(), false);
            }
        }
        generation = children;
    }
    Ok(true)
}
