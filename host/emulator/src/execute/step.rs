//! What operations of the same shape share: fetching operands, waiting for them, and delivering the result.

use super::Core;
use crate::code::Custom;
use crate::float::Format;
use crate::memory::View;
use crate::op::{Condition, FLAGS, Op, Reg, Registers};
use crate::timing::{Clock, Time, later};

/// A processor at work. Its methods are all inlined into one loop.
pub(super) struct Step<'a, const IN_ORDER: bool> {
    pub core: &'a mut Core,
    pub memory: View<'a>,
    pub clock: Clock,
}

impl<const IN_ORDER: bool> Step<'_, IN_ORDER> {
    #[inline(always)]
    fn value(&self, reg: Reg) -> u64 {
        self.core.values[usize::from(reg)]
    }

    /// When an operation on `operands` can start.
    #[inline(always)]
    fn start<const N: usize>(&mut self, operands: [Reg; N]) -> Time {
        let mut start = self.clock.dispatch;
        for reg in operands {
            start = later(start, self.core.pipeline.ready[usize::from(reg)]);
        }
        if IN_ORDER {
            self.clock.dispatch = start;
        }
        start
    }

    /// Notes that something finishes at `time`.
    #[inline(always)]
    fn finish(&mut self, time: Time) -> Time {
        self.clock.retire = later(self.clock.retire, time);
        time
    }

    #[inline(always)]
    fn deliver(&mut self, op: &Op, result: u64, ready: Time) {
        let rest = self.value(op.c);
        self.core.values[usize::from(op.d)] = rest ^ (rest ^ result) & op.mask;
        self.core.pipeline.ready[usize::from(op.d)] = self.finish(ready);
    }

    /// Applies `function` to the operation's `A` and `B`.
    #[inline(always)]
    pub fn read<T>(&self, op: &Op, function: impl FnOnce(u64, u64) -> T) -> T {
        function(self.value(op.a), self.value(op.b).wrapping_add(op.constant))
    }

    /// When an operation without a result finishes.
    #[inline(always)]
    pub fn wait(&mut self, op: &Op) -> Time {
        let start = self.start([op.a, op.b]);
        self.finish(start + op.latency)
    }

    #[inline(always)]
    pub fn unary(&mut self, op: &Op, function: impl FnOnce(u64) -> u64) {
        let start = self.start([op.a]);
        self.deliver(op, function(self.value(op.a)), start + op.latency);
    }

    #[inline(always)]
    pub fn binary(&mut self, op: &Op, function: impl FnOnce(u64, u64) -> u64) {
        let start = self.start([op.a, op.b]);
        self.deliver(op, self.read(op, function), start + op.latency);
    }

    #[inline(always)]
    pub fn add(&mut self, op: &Op, scale: u8) {
        let start = self.start([op.a, op.b]);
        self.deliver(op, self.address(op, scale), start + op.latency);
    }

    #[inline(always)]
    pub fn float(&mut self, op: &Op, format: Format, function: impl FnOnce(f64, f64) -> f64) {
        self.binary(op, |a, b| format.write(function(format.read(a), format.read(b))));
    }

    #[inline(always)]
    pub fn select(&mut self, op: &Op, condition: Condition) {
        let start = self.start([op.a, op.b, FLAGS]);
        let holds = u64::from(condition) >> self.value(FLAGS) & 1 != 0;
        let chosen = self.read(op, |a, b| std::hint::select_unpredictable(holds, b, a));
        self.deliver(op, chosen, start + op.latency);
    }

    #[inline(always)]
    pub fn custom(&mut self, op: &Op, custom: &Custom) {
        // Behind a cold function, the call does not drive the loop's variables out of the host's registers.
        #[cold]
        #[inline(never)]
        fn call(custom: &Custom, values: &mut Registers) -> u64 {
            custom(values)
        }
        let start = self.start([op.a, op.b, op.c]);
        let result = call(custom, &mut self.core.values);
        self.deliver(op, result, start + op.latency);
    }

    #[inline(always)]
    pub fn flags(&mut self, op: &Op, outcome: impl FnOnce(u64, u64) -> u8) {
        self.core.values[usize::from(FLAGS)] = op.mask >> (4 * self.read(op, outcome)) & 15;
        self.core.pipeline.ready[usize::from(FLAGS)] = self.wait(op);
    }

    #[inline(always)]
    fn address(&self, op: &Op, scale: u8) -> u64 {
        self.value(op.a).wrapping_add(self.value(op.b) << scale).wrapping_add(op.constant)
    }

    #[inline(always)]
    fn loaded(&mut self, op: &Op, address: u64, start: Time) -> Time {
        later(start + op.latency, self.core.caches.load(address, self.clock.dispatch, start))
    }

    /// The error, here and below, is the address that does not exist.
    #[inline(always)]
    pub fn load<const N: usize>(
        &mut self,
        op: &Op,
        scale: u8,
        convert: impl FnOnce([u8; N]) -> u64,
    ) -> Result<(), u64> {
        let address = self.address(op, scale);
        let value = convert(*self.memory.at(address).ok_or(address)?);
        let start = self.start([op.a, op.b]);
        let ready = self.loaded(op, address, start);
        self.deliver(op, value, ready);
        Ok(())
    }

    #[inline(always)]
    pub fn load_vector(&mut self, op: &Op, scale: u8) -> Result<(), u64> {
        let (address, wanted) = (self.address(op, scale), self.value(op.c));
        let lanes = self.memory.masked(address, wanted)?;
        self.core.values[usize::from(op.d)..][..lanes.len()].copy_from_slice(&lanes);
        let start = self.start([op.a, op.b, op.c]);
        let ready = if wanted == 0 { start + op.latency } else { self.loaded(op, address, start) };
        self.core.pipeline.ready[usize::from(op.d)] = self.finish(ready);
        Ok(())
    }

    #[inline(always)]
    pub fn store<const N: usize>(
        &mut self,
        op: &Op,
        scale: u8,
        convert: impl FnOnce(u64) -> [u8; N],
    ) -> Result<(), u64> {
        let address = self.address(op, scale);
        *self.memory.at(address).ok_or(address)? = convert(self.value(op.c).wrapping_add(op.mask));
        let start = self.start([op.a, op.b, op.c]);
        self.finish(start);
        self.core.caches.store(address, self.clock.dispatch, start + op.latency);
        Ok(())
    }

    /// Goes on into the code at `address`.
    #[inline(always)]
    pub fn fetch(&mut self, address: u64) {
        if let Some(delay) = self.core.caches.fetch(address, self.clock.dispatch) {
            self.core.pipeline.wait_for_code(&mut self.clock, delay);
        }
    }
}
