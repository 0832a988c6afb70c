//! A cursor that appends instructions to a block.

use super::{
    Access, Args, Binary, Block, Control, Edge, Function, Inst, Op, Origin, Terminator, Type, Unary, Value,
    list_of,
};

/// Appends to the end of one block at a time.
pub struct Builder<'f> {
    /// The function being built.
    pub function: &'f mut Function,
    /// The block being appended to.
    pub block: Block,
    /// The origin given to all that is appended.
    pub origin: Origin,
}

impl<'f> Builder<'f> {
    /// A cursor at the end of `block`.
    pub fn new(function: &'f mut Function, block: Block, origin: Origin) -> Self {
        Builder { function, block, origin }
    }

    /// Appends any instruction.
    pub fn inst(&mut self, op: impl Into<Op>, args: &[Value], results: &[Type]) -> Inst {
        let inst = self.function.make_inst(op.into(), args, results, self.origin);
        self.function.blocks[self.block].insts.push(inst);
        inst
    }

    /// Appends an instruction with one result.
    pub fn value(&mut self, op: impl Into<Op>, args: &[Value], ty: Type) -> Value {
        let inst = self.inst(op, args, &[ty]);
        self.function.result(inst)
    }

    /// Appends an instruction with no result.
    pub fn effect(&mut self, op: impl Into<Op>, args: &[Value]) {
        self.inst(op, args, &[]);
    }

    /// A constant of type `ty`; bits that it has no room for are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.value(Op::Const(ty, bits & ty.mask()), &[], ty)
    }

    /// An `I32` constant.
    pub fn i32(&mut self, bits: u32) -> Value {
        self.constant(Type::I32, bits.into())
    }

    /// An `I64` constant.
    pub fn i64(&mut self, value: i64) -> Value {
        self.constant(Type::I64, value as u64)
    }

    /// A unary operator whose result has type `ty`.
    pub fn unary(&mut self, op: Unary, x: Value, ty: Type) -> Value {
        self.value(Op::Unary(op, ty), &[x], ty)
    }

    /// A binary operator.
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ty = if op.is_comparison() { Type::I32 } else { self.function.ty(a) };
        self.value(Op::Binary(op), &[a, b], ty)
    }

    /// A binary operator whose second operand is an integer constant.
    pub fn binary_const(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = self.constant(self.function.ty(a), b as u64);
        self.binary(op, a, b)
    }

    /// `if_true` or `if_false`.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.value(Op::Select, &[if_true, if_false, condition], self.function.ty(if_true))
    }

    /// Loads a whole `ty`.
    pub fn load(&mut self, ty: Type, address: Value, offset: u32) -> Value {
        self.value(Op::Load(Access::whole(ty, offset)), &[address], ty)
    }

    /// Stores the whole of `value`.
    pub fn store(&mut self, address: Value, offset: u32, value: Value) {
        self.effect(Op::Store(Access::whole(self.function.ty(value), offset)), &[address, value]);
    }

    /// Ends the block in any way.
    pub fn terminate(&mut self, control: Control, args: &[Value], edges: impl IntoIterator<Item = Edge>) {
        let edges = edges.into_iter().collect();
        self.function.blocks[self.block].terminator =
            Terminator { control, args: list_of(args), edges, origin: self.origin };
    }

    /// Ends the block by leaving the function.
    pub fn exit(&mut self, control: Control, args: &[Value]) {
        self.terminate(control, args, []);
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.terminate(Control::Jump, &[], [Edge::new(to, args)]);
    }

    /// Ends the block with a two-way branch.
    pub fn branch(&mut self, condition: Value, if_true: Edge, if_false: Edge) {
        self.terminate(Control::Branch, &[condition], [if_true, if_false]);
    }

    /// Takes `rare` if the condition's truth equals `when`, and otherwise carries on in a new block.
    pub fn side_exit(&mut self, condition: Value, when: bool, rare: Edge) {
        let next = self.function.add_block(&[]);
        let (rare, usual) = (rare.weighted(0), Edge::new(next, &[]));
        if when {
            self.branch(condition, rare, usual);
        } else {
            self.branch(condition, usual, rare);
        }
        self.block = next;
    }

    /// Builds code that runs only if `condition` is true, which is rare.
    pub fn rarely(&mut self, condition: Value, build: impl FnOnce(&mut Builder)) {
        let taken = self.function.add_block(&[]);
        self.side_exit(condition, true, Edge::new(taken, &[]));
        let next = self.block;
        self.enter(taken);
        build(self);
        self.jump(next, &[]);
        self.enter(next);
    }

    /// Moves the cursor to `block` and gives that block's parameters.
    pub fn enter(&mut self, block: Block) -> Args {
        self.block = block;
        self.function.blocks[block].params.as_slice().into()
    }
}
