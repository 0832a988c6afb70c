//! Loads and stores.

use super::{Action, Stop};
use crate::layout::{EXTENT, FLOOR};
use crate::op::{Kind, Reg};
use crate::state::{Flow, Odds, State};
use crate::timing::Model;
use crate::word::{Unary, Word};

/// All that the timing of an access depends on, apart from its address.
#[derive(Clone, Copy)]
struct Manner<W> {
    /// How many bytes must exist.
    bytes: W,
    shape: W,
    latency: W,
}

impl<W: Word> Manner<W> {
    /// The manner that [`Action::packed_manner`] describes.
    #[inline(always)]
    fn unpack(word: W) -> Self {
        Manner { bytes: word & 255, shape: word >> 8 & 255, latency: word >> 16 }
    }
}

impl Action {
    #[inline(always)]
    fn manner<W: Word>(&self, bytes: u8) -> Manner<W> {
        let [bytes, shape, latency] =
            [bytes.into(), self.shape.into(), self.latency].map(|part| u64::from(part).into());
        Manner { bytes, shape, latency }
    }

    #[inline(always)]
    fn packed_manner(&self, bytes: u8) -> u64 {
        u64::from(self.latency) << 16 | u64::from(self.shape) << 8 | u64::from(bytes)
    }

    /// Whether a load or a store will take the short way, in which it calls nothing.
    #[inline(always)]
    pub fn is_quick<S: State>(&self, s: &mut S, model: &Model) -> S::Word {
        let (Kind::Load { bytes, scale, .. } | Kind::Store { bytes, scale, .. }) = self.kind else {
            unreachable!("it is no access")
        };
        let address = self.sum(s, scale);
        let hits = model.caches.glance(s, address, bytes).hits();
        match self.kind {
            Kind::Load { .. } => {
                hits & model.forwarding.latest(s, address, self.manner(bytes).shape).is_plain()
            }
            _ => hits,
        }
    }

    #[inline(always)]
    pub fn load<S: State>(&self, s: &mut S, model: &Model, now: S::Word) -> Flow<S, ()> {
        let Kind::Load { bytes, signed, big_endian, scale } = self.kind else {
            unreachable!("it is no load")
        };
        let (address, start, packed) = (self.sum(s, scale), self.start(s, now), self.packed_manner(bytes));
        let ready = s.call(
            ("load", packed),
            [address, now, start],
            #[inline(always)]
            |s, [address, now, start]| {
                let slowly = |s: &mut S| model.load_slowly(s, [address, now, start, packed.into()]);
                let glance = model.caches.glance(s, address, bytes);
                s.unless(glance.hits(), slowly)?;
                let latest = model.forwarding.latest(s, address, self.manner(bytes).shape);
                s.unless(latest.is_plain(), slowly)?;
                let way = model.caches.touch(s, glance, now);
                Ok(model.caches.arrival(s, way).later(self.end(start)).later(latest.plainly_visible()))
            },
        )?;
        let value = in_order(s.read(bytes, address), bytes, big_endian);
        let value = if signed { value.signed(64 - 8 * bytes) } else { value };
        self.deliver(s, value, ready.not_before(self.end(start)));
        Ok(())
    }

    /// Does a [`Kind::LoadVector`], given the bits of `c`.
    pub fn load_vector<S: State>(&self, s: &mut S, model: &Model, now: S::Word, wanted: u64) -> Flow<S, ()> {
        let Kind::LoadVector { scale } = self.kind else { unreachable!("it loads no vector") };
        let (address, start) = (self.sum(s, scale), self.start_after(s, now, self.c));
        let mut words = [S::Word::from(0); 8];
        for byte in (0..64).filter(|byte| wanted >> byte & 1 != 0) {
            model.check(s, address + byte, 1.into(), now)?;
            words[byte as usize / 8] = words[byte as usize / 8] | s.read(1, address + byte) << (byte % 8 * 8);
        }
        words.into_iter().enumerate().for_each(|(index, word)| s.set_value(self.d + index as Reg, word));
        let ready = match wanted {
            0 => self.end(start),
            _ => model.load_slowly(s, [address, now, start, self.packed_manner(1).into()])?,
        };
        self.finish(s, ready);
        Ok(())
    }

    #[inline(always)]
    pub fn store<S: State>(&self, s: &mut S, model: &Model, now: S::Word) -> Flow<S, ()> {
        let Kind::Store { bytes, big_endian, scale } = self.kind else { unreachable!("it is no store") };
        let (address, start) = (self.sum(s, scale), self.start_after(s, now, self.c));
        let packed = self.packed_manner(bytes);
        s.call(
            ("store", packed),
            [address, now, start],
            #[inline(always)]
            |s, [address, now, start]| {
                let glance = model.caches.glance(s, address, bytes);
                s.unless(glance.hits(), |s| model.store_slowly(s, [address, now, start, packed.into()]))?;
                model.caches.touch(s, glance, now);
                Ok(model.note_store(s, address, start, self.manner(bytes)))
            },
        )?;
        let value = s.value(self.c) + self.mask;
        s.write(bytes, address, in_order(value, bytes, big_endian));
        Ok(())
    }
}

#[inline(always)]
fn in_order<W: Word>(value: W, bytes: u8, big_endian: bool) -> W {
    if big_endian && bytes > 1 { value.unary(Unary::Reverse(bytes)) } else { value }
}

impl Model {
    /// When both the caches and earlier stores let a load have its bytes.
    #[inline(never)]
    fn load_slowly<S: State>(&self, s: &mut S, arguments: [S::Word; 4]) -> Flow<S> {
        s.call(("slow load", 0), arguments, |s, [address, now, start, packed]| {
            let Manner { bytes, shape, latency } = Manner::unpack(packed);
            self.check(s, address, bytes, now)?;
            let latest = self.forwarding.latest(s, address, shape);
            let forwarded = self.forwarding.visible(s, latest, now);
            Ok(self.caches.data(s, address, now, start)?.later(forwarded).later(start + latency))
        })
    }

    /// Nothing waits for the line of a store.
    #[inline(never)]
    fn store_slowly<S: State>(&self, s: &mut S, arguments: [S::Word; 4]) -> Flow<S> {
        s.call(("slow store", 0), arguments, |s, [address, now, start, packed]| {
            let manner = Manner::unpack(packed);
            self.check(s, address, manner.bytes, now)?;
            self.note_store(s, address, start, manner);
            self.caches.data(s, address, now, now)
        })
    }

    /// Gives the time from which loads can have the value.
    #[inline(always)]
    fn note_store<S: State>(
        &self,
        s: &mut S,
        address: S::Word,
        start: S::Word,
        manner: Manner<S::Word>,
    ) -> S::Word {
        let visible = start + manner.latency;
        s.finish_at(start);
        self.forwarding.store(s, address, manner.shape, visible);
        visible
    }

    /// Faults unless so many `bytes` exist at `address`.
    #[inline(always)]
    fn check<S: State>(&self, s: &mut S, address: S::Word, bytes: S::Word, now: S::Word) -> Flow<S, ()> {
        // An address below the floor wraps around to lie far outside.
        let is_outside = (s.get(EXTENT) - bytes).below(address - s.get(FLOOR));
        s.when(is_outside, Odds::Rare, |s| {
            let now = self.end_batch(s, now)?;
            Err(Stop::Fault.at(s, address, now))
        })
    }
}
