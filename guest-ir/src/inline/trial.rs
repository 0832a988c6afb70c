//! Trials: a copy of the callee is simplified with what the site knows of its arguments, to see what would be left.
//!
//! A trial changes nothing and asks the language for nothing but the body, so no later code can depend on it.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{Call, CalleeFacts, Gap, Language, Question, RESTART, Reason, TrialFacts, clone_into};
use crate::analysis::{class_of, uncast};
use crate::ir::{
    Args, Builder, ClassId, Control, Frame, FrameData, FuncId, Function, Op, Origin, RubyOp, Type, Value,
};
use crate::params::Params;
use crate::passes;

/// How far the fields of new objects are followed. Two levels reach a block that another block has captured.
const OBJECT_LEVELS: u32 = 2;
/// A callee gets no more trials once they have copied this many nodes, or many sites of a large one would take long.
const MOST_TRIED_NODES: u32 = 20_000;

/// What a site knows of one argument.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Known {
    Nothing(Type),
    Constant(Op, Type),
    Class(ClassId),
    /// The caller has just made it, from these fields.
    New(ClassId, Vec<Known>),
}

impl Known {
    /// What is known of each argument of `call`. Without trials that is only its type.
    pub fn arguments(function: &Function, call: &Call, params: &Params) -> Vec<Known> {
        let known = |&value| match params.inline_trials {
            true => Known::of(function, value, OBJECT_LEVELS),
            false => Known::Nothing(function.ty(value)),
        };
        call.arguments(function).iter().map(known).collect()
    }

    fn of(function: &Function, value: Value, levels: u32) -> Known {
        // In code that can never run, a cast may name another class than its operand has.
        let itself = Some(uncast(function, value))
            .filter(|&inner| class_of(function, inner) == class_of(function, value));
        match itself.and_then(|itself| function.producer(itself)).map(|data| (data.op, &data.args)) {
            Some((op @ (Op::Const(..) | Op::Ruby(RubyOp::Object(..))), _)) => {
                Known::Constant(op, function.ty(value))
            }
            Some((Op::Ruby(RubyOp::Alloc(class)), fields)) if levels > 0 => Known::New(
                class,
                fields.iter().map(|&field| Known::of(function, field, levels - 1)).collect(),
            ),
            _ => class_of(function, value).map_or(Known::Nothing(function.ty(value)), Known::Class),
        }
    }

    /// Makes a value about which the optimiser knows this much and no more.
    fn build(&self, builder: &mut Builder) -> Value {
        match self {
            &Known::Nothing(ty) => builder.function.add_param(builder.function.entry, ty),
            &Known::Constant(op, ty) => builder.value(op, &[], ty),
            &Known::Class(class) => {
                let value = Known::Nothing(Type::Tagged).build(builder);
                builder.value(RubyOp::Cast(class), &[value], Type::Tagged)
            }
            Known::New(class, fields) => {
                let fields: Args = fields.iter().map(|field| field.build(builder)).collect();
                builder.value(RubyOp::Alloc(*class), &fields, Type::Tagged)
            }
        }
    }
}

/// A function that holds nothing but `body` as it would be spliced in at `call`, and the arguments in it. It has the
/// frames that lead to `call`, so the calls in it have the names and the profiles that they would have.
pub(super) fn stand_in(
    function: &Function,
    call: &Call,
    known: &[Known],
    body: &Function,
) -> (Function, Args) {
    let mut copy = Function::new(function.id, &[], &body.results);
    let chain: Vec<&FrameData> = function.frame_chain(call.origin.frame).collect();
    let mut frame = Frame::ROOT;
    for &&data in chain.iter().rev().skip(1) {
        let call = data.call.map(|(origin, site)| (Origin { frame, ..origin }, site));
        frame = copy.frames.push(FrameData { call, ..data });
    }
    let (before, origin) = (copy.entry, Origin { frame, ..call.origin });
    let mut builder = Builder::new(&mut copy, before, origin);
    let args = known.iter().map(|known| known.build(&mut builder)).collect();
    let gap = Gap { before, after: None, handlers: Vec::new(), op: Op::Call(body.id, RESTART), args, origin };
    clone_into(&mut copy, &gap, call.site, body);
    (copy, gap.args)
}

/// The trials so far.
#[derive(Default)]
pub(super) struct Trials {
    /// The result of each trial, by its callee, what was known of the arguments, and the callee's size. The size
    /// tells one head of a callee from another.
    results: FxHashMap<(FuncId, Vec<Known>, u32), TrialFacts>,
    tried_nodes: FxHashMap<FuncId, u32>,
}

impl Trials {
    /// The facts of the callee of `question`, which is about `call`, with those of a trial if one can tell anything.
    pub fn measure(
        &mut self,
        (function, call): (&Function, &Call),
        question: &Question,
        language: &mut dyn Language,
        params: &Params,
    ) -> Result<CalleeFacts, Reason> {
        let (facts, profile) = (language.callee(question)?, question.features.profile);
        if !params.inline_trials || profile.calls == 0 {
            return Ok(facts);
        }
        let key = (question.callee, Known::arguments(function, call, params), facts.size);
        // A Ruby method has been translated for the class of its receiver already.
        let is_news = |(index, known): (usize, &Known)| match known {
            Known::Nothing(_) => false,
            Known::Class(_) => index > 0,
            _ => true,
        };
        if let Some(&trial) = self.results.get(&key) {
            return Ok(CalleeFacts { trial, ..facts });
        }
        let tried = self.tried_nodes.entry(question.callee).or_default();
        if !key.1.iter().enumerate().any(is_news) || *tried > MOST_TRIED_NODES {
            return Ok(facts);
        }
        *tried += facts.size;
        let trial = run((function, call), &key.1, &language.body(question), params);
        self.results.insert(key, trial);
        Ok(CalleeFacts { trial, ..facts })
    }
}

fn run(
    (function, call): (&Function, &Call),
    known: &[Known],
    body: &Function,
    params: &Params,
) -> TrialFacts {
    let (mut copy, args) = stand_in(function, call, known, body);
    let first_frame = Frame::new(copy.frames.len() - body.frames.len());
    passes::simplify(&mut copy, params);
    let (before, after) = (Census::of(body, Frame::ROOT), Census::of(&copy, first_frame));
    let new_objects = known.iter().zip(args).filter(|(known, _)| matches!(known, Known::New(..)));
    let kept_inside = new_objects.filter(|&(_, object)| !escapes(&copy, object)).count() as u32;
    TrialFacts {
        size: copy.size() - after.setup,
        hot_size: hot_size(&copy) - after.setup,
        folded_branches: before.branches.saturating_sub(after.branches),
        folded_loads: before.loads.saturating_sub(after.loads),
        vanished_allocations: before.allocations.saturating_sub(after.allocations) + kept_inside,
    }
}

/// The size of `function` without the blocks that only branches which were never taken lead to.
pub(super) fn hot_size(function: &Function) -> u32 {
    let mut seen = vec![false; function.blocks.len()];
    let (mut size, mut work) = (0, vec![function.entry]);
    while let Some(block) = work.pop() {
        size += function.block_size(block);
        let taken = function.blocks[block].terminator.edges.iter().filter(|edge| edge.weight > 0);
        work.extend(taken.map(|edge| edge.to).filter(|to| !std::mem::replace(&mut seen[to.index()], true)));
    }
    size
}

/// How many instructions of each kind a callee has.
#[derive(Default)]
struct Census {
    branches: u32,
    loads: u32,
    allocations: u32,
    /// The nodes that make the arguments of a trial, and so are not the callee's.
    setup: u32,
}

impl Census {
    /// The callee is `first_frame` and those after it.
    fn of(function: &Function, first_frame: Frame) -> Census {
        use RubyOp::*;
        let mut census = Census::default();
        for block in function.reverse_postorder() {
            let (insts, end) = (&function.blocks[block].insts, &function.blocks[block].terminator);
            census.branches += u32::from(end.edges.len() > 1 && end.control != Control::Catch);
            for data in insts.iter().map(|&inst| &function.insts[inst]) {
                match data.op {
                    Op::Ruby(Alloc(_)) if data.origin.frame < first_frame => census.setup += 1,
                    Op::Ruby(Guard(..) | GuardClass(..)) => census.branches += 1,
                    Op::Load(_) | Op::Ruby(GetField(_) | GetSlot | GetByte | GetStatic(_)) => {
                        census.loads += 1
                    }
                    Op::Ruby(Alloc(_) | AllocSlots | AllocBytes) => census.allocations += 1,
                    _ => {}
                }
            }
        }
        census
    }
}

/// Whether `function` does more with `object` than use its fields and call its methods, which can be inlined in turn.
fn escapes(function: &Function, object: Value) -> bool {
    use RubyOp::*;
    let is_it = |value| uncast(function, value) == object;
    function.reverse_postorder().into_iter().map(|block| &function.blocks[block]).any(|block| {
        let mut handed_on =
            block.insts.iter().map(|&inst| &function.insts[inst]).flat_map(|data| match data.op {
                Op::Ruby(State { .. }) => &[],
                Op::Ruby(GetField(_) | SetField(_) | Cast(_) | Send(..) | Invoke(..)) => &data.args[1..],
                _ => &data.args[..],
            });
        handed_on.any(|&value| is_it(value)) || block.terminator.uses().any(is_it)
    })
}
