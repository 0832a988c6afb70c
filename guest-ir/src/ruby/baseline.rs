//! Baseline code: each point of a function becomes the code that updates its profiles.

use super::abi::{Import, Routine};
use super::source::{ParameterProbe, PointKind, Source};
use super::{area, lower, word};
use crate::ir::{Binary, Boxed, Builder, DeoptReason, Edge, Function, Inst, Op, RubyOp, Type, Unary, Value};
use crate::params::Params;
use crate::profile::Slot;

/// Adds profiling to `function`, a copy of `source` or of a part of it, whose profile area is at `area`.
pub fn add_profiling(function: &mut Function, source: &Source, area: u32, params: &Params) {
    for block in function.reverse_postorder() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let terminator = function.blocks[block].terminator.clone();
        let mut prober =
            Prober { builder: Builder::new(function, block, terminator.origin), source, area, params };
        for inst in insts {
            let function = &mut *prober.builder.function;
            let Some(point) = source.point_of(function, inst) else {
                let operands = function.split_states(&function.insts[inst].args).0.len();
                function.insts[inst].args.truncate(operands);
                function.blocks[prober.builder.block].insts.push(inst);
                continue;
            };
            if params.opt_enabled {
                prober.builder.origin = function.insts[inst].origin;
                prober.probe(point, inst, terminator.args.first().copied());
            }
        }
        let last = prober.builder.block;
        function.blocks[last].terminator = terminator;
    }
}

struct Prober<'a> {
    builder: Builder<'a>,
    source: &'a Source,
    area: u32,
    params: &'a Params,
}

impl Prober<'_> {
    fn probe(&mut self, point: &PointKind, state: Inst, condition: Option<Value>) {
        match (point, condition) {
            (PointKind::Entry(probes), _) => {
                self.count_entry();
                for probe in probes {
                    self.record_parameter(probe, self.builder.function.insts[state].args[probe.index]);
                }
            }
            (&PointKind::Condition(Some(slot)), Some(condition)) => self.record_truth(slot, condition, true),
            (&PointKind::LoopCondition(Some(slot), stays), Some(condition)) => {
                self.record_truth(slot, condition, stays)
            }
            (&PointKind::Landing(Some(slot)), _) => {
                let reached = self.builder.i64(1);
                self.record(slot, reached);
            }
            (PointKind::BackEdge, _) if self.params.opt_osr => {
                let notifies = self.count(area::BACK_EDGES, self.params.profile_backedge_notify_log.max(1));
                self.builder.function.blocks[self.builder.block].insts.push(state);
                let state = self.builder.function.result(state);
                self.builder.effect(RubyOp::Guard(false, DeoptReason::SiteHot), &[notifies, state]);
            }
            _ => {}
        }
    }

    /// Adds one to the count at `offset`, and gives whether it has become a multiple of `2^frequency_log`.
    fn count(&mut self, offset: u32, frequency_log: u32) -> Value {
        let builder = &mut self.builder;
        let address = builder.i32(self.area);
        let count = builder.load(Type::I32, address, offset);
        let count = builder.binary_const(Binary::Add, count, 1);
        builder.store(address, offset, count);
        let low_bits = builder.binary_const(Binary::And, count, (1 << frequency_log.min(32)) - 1);
        builder.unary(Unary::Eqz, low_bits, Type::I32)
    }

    fn count_entry(&mut self) {
        if self.source.traits.home.is_some() {
            lower::count_at(&mut self.builder, self.area + area::BLOCK_RUNS);
        }
        let notifies = self.count(area::INVOCATIONS, self.params.profile_invoke_notify_log);
        self.only_if(notifies, |prober| {
            let function = prober.builder.i64(prober.source.function.id.as_u32().into());
            lower::call_host(&mut prober.builder, Import::Invoked, &[function]);
        });
    }

    fn only_if(&mut self, condition: Value, build: impl FnOnce(&mut Self)) {
        let taken = self.builder.function.add_block(&[]);
        self.builder.side_exit(condition, true, Edge::new(taken, &[]));
        let next = self.builder.block;
        self.builder.enter(taken);
        build(self);
        self.builder.jump(next, &[]);
        self.builder.enter(next);
    }

    fn record(&mut self, slot: Slot, observed: Value) {
        let (flags, data) =
            (self.builder.i32(self.area * 8 + slot.flags), self.builder.i32(self.area + slot.data));
        self.builder
            .effect(Op::Call(Routine::Record(slot.kind).id(), lower::NO_SITE), &[flags, data, observed]);
    }

    fn record_truth(&mut self, slot: Slot, condition: Value, sense: bool) {
        let truth = if sense { condition } else { self.builder.unary(Unary::Eqz, condition, Type::I32) };
        let truth = self.builder.unary(Unary::ExtendU, truth, Type::I64);
        self.record(slot, truth);
    }

    fn record_parameter(&mut self, probe: &ParameterProbe, value: Value) {
        let key = lower::class_key(&mut self.builder, value);
        let observed = self.builder.unary(Unary::ExtendU, key, Type::I64);
        self.record(probe.class, observed);
        for (slot, class) in [(probe.integer, word::INTEGER), (probe.float, word::FLOAT)] {
            let Some(slot) = slot else { continue };
            let has_class = self.builder.binary_const(Binary::Eq, key, word::class_key(class).into());
            self.only_if(has_class, |prober| {
                let observed = number_bits(&mut prober.builder, value, class == word::FLOAT);
                prober.record(slot, observed);
            });
        }
    }
}

/// The `I64` that a value profile sees of an Integer or a Float.
pub(super) fn number_bits(builder: &mut Builder, number: Value, is_float: bool) -> Value {
    if is_float {
        let float = builder.value(RubyOp::Unbox(Boxed::Float), &[number], Type::F64);
        builder.unary(Unary::Reinterpret, float, Type::I64)
    } else {
        builder.value(RubyOp::Unbox(Boxed::Int), &[number], Type::I64)
    }
}
