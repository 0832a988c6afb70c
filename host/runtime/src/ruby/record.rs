//! Fills the trace of a run with its profiles, and with the names, places and source text of all that it mentions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use inlab_frontend::ruby::Program;
use inlab_guest_ir::ir::{FuncId, Function, Op, Position, RubyOp, Site};
use inlab_guest_ir::profile::{Kind, State};
use inlab_guest_ir::ruby::LoweredCode;
use inlab_guest_ir::ruby::abi::{Import, Routine};
use inlab_guest_ir::ruby::area::{self, SiteRecord};
use inlab_guest_ir::word;

use super::profiles::Profiles;
use super::script::Script;
use crate::trace::{CallSite, Detail, Place, ProfileRecord, Trace};

/// The name of an import or a routine, by its id in the machine.
pub(super) fn runtime_name(code: FuncId) -> Option<String> {
    let import = Import::ALL.get(code.as_u32() as usize).map(|(import, _)| format!("ruby::{import:?}"));
    import.or_else(|| Some(format!("ruby::{:?}", Routine::with_id(code)?)))
}

/// The trace so far, and how much is wanted in it.
pub(super) struct Recorder {
    pub detail: Detail,
    pub trace: Trace,
}

impl Recorder {
    pub fn is_on(&self) -> bool {
        self.detail > Detail::Nothing
    }

    /// Adds the profiles of every function that has run to the trace.
    pub fn add_profiles(&mut self, script: &mut Script, profiles: &Profiles, memory: &[u8]) {
        for &(start, function) in &profiles.owners {
            let (source, bytes) = (script.source(function), &memory[start as usize..]);
            let counts = [area::INVOCATIONS, area::BACK_EDGES].map(|offset| area::count(bytes, offset));
            self.trace.counts.insert(function, counts);

            let record = |subject, position: Position, kind, state| ProfileRecord {
                function,
                position,
                subject,
                kind,
                state,
            };
            let mut records = Vec::new();
            for (subject, position, slot) in source.profiles() {
                let state = match slot.read(bytes) {
                    State::Only(Kind::ExactClass, key) => {
                        format!("always {}", script.program.class_name(word::class_of_key(key)))
                    }
                    state => state.to_string(),
                };
                records.push(record(subject, position, slot.kind.name(), state));
            }
            for (site, call) in call_sites(script, &source.function, bytes) {
                records.push(record("call", call.position, "receivers", call.describe_receivers()));
                Arc::make_mut(&mut self.trace.sites).insert((function, site), call);
            }
            records.sort_by_key(|record| script.program.locate(record.position).map(|at| at.range.start));
            Arc::make_mut(&mut self.trace.profiles).extend(records);
        }
    }

    /// Adds to the trace what the calls in `compiled`, and in all that was inlined there, have seen so far.
    pub fn add_sites(
        &mut self,
        script: &mut Script,
        profiles: &Profiles,
        memory: &[u8],
        compiled: &LoweredCode,
    ) {
        let frames = compiled.function.frames.values().map(|frame| frame.function);
        let inlined = compiled.decisions.iter().filter(|each| each.inlined).filter_map(|each| each.callee);
        let mut sites = BTreeMap::new();
        for function in frames.chain(inlined).collect::<BTreeSet<_>>() {
            let Some(start) = profiles.area(function).map(|area| area.start) else { continue };
            let source = script.source(function);
            let calls = call_sites(script, &source.function, &memory[start as usize..]).into_iter();
            sites.extend(
                calls.filter(|(_, call)| call.calls > 0).map(|(site, call)| ((function, site), call)),
            );
        }
        self.trace.sites_when_optimized.insert(compiled.function.id, sites);
    }

    /// Takes the trace, complete.
    pub fn finish(&mut self, program: &mut Program) -> Trace {
        let mut trace = std::mem::take(&mut self.trace);
        let code = trace.compilations.iter().flat_map(|compilation| &compilation.steps);
        let compiled = code.flat_map(|(_, function)| function.frames.values().map(|frame| frame.function));
        let decisions = trace.compilations.iter().flat_map(|compilation| &compilation.decisions);
        let functions: BTreeSet<FuncId> = compiled.chain(decisions.filter_map(|each| each.callee)).collect();
        for function in functions {
            trace.names.insert(function, program.function_name(function));
            trace.unique_names.insert(function, program.unique_name(function));
            let source = program.function(function);
            let origins = source.insts.values().map(|inst| inst.origin);
            for origin in origins.chain(source.blocks.values().map(|block| block.terminator.origin)) {
                add_place(program, &mut trace, origin.position);
            }
        }
        if self.detail == Detail::Steps {
            (trace.class_names, trace.selector_names) = (program.class_names(), program.selector_names());
        }
        trace
    }
}

/// The calls of `function`, whose profiles start at `area`.
fn call_sites(script: &Script, function: &Function, area: &[u8]) -> Vec<(Site, CallSite)> {
    let mut sites = Vec::new();
    for inst in function.insts.values() {
        if let Op::Ruby(RubyOp::Send(selector, site, _)) = inst.op {
            let seen = SiteRecord::read(&area[area::site_offset(site) as usize..], &script.params);
            let (position, name) = (inst.origin.position, script.program.selector_name(selector));
            sites.push((
                site,
                CallSite { position, name, calls: seen.calls, receivers: receivers(script, &seen) },
            ));
        }
    }
    sites
}

fn receivers(script: &Script, seen: &SiteRecord) -> Vec<(String, u64)> {
    let named = seen.receivers.iter().map(|&(class, calls)| (script.program.class_name(class), calls));
    named.chain((seen.other > 0).then(|| ("other".into(), seen.other))).collect()
}

fn add_place(program: &Program, trace: &mut Trace, position: Position) {
    let Some(at) = program.locate(position) else { return };
    if !trace.sources.contains_key(at.file) {
        trace.sources.insert(at.file.into(), program.source_text(at.file).unwrap_or_default().into());
    }
    let (file, construct) = (at.file.into(), at.construct.into());
    let place = Place { file, line: at.line, column: at.column, range: at.range, construct, core: at.core };
    Arc::make_mut(&mut trace.places).insert(position, place);
}
