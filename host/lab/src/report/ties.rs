//! How a setting did, and whether the best one can be told from the others.

use crate::statistics::{is_within, percent};
use crate::table::number;

/// What stands between the parts of a setting. Commas stand between settings.
pub(super) const AND: &str = " / ";

/// A list has at most this many names.
const MAX_NAMED: usize = 5;

/// How a setting did.
#[derive(Clone, Copy)]
pub(super) struct Score {
    /// Its value of an objective.
    pub value: f64,
    /// The ratio to the unit's value, if that is known.
    pub ratio: Option<f64>,
    /// The share by which the layout alone may move the value, if it does and that is known.
    pub noise: Option<f64>,
}

/// Its ratio, or else its value.
impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.ratio {
            Some(ratio) => write!(f, "{ratio:.3}"),
            None => write!(f, "{:.*}", if self.value < 100.0 { 1 } else { 0 }, self.value),
        }
    }
}

/// A place in a ranking, from 1. Settings that tie share one, and the next places stay empty.
#[derive(Clone, Copy)]
pub(super) struct Rank {
    pub place: usize,
    pub is_shared: bool,
}

/// The first few `names`, and how many more there are.
pub(super) fn list(mut names: impl Iterator<Item = String>, separator: &str) -> String {
    let mut named: Vec<_> = names.by_ref().take(MAX_NAMED).collect();
    named.extend(Some(names.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    named.join(separator)
}

/// The scores of all settings for one objective, in the order of the sweep. A setting that failed has none.
pub(super) struct Contest<'a>(pub Vec<(Vec<&'a str>, Option<Score>)>);

impl Contest<'_> {
    /// The number of the lowest score, and of equals the first.
    pub fn lowest(&self) -> Option<(usize, Score)> {
        let scores = self.0.iter().enumerate().filter_map(|(index, (_, score))| Some((index, (*score)?)));
        scores.min_by(|a, b| a.1.value.total_cmp(&b.1.value))
    }

    /// The numbers of the settings from the best to the worst, and last those without a score.
    pub fn order(&self) -> Vec<usize> {
        let value = |&index: &usize| self.0[index].1.map_or(f64::INFINITY, |score| score.value);
        let mut order: Vec<usize> = (0..self.0.len()).collect();
        order.sort_by(|a, b| value(a).total_cmp(&value(b)));
        order
    }

    /// The rank of each setting. It shares that of a better one if it equals it or is within its noise.
    pub fn ranks(&self) -> Vec<Option<Rank>> {
        let scored: Vec<_> =
            self.order().into_iter().filter_map(|index| Some((index, self.0[index].1?))).collect();
        let (mut ranks, mut better) = (vec![None; self.0.len()], 0);
        while let Some(&(_, first)) = scored.get(better) {
            let highest = first.value * (1.0 + first.noise.unwrap_or(0.0));
            let count = scored[better..].partition_point(|(_, score)| score.value <= highest).max(1);
            for &(index, _) in &scored[better..better + count] {
                ranks[index] = Some(Rank { place: better + 1, is_shared: count > 1 });
            }
            better += count;
        }
        ranks
    }

    fn firsts(&self) -> impl Iterator<Item = usize> {
        self.ranks().into_iter().enumerate().filter_map(|(index, rank)| (rank?.place == 1).then_some(index))
    }

    /// The names of the settings in the first place.
    pub fn winners(&self) -> Vec<String> {
        self.firsts().map(|index| self.name(index)).collect()
    }

    /// The numbers of the settings that share the first place, unless one has it alone.
    pub fn tied(&self) -> Vec<usize> {
        Some(self.firsts().collect::<Vec<_>>()).filter(|firsts| firsts.len() > 1).unwrap_or_default()
    }

    pub fn noise(&self) -> Option<String> {
        self.lowest()?.1.noise.map(percent)
    }

    /// Names the best setting or those that tie, with the `figure` of the lowest.
    pub fn verdict(&self, figure: impl Fn(usize, Score) -> String) -> String {
        let Some((index, score)) = self.lowest() else { return "-".into() };
        let tied = self.tied();
        let name = match tied.len() {
            _ if self.0[index].0.is_empty() => return format!("{:.0}", score.value),
            0 => self.name(index),
            count if count == self.0.len() && count > 2 => format!("tie of all {count}"),
            _ => format!("tie: {}", list(self.ranges(&tied), " | ")),
        };
        let is_noise = score
            .ratio
            .zip(score.noise)
            .is_some_and(|(ratio, noise)| ratio != 1.0 && is_within(ratio, noise));
        format!("{name} ({}{})", figure(index, score), if is_noise { ", within noise" } else { "" })
    }

    pub fn name(&self, index: usize) -> String {
        self.0[index].0.join(AND)
    }

    /// The names of some settings. Neighbouring values of one number are named as a range.
    pub fn ranges(&self, indices: &[usize]) -> impl Iterator<Item = String> {
        let value = |index: usize| match self.0[index].0[..] {
            [only] => number(only),
            _ => None,
        };
        let is_rising = (0..self.0.len()).map(value).is_sorted() && value(0).is_some();
        indices.chunk_by(move |a, b| is_rising && a + 1 == *b).map(|range| match *range {
            [first, .., last] => format!("{} to {}", self.name(first), self.name(last)),
            _ => self.name(range[0]),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contest<'a>(names: &'a str, values: &[f64], noise: Option<f64>) -> Contest<'a> {
        let score = |&value: &f64| Some(Score { value, ratio: Some(value / 200.0), noise });
        Contest(names.split(' ').map(|name| vec![name]).zip(values.iter().map(score)).collect())
    }

    fn verdict(names: &str, values: &[f64], noise: Option<f64>) -> String {
        contest(names, values, noise).verdict(|_, score| score.to_string())
    }

    #[test]
    fn a_tie_shares_a_place_and_does_not_reach_past_its_noise() {
        let ranks = contest("a b c d e", &[103.0, 100.0, 101.5, 150.0, 104.0], Some(0.02)).ranks();
        assert_eq!(Vec::from_iter(ranks.iter().flatten().map(|rank| rank.place)), [3, 1, 1, 5, 3]);
    }

    #[test]
    fn settings_within_the_noise_of_the_lowest_tie() {
        assert_eq!(verdict("a b c", &[101.9, 100.0, 102.1], Some(0.02)), "tie: a | b (0.500)");
        assert_eq!(verdict("a b c", &[101.9, 100.0, 102.1], Some(0.01)), "b (0.500)");
        assert_eq!(
            verdict("a b c", &[199.0, 200.0, 198.0], Some(0.02)),
            "tie of all 3 (0.990, within noise)"
        );
        let curve = [150.0, 101.0, 100.0, 101.0, 120.0, 101.0];
        assert_eq!(verdict("1 2 4 8 16 32", &curve, Some(0.02)), "tie: 2 to 8 | 32 (0.500)");
    }

    #[test]
    fn without_noise_only_equals_tie() {
        assert_eq!(verdict("a b c", &[100.0, 100.0, 100.001], None), "tie: a | b (0.500)");
        assert_eq!(verdict("a b c", &[100.001, 100.0, 100.001], None), "b (0.500)");
        assert_eq!(verdict("1 2 3 4", &[200.0, 100.0, 100.0, 100.0], None), "tie: 2 to 4 (0.500)");
    }
}
