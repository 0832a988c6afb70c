//! A decision tree that says whether to inline. An example counts by what a wrong verdict on it would lose.

use anyhow::Result;
use linfa::Dataset;
use linfa::traits::Fit;
use linfa_trees::DecisionTree;
use ndarray::{Array1, Array2};

use super::examples::{Columns, Example};

#[derive(Debug, PartialEq)]
pub(super) enum Tree {
    /// Whether to inline.
    Leaf(bool),
    /// The first branch is for the values up to the threshold.
    Split { column: usize, threshold: f64, branches: Box<[Tree; 2]> },
}

impl Tree {
    /// A tree with at most `depth` tests on the way to a verdict.
    pub fn fit(examples: &[&Example], depth: usize) -> Result<Tree> {
        let leaf = Tree::Leaf(examples.iter().map(|example| example.gain).sum::<f64>() > 0.0);
        let Some((column, threshold)) = (depth > 0).then(|| best_split(examples)).transpose()?.flatten()
        else {
            return Ok(leaf);
        };
        let (low, high): (Vec<_>, Vec<_>) =
            examples.iter().partition(|each| each.values[column] <= threshold);
        let branches = Box::new([Tree::fit(&low, depth - 1)?, Tree::fit(&high, depth - 1)?]);
        // A test that changes no verdict would only make the rule longer.
        Ok(if branches.iter().all(|branch| *branch == leaf) {
            leaf
        } else {
            Tree::Split { column, threshold, branches }
        })
    }

    /// What the examples that it approves of gain in all.
    pub fn gain(&self, examples: &[&Example]) -> f64 {
        examples.iter().filter(|example| self.inlines(example)).fold(0.0, |sum, example| sum + example.gain)
    }

    fn inlines(&self, example: &Example) -> bool {
        match self {
            Tree::Leaf(verdict) => *verdict,
            Tree::Split { column, threshold, branches } => {
                branches[usize::from(example.values[*column] > *threshold)].inlines(example)
            }
        }
    }

    pub fn tests(&self) -> usize {
        match self {
            Tree::Leaf(_) => 0,
            Tree::Split { branches, .. } => 1 + branches.iter().map(Tree::tests).sum::<usize>(),
        }
    }

    /// The tree as `inline.rule` would take it, with a test on each line.
    pub fn rule(&self, columns: &Columns) -> String {
        match self {
            Tree::Leaf(verdict) => verdict.to_string(),
            Tree::Split { column, threshold, branches } => {
                let test = |relation| format!("{} {relation} {threshold}", columns.text(*column));
                match &**branches {
                    [Tree::Leaf(true), Tree::Leaf(false)] => test("<="),
                    [Tree::Leaf(false), Tree::Leaf(true)] => test(">"),
                    [low, high] => choice(&test("<="), &low.rule(columns), &high.rule(columns)),
                }
            }
        }
    }
}

/// `test ? yes : no`, with each branch on lines of its own.
pub(super) fn choice(test: &str, yes: &str, no: &str) -> String {
    let [yes, no] = [yes, no].map(|branch| branch.replace('\n', "\n    "));
    format!("{test}\n  ? {yes}\n  : {no}")
}

/// The column and the threshold that best part the examples that gain from those that lose.
///
/// linfa is asked for one level at a time, because further down it overlooks some splits between repeated values.
/// It is given ranks, because it takes values that are close for equal.
fn best_split(examples: &[&Example]) -> Result<Option<(usize, f64)>> {
    let verdicts: Array1<bool> = examples.iter().map(|example| example.gain > 0.0).collect();
    let total: f64 = examples.iter().map(|example| example.gain.abs()).sum();
    if verdicts.iter().all(|&verdict| verdict == verdicts[0]) {
        return Ok(None);
    }
    let sorted_values = |column: usize| {
        let mut values: Vec<f64> = examples.iter().map(|example| example.values[column]).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    };
    let sorted: Vec<_> = (0..examples[0].values.len()).map(sorted_values).collect();
    let rank = |(row, column): (usize, usize)| {
        sorted[column].partition_point(|&value| value < examples[row].values[column]) as f64
    };
    let weights = examples.iter().map(|example| (example.gain.abs() / total) as f32).collect();
    let data = Dataset::new(Array2::from_shape_fn((examples.len(), sorted.len()), rank), verdicts)
        .with_weights(weights);
    let stump = DecisionTree::params().max_depth(Some(1)).min_weight_leaf(LEAST_WEIGHT).fit(&data)?;
    let (column, rank, improvement) = stump.root_node().split();
    let values = &sorted[column][rank as usize..];
    Ok((improvement > 0.0).then(|| (column, roundest(values[0], values[1]))))
}

/// The least share of the weight that a branch gets. Less would be lost in the rounding of linfa's sums.
const LEAST_WEIGHT: f32 = 1e-4;

/// The number with the fewest digits from `low` up to just below `high`, and of those the nearest to their middle.
fn roundest(low: f64, high: f64) -> f64 {
    let rounded = (0..16).filter_map(|digits| format!("{:.digits$e}", low.midpoint(high)).parse().ok());
    rounded.into_iter().find(|number| (low..high).contains(number)).unwrap_or(low)
}

#[cfg(test)]
mod tests {
    use inlab_guest_ir::inline::Features;
    use inlab_guest_ir::inline::policy::{Limits, Rule};
    use inlab_guest_ir::params::Params;

    use super::*;

    #[test]
    fn one_large_gain_outweighs_many_small_losses_and_a_threshold_is_round() {
        let example = |value, gain| Example { values: vec![value], gain, is_measured: true };
        let examples =
            [(1e-9, -1.0), (3.4e-9, -1.0), (3.4e-9, -1.0), (3.4e-9, 5.0)].map(|(x, gain)| example(x, gain));
        let tree = Tree::fit(&examples.each_ref(), 3).unwrap();
        assert_eq!(tree.rule(&Columns::new()), "calls > 0.000000002");
    }

    #[test]
    fn the_rule_decides_as_the_tree_does() {
        let (mut random, columns) = (fastrand::Rng::with_seed(3), Columns::new());
        let mut sites = [Features::default(); 200];
        for site in &mut sites {
            (site.profile.calls, site.callee.size, site.depth) =
                (random.u64(..50), random.u32(1..50), random.u32(..3));
        }
        let examples = sites.map(|site| Example {
            values: columns.values(&site),
            gain: random.f64() - 0.5,
            is_measured: true,
        });
        let tree = Tree::fit(&examples.each_ref(), 5).unwrap();
        let rule = Rule::parse(&tree.rule(&columns)).unwrap().0;
        assert!(tree.tests() > 5);
        for (site, example) in sites.iter().zip(&examples) {
            assert_eq!(
                rule.value(site, &mut Limits::new(&Params::default(), &[])) > 0.0,
                tree.inlines(example)
            );
        }
    }
}
