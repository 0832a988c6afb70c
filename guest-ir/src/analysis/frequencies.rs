//! How often each block runs, estimated from edge weights after Wu and Larus, "Static Branch Frequency and
//! Program Profile Analysis".

use std::ops::Index;

use cranelift_entity::EntityRef;

use super::{Cfg, EdgeId, Loop, Loops};
use crate::ir::{Block, Control, Function};

/// The weight that stands in for zero, relative to a block's other edges together.
const PRACTICALLY_NEVER: f64 = 1e-4;
/// Where no profile has spoken, the odds of leaving a loop rather than staying.
const EXIT_ODDS: f64 = 1.0 / 8.0;
/// The most iterations that a loop is believed to make for each entry.
const MOST_ITERATIONS: f64 = 1e9;
/// Keeps deep nests of loops finite.
const MOST_RUNS: f64 = 1e30;

/// The runs of each block for one run of the function. Index it by block.
#[derive(Clone, Debug)]
pub struct Frequencies {
    runs: Vec<f32>,
    /// The probabilities of a block's edges start at `first_edge[block]`.
    probabilities: Vec<f64>,
    first_edge: Vec<u32>,
}

impl Frequencies {
    /// The estimate for `function`.
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        let probabilities = Vec::with_capacity(2 * cfg.order.len());
        let mut this = Frequencies { runs: Vec::new(), probabilities, first_edge: vec![0; cfg.capacity()] };
        for &block in &cfg.order {
            this.first_edge[block.index()] = this.probabilities.len() as u32;
            push_probabilities(function, loops, block, &mut this.probabilities);
        }
        let mut runs = vec![0.0; cfg.capacity()];
        let mut iterations = vec![1.0; cfg.capacity()];
        for (id, data) in loops.all.iter() {
            this.spread(cfg, loops.blocks(id), &iterations, &mut runs);
            iterations[data.header.index()] = this.iterations(cfg, loops, id, &runs);
        }
        this.spread(cfg, &cfg.order, &iterations, &mut runs);
        this.runs = runs.into_iter().map(|runs| runs as f32).collect();
        this
    }

    /// Sets the runs of `blocks` for one run of the first.
    fn spread(&self, cfg: &Cfg, blocks: &[Block], iterations: &[f64], runs: &mut [f64]) {
        runs[blocks[0].index()] = 1.0;
        for &block in &blocks[1..] {
            let forward = cfg.forward(block).iter();
            let entries: f64 = forward.map(|&edge| runs[edge.from.index()] * self.probability(edge)).sum();
            runs[block.index()] = (entries * iterations[block.index()]).min(MOST_RUNS);
        }
    }

    fn iterations(&self, cfg: &Cfg, loops: &Loops, id: Loop, runs: &[f64]) -> f64 {
        let back = cfg.incoming(loops.all[id].header).iter().filter(|edge| loops.contains(id, edge.from));
        let again: f64 = back.map(|&edge| runs[edge.from.index()] * self.probability(edge)).sum();
        1.0 / (1.0 - again).max(1.0 / MOST_ITERATIONS)
    }

    /// The share of its block's runs that leave by `edge`.
    pub fn probability(&self, edge: EdgeId) -> f64 {
        self.probabilities[(self.first_edge[edge.from.index()] + edge.index) as usize]
    }

    /// How often `edge` is taken for one run of the function.
    pub fn of_edge(&self, edge: EdgeId) -> f32 {
        self[edge.from] * self.probability(edge) as f32
    }
}

impl Index<Block> for Frequencies {
    type Output = f32;

    fn index(&self, block: Block) -> &f32 {
        &self.runs[block.index()]
    }
}

fn push_probabilities(function: &Function, loops: &Loops, block: Block, out: &mut Vec<f64>) {
    let terminator = &function.blocks[block].terminator;
    match terminator.edges.len() {
        0 => return,
        1 => return out.push(1.0),
        _ => {}
    }
    let unprofiled = terminator.edges.iter().all(|edge| edge.weight == 1);
    let total: f64 = terminator.edges.iter().map(|edge| f64::from(edge.weight)).sum();
    let start = out.len();
    for (index, edge) in terminator.edges.iter().enumerate() {
        let gives_up =
            || matches!(function.blocks[edge.to].terminator.control, Control::Trap(_) | Control::Deopt(_));
        let unwinds = terminator.control == Control::Catch && index > 0;
        let leaves = || loops.innermost(block).is_some_and(|inner| !loops.contains(inner, edge.to));
        out.push(match edge.weight {
            0 => PRACTICALLY_NEVER * total.clamp(1.0, 1000.0),
            _ if unprofiled && (gives_up() || unwinds) => PRACTICALLY_NEVER,
            _ if unprofiled && leaves() => EXIT_ODDS,
            weight => f64::from(weight),
        });
    }
    let sum: f64 = out[start..].iter().sum();
    out[start..].iter_mut().for_each(|share| *share /= sum);
}
