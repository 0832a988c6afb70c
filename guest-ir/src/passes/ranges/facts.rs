//! What is known about integers at one point: an interval for each, and bounds on their differences.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::interval::Interval;
use crate::ir::{Binary, Function, Op, Type, Unary, Value};
use crate::passes::fold::{mirrored, opposite};

enum Undo {
    Range(Value, Interval),
    Difference((Value, Value), Option<i128>),
}

/// Facts that can be taken back, in the order opposite to that in which they were learnt.
pub struct Facts {
    ranges: Vec<Interval>,
    /// Each value as another plus a constant, without wrapping. `i + 1 < n` and `i < n - 1` are then one fact.
    sums: Vec<(Value, i64)>,
    /// For a pair of the values that others are sums of, the most by which the first exceeds the second.
    differences: FxHashMap<(Value, Value), i128>,
    log: Vec<Undo>,
}

/// A comparison of integers.
#[derive(Clone, Copy)]
pub struct Comparison {
    op: Binary,
    a: Value,
    /// The other operand, or else zero.
    b: Option<Value>,
}

impl Comparison {
    /// The comparison that holds when the truth of `condition` is `truth`.
    pub fn of(function: &Function, condition: Value, truth: bool) -> Self {
        let (op, a, b) = match function.producer(condition).map(|data| (data.op, data.args.as_slice())) {
            Some((Op::Binary(op), &[a, b])) if op.is_comparison() && !function.ty(a).is_float() => {
                (op, a, Some(b))
            }
            Some((Op::Unary(Unary::Eqz, _), &[a])) => (Binary::Eq, a, None),
            _ => (Binary::Ne, condition, None),
        };
        let op = if truth { op } else { opposite(op).expect("integers are totally ordered") };
        match (op, b) {
            (Binary::GtS | Binary::GtU | Binary::GeS | Binary::GeU, Some(b)) => {
                Comparison { op: mirrored(op).expect("a comparison"), a: b, b: Some(a) }
            }
            _ => Comparison { op, a, b },
        }
    }

    /// The most by which `a` may exceed `b`, if this is an ordering.
    fn slack(self) -> i128 {
        if matches!(self.op, Binary::LtS | Binary::LtU) { -1 } else { 0 }
    }
}

impl Facts {
    pub fn new(function: &Function) -> Self {
        Facts {
            ranges: vec![Interval::full(Type::I64); function.values.len()],
            sums: function.values.keys().map(|value| (value, 0)).collect(),
            differences: FxHashMap::default(),
            log: Vec::new(),
        }
    }

    /// Starts afresh on a value, at its definition.
    pub fn define(&mut self, value: Value, range: Interval) {
        (self.ranges[value.index()], self.sums[value.index()]) = (range, (value, 0));
    }

    /// Notes that `value`, which has just been defined, is exactly `base + offset`.
    pub fn define_sum(&mut self, value: Value, base: Value, offset: i64) {
        let (base, first) = self.sum(base);
        if let Some(offset) = first.checked_add(offset).filter(|&offset| offset != i64::MIN) {
            self.sums[value.index()] = (base, offset);
        }
    }

    pub fn sum(&self, value: Value) -> (Value, i64) {
        self.sums[value.index()]
    }

    pub fn range(&self, value: Value) -> Interval {
        let (base, offset) = self.sum(value);
        self.ranges[value.index()].meet(self.ranges[base.index()].shifted(offset))
    }

    fn range_or_zero(&self, value: Option<Value>) -> Interval {
        value.map_or(Interval::new(0, 0), |value| self.range(value))
    }

    /// A point to go back to.
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    pub fn go_back(&mut self, mark: usize) {
        for undo in self.log.drain(mark..).rev() {
            match undo {
                Undo::Range(value, range) => self.ranges[value.index()] = range,
                Undo::Difference(pair, Some(most)) => _ = self.differences.insert(pair, most),
                Undo::Difference(pair, None) => _ = self.differences.remove(&pair),
            }
        }
    }

    /// Learns that `value` lies in `range`.
    pub fn narrow(&mut self, value: Value, range: Interval) {
        let (base, offset) = self.sum(value);
        for (value, range) in [(value, range), (base, range.shifted(-offset))] {
            let old = self.ranges[value.index()];
            if !range.contains(old) {
                self.log.push(Undo::Range(value, old));
                self.ranges[value.index()] = old.meet(range);
            }
        }
    }

    /// The most by which `a` can exceed `b`.
    pub fn excess(&self, a: Value, b: Value) -> i128 {
        let ((a_base, a_offset), (b_base, b_offset)) = (self.sum(a), self.sum(b));
        let by_range = i128::from(self.range(a).high) - i128::from(self.range(b).low);
        let of_bases =
            if a_base == b_base { Some(0) } else { self.differences.get(&(a_base, b_base)).copied() };
        of_bases.map_or(by_range, |most| by_range.min(most + i128::from(a_offset) - i128::from(b_offset)))
    }

    /// What `a - b` can be, if that fits 64 bits.
    pub fn difference(&self, a: Value, b: Value) -> Option<Interval> {
        Some(Interval::new((-self.excess(b, a)).try_into().ok()?, self.excess(a, b).try_into().ok()?))
    }

    /// Learns that `a` exceeds `b` by `most` at most, which is 0 or -1.
    pub fn bound(&mut self, a: Value, b: Value, most: i128) {
        if self.excess(a, b) <= most {
            return;
        }
        let (first, second) = (self.range(a), self.range(b));
        self.narrow(a, Interval::new(i64::MIN, second.high.saturating_add(most as i64)));
        self.narrow(b, Interval::new(first.low.saturating_sub(most as i64), i64::MAX));
        let ((a, a_offset), (b, b_offset)) = (self.sum(a), self.sum(b));
        if first.single().is_none() && second.single().is_none() {
            let old = self.differences.insert((a, b), most - i128::from(a_offset) + i128::from(b_offset));
            self.log.push(Undo::Difference((a, b), old));
        }
    }

    /// Learns that `comparison` holds.
    pub fn assume(&mut self, comparison: Comparison) {
        let Comparison { op, a, b } = comparison;
        let (first, second) = (self.range(a), self.range_or_zero(b));
        match (op, b) {
            (Binary::Eq, None) => self.narrow(a, second),
            (Binary::Eq, Some(b)) => [(a, b), (b, a)].into_iter().for_each(|(a, b)| self.bound(a, b, 0)),
            (Binary::Ne, _) if second.single() == Some(first.low) => {
                self.narrow(a, Interval::new(first.low.saturating_add(1), i64::MAX));
            }
            (Binary::Ne, _) if second.single() == Some(first.high) => {
                self.narrow(a, Interval::new(i64::MIN, first.high.saturating_sub(1)));
            }
            (Binary::Ne, Some(b)) if self.excess(a, b) == 0 => self.bound(a, b, -1),
            (Binary::Ne, Some(b)) if self.excess(b, a) == 0 => self.bound(b, a, -1),
            (Binary::LtS | Binary::LeS, Some(b)) => self.bound(a, b, comparison.slack()),
            (Binary::LtU | Binary::LeU, Some(b)) if second.low >= 0 => {
                self.narrow(a, Interval::new(0, i64::MAX));
                self.bound(a, b, comparison.slack());
            }
            _ => {}
        }
    }

    fn implies(&self, comparison: Comparison) -> bool {
        let Comparison { op, a, b } = comparison;
        let (first, second) = (self.range(a), self.range_or_zero(b));
        match (op, b) {
            (Binary::Eq, _) => first.single().is_some() && first == second,
            (_, None) => first.low > 0 || first.high < 0,
            (Binary::Ne, Some(b)) => self.excess(a, b) < 0 || self.excess(b, a) < 0,
            (Binary::LtS | Binary::LeS, Some(b)) => self.excess(a, b) <= comparison.slack(),
            (_, Some(b)) => first.low >= 0 && self.excess(a, b) <= comparison.slack(),
        }
    }

    /// The truth of `condition`, if the facts decide it.
    pub fn decide(&self, function: &Function, condition: Value) -> Option<bool> {
        [true, false].into_iter().find(|&truth| self.implies(Comparison::of(function, condition, truth)))
    }
}
