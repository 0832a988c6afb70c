//! Chooses the depth of a tree by cross-validation. Whole programs are held out, since the calls of one are alike.

use anyhow::Result;

use super::examples::Example;
use super::tree::Tree;
use crate::table::Table;

/// A deeper tree is hard to read, so it is fitted only if it is asked for.
const DEEPEST_CHOSEN: usize = 4;
/// The programs are dealt into this many parts, and each part is held out in turn.
const PARTS: usize = 5;
/// A shallower tree is preferred if it loses no more than this share of the possible gain.
const TOLERANCE: f64 = 0.005;

/// The depth to use, which is `given` if there is one, and a table of how each depth does.
pub(super) fn choose(programs: &[&[Example]], given: Option<usize>, seed: u64) -> Result<(usize, Table)> {
    // `shuffle` would depend on the width of `usize`.
    let (mut random, mut dealt) = (fastrand::Rng::with_seed(seed), programs.to_vec());
    dealt.sort_by_cached_key(|_| random.u64(..));
    let examples = |is_wanted: &dyn Fn(usize) -> bool| -> Vec<&Example> {
        dealt.iter().zip(0..).filter(|(_, at)| is_wanted(at % PARTS)).flat_map(|(each, _)| *each).collect()
    };
    let all = examples(&|_| true);
    let possible: f64 = all.iter().map(|example| example.gain.max(0.0)).sum();
    let share = |gain: f64| if possible > 0.0 { gain / possible } else { 1.0 };

    let mut fits = Vec::new();
    for depth in 1..=given.unwrap_or(0).max(DEEPEST_CHOSEN) {
        let held_out =
            |part| Ok(Tree::fit(&examples(&|at| at != part), depth)?.gain(&examples(&|at| at == part)));
        let held_out =
            (programs.len() > 1).then(|| (0..PARTS.min(programs.len())).map(held_out).sum::<Result<f64>>());
        let tree = Tree::fit(&all, depth)?;
        fits.push((depth, tree.tests(), share(tree.gain(&all)), held_out.transpose()?.map(share)));
    }
    let scores = || fits.iter().map(|&(depth, _, fitted, held_out)| (depth, held_out.unwrap_or(fitted)));
    let highest = scores().map(|(_, score)| score).fold(f64::MIN, f64::max);
    let chosen = given
        .or(scores().find(|&(_, score)| score >= highest - TOLERANCE).map(|(depth, _)| depth))
        .unwrap_or(1);

    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let row = |&(depth, tests, fitted, held_out): &(usize, usize, f64, Option<f64>)| {
        let mark = if depth == chosen { "used" } else { "" };
        vec![
            depth.to_string(),
            tests.to_string(),
            percent(fitted),
            held_out.map_or("-".into(), percent),
            mark.into(),
        ]
    };
    let names = ["depth", "tests", "fitted programs", "held-out programs", ""];
    Ok((chosen, Table { rows: fits.iter().map(row).collect(), ..Table::new(names) }))
}
