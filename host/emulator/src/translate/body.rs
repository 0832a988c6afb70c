//! The instructions of one Wasm function, and the locals in which they keep nodes.

use rustc_hash::{FxHashMap, FxHashSet};
use wasm_encoder::{BranchHint, Function, Instruction, ValType};

use super::symbol::{Graph, Term};

enum Item {
    Plain(Instruction<'static>),
    /// The branch that comes next is seldom taken.
    Rare,
    Get(u32),
    /// These two are left out if nothing gets the node.
    Set(u32),
    Tee(u32),
}

/// A block, loop or `if` that has begun, by the number of those around it.
#[derive(Clone, Copy)]
pub(super) struct Block(u32);

pub(super) struct Body<'g> {
    pub graph: &'g Graph,
    items: Vec<Item>,
    depth: u32,
    /// The nodes that are in locals on every path to here, and the order in which they came to be.
    computed: FxHashSet<u32>,
    history: Vec<u32>,
    /// How often each node is got.
    uses: FxHashMap<u32, u32>,
}

impl<'g> Body<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let (items, computed, history, uses) = Default::default();
        Body { graph, items, depth: 0, computed, history, uses }
    }

    pub fn emit<const N: usize>(&mut self, instructions: [Instruction<'static>; N]) {
        self.items.extend(instructions.map(Item::Plain));
    }

    /// Says that the branch that comes next is seldom taken, so that the engine moves its code out of the way.
    pub fn rarely(&mut self) {
        self.items.push(Item::Rare);
    }

    pub fn begin(&mut self, instruction: Instruction<'static>) -> Block {
        self.emit([instruction]);
        self.depth += 1;
        Block(self.depth - 1)
    }

    pub fn end(&mut self) {
        self.emit([Instruction::End]);
        self.depth -= 1;
    }

    /// What a branch from here calls `block`.
    pub fn label(&self, block: Block) -> u32 {
        self.depth - 1 - block.0
    }

    /// Takes the value of a held node from the stack.
    pub fn hold(&mut self, term: Term) {
        self.items.push(Item::Set(term.node.expect("it is a node")));
    }

    /// Pushes a node if it is in a local, and says whether it is.
    pub fn recall(&mut self, node: u32, is_held: bool) -> bool {
        let is_there = is_held || self.computed.contains(&node);
        if is_there {
            self.items.push(Item::Get(node));
            *self.uses.entry(node).or_default() += 1;
        }
        is_there
    }

    /// Notes that the value on the stack is that of a node.
    pub fn remember(&mut self, node: u32) {
        self.items.push(Item::Tee(node));
        self.computed.insert(node);
        self.history.push(node);
    }

    /// A point to give to [`Body::forget`].
    pub fn mark(&self) -> usize {
        self.history.len()
    }

    /// Forgets what has been computed since `mark`, because not every path goes that way.
    pub fn forget(&mut self, mark: usize) {
        self.history.drain(mark..).for_each(|node| _ = self.computed.remove(&node));
    }

    /// The function, which has `parameters` and then `own` locals of 64 bits for other purposes than nodes.
    pub fn finish(mut self, parameters: u32, own: u32) -> (Function, Vec<BranchHint>) {
        // An engine's work grows with the number of locals, so each is used again as soon as it is free.
        let (mut locals, mut free, mut count) = (FxHashMap::default(), Vec::new(), own);
        for item in &mut self.items {
            let (Item::Get(node) | Item::Set(node) | Item::Tee(node)) = *item else { continue };
            let Some(uses) = self.uses.get_mut(&node).filter(|uses| **uses > 0) else { continue };
            let local = *locals.entry(node).or_insert_with(|| {
                free.pop().unwrap_or_else(|| {
                    count += 1;
                    parameters + count - 1
                })
            });
            *item = Item::Plain(match item {
                Item::Get(_) => {
                    *uses -= 1;
                    free.extend((*uses == 0).then_some(local));
                    Instruction::LocalGet(local)
                }
                Item::Set(_) => Instruction::LocalSet(local),
                _ => Instruction::LocalTee(local),
            });
        }
        let mut function = Function::new([(count, ValType::I64)]);
        let hints = self.copy_to(&mut function);
        (function, hints)
    }

    /// Appends its instructions to `function`, and gives the hints. Nodes that have no locals yet are not needed.
    pub fn copy_to(&self, function: &mut Function) -> Vec<BranchHint> {
        let mut hints = Vec::new();
        for item in &self.items {
            let offset = function.byte_len() as u32;
            match item {
                Item::Plain(instruction) => _ = function.instruction(instruction),
                Item::Rare => hints.push(BranchHint { branch_func_offset: offset, branch_hint_value: 0 }),
                Item::Set(_) => _ = function.instruction(&Instruction::Drop),
                Item::Get(_) | Item::Tee(_) => {}
            }
        }
        function.instruction(&Instruction::End);
        hints
    }
}
