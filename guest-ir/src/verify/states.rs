//! The rules for frame states and virtual objects.

use super::{Check, require};
use crate::ir::{Function, InstData, Op, RubyOp, Type, Value};

fn ruby_op(function: &Function, value: Value) -> Option<RubyOp> {
    match function.producer(value)?.op {
        Op::Ruby(op) => Some(op),
        _ => None,
    }
}

fn is_virtual(function: &Function, value: Value) -> bool {
    matches!(ruby_op(function, value), Some(RubyOp::Virtual(_)))
}

/// Whether `value`, which has the type `State`, describes a frame. Only a frame is ever a function's parameter.
fn is_frame(function: &Function, value: Value) -> bool {
    matches!(ruby_op(function, value), Some(RubyOp::State { .. }) | None)
}

fn check_state(function: &Function, value: Value) -> Check {
    require(is_frame(function, value), || format!("{value} must be a `state`"))
}

/// A virtual object has no word, so code cannot use it.
pub(super) fn check_real(function: &Function, value: Value) -> Check {
    require(!is_virtual(function, value), || format!("only states and snapshots may use the virtual {value}"))
}

/// Checks the operands of a `State` or a `Snapshot`.
pub(super) fn check_description(function: &Function, data: &InstData) -> Check {
    let contents = match (data.op, data.args.as_slice()) {
        (Op::Ruby(RubyOp::Snapshot { built }), args) => {
            let described = args.first().is_some_and(|&first| is_virtual(function, first));
            require(described, || "the first operand must be a `virtual`".into())?;
            if built {
                let real = args.len() == 2 && function.ty(args[1]) == Type::Tagged;
                require(real, || "the real object must be the only other operand".into())?;
                check_real(function, args[1])?;
            }
            &args[1..]
        }
        (_, [caller, rest @ ..]) if function.ty(*caller) == Type::State => {
            check_state(function, *caller)?;
            rest
        }
        (_, args) => args,
    };
    contents.iter().try_for_each(|&value| {
        let ty = function.ty(value);
        let boxable = matches!(ty, Type::Tagged | Type::I64 | Type::F64 | Type::I32);
        require(boxable, || format!("{value} is {ty}, which a frame cannot hold"))
    })
}

/// Checks the state operands of an instruction that can leave optimised code.
pub(super) fn check_exit(function: &Function, states: &[Value]) -> Check {
    check_state(function, states[0])?;
    let mut described = Vec::new();
    // Until it is specialised, a send has a state for before it and one for after it.
    for &snapshot in states.iter().skip_while(|&&state| is_frame(function, state)) {
        let is_snapshot = matches!(ruby_op(function, snapshot), Some(RubyOp::Snapshot { .. }));
        require(is_snapshot, || format!("{snapshot} must be a `snapshot`"))?;
        let object = function.producer(snapshot).expect("a snapshot").args[0];
        require(!described.contains(&object), || format!("{object} has two snapshots"))?;
        described.push(object);
    }
    let mut work = states.to_vec();
    while let Some(state) = work.pop() {
        for &value in function.producer(state).iter().flat_map(|data| &data.args) {
            if function.ty(value) == Type::State {
                work.push(value);
            }
            let covered = !is_virtual(function, value) || described.contains(&value);
            require(covered, || format!("the state reaches the virtual {value}, which has no snapshot"))?;
        }
    }
    Ok(())
}
