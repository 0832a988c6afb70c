//! A function: arenas of blocks, instructions and values.
//!
//! The arenas only grow. An instruction exists while a block lists it, and a block while the entry reaches it.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{
    Args, Block, Control, Frame, FrameData, FuncId, Inst, Op, Origin, Position, Signature, Terminator, Trap,
    Type, Value, list_of,
};

/// An instruction.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct InstData {
    /// What it does.
    pub op: Op,
    /// Its operands.
    pub args: Args,
    /// The values it defines.
    pub results: SmallVec<[Value; 2]>,
    /// Where it came from.
    pub origin: Origin,
}

impl Clone for InstData {
    /// As the derived one, without its loops over lists that are nearly always short.
    #[inline]
    fn clone(&self) -> Self {
        let results = match self.results[..] {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf_and_len([only; 2], 1),
            _ => self.results.clone(),
        };
        InstData { op: self.op, args: list_of(&self.args), results, origin: self.origin }
    }
}

/// A basic block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockData {
    /// The values that its predecessors pass.
    pub params: Vec<Value>,
    /// Its instructions, in order.
    pub insts: Vec<Inst>,
    /// How it ends.
    pub terminator: Terminator,
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Def {
    /// It is a result of this instruction.
    Inst(Inst),
    /// It is a parameter of this block.
    Param(Block),
}

/// A function in SSA form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// The id that calls name it by.
    pub id: FuncId,
    /// The types it returns.
    pub results: Vec<Type>,
    /// The first block. Its parameters are the function's, and no edge leads to it.
    pub entry: Block,
    /// Every block ever made.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// Every instruction ever made.
    pub insts: PrimaryMap<Inst, InstData>,
    /// The type and the definition of every value ever made.
    pub values: PrimaryMap<Value, (Type, Def)>,
    /// The tree of inlined calls; a frame comes after its caller's.
    pub frames: PrimaryMap<Frame, FrameData>,
}

impl Function {
    /// A function with only an entry block, which traps.
    pub fn new(id: FuncId, params: &[Type], results: &[Type]) -> Self {
        let mut function = Function {
            id,
            results: results.to_vec(),
            entry: Block::at(0),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            values: PrimaryMap::new(),
            frames: PrimaryMap::new(),
        };
        function.frames.push(FrameData { function: id, call: None, depth: 0 });
        function.add_block(params);
        function
    }

    /// The function's parameters.
    pub fn params(&self) -> &[Value] {
        &self.blocks[self.entry].params
    }

    /// The function's type.
    pub fn signature(&self) -> Signature {
        let params = self.params().iter().map(|&param| self.ty(param)).collect();
        Signature { params, results: self.results.clone() }
    }

    /// Adds an empty block, which traps until it is given a terminator.
    pub fn add_block(&mut self, params: &[Type]) -> Block {
        let terminator =
            Terminator::exit(Control::Trap(Trap::Unreachable), &[], Origin::root(Position::NONE));
        let block = self.blocks.push(BlockData { params: Vec::new(), insts: Vec::new(), terminator });
        for &ty in params {
            self.add_param(block, ty);
        }
        block
    }

    /// Adds a last parameter to `block`.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push((ty, Def::Param(block)));
        self.blocks[block].params.push(value);
        value
    }

    /// Makes an instruction that no block lists yet.
    pub fn make_inst(&mut self, op: Op, args: &[Value], results: &[Type], origin: Origin) -> Inst {
        let inst = self.insts.next_key();
        let mut define = |&ty| self.values.push((ty, Def::Inst(inst)));
        let results = match results {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf_and_len([define(only); 2], 1),
            _ => results.iter().map(define).collect(),
        };
        self.insts.push(InstData { op, args: list_of(args), results, origin })
    }

    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].0
    }

    /// What defines `value`.
    pub fn def(&self, value: Value) -> Def {
        self.values[value].1
    }

    /// The instruction that defines `value`, unless it is a parameter.
    pub fn producer(&self, value: Value) -> Option<&InstData> {
        match self.def(value) {
            Def::Inst(inst) => Some(&self.insts[inst]),
            Def::Param(_) => None,
        }
    }

    /// The bits of `value`, if it is a `Const`.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.producer(value)?.op {
            Op::Const(_, bits) => Some(bits),
            _ => None,
        }
    }

    /// The first result of `inst`.
    pub fn result(&self, inst: Inst) -> Value {
        self.insts[inst].results[0]
    }

    /// Splits `args` into the ordinary operands and the states that follow them.
    pub fn split_states<'a>(&self, args: &'a [Value]) -> (&'a [Value], &'a [Value]) {
        let states = args.iter().rev().take_while(|&&arg| self.ty(arg) == Type::State).count();
        args.split_at(args.len() - states)
    }

    /// The blocks that the entry reaches, in reverse postorder: each before its successors, back edges aside.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut seen = vec![false; self.blocks.len()];
        seen[self.entry.as_u32() as usize] = true;
        let (mut order, mut stack) = (Vec::with_capacity(seen.len()), Vec::with_capacity(seen.len()));
        // Edges are followed last to first, which puts a block's first successor right after it.
        let (mut block, mut rest) = (self.entry, self.blocks[self.entry].terminator.edges.iter());
        loop {
            while let Some(edge) = rest.next_back() {
                if !std::mem::replace(&mut seen[edge.to.as_u32() as usize], true) {
                    stack.push((block, rest));
                    (block, rest) = (edge.to, self.blocks[edge.to].terminator.edges.iter());
                }
            }
            order.push(block);
            let Some(above) = stack.pop() else { break };
            (block, rest) = above;
        }
        order.reverse();
        order
    }

    /// `frame` and then its callers, out to the root.
    pub fn frame_chain(&self, frame: Frame) -> impl Iterator<Item = &FrameData> {
        std::iter::successors(Some(&self.frames[frame]), |data| Some(&self.frames[data.call?.0.frame]))
    }
}
