//! The loop that executes micro-operations and times them.

mod step;

use step::Step;

use crate::code::{Code, Link};
use crate::cpu::Cpu;
use crate::memory::View;
use crate::op::{Kind, Op, Registers, outcome};
use crate::profile::Watcher;
use crate::timing::{Clock, Hierarchy, Pipeline, Predictor, Time};

/// The state of the processor.
pub(crate) struct Core {
    pub values: Registers,
    pub clock: Clock,
    pub pipeline: Pipeline,
    pub caches: Hierarchy,
    pub predictor: Predictor,
    pub instructions: u64,
    pub limit: u64,
}

impl Core {
    pub fn new(cpu: &Cpu) -> Core {
        Core {
            values: [0; 256],
            clock: Clock::default(),
            pipeline: Pipeline::new(cpu),
            caches: Hierarchy::new(&cpu.caches),
            predictor: Predictor::new(&cpu.prediction),
            instructions: 0,
            limit: u64::MAX,
        }
    }
}

/// Why the loop has ended.
pub(crate) enum Pause {
    /// The code at this address is needed.
    Undecoded(u64),
    System {
        next: u64,
    },
    Fault(u64),
    Limit,
}

/// Where a trace's exit leads.
#[derive(Clone, Copy)]
enum Way {
    Target,
    Computed(u64),
    Next,
    System,
}

/// Runs from the trace at `address`, whose first operation is `start`.
#[inline(never)]
pub(crate) fn run<const IN_ORDER: bool>(
    core: &mut Core,
    memory: View,
    code: &mut Code,
    watcher: &mut impl Watcher,
    mut address: u64,
    mut start: usize,
) -> Pause {
    let Code { ops, origins, exits, customs, starts } = code;
    let ops = ops.as_slice();
    let mut step = Step::<IN_ORDER> { clock: core.clock, core, memory };
    let pause = 'traces: loop {
        step.fetch(address);
        step.core.pipeline.enter(&step.clock);
        let mut rest = ops[start..].iter();
        let number = |rest: &std::slice::Iter<Op>| ops.len() - rest.len() - 1;

        // `mistake` is when a misprediction shows.
        let (op, way, mistake): (&Op, Way, Option<Time>) = loop {
            let op = rest.next().expect("a trace ends with an exit");
            step.clock.dispatch += op.dispatch;

            macro_rules! access {
                ($result:expr) => {
                    if let Err(address) = $result {
                        step.core.instructions += u64::from(origins[number(&rest)].position);
                        break 'traces Pause::Fault(address);
                    }
                };
            }
            macro_rules! branch {
                ($condition:expr, $case:expr) => {{
                    let resolved = step.wait(op);
                    if $condition >> step.read(op, $case) & 1 != 0 {
                        break (
                            op,
                            Way::Target,
                            (!step.core.predictor.foresees(op.site(), 1)).then_some(resolved),
                        );
                    } else if !step.core.predictor.foresees(op.site(), 0) {
                        break (op, Way::Next, Some(resolved));
                    }
                }};
            }

            match op.kind {
                Kind::Move => step.unary(op, |a| a.wrapping_add(op.constant)),
                Kind::Merge => step.binary(op, |_, b| b),
                Kind::Add { scale } => step.add(op, scale),
                Kind::Subtract => step.binary(op, u64::wrapping_sub),
                Kind::Multiply => step.binary(op, u64::wrapping_mul),
                Kind::And => step.binary(op, |a, b| a & b),
                Kind::Or => step.binary(op, |a, b| a | b),
                Kind::Xor => step.binary(op, |a, b| a ^ b),
                Kind::ShiftLeft { counts } => step.binary(op, |a, b| a << (b as u8 & counts)),
                Kind::ShiftRight { counts, spare } => {
                    step.binary(op, |a, b| a << spare >> spare >> (b as u8 & counts))
                }
                Kind::ShiftRightSigned { counts, spare } => {
                    step.binary(op, |a, b| ((a << spare) as i64 >> spare >> (b as u8 & counts)) as u64)
                }
                Kind::RotateLeft32 => step.binary(op, |a, b| (a as u32).rotate_left(b as u32).into()),
                Kind::RotateLeft64 => step.binary(op, |a, b| a.rotate_left(b as u32)),
                Kind::ExtendSign { spare } => step.unary(op, |a| ((a << spare) as i64 >> spare) as u64),
                Kind::Select(condition) => step.select(op, condition),
                Kind::Test(condition) => step.binary(op, |flags, _| u64::from(condition) >> flags & 1),
                Kind::FloatAdd(format) => step.float(op, format, |a, b| a + b),
                Kind::FloatSubtract(format) => step.float(op, format, |a, b| a - b),
                Kind::FloatMultiply(format) => step.float(op, format, |a, b| a * b),
                Kind::FloatDivide(format) => step.float(op, format, |a, b| a / b),
                Kind::Custom => step.custom(op, &customs[op.constant as usize]),

                Kind::FlagsOfAdd { spare } => step.flags(op, |a, b| {
                    let (a, b) = (a << spare, b << spare);
                    sum_up(a.overflowing_add(b), (a as i64).overflowing_add(b as i64).1)
                }),
                Kind::FlagsOfSubtract { spare } => step.flags(op, |a, b| {
                    let (a, b) = (a << spare, b << spare);
                    sum_up(a.overflowing_sub(b), (a as i64).overflowing_sub(b as i64).1)
                }),
                Kind::FlagsOfAnd { spare } => step.flags(op, |a, b| sum_up(((a & b) << spare, false), false)),
                Kind::FlagsOfFloats(format) => {
                    step.flags(op, |a, b| compare_floats(format.read(a), format.read(b)))
                }
                Kind::ForgetFlags => unreachable!("translation removes it"),

                Kind::Load8 { scale } => access!(step.load(op, scale, |b| u8::from_le_bytes(b).into())),
                Kind::Load8Signed { scale } => access!(step.load(op, scale, |b| i8::from_le_bytes(b) as u64)),
                Kind::Load16 { scale } => access!(step.load(op, scale, |b| u16::from_le_bytes(b).into())),
                Kind::Load16Signed { scale } => {
                    access!(step.load(op, scale, |b| i16::from_le_bytes(b) as u64))
                }
                Kind::Load32 { scale } => access!(step.load(op, scale, |b| u32::from_le_bytes(b).into())),
                Kind::Load32Signed { scale } => {
                    access!(step.load(op, scale, |b| i32::from_le_bytes(b) as u64))
                }
                Kind::Load32BigSigned => access!(step.load(op, 0, |b| i32::from_be_bytes(b) as u64)),
                Kind::Load64 { scale } => access!(step.load(op, scale, u64::from_le_bytes)),
                Kind::Load64Big => access!(step.load(op, 0, u64::from_be_bytes)),
                Kind::LoadVector { scale } => access!(step.load_vector(op, scale)),
                Kind::Store8 { scale } => access!(step.store(op, scale, |value| [value as u8])),
                Kind::Store16 { scale } => {
                    access!(step.store(op, scale, |value| (value as u16).to_le_bytes()))
                }
                Kind::Store32 { scale } => {
                    access!(step.store(op, scale, |value| (value as u32).to_le_bytes()))
                }
                Kind::Store64 { scale } => access!(step.store(op, scale, u64::to_le_bytes)),
                Kind::Store64Big => access!(step.store(op, 0, u64::to_be_bytes)),

                Kind::Fetch => step.fetch(op.constant),

                Kind::BranchOnFlags(condition) => branch!(u64::from(condition), |flags, _| flags),
                Kind::BranchSigned { spare, condition } => {
                    branch!(condition, |a, b| order((a << spare) as i64, (b << spare) as i64))
                }
                Kind::BranchUnsigned { spare, condition } => {
                    branch!(condition, |a, b| order(a << spare, b << spare))
                }
                Kind::BranchOnAnd { spare, condition } => {
                    branch!(condition, |a, b| order(((a & b) << spare) as i64, 0))
                }
                Kind::Jump => break (op, Way::Target, None),
                Kind::Call => {
                    step.core.predictor.called(op.constant);
                    break (op, Way::Target, None);
                }
                Kind::JumpIndirect | Kind::CallIndirect => {
                    let (target, resolved) = (step.read(op, |a, _| a), step.wait(op));
                    if op.kind == Kind::CallIndirect {
                        step.core.predictor.called(op.constant);
                    }
                    let foreseen = step.core.predictor.foresees(op.site(), target as u32);
                    break (op, Way::Computed(target), (!foreseen).then_some(resolved));
                }
                Kind::Return => {
                    let (target, resolved) = (step.read(op, |a, _| a), step.wait(op));
                    let foreseen = step.core.predictor.foresees_return(op.site(), target);
                    break (op, Way::Computed(target), (!foreseen).then_some(resolved));
                }
                Kind::Continue => break (op, Way::Next, None),
                Kind::System => break (op, Way::System, None),
            }
            watcher.operation(number(&rest), step.clock.retire);
        };
        watcher.operation(number(&rest), step.clock.retire);

        let exit = &mut exits[op.exit_number()];
        let Step { core, clock, .. } = &mut step;
        core.instructions += exit.instructions;
        core.pipeline.leave(clock, &exit.demand);
        watcher.trace(start..=number(&rest), clock.retire);
        if let Some(resolved) = mistake {
            core.predictor.misses += 1;
            core.pipeline.redirect(clock, resolved);
        }

        let link: Link = match way {
            Way::Target => {
                core.predictor.taken(op.site(), exit.target.address);
                starts.follow(&mut exit.target)
            }
            Way::Computed(target) => {
                core.predictor.taken(op.site(), target);
                starts.find(target)
            }
            Way::Next => starts.follow(&mut exit.next),
            Way::System => break Pause::System { next: exit.next.address },
        };
        if core.instructions > core.limit {
            break Pause::Limit;
        }
        let Some(first) = link.op else { break Pause::Undecoded(link.address) };
        (address, start) = (link.address, first as usize);
    };
    step.core.clock = step.clock;
    pause
}

/// The [`outcome`] of an integer operation.
#[inline(always)]
fn sum_up((result, carry): (u64, bool), overflow: bool) -> u8 {
    u8::from(result == 0) * outcome::ZERO
        + u8::from((result as i64) < 0) * outcome::NEGATIVE
        + u8::from(carry) * outcome::CARRY
        + u8::from(overflow) * outcome::OVERFLOW
}

#[inline(always)]
fn compare_floats(a: f64, b: f64) -> u8 {
    u8::from(a == b) * outcome::ZERO
        + u8::from(a < b) * outcome::CARRY
        + u8::from(a.is_nan() || b.is_nan()) * outcome::UNORDERED
}

/// The number of the bit in [`crate::op::order`] that holds.
#[inline(always)]
fn order<T: Ord>(a: T, b: T) -> u64 {
    u64::from(a >= b) + u64::from(a > b)
}
