//! The small hash tables of OpenJ9's JProfiling, which count the first few keys that a site sees.
//!
//! A key's slot is a `bitpermute` of the key, so a lookup never searches. The table starts with its index bytes and
//! the position of the "other" counter, which lives in a slot that has no key. That position is stored complemented
//! while there is room for more keys. Then come the slots: each a 32-bit key and a 32-bit count.

use super::{read_word, write_word};
use crate::ir::{Access, Binary, Builder, Edge, Op, Permutation, Type, Value};
use crate::params::{HashBits, Params, TargetProfile, VectorPermute};

const OTHER_POSITION: u32 = 3;
const KEYS: u32 = 4;
const COUNTS: u32 = KEYS + 4;
const SLOT_SHIFT: u32 = 3;

/// The shape of a table. Its contents are bytes that the caller keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HashTable {
    /// How many bits of a key choose its slot. They can always tell one key more than that apart.
    bits: u32,
    permutation: Permutation,
}

/// What a table holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Its keys with their counts, in the order of their slots.
    pub keys: Vec<(u32, u64)>,
    /// How often a key found it full.
    pub other: u64,
}

impl Counts {
    /// How often a key was found.
    pub fn matched(&self) -> u64 {
        self.keys.iter().map(|&(_, count)| count).sum()
    }
}

impl HashTable {
    /// The most room that a table takes.
    pub const BYTES: usize = KEYS as usize + (8 << SLOT_SHIFT);

    /// The shape that `params` ask for, if they ask for these tables.
    pub fn of(params: &Params) -> Option<Self> {
        let bits = if params.profile_hash_bits == HashBits::Two { 2 } else { 3 };
        let permutation =
            Permutation { bits: 32, big_endian: params.bitpermute_vector == VectorPermute::BigEndian };
        (params.profile_targets == TargetProfile::JProfiling).then_some(HashTable { bits, permutation })
    }

    fn slot(self, table: &[u8], key: u32) -> u32 {
        self.permutation.apply(key.into(), &table[..self.bits as usize]) as u32
    }

    fn key_at(table: &[u8], slot: u32) -> u32 {
        read_word(table, KEYS + (slot << SLOT_SHIFT), 4) as u32
    }

    fn count_at(table: &[u8], slot: u32) -> u64 {
        read_word(table, COUNTS + (slot << SLOT_SHIFT), 4)
    }

    /// The slot of the "other" counter, and whether the table is full.
    fn other_slot(table: &[u8]) -> (u32, bool) {
        let position = table[OTHER_POSITION as usize] as i8;
        (position.max(!position) as u32, position >= 0)
    }

    /// Empties a table. This must be done before its first use.
    pub fn clear(self, table: &mut [u8]) {
        self.set_indices(table, &[]);
        self.fill(table, &Counts::default());
    }

    /// What `table` holds.
    pub fn read(self, table: &[u8]) -> Counts {
        let taken = (0..1 << self.bits).filter(|&slot| self.slot(table, Self::key_at(table, slot)) == slot);
        Counts {
            keys: taken.map(|slot| (Self::key_at(table, slot), Self::count_at(table, slot))).collect(),
            other: Self::count_at(table, Self::other_slot(table).0),
        }
    }

    /// Appends the code that counts `key` in the table at the address `table`. Both are `I32`s. For a key that is
    /// new while there is room, the code that `insert` appends must lead to [`HashTable::insert`].
    pub fn record(self, b: &mut Builder, table: Value, key: Value, insert: impl FnOnce(&mut Builder)) {
        let [count, missed, new, done] =
            [&[Type::I32][..], &[], &[], &[]].map(|params| b.function.add_block(params));
        let entry = |b: &mut Builder, slot| {
            let offset = b.binary_const(Binary::Shl, slot, SLOT_SHIFT.into());
            b.binary(Binary::Add, table, offset)
        };
        let length = b.i32(self.bits);
        let slot = b.value(Op::BitPermute(self.permutation), &[key, table, length], Type::I32);
        let own = entry(b, slot);
        let found = b.load(Type::I32, own, KEYS);
        let matches = b.binary(Binary::Eq, found, key);
        b.branch(matches, Edge::new(count, &[own]).weighted(8), Edge::new(missed, &[]));

        b.enter(missed);
        let position = Access { ty: Type::I32, bytes: 1, signed: true, offset: OTHER_POSITION };
        let position = b.value(Op::Load(position), &[table], Type::I32);
        let has_room = b.binary_const(Binary::LtS, position, 0);
        b.side_exit(has_room, true, Edge::new(new, &[]));
        let other = entry(b, position);
        b.jump(count, &[other]);

        b.enter(new);
        insert(b);
        b.jump(done, &[]);

        let counted = b.enter(count)[0];
        let old = b.load(Type::I32, counted, COUNTS);
        let more = b.binary_const(Binary::Add, old, 1);
        b.store(counted, COUNTS, more);
        b.jump(done, &[]);
        b.enter(done);
    }

    /// Does what that code does, for a table that the host keeps.
    pub fn observe(self, table: &mut [u8], key: u32) {
        let own = self.slot(table, key);
        let slot = match Self::other_slot(table) {
            _ if Self::key_at(table, own) == key => own,
            (other, true) => other,
            (_, false) => return self.insert(table, key),
        };
        write_word(table, COUNTS + (slot << SLOT_SHIFT), 4, Self::count_at(table, slot) + 1);
    }

    /// Adds a new key, with a count of one, to a table that has room. Only a collision changes the bits.
    pub fn insert(self, table: &mut [u8], key: u32) {
        let mut counts = self.read(table);
        let collides = counts.keys.iter().any(|&(known, _)| self.slot(table, known) == self.slot(table, key));
        counts.keys.push((key, 1));
        if counts.keys.len() == 1 {
            // A bit that is zero puts the first key in slot 0.
            self.set_indices(table, &vec![key.trailing_ones() as u8 % 32; self.bits as usize]);
        } else if collides {
            self.set_indices(table, &separating_bits(counts.keys.iter().map(|&(key, _)| key)));
        }
        self.fill(table, &counts);
    }

    /// Empties a table whose keys have stopped being the common ones: "other" is over twice their total.
    pub fn sweep(self, table: &mut [u8]) {
        let counts = self.read(table);
        if counts.other > 2 * counts.matched() {
            self.clear(table);
        }
    }

    /// Makes `chosen`, and then bit 0, the bits of a slot's number.
    fn set_indices(self, table: &mut [u8], chosen: &[u8]) {
        let indices = &mut table[..self.bits as usize];
        indices.fill(0);
        indices[..chosen.len()].copy_from_slice(chosen);
        if self.permutation.big_endian {
            indices.reverse();
            indices.iter_mut().for_each(|index| *index = 63 - *index);
        }
    }

    /// Puts each key in its slot, and "other" in the last slot that is left.
    fn fill(self, table: &mut [u8], counts: &Counts) {
        let mut other = None;
        for slot in (0..1 << self.bits).rev() {
            let owner = counts.keys.iter().find(|&&(key, _)| self.slot(table, key) == slot);
            let (key, count) = owner.copied().unwrap_or_else(|| {
                // An empty slot holds a key that cannot lead to it.
                let impossible = if slot == 0 { u32::MAX } else { 0 };
                (impossible, if *other.get_or_insert(slot) == slot { counts.other } else { 0 })
            });
            write_word(table, KEYS + (slot << SLOT_SHIFT), 8, count << 32 | u64::from(key));
        }
        let other = other.expect("a table has more slots than keys") as u8;
        table[OTHER_POSITION as usize] = if counts.keys.len() as u32 > self.bits { other } else { !other };
    }
}

/// Bits that tell all `keys` apart, in rising order. Each one splits a group, so there are fewer than keys.
fn separating_bits(keys: impl Iterator<Item = u32> + Clone) -> Vec<u8> {
    let mut chosen = 0u32;
    for (position, first) in keys.clone().enumerate() {
        for second in keys.clone().skip(position + 1) {
            if (first ^ second) & chosen == 0 {
                let candidates = if second & !first != 0 { second & !first } else { first ^ second };
                chosen |= 1 << candidates.trailing_zeros();
            }
        }
    }
    (0..32).filter(|bit| chosen >> bit & 1 == 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn empty(bits: u32, big_endian: bool) -> (HashTable, [u8; HashTable::BYTES]) {
        let shape = HashTable { bits, permutation: Permutation { bits: 32, big_endian } };
        let mut table = [0; HashTable::BYTES];
        shape.clear(&mut table);
        (shape, table)
    }

    #[test]
    fn the_first_keys_are_counted_exactly_and_the_rest_as_other() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..2000 {
            let (shape, mut table) = empty(2 + round % 2, round % 4 >= 2);
            let mut key =
                || [0, u32::MAX, random.u32(..8), random.u32(..) << random.u32(..32)][random.usize(..4)];
            let pool = [(); 6].map(|()| key());
            let mut expected = Counts::default();
            for key in std::iter::repeat_with(|| pool[random.usize(..6)]).take(20) {
                shape.observe(&mut table, key);
                match expected.keys.iter().position(|&(known, _)| known == key) {
                    Some(position) => expected.keys[position].1 += 1,
                    None if expected.keys.len() as u32 <= shape.bits => expected.keys.push((key, 1)),
                    None => expected.other += 1,
                }
            }
            let mut found = shape.read(&table);
            found.keys.sort_unstable();
            expected.keys.sort_unstable();
            assert_eq!(found, expected, "{shape:?} {pool:x?}");
        }
    }

    #[test]
    fn bits_are_chosen_as_jprofiling_chooses_them() {
        let (shape, mut table) = empty(2, false);
        shape.observe(&mut table, 0b0011);
        assert_eq!(table[..2], [2, 2]);
        shape.observe(&mut table, 0b1_0001);
        assert_eq!(table[..2], [4, 0]);
        shape.observe(&mut table, 0b1011);
        assert_eq!(table[..2], [3, 4]);
    }

    #[test]
    fn a_sweep_clears_only_a_table_that_mostly_misses() {
        let (shape, mut table) = empty(2, false);
        [1, 2, 3, 9, 9, 9, 9, 9, 9].into_iter().for_each(|key| shape.observe(&mut table, key));
        shape.sweep(&mut table);
        assert_eq!(shape.read(&table).other, 6);
        shape.observe(&mut table, 9);
        shape.sweep(&mut table);
        assert_eq!(shape.read(&table), Counts::default());
    }
}
