//! A front-end function with its resume points marked and its profiles laid out.
//!
//! Each point is a `State` instruction that lists the values live there. Baseline code turns the points into
//! profiling code, the optimiser turns them into guards, and a resume function starts at one.

use std::collections::BTreeSet;

use crate::analysis::{Cfg, Dominators, EdgeId, Liveness, LoopData, Loops};
use crate::ir::{
    Args, Block, Builder, Control, Function, Inst, Op, Origin, Position, RubyOp, Site, Type, Value,
};
use crate::params::Params;
use crate::profile::{Area, Kind, Slot};

use super::{Traits, area};

/// The profiles of one parameter.
#[derive(Clone, Copy, Debug)]
pub struct ParameterProbe {
    /// Which of the values of the entry point it is.
    pub index: usize,
    /// Its class.
    pub class: Slot,
    /// Its value when it is an Integer.
    pub integer: Option<Slot>,
    /// Its value when it is a Float.
    pub float: Option<Slot>,
}

/// What follows a point, with the profiles that watch it.
#[derive(Clone, Debug)]
pub enum PointKind {
    /// The function's first instruction.
    Entry(Vec<ParameterProbe>),
    /// A call: this point, then the call's `Return` point, then the `Send`.
    Send,
    /// The code after a call, which is given the call's result or its unwinding.
    Return,
    /// The code after a host call, which may have defined something.
    AfterHost,
    /// A two-way branch.
    Condition(Option<Slot>),
    /// The branch that ends a loop, and whether it is a true condition that stays in the loop.
    LoopCondition(Option<Slot>, bool),
    /// A handler.
    Landing(Option<Slot>),
    /// The jump into a loop.
    LoopEntry,
    /// The jump back to the start of a loop.
    BackEdge,
}

/// A place at which baseline code can take over from optimised code, or the other way round.
#[derive(Clone, Debug)]
pub struct Point {
    /// What follows it.
    pub kind: PointKind,
    /// The block that holds it.
    pub block: Block,
    /// Its `State` instruction.
    pub state: Inst,
}

/// A function as both tiers start from it.
pub struct Source {
    /// Its code, with the points marked.
    pub function: Function,
    /// What the front end says about it.
    pub traits: Traits,
    /// Its points, by number.
    pub points: Vec<Point>,
    /// The size of its profile area.
    pub area_bytes: u32,
    pub(super) liveness: Liveness,
    pub(super) loops: Loops,
}

/// Constants are made again where they are needed, so no frame holds them.
pub(super) fn is_constant(function: &Function, value: Value) -> bool {
    function
        .producer(value)
        .is_some_and(|inst| matches!(inst.op, Op::Const(..) | Op::Ruby(RubyOp::Object(..))))
}

impl Source {
    /// Marks the points of `function`.
    pub fn new(mut function: Function, traits: Traits, params: &Params) -> Self {
        let marks = add_loop_blocks(&mut function);
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let liveness = Liveness::of(&function, &cfg, |value| !is_constant(&function, value));
        let sites = function.insts.values().filter_map(|inst| match inst.op {
            Op::Ruby(RubyOp::Send(_, site)) => Some(site.as_u32() + 1),
            _ => None,
        });
        let area = Area::after(area::site_offset(Site::at(sites.max().unwrap_or(0))));
        let tests = loop_tests(&function, &cfg, &dominators, &loops);

        let mut marker = Marker { function, traits, params, area, points: Vec::new() };
        for &block in &cfg.order {
            let end = match marks.iter().find(|(marked, _)| *marked == block) {
                Some((_, kind)) => Some(kind.clone()),
                None => marker.branch_point(block, &tests),
            };
            marker.mark_block(block, liveness.live_out(block), end);
        }
        let Marker { function, points, area, .. } = marker;
        Source { function, traits, points, area_bytes: area.bytes(), liveness, loops }
    }

    /// The types of the values that a frame holds at `point`.
    pub fn frame_types(&self, point: u32) -> impl Iterator<Item = Type> {
        self.function.insts[self.points[point as usize].state]
            .args
            .iter()
            .map(|&value| self.function.ty(value))
    }

    /// Its packed profiles, each with what it watches and where.
    pub fn profiles(&self) -> Vec<(&'static str, Position, Slot)> {
        let mut found = Vec::new();
        for point in &self.points {
            let position = self.function.insts[point.state].origin.position;
            let mut add =
                |subject, slot: Option<Slot>| found.extend(slot.map(|slot| (subject, position, slot)));
            match point.kind {
                PointKind::Entry(ref probes) => {
                    let slots =
                        probes.iter().flat_map(|probe| [Some(probe.class), probe.integer, probe.float]);
                    slots.for_each(|slot| add("parameter", slot));
                }
                PointKind::Condition(slot) => add("condition", slot),
                PointKind::LoopCondition(slot, _) => add("loop", slot),
                PointKind::Landing(slot) => add("handler", slot),
                _ => {}
            }
        }
        for inst in self.function.insts.values() {
            if let (Op::Ruby(RubyOp::Send(_, site)), [_, _, ..]) =
                (inst.op, self.function.split_states(&inst.args).0)
            {
                found.push((
                    "argument",
                    inst.origin.position,
                    area::site::ARGUMENT.within(area::site_offset(site)),
                ));
            }
        }
        found
    }

    /// The point that `inst` of this function, or of a copy of it, marks.
    pub(super) fn point_of(&self, function: &Function, inst: Inst) -> Option<&PointKind> {
        match function.insts[inst].op {
            Op::Ruby(RubyOp::State { point, .. }) => Some(&self.points[point as usize].kind),
            _ => None,
        }
    }
}

/// Leads all ways into each loop through one new block, and all its back edges through another.
fn add_loop_blocks(function: &mut Function) -> Vec<(Block, PointKind)> {
    let cfg = Cfg::new(function);
    let mut marks = Vec::new();
    for &header in &cfg.order {
        let (back, forward): (Vec<EdgeId>, Vec<EdgeId>) =
            cfg.incoming(header).iter().partition(|edge| cfg.is_backward(edge.from, header));
        if back.is_empty() {
            continue;
        }
        let types: Vec<Type> =
            function.blocks[header].params.iter().map(|&param| function.ty(param)).collect();
        for (edges, kind) in [(forward, PointKind::LoopEntry), (back, PointKind::BackEdge)] {
            let block = function.add_block(&types);
            let origin = function.blocks[edges[0].from].terminator.origin;
            let mut builder = Builder::new(function, block, origin);
            let args = builder.enter(block);
            builder.jump(header, &args);
            edges.into_iter().for_each(|edge| function.edge_mut(edge).to = block);
            marks.push((block, kind));
        }
    }
    marks
}

/// For each loop, the first branch that every iteration passes and that can end it, and which way stays.
fn loop_tests(function: &Function, cfg: &Cfg, dominators: &Dominators, loops: &Loops) -> Vec<(Block, bool)> {
    let test = |(id, data): (_, &LoopData)| {
        let latch = *cfg.predecessors(data.header).iter().find(|&&from| loops.contains(id, from))?;
        loops.blocks(id).iter().find_map(|&block| {
            let [if_true, if_false] = &function.blocks[block].terminator.edges[..] else { return None };
            let stays = loops.contains(id, if_true.to);
            let is_test = function.blocks[block].terminator.control == Control::Branch
                && stays != loops.contains(id, if_false.to)
                && loops.innermost(block) == Some(id)
                && dominators.dominates(block, latch);
            is_test.then_some((block, stays))
        })
    };
    loops.all.iter().filter_map(test).collect()
}

struct Marker<'a> {
    function: Function,
    traits: Traits,
    params: &'a Params,
    area: Area,
    points: Vec<Point>,
}

impl Marker<'_> {
    /// A new profile, unless its kind is switched off.
    fn profile(&mut self, kind: Option<Kind>) -> Option<Slot> {
        kind.filter(|_| self.params.opt_enabled).map(|kind| self.area.add(kind))
    }

    fn branch_point(&mut self, block: Block, loop_tests: &[(Block, bool)]) -> Option<PointKind> {
        if self.function.blocks[block].terminator.control != Control::Branch {
            return None;
        }
        Some(match loop_tests.iter().find(|(test, _)| *test == block) {
            Some(&(_, stays)) => PointKind::LoopCondition(
                self.profile(self.params.profile_loops.then_some(Kind::LoopCondition)),
                stays,
            ),
            None => PointKind::Condition(self.profile(self.params.profile_conditions.kind())),
        })
    }

    fn parameter_probes(&mut self, live: &BTreeSet<Value>) -> Vec<ParameterProbe> {
        let (integers, floats) = (self.params.profile_integers.kind(), self.params.profile_floats.kind());
        // The library's parameters see every caller's values, and so are never stable.
        if self.traits.core || integers.or(floats).is_none() {
            return Vec::new();
        }
        let receiver = self.function.params()[0];
        let probe = |(index, _)| {
            let class = self.profile(Some(Kind::ExactClass))?;
            Some(ParameterProbe {
                index,
                class,
                integer: self.profile(integers),
                float: self.profile(floats),
            })
        };
        live.iter().enumerate().filter(|&(_, &value)| value != receiver).filter_map(probe).collect()
    }

    fn point(&mut self, block: Block, kind: PointKind, live: &BTreeSet<Value>, origin: Origin) -> Inst {
        let op = RubyOp::State { function: self.function.id, point: self.points.len() as u32 };
        let live: Args = live.iter().copied().collect();
        let state = self.function.make_inst(op.into(), &live, &[Type::State], origin);
        self.points.push(Point { kind, block, state });
        state
    }

    fn add_uses(&self, live: &mut BTreeSet<Value>, uses: impl Iterator<Item = Value>) {
        live.extend(uses.filter(|&value| !is_constant(&self.function, value)));
    }

    /// Walks backwards through `block`, keeping track of what is live. `end` is the point before its terminator.
    fn mark_block(&mut self, block: Block, live_out: &[Value], end: Option<PointKind>) {
        let mut live: BTreeSet<Value> = live_out.iter().copied().collect();
        let mut reversed = Vec::new();
        let mut origin = self.function.blocks[block].terminator.origin;
        self.add_uses(&mut live, self.function.blocks[block].terminator.uses());
        if let Some(kind) = end {
            reversed.push(self.point(block, kind, &live, origin));
        }
        for inst in std::mem::take(&mut self.function.blocks[block].insts).into_iter().rev() {
            let op = self.function.insts[inst].op;
            origin = self.function.insts[inst].origin;
            let after = match op {
                Op::Ruby(RubyOp::Host { pure: false, .. }) => Some(PointKind::AfterHost),
                Op::Ruby(RubyOp::Caught) => Some(PointKind::Landing(
                    self.profile(self.params.profile_branches.then_some(Kind::Branch)),
                )),
                _ => None,
            };
            reversed.extend(after.map(|kind| self.point(block, kind, &live, origin)));
            reversed.push(inst);
            for result in &self.function.insts[inst].results {
                live.remove(result);
            }
            let returned = matches!(op, Op::Ruby(RubyOp::Send(..)))
                .then(|| self.point(block, PointKind::Return, &live, origin));
            self.add_uses(&mut live, self.function.insts[inst].args.iter().copied());
            if let Some(returned) = returned {
                let send = self.point(block, PointKind::Send, &live, origin);
                let states = [send, returned].map(|state| self.function.result(state));
                self.function.insts[inst].args.extend(states);
                reversed.extend([returned, send]);
            }
        }
        if block == self.function.entry {
            let probes = self.parameter_probes(&live);
            reversed.push(self.point(block, PointKind::Entry(probes), &live, origin));
        }
        reversed.reverse();
        self.function.blocks[block].insts = reversed;
    }
}
