//! Range analysis: decides comparisons, and drops the overflow checks that cannot fail.
//!
//! A walk down the dominator tree gives each integer an interval, which tests narrow for the code that they
//! dominate. The parameters of a loop get a guess. If a back edge breaks it, the guess is widened and the walk is
//! repeated; only the findings of a walk in which every guess held are used.

mod facts;
mod findings;
mod interval;

use cranelift_entity::EntityRef;

use self::facts::{Comparison, Facts};
use self::findings::{Finding, apply};
use self::interval::Interval;
use super::edit::{home_of, is_safe_division};
use super::evaluate::signed;
use crate::analysis::{Cfg, Dominators, EdgeId, uncast};
use crate::ir::{
    Binary, Block, Boxed, Control, Function, Holds, Inst, InstData, Op, RubyOp, Type, Unary, Value,
};

/// After this many walks, loops are given up on.
const MOST_WALKS: u32 = 6;

/// What is assumed about a loop's parameter.
#[derive(Clone, Copy)]
struct Guess {
    range: Interval,
    /// A value from before the loop, and the most by which the parameter exceeds it: 0 or -1.
    limit: Option<(Value, i128)>,
}

/// Improves what ranges allow, and says whether there was anything.
pub fn run(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut walk = Walk {
        function,
        cfg: &cfg,
        dominators: &dominators,
        homes: function.homes(&cfg.order),
        facts: Facts::new(function),
        arriving: vec![None; function.values.len()],
        guesses: vec![None; function.values.len()],
        walks: 0,
        held: false,
        findings: Vec::new(),
    };
    while !walk.held {
        walk.all();
    }
    let findings = walk.findings;
    let changed = !findings.is_empty();
    apply(function, &cfg, findings);
    changed
}

fn is_integer(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::I64)
}

struct Walk<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    homes: Vec<Option<Block>>,
    facts: Facts,
    /// For each parameter, what the forward edges seen so far pass.
    arriving: Vec<Option<Interval>>,
    guesses: Vec<Option<Guess>>,
    walks: u32,
    /// Whether every guess has held in this walk.
    held: bool,
    /// Each is about an instruction, or else about the block's terminator.
    findings: Vec<(Block, Option<Inst>, Finding)>,
}

impl Walk<'_> {
    fn all(&mut self) {
        let dominators = self.dominators;
        (self.walks, self.held) = (self.walks + 1, true);
        self.findings.clear();
        let mut marks = Vec::new();
        for &block in &dominators.preorder {
            let depth = dominators.depth(block) as usize;
            self.facts.go_back(marks.get(depth).copied().unwrap_or(self.facts.mark()));
            marks.truncate(depth);
            marks.push(self.facts.mark());
            self.enter(block);
            self.function.blocks[block].insts.iter().for_each(|&inst| self.inst(block, inst));
            self.leave(block);
        }
        self.facts.go_back(0);
    }

    fn take(&mut self, edge: EdgeId) {
        let terminator = &self.function.blocks[edge.from].terminator;
        if terminator.control == Control::Branch {
            self.facts.assume(Comparison::of(self.function, terminator.args[0], edge.index == 0));
        }
    }

    fn enter(&mut self, block: Block) {
        let incoming = self.cfg.incoming(block);
        let (forward, backward) = incoming.split_at(incoming.len() - self.cfg.backward(block).len());
        if let [only] = *if self.dominators.irreducible { incoming } else { forward } {
            self.take(only);
        }
        for (place, &param) in self.function.blocks[block].params.iter().enumerate() {
            let ty = self.function.ty(param);
            let entering = self.arriving[param.index()].take().unwrap_or(Interval::full(ty));
            if backward.is_empty() || !is_integer(ty) {
                self.facts.define(param, entering);
                continue;
            }
            let start = if let [only] = *forward { Some(self.function.edge(only).args[place]) } else { None };
            let first = || self.first_guess(param, (backward, place), entering, start);
            let mut guess = self.guesses[param.index()].unwrap_or_else(first);
            guess.range = guess.range.hull(entering);
            guess.limit = start.and_then(|start| self.relax(guess.limit, start));
            if self.walks > MOST_WALKS {
                guess = Guess { range: Interval::full(ty), limit: None };
            }
            self.guesses[param.index()] = Some(guess);
            self.facts.define(param, guess.range);
            guess.limit.into_iter().for_each(|(limit, most)| self.facts.bound(param, limit, most));
        }
    }

    /// A counter that falls is limited by its start, and one that rises by what it is compared with before it goes
    /// round. `place` is that of `param` among the arguments of the `backward` edges.
    fn first_guess(
        &self,
        param: Value,
        (backward, place): (&[EdgeId], usize),
        entering: Interval,
        start: Option<Value>,
    ) -> Guess {
        let function = self.function;
        let steps =
            backward.iter().filter_map(|&edge| step(function, param, function.edge(edge).args[place]));
        let (room, limit) = match steps.min() {
            Some(..0) => (Interval::new(-1, -1), start.map(|start| (start, 0))),
            rise => (
                Interval::new(entering.low, Interval::INTEGER.high),
                rise.and_then(|_| self.last_limit(param, backward[0])),
            ),
        };
        let limit = limit.filter(|&(limit, _)| function.ty(limit) == function.ty(param));
        Guess { range: entering.hull(room).meet(Interval::full(function.ty(param))), limit }
    }

    /// The value from before the loop that the test just before the back edge `edge` compares with.
    fn last_limit(&self, param: Value, edge: EdgeId) -> Option<(Value, i128)> {
        let (function, header) = (self.function, self.function.edge(edge).to);
        let tester = match (&function.blocks[edge.from].terminator.args[..], self.cfg.predecessors(edge.from))
        {
            ([], &[only]) => only,
            _ => edge.from,
        };
        let test = function.producer(*function.blocks[tester].terminator.args.first()?)?;
        let before = |home| home != header && self.dominators.dominates(home, header);
        let limit =
            test.args.iter().copied().find(|&arg| home_of(function, &self.homes, arg).is_some_and(before))?;
        // A test that comes before the step lets the parameter reach the limit.
        Some((limit, if test.args.contains(&param) { 0 } else { -1 }))
    }

    /// As much of `limit` as holds for `value`.
    fn relax(&self, limit: Option<(Value, i128)>, value: Value) -> Option<(Value, i128)> {
        limit
            .map(|(limit, most)| (limit, most.max(self.facts.excess(value, limit))))
            .filter(|&(_, most)| most <= 0)
    }

    fn leave(&mut self, block: Block) {
        let terminator = &self.function.blocks[block].terminator;
        if terminator.control == Control::Branch {
            self.decide(block, None, terminator.args[0]);
        }
        for (index, edge) in (0..).zip(&terminator.edges).filter(|(_, edge)| !edge.args.is_empty()) {
            let mark = self.facts.mark();
            self.take(EdgeId { from: block, index });
            let pairs = self.function.blocks[edge.to].params.iter().zip(&edge.args);
            for (&param, &arg) in pairs.filter(|&(&param, _)| is_integer(self.function.ty(param))) {
                let range = self.facts.range(arg);
                if !self.cfg.is_backward(block, edge.to) {
                    let arriving = &mut self.arriving[param.index()];
                    *arriving = Some(arriving.map_or(range, |others| others.hull(range)));
                    continue;
                }
                let guess = self.guesses[param.index()].expect("the target has been entered");
                let limit = self.relax(guess.limit, arg);
                self.held &= guess.range.contains(range) && limit == guess.limit;
                self.guesses[param.index()] =
                    Some(Guess { range: guess.range.widened(range, self.function.ty(param)), limit });
            }
            self.facts.go_back(mark);
        }
    }

    fn decide(&mut self, block: Block, inst: Option<Inst>, condition: Value) {
        if let Some(truth) = self
            .facts
            .decide(self.function, condition)
            .filter(|_| self.function.constant(condition).is_none())
        {
            self.findings.push((block, inst, Finding::Decided(truth)));
        }
    }

    fn inst(&mut self, block: Block, inst: Inst) {
        let (function, data) = (self.function, &self.function.insts[inst]);
        match data.op {
            Op::Select => self.decide(block, Some(inst), data.args[2]),
            Op::Ruby(RubyOp::Guard(truth, _)) => {
                self.decide(block, Some(inst), data.args[0]);
                self.facts.assume(Comparison::of(function, data.args[0], truth));
            }
            _ => {}
        }
        for &result in data.results.iter().filter(|&&result| is_integer(function.ty(result))) {
            let exact = self.range(data, result);
            let range = exact.unwrap_or(Interval::full(function.ty(result)));
            let computes = data.op.is_pure() && !data.op.is_free() || is_safe_division(function, data);
            let constant = range.single().filter(|_| computes).map(Finding::Constant);
            self.findings
                .extend(constant.or_else(|| self.improve(data)).map(|finding| (block, Some(inst), finding)));
            self.facts.define(result, range);
            self.relate(data, result, exact.is_some());
        }
    }

    /// What `result` can be, if something is known and its operator does not wrap round.
    fn range(&self, data: &InstData, result: Value) -> Option<Interval> {
        let (function, ty) = (self.function, self.function.ty(result));
        let arg = |place: usize| self.facts.range(data.args[place]);
        let within = |limits: Interval| if limits.contains(arg(0)) { arg(0) } else { limits };
        Some(match data.op {
            Op::Const(_, bits) => Interval::new(signed(ty, bits), signed(ty, bits)),
            Op::Binary(op) if op.is_comparison() && function.ty(data.args[0]).is_float() => {
                Interval::new(0, 1)
            }
            Op::Binary(op) if op.is_comparison() => self.truth(result),
            Op::Binary(Binary::Sub) => self
                .facts
                .difference(data.args[0], data.args[1])
                .filter(|&range| range.low <= range.high && Interval::full(ty).contains(range))?,
            Op::Binary(op) => Interval::binary(op, ty, arg(0), arg(1))?,
            Op::Unary(Unary::Eqz, _) => self.truth(result),
            Op::Unary(Unary::Clz | Unary::Ctz | Unary::Popcnt, _) => Interval::new(0, ty.bits().into()),
            Op::Unary(Unary::Extend8S, _) => within(Interval::signed_bits(8)),
            Op::Unary(Unary::Extend16S, _) => within(Interval::signed_bits(16)),
            Op::Unary(Unary::Extend32S | Unary::ExtendS | Unary::Wrap, _) => {
                within(Interval::signed_bits(32))
            }
            Op::Unary(Unary::ExtendU, _) => within(Interval::new(0, u32::MAX.into())),
            Op::Select => arg(0).hull(arg(1)),
            Op::Load(access) if u32::from(access.bytes) * 8 < ty.bits() => {
                match (access.signed, access.bytes * 8) {
                    (true, bits) => Interval::signed_bits(bits.into()),
                    (false, bits) => Interval::new(0, (1 << bits) - 1),
                }
            }
            Op::Ruby(RubyOp::Unbox(Boxed::Int)) => match function
                .producer(uncast(function, data.args[0]))
                .map(|data| data.op)
            {
                Some(Op::Ruby(RubyOp::GetField(field))) if field.holds == Holds::Length => Interval::LENGTH,
                _ => Interval::INTEGER,
            },
            Op::Ruby(RubyOp::CheckInt { .. }) => Interval::INTEGER.meet(arg(0)),
            Op::Ruby(RubyOp::CheckedMul) => {
                let positive = arg(0).low >= 0 && arg(1).low >= 0 || data.args[0] == data.args[1];
                let by_sign = Interval::new(if positive { 0 } else { i64::MIN }, i64::MAX);
                Interval::INTEGER.meet(Interval::binary(Binary::Mul, ty, arg(0), arg(1)).unwrap_or(by_sign))
            }
            Op::Ruby(RubyOp::FitsInt) => Interval::new(Interval::INTEGER.contains(arg(0)).into(), 1),
            Op::Ruby(RubyOp::ProductFits) => {
                let product = Interval::binary(Binary::Mul, Type::I64, arg(1), arg(2));
                Interval::new(product.is_some_and(|product| Interval::INTEGER.contains(product)).into(), 1)
            }
            Op::Ruby(RubyOp::Words | RubyOp::Depth) => Interval::LENGTH,
            Op::Ruby(RubyOp::GetByte) => Interval::new(0, 255),
            Op::Ruby(RubyOp::Unbox(Boxed::Bool) | RubyOp::IsClass(_) | RubyOp::Same) => Interval::new(0, 1),
            _ => return None,
        })
    }

    fn truth(&self, comparison: Value) -> Interval {
        self.facts
            .decide(self.function, comparison)
            .map_or(Interval::new(0, 1), |truth| Interval::new(truth.into(), truth.into()))
    }

    /// Notes how `result` stands to the operands of `data`.
    fn relate(&mut self, data: &InstData, result: Value, exact: bool) {
        let positive = |facts: &Facts| data.args.iter().all(|&arg| facts.range(arg).low >= 0);
        match (data.op, data.args.as_slice()) {
            (Op::Binary(Binary::Add), &[base, step]) if exact => {
                self.facts
                    .range(step)
                    .single()
                    .into_iter()
                    .for_each(|step| self.facts.define_sum(result, base, step));
            }
            (Op::Ruby(RubyOp::CheckInt { .. }), &[x, ..]) => {
                self.facts.define_sum(result, x, 0);
                self.facts.narrow(x, Interval::INTEGER);
            }
            (Op::Binary(Binary::RemS | Binary::RemU), &[_, divisor]) if positive(&self.facts) => {
                self.facts.bound(result, divisor, -1)
            }
            (Op::Binary(Binary::And), &[a, b])
                if self.facts.range(a).low >= 0 || self.facts.range(b).low >= 0 =>
            {
                self.facts.bound(result, if self.facts.range(b).low >= 0 { b } else { a }, 0);
            }
            _ => {}
        }
    }

    fn improve(&self, data: &InstData) -> Option<Finding> {
        let arg = |place: usize| self.facts.range(data.args[place]);
        let power = || {
            arg(1)
                .single()
                .filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)
                .map(|divisor| divisor as u64)
        };
        Some(match data.op {
            Op::Ruby(RubyOp::CheckInt { low, high }) => match (
                low && arg(0).low < Interval::INTEGER.low,
                high && arg(0).high > Interval::INTEGER.high,
            ) {
                (false, false) => Finding::Value(data.args[0]),
                (low, high) => Some(Op::Ruby(RubyOp::CheckInt { low, high }))
                    .filter(|&op| op != data.op)
                    .map(|op| Finding::Cheaper(op, None))?,
            },
            Op::Ruby(RubyOp::CheckedMul) => {
                Finding::Product(Interval::binary(Binary::Mul, Type::I64, arg(0), arg(1))?)
            }
            Op::Binary(Binary::DivS) if arg(0).low >= 0 => {
                Finding::Cheaper(Op::Binary(Binary::ShrS), Some(power()?.ilog2().into()))
            }
            Op::Binary(Binary::RemS) if arg(0).low >= 0 && arg(0).high < arg(1).low => {
                Finding::Value(data.args[0])
            }
            Op::Binary(Binary::RemS) if arg(0).low >= 0 => {
                Finding::Cheaper(Op::Binary(Binary::And), Some(power()? - 1))
            }
            Op::Binary(Binary::And) => {
                let ones = arg(1).single().filter(|&ones| ones >= 0 && ones & ones.wrapping_add(1) == 0)?;
                Interval::new(0, ones).contains(arg(0)).then_some(Finding::Value(data.args[0]))?
            }
            Op::Binary(Binary::ShrS) => {
                let shift = self
                    .function
                    .producer(data.args[0])
                    .filter(|shift| shift.op == Op::Binary(Binary::Shl) && shift.args[1] == data.args[1])?;
                Interval::binary(
                    Binary::Shl,
                    self.function.ty(data.args[0]),
                    self.facts.range(shift.args[0]),
                    arg(1),
                )?;
                Finding::Value(shift.args[0])
            }
            _ => return None,
        })
    }
}

/// The constant that `next` adds to `param`, if that is all it does.
fn step(function: &Function, param: Value, next: Value) -> Option<i64> {
    let mut data = function.producer(next)?;
    if let Op::Ruby(RubyOp::CheckInt { .. }) = data.op {
        data = function.producer(data.args[0])?;
    }
    let adds = data.op == Op::Binary(Binary::Add) && data.args[0] == param;
    adds.then(|| function.constant(data.args[1]))?.map(|bits| signed(function.ty(param), bits))
}
