//! What IR nodes add up to before anything runs: Graal's columns, with a fixed estimate for each kind of node.

use std::ops::AddAssign;

use inlab_guest_ir::ir::{Binary, Boxed, Conduct, Control, Op, RubyOp, Terminator, Unary};
use serde::Serialize;

/// Sums over IR nodes. None is weighted by how often a node runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// The nodes, as `inline.max_size` counts them: no constants, jumps, counters or frame states.
    pub count: u64,
    /// Their estimated machine instructions.
    pub size: u64,
    /// Their estimated latencies.
    pub cycles: u64,
    /// Two-way branches.
    pub ifs: u64,
    /// Loops.
    pub loops: u64,
    /// Calls.
    pub invokes: u64,
    /// Allocations of objects.
    pub allocs: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        let Counts { count, size, cycles, ifs, loops, invokes, allocs } = other;
        self.count += count;
        self.size += size;
        self.cycles += cycles;
        self.ifs += ifs;
        self.loops += loops;
        self.invokes += invokes;
        self.allocs += allocs;
    }
}

fn node(size: u64, cycles: u64) -> Counts {
    Counts { count: 1, size, cycles, ..Counts::default() }
}

fn call(size: u64, cycles: u64) -> Counts {
    Counts { invokes: 1, ..node(size, cycles) }
}

impl Counts {
    /// One instruction. `is_float` says whether its first operand is a float.
    pub(super) fn of_op(op: Op, is_float: bool) -> Counts {
        use Binary::*;
        match op {
            _ if !op.is_node() => Counts::default(),
            Op::Binary(DivS | DivU | RemS | RemU | Div) | Op::Unary(Unary::Sqrt, _) => node(2, 16),
            Op::Binary(Mul) => node(1, 4),
            Op::Binary(_) | Op::Unary(..) if is_float => node(1, 4),
            Op::Binary(_) | Op::Unary(..) | Op::Select | Op::RefFunc(_) | Op::RefIsNull => node(1, 1),
            Op::Load(_) | Op::GlobalGet(_) | Op::MemorySize | Op::TableSize(_) => node(1, 4),
            Op::Store(_) | Op::GlobalSet(_) => node(1, 1),
            Op::Call(..) => call(4, 4),
            Op::CallIndirect(..) | Op::CallRef(..) => call(8, 8),
            Op::Narrow(_) | Op::Caught(_) | Op::Carried(_, Conduct::Pure | Conduct::Tested) => node(1, 1),
            Op::Carried(_, Conduct::Allocates) => Counts { allocs: 1, ..node(8, 8) },
            Op::Carried(..) => node(1, 4),
            Op::Ruby(op) => Counts::of_ruby_op(op),
            // Bulk operations, tables and `bitpermute`: a loop or a call of the runtime.
            _ => node(8, 16),
        }
    }

    fn of_ruby_op(op: RubyOp) -> Counts {
        use RubyOp::*;
        match op {
            Send(..) => call(16, 16),
            Invoke(..) | Host { .. } => call(8, 8),
            Alloc(_) | AllocSlots | AllocBytes => Counts { allocs: 1, ..node(8, 8) },
            Box(Boxed::Float) | Unbox(Boxed::Float) | CheckedMul | ProductFits | IsClass(_)
            | GuardClass(..) => node(4, 4),
            CheckInt { .. } | FitsInt | Guard(..) => node(2, 2),
            GetField(_) | GetSlot | GetByte | GetStatic(_) | Words => node(1, 4),
            CopySlots | CopyBytes => node(8, 16),
            _ => node(1, 1),
        }
    }

    /// The end of a block.
    pub(super) fn of_terminator(terminator: &Terminator) -> Counts {
        match terminator.control {
            Control::Jump => Counts::default(),
            Control::Branch => Counts { ifs: 1, ..node(2, 2) },
            Control::Switch => node(4, 8),
            Control::TailCall(..) => call(4, 4),
            Control::TailCallIndirect(..) | Control::TailCallRef(..) => call(8, 8),
            Control::Return | Control::Catch | Control::Unwind => node(2, 2),
            Control::Trap(_) | Control::Deopt(_) => node(2, 0),
        }
    }
}
