//! The table in which value numbering finds the last instruction that had the same operation and operands.
//!
//! Every instruction passes through it in every clean-up. A general map would hash and compare whole operations, which
//! costs several times as much. This one goes by the operands, and looks at the operation only when those are equal.

use super::scalar::mirrored;
use crate::analysis::uncast;
use crate::ir::{Block, Function, Op, RubyOp, Value};

/// The most operands of an instruction that is numbered.
pub const MOST_OPERANDS: usize = 3;

/// An operation and its operands, less their casts. `a < b` and `b > a` have one key.
#[derive(Clone, Copy)]
pub struct Key {
    op: Op,
    operands: [u32; MOST_OPERANDS],
}

impl Key {
    #[inline(always)]
    pub fn new(function: &Function, op: Op, args: &[Value]) -> Key {
        let operand = |place: usize| args.get(place).map_or(u32::MAX, |&arg| uncast(function, arg).as_u32());
        let (a, b) = (operand(0), operand(1));
        match op {
            Op::Binary(op) => match mirrored(op).filter(|_| a > b) {
                Some(op) => Key { op: Op::Binary(op), operands: [b, a, 0] },
                None => Key { op: Op::Binary(op), operands: [a, b, 0] },
            },
            // A function may have thousands of these that differ in nothing else.
            Op::Ruby(RubyOp::IsClass(class)) => Key { op, operands: [a, class.as_u32(), 0] },
            Op::RefFunc(id) => Key { op, operands: [id.as_u32(), 0, 0] },
            Op::Carried(id, _) if args.len() < MOST_OPERANDS => Key { op, operands: [a, b, id.as_u32()] },
            _ => Key { op, operands: [a, b, operand(2)] },
        }
    }

    /// The key of `op`, which is a constant with these `bits`.
    pub fn constant(op: Op, bits: u64) -> Key {
        Key { op, operands: [bits as u32, (bits >> 32) as u32, u32::MAX] }
    }
}

/// The result of an instruction, and its block.
pub type Definition = (Value, Block);

struct Entry {
    key: Key,
    definition: Definition,
    /// The link to the entry before it in its bucket.
    next: u32,
}

/// A hash table with chains. A link is one more than the index of an entry, or 0 for none.
pub struct Numbers {
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

impl Numbers {
    pub fn new(function: &Function) -> Self {
        let room = (function.insts.len() / 4 + 4).next_power_of_two();
        Numbers { buckets: vec![0; room], entries: Vec::with_capacity(4 * room) }
    }

    /// The bucket of `key`, and its entry if it has one.
    #[inline(always)]
    fn find(&self, key: &Key) -> (usize, Option<usize>) {
        let [a, b, c] = key.operands;
        let hash = [a, b, c].iter().fold(0u32, |hash, &operand| (hash ^ operand).wrapping_mul(0x9e37_79b9));
        let bucket = ((u64::from(hash) * self.buckets.len() as u64) >> 32) as usize;
        let mut link = self.buckets[bucket];
        while let Some(entry) = self.entries.get(link.wrapping_sub(1) as usize) {
            let [x, y, z] = entry.key.operands;
            if (a ^ x) | (b ^ y) | (c ^ z) == 0 && entry.key.op == key.op {
                return (bucket, Some(link as usize - 1));
            }
            link = entry.next;
        }
        (bucket, None)
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<Value> {
        Some(self.entries[self.find(&key).1?].definition.0)
    }

    /// The definition that `key` has. If it has none, it gets `new`.
    #[inline(always)]
    pub fn get_or_add(&mut self, key: Key, new: Definition) -> Option<&mut Definition> {
        let (bucket, found) = self.find(&key);
        if found.is_none() {
            let next = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32 + 1);
            self.entries.push(Entry { key, definition: new, next });
        }
        Some(&mut self.entries[found?].definition)
    }
}
