//! Drops the stores to frames that nobody can see, and moves those that only rare paths see to those paths.
//!
//! By default everyone may look at a frame, so a store goes only if another overwrites it first. A store to a private
//! frame also goes if nothing reads it, unless it wipes something: programs overwrite keys and passwords on purpose,
//! and Wasm does not say which stores were volatile.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntitySet;

use super::events::{Event, Kind, Span};
use super::forward::frame_address;
use super::slots::{Audience, Point, Slots, Store};
use super::surroundings::{Surroundings, maker};
use crate::ir::{Access, Function, Op};
use crate::passes::edit::Patch;

/// A slot is written back on its rare paths only if they run at most this often, for each of its stores.
const RARE: f32 = 0.25;
/// The most places at which one slot is written back.
const MOST_WRITE_BACKS: usize = 4;

/// Whether `store` may be there to wipe what an earlier call has left: it is of a constant, or its frame has no other use.
fn may_scrub(function: &Function, surroundings: &Surroundings, store: &Store) -> bool {
    function.constant(function.insts[store.inst].args[1]).is_some()
        || store.span.base.is_some_and(|frame| surroundings.unread_frames.contains(&maker(function, frame)))
}

/// Drops dead stores to frames, and loads whose values are not used if they cannot trap.
pub fn remove_dead(function: &mut Function, surroundings: &Surroundings) -> bool {
    let Some(slots) = Slots::new(function, surroundings) else { return false };
    let mut used = EntitySet::with_capacity(function.values.len());
    slots
        .flow
        .cfg
        .order
        .iter()
        .flat_map(|&block| function.uses_in(block))
        .for_each(|value| _ = used.insert(value));
    let mut dead = BTreeSet::new();
    for (_, event) in slots.all() {
        if let (Kind::Load(..), Some(load)) = (event.kind, event.inst) {
            dead.extend(
                (slots.proofs[load].cannot_trap && !used.contains(function.result(load))).then_some(load),
            );
        }
    }
    let mut unread = Vec::new();
    for store in slots.stores() {
        let is_unread = slots.events.pointers.assumed && slots.is_unseen(function, &store, Audience::Readers);
        let may_be_unseen = is_unread || !slots.events.pointers.assumed;
        if changes_nothing(function, &slots, &store)
            || may_be_unseen && slots.is_unseen(function, &store, Audience::Everyone)
        {
            dead.insert(store.inst);
        } else if is_unread && !may_scrub(function, surroundings, &store) {
            dead.insert(store.inst);
            unread.push(store);
        }
    }
    // A store that overwrites a write which stays must stay too, and so in turn must those that overwrite it.
    loop {
        let overwrites = |store: &mut Store| {
            slots.may_follow(store, |_, event| {
                slots.events.may_write(event, store.span)
                    && event.inst.is_none_or(|inst| !dead.contains(&inst))
            })
        };
        let kept: Vec<Store> = unread.extract_if(.., overwrites).collect();
        if kept.is_empty() {
            break;
        }
        kept.iter().for_each(|store| _ = dead.remove(&store.inst));
    }
    let mut patch = Patch::default();
    dead.into_iter().for_each(|inst| patch.remove(inst));
    patch.apply(function, &slots.flow.cfg.order)
}

/// Whether `store` puts a value straight back where it came from, as a write-back does if it was not forwarded.
fn changes_nothing(function: &Function, slots: &Slots, store: &Store) -> bool {
    let (block, index) = store.point;
    index.checked_sub(1).map(|index| slots.events.of[block][index]).is_some_and(|before| {
        matches!(before.kind, Kind::Load(read, _) if read == store.span)
            && before.inst.is_some_and(|load| function.result(load) == function.insts[store.inst].args[1])
    })
}

/// Finds the private slots that are stored often and seen rarely, and copies each onto itself where it is seen.
///
/// That changes nothing by itself. But forwarding then replaces the copy's load, and the frequent stores are dead.
pub fn write_back(function: &mut Function, surroundings: &Surroundings) -> bool {
    // An exception gives up the frames of inlined functions without ending them, and others may then take their place.
    let applies = surroundings.assumes_stack(function.id) && !function.has_handlers();
    let slots = applies.then(|| Slots::new(function, surroundings));
    let Some(slots) = slots.flatten() else { return false };
    let mut by_span: BTreeMap<Span, Vec<Store>> = BTreeMap::new();
    // A frame that the stack pointer never covered has no known end, and by then another may have its place.
    let ended: BTreeSet<_> = slots
        .all()
        .filter_map(|(_, event)| if let Kind::End(frame) = event.kind { Some(Some(frame)) } else { None })
        .collect();
    slots
        .stores()
        .filter(|store| ended.contains(&store.span.base))
        .for_each(|store| by_span.entry(store.span).or_default().push(store));
    let mut patch = Patch::default();
    for (span, stores) in by_span {
        let Some(mut viewers) = rare_viewers(function, &slots, &stores, Audience::Readers) else { continue };
        // A store that would overwrite what is really written can only be moved to where anyone may look.
        let is_written = |point: Point, event: &Event| {
            let is_own = matches!(event.kind, Kind::Store(other, _) if other == span);
            viewers.contains(&point) || !is_own && slots.events.may_write(event, span)
        };
        if stores
            .iter()
            .any(|store| may_scrub(function, surroundings, store) || slots.may_follow(store, is_written))
        {
            let Some(all) = rare_viewers(function, &slots, &stores, Audience::Everyone) else { continue };
            viewers = all;
        }
        let access = Access { offset: 0, ..stores[0].access };
        let places: BTreeSet<_> =
            viewers.iter().map(|&(block, i)| (block, slots.events.of[block][i].inst)).collect();
        for (block, place) in places {
            let origin =
                place.map_or(function.blocks[block].terminator.origin, |inst| function.insts[inst].origin);
            patch.build(function, block, place, origin, |b| {
                let address = frame_address(b, span);
                let value = b.value(Op::Load(access), &[address], access.ty);
                b.effect(Op::Store(access), &[address, value]);
            });
        }
    }
    patch.apply(function, &slots.flow.cfg.order)
}

/// The places where `audience` sees those of one slot's `stores` that are seen rarely, if writing there instead pays.
fn rare_viewers(
    function: &Function,
    slots: &Slots,
    stores: &[Store],
    audience: Audience,
) -> Option<BTreeSet<Point>> {
    let runs = |&(block, _): &Point| slots.flow.runs[block];
    let (mut viewers, mut saved) = (BTreeSet::new(), 0.0);
    for store in stores {
        let mut own = Vec::new();
        let is_rare = |viewer| {
            own.push(viewer);
            runs(&viewer) < RARE * runs(&store.point) && own.len() <= MOST_WRITE_BACKS
        };
        if slots.viewers(function, store, audience, is_rare) {
            viewers.extend(own);
            saved += runs(&store.point);
        }
    }
    let pays = viewers.len() <= MOST_WRITE_BACKS && viewers.iter().map(runs).sum::<f32>() <= RARE * saved;
    (pays && !viewers.is_empty()).then_some(viewers)
}
