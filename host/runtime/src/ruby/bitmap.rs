//! The collector's bitmap, which is searched and filled a machine word at a time.

use std::ops::Range;

const BITS: usize = u64::BITS as usize;

/// A row of bits whose length is a multiple of 64.
#[derive(Default)]
pub(super) struct Bitmap(Vec<u64>);

impl Bitmap {
    pub fn len(&self) -> usize {
        self.0.len() * BITS
    }

    /// Adds clear bits.
    pub fn grow(&mut self, bits: usize) {
        self.0.resize(self.0.len() + bits / BITS, 0);
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    #[inline]
    pub fn get(&self, bit: usize) -> bool {
        self.0[bit / BITS] >> (bit % BITS) & 1 != 0
    }

    /// Sets a range of bits, which must not be empty.
    #[inline]
    pub fn set(&mut self, bits: Range<usize>) {
        let (first, last) = (bits.start / BITS, (bits.end - 1) / BITS);
        let (head, tail) = (u64::MAX << (bits.start % BITS), u64::MAX >> (BITS - 1 - (bits.end - 1) % BITS));
        if first == last {
            self.0[first] |= head & tail;
        } else {
            self.0[first] |= head;
            self.0[first + 1..last].fill(u64::MAX);
            self.0[last] |= tail;
        }
    }

    /// The first bit of `bits` that equals `wanted`, or else their end.
    fn find(&self, bits: Range<usize>, wanted: bool) -> usize {
        let flip = if wanted { 0 } else { u64::MAX };
        let mut at = bits.start;
        while at < bits.end {
            let rest = (self.0[at / BITS] ^ flip) >> (at % BITS);
            if rest != 0 {
                return bits.end.min(at + rest.trailing_zeros() as usize);
            }
            at = (at + 1).next_multiple_of(BITS);
        }
        bits.end
    }

    /// The first run of at least `least` clear bits from `from` on, cut off at `most`.
    pub fn find_gap(&self, mut from: usize, least: usize, most: usize) -> Option<Range<usize>> {
        while from < self.len() {
            let start = self.find(from..self.len(), false);
            from = self.find(start..self.len().min(start + most), true);
            if from - start >= least {
                return Some(start..from);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_those_of_a_plain_row_of_booleans() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (mut bitmap, mut plain) = (Bitmap::default(), [false; 512]);
            bitmap.grow(plain.len());
            for _ in 0..random.usize(..8) {
                let start = random.usize(..plain.len());
                let end = plain.len().min(start + random.usize(1..150));
                bitmap.set(start..end);
                plain[start..end].fill(true);
            }
            assert!((0..plain.len()).all(|bit| bitmap.get(bit) == plain[bit]));
            let (from, size) = (random.usize(..plain.len()), random.usize(1..100));
            let expected = plain[from..].windows(size).position(|window| !window.contains(&true));
            assert_eq!(bitmap.find_gap(from, size, size), expected.map(|at| from + at..from + at + size));
        }
    }
}
