//! Shares a function's room for growth among the approved calls of one round, best first.

use super::inquiry::{Candidate, Inquiry};
use super::policy::Turn;
use super::{Features, Limit, MOST_DEPTH, MOST_GROWTH, Reason};

/// When the budget is tight, a round takes only the calls within this factor of the best priority. The others wait
/// for the next round, in case the best ones bring better calls with them.
const PRIORITY_BAND: f32 = 8.0;

/// Finds room for the approved calls of this round, best first, and gives those that fit.
pub(super) fn spend(inquiry: &mut Inquiry, approved: Vec<Candidate>) -> Vec<Candidate> {
    let mut chosen = Vec::new();
    for mut candidate in shortlist(inquiry, approved) {
        let site = &mut candidate.question.features;
        (site.growth, site.inlined) = (inquiry.growth, inquiry.inlined);
        let verdict = take_room(inquiry, site, candidate.approval.reason);
        inquiry.policy.settle(&candidate.question, if verdict.is_ok() { Turn::Inline } else { Turn::NoRoom });
        inquiry.record(&candidate.call, candidate.question.clone(), verdict);
        if verdict.is_ok() {
            inquiry.promise(&candidate.question.path, candidate.group.as_deref());
            chosen.push(candidate);
        }
    }
    chosen
}

/// The approved calls that need not wait for a later round, best first. In a replay, the file of decisions says which
/// wait.
fn shortlist(inquiry: &Inquiry, mut approved: Vec<Candidate>) -> Vec<Candidate> {
    approved.retain(|candidate| candidate.approval.reason != Reason::Replayed(Turn::Later));
    approved.sort_by(|a, b| b.approval.priority.total_cmp(&a.approval.priority));
    let sizes = approved.iter().map(|candidate| candidate.question.features.callee.trial.size);
    // Half of the budget is held back for the calls that these bring with them.
    let half_spent = sizes.fold(inquiry.growth, u32::saturating_add).saturating_mul(2);
    if inquiry.policy.at_most(Limit::Budget, half_spent).is_err() {
        let best = approved.first().map_or(0.0, |best| best.approval.priority);
        approved.retain(|Candidate { approval, .. }| {
            approval.reason.is_forced() || approval.priority >= best.min(best / PRIORITY_BAND)
        });
    }
    approved
}

/// Charges the function for a call that was approved for `reason`, unless there is no room for it.
fn take_room(inquiry: &mut Inquiry, site: &Features, reason: Reason) -> Result<Reason, Reason> {
    let growth = site.growth + site.callee.trial.size;
    reason.refuse_if(reason == Reason::Replayed(Turn::NoRoom))?;
    if !reason.is_forced() {
        // The policy has admitted a group as a whole.
        if !matches!(reason, Reason::Grouped(_)) {
            inquiry.policy.admit(site)?;
        }
        inquiry.policy.at_most(Limit::Budget, growth)?;
    }
    inquiry.is_full |= growth > MOST_GROWTH || site.depth > MOST_DEPTH;
    Reason::Ceiling.refuse_if(inquiry.is_full)?;
    (inquiry.growth, inquiry.inlined) = (growth, site.inlined + 1);
    Ok(reason)
}
