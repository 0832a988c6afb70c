//! Finding the calls of a function, and naming them the same way in every run.

use serde::{Deserialize, Serialize};

use crate::ir::{Block, Control, FuncId, Function, Inst, Op, Origin, Position, RubyOp, Site, Value};

/// The site of a restart: the tail call by which the head of a function calls the whole function. The source has no
/// such call, so the splice gives it the site of the call that the head replaces.
pub const RESTART: Site = Site::at(u32::MAX - 1);

/// One call on the way from the function being compiled to a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    /// The function whose source holds the call.
    pub caller: FuncId,
    /// The call's number there.
    pub site: Site,
    /// The call's place in the source.
    pub position: Position,
}

/// A call, as an instruction or as the terminator of its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// The block that held it when it was found.
    pub block: Block,
    /// The instruction; `None` for a tail call.
    pub inst: Option<Inst>,
    /// The function it calls, unless that is decided at run time.
    pub callee: Option<FuncId>,
    /// Its number within the function whose source holds it.
    pub site: Site,
    /// Where it came from.
    pub origin: Origin,
}

impl Call {
    /// Every call in `blocks`, in order.
    pub fn all_in(function: &Function, blocks: &[Block]) -> Vec<Call> {
        let mut calls = Vec::new();
        for &block in blocks {
            let data = &function.blocks[block];
            for &inst in &data.insts {
                let (callee, site) = match function.insts[inst].op {
                    Op::Call(callee, site) | Op::Ruby(RubyOp::Invoke(callee, site)) => (Some(callee), site),
                    Op::CallIndirect(_, _, site)
                    | Op::CallRef(_, site)
                    | Op::Ruby(RubyOp::Send(_, site, _)) => (None, site),
                    _ => continue,
                };
                calls.push(Call {
                    block,
                    inst: Some(inst),
                    callee,
                    site,
                    origin: function.insts[inst].origin,
                });
            }
            let (callee, site) = match data.terminator.control {
                Control::TailCall(_, RESTART) => continue,
                Control::TailCall(callee, site) => (Some(callee), site),
                Control::TailCallIndirect(_, _, site) | Control::TailCallRef(_, site) => (None, site),
                _ => continue,
            };
            calls.push(Call { block, inst: None, callee, site, origin: data.terminator.origin });
        }
        calls
    }

    /// Its operands, without frame states.
    pub fn operands<'f>(&self, function: &'f Function) -> &'f [Value] {
        let args = match self.inst {
            Some(inst) => &function.insts[inst].args,
            None => &function.blocks[self.block].terminator.args,
        };
        function.split_states(args).0
    }

    /// Its operation, with a tail call as a plain one.
    pub fn op(&self, function: &Function) -> Op {
        let tail = || function.blocks[self.block].terminator.control.as_call().expect("it is a tail call");
        self.inst.map_or_else(tail, |inst| function.insts[inst].op)
    }

    /// Its arguments: the operands but for the index or the reference through which it calls.
    pub fn arguments<'f>(&self, function: &'f Function) -> &'f [Value] {
        let operands = self.operands(function);
        let is_indirect = matches!(self.op(function), Op::CallIndirect(..) | Op::CallRef(..));
        &operands[..operands.len() - usize::from(is_indirect)]
    }

    /// The calls that lead to it, outermost first and itself last. This names a site.
    pub fn path(&self, function: &Function) -> Vec<Link> {
        let calls =
            std::iter::successors(Some((self.origin, self.site)), |(at, _)| function.frames[at.frame].call);
        let mut path: Vec<Link> = calls
            .map(|(at, site)| Link {
                caller: function.frames[at.frame].function,
                site,
                position: at.position,
            })
            .collect();
        path.reverse();
        path
    }

    /// The function whose source holds it.
    pub fn caller(&self, function: &Function) -> FuncId {
        function.frames[self.origin.frame].function
    }

    /// Its position in its block, as [`super::split`] wants it.
    pub fn index(&self, function: &Function) -> usize {
        let insts = &function.blocks[self.block].insts;
        match self.inst {
            Some(call) => insts.iter().rposition(|&inst| inst == call).expect("the call is in its block"),
            None => insts.len(),
        }
    }
}
