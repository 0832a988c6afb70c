//! What the analyses of a whole module need from its code, gathered in one pass over each function.

use cranelift_entity::SecondaryMap;

use super::Groups;
use crate::ir::{Binary, Bodies, FuncId, Function, GlobalId, InstData, Module, Op, Position, TableId};

/// A constant that a function subtracts from a global, as it does to make a frame on the shadow stack.
#[derive(Clone, Copy)]
pub struct Subtraction {
    /// The function.
    pub function: FuncId,
    /// The global.
    pub global: GlobalId,
    /// The place where the global is read.
    pub read: Position,
    /// The constant.
    pub amount: i64,
}

/// The few operations of each function that matter to the others.
pub struct Survey {
    /// Every subtraction from a global, function by function.
    pub subtractions: Vec<Subtraction>,
    ops: Groups<FuncId, Op>,
    instructions: SecondaryMap<FuncId, u32>,
}

impl Survey {
    /// Reads each function of `module` once.
    pub fn new(module: &Module, bodies: Bodies) -> Self {
        let (mut subtractions, mut ops, mut instructions) = (Vec::new(), Vec::new(), SecondaryMap::new());
        for function in module.functions.keys().filter_map(bodies) {
            instructions[function.id] = function.insts.len() as u32;
            for block in function.reverse_postorder() {
                let data = &function.blocks[block];
                for inst in data.insts.iter().map(|&inst| &function.insts[inst]) {
                    match inst.op {
                        Op::Binary(_) => subtractions.extend(subtraction(&function, inst)),
                        op if op.is_call() || op.written_table().is_some() => ops.push((function.id, op)),
                        op @ Op::RefFunc(_) => ops.push((function.id, op)),
                        _ => {}
                    }
                }
                ops.extend(data.terminator.control.as_call().map(|call| (function.id, call)));
            }
        }
        Survey { subtractions, ops: Groups::new(module.functions.len(), &ops), instructions }
    }

    /// The calls of the function `id`, its references to functions and its writes to tables. A tail call is listed
    /// as a plain one.
    pub fn ops(&self, id: FuncId) -> &[Op] {
        &self.ops[id]
    }

    /// How many instructions the function `id` has, constants included.
    pub fn instructions(&self, id: FuncId) -> u32 {
        self.instructions[id]
    }
}

fn subtraction(function: &Function, inst: &InstData) -> Option<Subtraction> {
    let (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[top, size]) = (inst.op, &inst.args[..]) else {
        return None;
    };
    let &InstData { op: Op::GlobalGet(global), origin, .. } = function.producer(top)? else { return None };
    let amount = i64::from(function.constant(size)? as i32) * if op == Binary::Sub { 1 } else { -1 };
    Some(Subtraction { function: function.id, global, read: origin.position, amount })
}

impl Op {
    /// The table whose entries it changes. Growing a table changes none.
    pub fn written_table(self) -> Option<TableId> {
        match self {
            Op::TableSet(table) | Op::TableFill(table) => Some(table),
            Op::TableCopy(table, _) | Op::TableInit(table, _) => Some(table),
            _ => None,
        }
    }
}
