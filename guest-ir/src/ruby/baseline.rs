//! Baseline code: each point of a function becomes the code that updates its profiles.

use super::abi::Routine;
use super::lower;
use super::source::{ParameterProbe, PointKind, Source};
use crate::ir::{Binary, Boxed, Builder, Function, Inst, Op, RubyOp, Type, Unary, Value};
use crate::params::Params;
use crate::profile::{Kind, Slot};

/// Adds profiling to `function`, a copy of `source` or of a part of it, whose profile area is at `area`.
pub fn add_profiling(function: &mut Function, source: &Source, area: u32, params: &Params) {
    for block in function.reverse_postorder() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let terminator = function.blocks[block].terminator.clone();
        let mut prober = Prober { builder: Builder::new(function, block, terminator.origin), area, params };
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
    area: u32,
    params: &'a Params,
}

impl Prober<'_> {
    fn probe(&mut self, point: &PointKind, state: Inst, condition: Option<Value>) {
        match (point, condition) {
            (PointKind::Entry(probes), _) => {
                self.builder.effect(RubyOp::CountInvoke(1), &[]);
                for probe in probes {
                    self.record_parameter(probe, self.builder.function.insts[state].args[probe.index]);
                }
            }
            (&PointKind::Condition(Some(slot)), Some(condition)) => self.record_truth(slot, condition, true),
            (&PointKind::LoopEntry(Some((slot, index))), _) => {
                let builder = &mut self.builder;
                let limit = number_bits(builder, builder.function.insts[state].args[index], false);
                let (is_positive, zero) = (builder.binary_const(Binary::GtS, limit, 0), builder.i64(0));
                let trips = builder.select(is_positive, limit, zero);
                record(builder, self.area, slot, trips);
            }
            (&PointKind::LoopCondition(Some(slot), stays), Some(condition))
                if slot.kind == Kind::LoopCondition =>
            {
                self.record_truth(slot, condition, stays)
            }
            (&PointKind::Landing(Some(slot)), _) => {
                let reached = self.builder.i64(1);
                record(&mut self.builder, self.area, slot, reached);
            }
            (PointKind::BackEdge, _) if self.params.opt_osr => {
                self.builder.function.blocks[self.builder.block].insts.push(state);
                let state = self.builder.function.result(state);
                self.builder.effect(RubyOp::CountBackEdge(1), &[state]);
            }
            (PointKind::BackEdge, _) => self.builder.effect(RubyOp::CountBackEdge(1), &[]),
            _ => {}
        }
    }

    fn record_truth(&mut self, slot: Slot, condition: Value, sense: bool) {
        let truth = if sense { condition } else { self.builder.unary(Unary::Eqz, condition, Type::I32) };
        let truth = self.builder.unary(Unary::ExtendU, truth, Type::I64);
        record(&mut self.builder, self.area, slot, truth);
    }

    fn record_parameter(&mut self, probe: &ParameterProbe, value: Value) {
        // A resume point is simplified after this, so the IR must stay well typed.
        let bits = self.builder.value(RubyOp::Identity, &[value], Type::I64);
        let mut args = vec![bits];
        for slot in [Some(probe.class), probe.integer, probe.float] {
            let slot = slot.unwrap_or(probe.class).within(self.area);
            args.extend([slot.flags, slot.data].map(|address| self.builder.i32(address)));
        }
        self.builder.effect(Op::Call(Routine::RecordParameter.id(), lower::NO_SITE), &args);
    }
}

fn record(builder: &mut Builder, area: u32, slot: Slot, observed: Value) {
    let slot = slot.within(area);
    let (flags, data) = (builder.i32(slot.flags), builder.i32(slot.data));
    builder.effect(Op::Call(Routine::Record(slot.kind).id(), lower::NO_SITE), &[flags, data, observed]);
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
