//! Gives the trace of a module its call sites, its profiles and the places of all that it mentions.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use inlab_frontend::wasm::Location;
use inlab_guest_ir::aot::{FunctionProfile, Profile, Source};
use inlab_guest_ir::inline::{Call, CalleeFacts};
use inlab_guest_ir::ir::{Control, FuncId, Function, Module, Position, TableId, Terminator};
use inlab_guest_ir::params::Params;
use inlab_guest_ir::profile::{Kind, State};

use super::Program;
use super::program::Form;
use crate::reuse::{self, Key};
use crate::trace::{CallSite, Detail, Place, ProfileRecord, Trace};

/// The functions that tables start with.
type Entries = BTreeMap<(TableId, u32), FuncId>;

impl Program {
    /// Completes `trace`. `profile` is that of the training run.
    pub(super) fn describe(
        &self,
        trace: &mut Trace,
        profile: Option<&Profile>,
        params: &Params,
        detail: Detail,
    ) -> anyhow::Result<()> {
        let grounds = (self.identity, profile, params.profile_callers, detail >= Detail::Stages);
        let key = params.wasmtime_cache.then(|| Key::new("description", grounds));
        let description = reuse::or_make(key, || {
            self.description(profile, params, detail).map(|description| (description, self.estimated_bytes()))
        })?;
        let Trace { operators, sites, sites_by_caller, callees, profiles, counts, places, sources, .. } =
            Trace::clone(&description);
        *trace = Trace {
            operators,
            sites,
            sites_by_caller,
            callees,
            profiles,
            counts,
            places,
            sources,
            ..take(trace)
        };
        for (&code, costs) in &mut trace.costs {
            costs.name =
                self.module.functions.get(code).map_or(&costs.name, |function| &function.name).clone();
        }
        // The cost of a body that was copied may lie at an operator for which the IR has no instruction.
        let charged =
            trace.costs.values().flat_map(|costs| costs.by_origin.keys().map(|&(_, position)| position));
        let lacking = charged.filter(|position| !trace.places.contains_key(position));
        self.add_places(lacking.map(|position| (position, "instruction")).collect(), trace, detail)
    }

    /// The part of a trace that no decision changes.
    fn description(
        &self,
        profile: Option<&Profile>,
        params: &Params,
        detail: Detail,
    ) -> anyhow::Result<Trace> {
        let (entries, by_caller) = (table_entries(&self.module), profile.filter(|_| params.profile_callers));
        let mut trace = Trace { operators: self.module.operators.clone(), ..Trace::default() };
        if let Form::Wasm { text: Some(text), .. } = &self.form {
            trace.sources.insert(self.name.clone(), text.source.clone());
        }
        let mut constructs = BTreeMap::new();
        for function in self.module.bodies() {
            let function = &function;
            let counts = profile.and_then(|profile| profile.functions.get(&function.id));
            let mut records = counts.map(|counts| branch_records(function, counts)).unwrap_or_default();
            let calls = Call::all_in(function, &function.reverse_postorder());
            for call in &calls {
                let site = self.call_site(function, call, counts, &entries);
                records.extend(counts.map(|_| call_record(function, call, &site)));
                Arc::make_mut(&mut trace.sites).insert((function.id, call.site), site);
            }
            for (caller, from, counts) in by_caller.iter().flat_map(|profile| profile.callers(function.id)) {
                let mut own = branch_records(function, counts);
                for call in calls.iter().filter(|call| call.callee.is_none()) {
                    let site = self.call_site(function, call, Some(counts), &entries);
                    own.push(call_record(function, call, &site));
                    Arc::make_mut(&mut trace.sites_by_caller)
                        .insert([(caller, from), (function.id, call.site)], site);
                }
                own.retain(|record| record.state != State::Uninitialized.to_string());
                let whence = format!(" from {} [{}]", self.module.functions[caller].name, from.as_u32());
                records
                    .extend(own.into_iter().map(|own| ProfileRecord { state: own.state + &whence, ..own }));
            }
            let facts =
                CalleeFacts { entries: counts.map_or(0, |counts| counts.entries), ..CalleeFacts::default() };
            trace.callees.insert(function.id, facts.of(function));
            records.sort_by_key(|record| record.position);
            Arc::make_mut(&mut trace.profiles).extend(records);
            trace.counts.extend(counts.map(|counts| (function.id, [counts.entries, 0])));
            constructs.extend(operations(function));
        }
        self.add_places(constructs, &mut trace, detail)?;
        Ok(trace)
    }

    fn call_site(
        &self,
        function: &Function,
        call: &Call,
        counts: Option<&FunctionProfile>,
        entries: &Entries,
    ) -> CallSite {
        let name = |id: FuncId| self.module.functions[id].name.clone();
        let counts = counts.and_then(|counts| counts.sites.get(&call.site));
        let op = call.op(function);
        let references = &self.outside.references;
        let source =
            call.operands(function).last().map(|&last| references.source(&self.module, function, op, last));
        let target = |(&index, &calls): (&u32, &u64)| {
            let known = match source {
                Some(Source::Table(table, _)) => entries.get(&(table, index)),
                _ => references.method(index).map(|method| &method.function),
            };
            (known.map_or_else(|| format!("entry {index}"), |&id| name(id)), calls)
        };
        let mut receivers: Vec<_> = counts.iter().flat_map(|counts| &counts.entries).map(target).collect();
        receivers.sort_by_key(|&(_, calls)| Reverse(calls));
        CallSite {
            position: call.origin.position,
            name: call.callee.map_or_else(|| op.name().into(), name),
            calls: counts.map_or(0, |counts| counts.calls),
            receivers,
        }
    }

    /// Adds the place of each position, given the name of what stands there in the IR.
    fn add_places(
        &self,
        mut constructs: BTreeMap<Position, &str>,
        trace: &mut Trace,
        detail: Detail,
    ) -> anyhow::Result<()> {
        constructs.remove(&Position::NONE);
        let (mut lines, mut locations) = Default::default();
        if let (Form::Wasm { text, .. }, false) = (&self.form, constructs.is_empty()) {
            locations = text.as_ref().map_or_else(BTreeMap::new, |text| text.locations(&self.bytes));
            // Printing a module takes a while, and only trees of nodes need the names of its operators.
            lines = if detail >= Detail::Stages {
                inlab_emit::wasm::lines(&self.bytes)?
            } else {
                BTreeMap::new()
            };
        }
        for (position, construct) in constructs {
            let number = position.as_u32();
            let Location { line, column, range } = locations.remove(&number).unwrap_or(match self.form {
                Form::Wasm { .. } => Location { line: 0, column: 1, range: number..number + 1 },
                Form::Ir { .. } => Location { line: number, column: 1, range: 0..0 },
            });
            let operator = lines
                .get(&number)
                .and_then(|line| line.split([' ', ')']).next().filter(|word| !word.is_empty()));
            let construct = operator.unwrap_or(construct).into();
            Arc::make_mut(&mut trace.places).insert(
                position,
                Place { file: self.name.clone(), line, column, range, construct, core: false },
            );
        }
        Ok(())
    }
}

/// The position and the name of each terminator and each instruction.
fn operations(function: &Function) -> impl Iterator<Item = (Position, &'static str)> {
    let terminators = function.blocks.values().map(|block| &block.terminator);
    let ends = terminators.map(|terminator| (terminator.origin.position, terminator.control.name()));
    ends.chain(function.insts.values().map(|inst| (inst.origin.position, inst.op.name())))
}

fn table_entries(module: &Module) -> Entries {
    let mut entries = Entries::new();
    for segment in module.elements.values() {
        let Some((table, start)) = segment.place else { continue };
        let items = segment.items.iter().zip(start..=u32::MAX);
        entries.extend(items.filter_map(|(&item, index)| Some(((table, index), item?))));
    }
    entries
}

fn call_record(function: &Function, call: &Call, site: &CallSite) -> ProfileRecord {
    let (kind, state) = match call.callee {
        Some(_) => ("count", format!("{} calls of {}", site.calls, site.name)),
        None => ("targets", site.describe_receivers()),
    };
    ProfileRecord { function: function.id, position: site.position, subject: "call", kind, state }
}

fn branch_records(function: &Function, profile: &FunctionProfile) -> Vec<ProfileRecord> {
    let forks = function.blocks.values().map(|block| &block.terminator).filter(|end| end.edges.len() > 1);
    let record = |(fork, counts): (&Terminator, &Vec<u64>)| {
        let (subject, kind) = match fork.control {
            Control::Branch => ("condition", Kind::CountingCondition.name()),
            Control::Catch => ("handlers", "counts"),
            _ => ("switch", "counts"),
        };
        let state = match (fork.control, &counts[..]) {
            _ if counts.iter().all(|&count| count == 0) => State::Uninitialized.to_string(),
            (Control::Branch, &[yes, no]) => State::Counted([yes, no]).to_string(),
            _ => {
                let taken = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
                taken.map(|(case, count)| format!("case {case}: {count}")).collect::<Vec<_>>().join(", ")
            }
        };
        ProfileRecord { function: function.id, position: fork.origin.position, subject, kind, state }
    };
    forks.zip(&profile.branches).map(record).collect()
}
