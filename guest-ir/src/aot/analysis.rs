//! What is found out about a whole module before any function of it is compiled. No decision has a part in that.

use cranelift_entity::EntitySet;
use serde::{Deserialize, Serialize};

use super::profile::GUESSED_ENTRIES;
use super::tables::{Outside, Tables};
use super::{Agenda, Profile, recursion};
use crate::analysis::CallGraph;
use crate::inline::{CalleeFacts, Ranking};
use crate::ir::{Bodies, FuncId, Function, Module, Site};
use crate::params::{Assume, Params};
use crate::passes::linear::Surroundings;

/// So many instructions of a function that ran are optimised whatever `opt.threshold` says.
const FREE_INSTRUCTIONS: u32 = 100;

/// A module to analyse.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModuleTask {
    /// Its [outline](Module::outline).
    pub module: Module,
    /// What else is known about it.
    pub outside: Outside,
    /// The counts of a training run. Without one they are guessed from the loops.
    pub profile: Option<Profile>,
    /// The value of `opt.assume`.
    pub assume: Assume,
}

/// The code that would take the place of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Callee {
    /// The function.
    pub function: FuncId,
    /// The caller and its site, if the function has counts of its own for the calls from there.
    pub called_from: Option<(FuncId, Site)>,
}

/// All that the compilation of one function knows about the others.
pub struct Analysis {
    pub(super) module: Module,
    pub(super) graph: CallGraph,
    pub(super) tables: Tables,
    pub(super) surroundings: Surroundings,
    pub(super) recursive: EntitySet<FuncId>,
    pub(super) profile: Option<Profile>,
    pub(super) ranking: Option<Ranking>,
    /// The steps of the training run; 0 if there was none.
    pub(super) run_steps: u64,
    /// How many globals the module came with.
    own_globals: usize,
}

impl Analysis {
    /// Analyses a module. `bodies` have the profile's weights.
    pub fn new(ModuleTask { mut module, outside, profile, assume }: ModuleTask, bodies: Bodies) -> Self {
        let own_globals = module.globals.len();
        let graph = CallGraph::new(&module, bodies, &outside.referenced);
        let tables = Tables::prepare(&mut module, &graph.survey, &outside);
        let bodies = &|id| bodies(id).map(|function| tables.watch(function));
        let wanted = profile.as_ref().map(|profile| profile.ran_or_mentioned(&graph));
        let is_wanted = |id| wanted.as_ref().is_none_or(|wanted| wanted.contains(id));
        Analysis {
            surroundings: Surroundings::new(&module, bodies, &graph, assume, is_wanted),
            recursive: recursion::recursive_functions(&module, &graph),
            ranking: profile.as_ref().map(Profile::ranking),
            run_steps: profile.as_ref().map_or(0, Profile::steps),
            module,
            graph,
            tables,
            profile,
            own_globals,
        }
    }

    /// What the host needs to know of it.
    pub fn agenda(&self) -> Agenda {
        Agenda {
            roots: self.graph.roots.clone(),
            callers_first: self.graph.callers_first.clone(),
            globals: self.module.globals.values().skip(self.own_globals).cloned().collect(),
        }
    }

    /// The code of `callee` as it would be spliced in, and its facts, unless it is imported.
    pub fn prepare(
        &self,
        callee: Callee,
        bodies: Bodies,
        params: &Params,
    ) -> Option<(Function, CalleeFacts)> {
        let id = callee.function;
        let mut body = self.body(id, bodies)?;
        if let (Some((caller, site)), Some(profile)) = (callee.called_from, &self.profile) {
            profile.called_from(id, caller, site)?.weigh(&mut body);
        }
        let (entries, used_once) = (self.entries(id), self.graph.is_used_once(id));
        let facts = CalleeFacts { entries, used_once, ..CalleeFacts::default() }.of_head(&mut body, params);
        Some((body, facts))
    }

    /// The code that the compilation of the function `id` starts from.
    pub(super) fn body(&self, id: FuncId, bodies: Bodies) -> Option<Function> {
        bodies(id).map(|function| self.tables.watch(function))
    }

    /// How often the function `id` is entered if nothing is inlined.
    pub(super) fn entries(&self, id: FuncId) -> u64 {
        let counted = |profile: &Profile| profile.functions.get(&id).map_or(0, |counts| counts.entries);
        self.profile.as_ref().map_or(GUESSED_ENTRIES, counted)
    }

    /// Whether so many `entries` of the function `id` take enough branches to repay optimising it.
    pub(super) fn is_hot(&self, id: FuncId, entries: u64, params: &Params) -> bool {
        let Some(profile) = &self.profile else { return true };
        let Some(counts) = profile.functions.get(&id) else { return false };
        let share = entries as f64 / counts.entries.max(1) as f64;
        let size = self.graph.survey.instructions(id).saturating_sub(FREE_INSTRUCTIONS);
        share > 0.0 && counts.steps() as f64 * share >= f64::from(size) * f64::from(params.opt_threshold)
    }
}
