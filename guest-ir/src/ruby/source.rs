//! A front-end function with its resume points marked and its profiles laid out.
//!
//! Each point is a `State` instruction that lists the values live there. Baseline code turns the points into
//! profiling code, the optimiser turns them into guards, and a resume function starts at one.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Dominators, Liveness, Loops};
use crate::ir::{Args, Block, Control, Function, Inst, Op, Origin, Position, RubyOp, Site, Type, Value};
use crate::params::{ConditionProfile, FloatProfile, IntegerProfile, Params};
use crate::profile::{Area, Kind, Slot};

use super::{Traits, area, loops};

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
    Send(Site),
    /// The code after a call, which is given the call's result or its unwinding.
    Return,
    /// The code after a host call, which may have defined something.
    AfterHost,
    /// A two-way branch.
    Condition(Option<Slot>),
    /// The branch that ends a loop, and whether it is a true condition that stays in the loop.
    LoopCondition(Option<Slot>, bool),
    /// A test whether a result fits a small Integer, and the branch on it. If not, the call at this site is made.
    Overflow(Site),
    /// A handler.
    Landing(Option<Slot>),
    /// The jump into a loop. If that is counted, its profile, and which of the point's values is its trip count.
    LoopEntry(Option<(Slot, usize)>),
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

/// The kinds of profile that watch the values of Integer and of Float parameters, if any do.
pub(super) fn value_profiles(params: &Params) -> [Option<Kind>; 2] {
    let integers = match params.profile_integers {
        IntegerProfile::Off => None,
        IntegerProfile::Byte => Some(Kind::Byte),
        IntegerProfile::Int => Some(Kind::Int),
        IntegerProfile::Long => Some(Kind::Long),
    };
    let floats = match params.profile_floats {
        FloatProfile::Off => None,
        FloatProfile::Float => Some(Kind::Float),
        FloatProfile::Double => Some(Kind::Double),
    };
    [integers, floats]
}

impl Source {
    /// Marks the points of `function`.
    pub fn new(mut function: Function, traits: Traits, params: &Params) -> Self {
        let loop_ends = loops::add_ends(&mut function);
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let liveness = Liveness::of(&function, &cfg, |value| !is_constant(&function, value));
        let sites = function.insts.values().filter_map(|inst| match inst.op {
            Op::Ruby(RubyOp::Send(_, site, _)) => Some(site.as_u32() + 1),
            _ => None,
        });
        let area = Area::after(area::site_offset(Site::at(sites.max().unwrap_or(0))));

        let mut marker = Marker { function, traits, params, area, points: Vec::new() };
        let mut at_end: SecondaryMap<Block, Option<PointKind>> = SecondaryMap::new();
        for ends in loop_ends {
            let test = loops
                .headed_by(ends.header)
                .and_then(|of| loops::test(&marker.function, &dominators, &loops, of, ends));
            let trips = loops::counted_limit(&marker.function, &cfg, ends, liveness.live_out(ends.preheader))
                .filter(|_| test == Some((ends.header, true)));
            let kind = if trips.is_some() { Kind::CountedLoop } else { Kind::LoopCondition };
            let slot = marker.profile((params.profile_loops && test.is_some()).then_some(kind));
            at_end[ends.preheader] = Some(PointKind::LoopEntry(slot.zip(trips)));
            at_end[ends.latch] = Some(PointKind::BackEdge);
            if let Some((block, stays)) = test {
                at_end[block] = Some(PointKind::LoopCondition(slot, stays));
            }
        }
        let conditions = match params.profile_conditions {
            ConditionProfile::Off => None,
            ConditionProfile::Plain => Some(Kind::Condition),
            ConditionProfile::Counting => Some(Kind::CountingCondition),
        };
        for &block in &cfg.order {
            let is_branch = marker.function.blocks[block].terminator.control == Control::Branch
                && overflow_site(&marker.function, block).is_none();
            let condition = || is_branch.then(|| PointKind::Condition(marker.profile(conditions)));
            let end = at_end[block].take().or_else(condition);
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
            if let (Op::Ruby(RubyOp::Send(_, site, _)), [_, _, ..]) =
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

/// If `block` ends in a test for overflow, the site of the call that computes the large result. Its count serves as the
/// profile of the branch, so that arithmetic in baseline code records nothing.
fn overflow_site(function: &Function, block: Block) -> Option<Site> {
    let terminator = &function.blocks[block].terminator;
    let condition = function.producer(*terminator.args.first()?)?;
    if !matches!(condition.op, Op::Ruby(RubyOp::FitsInt | RubyOp::ProductFits)) {
        return None;
    }
    function.blocks[terminator.edges[1].to].insts.iter().find_map(|&inst| match function.insts[inst].op {
        Op::Ruby(RubyOp::Send(_, site, _)) => Some(site),
        _ => None,
    })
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

    fn parameter_probes(&mut self, live: &BTreeSet<Value>) -> Vec<ParameterProbe> {
        let [integers, floats] = value_profiles(self.params);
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
            let site = if let Op::Ruby(RubyOp::Send(_, site, _)) = op { Some(site) } else { None };
            let returned = site.map(|_| self.point(block, PointKind::Return, &live, origin));
            self.add_uses(&mut live, self.function.insts[inst].args.iter().copied());
            if let Some((site, returned)) = site.zip(returned) {
                let send = self.point(block, PointKind::Send(site), &live, origin);
                let states = [send, returned].map(|state| self.function.result(state));
                self.function.insts[inst].args.extend(states);
                reversed.extend([returned, send]);
            }
            if let Op::Ruby(RubyOp::FitsInt | RubyOp::ProductFits) = op {
                let site = overflow_site(&self.function, block).expect("the front end branches on the test");
                reversed.push(self.point(block, PointKind::Overflow(site), &live, origin));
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
