//! Writes a reducible graph as nested `block`, `loop` and `if`.
//!
//! This follows Ramsey's "Beyond Relooper" (ICFP 2022): each join comes after a `block` that opens at its
//! immediate dominator, and a block with one predecessor stands where that branches to it. `br` costs fuel while
//! `else` and `end` are free, so every piece of code knows which label follows it, and falls through to that.

use cranelift_entity::SecondaryMap;
use inlab_guest_ir::analysis::EdgeId;
use inlab_guest_ir::ir::{Block, Control, Edge, Function, Op, Origin, Type, Unary, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Body, Code, Indices, Scope};
use super::layout::{Layout, is_usual_exit, wants_negation};
use super::locals::Locals;
use super::operators::opposite;
use super::schedule::{Schedule, Step};
use super::shape::Shape;

/// An edge is hinted as unlikely if the other one is taken more than this many times as often.
const UNLIKELY: u64 = 64;

/// The label that control reaches by running off the end of the code being written, if any.
type Next = Option<Block>;

/// Work that is left. An explicit stack, since nesting is as deep as the function is long.
enum Task<'f> {
    /// A block and all that it dominates.
    Tree(Block, Next),
    /// A block alone, and the successors that stand in its edges' places.
    Block(Block, Next),
    Edge(Block, &'f Edge, Next),
    /// The second arm of an `if` that ends its enclosing code.
    Else(Block, &'f Edge, Next),
    /// Closes a scope; the flag says that a branch leads there.
    End(bool),
    /// Closes the scope that a handler names, and stores what it has caught for this landing block.
    Landing(Block),
}

/// The moves of an edge: into a local, from a value.
type Copies = SmallVec<[(u32, Value); 4]>;

struct Writer<'f> {
    function: &'f Function,
    shape: &'f Shape,
    schedule: &'f Schedule,
    locals: &'f Locals,
    code: Code<'f>,
    layout: Layout,
    /// The labels whose `block`s open before each block, in order.
    labels_at: SecondaryMap<Block, Vec<Block>>,
    /// The depth of the scope that a branch to each block names.
    scope_of: SecondaryMap<Block, u32>,
    tasks: Vec<Task<'f>>,
}

/// Encodes a reducible function.
pub fn write(function: &Function, shape: &Shape, indices: &dyn Indices, layout: Layout) -> Body {
    let schedule = &Schedule::new(function, shape);
    let locals = &Locals::new(function, shape, schedule);
    let mut widened = vec![false; locals.types.len()];
    loop {
        let code = Code::new(&locals.types, function.params().len(), &widened, indices);
        match write_code(function, shape, schedule, locals, code, layout) {
            Ok(body) => return body,
            Err(misread) => misread.into_iter().for_each(|local| widened[local as usize] = true),
        }
    }
}

fn write_code<'f>(
    function: &'f Function,
    shape: &'f Shape,
    schedule: &'f Schedule,
    locals: &'f Locals,
    code: Code<'f>,
    layout: Layout,
) -> Result<Body, Vec<u32>> {
    let mut writer = Writer {
        function,
        shape,
        schedule,
        locals,
        code,
        layout,
        labels_at: place_labels(shape, schedule),
        scope_of: SecondaryMap::new(),
        tasks: vec![Task::Tree(function.entry, None)],
    };
    while let Some(task) = writer.tasks.pop() {
        match task {
            Task::Tree(block, next) => writer.tree(block, next),
            Task::Block(block, next) => writer.block(block, next),
            Task::Edge(from, edge, next) => writer.edge(from, edge, next),
            Task::Else(from, edge, next) => {
                if writer.code.begin_else() {
                    writer.tasks.push(Task::End(false));
                }
                writer.edge(from, edge, next);
            }
            Task::End(is_target) => writer.code.end(is_target),
            Task::Landing(block) => writer.land(block),
        }
    }
    writer.code.finish()
}

/// Opens each label at its immediate dominator, or further out if that would hide values on the stack.
fn place_labels(shape: &Shape, schedule: &Schedule) -> SecondaryMap<Block, Vec<Block>> {
    let mut anchor: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    let mut labels_at: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    for &block in &shape.order {
        let outer = shape.dominators.parent(block).and_then(|dominator| anchor[dominator]);
        anchor[block] = if schedule.carried.contains(block) { outer } else { Some(block) };
        if let Some(outer) = outer.filter(|_| shape.labels.contains(block)) {
            labels_at[outer].push(block);
        }
    }
    labels_at
}

impl<'f> Writer<'f> {
    /// The type of the value that `label` expects on the stack.
    fn expected(&self, label: Next) -> Option<Type> {
        let label = label?;
        Some(self.function.ty(self.function.blocks[label].params[self.schedule.stack_param[label]?]))
    }

    fn tree(&mut self, block: Block, mut next: Next) {
        if self.shape.loops.contains(block) {
            self.scope_of[block] = self.code.open(Scope::Loop, self.expected(next));
            self.tasks.push(Task::End(false));
        }
        for label in std::mem::take(&mut self.labels_at[block]).into_iter().rev() {
            self.scope_of[label] = self.code.open(Scope::Block, self.expected(Some(label)));
            self.tasks.extend([Task::Tree(label, next), Task::End(true)]);
            next = Some(label);
        }
        self.tasks.push(Task::Block(block, next));
    }

    fn block(&mut self, block: Block, next: Next) {
        let terminator = &self.function.blocks[block].terminator;
        let steps = &self.schedule.steps[block];
        self.code.set_frequency(self.shape.frequencies[block]);
        if terminator.control == Control::Branch {
            return self.branch(block, steps, next);
        }
        if terminator.control == Control::Switch {
            return self.switch(block, steps, next);
        }
        if terminator.control == Control::Catch {
            return self.catch(block, steps, next);
        }
        self.steps(steps, terminator.origin);
        match terminator.control {
            Control::Jump => self.edge(block, &terminator.edges[0], next),
            control => self.code.leave(control),
        }
    }

    /// Writes `steps`, which lead up to code from `user`. Reading a value counts towards the next operation, and
    /// storing one towards the last.
    fn steps(&mut self, steps: &[Step], user: Origin) {
        let origin_of = |step: &Step| if let Step::Op(.., origin) = step { Some(*origin) } else { None };
        for (index, &step) in steps.iter().enumerate() {
            if index == 0 || matches!(step, Step::Get(_) | Step::Op(..)) {
                self.code.set_origin(steps[index..].iter().find_map(origin_of).unwrap_or(user));
            }
            match step {
                Step::Get(value) => self.push(value),
                Step::Set(value) => self.code.set(self.locals.of(value)),
                Step::Tee(value) => self.code.tee(self.locals.of(value)),
                Step::Drop => self.code.drop(),
                Step::Op(op, ty, _) => self.code.op(op, ty),
            }
        }
        self.code.set_origin(user);
    }

    fn push(&mut self, value: Value) {
        let ty = self.function.ty(value);
        match self.function.constant(value) {
            Some(bits) => self.code.op(Op::Const(ty, bits), ty),
            None => self.code.get(self.locals.of(value)),
        }
    }

    fn is_in(&self, value: Value, local: u32) -> bool {
        self.function.constant(value).is_none() && self.locals.of(value) == local
    }

    fn copies(&self, edge: &Edge) -> Copies {
        let params = self.schedule.local_params(self.function, edge.to);
        let copies = params.map(|(index, param)| (self.locals.of(param), edge.args[index]));
        copies.filter(|&(local, value)| !self.is_in(value, local)).collect()
    }

    /// Reads all sources before it writes any local, so the copies may form cycles.
    fn copy(&mut self, copies: &Copies) {
        copies.iter().for_each(|&(_, value)| self.push(value));
        copies.iter().rev().for_each(|&(local, _)| self.code.set(local));
    }

    fn id_of(&self, from: Block, edge: &Edge) -> EdgeId {
        let edges = &self.function.blocks[from].terminator.edges;
        EdgeId { from, index: edges.element_offset(edge).expect("the edge leaves this block") as u32 }
    }

    fn edge(&mut self, from: Block, edge: &Edge, next: Next) {
        let terminator = &self.function.blocks[from].terminator;
        self.code.set_frequency(self.shape.frequencies.of_edge(self.id_of(from, edge)));
        self.code.set_origin(terminator.origin);
        // A jump's steps have pushed the value already.
        if let Some(index) =
            self.schedule.stack_param[edge.to].filter(|_| terminator.control != Control::Jump)
        {
            self.push(edge.args[index]);
        }
        self.copy(&self.copies(edge));
        if !self.shape.is_branch(from, edge.to) {
            self.tasks.push(Task::Tree(edge.to, next));
        } else if next != Some(edge.to) {
            self.code.br(self.scope_of[edge.to]);
        }
    }

    /// Whether `br_if` or `br_table` can take an edge, given that its copies are dealt with.
    fn is_direct(&self, from: Block, edge: &Edge) -> bool {
        self.shape.is_branch(from, edge.to) && self.schedule.stack_param[edge.to].is_none()
    }

    /// The copies to make before a `br_if` that takes `edge`, if that is possible and no dearer than an `if`.
    ///
    /// Copies count here, though the weights leave them free. Otherwise those of a rare exit would move into a hot
    /// loop, where `fuel.model=wasmtime` and engines that do not optimise pay for them.
    fn br_if_copies(&self, from: Block, edge: &Edge, other: &Edge, next: Next) -> Option<Copies> {
        let copies = self.copies(edge);
        let harmless = |&(local, _): &(u32, Value)| {
            let mut read = self.schedule.local_params(self.function, other.to).map(|(i, _)| other.args[i]);
            !self.locals.is_live_at(local, other.to) && !read.any(|arg| self.is_in(arg, local))
        };
        let saved = if next == Some(edge.to) { 0 } else { u64::from(edge.weight) };
        let wasted = 2 * copies.len() as u64 * u64::from(other.weight);
        let pays = copies.is_empty() || saved > wasted && copies.iter().all(harmless);
        (self.is_direct(from, edge) && pays).then_some(copies)
    }

    fn branch(&mut self, block: Block, steps: &[Step], next: Next) {
        let edges = &self.function.blocks[block].terminator.edges;
        let negated = usize::from(self.schedule.negated.contains(block));
        let (mut yes, mut no) = (&edges[negated], &edges[1 - negated]);
        // If values wait on the stack for one successor, the other must leave by a side exit.
        let (shape, schedule) = (self.shape, self.schedule);
        let stays = |edge: &Edge| !shape.is_branch(block, edge.to) && schedule.carried.contains(edge.to);
        let has_side_exit = stays(yes) || stays(no);
        let side_next = next.filter(|_| !has_side_exit);
        // The first arm should be one that `br_if` can take, and else one that is short.
        let merit = |edge: &Edge, other: &Edge| {
            let by_br_if = self.br_if_copies(block, edge, other, side_next).is_some();
            let saved = if by_br_if && side_next != Some(edge.to) { 1 + u64::from(edge.weight) } else { 0 };
            let leaves = self.function.blocks[edge.to].terminator.edges.is_empty();
            (stays(other), saved, by_br_if, self.shape.is_branch(block, edge.to) || leaves)
        };
        let for_time = self.layout == Layout::Time;
        let wish = for_time.then(|| wants_negation(self.function, shape, block, [yes, no])).flatten();
        if self.condition(block, steps, wish.unwrap_or(merit(no, yes) > merit(yes, no)), wish.is_some()) {
            (yes, no) = (no, yes);
        }

        let hint = self.hint(block, yes, no);
        // An engine may need moves on a rare edge to a likely block. Only in an `if` does it put those aside.
        let needs_if = for_time && hint == Some(false) && shape.warm.contains(yes.to);
        if let Some(copies) = self.br_if_copies(block, yes, no, side_next).filter(|_| !needs_if) {
            self.copy(&copies);
            // Engines take this hint to be about the target, which likelier edges may reach too.
            self.code.hint(hint.filter(|&taken| taken || !self.shape.warm.contains(yes.to)));
            self.code.br_if(self.scope_of[yes.to]);
            self.tasks.push(Task::Edge(block, no, next));
            return;
        }
        self.code.hint(hint);
        self.code.open(Scope::If, self.expected(side_next));
        if has_side_exit {
            let (main, side) = if stays(yes) {
                // An empty first arm negates the condition for free.
                self.code.begin_else();
                (yes, no)
            } else {
                (no, yes)
            };
            self.tasks.extend([
                Task::Edge(block, main, next),
                Task::End(false),
                Task::Edge(block, side, None),
            ]);
        } else {
            self.tasks.extend([Task::Else(block, no, next), Task::Edge(block, yes, next)]);
        }
    }

    /// Writes the steps of a block that branches, and says whether it has negated the condition. If asked to `negate`,
    /// it does so where that is free, or else `at_any_cost`.
    fn condition(&mut self, block: Block, steps: &[Step], negate: bool, at_any_cost: bool) -> bool {
        let origin = self.function.blocks[block].terminator.origin;
        if let [before @ .., Step::Op(op, ty, test)] = steps
            && let Some(opposite) = opposite(*op).filter(|_| negate)
        {
            self.steps(before, *test);
            self.code.op(opposite, *ty);
            self.code.set_origin(origin);
            return true;
        }
        self.steps(steps, origin);
        if negate && at_any_cost {
            self.code.op(Op::Unary(Unary::Eqz, Type::I32), Type::I32);
        }
        negate && at_any_cost
    }

    /// Whether the branch of `block` will take `yes`, if it nearly always goes one way.
    fn hint(&self, block: Block, yes: &Edge, no: &Edge) -> Option<bool> {
        let taken = yes.weight > no.weight;
        let (likely, rare) = if taken { (yes, no) } else { (no, yes) };
        // Without a hint, the usual exit of a loop follows that loop if it is taken on true, or ends an iteration.
        let follows_loop = self.layout == Layout::Time
            && (!taken || self.shape.is_back_edge(block, likely.to))
            && is_usual_exit(self.function, self.shape, self.id_of(block, rare));
        (u64::from(rare.weight) * UNLIKELY < likely.weight.into() && !follows_loop).then_some(taken)
    }

    /// A `try_table` and the code for when it ends, inside a `block` for each landing.
    fn catch(&mut self, block: Block, steps: &[Step], mut next: Next) {
        let (function, mut handlers) = (self.function, Vec::new());
        let terminator = &function.blocks[block].terminator;
        self.code.set_origin(terminator.origin);
        for (edge, caught) in terminator.edges[1..].iter().zip(function.catches(block)) {
            let Op::Caught(tag) = caught else {
                unreachable!("{caught:?} must be lowered before it is emitted")
            };
            let values = self.schedule.caught(function, edge.to);
            let types: Vec<Type> = values.iter().map(|&value| function.ty(value)).collect();
            let takes_exception =
                values.len() == function.insts[function.blocks[edge.to].insts[0]].results.len();
            handlers.push((tag, takes_exception, self.code.open_landing(&types)));
            self.tasks.extend([Task::Tree(edge.to, next.take()), Task::Landing(edge.to)]);
        }
        self.code.open_try(&handlers);
        self.steps(steps, terminator.origin);
        self.code.end(false);
        self.edge(block, &terminator.edges[0], None);
    }

    fn land(&mut self, landing: Block) {
        self.code.end_landing();
        self.code.set_frequency(self.shape.frequencies[landing]);
        self.code.set_origin(self.function.blocks[landing].terminator.origin);
        for &value in self.schedule.caught(self.function, landing).iter().rev() {
            if self.schedule.uses[value] > 0 {
                self.code.set(self.locals.of(value))
            } else {
                self.code.drop()
            }
        }
    }

    /// A `br_table`, inside a `block` for each different edge that has values to move.
    fn switch(&mut self, block: Block, steps: &[Step], mut next: Next) {
        let edges = &self.function.blocks[block].terminator.edges;
        let mut landings = FxHashMap::default();
        let mut scopes = Vec::with_capacity(edges.len());
        for edge in edges {
            scopes.push(if self.is_direct(block, edge) && self.copies(edge).is_empty() {
                self.scope_of[edge.to]
            } else {
                *landings.entry((edge.to, &edge.args)).or_insert_with(|| {
                    self.tasks.extend([Task::Edge(block, edge, next.take()), Task::End(true)]);
                    self.code.open(Scope::Block, None)
                })
            });
        }
        self.steps(steps, self.function.blocks[block].terminator.origin);
        self.code.br_table(&scopes);
    }
}
