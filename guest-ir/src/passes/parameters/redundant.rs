//! Finds the block parameters that always equal some other value.

use rustc_hash::FxHashMap;

use crate::analysis::{Cfg, uncast};
use crate::ir::{Aliases, Block, Function, Op, RubyOp, Value};

/// How many operators deep the arguments of twins are compared.
const DEPTH: u32 = 2;

/// Each needless parameter of `joins`, with the value that it equals.
pub fn find(function: &Function, cfg: &Cfg, joins: &[Block]) -> Aliases {
    let mut finder = Finder { function, cfg, aliases: Aliases::default() };
    while joins.iter().fold(false, |found, &block| finder.remove_trivial(block) | found) {}
    if joins.iter().any(|&block| function.blocks[block].params.len() > 1) {
        finder.merge_twins(joins);
    }
    finder.aliases
}

/// For each twin, the parameter that it is taken to equal.
#[derive(Default)]
struct Leaders(FxHashMap<Value, Value>);

impl Leaders {
    fn of(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }
}

struct Finder<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    aliases: Aliases,
}

impl Finder<'_> {
    /// What the edges to `block` pass at `place`, less casts.
    fn args(&self, block: Block, place: usize) -> impl Iterator<Item = Value> {
        self.cfg.incoming(block).iter().map(move |&edge| {
            let mut value = self.function.edge(edge).args[place];
            while let next = self.aliases.resolve(uncast(self.function, value))
                && next != value
            {
                value = next;
            }
            value
        })
    }

    /// Finds the parameters that get one value besides themselves. Repeating that finds all cycles of them in a
    /// reducible graph (Aycock and Horspool).
    fn remove_trivial(&mut self, block: Block) -> bool {
        let mut found = false;
        for (place, &param) in self.function.blocks[block].params.iter().enumerate() {
            let only = (self.aliases.resolve(param) == param).then(|| {
                let mut others = self.args(block, place).filter(|&arg| arg != param);
                others.next().filter(|&first| others.all(|other| other == first))
            });
            if let Some(only) = only.flatten() {
                self.aliases.set(param, only);
                found = true;
            }
        }
        found
    }

    /// Finds the parameters of one block that move in step. Those that start equal are taken to be twins until some
    /// edge tells them apart, so a pair may rely on itself round a loop.
    fn merge_twins(&mut self, joins: &[Block]) {
        let mut leaders = Leaders::default();
        // Each twin: its block, its place, and the place of its leader.
        let mut twins = Vec::new();
        let mut starts = Vec::new();
        for &block in joins {
            let params = &self.function.blocks[block].params;
            let kept =
                (0..params.len()).filter(|&place| self.aliases.resolve(params[place]) == params[place]);
            starts.clear();
            starts.extend(kept.filter_map(|place| {
                let first = leaders.of(self.args(block, place).next()?);
                Some(((first, self.function.ty(params[place])), place))
            }));
            starts.sort_unstable();
            for group in starts.chunk_by(|a, b| a.0 == b.0) {
                for &(_, place) in &group[1..] {
                    leaders.0.insert(params[place], params[group[0].1]);
                    twins.push((block, place, group[0].1));
                }
            }
        }
        while let mut parted = twins.extract_if(.., |twin| !self.agree(&leaders, *twin)).collect::<Vec<_>>()
            && !parted.is_empty()
        {
            // Those that leave one leader together may still be twins of each other.
            parted.sort_unstable_by_key(|&(block, place, leader)| (block, leader, place));
            for group in parted.chunk_by(|a, b| (a.0, a.2) == (b.0, b.2)) {
                let (block, leader, _) = group[0];
                let params = &self.function.blocks[block].params;
                group.iter().for_each(|&(_, place, _)| _ = leaders.0.insert(params[place], params[leader]));
                twins.extend(group[1..].iter().map(|&(_, place, _)| (block, place, leader)));
            }
        }
        for (block, place, leader) in twins {
            let params = &self.function.blocks[block].params;
            self.aliases.set(params[place], params[leader]);
        }
    }

    fn agree(&self, leaders: &Leaders, (block, place, leader): (Block, usize, usize)) -> bool {
        self.args(block, place)
            .zip(self.args(block, leader))
            .all(|(a, b)| self.are_equal(leaders, a, b, DEPTH))
    }

    /// Whether two values are equal if twins are, as `i + 1` and `j + 1` are.
    fn are_equal(&self, leaders: &Leaders, a: Value, b: Value, depth: u32) -> bool {
        let (a, b) = (self.aliases.resolve(a), self.aliases.resolve(b));
        leaders.of(a) == leaders.of(b)
            || self.function.producer(a).zip(self.function.producer(b)).is_some_and(|(a, b)| {
                let computes = matches!(a.op, Op::Binary(_) | Op::Ruby(RubyOp::CheckInt { .. }));
                let mut operands = self.function.split_states(&a.args).0.iter().zip(&b.args);
                depth > 0
                    && computes
                    && a.op == b.op
                    && operands.all(|(&a, &b)| self.are_equal(leaders, a, b, depth - 1))
            })
    }
}
