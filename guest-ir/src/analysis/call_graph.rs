//! Which functions of a module refer to which.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Groups, Survey};
use crate::ir::{Bodies, Control, FuncId, Function, Initial, Module, Op};

impl Function {
    /// The functions that this one calls directly or takes references to, once for each mention.
    pub fn references(&self) -> impl Iterator<Item = FuncId> {
        self.reverse_postorder().into_iter().flat_map(|block| {
            let block = &self.blocks[block];
            let tail = if let Control::TailCall(id, _) = block.terminator.control { Some(id) } else { None };
            let mention = |&inst| match self.insts[inst].op {
                Op::Call(id, _) | Op::RefFunc(id) => Some(id),
                _ => None,
            };
            block.insts.iter().filter_map(mention).chain(tail)
        })
    }
}

/// The direct references between functions.
pub struct CallGraph {
    /// The functions that can be reached from outside the IR: exported, in a segment, and so on.
    pub roots: Vec<FuncId>,
    /// The functions that the roots reach, each before those it refers to, cycles aside.
    pub callers_first: Vec<FuncId>,
    /// The functions that a call through a table or a reference may reach.
    pub address_taken: Vec<FuncId>,
    /// What was found in the code, for other analyses of the whole module.
    pub survey: Survey,
    callees: Groups<FuncId, FuncId>,
    uses: SecondaryMap<FuncId, u32>,
}

impl CallGraph {
    /// The graph of `module`, whose initial values refer to `referenced`.
    pub fn new(module: &Module, bodies: Bodies, referenced: &[FuncId]) -> Self {
        let (mut pairs, mut address_taken) = (Vec::new(), Vec::new());
        let survey = Survey::new(module, bodies);
        for id in module.functions.keys() {
            for &op in survey.ops(id) {
                let (Op::Call(callee, _) | Op::RefFunc(callee)) = op else { continue };
                pairs.push((id, callee));
                address_taken.extend((!op.is_call()).then_some(callee));
            }
        }
        let callees = Groups::new(module.functions.len(), &pairs);
        // The search ends at the exports, which puts them before what they call through a table.
        let in_segments = module.elements.values().flat_map(|segment| segment.items.iter().flatten());
        let in_globals = module.initials.values().filter_map(|initial| match initial {
            Initial::Function(id) => Some(id),
            Initial::Vector(_) => None,
        });
        let in_segments = in_segments.chain(in_globals);
        address_taken.extend(in_segments.clone().chain(referenced));
        let exports = module.exports.iter().map(|(_, id)| id);
        let roots: Vec<FuncId> =
            in_segments.chain(referenced).chain(&module.start).chain(exports).copied().collect();

        let (mut callers_first, mut uses, mut seen) = (Vec::new(), SecondaryMap::new(), EntitySet::new());
        roots.iter().for_each(|&root| uses[root] = 1);
        let mut stack = vec![(None, roots.iter())];
        while let Some((caller, rest)) = stack.last_mut() {
            if let Some(&callee) = rest.next() {
                uses[callee] += 1;
                stack.extend(seen.insert(callee).then(|| (Some(callee), callees[callee].iter())));
            } else {
                callers_first.extend(*caller);
                stack.pop();
            }
        }
        callers_first.reverse();
        CallGraph { roots, callers_first, address_taken, survey, callees, uses }
    }

    /// The functions that `id` refers to.
    pub fn callees(&self, id: FuncId) -> &[FuncId] {
        &self.callees[id]
    }

    /// Whether a single instruction is all that refers to `id`.
    pub fn is_used_once(&self, id: FuncId) -> bool {
        self.uses[id] == 1
    }
}
