//! Gives a hot `memory.copy` or `memory.fill` of unknown length a short cut for a few bytes. Engines do these in a
//! routine of their own, whose call takes longer than a short copy does.
//!
//! A few pieces that overlap cover a whole range of lengths. An operation that traps must write nothing, so all
//! pieces are loaded first, and the highest is stored first.

use super::Price;
use crate::ir::{Access, Binary, Block, Builder, Edge, Function, InstData, Op, Type, Unary, Value};
use crate::passes::edit::Flow;

/// The longest operation that takes the short cut.
const LONGEST: i64 = 32;
/// What the short cut is expected to save, and the nodes that it takes.
const SAVED_FUEL: f32 = 20.0;
const NODES: u32 = 45;

/// Adds the short cuts that pay, and says whether there were any.
pub fn run(function: &mut Function, price: Price) -> bool {
    if !function.insts.values().any(|data| has_unknown_length(function, data)) {
        return false;
    }
    let (flow, blocks) = (Flow::new(function), function.blocks.len());
    for &block in flow.cfg.order.iter().filter(|&&block| price.is_met(flow.runs[block] * SAVED_FUEL, NODES)) {
        // Backwards, since what follows an operation moves to another block.
        for index in (0..function.blocks[block].insts.len()).rev() {
            if has_unknown_length(function, &function.insts[function.blocks[block].insts[index]]) {
                add_short_cut(function, block, index);
            }
        }
    }
    function.blocks.len() > blocks
}

fn has_unknown_length(function: &Function, data: &InstData) -> bool {
    matches!(data.op, Op::MemoryCopy | Op::MemoryFill) && function.constant(data.args[2]).is_none()
}

fn add_short_cut(function: &mut Function, block: Block, index: usize) {
    let [short, long, after] = [(); 3].map(|()| function.add_block(&[]));
    function.blocks[after].insts = function.blocks[block].insts.split_off(index + 1);
    function.blocks[after].terminator = function.blocks[block].terminator.clone();
    function.blocks[long].insts = function.blocks[block].insts.split_off(index);
    let data = function.insts[function.blocks[long].insts[0]].clone();
    let [to, source, length] = data.args[..] else { unreachable!("a bulk operation has three operands") };
    let is_copy = data.op == Op::MemoryCopy;

    let b = &mut Builder::new(function, long, data.origin);
    b.jump(after, &[]);
    b.enter(block);
    // In the upper half of the address space, the address of a piece could wrap around. A length of 0 may trap too.
    let addresses = if is_copy { b.binary(Binary::Or, to, source) } else { to };
    let (is_high, last) =
        (b.binary_const(Binary::ShrS, addresses, 31), b.binary_const(Binary::Sub, length, 1));
    let measure = b.binary(Binary::Or, last, is_high);
    let is_short = b.binary_const(Binary::LtU, measure, LONGEST);
    // Lengths are not profiled, so these weights are a guess.
    b.branch(is_short, Edge::new(short, &[]).weighted(3), Edge::new(long, &[]).weighted(2));

    b.enter(short);
    let (zero, source) =
        (b.i32(0), if is_copy { Source::At(source) } else { Source::Pattern(repeated(b, source)) });
    let [under_8, from_8] = fork(b, short, length, 8);
    let [under_4, from_4] = fork(b, under_8, length, 4);
    let [up_to_16, over_16] = fork(b, from_8, length, 17);

    b.enter(under_4);
    let middle = b.binary_const(Binary::ShrU, length, 1);
    transfer(b, to, source, 1, &[(last, 0), (middle, 0), (zero, 0)]);
    b.jump(after, &[]);
    for (block, bytes, offsets) in [(from_4, 4, &[0][..]), (up_to_16, 8, &[0]), (over_16, 8, &[8, 0])] {
        b.enter(block);
        let tail = b.binary_const(Binary::Sub, length, i64::from(offsets[0]) + i64::from(bytes));
        let pieces =
            [tail, zero].into_iter().flat_map(|end| offsets.iter().map(move |&offset| (end, offset)));
        transfer(b, to, source, bytes, &pieces.collect::<Vec<_>>());
        b.jump(after, &[]);
    }
}

/// Where the bytes come from.
#[derive(Clone, Copy)]
enum Source {
    At(Value),
    Pattern(Value),
}

/// Eight times the lowest byte of `value`.
fn repeated(b: &mut Builder, value: Value) -> Value {
    let byte = b.binary_const(Binary::And, value, 0xff);
    let wide = b.unary(Unary::ExtendU, byte, Type::I64);
    b.binary_const(Binary::Mul, wide, 0x0101_0101_0101_0101)
}

/// Ends `block` with a branch to a new block for the lengths below `least`, and to one for the others.
fn fork(b: &mut Builder, block: Block, length: Value, least: i64) -> [Block; 2] {
    b.enter(block);
    let sides = [(); 2].map(|()| b.function.add_block(&[]));
    let is_shorter = b.binary_const(Binary::LtU, length, least);
    b.branch(is_shorter, Edge::new(sides[0], &[]), Edge::new(sides[1], &[]));
    sides
}

/// Moves pieces of so many `bytes`, in their order. Each is a distance from the start, and an offset past that.
fn transfer(b: &mut Builder, to: Value, source: Source, bytes: u8, pieces: &[(Value, u32)]) {
    let access = |offset| Access { ty: Type::I64, bytes, signed: false, offset };
    let read = |&(distance, offset): &(Value, u32)| match source {
        Source::Pattern(pattern) => pattern,
        Source::At(from) => {
            let address = b.binary(Binary::Add, from, distance);
            b.value(Op::Load(access(offset)), &[address], Type::I64)
        }
    };
    let values: Vec<_> = pieces.iter().map(read).collect();
    for (&(distance, offset), value) in pieces.iter().zip(values) {
        let address = b.binary(Binary::Add, to, distance);
        b.effect(Op::Store(access(offset)), &[address, value]);
    }
}
