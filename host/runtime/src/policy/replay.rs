//! Answers the compiler from a file of decisions, and writes down what came of each question.

use std::collections::BTreeMap;
use std::sync::Arc;

use inlab_guest_ir::inline::policy::{PolicyKind, Turn};
use inlab_guest_ir::params::Order;

use crate::decisions::{Decisions, SiteName};

/// The questions of one run, or of one attempt at a module.
#[derive(Default)]
pub(super) struct Replay {
    forced: Arc<Decisions>,
    /// The tickets of the questions about each site.
    tickets: BTreeMap<SiteName, Vec<usize>>,
    /// What came of each question, by its ticket.
    turns: Vec<Turn>,
}

impl Replay {
    pub fn new(forced: Arc<Decisions>) -> Self {
        Replay { forced, ..Replay::default() }
    }

    /// Forgets the questions so far.
    pub fn restart(&mut self) {
        *self = Replay::new(self.forced.clone());
    }

    /// A ticket for a new question about `site`, and the turn that is forced on it, if any.
    pub fn ask(&mut self, site: SiteName) -> (u32, Option<Turn>) {
        let forced = self.forced.turn(&site, self.tickets.get(&site).map_or(0, Vec::len));
        let ticket = self.turns.len();
        self.tickets.entry(site).or_default().push(ticket);
        // The compiler says no more of a call that it puts off.
        self.turns.push(Turn::Later);
        (ticket as u32, forced)
    }

    pub fn settle(&mut self, ticket: u32, turn: Turn) {
        self.turns[ticket as usize] = turn;
    }

    /// The call that was last kept at `site` goes on counting.
    pub fn wait_for(&mut self, site: &SiteName) {
        for &ticket in self.tickets.get(site).into_iter().flatten().rev() {
            self.turns[ticket] = match self.turns[ticket] {
                Turn::Keep | Turn::Wait => Turn::Wait,
                Turn::KeepUnseen | Turn::WaitUnseen => Turn::WaitUnseen,
                _ => continue,
            };
            return;
        }
    }

    /// The sites in the file that no question was about.
    pub fn unmet(&self) -> impl Iterator<Item = &SiteName> {
        self.forced.sites.keys().filter(|site| !self.tickets.contains_key(site))
    }

    /// The decisions that give every question the turn that it has had. Only a JIT has a `policy_kind`.
    pub fn decided(&self, policy_kind: Option<PolicyKind>, order: Order) -> Decisions {
        let mut decided = Decisions { policy_kind, ..Decisions::default() };
        let turn = |&ticket: &usize| match self.turns[ticket] {
            // Looking at a Wasm function changes nothing, unless the order then asks about the calls in it.
            Turn::KeepUnseen if policy_kind.is_none() && order != Order::BottomUp => Turn::Keep,
            turn => turn,
        };
        for (site, tickets) in &self.tickets {
            decided.add(site.clone(), tickets.iter().map(turn).collect());
        }
        decided
    }
}
