//! The mechanics of inlining: split the block at the call, clone the callee, and join the ends.
//!
//! Nothing here decides *whether* to inline, and nothing cleans up: that is for the policy and the passes.

use cranelift_entity::{EntityRef, SecondaryMap, packed_option::PackedOption};
use smallvec::SmallVec;

use super::RESTART;
use crate::ir::{
    Args, Block, Builder, Control, Def, Frame, FrameData, Function, InstData, Op, Origin, RubyOp, Site,
    Terminator, Type, Value,
};

/// A call that has been cut out of its block, leaving a gap to fill.
pub struct Gap {
    /// The first half of the block. Its terminator is a placeholder.
    pub before: Block,
    /// The second half, whose parameters are the call's results. `None` after a tail call.
    pub after: Option<Block>,
    /// The call's handlers in order: what each catches, and the block whose parameters are the results of that.
    pub handlers: Vec<(Op, Block)>,
    /// The call's operation, with a tail call as a plain one.
    pub op: Op,
    /// The call's operands, with its frame states last.
    pub args: Args,
    /// The call's origin.
    pub origin: Origin,
}

/// Cuts out the call at `index` of `block`. The index past the last instruction means a tail call.
pub fn split(function: &mut Function, block: Block, index: usize) -> Gap {
    let data = &mut function.blocks[block];
    let Some(&call) = data.insts.get(index) else {
        let Terminator { control, args, origin, .. } = data.terminator.clone();
        let op = control.as_call().expect("it is a tail call");
        return Gap { before: block, after: None, handlers: Vec::new(), op, args, origin };
    };
    let rest = data.insts.split_off(index + 1);
    data.insts.pop();
    let mut terminator = data.terminator.clone();
    let InstData { op, args, results, origin } = function.insts[call].clone();

    let mut handlers = Vec::new();
    if rest.is_empty() && terminator.control == Control::Catch {
        terminator.control = Control::Jump;
        for landing in terminator.edges.drain(1..).map(|edge| edge.to) {
            let caught = function.blocks[landing].insts.remove(0);
            let InstData { op, results, .. } = function.insts[caught].clone();
            adopt_as_params(function, landing, &results);
            handlers.push((op, landing));
        }
    }
    let after = function.add_block(&[]);
    adopt_as_params(function, after, &results);
    function.blocks[after].insts = rest;
    function.blocks[after].terminator = terminator;
    Builder::new(function, block, origin).jump(after, &[]);
    Gap { before: block, after: Some(after), handlers, op, args, origin }
}

/// Makes the call's results the parameters of a new block, so that their uses need not be rewritten.
fn adopt_as_params(function: &mut Function, block: Block, values: &[Value]) {
    for &value in values {
        function.values[value].1 = Def::Param(block);
        function.blocks[block].params.push(value);
    }
}

impl Gap {
    /// Ends the block with a call whose `results` are those of the call that was cut out.
    pub fn call(&self, builder: &mut Builder, op: Op, args: &[Value], results: &[Type]) {
        let Some(after) = self.after else {
            return builder.exit(op.as_tail_call().expect("it is a call"), args);
        };
        let call = builder.inst(op, args, results);
        self.catch(builder);
        builder.jump(after, &builder.function.insts[call].results.clone());
    }

    /// Gives the call that `builder` has just appended the handlers of the call that was cut out.
    pub fn catch(&self, builder: &mut Builder) {
        if !self.handlers.is_empty() {
            let block = builder.block;
            builder.begin_catch();
            self.add_landings(builder, block);
        }
    }

    /// Sends the exceptions that `block` does not catch yet to the handlers of the call that was cut out.
    fn add_landings(&self, builder: &mut Builder, block: Block) {
        let current = builder.block;
        for &(caught, handler) in &self.handlers {
            let params = builder.function.blocks[handler].params.iter();
            let types: SmallVec<[Type; 2]> = params.map(|&param| builder.function.ty(param)).collect();
            if let Some(results) = builder.add_landing(block, caught, &types, 0) {
                builder.jump(handler, &results);
            }
        }
        builder.block = current;
    }
}

/// Fills `gap`, left by a call at `site`, with a copy of `callee`, and gives the copy's frame.
pub fn clone_into(caller: &mut Function, gap: &Gap, site: Site, callee: &Function) -> Frame {
    let first_frame = adopt_frames(caller, gap.origin, site, callee);
    let states = caller.split_states(&gap.args).1;
    let mut cloner = Cloner {
        gap,
        callee,
        first_frame,
        caller_state: states.last().copied(),
        values: SecondaryMap::with_capacity(callee.values.len()),
        blocks: SecondaryMap::with_capacity(callee.blocks.len()),
    };
    for (&param, &argument) in callee.params().iter().zip(&gap.args) {
        cloner.values[param] = argument.into();
    }
    cloner.blocks[callee.entry] = gap.before.into();
    // In this order a definition is copied before its uses, and a block is made before it is filled.
    let mut catching = Vec::new();
    for block in callee.reverse_postorder() {
        let end = cloner.clone_block(caller, block);
        catching.extend((callee.blocks[block].terminator.control == Control::Catch).then_some(end));
    }
    for block in catching {
        let origin = caller.blocks[block].terminator.origin;
        gap.add_landings(&mut Builder::new(caller, block, origin), block);
    }
    first_frame
}

/// Records that the callee, with all that had been inlined into it, is now inlined at `origin`.
fn adopt_frames(caller: &mut Function, origin: Origin, site: Site, callee: &Function) -> Frame {
    let first = caller.frames.next_key();
    let depth = caller.frames[origin.frame].depth + 1;
    for frame in callee.frames.values() {
        let call = frame.call.map_or((origin, site), |(inner, site)| (shifted(inner, first), site));
        caller.frames.push(FrameData {
            function: frame.function,
            call: Some(call),
            depth: depth + frame.depth,
        });
    }
    first
}

fn shifted(origin: Origin, first_frame: Frame) -> Origin {
    Origin { frame: Frame::new(first_frame.index() + origin.frame.index()), ..origin }
}

struct Cloner<'a> {
    gap: &'a Gap,
    callee: &'a Function,
    first_frame: Frame,
    /// The caller's frame as it waits for the call to return.
    caller_state: Option<Value>,
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
}

impl Cloner<'_> {
    fn copies_of(&self, values: &[Value]) -> Args {
        values.iter().map(|&value| self.values[value].expect("defined before its use")).collect()
    }

    fn copy_of_block(&mut self, caller: &mut Function, block: Block) -> Block {
        if let Some(copy) = self.blocks[block].expand() {
            return copy;
        }
        let copy = caller.add_block(&[]);
        for &param in &self.callee.blocks[block].params {
            self.values[param] = caller.add_param(copy, self.callee.ty(param)).into();
        }
        self.blocks[block] = copy.into();
        copy
    }

    /// Gives the block in which the copy ends.
    fn clone_block(&mut self, caller: &mut Function, block: Block) -> Block {
        let data = &self.callee.blocks[block];
        let copy = self.copy_of_block(caller, block);
        let mut builder = Builder::new(caller, copy, self.gap.origin);
        let has_own_handler = data.insts.last().filter(|_| data.terminator.control == Control::Catch);
        for inst in &data.insts {
            let original = &self.callee.insts[*inst];
            self.clone_inst(&mut builder, original);
            if original.op.can_throw() && has_own_handler != Some(inst) {
                self.gap.catch(&mut builder);
            }
        }
        self.clone_terminator(&mut builder, &data.terminator);
        builder.block
    }

    fn clone_inst(&mut self, builder: &mut Builder, original: &InstData) {
        let mut args = self.copies_of(&original.args);
        let is_outermost_state = matches!(original.op, Op::Ruby(RubyOp::State { .. }))
            && original.args.first().is_none_or(|&first| self.callee.ty(first) != Type::State);
        if is_outermost_state {
            args.insert_many(0, self.caller_state);
        }
        let types: SmallVec<[Type; 2]> =
            original.results.iter().map(|&value| self.callee.ty(value)).collect();
        builder.origin = shifted(original.origin, self.first_frame);
        let copy = builder.inst(original.op, &args, &types);
        for (&old, &new) in original.results.iter().zip(&builder.function.insts[copy].results) {
            self.values[old] = new.into();
        }
    }

    /// The ways out of the callee become jumps to the ways out of the gap.
    fn clone_terminator(&mut self, builder: &mut Builder, original: &Terminator) {
        if let Control::TailCall(_, RESTART) = original.control {
            builder.origin = self.gap.origin;
            return self.gap.call(builder, self.gap.op, &self.gap.args, &self.callee.results);
        }
        builder.origin = shifted(original.origin, self.first_frame);
        let args = self.copies_of(&original.args);
        if let Some(call) = original.control.as_call() {
            return self.gap.call(builder, call, &args, &self.callee.results);
        }
        match (original.control, self.gap.after, self.gap.handlers.first()) {
            (Control::Return, Some(to), _) | (Control::Unwind, _, Some(&(_, to))) => builder.jump(to, &args),
            (control, ..) => {
                let mut edges = original.edges.clone();
                for edge in &mut edges {
                    edge.to = self.copy_of_block(builder.function, edge.to);
                    edge.args = self.copies_of(&edge.args);
                }
                builder.terminate(control, &args, edges);
            }
        }
    }
}
