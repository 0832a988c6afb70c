//! Spares the work of flags: drops those that nothing reads, and joins a comparison with its branch.
//!
//! This makes the emulator faster and changes no result. The demands on the pipeline have been added up already.

use super::builder::Trace;
use crate::emulator::Halt;
use crate::exit::{Exit, Field};
use crate::op::{Condition, FLAGS, Kind, Op, order, outcome};

/// Where an operation can lead with the flags intact.
pub(super) fn successor(op: &Op, exits: &[Exit]) -> Option<u64> {
    match op.kind {
        Kind::Call | Kind::CallIndirect | Kind::JumpIndirect | Kind::Return | Kind::System => None,
        _ => op.exit().map(|exit| exits[exit].get(Field::Target)),
    }
}

/// Whether flags are read later on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    No,
    Perhaps,
    Yes,
}

/// Simplifies `trace`. `needed_at` says whether the code at an address may read the flags.
pub(super) fn simplify(trace: &mut Trace, mut needed_at: impl FnMut(u64) -> bool) -> Result<(), Halt> {
    let mut need = Need::No;
    let mut kept = Vec::with_capacity(trace.ops.len());
    while let Some((mut op, address)) = trace.ops.pop() {
        if need == Need::No && successor(&op, &trace.exits).is_some_and(&mut needed_at) {
            need = Need::Perhaps;
        }
        if need == Need::No
            && let Some(joined) = trace.ops.last().and_then(|(setter, _)| join(setter, &op))
        {
            trace.ops.pop();
            op = joined;
        }
        if op.d == FLAGS {
            let need = std::mem::replace(&mut need, Need::No);
            if op.kind == Kind::ForgetFlags && need == Need::Yes {
                return Err(Halt::Unsupported { address, what: "the flags of the instruction".into() });
            }
            if op.kind == Kind::ForgetFlags || need == Need::No {
                let (next, _): &mut (Op, _) = kept.last_mut().expect("a trace ends with an exit");
                next.dispatch += op.dispatch;
                continue;
            }
        }
        if op.reads_flags() {
            need = Need::Yes;
        }
        kept.push((op, address));
    }
    trace.ops.extend(kept.into_iter().rev());
    Ok(())
}

/// One operation that branches as `branch` does on the flags of `setter`, if that is a matter of order.
fn join(setter: &Op, branch: &Op) -> Option<Op> {
    use outcome::{CARRY as C, NEGATIVE as N, OVERFLOW as V, ZERO as Z};
    let Kind::BranchOnFlags(condition) = branch.kind else { return None };
    let taken = |outcome: u8| condition >> (setter.mask >> (4 * outcome) & 15) & 1 != 0;
    // Given the outcomes that go with each order, the orders on which the branch is taken.
    let by_order = |less: &[u8], greater: &[u8]| -> Option<Condition> {
        let bit = |outcomes: &[u8], bit| {
            let first = taken(outcomes[0]);
            outcomes.iter().all(|&outcome| taken(outcome) == first).then_some(if first { bit } else { 0 })
        };
        Some(bit(less, order::LESS)? | bit(&[Z], order::EQUAL)? | bit(greater, order::GREATER)?)
    };
    let kind = match setter.kind {
        Kind::FlagsOfAnd { spare } => Kind::BranchOnAnd { spare, condition: by_order(&[N], &[0])? },
        Kind::FlagsOfSubtract { spare } => match by_order(&[N, N | C, V], &[0, C, N | V | C]) {
            Some(condition) => Kind::BranchSigned { spare, condition },
            None => Kind::BranchUnsigned { spare, condition: by_order(&[C, N | C, N | V | C], &[0, N, V])? },
        },
        _ => return None,
    };
    let (dispatch, latency) = (setter.dispatch + branch.dispatch, setter.latency + branch.latency);
    Some(Op { kind, a: setter.a, b: setter.b, constant: setter.constant, dispatch, latency, ..*branch })
}
