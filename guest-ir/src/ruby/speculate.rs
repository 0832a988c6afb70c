//! Turns what profiles have seen into branch weights, and what they have not seen into guards.

use serde::{Deserialize, Serialize};

use super::area::{self, site_offset};
use super::baseline::number_bits;
use super::source::{ParameterProbe, PointKind, Source};
use crate::analysis::{Cfg, Dominators, Loops};
use crate::ir::{
    Aliases, Args, Binary, Block, Boxed, Builder, Control, DeoptReason, Function, Inst, RubyOp, Site,
    Terminator, Type, Unary, Value,
};
use crate::profile::{Kind, Slot, State};
use crate::word;

/// A value that has been the same in fewer calls than this is probably just an outer loop's counter.
const CALLS_TO_TRUST_A_VALUE: u64 = 256;

/// Where a result may overflow, it is taken to fit this many times for each time that it does not.
const FITS_PER_OVERFLOW: u32 = 16;

/// Which results are expected to outgrow a small Integer. For the others, overflow deoptimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Overflows {
    /// None. All callers share the profile of `Integer#+`, so it says nothing of a function that has not overflowed itself.
    #[default]
    Nowhere,
    /// Those of the operations that have overflowed for any caller.
    WhereSeen,
    /// All, since no guess may be made.
    Anywhere,
}

/// What the optimiser may do with one function.
#[derive(Clone, Copy)]
pub(super) struct Licence<'a> {
    /// Its profile area, if it has ever run.
    pub profile: Option<&'a [u8]>,
    /// Whether guards may deoptimise.
    pub deopt: bool,
    /// Whether guards may be moved out of loops.
    pub hoist: bool,
    /// Which results may be large.
    pub overflows: Overflows,
    /// Whether a stress setting makes guards leave although they hold.
    pub leaves_early: bool,
    /// Whether it keeps its profile nodes.
    pub count: bool,
    /// The validity word to check after host calls, if they can redefine something.
    pub validity: Option<u32>,
}

/// Applies the profiles of `source` to `function`, which is a copy of it or of a part of it.
pub(super) fn speculate(function: &mut Function, source: &Source, licence: Licence) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut aliases = Aliases::default();
    for &block in &cfg.order {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let origin = function.blocks[block].terminator.origin;
        let builder = Builder::new(function, block, origin);
        let mut speculator = Speculator { builder, licence, loops: &loops, aliases: &mut aliases };
        for inst in insts {
            let function = &mut *speculator.builder.function;
            function.insts[inst].args.iter_mut().for_each(|arg| *arg = speculator.aliases.resolve(*arg));
            function.blocks[block].insts.push(inst);
            let Some(point) = source.point_of(function, inst) else { continue };
            speculator.builder.origin = function.insts[inst].origin;
            if !speculator.is_reached(point) {
                let state = speculator.builder.function.result(inst);
                speculator.builder.exit(Control::Deopt(DeoptReason::Unreached), &[state]);
                break;
            }
            speculator.apply(point, inst);
        }
        function.blocks[block].terminator.uses_mut().for_each(|arg| *arg = aliases.resolve(*arg));
    }
}

struct Speculator<'a> {
    builder: Builder<'a>,
    licence: Licence<'a>,
    loops: &'a Loops,
    aliases: &'a mut Aliases,
}

impl Speculator<'_> {
    fn read(&self, slot: Option<Slot>) -> Option<State> {
        Some(slot?.read(self.licence.profile?))
    }

    /// Whether the code after a point has to be compiled.
    fn is_reached(&self, point: &PointKind) -> bool {
        let Some(profile) = self.licence.profile.filter(|_| self.licence.deopt) else { return true };
        match *point {
            PointKind::Send(site) => area::count(profile, site_offset(site)) > 0,
            // It reports only as it starts, so after a reset a running one would look unreached for ever.
            PointKind::LoopCondition(Some(Slot { kind: Kind::CountedLoop, .. }), _) => true,
            PointKind::Condition(slot) | PointKind::LoopCondition(slot, _) | PointKind::Landing(slot) => {
                self.read(slot) != Some(State::Uninitialized)
            }
            _ => true,
        }
    }

    fn apply(&mut self, point: &PointKind, inst: Inst) {
        let state = self.builder.function.result(inst);
        match point {
            PointKind::Entry(_) if self.licence.count => self.builder.effect(RubyOp::CountInvoke(1), &[]),
            PointKind::BackEdge if self.licence.count && !self.enters_loop() => {
                self.builder.effect(RubyOp::CountBackEdge(1), &[]);
            }
            _ => {}
        }
        match *point {
            PointKind::Entry(ref probes) => {
                probes.iter().for_each(|probe| _ = self.fix_parameter(probe, inst))
            }
            PointKind::Condition(slot) => {
                if let Some(seen) = self.read(slot) {
                    self.weigh_branch(seen.weights(), inst);
                }
            }
            PointKind::LoopCondition(slot, stays) => {
                if let Some([iterations, exits]) = self.read(slot).map(State::weights) {
                    // A loop that has not ended yet is expected to, and a counted one never deoptimises.
                    let is_counted = slot.is_some_and(|slot| slot.kind == Kind::CountedLoop);
                    let iterations = iterations.max(is_counted.into());
                    self.weigh_branch(
                        if stays { [iterations, exits.max(1)] } else { [exits.max(1), iterations] },
                        inst,
                    );
                }
            }
            PointKind::LoopEntry(_) | PointKind::BackEdge if self.licence.hoist && self.enters_loop() => {
                self.builder.effect(RubyOp::Anchor, &[state]);
            }
            PointKind::Overflow(site) => self.expect_small_result(site, state),
            PointKind::AfterHost => {
                if let Some(validity) = self.licence.validity {
                    let address = self.builder.i32(validity);
                    let invalid = self.builder.load(Type::I32, address, 0);
                    self.builder.effect(RubyOp::Guard(false, DeoptReason::Invalidated), &[invalid, state]);
                }
            }
            _ => {}
        }
    }

    /// In a resume function, a peeled back edge is a way into its loop.
    fn enters_loop(&self) -> bool {
        let block: Block = self.builder.block;
        let header = self.builder.function.blocks[block].terminator.edges[0].to;
        self.loops.headed_by(header).is_some_and(|entered| !self.loops.contains(entered, block))
    }

    /// Weighs the branch that ends the block, or makes it a guard if one way has never been taken.
    fn weigh_branch(&mut self, counts: [u64; 2], state: Inst) {
        let block = self.builder.block;
        let terminator = &mut self.builder.function.blocks[block].terminator;
        if counts == [0, 0] {
            return;
        }
        let scale = counts[0].max(counts[1]) / u64::from(u32::MAX / 2) + 1;
        for (edge, count) in terminator.edges.iter_mut().zip(counts) {
            edge.weight = count.div_ceil(scale) as u32;
        }
        if !self.licence.deopt || !counts.contains(&0) {
            return;
        }
        let expected = counts[0] > 0;
        let condition = self.aliases.resolve(terminator.args[0]);
        *terminator = Terminator::jump(terminator.edges[usize::from(!expected)].clone(), terminator.origin);

        // A guard that leaves only when it fails knows the condition there, and need not keep it.
        if !self.licence.leaves_early {
            self.builder.function.blocks[block].insts.pop();
            let failed = self.builder.i32((!expected).into());
            let function = &mut *self.builder.function;
            function.insts[state]
                .args
                .iter_mut()
                .filter(|arg| **arg == condition)
                .for_each(|arg| *arg = failed);
            function.blocks[block].insts.push(state);
        }
        let state = self.builder.function.result(state);
        self.builder.effect(RubyOp::Guard(expected, DeoptReason::Unreached), &[condition, state]);
    }

    /// Makes a check of the test for overflow that ends the block, unless overflow is expected.
    fn expect_small_result(&mut self, site: Site, state: Value) {
        let was_seen =
            self.licence.profile.is_some_and(|profile| area::count(profile, site_offset(site)) > 0);
        let (block, function) = (self.builder.block, &mut *self.builder.function);
        let terminator = &mut function.blocks[block].terminator;
        match (self.licence.overflows, was_seen) {
            (Overflows::Anywhere, _) | (Overflows::WhereSeen, true) => {
                (terminator.edges[0].weight, terminator.edges[1].weight) = (FITS_PER_OVERFLOW, 1);
                return;
            }
            _ => {}
        }
        let condition = terminator.args[0];
        *terminator = Terminator::jump(terminator.edges[0].clone(), terminator.origin);
        let test = &function.producer(condition).expect("an instruction makes the test").args;
        let test: Args = test.iter().map(|&operand| self.aliases.resolve(operand)).collect();
        let checked = match test[..] {
            [_, a, b] => self.builder.value(RubyOp::CheckedMul, &[a, b, state], Type::I64),
            _ => self.builder.value(RubyOp::CheckInt { low: true, high: true }, &[test[0], state], Type::I64),
        };
        self.aliases.set(test[0], checked);
    }

    /// Replaces a parameter that has only ever had one value by that value.
    fn fix_parameter(&mut self, probe: &ParameterProbe, point: Inst) -> Option<()> {
        let entries = area::count(self.licence.profile?, area::INVOCATIONS);
        let State::Only(_, key) = self.read(Some(probe.class))? else { return None };
        let class = word::class_of_key(key);
        let slot = match class {
            _ if !self.licence.deopt || entries < CALLS_TO_TRUST_A_VALUE => None,
            word::INTEGER => probe.integer,
            word::FLOAT => probe.float,
            _ => None,
        };
        let bits = match self.read(slot)? {
            State::Only(Kind::Byte, bits) => bits as i8 as u64,
            State::Only(Kind::Int, bits) => bits as i32 as u64,
            State::Only(Kind::Float, bits) if f32::from_bits(bits as u32).is_nan() => return None,
            State::Only(Kind::Float, bits) => f64::from(f32::from_bits(bits as u32)).to_bits(),
            State::Only(_, bits) => bits,
            _ => return None,
        };

        let builder = &mut self.builder;
        let (parameter, state) =
            (builder.function.insts[point].args[probe.index], builder.function.result(point));
        let number =
            builder.value(RubyOp::GuardClass(class, DeoptReason::Class), &[parameter, state], Type::Tagged);
        let (actual, expected) =
            (number_bits(builder, number, class == word::FLOAT), builder.i64(bits as i64));
        let same = builder.binary(Binary::Eq, actual, expected);
        builder.effect(RubyOp::Guard(true, DeoptReason::Value), &[same, state]);
        let constant: Value = if class == word::FLOAT {
            let float = builder.unary(Unary::Reinterpret, expected, Type::F64);
            builder.value(RubyOp::Box(Boxed::Float), &[float], Type::Tagged)
        } else {
            builder.constant(Type::Tagged, word::from_int(bits as i64))
        };
        self.aliases.set(parameter, constant);
        Some(())
    }
}

/// Makes the guards that an intrinsic passes before it has changed anything resume *before the call*, in the
/// caller, whose state becomes a last parameter. They then share an exit with the guards of the call itself.
pub(super) fn retry_in_caller(function: &mut Function, source: &Source) {
    let before_call = function.add_param(function.entry, Type::State);
    let cfg = Cfg::new(function);
    let mut aliases = Aliases::default();
    let mut unchanged = cranelift_entity::EntitySet::new();
    'blocks: for &block in &cfg.order {
        if !cfg.predecessors(block).iter().all(|&from| unchanged.contains(from)) {
            continue;
        }
        for &inst in &function.blocks[block].insts {
            match source.point_of(function, inst) {
                None if function.insts[inst].op.writes() => continue 'blocks,
                None | Some(PointKind::Return) => {}
                Some(_) => aliases.set(function.result(inst), before_call),
            }
        }
        unchanged.insert(block);
    }
    aliases.apply(function, &cfg.order);
}
