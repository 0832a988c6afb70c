//! A site's place among other sites, by their calls.

/// The sites' counts of calls, the greatest first. Each is paired with the sum of the counts up to it.
pub struct Ranking(Vec<(f64, f64)>);

impl Ranking {
    /// Ranks sites that have these counts.
    pub fn new(counts: impl Iterator<Item = f64>) -> Self {
        let mut ranked: Vec<_> = counts.map(|count| (count, 0.0)).collect();
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut sum = 0.0;
        for (count, so_far) in &mut ranked {
            sum += *count;
            *so_far = sum;
        }
        Ranking(ranked)
    }

    /// The share of all calls that is made by the sites with more than `count`.
    pub(super) fn rank(&self, count: f64) -> f32 {
        let hotter = &self.0[..self.0.partition_point(|&(other, _)| other > count)];
        hotter.last().zip(self.0.last()).map_or(0.0, |((_, part), (_, all))| (part / all) as f32)
    }
}
