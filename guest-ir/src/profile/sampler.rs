//! Probabilistic counting: a node fires one time in 2^p and then counts 2^p.
//!
//! Both samplers thread one linear congruential generator through each loop. Graal's tests its *low* bits, whose
//! period is exactly 2^p, and restarts it from one value at every loop entry, so it aliases with behaviour whose
//! period is a power of two and with short inner loops. The sound one tests high bits and never restarts.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Loop, Loops};
use crate::ir::{Binary, Block, Builder, Control, Function, Type, Unary, Value};
use crate::params::Sampler;

const MULTIPLIER: i64 = 1_103_515_245;
const INCREMENT: i64 = 12_345;
/// Knuth's 64-bit generator. Its high half stands in for a timestamp counter, which would not reproduce.
const SEED_MULTIPLIER: i64 = 6_364_136_223_846_793_005;
const SEED_INCREMENT: i64 = 1_442_695_040_888_963_407;
/// 2^32 divided by the golden ratio: its odd multiples give each node its own view of the shared value.
const SCRAMBLER: i64 = 0x9e37_79b9;

/// The random values of one function.
pub struct RandomSources {
    sampler: Sampler,
    /// The value of each activation.
    start: Value,
    in_loop: SecondaryMap<Loop, Option<Value>>,
    nodes: i64,
}

/// Draws from the generator whose `I64` state is at `seed`.
fn draw(builder: &mut Builder, seed: u32) -> Value {
    let address = builder.i32(seed);
    let state = builder.load(Type::I64, address, 0);
    let product = builder.binary_const(Binary::Mul, state, SEED_MULTIPLIER);
    let state = builder.binary_const(Binary::Add, product, SEED_INCREMENT);
    builder.store(address, 0, state);
    let high = builder.binary_const(Binary::ShrU, state, 32);
    builder.unary(Unary::Wrap, high, Type::I32)
}

/// Builds code at the start of `block`.
fn prepend(function: &mut Function, block: Block, build: impl FnOnce(&mut Builder) -> Value) -> Value {
    let rest = std::mem::take(&mut function.blocks[block].insts);
    let origin = function.blocks[block].terminator.origin;
    let value = build(&mut Builder::new(function, block, origin));
    function.blocks[block].insts.extend(rest);
    value
}

impl RandomSources {
    /// Gives `function` a starting value, and a variable to each loop that is innermost for one of `blocks`.
    pub fn thread(
        function: &mut Function,
        cfg: &Cfg,
        loops: &Loops,
        blocks: &[Block],
        sampler: Sampler,
        seed: u32,
    ) -> Self {
        let start = prepend(function, function.entry, |builder| draw(builder, seed));
        let mut in_loop: SecondaryMap<Loop, Option<Value>> = SecondaryMap::new();
        for inner in blocks.iter().filter_map(|&block| loops.innermost(block)) {
            if in_loop[inner].is_some() {
                continue;
            }
            let header = loops.all[inner].header;
            let variable = function.add_param(header, Type::I32);
            let next = prepend(function, header, |builder| {
                let product = builder.binary_const(Binary::Mul, variable, MULTIPLIER);
                builder.binary_const(Binary::Add, product, INCREMENT)
            });
            for &edge in cfg.incoming(header) {
                let value = match sampler {
                    _ if loops.contains(inner, edge.from) => next,
                    Sampler::Graal => start,
                    Sampler::Sound => {
                        // Nothing may come between a call and its `Catch`.
                        let ends_in_call = function.blocks[edge.from].terminator.control == Control::Catch;
                        let call = function.blocks[edge.from].insts.pop_if(|_| ends_in_call);
                        let origin = function.blocks[edge.from].terminator.origin;
                        let value = draw(&mut Builder::new(function, edge.from, origin), seed);
                        function.blocks[edge.from].insts.extend(call);
                        value
                    }
                };
                function.edge_mut(edge).args.push(value);
            }
            in_loop[inner] = Some(variable);
        }
        RandomSources { sampler, start, in_loop, nodes: 0 }
    }

    /// Whether a node in the loop `inner` fires, which it does one time in `2^probability_log`.
    pub fn fires(&mut self, builder: &mut Builder, inner: Option<Loop>, probability_log: u32) -> Value {
        let random = inner.and_then(|inner| self.in_loop[inner]).unwrap_or(self.start);
        self.nodes += 1;
        let tested = match self.sampler {
            Sampler::Graal => builder.binary_const(Binary::And, random, (1 << probability_log) - 1),
            Sampler::Sound => {
                let own = builder.binary_const(Binary::Mul, random, SCRAMBLER * (2 * self.nodes - 1));
                builder.binary_const(Binary::ShrU, own, (32 - probability_log).into())
            }
        };
        builder.unary(Unary::Eqz, tested, Type::I32)
    }
}
