//! Calls that were kept because they had not run often enough go on counting in optimised code.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::lower::{Counted, Plan};
use super::region::is_own_yield;
use super::sends::Specializer;
use super::{Source, area};
use crate::analysis::{Cfg, Dominators, Frequencies, Loops, class_of};
use crate::inline::policy::{Decider, PolicyKind};
use crate::inline::{Call, Decision, Language, Link};
use crate::ir::{FuncId, Function};
use crate::params::Params;

/// A loop that goes round less often than this for each entry of its function is not worth leaving for better code.
const LONG_LOOP: f32 = 64.0;

/// A call that may be inlined once it has run more often.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Awaited {
    /// Its site.
    pub path: Vec<Link>,
    /// What it calls, unless it is dynamic.
    pub callee: Option<FuncId>,
    /// The literal block that it passes.
    pub block: Option<FuncId>,
    /// The address of its counter. A dynamic call has its site's, and a direct one has its own.
    pub counter: u32,
}

/// The counter of a block that is compiled on its own, if it must go on counting so that its home may inline it.
pub(super) fn runs_to_count(
    source: &Source,
    specializer: &mut Specializer,
    params: &Params,
    policy: Decider,
) -> Option<u32> {
    let profile =
        specializer.knowledge.profile(source.function.id).filter(|_| source.traits.home.is_some())?;
    let is_cold = match policy.kind() {
        PolicyKind::None => false,
        PolicyKind::BuiltIn => area::count(&profile.bytes, area::BLOCK_RUNS) < params.inline_threshold.into(),
        PolicyKind::Custom => true,
    };
    let is_counted = is_cold || specializer.options.counts_runs;
    (is_counted && !params.profile_optimized).then_some(profile.address + area::BLOCK_RUNS)
}

/// Makes the calls that have not run often enough go on counting, and gives them. A call keeps its frame state
/// only if the code may have to be left on its return.
pub(super) fn keep_counting(
    function: &mut Function,
    decisions: &[Decision],
    policy: Decider,
    specializer: &mut Specializer,
    plan: &mut Plan,
) -> Vec<Awaited> {
    let too_early: FxHashSet<_> = decisions
        .iter()
        .filter(|decision| decision.may_be_approved_later(policy))
        .map(|decision| (&decision.path[..], decision.callee))
        .inspect(|&(path, callee)| policy.await_call(path, callee))
        .collect();
    let cfg = Cfg::new(function);
    let mut flow = None;
    let options = specializer.options;
    let mut awaited = Vec::new();
    for call in Call::all_in(function, &cfg.order) {
        let Some(inst) = call.inst else { continue };
        let path = if too_early.is_empty() { Vec::new() } else { call.path(function) };
        let is_early = too_early.contains(&(&path[..], call.callee));
        let mut may_leave = specializer.validity.is_some();
        if let Some(site) = is_early.then(|| site_to_count(function, &call, &path, specializer)).flatten() {
            let counted = Counted { frame: call.origin.frame, site: call.site, callee: call.callee };
            let own = area::own_counter(options.validity, awaited.len());
            let counter =
                *plan.counted.entry(counted).or_insert(if call.callee.is_some() { own } else { site });
            let block = specializer.profile(function, &call).block;
            awaited.push(Awaited { path, callee: call.callee, block, counter });

            // Outside long loops, better code can wait until the function is entered again.
            let (loops, frequencies) = flow.get_or_insert_with(|| {
                let loops = Loops::new(&cfg, &Dominators::new(&cfg));
                let frequencies = (!loops.all.is_empty()).then(|| Frequencies::new(function, &cfg, &loops));
                (loops, frequencies)
            });
            may_leave |=
                loops.innermost(call.block).zip(frequencies.as_ref()).is_some_and(|(inner, frequencies)| {
                    options.region.is_none()
                        || !options.classes.is_empty()
                        || frequencies[loops.all[inner].header] >= LONG_LOOP
                });
        }
        let (operands, states) = function.split_states(&function.insts[inst].args);
        function.insts[inst].args =
            operands.iter().chain(states.last().filter(|_| may_leave)).copied().collect();
    }
    awaited
}

/// The record of the site of `call`, unless counting there would tell nothing.
fn site_to_count(
    function: &Function,
    call: &Call,
    path: &[Link],
    specializer: &mut Specializer,
) -> Option<u32> {
    let Specializer { knowledge, options, .. } = specializer;
    let site = knowledge.profile(call.caller(function))?.address + area::site_offset(call.site);
    let block = class_of(function, call.operands(function)[0]).and_then(|class| knowledge.block_of(class));
    let yields_to = block.filter(|&block| call.callee == Some(block));
    yields_to.is_none_or(|block| is_own_yield(knowledge, &options.classes, path, block)).then_some(site)
}
