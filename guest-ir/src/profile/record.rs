//! The generated code that updates a profile.

use super::Kind;
use super::slot::{Count, FIRST_FLAG, SECOND_FLAG};
use crate::ir::{Access, Binary, Builder, Edge, Op, Type, Unary, Value};

/// Appends the code that shows `observed` to a profile of this kind.
///
/// `flags` and `data` are the `I32` addresses of its state, in bits and in bytes. `observed` is an `I64`: the
/// truth of a condition, a trip count, the value of an integer, the bits of a double, or a class. A value that the kind is too
/// narrow for makes it generic.
pub fn record(builder: &mut Builder, kind: Kind, flags: Value, data: Value, observed: Value) {
    match (kind, kind.counts()) {
        (Kind::CountedLoop, Some([trips, exits])) => {
            let fits = add_saturating(builder, trips, data, observed);
            let step = builder.unary(Unary::ExtendU, fits, Type::I64);
            add_saturating(builder, exits, data, step);
        }
        (_, Some([if_true, if_false])) => {
            let is_false = builder.unary(Unary::Eqz, observed, Type::I32);
            for (count, happened) in
                [(if_true, builder.unary(Unary::Eqz, is_false, Type::I32)), (if_false, is_false)]
            {
                let step = builder.unary(Unary::ExtendU, happened, Type::I64);
                add_saturating(builder, count, data, step);
            }
        }
        (Kind::Branch, _) => {
            let visited = builder.i32(FIRST_FLAG.into());
            raise_flags(builder, flags, visited);
        }
        (Kind::Condition, _) => {
            let is_false = builder.unary(Unary::Eqz, observed, Type::I32);
            let first = builder.i32(FIRST_FLAG.into());
            let outcome = builder.binary(Binary::Shl, first, is_false);
            raise_flags(builder, flags, outcome);
        }
        _ => record_value(builder, kind, flags, data, observed),
    }
}

fn narrow(ty: Type, bytes: u32, offset: u32) -> Access {
    Access { ty, bytes: bytes as u8, signed: false, offset }
}

/// Adds `step`, unless that would pass the count's limit, and gives whether it did.
fn add_saturating(builder: &mut Builder, count: Count, data: Value, step: Value) -> Value {
    let access = narrow(Type::I64, count.bytes, count.offset);
    let old = builder.value(Op::Load(access), &[data], Type::I64);
    let new = builder.binary(Binary::Add, old, step);
    let fits = builder.binary_const(Binary::LeU, new, count.limit as i64);
    let kept = builder.select(fits, new, old);
    builder.effect(Op::Store(access), &[data, kept]);
    fits
}

/// The address of the flag byte, its contents, and the position of the flags in it.
fn flag_byte(builder: &mut Builder, flags: Value) -> (Value, Value, Value) {
    let address = builder.binary_const(Binary::ShrU, flags, 3);
    let byte = builder.value(Op::Load(narrow(Type::I32, 1, 0)), &[address], Type::I32);
    (address, byte, builder.binary_const(Binary::And, flags, 7))
}

fn raise_flags(builder: &mut Builder, flags: Value, raised: Value) {
    let (address, byte, shift) = flag_byte(builder, flags);
    let raised = builder.binary(Binary::Shl, raised, shift);
    let byte = builder.binary(Binary::Or, byte, raised);
    builder.effect(Op::Store(narrow(Type::I32, 1, 0)), &[address, byte]);
}

/// The bits that a profile of this kind would keep of `observed`, and whether they stand for it.
fn representation(builder: &mut Builder, kind: Kind, observed: Value) -> (Value, Value) {
    let (bits, restored) = match kind {
        Kind::Byte | Kind::Int => {
            let extend = if kind == Kind::Byte { Unary::Extend8S } else { Unary::Extend32S };
            let bits = builder.binary_const(Binary::And, observed, (1 << (8 * kind.data_bytes())) - 1);
            (bits, builder.unary(extend, observed, Type::I64))
        }
        Kind::Float => {
            let double = builder.unary(Unary::Reinterpret, observed, Type::F64);
            let single = builder.unary(Unary::Demote, double, Type::F32);
            let bits = builder.unary(Unary::Reinterpret, single, Type::I32);
            let restored = builder.unary(Unary::Promote, single, Type::F64);
            (
                builder.unary(Unary::ExtendU, bits, Type::I64),
                builder.unary(Unary::Reinterpret, restored, Type::I64),
            )
        }
        Kind::ExactClass => return (observed, builder.binary_const(Binary::Ne, observed, 0)),
        _ => return (observed, builder.i32(1)),
    };
    (bits, builder.binary(Binary::Eq, restored, observed))
}

/// Uninitialised, then specialised on the first value, then generic on any other.
fn record_value(builder: &mut Builder, kind: Kind, flags: Value, data: Value, observed: Value) {
    let [differs, first, generalize, done] = [(); 4].map(|()| builder.function.add_block(&[]));
    let access = narrow(Type::I64, kind.data_bytes(), 0);
    let (bits, representable) = representation(builder, kind, observed);
    let (_, byte, shift) = flag_byte(builder, flags);
    let state = builder.binary(Binary::ShrU, byte, shift);
    let is_generic = builder.binary_const(Binary::And, state, SECOND_FLAG.into());
    builder.side_exit(is_generic, true, Edge::new(done, &[]));
    builder.side_exit(representable, false, Edge::new(generalize, &[]));
    let is_specialized = builder.binary_const(Binary::And, state, FIRST_FLAG.into());
    builder.branch(is_specialized, Edge::new(differs, &[]), Edge::new(first, &[]).weighted(0));

    builder.enter(differs);
    let kept = builder.value(Op::Load(access), &[data], Type::I64);
    let same = builder.binary(Binary::Eq, kept, bits);
    builder.branch(same, Edge::new(done, &[]), Edge::new(generalize, &[]).weighted(0));

    builder.enter(first);
    builder.effect(Op::Store(access), &[data, bits]);
    for (block, flag) in [(first, FIRST_FLAG), (generalize, SECOND_FLAG)] {
        builder.enter(block);
        let flag = builder.i32(flag.into());
        raise_flags(builder, flags, flag);
        builder.jump(done, &[]);
    }
    builder.enter(done);
}
