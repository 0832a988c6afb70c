//! Makes a load wait for the latest store to its address.

use std::hint::select_unpredictable;

use super::{Clock, Time, ticks};
use crate::cpu;

/// How many recent stores are remembered.
const STORES: usize = 1024;

/// The width of an access in bytes, with [`FLOAT`] if it is to or from a floating-point or vector register.
pub(crate) type Shape = u8;
/// See [`Shape`].
pub(crate) const FLOAT: Shape = 128;

pub(crate) struct Forwarding {
    /// A store's address and shape, and the time from which a load of that shape can give its value.
    stores: [(u64, Time); STORES],
    converted: Time,
    blocked: Time,
}

#[inline(always)]
fn slot(address: u64) -> usize {
    (address ^ address >> 10) as usize % STORES
}

#[inline(always)]
fn tag(address: u64, shape: Shape) -> u64 {
    address << Shape::BITS | u64::from(shape)
}

impl Forwarding {
    pub fn new(delays: &cpu::Forwarding) -> Forwarding {
        Forwarding {
            stores: [(0, 0); STORES],
            converted: ticks(delays.converted),
            blocked: ticks(delays.blocked),
        }
    }

    #[inline(always)]
    pub fn store(&mut self, address: u64, shape: Shape, visible: Time) {
        self.stores[slot(address)] = (tag(address, shape), visible);
    }

    /// Does what [`Forwarding::load`] does, unless the store had another shape.
    #[inline(always)]
    pub fn quick_load(&self, address: u64, shape: Shape) -> Option<Time> {
        let (stored, visible) = self.stores[slot(address)];
        let difference = stored ^ tag(address, shape);
        (!(1..=Shape::MAX.into()).contains(&difference)).then_some(select_unpredictable(
            difference == 0,
            visible,
            0,
        ))
    }

    /// When a load can have what was last stored at `address`.
    pub fn load(&self, address: u64, shape: Shape, clock: Clock) -> Time {
        self.quick_load(address, shape).unwrap_or_else(|| {
            let (stored, visible) = self.stores[slot(address)];
            let is_word = |shape| matches!(shape, 4 | 8);
            if shape & !FLOAT > stored as Shape & !FLOAT {
                // It must wait for the store to reach the cache, which happens only after all before it retire.
                if visible + self.blocked > clock.dispatch {
                    visible.max(clock.retire) + self.blocked
                } else {
                    0
                }
            } else if is_word(stored as Shape) && !is_word(shape) {
                visible + self.converted
            } else {
                visible
            }
        })
    }
}
