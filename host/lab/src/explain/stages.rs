//! Several stages side by side: the rows of one view, joined over the stages at which they were counted.

use std::cmp::Reverse;
use std::collections::HashMap;

use inlab_guest_ir::observer::Stage;
use serde::Serialize;

use super::outline::{Outlined, depth_first, parents};
use super::{Counts, ExpansionRow, Source, StatisticsRow, Tier};

/// A row of an expansion tree or of statistics, with its nodes at each stage that was asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct StagesRow {
    /// In a tree, the number of its unit.
    pub unit: Option<usize>,
    /// That unit's tier.
    pub tier: Option<Tier>,
    /// How many ancestors it has.
    pub depth: usize,
    /// What it is.
    pub name: String,
    /// In a tree, the start of the construct's text, or of the call that was inlined.
    pub text: Option<String>,
    /// The fuel or simulated cycles that it used, with its descendants.
    pub cost: Option<u64>,
    /// Its nodes after the inliner, with those of its descendants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inlined: Option<Counts>,
    /// The same after the optimiser.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optimized: Option<Counts>,
    /// The same when only scalar operators are left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lowered: Option<Counts>,
    /// In a tree, where it is.
    pub source: Option<Source>,
}

impl StagesRow {
    /// Its nodes at each stage that was asked for, in order.
    pub fn counts(&self) -> impl Iterator<Item = Counts> {
        [self.inlined, self.optimized, self.lowered].into_iter().flatten()
    }

    fn at(&mut self, stage: Stage) -> &mut Option<Counts> {
        match stage {
            Stage::Inlined => &mut self.inlined,
            Stage::Optimized => &mut self.optimized,
            Stage::Lowered => &mut self.lowered,
        }
    }

    fn most_nodes(&self) -> u64 {
        self.counts().map(|counts| counts.count).max().unwrap_or(0)
    }
}

impl Outlined for StagesRow {
    fn depth(&self) -> usize {
        self.depth
    }

    fn heat(&self) -> u64 {
        self.cost.unwrap_or(self.most_nodes())
    }

    /// Statistics go by size, as they do for one stage.
    fn interest(&self) -> u64 {
        if self.unit.is_some() { self.heat() } else { self.most_nodes() }
    }

    fn function(&self) -> &str {
        &self.name
    }
}

/// A row of one stage.
pub(super) trait Counted: Outlined {
    /// What does not depend on the stage, and what does.
    fn split(&self) -> (StagesRow, Counts);
}

impl Counted for ExpansionRow {
    fn split(&self) -> (StagesRow, Counts) {
        let ExpansionRow { unit, tier, depth, name, text, cost, source, deep, .. } = self.clone();
        let (unit, tier) = (Some(unit), Some(tier));
        (StagesRow { unit, tier, depth, name, text, cost, source, ..StagesRow::default() }, deep)
    }
}

impl Counted for StatisticsRow {
    fn split(&self) -> (StagesRow, Counts) {
        let StatisticsRow { depth, name, nodes, size, cycles, ifs, loops, invokes, allocs, cost, .. } =
            self.clone();
        let counts =
            Counts { count: nodes.sum, size: size.sum, cycles: cycles.sum, ifs, loops, invokes, allocs };
        (StagesRow { depth, name, cost, ..StagesRow::default() }, counts)
    }
}

/// One tree for the rows of all `stages`. A row that a stage lacks has no nodes there.
pub(super) fn join<R: Counted>(stages: &[Stage], rows_at: impl Fn(Stage) -> Vec<R>) -> Vec<StagesRow> {
    // The first row is a parent for the roots.
    let (mut joined, mut joined_parents) = (vec![StagesRow::default()], vec![None]);
    let mut places: HashMap<_, Vec<usize>> = HashMap::new();
    for &stage in stages {
        let (rows, mut placed) = (rows_at(stage), Vec::new());
        for (row, parent) in rows.iter().zip(parents(&rows)) {
            let ((row, counts), parent) = (row.split(), parent.map_or(0, |parent| placed[parent]));
            let key = (parent, row.unit, row.name.clone(), row.source.as_ref().map(Source::to_string));
            // Siblings that look alike are matched in their order.
            let alike = places.entry(key).or_default();
            let place = alike.iter().copied().find(|&place| joined[place].at(stage).is_none());
            let place = place.unwrap_or_else(|| {
                alike.push(joined.len());
                joined.push(row);
                joined_parents.push(Some(parent));
                joined.len() - 1
            });
            *joined[place].at(stage) = Some(counts);
            placed.push(place);
        }
    }
    for row in &mut joined {
        stages.iter().for_each(|&stage| _ = row.at(stage).get_or_insert_default());
    }
    let order = depth_first(&joined_parents, |index| Reverse(joined[index].interest()));
    order[1..].iter().map(|&(index, _)| std::mem::take(&mut joined[index])).collect()
}
