//! What passes between the compiler and the policy while one function is compiled.
//!
//! The compiler is deterministic: given the same task and the same replies, it puts the same queries and makes the same
//! code for the same fuel. So the host can put an earlier compilation's queries itself, and take its result if every
//! reply is the same. At the first that is not, the compiler starts, and is given the replies so far. Either way the
//! policy hears each query once, just as if nothing had been kept.

use inlab_guest_ir::inline::policy::{PolicyQuery, Reply};
use inlab_guest_ir::service::{Answer, Oracle, Query};

/// Each query with its reply.
pub type Transcript = Vec<(PolicyQuery, Reply)>;

/// One function's dialogue.
#[derive(Default)]
pub struct Dialogue {
    transcript: Transcript,
    /// How many of those the compiler has heard.
    heard: usize,
    /// The policy's ticket for each of the compiler's. Those start at 0, whatever was asked about other functions.
    tickets: Vec<u32>,
}

impl Dialogue {
    /// The one of `earlier` whose transcript gets the same replies from `policy` now.
    pub fn recall<'e, T>(
        &mut self,
        mut earlier: Vec<&'e T>,
        transcript: impl Fn(&T) -> &Transcript,
        policy: &mut dyn Oracle,
    ) -> Option<&'e T> {
        loop {
            let (&first, at) = (earlier.first()?, self.transcript.len());
            let Some((query, _)) = transcript(first).get(at) else { return Some(first) };
            let reply = self.put(query.clone(), policy);
            earlier.retain(|each| transcript(each)[at].1 == reply);
        }
    }

    /// The reply to the compiler's next query.
    pub fn reply(&mut self, query: PolicyQuery, policy: &mut dyn Oracle) -> Reply {
        self.heard += 1;
        match self.transcript.get(self.heard - 1) {
            Some(&(_, reply)) => reply,
            None => self.put(query, policy),
        }
    }

    pub fn finish(self) -> Transcript {
        self.transcript
    }

    fn put(&mut self, query: PolicyQuery, policy: &mut dyn Oracle) -> Reply {
        let asked = match query {
            PolicyQuery::Settled(ticket, turn) => PolicyQuery::Settled(self.tickets[ticket as usize], turn),
            ref other => other.clone(),
        };
        let reply = match policy.ask(Query::Policy(asked)) {
            Answer::Policy(Reply::Forced(ticket, turn)) => {
                self.tickets.push(ticket);
                Reply::Forced(self.tickets.len() as u32 - 1, turn)
            }
            Answer::Policy(reply) => reply,
            _ => unreachable!("a question about the policy is answered in kind"),
        };
        self.transcript.push((query, reply));
        reply
    }
}
