//! Drops the stores to frames that nothing reads, and moves those that only rare paths read to those paths.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Surroundings;
use super::events::{Events, Kind, Span};
use super::forward::{SEARCH_STEPS, build, frame_address};
use crate::ir::{Access, Block, Function, Inst, Op, Value};
use crate::passes::edit::{Flow, Patch};

/// A slot is written back on its rare paths only if they run at most this often, for each of its stores.
const RARE: f32 = 0.25;
/// The most places at which one slot is written back.
const MOST_WRITE_BACKS: usize = 4;

/// An event, by its block and its index there.
type Point = (Block, usize);

struct Frames {
    flow: Flow,
    events: Events,
    /// The block that makes each frame. Only the blocks that it dominates can use the frame.
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Frames {
    fn new(function: &Function, surroundings: &Surroundings) -> Self {
        let flow = Flow::new(function);
        let events = Events::new(function, &flow.cfg, surroundings);
        let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
        for &block in &flow.cfg.order {
            for event in &events.of[block] {
                if let Kind::Reset(frame) = event.kind {
                    homes[frame].get_or_insert(block);
                }
            }
        }
        Frames { flow, events, homes }
    }

    /// The loads and stores of frames.
    fn accesses(&self) -> impl Iterator<Item = (Point, Inst, Span, Access)> {
        self.flow.cfg.order.iter().flat_map(move |&block| {
            self.events.of[block].iter().enumerate().filter_map(move |(index, event)| match event.kind {
                Kind::Load(span, access) | Kind::Store(span, access) if self.events.frame(span).is_some() => {
                    Some(((block, index), event.inst?, span, access))
                }
                _ => None,
            })
        })
    }

    /// Shows `seen` each first event that may read what the store at `point` wrote. Says whether it got to the end,
    /// which it does not if `seen` answers `false` or the paths are too long.
    fn readers(
        &self,
        function: &Function,
        point: Point,
        span: Span,
        mut seen: impl FnMut(Point) -> bool,
    ) -> bool {
        let bytes_in = |other: Span| {
            let bit = |at: i64| 1u32 << (at.clamp(span.start, span.end) - span.start);
            bit(other.end) - bit(other.start)
        };
        let home = span.base.and_then(|frame| self.homes[frame]).expect("the span is in a frame");
        let mut followed: FxHashMap<Block, u32> = FxHashMap::default();
        let mut work = vec![(point.0, point.1 + 1, bytes_in(span))];
        let mut steps = 0;
        'paths: while let Some((block, first, mut left)) = work.pop() {
            steps += 1;
            for (index, event) in self.events.of[block].iter().enumerate().skip(first) {
                steps += 1;
                match event.kind {
                    Kind::Reset(frame) if Some(frame) == span.base => left = 0,
                    Kind::Store(other, _) if other.overlaps(span) => left &= !bytes_in(other),
                    Kind::Load(other, _) if other.overlaps(span) && left & bytes_in(other) == 0 => {}
                    _ if self.events.may_read(event, span) => {
                        if !seen((block, index)) {
                            return false;
                        }
                        left = 0;
                    }
                    _ => {}
                }
                if steps > SEARCH_STEPS {
                    return false;
                } else if left == 0 {
                    continue 'paths;
                }
            }
            for edge in &function.blocks[block].terminator.edges {
                let done = followed.entry(edge.to).or_default();
                if left & !*done != 0 && self.flow.dominators.dominates(home, edge.to) {
                    work.push((edge.to, 0, left & !*done));
                    *done |= left;
                }
            }
        }
        true
    }
}

/// Drops dead stores to frames, and loads from them whose values are not used: those cannot trap.
pub fn remove_dead(function: &mut Function, surroundings: &Surroundings) -> bool {
    let frames = Frames::new(function, surroundings);
    let mut used = SecondaryMap::with_capacity(function.values.len());
    frames
        .flow
        .cfg
        .order
        .iter()
        .flat_map(|&block| function.uses_in(block))
        .for_each(|value| used[value] = true);
    let mut patch = Patch::default();
    for (point, inst, span, _) in frames.accesses() {
        let data = &function.insts[inst];
        let dead = match data.op {
            Op::Load(_) => !used[data.results[0]],
            // A value that goes straight back to where it came from is what a write-back leaves if it fails.
            _ if point.1.checked_sub(1).map(|index| frames.events.of[point.0][index]).is_some_and(
                |before| {
                    matches!(before.kind, Kind::Load(read, _) if read == span)
                        && before.inst.is_some_and(|load| function.result(load) == data.args[1])
                },
            ) =>
            {
                true
            }
            _ => frames.readers(function, point, span, |_| false),
        };
        if dead {
            patch.remove(inst);
        }
    }
    patch.apply(function, &frames.flow.cfg.order)
}

/// Finds the slots that are stored often and read rarely, and copies each onto itself before those reads.
///
/// That changes nothing by itself. But forwarding then replaces the copy's load, and the frequent stores are dead.
pub fn write_back(function: &mut Function, surroundings: &Surroundings) -> bool {
    let frames = Frames::new(function, surroundings);
    let mut slots: BTreeMap<Span, (Access, Vec<Point>)> = BTreeMap::new();
    for (point, inst, span, access) in frames.accesses() {
        if matches!(function.insts[inst].op, Op::Store(_)) {
            slots.entry(span).or_insert((Access { offset: 0, ..access }, Vec::new())).1.push(point);
        }
    }
    let runs = |&(block, _): &Point| frames.flow.runs[block];
    let mut patch = Patch::default();
    for (span, (access, stores)) in slots {
        let (mut readers, mut saved) = (BTreeSet::new(), 0.0);
        for store in stores {
            let mut own = Vec::new();
            let rare = |reader| {
                own.push(reader);
                runs(&reader) < RARE * runs(&store) && own.len() <= MOST_WRITE_BACKS
            };
            if frames.readers(function, store, span, rare) {
                readers.extend(own);
                saved += runs(&store);
            }
        }
        if readers.len() > MOST_WRITE_BACKS || readers.iter().map(runs).sum::<f32>() > RARE * saved {
            continue;
        }
        for (block, index) in readers {
            let place = frames.events.of[block][index].inst;
            let origin =
                place.map_or(function.blocks[block].terminator.origin, |inst| function.insts[inst].origin);
            build(function, &mut patch, block, place, origin, |b| {
                let address = frame_address(b, span);
                let value = b.value(Op::Load(access), &[address], access.ty);
                b.effect(Op::Store(access), &[address, value]);
            });
        }
    }
    patch.apply(function, &frames.flow.cfg.order)
}
