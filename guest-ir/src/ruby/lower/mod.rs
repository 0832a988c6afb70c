//! Lowers every [`RubyOp`] to scalar operators, so that no back end knows Ruby.
//!
//! Values keep the type `Tagged` until the very end if they may be references, because [`roots`] needs to know.
//! A word that is certainly no reference, such as a boxed Integer, is an `I64` from the start.

mod calls;
mod exits;
mod objects;
mod overflow;
mod roots;
mod routines;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};

pub use exits::{Exit, Exits, SavedFrame, SavedObject, SavedValue};
pub use routines::routine;

use super::abi::{self, Failure, Import, Routine};
use super::area::NOTIFY_AT;
use crate::ir::{
    Access, Aliases, Args, Binary, Block, Builder, Control, Def, Edge, Frame, FuncId, Function, Inst, Op,
    Origin, Position, RubyOp, Site, Terminator, Trap, Type, Value,
};
use crate::params::{Params, StressDeopt};

/// The site of the calls that lowering makes, which no inliner will see.
pub(super) const NO_SITE: Site = Site::at(0);

/// Room is made beforehand for lowering so many instructions.
const MOST_FORESEEN: usize = 4096;

/// What a function checks when it is entered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    /// Nothing: it is a resume point or a routine.
    Unchecked,
    /// Its entry limit.
    Baseline,
    /// That its deepest inlined frame is within the limit of recursion; if not, this code runs instead.
    Optimized { baseline: FuncId },
}

/// A call of optimised code that is still being counted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Counted {
    pub frame: Frame,
    pub site: Site,
    /// `None` for a `Send`.
    pub callee: Option<FuncId>,
}

/// All that lowering needs to know besides the function.
pub(super) struct Plan<'a> {
    /// The id that the code gets.
    pub code: FuncId,
    pub params: &'a Params,
    pub entry: Entry,
    /// Where the function's own source starts. After inlining, its first instruction may be a callee's.
    pub start: Position,
    /// Whether it calls its own entry.
    pub is_recursive: bool,
    /// For baseline code, its profile area.
    pub baseline_area: Option<u32>,
    /// The word that a call with a frame state checks on its return.
    pub validity: u32,
    /// The counters of the calls that are still counted.
    pub counted: FxHashMap<Counted, u32>,
    /// The counter of its own runs, if it is a block that is still counted.
    pub counted_runs: Option<u32>,
    /// Which of the functions mentioned belong to the core library.
    pub core: FxHashSet<FuncId>,
}

impl<'a> Plan<'a> {
    pub fn new(code: FuncId, params: &'a Params) -> Self {
        Plan {
            code,
            params,
            entry: Entry::Unchecked,
            start: Position::NONE,
            is_recursive: false,
            baseline_area: None,
            validity: 0,
            counted: FxHashMap::default(),
            counted_runs: None,
            core: FxHashSet::default(),
        }
    }

    fn stresses_guards(&self) -> bool {
        self.baseline_area.is_none() && self.params.stress_deopt != StressDeopt::Off
    }
}

/// Lowers `function` in place, and describes the ways out of it.
pub(super) fn lower(function: &mut Function, plan: &Plan) -> Exits {
    let order = function.reverse_postorder();
    // Lowering makes several instructions and blocks of one. Growing step by step would copy them all again and again.
    let insts = function.insts.len().min(MOST_FORESEEN);
    function.insts.reserve(8 * insts + 32);
    function.values.reserve(8 * insts + 32);
    function.blocks.reserve(2 * insts + 8);
    let entry = function.entry;
    let context = function.values.push((Type::I64, Def::Param(entry)));
    function.blocks[entry].params.insert(0, context);
    function.results = abi::signature(0).results;
    let mut lowerer = Lowerer::new(function, plan, context);
    for &block in &order {
        lowerer.lower_block(block);
    }
    lowerer.finish()
}

/// Calls the host.
pub(super) fn call_host(builder: &mut Builder, import: Import, args: &[Value]) -> Value {
    builder.value(Op::Call(import.id(), NO_SITE), args, Type::I64)
}

/// Advances the counter at `address`.
pub(super) fn count_at(builder: &mut Builder, address: u32, amount: u32) {
    let args = [address, amount].map(|arg| builder.i32(arg));
    builder.effect(Op::Call(Routine::Count.id(), NO_SITE), &args);
}

/// Advances it by one, without a call: in optimised code, that would double the cost of counting.
fn count_one(builder: &mut Builder, counter: u32) {
    let address = builder.i32(counter);
    let count = builder.load(Type::I32, address, 0);
    let count = builder.binary_const(Binary::Add, count, 1);
    builder.store(address, 0, count);
    let awaited = builder.load(Type::I32, address, NOTIFY_AT);
    let is_full = builder.binary(Binary::Eq, count, awaited);
    builder.rarely(is_full, |builder| {
        let address = builder.i64(counter.into());
        call_host(builder, Import::CounterFull, &[address]);
    });
}

struct Lowerer<'a> {
    builder: Builder<'a>,
    plan: &'a Plan<'a>,
    context: Value,
    /// From the results of high-level instructions to the values that replace them.
    aliases: Aliases,
    /// The Floats that a guard has already unboxed.
    floats: FxHashMap<Value, Value>,
    exits: exits::ExitBuilder,
    /// The calls during which the collector may run.
    safepoints: Vec<roots::Safepoint>,
    failures: FxHashMap<(u32, Position), Block>,
    /// The block that passes an unwinding on to the caller.
    propagate: Option<Block>,
}

impl<'a> Lowerer<'a> {
    fn new(function: &'a mut Function, plan: &'a Plan<'a>, context: Value) -> Self {
        let entry = function.entry;
        Lowerer {
            builder: Builder::new(function, entry, Origin::root(plan.start)),
            plan,
            context,
            aliases: Aliases::default(),
            floats: FxHashMap::default(),
            exits: exits::ExitBuilder::default(),
            safepoints: Vec::new(),
            failures: FxHashMap::default(),
            propagate: None,
        }
    }

    fn finish(mut self) -> Exits {
        self.keep_roots();
        let function = self.builder.function;
        function.id = self.plan.code;
        let untagged = |ty| if ty == Type::Tagged { Type::I64 } else { ty };
        function.values.values_mut().for_each(|(ty, _)| *ty = untagged(*ty));
        for inst in function.insts.values_mut() {
            match &mut inst.op {
                Op::Const(ty, _)
                | Op::Unary(_, ty)
                | Op::Load(Access { ty, .. })
                | Op::Store(Access { ty, .. }) => {
                    *ty = untagged(*ty);
                }
                _ => {}
            }
        }
        self.exits.finish()
    }

    fn resolved(&self, values: &[Value]) -> Args {
        values.iter().map(|&value| self.aliases.resolve(value)).collect()
    }

    fn lower_block(&mut self, block: Block) {
        let data = &mut self.builder.function.blocks[block];
        let (insts, terminator) = (std::mem::take(&mut data.insts), data.terminator.clone());
        self.builder.enter(block);
        if block == self.builder.function.entry {
            self.check_entry();
            if let Some(counter) = self.plan.counted_runs {
                count_one(&mut self.builder, counter);
            }
        }
        for (index, &inst) in insts.iter().enumerate() {
            let data = &mut self.builder.function.insts[inst];
            self.builder.origin = data.origin;
            match data.op {
                Op::Ruby(RubyOp::Send(..) | RubyOp::Invoke(..)) => {
                    let following = (index + 1 == insts.len()).then_some(&terminator);
                    if self.lower_call(inst, following) {
                        return;
                    }
                }
                Op::Ruby(op) => self.lower_inst(op, inst),
                _ => {
                    data.args.iter_mut().for_each(|arg| *arg = self.aliases.resolve(*arg));
                    self.builder.function.blocks[self.builder.block].insts.push(inst);
                }
            }
        }
        self.lower_terminator(terminator);
    }

    fn lower_inst(&mut self, op: RubyOp, inst: Inst) {
        let original = self.builder.function.insts[inst].args.clone();
        let (operands, states) = self.builder.function.split_states(&original);
        let args = self.resolved(operands);
        let result = match op {
            // Exits read these where they need them.
            RubyOp::State { .. } | RubyOp::Snapshot { .. } | RubyOp::Virtual(_) | RubyOp::Anchor => None,
            RubyOp::Caught => unreachable!("a landing block is lowered with its call"),
            RubyOp::Guard(expected, reason) => {
                let exit = self.guard_exit(reason, states);
                self.builder.side_exit(args[0], !expected, exit);
                None
            }
            RubyOp::GuardClass(class, reason) => {
                let exit = self.guard_exit(reason, states);
                let result = self.builder.function.result(inst);
                self.guard_class(args[0], class, exit, result);
                Some(args[0])
            }
            RubyOp::Depth => {
                let depth = self.builder.binary_const(Binary::ShrU, self.context, 32);
                let inlined = self.inlined_depth();
                Some(self.builder.binary_const(Binary::Add, depth, inlined.into()))
            }
            RubyOp::Host { call, pure } => Some(self.call_front_end(call, pure, &args, inst)),
            _ => (self.lower_value(op, operands, &args))
                .or_else(|| self.lower_overflow(op, &args, states))
                .or_else(|| self.lower_object(op, &args)),
        };
        if let (Some(new), Some(&old)) = (result, self.builder.function.insts[inst].results.first()) {
            self.aliases.set(old, new);
        }
    }

    fn lower_terminator(&mut self, mut terminator: Terminator) {
        self.builder.origin = terminator.origin;
        if let Control::Deopt(reason) = terminator.control {
            let exit = self.exit(reason, &terminator.args);
            return self.builder.terminate(Control::Jump, &[], [exit]);
        }
        terminator.uses_mut().for_each(|arg| *arg = self.aliases.resolve(*arg));
        match terminator.control {
            Control::Return => {
                let returning = self.builder.i64(0);
                terminator.args.push(returning);
            }
            Control::Unwind => {
                terminator.control = Control::Return;
                terminator.args.reverse();
            }
            Control::Catch => {
                terminator.control = Control::Jump;
                terminator.edges.pop();
            }
            _ => {}
        }
        self.builder.function.blocks[self.builder.block].terminator = terminator;
    }

    /// How many calls lie between the function being compiled and the current instruction.
    fn inlined_depth(&self) -> u32 {
        self.builder.function.frames[self.builder.origin.frame].depth
    }

    /// The innermost place in the user's code that led to the current instruction.
    fn user_position(&self) -> Position {
        let frames = &self.builder.function.frames;
        std::iter::successors(Some(self.builder.origin), |origin| Some(frames[origin.frame].call?.0))
            .find(|origin| {
                origin.position != Position::NONE && !self.plan.core.contains(&frames[origin.frame].function)
            })
            .map_or(Position::NONE, |origin| origin.position)
    }

    /// Builds code in a new block, without moving the cursor.
    fn aside(&mut self, params: &[Type], build: impl FnOnce(&mut Self, &[Value])) -> Block {
        let (here, origin) = (self.builder.block, self.builder.origin);
        let block = self.builder.function.add_block(params);
        let params = self.builder.enter(block);
        build(self, &params);
        (self.builder.block, self.builder.origin) = (here, origin);
        block
    }

    /// Gives `usual`, or what `rare` computes if the condition is true.
    fn unless_rarely(
        &mut self,
        condition: Value,
        usual: Value,
        ty: Type,
        rare: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let join = self.builder.function.add_block(&[ty]);
        let detour = self.aside(&[], |lowerer, _| {
            let value = rare(lowerer);
            lowerer.builder.jump(join, &[value]);
        });
        self.builder.branch(condition, Edge::new(detour, &[]).weighted(0), Edge::new(join, &[usual]));
        self.builder.enter(join)[0]
    }

    /// Ends the program if the condition is true.
    fn fail_if(&mut self, condition: Value, failure: Failure) {
        let key = (failure as u32, self.user_position());
        if !self.failures.contains_key(&key) {
            let block = self.aside(&[], |lowerer, _| {
                let position = lowerer.builder.i64(key.1.as_u32().into());
                lowerer.fail(failure, position);
            });
            self.failures.insert(key, block);
        }
        self.builder.side_exit(condition, true, Edge::new(self.failures[&key], &[]));
    }

    fn fail(&mut self, failure: Failure, position: Value) {
        let failure = self.builder.i64(failure as i64);
        call_host(&mut self.builder, Import::Fail, &[failure, position]);
        self.builder.exit(Control::Trap(Trap::Unreachable), &[]);
    }
}
