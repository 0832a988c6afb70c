//! Where each value may point.
//!
//! An *object* is a frame of the shadow stack, named by the read of the stack pointer that made it, or, when a
//! function is summarised, whatever one of its parameters points to.

use cranelift_entity::SecondaryMap;

use super::Surroundings;
use crate::analysis::Cfg;
use crate::ir::{Binary, Function, GlobalId, InstData, Op, Type, Value};

/// A set of objects. Those past the 64th share bits with earlier ones, which only loses precision.
pub type Objects = u64;

/// Sums of larger constants are left alone, so that ranges never wrap around the address space.
const FARTHEST: i64 = 1 << 30;
/// What the stack pointer is a multiple of.
pub const STACK_ALIGNMENT: i64 = 16;

/// A value as a sum of another one, if any, and a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub base: Option<Value>,
    pub offset: i64,
}

/// What is known about one value.
#[derive(Clone, Copy, Default)]
struct Note {
    sum: Option<Address>,
    /// The objects from whose addresses it may have been computed.
    from: Objects,
    /// The place, in reverse postorder, of the last thing it depends on that could be a pointer.
    born: u32,
    is_frame: bool,
}

pub struct Pointers {
    notes: SecondaryMap<Value, Note>,
    pub stack_pointer: Option<GlobalId>,
    /// The frames, in reverse postorder.
    pub frames: Vec<Value>,
    objects: u32,
}

impl Pointers {
    /// The pointers of a function that is being optimised. Its objects are its frames.
    pub fn of(function: &Function, cfg: &Cfg, surroundings: &Surroundings) -> Self {
        Self::new(function, cfg, surroundings, surroundings.stack_pointer(function.id), &[])
    }

    /// Finds the frames below `stack_pointer`. Each of `parameters` is an object too, with the bit of its index.
    pub fn new(
        function: &Function,
        cfg: &Cfg,
        surroundings: &Surroundings,
        stack_pointer: Option<GlobalId>,
        parameters: &[Value],
    ) -> Self {
        let mut this = Pointers {
            notes: SecondaryMap::with_capacity(function.values.len()),
            stack_pointer,
            frames: Vec::new(),
            objects: 0,
        };
        parameters.iter().for_each(|&param| this.add_object(param));
        let mut place = 0;
        for &block in &cfg.order {
            place += 1;
            function.blocks[block].params.iter().for_each(|&param| this.notes[param].born = place);
            for inst in function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]) {
                place += 1;
                let Some(&result) = inst.results.first() else { continue };
                inst.results.iter().for_each(|&result| this.notes[result].born = place);
                match inst.op {
                    Op::GlobalGet(global) if Some(global) == stack_pointer => {
                        this.add_object(result);
                        this.notes[result].is_frame = true;
                        this.frames.push(result);
                    }
                    Op::Const(..) | Op::Unary(..) | Op::Binary(_) | Op::Select => {
                        this.notes[result].sum = this.sum(function, inst);
                        this.notes[result].born = this.birth(function, inst);
                    }
                    _ => {}
                }
            }
        }
        while this.objects > 0 && this.spread(function, cfg, surroundings) {}
        this
    }

    fn add_object(&mut self, value: Value) {
        self.notes[value].from = 1 << (self.objects % Objects::BITS);
        self.objects += 1;
    }

    fn sum(&self, function: &Function, inst: &InstData) -> Option<Address> {
        let signed = |bits: u64| i64::from(bits as i32);
        let sum = match (inst.op, &inst.args[..]) {
            (Op::Const(Type::I32, bits), _) => Address { base: None, offset: signed(bits) },
            (Op::Binary(op), &[a, b]) if function.ty(a) == Type::I32 => {
                let (Address { base, offset }, constant) = (self.address(a), signed(function.constant(b)?));
                let has_room = (0..STACK_ALIGNMENT).contains(&constant) && offset & constant == 0;
                match op {
                    Binary::Add => Address { base, offset: offset + constant },
                    Binary::Sub => Address { base, offset: offset - constant },
                    // LLVM writes `or` for an addition that cannot carry.
                    Binary::Or if has_room && self.frame_of(a).is_some() => {
                        Address { base, offset: offset + constant }
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        (sum.offset.abs() < FARTHEST).then_some(sum)
    }

    /// A scaled index that is added to a pointer is not itself the pointer.
    fn birth(&self, function: &Function, inst: &InstData) -> u32 {
        let is_scaled = |value| {
            function.producer(value).is_some_and(|p| matches!(p.op, Op::Binary(Binary::Mul | Binary::Shl)))
        };
        let is_pointer = |value| !is_scaled(value) && function.constant(value).is_none();
        match (inst.op, &inst.args[..]) {
            (Op::Binary(Binary::Add), &[a, b] | &[b, a]) if is_pointer(a) && is_scaled(b) => {
                self.notes[a].born
            }
            _ => inst.args.iter().map(|&arg| self.notes[arg].born).max().unwrap_or(0),
        }
    }

    /// One pass of the flow of objects through values. Says whether another is needed.
    fn spread(&mut self, function: &Function, cfg: &Cfg, surroundings: &Surroundings) -> bool {
        let mut again = false;
        for &block in &cfg.order {
            for inst in function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]) {
                let from = self.flow(function, inst, surroundings);
                inst.results.iter().for_each(|&result| self.notes[result].from |= from);
            }
            for edge in &function.blocks[block].terminator.edges {
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.to].params) {
                    let new = self.objects_of(arg) & !self.objects_of(param);
                    self.notes[param].from |= new;
                    again |= new != 0 && cfg.is_backward(block, edge.to);
                }
            }
        }
        again
    }

    fn flow(&self, function: &Function, inst: &InstData, surroundings: &Surroundings) -> Objects {
        let all = |args: &[Value]| args.iter().fold(0, |objects, &arg| objects | self.objects_of(arg));
        match (inst.op, &inst.args[..]) {
            (Op::Binary(op), _) if op.is_comparison() => 0,
            (Op::Unary(crate::ir::Unary::Eqz, _), _) => 0,
            // A test of alignment, and a distance within a frame.
            (Op::Binary(Binary::And), &[_, mask])
                if function.constant(mask).is_some_and(|mask| mask < 256) =>
            {
                0
            }
            (Op::Binary(Binary::Sub), &[a, b])
                if self.frame_of(b).is_some() && self.objects <= Objects::BITS =>
            {
                self.objects_of(a) ^ self.objects_of(b)
            }
            (Op::Unary(..) | Op::Binary(_) | Op::BitPermute(_), args) => all(args),
            (Op::Select, args) => all(&args[..2]),
            (Op::Call(callee, _), args) => self.objects_among(args, surroundings.summary(callee).returned),
            _ => 0,
        }
    }

    /// `value` as a sum.
    pub fn address(&self, value: Value) -> Address {
        self.notes[value].sum.unwrap_or(Address { base: Some(value), offset: 0 })
    }

    /// The frame that `value` is a constant distance from, and that distance.
    pub fn frame_of(&self, value: Value) -> Option<(Value, i64)> {
        let Address { base, offset } = self.address(value);
        Some((base.filter(|&base| self.is_frame(base))?, offset))
    }

    pub fn is_frame(&self, value: Value) -> bool {
        self.notes[value].is_frame
    }

    /// The objects that `value` may point into, even if their addresses have never been stored anywhere.
    pub fn objects_of(&self, value: Value) -> Objects {
        self.notes[value].from
    }

    /// The objects of those `args` whose indices are in the set `chosen`.
    pub fn objects_among(&self, args: &[Value], chosen: Objects) -> Objects {
        let chosen = args.iter().zip(0..).filter(|&(_, index)| chosen >> (index % Objects::BITS) & 1 == 1);
        chosen.fold(0, |objects, (&arg, _)| objects | self.objects_of(arg))
    }

    /// The bit of `frame` if it has one to itself, or else no bits.
    pub fn own_bit(&self, frame: Value) -> Objects {
        let bit = self.objects_of(frame);
        if bit.trailing_zeros() + Objects::BITS >= self.objects { bit } else { 0 }
    }

    /// Whether `value` was there before `frame` was made, and so cannot point into it.
    pub fn is_older(&self, value: Value, frame: Value) -> bool {
        self.notes[value].born < self.notes[frame].born
    }
}
