//! A *move* is a change to the decisions of a base. The simplest is the flip of one site.

use std::collections::BTreeSet;

use inlab_runtime::policy::{Decisions, SiteName};
use serde::{Deserialize, Serialize};

use super::base::Site;
use super::reach::Reach;

/// The functions whose calls a move decides afresh, whatever the base says of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Scope {
    /// Those with these names. A flip has none.
    Functions(BTreeSet<String>),
    /// All of them.
    Program,
}

impl Scope {
    pub fn contains(&self, site: &SiteName) -> bool {
        match self {
            Scope::Functions(names) => names.contains(&site.path[0].0),
            Scope::Program => true,
        }
    }
}

/// Some verdicts to force.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Move {
    pub scope: Scope,
    pub verdicts: Vec<(SiteName, bool)>,
}

impl Move {
    /// The other verdict at `site`.
    pub fn flip(site: &Site) -> Move {
        Move { scope: Scope::Functions(BTreeSet::new()), verdicts: vec![(site.name.clone(), !site.inlined)] }
    }

    pub(super) fn is_flip(&self) -> bool {
        matches!(&self.scope, Scope::Functions(names) if names.is_empty())
    }

    /// The functions that it is made in; `None` if that is all of them.
    pub(super) fn roots(&self) -> Option<impl Iterator<Item = &String>> {
        let Scope::Functions(names) = &self.scope else { return None };
        Some(names.iter().chain(self.verdicts.iter().map(|(site, _)| &site.path[0].0)))
    }

    pub(super) fn decides(&self, site: &SiteName) -> bool {
        self.verdicts.iter().any(|(decided, _)| decided == site)
    }

    pub(super) fn apply(&self, decisions: &mut Decisions) {
        if !self.is_flip() {
            decisions.sites.retain(|site, _| !self.scope.contains(site));
            decisions.turns.retain(|site, _| !self.scope.contains(site));
        }
        decisions.sites.extend(self.verdicts.iter().cloned());
    }
}

/// What a move does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Effect {
    /// What it adds to the cost, and to the bytes of code.
    pub added: [i64; 2],
    /// For a flip: how many other calls the policy then decides otherwise.
    pub also_flipped: u32,
    /// The functions that it may have changed. It is empty if they were not watched.
    pub reach: Reach,
    /// The sites in its scope that a search could decide, and that it has left undecided.
    pub undecided: Vec<SiteName>,
}

/// What inlining one call changes, whichever way the base has decided it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    /// The cost with the call kept, less the cost with it inlined.
    pub worth: i64,
    /// The bytes of code with it inlined, less those with it kept.
    pub added_bytes: i64,
    /// How many other calls the policy then decides otherwise, for lack of room, say.
    pub also_flipped: u32,
}

impl Price {
    /// Of `site`, whose flip has this `effect`.
    pub(crate) fn new(site: &Site, effect: &Effect) -> Price {
        let (sign, [cost, bytes]) = (if site.inlined { 1 } else { -1 }, effect.added);
        Price { worth: sign * cost, added_bytes: -sign * bytes, also_flipped: effect.also_flipped }
    }

    /// Whether the worth is within the `noise` of a base that has this `cost`, and in which the call is `inlined`.
    pub(crate) fn is_noise(self, inlined: bool, cost: u64, noise: f64) -> bool {
        let flipped =
            cost.saturating_add_signed(if inlined { self.worth } else { self.worth.saturating_neg() });
        crate::statistics::is_within(flipped.max(1) as f64 / cost.max(1) as f64, noise)
    }
}
