//! When a function is optimised, and when its optimised code is given up.
//!
//! A function is compiled at its next entry once it is *due*: when its invocation counter notifies, when it is the
//! root of a region that has paid for being inlined, or some entries after a deoptimisation. Waiting for an entry
//! lets the activation that tipped the counter finish, so the rest of the profile has caught up.
//!
//! While there is little code, the JIT inlines *on credit*: nothing has to pay, and a function is due as soon as one
//! of its call sites or blocks reaches `inline.threshold`.

use inlab_guest_ir::ir::{ClassId, DeoptReason, FuncId, Position, Selector};
use inlab_guest_ir::profile::Slot;
use inlab_guest_ir::ruby::area::{self, SiteRecord, site};
use inlab_guest_ir::ruby::{Optimize, Overflows, Region, abi};
use rustc_hash::FxHashMap;

use super::code::CodeTable;
use super::graph::{CallGraph, Kind};
use super::informant::Assumption;
use super::memory::Words;
use super::profiles::TOO_DEEP;
use super::regions::{Survey, least_calls};
use crate::machine::{Machine, Stop, Work};

/// How often one guard may fail before its function is compiled without speculation. Profiles only generalise, so
/// a guard rarely fails more often than its site has receivers.
const MOST_FAILURES: u32 = 8;
/// The entries to wait after a first deoptimisation. Each further one doubles the wait, up to a limit.
const FIRST_WAIT: u32 = 32;
const MOST_DOUBLINGS: u32 = 9;
/// A rare failure costs less than compiling again, so code may have one for each so many of its IR nodes.
const NODES_PER_FAILURE: u32 = 3;
/// The first nodes earn none, so that small code is given up at once.
const SMALL_CODE: u32 = 60;
/// A function that was entered more often than this between two notifications of its back edges has short loops,
/// which are not worth code of their own.
const MOST_ENTRIES_OF_A_LONG_LOOP: u32 = 8;

/// How far a function has got.
#[derive(Default)]
struct Tier {
    is_optimized: bool,
    /// If it is due, how many entries it still waits.
    due_in: Option<u32>,
    /// Its entries as of the last notification of a back edge.
    entries_seen: u32,
    compilations: u32,
    deoptimizations: u32,
    /// How often the guards at each point, of any inlined function, have failed.
    failures: FxHashMap<(FuncId, u32, Position), u32>,
    /// The calls that have paid for being inlined into it.
    region: Region,
    stopped_speculating: bool,
    stopped_hoisting: bool,
    overflows: Overflows,
}

/// The resume point of a running loop, with the classes that its values have.
pub(super) type LoopEntry = (FuncId, u32, Vec<Option<ClassId>>);

/// What optimised code rests on.
struct Speculation {
    /// The address of its validity word.
    validity: u32,
    assumptions: Vec<Assumption>,
    /// Its resume point, if it replaces a running loop.
    resume: Option<LoopEntry>,
    /// Whether it has calls in loops, so that one entry may be a great deal of work.
    loops: bool,
    /// How many more failed guards cost less than compiling it again.
    failures_left: u32,
    /// Why nothing enters it any more.
    retired: Option<DeoptReason>,
}

#[derive(Default)]
pub(super) struct Tiering {
    tiers: FxHashMap<FuncId, Tier>,
    /// By the id of each optimised code.
    speculations: FxHashMap<FuncId, Speculation>,
    /// The optimised code whose assumptions still hold.
    valid: Vec<FuncId>,
    /// The calls that optimised code still makes and counts.
    graph: CallGraph,
    /// The code that takes over a running loop, and its entry in the table.
    loops: FxHashMap<LoopEntry, (FuncId, u32)>,
    /// What all optimised code has cost, in IR nodes.
    nodes: u64,
}

impl Tiering {
    fn tier(&mut self, function: FuncId) -> &mut Tier {
        self.tiers.entry(function).or_default()
    }

    /// `None` for baseline code. For optimised code, why nothing enters it any more, if that is so.
    pub fn retirement(&self, code: FuncId) -> Option<Option<DeoptReason>> {
        self.speculations.get(&code).map(|speculation| speculation.retired)
    }

    /// Has `function` compiled after `wait` more entries, unless that is done or planned already.
    fn make_due(&mut self, table: &CodeTable, memory: &mut [u8], function: FuncId, wait: u32) {
        let tier = self.tier(function);
        if !tier.is_optimized && tier.due_in.is_none() {
            tier.due_in = Some(wait);
            memory.set_u64(table.profiles.start(function) + area::ENTRY_LIMIT, 0);
        }
    }

    /// Whether calls are inlined before they have paid for it.
    fn has_credit(&self, table: &CodeTable) -> bool {
        let params = &table.script.params;
        params.jit_patience == 0 || self.nodes + table.baseline_nodes <= params.jit_allowance.into()
    }

    /// A profile node of `function` notifies. Gives whether its frame, if `movable`, is to move to optimised code.
    pub fn notify(&mut self, table: &CodeTable, memory: &mut [u8], function: FuncId, movable: bool) -> bool {
        self.make_due(table, memory, function, 0);
        let tier = self.tier(function);
        movable && {
            let entries = memory.u32_at(table.profiles.start(function) + area::INVOCATIONS);
            entries.wrapping_sub(std::mem::replace(&mut tier.entries_seen, entries))
                <= MOST_ENTRIES_OF_A_LONG_LOOP
        }
    }

    /// Baseline code found `context` past its entry limit. Gives the table entry to call instead, if any.
    pub fn enter(
        &mut self,
        table: &mut CodeTable,
        machine: &mut dyn Machine,
        function: FuncId,
        context: u64,
    ) -> Result<Option<u32>, Stop> {
        if context >= TOO_DEEP {
            return table.stack_overflow_entry(machine, function).map(Some);
        }
        let tier = self.tier(function);
        tier.due_in = tier.due_in.and_then(|wait| wait.checked_sub(1));
        if tier.due_in.is_some() {
            return Ok(None);
        }
        machine.memory().set_u64(table.profiles.start(function) + area::ENTRY_LIMIT, TOO_DEEP);
        tier.is_optimized = true;
        let code = self.optimize(table, machine, function, None)?;
        machine.set_entry(function.as_u32(), code)?;
        Ok(Some(function.as_u32()))
    }

    /// The optimised code that takes over a running loop, and its entry in the table.
    pub fn enter_loop(
        &mut self,
        table: &mut CodeTable,
        machine: &mut dyn Machine,
        key: LoopEntry,
    ) -> Result<(FuncId, u32), Stop> {
        if let Some(&known) = self.loops.get(&key) {
            return Ok(known);
        }
        let code = self.optimize(table, machine, key.0, Some(key.clone()))?;
        let entry = table.spare_entry(machine, code)?;
        self.loops.insert(key, (code, entry));
        Ok((code, entry))
    }

    /// Compiles `function`, from its entry or from a resume point, and gives the code.
    fn optimize(
        &mut self,
        table: &mut CodeTable,
        machine: &mut dyn Machine,
        function: FuncId,
        resume: Option<LoopEntry>,
    ) -> Result<FuncId, Stop> {
        let on_credit = self.has_credit(table);
        let (validity, tier) = (table.profiles.add_validity()?, self.tier(function));
        tier.compilations += 1;
        let options = Optimize {
            baseline: table.baselines[&function],
            validity,
            classes: resume.as_ref().map(|(.., classes)| classes.clone()).unwrap_or_default(),
            speculate: !tier.stopped_speculating,
            hoist: !tier.stopped_hoisting,
            overflows: tier.overflows,
            region: (!on_credit).then(|| tier.region.clone()),
            counts_runs: table.script.hot_site_calls() > 0 && table.script.params.jit_patience > 0,
        };
        let point = resume.as_ref().map(|&(_, point, _)| point);
        let (compiled, assumptions) = table.compile(machine, function, point, Some(options))?;
        let code = compiled.function.id;
        table.profiles.add_counters(compiled.awaited.len())?;

        for &callee in &compiled.callees {
            table.ensure(machine, callee)?;
        }
        let kind = if point.is_some() { Kind::Loop } else { Kind::Function };
        self.graph.add(table, machine.memory(), function, &compiled, kind);
        self.await_calls(table, machine.memory(), code, on_credit);
        let cost = self.graph.node(code).cost;
        self.nodes += u64::from(cost);
        // A loop that fails goes on in baseline code for long, so there one failure is too many.
        let is_patient = !on_credit && kind == Kind::Function;
        let failures_left = if is_patient { cost.saturating_sub(SMALL_CODE) / NODES_PER_FAILURE } else { 0 };
        let loops = compiled.decisions.iter().any(|decision| decision.features.loop_depth > 0);
        self.speculations
            .insert(code, Speculation { validity, assumptions, resume, loops, failures_left, retired: None });
        self.valid.push(code);
        Ok(code)
    }

    /// Says when the counters of new `code` are to tell the host.
    fn await_calls(&mut self, table: &mut CodeTable, memory: &mut [u8], code: FuncId, on_credit: bool) {
        let function = self.graph.node(code).function;
        let (own_runs, compilations) =
            (self.graph.add_home(table, memory, function), self.tier(function).compilations);
        let (params, edges) = (&table.script.params, &self.graph.node(code).edges);
        if !on_credit {
            for tally in edges.iter().flat_map(|edge| edge.tallies()).chain(own_runs) {
                notify_after(memory, tally.counter, least_calls(&self.graph, params).into());
            }
            return;
        }
        for edge in edges {
            let runs = edge.block.map(|(_, runs)| (runs, memory.u32_at(runs.counter)));
            for (tally, seen) in edge.calls.zip(Some(edge.site_calls(memory))).into_iter().chain(runs) {
                // Sites that are nearly there are put off, more so each time, or each would cause a compilation.
                let later = u64::from(seen.max(1)) << (2 * compilations).min(31);
                notify_after(
                    memory,
                    tally.counter,
                    later.max(params.inline_threshold.into()) - u64::from(seen),
                );
            }
        }
    }

    /// The counter of a call, or of a block's runs, has reached the count that was waited for.
    pub fn counter_full(
        &mut self,
        table: &mut CodeTable,
        machine: &mut dyn Machine,
        counter: u32,
    ) -> Result<(), Stop> {
        let waiting = self.graph.waiting_for(counter);
        waiting.iter().for_each(|&code| self.graph.publish_counts(machine.memory(), code));
        if !self.has_credit(table) {
            return waiting.into_iter().try_for_each(|code| self.buy_region(table, machine, code, counter));
        }
        for code in waiting {
            if self.graph.node(code).kind != Kind::Home {
                self.replace(table, machine, code)?;
            }
        }
        if table.profiles.is_own_counter(counter) {
            return Ok(());
        }
        let (area, owner) = table.profiles.owner(counter);
        let (memory, traits) = (machine.memory(), table.script.program.traits(owner));
        // The library is inlined into the user's code, and is compiled alone only when it is hot itself.
        if traits.core || table.script.hot_site_calls() == 0 {
            return Ok(());
        }
        if counter == area + area::BLOCK_RUNS {
            if let Some(home) = traits.home.filter(|home| table.baselines.contains_key(home)) {
                self.make_due(table, memory, home, 0);
            }
            return Ok(());
        }
        let selector = Selector::at(memory.u32_at(counter + site::SELECTOR));
        let mut is_a_call = |&(class, _): &(ClassId, u64)| {
            let callee = table.script.program.resolve(class, selector);
            !table.script.program.traits(callee).intrinsic
        };
        if SiteRecord::read(&memory[counter as usize..], &table.script.params)
            .receivers
            .iter()
            .any(&mut is_a_call)
        {
            self.make_due(table, memory, owner, 0);
        }
        Ok(())
    }

    /// Has the region around `code` compiled, if the calls of `counter` and the others have paid for it.
    fn buy_region(
        &mut self,
        table: &mut CodeTable,
        machine: &mut dyn Machine,
        code: FuncId,
        counter: u32,
    ) -> Result<(), Stop> {
        let memory = machine.memory();
        let least = least_calls(&self.graph, &table.script.params);
        notify_after(memory, counter, (memory.u32_at(counter) / 4).max(least).into());
        let mut survey = Survey::new(&self.graph, table, memory);
        let (best, steps) = (survey.best_around(code), survey.steps);
        machine.charge(Work::Tiering, steps)?;
        let Some((root, offer)) = best else { return Ok(()) };
        self.graph.spend(machine.memory(), root, &offer.edges);
        self.tier(self.graph.node(root).function).region = offer.region;
        self.replace(table, machine, root)
    }

    /// Has better code compiled in the place of `code`.
    fn replace(
        &mut self,
        table: &mut CodeTable,
        machine: &mut dyn Machine,
        code: FuncId,
    ) -> Result<(), Stop> {
        if self.graph.node(code).kind != Kind::Home {
            return self.invalidate(table, machine, code, DeoptReason::SiteHot);
        }
        self.graph.retire(code);
        self.make_due(table, machine.memory(), self.graph.node(code).function, 0);
        Ok(())
    }

    /// A method or a constant has changed: gives up the code that assumed otherwise.
    pub fn check_assumptions(
        &mut self,
        table: &mut CodeTable,
        machine: &mut dyn Machine,
    ) -> Result<(), Stop> {
        let (steps, codes) = (table.script.program.steps(), self.valid.len() as u64);
        for code in std::mem::take(&mut self.valid) {
            if self.speculations[&code]
                .assumptions
                .iter()
                .all(|&(class, selector, callee)| table.script.program.resolve(class, selector) == callee)
            {
                self.valid.push(code);
            } else {
                self.invalidate(table, machine, code, DeoptReason::Invalidated)?;
            }
        }
        machine.charge(Work::Classes, codes + table.script.program.steps() - steps)
    }

    /// Retires `code`, and makes its running frames leave it when their current call returns.
    fn invalidate(
        &mut self,
        table: &mut CodeTable,
        machine: &mut dyn Machine,
        code: FuncId,
        reason: DeoptReason,
    ) -> Result<(), Stop> {
        machine.memory().set_u32(self.speculations[&code].validity, 1);
        self.retire(table, machine, code, reason)
    }

    /// A guard of `code` has failed. Guards may share a resume point, so `point` has its position too.
    pub fn guard_failed(
        &mut self,
        table: &mut CodeTable,
        machine: &mut dyn Machine,
        code: FuncId,
        reason: DeoptReason,
        point: (FuncId, u32, Position),
    ) -> Result<(), Stop> {
        let speculation = self.speculations.get_mut(&code).expect("only optimised code has guards");
        if let Some(left) = speculation.failures_left.checked_sub(1) {
            speculation.failures_left = left;
            return Ok(());
        }
        if self.speculations[&code].retired.is_none() {
            let tier = self.tier(table.units[&code].function);
            let failures = tier.failures.entry(point).or_default();
            *failures += 1;
            let failures = *failures;
            tier.stopped_speculating |= failures >= MOST_FAILURES;
            // Baseline code may never reach the guard that was moved, so no profile would learn from it.
            tier.stopped_hoisting |=
                matches!(reason, DeoptReason::Hoisted | DeoptReason::Overflow) && failures >= 2;
            if reason == DeoptReason::Overflow {
                tier.overflows =
                    if tier.stopped_speculating { Overflows::Anywhere } else { Overflows::WhereSeen };
            }
            if failures == MOST_FAILURES {
                // Other functions that inline the same code should not have to learn this too.
                table.profiles.change(&mut table.script, machine.memory(), point.0, Slot::disable);
            }
        }
        self.retire(table, machine, code, reason)
    }

    /// Sends new entries to baseline code until the function has been compiled again.
    fn retire(
        &mut self,
        table: &CodeTable,
        machine: &mut dyn Machine,
        code: FuncId,
        reason: DeoptReason,
    ) -> Result<(), Stop> {
        let function = table.units[&code].function;
        let speculation = self.speculations.get_mut(&code).expect("only optimised code is retired");
        if speculation.retired.is_some() {
            return Ok(());
        }
        speculation.retired = Some(reason);
        self.graph.retire(code);
        machine.memory().set_u64(speculation.validity + abi::RETIRED_OFFSET, u64::MAX);
        let loops = speculation.loops;
        if let Some(key) = speculation.resume.take() {
            self.loops.remove(&key);
            if reason == DeoptReason::SiteHot {
                hasten_back_edge(table, machine.memory(), function);
            }
            return Ok(());
        }
        let tier = self.tier(function);
        tier.is_optimized = false;
        machine.set_entry(function.as_u32(), table.baselines[&function])?;
        // The more a compilation costs, the more the profile should have learnt before the next.
        let size = table.compiled_sizes[&function];
        let first_wait = if loops { 1 + size / 100 } else { FIRST_WAIT + size / 4 };
        let wait = if reason == DeoptReason::SiteHot {
            0
        } else {
            first_wait << tier.deoptimizations.min(MOST_DOUBLINGS)
        };
        tier.deoptimizations += u32::from(wait > 0);
        self.make_due(table, machine.memory(), function, wait);
        Ok(())
    }
}

/// Has the next back edge of `function` notify: a loop that is left for better code has nothing more to learn.
fn hasten_back_edge(table: &CodeTable, memory: &mut [u8], function: FuncId) {
    // Counts that are kept for the whole run must stay true.
    if !table.script.params.profile_optimized {
        let count = table.profiles.start(function) + area::BACK_EDGES;
        let just_short = (1 << table.script.params.profile_backedge_notify_log) - 1;
        memory.set_u32(count, memory.u32_at(count) | just_short);
    }
}

/// Has `counter` tell the host once it has counted so many `more`.
fn notify_after(memory: &mut [u8], counter: u32, more: u64) {
    let at = (u64::from(memory.u32_at(counter)) + more).min(u32::MAX.into());
    memory.set_u32(counter + area::NOTIFY_AT, at as u32);
}
