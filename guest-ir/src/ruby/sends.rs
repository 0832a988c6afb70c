//! Ruby's side of the inliner: a send becomes guarded direct calls, and intrinsics are expanded on the spot.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Source;
use super::area::{self, SiteRecord};
use super::knowledge::Knowledge;
use super::layout::FALLBACKS;
use super::prepared::Recipe;
use super::region::{Admission, Region};
use super::speculate::{Licence, Overflows, retry_in_caller, speculate};
use crate::analysis::class_of;
use crate::inline::{self, Call, CalleeFacts, Gap, Inquiry, Language, Limit, Question, Reason, SiteProfile};
use crate::ir::{
    Aliases, Args, Builder, ClassId, DeoptReason, Edge, FuncId, Function, Op, RubyOp, Selector, SendState,
    Type, Value,
};
use crate::observer::{Observer, Step};
use crate::params::{GuardKind, Params, StressDeopt};
use crate::passes;

/// The terms of an optimising compilation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Optimize {
    /// The function's baseline code, which takes over near the limit of recursion.
    pub baseline: FuncId,
    /// The address of a word that becomes non-zero when running frames must leave this code.
    pub validity: u32,
    /// At a resume point, the classes that the frame's values are known to have.
    pub classes: Vec<Option<ClassId>>,
    /// Whether guards may deoptimise. The runtime says no once they have failed too often.
    pub speculate: bool,
    /// Whether guards may be moved out of loops.
    pub hoist: bool,
    /// Which results may outgrow a small Integer without deoptimising.
    pub overflows: Overflows,
    /// The calls that have paid for being inlined; `None` if none has to.
    pub region: Option<Region>,
    /// For a block, whether it goes on counting its runs however many it has had.
    pub counts_runs: bool,
}

/// How the receiver of a send is told apart.
struct Dispatch {
    /// The classes to call directly, commonest first, with their callees and calls.
    targets: Vec<(ClassId, FuncId, u64)>,
    rest: Rest,
    /// The class of the first argument, if it is worth a guard.
    argument: Option<ClassId>,
}

/// What to do with any other receiver.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    /// There is none: the class is known.
    Impossible,
    Deopt,
    /// Make the plain call, which has been needed this often.
    Fallback(u64),
}

/// The state of one optimising compilation.
pub(super) struct Specializer<'a> {
    pub knowledge: Knowledge<'a>,
    params: &'a Params,
    pub options: &'a Optimize,
    admission: Option<Admission<'a>>,
    /// The word to check after a call, if a call can redefine something.
    pub validity: Option<u32>,
    /// Whether it compiles a core method as if that were native, and so knew nothing of the user's code.
    is_opaque: bool,
    callees: FxHashMap<FuncId, (CalleeFacts, Rc<Function>)>,
}

impl<'a> Specializer<'a> {
    pub fn new(knowledge: Knowledge<'a>, params: &'a Params, options: &'a Optimize, root: &Source) -> Self {
        let validity = root.traits.may_redefine.then_some(options.validity);
        Specializer {
            knowledge,
            params,
            options,
            admission: options.region.as_ref().map(Admission::new),
            validity,
            is_opaque: root.traits.core && !params.inline_replacements,
            callees: FxHashMap::default(),
        }
    }

    fn may_deopt(&self) -> bool {
        self.options.speculate && self.params.inline_guard == GuardKind::Deopt
    }

    /// Applies the profiles of `source` to `function`, a copy of it or of a part of it.
    pub fn speculate(&mut self, function: &mut Function, source: &Source) {
        let (profile, deopt) = (self.knowledge.profile(function.id), self.may_deopt());
        let profile = profile.as_ref().map(|profile| &profile.bytes[..]);
        let count = self.params.profile_optimized && !source.traits.intrinsic;
        let (hoist, leaves_early) =
            (deopt && self.options.hoist, self.params.stress_deopt != StressDeopt::Off);
        speculate(
            function,
            source,
            Licence {
                profile,
                deopt,
                hoist,
                overflows: self.options.overflows,
                leaves_early,
                count,
                validity: self.validity,
            },
        );
    }

    /// The body of an intrinsic, trimmed to the class of its first argument. `None` if it calls itself.
    fn intrinsic(&mut self, id: FuncId, argument: Option<ClassId>) -> Option<Rc<Function>> {
        let recipe = self.recipe(id, Some(argument));
        (!self.knowledge.prepared.meets_itself(recipe)).then(|| self.prepare(recipe))
    }

    fn recipe(&self, function: FuncId, expansion: Option<Option<ClassId>>) -> Recipe {
        let Specializer { validity, is_opaque, .. } = *self;
        Recipe {
            function,
            expansion,
            may_deopt: self.may_deopt(),
            may_hoist: self.options.hoist,
            overflows: self.options.overflows,
            is_opaque,
            validity,
        }
    }

    /// Does all that can be done for a callee without knowing its caller.
    fn prepare(&mut self, recipe: Recipe) -> Rc<Function> {
        if let Some(body) = self.knowledge.recall(recipe) {
            return body;
        }
        self.knowledge.prepared.begin(recipe);
        let source = self.knowledge.source(recipe.function);
        let mut body = source.function.clone();
        self.speculate(&mut body, &source);
        if let Some(argument) = recipe.expansion {
            retry_in_caller(&mut body, &source);
            argument.into_iter().for_each(|class| assume_class(&mut body, 1, class));
        }
        self.specialize_sends(&mut body, false);
        passes::simplify(&mut body, self.params);
        self.knowledge.prepared.finish(body)
    }

    fn site_record(&mut self, function: &Function, call: &Call) -> SiteRecord {
        let profile = self.knowledge.profile(call.caller(function));
        profile.map_or_else(SiteRecord::default, |profile| {
            SiteRecord::read(&profile.bytes[area::site_offset(call.site) as usize..], self.params)
        })
    }

    /// Specialises the sends of `function`, and if there were any, says whether one became more than a direct call.
    /// Unless it is the function being compiled, a receiver may yet become known, so only sends of intrinsics go by the
    /// profile.
    fn specialize_sends(&mut self, function: &mut Function, is_root: bool) -> Option<bool> {
        let mut needs_clean_up = None;
        // A split moves what follows the call, so going backwards leaves the other calls where they were found.
        for call in Call::all_in(function, &function.reverse_postorder()).into_iter().rev() {
            let Some(selector) = open_selector(function, &call) else { continue };
            let Ok(dispatch) = self.plan(function, &call, selector) else { continue };
            let mut is_intrinsic =
                |&(_, callee, _): &(_, FuncId, _)| self.knowledge.source(callee).traits.intrinsic;
            let is_cheap = dispatch.targets.len() == 1 && is_intrinsic(&dispatch.targets[0]);
            if is_root || dispatch.rest == Rest::Impossible || is_cheap {
                let gap = inline::split(function, call.block, call.index(function));
                self.fill(function, &gap, &call, selector, &dispatch);
                *needs_clean_up.get_or_insert(false) |= is_cheap || dispatch.rest != Rest::Impossible;
            }
        }
        needs_clean_up
    }

    /// How to specialise a send, or why not to.
    fn plan(&mut self, function: &Function, call: &Call, selector: Selector) -> Result<Dispatch, Reason> {
        let record = self.site_record(function, call);
        let has_restarted = self.params.profile_restart_counts && record.calls < record.seen();
        let (receivers, rest) = match (class_of(function, call.operands(function)[0]), record.last) {
            (Some(class), _) => (vec![(class, record.seen())], Rest::Impossible),
            (None, Some(last)) if has_restarted && self.literal_block(function, call).is_some() => {
                // Only a dynamic call notices the next change, so it stays one until its receiver has settled.
                let (setting, value) = (self.params.inline_threshold.into(), record.calls as f64);
                Reason::Beyond { limit: Limit::Threshold, setting, value }.refuse_if(value < setting)?;
                (vec![(last, record.calls)], Rest::Fallback(0))
            }
            (None, _) => {
                // A guard spares the look-up of the method, so it pays even if the call is then kept.
                let chosen = inline::choose_targets(&record.receivers, record.seen(), self.params, |_| true)?;
                let missed = record.seen() - chosen.iter().map(|&(_, calls)| calls).sum::<u64>();
                (chosen, if missed == 0 && self.may_deopt() { Rest::Deopt } else { Rest::Fallback(missed) })
            }
        };
        let targets: Vec<_> = receivers
            .into_iter()
            .map(|(class, calls)| (class, self.knowledge.resolve(class, selector), calls))
            .collect();
        let mut callees = targets.iter().map(|&(_, callee, _)| callee);
        Reason::ReplacementsOff
            .refuse_if(self.is_opaque && callees.any(|id| !self.knowledge.source(id).traits.core))?;
        let argument = record.argument.filter(|_| self.may_deopt() && self.params.profile_classes);
        Ok(Dispatch { targets, rest, argument })
    }

    /// Fills the gap left by a send with a test and a call for each target.
    fn fill(
        &mut self,
        function: &mut Function,
        gap: &Gap,
        call: &Call,
        selector: Selector,
        dispatch: &Dispatch,
    ) {
        let (receiver, before) = (gap.args[0], gap.args[state_before(&gap.args)]);
        let mut builder = Builder::new(function, gap.before, gap.origin);
        let mut remaining = dispatch.targets.iter().map(|&(.., calls)| calls).sum::<u64>();
        remaining += if let Rest::Fallback(calls) = dispatch.rest { calls } else { 0 };
        for (index, &(class, callee, calls)) in dispatch.targets.iter().enumerate() {
            let mut args = gap.args.clone();
            let mut otherwise = builder.block;
            match dispatch.rest {
                Rest::Impossible => {}
                Rest::Deopt if index + 1 == dispatch.targets.len() => {
                    args[0] = guard_class(&mut builder, receiver, class, before);
                }
                _ => {
                    remaining -= calls;
                    let matched = builder.function.add_block(&[]);
                    otherwise = builder.function.add_block(&[]);
                    let has_class = builder.value(RubyOp::IsClass(class), &[receiver], Type::I32);
                    let weighted =
                        |to, calls: u64| Edge::new(to, &[]).weighted(calls.min(u32::MAX.into()) as u32);
                    builder.branch(has_class, weighted(matched, calls), weighted(otherwise, remaining));
                    builder.enter(matched);
                    args[0] = builder.value(RubyOp::Cast(class), &[receiver], Type::Tagged);
                }
            }
            match self.expansion(&mut builder, callee, &mut args, dispatch.argument) {
                Some(body) => {
                    let gap = Gap { before: builder.block, args, handlers: gap.handlers.clone(), ..*gap };
                    inline::clone_into(builder.function, &gap, call.site, &body);
                }
                None => call_and_rejoin(&mut builder, gap, RubyOp::Invoke(callee, call.site), args),
            }
            builder.enter(otherwise);
        }
        if let Rest::Fallback(_) = dispatch.rest {
            builder.effect(Op::Count { memory: 0, counter: FALLBACKS / 8 }, &[]);
            call_and_rejoin(
                &mut builder,
                gap,
                RubyOp::Send(selector, call.site, SendState::Fallback),
                gap.args.clone(),
            );
        }
    }

    /// The code that stands for a call of `callee`, if that is an intrinsic. Where the intrinsic asks for the
    /// class of its argument, the site's own profile is sharper than the intrinsic's, so a guard is added.
    fn expansion(
        &mut self,
        builder: &mut Builder,
        callee: FuncId,
        args: &mut Args,
        likely: Option<ClassId>,
    ) -> Option<Rc<Function>> {
        let source = self.knowledge.source(callee);
        if !source.traits.intrinsic {
            return None;
        }
        let tested = classes_tested(&source.function);
        if tested.is_empty() {
            return self.intrinsic(callee, None);
        }
        let known = class_of(builder.function, args[1]);
        if let (None, Some(class)) = (known, likely.filter(|class| tested.contains(class))) {
            args[1] = guard_class(builder, args[1], class, args[state_before(args)]);
        }
        self.intrinsic(callee, class_of(builder.function, args[1]))
    }

    /// The literal block that `call` passes.
    fn literal_block(&mut self, function: &Function, call: &Call) -> Option<FuncId> {
        self.knowledge.block_of(class_of(function, *call.operands(function)[1..].last()?)?)
    }

    fn block_runs(&mut self, block: FuncId) -> u64 {
        self.knowledge.profile(block).map_or(0, |profile| area::count(&profile.bytes, area::BLOCK_RUNS))
    }
}

impl Language for Specializer<'_> {
    fn expose_calls(&mut self, function: &mut Function, _: &mut Inquiry, observer: &mut dyn Observer) {
        while let Some(needs_clean_up) = self.specialize_sends(function, true) {
            if needs_clean_up {
                passes::simplify(function, self.params);
            }
            observer.step(Step::Guard, function);
            if !needs_clean_up {
                break;
            }
        }
    }

    fn reveal_calls(&mut self, copy: &mut Function, params: &Params) {
        passes::simplify(copy, params);
        self.specialize_sends(copy, true);
    }

    fn callee(&mut self, &Question { callee: id, .. }: &Question) -> Result<CalleeFacts, Reason> {
        if let Some(&(facts, _)) = self.callees.get(&id) {
            return Ok(facts);
        }
        let source = self.knowledge.source(id);
        let profile = self.knowledge.profile(id);
        let facts = CalleeFacts {
            entries: profile.as_ref().map_or(0, |profile| area::count(&profile.bytes, area::INVOCATIONS)),
            compiled_size: profile.map_or(0, |profile| profile.compiled_size),
            is_block: source.traits.home.is_some(),
            is_core: source.traits.core,
            is_constructor: source.traits.constructor,
            is_times: source.traits.times,
            is_recursive: source.traits.recursive,
            ..CalleeFacts::default()
        };
        let mut body = self.prepare(self.recipe(id, None));
        // Only a copy may be cut, since later compilations want the whole.
        let facts = match self.params.inline_partial {
            true => facts.of_head(Rc::make_mut(&mut body), self.params),
            false => facts.of(&body),
        };
        self.callees.insert(id, (facts, body));
        Ok(facts)
    }

    fn body(&mut self, question: &Question) -> Rc<Function> {
        Rc::clone(&self.callees[&question.callee].1)
    }

    fn profile(&mut self, function: &Function, call: &Call) -> SiteProfile {
        let record = self.site_record(function, call);
        let operands = call.operands(function);
        let class = class_of(function, operands[0]);
        let own = record
            .receivers
            .iter()
            .find(|&&(seen, _)| Some(seen) == class)
            .map_or(record.other, |&(_, calls)| calls);
        let block = self.literal_block(function, call);
        let yields_to = call.callee.filter(|&callee| self.knowledge.source(callee).traits.home.is_some());
        SiteProfile {
            // One `yield` serves every block that its method is given.
            calls: yields_to.map_or(record.calls, |block| self.block_runs(block)),
            block_runs: block.map_or(0, |block| self.block_runs(block)),
            targets: record.receivers.len() as u32 + u32::from(record.other > 0),
            share: own as f32 / record.seen().max(1) as f32,
            block,
            ..SiteProfile::default()
        }
    }

    fn screen(&mut self, question: &Question) -> Result<(), Reason> {
        let Some(admission) = &self.admission else { return Ok(()) };
        admission.screen(&mut self.knowledge, &self.options.classes, question)
    }

    fn why_dynamic(&mut self, function: &Function, call: &Call) -> Reason {
        let refusal =
            open_selector(function, call).and_then(|selector| self.plan(function, call, selector).err());
        refusal.unwrap_or(Reason::Fallback)
    }
}

/// The selector of a send that may still be specialised.
fn open_selector(function: &Function, call: &Call) -> Option<Selector> {
    match function.insts[call.inst?].op {
        Op::Ruby(RubyOp::Send(selector, _, SendState::Open)) => Some(selector),
        _ => None,
    }
}

/// Which of the operands of an open send is the frame state for before the call.
fn state_before(args: &[Value]) -> usize {
    args.len() - 2
}

fn guard_class(builder: &mut Builder, value: Value, class: ClassId, state: Value) -> Value {
    builder.value(RubyOp::GuardClass(class, DeoptReason::Class), &[value, state], Type::Tagged)
}

fn call_and_rejoin(builder: &mut Builder, gap: &Gap, call: RubyOp, mut args: Args) {
    args.remove(state_before(&args));
    let result = builder.value(call, &args, Type::Tagged);
    gap.catch(builder);
    builder.jump(gap.after.expect("a send is no tail call"), &[result]);
}

/// The classes that `function` tests its first argument for.
fn classes_tested(function: &Function) -> FxHashSet<ClassId> {
    let argument = function.params().get(1);
    let tested = function.insts.values().filter_map(|inst| match inst.op {
        Op::Ruby(RubyOp::IsClass(class)) if inst.args.first() == argument => Some(class),
        _ => None,
    });
    tested.collect()
}

fn assume_class(function: &mut Function, parameter: usize, class: ClassId) {
    let (entry, value) = (function.entry, function.params()[parameter]);
    let origin = function.blocks[entry].terminator.origin;
    let (cast, refined) = function.make_value(RubyOp::Cast(class), &[value], Type::Tagged, origin);
    let mut aliases = Aliases::default();
    aliases.set(value, refined);
    aliases.apply(function, &function.reverse_postorder());
    function.blocks[entry].insts.insert(0, cast);
}
