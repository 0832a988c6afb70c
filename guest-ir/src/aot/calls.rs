//! Wasm's calls, as the inliner sees them.

use std::cmp::Reverse;
use std::mem::take;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::native_frame::FrameLimit;
use super::references::Source;
use super::tables::Tables;
use super::{Analysis, Callee, FunctionProfile, SiteCounts};
use crate::inline::{self, Call, CalleeFacts, Features, Inquiry, Language, Question, Reason, SiteProfile};
use crate::ir::{
    Binary, Bodies, Body, Builder, Edge, Frame, FrameData, FuncId, Function, Module, Op, Origin, SigId, Site,
    Type, Value,
};
use crate::observer::{Observer, Step};
use crate::params::Params;
use crate::passes;

/// The calls that inlining saves for each node that it adds to the module.
pub fn worth(site: &Features) -> f32 {
    let added = site.added_size() as f32;
    // The only call of a function takes that function's place, unless the caller is itself a copy.
    let added = match (site.callee.used_once, site.depth) {
        (true, 1) => 0.0,
        (true, _) => added / 2.0,
        (false, _) => added,
    };
    if added == 0.0 { f32::MAX } else { site.profile.calls as f32 * site.saved_calls() / added }
}

const MEASURED: &str = "a callee that has been measured has code";

/// Where the compilation of one function gets what it needs of the others.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// That of their module.
    pub analysis: &'a Analysis,
    /// Their code, with the profile's weights.
    pub bodies: Bodies<'a>,
    /// The facts that [`Analysis::prepare`] gives. Many functions ask for the same, so the host keeps them.
    pub facts: &'a dyn Fn(Callee) -> Option<CalleeFacts>,
}

impl Sources<'_> {
    pub(super) fn body(&self, id: FuncId) -> Option<Function> {
        self.analysis.body(id, self.bodies)
    }
}

pub struct Calls<'a> {
    sources: Sources<'a>,
    module: &'a Module,
    tables: &'a Tables,
    params: &'a Params,
    /// Calls of less [`worth`] are not inlined, whatever the policy says.
    least_worth: f32,
    /// Without a training run, the counts of the functions that have been met.
    guesses: FxHashMap<FuncId, FunctionProfile>,
    /// The entries that remain of the function being compiled.
    entries: u64,
    frame_limit: FrameLimit,
    /// The indirect calls of that function which have been looked at, and why each is still there.
    examined: Examined,
    /// The same three for each function that waits while the inliner looks at another.
    waiting: Vec<(u64, FrameLimit, Examined)>,
}

type Examined = FxHashMap<(Frame, Site), Reason>;

impl<'a> Calls<'a> {
    pub fn new(sources: Sources<'a>, params: &'a Params, least_worth: f32) -> Self {
        let Analysis { module, tables, .. } = sources.analysis;
        let (guesses, entries, frame_limit, examined, waiting) = Default::default();
        Calls {
            sources,
            module,
            tables,
            params,
            least_worth,
            guesses,
            entries,
            frame_limit,
            examined,
            waiting,
        }
    }

    /// Starts on `function`, which has so many `entries` left, and whose frame may grow by a percentage.
    pub fn begin(&mut self, function: &Function, entries: u64, frame_growth: Option<u32>) {
        self.frame_limit.begin(function, frame_growth);
        self.entries = entries;
    }

    fn is_trained(&self) -> bool {
        self.sources.analysis.profile.is_some()
    }

    /// Guesses the counts of `function`, if there has been no training run.
    pub fn meet(&mut self, function: &Function) {
        if !self.is_trained() {
            self.guesses.entry(function.id).or_insert_with(|| FunctionProfile::guess(function));
        }
    }

    /// The counts of `callee` for the calls from one site, if it has such.
    fn called_from(&self, callee: FuncId, (caller, site): (FuncId, Site)) -> Option<&FunctionProfile> {
        let profile = self.sources.analysis.profile.as_ref().filter(|_| self.params.profile_callers)?;
        profile.called_from(callee, caller, site)
    }

    /// The counts that describe `frame`: those for the site that it was inlined at, or else those of all callers.
    fn profile_of(&self, function: &Function, frame: Frame) -> Option<&FunctionProfile> {
        let FrameData { function: id, call, .. } = function.frames[frame];
        let own =
            call.and_then(|(at, site)| self.called_from(id, (function.frames[at.frame].function, site)));
        own.or_else(|| match &self.sources.analysis.profile {
            Some(profile) => profile.functions.get(&id),
            None => self.guesses.get(&id),
        })
    }

    fn counts(&self, function: &Function, call: &Call) -> Option<&SiteCounts> {
        self.profile_of(function, call.origin.frame)?.sites.get(&call.site)
    }

    fn callee_of(&self, question: &Question) -> Callee {
        let (function, site) = (question.callee, question.path.last().map(|link| (link.caller, link.site)));
        Callee { function, called_from: site.filter(|&site| self.called_from(function, site).is_some()) }
    }

    /// The fraction of a site's calls that went to `callee`, or all of them.
    fn share(&self, counts: &SiteCounts, callee: Option<FuncId>) -> f64 {
        let Some(callee) = callee.filter(|_| !counts.entries.is_empty()) else { return 1.0 };
        let holds = |entry| match self.tables.references.method(entry) {
            Some(method) => method.function == callee,
            None => self.module.tables.keys().any(|table| self.tables.entry(table, entry) == Some(callee)),
        };
        let calls: f64 =
            counts.entries.iter().filter(|&(&index, _)| holds(index)).map(|(_, &n)| n as f64).sum();
        (calls / counts.calls.max(1) as f64).min(1.0)
    }

    /// How many of a site's calls to `callee` fall to the copy at `origin`. The profile knows one level of
    /// callers at most, so each function on the way is taken to behave the same whoever called its caller.
    fn calls_here(&self, function: &Function, origin: Origin, site: Site, mut callee: Option<FuncId>) -> u64 {
        let mut calls = self.entries as f64;
        for (origin, site) in
            std::iter::successors(Some((origin, site)), |(at, _)| function.frames[at.frame].call)
        {
            let caller = function.frames[origin.frame].function;
            let Some(profile) = self.profile_of(function, origin.frame) else { return 0 };
            let Some(counts) = profile.sites.get(&site) else { return 0 };
            let entries = profile.entries.max(1);
            calls *= counts.calls as f64 / entries as f64 * self.share(counts, callee.replace(caller));
        }
        calls.round() as u64
    }

    /// The function at `entry` of `source`, if a call of that type would not trap.
    fn target(&self, source: Source, signature: SigId, entry: u32) -> Option<FuncId> {
        let id = match source {
            Source::Function(id) => id,
            Source::Table(table, _) => self.tables.entry(table, entry)?,
            Source::Field(_, _, field) => {
                self.tables.references.method(entry).filter(|method| method.field == field)?.function
            }
            Source::Unknown => return None,
        };
        let declaration = &self.module.functions[id];
        (matches!(declaration.body, Body::Ir(_)) && self.module.is_subtype(declaration.signature, signature))
            .then_some(id)
    }

    /// The entry that every call from `source` reaches, if that is known.
    fn certain_entry(&self, function: &Function, source: Source) -> Option<u32> {
        match source {
            Source::Function(_) => Some(0),
            Source::Table(table, index) if self.tables.intact_flag(table).is_none() => {
                function.constant(index)?.try_into().ok()
            }
            _ => None,
        }
    }

    /// The entries that an indirect call often reaches and that would be inlined, with their calls.
    fn likely_targets(
        &mut self,
        function: &Function,
        inquiry: &mut Inquiry,
        call: &Call,
        (source, signature): (Source, SigId),
    ) -> Result<Vec<(u32, u64)>, Reason> {
        let unseen = match source {
            Source::Table(table, _) if self.tables.is_open(table) => return Err(Reason::OpenTable),
            Source::Function(_) | Source::Unknown => return Err(Reason::UnknownReference),
            Source::Field(..) if self.is_trained() => Reason::UnknownReference,
            _ => Reason::NeverRan,
        };
        let counts = self.counts(function, call).ok_or(Reason::NeverRan)?;
        unseen.refuse_if(counts.entries.is_empty())?;
        let mut seen: Vec<_> = counts.entries.iter().map(|(&entry, &calls)| (entry, calls)).collect();
        seen.sort_unstable_by_key(|&(entry, calls)| (Reverse(calls), entry));
        inline::choose_targets(&seen, counts.calls, self.params, |entry| {
            let callee = self.target(source, signature, entry);
            callee.is_some_and(|callee| inquiry.probe(function, self, call, callee))
        })
    }

    /// Builds the test whether `source` gives what it is known to have at `entry`.
    fn test(&self, b: &mut Builder, source: Source, entry: u32) -> Value {
        match source {
            Source::Table(table, index) => {
                let hit = b.binary_const(Binary::Eq, index, entry.into());
                let Some(flag) = self.tables.intact_flag(table) else { return hit };
                let intact = b.value(Op::GlobalGet(flag), &[], Type::I32);
                b.binary(Binary::And, hit, intact)
            }
            Source::Field(vtable, ..) => self.tables.references.test(b, self.module, vtable, entry),
            Source::Function(_) => b.i32(1),
            Source::Unknown => unreachable!("it has no targets"),
        }
    }

    /// Replaces an indirect call with a test and a direct call for each target, and then the call as it was.
    fn guard(
        &self,
        function: &mut Function,
        call: &Call,
        (source, signature): (Source, SigId),
        targets: &[(u32, u64)],
    ) {
        let total = self.counts(function, call).map_or(1, |counts| counts.calls).max(1);
        let weight = |calls: u64| (calls as f64 / total as f64 * f64::from(1 << 20)).ceil() as u32;
        let gap = inline::split(function, call.block, call.index(function));
        let args = &gap.args[..gap.args.len() - 1];
        let results = &self.module.signatures[signature].results;
        let mut b = Builder::new(function, gap.before, gap.origin);
        let mut left = total;
        for &(entry, calls) in targets {
            let callee = self.target(source, signature, entry).expect("a guarded entry holds a function");
            let hit = self.test(&mut b, source, entry);
            left = left.saturating_sub(calls);
            let (direct, next) = (b.function.add_block(&[]), b.function.add_block(&[]));
            b.branch(
                hit,
                Edge::new(direct, &[]).weighted(weight(calls)),
                Edge::new(next, &[]).weighted(weight(left)),
            );
            b.block = direct;
            gap.call(&mut b, Op::Call(callee, call.site), args, results);
            b.block = next;
        }
        gap.call(&mut b, gap.op, &gap.args, results);
    }
}

impl Language for Calls<'_> {
    fn expose_calls(&mut self, function: &mut Function, inquiry: &mut Inquiry, observer: &mut dyn Observer) {
        self.frame_limit.update(function);
        let mut unguarded = false;
        // A split moves what follows the call, so going backwards leaves the other calls where they were found.
        for call in Call::all_in(function, &function.reverse_postorder()).iter().rev() {
            let (key, op) = ((call.origin.frame, call.site), call.op(function));
            let (Op::CallIndirect(_, signature, _) | Op::CallRef(signature, _), [.., callee]) =
                (op, call.operands(function))
            else {
                continue;
            };
            let source = self.tables.references.source(self.module, function, op, *callee);
            let certain = self.certain_entry(function, source);
            let targets = match certain.filter(|&entry| self.target(source, signature, entry).is_some()) {
                Some(entry) if self.params.opt_fold => Ok(vec![(entry, 1)]),
                _ if self.examined.contains_key(&key) => continue,
                _ => self.likely_targets(function, inquiry, call, (source, signature)),
            };
            self.examined.insert(key, *targets.as_ref().err().unwrap_or(&Reason::Fallback));
            if let Ok(targets) = targets {
                self.guard(function, call, (source, signature), &targets);
                unguarded |= certain.is_some();
                observer.step(Step::Guard, function);
            }
        }
        // The test of a constant index folds away, and the indirect call with it.
        if unguarded {
            passes::simplify(function, self.params);
        }
    }

    fn callee(&mut self, question: &Question) -> Result<CalleeFacts, Reason> {
        (self.sources.facts)(self.callee_of(question)).ok_or(Reason::Imported)
    }

    fn body(&mut self, question: &Question) -> Rc<Function> {
        let Sources { analysis, bodies, .. } = self.sources;
        if !self.is_trained() && !self.guesses.contains_key(&question.callee) {
            // A guess is about the whole function, of which the body may be only the head.
            self.meet(&self.sources.body(question.callee).expect(MEASURED));
        }
        Rc::new(analysis.prepare(self.callee_of(question), bodies, self.params).expect(MEASURED).0)
    }

    fn profile(&mut self, function: &Function, call: &Call) -> SiteProfile {
        let counts = self.counts(function, call);
        SiteProfile {
            calls: self.calls_here(function, call.origin, call.site, call.callee),
            targets: counts.map_or(0, |counts| counts.entries.len().max(1) as u32),
            share: counts.map_or(1.0, |counts| self.share(counts, call.callee) as f32),
            is_indirect: counts.is_some_and(|counts| !counts.entries.is_empty()),
            run_steps: self.sources.analysis.run_steps,
            ..SiteProfile::default()
        }
    }

    fn veto(&mut self, question: &Question) -> Result<(), Reason> {
        self.frame_limit.veto(question, || self.sources.body(question.callee).expect(MEASURED))?;
        Reason::ModuleGrowth.refuse_if(worth(&question.features) < self.least_worth)
    }

    fn descend(&mut self, function: &Function) -> u64 {
        self.waiting.push((self.entries, take(&mut self.frame_limit), take(&mut self.examined)));
        self.meet(function);
        self.entries = self.sources.analysis.entries(function.id);
        self.entries
    }

    fn ascend(&mut self) {
        (self.entries, self.frame_limit, self.examined) = self.waiting.pop().expect("it has descended");
    }

    fn why_dynamic(&mut self, _: &Function, call: &Call) -> Reason {
        self.examined[&(call.origin.frame, call.site)]
    }
}
