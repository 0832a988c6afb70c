//! Keeps a recursive function's frame on the engine's own stack small, so that it can still recurse deeply.
//!
//! Wasm leaves that frame to the engine, so this is a model of a compiler for x86-64, which has the fewest registers. A
//! frame holds the values that live across a call, and those for which there are too few registers.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::{Cfg, Groups, Liveness};
use crate::inline::{Question, Reason};
use crate::ir::{Block, FuncId, Function, Op, Site, Type, Value};

/// The return address, the frame pointer and the engine's pointer to the instance, in words of 8 bytes.
const FIXED_WORDS: u32 = 3;
/// A float is kept in the room of a vector register.
const FLOAT_WORDS: u32 = 2;
/// The registers that a function may use without saving them, less the engine's own.
const FREE_INTEGER_REGISTERS: u32 = 6;
const FREE_FLOAT_REGISTERS: u32 = 14;

/// The registers that carry a call's arguments, less the engine's own. The rest are passed in the caller's frame.
const INTEGER_ARGUMENTS: u32 = 4;
const FLOAT_ARGUMENTS: u32 = 8;

/// The room that inlining has in the frames of recursive functions.
#[derive(Default)]
pub struct FrameLimit {
    /// The limit for the function being compiled, if it has one.
    most_words: Option<u64>,
    /// Its frame as it is now.
    frame: NativeFrame,
    /// Whether `frame` was measured just now, and need not be again for the first round.
    is_fresh: bool,
    /// How many calls of each function it has now, or has had inlined.
    copies: FxHashMap<FuncId, u32>,
    /// What each callee needs.
    callees: FxHashMap<FuncId, CalleeWords>,
}

/// The words of a callee's [`NativeFrame`], and its [`invariant_words`].
struct CalleeWords {
    words: u32,
    argument_words: u32,
    invariants: u32,
}

impl FrameLimit {
    /// Lets the frame of `function` grow by `percent`, or else without limit.
    pub fn begin(&mut self, function: &Function, percent: Option<u32>) {
        self.is_fresh = true;
        self.most_words = percent.map(|percent| {
            self.frame = NativeFrame::of(function);
            let words = FIXED_WORDS + self.frame.words + self.frame.argument_words;
            u64::from(words) * (100 + u64::from(percent)) / 100
        });
    }

    /// Takes note of what the last round has made of `function`.
    pub fn update(&mut self, function: &Function) {
        if self.most_words.is_none() {
            return;
        }
        if !std::mem::take(&mut self.is_fresh) {
            self.frame = NativeFrame::of(function);
        }
        self.copies.clear();
        let called =
            function.references().chain(function.frames.values().skip(1).map(|frame| frame.function));
        called.for_each(|id| *self.copies.entry(id).or_default() += 1);
    }

    /// Refuses a callee that does not fit beside what the caller keeps during the call.
    pub fn veto(&mut self, question: &Question, body: impl FnOnce() -> Function) -> Result<(), Reason> {
        let Some(most_words) = self.most_words else { return Ok(()) };
        let across = question.path.last().and_then(|link| self.frame.across.get(&(link.caller, link.site)));
        let callee = self.callees.entry(question.callee).or_insert_with(|| {
            let body = body();
            let NativeFrame { words, argument_words, .. } = NativeFrame::of(&body);
            CalleeWords { words, argument_words, invariants: invariant_words(&body) }
        });
        let during_callee = across.unwrap_or(&0) + callee.words;
        // What repeats in a loop or in a second copy is computed once, by this compiler or the engine's, and kept.
        let repeats = question.features.loop_depth > 0 || self.copies.get(&question.callee) > Some(&1);
        let kept = if repeats { self.frame.words + callee.invariants } else { 0 };
        let words =
            FIXED_WORDS + during_callee.max(kept) + self.frame.argument_words.max(callee.argument_words);
        Reason::FrameGrowth.refuse_if(u64::from(words) > most_words)
    }
}

/// What a function keeps on the stack besides the [`FIXED_WORDS`].
#[derive(Default)]
struct NativeFrame {
    /// The most words at any one time.
    words: u32,
    /// The words besides those that it has for passing arguments.
    argument_words: u32,
    /// The most words that it keeps during a copy of each call.
    across: FxHashMap<(FuncId, Site), u32>,
}

impl NativeFrame {
    fn of(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let needs_room = |value: Value| function.constant(value).is_none();
        // A value that only passes through a block need only be counted there.
        let (mut passing, mut mentioned) = (vec![[0; 2]; cfg.capacity()], Vec::new());
        let leaves = |block: Block, value, is_mentioned| match is_mentioned {
            true => mentioned.push((block, value)),
            false => passing[block.index()][usize::from(is_in_float_register(function, value))] += 1,
        };
        Liveness::walk(function, &cfg, needs_room, |_, _| {}, leaves);
        let mentioned = Groups::new(cfg.capacity(), &mentioned);
        let (mut frame, mut live) = (NativeFrame::default(), Live::default());
        for &block in &cfg.order {
            let data = &function.blocks[block];
            live.reset(passing[block.index()]);
            let at_end = mentioned[block].iter().copied().chain(data.terminator.uses());
            at_end.filter(|&value| needs_room(value)).for_each(|value| live.add(function, value));
            for inst in data.insts.iter().rev().map(|&inst| &function.insts[inst]) {
                frame.words =
                    frame.words.max(live.words_beyond(FREE_INTEGER_REGISTERS, FREE_FLOAT_REGISTERS));
                inst.results.iter().for_each(|&value| live.remove(function, value));
                if let Op::Call(_, site) | Op::CallIndirect(_, _, site) | Op::CallRef(_, site) = inst.op {
                    let across =
                        frame.across.entry((function.frames[inst.origin.frame].function, site)).or_default();
                    *across = live.words_beyond(0, 0).max(*across);
                    frame.words = frame.words.max(*across);
                    let floats =
                        inst.args.iter().filter(|&&arg| is_in_float_register(function, arg)).count() as u32;
                    let in_frame = (inst.args.len() as u32 - floats).saturating_sub(INTEGER_ARGUMENTS)
                        + floats.saturating_sub(FLOAT_ARGUMENTS);
                    frame.argument_words = frame.argument_words.max(in_frame);
                }
                inst.args
                    .iter()
                    .filter(|&&value| needs_room(value))
                    .for_each(|&value| live.add(function, value));
            }
        }
        frame
    }
}

/// The most words that the results take which depend on one parameter alone, and that other work needs.
fn invariant_words(function: &Function) -> u32 {
    let mut roots: FxHashMap<Value, Value> = function.params().iter().map(|&param| (param, param)).collect();
    let (mut needed, mut counted) = (FxHashMap::<Value, u32>::default(), EntitySet::new());
    for block in function.reverse_postorder() {
        for inst in function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]) {
            let variables = || inst.args.iter().copied().filter(|&arg| function.constant(arg).is_none());
            let root = variables().next().and_then(|first| roots.get(&first).copied());
            match root
                .filter(|root| inst.op.is_pure() && variables().all(|arg| roots.get(&arg) == Some(root)))
            {
                Some(root) => _ = roots.insert(inst.results[0], root),
                None => variables().for_each(|arg| {
                    if let Some(&root) = roots.get(&arg).filter(|&&root| root != arg && counted.insert(arg)) {
                        *needed.entry(root).or_default() +=
                            if is_in_float_register(function, arg) { FLOAT_WORDS } else { 1 };
                    }
                }),
            }
        }
    }
    needed.into_values().max().unwrap_or(0)
}

/// The values that are live at one point.
#[derive(Default)]
struct Live {
    /// For each value, the `generation` in which it is live, if any.
    marks: SecondaryMap<Value, u32>,
    generation: u32,
    /// How many are integers, and how many floats.
    counts: [u32; 2],
}

impl Live {
    /// Starts again, with so many values that are never added or removed.
    fn reset(&mut self, counts: [u32; 2]) {
        (self.generation, self.counts) = (self.generation + 1, counts);
    }

    fn add(&mut self, function: &Function, value: Value) {
        if std::mem::replace(&mut self.marks[value], self.generation) != self.generation {
            self.counts[usize::from(is_in_float_register(function, value))] += 1;
        }
    }

    fn remove(&mut self, function: &Function, value: Value) {
        if std::mem::take(&mut self.marks[value]) == self.generation {
            self.counts[usize::from(is_in_float_register(function, value))] -= 1;
        }
    }

    /// The words that they take if so many registers of each kind are free.
    fn words_beyond(&self, integer_registers: u32, float_registers: u32) -> u32 {
        let [integers, floats] = self.counts;
        integers.saturating_sub(integer_registers) + FLOAT_WORDS * floats.saturating_sub(float_registers)
    }
}

fn is_in_float_register(function: &Function, value: Value) -> bool {
    matches!(function.ty(value), Type::F32 | Type::F64 | Type::V128)
}
