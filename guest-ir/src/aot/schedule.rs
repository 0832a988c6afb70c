//! The order in which the functions of a module are compiled.
//!
//! Callers come before their callees. By the time a function's turn comes it is known how many of its calls were
//! inlined away, so it gets only the inlining that the remaining calls deserve, and it is dropped if nothing refers to
//! it any more.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use serde::{Deserialize, Serialize};

use super::Profile;
use super::profile::GUESSED_ENTRIES;
use crate::inline::Decision;
use crate::ir::{FuncId, Global};

/// What the host is told about a module that has been analysed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agenda {
    /// The functions that can be reached from outside the IR.
    pub roots: Vec<FuncId>,
    /// The functions that those reach, each before those it refers to, cycles aside.
    pub callers_first: Vec<FuncId>,
    /// The globals that compiled code needs after the module's own.
    pub globals: Vec<Global>,
}

/// The functions that have yet to be compiled.
pub struct Schedule<'a> {
    profile: Option<&'a Profile>,
    ranks: SecondaryMap<FuncId, usize>,
    queued: EntitySet<FuncId>,
    queue: BTreeSet<(usize, FuncId)>,
    /// The entries of each function that inlining has done away with.
    saved_entries: SecondaryMap<FuncId, u64>,
}

impl<'a> Schedule<'a> {
    /// A schedule that holds the roots.
    pub fn new(agenda: &Agenda, profile: Option<&'a Profile>) -> Self {
        let (ranks, queued, queue, saved_entries) = Default::default();
        let mut schedule = Schedule { profile, ranks, queued, queue, saved_entries };
        agenda.callers_first.iter().enumerate().for_each(|(rank, &id)| schedule.ranks[id] = rank);
        schedule.note(&[], &agenda.roots);
        schedule
    }

    /// The next function, and the entries that inlining has left it. Without a training run, every function has some.
    pub fn take(&mut self) -> Option<(FuncId, u64)> {
        let (_, id) = self.queue.pop_first()?;
        let left = |profile: &Profile| {
            profile
                .functions
                .get(&id)
                .map_or(0, |counts| counts.entries.saturating_sub(self.saved_entries[id]))
        };
        Some((id, self.profile.map_or(GUESSED_ENTRIES, left)))
    }

    /// Notes the calls that a compiled function no longer makes, and the functions that it still refers to.
    pub fn note(&mut self, decisions: &[Decision], references: &[FuncId]) {
        // All that a callee does past its head is still done by the function itself.
        for decision in decisions.iter().filter(|each| each.inlined && each.features.callee.left_out == 0) {
            if let Some(callee) = decision.callee {
                self.saved_entries[callee] =
                    self.saved_entries[callee].saturating_add(decision.features.profile.calls);
            }
        }
        let new = references.iter().filter(|&&id| self.queued.insert(id));
        self.queue.extend(new.map(|&id| (self.ranks[id], id)));
    }
}
